#include "io/sweep/quantiles.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 2048 };

#define SIGN_BIT (UINT64_C(1) << 63)

/* Adding zero makes -0 the same key as 0. */
static uint64_t key_of(double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &(double){number + 0.0}, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static double number_of(uint64_t key)
{
    double number = 0;
    memcpy(&number, &(uint64_t){key & SIGN_BIT ? key ^ SIGN_BIT : ~key}, sizeof number);
    return number;
}

void quantile_start(struct quantile *quantile, struct arena *arena, double share, int64_t count,
                    const double extremes[2])
{
    assert(count > 0 && share >= 0 && share <= 1);
    double position = share * (double)(count - 1);
    quantile->weight = position - floor(position);
    for (int side = 0; side < 2; side++)
        quantile->sides[side] =
            (struct rank_search){key_of(extremes[0]), key_of(extremes[1]),
                                 (int64_t)(side ? ceil(position) : floor(position)), count,
                                 ARENA_NEW(arena, uint64_t, count < CELLS ? (size_t)count : CELLS)};
}

static uint64_t bin_width(const struct rank_search *search)
{
    return (search->high - search->low) / CELLS + 1;
}

static void search_add(struct rank_search *search, uint64_t key)
{
    if (key < search->low || key > search->high || search->low == search->high ||
        search->seen == search->count)
        return;
    if (search->count <= CELLS)
        search->cells[search->seen] = key;
    else
        search->cells[(key - search->low) / bin_width(search)]++;
    search->least = search->seen && search->least < key ? search->least : key;
    search->most = search->seen && search->most > key ? search->most : key;
    search->seen++;
}

void quantile_add(struct quantile *quantile, double number)
{
    for (int side = 0; side < 2; side++)
        search_add(&quantile->sides[side], key_of(number));
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void search_narrow(struct rank_search *search)
{
    if (search->low == search->high)
        return;
    if (search->count <= CELLS) {
        qsort(search->cells, (size_t)search->count, sizeof *search->cells, compare_keys);
        search->low = search->high = search->cells[search->rank];
        return;
    }
    size_t bin = 0;
    for (; bin < CELLS - 1 && search->rank >= (int64_t)search->cells[bin]; bin++)
        search->rank -= (int64_t)search->cells[bin];
    search->count = (int64_t)search->cells[bin];
    uint64_t width = bin_width(search), low = search->low + bin * width, high = low + (width - 1);
    search->low = low > search->least ? low : search->least;
    search->high = high < search->most ? high : search->most;
    /* Only if this pass had other numbers than the last. */
    if (search->rank >= search->count || search->high < search->low)
        search->high = search->low;
    search->seen = 0;
    memset(search->cells, 0, CELLS * sizeof *search->cells);
}

void quantile_end_pass(struct quantile *quantile)
{
    for (int side = 0; side < 2; side++)
        search_narrow(&quantile->sides[side]);
}

bool quantile_is_found(const struct quantile *quantile)
{
    const struct rank_search *sides = quantile->sides;
    return sides[0].low == sides[0].high && sides[1].low == sides[1].high;
}

double quantile_value(const struct quantile *quantile)
{
    assert(quantile_is_found(quantile));
    double below = number_of(quantile->sides[0].low), above = number_of(quantile->sides[1].low);
    return isfinite(above - below) ? below + quantile->weight * (above - below)
                                   : (1 - quantile->weight) * below + quantile->weight * above;
}

/* Each colour that is chosen is the one that those before it serve worst, weighted by how much it
 * is used. They are never averaged, so paper stays white and a flat colour stays exact. */
#include "io/plot/quantiser.h"

#include <math.h>

enum { BITS = 6, BIN_COUNT = 1 << 3 * BITS };

/* The colours that share their leading bits. */
struct colour_bin {
    uint32_t count;
    uint32_t colour, lead; /* the majority among them, by Boyer and Moore's vote */
    int index;             /* one more than that of its nearest; 0 until it is looked up */
};

struct candidate {
    uint32_t colour;
    double weight;
    int distance; /* squared, to the nearest that is chosen */
};

static int channel(uint32_t colour, int i)
{
    return (int)(colour >> (16 - 8 * i) & 0xff);
}

static struct colour_bin *bin_of(const struct quantiser *quantiser, uint32_t pixel)
{
    return &quantiser->bins[(pixel >> 6 & 0x3f000) | (pixel >> 4 & 0xfc0) | (pixel >> 2 & 0x3f)];
}

/* Squared, with the eye's rough weights for red, green and blue. */
static int distance(uint32_t colour, const uint8_t other[3])
{
    static const int weights[] = {3, 4, 2};
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        int difference = channel(colour, i) - other[i];
        sum += weights[i] * difference * difference;
    }
    return sum;
}

bool quantiser_create(struct quantiser *quantiser, struct arena *arena)
{
    *quantiser = (struct quantiser){ARENA_NEW(arena, struct colour_bin, BIN_COUNT)};
    return quantiser->bins != NULL;
}

void quantiser_count(struct quantiser *quantiser, const uint32_t *pixels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct colour_bin *bin = bin_of(quantiser, pixels[i]);
        if (bin->lead == 0)
            bin->colour = pixels[i] & 0xffffff;
        bin->lead = bin->colour == (pixels[i] & 0xffffff) ? bin->lead + 1 : bin->lead - 1;
        bin->count++;
    }
}

bool quantiser_choose(struct quantiser *quantiser, struct arena *arena)
{
    size_t count = 0;
    for (size_t i = 0; i < BIN_COUNT; i++)
        count += quantiser->bins[i].count > 0;
    struct candidate *candidates = ARENA_NEW(arena, struct candidate, count);
    if (!candidates)
        return false;
    for (size_t i = 0, next = 0; i < BIN_COUNT; i++)
        if (quantiser->bins[i].count)
            candidates[next++] = (struct candidate){quantiser->bins[i].colour,
                                                    sqrt(quantiser->bins[i].count), INT32_MAX};
    while (quantiser->count < MAX_QUANTISED && (size_t)quantiser->count < count) {
        const struct candidate *worst = candidates;
        for (size_t i = 1; i < count; i++)
            if (candidates[i].weight * candidates[i].distance > worst->weight * worst->distance)
                worst = &candidates[i];
        uint8_t *chosen = quantiser->colours[quantiser->count++];
        for (int i = 0; i < 3; i++)
            chosen[i] = (uint8_t)channel(worst->colour, i);
        for (size_t i = 0; i < count; i++) {
            int to_chosen = distance(candidates[i].colour, chosen);
            if (to_chosen < candidates[i].distance)
                candidates[i].distance = to_chosen;
        }
    }
    return true;
}

uint8_t quantiser_index(struct quantiser *quantiser, uint32_t pixel)
{
    struct colour_bin *bin = bin_of(quantiser, pixel);
    if (!bin->index) {
        uint32_t colour = bin->count ? bin->colour : pixel;
        int nearest = 0;
        for (int i = 1; i < quantiser->count; i++)
            if (distance(colour, quantiser->colours[i]) <
                distance(colour, quantiser->colours[nearest]))
                nearest = i;
        bin->index = nearest + 1;
    }
    return (uint8_t)(bin->index - 1);
}

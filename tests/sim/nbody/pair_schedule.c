#include "sim/nbody/pair_schedule.h"

#include "support.h"

enum { MAX_PLAYERS = 24 };

struct history {
    size_t count, matches[MAX_PLAYERS][2];
};

static void note(struct history *history, size_t one, size_t other)
{
    history->matches[history->count][0] = one;
    history->matches[history->count++][1] = other;
}

static void note_match(const void *context, size_t one, size_t other)
{
    struct history *histories = *(struct history *const *)context;
    note(&histories[one], one, other);
    if (other != one)
        note(&histories[other], one, other);
}

static void play(struct history *histories, size_t players, int threads)
{
    pair_schedule_play(
        (struct pair_schedule){.players = players, .match = note_match, .context = &histories},
        threads);
}

TEST_ROWS(each_pair_meets_once_in_an_order_that_threads_do_not_change, MAX_PLAYERS)
{
    size_t players = (size_t)row + 1;
    struct history serial[MAX_PLAYERS] = {0};
    play(serial, players, 1);
    for (size_t player = 0; player < players; player++) {
        const struct history *history = &serial[player];
        unsigned met = 0;
        for (size_t i = 0; i < history->count; i++)
            met |= 1U << (history->matches[i][0] + history->matches[i][1] - player);
        ck_assert_uint_eq(history->count, players);
        ck_assert_uint_eq(met, (1U << players) - 1);
    }
    for (int repeat = 0; repeat < 100; repeat++) {
        struct history threaded[MAX_PLAYERS] = {0};
        play(threaded, players, 2 + repeat % 4);
        ck_assert_mem_eq(threaded, serial, sizeof serial);
    }
}

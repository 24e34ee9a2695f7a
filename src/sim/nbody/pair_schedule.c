/* A round robin. In round r, the players whose numbers sum to 2r meet, modulo an odd count of
 * rounds; player r meets itself. A player whose opponent does not exist skips the round. */
#include "sim/nbody/pair_schedule.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "sim/base/task_queue.h"

struct round_robin {
    struct pair_schedule pairs;
    size_t rounds;
    /* By player: twice the round of its next match, plus 1 once it leads that match in the queue.
     */
    atomic_size_t *progress;
};

static size_t opponent_of(const struct round_robin *schedule, size_t player, size_t round)
{
    return (2 * round + schedule->rounds - player) % schedule->rounds;
}

/* One player of each match leads it, and is passed to `match` first. */
static bool leads(const struct round_robin *schedule, size_t player, size_t round)
{
    return (player + schedule->rounds - round) % schedule->rounds <= schedule->rounds / 2;
}

static void play_in_order(const struct round_robin *schedule)
{
    for (size_t round = 0; round < schedule->rounds; round++) {
        for (size_t player = 0; player < schedule->pairs.players; player++) {
            size_t opponent = opponent_of(schedule, player, round);
            if (opponent < schedule->pairs.players && leads(schedule, player, round))
                schedule->pairs.match(schedule->pairs.context, player, opponent);
        }
    }
}

/* Moves a player on to its first match from this round. If the opponent is there already, returns
 * the match as a task, which is its leader's progress. Two players that arrive at once both see
 * each other, and the exchange gives the match to one of them. */
static atomic_size_t *advance(const struct round_robin *schedule, size_t player, size_t round)
{
    round += opponent_of(schedule, player, round) >= schedule->pairs.players;
    if (round >= schedule->rounds)
        return NULL;
    size_t opponent = opponent_of(schedule, player, round), waiting = 2 * round;
    atomic_size_t *leader = &schedule->progress[leads(schedule, player, round) ? player : opponent];
    atomic_store(&schedule->progress[player], waiting);
    return atomic_load(&schedule->progress[opponent]) == waiting &&
                   atomic_compare_exchange_strong(leader, &waiting, waiting + 1)
               ? leader
               : NULL;
}

static void play_match(void *context, void *task, struct task_queue *queue)
{
    const struct round_robin *schedule = context;
    atomic_size_t *progress = task;
    size_t leader = (size_t)(progress - schedule->progress), round = atomic_load(progress) / 2;
    size_t players[] = {leader, opponent_of(schedule, leader, round)};
    schedule->pairs.match(schedule->pairs.context, players[0], players[1]);
    for (int i = 0; i < (players[0] == players[1] ? 1 : 2); i++) {
        atomic_size_t *next = advance(schedule, players[i], round + 1);
        if (next)
            task_queue_push(queue, next);
    }
}

static void play_when_ready(struct round_robin *schedule, struct task_list ready, int threads)
{
    size_t players = schedule->pairs.players;
    for (size_t player = 0; player < players; player++)
        atomic_init(&schedule->progress[player], 2 * schedule->rounds); /* in no round yet */
    for (size_t player = 0; player < players; player++) {
        atomic_size_t *match = advance(schedule, player, 0);
        if (match)
            ready.tasks[ready.count++] = match;
    }
    task_queue_run(threads, ready, play_match, schedule);
}

void pair_schedule_play(struct pair_schedule pairs, int threads)
{
    struct round_robin schedule = {pairs, pairs.players | 1};
    struct task_list ready = {.capacity = pairs.players};
    if (threads > 1) {
        schedule.progress = malloc(pairs.players * sizeof *schedule.progress);
        ready.tasks = malloc(pairs.players * sizeof *ready.tasks);
    }
    if (schedule.progress && ready.tasks)
        play_when_ready(&schedule, ready, threads);
    else
        play_in_order(&schedule);
    free(schedule.progress);
    free(ready.tasks);
}

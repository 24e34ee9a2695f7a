/* A body that never comes near another changes no bit of its path. */
#include <string.h>

#include "support.h"

#define CUBE "shape: {type: box, size: [0.5, 0.5, 0.5]}"
#define HEAP(name, x)                                                                              \
    "{name: '" name "_{i}_{j}_{k}', repeat: [{i: 3}, {j: 3}, {k: 3}], " CUBE                       \
    ", orientation: random, position: [" x " + 0.88*i, 0.45 + 0.88*j, 0.88*k],"                    \
    " velocity: [1 - i, -1, 1 - k]}"

static const struct subject {
    const char *bodies, *joints;
    bool substepped;
} subjects[] = {
    {"{name: die, " CUBE ", restitution: 0.4, orientation: random, position: [0, 1, 0],"
     " velocity: [2, 0, 1], angular_velocity: [3, 9, -7]}",
     ""},
    {"{name: 'stack_{i}', repeat: {i: 3}, " CUBE ", position: [0.05*i, 0.25 + 0.52*i, 0]}", ""},
    {"{name: 'link_{i}', repeat: {i: 3}, mass: 1, position: [i + 1, 9, 0]}",
     "{type: distance, a: link_0, point_b: [0, 9, 0]},"
     " {type: distance, repeat: {i: 2}, a: 'link_{i}', b: 'link_{i + 1}'}"},
    {HEAP("box", "0"), "", true},
    {"{name: 'bead_{i}', repeat: {i: 14}, shape: {type: box, size: [0.2, 0.1, 0.1]},"
     " position: [0.25*i, 0.1 + 0.1*i, 0], velocity: [0, 0, sin(i)]}",
     "{type: ball, repeat: {i: 13}, a: 'bead_{i}', b: 'bead_{i + 1}',"
     " anchor: [0.25*i + 0.125, 0.15 + 0.1*i, 0]}",
     true},
};

/* A small, quick body that needs short steps; a pile at rest; and a pile in motion. */
static const char *const strangers[] = {
    "{name: far, shape: {type: box, size: [0.01, 0.02, 0.03]}, restitution: 0.5,"
    " position: [1000, 0.1, 0], velocity: [3, 0, 0], angular_velocity: [50, 90, 20]}",
    "{name: 'far_{row}_{i}', repeat: [{row: 11}, {i: 11 - row}], " CUBE
    ", position: [1000 + 0.52*(i + row/2), 0.25 + 0.5*row, 0]}",
    HEAP("far", "1000"),
};

static struct world *start_among(const struct subject *subject, const char *before,
                                 const char *after)
{
    return start("world: {dt: 1/60, ticks: 60}\n"
                 "bodies: [%s%s{name: ground, shape: {type: plane}}, %s%s%s]\njoints: [%s]",
                 before, *before ? ", " : "", subject->bodies, *after ? ", " : "", after,
                 subject->joints);
}

#define SAME(field)                                                                                \
    (memcmp((const char *)&a->field[body], (const char *)&b->field[body + offset],                 \
            sizeof *a->field) == 0)

static void assert_same_bodies(const struct world *alone, const struct world *among,
                               uint32_t offset)
{
    const struct kinematics *a = &alone->state->bodies, *b = &among->state->bodies;
    for (uint32_t body = 0; body < alone->model->body_count; body++)
        if (!(SAME(position) && SAME(orientation) && SAME(velocity) && SAME(angular_velocity)))
            ck_abort_msg("body %u differs at tick %d, by %g m and %g m/s", body,
                         (int)alone->state->tick,
                         vec_length(vec_sub(a->position[body], b->position[body + offset])),
                         vec_length(vec_sub(a->velocity[body], b->velocity[body + offset])));
}

enum { WAYS = 2 * COUNT_OF(strangers) };

TEST_ROWS(what_is_far_away_changes_no_bit_of_a_path, COUNT_OF(subjects) * WAYS)
{
    const struct subject *subject = &subjects[row / WAYS];
    const char *stranger = strangers[row % WAYS / 2];
    bool first = row % 2, substepped = false;
    struct world *alone = start_among(subject, "", "");
    struct world *among = start_among(subject, first ? stranger : "", first ? "" : stranger);
    uint32_t offset = first ? among->model->body_count - alone->model->body_count : 0;
    while (alone->stop == STOP_RUNNING) {
        ck_assert(world_step(alone) && world_step(among));
        assert_same_bodies(alone, among, offset);
        substepped |= any_substepped(alone);
    }
    ck_assert_int_eq(substepped, subject->substepped);
}

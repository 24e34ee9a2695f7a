/* Sub-stepped islands give the same bits however they are run. */
#include "support.h"
#include "tape.h"

/* Threads take whole islands of the first's size, and share the work within one of the second's.
 * The third has joints too. */
static const char *const piles[] = {
    "world: {dt: 1/60, ticks: 75}\nbodies: [" BIN_OF_BOXES "]",
    "world: {dt: 1/60, ticks: 6}\n"
    "bodies: [{shape: {type: plane}}, {name: 'b_{i}_{j}_{k}', repeat: [{i: 9}, {j: 4}, {k: 9}],"
    " shape: {type: box, size: [1, 1, 1]}, position: [1.02*i + 0.3*j, 0.51 + 1.01*j, 1.02*k + "
    "0.3*j], velocity: ['normal(0, 0.5)', 0, 'normal(0, 0.5)']}]",
    "world: {dt: 1/60, ticks: 75}\nbodies: [" BIN_OF_BOXES "]\n"
    "joints: [{type: distance, repeat: {k: 9}, a: 'box_{k}', b: 'box_{k + 9}', collide: "
    "true}]",
};

static void assert_same_bits(const struct world *world, const struct world *other)
{
    ck_assert_uint_eq(hash_of(world), hash_of(other));
    ck_assert_mem_eq(world->state->ledger.accounts, other->state->ledger.accounts,
                     world->state->ledger.source_count * sizeof(struct account));
    ck_assert(world->state->totals.residual == other->state->totals.residual);
}

TEST_ROWS(a_pile_has_the_same_bits_on_any_threads_and_instructions, COUNT_OF(piles))
{
    const struct scene *scene = load("%s", piles[row]);
    const struct world *scalar = finish_by_substeps(start_on(scene, (struct machine){1, false}));
    for (int threads = 1; threads <= 3; threads++)
        assert_same_bits(finish(start_on(scene, machine_detect(threads))), scalar);
}

TEST_ROWS(a_pile_has_the_same_bits_across_resumes, COUNT_OF(piles))
{
    const struct scene *scene = load("%s", piles[row]);
    struct world *world = start_on(scene, machine_detect(1));
    bool resumed_in_substeps = false;
    while (world_step(world) && world->stop == STOP_RUNNING) {
        if (world->state->tick % 4)
            continue;
        struct world *fresh = start_on(scene, machine_detect(1));
        ck_assert(tape_carry(world, fresh));
        resumed_in_substeps |= any_substepped(fresh);
        world = fresh;
    }
    ck_assert(resumed_in_substeps);
    assert_same_bits(world, finish(start_on(scene, machine_detect(1))));
}

#include "support.h"

static const int counts[] = {1, 2, 5, 256, 257, 1030};

static const struct scene *cluster(int count)
{
    return load("world: {gravity: [0, 0, 0], dt: 0.001, ticks: 3}\n"
                "bodies: [{repeat: {i: %d}, mass: 'uniform(1, 2)', position: ['normal(0, 1)', "
                "'normal(0, 1)', 'normal(0, 1)']}]\n"
                "forces: [{type: mutual_gravity, G: 0.01}]",
                count);
}

TEST_ROWS(the_kernel_agrees_with_a_plain_sum, COUNT_OF(counts))
{
    const struct world *world = start_on(cluster(counts[row]), machine_detect(2));
    const dvec3 *position = world->state->bodies.position;
    const struct dynamics *bodies = world->model->dynamics;
    double potential = 0;
    for (int i = 0; i < counts[row]; i++) {
        dvec3 force = vec_zero();
        for (int j = 0; j < counts[row]; j++) {
            dvec3 apart = vec_sub(position[j], position[i]);
            double distance = i == j ? INFINITY : vec_length(apart),
                   binding = 0.01 * bodies[i].mass * bodies[j].mass / distance;
            force = vec_add_scaled(force, apart, binding / (distance * distance));
            potential -= binding / 2;
        }
        assert_near(vec_length(vec_sub(world->stepper->accumulator.net[i].linear, force)), 0,
                    1e-12 * vec_length(force));
    }
    assert_near(world->stepper->accumulator.potential, potential, -1e-12 * potential);
}

TEST_ROWS(threads_and_instruction_sets_change_no_bit, COUNT_OF(counts))
{
    const struct scene *scene = cluster(counts[row]);
    const struct world *plain = finish(start_on(scene, (struct machine){.threads = 1}));
    for (int threads = 1; threads <= 5; threads += 2) {
        const struct world *tuned = finish(start_on(scene, machine_detect(threads)));
        ck_assert_uint_eq(hash_of(tuned), hash_of(plain));
        assert_near(tuned->state->totals.potential, plain->state->totals.potential, 0);
    }
}

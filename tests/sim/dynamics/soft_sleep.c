/* A soft body sleeps and wakes as a whole, with the bodies that are near it. */
#include "support.h"
#include "tape.h"

/* A square of jelly on a floor. The list of bodies is left open. */
#define JELLY(keys)                                                                                \
    "world: {dimensions: 2, sleep: true, duration: 2, dt: 0.01}\n"                                 \
    "soft_bodies: [{name: s, mass: 1, stiffness: 2000, damping: 10, particle_radius: 0.05, " keys  \
    " position: [0, 0.55], mesh: {type: lattice, size: 1, resolution: 2}}]\n"                      \
    "bodies: [{name: floor, type: static, shape: {type: rect, size: [20, 1]}, position: [0, "      \
    "-0.5]}"
#define CRATE(keys)                                                                                \
    ", {name: crate, mass: 0.5, " keys " shape: {type: rect, size: [0.4, 0.4]}, position: [0, "    \
    "1.3]}"

static uint32_t sleepers(const struct world *world)
{
    uint32_t count = 0;
    for (uint32_t body = 0; body < world->model->body_count; body++)
        count += world->state->status[body] == STATUS_ASLEEP;
    ck_assert_uint_eq(count, world->stepper->sleep.count);
    return count;
}

TEST(a_jelly_sleeps_with_its_load_and_sleep_bears_their_weight)
{
    struct world *world =
        step_to(start(JELLY("") CRATE("") "]\nmetrics: {on: 'touching(s, floor)'}"), 1.5);
    ck_assert_uint_eq(sleepers(world), 5);
    double before = value(world, "impulse(sleep).y"), height = value(world, "s.position.y");
    assert_sound(finish(world));
    assert_near(value(world, "impulse(sleep).y") - before, 1.5 * 9.81 * 0.5, 1e-9);
    ck_assert_double_eq(value(world, "s.position.y"), height);
    ck_assert_double_eq(value(world, "energy.kinetic"), 0);
    ck_assert(value(world, "touching(s, floor) and touching(s, crate)") == 1);
}

static const char *const restless[] = {
    JELLY("can_sleep: false,") CRATE("") "]",
    JELLY("") CRATE("can_sleep: false,") "]",
    JELLY("gravity_scale: 0, velocity: [0, 0.01],") "]",
    JELLY("") ", {type: kinematic, shape: {type: circle, radius: 0.1}, position: [0.85, 0.6],"
              " angular_velocity: 1}]",
};

TEST_ROWS(one_that_moves_or_may_not_sleep_keeps_its_neighbours_awake, COUNT_OF(restless))
{
    ck_assert_uint_eq(sleepers(simulate("%s", restless[row])), 0);
}

TEST(a_jelly_sleeps_while_a_far_body_moves)
{
    const struct world *world =
        simulate(JELLY("") ", {name: b, mass: 1, gravity_scale: 0, position: [0, 5],"
                           " velocity: [1, 0], shape: {type: circle, radius: 0.1}}]");
    assert_sound(world);
    ck_assert_uint_eq(sleepers(world), 4);
    assert_near(value(world, "b.position.x"), 2, 1e-12);
}

static const char *const alarms[] = {
    "]\nevents: [{at: 1.5, impulse: {body: 's[3]', value: [2, 0]}}]",
    "]\nevents: [{at: 1.5, impulse: {body: crate, value: [1, 0]}}]",
    "]\nevents: [{at: 1.5, disable: floor}]",
    "]\nevents: [{at: 1.5, disable: s}]",
    "]\nevents: [{at: 1.5, set: {body: s, position: [5, 0.55]}}]",
    "]\nevents: [{at: 1.5, set: {body: floor, position: [0, -3]}}]",
    "]\nforces: [{type: constant, force: [20, 0], targets: s, start: 1.5}]",
    (", {mass: 1, gravity_scale: 0, shape: {type: circle, radius: 0.2}, position: [-7, 0.6],"
     " velocity: [4, 0]}]"),
    (", {type: kinematic, shape: {type: circle, radius: 0.2}, position: [-7, 0.6],"
     " velocity: [4, 0]}]"),
};

/* Against the same scene with no sleep. They may differ by what counts as still. */
TEST_ROWS(a_jelly_that_is_woken_goes_on_as_if_it_had_not_slept, COUNT_OF(alarms))
{
    struct world *world = step_to(start(JELLY("") CRATE("") "%s", alarms[row]), 1.4);
    ck_assert_uint_eq(sleepers(world), 5);
    step_to(world, 1.75);
    const struct world *awake =
        step_to(start(JELLY("can_sleep: false,") CRATE("") "%s", alarms[row]), 1.75);
    ck_assert_double_gt(value(awake, "norm(crate.position - initial(crate.position))"), 0.02);
    for (uint32_t body = 0; body < world->model->body_count; body++)
        assert_near(vec_length(vec_sub(world->state->bodies.position[body],
                                       awake->state->bodies.position[body])),
                    0, 2 * world->model->settings.solver.accuracy);
}

TEST(a_weight_on_a_rope_sleeps_with_it)
{
    const struct world *world = simulate(
        "world: {sleep: true, duration: 1, dt: 0.01}\n"
        "soft_bodies: [{name: s, pin: [0], mesh: {type: rope, to: [0, -1, 0], segments: 3}}]\n"
        "bodies: [{name: b, mass: 1, position: [0, -2, 0]}]\n"
        "joints: [{type: distance, a: b, b: 's[3]'}]");
    assert_sound(world);
    ck_assert_uint_eq(sleepers(world), 5);
}

TEST_ROWS(a_sleeping_jelly_resumes_with_the_same_bits, COUNT_OF(alarms))
{
    const struct scene *scene = load(JELLY("") CRATE("") "%s", alarms[row]);
    struct world *world = step_to(start_on(scene, (struct machine){1}), 1.5);
    struct world *copy = start_on(scene, (struct machine){1});
    ck_assert(tape_carry(world, copy));
    ck_assert_uint_eq(hash_of(step_to(copy, 1.7)), hash_of(step_to(world, 1.7)));
}

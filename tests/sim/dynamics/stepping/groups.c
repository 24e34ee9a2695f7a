/* Each group of bodies takes the method and the steps that it needs, and leaves the others alone.
 */
#include "support.h"
#include "tape.h"

#define SPACE "world: {gravity: [0, 0, 0], "
/* About the hinge, the link's inertia is that of a 0.5 by 0.04 plate about its end. */
#define LINK                                                                                       \
    "bodies: [{name: a, mass: 1, shape: {type: rect, size: [0.5, 0.04]}, position: [0.25, 0],"     \
    " velocity: [0, 0.25], angular_velocity: 1}]\n"
static const double link_inertia = (0.25 + 0.0016) / 12 + 0.0625;

static double metric(const struct world *world, size_t index)
{
    return world->readings.metrics[index].value;
}

static const char *const torsions[] = {
    ", spring: {stiffness: 1e5}}]",
    "}]\nforces: [{type: custom, torque: -1e5*j.angle, potential: 5e4*j.angle^2}]",
    "}]\nforces: [{type: angular_spring, a: a, stiffness: 1e5}]",
};

TEST_ROWS(a_stiff_spring_on_a_hinge_keeps_its_energy_and_period, COUNT_OF(torsions))
{
    const struct world *world = simulate(
        "world: {dimensions: 2, gravity: [0, 0], ticks: 24}\n" LINK
        "joints: [{name: j, type: hinge, a: a, anchor: [0, 0]%s\n"
        "metrics: {drift: {value: abs(energy.total/initial(energy.total) - 1), over: max}}",
        torsions[row]);
    double w = sqrt(1e5 / link_inertia);
    assert_sound(world);
    assert_near(metric(world, 0), 0, 0.004);
    assert_near(w * value(world, "j.angle"), sin(w / 10), 1e-3 * w / 10);
}

TEST(a_stiff_damper_on_a_hinge_stops_it_where_it_should)
{
    const struct world *world = simulate("world: {dimensions: 2, gravity: [0, 0], ticks: 24}\n" LINK
                                         "joints: [{name: j, type: hinge, a: a, anchor: [0, 0], "
                                         "spring: {stiffness: 0, damping: 500}}]");
    assert_sound(world);
    assert_near(value(world, "j.angle") * 500 / link_inertia, 1, 0.02);
}

/* By its own inertia the bob would shake at 8000 rad/s. */
TEST_ROWS(a_small_bob_on_a_long_arm_swings_with_the_inertia_of_the_arm, 2)
{
    const struct world *world = simulate(
        SPACE "duration: 1}\nbodies: [{name: a, mass: 1, shape: {type: sphere, radius: 0.001},"
              " position: [1, 0, 0], velocity: [0, 1, 0], angular_velocity: [0, 0, 1]}]\n"
              "joints: [{name: j, type: hinge, a: a, anchor: [0, 0, 0], axis: [0, 0, 1],"
              " spring: {stiffness: %d, damping: %d}}]",
        25 + row, 2 * row);
    assert_sound(world);
    ck_assert_int_le(world->diagnosis.solver.substeps, row ? 256 : 1);
    assert_near(value(world, "j.angle"), exp(-row) * sin(5) / 5, 1e-4);
}

/* The phase errs by at most the accuracy in each radian, and the swing has twenty. */
TEST_ROWS(a_proportional_controller_swings_a_small_disc_to_twice_its_target, 2)
{
    double accuracy = row ? 5e-5 : 1e-3;
    const struct world *world = simulate(
        "world: {dimensions: 2, gravity: [0, 0], duration: 1, solver: {accuracy: %g}}\n"
        "bodies: [{name: a, mass: 1, shape: {type: circle, radius: 0.05}, position: [0.5, 0]}]\n"
        "joints: [{name: j, type: hinge, a: a, anchor: [0, 0]}]\n"
        "forces: [{type: custom, torque: 100*(1 - j.angle)}]",
        accuracy);
    assert_sound(world);
    assert_near(value(world, "j.angle"), 1 - cos(sqrt(100 / 0.25125)), 20 * accuracy);
}

static const char *const torques[] = {"1", "sin(3*t)", "1 - j.angle"};

/* Alone, the bob would turn by thousands of radians in a tick. */
TEST_ROWS(a_torque_on_a_tiny_bob_works_on_the_whole_arm, COUNT_OF(torques))
{
    const double angles[] = {0.5, 1.0 / 3 - sin(3) / 9, 1 - cos(1)},
                 rates[] = {1, (1 - cos(3)) / 3, sin(1)};
    const struct world *world = simulate(
        SPACE "duration: 1}\nbodies: [{name: a, mass: 1, shape: {type: sphere, radius: 1e-4},"
              " position: [1, 0, 0]}]\n"
              "joints: [{name: j, type: hinge, a: a, anchor: [0, 0, 0], axis: [0, 0, 1]}]\n"
              "forces: [{name: drive, type: custom, torque: [0, 0, '%s']}]",
        torques[row]);
    assert_sound(world);
    assert_near(value(world, "j.angle"), angles[row], 1e-4);
    assert_near(value(world, "work(drive)"), rates[row] * rates[row] / 2, 1e-4);
}

static const double servo_gains[] = {5, 60, 2400};

TEST_ROWS(a_servo_closes_on_its_target_exponentially, COUNT_OF(servo_gains))
{
    const struct world *world = simulate(
        "params: {k: %g}\n" SPACE "duration: 'max(1/k, 1/240)'}\n"
        "bodies: [{name: a, shape: {type: box, size: [1, 0.1, 0.1]}, position: [0.5, 0, 0]}]\n"
        "joints: [{name: j, type: hinge, a: a, anchor: [0, 0, 0], axis: [0, 0, 1],"
        " motor: {speed: k*(1 - j.angle)}}]",
        servo_gains[row]);
    assert_sound(world);
    assert_near(value(world, "j.angle"), 1 - exp(-servo_gains[row] * value(world, "t")), 1e-3);
}

/* The first wheel turns by t^2 / 2. A lag of half a tick would leave the second 4e-3 behind. */
TEST(a_motor_geared_to_another_joint_keeps_up_with_it)
{
    const struct world *world = simulate(
        SPACE "duration: 1}\n"
              "bodies: [{name: 'w{i}', repeat: {i: 2}, shape: {type: sphere, radius: 0.1}, "
              "position: [i, 0, 0]}]\n"
              "joints: [{name: j, type: hinge, a: w0, axis: [0, 0, 1], motor: {speed: t}},"
              " {name: gear, type: hinge, a: w1, axis: [0, 0, 1], motor: {speed: -2*j.rate}}]");
    assert_sound(world);
    assert_near(value(world, "gear.angle"), -1, 1e-4);
}

TEST(a_bungee_that_snaps_taut_inside_a_tick_sends_a_slider_back)
{
    const struct world *world = simulate(
        SPACE "duration: 0.2}\nbodies: [{name: a, mass: 1, shape: {type: sphere, radius: 0.1},"
              " position: [0.901, 0, 0], velocity: [1, 0, 0]}]\n"
              "joints: [{type: slider, a: a, axis: [1, 0, 0]}]\n"
              "forces: [{type: bungee, a: a, stiffness: 1e7, rest_length: 1}]");
    assert_sound(world);
    assert_near(value(world, "a.velocity.x"), -1, 0.005);
    assert_near(value(world, "a.position.x"), 0.899 + PI / sqrt(1e7), 5e-4);
}

static const char *const methods[] = {"verlet", "rk4", "symplectic4", "adaptive"};

TEST_ROWS(a_stiff_dumbbell_keeps_its_energy_as_it_bounces, COUNT_OF(methods))
{
    const struct world *world = simulate(
        "world: {duration: 2, integrator: %s}\nbodies: [{shape: {type: plane}, restitution: 1},"
        " {name: a, mass: 1, shape: {type: sphere, radius: 0.05}, position: [0, 0.05, 0],"
        " velocity: [0, -2, 0], restitution: 1},"
        " {name: b, mass: 1, position: [0, 0.55, 0], velocity: [0, -2, 0]}]\n"
        "forces: [{type: spring, a: a, b: b, stiffness: 1e6}]\n"
        "metrics: {drift: {value: abs(energy.residual), over: max}}",
        methods[row]);
    assert_sound(world);
    assert_near(metric(world, 0), 0, 0.01 * 4);
}

TEST(a_dumbbell_that_tumbles_and_bounces_for_long_keeps_its_energy)
{
    assert_sound(simulate(
        "world: {duration: 30}\nbodies: [{shape: {type: plane}, restitution: 1, friction: 0},"
        " {name: 'a{i}', repeat: {i: 2}, mass: 1, restitution: 1, friction: 0,"
        " shape: {type: sphere, radius: 0.05}, position: [0.3*i, 0.3 + 0.3*i, 0]}]\n"
        "forces: [{type: spring, a: a0, b: a1, stiffness: 2e4}]"));
}

/* Two free bodies on a spring, a pile, and a hinge of the given stiffness that is far from both. */
static struct scene *load_three_groups(const char *method, const char *stiffness)
{
    return load(
        "world: {duration: 0.6, integrator: %s}\nbodies: ["
        "{name: p, mass: 1, position: [0, 90, 0], velocity: [1, 0, 0], linear_damping: 0.1},"
        " {name: q, mass: 2, position: [1, 90, 0]}, " BIN_OF_BOXES
        ", {name: far, mass: 1, shape: {type: sphere, radius: 0.1}, position: [0.5, 50, 0]}]\n"
        "joints: [{type: hinge, a: far, anchor: [-0.5, 50, 0], axis: [0, 0, 1],"
        " spring: {stiffness: %s}}]\nforces: [{type: spring, a: p, b: q, stiffness: 300}]",
        method, stiffness);
}

TEST_ROWS(a_stiff_group_changes_no_bit_of_a_pile_or_of_free_bodies, COUNT_OF(methods))
{
    struct machine machine = machine_detect(1);
    const struct world *slack = finish(start_on(load_three_groups(methods[row], "1"), machine)),
                       *stiff = finish(start_on(load_three_groups(methods[row], "1e5"), machine));
    const struct kinematics *a = &slack->state->bodies, *b = &stiff->state->bodies;
    size_t others = slack->model->body_count - 1;
    assert_passes(stiff, SEVERITY_ERROR);
    ck_assert_mem_eq(a->position, b->position, others * sizeof *a->position);
    ck_assert_mem_eq(a->velocity, b->velocity, others * sizeof *a->velocity);
}

TEST_ROWS(groups_give_the_same_bits_on_threads_and_across_a_resume, COUNT_OF(methods))
{
    const struct scene *scene = load_three_groups(methods[row], "1e5");
    struct world *whole = step_to(start_on(scene, machine_detect(1)), 0.31),
                 *resumed = start_on(scene, machine_detect(2));
    ck_assert(tape_carry(whole, resumed));
    ck_assert_uint_eq(hash_of(finish(whole)), hash_of(finish(resumed)));
    ck_assert(whole->state->totals.residual == resumed->state->totals.residual);
}

TEST_ROWS(a_near_pass_leaves_an_orbit_as_that_of_a_point, COUNT_OF(methods))
{
    static const char shape[] = "shape: {type: sphere, radius: 0.2495}, ";
    const struct world *worlds[2];
    for (int i = 0; i < 2; i++)
        worlds[i] =
            simulate(SPACE "dt: 0.005, duration: 7, integrator: %s}\nbodies: [{%s"
                           "name: p, mass: 1, position: [1.5, 0, 0], velocity: [0, sqrt(1/3), 0]},"
                           " {%stype: static}]\nforces: [{type: point_gravity, gm: 1}]",
                     methods[row], i ? shape : "", i ? shape : "");
    ck_assert_int_eq(worlds[1]->diagnosis.findings[FINDING_VERLET_FALLBACK].count, 0);
    assert_near(value(worlds[1], "p.position.y"), value(worlds[0], "p.position.y"), 1e-12);
}

/* Each falls from rest at 1 m, and is back after twice the time of the fall. */
TEST(two_small_stars_that_fall_together_bounce_back)
{
    double x = 0.002, fall = (acos(sqrt(x)) + sqrt(x * (1 - x))) / 2;
    const struct world *world = simulate(
        SPACE "dt: %.17g, ticks: 101, integrator: adaptive}\nbodies: [{name: 's{i}',"
              " repeat: {i: 2}, mass: 1, shape: {type: sphere, radius: 0.001},"
              " position: [i, 0, 0], restitution: 1}]\nforces: [{type: mutual_gravity, G: 1}]",
        2 * fall / 101);
    assert_sound(world);
    assert_near(value(world, "s1.position.x - s0.position.x"), 1, 1e-3);
}

TEST_ROWS(a_bullet_on_trial_does_not_tunnel, COUNT_OF(methods))
{
    const struct world *world = simulate(
        SPACE
        "ticks: 5, integrator: %s}\nbodies: [{name: a, mass: 1, restitution: 1,"
        " shape: {type: sphere, radius: 0.001}, velocity: [1000, 0, 0]}, {type: static,"
        " restitution: 1, shape: {type: box, size: [0.001, 1, 1]}, position: [10.0015, 0, 0]}]",
        methods[row]);
    assert_near(value(world, "a.position.x"), 20 - 5000.0 / 240, 1e-6);
}

/* The first ball strikes the second, which strikes one that slides on a stiff spring, in one tick.
 */
TEST_ROWS(a_blow_reaches_a_body_of_another_group, COUNT_OF(methods))
{
    const struct world *world = simulate(
        SPACE "ticks: 12, integrator: %s}\nbodies: [{name: 'b{i}', repeat: {i: 3}, mass: 1,"
              " restitution: 1, friction: 0, shape: {type: sphere, radius: 0.01},"
              " position: [0.03*i, 0, 0], velocity: [10*(i == 0), 0, 0]}]\n"
              "joints: [{type: slider, a: b2, axis: [1, 0, 0], spring: {stiffness: 1e6}}]",
        methods[row]);
    assert_sound(world);
    assert_near(value(world, "b0.velocity.x"), -10, 0.05);
    assert_near(value(world, "b1.speed + b2.speed"), 0, 0.1);
}

TEST(a_hinge_too_stiff_for_any_steps_is_told_a_dt_that_works)
{
    static const char hinge[] =
        "joints: [{type: hinge, a: a, anchor: [0, 0], spring: {stiffness: 1e11}}]";
    const struct finding *finding =
        finding_of(simulate("world: {dimensions: 2, gravity: [0, 0], ticks: 1}\n" LINK "%s", hinge),
                   FINDING_UNSTABLE_STEP);
    assert_near(finding->measured[0].value * sqrt(1e11 / link_inertia), 2 * 1024, 1);
    assert_sound(simulate("world: {dimensions: 2, gravity: [0, 0], ticks: 4, dt: %g}\n" LINK "%s",
                          finding->measured[1].value, hinge));
}

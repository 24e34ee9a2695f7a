/* Pinning and switching the particles of a soft body. */
#include "sim/model/particle_flags.h"
#include "support.h"

/* Two particles of 1 kg with nothing between them, under a gravity of 10, for 1 s. */
#define WORLD "world: {gravity: [0, -10, 0], dt: 0.01, duration: 1}\n"
#define PAIR(keys)                                                                                 \
    WORLD "soft_bodies: [{name: s, mass: 2, " keys                                                 \
          "mesh: {type: explicit, particles: [[0, 0, 0], [1, 0, 0]]}}]\n"

static const struct account *account_of(const struct world *world, uint32_t source)
{
    return &world->state->ledger.accounts[source];
}

static void assert_momentum_is_booked(const struct world *world)
{
    double booked = 0;
    for (uint32_t i = 0; i < world->state->ledger.source_count; i++)
        booked += account_of(world, i)->impulse.y;
    assert_near(world->state->totals.momentum.y, booked, 1e-9);
}

static const struct {
    const char *scene;
    double y[2];
} falls[] = {
    {PAIR("") "events: [{at: 0.5, pin: 's[0]'}]", {-1.25, -5}},
    {PAIR("") "events: [{at: 0.5, pin: s}]", {-1.25, -1.25}},
    {PAIR("") "events: [{at: 0.2, pin: 's[1]'}, {at: 0.6, unpin: 's[1]'}]", {-5, -1}},
    {PAIR("") "events: [{at: 0.5, unpin: 's[0]'}]", {-5, -5}},
    {PAIR("pin: [0], ") "events: [{at: 0.5, unpin: 's[0]'}]", {-1.25, -5}},
    {PAIR("pin: [0, 1], ") "events: [{when: t > 0.495, unpin: s}]", {-1.25, -1.25}},
    {PAIR("") "events: [{at: 0.5, disable: 's[0]'}]", {-1.25, -5}},
    {PAIR("") "events: [{at: 0.2, disable: 's[0]'}, {at: 0.6, enable: 's[0]'}]", {-1.8, -5}},
    /* The body's switch leaves those of its particles, and their pins, as they are. */
    {PAIR("") "events: [{at: 0, disable: 's[0]'}, {at: 0, disable: s}, {at: 0.5, enable: s}]",
     {0, -1.25}},
    {PAIR("pin: [0], ") "events: [{at: 0, disable: s}, {at: 0.5, enable: s}]", {0, -1.25}},
    {PAIR("enabled: false, ") "events: [{at: 0, enable: 's[0]'}]", {0, 0}},
    /* A pin also takes the velocity that a disabled particle would have resumed. */
    {PAIR("") "events: [{at: 0.2, disable: s}, {at: 0.3, pin: 's[0]'}, {at: 0.4, unpin: 's[0]'}, "
              "{at: 0.6, enable: s}]",
     {-1, -1.8}},
    {PAIR("") "events: [{at: 0, pin: 's[0]'}, {at: 0.5, set: {body: 's[0]', position: [0, 3, 0], "
              "velocity: [0, 1, 0]}}]",
     {3, -5}},
};

TEST_ROWS(a_particle_falls_only_while_it_is_enabled_and_not_pinned, COUNT_OF(falls))
{
    struct world *world = simulate("%s", falls[row].scene);
    assert_near(value(world, "s[0].position.y"), falls[row].y[0], 1e-9);
    assert_near(value(world, "s[1].position.y"), falls[row].y[1], 1e-9);
    assert_near(value(world, "s.position.y"), (falls[row].y[0] + falls[row].y[1]) / 2, 1e-9);
    assert_near(world->state->totals.residual, 0, 1e-9);
    assert_momentum_is_booked(world);
    ck_assert(particle_flags_are_valid(world->state, world->model));
    assert_sound(world);
}

TEST(the_event_stops_a_particle_and_then_its_pin_bears_all_loads)
{
    struct world *world = simulate(PAIR("") "events: [{at: 0.5, pin: 's[0]'}, {at: 0.7, impulse: "
                                            "{body: 's[0]', value: [3, 0, 0]}}]");
    assert_near(account_of(world, SOURCE_EVENTS)->work, -12.5, 1e-9);
    assert_near(account_of(world, SOURCE_EVENTS)->impulse.y, 5, 1e-9);
    assert_near(account_of(world, world->model->pin_source)->impulse.y, 5, 1e-9);
    assert_near(account_of(world, world->model->pin_source)->impulse.x, -3, 1e-9);
    assert_near(value(world, "s[0].speed"), 0, 0);
}

TEST_ROWS(a_spring_hangs_from_a_particle_that_is_held, 2)
{
    struct world *world =
        simulate(WORLD "soft_bodies: [{name: s, mass: 2, stiffness: 400, damping: 40, mesh: {type: "
                       "rope, to: [0, -1, 0], segments: 1}}]\nevents: [{at: 0, %s: 's[0]'}]",
                 row ? "pin" : "disable");
    assert_near(value(world, "s[0].position.y"), 0, 0);
    assert_near(value(world, "s[1].position.y"), -1 - 10.0 / 400, 1e-6);
    assert_near(account_of(world, world->model->pin_source)->impulse.y, row ? 20 : 10, 1e-4);
    assert_momentum_is_booked(world);
}

TEST(the_enabled_particles_take_the_whole_of_an_impulse)
{
    struct world *world = simulate(PAIR(
        "") "events: [{at: 0, disable: 's[0]'}, {at: 0, impulse: {body: s, value: [0, 0, 3]}}]");
    assert_near(value(world, "s[1].velocity.z"), 3, 1e-12);
    assert_sound(world);
}

TEST(rays_and_sensors_miss_only_the_disabled_particle)
{
    struct world *world = simulate(
        PAIR("gravity_scale: 0, particle_radius: 0.1, ") "events: [{at: 0, disable: 's[0]'}]\n"
                                                         "rays: [{name: r, origin: [-1, 0, 0], "
                                                         "direction: [1, 0, 0], length: 5}]\n"
                                                         "sensors: [{repeat: {i: 2}, name: 'z{i}', "
                                                         "position: [i, 0, 0], shape: {type: "
                                                         "sphere, radius: 0.2}}]");
    assert_near(world->state->ray_hits[0].distance, 1.9, 1e-9);
    ck_assert_int_eq(world->state->sensor_counts[0], 0);
    ck_assert_int_eq(world->state->sensor_counts[1], 1);
}

TEST(fields_on_a_whole_body_leave_a_disabled_particle_alone)
{
    struct world *world =
        simulate("world: {dimensions: 2, duration: 0.1}\n"
                 "soft_bodies: [{name: s, stiffness: 50, angular_damping: 1, mesh: {type: ring, "
                 "radius: 0.5, segments: 4}}]\n"
                 "forces: [{type: buoyancy, density: 1, level: 0.1}, {type: surface_tension, "
                 "level: 0.1}, {type: fluid_drag}, {type: constant, torque: 0.1}]\n"
                 "events: [{at: 0, disable: 's[0]'}]");
    assert_near(value(world, "s[0].position.x"), 0.5, 0);
    assert_near(value(world, "s[0].position.y"), 0, 0);
    assert_momentum_is_booked(world);
    assert_sound(world);
}

TEST(a_pin_is_in_the_hash_and_a_flag_must_agree_with_the_status)
{
    struct world *world = start(PAIR(""));
    uint64_t before = hash_of(world);
    particle_flags_set(world->state, world->model, 0, PARTICLE_PINNED, true);
    ck_assert(hash_of(world) != before);
    ck_assert(particle_flags_are_valid(world->state, world->model));
    world->state->particle_flags[1] = PARTICLE_DISABLED;
    ck_assert(!particle_flags_are_valid(world->state, world->model));
}

TEST(only_particles_that_exist_are_pinned_or_switched)
{
    assert_refused(PAIR("") "events: [{at: 0, pin: 's[2]'}]", "are 0 to 1", 3, 23);
    assert_refused(PAIR("") "events: [{at: 0, disable: 's[2]'}]", "are 0 to 1", 3, 27);
    assert_refused(PAIR("") "events: [{at: 0, unpin: t}]", "no body is named", 3, 25);
    assert_refused(PAIR("") "events: [{at: 0, pin: s, unpin: s}]", "one thing", 3, 33);
    assert_refused("bodies: [{name: b, mass: 1}]\nevents: [{at: 0, pin: b}]", "type: static", 2,
                   23);
}

/* break_strain: when a spring tears, what goes with it, and where its energy is booked. */
#include "support.h"

/* A mass leaves the pin at v, and the spring reaches the stretch s when v sin(w t) = w s. That is
 * within the first tick for the stiff one, and it is slack again by that tick's end. */
TEST_ROWS(a_spring_tears_at_its_strain_and_takes_its_energy, 2)
{
    double rate = row ? 2000 : 10, speed = 0.2 * rate;
    const struct world *world = simulate("{world: {gravity: [0, 0, 0], duration: 0.1}, "
                                         "soft_bodies: [{name: s, masses: [1, 1], pin: [0],"
                                         " velocity: [%g, 0, 0], stiffness: %g, mesh: {type: "
                                         "explicit, particles: [[0, 0, 0], [1, 0, 0]],"
                                         " springs: [{a: 0, b: 1, break_strain: 0.1}]}}]}",
                                         speed, rate * rate);
    const struct tear *tear = world->state->tears.list.items;
    assert_sound(world);
    ck_assert_uint_eq(world->state->tears.list.count, 1);
    assert_near(tear->time * rate, PI / 6, 0.02);
    assert_near(tear->energy / (rate * rate * 0.01 / 2), 1, 0.08);
    assert_near(value(world, "s[1].speed") / speed, sqrt(0.75), 0.01);
    assert_near(value(world, "work(s)") / tear->energy, -1, 0.02);
}

static const char *const nets[] = {
    "stiffness: 2000, bending: 1e-3, mass: 0.2",
    "youngs_modulus: 1e6, thickness: 0.002, density: 100",
};

/* Its rim is held. The slow ball has too little energy to tear it. */
TEST_ROWS(a_fast_ball_bursts_through_a_sheet, 2 * COUNT_OF(nets))
{
    bool fast = row % 2;
    const struct world *world = simulate(
        "{params: {n: 9}, world: {gravity: [0, 0, 0], duration: 0.25}, bodies: [{name: ball, mass: "
        "2,"
        " shape: {type: sphere, radius: 0.08}, position: [0.02, 0.1, 0.01], velocity: [0, %d, 0]}],"
        " soft_bodies: [{name: s, %s, break_strain: 0.2, mesh: {type: cloth, size: 1, resolution: "
        "n}}],"
        " joints: [{type: ball, repeat: [{i: n}, {k: 2}], a: 's[{i + k*n*(n - 1)}]'},"
        " {type: ball, repeat: [{i: n - 2}, {k: 2}], a: 's[{(i + 1)*n + k*(n - 1)}]'}]}",
        fast ? -20 : -1, nets[row / 2]);
    assert_sound(world);
    ck_assert((value(world, "s.torn") > 0) == fast);
    ck_assert((value(world, "ball.position.y") < -2) == fast);
    ck_assert((value(world, "ball.velocity.y") > 0) == !fast);
}

/* Each half keeps its own momentum once they have parted. */
TEST(a_solid_that_is_pulled_apart_leaves_two_free_pieces)
{
    struct world *world = start(
        "{world: {gravity: [0, 0, 0], duration: 0.2}, soft_bodies: [{name: s, youngs_modulus: 1e6,"
        " break_strain: 0.05, mesh: {type: lattice, size: [0.3, 0.1, 0.1], resolution: [4, 2, "
        "2]}}],"
        " events: [{at: 0, repeat: {i: 16}, set: {body: 's[{i}]', velocity: [5*sign(i - "
        "4*floor(i/4) - 1.5), 0, 0]}}]}");
    const char *right = "sum_of(s, it.mass*it.velocity.x*(it.position.x > 0))";
    double momentum = value(step_to(world, 0.1), right);
    assert_sound(finish(world));
    ck_assert_double_gt(momentum, 1);
    assert_near(value(world, right), momentum, 1e-9);
}

TEST(a_balloon_that_tears_loses_its_pressure)
{
    const struct world *world =
        simulate("{world: {dimensions: 2, gravity: [0, 0], duration: 0.5}, soft_bodies: [{name: s,"
                 " stiffness: 100, break_strain: 0.1, preserve_volume: {ratio: 4, stiffness: 50},"
                 " mesh: {type: ring, radius: 1, segments: 6}}]}");
    assert_sound(world);
    ck_assert_double_gt(value(world, "s.torn"), 0);
    assert_near(value(world, "energy.potential"), 0, 0.5);
}

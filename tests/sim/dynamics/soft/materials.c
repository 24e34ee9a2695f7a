/* Ropes, sheets and solids of a real material, against beam and plate theory. */
#include "support.h"

#define MATERIAL "youngs_modulus: 1e9, density: 1000"
/* Holds the particles at the low end of a grid that has n along X. */
#define HELD_END(rows) "joints: [{type: ball, repeat: {j: " rows "}, a: 's[{j*n}]'}]"

static const char *const bars[] = {
    "world: {duration: 0.03, gravity: [10, 0, 0]}, " HELD_END(
        "4") ", soft_bodies: [{"
             "mesh: {type: lattice, size: [1, 0.02, 0.02], resolution: [n, 2, 2]},",
    "world: {duration: 0.03, gravity: [10, 0, 0]}, " HELD_END(
        "2") ", soft_bodies: [{"
             "mesh: {type: cloth, size: [1, 0.02], resolution: [n, 2]}, thickness: 0.001,",
    "world: {duration: 0.03, gravity: [10, 0], dimensions: 2}, " HELD_END(
        "2") ", soft_bodies: [{"
             "mesh: {type: lattice, size: [1, 0.02], resolution: [n, 2]},",
};

/* Under its own weight a bar lengthens by rho g L^2 / 2 E. The strain at its middle is the same
 * over L, and it narrows there by Poisson's ratio of that. */
TEST_ROWS(a_hanging_bar_lengthens_and_narrows, 3 * COUNT_OF(bars))
{
    double poisson = (double[]){-0.2, 0.3, 0.45}[row % 3], strain = 1000 * 10 / 2e9;
    const struct world *world = simulate("{params: {n: 41}, %s name: s, " MATERIAL
                                         ", poisson_ratio: %g, linear_damping: 2000}]}",
                                         bars[row / 3], poisson);
    assert_sound(world);
    assert_near(value(world, "s[40].position.x - 0.5") / strain, 1, 0.02);
    assert_near(value(world, "distance(s[20], s[61])/0.02 - 1") / strain, -poisson, 0.002);
}

TEST(a_rope_lengthens_by_its_modulus_and_weighs_by_its_density)
{
    const struct world *world = simulate(
        "{world: {duration: 0.03}, soft_bodies: [{name: s, " MATERIAL ", radius: 0.01, pin: [0],"
        " linear_damping: 2000, mesh: {type: rope, to: [0, -1, 0], segments: 7}}]}");
    assert_sound(world);
    assert_near(value(world, "s.mass"), 1000 * PI * 1e-4, 1e-12);
    assert_near(value(world, "-1 - s.lowest") / (1000 * 9.81 / 2e9), 1, 1e-6);
}

/* Each is clamped at x = -0.5, and 1 m long from there. Two rows of pins clamp a rope or a sheet
 * halfway between them. */
static const struct {
    const char *scene;
    double gyration; /* m^2: I / A */
} beams[] = {
    {HELD_END("4") ", soft_bodies: [{mesh: {type: lattice, size: [1, 0.05, 0.05], resolution: [n, "
                   "2, 2]},",
     0.05 * 0.05 / 12},
    {"soft_bodies: [{radius: 0.03, pin: [0, 1], mesh: {type: rope, from: [-0.5 - 0.5/(n - 1.5), 0, "
     "0],"
     " to: [0.5, 0, 0], segments: n - 1},",
     0.03 * 0.03 / 4},
    {"soft_bodies: [{thickness: 0.05, pin: [0, 1, n, n + 1], position: [-0.25/(n - 1.5), 0, 0],"
     " mesh: {type: cloth, size: [1 + 0.5/(n - 1.5), 0.04], resolution: [n, 2]},",
     0.05 * 0.05 / 12},
};

#define BEAM                                                                                       \
    "{params: {n: %d}, world: {duration: %g, dt: 0.001, gravity: [0, -0.1, 0]}, %s name: "         \
    "s, " MATERIAL

static double sag_error(int beam, int particles)
{
    const struct world *world =
        simulate(BEAM ", linear_damping: 100}]}", particles, 0.2, beams[beam].scene);
    assert_sound(world);
    return value(world, "initial(s.lowest) - s.lowest") /
               (1000 * 0.1 / (8e9 * beams[beam].gyration)) -
           1;
}

/* The tip sags by w L^4 / 8 E I. */
TEST_ROWS(a_cantilever_converges_to_beam_theory, COUNT_OF(beams))
{
    double coarse = sag_error(row, 5), middle = sag_error(row, 11), fine = sag_error(row, 21);
    assert_near(middle, 0, 0.02);
    assert_near(fine, 0, 0.02);
    ck_assert_double_lt(fabs(fine - middle), fabs(middle - coarse) / 2);
}

/* Let go, it swings about its sag. Its weight makes it pass the mean every half period. */
static double frequency_error(int beam, int particles)
{
    struct world *world = start(BEAM "}]}", particles, 1.0, beams[beam].scene);
    double mean = 1000 * 0.1 / (20e9 * beams[beam].gyration), last = -mean, times[5];
    for (int tick = 1, found = 0; found < 5; tick++) {
        ck_assert_int_lt(tick, 1000);
        double now =
            value(step_to(world, tick * 0.001), "initial(s.position.y) - s.position.y") - mean;
        if (now * last < 0)
            times[found++] = (tick - now / (now - last)) * 0.001;
        last = now;
    }
    return 4 * PI / (times[4] - times[0]) / (1.8751 * 1.8751 * sqrt(1e6 * beams[beam].gyration)) -
           1;
}

TEST_ROWS(a_cantilever_rings_at_its_first_frequency, COUNT_OF(beams))
{
    double coarse = frequency_error(row, 5), fine = frequency_error(row, 21);
    assert_near(fine, 0, 0.02);
    ck_assert_double_lt(fabs(fine), fabs(coarse) / 2);
}

/* Navier's solution: 0.004062 q a^4 / D (Timoshenko and Woinowsky-Krieger, 1959). */
TEST(a_simply_supported_plate_sags_as_naviers)
{
    const struct world *world = simulate(
        "{params: {n: 9}, world: {duration: 0.15, gravity: [0, -0.1, 0]}, soft_bodies: [{name: "
        "s, " MATERIAL
        ", thickness: 0.02, linear_damping: 230, mesh: {type: cloth, size: 1, resolution: n}}],"
        " joints: [{type: ball, repeat: [{i: n}, {k: 2}], a: 's[{i + k*n*(n - 1)}]'},"
        " {type: ball, repeat: [{i: n - 2}, {k: 2}], a: 's[{(i + 1)*n + k*(n - 1)}]'}]}");
    double rigidity = 1e9 * 8e-6 / (12 * (1 - 0.09));
    assert_sound(world);
    assert_near(value(world, "-s.lowest") / (0.004062 * 2 / rigidity), 1, 0.005);
}

static const char *const tumblers[] = {
    "mesh: {type: lattice, size: [0.5, 0.3, 0.2], resolution: [4, 3, 2]}",
    "thickness: 0.05, mesh: {type: cloth, size: [0.5, 0.3], resolution: [5, 4]}",
    "radius: 0.02, mesh: {type: rope, to: [1, 0, 0], length: 1.1, segments: 6}",
};

/* It spins fast enough to stretch by a tenth. */
TEST_ROWS(a_tumbling_material_keeps_its_energy_and_momenta, COUNT_OF(tumblers))
{
    const struct world *world =
        simulate("{world: {gravity: [0, 0, 0], duration: 0.5}, soft_bodies: [{name: s, "
                 "youngs_modulus: 1e5, velocity: [1, 0, 0], angular_velocity: [6, 10, 8], %s}]}",
                 tumblers[row]);
    assert_sound(world);
    assert_near(value(world, "energy.total/initial(energy.total)"), 1, 2e-3);
    assert_near(value(world, "norm(angular_momentum - initial(angular_momentum))"), 0, 1e-10);
}

#define ONE(keys) "soft_bodies: [{" keys "}]"
#define ROPE "mesh: {type: rope, to: [1, 0, 0]}, "
#define SHEET "mesh: {type: cloth, size: 1, resolution: 3}, "

TEST(a_material_key_that_could_not_act_is_refused)
{
    assert_refused(ONE(ROPE "youngs_modulus: 1e6"), "needs a \"radius\"", 0, 0);
    assert_refused(ONE(SHEET "density: 500"), "needs a \"thickness\"", 0, 0);
    assert_refused(ONE(SHEET "thickness: 0.1"), "is of a sheet that has", 0, 0);
    assert_refused(ONE(ROPE "radius: 0.1"), "particle_radius", 0, 0);
    assert_refused(ONE(ROPE "radius: 0.1, youngs_modulus: 1e6, stiffness: 5"), "already sets", 0,
                   0);
    assert_refused(ONE(ROPE "radius: 0.1, density: 5, mass: 2"), "not both", 0, 0);
    assert_refused(ONE(SHEET "poisson_ratio: 0.2"), "needs \"youngs_modulus\"", 0, 0);
    assert_refused(ONE(SHEET "thickness: 1, youngs_modulus: 1, poisson_ratio: 0.5"), "0.49", 0, 0);
    assert_refused(ONE("mesh: {type: sphere, radius: 1}, youngs_modulus: 1e6"), "a rope, a cloth",
                   0, 0);
    assert_refused(ONE(ROPE "break_strain: 0.1"), "no strain", 0, 0);
}

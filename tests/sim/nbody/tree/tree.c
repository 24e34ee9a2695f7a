#include "support.h"

#include "sim/nbody/tree/cells.h"

#define PLUMMER "'normal(0, 1) / sqrt(-2 * log((i + 0.5) / n))'"
#define BALL "position: ['normal(0, 1)', 'normal(0, 1)', 'normal(0, 1)']"
#define EQUAL "mass: 1/n, "

struct cluster {
    int count;
    const char *body, *force, *world;
};

static const struct cluster plummer = {
    1500, EQUAL "position: [" PLUMMER ", " PLUMMER ", " PLUMMER "]", "", ""};

static const struct cluster clusters[] = {
    {1, EQUAL BALL, "", ""},
    {2, EQUAL BALL, "", ""},
    {LEAF + 1, EQUAL BALL, "", ""},
    {1030, "mass: 'uniform(1, 2) / n', " BALL, "", ""},
    {700, EQUAL BALL, "softening: 0.5", ""},
    /* One body outweighs all the rest by far. */
    {700, "mass: 'if(i == 7, 1, 1e-20)', " BALL, "", ""},
    /* Outliers at every scale, and a galaxy in SI units. */
    {700,
     EQUAL "position: ['if(i < 14, 10^(5 * i), normal(0, 1))', 'normal(0, 1)', 'normal(0, 1)']", "",
     ""},
    {700, "mass: 1e38, position: ['normal(0, 1e20)', 'normal(0, 1e20)', 'normal(0, 1e20)']", "",
     ""},
    {700, EQUAL "position: ['normal(1e9, 1)', 'normal(0, 1)', 'normal(0, 1)']", "", ""},
    /* Three heaps of coincident bodies, and a row in which many share each coordinate. */
    {700, EQUAL "position: ['(i % 3)^2', 0, 0]", "softening: 0.01", ""},
    {700, "mass: 'uniform(1, 2) / n', position: ['floor(i / 4)', 'i % 2', 'floor(i / 2) % 2']", "",
     ""},
    {700, EQUAL "position: ['normal(0, 1)', 'normal(0, 1)']", "softening: 0.1", "dimensions: 2"},
    {700, EQUAL BALL, "region: {type: sphere, radius: 1.5}", ""},
    {700, EQUAL BALL, "region: {type: sphere, radius: 1, position: [50, 0, 0]}", ""},
};

static const struct scene *scene_of(const struct cluster *cluster, const char *method)
{
    return load("params: {n: %d}\n"
                "world: {gravity: [0, 0, 0], dt: 0.001, ticks: 2, %s}\n"
                "bodies: [{repeat: {i: n}, %s}]\n"
                "forces: [{type: mutual_gravity, G: 1, %s, %s}]",
                cluster->count, cluster->world, cluster->body, method, cluster->force);
}

static const struct world *pulled(const struct cluster *cluster, const char *method)
{
    return start_on(scene_of(cluster, method), machine_detect(1));
}

/* The root mean square, over the bodies, of the force's relative error. */
static double force_error(const struct world *got, const struct world *wanted)
{
    double sum = 0;
    for (uint32_t i = 0; i < got->model->body_count; i++) {
        dvec3 force = wanted->stepper->accumulator.net[i].linear;
        dvec3 error = vec_sub(got->stepper->accumulator.net[i].linear, force);
        if (!vec_is_zero(error))
            sum += vec_length_squared(vec_scale(error, 1 / vec_norm1(force)));
    }
    return sqrt(sum / got->model->body_count);
}

TEST(the_error_falls_with_theta_as_the_series_order_says)
{
    const struct world *direct = pulled(&plummer, "method: direct");
    double coarse = force_error(pulled(&plummer, "method: tree, theta: 1"), direct);
    double usual = force_error(pulled(&plummer, "method: tree"), direct);
    double fine = force_error(pulled(&plummer, "method: tree, theta: 0.25"), direct);
    ck_assert_double_le(usual, 1.8e-3);
    ck_assert_double_lt(usual, coarse / 16);
    ck_assert_double_lt(fine, usual / 16);
    assert_near(force_error(pulled(&plummer, "method: tree, theta: 0"), direct), 0, 1e-13);
}

TEST_ROWS(the_tree_agrees_with_the_direct_sum, COUNT_OF(clusters))
{
    const struct world *direct = pulled(&clusters[row], "method: direct");
    const struct world *tree = pulled(&clusters[row], "method: tree, theta: 0.3");
    assert_near(force_error(tree, direct), 0, 1.8e-3);
    assert_near(tree->stepper->accumulator.potential, direct->stepper->accumulator.potential,
                -tree_potential_error(1000, 0.3) * direct->stepper->accumulator.potential);
}

TEST_ROWS(forces_and_torques_cancel_at_the_widest_angle, COUNT_OF(clusters))
{
    const struct world *world = pulled(&clusters[row], "method: tree, theta: 1");
    const dvec3 *position = world->state->bodies.position;
    uint32_t count = world->model->body_count;
    struct account net = {0};
    double gross = 0, gross_angular = 0;
    for (uint32_t i = 0; i < count; i++) {
        dvec3 lever = vec_sub(position[i], position[count - 1]),
              force = world->stepper->accumulator.net[i].linear;
        account_add(&net, lever, force, vec_zero());
        gross += vec_norm1(force);
        gross_angular += vec_norm1(lever) * vec_norm1(force);
    }
    assert_near(vec_norm1(net.impulse), 0, 1e-13 * gross);
    assert_near(vec_norm1(net.angular_impulse), 0, 1e-10 * gross_angular);
}

TEST_ROWS(a_cluster_that_falls_from_rest_raises_no_alarm, COUNT_OF(clusters))
{
    assert_sound(
        finish(start_on(scene_of(&clusters[row], "method: tree, theta: 0.8"), machine_detect(1))));
}

TEST(no_alarm_follows_when_the_tree_is_switched_off)
{
    assert_sound(simulate(
        "world: {gravity: [0, 0], dimensions: 2, dt: 0.001, ticks: 8}\n"
        "bodies: [{repeat: {i: 400}, mass: 0.0025, position: ['i %% 20', 'floor(i / 20)']}]\n"
        "forces: [{type: mutual_gravity, G: 1, method: tree, stop: 0.004}]"));
}

TEST(threads_and_instruction_sets_change_no_bit_of_the_tree)
{
    const struct scene *scene =
        scene_of(&(struct cluster){3000, plummer.body, "", ""}, "method: tree");
    const struct world *plain = finish(start_on(scene, (struct machine){.threads = 1}));
    ck_assert_uint_eq(hash_of(plain), 9910679582643988310U);
    for (int threads = 1; threads <= 5; threads += 2) {
        const struct world *tuned = finish(start_on(scene, machine_detect(threads)));
        ck_assert_uint_eq(hash_of(tuned), hash_of(plain));
        assert_near(tuned->state->totals.potential, plain->state->totals.potential, 0);
    }
}

static const struct {
    struct cluster cluster;
    enum finding_code code;
} faults[] = {
    {{700, EQUAL BALL ", gravity_scale: 'if(i == 3, 1.001, 1)'", "", ""}, FINDING_ONE_SIDED_FORCE},
    {{700, "mass: 100, " BALL, "softening: 0.1", "integrator: explicit_euler"},
     FINDING_ENERGY_DRIFT},
    {{100, EQUAL "position: [0, 0, 0]", "", ""}, FINDING_DIVERGED},
};

TEST_ROWS(a_real_fault_is_still_found, COUNT_OF(faults))
{
    const struct scene *scene = scene_of(&faults[row].cluster, "method: tree");
    ck_assert_uint_gt(
        finding_of(finish(start_on(scene, machine_detect(1))), faults[row].code)->count, 0);
}

TEST_ROWS(a_position_that_is_not_finite_spoils_every_force, 2)
{
    enum { COUNT = 100 };
    struct arena arena = {0};
    void *arrays = arena_allocate(&arena, points_bytes(COUNT), 1);
    void *memory = arena_allocate(&arena, tree_bytes(COUNT), 1);
    ck_assert(!arena.failed);
    struct points points = points_in(arrays, COUNT);
    for (; points.count < COUNT; points.count++)
        points.position[0][points.count] = points.mass[points.count] = (double)points.count + 1;
    points.position[1][40] = row ? INFINITY : NAN;
    tree_sum(&points, (struct tree_settings){.theta = 0.5, .threads = 1}, memory);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert_double_nan(points.force[1][i]);
    arena_free(&arena);
}

TEST(a_theta_that_cannot_work_is_refused)
{
    assert_refused("forces: [{type: mutual_gravity, theta: 0.3}]", "no effect", 1, 40);
    assert_refused("forces: [{type: mutual_gravity, method: tree, theta: 1.5}]", "at most 1", 1,
                   54);
}

/* Whether the step can hold the stiffest and the most damped mode of the coupled system.
 *
 * In coordinates weighted by the square root of the mass, a mode obeys x'' = -w^2 x - c x', where
 * w^2 and c are eigenvalues of the two Jacobians. Gershgorin's circles bound them from above, which
 * clears most scenes at once. Otherwise the power method bounds them from below, so that no stable
 * scene is accused. */
#include <string.h>

#include "sim/diagnose/detectors.h"
#include "sim/integrate/integrator.h"
#include "sim/math/random.h"
#include "sim/stepping/modes.h"

enum { POWER_ITERATIONS = 100 };

struct mode {
    double rate[2];       /* w^2 in 1/s^2, and c in 1/s */
    uint32_t entry, body; /* that count most in it */
};

struct search {
    struct jacobian *jacobian;
    size_t nodes, entries;
    dvec3 *shape, *image;
    double *shares; /* by entry */
};

static double upper_bound(const struct search *search, enum part part)
{
    memset(search->image, 0, search->nodes * sizeof(dvec3));
    double bound = 0;
    for (size_t i = 0; i < search->jacobian->count; i++) {
        struct jacobian_block *block = &search->jacobian->blocks[i];
        for (int axis = 0; axis < 3; axis++) {
            search->image[block->row].at[axis] += vec_size(part_of(block, part)->row[axis]);
            bound = scalar_max(bound, search->image[block->row].at[axis]);
        }
    }
    return bound;
}

/* The shift keeps a large negative eigenvalue, which is a real instability, from winning. */
static void iterate(struct search *search, enum part part, double shift)
{
    for (size_t node = 0; node < search->nodes; node++)
        search->image[node] = vec_scale(search->shape[node], shift);
    for (size_t i = 0; i < search->jacobian->count; i++) {
        struct jacobian_block *block = &search->jacobian->blocks[i];
        search->image[block->row] =
            vec_add(search->image[block->row],
                    mat_apply(*part_of(block, part), search->shape[block->column]));
    }
    double square = 0;
    for (size_t node = 0; node < search->nodes; node++)
        square += vec_length_squared(search->image[node]);
    for (size_t node = 0; node < search->nodes; node++)
        search->shape[node] = vec_scale(search->image[node], 1 / sqrt(square));
}

static struct mode fastest_mode(struct search *search, enum part part, double bound)
{
    uint64_t stream = 0;
    for (size_t node = 0; node < search->nodes; node++)
        for (int axis = 0; axis < 3; axis++)
            search->shape[node].at[axis] = random_uniform(&stream) - 0.5;
    for (int i = 0; i < POWER_ITERATIONS; i++)
        iterate(search, part, bound / 2);

    struct mode mode = {0};
    memset(search->shares, 0, search->entries * sizeof(double));
    for (size_t i = 0; i < search->jacobian->count; i++) {
        struct jacobian_block *block = &search->jacobian->blocks[i];
        for (enum part each = STIFFNESS; each <= DAMPING; each++) {
            double term = vec_dot(search->shape[block->row],
                                  mat_apply(*part_of(block, each), search->shape[block->column]));
            mode.rate[each] += term;
            search->shares[block->entry] += each == part ? term : 0;
        }
    }
    for (uint32_t entry = 0; entry < search->entries; entry++)
        if (search->shares[entry] > search->shares[mode.entry])
            mode.entry = entry;
    size_t widest = 0;
    for (size_t node = 0; node < search->nodes; node++)
        if (vec_size(search->shape[node]) > vec_size(search->shape[widest]))
            widest = node;
    mode.body = (uint32_t)(widest / 2);
    return mode;
}

static bool holds(const struct integrator *integrator, const double rate[2], double dt)
{
    return integrator->is_stable(rate[STIFFNESS] > 0 ? rate[STIFFNESS] * dt * dt : 0,
                                 rate[DAMPING] > 0 ? rate[DAMPING] * dt : 0);
}

static double longest_step(const struct integrator *integrator, const struct mode *mode, double dt)
{
    if (holds(integrator, mode->rate, dt))
        return INFINITY;
    while (dt > 0 && !holds(integrator, mode->rate, dt))
        dt /= 2;
    double increment = dt / 2;
    for (int bit = 0; bit < 40; bit++) {
        dt += holds(integrator, mode->rate, dt + increment) ? increment : 0;
        increment /= 2;
    }
    return dt;
}

static void report(struct world *world, const struct mode *mode, enum part part, double max_dt)
{
    const struct settings *settings = &world->model->settings;
    struct finding *finding = entry_report(world, mode->entry, FINDING_UNSTABLE_STEP);
    finding_name(&finding->bodies, mode->body);
    finding->measured[0] = (struct figure){"max_dt", max_dt};
    FINDING_SAY(finding->message,
                "At t = %.6g s, %s %s \"%s\" %s %.3g %s. %s holds that only below a dt of %.3g s, "
                "and dt is %.3g s.",
                world_time(world), entry_phrase(world, mode->entry).text,
                part == STIFFNESS ? "shakes" : "slows", model_body(world->model, mode->body)->name,
                part == STIFFNESS ? "at" : "at a rate of",
                part == STIFFNESS ? sqrt(mode->rate[part]) : mode->rate[part],
                part == STIFFNESS ? "rad/s" : "per second", integrator_names[settings->integrator],
                max_dt, settings->dt);
    FINDING_SAY(finding->fix,
                "Set world.dt to %.2g or less, weaken the force, or set world.integrator to "
                "implicit_euler.",
                two_digits_below(max_dt / 2));
}

/* A tick is cut into as many steps as the forces on particles need. */
static void drop_particles(struct jacobian *jacobian, const struct model *model)
{
    size_t kept = 0;
    for (size_t i = 0; model->soft_bodies.count && i < jacobian->count; i++)
        if (jacobian->blocks[i].row < linear_node(model->rigid_count) &&
            jacobian->blocks[i].column < linear_node(model->rigid_count))
            jacobian->blocks[kept++] = jacobian->blocks[i];
    jacobian->count = model->soft_bodies.count ? kept : jacobian->count;
}

void detect_unstable_step(struct world *world)
{
    const struct model *model = world->model;
    const struct integrator *integrator = integrator_of(&model->settings);
    world->diagnosis.stability_tick = world->state.tick;
    world->diagnosis.stability_kinetic =
        scalar_max(world->diagnosis.stability_kinetic, world->state.totals.kinetic);
    if (!integrator->is_stable || world->diagnosis.findings[FINDING_UNSTABLE_STEP].count)
        return;
    loading_differentiate(&world->loading, &world->jacobian, STIFF_FORCES);
    drop_particles(&world->jacobian, model);
    if (world->jacobian.count == 0)
        return;
    modes_weigh(world);

    arena_reset(&world->scratch);
    struct search search = {.jacobian = &world->jacobian,
                            .nodes = 2 * (size_t)model->body_count,
                            .entries = world->loading.count};
    search.shape = ARENA_NEW(&world->scratch, dvec3, search.nodes);
    search.image = ARENA_NEW(&world->scratch, dvec3, search.nodes);
    search.shares = ARENA_NEW(&world->scratch, double, search.entries);
    if (world->scratch.failed)
        return;

    double dt = model->settings.dt,
           bounds[] = {upper_bound(&search, STIFFNESS), upper_bound(&search, DAMPING)};
    if (bounds[STIFFNESS] * dt * dt < 1 &&
        bounds[DAMPING] * dt < 1) /* within every method's limit */
        return;
    struct mode modes[2];
    double steps[2];
    for (enum part part = STIFFNESS; part <= DAMPING; part++) {
        modes[part] =
            bounds[part] > 0 ? fastest_mode(&search, part, bounds[part]) : (struct mode){0};
        steps[part] = longest_step(integrator, &modes[part], dt);
    }
    enum part worse = steps[DAMPING] < steps[STIFFNESS] * (1 - 1e-6) ? DAMPING : STIFFNESS;
    if (isinf(steps[worse]))
        return;
    /* One mode may be both the stiffest and the most damped: blame the faster of its two rates. */
    const double *rate = modes[worse].rate;
    report(world, &modes[worse],
           scalar_square(rate[DAMPING]) > rate[STIFFNESS] ? DAMPING : STIFFNESS, steps[worse]);
}

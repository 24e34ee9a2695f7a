/* Energy and momentum that the ledger does not explain: the error of the method. */
#include "sim/diagnose/detectors.h"
#include "sim/forces/mutual_gravity.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/dynamics/kick.h"

static const double fine_accuracy = 1e-3;

/* True if the residual is beyond the floor by more than the tolerance allows. */
static bool track(struct drift *drift, double scale, double residual, double least,
                  double tolerance)
{
    drift->greatest = scalar_max(drift->greatest, scale);
    drift->worst = scalar_max(drift->worst, residual > least ? residual : 0);
    return residual > least && residual > tolerance * drift->greatest;
}

/* Below it, rounding hides what a tick does to a body's pose. */
static double least_speed(const struct world *world, uint32_t body)
{
    double reach =
        vec_size(world->state.bodies.position[body]) + world->model->dynamics[body].gyration;
    return 1e3 * DBL_EPSILON * reach / world->model->settings.dt;
}

/* The energy of a hundredth of the speed that the loads give in a tick, which is the noise of a
 * structure at rest, and of the least speed that moves a body at all. Soft bodies settle by more,
 * and soft rows by a share of each body's size. */
static double energy_floor(const struct world *world)
{
    const struct model *model = world->model;
    double least = 0;
    for (uint32_t i = 0; i < model->body_count; i++) {
        if (!state_is_free(&world->state, i))
            continue;
        const struct dynamics *body = &model->dynamics[i];
        double fall = body_speed(body, kick_of_body(world, i, model->settings.dt));
        double noise = world->soft ? fall : fall / 100, blur = least_speed(world, i);
        least += body->mass * (noise * noise + blur * blur) / 2;
        if (world->constraints.possible && i < model->rigid_count &&
            world->constraints.bodies[i].memory.substepped)
            least += vec_length(world->loading.net[i].linear) * fine_accuracy * 2 * body->gyration;
    }
    return least;
}

/* The greatest that a direct island has had of late, between the ticks too. */
static double unseen_kinetic(const struct world *world)
{
    double most = 0;
    for (uint32_t i = 0; world->constraints.possible && i < world->model->rigid_count; i++)
        most = scalar_max(most, world->constraints.bodies[i].memory.kinetic);
    return most;
}

static double momentum_floor(const struct world *world)
{
    double least = 0;
    for (uint32_t i = 0; i < world->model->body_count; i++)
        if (state_is_free(&world->state, i))
            least += world->model->dynamics[i].mass * least_speed(world, i);
    return least;
}

/* What `theta` allows. The potential of a tree that was switched off lives on as supplied energy.
 */
static double tree_floor(const struct world *world)
{
    double least = 0;
    for (size_t entry = 0; entry < world->loading.count; entry++) {
        const struct force_output *output = &world->loading.outputs[entry];
        if (output->force->type->kind == FORCE_ATTRACTION)
            least +=
                mutual_gravity_potential_error(output->force) *
                fabs(output->duty > 0 ? output->potential : world->state.ledger.supplied_energy);
    }
    return least;
}

/* Soft rows hold energy in their overlaps and gaps, as springs would. It is missing from the total
 * and is not lost, so it explains a deficit, but never a gain. A load that comes on at once sinks a
 * spring twice as far as it ends. What they hold at a coarse accuracy is an error like any other.
 */
static double unexplained_energy(const struct world *world)
{
    double residual = world->state.totals.residual;
    double held = 2 * world->constraints.report.stored *
                  scalar_min(fine_accuracy / world->model->settings.solver.accuracy, 1);
    return scalar_max(residual, -residual - held) - world->diagnosis.eased_work;
}

/* A heavily damped spring gives up its energy with almost none of it ever seen as kinetic. */
static double energy_given_up(const struct world *world)
{
    const struct totals *now = &world->state.totals;
    return scalar_max(world->initial.totals.potential - now->potential - now->kinetic, 0);
}

static void detect_energy_drift(struct world *world)
{
    const struct state *state = &world->state;
    struct diagnosis *diagnosis = &world->diagnosis;
    struct finding *finding = &diagnosis->findings[FINDING_ENERGY_DRIFT];
    double tolerance = world->model->diagnostics.energy_tolerance,
           residual = unexplained_energy(world);
    double rounding = 1e-11 * (diagnosis->energy.greatest + fabs(state->totals.potential) +
                               fabs(state->balance_at_start) + fabs(state->ledger.supplied_energy));
    double least = rounding + tree_floor(world) + tolerance * energy_given_up(world);
    if (track(&diagnosis->energy, state->totals.kinetic, residual, least, tolerance) &&
        !finding->count &&
        residual > scalar_max(energy_floor(world), tolerance * unseen_kinetic(world)))
        finding_raise(finding, state->tick);
}

static void detect_momentum_drift(struct world *world)
{
    const struct totals *now = &world->state.totals, *start = &world->initial.totals;
    const struct ledger *ledger = &world->state.ledger;
    struct diagnosis *diagnosis = &world->diagnosis;
    dvec3 linear = vec_sub(now->momentum, start->momentum);
    dvec3 angular = vec_sub(now->angular_momentum, start->angular_momentum);
    double gross = now->gross_momentum, gross_angular = now->gross_moment + start->gross_moment;
    for (const struct account *account = ledger->accounts;
         account < ledger->accounts + ledger->source_count; account++) {
        linear = vec_sub(linear, account->impulse);
        angular = vec_sub(angular, account->angular_impulse);
        gross += vec_size(account->impulse);
        gross_angular += vec_size(account->angular_impulse);
    }
    /* Loads that cancel within a column leave their rounding, but no trace of their size. */
    for (const struct imbalance *tick = ledger->imbalances;
         tick < ledger->imbalances + ledger->entry_count; tick++) {
        gross += tick->gross_impulse * (double)world->state.tick;
        gross_angular += tick->gross_angular_impulse * (double)world->state.tick;
    }
    gross += world->state.ledger.gross_impulse;
    gross_angular += gross * now->extent;

    double tolerance = world->model->diagnostics.momentum_tolerance;
    bool drifted = track(&diagnosis->momentum, now->gross_momentum, vec_length(linear),
                         1e-9 * gross + DBL_MIN, tolerance);
    drifted |= track(&diagnosis->angular_momentum, now->gross_angular_momentum, vec_length(angular),
                     1e-9 * gross_angular + DBL_MIN, tolerance);
    if (drifted && !diagnosis->findings[FINDING_MOMENTUM_DRIFT].count &&
        vec_length(linear) + vec_length(angular) / scalar_max(now->extent, 1) >
            momentum_floor(world))
        finding_raise(&diagnosis->findings[FINDING_MOMENTUM_DRIFT], world->state.tick);
}

void detect_drift(struct world *world)
{
    detect_energy_drift(world);
    detect_momentum_drift(world);
}

static double share_of(const struct drift *drift)
{
    return drift->worst > 0 ? drift->worst / drift->greatest : 0;
}

static const char *other_cause(const struct world *world)
{
    if (world->diagnosis.solver.substeps > 0)
        return " If contacts or joints are the cause, lower world.solver.accuracy.";
    return tree_floor(world) > 0 ? " If a shorter step changes nothing, lower the tree's theta."
                                 : " If a shorter step changes nothing, a force jumps or disagrees "
                                   "with its potential.";
}

static void describe(struct world *world, enum finding_code code, const struct drift *drift,
                     double tolerance, const char *unit, const char *scale)
{
    const struct settings *settings = &world->model->settings;
    struct finding *finding = &world->diagnosis.findings[code];
    int order = integrator_of(settings)->order;
    double share = share_of(drift);
    /* From rest, the first ticks can be wrong by as much as they move, at any dt. So the verdict
     * rests on the whole run. */
    if (share <= tolerance)
        finding->count = 0;
    if (!finding->count)
        return;

    double dt = settings->dt * 0.7 * scalar_pow(scalar_min(tolerance / share, 0.5), 1.0 / order);
    finding->measured[0] = (struct figure){"residual", drift->worst};
    finding->measured[1] = (struct figure){"relative", share};
    finding->measured[2] = (struct figure){"suggested_dt", dt};
    char proportion[64] = "though the bodies have had none";
    if (drift->greatest > 0)
        format_into(proportion, sizeof proportion, "which is %.3g%% of the greatest", 100 * share);
    FINDING_SAY(finding->message,
                "From t = %.6g s the ledger does not explain the %s: under %s it is off by up to "
                "%.3g %s, %s.",
                settings_time_of(settings, finding->tick), scale,
                integrator_names[settings->integrator], drift->worst, unit, proportion);
    if (code == FINDING_ENERGY_DRIFT && world->diagnosis.solver.substeps > 1)
        FINDING_SAY(finding->fix,
                    "Contacts and joints take steps of their own, so lower world.solver.accuracy. "
                    "That is no cure for loops of joints that snap taut: give those springs. If a "
                    "force is the cause, a world.dt of %.2g should do.",
                    two_digits_below(dt));
    else if (dt > 0 && integrator_of(settings) != &adaptive_integrator)
        FINDING_SAY(finding->fix,
                    "A world.dt of %.2g should do, or an integrator of higher order.%s",
                    two_digits_below(dt), code == FINDING_ENERGY_DRIFT ? other_cause(world) : "");
}

void describe_drift(struct world *world)
{
    const struct diagnosis *diagnosis = &world->diagnosis;
    const struct diagnostics_settings *limits = &world->model->diagnostics;
    describe(world, FINDING_ENERGY_DRIFT, &diagnosis->energy, limits->energy_tolerance, "J",
             "kinetic energy");
    if (share_of(&diagnosis->momentum) > share_of(&diagnosis->angular_momentum))
        describe(world, FINDING_MOMENTUM_DRIFT, &diagnosis->momentum, limits->momentum_tolerance,
                 "N s", "momentum");
    else
        describe(world, FINDING_MOMENTUM_DRIFT, &diagnosis->angular_momentum,
                 limits->momentum_tolerance, "N m s", "angular momentum");
}

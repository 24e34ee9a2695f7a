/* Energy and momentum that the ledger does not explain: the error of the method. */
#include "sim/diagnose/detectors.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/dynamics/kick.h"
#include "sim/forces/mutual_gravity.h"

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
static double min_speed(const struct stepper *stepper, uint32_t body)
{
    double reach =
        vec_norm1(stepper->state.bodies.position[body]) + stepper->model->dynamics[body].gyration;
    return 1e3 * DBL_EPSILON * reach / stepper->model->settings.dt;
}

/* The energy of a hundredth of the speed that the loads give in a tick, which is the noise of a
 * structure at rest, and of the least speed that moves a body at all. Soft bodies settle by more,
 * and soft rows by a share of each body's size. */
static double energy_floor(const struct stepper *stepper)
{
    const struct model *model = stepper->model;
    double least = 0;
    for (uint32_t i = 0; i < model->body_count; i++) {
        if (!state_is_free(&stepper->state, i))
            continue;
        const struct dynamics *body = &model->dynamics[i];
        double fall = body_speed(body, kick_of_body(stepper, i, model->settings.dt));
        double noise = stepper->soft ? fall : fall / 100, blur = min_speed(stepper, i);
        least += body->mass * (noise * noise + blur * blur) / 2;
        if (stepper->constraints.possible && i < model->rigid_count &&
            stepper->constraints.bodies[i].memory.substepped)
            least +=
                vec_length(stepper->accumulator.net[i].linear) * fine_accuracy * 2 * body->gyration;
    }
    return least;
}

/* The greatest that a direct island has had of late, between the ticks too. */
static double unseen_kinetic(const struct stepper *stepper)
{
    double most = 0;
    for (uint32_t i = 0; stepper->constraints.possible && i < stepper->model->rigid_count; i++)
        most = scalar_max(most, stepper->constraints.bodies[i].memory.kinetic);
    return most;
}

static double momentum_floor(const struct stepper *stepper)
{
    double least = 0;
    for (uint32_t i = 0; i < stepper->model->body_count; i++)
        if (state_is_free(&stepper->state, i))
            least += stepper->model->dynamics[i].mass * min_speed(stepper, i);
    return least;
}

/* What `theta` allows. The potential of a tree that was switched off lives on as supplied energy.
 */
static double tree_floor(const struct stepper *stepper)
{
    double least = 0;
    for (size_t entry = 0; entry < stepper->accumulator.count; entry++) {
        const struct force_output *output = &stepper->accumulator.outputs[entry];
        if (output->force->type->kind == FORCE_ATTRACTION)
            least +=
                mutual_gravity_potential_error(output->force) *
                fabs(output->duty > 0 ? output->potential : stepper->state.ledger.supplied_energy);
    }
    return least;
}

/* Soft rows hold energy in their overlaps and gaps, as springs would. It is missing from the total
 * and is not lost, so it explains a deficit, but never a gain. A load that comes on at once sinks a
 * spring twice as far as it ends. What they hold at a coarse accuracy is an error like any other.
 */
static double unexplained_energy(const struct stepper *stepper)
{
    double residual = stepper->state.totals.residual;
    double held = 2 * stepper->constraints.report.stored *
                  scalar_min(fine_accuracy / stepper->model->settings.solver.accuracy, 1);
    return scalar_max(residual, -residual - held) - stepper->depenetration_work;
}

/* A heavily damped spring gives up its energy with almost none of it ever seen as kinetic. */
static double energy_given_up(const struct stepper *stepper)
{
    const struct totals *now = &stepper->state.totals;
    return scalar_max(stepper->initial.totals.potential - now->potential - now->kinetic, 0);
}

static void detect_energy_drift(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct state *state = &stepper->state;
    struct finding *finding = &diagnosis->findings[FINDING_ENERGY_DRIFT];
    double tolerance = stepper->model->diagnostics.energy_tolerance,
           residual = unexplained_energy(stepper);
    double rounding = 1e-11 * (diagnosis->energy.greatest + fabs(state->totals.potential) +
                               fabs(state->balance_at_start) + fabs(state->ledger.supplied_energy));
    double least = rounding + tree_floor(stepper) + tolerance * energy_given_up(stepper);
    if (track(&diagnosis->energy, state->totals.kinetic, residual, least, tolerance) &&
        !finding->count &&
        residual > scalar_max(energy_floor(stepper), tolerance * unseen_kinetic(stepper)))
        finding_raise(finding, state->tick);
}

static void detect_momentum_drift(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct totals *now = &stepper->state.totals, *start = &stepper->initial.totals;
    const struct ledger *ledger = &stepper->state.ledger;
    dvec3 linear = vec_sub(now->momentum, start->momentum);
    dvec3 angular = vec_sub(now->angular_momentum, start->angular_momentum);
    double gross = now->gross_momentum, gross_angular = now->gross_moment + start->gross_moment;
    for (const struct account *account = ledger->accounts;
         account < ledger->accounts + ledger->source_count; account++) {
        linear = vec_sub(linear, account->impulse);
        angular = vec_sub(angular, account->angular_impulse);
        gross += vec_norm1(account->impulse);
        gross_angular += vec_norm1(account->angular_impulse);
    }
    /* Loads that cancel within a column leave their rounding, but no trace of their size. */
    for (const struct imbalance *tick = ledger->imbalances;
         tick < ledger->imbalances + ledger->entry_count; tick++) {
        gross += tick->gross_impulse * (double)stepper->state.tick;
        gross_angular += tick->gross_angular_impulse * (double)stepper->state.tick;
    }
    gross += stepper->state.ledger.gross_impulse;
    gross_angular += gross * now->extent;

    double tolerance = stepper->model->diagnostics.momentum_tolerance;
    bool drifted = track(&diagnosis->momentum, now->gross_momentum, vec_length(linear),
                         1e-9 * gross + DBL_MIN, tolerance);
    drifted |= track(&diagnosis->angular_momentum, now->gross_angular_momentum, vec_length(angular),
                     1e-9 * gross_angular + DBL_MIN, tolerance);
    if (drifted && !diagnosis->findings[FINDING_MOMENTUM_DRIFT].count &&
        vec_length(linear) + vec_length(angular) / scalar_max(now->extent, 1) >
            momentum_floor(stepper))
        finding_raise(&diagnosis->findings[FINDING_MOMENTUM_DRIFT], stepper->state.tick);
}

void detect_drift(struct diagnosis *diagnosis)
{
    detect_energy_drift(diagnosis);
    detect_momentum_drift(diagnosis);
}

static double share_of(const struct drift *drift)
{
    return drift->worst > 0 ? drift->worst / drift->greatest : 0;
}

static const char *other_cause(const struct diagnosis *diagnosis)
{
    if (diagnosis->solver.substeps > 0)
        return " If contacts or joints are the cause, lower world.solver.accuracy.";
    return tree_floor(diagnosis->stepper) > 0
               ? " If a shorter step changes nothing, lower the tree's theta."
               : " If a shorter step changes nothing, a force jumps or disagrees "
                 "with its potential.";
}

static void describe(struct diagnosis *diagnosis, enum finding_code code, const struct drift *drift,
                     double tolerance, const char *unit, const char *scale)
{
    const struct settings *settings = &diagnosis->stepper->model->settings;
    struct finding *finding = &diagnosis->findings[code];
    int order = settings_order(settings);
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
    if (code == FINDING_ENERGY_DRIFT && diagnosis->solver.substeps > 1)
        FINDING_SAY(finding->fix,
                    "Contacts and joints take steps of their own, so lower world.solver.accuracy. "
                    "That is no cure for loops of joints that snap taut: give those springs. If a "
                    "force is the cause, a world.dt of %.2g should do.",
                    two_digits_below(dt));
    else if (dt > 0 && integrator_of(settings) != &adaptive_integrator)
        FINDING_SAY(
            finding->fix, "A world.dt of %.2g should do, or an integrator of higher order.%s",
            two_digits_below(dt), code == FINDING_ENERGY_DRIFT ? other_cause(diagnosis) : "");
}

void describe_drift(struct diagnosis *diagnosis)
{
    const struct diagnostics_settings *limits = &diagnosis->stepper->model->diagnostics;
    describe(diagnosis, FINDING_ENERGY_DRIFT, &diagnosis->energy, limits->energy_tolerance, "J",
             "kinetic energy");
    if (share_of(&diagnosis->momentum) > share_of(&diagnosis->angular_momentum))
        describe(diagnosis, FINDING_MOMENTUM_DRIFT, &diagnosis->momentum,
                 limits->momentum_tolerance, "N s", "momentum");
    else
        describe(diagnosis, FINDING_MOMENTUM_DRIFT, &diagnosis->angular_momentum,
                 limits->momentum_tolerance, "N m s", "angular momentum");
}

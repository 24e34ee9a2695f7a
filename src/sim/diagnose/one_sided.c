/* Newton's third law, entry by entry. */
#include "sim/diagnose/detectors.h"

/* Of the terms' gross size. Rounding stays far below it, in a sum over millions of bodies too. */
static const double tolerance = 1e-9;

static bool has_scaled_gravity(const struct force_output *output, const struct model *model)
{
    for (size_t i = 0; output->force->type->kind == FORCE_ATTRACTION && i < output->count; i++)
        if (model->dynamics[output->loads[i].body].gravity_scale != 1)
            return true;
    return false;
}

static void describe(struct diagnosis *diagnosis, size_t entry, const struct named_indices *bodies,
                     struct finding *finding)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct imbalance *imbalance = &stepper->state.ledger.imbalances[entry];
    const struct force_output *output = accumulator_output(&stepper->accumulator, entry);
    double impulse = vec_length(imbalance->impulse),
           angular_impulse = vec_length(imbalance->angular_impulse);
    bool linear = impulse > tolerance * imbalance->gross_impulse;
    finding->measured[0] = (struct figure){"net_impulse", impulse};
    finding->measured[1] = (struct figure){"net_angular_impulse", angular_impulse};
    FINDING_SAY(finding->message,
                "From t = %.6g s, %s between %s does not act equally on its ends: in one tick it "
                "made %.3g %s from nothing.",
                stepper_context(stepper, &stepper->before).time, entry_phrase(stepper, entry).text,
                bodies_phrase(stepper->model, bodies).text, linear ? impulse : angular_impulse,
                linear ? "N s of momentum" : "N m s of angular momentum");

    bool far_end_is_loaded = bodies->count != 2;
    for (size_t i = 0; i < output->count && !far_end_is_loaded; i++)
        far_end_is_loaded =
            entry_subject(stepper, entry, output->loads[i].body) == bodies->items[1];
    if (has_scaled_gravity(output, stepper->model))
        FINDING_SAY(
            finding->fix,
            "A gravity_scale changes the pull on a body, but not the pull from it. Leave it at 1, "
            "or list one-sided-force in diagnostics.allow.");
    else if (!far_end_is_loaded)
        FINDING_SAY(finding->fix,
                    "\"%s\" takes no reaction. Apply the equal and opposite force to it, or make "
                    "it static if it should not move.",
                    model_name(stepper->model, bodies->items[1]));
}

void detect_one_sided_forces(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    for (size_t entry = 0; entry < stepper->accumulator.count; entry++) {
        const struct imbalance *imbalance = &stepper->state.ledger.imbalances[entry];
        if ((vec_norm1(imbalance->impulse) <= tolerance * imbalance->gross_impulse + DBL_MIN &&
             vec_norm1(imbalance->angular_impulse) <=
                 tolerance * imbalance->gross_angular_impulse + DBL_MIN) ||
            entry_is_reported(diagnosis, entry, FINDING_ONE_SIDED_FORCE))
            continue;
        struct named_indices bodies = entry_bodies(stepper, entry);
        struct finding *first = entry_report(diagnosis, entry, FINDING_ONE_SIDED_FORCE);
        finding_name_all(&diagnosis->findings[FINDING_ONE_SIDED_FORCE].bodies, &bodies);
        if (first)
            describe(diagnosis, entry, &bodies, first);
    }
}

#include "sim/audit/contacts/injection.h"

#include <string.h>

struct suspect {
    struct named_indices bodies;
    uint32_t body_count;
    bool is_explained;   /* by a more specific finding, which then stands alone */
    double force_error;  /* the most by which a force on it is surely off, as a share */
    bool bounces_higher; /* a measured restitution is above 1 */
};

/* NaN if the finding has no such figure. */
static double figure_of(const struct finding *finding, const char *name)
{
    for (int i = 0; i < FINDING_MAX_FIGURES; i++)
        if (finding->measured[i].name && strcmp(finding->measured[i].name, name) == 0)
            return finding->measured[i].value;
    return NAN;
}

/* Whether it says that the forces or masses are not those that the balance assumed. */
static bool explains_gain(const struct audit_finding *raised)
{
    switch (raised->code) {
    case FINDING_ONE_SIDED_FORCE:
    case FINDING_DOUBLE_GRAVITY:
    case FINDING_UNEVEN_GRAVITY:
    case FINDING_ENERGY_INJECTION:
    case FINDING_DIVERGED:
    case FINDING_IMPOSSIBLE_BUOYANCY:
    case FINDING_FORCE_MISMATCH:
    case FINDING_MASS_MISMATCH:
    case FINDING_LINGERING_FORCE:
    case FINDING_MISSING_GYROSCOPIC:
    case FINDING_OTHER_CONVENTION:
    case FINDING_DROPPED_FORCE:
        return true;
    case FINDING_UNDECLARED_FORCE:
        return !isnan(figure_of(&raised->finding, "force"));
    default:
        return false;
    }
}

static void report(struct audit_context *context, const struct suspect *suspect,
                   const struct energy_gain *gain)
{
    uint32_t first = suspect->bodies.items[0];
    struct finding *finding =
        audit_context_raise(context, FINDING_ENERGY_INJECTION, gain->frame, NO_INDEX, first);
    if (!finding)
        return;
    double share = energy_gain_share(gain);
    finding->bodies = suspect->bodies;
    finding->measured[0] = (struct figure){"energy_gained", gain->gain};
    finding->measured[1] = (struct figure){"energy", gain->scale};
    finding->measured[2] = (struct figure){"share", share};
    char others[FINDING_TEXT_SIZE] = "";
    if (suspect->body_count == 2)
        FINDING_SAY(others, " and \"%s\"",
                    audit_context_body_name(context, suspect->bodies.items[1]));
    else if (suspect->body_count > 2)
        FINDING_SAY(others, " and %u other bodies", suspect->body_count - 1);
    FINDING_SAY(
        finding->message,
        "From t = %.6g to %.6g s, \"%s\"%s gain%s at least %.3g J that nothing in the scene "
        "supplies, which is %.1f%% of an energy of %.3g J.",
        context->time[gain->from], context->time[gain->frame],
        audit_context_body_name(context, first), others, *others ? "" : "s", gain->gain,
        100 * share, gain->scale);
    FINDING_SAY(finding->fix, "%s",
                suspect->bounces_higher
                    ? "The impacts make it: bring the engine's restitution down to the scene's."
                    : "Shorten the engine's step, or choose a symplectic or implicit integrator. "
                      "Look for a force that is held over several steps, or for overlaps that are "
                      "removed by adding speed.");
    if (share <= ordinary_error)
        audit_context_lower(context, SEVERITY_NOTE);
}

bool injection_report(struct audit_context *context, const uint32_t *roots,
                      const struct energy_gain *gains)
{
    uint32_t count = context->model->rigid_count;
    struct suspect *suspects = ARENA_NEW(&context->arena, struct suspect, count);
    if (!suspects)
        return false;
    for (uint32_t body = 0; body < count; body++) {
        finding_name(&suspects[roots[body]].bodies, body);
        suspects[roots[body]].body_count++;
    }
    ARRAY_EACH(const struct audit_finding, raised, context->audit->findings) {
        const struct named_indices *bodies = &raised->finding.bodies;
        /* A finding that the scene allows is a note, and explains as well as any. */
        bool counts = raised->severity > SEVERITY_NOTE ||
                      context->model->diagnostics.allow >> raised->code & 1;
        for (size_t i = 0; counts && i < bodies->count; i++) {
            if (bodies->items[i] >= count)
                continue;
            struct suspect *suspect = &suspects[roots[bodies->items[i]]];
            suspect->is_explained |= explains_gain(raised);
            suspect->bounces_higher |= figure_of(&raised->finding, "restitution") > 1;
        }
    }
    ARRAY_EACH(const struct gain, fitted, context->audit->gains) {
        double error = scalar_max(fitted->estimate.low - 1, 1 - fitted->estimate.high);
        bool was_fitted = fitted->estimate.low < fitted->estimate.high;
        if (was_fitted && fitted->body < count && error > suspects[roots[fitted->body]].force_error)
            suspects[roots[fitted->body]].force_error = error;
    }
    for (uint32_t body = 0; body < count; body++) {
        /* A force that is off, though within the tolerance, does work that the balance lacks. */
        const struct energy_gain *gain = &gains[body];
        double tolerated = suspects[body].force_error * (gain->scale + gain->gain);
        if (gain->gain > least_error * gain->scale + tolerated && !suspects[body].is_explained)
            report(context, &suspects[body], gain);
    }
    return true;
}

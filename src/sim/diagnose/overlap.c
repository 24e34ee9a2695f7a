/* Bodies that are inside each other. */
#include "sim/diagnose/detectors.h"
#include "sim/dynamics/soft/solver.h"

/* Shares of the smaller shape's inner radius. */
static const double max_initial_depth = 2e-3, max_depth = 0.5;

static void report(struct diagnosis *diagnosis, struct overlap overlap, enum finding_code code)
{
    struct stepper *stepper = diagnosis->stepper;
    struct finding *finding = &diagnosis->findings[code];
    finding_name(&finding->sources, SOURCE_CONTACT);
    bool swapped = overlap.body[0] > overlap.body[1];
    finding_name(&finding->bodies, overlap.body[swapped]);
    finding_name(&finding->bodies, overlap.body[!swapped]);
    if (!finding_raise(finding, stepper->state.tick))
        return;
    finding->measured[0] = (struct figure){"depth", overlap.depth};
    struct phrase bodies = bodies_phrase(stepper->model, &finding->bodies);
    if (code == FINDING_INITIAL_OVERLAP)
        FINDING_SAY(finding->message, "%s start %.3g m inside each other, and will be eased apart.",
                    bodies.text, overlap.depth);
    else
        FINDING_SAY(
            finding->message,
            "At t = %.6g s, %s are %.3g m inside each other, and the smaller is %.3g m thick.",
            stepper_time(stepper), bodies.text, overlap.depth, 2 * overlap.size);
}

static struct overlap overlap_of(const struct contact *contact)
{
    return (struct overlap){
        {contact->body[0], contact->body[1]}, -contact->overlap_gap, contact->size};
}

/* Soft contacts are compliant, so only a penetration well beyond a particle's radius counts. */
static void detect_soft_overlap(struct diagnosis *diagnosis)
{
    struct overlap deepest = soft_deepest(diagnosis->stepper);
    const struct finding *findings = diagnosis->findings;
    if (diagnosis->stepper->state.tick == 0 && deepest.depth > max_depth * deepest.size)
        report(diagnosis, deepest, FINDING_INITIAL_OVERLAP);
    else if (deepest.depth > 2 * deepest.size && !findings[FINDING_DEEP_PENETRATION].count &&
             !findings[FINDING_INITIAL_OVERLAP].count)
        report(diagnosis, deepest, FINDING_DEEP_PENETRATION);
}

void detect_overlaps(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    detect_soft_overlap(diagnosis);
    if (stepper->deepest == NO_INDEX)
        return;
    const struct contact *deepest = &stepper->contacts.list.items[stepper->deepest];
    if (stepper->state.tick > 0) {
        if (-deepest->overlap_gap > max_depth * deepest->size &&
            !diagnosis->findings[FINDING_DEEP_PENETRATION].count)
            report(diagnosis, overlap_of(deepest), FINDING_DEEP_PENETRATION);
        return;
    }
    if (-deepest->overlap_gap > max_initial_depth * deepest->size)
        report(diagnosis, overlap_of(deepest), FINDING_INITIAL_OVERLAP);
    ARRAY_EACH(const struct contact, contact, stepper->contacts.list)
        if (contact != deepest && -contact->overlap_gap > max_initial_depth * contact->size)
            report(diagnosis, overlap_of(contact), FINDING_INITIAL_OVERLAP);
}

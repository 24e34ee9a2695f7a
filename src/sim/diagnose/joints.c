/* Joints that do not hold, or that make momentum. */
#include "sim/diagnose/detectors.h"

/* Of the joint's size, or in radians. */
static const double max_strain = 0.2;

static struct finding *report(struct diagnosis *diagnosis, uint32_t index, enum finding_code code)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct joint *joint = stepper->state.joints[index];
    struct finding *finding = &diagnosis->findings[code];
    uint64_t *reported = &diagnosis->reported[stepper->accumulator.count + index];
    if (*reported >> code & 1)
        return NULL;
    *reported |= UINT64_C(1) << code;
    finding_name(&finding->sources, joint->source);
    finding_name(&finding->bodies, joint->a);
    finding_name(&finding->bodies, joint->b);
    return finding_raise(finding, stepper->state.tick) ? finding : NULL;
}

static struct phrase ends_phrase(const struct stepper *stepper, const struct joint *joint)
{
    struct named_indices ends = {0};
    finding_name(&ends, joint->a);
    finding_name(&ends, joint->b);
    return bodies_phrase(stepper->model, &ends);
}

static void detect_gap(struct diagnosis *diagnosis, uint32_t index)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct joint_cache *cache = &stepper->constraints.joints[index];
    const struct joint *joint = stepper->state.joints[index];
    double strain = joint_strain(joint, &cache->measure);
    struct finding *finding = strain > max_strain && !cache->initial_strain
                                  ? report(diagnosis, index, FINDING_JOINT_GAP)
                                  : NULL;
    if (!finding)
        return;
    double gap = stepper->state.joint_states[index].gap;
    bool turned = gap < max_strain * joint->size;
    finding->measured[0] = (struct figure){turned ? "angle" : "gap", turned ? strain : gap};
    FINDING_SAY(finding->message, "At t = %.6g s, the joint \"%s\" on %s is %.3g %s out of place.",
                stepper_time(stepper), joint->name, ends_phrase(stepper, joint).text,
                finding->measured[0].value, turned ? "rad" : "m");
}

static void detect_imbalance(struct diagnosis *diagnosis, uint32_t index)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct joint_cache *cache = &stepper->constraints.joints[index];
    const struct joint *joint = stepper->state.joints[index];
    double net_impulse = vec_length(cache->net_impulse);
    bool among_free = is_given(joint->balance) && stepper_can_push(stepper, joint->a) &&
                      stepper_can_push(stepper, joint->b);
    struct finding *finding = among_free && net_impulse > 1e-9 * cache->gross_impulse + DBL_MIN
                                  ? report(diagnosis, index, FINDING_ONE_SIDED_FORCE)
                                  : NULL;
    if (!finding)
        return;
    const struct dynamics *dynamics = stepper->model->dynamics;
    finding->measured[0] = (struct figure){"net_impulse", net_impulse};
    finding->measured[1] = (struct figure){"net_angular_impulse", 0};
    FINDING_SAY(finding->message,
                "From t = %.6g s, the joint \"%s\" between %s does not act equally on its ends: in "
                "one tick it "
                "made %.3g N s of momentum from nothing.",
                stepper_context(stepper, &stepper->before).time, joint->name,
                ends_phrase(stepper, joint).text, net_impulse);
    FINDING_SAY(finding->fix,
                "Remove its \"balance\". For these masses only %.6g conserves momentum.",
                dynamics[joint->a].mass / (dynamics[joint->a].mass + dynamics[joint->b].mass));
}

void detect_joint_faults(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    if (!(stepper->constraints.max_joint_strain > max_strain) &&
        !stepper->model->joint_index.any_balanced)
        return;
    for (uint32_t i = 0; i < stepper->model->joints.count; i++) {
        detect_gap(diagnosis, i);
        if (stepper->model->joint_index.any_balanced)
            detect_imbalance(diagnosis, i);
    }
}

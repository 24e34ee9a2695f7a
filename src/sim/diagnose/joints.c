/* Joints that do not hold, or that make momentum. */
#include "sim/diagnose/detectors.h"

/* Of the joint's size, or in radians. */
static const double wide = 0.2;

static struct finding *report(struct world *world, uint32_t index, enum finding_code code)
{
    const struct joint *joint = world->state.joints[index];
    struct finding *finding = &world->diagnosis.findings[code];
    uint64_t *reported = &world->diagnosis.reported[world->loading.count + index];
    if (*reported >> code & 1)
        return NULL;
    *reported |= UINT64_C(1) << code;
    finding_name(&finding->sources, joint->source);
    finding_name(&finding->bodies, joint->a);
    finding_name(&finding->bodies, joint->b);
    return finding_raise(finding, world->state.tick) ? finding : NULL;
}

static struct phrase ends_phrase(const struct world *world, const struct joint *joint)
{
    struct named_indices ends = {0};
    finding_name(&ends, joint->a);
    finding_name(&ends, joint->b);
    return bodies_phrase(world->model, &ends);
}

static void detect_gap(struct world *world, uint32_t index)
{
    const struct joint_cache *cache = &world->constraints.joints[index];
    const struct joint *joint = world->state.joints[index];
    double strain = joint_strain(joint, &cache->measure);
    struct finding *finding =
        strain > wide && !cache->born_strained ? report(world, index, FINDING_JOINT_GAP) : NULL;
    if (!finding)
        return;
    double gap = world->state.joint_states[index].gap;
    bool turned = gap < wide * joint->size;
    finding->measured[0] = (struct figure){turned ? "angle" : "gap", turned ? strain : gap};
    FINDING_SAY(finding->message, "At t = %.6g s, the joint \"%s\" on %s is %.3g %s out of place.",
                world_time(world), joint->name, ends_phrase(world, joint).text,
                finding->measured[0].value, turned ? "rad" : "m");
}

static void detect_imbalance(struct world *world, uint32_t index)
{
    const struct joint_cache *cache = &world->constraints.joints[index];
    const struct joint *joint = world->state.joints[index];
    double made = vec_length(cache->made);
    bool among_free = is_given(joint->balance) && world_can_push(world, joint->a) &&
                      world_can_push(world, joint->b);
    struct finding *finding = among_free && made > 1e-9 * cache->gross_impulse + DBL_MIN
                                  ? report(world, index, FINDING_ONE_SIDED_FORCE)
                                  : NULL;
    if (!finding)
        return;
    const struct dynamics *dynamics = world->model->dynamics;
    finding->measured[0] = (struct figure){"net_impulse", made};
    finding->measured[1] = (struct figure){"net_angular_impulse", 0};
    FINDING_SAY(finding->message,
                "From t = %.6g s, the joint \"%s\" between %s does not act equally on its ends: in "
                "one tick it "
                "made %.3g N s of momentum from nothing.",
                world_context(world, &world->before).time, joint->name,
                ends_phrase(world, joint).text, made);
    FINDING_SAY(finding->fix,
                "Remove its \"balance\". For these masses only %.6g conserves momentum.",
                dynamics[joint->a].mass / (dynamics[joint->a].mass + dynamics[joint->b].mass));
}

void detect_joint_faults(struct world *world)
{
    if (!(world->constraints.worst_strain > wide) && !world->model->joint_index.any_balanced)
        return;
    for (uint32_t i = 0; i < world->model->joints.count; i++) {
        detect_gap(world, i);
        if (world->model->joint_index.any_balanced)
            detect_imbalance(world, i);
    }
}

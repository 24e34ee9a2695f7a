/* Keeping an island's contacts and joints up to date, and measuring how well they hold. */
#include "sim/base/parallel.h"
#include "sim/joints/pin.h"
#include "sim/solver/island.h"

static void anticipate_contacts(void *context, struct span_of_work span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        struct encounter encounter = island_encounter(island, edge->node);
        edge->contact->substepped = island->substepped;
        edge->contact->arrests = edge->contact->slips = false;
        contact_anticipate(island->store, edge->contact, &encounter,
                           &island->bodies.items[edge->node[0]].stride,
                           &island->bodies.items[edge->node[1]].stride);
    }
}

void island_anticipate(struct solver_island *island)
{
    for (uint32_t node = 0; node < island->bodies.count; node++) {
        struct island_body *body = &island->bodies.items[node];
        body->stride = stride_expected(body->dynamics, island_step_velocity(island, node),
                                       body->load, island->h);
        if (island_is_anchor(island, node))
            body->stride.slack = island_anchor_shaking(island, node) * island->h * island->h / 2;
    }
    parallel_parts(island->machine.threads, island->contacts.count, anticipate_contacts, island);
}

static void follow_contacts(void *context, struct span_of_work span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        struct encounter encounter = island_encounter(island, edge->node);
        contact_follow(island->store, edge->contact, &encounter,
                       &island->bodies.items[edge->node[0]].stride,
                       &island->bodies.items[edge->node[1]].stride);
    }
}

void island_measure_joint(const struct solver_island *island, struct island_joint *joint,
                          double near)
{
    struct joint_view *view = &joint->view;
    struct encounter ends = island_encounter(island, joint->node);
    view->pose = joint_pose_from(view->joint, island->model, ends.apart, ends.orientation, near);
    joint->has_rows = false;
    joint->result.measure = joint_is_bare_pin(view->joint)
                                ? (struct joint_measure){.gap = vec_length(view->pose.gap)}
                                : joint_measure_rows(&island_joint_view(joint)->rows);
}

const struct joint_view *island_joint_view(struct island_joint *joint)
{
    if (!joint->has_rows)
        joint_find_rows(joint->view.joint, &joint->view.pose, &joint->view.rows);
    joint->has_rows = true;
    return &joint->view;
}

/* The spins tell how many whole turns a hinge has made. */
static void follow_joints(void *context, struct span_of_work span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct island_joint *joint = &island->joints.items[i];
        const struct joint_row *coordinate = &joint->result.measure.coordinate;
        double rate = joint_row_rate(coordinate, joint->view.pose.apart,
                                     island_step_velocity(island, joint->node[0]),
                                     island_step_velocity(island, joint->node[1]));
        island_measure_joint(island, joint, coordinate->error + island->h * rate);
    }
}

void island_follow(struct solver_island *island)
{
    parallel_parts(island->machine.threads, island->contacts.count, follow_contacts, island);
    parallel_parts(island->machine.threads, island->joints.count, follow_joints, island);
}

bool island_is_driven(const struct solver_island *island)
{
    bool driven = island->driven;
    ARRAY_EACH(const struct island_joint, joint, island->joints)
        driven |= joint->view.joint->motor != NULL;
    return driven;
}

void island_forget_forces(struct solver_island *island)
{
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        struct patch *patches = island_patches(island, edge->contact);
        for (struct patch *patch = patches; patch < patches + edge->contact->patch_count; patch++) {
            patch->rolling = vec_zero();
            patch->twist = 0;
            for (int i = 0; i < patch->count; i++)
                patch->points[i] = (struct contact_point){patch->points[i].arm,
                                                          patch->points[i].gap, .fresh = true};
        }
    }
    ARRAY_EACH(struct island_joint, joint, island->joints)
        memset(joint->cache->forces, 0, sizeof joint->cache->forces);
}

struct solver_error island_error(const struct solver_island *island)
{
    struct solver_error error = {0};
    ARRAY_EACH(const struct island_contact, edge, island->contacts)
        if (edge->contact->patch_count && edge->contact->sunk < 0)
            solver_error_raise(&error, island, edge->node, contact_error(edge->contact), true);
    ARRAY_EACH(const struct island_joint, joint, island->joints)
        solver_error_raise(&error, island, joint->node, island_joint_error(joint), false);
    return error;
}

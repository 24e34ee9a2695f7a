/* Keeping an island's contacts and joints up to date, and measuring how well they hold. */
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/joints/pin.h"
#include "sim/solver/drives.h"

static void predict_contacts(void *context, struct work_range span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        struct relative_pose pose = island_pose(island, edge->node);
        edge->contact->substepped = island->substepped;
        edge->contact->inelastic_stop = edge->contact->slips = false;
        contact_predict(island->store, edge->contact, &pose,
                        &island->bodies.items[edge->node[0]].displacement,
                        &island->bodies.items[edge->node[1]].displacement);
    }
}

void island_predict_contacts(struct solver_island *island)
{
    for (uint32_t node = 0; node < island->bodies.count; node++) {
        struct island_body *body = &island->bodies.items[node];
        body->displacement = displacement_expected(
            body->dynamics, island_step_velocity(island, node), body->load, island->h);
        if (island_is_anchor(island, node))
            body->displacement.slack =
                island_anchor_acceleration(island, node) * island->h * island->h / 2;
    }
    parallel_parts(island->machine.threads, island->contacts.count, predict_contacts, island);
}

static void update_contacts(void *context, struct work_range span)
{
    const struct solver_island *island = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        struct relative_pose pose = island_pose(island, edge->node);
        contact_update(island->store, edge->contact, &pose,
                       &island->bodies.items[edge->node[0]].displacement,
                       &island->bodies.items[edge->node[1]].displacement);
    }
}

__attribute__((flatten)) void island_measure_joint(const struct solver_island *island,
                                                   struct island_joint *joint, double near)
{
    struct joint_view *view = &joint->view;
    const struct island_body *bodies = island->bodies.items;
    joint_find_pose(
        view->joint, island->model, island_apart(island, joint->node),
        (dquat[]){bodies[joint->node[0]].orientation, bodies[joint->node[1]].orientation}, near,
        &view->pose);
    joint->has_rows = false;
    if (joint_is_bare_pin(view->joint))
        joint->result.measure = (struct joint_measure){.gap = vec_length(view->pose.gap)};
    else
        joint->result.measure = joint_measure_rows(&island_joint_view(joint)->rows);
}

const struct joint_view *island_joint_view(struct island_joint *joint)
{
    if (!joint->has_rows)
        joint_find_rows(joint->view.joint, &joint->view.pose, &joint->view.rows);
    joint->has_rows = true;
    return &joint->view;
}

/* The angular velocities predict the angle, which resolves a hinge's whole turns. */
static void update_joints(void *context, struct work_range span)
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

void island_update_constraints(struct solver_island *island)
{
    parallel_parts(island->machine.threads, island->contacts.count, update_contacts, island);
    parallel_parts(island->machine.threads, island->joints.count, update_joints, island);
    drives_follow_gears(island);
}

bool island_is_driven(const struct solver_island *island)
{
    bool driven = island->driven;
    ARRAY_EACH(const struct island_joint, joint, island->joints)
        driven |= joint->view.joint->motor || joint->view.joint->actuator;
    return driven;
}

void island_clear_forces(struct solver_island *island)
{
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        struct contact_manifold *manifolds = island_manifolds(island, edge->contact);
        for (struct contact_manifold *manifold = manifolds;
             manifold < manifolds + edge->contact->manifold_count; manifold++) {
            manifold->rolling = vec_zero();
            manifold->twist = 0;
            for (int i = 0; i < manifold->count; i++)
                manifold->points[i] = (struct contact_point){
                    manifold->points[i].arm, manifold->points[i].gap, .fresh = true};
        }
    }
    ARRAY_EACH(struct island_joint, joint, island->joints)
        memset(joint->cache->forces, 0, sizeof joint->cache->forces);
    EACH_DRIVE(joint, island)
        for (int axis = 0; axis < MAX_DRIVE_AXES; axis++)
            memset(joint->cache->drive.axes[axis].forces, 0,
                   sizeof joint->cache->drive.axes->forces);
}

struct error_search {
    const struct solver_island *island;
    struct solver_error worst[MAX_PARTS];
};

/* The items are the contacts, and then the joints. */
static void find_worst(void *context, struct work_range span)
{
    struct error_search *search = context;
    const struct solver_island *island = search->island;
    struct solver_error error = {0};
    size_t i = span.first, contacts = island->contacts.count;
    for (; i < span.end && i < contacts; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        if (edge->contact->manifold_count && edge->contact->overlap_gap < 0)
            solver_error_raise(&error, island, edge->node, contact_error(edge->contact), true);
    }
    for (; i < span.end; i++) {
        const struct island_joint *joint = &island->joints.items[i - contacts];
        solver_error_raise(&error, island, joint->node, island_joint_error(joint), false);
    }
    search->worst[span.block] = error;
}

struct solver_error island_error(const struct solver_island *island)
{
    struct error_search search;
    search.island = island;
    size_t parts =
        parallel_parts(island->machine.threads, island->contacts.count + island->joints.count,
                       find_worst, &search);
    struct solver_error error = {0};
    for (size_t part = 0; part < parts; part++)
        solver_error_merge(&error, search.worst[part]);
    return error;
}

#include "sim/dynamics/islands/workspace.h"

#include <assert.h>
#include <string.h>

#include "sim/dynamics/stepper.h"
#include "sim/forces/added_mass.h"
#include "sim/solver/convex_set.h"
#include "sim/solver/relief.h"

static void load_body(struct island_body *body, const struct stepper *stepper, uint32_t index)
{
    static const struct dynamics immovable = {.time_scale = 1};
    const struct kinematics *bodies = &stepper->state.bodies;
    if (index == NO_INDEX) {
        *body = (struct island_body){index, &immovable, .orientation = quat_identity()};
        return;
    }
    *body = (struct island_body){index,
                                 &stepper->model->dynamics[index],
                                 NULL,
                                 NULL,
                                 bodies->position[index],
                                 bodies->position[index],
                                 bodies->orientation[index],
                                 kinematics_velocity(bodies, index)};
}

/* The node of a constraint's body. An anchor gets one when it is first met. */
static uint32_t node_of(struct island_workspace *workspace, const struct stepper *stepper,
                        uint32_t body)
{
    struct solver_island *island = &workspace->island;
    const struct islands *islands = &stepper->constraints.islands;
    if (island_of(islands, body) != NO_INDEX)
        return islands->node[body];
    uint32_t *node =
        &workspace->anchor_nodes[body == NO_INDEX ? stepper->model->rigid_count : body];
    size_t count = island->bodies.count;
    if (*node || !ARRAY_RESIZE(&island->arena, island->anchors, count + 1 - island->body_count) ||
        !ARRAY_RESIZE(&island->arena, island->bodies, count + 1))
        return *node;
    struct island_body *anchor = &island->bodies.items[count];
    load_body(anchor, stepper, body);
    island->anchors.items[count - island->body_count] =
        (struct anchor_path){anchor->position, anchor->orientation, anchor->velocity,
                             stepper_mid_velocity(stepper, body)};
    return *node = (uint32_t)count;
}

static void load_drive(struct island_workspace *workspace, const struct stepper *stepper,
                       struct island_joint *joint)
{
    const struct gear *gear = joint_as_gear(joint->view.joint);
    workspace->island.has_drives = true;
    memcpy(joint->drive_node, joint->node, sizeof joint->node);
    for (size_t i = 0; i < 2; i++) {
        joint->coupled[i] = gear ? stepper->state.joints[gear->coupled[!i]] : NULL;
        if (!gear)
            continue;
        joint->cache->drive.coupled[i] = stepper->state.joint_states[gear->coupled[!i]].value;
        joint->drive_node[2 * i] = node_of(workspace, stepper, joint->coupled[i]->a);
        joint->drive_node[2 * i + 1] = node_of(workspace, stepper, joint->coupled[i]->b);
    }
}

struct loading {
    struct solver_island *island;
    const struct stepper *stepper;
    const struct island *from;
    bool opening;
};

/* NO_INDEX for an anchor. Those are numbered in order, and so on one thread. */
static uint32_t dynamic_node(const struct islands *islands, uint32_t body)
{
    return island_of(islands, body) == NO_INDEX ? NO_INDEX : islands->node[body];
}

static void load_joints(void *context, struct work_range span)
{
    const struct loading *job = context;
    const struct stepper *stepper = job->stepper;
    const struct islands *islands = &stepper->constraints.islands;
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        struct island_joint *joint = &job->island->joints.items[i];
        joint->index = island_joint(islands, job->from, i);
        joint->view.joint = stepper->state.joints[joint->index];
        joint->node[0] = dynamic_node(islands, joint->view.joint->a);
        joint->node[1] = dynamic_node(islands, joint->view.joint->b);
        joint->cache = &stepper->constraints.joints[joint->index];
        joint->result.booked = (struct joint_ledger){0};
        if (joint->node[0] != NO_INDEX && joint->node[1] != NO_INDEX)
            island_measure_joint(job->island, joint,
                                 stepper->state.joint_states[joint->index].value);
    }
}

static void load_contacts(void *context, struct work_range span)
{
    const struct loading *job = context;
    const struct islands *islands = &job->stepper->constraints.islands;
    const uint32_t *indices = islands->contacts.items + job->from->contacts.first;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &job->stepper->contacts.list.items[indices[i]];
        struct island_contact *edge = &job->island->contacts.items[i];
        edge->contact = contact;
        for (int side = 0; side < 2; side++)
            edge->node[side] = dynamic_node(islands, contact->body[side]);
        if (job->opening)
            contact->before = (struct contact_history){contact->impulse, contact->passing,
                                                       contact->initial_overlap};
    }
}

static void load_constraints(struct island_workspace *workspace, struct loading *job)
{
    struct solver_island *island = &workspace->island;
    const struct stepper *stepper = job->stepper;
    const struct island *from = job->from;
    parallel_parts(island->machine.threads, from->contacts.count, load_contacts, job);
    ARRAY_EACH(struct island_contact, edge, island->contacts)
        for (int side = 0; side < 2; side++)
            if (edge->node[side] == NO_INDEX)
                edge->node[side] = node_of(workspace, stepper, edge->contact->body[side]);
    parallel_parts(island->machine.threads, from->joints.count, load_joints, job);
    for (uint32_t i = 0; i < from->joints.count; i++) {
        struct island_joint *joint = &island->joints.items[i];
        if (joint->node[0] == NO_INDEX || joint->node[1] == NO_INDEX) {
            joint->node[0] = node_of(workspace, stepper, joint->view.joint->a);
            joint->node[1] = node_of(workspace, stepper, joint->view.joint->b);
            island_measure_joint(island, joint, stepper->state.joint_states[joint->index].value);
        }
        if (joint->view.joint->has_drive)
            load_drive(workspace, stepper, joint);
    }
    for (size_t node = island->body_count; node < island->bodies.count; node++) {
        uint32_t body = island->bodies.items[node].index;
        workspace->anchor_nodes[body == NO_INDEX ? stepper->model->rigid_count : body] = 0;
    }
}

/* The island applies its own kicks, so the world's is taken off again. Any later change, by a speed
 * limit or by sleep, stays. */
static struct spatial velocity_before_kick(const struct stepper *stepper,
                                           const struct island_body *body)
{
    struct spatial base = stepper->base[body->index];
    struct spatial since = spatial_add_scaled(
        body->velocity, spatial_add_scaled(base, stepper->kick[body->index], 1), -1);
    if (stepper->soft_change)
        since = spatial_add_scaled(since, stepper->soft_change[body->index], -1);
    return spatial_add_scaled(base, since, 1);
}

static void load_bodies(void *context, struct work_range span)
{
    const struct loading *job = context;
    const struct stepper *stepper = job->stepper;
    for (uint32_t node = (uint32_t)span.first; node < span.end; node++) {
        struct island_body *body = &job->island->bodies.items[node];
        load_body(body, stepper, island_body(&stepper->constraints.islands, job->from, node));
        if (stepper->accumulator.inertial_count)
            body->dynamics = added_mass_dynamics(&stepper->accumulator, body->index);
        body->cache = &stepper->constraints.bodies[body->index];
        body->load = stepper->accumulator.net[body->index];
        if (stepper->soft_change && !spatial_is_zero(stepper->soft_change[body->index]))
            body->soft_load =
                spatial_scale(body_impulse_for(body->dynamics, body->orientation,
                                               stepper->soft_change[body->index]),
                              1 / (island_stage_seconds(job->island) * body->dynamics->time_scale));
        if (job->opening)
            body->velocity = velocity_before_kick(stepper, body);
    }
}

/* When memory runs out, the island is left with no bodies and no constraints. */
static void load(struct island_workspace *workspace, const struct stepper *stepper,
                 const struct island *from, bool opening)
{
    struct solver_island *island = &workspace->island;
    struct loading job = {island, stepper, from, opening};
    const struct constraints *constraints = &stepper->constraints;
    island->body_count = from->bodies.count;
    island->anchors.count = 0;
    island->locks = 0;
    island->ballasted = false;
    island->has_drives = false;
    island->driven = from->driven;
    island->velocity_reset = island->substepped = island->lossy_impact = island->infeasible = false;
    island->h = island->tick = constraints->step.length;
    island->whole_kick = constraints->whole_kick;
    island->delta = (struct ledger_delta){0};
    island->system.work = 0;
    if (ARRAY_RESIZE(&island->arena, island->bodies, from->bodies.count) &&
        ARRAY_RESIZE(&island->arena, island->contacts, from->contacts.count) &&
        ARRAY_RESIZE(&island->arena, island->joints, from->joints.count)) {
        parallel_parts(island->machine.threads, from->bodies.count, load_bodies, &job);
        EACH_BODY(body, island) {
            if (body->dynamics->added && !island->delta.fluid_source)
                island->delta.fluid_source = body->dynamics->added->source;
            island->locks |= body->dynamics->locks;
            island->velocity_reset |= body->cache->velocity_reset;
        }
        if (stepper->model->any_ballast)
            island_note_ballast(island);
        load_constraints(workspace, &job);
    }
    if (island->arena.failed)
        island->body_count = island->bodies.count = island->anchors.count = island->contacts.count =
            island->joints.count = 0;
}

/* A pile grows from islands that the direct method tried, and would keep their memory beside its
 * own for good. */
static void release_direct_memory(struct island_workspace *workspace)
{
    enum { MAX_IDLE_SETS = 1 << 14 };
    struct system *system = &workspace->island.system;
    if (system->sets.any.capacity <= MAX_IDLE_SETS)
        return;
    ARRAY_RELEASE(system->bodies);
    ARRAY_RELEASE(system->rows);
    ARRAY_RELEASE(system->blocks);
    ARRAY_RELEASE(system->vectors);
    ARRAY_RELEASE(system->sets);
    ARRAY_RELEASE(system->matrix.diagonal);
    ARRAY_RELEASE(system->matrix.below);
    ARRAY_RELEASE(workspace->direct.predictions);
    ARRAY_RELEASE(workspace->direct.trials);
    ARRAY_RELEASE(workspace->direct.manifolds);
}

void workspace_load_opening(struct island_workspace *workspace, const struct stepper *stepper,
                            const struct island *island)
{
    load(workspace, stepper, island, true);
    if (workspace->island.body_count > stepper->model->rigid_count / 2 &&
        workspace->island.bodies.items->cache->memory.substepped)
        release_direct_memory(workspace);
}

void workspace_load_closing(struct island_workspace *workspace, const struct stepper *stepper,
                            const struct island *island, double last_step)
{
    assert(!stepper->constraints.whole_kick);
    load(workspace, stepper, island, false);
    double share = last_step / workspace->island.h;
    workspace->island.h = last_step;
    EACH_BODY(body, &workspace->island) {
        body->kick = spatial_scale(stepper->kick[body->index], share);
        body->base =
            spatial_add_scaled(stepper->base[body->index], stepper->kick[body->index], 1 - share);
    }
}

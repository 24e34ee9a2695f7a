/* How many steps a tick needs for the tension in its joints. */
#include "sim/world.h"

enum { MOST_STEPS = 256 };
/* A jam's loads are as large as its rows' bounds. Once so many more short steps have jammed
 * than not, its loads are taken for that, and not for tension. */
enum { LASTING_JAM = 64, STEPS_IN_A_JAM = 8 };

/* In radians a step: the fastest sway that the turns of an exact island converge on well. */
static const double fastest_sway = 0.7;

/* Tension stiffens a joint sideways, and RATTLE takes that explicitly. A body that hangs on one
 * joint alone swings about it as a whole. */
static double sway_squared(const struct world *world, const struct joint *joint, double force)
{
    const struct model *model = world->model;
    uint32_t ends[] = {joint->a, joint->b};
    double compliance = 0;
    for (int side = 0; side < 2; side++) {
        if (!world_can_push(world, ends[side]))
            continue;
        const struct dynamics *body = &model->dynamics[ends[side]];
        double arm = vec_length(vec_sub(joint->point[side], body->center));
        double inertia = body->mass * scalar_square(body->gyration);
        if (joint_count_of(&model->joint_index, ends[side]) == 1 && joint->type != &distance_joint)
            inertia += body->mass * arm * arm;
        compliance = scalar_max(
            compliance, (arm > 0 && body->rotates ? arm / inertia : 0) +
                            (joint->type == &distance_joint ? 1 / (body->mass * joint->size) : 0));
    }
    return 4 * force * compliance;
}

/* The same, for the tension that the joint's present whirling calls for. */
static double whirl_squared(const struct world *world, const struct joint *joint)
{
    struct joint_pose pose = joint_pose_in(joint, world->model, &world->state.bodies, 0);
    struct screw pace[] = {world_pace(world, joint->a), world_pace(world, joint->b)};
    double most = 0;
    if (joint->type == &distance_joint)
        most = vec_length_squared(
            vec_cross(vec_sub(pace[0].linear, pace[1].linear), vec_normalize(pose.gap)));
    for (int side = 0; side < 2; side++)
        if (world_can_push(world, side ? joint->b : joint->a))
            most =
                scalar_max(most, vec_length_squared(vec_cross(pace[side].angular, pose.arm[side])));
    return 4 * most / scalar_square(joint->size);
}

void link_note_jam(struct world *world, uint32_t index, bool jammed)
{
    struct link *link = &world->constraints.links[index];
    bool counts = world->steps > STEPS_IN_A_JAM || link->jams >= LASTING_JAM;
    if (!jammed && link->jams > 0)
        link->jams--;
    else if (jammed && counts && link->jams < 2 * LASTING_JAM)
        link->jams++;
}

int64_t links_needed_steps(const struct world *world)
{
    const struct islands *islands = &world->constraints.islands;
    double most = 0, dt = world->model->settings.dt;
    ARRAY_EACH(const uint32_t, index, islands->exact) {
        const struct island *island = &islands->list.items[*index];
        for (uint32_t i = 0; i < island->joints.count; i++) {
            uint32_t joint = island_joint(world, island, i);
            double sway = sway_squared(world, world->state.joints[joint],
                                       vec_length(world->state.joint_states[joint].load.linear));
            if (world->constraints.links[joint].jams >= LASTING_JAM)
                sway = scalar_min(sway, scalar_square(fastest_sway * STEPS_IN_A_JAM / dt) / 2);
            most = scalar_max(most, sway);
        }
    }
    /* At the start and after an event, the last tick's loads say nothing of this one's. */
    for (uint32_t i = 0; world->constraints.jolted && i < world->model->joints.count; i++) {
        const struct joint *joint = world->state.joints[i];
        if (link_is_solved(world, i) && !islands->crowded[joint->a] &&
            (joint->b == NO_INDEX || !islands->crowded[joint->b]))
            most = scalar_max(most, whirl_squared(world, joint));
    }
    int64_t steps = 1;
    while (steps < MOST_STEPS && most * dt * dt > scalar_square(fastest_sway * (double)steps))
        steps *= 2;
    return steps;
}

/* A joint's spring is an ordinary force on its coordinate, booked under the joint. So it keeps
 * energy as other springs do, and is held to the same limit on the step. */
#include "sim/forces/joint_spring.h"

#include "sim/forces/pair.h"

struct spring_force {
    struct pair pair;
    uint32_t joint;
};

struct joint_pull joint_pull(const struct joint *joint, double value, double rate)
{
    double excess = value - scalar_clamp(value, joint->slack.low, joint->slack.high);
    if (joint->slack.low < joint->slack.high && excess == 0)
        return (struct joint_pull){0};
    struct joint_pull pull = {excess, -joint->stiffness * excess, -joint->damping * rate, true};
    /* Beyond a range, the damper may cancel the pull but not reverse it. */
    if (joint->slack.low < joint->slack.high && (pull.elastic + pull.viscous) * excess > 0)
        pull.viscous = -pull.elastic;
    return pull;
}

/* The spring at one instant. */
struct spring_state {
    uint32_t body[2];
    struct spatial axis[2]; /* each end's load for a unit pull */
    double rate;
    struct joint_pull pull;
};

static struct spring_state spring_state_of(const struct spring_force *spring,
                                           const struct force_view *view)
{
    const struct joint *joint = view->state->joints[spring->joint];
    struct joint_pose pose = joint_pose_in(joint, view->model, view->bodies,
                                           view->state->joint_states[spring->joint].value);
    struct joint_rows rows;
    joint_find_rows(joint, &pose, &rows);
    const struct joint_row *row = &rows.coordinate;
    struct spring_state now = {
        {joint->a, joint->b},
        {{row->linear, row->turn},
         {vec_negate(row->linear),
          vec_negate(vec_add(row->turn, vec_cross(pose.apart, row->linear)))}}};
    for (int side = 0; side < 2 && now.body[side] != NO_INDEX; side++)
        now.rate += spatial_dot(now.axis[side], kinematics_velocity(view->bodies, now.body[side]));
    now.pull = joint_pull(joint, row->error, now.rate);
    return now;
}

static void law(const struct spring_force *spring, const struct force_view *view,
                struct force_output *output)
{
    if (!pair_acts(&spring->pair, view, output) || !joint_holds(view->state, spring->joint))
        return;
    struct spring_state now = spring_state_of(spring, view);
    for (int side = 0; side < 2 && now.body[side] != NO_INDEX; side++) {
        for (int viscous = 0; viscous < 2; viscous++) {
            struct spatial load =
                spatial_scale(now.axis[side], viscous ? now.pull.viscous : now.pull.elastic);
            output_add(output, (struct load){load.linear, load.angular, now.body[side], !viscous});
        }
    }
    output->potential = -now.pull.elastic * now.pull.excess / 2;
    output->passive_power = now.pull.viscous * now.rate;
}

FORCE_BATCH(apply, law)

/* Along the coordinate alone: the joint's other rows bear the rest. */
static void differentiate(const struct force *force, const struct force_view *view,
                          struct jacobian *jacobian)
{
    const struct spring_force *spring = (const struct spring_force *)force;
    const struct joint *joint = view->state->joints[spring->joint];
    struct spring_state now = spring_state_of(spring, view);
    int parts = joint->b == NO_INDEX ? 2 : 4;
    if (!joint_holds(view->state, spring->joint) || !now.pull.taut)
        return;
    for (int row = 0; row < parts; row++) {
        for (int column = 0; column < parts; column++) {
            const struct spatial *left = &now.axis[row / 2], *right = &now.axis[column / 2];
            dmat3 outer = mat_outer(row % 2 ? left->angular : left->linear,
                                    column % 2 ? right->angular : right->linear);
            if (!mat_is_zero(outer))
                jacobian_add(jacobian, linear_node(now.body[row / 2]) + (uint32_t)(row % 2),
                             linear_node(now.body[column / 2]) + (uint32_t)(column % 2),
                             mat_scale(outer, -joint->stiffness),
                             mat_scale(outer, -joint->damping));
        }
    }
}

static const struct force_type joint_spring_force = {
    .table.name = "joint",
    .table.size = sizeof(struct spring_force),
    .table.base = &pair_table,
    .stiff = true,
    .apply = apply,
    .differentiate = differentiate,
};

static bool add_force(struct model *model, uint32_t index)
{
    const struct joint *joint = model->joints.items[index];
    struct spring_force spring = {
        .pair = {{&joint_spring_force, joint->name, .enabled = true, .stop = NAN,
                  .source = joint->source, .reads = READS_VELOCITY | READS_JOINTS, .max_loads = 4,
                  .of_joint = true},
                 joint->a,
                 joint->b},
        .joint = index};
    void *kept = arena_copy(&model->arena, &spring, 1, sizeof spring);
    return kept && list_append(&model->acting, &model->arena, kept);
}

bool joint_springs_add(struct model *model)
{
    for (uint32_t i = 0; i < model->joints.count; i++) {
        const struct joint *joint = model->joints.items[i];
        if ((joint->spring || joint->stiffness > 0) && !add_force(model, i))
            return false;
    }
    return true;
}

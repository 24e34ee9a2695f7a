/* Forward kinematics: from the coordinates of a tree of joints to the motion of its bodies. */
#include "io/recording/log.h"
#include "sim/joints/ball.h"

enum { FREE_QPOS = 7, FREE_QVEL = 6 };

static bool is_dynamic(const struct model *model, uint32_t body)
{
    return body < model->rigid_count && model_body(model, body)->type == BODY_DYNAMIC;
}

/* How many numbers it has in qpos; -1 if it is of a type that no tree has. */
static int qpos_width(const struct joint *joint)
{
    if (joint->type == &hinge_joint || joint->type == &slider_joint)
        return 1;
    return joint->type == &ball_joint ? 4 : joint->type == &fixed_joint ? 0 : -1;
}

/* Union-find. The last set is the world's, with every body that is not dynamic. */
static uint32_t find_set(const struct model *model, uint32_t *sets, uint32_t body)
{
    uint32_t set = is_dynamic(model, body) ? body : model->rigid_count;
    while (sets[set] != set)
        set = sets[set] = sets[sets[set]];
    return set;
}

/* By joint: whether it is the first to join its two sides. */
static bool *span_forest(struct skeleton *skeleton, const struct model *model, size_t wanted,
                         struct arena *arena)
{
    uint32_t *sets = ARENA_NEW(arena, uint32_t, model->rigid_count + 1);
    bool *in_tree = ARENA_NEW(arena, bool, model->joints.count);
    if (!sets || !in_tree)
        return NULL;
    for (uint32_t body = 0; body <= model->rigid_count; body++) {
        sets[body] = body;
        skeleton->qpos_count += is_dynamic(model, body) ? FREE_QPOS : 0;
        skeleton->qvel_count += is_dynamic(model, body) ? FREE_QVEL : 0;
    }
    for (size_t i = 0; i < model->joints.count; i++) {
        const struct joint *joint = model->joints.items[i];
        int width = qpos_width(joint);
        if (width < 0 || !joint->enabled || model_owner(model, joint->a) ||
            model_owner(model, joint->b) || (width != 1 && skeleton->qpos_count == wanted))
            continue;
        uint32_t a = find_set(model, sets, joint->a), b = find_set(model, sets, joint->b);
        if (a == b)
            continue;
        sets[a] = b;
        in_tree[i] = true;
        skeleton->qpos_count -= (size_t)(FREE_QPOS - width);
        skeleton->qvel_count -= (size_t)(FREE_QVEL - (width == 4 ? 3 : width));
    }
    return in_tree;
}

static void add_bone(struct skeleton *skeleton, struct bone bone)
{
    skeleton->bone_of[bone.body] = skeleton->count;
    skeleton->bones[skeleton->count++] = bone;
}

/* Adds all that hangs from the bones from `first` on. */
static void add_descendants(struct skeleton *skeleton, const struct model *model,
                            const bool *in_tree, uint32_t first)
{
    const struct joint_index *index = &model->joint_index;
    for (uint32_t bone = first; bone < skeleton->count; bone++) {
        uint32_t body = skeleton->bones[bone].body;
        for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
            const struct joint *joint = model->joints.items[index->joints[i]];
            if (in_tree[index->joints[i]] && joint != skeleton->bones[bone].joint)
                add_bone(skeleton,
                         (struct bone){joint->a == body ? joint->b : joint->a, body, joint});
        }
    }
}

bool skeleton_build(struct skeleton *skeleton, const struct model *model, size_t qpos_count,
                    struct arena *arena)
{
    skeleton->bones = ARENA_NEW(arena, struct bone, model->rigid_count);
    skeleton->bone_of = ARENA_NEW(arena, uint32_t, model->body_count);
    const bool *in_tree = span_forest(skeleton, model, qpos_count, arena);
    if (arena->failed)
        return false;
    for (uint32_t body = 0; body < model->body_count; body++)
        skeleton->bone_of[body] = NO_INDEX;
    for (size_t i = 0; i < model->joints.count; i++) {
        const struct joint *joint = model->joints.items[i];
        if (in_tree[i] && !is_dynamic(model, joint->b))
            add_bone(skeleton, (struct bone){joint->a, joint->b, joint});
        else if (in_tree[i] && !is_dynamic(model, joint->a))
            add_bone(skeleton, (struct bone){joint->b, joint->a, joint});
    }
    add_descendants(skeleton, model, in_tree, 0);
    for (uint32_t body = 0; body < model->rigid_count; body++) {
        if (is_dynamic(model, body) && skeleton->bone_of[body] == NO_INDEX) {
            add_bone(skeleton, (struct bone){body, NO_INDEX, NULL});
            add_descendants(skeleton, model, in_tree, skeleton->count - 1);
        }
    }
    return true;
}

/* One cell of a recording. What it does not have is NaN. */
struct reading {
    dvec3 position, velocity, spin;
    dquat orientation;
};

static struct reading read_cell(const struct recording *recording, size_t frame, uint32_t track)
{
    size_t cell = recording_cell(recording, frame, track);
    return (struct reading){
        recording->position[cell], recording->velocity ? recording->velocity[cell] : vec_all(NAN),
        recording->angular_velocity ? recording->angular_velocity[cell] : vec_all(NAN),
        recording->orientation ? recording->orientation[cell] : quat(NAN, vec_all(NAN))};
}

static void write_cell(struct recording *recording, size_t frame, uint32_t track,
                       struct reading reading)
{
    size_t cell = recording_cell(recording, frame, track);
    recording->position[cell] = reading.position;
    recording->orientation[cell] = reading.orientation;
    if (recording->velocity) {
        recording->velocity[cell] = reading.velocity;
        recording->angular_velocity[cell] = reading.spin;
    }
}

static struct reading start_of(const struct model *model, uint32_t body)
{
    if (body == NO_INDEX)
        return (struct reading){.orientation = quat_identity()};
    return (struct reading){model_body(model, body)->position,
                            .orientation = model_body(model, body)->start_orientation};
}

static dvec3 center_of(const struct model *model, uint32_t body, struct reading at)
{
    return body == NO_INDEX
               ? at.position
               : vec_add(at.position, quat_rotate(at.orientation, model->dynamics[body].center));
}

static dvec3 anchor_of(const struct model *model, const struct joint *joint)
{
    struct reading a = start_of(model, joint->a);
    return vec_add(a.position, quat_rotate(a.orientation, joint->point[0]));
}

/* The joint moves the body from where the scene builds it, and the parent then carries both. */
static struct reading move_bone(const struct model *model, struct bone bone, struct reading parent,
                                struct reading own)
{
    const struct joint *joint = bone.joint;
    struct reading body = start_of(model, bone.body), parent_start = start_of(model, bone.parent);
    dvec3 anchor = anchor_of(model, joint), slide = vec_zero(), glide = vec_zero(),
          spin = vec_zero();
    dquat turn = quat_identity();
    double coordinate = joint->type == &slider_joint ? own.position.x : own.orientation.w;
    if (isinf(coordinate) || isinf(vec_norm1(parent.position)) || isinf(parent.orientation.w))
        return (struct reading){vec_all(INFINITY), vec_all(INFINITY), vec_all(INFINITY),
                                quat(INFINITY, vec_all(INFINITY))};
    if (isnan(coordinate))
        return (struct reading){vec_all(NAN), vec_all(NAN), vec_all(NAN), quat(NAN, vec_all(NAN))};
    if (joint->type == &ball_joint) {
        dquat start = bone.body == joint->a ? ball_start(joint) : quat_identity();
        dquat now = quat_mul(quat_mul(body.orientation, quat_conjugate(start)),
                             quat_normalize(own.orientation));
        turn = quat_mul(now, quat_conjugate(body.orientation));
        spin = quat_rotate(now, own.spin);
    } else if (joint->type != &fixed_joint) {
        dvec3 axis = vec_scale(vec_normalize(joint->axis), bone.body == joint->a ? 1 : -1);
        if (joint->type == &hinge_joint) {
            turn = quat_from_axis_angle(axis, coordinate - joint->start);
            spin = vec_scale(axis, own.spin.x);
        } else {
            slide = vec_scale(axis, coordinate - joint->start);
            glide = vec_scale(axis, own.velocity.x);
        }
    }
    parent.orientation = quat_normalize(parent.orientation);
    dquat carry = quat_mul(parent.orientation, quat_conjugate(parent_start.orientation));
    dvec3 pivot =
        vec_add(parent.position,
                quat_rotate(carry, vec_sub(vec_add(anchor, slide), parent_start.position)));
    turn = quat_mul(carry, turn);
    body.position = vec_add(pivot, quat_rotate(turn, vec_sub(body.position, anchor)));
    body.orientation = quat_mul(turn, body.orientation);
    body.spin = vec_add(parent.spin, quat_rotate(carry, spin));
    dvec3 at_pivot =
        vec_add(parent.velocity,
                vec_cross(parent.spin, vec_sub(pivot, center_of(model, bone.parent, parent))));
    body.velocity =
        vec_add(vec_add(at_pivot, quat_rotate(carry, glide)),
                vec_cross(body.spin, vec_sub(center_of(model, bone.body, body), pivot)));
    return body;
}

/* Where a body's motion comes from. */
struct origin {
    uint32_t track;       /* in the result, or NO_INDEX if it is unknown or never moves */
    uint32_t joint_track; /* in the log, or NO_INDEX */
    bool is_worked_out, is_oriented;
    double shift, turn; /* m and rad: how far rounding may have moved it */
};

static bool is_still(const struct model *model, uint32_t body)
{
    if (body == NO_INDEX)
        return true;
    const struct body *own = model_body(model, body);
    return own->type != BODY_DYNAMIC && !own->motion && vec_is_zero(own->velocity) &&
           vec_is_zero(own->angular_velocity);
}

/* Gives a track to each body that its joint and its parent place. */
static bool plan_bone(const struct model *model, struct bone bone, struct origin *origins,
                      const struct recording *rows, struct recording *posed,
                      struct problems *problems)
{
    struct origin *own = &origins[bone.body];
    if (!bone.joint || own->track != NO_INDEX ||
        (own->joint_track == NO_INDEX && bone.joint->type != &fixed_joint))
        return true;
    struct origin parent =
        bone.parent == NO_INDEX ? (struct origin){NO_INDEX} : origins[bone.parent];
    if (!parent.is_oriented && !is_still(model, bone.parent))
        return own->joint_track == NO_INDEX ||
               problem_at(problems, NOWHERE,
                          "the joint \"%s\" hangs from \"%s\", whose pose the recording does not "
                          "give; add its position and orientation, or its own joint's coordinate",
                          bone.joint->name, model_body(model, bone.parent)->name);
    dvec3 anchor = anchor_of(model, bone.joint);
    double reach = vec_length(vec_sub(model_body(model, bone.body)->start_center, anchor));
    own->is_worked_out = own->is_oriented = true;
    own->track = (uint32_t)posed->track_count++;
    posed->names[own->track] = model_body(model, bone.body)->name;
    own->turn = parent.turn + (bone.joint->type->is_angular ? rows->orientation_rounding : 0);
    own->shift = parent.shift + own->turn * reach +
                 parent.turn * vec_length(vec_sub(anchor, start_of(model, bone.parent).position)) +
                 (bone.joint->type->is_linear ? rows->position_rounding : 0);
    posed->position_rounding = scalar_max(posed->position_rounding, own->shift);
    posed->orientation_rounding = scalar_max(posed->orientation_rounding, own->turn);
    return true;
}

static void pose_frame(const struct log *log, const struct model *model,
                       const struct origin *origins, const struct recording *rows,
                       struct recording *posed, size_t frame)
{
    for (uint32_t track = 0, to = 0; track < rows->track_count; track++)
        if (!log_subject(log, track)->joint)
            write_cell(posed, frame, to++, read_cell(rows, frame, track));
    for (uint32_t i = 0; i < log->skeleton.count; i++) {
        struct bone bone = log->skeleton.bones[i];
        const struct origin *own = &origins[bone.body];
        if (!own->is_worked_out)
            continue;
        struct reading parent = bone.parent != NO_INDEX && origins[bone.parent].is_oriented
                                    ? read_cell(posed, frame, origins[bone.parent].track)
                                    : start_of(model, bone.parent);
        struct reading coordinates = own->joint_track == NO_INDEX
                                         ? start_of(model, NO_INDEX)
                                         : read_cell(rows, frame, own->joint_track);
        write_cell(posed, frame, own->track, move_bone(model, bone, parent, coordinates));
    }
}

bool skeleton_pose(const struct log *log, const struct model *model, const uint32_t *bodies,
                   struct recording *recording, struct problems *problems)
{
    const struct skeleton *skeleton = &log->skeleton;
    const struct recording rows = *recording;
    struct arena *arena = &recording->arena;
    struct origin *origins = ARENA_NEW(arena, struct origin, model->body_count);
    recording->names = ARENA_NEW(arena, const char *, rows.track_count + skeleton->count);
    if (arena->failed)
        return problem_of_memory(problems);
    recording->track_count = 0;
    for (uint32_t body = 0; body < model->body_count; body++)
        origins[body] = (struct origin){NO_INDEX, NO_INDEX};
    for (uint32_t track = 0; track < rows.track_count; track++) {
        const struct subject *subject = log_subject(log, track);
        const struct joint *joint = subject->joint;
        for (int side = 0; joint && side < 2; side++) {
            uint32_t end = side ? joint->b : joint->a;
            if (is_dynamic(model, end) && skeleton->bones[skeleton->bone_of[end]].joint == joint)
                origins[end].joint_track = track;
        }
        if (joint)
            continue;
        if (bodies[track] != NO_INDEX)
            origins[bodies[track]] =
                (struct origin){(uint32_t)recording->track_count, NO_INDEX,
                                .is_oriented = subject_has(subject, LOG_ORIENTATION) ||
                                               subject_has(subject, LOG_ANGLE),
                                .shift = rows.position_rounding, .turn = rows.orientation_rounding};
        recording->names[recording->track_count++] = rows.names[track];
    }
    for (uint32_t i = 0; i < skeleton->count; i++)
        if (!plan_bone(model, skeleton->bones[i], origins, &rows, recording, problems))
            return false;
    if (recording->track_count == 0)
        return problem_at(problems, NOWHERE, "the recording's joints place no body of the scene");

    size_t cells = rows.frame_count * recording->track_count;
    bool has_rates = rows.velocity || rows.angular_velocity;
    recording->position = ARENA_NEW(arena, dvec3, cells);
    recording->orientation = ARENA_NEW(arena, dquat, cells);
    recording->velocity = has_rates ? ARENA_NEW(arena, dvec3, cells) : NULL;
    recording->angular_velocity = has_rates ? ARENA_NEW(arena, dvec3, cells) : NULL;
    if (arena->failed)
        return problem_of_memory(problems);
    for (size_t frame = 0; frame < rows.frame_count; frame++)
        pose_frame(log, model, origins, &rows, recording, frame);
    return true;
}

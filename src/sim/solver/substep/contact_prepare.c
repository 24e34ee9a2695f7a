/* Building the rows of eight contacts, projecting their excess away, and measuring the result. This
 * is a kernel: see math/lanes.h. */
#include "sim/solver/substep/batch.h"

/* While it sticks, the twist row has at least this fraction of its own effective mass. A load near
 * a corner gives it a short lever, and with the tangents' mass it would be too soft to stop the
 * body swinging. */
static const float stuck_twist_share = 0.25F;

/* A contact point in free flight, to second order in time. */
struct point_path {
    vec8 arm[2];                 /* from each centre, in the middle of the step */
    vec8 velocity, acceleration; /* of the first body there, relative to the second */
};

/* The point moves with the core of one shape: a ball's centre, a capsule's axis, an ellipsoid's
 * centre of curvature, or the material of any other. The rotation of the arms enters the relative
 * acceleration, without which a pivot or a load on a turntable would creep. */
LANES_INLINE struct point_path trace_point(const struct contact_batch *batch,
                                           const struct ends8 *ends, vec8 arm, float8 half_step)
{
    const struct spatial8 *a = &ends[0].velocity, *b = &ends[1].velocity;
    vec8 relative = vec8_sub(a->linear, b->linear);
    vec8 inward = vec8_scale(batch->normal, batch->core_radius);
    vec8 arm_rate = vec8_select(
        batch->on_second > 0,
        vec8_sub(vec8_cross(b->angular, vec8_sub(vec8_add(arm, batch->apart), inward)), relative),
        vec8_cross(a->angular, vec8_add(arm, inward)));
    vec8 spin = vec8_select(batch->on_second > 0, b->angular, a->angular);
    spin = vec8_add_scaled(spin, batch->normal, -vec8_dot(spin, batch->normal));
    arm_rate = vec8_add_scaled(arm_rate, spin, batch->core_skew);
    vec8 turning = vec8_sub(vec8_cross(a->angular, arm_rate),
                            vec8_cross(b->angular, vec8_add(arm_rate, relative)));

    struct point_path path = {{vec8_add_scaled(arm, arm_rate, half_step)}};
    path.arm[1] = vec8_add_scaled(vec8_add(path.arm[0], batch->apart), relative, half_step);
    vec8 spun = vec8_sub(vec8_cross(a->angular, path.arm[0]), vec8_cross(b->angular, path.arm[1]));
    path.velocity = vec8_add_scaled(vec8_add(relative, spun), turning, -half_step);
    a = &ends[0].acceleration;
    b = &ends[1].acceleration;
    spun = vec8_sub(vec8_cross(a->angular, path.arm[0]), vec8_cross(b->angular, path.arm[1]));
    path.acceleration = vec8_add(vec8_add(vec8_sub(a->linear, b->linear), spun), turning);
    return path;
}

LANES_INLINE float8 set_point_row(struct lane_row *row, const struct ends8 *ends,
                                  const struct point_path *path, vec8 direction)
{
    row->free_rate = vec8_dot(path->velocity, direction);
    row->free_acceleration = vec8_dot(path->acceleration, direction);
    return set_turn(row, ends, vec8_cross(path->arm[0], direction),
                    vec8_cross(path->arm[1], direction));
}

LANES_INLINE float8 set_spin_row(struct lane_row *row, const struct ends8 *ends, vec8 axis)
{
    row->free_rate = vec8_dot(axis, vec8_sub(ends[0].velocity.angular, ends[1].velocity.angular));
    row->free_acceleration =
        vec8_dot(axis, vec8_sub(ends[0].acceleration.angular, ends[1].acceleration.angular));
    return set_turn(row, ends, axis, axis);
}

/* The centre of pressure. Points are weighted by their last loads plus a small constant, and by how
 * nearly they touch. */
static void find_centre_of_pressure(struct contact_batch *batch)
{
    float8 lowest = batch->point[0].start_gap, load = float8_all(0);
    for (int i = 0; i < batch->points; i++) {
        lowest = float8_min(lowest, batch->point[i].start_gap);
        load += batch->point[i].row.impulse;
    }
    batch->start_impulse = load;
    float8 weights[MAX_POINTS], sum = float8_all(0), per_load = float8_inverse(load);
    vec8 center = {0};
    for (int i = 0; i < batch->points; i++) {
        const struct lane_point *point = &batch->point[i];
        float8 nearness = (float)loaded_gap * batch->size - (point->start_gap - lowest);
        weights[i] = float8_max(nearness, float8_all(0)) *
                     (point->row.impulse * per_load + (float)loaded_gap);
        center = vec8_add_scaled(center, batch->arm[i], weights[i]);
        sum += weights[i];
    }
    batch->center = vec8_scale(center, float8_inverse(sum));
    batch->lever = float8_all(0);
    for (int i = 0; batch->points > 1 && i < batch->points; i++) {
        vec8 lever = vec8_sub(batch->arm[i], batch->center);
        batch->lever += float8_sqrt(vec8_dot(lever, lever)) * weights[i];
    }
    batch->lever *= float8_inverse(sum);
}

/* Duff and others, "Building an orthonormal basis, revisited" (2017). */
static void choose_tangents(vec8 normal, vec8 *tangents)
{
    float8 sign = float8_select(normal.y < 0, float8_all(-1), float8_all(1));
    float8 scale = -1 / (sign + normal.y), cross = normal.z * normal.x * scale;
    tangents[0] = (vec8){sign * cross, -sign * normal.z, 1 + sign * normal.z * normal.z * scale};
    tangents[1] = (vec8){sign + normal.x * normal.x * scale, -normal.x, cross};
}

/* The angular part of J_a M^-1 J_b^T. */
LANES_INLINE float8 row_coupling(const struct lane_row *a, const struct lane_row *b)
{
    return vec8_dot(a->turn[0], b->turn[0]) + vec8_dot(a->turn[1], b->turn[1]);
}

/* The rows of a ball share one effective mass, or the impulse would not oppose the slip.
 * Gershgorin's bound gives a mass that cannot overshoot. */
LANES_INLINE void share_mass(struct lane_friction *rows, int count, const float8 *inverse_mass)
{
    float8 max_sum = float8_all(0);
    for (int i = 0; i < count; i++) {
        float8 sum = inverse_mass[i];
        for (int j = 0; j < count; j++)
            if (j != i)
                sum += float8_abs(row_coupling(&rows[i].row, &rows[j].row));
        max_sum = float8_max(max_sum, sum);
    }
    for (int i = 0; i < count; i++) {
        rows[i].row.mass = float8_inverse(max_sum);
        rows[i].last_rate = rows[i].row.free_rate;
    }
}

static void prepare_friction(struct contact_batch *batch, const struct ends8 *ends,
                             const struct substep_workspace *workspace)
{
    /* Keeps the warm start's moment as the centre of pressure moves, or a body would flutter. */
    batch->twist -= vec8_dot(vec8_cross(batch->center, batch->friction_impulse), batch->normal);
    struct point_path path =
        trace_point(batch, ends, batch->center, float8_all(workspace->step / 2));
    batch->center = path.arm[0];
    choose_tangents(batch->normal, batch->tangents);
    float8 inverse_mass[3];
    for (int i = 0; i < 2; i++) {
        struct lane_row *row = &batch->friction[i].row;
        inverse_mass[i] = set_linear(batch->along_tangent[i], ends, batch->tangents[i]) +
                          set_point_row(row, ends, &path, batch->tangents[i]);
        row->impulse = vec8_dot(batch->friction_impulse, batch->tangents[i]);
        batch->projected[i] = float8_all(0);
        batch->slip += workspace->h * float8_abs(row->free_rate);
    }
    struct lane_row *twist = &batch->friction[2].row;
    inverse_mass[2] = set_spin_row(twist, ends, vec8_scale(batch->normal, batch->lever));
    twist->impulse = batch->twist * float8_inverse(batch->lever);
    share_mass(batch->friction, 3, inverse_mass);
    twist->mass = float8_max(twist->mass, stuck_twist_share * float8_inverse(inverse_mass[2]));
    batch->breakaway = (float)accuracy_width(1) * batch->size * workspace->accuracy;
    batch->max_slip = batch->sliding_work = float8_all(0);
    if (!batch->rolls)
        return;
    for (int i = 0; i < 3; i++)
        inverse_mass[i] =
            set_spin_row(&batch->rolling[i].row, ends,
                         (vec8){float8_all((float)(i == 0)), float8_all((float)(i == 1)),
                                float8_all((float)(i == 2))});
    share_mass(batch->rolling, 3, inverse_mass);
}

/* Separates the excess from a gap, which the bodies' shifts have altered by `change`. */
LANES_INLINE void split_excess(struct lane_point *point, float8 change, struct softness soft)
{
    point->start_gap -= point->excess;
    point->excess = excess_violation(-(point->start_gap + change),
                                     point->row.impulse * float8_inverse(point->row.mass), soft);
    point->start_gap += point->excess;
    point->gap = point->start_gap + change;
}

void LANES_NAME(contact_batch_prepare)(struct contact_batch *batch,
                                       const struct substep_workspace *workspace)
{
    const struct ends8 ends[] = {ends8_gather(workspace, batch->ends.node[0]),
                                 ends8_gather(workspace, batch->ends.node[1])};
    const struct softness soft = softness_of(contact_damping, workspace->h);
    find_centre_of_pressure(batch);
    float8 inverse_mass = set_linear(batch->along_normal, ends, batch->normal);
    for (int i = 0; i < batch->points; i++) {
        struct lane_point *point = &batch->point[i];
        struct point_path path =
            trace_point(batch, ends, batch->arm[i], float8_all(workspace->step / 2));
        point->row.mass =
            float8_inverse(inverse_mass + set_point_row(&point->row, ends, &path, batch->normal));
        for (int earlier = 0; earlier < i; earlier++)
            point->coupling[earlier] =
                inverse_mass + row_coupling(&point->row, &batch->point[earlier].row);
        point->excess = batch->last_multiplier[i] = float8_all(0);
        split_excess(point, float8_all(0), soft);
        batch->arm[i] = path.arm[0];
    }
    batch->time_moments[0] = batch->time_moments[1] = batch->time_moments[2] = float8_all(0);
    prepare_friction(batch, ends, workspace);
}

LANES_INLINE float8 tangent_change(const struct contact_batch *batch, int i,
                                   const struct spatial8 *a, const struct spatial8 *b)
{
    return linear_rate(batch->along_tangent[i], a, b) + row_rate(&batch->friction[i].row, a, b);
}

void LANES_NAME(contact_batches_project)(const struct substep_workspace *workspace,
                                         struct work_range span, struct batch_sweep sweep)
{
    const struct softness soft = softness_of(contact_damping, workspace->h);
    const float8 zero = float8_all(0);
    float8 *shifts = &workspace->motions.items->shift;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &workspace->contact_batches.items[i];
        struct spatial8 a = spatial8_gather(shifts, 2, batch->ends.slot[0]),
                        b = spatial8_gather(shifts, 2, batch->ends.slot[1]);
        for (struct lane_point *point = batch->point; point < batch->point + batch->points;
             point++) {
            struct lane_row *row = &point->row;
            float8 change = linear_rate(batch->along_normal, &a, &b) + row_rate(row, &a, &b);
            if (sweep.pass == PASS_EXCESS) {
                row->total = zero;
                split_excess(point, change, soft);
                continue;
            }
            float8 residual = change - projected_share(batch->release) * point->excess +
                              float8_max(point->gap, zero);
            float8 push = float8_max(-row->mass * residual, -row->total);
            row->total += push;
            linear_apply(batch->along_normal, &a, &b, push);
            row_apply(row, &a, &b, push);
        }
        if (sweep.pass == PASS_EXCESS) {
            for (int k = 0; k < 2; k++)
                batch->projected[k] = tangent_change(batch, k, &a, &b);
            continue;
        }
        spatial8_scatter(shifts, 2, batch->ends.slot[0], a);
        spatial8_scatter(shifts, 2, batch->ends.slot[1], b);
    }
}

/* The creep in this step of a manifold that never slid. */
static float8 sticking_creep(const struct contact_batch *batch,
                             const struct substep_workspace *workspace)
{
    struct spatial8 a = spatial8_gather(&workspace->motions.items->shift, 2, batch->ends.slot[0]);
    struct spatial8 b = spatial8_gather(&workspace->motions.items->shift, 2, batch->ends.slot[1]);
    float8 square = float8_all(0);
    for (int i = 0; i < 2; i++) {
        const struct lane_row *row = &batch->friction[i].row;
        float8 slip = row_free_change(row, float8_all(workspace->step)) +
                      (tangent_change(batch, i, &a, &b) - batch->projected[i]);
        square += slip * slip;
    }
    return float8_select((batch->max_slip == 0) & (batch->sliding_friction > 0),
                         float8_sqrt(square), float8_all(0));
}

/* A plastic impact dissipates half its impulse times the speed that it stops. Soft rows spread the
 * impulse over many sub-steps, so an earlier step's speed still counts. A contact that was already
 * loaded counts only if it closes faster than soft rows yield. */
void LANES_NAME(contact_batch_finish)(struct contact_batch *batch,
                                      const struct substep_workspace *workspace)
{
    const float8 zero = float8_all(0);
    float8 depth = zero, approach = zero, load = zero, stored = zero;
    for (const struct lane_point *point = batch->point; point < batch->point + batch->points;
         point++) {
        const struct lane_row *row = &point->row;
        float8 fall = float8_sqrt(2 * float8_max(-row->free_acceleration, zero) *
                                  float8_max(point->start_gap, zero));
        float8 speed = float8_max(-row->free_rate, zero) + fall;
        approach =
            float8_max(approach, float8_select((row->total > 0) &
                                                   ((batch->start_impulse == 0) |
                                                    (speed * workspace->tick > batch->breakaway)),
                                               speed, zero));
        depth = float8_max(depth, -point->gap);
        load += row->total;
        stored += row->impulse * float8_max(point->excess - point->gap, zero);
    }
    batch->loss_bound = load * float8_max(approach, batch->approach);
    for (int i = 0; i < 2; i++)
        batch->loss_bound += float8_abs(batch->friction[i].row.total) *
                             float8_min(float8_abs(batch->friction[i].row.free_rate), approach);
    batch->approach = float8_max(approach, batch->approach * workspace->impact_decay);
    batch->stored = stored / workspace->h;
    batch->depth = depth;
    batch->creep = sticking_creep(batch, workspace);
}

/* Moving manifolds into batches, and their results out again. */
#include <assert.h>

#include "sim/geometry/narrow/ellipsoid.h"
#include "sim/solver/substep/stages.h"

/* When a shape turns the normal by t, its point of contact moves over it by radius t + skew n x t.
 */
struct core {
    double radius; /* from the surface to the core that carries the point; 0 if it does not roll */
    double skew;
};

/* In the direction in which it rolls, and limited so that a step keeps the point on the shape. */
static struct core ellipsoid_core(const struct collider *collider, const struct island_body *body,
                                  dvec3 normal)
{
    dquat axes = quat_mul(body->orientation, collider->rotation);
    dvec3 roll = quat_unrotate(axes, vec_cross(body->displacement.turn, normal));
    if (vec_is_zero(roll))
        return (struct core){0};
    dvec3 up = quat_unrotate(axes, normal), way = vec_normalize(roll);
    dvec3 rate = mat_apply(ellipsoid_support_jacobian(collider->geometry->half_extents, up), way);
    double share =
        scalar_min(collider->geometry->outer_radius / (vec_length(rate) * vec_length(roll)), 1);
    return (struct core){share * vec_dot(rate, way), share * vec_dot(rate, vec_cross(up, way))};
}

static inline struct core core_of(const struct solver_island *island,
                                  const struct island_contact *edge, int side, dvec3 normal)
{
    const struct collider *collider =
        &island->model->colliders.items[edge->contact->collider[side]];
    const struct geometry *geometry = collider->geometry;
    if (geometry->kind == GEOMETRY_ELLIPSOID)
        return ellipsoid_core(collider, &island->bodies.items[edge->node[side]], normal);
    if (geometry->kind != GEOMETRY_CYLINDER)
        return (struct core){geometry->kind == GEOMETRY_BALL || geometry->kind == GEOMETRY_CAPSULE
                                 ? geometry->radius
                                 : 0};
    dquat axes = quat_mul(island->bodies.items[edge->node[side]].orientation, collider->rotation);
    double along = vec_dot(normal, quat_rotate(axes, vec_axis(1)));
    return (struct core){geometry->radius * sqrt(scalar_max(1 - along * along, 0))};
}

static void load_ends(struct substepping job, struct contact_batch *batch, int lane,
                      const struct island_contact *edge, dvec3 normal)
{
    struct core first = core_of(job.island, edge, 0, normal);
    struct core second = first.radius > 0 ? (struct core){0} : core_of(job.island, edge, 1, normal);
    batch->core_radius[lane] = (float)(first.radius + second.radius);
    batch->core_skew[lane] = (float)(first.skew - second.skew);
    batch->on_second[lane] = second.radius > 0 ? 1 : 0;
    vec8_set(&batch->apart, lane, island_apart(job.island, edge->node));
}

static void load_lane(struct substepping job, size_t index, int lane, const struct lane_item *item)
{
    static const struct contact idle_contact = {.size = 1};
    static const struct contact_manifold idle_manifold = {.normal.y = 1};
    struct contact_batch *batch = &job.workspace->contact_batches.items[index];
    const struct contact *contact = &idle_contact;
    const struct contact_manifold *manifold = &idle_manifold;
    if (item->index == NO_INDEX) {
        lane_set_ends(&batch->ends, lane, job, index, NULL);
        batch->core_radius[lane] = batch->core_skew[lane] = batch->on_second[lane] = 0;
        vec8_set(&batch->apart, lane, vec_zero());
    } else {
        const struct island_contact *edge = &job.island->contacts.items[item->index];
        contact = edge->contact;
        manifold = &island_manifolds(job.island, contact)[item->manifold];
        lane_set_ends(&batch->ends, lane, job, index, edge->node);
        load_ends(job, batch, lane, edge, manifold->normal);
    }

    double h = job.workspace->h;
    dvec3 friction_impulse = vec_zero(), moment = vec_zero();
    bool sliding = false;
    for (int i = 0; i < batch->points; i++) {
        static const struct contact_point missing = {.gap = LANE_INFINITY};
        const struct contact_point *point = i < manifold->count ? &manifold->points[i] : &missing;
        vec8_set(&batch->arm[i], lane, point->arm);
        batch->point[i].start_gap[lane] = (float)point->gap;
        batch->point[i].row.impulse[lane] = (float)(point->normal_force * h);
        friction_impulse = vec_add_scaled(friction_impulse, point->friction, h);
        moment = vec_add(moment, vec_cross(point->arm, point->friction));
        sliding |= point->sliding;
    }
    vec8_set(&batch->normal, lane, manifold->normal);
    vec8_set(&batch->friction_impulse, lane, friction_impulse);
    batch->release[lane] = release_rate(job, contact_release, contact->initial_overlap);
    batch->twist[lane] = (float)((manifold->twist + vec_dot(moment, manifold->normal)) * h);
    batch->size[lane] = (float)contact->size;
    batch->is_lossy[lane] = (float)(contact->restitution < 1);
    batch->slip[lane] = sliding ? (float)contact->size : manifold->slip;
    batch->approach[lane] = manifold->approach;
    batch->sliding_friction[lane] = (float)contact->friction;
    batch->static_friction[lane] = (float)contact->static_friction;
    if (!batch->rolls)
        return;
    batch->rolling_friction[lane] = (float)contact->rolling_friction;
    for (int axis = 0; axis < 3; axis++)
        batch->rolling[axis].row.impulse[lane] = (float)(manifold->rolling.at[axis] * h);
}

/* A batch's manifolds are scattered in memory, and their cache misses would cost more than the
 * solve. */
static void prefetch_batch(struct substepping job, size_t batch)
{
    const struct lane_items *kind = &job.workspace->contacts;
    if (job.workspace->slices == 1 || LANES * batch >= kind->lanes.count)
        return;
    const struct lane_item *items = &kind->lanes.items[LANES * batch];
    for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++) {
        const struct contact *contact = job.island->contacts.items[items[lane].index].contact;
        prefetch(&island_manifolds(job.island, contact)[items[lane].manifold],
                 offsetof(struct contact_manifold, points) +
                     items[lane].size_class * sizeof(struct contact_point));
    }
}

void substep_load_contacts(struct substepping job, struct work_range span)
{
    assert(span.end <= job.workspace->contact_batches.count);
    struct substep_workspace *workspace = job.workspace;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &workspace->contact_batches.items[i];
        const struct lane_item *items = &workspace->contacts.lanes.items[LANES * i];
        prefetch_batch(job, i + 1);
        const uint32_t *first_point = &workspace->first_points.items[i];
        batch->point = &workspace->points.items[*first_point];
        batch->arm = &workspace->arms.items[*first_point];
        batch->last_multiplier = &workspace->last_multipliers.items[*first_point];
        batch->points = (int)(first_point[1] - first_point[0]);
        batch->rolling = workspace->rolling.count ? &workspace->rolling.items[3 * i] : NULL;
        batch->rolls = false;
        for (int lane = 0; batch->rolling && lane < LANES && items[lane].index != NO_INDEX; lane++)
            batch->rolls |=
                job.island->contacts.items[items[lane].index].contact->rolling_friction > 0;
        for (int lane = 0; lane < LANES; lane++)
            load_lane(job, i, lane, &items[lane]);
        LANES_SELECT(contact_batch_prepare, job.island->machine.avx2)(batch, workspace);
    }
}

static struct anchor_impulse total_normal(const struct contact_batch *batch, int lane)
{
    dvec3 normal = vec8_get(&batch->normal, lane);
    struct anchor_impulse total = {.time_moment = vec_scale(normal, batch->time_moments[0][lane])};
    for (int i = 0; i < batch->points; i++)
        total.impulse = spatial_add_scaled(
            total.impulse,
            (struct spatial){normal, vec_cross(vec8_get(&batch->arm[i], lane), normal)},
            batch->point[i].row.total[lane]);
    return total;
}

static struct anchor_impulse total_friction(const struct contact_batch *batch, int lane)
{
    struct anchor_impulse total = {0};
    struct spatial *impulse = &total.impulse;
    for (int i = 0; i < 2; i++) {
        dvec3 tangent = vec8_get(&batch->tangents[i], lane);
        impulse->linear =
            vec_add_scaled(impulse->linear, tangent, batch->friction[i].row.total[lane]);
        total.time_moment =
            vec_add_scaled(total.time_moment, tangent, batch->time_moments[1 + i][lane]);
    }
    impulse->angular = vec_add_scaled(vec_cross(vec8_get(&batch->center, lane), impulse->linear),
                                      vec8_get(&batch->normal, lane),
                                      batch->friction[2].row.total[lane] * batch->lever[lane]);
    for (int axis = 0; batch->rolls && axis < 3; axis++)
        impulse->angular.at[axis] += batch->rolling[axis].row.total[lane];
    return total;
}

/* The points share the friction as they share the load. The twist holds the rest of its moment. */
static void store_forces(const struct contact_batch *batch, int lane,
                         struct contact_manifold *manifold, double per_second)
{
    double load = 0;
    for (int i = 0; i < manifold->count; i++)
        load += manifold->points[i].normal_force = batch->point[i].row.impulse[lane] * per_second;
    dvec3 friction = vec_zero();
    double per_load = load > 0 ? per_second / load : 0;
    for (int i = 0; i < 2; i++)
        friction = vec_add_scaled(friction, vec8_get(&batch->tangents[i], lane),
                                  batch->friction[i].row.impulse[lane] * per_load);
    dvec3 moment = vec_scale(vec8_get(&batch->center, lane), load);
    for (int i = 0; i < manifold->count; i++) {
        struct contact_point *point = &manifold->points[i];
        moment = vec_add_scaled(moment, vec8_get(&batch->arm[i], lane), -point->normal_force);
        point->friction = vec_scale(friction, point->normal_force);
        point->fresh = true;
        point->sliding = false;
    }
    manifold->twist =
        batch->friction[2].row.impulse[lane] * batch->lever[lane] * (float)per_second +
        (float)vec_dot(vec_cross(moment, friction), manifold->normal);
    manifold->slip = batch->slip[lane];
    manifold->approach = batch->approach[lane];
    for (int axis = 0; batch->rolls && axis < 3; axis++)
        manifold->rolling.at[axis] = batch->rolling[axis].row.impulse[lane] * per_second;
}

static void store_lane(struct substepping job, const struct contact_batch *batch, int lane,
                       const struct lane_item *item, struct row_sums *sums)
{
    const struct solver_island *island = job.island;
    const struct island_contact *edge = &island->contacts.items[item->index];
    const struct contact *contact = edge->contact;
    struct contact_manifold *manifold = &island_manifolds(island, contact)[item->manifold];
    double approach = scalar_max(manifold->approach, batch->approach[lane]);
    store_forces(batch, lane, manifold, 1 / (double)job.workspace->h);
    double per_size = 1 / accuracy_width(contact->size);
    sums->impact_rate = scalar_max(sums->impact_rate, approach * per_size);
    sums->sliding += batch->sliding_work[lane];
    sums->contact_loss_bound += batch->is_lossy[lane] * batch->loss_bound[lane];
    sums->stored += batch->stored[lane];
    solver_error_raise(&sums->error, island, edge->node, batch->depth[lane] * per_size, true);
    solver_error_raise(&sums->slip, island, edge->node, batch->creep[lane] * per_size, false);
    if (!island_is_anchor(island, edge->node[0]) && !island_is_anchor(island, edge->node[1]))
        return;
    sums->driven += substep_book_anchor(job, edge->node, total_normal(batch, lane), &sums->contact);
    sums->driven +=
        substep_book_anchor(job, edge->node, total_friction(batch, lane), &sums->friction);
}

void substep_store_contacts(struct substepping job, struct work_range span, struct row_sums *sums)
{
    struct substep_workspace *workspace = job.workspace;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &workspace->contact_batches.items[i];
        const struct lane_item *items = &workspace->contacts.lanes.items[LANES * i];
        prefetch_batch(job, i + 1);
        LANES_SELECT(contact_batch_finish, job.island->machine.avx2)(batch, workspace);
        for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++)
            store_lane(job, batch, lane, &items[lane], sums);
    }
}

void substep_total_contacts(struct substepping job)
{
    const struct substep_workspace *workspace = job.workspace;
    for (size_t i = 0; i < workspace->contacts.lanes.count; i++) {
        uint32_t index = workspace->contacts.lanes.items[i].index;
        if (index == NO_INDEX)
            continue;
        const struct contact_batch *batch = &workspace->contact_batches.items[i / LANES];
        struct contact *contact = job.island->contacts.items[index].contact;
        contact->impulse = vec_add(contact->impulse,
                                   vec_add(total_normal(batch, (int)(i % LANES)).impulse.linear,
                                           total_friction(batch, (int)(i % LANES)).impulse.linear));
    }
}

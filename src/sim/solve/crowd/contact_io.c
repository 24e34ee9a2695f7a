/* Moving patches into batches, and their results out again. */
#include "sim/solve/crowd/stages.h"
#include "sim/solve/overlap.h"

/* Of a contact's size: the most of an overlap that is pushed out in one step. */
static const double most_relief = 0.1;
/* Of one step's fall: what slips slower than this is held by static friction. */
static const double least_slip = 0.05;

static void load_anchors(struct world *world, const struct crowd_item *item,
                         const struct contact *contact, dvec3 apart)
{
    struct crowd *crowd = &world->constraints.crowd;
    for (int side = 0; side < 2; side++)
        if (item->slot[side] >= crowd->members.count)
            crowd_fill_anchor(crowd, item->slot[side], world_pace(world, contact->body[side]),
                              world->model->dynamics[contact->body[!side]].mass,
                              vec_size(apart) +
                                  world->model->colliders.items[contact->collider[0]].reach);
}

static void load_lane(struct world *world, struct contact_batch *batch, int lane,
                      const struct crowd_item *item)
{
    static const struct contact idle_contact = {.size = 1};
    static const struct patch idle_patch = {.normal.y = 1};
    const struct contact *contact = &idle_contact;
    const struct patch *patch = &idle_patch;
    double h = world->constraints.crowd.h, fall = 0, kept = 0;
    dvec3 apart = vec_zero(), drag = vec_zero();
    if (item->index != NO_INDEX) {
        contact = &world->contacts.list.items[item->index];
        patch = &world->contacts.patches.items[item->patch];
        apart = encounter_now(contact, &world->state.bodies).apart;
        load_anchors(world, item, contact, apart);
        kept = overlap_is_eased(world, contact) ? contact->sunk : 0;
        if (contact->static_friction > contact->friction)
            fall = (world->contacts.strides[contact->body[0]].slack +
                    world->contacts.strides[contact->body[1]].slack) /
                   world->constraints.h;
    }
    for (int i = 0; i < batch->points; i++) {
        static const struct contact_point missing = {.gap = NO_POINT};
        const struct contact_point *point = i < patch->count ? &patch->points[i] : &missing;
        vec8_set(&batch->arm[i], lane, point->arm);
        batch->point[i].start_gap[lane] = (float)(point->gap - kept);
        batch->point[i].row.impulse[lane] = (float)(point->push * h);
        drag = vec_add_scaled(drag, point->friction, h);
    }
    batch->slot[0][lane] = item->slot[0];
    batch->slot[1][lane] = item->slot[1];
    vec8_set(&batch->normal, lane, patch->normal);
    vec8_set(&batch->apart, lane, apart);
    vec8_set(&batch->drag, lane, drag);
    batch->size[lane] = (float)contact->size;
    batch->friction[lane] = (float)contact->friction;
    batch->static_friction[lane] = (float)contact->static_friction;
    batch->least_slip[lane] = (float)(least_slip * fall);
    if (batch->points > 1)
        batch->twist.row.impulse[lane] = (float)(patch->twist * h);
    if (!batch->rolls)
        return;
    batch->rolling_friction[lane] = (float)contact->rolling_friction;
    for (int axis = 0; axis < 3; axis++)
        batch->rolling[axis].row.impulse[lane] = (float)(patch->rolling.at[axis] * h);
}

/* A batch's contacts lie far apart, and waiting for each in turn would cost more than solving it.
 */
static void prefetch_batch(const struct world *world, size_t batch)
{
    const struct crowd_lanes *kind = &world->constraints.crowd.contacts;
    for (size_t i = LANES * batch; i < LANES * (batch + 1) && i < kind->lanes.count; i++) {
        const struct crowd_item *item = &kind->lanes.items[i];
        if (item->index == NO_INDEX)
            break;
        prefetch(&world->contacts.list.items[item->index], sizeof(struct contact));
        prefetch(&world->contacts.patches.items[item->patch],
                 offsetof(struct patch, points) + item->sort * sizeof(struct contact_point));
    }
}

void crowd_load_contacts(struct world *world, struct span_of_work span)
{
    struct crowd *crowd = &world->constraints.crowd;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &crowd->batches.items[i];
        const struct crowd_item *items = &crowd->contacts.lanes.items[LANES * i];
        prefetch_batch(world, i + 1);
        batch->points = 0;
        batch->rolls = false;
        for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++) {
            batch->points = items[lane].sort > batch->points ? items[lane].sort : batch->points;
            batch->rolls |= world->contacts.list.items[items[lane].index].rolling_friction > 0;
        }
        for (int lane = 0; lane < LANES; lane++)
            load_lane(world, batch, lane, &items[lane]);
        batch->most_push = batch->size * (float)(most_relief / world->constraints.h);
        LANES_SELECT(contact_batch_prepare, world->machine.avx2)(batch, crowd);
    }
}

/* Over the whole step, on the first body and about its centre. */
struct lane_totals {
    struct screw push, friction;
};

static struct lane_totals total_lane(const struct contact_batch *batch, int lane)
{
    struct lane_totals totals = {0};
    dvec3 normal = vec8_get(&batch->normal, lane);
    for (int i = 0; i < batch->points; i++)
        totals.push = screw_add_scaled(
            totals.push, (struct screw){normal, vec_cross(vec8_get(&batch->arm[i], lane), normal)},
            batch->point[i].row.total[lane]);
    for (int i = 0; i < 2; i++)
        totals.friction.linear =
            vec_add_scaled(totals.friction.linear, vec8_get(&batch->tangents[i], lane),
                           batch->tangent[i].row.total[lane]);
    dvec3 *turn = &totals.friction.angular;
    *turn = vec_cross(vec8_get(&batch->center, lane), totals.friction.linear);
    if (batch->points > 1)
        *turn = vec_add_scaled(*turn, normal, batch->twist.row.total[lane]);
    for (int axis = 0; batch->rolls && axis < 3; axis++)
        turn->at[axis] += batch->rolling[axis].row.total[lane];
    return totals;
}

/* The sub-steps have moved the gaps as contacts_follow would. Another thread may have another patch
 * of the contact, so only a lone one is carried. */
static void carry_gaps(const struct contact_batch *batch, int lane, struct contact *contact,
                       struct patch *patch)
{
    double least = INFINITY, touching = UNMOVED * contact->size;
    uint8_t touches = 0;
    for (int i = 0; i < patch->count; i++) {
        double gap = patch->points[i].gap +=
            batch->point[i].gap[lane] - batch->point[i].start_gap[lane];
        least = scalar_min(least, gap);
        touches += gap <= touching;
    }
    contact->least_gap = least;
    contact->touches = touches;
    contact->carried = true;
}

static void store_lane(const struct world *world, const struct contact_batch *batch, int lane,
                       const struct crowd_item *item, struct takings *takings)
{
    const struct crowd *crowd = &world->constraints.crowd;
    struct contact *contact = &world->contacts.list.items[item->index];
    struct patch *patch = &world->contacts.patches.items[item->patch];
    double per_second = 1 / (double)crowd->h, share = per_second / patch->count;
    dvec3 friction = vec_zero();
    for (int i = 0; i < 2; i++)
        friction = vec_add_scaled(friction, vec8_get(&batch->tangents[i], lane),
                                  batch->tangent[i].row.impulse[lane] * share);
    for (int i = 0; i < patch->count; i++) {
        patch->points[i].push = batch->point[i].row.impulse[lane] * per_second;
        patch->points[i].friction = friction;
        patch->points[i].fresh = true;
        takings->strain -= patch->points[i].push * scalar_min(batch->point[i].gap[lane], 0);
    }
    if (contact->patch_count == 1)
        carry_gaps(batch, lane, contact, patch);
    patch->twist = batch->points > 1 ? batch->twist.row.impulse[lane] * per_second : 0;
    for (int axis = 0; batch->rolls && axis < 3; axis++)
        patch->rolling.at[axis] = batch->rolling[axis].row.impulse[lane] * per_second;
    takings->friction.work += batch->friction_work[lane];

    int anchor = item->slot[1] >= crowd->members.count;
    if (item->slot[anchor] < crowd->members.count)
        return;
    struct lane_totals totals = total_lane(batch, lane);
    double dragged =
        crowd_book_anchor(world, contact->body, anchor, totals.friction, &takings->friction);
    takings->friction.work += dragged;
    takings->driven_work +=
        dragged + crowd_book_anchor(world, contact->body, anchor, totals.push, &takings->contact);
}

void crowd_store_contacts(const struct world *world, struct span_of_work span,
                          struct takings *takings)
{
    const struct crowd *crowd = &world->constraints.crowd;

    for (size_t i = span.first; i < span.end; i++) {
        const struct crowd_item *items = &crowd->contacts.lanes.items[LANES * i];
        prefetch_batch(world, i + 1);
        for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++)
            store_lane(world, &crowd->batches.items[i], lane, &items[lane], takings);
    }
}

void crowd_total_contacts(const struct world *world)
{
    const struct crowd *crowd = &world->constraints.crowd;
    for (size_t i = 0; i < crowd->contacts.lanes.count; i++) {
        if (crowd->contacts.lanes.items[i].index == NO_INDEX)
            continue;
        struct contact *contact = &world->contacts.list.items[crowd->contacts.lanes.items[i].index];
        struct lane_totals totals = total_lane(&crowd->batches.items[i / LANES], (int)(i % LANES));
        contact->impulse =
            vec_add(contact->impulse, vec_add(totals.push.linear, totals.friction.linear));
    }
}

#include "sim/dynamics/soft_sleep.h"

#include <string.h>

#include "sim/base/archive.h"
#include "sim/base/union_find.h"
#include "sim/dynamics/soft_graph.h"
#include "sim/joints/rows.h"

struct soft_sleep {
    uint32_t *cluster; /* by node of the soft graph: its cluster's root, the highest node in it */
    /* By soft body. */
    double *size;       /* m: the diagonal of the box around its rest shape */
    bool *driven;       /* an anchor that moves is near it or jointed to it, in this step */
    bool *awake;        /* valid at a root, as is the next */
    double *still;      /* s: the least of the cluster's timers */
    size_t first_touch; /* of this step, in the stepper's list */
    ARRAY_OF(struct touch) touches; /* of the sleepers, with the forces of a whole tick */
};

static double rest_size(const struct soft_body *soft)
{
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (const struct soft_particle *each = soft->particles; each < soft->particles + soft->count;
         each++) {
        low = vec_min(low, vec_sub(each->rest, vec_all(each->radius)));
        high = vec_max(high, vec_add(each->rest, vec_all(each->radius)));
    }
    return vec_length(vec_sub(high, low));
}

void soft_sleep_create(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct arena *arena = &stepper->arena;
    size_t count = model->settings.sleep ? model->soft_bodies.count : 0;
    struct soft_sleep *sleep = count ? ARENA_NEW(arena, struct soft_sleep, 1) : NULL;
    if (!sleep)
        return;
    stepper->sleep.soft = sleep;
    sleep->cluster = ARENA_NEW(arena, uint32_t, model->rigid_count + count);
    sleep->size = ARENA_NEW(arena, double, count);
    sleep->driven = ARENA_NEW(arena, bool, count);
    sleep->awake = ARENA_NEW(arena, bool, count);
    sleep->still = ARENA_NEW(arena, double, count);
    for (uint32_t i = 0; sleep->size && i < count; i++)
        sleep->size[i] = rest_size(model_soft(model, i));
}

void soft_sleep_archive(struct stepper *stepper, struct archive *archive)
{
    const struct model *model = stepper->model;
    struct soft_sleep *sleep = stepper->sleep.soft;
    if (!sleep)
        return;
    ARCHIVE_ALL(archive, stepper->constraints.soft_graph->boxes, model->soft_bodies.count);
    ARCHIVE_ARRAY(archive, &stepper->arena, sleep->touches);
    ARRAY_EACH(const struct touch, touch, sleep->touches)
        archive->failed |=
            touch->body[0] >= model->body_count || !model_owner(model, touch->body[1]);
}

static bool is_moving_anchor(const struct stepper *stepper, uint32_t body)
{
    return body != NO_INDEX && stepper->state.type[body] == BODY_KINEMATIC &&
           stepper->state.status[body] != STATUS_DISABLED &&
           !spatial_is_zero(stepper_mid_velocity(stepper, body));
}

static void drive(struct stepper *stepper, const struct soft_body *soft)
{
    stepper->sleep.soft->driven[soft->index] = true;
    sleep_wake(stepper, soft->first);
}

static void drive_overlapping(struct stepper *stepper, uint32_t body, struct bounds box)
{
    struct bvh_walk walk = bvh_walk(&stepper->constraints.soft_graph->tree, box);
    for (const struct soft_body *soft; (soft = soft_graph_next(stepper->model, &walk, body));)
        drive(stepper, soft);
}

/* The broad phase still has the box that a disturbed collider had before. A plane has none, and
 * counts as near to everything. */
static void drive_near(struct stepper *stepper, uint32_t index)
{
    const struct model *model = stepper->model;
    const struct contacts *contacts = &stepper->contacts;
    const struct collider *collider = &model->colliders.items[index];
    uint32_t body = collider->body;
    if (collider->geometry->kind == GEOMETRY_PLANE) {
        drive_overlapping(stepper, body, stepper->constraints.soft_graph->tree.nodes->bounds);
        return;
    }
    if (contacts->disturbed[body])
        drive_overlapping(stepper, body, contacts->broad_phase.boxes[index]);
    drive_overlapping(stepper, body,
                      sweep_bound(model, &stepper->state.bodies, collider,
                                  sweep_of(contacts->displacements[body])));
}

void soft_sleep_wake_disturbed(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    memset(stepper->sleep.soft->driven, 0, model->soft_bodies.count * sizeof(bool));
    for (uint32_t i = 0; i < model->colliders.count; i++) {
        uint32_t body = model->colliders.items[i].body;
        if (stepper->contacts.disturbed[body] || is_moving_anchor(stepper, body))
            drive_near(stepper, i);
    }
    for (uint32_t i = 0; i < model->joints.count; i++) {
        uint32_t ends[] = {stepper->state.joints[i]->a, stepper->state.joints[i]->b};
        for (int side = 0; side < 2; side++) {
            const struct soft_body *soft = model_owner(model, ends[side]);
            uint32_t other = ends[!side];
            if (soft && other != NO_INDEX &&
                (stepper->contacts.disturbed[other] ||
                 (is_moving_anchor(stepper, other) && joint_holds(&stepper->state, i))))
                drive(stepper, soft);
        }
    }
}

static uint32_t count_nodes(const struct model *model)
{
    return model->rigid_count + (uint32_t)model->soft_bodies.count;
}

static void join(uint32_t *parent, uint32_t a, uint32_t b)
{
    a = union_find_root(parent, a);
    b = union_find_root(parent, b);
    parent[a < b ? a : b] = a < b ? b : a;
}

static void find_clusters(const struct stepper *stepper)
{
    const struct islands *islands = &stepper->constraints.islands;
    uint32_t *cluster = stepper->sleep.soft->cluster, count = count_nodes(stepper->model);
    for (uint32_t node = 0; node < count; node++)
        cluster[node] = node;
    ARRAY_EACH(const struct soft_link, link, stepper->constraints.soft_graph->links)
        join(cluster, link->soft, link->other);
    ARRAY_EACH(const struct island, island, islands->list)
        for (uint32_t i = 1; i < island->bodies.count; i++)
            join(cluster, island_body(islands, island, 0), island_body(islands, island, i));
    for (uint32_t node = count; node-- > 0;)
        cluster[node] = cluster[cluster[node]];
}

/* The soft body at the root of a node's cluster, or NO_INDEX if it is in none. */
static uint32_t root_of(const struct stepper *stepper, uint32_t node)
{
    uint32_t root = stepper->sleep.soft->cluster[node], first = stepper->model->rigid_count;
    return root < first ? NO_INDEX : root - first;
}

static bool node_sleeps(const struct stepper *stepper, uint32_t node)
{
    return node < stepper->model->rigid_count
               ? stepper->state.status[node] == STATUS_ASLEEP
               : sleep_has_come(stepper, soft_graph_body(stepper->model, node));
}

bool soft_sleep_wake_clusters(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct soft_sleep *sleep = stepper->sleep.soft;
    uint32_t sleepers = stepper->sleep.count;
    sleep->first_touch = stepper->touches.list.count;
    if (sleepers == 0)
        return false;
    find_clusters(stepper);
    memset(sleep->awake, 0, model->soft_bodies.count * sizeof *sleep->awake);
    for (uint32_t node = 0; node < count_nodes(model); node++)
        if (root_of(stepper, node) != NO_INDEX)
            sleep->awake[root_of(stepper, node)] |= !node_sleeps(stepper, node);
    for (uint32_t node = 0; node < count_nodes(model); node++)
        if (root_of(stepper, node) != NO_INDEX && sleep->awake[root_of(stepper, node)] &&
            node_sleeps(stepper, node))
            sleep_wake(stepper, soft_graph_body(model, node));
    return stepper->sleep.count < sleepers;
}

/* A body that is disabled is not still, or it would wake with a timer that has run out. */
static bool soft_stays_in_place(struct stepper *stepper, const struct soft_body *soft)
{
    const dvec3 *from = stepper->constraints.start.position, *to = stepper->state.bodies.position;
    double allowed =
        stepper->sleep.soft->size[soft->index] * stepper->model->settings.solver.accuracy;
    bool timing = stepper->sleep.still[soft->first] > 0, enabled = false;
    for (uint32_t body = soft->first; body < soft->first + soft->count; body++) {
        dvec3 *drift = &stepper->sleep.drift[body].linear;
        *drift = vec_add_scaled(vec_sub(to[body], from[body]), *drift, timing);
        if (!(vec_length_squared(*drift) <= scalar_square(allowed)))
            return false;
        enabled |= stepper->state.status[body] != STATUS_DISABLED;
    }
    return enabled;
}

/* A point mass has no size, so it is judged by that of a soft body in its cluster. */
static bool node_is_still(struct stepper *stepper, uint32_t node)
{
    const struct model *model = stepper->model;
    const struct soft_sleep *sleep = stepper->sleep.soft;
    const struct islands *islands = &stepper->constraints.islands;
    if (node >= model->rigid_count)
        return !sleep->driven[node - model->rigid_count] &&
               soft_stays_in_place(stepper, model_soft(model, node - model->rigid_count));
    if (islands->island[node] != NO_INDEX && islands->list.items[islands->island[node]].driven)
        return false;
    double size = 2 * model->dynamics[node].gyration;
    return sleep_stays_in_place(stepper, node,
                                size > 0 ? size : sleep->size[root_of(stepper, node)]);
}

static bool is_timed(const struct stepper *stepper, uint32_t node)
{
    return root_of(stepper, node) != NO_INDEX && !node_sleeps(stepper, node);
}

void soft_sleep_time_clusters(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct soft_sleep *sleep = stepper->sleep.soft;
    double *timers = stepper->sleep.still;
    find_clusters(stepper);
    for (uint32_t i = 0; i < model->soft_bodies.count; i++)
        sleep->still[i] = INFINITY;
    for (uint32_t node = 0; node < count_nodes(model); node++) {
        if (!is_timed(stepper, node))
            continue;
        uint32_t body = soft_graph_body(model, node);
        double *least = &sleep->still[root_of(stepper, node)];
        *least = scalar_min(*least, sleep_next_timer(stepper, body, node_is_still(stepper, node)));
    }
    for (uint32_t node = 0; node < count_nodes(model); node++)
        if (is_timed(stepper, node))
            timers[soft_graph_body(model, node)] = sleep->still[root_of(stepper, node)];
}

bool soft_sleep_has_timed(const struct stepper *stepper, uint32_t body)
{
    return root_of(stepper, body) != NO_INDEX;
}

static bool touches_sleeper(const struct stepper *stepper, const struct touch *touch)
{
    return model_owner(stepper->model, touch->body[1]) &&
           stepper->state.status[touch->body[1]] == STATUS_ASLEEP;
}

static void remove_touches(const struct stepper *stepper, struct touch *touches, size_t first,
                           size_t *count, bool of_sleepers)
{
    size_t kept = first;
    for (size_t i = first; i < *count; i++)
        if (touches_sleeper(stepper, &touches[i]) != of_sleepers)
            touches[kept++] = touches[i];
    *count = kept;
}

static struct touch scaled(struct touch touch, double factor)
{
    touch.force = vec_scale(touch.force, factor);
    return touch;
}

void soft_sleep_report_touches(struct stepper *stepper)
{
    struct soft_sleep *sleep = stepper->sleep.soft;
    struct touches *tick = &stepper->touches;
    double share = stepper->constraints.step.length / stepper->model->settings.dt;
    remove_touches(stepper, sleep->touches.items, 0, &sleep->touches.count, false);
    remove_touches(stepper, tick->list.items, sleep->first_touch, &tick->list.count, true);
    size_t end = tick->list.count;
    ARRAY_EACH(const struct touch, touch, sleep->touches)
        ARRAY_APPEND(&stepper->arena, tick->list, scaled(*touch, share));
    for (size_t i = sleep->first_touch; i < end; i++) {
        struct touch touch = tick->list.items[i];
        if (model_owner(stepper->model, touch.body[1]) && sleep_has_come(stepper, touch.body[1]))
            ARRAY_APPEND(&stepper->arena, sleep->touches, scaled(touch, 1 / share));
    }
}

#include "sim/dynamics/constraint_graph.h"

#include <assert.h>
#include <string.h>

#include "sim/base/union_find.h"
#include "sim/dynamics/stepper.h"

void islands_create(struct stepper *stepper)
{
    struct islands *islands = &stepper->constraints.islands;
    uint32_t count = stepper->model->body_count;
    islands->island = ARENA_NEW(&stepper->arena, uint32_t, count);
    islands->node = ARENA_NEW(&stepper->arena, uint32_t, count);
    if (islands->island)
        memset(islands->island, 0xff, count * sizeof(uint32_t));
}

void islands_list_joints(struct stepper *stepper)
{
    struct islands *islands = &stepper->constraints.islands;
    islands->solved.count = 0;
    for (uint32_t i = 0; i < stepper->model->joints.count; i++)
        if (joint_is_solved(stepper, i))
            ARRAY_APPEND(&stepper->arena, islands->solved, i);
}

#define ENDS_OF_JOINT(stepper, index)                                                              \
    ((const uint32_t[]){(stepper)->state.joints[index]->a, (stepper)->state.joints[index]->b})

static inline void join(struct stepper *stepper, const uint32_t ends[2])
{
    uint32_t *parent = stepper->constraints.islands.node, roots[2], count = 0;
    for (int end = 0; end < 2; end++) {
        if (!stepper_can_push(stepper, ends[end]))
            continue;
        if (parent[ends[end]] == NO_INDEX)
            parent[ends[end]] = ends[end];
        roots[count++] = union_find_root(parent, ends[end]);
    }
    if (count == 2)
        parent[roots[roots[0] < roots[1]]] = roots[roots[0] >= roots[1]];
}

/* A gear's row acts on all the ends of its two joints. */
static void join_gear(struct stepper *stepper, const struct gear *gear)
{
    uint32_t own = stepper_can_push(stepper, gear->joint.a) ? gear->joint.a : gear->joint.b;
    for (int i = 0; i < 4; i++)
        join(stepper, (uint32_t[]){own, ENDS_OF_JOINT(stepper, gear->coupled[i / 2])[i % 2]});
}

static bool number_islands(struct stepper *stepper)
{
    struct islands *islands = &stepper->constraints.islands;
    const uint32_t *parent = islands->node;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        islands->island[body] = NO_INDEX;
        if (parent[body] == NO_INDEX)
            continue;
        assert(parent[body] <= body);
        if (parent[body] != body) {
            islands->island[body] = islands->island[parent[body]];
        } else {
            islands->island[body] = (uint32_t)islands->list.count;
            if (!ARRAY_APPEND(&stepper->arena, islands->list, (struct island){0}))
                return false;
        }
        struct island *island = &islands->list.items[islands->island[body]];
        island->bodies.count++;
        island->awake |= stepper->state.status[body] == STATUS_AWAKE;
    }
    return true;
}

/* The island that has both ends, or one end and an anchor for the other; or NULL. */
static inline struct island *island_between(const struct stepper *stepper, const uint32_t ends[2])
{
    const struct islands *islands = &stepper->constraints.islands;
    if (state_pair_waits(&stepper->state, ends[0], ends[1]))
        return NULL;
    uint32_t a = island_of(islands, ends[0]), b = island_of(islands, ends[1]);
    uint32_t index = a == b                                                 ? a
                     : b == NO_INDEX && !stepper_can_push(stepper, ends[1]) ? a
                     : a == NO_INDEX && !stepper_can_push(stepper, ends[0]) ? b
                                                                            : NO_INDEX;
    return index == NO_INDEX ? NULL : &islands->list.items[index];
}

static inline void note_anchor(const struct stepper *stepper, struct island *island,
                               const uint32_t ends[2])
{
    for (int end = 0; end < 2; end++)
        if (ends[end] != NO_INDEX && stepper->state.type[ends[end]] == BODY_KINEMATIC &&
            !spatial_is_zero(stepper_mid_velocity(stepper, ends[end])))
            island->driven = island->awake = true;
}

/* Gives a counted slice its offset, and empties it for filling. */
static void reserve_slice(struct slice *slice, uint32_t *next)
{
    slice->first = *next;
    *next += slice->count;
    slice->count = 0;
}

static bool reserve_lists(struct stepper *stepper)
{
    struct islands *islands = &stepper->constraints.islands;
    ARRAY_EACH(struct graph_edge, edge, islands->edges) {
        struct island *island = island_between(stepper, edge->body);
        assert(island || !edge->linked ||
               state_pair_waits(&stepper->state, edge->body[0], edge->body[1]));
        if (!island)
            continue;
        edge->island = (uint32_t)(island - islands->list.items);
        island->contacts.count++;
        if (edge->linked)
            note_anchor(stepper, island, edge->body);
    }
    ARRAY_EACH(const uint32_t, joint, islands->solved) {
        struct island *island = island_between(stepper, ENDS_OF_JOINT(stepper, *joint));
        assert(island);
        island->joints.count++;
        note_anchor(stepper, island, ENDS_OF_JOINT(stepper, *joint));
    }
    uint32_t bodies = 0, contacts = 0, joints = 0;
    ARRAY_EACH(struct island, island, islands->list) {
        reserve_slice(&island->bodies, &bodies);
        reserve_slice(&island->contacts, &contacts);
        reserve_slice(&island->joints, &joints);
    }
    return ARRAY_RESIZE(&stepper->arena, islands->bodies, bodies) &&
           ARRAY_RESIZE(&stepper->arena, islands->contacts, contacts) &&
           ARRAY_RESIZE(&stepper->arena, islands->joints, joints);
}

static void fill_lists(struct stepper *stepper)
{
    struct islands *islands = &stepper->constraints.islands;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        if (islands->island[body] == NO_INDEX)
            continue;
        struct island *island = &islands->list.items[islands->island[body]];
        assert(island->bodies.first + island->bodies.count < islands->bodies.count);
        islands->node[body] = island->bodies.count;
        islands->bodies.items[island->bodies.first + island->bodies.count++] = body;
        if (island->awake && stepper->state.status[body] == STATUS_ASLEEP)
            sleep_wake(stepper, body);
    }
    for (uint32_t i = 0; i < islands->edges.count; i++) {
        if (islands->edges.items[i].island == NO_INDEX)
            continue;
        struct slice *slice = &islands->list.items[islands->edges.items[i].island].contacts;
        islands->contacts.items[slice->first + slice->count++] = i;
    }
    ARRAY_EACH(const uint32_t, joint, islands->solved) {
        struct slice *slice = &island_between(stepper, ENDS_OF_JOINT(stepper, *joint))->joints;
        islands->joints.items[slice->first + slice->count++] = *joint;
    }
}

static void read_edges(void *context, struct work_range span)
{
    const struct stepper *stepper = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct contact *contact = &stepper->contacts.list.items[i];
        stepper->constraints.islands.edges.items[i] =
            (struct graph_edge){{contact->body[0], contact->body[1]}, NO_INDEX, contact->linked};
    }
}

void islands_build(struct stepper *stepper)
{
    struct islands *islands = &stepper->constraints.islands;
    islands->list.count = islands->awake_count = 0;
    memset(islands->node, 0xff, stepper->model->rigid_count * sizeof(uint32_t));
    ARRAY_EACH(const uint32_t, joint, islands->solved) {
        join(stepper, ENDS_OF_JOINT(stepper, *joint));
        if (joint_as_gear(stepper->state.joints[*joint]))
            join_gear(stepper, joint_as_gear(stepper->state.joints[*joint]));
    }
    if (ARRAY_RESIZE(&stepper->arena, islands->edges, stepper->contacts.list.count))
        parallel_parts(stepper->machine.threads, islands->edges.count, read_edges, stepper);
    ARRAY_EACH(const struct graph_edge, edge, islands->edges)
        if (edge->linked)
            join(stepper, edge->body);
    if (stepper->arena.failed || !number_islands(stepper) || !reserve_lists(stepper)) {
        islands->list.count = 0;
        memset(islands->island, 0xff, stepper->model->rigid_count * sizeof(uint32_t));
        return;
    }
    fill_lists(stepper);
    ARRAY_EACH(const struct island, island, islands->list)
        islands->awake_count += island->awake;
}

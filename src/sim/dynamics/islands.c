#include "sim/dynamics/islands.h"

#include <assert.h>
#include <string.h>

#include "sim/world/world.h"

void islands_create(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    uint32_t count = world->model->body_count;
    islands->island = ARENA_NEW(&world->arena, uint32_t, count);
    islands->node = ARENA_NEW(&world->arena, uint32_t, count);
    if (islands->island)
        memset(islands->island, 0xff, count * sizeof(uint32_t));
}

void islands_list_joints(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    islands->solved.count = 0;
    for (uint32_t i = 0; i < world->model->joints.count; i++)
        if (joint_is_solved(world, i))
            ARRAY_APPEND(&world->arena, islands->solved, i);
}

#define ENDS_OF_JOINT(world, index)                                                                \
    ((const uint32_t[]){(world)->state.joints[index]->a, (world)->state.joints[index]->b})

/* While islands are being joined, `node` leads toward the least body of each. */
static uint32_t find_root(uint32_t *parent, uint32_t body)
{
    while (parent[body] != body)
        body = parent[body] = parent[parent[body]];
    return body;
}

static inline void join(struct world *world, const uint32_t ends[2])
{
    uint32_t *parent = world->constraints.islands.node, roots[2], count = 0;
    for (int end = 0; end < 2; end++) {
        if (!world_can_push(world, ends[end]))
            continue;
        if (parent[ends[end]] == NO_INDEX)
            parent[ends[end]] = ends[end];
        roots[count++] = find_root(parent, ends[end]);
    }
    if (count == 2)
        parent[roots[roots[0] < roots[1]]] = roots[roots[0] >= roots[1]];
}

static bool number_islands(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    const uint32_t *parent = islands->node;
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        islands->island[body] = NO_INDEX;
        if (parent[body] == NO_INDEX)
            continue;
        assert(parent[body] <= body);
        if (parent[body] != body) {
            islands->island[body] = islands->island[parent[body]];
        } else {
            islands->island[body] = (uint32_t)islands->list.count;
            if (!ARRAY_APPEND(&world->arena, islands->list, (struct island){0}))
                return false;
        }
        struct island *island = &islands->list.items[islands->island[body]];
        island->bodies.count++;
        island->awake |= world->state.status[body] == STATUS_AWAKE;
    }
    return true;
}

/* The island that has both ends, or one end and an anchor for the other; or NULL. */
static inline struct island *island_between(const struct world *world, const uint32_t ends[2])
{
    const struct islands *islands = &world->constraints.islands;
    if (state_pair_waits(&world->state, ends[0], ends[1]))
        return NULL;
    uint32_t a = island_of(islands, ends[0]), b = island_of(islands, ends[1]);
    uint32_t index = a == b                                             ? a
                     : b == NO_INDEX && !world_can_push(world, ends[1]) ? a
                     : a == NO_INDEX && !world_can_push(world, ends[0]) ? b
                                                                        : NO_INDEX;
    return index == NO_INDEX ? NULL : &islands->list.items[index];
}

static inline void note_anchor(const struct world *world, struct island *island,
                               const uint32_t ends[2])
{
    for (int end = 0; end < 2; end++)
        if (ends[end] != NO_INDEX && world->state.type[ends[end]] == BODY_KINEMATIC &&
            !screw_is_zero(world_pace(world, ends[end])))
            island->driven = island->awake = true;
}

static void open_slice(struct slice *slice, uint32_t *next)
{
    slice->first = *next;
    *next += slice->count;
    slice->count = 0;
}

static bool open_lists(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    ARRAY_EACH(const struct contact, contact, world->contacts.list) {
        struct island *island = island_between(world, contact->body);
        assert(island || !contact->linked ||
               state_pair_waits(&world->state, contact->body[0], contact->body[1]));
        if (island)
            island->contacts.count++;
        if (island && contact->linked)
            note_anchor(world, island, contact->body);
    }
    ARRAY_EACH(const uint32_t, joint, islands->solved) {
        struct island *island = island_between(world, ENDS_OF_JOINT(world, *joint));
        assert(island);
        island->joints.count++;
        note_anchor(world, island, ENDS_OF_JOINT(world, *joint));
    }
    uint32_t bodies = 0, contacts = 0, joints = 0;
    ARRAY_EACH(struct island, island, islands->list) {
        open_slice(&island->bodies, &bodies);
        open_slice(&island->contacts, &contacts);
        open_slice(&island->joints, &joints);
    }
    return ARRAY_RESIZE(&world->arena, islands->bodies, bodies) &&
           ARRAY_RESIZE(&world->arena, islands->contacts, contacts) &&
           ARRAY_RESIZE(&world->arena, islands->joints, joints);
}

static void fill_lists(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        if (islands->island[body] == NO_INDEX)
            continue;
        struct island *island = &islands->list.items[islands->island[body]];
        islands->node[body] = island->bodies.count;
        islands->bodies.items[island->bodies.first + island->bodies.count++] = body;
        if (island->awake && world->state.status[body] == STATUS_ASLEEP)
            sleep_wake(world, body);
    }
    ARRAY_EACH(const struct contact, contact, world->contacts.list) {
        struct island *island = island_between(world, contact->body);
        if (island)
            islands->contacts.items[island->contacts.first + island->contacts.count++] =
                (uint32_t)(contact - world->contacts.list.items);
    }
    ARRAY_EACH(const uint32_t, joint, islands->solved) {
        struct slice *slice = &island_between(world, ENDS_OF_JOINT(world, *joint))->joints;
        islands->joints.items[slice->first + slice->count++] = *joint;
    }
}

void islands_build(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    islands->list.count = islands->awake_count = 0;
    memset(islands->node, 0xff, world->model->rigid_count * sizeof(uint32_t));
    ARRAY_EACH(const uint32_t, joint, islands->solved)
        join(world, ENDS_OF_JOINT(world, *joint));
    ARRAY_EACH(const struct contact, contact, world->contacts.list)
        if (contact->linked)
            join(world, contact->body);
    if (world->arena.failed || !number_islands(world) || !open_lists(world)) {
        islands->list.count = 0;
        memset(islands->island, 0xff, world->model->rigid_count * sizeof(uint32_t));
        return;
    }
    fill_lists(world);
    ARRAY_EACH(const struct island, island, islands->list)
        islands->awake_count += island->awake;
}

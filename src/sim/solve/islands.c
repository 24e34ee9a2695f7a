#include "sim/solve/islands.h"

#include <string.h>

#include "sim/world.h"

/* In products of blocks. An island that is a crowd must get well under the budget to leave. */
static const double exact_budget = 2000, cost_of_patch = 10, share_to_leave = 0.6;
/* A chain or a tree of joints costs less than this for each, and so is exact at any length. */
static const double budget_of_joint = 16;
/* A crowd that may have thinned is weighed again after this many ticks. */
enum { TICKS_BETWEEN_WEIGHINGS = 32 };

void islands_create(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    uint32_t count = world->model->body_count;
    islands->island = ARENA_NEW(&world->arena, uint32_t, count);
    islands->node = ARENA_NEW(&world->arena, uint32_t, count);
    islands->crowded = ARENA_NEW(&world->arena, bool, count);
}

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
    uint32_t *parent = islands->node;
    islands->list.count = 0;
    for (uint32_t body = 0; body < world->model->body_count; body++) {
        islands->island[body] = NO_INDEX;
        if (parent[body] == NO_INDEX)
            continue;
        if (parent[body] != body) {
            islands->island[body] = islands->island[parent[body]];
        } else {
            islands->island[body] = (uint32_t)islands->list.count;
            if (!ARRAY_APPEND(&world->arena, islands->list, (struct island){0}))
                return false;
        }
        struct island *island = &islands->list.items[islands->island[body]];
        island->bodies.count++;
        island->locks |= world->model->dynamics[body].locks;
    }
    return true;
}

static inline void note_anchor(struct world *world, struct island *island, const uint32_t ends[2])
{
    struct islands *islands = &world->constraints.islands;
    for (int end = 0; end < 2; end++) {
        if (island_of(islands, ends[end]) != NO_INDEX)
            continue;
        island->anchored = true;
        if (ends[end] != NO_INDEX)
            ARRAY_APPEND(&world->arena, islands->anchors,
                         ((struct anchor){(uint32_t)(island - islands->list.items), ends[end]}));
    }
}

#define ENDS_OF_JOINT(world, index)                                                                \
    ((const uint32_t[]){(world)->state.joints[index]->a, (world)->state.joints[index]->b})

static void open_slice(struct slice *slice, uint32_t *next)
{
    slice->first = *next;
    *next += slice->count;
    slice->count = 0;
}

static bool fill_lists(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    islands->anchors.count = 0;
    ARRAY_EACH(const struct bond, bond, world->constraints.live) {
        struct island *island = island_between(islands, bond->body);
        island->contacts.count++;
        island->patch_count += bond->patch_count;
        note_anchor(world, island, bond->body);
    }
    ARRAY_EACH(const struct bond, bond, world->constraints.solved) {
        struct island *island = island_between(islands, bond->body);
        island->joints.count++;
        note_anchor(world, island, bond->body);
    }
    uint32_t bodies = 0, contacts = 0, joints = 0;
    ARRAY_EACH(struct island, island, islands->list) {
        open_slice(&island->bodies, &bodies);
        open_slice(&island->contacts, &contacts);
        open_slice(&island->joints, &joints);
    }
    if (!ARRAY_RESIZE(&world->arena, islands->bodies, bodies) ||
        !ARRAY_RESIZE(&world->arena, islands->contacts, contacts) ||
        !ARRAY_RESIZE(&world->arena, islands->joints, joints))
        return false;

    for (uint32_t body = 0; body < world->model->body_count; body++) {
        if (islands->island[body] == NO_INDEX)
            continue;
        struct slice *slice = &islands->list.items[islands->island[body]].bodies;
        islands->node[body] = slice->count;
        islands->bodies.items[slice->first + slice->count++] = body;
    }
    ARRAY_EACH(const struct bond, bond, world->constraints.live) {
        struct slice *slice = &island_between(islands, bond->body)->contacts;
        islands->contacts.items[slice->first + slice->count++] = bond->index;
    }
    ARRAY_EACH(const struct bond, bond, world->constraints.solved) {
        struct slice *slice = &island_between(islands, bond->body)->joints;
        islands->joints.items[slice->first + slice->count++] = bond->index;
    }
    return true;
}

static bool connect(const struct world *world, struct cholesky *matrix, const uint32_t ends[2])
{
    uint32_t a = world_node(world, ends[0]), b = world_node(world, ends[1]);
    return a == NO_INDEX || b == NO_INDEX || cholesky_connect(matrix, a, b);
}

static bool factorisation_fits(struct world *world, const struct island *island, double budget)
{
    struct cholesky *matrix = &world->constraints.benches[0].system.matrix;
    bool fits = cholesky_begin(matrix, island->bodies.count);
    for (uint32_t i = 0; fits && i < island->contacts.count; i++)
        fits = connect(world, matrix, island_contact(world, island, i)->body);
    for (uint32_t i = 0; fits && i < island->joints.count; i++)
        fits = connect(world, matrix, ENDS_OF_JOINT(world, island_joint(world, island, i)));
    return fits && isfinite(cholesky_analyse(matrix, budget));
}

static bool is_crowded(struct world *world, const struct island *island)
{
    const struct islands *islands = &world->constraints.islands;
    uint32_t veterans = 0;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        veterans += islands->crowded[island_body(world, island, i)];
    double count = island->bodies.count;
    bool was_crowded = 2 * veterans > count;
    double budget = (exact_budget + budget_of_joint * island->joints.count) *
                        (was_crowded ? share_to_leave : 1) -
                    cost_of_patch * island->patch_count;

    if (count * count * count <= budget) /* even if it were dense */
        return false;
    if (count > budget || (was_crowded && world->state.tick % TICKS_BETWEEN_WEIGHINGS != 0))
        return true;
    return !factorisation_fits(world, island, budget);
}

/* Each of these two returns whether its list may have changed. */
static bool list_joints(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    if (constraints->islands.disturbances == world->contacts.disturbances)
        return false;
    constraints->islands.disturbances = world->contacts.disturbances;
    constraints->solved.count = 0;
    for (uint32_t i = 0; i < world->model->joints.count; i++) {
        const struct joint *joint = world->state.joints[i];
        if (link_is_solved(world, i))
            ARRAY_APPEND(
                &world->arena, constraints->solved,
                ((struct bond){i, {joint->a, joint->b}, .sorts = crowd_joint_sort(joint)}));
    }
    return true;
}

static bool list_contacts(struct world *world)
{
    const struct contacts *contacts = &world->contacts;
    size_t count = 0;
    ARRAY_EACH(const struct contact_tally, tally, contacts->tallies)
        count += tally->live;
    bool changed = count != world->constraints.live.count;
    if (!ARRAY_RESIZE(&world->arena, world->constraints.live, count))
        return true;
    struct bond *to = world->constraints.live.items;
    for (size_t block = 0; count > 0 && block < contacts->tallies.count; block++) {
        const struct bond *from = &contacts->bonds.items[block * CONTACT_GRAIN];
        size_t live = contacts->tallies.items[block].live;
        changed = changed || memcmp(to, from, live * sizeof *to) != 0;
        if (changed)
            memcpy(to, from, live * sizeof *to);
        to += live;
    }
    return changed;
}

static bool group(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    memset(constraints->islands.node, 0xff, world->model->body_count * sizeof(uint32_t));
    ARRAY_EACH(const struct bond, bond, constraints->solved)
        join(world, bond->body);
    ARRAY_EACH(const struct bond, bond, constraints->live)
        join(world, bond->body);
    return number_islands(world) && fill_lists(world);
}

static void find_stirred(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    ARRAY_EACH(struct island, island, islands->list) {
        island->driven = island->stirred = false;
        for (uint32_t i = 0; i < island->bodies.count && !island->stirred; i++)
            island->stirred = world->state.status[island_body(world, island, i)] == STATUS_AWAKE;
    }
    ARRAY_EACH(const struct anchor, anchor, islands->anchors) {
        const struct stride *stride = &world->contacts.strides[anchor->body];
        struct island *island = &islands->list.items[anchor->island];
        if (!vec_is_zero(stride->shift) || stride->angle > 0)
            island->driven = island->stirred = true;
    }
}

/* Wakes and lists the islands that are stirred. Returns whether any is solved in another way. */
static bool choose_solvers(struct world *world)
{
    struct islands *islands = &world->constraints.islands;
    bool changed = false;
    uint32_t slots = 0;
    for (uint32_t index = 0; index < islands->list.count; index++) {
        struct island *island = &islands->list.items[index];
        bool was_crowded = island->crowded;
        island->crowded = island->stirred && is_crowded(world, island);
        changed |= island->crowded != was_crowded;
        island->first_slot = island->crowded ? slots : NO_INDEX;
        slots += island->crowded ? island->bodies.count : 0;
        if (!island->stirred)
            continue;
        for (uint32_t i = 0; i < island->bodies.count; i++) {
            islands->crowded[island_body(world, island, i)] = island->crowded;
            if (world->state.status[island_body(world, island, i)] == STATUS_ASLEEP)
                sleep_wake(world, island_body(world, island, i));
        }
        if (island->crowded)
            ARRAY_APPEND(&world->arena, islands->crowds, index);
        else
            ARRAY_APPEND(&world->arena, islands->exact, index);
    }
    return changed;
}

void islands_build(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    struct islands *islands = &constraints->islands;
    islands->exact.count = islands->crowds.count = 0;
    bool changed = list_joints(world);
    changed |= list_contacts(world);
    if (world->arena.failed || (changed && !group(world))) {
        islands->list.count = constraints->live.count = 0;
        return;
    }
    find_stirred(world);
    changed |= choose_solvers(world);
    islands->edition += changed;
    ARRAY_EACH(struct bond, bond, constraints->live) {
        const struct island *island = island_between(islands, bond->body);
        if (island->stirred && bond->crowded != island->crowded)
            bond->crowded = world->contacts.list.items[bond->index].crowded = island->crowded;
    }
}

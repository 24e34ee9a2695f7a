/* Graph colouring of an island's constraints, and the packing of each colour into batches. */
#include <assert.h>
#include <string.h>

#include "sim/solver/substep/stages.h"

/* Greedy colouring: the lowest colour that neither body has yet. Anchors take none. */
static uint8_t take_colour(struct substep_workspace *workspace, const uint32_t node[2])
{
    uint32_t *taken = workspace->colours_taken.items, both = 0;
    for (int side = 0; side < 2; side++)
        both = node[side] < workspace->body_count ? both | taken[node[side]] : both;
    int colour = __builtin_ctz(~both | 1U << COLOURS);
    for (int side = 0; side < 2; side++)
        if (node[side] < workspace->body_count)
            taken[node[side]] |= 1U << colour;
    return (uint8_t)colour;
}

/* Within a colour, runs of consecutive items stay together, for locality. Within a run the items
 * are sorted by size class, so that few lanes idle, and the order alternates from run to run. */
enum { SIZE_CLASSES = MAX_POINTS, MAX_RUNS = 32, MIN_RUN_BITS = 10 };

static uint32_t bin_of(const struct lane_item *item, size_t place, int bits)
{
    assert(item->size_class >= 1 && item->size_class <= SIZE_CLASSES);
    uint32_t run = (uint32_t)(place >> bits);
    return run * SIZE_CLASSES +
           (run % 2 ? item->size_class - 1U : SIZE_CLASSES - (uint32_t)item->size_class);
}

/* An item with no colour has a batch to itself. */
static uint32_t lanes_of(const struct lane_item *item)
{
    return item->colour == COLOURS ? LANES : 1;
}

static bool fill_lanes(struct arena *arena, struct lane_items *kind)
{
    const struct lane_item *items = kind->items.items;
    int bits = MIN_RUN_BITS;
    while (kind->items.count >> bits >= MAX_RUNS)
        bits++;
    size_t bins = SIZE_CLASSES * ((kind->items.count >> bits) + 1);
    uint32_t next[(COLOURS + 1) * MAX_RUNS * SIZE_CLASSES], lanes = 0;
    memset(next, 0, (COLOURS + 1) * bins * sizeof *next);
    for (size_t i = 0; i < kind->items.count; i++)
        next[items[i].colour * bins + bin_of(&items[i], i, bits)] += lanes_of(&items[i]);
    for (size_t colour = 0; colour <= COLOURS; colour++) {
        kind->colour_start[colour] = lanes / LANES;
        for (size_t bin = colour * bins; bin < (colour + 1) * bins; bin++) {
            uint32_t count = next[bin];
            next[bin] = lanes;
            lanes += count;
        }
        lanes = (lanes + LANES - 1) / LANES * LANES;
    }
    kind->colour_start[COLOURS + 1] = lanes / LANES;
    if (!ARRAY_RESIZE(arena, kind->lanes, lanes))
        return false;

    ARRAY_EACH(struct lane_item, lane, kind->lanes)
        lane->index = NO_INDEX;
    for (size_t i = 0; i < kind->items.count; i++) {
        uint32_t *lane = &next[items[i].colour * bins + bin_of(&items[i], i, bits)];
        kind->lanes.items[*lane] = items[i];
        *lane += lanes_of(&items[i]);
    }
    return true;
}

/* Returns whether any contact has rolling friction. */
static bool list_items(struct substepping job)
{
    struct solver_island *island = job.island;
    struct substep_workspace *workspace = job.workspace;
    workspace->contacts.items.count = workspace->joints.items.count = 0;
    for (uint32_t i = 0; i < island->joints.count; i++) {
        const struct island_joint *joint = &island->joints.items[i];
        const struct joint *kind = joint->view.joint;
        if (joint_as_gear(kind))
            continue;
        struct lane_item item = {i, 0, take_colour(workspace, joint->node),
                                 kind->framed  ? 3
                                 : kind->turns ? 2
                                               : 1};
        ARRAY_APPEND(&island->arena, workspace->joints.items, item);
    }
    bool rolls = false;
    for (uint32_t i = 0; i < island->contacts.count; i++) {
        const struct island_contact *edge = &island->contacts.items[i];
        for (uint8_t manifold = 0; edge->contact->live && manifold < edge->contact->manifold_count;
             manifold++) {
            struct lane_item item = {
                i, manifold, take_colour(workspace, edge->node),
                (uint8_t)island_manifolds(island, edge->contact)[manifold].count};
            ARRAY_APPEND(&island->arena, workspace->contacts.items, item);
            rolls |= edge->contact->rolling_friction > 0;
        }
    }
    return rolls;
}

static bool allocate_contact_batches(struct arena *arena, struct substep_workspace *workspace,
                                     bool rolls)
{
    size_t batches = workspace->contacts.lanes.count / LANES;
    if (!ARRAY_RESIZE(arena, workspace->first_points, batches + 1))
        return false;
    uint32_t *first = workspace->first_points.items;
    first[0] = 0;
    for (size_t i = 0; i < batches; i++) {
        const struct lane_item *items = &workspace->contacts.lanes.items[LANES * i];
        uint32_t points = 0;
        for (int lane = 0; lane < LANES && items[lane].index != NO_INDEX; lane++)
            points = items[lane].size_class > points ? items[lane].size_class : points;
        first[i + 1] = first[i] + points;
    }
    return ARRAY_RESIZE(arena, workspace->contact_batches, batches) &&
           ARRAY_RESIZE(arena, workspace->points, first[batches]) &&
           ARRAY_RESIZE(arena, workspace->arms, first[batches]) &&
           ARRAY_RESIZE(arena, workspace->last_multipliers, first[batches]) &&
           ARRAY_RESIZE(arena, workspace->rolling, rolls ? 3 * batches : 0);
}

bool substep_colour(struct substepping job)
{
    struct substep_workspace *workspace = job.workspace;
    struct arena *arena = &job.island->arena;
    if (!ARRAY_RESIZE(arena, workspace->colours_taken, workspace->body_count))
        return false;
    memset(workspace->colours_taken.items, 0, workspace->body_count * sizeof(uint32_t));
    bool rolls = list_items(job);
    /* Emptied first, so that growing copies nothing. */
    workspace->contact_batches.count = workspace->joint_batches.count = 0;
    workspace->points.count = workspace->rolling.count = 0;
    return !arena->failed && fill_lanes(arena, &workspace->contacts) &&
           fill_lanes(arena, &workspace->joints) &&
           allocate_contact_batches(arena, workspace, rolls) &&
           ARRAY_RESIZE(arena, workspace->joint_batches, workspace->joints.lanes.count / LANES);
}

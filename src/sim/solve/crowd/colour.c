/* Sorting a crowd's constraints into colours, and each colour into batches. */
#include <string.h>

#include "sim/solve/crowd/stages.h"

/* The least that neither end has yet. An anchor's slot is its own, so it takes none. */
static uint8_t take_colour(struct crowd *crowd, const uint32_t slot[2])
{
    uint32_t *taken = crowd->colours_taken.items, both = 0;
    for (int side = 0; side < 2; side++)
        both = slot[side] < crowd->members.count ? both | taken[slot[side]] : both;
    int colour = __builtin_ctz(~both | 1U << COLOURS);
    for (int side = 0; side < 2; side++)
        if (slot[side] < crowd->members.count)
            taken[slot[side]] |= 1U << colour;
    return (uint8_t)colour;
}

/* An anchor takes the next of `slots`. */
static void add_bond(struct world *world, struct crowd_lanes *kind, const struct bond *bond,
                     uint32_t *slots)
{
    uint32_t first_slot = island_between(&world->constraints.islands, bond->body)->first_slot;
    struct crowd_item item = {bond->index, .patch = bond->first_patch};
    for (uint32_t sorts = bond->sorts; sorts && first_slot != NO_INDEX;
         sorts >>= POINT_BITS, item.patch++) {
        for (int side = 0; side < 2; side++) {
            uint32_t node = world_node(world, bond->body[side]);
            item.slot[side] = node == NO_INDEX ? (*slots)++ : first_slot + node;
        }
        item.sort = sorts % (1U << POINT_BITS);
        item.colour = take_colour(&world->constraints.crowd, item.slot);
        ARRAY_APPEND(&world->arena, kind->items, item);
    }
}

/* Within a colour the items keep their order by stretches, and so stay near their neighbours.
 * Within a stretch those of a sort go together, so that few rows idle, and the sorts run up and
 * down in turn. */
enum { MOST_STRETCHES = 32, LEAST_STRETCH = 1024, BINS = MOST_STRETCHES * MOST_SORTS };

static uint32_t bin_of(const struct crowd_item *item, size_t place, int shift)
{
    uint32_t stretch = (uint32_t)(place >> shift);
    return stretch * MOST_SORTS +
           (stretch % 2 ? item->sort - 1U : MOST_SORTS - (uint32_t)item->sort);
}

/* A lane that is left over works on a slot that belongs to its colour. */
static bool fill_lanes(struct world *world, struct crowd_lanes *kind, uint32_t first_idle_slot)
{
    const struct crowd_item *items = kind->items.items;
    int shift = __builtin_ctz(LEAST_STRETCH);
    while (kind->items.count >> shift >= MOST_STRETCHES)
        shift++;
    uint32_t next[COLOURS + 1][BINS] = {0}, ends[COLOURS + 1], lanes = 0;
    for (size_t i = 0; i < kind->items.count; i++)
        next[items[i].colour][bin_of(&items[i], i, shift)] +=
            items[i].colour == COLOURS ? LANES : 1;
    for (int colour = 0; colour <= COLOURS; colour++) {
        kind->colour_start[colour] = lanes / LANES;
        for (int bin = 0; bin < BINS; bin++) {
            uint32_t count = next[colour][bin];
            next[colour][bin] = lanes;
            lanes += count;
        }
        ends[colour] = lanes;
        lanes = (lanes + LANES - 1) / LANES * LANES;
    }
    kind->colour_start[COLOURS + 1] = lanes / LANES;
    if (!ARRAY_RESIZE(&world->arena, kind->lanes, lanes))
        return false;

    for (uint32_t colour = 0; colour <= COLOURS; colour++)
        for (uint32_t lane = colour < COLOURS ? ends[colour] : LANES * kind->colour_start[colour];
             lane < LANES * kind->colour_start[colour + 1]; lane++)
            kind->lanes.items[lane] =
                (struct crowd_item){NO_INDEX, {first_idle_slot + colour, first_idle_slot + colour}};
    for (size_t i = 0; i < kind->items.count; i++) {
        uint32_t *lane = &next[items[i].colour][bin_of(&items[i], i, shift)];
        kind->lanes.items[*lane] = items[i];
        *lane += items[i].colour == COLOURS ? LANES : 1;
    }
    return true;
}

bool crowd_colour(struct world *world)
{
    struct crowd *crowd = &world->constraints.crowd;
    if (!ARRAY_RESIZE(&world->arena, crowd->colours_taken, crowd->members.count))
        return false;
    memset(crowd->colours_taken.items, 0, crowd->members.count * sizeof(uint32_t));

    uint32_t slots = (uint32_t)crowd->members.count;
    crowd->contacts.items.count = crowd->joints.items.count = 0;
    ARRAY_EACH(const struct bond, bond, world->constraints.solved)
        add_bond(world, &crowd->joints, bond, &slots);
    ARRAY_EACH(const struct bond, bond, world->constraints.live)
        add_bond(world, &crowd->contacts, bond, &slots);
    crowd->first_idle_slot = slots;
    size_t all = (size_t)slots + (size_t)2 * (COLOURS + 1);
    if (!ARRAY_RESIZE(&world->arena, crowd->motions, all) ||
        !ARRAY_RESIZE(&world->arena, crowd->gains, all) ||
        !ARRAY_RESIZE(&world->arena, crowd->roots, all))
        return false;
    crowd->batches.count = 0; /* so that growing copies nothing */
    return !world->arena.failed && fill_lanes(world, &crowd->contacts, slots) &&
           fill_lanes(world, &crowd->joints, slots + COLOURS + 1) &&
           ARRAY_RESIZE(&world->arena, crowd->batches, crowd->contacts.lanes.count / LANES) &&
           ARRAY_RESIZE(&world->arena, crowd->joint_batches, crowd->joints.lanes.count / LANES);
}

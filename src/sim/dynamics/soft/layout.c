#include "sim/dynamics/soft/substep.h"

/* The sizes of a run, of a block of each kind, and of the pages by which blocks are coloured. */
enum { RUN_PARTICLES = 512, PAGE_PARTICLES = 64 };
static const uint32_t block_sizes[] = {512, 512, 128, 128, 256, 512};
/* What each item of a block costs, in springs. */
static const double item_costs[] = {WIDTH, WIDTH, 4 * WIDTH, 6 * WIDTH, 30, 10};

/* In sub-steps to a tick. A factorisation in each is worth its cost only for a spring that needs
 * more than the first, in a body that otherwise needs fewer than the second. */
static const double chained_spring_rate = 2048, max_chained_body_rate = 256;

/* One body, on its way into the layout. The arrays are by its particles. */
struct body_builder {
    struct soft_solver *solver;
    const struct soft_body *soft;
    struct body_layout *body;
    uint32_t first;
    double *stiffnesses, *dampings;
    uint32_t *degrees;
    double link_alignment;
    bool may_chain;
};

static double rate_for(const struct body_builder *builder, struct mode_bound bound, double limit)
{
    return builder->solver->stepper->model->settings.dt * stable_frequency(bound, limit);
}

/* The greater of the two ends' bounds on the squared frequency, for springs of 1 N/m of which at
 * most `alignment` act along any one line. */
static double unit_bound(const struct body_builder *builder, const struct soft_spring *spring,
                         double alignment)
{
    const double *masses = builder->solver->particles.mass + builder->first;
    double bound = 0;
    for (const uint32_t *end = spring->ends; end < spring->ends + 2; end++)
        bound = scalar_max(bound, 2 * scalar_min(builder->degrees[*end], alignment) / masses[*end]);
    return bound;
}

enum spring_method { AS_NOTHING, AS_SPRING, AS_LINK, AS_CHAIN };

static enum spring_method method_of(const struct body_builder *builder,
                                    const struct soft_spring *spring)
{
    if (spring->stiffness == 0 && spring->damping == 0)
        return AS_NOTHING;
    double rate = rate_for(
        builder, (struct mode_bound){spring->stiffness * unit_bound(builder, spring, INFINITY)},
        STABILITY_LIMIT);
    if (isfinite(spring->break_strain) || spring->rest == 0)
        return AS_SPRING;
    if (builder->may_chain && rate > chained_spring_rate)
        return AS_CHAIN;
    return rate > MAX_SUBSTEP_RATE ? AS_LINK : AS_SPRING;
}

/* A link's stiffness is in kilograms: times 1 / h^2, it has a stability number of 1. */
static void add_spring(const struct body_builder *builder, const struct soft_spring *spring,
                       bool is_link)
{
    struct batch_layout *layout = &builder->solver->layout;
    struct arena *arena = &builder->solver->stepper->arena;
    size_t first_lane = layout->spring_sources.count % WIDTH;
    if (first_lane == 0 && (!ARRAY_APPEND(arena, layout->springs, (struct spring_batch){0}) ||
                            !ARRAY_APPEND(arena, layout->dampings, (union padded_vec){0})))
        return;
    if (!ARRAY_APPEND(arena, layout->spring_sources, spring))
        return;
    size_t index = layout->springs.count - 1;
    struct spring_batch *batch = &layout->springs.items[index];
    batch->rest[first_lane] = spring->rest;
    batch->stiffness[first_lane] =
        is_link ? 1 / unit_bound(builder, spring, builder->link_alignment) : spring->stiffness;
    layout->dampings.items[index].lanes[first_lane] = spring->damping;
    for (int end = 0; end < 2; end++) {
        for (size_t lane = first_lane; lane < WIDTH; lane++)
            batch->ends[end][lane] =
                (builder->first + spring->ends[end]) * sizeof(union padded_vec);
        builder->stiffnesses[spring->ends[end]] += is_link ? 0 : 2 * spring->stiffness;
        builder->dampings[spring->ends[end]] += is_link ? 0 : 2 * fabs(spring->damping);
    }
}

/* Returns their lanes. */
static struct index_range add_springs(const struct body_builder *builder, enum spring_method method)
{
    struct batch_layout *layout = &builder->solver->layout;
    struct arena *arena = &builder->solver->stepper->arena;
    uint32_t first = (uint32_t)layout->spring_sources.count;
    for (uint32_t i = 0; !arena->failed && i < builder->soft->spring_count; i++) {
        const struct soft_spring *spring = &builder->soft->springs[i];
        if (method_of(builder, spring) != method)
            continue;
        builder->body->inextensible |= method != AS_SPRING;
        struct placed_spring placed = {
            {builder->first + spring->ends[0], builder->first + spring->ends[1]}, spring};
        if (method == AS_CHAIN)
            ARRAY_APPEND(arena, layout->chained, placed);
        else
            add_spring(builder, spring, method == AS_LINK);
    }
    uint32_t end = (uint32_t)layout->spring_sources.count;
    while (layout->spring_sources.count % WIDTH && !arena->failed)
        ARRAY_APPEND(arena, layout->spring_sources, NULL);
    return (struct index_range){first, end};
}

static void touch(struct element_block *block, uint32_t particle)
{
    block->low = particle < block->low ? particle : block->low;
    block->high = particle > block->high ? particle : block->high;
}

static void find_extent(const struct body_builder *builder, struct element_block *block)
{
    const struct batch_layout *layout = &builder->solver->layout;
    const struct soft_grid *grid = &builder->soft->mesh->grid;
    if (block->kind >= BLOCK_CELLS) {
        uint32_t reach = grid->strides[0] + grid->strides[1] + grid->strides[2];
        uint32_t end =
            block->end + reach < builder->soft->count ? block->end + reach : builder->soft->count;
        touch(block, builder->first + (block->first > reach ? block->first - reach : 0));
        touch(block, builder->first + end - 1);
        return;
    }
    int corners = block->kind == BLOCK_FOLDS ? 4 : block->kind == BLOCK_CORNERS ? 3 : 2;
    for (uint32_t lane = block->first * WIDTH; lane < block->end * WIDTH; lane++)
        for (int i = 0; i < corners; i++)
            touch(block, corners == 2
                             ? spring_lane_end(layout, lane, i)
                             : layout->hinges.items[lane / WIDTH].corners[i][lane % WIDTH]);
}

static void add_blocks(const struct body_builder *builder, enum block_kind kind, uint32_t first,
                       uint32_t end)
{
    struct batch_layout *layout = &builder->solver->layout;
    struct arena *arena = &builder->solver->stepper->arena;
    layout->cost += (end - first) * item_costs[kind];
    for (; first < end && !arena->failed; first += block_sizes[kind]) {
        struct element_block block = {
            kind, builder->soft->index, first,
            end - first < block_sizes[kind] ? end : first + block_sizes[kind], UINT32_MAX};
        find_extent(builder, &block);
        ARRAY_APPEND(arena, layout->blocks, block);
        builder->body->forces |= 1U << (kind == BLOCK_LINKS ? LINK_FORCE : ELASTIC_FORCE);
    }
}

static void add_runs(const struct body_builder *builder)
{
    const struct soft_body *soft = builder->soft;
    struct batch_layout *layout = &builder->solver->layout;
    struct body_layout *body = builder->body;
    bool whole = has_elastic_volume(soft) || has_elastic_shape(soft);
    bool damped = body->spring_lanes.end > body->spring_lanes.first || has_elastic_shape(soft);
    double time_scale = soft->body.time_scale,
           drag = time_scale > 0 ? soft->body.linear_damping / time_scale : 0;
    body->forces |= (unsigned)whole << ELASTIC_FORCE | (unsigned)(drag != 0) << DRAG_FORCE |
                    (unsigned)(damped && soft->damping != 0) << VISCOUS_FORCE;
    layout->any_whole_body_force |= whole;
    layout->cost += soft->count;
    body->runs.first = (uint32_t)layout->runs.count;
    for (uint32_t i = builder->first, end = i + soft->count; i < end; i += RUN_PARTICLES)
        ARRAY_APPEND(&builder->solver->stepper->arena, layout->runs,
                     ((struct particle_run){soft->index, i,
                                            end - i < RUN_PARTICLES ? end : i + RUN_PARTICLES,
                                            body->forces, time_scale, drag}));
    body->runs.end = (uint32_t)layout->runs.count;
}

static void add_hinges_and_cells(const struct body_builder *builder)
{
    const struct soft_body *soft = builder->soft;
    struct batch_layout *layout = &builder->solver->layout;
    uint32_t first = (uint32_t)layout->hinges.count,
             first_fold = hinges_add(builder->solver, soft, builder->stiffnesses),
             end = (uint32_t)layout->hinges.count;
    builder->body->hinge_lanes = (struct index_range){first * WIDTH, end * WIDTH};
    add_blocks(builder, BLOCK_CORNERS, first, first_fold);
    add_blocks(builder, BLOCK_FOLDS, first_fold, end);
    add_blocks(builder, BLOCK_CELLS, 0, soft->continuum.youngs_modulus > 0 ? soft->count : 0);
    add_blocks(builder, BLOCK_PLATE, 0, has_plate(soft) ? soft->count : 0);
    stability_add_whole_body(builder->solver, soft, builder->stiffnesses);
}

/* Springs are chained only if the body has no more of them than particles, as in ropes and rings. A
 * rigid net has so many that it would lock if it were solved exactly. */
static void add_body(struct body_builder *builder)
{
    const struct soft_body *soft = builder->soft;
    struct batch_layout *layout = &builder->solver->layout;
    struct body_layout *body = builder->body;
    body->blocks.first = (uint32_t)layout->blocks.count;
    body->first_spring = layout->spring_count;
    layout->spring_count += soft->spring_count;
    layout->can_tear |= soft->can_tear;
    add_hinges_and_cells(builder);

    for (uint32_t i = 0; i < 2 * soft->spring_count; i++)
        builder->degrees[soft->springs[i / 2].ends[i % 2]]++;
    builder->link_alignment = link_alignment(&soft->mesh->grid);
    builder->may_chain =
        soft->spring_count <= soft->count &&
        rate_for(builder, stability_bound(builder->solver, soft, builder->stiffnesses, NULL),
                 STABILITY_LIMIT) < max_chained_body_rate;
    add_springs(builder, AS_CHAIN);
    body->spring_lanes = add_springs(builder, AS_SPRING);
    add_blocks(builder, BLOCK_SPRINGS, body->spring_lanes.first / WIDTH,
               (uint32_t)layout->springs.count);
    body->link_lanes = add_springs(builder, AS_LINK);
    add_blocks(builder, BLOCK_LINKS, body->link_lanes.first / WIDTH,
               (uint32_t)layout->springs.count);
    body->blocks.end = (uint32_t)layout->blocks.count;
    add_runs(builder);

    body->bound = stability_bound(builder->solver, soft, builder->stiffnesses, builder->dampings);
    layout->stable_rate =
        scalar_max(layout->stable_rate, rate_for(builder, body->bound, elastic_limit(body)));
}

/* Greedy graph colouring: gives each block the first colour that none of its pages has. */
static void colour_blocks(struct soft_solver *solver, struct arena *scratch)
{
    struct batch_layout *layout = &solver->layout;
    uint64_t *taken = ARENA_NEW(scratch, uint64_t, solver->particles.count / PAGE_PARTICLES + 1);
    uint8_t *colours = ARENA_NEW(scratch, uint8_t, layout->blocks.count);
    layout->order = ARENA_NEW(&solver->stepper->arena, uint32_t, layout->blocks.count);
    if (scratch->failed || solver->stepper->arena.failed)
        return;
    uint32_t next[SOFT_COLOURS] = {0};
    for (size_t i = 0; i < layout->blocks.count; i++) {
        uint32_t low = layout->blocks.items[i].low / PAGE_PARTICLES,
                 high = layout->blocks.items[i].high / PAGE_PARTICLES;
        uint64_t used = 0;
        for (uint32_t page = low; ~used && page <= high; page++)
            used |= taken[page];
        for (uint32_t page = low; ~used && page <= high; page++)
            taken[page] |= ~used & (used + 1);
        colours[i] = ~used ? (uint8_t)__builtin_ctzll(~used) : SOFT_COLOURS - 1;
        next[colours[i]]++;
    }
    for (int colour = 0; colour < SOFT_COLOURS; colour++) {
        layout->colour_starts[colour + 1] = layout->colour_starts[colour] + next[colour];
        next[colour] = layout->colour_starts[colour];
    }
    for (uint32_t i = 0; i < layout->blocks.count; i++)
        layout->order[next[colours[i]]++] = i;
}

void layout_create(struct soft_solver *solver)
{
    struct batch_layout *layout = &solver->layout;
    struct arena *arena = &solver->stepper->arena, scratch = {0};
    uint32_t count = solver->particles.count;
    layout->bodies = ARENA_NEW(arena, struct body_layout, solver->instance_count);
    layout->has_cell = ARENA_NEW(arena, bool, count);
    double *stiffnesses = ARENA_NEW(&scratch, double, count),
           *dampings = ARENA_NEW(&scratch, double, count);
    uint32_t *degrees = ARENA_NEW(&scratch, uint32_t, count);
    for (uint32_t i = 0; !arena->failed && !scratch.failed && i < solver->instance_count; i++) {
        uint32_t first = solver->instances[i].first;
        add_body(&(struct body_builder){solver, solver->instances[i].soft, &layout->bodies[i],
                                        first, stiffnesses + first, dampings + first,
                                        degrees + first});
    }
    colour_blocks(solver, &scratch);
    arena->failed |= scratch.failed;
    arena_free(&scratch);
}

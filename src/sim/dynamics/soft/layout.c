#include "sim/dynamics/soft/substep.h"

#include <assert.h>

enum {
    MIN_SUBSTEPS = 8,
    MAX_SUBSTEPS = 32,
    SPARE_COLOUR = SOFT_COLOURS - 1,
    NODE_BYTES = sizeof(union padded_vec)
};

/* A row of any kind, on its way into a batch. */
struct pending_row {
    uint32_t corners[4]; /* NO_INDEX beyond its own */
    uint32_t slot;       /* its colour, and then its lane among all the batches' */
    const struct soft_spring *spring;
    double middle, half_range, stiffness;
    bool is_signed;
};

struct row_queue {
    struct arena *arena;
    ARRAY_OF(struct pending_row) list;
};

/* Greedy graph colouring: gives each row the first colour that none of its particles has. Returns
 * the number of batches. */
static uint32_t colour(struct row_queue *rows, uint32_t particle_count, struct colouring *colours)
{
    uint64_t *taken = ARENA_NEW(rows->arena, uint64_t, particle_count);
    uint32_t lanes[SOFT_COLOURS] = {0};
    if (!taken)
        return 0;
    ARRAY_EACH(struct pending_row, row, rows->list) {
        uint64_t used = 0;
        for (int i = 0; i < 4 && row->corners[i] != NO_INDEX; i++)
            used |= taken[row->corners[i]];
        row->slot = ~used ? (uint32_t)__builtin_ctzll(~used) : SPARE_COLOUR;
        for (int i = 0; ~used && i < 4 && row->corners[i] != NO_INDEX; i++)
            taken[row->corners[i]] |= ~used & (used + 1);
        lanes[row->slot] += row->slot == SPARE_COLOUR ? WIDTH : 1;
    }
    for (int i = 0; i < SOFT_COLOURS; i++) {
        colours->first[i + 1] = colours->first[i] + (lanes[i] + WIDTH - 1) / WIDTH;
        lanes[i] = colours->first[i] * WIDTH;
    }
    ARRAY_EACH(struct pending_row, row, rows->list) {
        uint32_t its_colour = row->slot;
        row->slot = lanes[its_colour];
        lanes[its_colour] += its_colour == SPARE_COLOUR ? WIDTH : 1;
    }
    return colours->first[SOFT_COLOURS];
}

static double mobility_at_start(const struct soft_solver *solver, uint32_t particle)
{
    return solver->stepper->model->dynamics[particle_body(solver, particle)].inverse_mass.x;
}

/* Gershgorin's bound on the squared frequency of the modes that a spring takes part in. */
static double spring_frequency_squared(const struct soft_solver *solver,
                                       struct placed_spring placed)
{
    double weighted_mobility = 0;
    for (int end = 0; end < 2; end++)
        weighted_mobility += mobility_at_start(solver, placed.ends[end]) *
                             solver->layout.spring_counts[placed.ends[end]];
    return weighted_mobility > 0 ? placed.spring->stiffness * weighted_mobility : 0;
}

/* Sorts a body's springs into batched rows and chains. Returns the rows' greatest w^2 over its
 * limit.
 *
 * Stiff springs are chained only if the body has no more springs than particles, as in ropes and
 * rings. A rigid net has so many that it would lock if it were solved exactly. */
static double gather_springs(struct soft_solver *solver, const struct soft_instance *instance,
                             struct row_queue *rows)
{
    const struct soft_body *soft = instance->soft;
    struct batch_layout *layout = &solver->layout;
    double h = solver->stepper->model->settings.dt / MIN_SUBSTEPS, highest = 0;
    for (uint32_t i = 0; i < soft->spring_count; i++)
        for (int end = 0; end < 2; end++)
            layout->spring_counts[instance->first + soft->springs[i].ends[end]]++;
    for (const struct soft_spring *spring = soft->springs;
         spring && spring < soft->springs + soft->spring_count; spring++) {
        struct placed_spring placed = {
            {instance->first + spring->ends[0], instance->first + spring->ends[1]}, spring};
        double stiffness_ratio = spring_frequency_squared(solver, placed) / SPRING_LIMIT;
        bool limited = spring->limits.low > 0 || !isinf(spring->limits.high);
        if (soft->spring_count <= soft->count && stiffness_ratio * h * h > 1 &&
            (!limited || isinf(spring->stiffness))) {
            ARRAY_APPEND(&solver->stepper->arena, layout->chained, placed);
            continue;
        }
        layout->limited |= limited;
        highest = scalar_max(highest, stiffness_ratio);
        ARRAY_APPEND(
            rows->arena, rows->list,
            ((struct pending_row){{placed.ends[0], placed.ends[1], NO_INDEX}, .spring = spring}));
    }
    return highest;
}

static void batch_springs(struct soft_solver *solver, struct row_queue *rows)
{
    struct batch_layout *layout = &solver->layout;
    struct arena *arena = &solver->stepper->arena;
    size_t count = colour(rows, solver->particles.count, &layout->colours);
    layout->sources = ARENA_NEW(arena, const struct soft_spring *, count *WIDTH);
    if (!count || !layout->sources || !ARRAY_RESIZE(arena, layout->springs, count) ||
        !ARRAY_RESIZE(arena, layout->extras, count))
        return;
    for (size_t i = 0; i < count; i++) {
        layout->springs.items[i] = (struct spring_batch){0};
        layout->extras.items[i] = (struct spring_extras){0};
        for (int lane = 0; lane < 2 * WIDTH; lane++)
            layout->springs.items[i].ends[lane / WIDTH][lane % WIDTH] =
                solver->particles.count * NODE_BYTES;
    }
    ARRAY_EACH(const struct pending_row, row, rows->list) {
        uint32_t batch = row->slot / WIDTH, lane = row->slot % WIDTH;
        assert(batch < count && !layout->sources[row->slot]);
        layout->sources[row->slot] = row->spring;
        layout->springs.items[batch].ends[0][lane] = row->corners[0] * NODE_BYTES;
        layout->springs.items[batch].ends[1][lane] = row->corners[1] * NODE_BYTES;
        layout->springs.items[batch].rest[lane] = row->spring->rest;
        layout->extras.items[batch].low[lane] = row->spring->limits.low;
        layout->extras.items[batch].high[lane] = row->spring->limits.high;
    }
}

/* The angle of a bend at rest, as lanes.c measures it. */
static double rest_angle(const struct soft_body *soft, const struct soft_bend *bend, bool is_signed)
{
    const uint32_t *at = bend->particles;
    dvec3 origin = soft->particles[at[0]].rest;
    dvec3 edge = vec_sub(soft->particles[at[1]].rest, origin);
    dvec3 left = vec_sub(soft->particles[at[2]].rest, origin);
    dvec3 up_left = vec_cross(edge, left);
    if (at[3] == NO_INDEX)
        return scalar_atan2(is_signed ? up_left.z : vec_length(up_left),
                            vec_dot(edge, vec_sub(left, edge)));
    dvec3 up_right = vec_cross(vec_sub(soft->particles[at[3]].rest, origin), edge);
    return scalar_atan2(vec_dot(vec_cross(up_right, up_left), vec_normalize(edge)),
                        vec_dot(up_left, up_right));
}

static void add_hinge(struct soft_solver *solver, const struct soft_instance *instance,
                      struct row_queue rows[2], const uint32_t *particles, int count,
                      struct pending_row row)
{
    for (int i = 0; i < 4; i++) {
        row.corners[i] = i < count ? instance->first + particles[i] : NO_INDEX;
        if (i < count)
            solver->layout.hinge_counts[row.corners[i]]++;
    }
    struct row_queue *of_kind = &rows[count == 4 ? HINGE_FOLD : HINGE_CORNER];
    ARRAY_APPEND(of_kind->arena, of_kind->list, row);
}

static void gather_hinges(struct soft_solver *solver, const struct soft_instance *instance,
                          struct row_queue rows[2])
{
    const struct soft_body *soft = instance->soft;
    bool is_signed = solver->stepper->model->settings.dimensions == 2;
    for (uint32_t i = 0; i < soft->bend_count; i++) {
        const struct soft_bend *bend = &soft->bends[i];
        add_hinge(
            solver, instance, rows, bend->particles, bend->particles[3] == NO_INDEX ? 3 : 4,
            (struct pending_row){.middle = bend->straight ? 0 : rest_angle(soft, bend, is_signed),
                                 .stiffness = soft->bending,
                                 .is_signed = is_signed});
    }
    for (uint32_t i = 0; i < soft->angle_count; i++) {
        const struct soft_angle *angle = &soft->angles[i];
        add_hinge(solver, instance, rows, angle->particles, 3,
                  (struct pending_row){.middle = PI - (angle->range.low + angle->range.high) / 2,
                                       .half_range = (angle->range.high - angle->range.low) / 2,
                                       .stiffness = angle->stiffness});
    }
}

static void batch_hinges(struct soft_solver *solver, struct row_queue *rows, struct hinges *hinges)
{
    struct arena *arena = &solver->stepper->arena;
    uint32_t idle = solver->particles.count;
    size_t count = colour(rows, idle, &hinges->colours);
    hinges->energies = ARENA_NEW(arena, struct elastic_energy, count);
    if (!count || !ARRAY_RESIZE(arena, hinges->batches, count))
        return;
    ARRAY_EACH(struct hinge_batch, batch, hinges->batches) {
        *batch = (struct hinge_batch){0};
        for (int lane = 0; lane < 4 * WIDTH; lane++)
            batch->corners[lane / WIDTH][lane % WIDTH] = idle;
    }
    ARRAY_EACH(const struct pending_row, row, rows->list) {
        struct hinge_batch *batch = &hinges->batches.items[row->slot / WIDTH];
        uint32_t lane = row->slot % WIDTH;
        for (int i = 0; i < 4 && row->corners[i] != NO_INDEX; i++)
            batch->corners[i][lane] = row->corners[i];
        batch->cosine[lane] = scalar_cos(row->middle);
        batch->sine[lane] = scalar_sin(row->middle);
        batch->half_range[lane] = row->half_range;
        batch->stiffness[lane] = scalar_min(row->stiffness, DBL_MAX);
        batch->is_signed[lane] = row->is_signed;
    }
}

/* The hinges' greatest w^2 over its limit, taking each arm to be one spacing long. */
static double hinge_stiffness_ratio(const struct soft_solver *solver, const struct row_queue *rows)
{
    double highest = 0;
    ARRAY_EACH(const struct pending_row, row, rows->list) {
        double weighted_mobility = 0;
        for (int i = 0; i < 4 && row->corners[i] != NO_INDEX; i++)
            weighted_mobility += 2 * mobility_at_start(solver, row->corners[i]) *
                                 solver->layout.hinge_counts[row->corners[i]];
        double spacing = particle_instance(solver, row->corners[0])->soft->spacing;
        if (weighted_mobility > 0)
            highest = scalar_max(highest, row->stiffness * weighted_mobility /
                                              (spacing * spacing * HINGE_LIMIT));
    }
    return highest;
}

void layout_create(struct soft_solver *solver)
{
    struct batch_layout *layout = &solver->layout;
    struct arena *arena = &solver->stepper->arena, scratch = {0};
    const struct settings *settings = &solver->stepper->model->settings;
    layout->spring_counts = ARENA_NEW(arena, uint32_t, solver->particles.count);
    layout->hinge_counts = ARENA_NEW(arena, uint32_t, solver->particles.count);
    if (arena->failed)
        return;

    struct row_queue springs = {&scratch}, hinges[] = {{&scratch}, {&scratch}};
    double stiffness_ratio = 0;
    for (uint32_t i = 0; i < solver->instance_count; i++) {
        const struct soft_instance *instance = &solver->instances[i];
        stiffness_ratio = scalar_max(stiffness_ratio, gather_springs(solver, instance, &springs));
        if (instance->soft->shape_matching && is_given(instance->soft->shape_matching->stiffness))
            stiffness_ratio =
                scalar_max(stiffness_ratio, shape_frequency_squared(instance->soft) / SHAPE_LIMIT);
        gather_hinges(solver, instance, hinges);
    }
    batch_springs(solver, &springs);
    for (int kind = 0; kind < 2; kind++) {
        stiffness_ratio = scalar_max(stiffness_ratio, hinge_stiffness_ratio(solver, &hinges[kind]));
        batch_hinges(solver, &hinges[kind], &layout->hinges[kind]);
    }
    layout->substeps = settings->solver.substeps != ABSENT_INTEGER
                           ? (int)settings->solver.substeps
                           : (int)scalar_clamp(ceil(settings->dt * sqrt(stiffness_ratio)),
                                               MIN_SUBSTEPS, MAX_SUBSTEPS);
    arena->failed |= scratch.failed;
    arena_free(&scratch);
}

/* Above the limit L, the explicit part of a stiffness K is L^2 / K, so it fades as the row becomes
 * rigid. The hinges' kernel does the same in lanes. */
struct stiffness_split split_stiffness(double total, double limit)
{
    total = scalar_min(total, RIGID_STIFFNESS);
    double explicit_part = total <= limit            ? total
                           : total < RIGID_STIFFNESS ? limit * limit / total
                                                     : 0,
           implicit_part = total - explicit_part;
    double effective = implicit_part / (1 + implicit_part),
           potential_fraction = 1 / (1 + implicit_part);
    return (struct stiffness_split){explicit_part, implicit_part,
                                    implicit_part + explicit_part * explicit_part / limit,
                                    explicit_part + effective * potential_fraction / 2, effective};
}

static void tune_spring(struct soft_solver *solver, size_t slot, double h)
{
    struct batch_layout *layout = &solver->layout;
    const struct soft_spring *spring = layout->sources[slot];
    struct spring_batch *batch = &layout->springs.items[slot / WIDTH];
    size_t lane = slot % WIDTH;
    double ends[2], weighted_mobility = 0;
    for (int end = 0; end < 2; end++) {
        uint32_t particle = batch->ends[end][lane] / NODE_BYTES;
        ends[end] = solver->particles.mobility[particle];
        weighted_mobility += ends[end] * layout->spring_counts[particle];
    }
    double mobility = ends[0] + ends[1], mass = mobility > 0 ? 1 / mobility : 0;
    struct stiffness_split split =
        mobility > 0 ? split_stiffness(spring->stiffness * mobility * h * h,
                                       SPRING_LIMIT * mobility / weighted_mobility)
                     : (struct stiffness_split){0};
    batch->mass_fraction[0][lane] = ends[0] * mass;
    batch->mass_fraction[1][lane] = ends[1] * mass;
    batch->explicit_part[lane] = split.explicit_part;
    layout->any_explicit |= split.explicit_part > 0;
    batch->implicit_part[lane] = split.implicit_part;
    batch->stabilization[lane] = split.stabilization;
    /* Negative damping feeds the spring. It is bounded so that the relaxation impulse cannot change
     * sign. */
    batch->damping[lane] = scalar_max(spring->damping * mobility * h, -0.5);
    layout->extras.items[slot / WIDTH].potential[lane] = split.potential * mass / (2 * h * h);
    layout->extras.items[slot / WIDTH].hidden[lane] = split.hidden * mass / (2 * h * h);
}

void layout_tune(struct soft_solver *solver, double h)
{
    struct batch_layout *layout = &solver->layout;
    layout->any_explicit = false;
    for (size_t slot = 0; slot < layout->springs.count * WIDTH; slot++)
        if (layout->sources[slot])
            tune_spring(solver, slot, h);
    for (uint32_t i = 0; i < solver->particles.count; i++)
        solver->particles.hinge_mobility[i] =
            solver->particles.mobility[i] * layout->hinge_counts[i];
    layout->tuned_h = h;
}

struct elastic_energy layout_energy(const struct batch_layout *layout)
{
    struct elastic_energy energy = {0};
    ARRAY_EACH(const struct spring_extras, extras, layout->extras)
        elastic_add(&energy, extras->energy);
    for (int kind = 0; kind < 2; kind++)
        for (size_t i = 0; i < layout->hinges[kind].batches.count; i++)
            elastic_add(&energy, layout->hinges[kind].energies[i]);
    return energy;
}

/* Solving a system: the method of multipliers, with Newton's method inside.
 *
 * With the friction bounds held fixed, the impulses are those of a convex problem. In coordinates
 * where the mass is the identity, each round finds the change of velocity d with
 *
 *     d = J^T (P(impulse - penalty (rate + J d)) - impulse),
 *
 * P being the projection on the bounds, and takes P(...) as the new impulses. That equation is the
 * gradient of a strictly convex function, so Newton's method with an exact line search solves it
 * from anywhere (as in Todorov's and in Castro, Permenter and Han's convex contact solvers). Its
 * matrix is the identity plus squares: redundant rows do it no harm, and they share a load evenly.
 * The rounds remove the penalty's compliance, and bring the bounds to Coulomb's. */
#include <string.h>

#include "sim/solve/system.h"

enum { MOST_ROUNDS = 40, MOST_NEWTON_STEPS = 30, MOST_SEARCH_STEPS = 30, UNDAMPED_ROUNDS = 6 };

/* Penalties are these times the mass that a row has to move. With friction the bounds set the pace,
 * and a stiffer penalty would only make each round harder. */
static const double smooth_penalty = 1e5, rough_penalty = 10, most_penalty = 1e12;
/* While the rounds come easily, that is raised by up to this factor. */
static const double most_boldness = 1e5;
/* A guess within this many tolerances has the right rows active, and starts bold. */
static const double nearly = 1e4;
/* Jammed friction can have no answer, or many. Rounds end when so many have not halved the error.
 */
enum { PATIENCE = 7, EASY_STEPS = 2 };

/* By member. */
struct vectors {
    struct six *change, *step;
};

/* In place. Returns 1 inside the bounds; outside, the factor by which the projection shrinks
 * changes along the boundary. */
static inline double project(const struct block *block, double *values)
{
    if (block->size == 1) {
        double value = *values;
        *values = scalar_clamp(value, block->low, block->high);
        return *values == value && block->low < block->high;
    }
    double square = 0;
    for (uint32_t i = 0; i < block->size; i++)
        square += values[i] * values[i];
    if (square < block->radius * block->radius)
        return 1;
    double shrink = block->radius > 0 ? block->radius / sqrt(square) : 0;
    for (uint32_t i = 0; i < block->size; i++)
        values[i] *= shrink;
    return shrink;
}

/* By how much a block misses its law, as a speed. */
static double miss(const struct system *system, const struct block *block, const struct row *rows)
{
    double weight = block->weight;
    if (block->size == 1)
        return fabs(scalar_clamp(rows->rate, (rows->impulse - block->high) * weight,
                                 (rows->impulse - block->low) * weight));
    double radius = scalar_max(block_radius(system, block), 0) * weight;
    double values[3], square = 0, worst = 0;
    for (uint32_t i = 0; i < block->size; i++) {
        values[i] = rows[i].impulse * weight - rows[i].rate;
        square += values[i] * values[i];
    }
    double shrink = radius == 0 ? 0 : square < radius * radius ? 1 : radius / sqrt(square);
    for (uint32_t i = 0; i < block->size; i++)
        worst = scalar_max(worst, fabs(values[i] * shrink - rows[i].impulse * weight));
    return worst;
}

__attribute__((flatten)) double system_measure(struct system *system)
{
    struct six *velocity = system->vectors.items;
    for (size_t node = 0; node < system->members.count; node++)
        velocity[node] = (struct six){0};
    ARRAY_EACH(const struct block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            add_row_times(velocity, &system->rows.items[i], block, system->rows.items[i].impulse);

    double worst = 0;
    ARRAY_EACH(const struct block, block, system->blocks) {
        struct row *rows = &system->rows.items[block->first];
        for (uint32_t i = 0; i < block->size; i++)
            rows[i].rate = rows[i].free + row_times(&rows[i], block, velocity);
        worst = scalar_max(worst, miss(system, block, rows));
    }
    system->error = worst;
    return worst;
}

/* Sets `step` to minus the gradient, and returns its size as a speed. */
static double descend(struct system *system, const struct vectors *vectors)
{
    for (size_t node = 0; node < system->members.count; node++)
        for (int i = 0; i < FREEDOMS; i++)
            vectors->step[node].at[i] = -vectors->change[node].at[i];
    ARRAY_EACH(const struct block, block, system->blocks) {
        struct row *rows = &system->rows.items[block->first];
        double values[3];
        for (uint32_t i = 0; i < block->size; i++)
            values[i] = rows[i].trial;
        project(block, values);
        for (uint32_t i = 0; i < block->size; i++) {
            rows[i].projected = values[i];
            add_row_times(vectors->step, &rows[i], block, values[i] - rows[i].impulse);
        }
    }
    double worst = 0;
    for (size_t node = 0; node < system->members.count; node++)
        worst = scalar_max(worst, six_dot(&vectors->step[node], &vectors->step[node]) /
                                      system->members.items[node].dynamics->mass);
    return sqrt(worst);
}

/* On the boundary of a ball, only the part of each row that lies along the boundary is stiff. */
static void add_sliding_block(struct system *system, const struct block *block,
                              const double *projected, double weight)
{
    const struct row *rows = &system->rows.items[block->first];
    struct six outward[2] = {0};
    for (uint32_t i = 0; i < block->size; i++)
        for (int side = 0; side < 2; side++)
            if (block->node[side] != NO_INDEX)
                six_add_scaled(&outward[side], &rows[i].scaled[side], projected[i] / block->radius);
    for (uint32_t i = 0; i < block->size; i++) {
        struct six along[2] = {0};
        for (int side = 0; side < 2; side++) {
            if (block->node[side] != NO_INDEX) {
                along[side] = rows[i].scaled[side];
                six_add_scaled(&along[side], &outward[side], -projected[i] / block->radius);
            }
        }
        cholesky_add_outer(&system->matrix, block->node, along, weight);
    }
}

static void add_curvature(struct system *system)
{
    ARRAY_EACH(const struct block, block, system->blocks) {
        const struct row *rows = &system->rows.items[block->first];
        double values[3];
        for (uint32_t i = 0; i < block->size; i++)
            values[i] = rows[i].trial;
        double shrink = project(block, values);
        for (uint32_t i = 0; shrink == 1 && i < block->size; i++)
            cholesky_add_outer(&system->matrix, block->node, rows[i].scaled, block->penalty);
        if (shrink > 0 && shrink < 1)
            add_sliding_block(system, block, values, shrink * block->penalty);
    }
}

/* The first two derivatives of the function along the step. */
struct slope {
    double first, second;
};

static struct slope slope_at(const struct system *system, struct slope inertia, double share)
{
    struct slope slope = {inertia.first + share * inertia.second, inertia.second};
    ARRAY_EACH(const struct block, block, system->blocks) {
        const struct row *rows = &system->rows.items[block->first];
        double values[3], square = 0, outward = 0;
        for (uint32_t i = 0; i < block->size; i++)
            values[i] = rows[i].trial - share * block->penalty * rows[i].slope;
        double shrink = project(block, values);
        for (uint32_t i = 0; i < block->size; i++) {
            slope.first -= (values[i] - rows[i].impulse) * rows[i].slope;
            square += rows[i].slope * rows[i].slope;
            outward += values[i] * rows[i].slope;
        }
        if (shrink > 0 && shrink < 1)
            square = scalar_max(0, square - scalar_square(outward / block->radius));
        slope.second += shrink * block->penalty * square;
    }
    return slope;
}

/* The slope only rises, so Newton's method is kept inside a bracket. */
static double search_line(const struct system *system, struct slope inertia)
{
    double start = fabs(slope_at(system, inertia, 0).first);
    double low = 0, high = INFINITY, share = 1;
    for (int i = 0; i < MOST_SEARCH_STEPS; i++) {
        struct slope slope = slope_at(system, inertia, share);
        if (!(fabs(slope.first) > 1e-3 * start))
            break;
        *(slope.first < 0 ? &low : &high) = share;
        double next = share - slope.first / slope.second;
        share = next > low && next < high ? next : isinf(high) ? 2 * low : (low + high) / 2;
    }
    return share;
}

static void take_step(struct system *system, const struct vectors *vectors)
{
    struct slope inertia = {0};
    for (size_t node = 0; node < system->members.count; node++) {
        inertia.first += six_dot(&vectors->change[node], &vectors->step[node]);
        inertia.second += six_dot(&vectors->step[node], &vectors->step[node]);
    }
    struct row *rows = system->rows.items;
    ARRAY_EACH(const struct block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            rows[i].slope = row_times(&rows[i], block, vectors->step);

    double share = search_line(system, inertia);
    for (size_t node = 0; node < system->members.count; node++)
        six_add_scaled(&vectors->change[node], &vectors->step[node], share);
    ARRAY_EACH(const struct block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            rows[i].trial -= share * block->penalty * rows[i].slope;
}

/* Returns the number of steps. At MOST_NEWTON_STEPS it leaves the impulses as they were. */
static int run_round(struct system *system, const struct vectors *vectors, double tolerance)
{
    memset(vectors->change, 0, system->members.count * sizeof(struct six));
    struct row *rows = system->rows.items;
    ARRAY_EACH(const struct block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            rows[i].trial = rows[i].impulse - block->penalty * rows[i].rate;

    int steps = 0;
    for (; descend(system, vectors) > tolerance; steps++) {
        if (steps == MOST_NEWTON_STEPS - 1 || !cholesky_set_identity(&system->matrix))
            return MOST_NEWTON_STEPS;
        add_curvature(system);
        cholesky_factor(&system->matrix);
        cholesky_solve(&system->matrix, vectors->step);
        take_step(system, vectors);
    }
    ARRAY_EACH(struct row, row, system->rows)
        row->impulse = row->projected;
    return steps;
}

static bool analyse(struct system *system)
{
    bool fits = cholesky_begin(&system->matrix, (uint32_t)system->members.count);
    ARRAY_EACH(const struct block, block, system->blocks)
        if (fits && block->node[0] != NO_INDEX && block->node[1] != NO_INDEX)
            fits = cholesky_connect(&system->matrix, block->node[0], block->node[1]);
    return fits && isfinite(cholesky_analyse(&system->matrix, DBL_MAX));
}

/* A light body may have the whole island's weight on it. */
static void set_penalties(struct system *system, double penalty)
{
    double mass = 0;
    ARRAY_EACH(const struct member, member, system->members)
        mass += member->dynamics->mass;
    ARRAY_EACH(struct block, block, system->blocks) {
        double lighter = mass;
        for (int side = 0; side < 2; side++)
            if (block->node[side] != NO_INDEX)
                lighter =
                    scalar_min(lighter, system->members.items[block->node[side]].dynamics->mass);
        block->penalty = scalar_min(penalty * mass / lighter, most_penalty) *
                         block_share_of_load(system, block) / block->weight;
    }
}

/* True if any coefficient fell. */
static bool let_slip(struct system *system, double least_slip)
{
    bool any = false;
    ARRAY_EACH(struct block, block, system->blocks) {
        const struct row *rows = &system->rows.items[block->first];
        if (block->coefficient > block->sliding_coefficient && block_radius(system, block) > 0 &&
            fabs(rows[0].rate) + fabs(rows[1].rate) > least_slip) {
            block->coefficient = block->sliding_coefficient;
            any = true;
        }
    }
    return any;
}

/* A row that no freedom of its bodies can change takes no impulse. */
static void silence_idle_blocks(struct system *system)
{
    ARRAY_EACH(struct block, block, system->blocks) {
        if (block->weight > 0)
            continue;
        block->weight = 1;
        block->low = block->high = block->coefficient = 0;
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            system->rows.items[i].impulse = 0;
    }
}

/* Where friction is high, the bounds can swing from round to round. Returns whether there are any.
 */
static bool set_radii(struct system *system, bool damped)
{
    bool any = false;
    ARRAY_EACH(struct block, block, system->blocks) {
        double radius = block_radius(system, block);
        block->radius = damped ? (block->radius + radius) / 2 : radius;
        any |= block->coefficient > 0;
    }
    return any;
}

/* How the rounds are going. */
struct progress {
    double last, best, mark; /* errors; the mark is the one to halve */
    int waited;
    double boldness, ceiling;
    int setbacks;
};

/* A stiffer penalty that makes things worse more than once has met friction that jams itself. */
static void note_error(struct system *system, struct progress *progress, double error)
{
    if (error > 2 * progress->last && progress->boldness > 1 && ++progress->setbacks > 1)
        progress->boldness = progress->ceiling = scalar_max(progress->boldness / 100, 1);
    progress->last = error;
    progress->waited = error < progress->mark / 2 ? 0 : progress->waited + 1;
    if (progress->waited == 0)
        progress->mark = error;
    if (error < progress->best) {
        progress->best = error;
        ARRAY_EACH(struct row, row, system->rows)
            row->best = row->impulse;
    }
}

static void note_steps(struct progress *progress, int steps)
{
    if (steps == MOST_NEWTON_STEPS)
        progress->boldness /= 30;
    else if (steps <= EASY_STEPS)
        progress->boldness = scalar_min(10 * progress->boldness, progress->ceiling);
}

/* Leaves the system measured. */
static bool solve_without_rounds(struct system *system, double tolerance)
{
    do {
        if (system_measure(system) > tolerance && !system_solve_directly(system, tolerance))
            return false;
    } while (let_slip(system, SLIPPING * tolerance));
    return true;
}

bool system_solve(struct system *system, double tolerance)
{
    size_t count = system->members.count;
    if (system->arena->failed || !ARRAY_RESIZE(system->arena, system->vectors, 3 * count))
        return false;
    struct six *all = system->vectors.items;
    struct vectors vectors = {all + count, all + 2 * count};
    silence_idle_blocks(system);

    if (solve_without_rounds(system, tolerance))
        return true;

    const struct progress fresh = {INFINITY, INFINITY, INFINITY, 0, 1, most_boldness};
    struct progress progress = fresh;
    for (int round = 0; round < MOST_ROUNDS && progress.waited < PATIENCE; round++) {
        double error = round ? system_measure(system) : system->error;
        if (!(error > tolerance) && let_slip(system, SLIPPING * tolerance)) {
            error = system_measure(system);
            progress = fresh;
        }
        if (!(error > tolerance))
            return true;
        if (round == 0 && error < nearly * tolerance)
            progress.boldness = sqrt(most_boldness);
        if (round == 0 && !analyse(system))
            return false;
        if (round > 0) /* the guess may be near, and yet not on the way */
            note_error(system, &progress, error);
        bool rough = set_radii(system, round >= UNDAMPED_ROUNDS);
        set_penalties(system, progress.boldness * (rough ? rough_penalty : smooth_penalty));
        note_steps(&progress, run_round(system, &vectors, scalar_max(tolerance / 4, 0.01 * error)));
    }
    if (system_measure(system) > progress.best) {
        ARRAY_EACH(struct row, row, system->rows)
            row->impulse = row->best;
        system_measure(system);
    }
    return false;
}

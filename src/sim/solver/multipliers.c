/* Solving a system of any size: the method of multipliers, with Newton's method inside.
 *
 * In coordinates where the mass is the identity, each outer iteration finds the change of velocity
 * d with
 *
 *     d = J^T (P(impulse - penalty (rate + J d)) - impulse),
 *
 * P being the projection on the bounds, and takes P(...) as the new impulses. That equation is the
 * gradient of a strictly convex function, so Newton's method with an exact line search solves it
 * from anywhere (as in Todorov's and in Castro, Permenter and Han's convex contact solvers). Its
 * matrix is the identity plus squares: redundant rows do it no harm, and they share a load evenly.
 * The outer iterations remove the penalty's compliance.
 *
 * Coulomb's law is not convex. A point's three rows are projected on its cone together, which is
 * exact while it sticks, so a structure at rest is one convex problem. But the cone lifts a point
 * that slides, by the coefficient times its slip. So once a slip stands out from what the last
 * iteration left undone, the point's friction is bounded by its last load instead. */
#include <math.h>
#include <string.h>

#include "sim/solver/convex_set.h"
#include "sim/solver/solve.h"

/* By body. */
struct vectors {
    struct six *change, *step;
};

static const struct six *scaled_of(const struct system *system, const struct convex_set *set,
                                   uint32_t row, int side)
{
    return &system->rows.items[set->row[row]].scaled[side];
}

/* Sets `step` to minus the gradient, and returns its size as a speed. */
__attribute__((flatten)) static double descend(struct system *system, struct vectors vectors)
{
    for (size_t node = 0; node < system->bodies.count; node++)
        for (int i = 0; i < FREEDOMS; i++)
            vectors.step[node].at[i] = -vectors.change[node].at[i];
    ARRAY_EACH(const struct convex_set, set, system->sets) {
        dvec3 added = vec_sub(convex_set_project(set, set->trial).point, set->impulse);
        for (uint32_t i = 0; i < set->size; i++)
            for (int side = 0; added.at[i] != 0 && side < 2; side++)
                if (set->node[side] != NO_INDEX)
                    six_add_scaled(&vectors.step[set->node[side]], scaled_of(system, set, i, side),
                                   added.at[i]);
    }
    double worst = 0;
    for (size_t node = 0; node < system->bodies.count; node++)
        worst = scalar_max(worst, six_dot(&vectors.step[node], &vectors.step[node]) /
                                      system->bodies.items[node].dynamics->mass);
    return sqrt(worst);
}

static struct outer_term term_along(const struct system *system, const struct convex_set *set,
                                    dvec3 direction, double weight)
{
    struct outer_term term = {.weight = weight * set->penalty};
    for (uint32_t i = 0; i < set->size; i++)
        for (int side = 0; direction.at[i] != 0 && side < 2; side++)
            if (set->node[side] != NO_INDEX)
                six_add_scaled(&term.part[side], scaled_of(system, set, i, side), direction.at[i]);
    return term;
}

/* Returns how many terms it made: at most three. */
static int curvature_of(const struct system *system, const struct convex_set *set,
                        struct outer_term *terms)
{
    struct projection projection = convex_set_project(set, set->trial);
    if (projection.place == PROJECTED_WHOLLY)
        return 0;
    if (projection.place == PROJECTED_INSIDE) {
        for (uint32_t i = 0; i < set->size; i++)
            terms[i] = (struct outer_term){
                {*scaled_of(system, set, i, 0), *scaled_of(system, set, i, 1)}, set->penalty};
        return (int)set->size;
    }
    dvec3 ridge = set->shape == SET_CONE ? projection.ridge
                  : set->size == 2       ? vec_axis(2)
                                         : vec_perpendicular(projection.outward);
    terms[0] = term_along(system, set, vec_cross(projection.outward, ridge), projection.shrink);
    terms[1] = term_along(system, set, ridge, set->shape == SET_CONE ? 1 : projection.shrink);
    return (int)set->size - 1;
}

/* The sets of one patch or joint come together, and go into the matrix at once. */
static void add_curvature(struct system *system)
{
    enum { ROOM = 16 };
    struct outer_term terms[ROOM];
    int count = 0;
    for (size_t i = 0; i < system->sets.count; i++) {
        const struct convex_set *set = &system->sets.items[i];
        count += curvature_of(system, set, terms + count);
        if (count > 0 && (count + 3 > ROOM || i + 1 == system->sets.count ||
                          set[1].node[0] != set->node[0] || set[1].node[1] != set->node[1])) {
            cholesky_add_outers(&system->matrix, set->node, terms, count);
            count = 0;
        }
    }
}

/* The first two derivatives of the function along the step. */
struct slope {
    double first, second;
};

__attribute__((flatten)) static struct slope slope_at(struct system *system, struct slope inertia,
                                                      double share)
{
    struct slope slope = {inertia.first + share * inertia.second, inertia.second};
    ARRAY_EACH(const struct convex_set, set, system->sets) {
        struct projection projection =
            convex_set_project(set, vec_add_scaled(set->trial, set->slope, -share * set->penalty));
        slope.first -= vec_dot(vec_sub(projection.point, set->impulse), set->slope);
        slope.second += set->penalty * projection_curvature(&projection, set->slope);
    }
    system->work += (double)system->sets.count;
    return slope;
}

/* The slope only rises, so Newton's method is kept inside a bracket. */
static double search_line(struct system *system, struct slope inertia)
{
    double start = fabs(slope_at(system, inertia, 0).first);
    double low = 0, high = INFINITY, share = 1;
    for (int i = 0; i < MAX_NEWTON_STEPS; i++) {
        struct slope slope = slope_at(system, inertia, share);
        if (!(fabs(slope.first) > 1e-2 * start))
            break;
        *(slope.first < 0 ? &low : &high) = share;
        double next = share - slope.first / slope.second;
        share = next > low && next < high ? next : isinf(high) ? 2 * low : (low + high) / 2;
    }
    return share;
}

static void take_step(struct system *system, struct vectors vectors)
{
    struct slope inertia = {0};
    for (size_t node = 0; node < system->bodies.count; node++) {
        inertia.first += six_dot(&vectors.change[node], &vectors.step[node]);
        inertia.second += six_dot(&vectors.step[node], &vectors.step[node]);
    }
    ARRAY_EACH(struct convex_set, set, system->sets)
        for (uint32_t i = 0; i < set->size; i++)
            set->slope.at[i] = row_times(&system->rows.items[set->row[i]], set->node, vectors.step);

    double share = search_line(system, inertia);
    for (size_t node = 0; node < system->bodies.count; node++)
        six_add_scaled(&vectors.change[node], &vectors.step[node], share);
    ARRAY_EACH(struct convex_set, set, system->sets)
        set->trial = vec_add_scaled(set->trial, set->slope, -share * set->penalty);
}

/* Returns the number of Newton steps. At MAX_NEWTON_STEPS it leaves the impulses as they were. */
static int iterate(struct system *system, double tolerance)
{
    size_t count = system->bodies.count;
    struct vectors vectors = {system->vectors.items + count, system->vectors.items + 2 * count};
    memset(vectors.change, 0, count * sizeof(struct six));
    int steps = 0;
    for (; descend(system, vectors) > tolerance; steps++) {
        if (steps == MAX_NEWTON_STEPS - 1 || system_is_over_budget(system) ||
            !cholesky_set_identity(&system->matrix))
            return MAX_NEWTON_STEPS;
        add_curvature(system);
        cholesky_factor(&system->matrix);
        cholesky_solve(&system->matrix, vectors.step);
        take_step(system, vectors);
        system->work += 6 * (double)system->rows.count + work_of_product * system->matrix.cost;
    }
    ARRAY_EACH(const struct convex_set, set, system->sets) {
        dvec3 impulse = convex_set_project(set, set->trial).point;
        for (uint32_t i = 0; i < set->size; i++)
            system->rows.items[set->row[i]].impulse = impulse.at[i];
    }
    return steps;
}

static bool analyse(struct system *system)
{
    bool fits = cholesky_begin(&system->matrix, (uint32_t)system->bodies.count);
    ARRAY_EACH(const struct block, block, system->blocks)
        if (fits && block->node[0] != NO_INDEX && block->node[1] != NO_INDEX)
            fits = cholesky_connect(&system->matrix, block->node[0], block->node[1]);
    /* A solve takes some tens of factorisations. */
    double most = (system->budget - system->work) / (work_of_product * MAX_NEWTON_STEPS);
    if (fits && cholesky_analyse(&system->matrix, most)) {
        system->work += work_of_product * system->matrix.cost;
        return true;
    }
    system->work = nextafter(scalar_max(system->work, system->budget), INFINITY);
    return false;
}

/* What the penalties and the sets of one outer iteration go by. */
struct round {
    double scale; /* of the penalties */
    double
        residual;   /* m/s: by how much the last iteration changed the impulses, over the penalty */
    double mass;    /* of all the bodies */
    double closing; /* m/s: the fastest that any row would, with no impulse */
};

/* A light body may have the whole island's weight on it. A contact that opens and closes is found
 * out much sooner if it is no stiffer than its present load calls for. */
static double penalty_of(const struct system *system, const struct block *block,
                         const struct round *round)
{
    double lighter = round->mass;
    for (int side = 0; side < 2; side++)
        if (block->node[side] != NO_INDEX)
            lighter = scalar_min(lighter, system->bodies.items[block->node[side]].dynamics->mass);
    double penalty = scalar_min(round->scale * round->mass / lighter, max_penalty) / block->weight;
    if (block->joint || block->low != 0 || round->closing == 0)
        return penalty;
    double load = system->rows.items[block->size == 1 ? block->first : block->first_load].impulse;
    return scalar_min(penalty, sqrt(round->scale / rough_penalty) / block->weight +
                                   round->scale * load / round->closing);
}

/* Makes one cone of a point's friction and its load, unless it is known to slide. */
static bool join_cone(struct system *system, const struct block *friction, double residual)
{
    if (friction->size != 2 || friction->coefficient == 0)
        return false;
    const struct row *rows = &system->rows.items[friction->first];
    struct convex_set *load = &system->sets.items[system->sets.count - 1];
    while (load->row[0] != friction->first_load)
        load--;
    double slip = sqrt(scalar_square(rows[0].rate) + scalar_square(rows[1].rate));
    if (slip >= known_slip * residual || !isinf(load->high))
        return false;
    load->shape = SET_CONE;
    load->size = 3;
    load->row[1] = friction->first;
    load->row[2] = friction->first + 1;
    load->high = friction->coefficient;
    return true;
}

static void make_sets(struct system *system, const struct round *round)
{
    system->sets.count = 0;
    ARRAY_EACH(const struct block, block, system->blocks)
        if (!join_cone(system, block, round->residual))
            system->sets.items[system->sets.count++] =
                (struct convex_set){block->size == 1 ? SET_INTERVAL : SET_BALL,
                                    block->size,
                                    {block->first, block->first + 1, block->first + 2},
                                    {block->node[0], block->node[1]},
                                    block->low,
                                    block->size == 1 ? block->high : block_radius(system, block),
                                    penalty_of(system, block, round)};
    ARRAY_EACH(struct convex_set, set, system->sets) {
        for (uint32_t i = 0; i < set->size; i++) {
            const struct row *row = &system->rows.items[set->row[i]];
            set->impulse.at[i] = row->impulse;
            set->trial.at[i] = row->impulse - set->penalty * row->rate;
        }
    }
}

static double residual_of(const struct system *system)
{
    double residual = 0;
    ARRAY_EACH(const struct convex_set, set, system->sets) {
        dvec3 change = vec_sub(convex_set_project(set, set->trial).point, set->impulse);
        residual = scalar_max(residual, vec_length(change) / set->penalty);
    }
    return residual;
}

/* The speed that is lost in the rounding of the impulses. */
static double noise_of(const struct system *system)
{
    double most = 0;
    ARRAY_EACH(const struct block, block, system->blocks)
        most = scalar_max(most, fabs(system->rows.items[block->first].impulse) * block->weight);
    return 2 * DBL_EPSILON * most;
}

static struct round first_round(const struct system *system)
{
    struct round round = {smooth_penalty, system->error};
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        round.mass += body->dynamics->mass;
    ARRAY_EACH(const struct block, block, system->blocks) {
        if (block->coefficient > 0)
            round.scale = rough_penalty;
        if (block->size == 1)
            round.closing = scalar_max(round.closing, -system->rows.items[block->first].free);
    }
    return round;
}

static void keep_best(struct system *system)
{
    ARRAY_EACH(struct row, row, system->rows)
        row->best = row->impulse;
}

bool system_solve_sparsely(struct system *system, double tolerance)
{
    if (!ARRAY_RESIZE(system->arena, system->sets, system->blocks.count) || !analyse(system))
        return false;
    struct round round = first_round(system);
    double ceiling = round.scale * smooth_penalty, best = system->error, mark = INFINITY;
    keep_best(system);
    for (int stalls = 0; stalls < MULTIPLIER_STALLS && !system_is_over_budget(system);) {
        make_sets(system, &round);
        double before = system->error;
        double noise = noise_of(system);
        int steps = iterate(system, scalar_max(scalar_max(tolerance / 4, noise), before / 100));
        double error = system_measure(system);
        if (!(error > scalar_max(tolerance, noise)))
            return true;
        round.residual = residual_of(system);
        if (steps == MAX_NEWTON_STEPS)
            ceiling = round.scale /= 30;
        else if (error > before / 30 || steps <= 2)
            round.scale = scalar_min(10 * round.scale, ceiling);
        stalls = error < mark / 2 ? 0 : stalls + 1;
        mark = stalls == 0 ? error : mark;
        if (error < best) {
            best = error;
            keep_best(system);
        }
    }
    if (system->error > best) {
        ARRAY_EACH(struct row, row, system->rows)
            row->impulse = row->best;
        system_measure(system);
    }
    return false;
}

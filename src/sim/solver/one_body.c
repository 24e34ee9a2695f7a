/* In a Newton step, each equation gives the change d of one impulse in terms of the body's change
 * of velocity u, which is the sum of those changes along their directions g:
 *
 *     d = gain (target - g u),    u = sum of d g.
 *
 * Substituting the first in the second leaves six equations for u, however many rows there are. */
#include "sim/solver/one_body.h"

#include <assert.h>

/* Six numbers by degree of freedom, and a seventh that is the right side of an equation. */
struct line {
    double4 low, high;
};

enum { RIGHT_SIDE = BODY_DOFS };

static inline double line_at(const struct line *line, int column)
{
    return column < 4 ? line->low[column] : line->high[column - 4];
}

static inline struct line line_scale(const struct line *line, double scale)
{
    return (struct line){line->low * scale, line->high * scale};
}

static inline void line_add_scaled(struct line *sum, const struct line *term, double scale)
{
    sum->low += term->low * scale;
    sum->high += term->high * scale;
}

static inline double line_dot(const struct line *a, const struct line *b)
{
    return double4_sum(a->low * b->low + a->high * b->high);
}

/* A direction in which the impulse depends on u. */
struct freedom {
    struct line equation; /* gain times g, and gain times the target */
    struct line pushed;   /* g, and for a normal row, the sliding friction that follows it */
    double *change;       /* where its d goes */
};

/* A block that slips. Along `outward` its impulse follows its load, and across that, u. */
struct slip {
    const struct constraint_block *block;
    double outward[2];
    double across; /* the change of its impulse at right angles to that */
    double excess; /* of its bound over its impulse along `outward`, with no freedom changed */
};

struct newton {
    struct system *system;
    struct line directions[MAX_DENSE_UNKNOWNS]; /* by row */

    /* The present step. */
    int freedom_count, slip_count;
    struct freedom freedoms[MAX_DENSE_UNKNOWNS];
    struct slip slips[MAX_DENSE_UNKNOWNS / 2];
    struct freedom *freedom_of[MAX_DENSE_UNKNOWNS]; /* by row, or NULL */
    double changes[MAX_DENSE_UNKNOWNS];             /* by row */
    struct line known;                              /* the part of u that depends on no freedom */
};

/* As system_residual. */
static double measure(const struct newton *newton)
{
    struct system *system = newton->system;
    struct constraint_row *rows = system->rows.items;
    struct line velocity = {0};
    for (size_t i = 0; i < system->rows.count; i++)
        line_add_scaled(&velocity, &newton->directions[i], rows[i].impulse);
    for (size_t i = 0; i < system->rows.count; i++)
        rows[i].rate = rows[i].free_rate + line_dot(&newton->directions[i], &velocity);
    double worst = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        worst = scalar_max(worst, block->size == 1
                                      ? block_residual(system, block, &rows[block->first], 1)
                                      : block_residual(system, block, &rows[block->first], 2));
    system->work += 2 * (double)system->rows.count;
    return system->error = worst;
}

static inline struct freedom *add_freedom(struct newton *newton, const struct line *direction,
                                          double gain, double target, double *change)
{
    struct freedom *freedom = &newton->freedoms[newton->freedom_count++];
    freedom->pushed = *direction;
    freedom->change = change;
    freedom->equation.low = direction->low * gain;
    freedom->equation.high = (direction->high + (double4){0, 0, target, 0}) * gain;
    return freedom;
}

static inline void fix_row(struct newton *newton, uint32_t index, double impulse)
{
    struct constraint_row *row = &newton->system->rows.items[index];
    newton->freedom_of[index] = NULL;
    newton->changes[index] = impulse - row->impulse;
    row->projected = impulse;
    line_add_scaled(&newton->known, &newton->directions[index], impulse - row->impulse);
}

static inline void add_bounded_row(struct newton *newton, const struct constraint_block *block)
{
    struct constraint_row *row = &newton->system->rows.items[block->first];
    double inverse_weight = 1 / block->weight, trial = row->impulse - row->rate * inverse_weight;
    row->projected = trial;
    if (trial > block->low && trial < block->high)
        newton->freedom_of[block->first] = add_freedom(newton, &newton->directions[block->first],
                                                       inverse_weight * (1 / dense_compliance),
                                                       -row->rate, &newton->changes[block->first]);
    else
        fix_row(newton, block->first, scalar_clamp(trial, block->low, block->high));
}

/* With s the ratio of the bound to the trial impulse, the equation across the slip is
 * (1 - s) d + s g u / weight = -impulse. At s = 1 the block sticks, and is regularised alike. */
static inline void add_slip(struct newton *newton, const struct constraint_block *block,
                            const double outward[2], double shrink)
{
    const struct constraint_row *rows = newton->system->rows.items, *own = &rows[block->first];
    const struct line *directions = &newton->directions[block->first];
    double x = outward[0], y = outward[1];
    struct line along = line_scale(&directions[0], x), across = line_scale(&directions[0], -y);
    line_add_scaled(&along, &directions[1], y);
    line_add_scaled(&across, &directions[1], x);
    double excess = -(x * own[0].impulse + y * own[1].impulse);
    for (uint32_t i = block->first_normal; i < block->first_normal + block->normal_count; i++) {
        struct freedom *load = newton->freedom_of[i];
        excess += block->coefficient * (load ? rows[i].impulse : rows[i].projected);
        if (load)
            line_add_scaled(&load->pushed, &along, block->coefficient);
    }
    line_add_scaled(&newton->known, &along, excess);
    double mobility = block->weight / shrink;
    struct slip *slip = &newton->slips[newton->slip_count++];
    *slip = (struct slip){block, {x, y}, .excess = excess};
    add_freedom(newton, &across, 1 / (mobility * scalar_max(1 - shrink, dense_compliance)),
                mobility * (y * own[0].impulse - x * own[1].impulse), &slip->across);
    newton->freedom_of[block->first] = newton->freedom_of[block->first + 1] = NULL;
}

/* Its normal rows have been added. */
static inline void add_friction(struct newton *newton, struct constraint_block *block)
{
    const struct constraint_row *rows = newton->system->rows.items, *own = &rows[block->first];
    double load = 0, inverse_weight = 1 / block->weight;
    for (uint32_t i = 0; i < block->normal_count; i++)
        load += rows[block->first_normal + i].projected;
    double radius = block->radius = block->coefficient * load;
    double x = own[0].impulse - own[0].rate * inverse_weight,
           y = own[1].impulse - own[1].rate * inverse_weight, square = x * x + y * y;
    if (!(radius > 0)) {
        fix_row(newton, block->first, 0);
        fix_row(newton, block->first + 1, 0);
    } else if (square < radius * radius) {
        double gain =
            block_load_fraction(newton->system, block) * inverse_weight * (1 / dense_compliance);
        for (uint32_t i = block->first; i < block->first + 2; i++)
            newton->freedom_of[i] = add_freedom(newton, &newton->directions[i], gain, -rows[i].rate,
                                                &newton->changes[i]);
    } else {
        double inverse_length = 1 / sqrt(square);
        add_slip(newton, block, (double[]){x * inverse_length, y * inverse_length},
                 radius * inverse_length);
    }
}

static void assemble(const struct newton *newton, struct line *restrict lines)
{
#pragma GCC unroll 6
    for (int i = 0; i < BODY_DOFS; i++)
        lines[i] = (struct line){{i == 0, i == 1, i == 2, i == 3},
                                 {i == 4, i == 5, line_at(&newton->known, i), 0}};
    for (const struct freedom *freedom = newton->freedoms;
         freedom < newton->freedoms + newton->freedom_count; freedom++)
#pragma GCC unroll 6
        for (int i = 0; i < BODY_DOFS; i++)
            line_add_scaled(&lines[i], &freedom->equation, line_at(&freedom->pushed, i));
}

/* Gaussian elimination with partial pivoting. Returns -u, with a right side of 1, whose product
 * with a freedom's equation is its change. A singular system gives numbers that are not finite. */
static struct line eliminate(struct line *lines)
{
    double inverse[BODY_DOFS], u[BODY_DOFS];
#pragma GCC unroll 6
    for (int i = 0; i < BODY_DOFS; i++) {
        int best = i;
        double largest = fabs(line_at(&lines[i], i));
#pragma GCC unroll 6
        for (int other = i + 1; other < BODY_DOFS; other++) {
            double size = fabs(line_at(&lines[other], i));
            best = size > largest ? other : best;
            largest = scalar_max(largest, size);
        }
        struct line pivot = {lines[best].low, lines[best].high};
        lines[best] = (struct line){lines[i].low, lines[i].high};
        lines[i] = pivot;
        inverse[i] = 1 / line_at(&pivot, i);
#pragma GCC unroll 6
        for (int other = i + 1; other < BODY_DOFS; other++)
            line_add_scaled(&lines[other], &pivot, line_at(&lines[other], i) * -inverse[i]);
    }
#pragma GCC unroll 6
    for (int i = BODY_DOFS - 1; i >= 0; i--) {
        double rest = line_at(&lines[i], RIGHT_SIDE);
#pragma GCC unroll 6
        for (int column = BODY_DOFS - 1; column > i; column--)
            rest -= line_at(&lines[i], column) * u[column];
        u[i] = rest * inverse[i];
    }
    return (struct line){{-u[0], -u[1], -u[2], -u[3]}, {-u[4], -u[5], 1, 0}};
}

static void find_changes(struct newton *newton)
{
    newton->freedom_count = newton->slip_count = 0;
    newton->known = (struct line){0};
    ARRAY_EACH(struct constraint_block, block, newton->system->blocks) {
        if (block->size == 1)
            add_bounded_row(newton, block);
        else
            add_friction(newton, block);
    }
    struct line lines[BODY_DOFS];
    assemble(newton, lines);
    struct line solution = eliminate(lines);
    double *changes = newton->changes;
    for (int i = 0; i < newton->freedom_count; i++)
        *newton->freedoms[i].change = line_dot(&newton->freedoms[i].equation, &solution);
    for (const struct slip *slip = newton->slips; slip < newton->slips + newton->slip_count;
         slip++) {
        const struct constraint_block *block = slip->block;
        double along = slip->excess, across = slip->across;
        for (uint32_t i = block->first_normal; i < block->first_normal + block->normal_count; i++)
            along += newton->freedom_of[i] ? block->coefficient * changes[i] : 0;
        changes[block->first] = along * slip->outward[0] - across * slip->outward[1];
        changes[block->first + 1] = along * slip->outward[1] + across * slip->outward[0];
    }
}

/* False if the step would change some row's own rate by more than `max_change`. */
static bool take_step(struct newton *newton, double max_change)
{
    struct system *system = newton->system;
    find_changes(newton);
    system->work += BODY_DOFS * newton->freedom_count;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        bool at_bound = block->size == 1 ? !newton->freedom_of[block->first] : !(block->radius > 0);
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            struct constraint_row *row = &system->rows.items[i];
            if (!(fabs(newton->changes[i]) * block->weight <= max_change))
                return false;
            row->impulse = at_bound ? row->projected : row->impulse + newton->changes[i];
        }
    }
    return true;
}

bool LANES_NAME(one_body_solve)(struct system *system, double tolerance)
{
    assert(system->bodies.count == 1 && system->rows.count <= MAX_DENSE_UNKNOWNS);
    struct newton newton;
    newton.system = system;
    struct constraint_row *rows = system->rows.items;
    double largest = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            const double *direction = rows[i].scaled[block->node[0] == NO_INDEX].at;
            newton.directions[i] =
                (struct line){double4_load(direction), {direction[4], direction[5], 0, 0}};
            rows[i].best = rows[i].impulse;
            largest = scalar_max(largest, fabs(rows[i].impulse) * block->weight);
        }
    }
    system->unrelieved = 0;
    if (!(measure(&newton) > tolerance))
        return true;

    double max_change = dense_max_change(system, largest);
    for (int step = 0; step < MAX_DENSE_STEPS && take_step(&newton, max_change); step++)
        if (measure(&newton) <= tolerance &&
            (!system_clamp_to_bounds(system) || measure(&newton) <= tolerance))
            return true;
    ARRAY_EACH(struct constraint_row, row, system->rows)
        row->impulse = row->best;
    return false;
}

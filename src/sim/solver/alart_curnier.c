/* Solving a small system with friction by the semi-smooth Newton method on Coulomb's law (Alart and
 * Curnier, Comput. Methods Appl. Mech. Eng. 92, 1991). It seeks the root of
 *
 *     impulse - P(impulse - rate / weight),
 *
 * where P is the projection on the bounds, and the unknowns are the impulses of the active rows.
 *
 * The outer iterations of multipliers.c hold the friction bounds fixed, so a sliding point gains
 * less than a digit in each. Here the bounds follow the normal impulses, and a warm start converges
 * in one or two steps. Convergence is only local, so the method gives up early. */
#include "sim/solver/solve.h"

enum { MAX_ROWS = 4 * MAX_DENSE_UNKNOWNS, ABSENT = MAX_DENSE_UNKNOWNS };

/* The Newton system: one equation for each unknown, in units of impulse, with its right side after
 * the last column. */
struct equations {
    int count;
    uint8_t unknown_of[MAX_ROWS]; /* each row's index among the unknowns, or ABSENT */
    struct constraint_row *rows[MAX_DENSE_UNKNOWNS];
    const struct constraint_block *blocks[MAX_DENSE_UNKNOWNS];
    double terms[MAX_DENSE_UNKNOWNS][MAX_DENSE_UNKNOWNS + 1];
};

/* Sets the rows' trial impulses and their projections. The unknowns are all the rows except those
 * that are at a bound and stay there. Normal rows precede the friction that they bound. False if
 * there are too many. */
static bool choose_unknowns(struct system *system, struct equations *equations)
{
    equations->count = 0;
    ARRAY_EACH(struct constraint_block, block, system->blocks) {
        struct constraint_row *rows = &system->rows.items[block->first];
        double load = 0;
        for (uint32_t i = 0; i < block->normal_count; i++)
            load += system->rows.items[block->first_normal + i].projected;
        block->radius = block->coefficient * load;
        bool changes = block->radius > 0;
        for (uint32_t i = 0; i < block->size; i++) {
            rows[i].trial = rows[i].impulse - rows[i].rate / block->weight;
            rows[i].projected =
                block->size == 1 ? scalar_clamp(rows[i].trial, block->low, block->high) : 0;
            changes |= rows[i].projected != rows[i].impulse;
        }
        changes |= block->size == 1 && rows->trial > block->low && rows->trial < block->high;
        if (changes && equations->count + block->size > MAX_DENSE_UNKNOWNS)
            return false;
        for (uint32_t i = 0; i < block->size; i++) {
            equations->unknown_of[block->first + i] = changes ? (uint8_t)equations->count : ABSENT;
            if (changes) {
                equations->rows[equations->count] = &rows[i];
                equations->blocks[equations->count++] = block;
            }
        }
    }
    return true;
}

/* One body's term in the entry of J M^-1 J^T that couples a row to an unknown. */
static inline double coupling_through(uint32_t node, const struct six *part,
                                      const struct equations *equations, int unknown)
{
    const uint32_t *nodes = equations->blocks[unknown]->node;
    if (node == NO_INDEX || (node != nodes[0] && node != nodes[1]))
        return 0;
    return six_dot(part, &equations->rows[unknown]->scaled[node == nodes[1]]);
}

/* Fills in the equations that would bring every rate to zero, each divided by its weight. */
static void assemble(struct equations *equations)
{
    double inverse_mass[MAX_DENSE_UNKNOWNS];
    for (int i = 0; i < equations->count; i++) {
        const struct constraint_row *row = equations->rows[i];
        const uint32_t *nodes = equations->blocks[i]->node;
        inverse_mass[i] = 1 / equations->blocks[i]->weight;
        for (int j = 0; j <= i; j++) {
            double product = coupling_through(nodes[0], &row->scaled[0], equations, j) +
                             coupling_through(nodes[1], &row->scaled[1], equations, j);
            equations->terms[i][j] = product * inverse_mass[i];
            equations->terms[j][i] = product * inverse_mass[j];
        }
        equations->terms[i][equations->count] = -row->rate * inverse_mass[i];
    }
    for (int i = 0; i < equations->count; i++)
        for (int j = 0; equations->blocks[i]->compliance > 0 && j < equations->count; j++)
            equations->terms[i][j] *= j == i ? 1 : block_rigidity(equations->blocks[i]);
}

/* A sliding block's impulse is its friction bound times the direction of the trial. Linearised, the
 * bound varies with the normal impulses, and the direction with the rates across it. */
static void linearise_sliding(const struct system *system, const struct constraint_block *block,
                              double length, struct equations *equations)
{
    const struct constraint_row *rows = &system->rows.items[block->first];
    int first = equations->unknown_of[block->first], size = (int)block->size,
        last = equations->count;
    double(*terms)[MAX_DENSE_UNKNOWNS + 1] = &equations->terms[first];
    double shrink = block->radius / length, outward[3], bound = block_radius(system, block);
    for (int i = 0; i < size; i++) {
        outward[i] = rows[i].trial / length;
        terms[i][first + i] -= 1;
    }
    for (int column = 0; column < last; column++) {
        double along = 0;
        for (int i = 0; i < size; i++)
            along += outward[i] * terms[i][column];
        for (int i = 0; i < size; i++)
            terms[i][column] = shrink * (terms[i][column] - along * outward[i]);
    }
    for (int i = 0; i < size; i++) {
        terms[i][first + i] += 1;
        terms[i][last] = bound * outward[i] - rows[i].impulse;
        for (uint32_t load = block->first_normal; load < block->first_normal + block->normal_count;
             load++)
            if (equations->unknown_of[load] != ABSENT)
                terms[i][equations->unknown_of[load]] -= block->coefficient * outward[i];
    }
}

static void apply_bounds(const struct system *system, struct equations *equations)
{
    int count = equations->count;
    for (int first = 0; first < count; first += (int)equations->blocks[first]->size) {
        const struct constraint_block *block = equations->blocks[first];
        const struct constraint_row *rows = equations->rows[first];
        int size = (int)block->size;
        double square = 0;
        for (int i = 0; i < size; i++)
            square += scalar_square(rows[i].trial);
        if (size == 1 ? rows->trial > block->low && rows->trial < block->high
                      : square < scalar_square(block->radius)) {
            double compliance = dense_compliance / block_load_fraction(system, block);
            for (int i = first; i < first + size; i++)
                equations->terms[i][i] += compliance;
        } else if (block->radius > 0) {
            linearise_sliding(system, block, sqrt(square), equations);
        } else {
            for (int i = 0; i < size; i++) {
                for (int column = 0; column < count; column++)
                    equations->terms[first + i][column] = column == first + i;
                equations->terms[first + i][count] = rows[i].projected - rows[i].impulse;
            }
        }
    }
}

/* line -= factor * pivot, in pairs that the compiler vectorises. */
static inline void subtract_line(double *restrict line, const double *restrict pivot, double factor,
                                 int count)
{
    if (count % 2)
        *line++ -= factor * *pivot++;
    for (int pairs = count / 2; pairs > 0; pairs--, line += 2, pivot += 2) {
        line[0] -= factor * pivot[0];
        line[1] -= factor * pivot[1];
    }
}

/* Gaussian elimination with partial pivoting. A singular system gives numbers that are not
 * finite. */
static void eliminate(struct equations *equations, double *solution)
{
    int count = equations->count;
    double *lines[MAX_DENSE_UNKNOWNS];
    for (int i = 0; i < count; i++)
        lines[i] = equations->terms[i];
    for (int i = 0; i < count; i++) {
        int best = i;
        for (int other = i + 1; other < count; other++)
            best = fabs(lines[other][i]) > fabs(lines[best][i]) ? other : best;
        double *pivot = lines[best];
        lines[best] = lines[i];
        lines[i] = pivot;
        pivot[i] = 1 / pivot[i];
        for (int other = i + 1; other < count; other++) {
            double *line = lines[other], factor = line[i] * pivot[i];
            subtract_line(&line[i + 1], &pivot[i + 1], factor, count - i);
        }
    }
    for (int i = count; i-- > 0;) {
        double rest = lines[i][count];
        for (int column = i + 1; column < count; column++)
            rest -= lines[i][column] * solution[column];
        solution[i] = rest * lines[i][i];
    }
}

/* False if the step would change some row's own rate by more than `max_change`. */
static bool take_step(struct system *system, double max_change)
{
    struct equations equations;
    double step[MAX_DENSE_UNKNOWNS];
    if (!choose_unknowns(system, &equations))
        return false;
    assemble(&equations);
    apply_bounds(system, &equations);
    eliminate(&equations, step);
    system->work += equations.count * equations.count;
    for (int i = 0; i < equations.count; i++) {
        const struct constraint_block *block = equations.blocks[i];
        struct constraint_row *row = equations.rows[i];
        if (!(fabs(step[i]) * block->weight <= max_change))
            return false;
        bool at_bound = block->size == 1 ? row->projected != row->trial : !(block->radius > 0);
        row->impulse = at_bound ? row->projected : row->impulse + step[i];
    }
    return true;
}

bool system_solve_alart_curnier(struct system *system, double tolerance)
{
    double guess[MAX_ROWS], largest = 0;
    bool has_friction = false;
    if (system->rows.count > MAX_ROWS)
        return false;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        if (block->pairing != UNPAIRED)
            return false;
        has_friction |= block->coefficient > 0;
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            guess[i] = system->rows.items[i].impulse;
            largest = scalar_max(largest, fabs(guess[i]) * block->weight);
        }
    }
    if (!has_friction)
        return false;

    double max_change = dense_max_change(system, largest);
    for (int step = 0; step < MAX_DENSE_STEPS && take_step(system, max_change); step++)
        if (system_residual(system) <= tolerance &&
            (!system_clamp_to_bounds(system) || system_residual(system) <= tolerance))
            return true;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            system->rows.items[i].impulse = guess[i];
    system_residual(system);
    return false;
}

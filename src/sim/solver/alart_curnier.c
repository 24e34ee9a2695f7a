/* Solving a small system with friction directly: Newton's method on Coulomb's law itself, in the
 * impulses of the rows that bear any (the semi-smooth method of Alart and Curnier, Comput. Methods
 * Appl. Mech. Eng. 92, 1991).
 *
 * The rounds of multipliers.c hold the friction bounds fixed, so a point that slides gains less
 * than a digit in each. Here the bounds move with the loads, and a guess from the last step is
 * finished in one or two solves. Nothing makes this converge from afar, so it gives up early. */
#include "sim/solver/solve.h"

enum { MAX_ROWS = 4 * MAX_DENSE_UNKNOWNS, ABSENT = MAX_DENSE_UNKNOWNS };

/* One for each unknown, in units of impulse, with its right side after the last column. */
struct equations {
    int count;
    uint8_t place[MAX_ROWS]; /* of each row among the unknowns, or ABSENT */
    struct row *rows[MAX_DENSE_UNKNOWNS];
    const struct block *blocks[MAX_DENSE_UNKNOWNS];
    double terms[MAX_DENSE_UNKNOWNS][MAX_DENSE_UNKNOWNS + 1];
};

/* Sets the rows' trials and their projections, and takes for unknowns all but the rows that are at
 * a bound and stay there. Loads come before the blocks that they bound. */
static bool choose_unknowns(struct system *system, struct equations *equations)
{
    equations->count = 0;
    ARRAY_EACH(struct block, block, system->blocks) {
        struct row *rows = &system->rows.items[block->first];
        double load = 0;
        for (uint32_t i = 0; i < block->load_count; i++)
            load += system->rows.items[block->first_load + i].projected;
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
            equations->place[block->first + i] = changes ? (uint8_t)equations->count : ABSENT;
            if (changes) {
                equations->rows[equations->count] = &rows[i];
                equations->blocks[equations->count++] = block;
            }
        }
    }
    return true;
}

/* What an unknown does to a row through one of that row's ends. */
static inline double through_body(uint32_t node, const struct six *part,
                                  const struct equations *equations, int unknown)
{
    const uint32_t *nodes = equations->blocks[unknown]->node;
    if (node == NO_INDEX || (node != nodes[0] && node != nodes[1]))
        return 0;
    return six_dot(part, &equations->rows[unknown]->scaled[node == nodes[1]]);
}

/* Makes the equations those that bring every rate to zero. */
static void couple(struct equations *equations)
{
    double lightness[MAX_DENSE_UNKNOWNS];
    for (int i = 0; i < equations->count; i++) {
        const struct row *row = equations->rows[i];
        const uint32_t *nodes = equations->blocks[i]->node;
        lightness[i] = 1 / equations->blocks[i]->weight;
        for (int j = 0; j <= i; j++) {
            double product = through_body(nodes[0], &row->scaled[0], equations, j) +
                             through_body(nodes[1], &row->scaled[1], equations, j);
            equations->terms[i][j] = product * lightness[i];
            equations->terms[j][i] = product * lightness[j];
        }
        equations->terms[i][equations->count] = -row->rate * lightness[i];
    }
}

/* The impulse is to be the bound that the loads will give, in the direction of the trial. Only
 * across that direction do the rates count. */
static void let_slide(const struct system *system, const struct block *block, double length,
                      struct equations *equations)
{
    const struct row *rows = &system->rows.items[block->first];
    int first = equations->place[block->first], size = (int)block->size, last = equations->count;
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
        for (uint32_t load = block->first_load; load < block->first_load + block->load_count;
             load++)
            if (equations->place[load] != ABSENT)
                terms[i][equations->place[load]] -= block->coefficient * outward[i];
    }
}

static void apply_bounds(const struct system *system, struct equations *equations)
{
    int count = equations->count;
    for (int first = 0; first < count; first += (int)equations->blocks[first]->size) {
        const struct block *block = equations->blocks[first];
        const struct row *rows = equations->rows[first];
        int size = (int)block->size;
        double square = 0;
        for (int i = 0; i < size; i++)
            square += scalar_square(rows[i].trial);
        if (size == 1 ? rows->trial > block->low && rows->trial < block->high
                      : square < scalar_square(block->radius)) {
            double yield = dense_compliance / block_share_of_load(system, block);
            for (int i = first; i < first + size; i++)
                equations->terms[i][i] += yield;
        } else if (block->radius > 0) {
            let_slide(system, block, sqrt(square), equations);
        } else {
            for (int i = 0; i < size; i++) {
                for (int column = 0; column < count; column++)
                    equations->terms[first + i][column] = column == first + i;
                equations->terms[first + i][count] = rows[i].projected - rows[i].impulse;
            }
        }
    }
}

/* Two at a time, which the compiler makes one operation. */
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

/* Gauss's, with partial pivoting. A singular system gives numbers that are not finite. */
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

/* False if that would change some row's own rate by more than `reach`. */
static bool take_step(struct system *system, double reach)
{
    struct equations equations;
    double step[MAX_DENSE_UNKNOWNS];
    if (!choose_unknowns(system, &equations))
        return false;
    couple(&equations);
    apply_bounds(system, &equations);
    eliminate(&equations, step);
    system->work += equations.count * equations.count;
    for (int i = 0; i < equations.count; i++) {
        const struct block *block = equations.blocks[i];
        struct row *row = equations.rows[i];
        if (!(fabs(step[i]) * block->weight <= reach))
            return false;
        bool held = block->size == 1 ? row->projected != row->trial : !(block->radius > 0);
        row->impulse = held ? row->projected : row->impulse + step[i];
    }
    return true;
}

/* What is within the tolerance of its bounds may still be outside them. */
static bool keep_within_bounds(struct system *system)
{
    bool any = false;
    ARRAY_EACH(const struct block, block, system->blocks) {
        struct row *row = &system->rows.items[block->first];
        if (block->size == 1 && (row->impulse < block->low || row->impulse > block->high)) {
            row->impulse = scalar_clamp(row->impulse, block->low, block->high);
            any = true;
        }
    }
    return any;
}

bool system_solve_densely(struct system *system, double tolerance)
{
    double guess[MAX_ROWS], largest = 0;
    bool rough = false;
    if (system->rows.count > MAX_ROWS)
        return false;
    ARRAY_EACH(const struct block, block, system->blocks) {
        rough |= block->coefficient > 0;
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            guess[i] = system->rows.items[i].impulse;
            largest = scalar_max(largest, fabs(guess[i]) * block->weight);
        }
    }
    if (!rough)
        return false;

    /* A greater change is a stress between rows that contradict each other. */
    double reach = largest + 100 * system->error;
    for (int step = 0; step < MAX_DENSE_STEPS && take_step(system, reach); step++)
        if (system_measure(system) <= tolerance &&
            (!keep_within_bounds(system) || system_measure(system) <= tolerance))
            return true;
    ARRAY_EACH(const struct block, block, system->blocks)
        for (uint32_t i = block->first; i < block->first + block->size; i++)
            system->rows.items[i].impulse = guess[i];
    system_measure(system);
    return false;
}

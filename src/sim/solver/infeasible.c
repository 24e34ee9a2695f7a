#include "sim/solver/infeasible.h"

struct extent {
    double mass, radius;
};

static struct extent extent_of(const struct system *system)
{
    struct extent whole = {0};
    ARRAY_EACH(const struct solver_body, body, system->bodies) {
        double distance = vec_length(vec_sub(body->center, system->bodies.items->center));
        whole.mass += body->dynamics->mass;
        whole.radius = scalar_max(whole.radius, distance + body->dynamics->gyration);
    }
    return whole;
}

/* What turns the row's rate into a speed, and a linear impulse into its own. */
static double lever_of(const struct row *row, struct extent whole)
{
    return vec_is_zero(row->linear) ? whole.radius : 1;
}

/* The part of the row's free rate that no velocity explains: a motor's speed, or a position to
 * reach. */
static double bias_of(const struct system *system, const struct block *block, const struct row *row)
{
    double bias = row->free - row->anchor_rate;
    for (int side = 0; side < 2; side++)
        if (block->node[side] != NO_INDEX)
            bias -= (side ? -1 : 1) * spatial_dot((struct spatial){row->linear, row->turn[side]},
                                                  system->bodies.items[block->node[side]].velocity);
    return bias;
}

/* The part that comes of a motor or of an anchor's motion. */
static double drive_of(const struct system *system, const struct block *block,
                       const struct row *row)
{
    return row->anchor_rate + (block->drives ? bias_of(system, block, row) : 0);
}

/* Twice the kinetic energy. With a share s of the impulses, it is before + s slope + s^2 curve. */
struct energy {
    double before, slope, curve;
};

/* By the world's clock, a body whose own is slow is the heavier for that. */
static struct energy energy_of(const struct system *system)
{
    struct energy energy = {0};
    ARRAY_EACH(const struct solver_body, body, system->bodies) {
        double clock = body->dynamics->time_scale;
        struct spatial momentum = body_momentum(body->dynamics, body->orientation, body->velocity);
        energy.before += clock > 0 ? spatial_dot(body->velocity, momentum) / clock : 0;
        energy.slope += 2 * spatial_dot(body->impulse, body->velocity);
        energy.curve += clock * spatial_dot(body->impulse, body->change);
    }
    return energy;
}

static bool does_work(const struct system *system)
{
    double work = 0;
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        work += spatial_dot(body->impulse, spatial_add_scaled(body->velocity, body->change,
                                                              body->dynamics->time_scale / 2));
    return !(work <= 0);
}

/* Whether the impulses leave more than so many times the energy that the bodies had, and that
 * they would have at the speed of the fastest drive. */
static bool gains_energy(const struct system *system, struct effort effort, double times,
                         double times_if_driven)
{
    if (!does_work(system))
        return false;
    struct energy energy = energy_of(system);
    double after = energy.before + energy.slope + energy.curve, drive = 0;
    if (after <= times * energy.before)
        return false;
    struct extent whole = extent_of(system);
    ARRAY_EACH(const struct block, block, system->blocks) {
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            const struct row *row = &system->rows.items[i];
            drive = scalar_max(drive, fabs(drive_of(system, block, row)) * lever_of(row, whole));
        }
    }
    double speed = drive + effort.gentle * whole.radius;
    return !(after <=
             (drive > 0 ? times_if_driven : times) * (energy.before + whole.mass * speed * speed));
}

/* True if any impulse is beyond its new bounds. Friction is bounded by its loads. A drive has
 * the whole tick to reach its speed, or shorter steps would mean greater forces, which call for
 * shorter steps. */
static bool bound_rows(struct system *system, double share)
{
    struct extent whole = extent_of(system);
    double speed = 0;
    ARRAY_EACH(const struct block, block, system->blocks) {
        const struct row *row = &system->rows.items[block->first];
        if (block->size > 1 || (row->free >= 0 && block->low == 0))
            continue;
        double drive = drive_of(system, block, row);
        double rate = scalar_min(fabs(row->free), fabs(row->free - drive) + share * fabs(drive));
        speed = scalar_max(speed, rate * lever_of(row, whole));
    }
    bool exceeded = false;
    ARRAY_EACH(struct block, block, system->blocks) {
        const struct row *row = &system->rows.items[block->first];
        double strength = block->drives ? motor_strength : rigid_strength;
        double bound = strength * whole.mass * speed * lever_of(row, whole);
        if (block->size == 1 && isinf(block->high)) {
            block->low = scalar_max(block->low, -bound);
            block->high = bound;
            exceeded |= !(fabs(row->impulse) <= bound);
        }
    }
    return exceeded;
}

static void solve_afresh(struct system *system, double tolerance)
{
    ARRAY_EACH(struct row, row, system->rows)
        row->impulse = 0;
    system_solve(system, tolerance);
    system_respond(system);
}

enum solution system_solve_bounded(struct system *system, struct effort effort)
{
    enum solution solution = system_solve(system, effort.tolerance)                ? ROWS_MET
                             : system->error <= slip_tolerances * effort.tolerance ? ROWS_NEARLY_MET
                                                                                   : ROWS_MISSED;
    system_respond(system);
    bool suspect = solution == ROWS_MISSED ||
                   (effort.driven && gains_energy(system, effort, max_leverage, max_leverage));
    if (!suspect || system_is_over_budget(system) || !bound_rows(system, effort.share))
        return solution;
    solve_afresh(system, effort.tolerance);
    return ROWS_INFEASIBLE;
}

void system_keep_sound_forces(const struct system *system, double seconds, enum solution solution)
{
    system_keep_forces(system, seconds);
    if (solution < ROWS_MISSED)
        return;
    ARRAY_EACH(const struct block, block, system->blocks)
        if (block->joint && !block->drives && block->low < 0 && block->kept_size)
            *block->kept_size = 0;
}

/* The last resort: the share of the impulses that leaves the least energy. */
static void hold_back(struct system *system)
{
    struct energy energy = energy_of(system);
    double share = -energy.slope / (2 * energy.curve);
    ARRAY_EACH(struct row, row, system->rows)
        row->impulse = share > 0 ? row->impulse * scalar_min(share, 1) : 0;
    system_measure(system);
    system_respond(system);
}

bool system_drop_bias(struct system *system, struct effort effort, bool trusted)
{
    if (!gains_energy(system, effort, max_energy_gain, trusted ? max_leverage : max_energy_gain))
        return false;
    ARRAY_EACH(const struct block, block, system->blocks) {
        for (uint32_t i = block->first; !block->drives && i < block->first + block->size; i++) {
            struct row *row = &system->rows.items[i];
            double bias = bias_of(system, block, row);
            /* A gap may still be closed. */
            row->free -= block->size == 1 && block->low == 0 ? scalar_min(bias, 0) : bias;
        }
    }
    bound_rows(system, effort.share);
    solve_afresh(system, effort.tolerance);
    if (gains_energy(system, effort, max_energy_gain, max_leverage))
        hold_back(system);
    return true;
}

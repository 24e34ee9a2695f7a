#include "sim/solver/infeasible.h"

#include "sim/solver/ballast.h"

struct system_extent {
    double mass, radius;
};

static struct system_extent extent_of(const struct system *system)
{
    struct system_extent whole = {0};
    ARRAY_EACH(const struct solver_body, body, system->bodies) {
        double distance = vec_length(vec_sub(body->center, system->bodies.items->center));
        whole.mass += body_solver_mass(body->dynamics);
        whole.radius = scalar_max(whole.radius, distance + body->dynamics->gyration);
    }
    return whole;
}

/* The length that converts an angular row's rate to a speed, and a linear impulse to a moment. */
static double lever_of(const struct constraint_row *row, struct system_extent whole)
{
    return vec_is_zero(row->linear) ? whole.radius : 1;
}

/* The row's bias: a motor's speed, or a position error over the step. */
static double bias_of(const struct system *system, const struct constraint_block *block,
                      const struct constraint_row *row)
{
    double bias = row->free_rate - row->anchor_rate;
    for (int side = 0; side < 2; side++)
        if (block->node[side] != NO_INDEX)
            bias -= (side ? -1 : 1) * spatial_dot((struct spatial){row->linear, row->turn[side]},
                                                  system->bodies.items[block->node[side]].velocity);
    return bias;
}

/* The part of the row's free rate that comes from a motor or a moving anchor. For a joint's drive,
 * the rate that its impulse would give the free bodies stands for that. */
static double drive_of(const struct system *system, const struct constraint_block *block,
                       const struct constraint_row *row)
{
    if (block->of_drive && block->pairing == UNPAIRED)
        return fabs(row->anchor_rate) + fabs(row->impulse) * block->weight;
    return row->anchor_rate + (block->drives ? bias_of(system, block, row) : 0);
}

/* Twice the kinetic energy. With the impulses scaled by s, it is before + s slope + s^2 curve. */
struct energy {
    double before, slope, curve;
};

/* By the world's clock, a body's mass is divided by its time scale. */
static struct energy energy_of(const struct system *system)
{
    struct energy energy = {0};
    ARRAY_EACH(const struct solver_body, body, system->bodies) {
        double time_scale = body->dynamics->time_scale;
        struct spatial momentum = body_momentum(body->dynamics, body->orientation, body->velocity);
        energy.before += time_scale > 0 ? spatial_dot(body->velocity, momentum) / time_scale : 0;
        energy.slope += 2 * spatial_dot(body->impulse, body->velocity);
        energy.curve += time_scale * spatial_dot(body->impulse, body->change);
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

/* Whether the energy after the impulses exceeds `times` (E + M u^2 / 2), where E is the energy
 * before, M the whole mass and u the speed of the fastest drive. */
static bool gains_energy(const struct system *system, struct solve_options options, double times,
                         double times_if_driven)
{
    if (!does_work(system))
        return false;
    struct energy energy = energy_of(system);
    double after = energy.before + energy.slope + energy.curve, drive = 0;
    if (after <= times * energy.before)
        return false;
    struct system_extent whole = extent_of(system);
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        for (uint32_t i = block->first; i < block->first + block->size; i++) {
            const struct constraint_row *row = &system->rows.items[i];
            drive = scalar_max(drive, fabs(drive_of(system, block, row)) * lever_of(row, whole));
        }
    }
    double speed = drive + options.negligible_rate * whole.radius;
    return !(after <=
             (drive > 0 ? times_if_driven : times) * (energy.before + whole.mass * speed * speed));
}

/* Bounds the rows that had no bound, and returns true if an impulse exceeds its new one. A drive
 * gets the whole tick to reach its speed: otherwise shorter steps would give greater forces, which
 * would call for shorter steps again. */
static bool bound_rows(struct system *system, double share)
{
    struct system_extent whole = extent_of(system);
    double speed = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        const struct constraint_row *row = &system->rows.items[block->first];
        if (block->of_drive && block->pairing == UNPAIRED)
            speed = scalar_max(speed, scalar_min(fabs(row->impulse), fabs(block->preload)) /
                                          (whole.mass * lever_of(row, whole)));
        if (block->of_drive || block->size > 1 || (row->free_rate >= 0 && block->low == 0))
            continue;
        double drive = drive_of(system, block, row);
        double rate =
            scalar_min(fabs(row->free_rate), fabs(row->free_rate - drive) + share * fabs(drive));
        speed = scalar_max(speed, rate * lever_of(row, whole));
    }
    bool exceeded = false;
    ARRAY_EACH(struct constraint_block, block, system->blocks) {
        const struct constraint_row *row = &system->rows.items[block->first];
        double strength = block->drives ? motor_strength : rigid_strength;
        double bound = strength * whole.mass * speed * lever_of(row, whole);
        if (block->size == 1 && isinf(block->high) && !block->of_drive) {
            block->low = scalar_max(block->low, -bound);
            block->high = bound;
            exceeded |= !(fabs(row->impulse) <= bound);
        }
    }
    return exceeded;
}

static void solve_cold(struct system *system, double tolerance)
{
    ARRAY_EACH(struct constraint_row, row, system->rows)
        row->impulse = 0;
    ballast_clear_reliefs(system);
    system_solve(system, tolerance);
    system_apply_impulses(system);
}

enum solve_status system_solve_bounded(struct system *system, struct solve_options options)
{
    enum solve_status status = system_solve(system, options.tolerance) ? ROWS_MET
                               : system->error <= slip_tolerances * options.tolerance
                                   ? ROWS_NEARLY_MET
                                   : ROWS_MISSED;
    system_apply_impulses(system);
    bool suspect = status == ROWS_MISSED ||
                   (options.driven && gains_energy(system, options, max_leverage, max_leverage));
    if (!suspect || system_is_over_budget(system) || !bound_rows(system, options.share))
        return status;
    solve_cold(system, options.tolerance);
    return ROWS_INFEASIBLE;
}

void system_store_warm_start(const struct system *system, double seconds, enum solve_status status)
{
    system_store_forces(system, seconds);
    if (status < ROWS_MISSED)
        return;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        if (block->joint && !block->drives && block->low < 0 && block->force_out)
            *block->force_out = 0;
}

/* The last resort: scales the impulses by the factor in [0, 1] that leaves the least energy. */
static void scale_to_min_energy(struct system *system)
{
    struct energy energy = energy_of(system);
    double share = -energy.slope / (2 * energy.curve);
    ARRAY_EACH(struct constraint_row, row, system->rows)
        row->impulse = share > 0 ? row->impulse * scalar_min(share, 1) : 0;
    ARRAY_EACH(struct solver_body, body, system->bodies)
        body->relief = spatial_scale(body->relief, share > 0 ? scalar_min(share, 1) : 0);
    system_residual(system);
    system_apply_impulses(system);
}

bool system_gains_energy(const struct system *system, struct solve_options options)
{
    return gains_energy(system, options, max_energy_gain, max_leverage);
}

bool system_drop_bias(struct system *system, struct solve_options options, bool trusted)
{
    if (!gains_energy(system, options, max_energy_gain, trusted ? max_leverage : max_energy_gain))
        return false;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        for (uint32_t i = block->first;
             !block->drives && !block->rotor_rate && i < block->first + block->size; i++) {
            struct constraint_row *row = &system->rows.items[i];
            double bias = bias_of(system, block, row);
            /* A unilateral row keeps a positive bias, so its gap may still close. */
            row->free_rate -= block->size == 1 && block->low == 0 ? scalar_min(bias, 0) : bias;
        }
    }
    bound_rows(system, options.share);
    solve_cold(system, options.tolerance);
    if (system_gains_energy(system, options))
        scale_to_min_energy(system);
    return true;
}

/* What the stages of the direct method share. */
#include "sim/solver/direct.h"

#include <assert.h>

#include "sim/solver/drives.h"

bool direct_begin_system(struct solver_island *island)
{
    system_clear(&island->system);
    for (uint32_t node = 0; node < island->body_count; node++) {
        const struct island_body *body = &island->bodies.items[node];
        system_add_body(&island->system, node, body->dynamics, body->position, body->orientation,
                        island_velocity(island, node));
        if (body_has_ballast(body->dynamics) && !island->arena.failed)
            island->system.bodies.items[node].kick =
                spatial_add_scaled(body->velocity, body->base, -1);
    }
    return !island->arena.failed;
}

void direct_set_pair(struct solver_island *island, const uint32_t node[2])
{
    struct body_ref ends[2];
    for (int side = 0; side < 2; side++)
        ends[side] = (struct body_ref){island_is_anchor(island, node[side]) ? NO_INDEX : node[side],
                                       island_step_velocity(island, node[side])};
    system_set_pair(&island->system, ends[0], ends[1], island_apart(island, node));
}

struct speed_scales direct_speed_scales(const struct solver_island *island)
{
    /* In a body that is held still, each solve leaves a fraction of the last speed. Without a floor
     * the tolerance would shrink with it until its square underflowed. */
    static const double floor = 1e-60;
    struct speed_scales speeds = {0};
    for (uint32_t node = 0; node < island->body_count; node++) {
        const struct island_body *body = &island->bodies.items[node];
        speeds.kick = scalar_max(speeds.kick, body_speed(body->dynamics, body->kick));
        speeds.body =
            scalar_max(speeds.body, body_speed(body->dynamics, island_velocity(island, node)));
    }
    speeds.kick = scalar_max(speeds.kick, drives_kick(island));
    speeds.tolerance =
        island->model->settings.solver.tolerance * (speeds.kick + 1e-3 * speeds.body) +
        64 * DBL_EPSILON * speeds.body + floor;
    return speeds;
}

struct solve_options direct_solve_options(const struct solver_island *island,
                                          struct speed_scales speeds)
{
    return (struct solve_options){speeds.tolerance, island->h / island->model->settings.dt,
                                  island_is_driven(island), graze_depth / 10 / island->h};
}

bool direct_is_unsolved(const struct solver_island *island, enum solve_status status,
                        struct speed_scales speeds)
{
    if (status < ROWS_MISSED || island_is_driven(island))
        return false;
    return status == ROWS_INFEASIBLE
               ? island_has_loops(island)
               : island->system.error > speeds.kick + island_accuracy(island) * speeds.body;
}

struct row_terms direct_row_terms(const struct solver_island *island,
                                  const struct island_contact *edge, struct speed_scales speeds)
{
    struct row_terms terms = {.seconds = island_stage_seconds(island),
                              .min_slip = slip_tolerances * speeds.tolerance,
                              .impulse =
                                  island->model->watches_contacts ? &edge->contact->impulse : NULL};
    for (int side = 0; side < 2; side++) {
        const struct island_body *body = &island->bodies.items[edge->node[side]];
        terms.from[side] = island_is_anchor(island, edge->node[side])
                               ? island_velocity(island, edge->node[side])
                               : spatial_scale(body->base, body->dynamics->time_scale);
    }
    return terms;
}

/* The two works of system_delivery, without its momenta. */
struct block_work {
    double on_bodies, relative;
};

static inline struct block_work work_of(const struct system *system,
                                        const struct constraint_block *block,
                                        const struct spatial *velocities)
{
    struct block_work work = {0};
    const struct constraint_row *rows = &system->rows.items[block->first];
    for (const struct constraint_row *row = rows; row < rows + block->size; row++) {
        if (row->impulse == 0)
            continue;
        work.relative += row->impulse * row->anchor_rate;
        for (int side = 0; side < 2; side++) {
            uint32_t node = block->node[side];
            if (node == NO_INDEX)
                continue;
            double part =
                (side ? -row->impulse : row->impulse) *
                spatial_dot((struct spatial){row->linear, row->turn[side]}, velocities[node]);
            work.on_bodies += part;
            work.relative += part * system->bodies.items[node].dynamics->time_scale;
        }
    }
    return work;
}

/* The motor that has done the most work in this stage, or NULL. */
static const struct constraint_block *leading_motor(const struct system *system,
                                                    const struct spatial *mid_velocities)
{
    const struct constraint_block *leader = NULL;
    double most = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        if (!block->drives || block->of_drive || !block_has_impulse(system, block))
            continue;
        double work = fabs(work_of(system, block, mid_velocities).on_bodies);
        if (!leader || work > most) {
            leader = block;
            most = work;
        }
    }
    return leader;
}

static struct spatial *set_kick_offsets(const struct solver_island *island,
                                        struct direct_workspace *workspace, enum kick_order order)
{
    struct spatial *velocities = workspace->mid_velocities.items;
    for (uint32_t node = 0; node < island->body_count; node++)
        velocities[node] =
            spatial_scale(island->bodies.items[node].kick, 0.5 - kick_fraction_remaining(order));
    return velocities;
}

/* Impulses are booked as acting before the kick or after it, and so at velocities that are half a
 * kick off the constraints. An ideal row's work at that offset cancels between the two stages while
 * its force is steady. When a motor changes its speed at once, the rows that carry its impulse are
 * left with that work, and it is the motor's. */
static void credit_motor(struct solver_island *island, struct direct_workspace *workspace,
                         enum kick_order order)
{
    const struct system *system = &island->system;
    struct spatial *velocities = workspace->mid_velocities.items;
    const struct constraint_block *motor = leading_motor(system, velocities);
    if (!motor)
        return;
    set_kick_offsets(island, workspace, order);
    double work = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        if (!block->drives && !block->dissipates && block_has_impulse(system, block))
            work += work_of(system, block, velocities).on_bodies;
    motor->joint->account.work += work;
    island->delta.supplied += work;
}

/* The same where there are drives, whose own work is taken on the constraints too. One joint gets
 * the offset's work in both stages, so that the steady part cancels in its account. A
 * stiff one gets the rest of the ideal rows' work too. */
static void credit_drive(struct solver_island *island, struct direct_workspace *workspace,
                         enum kick_order order)
{
    struct island_joint *leader = drives_leader(island);
    if (!leader) {
        credit_motor(island, workspace, order);
        return;
    }
    const struct system *system = &island->system;
    double rigidity = drive_rigidity(leader->view.joint, &leader->cache->drive, island->h),
           ideal = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        if (!block->drives && !block->dissipates)
            ideal += work_of(system, block, workspace->mid_velocities.items).relative +
                     (block->rotor_rate ? block_rotor_work(system, block) : 0);
    leader->result.booked.account.work += rigidity * ideal;
    island->delta.supplied += rigidity * ideal;

    struct spatial *velocities = set_kick_offsets(island, workspace, order);
    ARRAY_EACH(const struct constraint_block, block, system->blocks) {
        if (block->dissipates && !block->drives)
            continue;
        double work = work_of(system, block, velocities).on_bodies;
        work *= block->drives ? 1 : 1 - rigidity;
        leader->result.booked.account.work += work;
        if (block->drives)
            block->joint->account.work -= work;
        else
            island->delta.supplied += work;
    }
}

void direct_apply_impulses(struct solver_island *island, struct direct_workspace *workspace,
                           enum kick_order order)
{
    assert(island->arena.failed || island->system.bodies.count == island->body_count);
    const struct system *system = &island->system;
    if (!ARRAY_RESIZE(&island->arena, workspace->mid_velocities, island->body_count))
        return;
    for (uint32_t node = 0; node < island->body_count; node++) {
        const struct solver_body *solved = &system->bodies.items[node];
        struct island_body *body = &island->bodies.items[node];
        workspace->mid_velocities.items[node] =
            island_add_velocity(island, body, solved->change, order);
        island_book_locks(island, body, solved->impulse, solved->change.angular);
        if (body->dynamics->added)
            island_book_fluid(island, body, solved->change, workspace->mid_velocities.items[node]);
    }
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        if (block_has_impulse(system, block))
            island_book_block(island, block, workspace->mid_velocities.items);
    if (island->has_drives && !island->lossy_impact)
        credit_drive(island, workspace, order);
    else if (island->model->joint_index.any_motor && !island->lossy_impact)
        credit_motor(island, workspace, order);
}

double direct_ideal_work(const struct solver_island *island, struct direct_workspace *workspace,
                         bool with_stops)
{
    const struct system *system = &island->system;
    if (island->arena.failed)
        return 0;
    for (uint32_t node = 0; node < island->body_count; node++) {
        const struct island_body *body = &island->bodies.items[node];
        workspace->mid_velocities.items[node] =
            spatial_scale(spatial_add_scaled(body->base, body->velocity, 1), 0.5);
    }
    double work = 0;
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        if (!block->drives && block_has_impulse(system, block) &&
            (!block->dissipates || (with_stops && block->source == SOURCE_CONTACT)))
            work += work_of(system, block, workspace->mid_velocities.items).relative +
                    (block->rotor_rate ? block_rotor_work(system, block) : 0);
    return work;
}

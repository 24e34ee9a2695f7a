/* The steps of the direct method: RATTLE, with every row solved rigidly. */
#include "sim/dynamics/controller.h"

bool direct_steps_hold(struct controller *control)
{
    struct solver_island *island = control->island;
    EACH_BODY(body, island)
        if (!screw_is_zero(body->velocity))
            return false;
    if (control->memory.substepped || island_needs_depenetration(island))
        return false;
    island_kick(island, island_stage_seconds(island));
    if (!equilibrium_hold(island, &control->workspace->direct, BEFORE_KICK)) {
        EACH_BODY(body, island)
            body->velocity = body->base;
        return false;
    }
    island_book_kick(island, island_stage_seconds(island));
    EACH_BODY(body, island) {
        island_note_reaction(body, screw_scale(body->kick, -1), island_stage_seconds(island));
        body->kick = (struct screw){0};
    }
    control->outcome.held = true;
    control->memory = (struct step_memory){0};
    controller_accept(control, &(struct trial_step){1, .error = island_error(island)}, 1);
    return true;
}

/* A body that a speed limit holds back will not be where its contacts were foreseen. */
static void cap_speeds_before_drift(struct solver_island *island, enum kick_order order)
{
    if (!island_cap_speeds(island, order))
        return;
    ARRAY_EACH(const struct island_contact, edge, island->contacts) {
        edge->contact->arrived = false;
        edge->contact->clearance = -INFINITY;
    }
}

/* The tick's last step stops short of its closing kick, and leaves in each body's base and kick its
 * velocity in the drift and what it had gained by then. */
static void take_stages(struct controller *control, double end)
{
    struct solver_island *island = control->island;
    struct direct_workspace *direct = &control->workspace->direct;
    double seconds = island_stage_seconds(island);
    island_kick(island, seconds);
    island_cap_speeds(island, island->whole_kick ? WITH_KICK : BEFORE_KICK);
    direct_position_stage(island, direct);
    if (!island->whole_kick)
        cap_speeds_before_drift(island, BEFORE_KICK);
    island_book_kick(island, seconds);
    if (island->whole_kick)
        cap_speeds_before_drift(island, AFTER_KICK);
    EACH_BODY(body, island) {
        body->kick = screw_add_scaled(body->velocity, body->base, -1);
        body->base = body->velocity;
    }
    island_drift(island);
    island_follow(island);
    if (island->whole_kick || end == 1)
        return;
    island_kick(island, seconds);
    island_book_kick(island, seconds);
    controller_aim_motors(control, interval_part(control->tick, control->done, end).end);
    direct_velocity_stage(island, direct, false);
}

/* Rows that contradict each other may only have been linearised over too long a step, so they are
 * taken for a jam once short steps have not helped. Loops that nothing drives cannot jam. They have
 * come to a singular pose, which soft rows pass through. */
void direct_steps_take(struct controller *control, int steps, double budget)
{
    struct solver_island *island = control->island;
    island->substepped = false;
    island->system.budget = scalar_min(island->system.work + budget, control->budget);
    bool jammed = false;
    while (control->done < 1) {
        workspace_back_up(control->workspace);
        struct trial_step step = controller_begin_step(control, control->done + 1.0 / steps);
        take_stages(control, step.end);
        step.error = island_error(island);
        bool singular = island->infeasible && !island_is_driven(island) &&
                        island->joints.count > island->body_count;
        if (singular || system_is_over_budget(&island->system)) {
            workspace_restore(control->workspace);
            return;
        }
        bool failed = island->infeasible ? !control->memory.jammed && island->joints.count
                                         : controller_excess(control, &step) > 1;
        if (failed && steps < MAX_STEPS) {
            workspace_restore(control->workspace);
            steps *= 2;
            continue;
        }
        jammed |= island->infeasible;
        control->memory.jammed |= jammed;
        controller_accept(control, &step, 1);
    }
    control->memory.jammed = jammed;
}

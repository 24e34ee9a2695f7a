#include "sim/dynamics/sleep.h"

#include <assert.h>

#include "sim/dynamics/kick.h"
#include "sim/dynamics/soft_sleep.h"
#include "sim/dynamics/touches.h"

static const double seconds_to_sleep = 0.5;

void sleep_create(struct stepper *stepper)
{
    uint32_t count = stepper->model->settings.sleep ? stepper->model->body_count : 0;
    stepper->sleep.still = ARENA_NEW(&stepper->arena, double, count);
    stepper->sleep.drift = ARENA_NEW(&stepper->arena, struct spatial, count);
    stepper->sleep.load = ARENA_NEW(&stepper->arena, struct spatial, count);
    soft_sleep_create(stepper);
}

bool sleep_has_come(const struct stepper *stepper, uint32_t body)
{
    const struct soft_body *soft = model_owner(stepper->model, body);
    return stepper->model->settings.sleep &&
           stepper->sleep.still[soft ? soft->first : body] >= seconds_to_sleep;
}

void sleep_wake(struct stepper *stepper, uint32_t body)
{
    if (!stepper->model->settings.sleep)
        return;
    assert(body < stepper->model->body_count);
    const struct soft_body *soft = model_owner(stepper->model, body);
    uint32_t first = soft ? soft->first : body;
    uint32_t count = soft && sleep_has_come(stepper, body) ? soft->count : 1;
    stepper->sleep.still[first] = 0;
    for (uint32_t i = first; i < first + count; i++) {
        if (stepper->state.status[i] == STATUS_ASLEEP) {
            stepper->state.status[i] = STATUS_AWAKE;
            stepper->sleep.count--;
        }
    }
}

/* The bodies whose sleep this step may change. */
static uint32_t count_stepped(const struct stepper *stepper)
{
    const struct model *model = stepper->model;
    return stepper->constraints.soft_waits ? model->rigid_count : model->body_count;
}

static double load_norm(const struct dynamics *body, struct spatial load)
{
    return vec_norm1(load.linear) + (body->rotates ? vec_norm1(load.angular) / body->gyration : 0);
}

void sleep_wake_changed(struct stepper *stepper)
{
    const struct contacts *contacts = &stepper->contacts;
    for (uint32_t body = 0; stepper->sleep.count && body < count_stepped(stepper); body++) {
        if (stepper->state.status[body] != STATUS_ASLEEP)
            continue;
        const struct dynamics *dynamics = &stepper->model->dynamics[body];
        struct spatial old_load = stepper->sleep.load[body];
        if (load_norm(dynamics, spatial_add_scaled(stepper->accumulator.net[body], old_load, -1)) >
            stepper->model->settings.solver.tolerance * load_norm(dynamics, old_load))
            sleep_wake(stepper, body);
    }
    for (size_t i = 0; stepper->sleep.count && contacts->any_disturbed && i < contacts->list.count;
         i++) {
        const struct contact *contact = &contacts->list.items[i];
        for (int side = 0; contact->linked && side < 2; side++)
            if (contacts->disturbed[contact->body[side]])
                sleep_wake(stepper, contact->body[!side]);
    }
}

static void stop(struct stepper *stepper, uint32_t body, enum kick_order order,
                 struct account *account)
{
    struct spatial change = spatial_scale(kinematics_velocity(&stepper->state.bodies, body), -1);
    kick_deliver(stepper, body, change, order, account);
}

void sleep_hold(struct stepper *stepper, enum kick_order order)
{
    struct account held = {0};
    for (uint32_t body = 0; stepper->sleep.count && body < stepper->model->body_count; body++)
        if (stepper->state.status[body] == STATUS_ASLEEP)
            stop(stepper, body, order, &held);
    ledger_post_supply(&stepper->state.ledger, SOURCE_SLEEP, &held, 1);
}

/* The speed that the body's net load alone would give it in one step. */
static double free_fall_speed(const struct stepper *stepper, uint32_t body)
{
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    return load_norm(dynamics, stepper->accumulator.net[body]) / body_solver_mass(dynamics) *
           stepper->constraints.step.length;
}

double sleep_next_timer(const struct stepper *stepper, uint32_t body, bool still)
{
    return still && model_body(stepper->model, body)->can_sleep
               ? stepper->sleep.still[body] + stepper->constraints.step.length
               : 0;
}

static void update_timer(struct stepper *stepper, uint32_t body, bool still)
{
    stepper->sleep.still[body] = sleep_next_timer(stepper, body, still);
}

/* With nothing to hold it, a body is in equilibrium only if it has no speed and no net load. */
static void time_free_body(struct stepper *stepper, uint32_t body)
{
    update_timer(stepper, body,
                 state_is_free(&stepper->state, body) &&
                     spatial_is_zero(kinematics_velocity(&stepper->state.bodies, body)) &&
                     free_fall_speed(stepper, body) == 0);
}

bool sleep_stays_in_place(struct stepper *stepper, uint32_t body, double size)
{
    const struct kinematics *from = &stepper->constraints.start, *to = &stepper->state.bodies;
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    struct displacement displacement = displacement_between(
        from->position[body], from->orientation[body], to->position[body], to->orientation[body]);
    struct spatial *drift = &stepper->sleep.drift[body];
    *drift = spatial_add_scaled((struct spatial){displacement.shift, displacement.turn}, *drift,
                                stepper->sleep.still[body] > 0);
    return body_speed(dynamics, *drift) <= size * stepper->model->settings.solver.accuracy;
}

/* An island is at rest only if its speeds are within its solver's noise. Anything more may be the
 * start of a fall, or a roll that nothing will stop. An island on a moving anchor would be woken at
 * once, so it never sleeps. All its bodies share the lowest timer. Soft constraints never bring a
 * body to exact rest, so a sub-stepped one need only stay in place. */
static void time_island(struct stepper *stepper, const struct island *island)
{
    const struct islands *islands = &stepper->constraints.islands;
    double tolerance = stepper->model->settings.solver.tolerance, fall_speed = 0,
           min_time = INFINITY;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        fall_speed =
            scalar_max(fall_speed, free_fall_speed(stepper, island_body(islands, island, i)));
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        uint32_t body = island_body(islands, island, i);
        double speed = body_speed(&stepper->model->dynamics[body],
                                  kinematics_velocity(&stepper->state.bodies, body));
        bool still = stepper->constraints.bodies[body].memory.substepped
                         ? speed <= fall_speed &&
                               sleep_stays_in_place(stepper, body,
                                                    2 * stepper->model->dynamics[body].gyration)
                         : speed <= tolerance * fall_speed * island->bodies.count;
        update_timer(stepper, body, still && !island->driven);
        min_time = scalar_min(min_time, stepper->sleep.still[body]);
    }
    for (uint32_t i = 0; i < island->bodies.count; i++)
        stepper->sleep.still[island_body(islands, island, i)] = min_time;
}

static void update_timers(struct stepper *stepper, bool with_soft)
{
    const struct islands *islands = &stepper->constraints.islands;
    if (with_soft)
        soft_sleep_time_clusters(stepper);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++)
        if (stepper->state.status[body] == STATUS_AWAKE && islands->island[body] == NO_INDEX &&
            !(with_soft && soft_sleep_has_timed(stepper, body)))
            time_free_body(stepper, body);
    ARRAY_EACH(const struct island, island, islands->list)
        if (island->awake &&
            !(with_soft && soft_sleep_has_timed(stepper, island_body(islands, island, 0))))
            time_island(stepper, island);
}

static void put_to_sleep(struct stepper *stepper)
{
    struct state *state = &stepper->state;
    uint32_t count = count_stepped(stepper);
    struct account stopped = {0};
    bool any = false;
    for (uint32_t body = 0; body < count; body++) {
        if (state->status[body] == STATUS_AWAKE && sleep_has_come(stepper, body)) {
            stop(stepper, body, AFTER_KICK, &stopped);
            any = true;
        }
    }
    if (!any)
        return;
    ledger_post_supply(&state->ledger, SOURCE_SLEEP, &stopped, 1);
    accumulator_update(&stepper->accumulator, &state->bodies);
    for (uint32_t body = 0; body < count; body++) {
        if (state->status[body] == STATUS_AWAKE && sleep_has_come(stepper, body)) {
            state->status[body] = STATUS_ASLEEP;
            stepper->sleep.load[body] = stepper->accumulator.net[body];
            stepper->sleep.count++;
        }
    }
}

void sleep_update(struct stepper *stepper)
{
    if (!stepper->model->settings.sleep)
        return;
    bool with_soft = stepper->sleep.soft && !stepper->constraints.soft_waits;
    touches_note_sleepers(stepper);
    update_timers(stepper, with_soft);
    if (with_soft)
        soft_sleep_report_touches(stepper);
    put_to_sleep(stepper);
}

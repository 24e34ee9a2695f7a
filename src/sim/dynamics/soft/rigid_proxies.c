#include <string.h>

#include "sim/dynamics/drift.h"
#include "sim/dynamics/kick.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/soft/substep.h"

/* A bearing is cut down to this many times the loads that it answers, which keeps jolts out. */
static const double most_bearing = 2;
/* The most of the way to its new value that the bearing of a guest goes in a step. */
static const double quickest_bearing = 0.25;

void guests_create(struct soft_solver *solver)
{
    struct guests *guests = &solver->guests;
    struct arena *arena = &solver->stepper->arena;
    uint32_t count = solver->stepper->model->rigid_count;
    guests->places = ARENA_NEW(arena, uint32_t, count);
    guests->ahead = ARENA_NEW(arena, struct screw, count);
    guests->bearings = ARENA_NEW(arena, struct screw, count);
    solver->stepper->beside = ARENA_NEW(arena, struct screw, count);
    if (guests->places)
        memset(guests->places, 0xff, count * sizeof *guests->places);
}

void guests_dismiss(struct guests *guests)
{
    ARRAY_EACH(const struct guest, guest, guests->list)
        guests->places[guest->body] = NO_INDEX;
    guests->list.count = 0;
}

static void advance(const struct soft_solver *solver, struct guest *guest, int stage)
{
    const struct dynamics *dynamics = &solver->stepper->model->dynamics[guest->body];
    double h = solver->beat.h, weight = stage == 0 || stage == solver->substeps ? 0.5 : 1;
    if (stage > 0) {
        guest->position = vec_add_scaled(guest->position, guest->velocity.linear, h);
        if (guest->movable)
            drift_rotation(dynamics, &guest->orientation, &guest->velocity.angular, h);
        else if (!vec_is_zero(guest->velocity.angular))
            guest->orientation =
                quat_turn(guest->orientation, vec_scale(guest->velocity.angular, h));
    }
    guest->before = guest->velocity;
    guest->velocity = screw_add_scaled(guest->velocity, guest->acceleration, weight * h);
    if (guest->movable)
        guest->inverse_inertia =
            mat_scale(inertia_inverse_tensor(dynamics, guest->orientation), dynamics->time_scale);
}

/* One that sleeps stands firm for this step, and is woken at its close, as it is by anything near.
 */
static struct guest guest_at_start(const struct soft_solver *solver, uint32_t body)
{
    const struct stepper *stepper = solver->stepper;
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    struct guest guest = {.body = body,
                          .position = stepper->state.bodies.position[body],
                          .orientation = stepper->state.bodies.orientation[body]};
    if (stepper->state.status[body] == STATUS_ASLEEP)
        return guest;
    guest.velocity = stepper_pace(stepper, body);
    guest.movable = stepper_can_push(stepper, body);
    if (guest.movable) {
        struct screw kick = screw_scale(stepper->kick[body], dynamics->time_scale);
        guest.velocity = screw_add_scaled(guest.velocity, kick, -1);
        guest.acceleration = screw_scale(kick, 2 / stepper->constraints.step.length);
        if (stepper_is_constrained(stepper, body))
            guest.acceleration = screw_add_scaled(guest.acceleration, solver->guests.bearings[body],
                                                  dynamics->time_scale);
        guest.inverse_mass = vec_scale(dynamics->inverse_mass, dynamics->time_scale);
    }
    return guest;
}

struct guest *guests_admit(struct soft_solver *solver, uint32_t body)
{
    struct guests *guests = &solver->guests;
    if (guests->places[body] == NO_INDEX) {
        struct guest guest = guest_at_start(solver, body);
        for (int stage = 0; stage <= solver->stage; stage++)
            advance(solver, &guest, stage);
        if (!ARRAY_APPEND(&solver->stepper->arena, guests->list, guest))
            return NULL;
        guests->places[body] = (uint32_t)guests->list.count - 1;
    }
    return guest_of(guests, body);
}

void guests_advance(struct soft_solver *solver)
{
    ARRAY_EACH(struct guest, guest, solver->guests.list)
        advance(solver, guest, solver->stage);
}

void guests_end_stage(struct soft_solver *solver)
{
    double share_left = 1 - (double)solver->stage / solver->substeps;
    ARRAY_EACH(struct guest, guest, solver->guests.list) {
        guest->opening = screw_add_scaled(guest->opening, guest->taken, share_left);
        guest->whole = screw_add_scaled(guest->whole, guest->taken, 1);
        guest->bracing = screw_add_scaled(guest->bracing, guest->braced, share_left);
        guest->taken = guest->braced = (struct screw){0};
    }
}

void guest_credit(struct soft_solver *solver, struct guest *guest, struct account *source,
                  struct screw impulse)
{
    struct account delivery = {
        screw_dot(impulse, screw_add_scaled(guest->before, guest->velocity, 1)) / 2};
    if (!guest->movable) {
        solver->books.driven_work -= delivery.work;
        return;
    }
    /* That is the work at its pace in the world; its own clock supplies the rest. */
    solver->books.driven_work +=
        delivery.work * (1 / solver->stepper->model->dynamics[guest->body].time_scale - 1);
    account_add(&delivery, guest->position, impulse.linear, impulse.angular);
    account_merge(source, &delivery);
    account_merge(&guest->credited, &delivery);
}

static struct screw response(const struct stepper *stepper, uint32_t body, struct screw impulse)
{
    return body_response(&stepper->model->dynamics[body], stepper->state.bodies.orientation[body],
                         impulse);
}

/* Gives the real body an impulse. Its work is booked with the rigid solver's, at the velocity
 * halfway through both: booked apart, each would seem to work against the other on a body at rest.
 */
static void give(struct stepper *stepper, struct guest *guest, struct screw impulse)
{
    struct kinematics *bodies = &stepper->state.bodies;
    uint32_t body = guest->body;
    guest->change = stepper->beside[body] = response(stepper, body, impulse);
    guest->before = kinematics_velocity(bodies, body);
    kinematics_set_velocity(bodies, body, screw_add_scaled(guest->before, guest->change, 1));
}

static void book(struct stepper *stepper, struct guest *guest, double kicks_to_come)
{
    const struct kinematics *bodies = &stepper->state.bodies;
    uint32_t body = guest->body;
    struct screw impulse =
        body_momentum(&stepper->model->dynamics[body], bodies->orientation[body], guest->change);
    struct screw twice = screw_add_scaled(guest->before, kinematics_velocity(bodies, body), 1);
    account_add(&guest->received, bodies->position[body], impulse.linear, impulse.angular);
    guest->received.work += screw_dot(
        impulse, screw_add_scaled(screw_scale(twice, 0.5), stepper->kick[body], -kicks_to_come));
    stepper->beside[body] = (struct screw){0};
}

void guests_open(struct soft_solver *solver)
{
    struct stepper *stepper = solver->stepper;
    ARRAY_EACH(struct guest, guest, solver->guests.list)
        if (guest->movable)
            give(stepper, guest, guest->opening);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++)
        solver->guests.ahead[body] = kinematics_velocity(&stepper->state.bodies, body);
}

/* A light guest's bearing follows slowly, or it would overshoot what the soft body asks of it. What
 * it missed by has moved the real body from its guest, and the work of making that up is excused.
 */
static void note_bearing(struct soft_solver *solver, uint32_t body)
{
    struct stepper *stepper = solver->stepper;
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    struct screw change = screw_add_scaled(kinematics_velocity(&stepper->state.bodies, body),
                                           solver->guests.ahead[body], -1);
    double size = body_speed(dynamics, change),
           load = body_speed(dynamics,
                             screw_add_scaled(stepper->kick[body], stepper->beside[body], 1));
    double half = stepper->constraints.step.length / 2, share = 1;
    struct screw *bearing = &solver->guests.bearings[body];
    const struct guest *guest =
        solver->guests.places[body] == NO_INDEX ? NULL : guest_of(&solver->guests, body);
    if (guest && stepper_is_constrained(stepper, body)) {
        change = screw_add_scaled(change, response(stepper, body, guest->bracing), -1);
        if (soft_has_pushed(stepper, body))
            share = scalar_min(quickest_bearing, dynamics->mass / guest->soft_mass);
        stepper->depenetration_work +=
            2 * dynamics->mass * body_speed(dynamics, guest->change) *
            body_speed(dynamics, screw_add_scaled(change, *bearing, -half));
    }
    change = screw_scale(change, size > most_bearing * load ? most_bearing * load / size : 1);
    *bearing = screw_add_scaled(screw_scale(*bearing, 1 - share), change, share / half);
}

void guests_book_opening(struct soft_solver *solver)
{
    struct stepper *stepper = solver->stepper;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++)
        note_bearing(solver, body);
    solver->guests.burden = 0;
    ARRAY_EACH(struct guest, guest, solver->guests.list) {
        uint32_t body = guest->body;
        if (!guest->movable)
            continue;
        const struct dynamics *dynamics = &stepper->model->dynamics[body];
        book(stepper, guest, 1);
        if (stepper_is_constrained(stepper, body))
            solver->guests.burden =
                scalar_max(solver->guests.burden, guest->soft_mass / dynamics->mass);
    }
}

/* What a body received differs from what its guest was credited with by what its locks took, and by
 * the little that their paths differ. */
static void settle(struct soft_solver *solver, const struct guest *guest)
{
    struct stepper *stepper = solver->stepper;
    struct account rest = guest->received;
    account_add_scaled(&rest, &guest->credited, -1);
    struct account *source = guest->tie ? guest->tie : &solver->books.contact;
    source->work += rest.work;
    rest.work = 0;
    account_merge(stepper->model->dynamics[guest->body].locks
                      ? &stepper->state.ledger.accounts[SOURCE_LOCKS]
                      : source,
                  &rest);
    solver->books.work += guest->received.work;
}

void guests_close(struct soft_solver *solver)
{
    ARRAY_EACH(struct guest, guest, solver->guests.list)
        if (guest->movable)
            give(solver->stepper, guest, screw_add_scaled(guest->whole, guest->opening, -1));
}

void guests_book_closing(struct soft_solver *solver)
{
    ARRAY_EACH(struct guest, guest, solver->guests.list) {
        sleep_wake(solver->stepper, guest->body);
        if (guest->movable) {
            book(solver->stepper, guest, 0);
            settle(solver, guest);
        }
    }
}

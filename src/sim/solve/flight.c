/* Bodies in flight through a step, and the moments at which they meet. */
#include "sim/integrate/drift.h"
#include "sim/integrate/kick.h"

enum {
    USUAL_ADVANCES = 16,
    MOST_ADVANCES = 400,
    MOST_RETREATS = 24,
    LEAST_ADVANCES_IN_A_STEP = 64
};

/* In radians, between two looks: a corner that is out of sight cannot come round in less. */
static const double largest_turn = 0.3;
/* The share of its size that a contact would have to sink, for an impact to be more than a graze.
 */
static const double graze = 1e-4;

/* By the body's own clock, per second of the world's. */
static struct screw acceleration_of(const struct world *world, uint32_t body)
{
    if (!state_is_free(&world->state, body) || world->state.status[body] == STATUS_ASLEEP)
        return (struct screw){0};
    return screw_add_scaled(kick_of_body(world, body, 1), world->constraints.reaction[body], 1);
}

static dvec3 fall_of(const struct world *world, uint32_t body)
{
    if (!state_is_free(&world->state, body) || world->state.status[body] == STATUS_ASLEEP)
        return vec_zero();
    const struct dynamics *dynamics = &world->model->dynamics[body];
    dvec3 own = vec_mul(world->loading.net[body].linear, dynamics->inverse_mass);
    return vec_scale(
        vec_add_scaled(world->constraints.reaction[body].linear, own, dynamics->time_scale),
        dynamics->time_scale);
}

struct flight flight_at(const struct world *world, uint32_t body, double time)
{
    struct screw pace = world_pace(world, body);
    struct flight flight = {vec_scale(pace.linear, time), world->state.bodies.orientation[body],
                            pace};
    if (time == 0)
        return flight;
    if (!state_is_free(&world->state, body)) {
        if (!vec_is_zero(pace.angular))
            flight.orientation = quat_turn(flight.orientation, vec_scale(pace.angular, time));
        return flight;
    }
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct screw half = screw_scale(acceleration_of(world, body), dynamics->time_scale * time / 2);
    struct screw mean = screw_add_scaled(pace, half, 1);
    flight.shift = vec_scale(mean.linear, time);
    drift_rotation(dynamics, &flight.orientation, &mean.angular, time);
    flight.velocity = screw_add_scaled(mean, half, 1);
    return flight;
}

struct account flight_deflect(struct world *world, uint32_t body, double time, struct screw change)
{
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct flight flight = flight_at(world, body, time);
    double clock = dynamics->time_scale;
    dvec3 half = vec_scale(acceleration_of(world, body).angular, time / 2);
    struct screw velocity = {
        vec_add(world->state.bodies.velocity[body], change.linear),
        vec_add_scaled(vec_sub(change.angular, half), flight.velocity.angular, 1 / clock)};
    drift_rotation(dynamics, &flight.orientation, &velocity.angular, -time * clock);
    velocity.angular = vec_sub(velocity.angular, half);
    return constraints_displace(world, body, screw_scale(change, -time * clock), flight.orientation,
                                velocity);
}

void party_place(const struct world *world, struct party *party, double time)
{
    const uint32_t *body = party->contact.body;
    struct flight a = flight_at(world, body[0], time), b = flight_at(world, body[1], time);
    party->encounter = encounter_now(&party->contact, &world->state.bodies);
    party->encounter.apart = vec_add(party->encounter.apart, vec_sub(a.shift, b.shift));
    party->encounter.orientation[0] = a.orientation;
    party->encounter.orientation[1] = b.orientation;
    party->velocity[0] = a.velocity;
    party->velocity[1] = b.velocity;
}

/* A bound on how fast turning can bend a point's path toward the other body. */
static double bending(const struct world *world, const struct contact *contact)
{
    const struct stride *a = &world->contacts.strides[contact->body[0]],
                        *b = &world->contacts.strides[contact->body[1]];
    double sweeps[2];
    contact_sweeps(contact, world->model, encounter_now(contact, &world->state.bodies).apart,
                   sweeps);
    double passing = sweeps[1] > 0 ? 2 * b->angle * vec_length(vec_sub(a->shift, b->shift)) : 0;
    return (a->angle * a->angle * sweeps[0] + b->angle * b->angle * sweeps[1] + passing) /
           scalar_square(world->constraints.h);
}

double impacts_least_speed(const struct world *world, const struct contact *contact, dvec3 normal)
{
    const struct dynamics *dynamics = world->model->dynamics;
    uint32_t a = contact->body[0], b = contact->body[1];
    double h = world->constraints.h, load = contact_load(&world->contacts, contact);
    double lightness = 0, loads = 0, pressing = 0, speeds = 0;
    for (int side = 0; side < 2; side++) {
        uint32_t body = contact->body[side];
        speeds += vec_size(world->contacts.strides[body].shift) / h;
        if (!world_can_push(world, body))
            continue;
        dvec3 own = vec_mul(world->loading.net[body].linear, dynamics[body].inverse_mass);
        lightness += 1 / dynamics[body].mass;
        loads += vec_length(own);
        pressing += vec_dot(own, normal) * (side ? 1 : -1);
    }
    pressing = scalar_max(pressing, vec_dot(vec_sub(fall_of(world, b), fall_of(world, a)), normal));
    pressing = scalar_max(scalar_max(pressing, load * lightness), 0);
    if (load > 0 || contact->struck)
        pressing += bending(world, contact);
    /* Below these lies the noise of each way of solving. */
    return (pressing + (contact->crowded ? 1 : 1e-4) * loads) * h + 1e-9 * speeds +
           1e-3 * TOUCHING * contact->size / h;
}

static dvec3 velocity_at(const struct party *party, const struct contact_point *point)
{
    return relative_velocity(party->velocity[0], party->velocity[1], point->arm,
                             party->encounter.apart);
}

/* The edge of a flush tile is met as squarely as a wall, but going on would not sink into it. */
static bool would_sink(const struct world *world, const struct party *party, dvec3 velocity,
                       double closing, double gap)
{
    const struct contact *contact = &party->contact;
    enum form_kind kind = world->model->colliders.items[contact->collider[1]].form->kind;
    double depth = graze * contact->size, seconds = 4 * depth / closing;
    if (kind == FORM_PLANE)
        return true;
    struct encounter later = party->encounter;
    later.apart = vec_add_scaled(later.apart, velocity, seconds);
    struct patch patches[MOST_MANIFOLDS];
    bool passing = false;
    int count = contact_collide(contact, world->model, &later, 0, &passing, patches, 0);
    return patches_least_gap(patches, count) < scalar_min(gap, 0) - depth;
}

bool party_strikes(const struct world *world, const struct party *party, const struct patch *patch)
{
    double tolerance = contact_tolerance(&party->contact, &world->state);
    double fastest = impacts_least_speed(world, &party->contact, patch->normal);
    const struct contact_point *striker = NULL;
    for (const struct contact_point *point = patch->points; point < patch->points + patch->count;
         point++) {
        double closing = -vec_dot(velocity_at(party, point), patch->normal);
        if (point->gap <= 2 * tolerance && closing > fastest) {
            striker = point;
            fastest = closing;
        }
    }
    return striker && would_sink(world, party, velocity_at(party, striker), fastest, striker->gap);
}

/* When to look again. */
struct outlook {
    double ahead;  /* s, before which no point can strike */
    double behind; /* s: how long ago the deepest of those that are striking went in */
};

/* Each point is taken to close as fast as it could, so that none is overshot, and yet the looks
 * converge as Newton's method does. */
static struct outlook look_out(const struct world *world, const struct party *party,
                               const struct patch *patches, int count)
{
    const struct contact *contact = &party->contact;
    double tolerance = contact_tolerance(contact, &world->state), bend = bending(world, contact);
    dvec3 fall = vec_sub(fall_of(world, contact->body[1]), fall_of(world, contact->body[0]));
    struct outlook outlook = {INFINITY, 0};
    for (const struct patch *patch = patches; patch < patches + count; patch++) {
        double least = impacts_least_speed(world, contact, patch->normal);
        double gain = vec_dot(fall, patch->normal) + bend;
        for (int i = 0; i < patch->count; i++) {
            double closing = -vec_dot(velocity_at(party, &patch->points[i]), patch->normal);
            double gap = patch->points[i].gap;
            if (gap <= tolerance && closing > least) {
                outlook.ahead = 0;
                outlook.behind = scalar_max(outlook.behind, gap < -tolerance ? -gap / closing : 0);
                continue;
            }
            gap = scalar_max(gap, 0);
            double speed = sqrt(scalar_max(closing * closing + 2 * gain * gap, 0));
            if (speed <= least || (closing <= 0 && gain <= 0))
                continue;
            double time = closing > 0 ? 2 * gap / (closing + speed) : (speed - closing) / gain;
            if (closing <= least && gap <= tolerance)
                time = scalar_max(time, world->constraints.h / LEAST_ADVANCES_IN_A_STEP);
            outlook.ahead = scalar_min(outlook.ahead, time);
        }
    }
    return outlook;
}

/* The time in which a body that is not round turns as far as it may unseen. */
static double turning_time(const struct world *world, const struct contact *contact)
{
    double angle = 0;
    for (int side = 0; side < 2; side++)
        if (world->model->colliders.items[contact->collider[side]].sweep > 0)
            angle += world->contacts.strides[contact->body[side]].angle;
    return angle > 0 ? world->constraints.h * largest_turn / angle : INFINITY;
}

static bool is_at_rest(const struct world *world, uint32_t body)
{
    const struct stride *stride = &world->contacts.strides[body];
    return vec_is_zero(stride->shift) && stride->angle == 0;
}

/* As a body turns, the point that is nearest may run along it, where the patches do not show. */
bool flights_may_strike(const struct world *world, const struct contact *contact)
{
    const struct patch *patches = contact_patches(&world->contacts, contact);
    double h = world->constraints.h, sweeps[2], swing = 0;
    if (contact->approach > contact->size)
        return true;
    /* From rest, a step's fall ends no faster than the least speed of an impact. */
    if (is_at_rest(world, contact->body[0]) && is_at_rest(world, contact->body[1]))
        return false;
    struct party party = {.contact = *contact};
    party_place(world, &party, 0);
    contact_sweeps(contact, world->model, party.encounter.apart, sweeps);
    for (int side = 0; side < 2; side++)
        swing += world->contacts.strides[contact->body[side]].angle * sweeps[side];
    return (swing > 0 && swing > h * impacts_least_speed(world, contact, patches->normal)) ||
           look_out(world, &party, patches, contact->patch_count).ahead <= h;
}

double flights_find_impact(const struct world *world, const struct contact *contact, double from,
                           double *toil)
{
    const struct stride *strides = world->contacts.strides;
    const struct collider *colliders = world->model->colliders.items;
    struct party party = {.contact = *contact};
    double h = world->constraints.h, time = from, clear = from;
    double speed =
        contact_travel(contact, world->model, encounter_now(contact, &world->state.bodies).apart,
                       &strides[contact->body[0]], &strides[contact->body[1]]) /
        h;
    /* A surface shows only its nearest few patches, so it is looked at from close by. */
    double near =
        colliders[contact->collider[1]].form->kind == FORM_SURFACE ? 2 * contact->size : INFINITY;
    double sight = near, longest = turning_time(world, contact);
    /* No search could follow such a spin through the step. */
    if (!(longest * MOST_ADVANCES > h) || !isfinite(speed))
        return INFINITY;
    /* A flight is worked out in pieces of its turn. */
    double cost = 1 + scalar_min(strides[contact->body[0]].angle + strides[contact->body[1]].angle,
                                 MOST_ADVANCES * largest_turn);

    for (int advance = 0, retreats = 0; advance < MOST_ADVANCES; advance++) {
        struct patch patches[MOST_MANIFOLDS];
        double margin = scalar_min(sight, speed * (h - time)) + UNMOVED * contact->size;
        party_place(world, &party, time);
        *toil += advance < USUAL_ADVANCES ? 0 : cost;
        int count = contact_collide(contact, world->model, &party.encounter, margin,
                                    &party.contact.passing, patches, 0);
        sight = count ? scalar_max(near, 2 * patches_least_gap(patches, count)) : 2 * sight;
        struct outlook outlook = look_out(world, &party, patches, count);
        if (outlook.behind > 0 && time > clear && retreats++ < MOST_RETREATS) {
            time = scalar_max(time - outlook.behind, (clear + time) / 2);
            continue;
        }
        for (int i = 0; outlook.ahead == 0 && i < count; i++)
            if (party_strikes(world, &party, &patches[i]))
                return time;
        if (outlook.ahead == 0)
            outlook.ahead = 4 * h / LEAST_ADVANCES_IN_A_STEP;
        clear = time;
        double unseen =
            count == MOST_MANIFOLDS ? scalar_max(patches_least_gap(patches, count), near) : margin;
        double next = time + scalar_min(scalar_min(outlook.ahead, unseen / speed),
                                        count ? longest : INFINITY);
        /* What turns gets a last look at the end. */
        if (next > h && (time == h || count == 0 || isinf(longest)))
            break;
        time = scalar_min(next, h);
    }
    return INFINITY;
}

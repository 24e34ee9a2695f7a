#include "sim/dynamics/islands/missed_contacts.h"

#include "sim/dynamics/kinematic.h"

/* Its slack is how far it has been outside the box that its start and its end span. */
static struct stride stride_taken(const struct body_result *result, dvec3 start)
{
    const struct body_path *path = &result->path;
    dvec3 shift = vec_sub(result->position, start);
    dvec3 beyond = vec_max(vec_sub(path->high, vec_max(shift, vec_zero())),
                           vec_sub(vec_min(shift, vec_zero()), path->low));
    return (struct stride){shift, .angle = path->turn, .slack = vec_size(beyond)};
}

/* Whether every point of the body has stayed as near to its expected path as was allowed for. */
static bool was_expected(const struct world *world, uint32_t body, const struct stride *taken)
{
    const struct colliders *colliders = &world->model->colliders;
    const struct stride *expected = &world->contacts.strides[body];
    double sweep = 0;
    for (uint32_t i = colliders->first[body]; i < colliders->first[body + 1]; i++)
        sweep = scalar_max(sweep, colliders->items[i].sweep);
    return colliders->first[body] == colliders->first[body + 1] ||
           vec_length(vec_sub(taken->shift, expected->shift)) + taken->slack +
                   sweep * scalar_max(taken->angle - expected->angle, 0) <=
               expected->slack;
}

static bool note_strides(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    bool any = false;
    for (uint32_t body = 0; body < world->model->rigid_count; body++) {
        constraints->strayed[body] = false;
        if (!world_is_advanced(world, body))
            continue;
        struct stride taken =
            stride_taken(&constraints->results[body], world->state.bodies.position[body]);
        if (was_expected(world, body, &taken))
            continue;
        world->contacts.strides[body] = taken;
        any = constraints->strayed[body] = true;
    }
    return any;
}

static void find_end_pose(const struct world *world, uint32_t body, dvec3 *position,
                          dquat *orientation)
{
    const struct kinematics *bodies = &world->state.bodies;
    const struct dynamics *dynamics = &world->model->dynamics[body];
    struct interval step = world->constraints.step;
    *position = bodies->position[body];
    *orientation = bodies->orientation[body];
    if (world_is_advanced(world, body)) {
        *position = world->constraints.results[body].position;
        *orientation = world->constraints.results[body].orientation;
    } else if (body_is_driven(&world->state, body)) {
        struct driven_step driven = driven_step(world, body, *position, *orientation, step);
        *position = driven.position;
        *orientation = driven.orientation;
    } else if (state_is_free(&world->state, body)) {
        double h = step.length * dynamics->time_scale;
        dvec3 spin = bodies->angular_velocity[body];
        *position = vec_add_scaled(*position, bodies->velocity[body], h);
        drift_rotation(dynamics, orientation, &spin, h);
    }
}

static bool is_redone(const struct world *world, uint32_t body)
{
    return world_is_advanced(world, body) && world->constraints.results[body].redone;
}

/* Two that may have met are taken to have, if they end inside each other by more than their method
 * allows, or went far enough to pass right through. In an island that has been done again already
 * they always are, or a chaotic one would find a new pair in every try. */
static bool was_missed(const struct world *world, struct contact *contact)
{
    const struct contacts *contacts = &world->contacts;
    struct encounter start = encounter_now(contact, &world->state.bodies), end = start;
    contact_anticipate(contacts, contact, &start, &contacts->strides[contact->body[0]],
                       &contacts->strides[contact->body[1]]);
    bool may_meet = contact->least_gap <= contact->approach;
    contact->live = false;
    if (!may_meet || contact->approach - contact->least_gap > contact->size ||
        is_redone(world, contact->body[0]) || is_redone(world, contact->body[1]))
        return may_meet;

    dvec3 positions[2];
    bool substepped = false;
    for (int side = 0; side < 2; side++) {
        find_end_pose(world, contact->body[side], &positions[side], &end.orientation[side]);
        substepped |= world_is_advanced(world, contact->body[side]) &&
                      world->constraints.bodies[contact->body[side]].memory.substepped;
    }
    end.apart = vec_sub(positions[0], positions[1]);
    struct patch patches[MOST_MANIFOLDS];
    bool passing = contact->passing;
    int count = contact_collide(contact, world->model, &end, 0, &passing, patches, 0);
    double allowed = substepped && contact->restitution == 0
                         ? world->model->settings.solver.accuracy * contact->size
                         : contact_tolerance(contact, &end);
    return patches_least_gap(patches, count) < -allowed;
}

static bool is_discarded(const struct world *world, uint32_t body)
{
    const struct constraints *constraints = &world->constraints;
    return world_is_advanced(world, body) &&
           constraints->outcomes.items[constraints->results[body].outcome].discarded;
}

/* Its forces are left, as a guess. Its patches are made anew from the start. */
static void take_back(const struct world *world, struct contact *contact)
{
    contact->advanced = false;
    contact->impulse = contact->before.impulse;
    contact->passing = contact->before.passing;
    contact->born_deep = contact->before.born_deep;
    struct encounter start = encounter_now(contact, &world->state.bodies);
    const struct stride *strides = world->contacts.strides;
    contact->clearance = -INFINITY;
    contact_anticipate(&world->contacts, contact, &start, &strides[contact->body[0]],
                       &strides[contact->body[1]]);
}

static void discard_results(struct world *world)
{
    ARRAY_EACH(struct contact, contact, world->contacts.list)
        if (contact->advanced &&
            (is_discarded(world, contact->body[0]) || is_discarded(world, contact->body[1])))
            take_back(world, contact);
    for (uint32_t body = 0; body < world->model->rigid_count; body++)
        if (is_discarded(world, body))
            world->constraints.results[body].outcome = NO_INDEX;
}

static void link_anew(struct world *world, struct contact *contact)
{
    struct constraints *constraints = &world->constraints;
    contact->linked = true;
    for (int side = 0; side < 2; side++) {
        uint32_t body = contact->body[side];
        constraints->strayed[body] = world_can_push(world, body);
        if (world_is_advanced(world, body))
            constraints->outcomes.items[constraints->results[body].outcome].discarded = true;
    }
}

/* A blow that has spread twice may go on, as through the rows of a falling wall, which would be
 * done again for each. So whatever would run into a body that strayed, if that stopped, is linked
 * too. */
static void link_followers(struct world *world)
{
    const bool *strayed = world->constraints.strayed;
    for (bool more = true; more;) {
        more = false;
        ARRAY_EACH(struct contact, contact, world->contacts.list) {
            const uint32_t *body = contact->body;
            uint32_t follower = body[strayed[body[0]]];
            if (strayed[body[0]] != strayed[body[1]] && world_can_push(world, follower) &&
                scalar_min(contact->least_gap, contact->clearance) <
                    vec_length(world->contacts.strides[follower].shift)) {
                link_anew(world, contact);
                more = true;
            }
        }
    }
}

bool contacts_link_missed(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    if (world->model->colliders.count == 0 || !note_strides(world))
        return false;
    bool relisted = contacts_pair_up(world), any = false, spreads = false;
    ARRAY_EACH(struct contact, contact, world->contacts.list) {
        const uint32_t *body = contact->body;
        if (contact->advanced || contact->linked ||
            (!constraints->strayed[body[0]] && !constraints->strayed[body[1]]) ||
            state_pair_waits(&world->state, body[0], body[1]) || !was_missed(world, contact))
            continue;
        any = contact->live = true;
        spreads |= is_redone(world, body[0]) || is_redone(world, body[1]);
        link_anew(world, contact);
    }
    if (spreads)
        link_followers(world);
    if (any)
        discard_results(world);
    if (any || relisted)
        islands_build(world);
    return any;
}

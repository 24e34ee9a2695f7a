#include "sim/dynamics/islands/missed_contacts.h"

#include "sim/dynamics/kinematic.h"

/* The slack is how far the body went outside the box that its start and its end span. */
static struct displacement displacement_taken(const struct body_result *result, dvec3 start,
                                              dquat start_orientation)
{
    const struct body_path *path = &result->path;
    struct displacement net =
        displacement_between(start, start_orientation, result->position, result->orientation);
    dvec3 shift = net.shift;
    dvec3 beyond = vec_max(vec_sub(path->high, vec_max(shift, vec_zero())),
                           vec_sub(vec_min(shift, vec_zero()), path->low));
    return (struct displacement){shift, net.turn, path->turn, vec_norm1(beyond)};
}

/* Whether every point of the body has stayed as near to its expected path as was allowed for. */
static bool was_expected(const struct stepper *stepper, uint32_t body,
                         const struct displacement *taken)
{
    const struct colliders *colliders = &stepper->model->colliders;
    const struct displacement *expected = &stepper->contacts.displacements[body];
    double sweep = 0, lever = 0; /* an outlying collider was expected to go round one axis */
    for (uint32_t i = colliders->first[body]; i < colliders->first[body + 1]; i++) {
        sweep = scalar_max(sweep, colliders->items[i].sweep);
        if (collider_is_outlying(&colliders->items[i]))
            lever = scalar_max(lever, colliders->items[i].sweep);
    }
    return colliders->first[body] == colliders->first[body + 1] ||
           vec_length(vec_sub(taken->shift, expected->shift)) + taken->slack +
                   sweep * scalar_max(taken->angle - expected->angle, 0) +
                   lever * vec_length(vec_sub(taken->turn, expected->turn)) <=
               expected->slack;
}

static bool note_displacements(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    bool any = false;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        constraints->strayed[body] = false;
        if (!stepper_is_advanced(stepper, body))
            continue;
        struct displacement taken =
            displacement_taken(&constraints->results[body], stepper->state.bodies.position[body],
                               stepper->state.bodies.orientation[body]);
        if (was_expected(stepper, body, &taken))
            continue;
        stepper->contacts.displacements[body] = taken;
        any = constraints->strayed[body] = true;
    }
    return any;
}

static void find_end_pose(const struct stepper *stepper, uint32_t body, dvec3 *position,
                          dquat *orientation)
{
    const struct kinematics *bodies = &stepper->state.bodies;
    const struct dynamics *dynamics = &stepper->model->dynamics[body];
    struct interval step = stepper->constraints.step;
    *position = bodies->position[body];
    *orientation = bodies->orientation[body];
    if (stepper_is_advanced(stepper, body)) {
        *position = stepper->constraints.results[body].position;
        *orientation = stepper->constraints.results[body].orientation;
    } else if (body_is_kinematic(&stepper->state, body)) {
        struct kinematic_step driven = kinematic_step(stepper, body, *position, *orientation, step);
        *position = driven.position;
        *orientation = driven.orientation;
    } else if (state_is_free(&stepper->state, body)) {
        double h = step.length * dynamics->time_scale;
        dvec3 spin = bodies->angular_velocity[body];
        *position = vec_add_scaled(*position, bodies->velocity[body], h);
        drift_rotation(dynamics, orientation, &spin, h);
    }
}

static bool is_redone(const struct stepper *stepper, uint32_t body)
{
    return stepper_is_advanced(stepper, body) && stepper->constraints.results[body].redone;
}

/* Two bodies that may have met count as having met if they end overlapping by more than their
 * method allows, or moved far enough to tunnel. In an island that has already been repeated they
 * always count, or a chaotic one would find a new pair in every try. */
static bool was_missed(const struct stepper *stepper, struct contact *contact)
{
    const struct contacts *contacts = &stepper->contacts;
    struct relative_pose start = relative_pose_now(contact, &stepper->state.bodies), end = start;
    contact_predict(contacts, contact, &start, &contacts->displacements[contact->body[0]],
                    &contacts->displacements[contact->body[1]]);
    bool may_meet = contact->min_gap <= contact->approach;
    contact->live = false;
    if (!may_meet || contact->approach - contact->min_gap > contact->size ||
        is_redone(stepper, contact->body[0]) || is_redone(stepper, contact->body[1]))
        return may_meet;

    dvec3 positions[2];
    bool substepped = false;
    for (int side = 0; side < 2; side++) {
        find_end_pose(stepper, contact->body[side], &positions[side], &end.orientation[side]);
        substepped |= stepper_is_advanced(stepper, contact->body[side]) &&
                      stepper->constraints.bodies[contact->body[side]].memory.substepped;
    }
    end.apart = vec_sub(positions[0], positions[1]);
    struct contact_manifold manifolds[MAX_MANIFOLDS];
    bool passing = contact->passing;
    int count = contact_collide(contact, stepper->model, &end, 0, &passing, manifolds, 0);
    double allowed = substepped && contact->restitution == 0
                         ? stepper->model->settings.solver.accuracy * contact->size
                         : contact_tolerance(contact, &end);
    return manifolds_min_gap(manifolds, count) < -allowed;
}

static bool is_discarded(const struct stepper *stepper, uint32_t body)
{
    const struct constraints *constraints = &stepper->constraints;
    return stepper_is_advanced(stepper, body) &&
           constraints->outcomes.items[constraints->results[body].outcome].discarded;
}

/* Its forces are kept as a warm start, and its manifolds are recomputed at the start poses. */
static void rewind_contact(const struct stepper *stepper, struct contact *contact)
{
    contact->advanced = false;
    contact->impulse = contact->before.impulse;
    contact->passing = contact->before.passing;
    contact->initial_overlap = contact->before.initial_overlap;
    struct relative_pose start = relative_pose_now(contact, &stepper->state.bodies);
    const struct displacement *displacements = stepper->contacts.displacements;
    contact->clearance = -INFINITY;
    contact_predict(&stepper->contacts, contact, &start, &displacements[contact->body[0]],
                    &displacements[contact->body[1]]);
}

static void discard_results(struct stepper *stepper)
{
    ARRAY_EACH(struct contact, contact, stepper->contacts.list)
        if (contact->advanced &&
            (is_discarded(stepper, contact->body[0]) || is_discarded(stepper, contact->body[1])))
            rewind_contact(stepper, contact);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++)
        if (is_discarded(stepper, body))
            stepper->constraints.results[body].outcome = NO_INDEX;
}

static void link_contact(struct stepper *stepper, struct contact *contact)
{
    struct constraints *constraints = &stepper->constraints;
    contact->linked = true;
    for (int side = 0; side < 2; side++) {
        uint32_t body = contact->body[side];
        constraints->strayed[body] = stepper_can_push(stepper, body);
        if (stepper_is_advanced(stepper, body))
            constraints->outcomes.items[constraints->results[body].outcome].discarded = true;
    }
}

/* An impact that has spread twice may go on, as through the rows of a falling wall, and each row
 * would cost another repeat. So any body that would run into a strayed one, if that stopped, is
 * linked too. */
static void link_followers(struct stepper *stepper)
{
    const bool *strayed = stepper->constraints.strayed;
    for (bool more = true; more;) {
        more = false;
        ARRAY_EACH(struct contact, contact, stepper->contacts.list) {
            const uint32_t *body = contact->body;
            uint32_t follower = body[strayed[body[0]]];
            if (strayed[body[0]] != strayed[body[1]] && stepper_can_push(stepper, follower) &&
                scalar_min(contact->min_gap, contact->clearance) <
                    vec_length(stepper->contacts.displacements[follower].shift)) {
                link_contact(stepper, contact);
                more = true;
            }
        }
    }
}

bool contacts_link_missed(struct stepper *stepper)
{
    struct constraints *constraints = &stepper->constraints;
    if (stepper->model->colliders.count == 0 || !note_displacements(stepper))
        return false;
    bool relisted = contacts_update_pairs(&stepper->contacts), any = false, spreads = false;
    ARRAY_EACH(struct contact, contact, stepper->contacts.list) {
        const uint32_t *body = contact->body;
        if (contact->advanced || contact->linked ||
            (!constraints->strayed[body[0]] && !constraints->strayed[body[1]]) ||
            state_pair_waits(&stepper->state, body[0], body[1]) || !was_missed(stepper, contact))
            continue;
        any = contact->live = true;
        spreads |= is_redone(stepper, body[0]) || is_redone(stepper, body[1]);
        link_contact(stepper, contact);
    }
    if (spreads)
        link_followers(stepper);
    if (any)
        discard_results(stepper);
    if (any || relisted)
        islands_build(stepper);
    return any;
}

/* rolling_friction between a soft body and a rigid one: a bounded torque against their relative
 * spin. The soft body takes it as its best-fit rigid body would, or passes it to its pins. */
#include "sim/dynamics/soft/substep.h"

static struct rolling_contact *find_or_add(struct soft_solver *solver, uint32_t soft, uint32_t body,
                                           size_t *last)
{
    struct soft_contacts *contacts = &solver->contacts;
    for (size_t i = 0, count = contacts->rolling.count; i < count;
         i++, *last = (*last + 1) % count) {
        struct rolling_contact *contact = &contacts->rolling.items[*last];
        if (contact->soft == soft && contact->body == body)
            return contact;
    }
    *last = contacts->rolling.count;
    return ARRAY_APPEND(&solver->stepper->arena, contacts->rolling,
                        ((struct rolling_contact){soft, body}))
               ? &contacts->rolling.items[*last]
               : NULL;
}

static void find_limits(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    size_t last = 0;
    ARRAY_EACH(struct rolling_contact, contact, contacts->rolling)
        contact->limit = 0;
    ARRAY_EACH(const struct soft_contact, row, contacts->rows) {
        const struct feature_pair *pair = &contacts->pairs.items[row->pair];
        if (row->forces.normal == 0 || pair->rolling_friction == 0)
            continue;
        struct rolling_contact *contact =
            find_or_add(solver, particle_instance(solver, row->particles[0])->soft->index,
                        pair_body(solver, pair, 1), &last);
        if (!contact)
            return;
        contact->limit += pair->rolling_friction * row->forces.normal;
    }
}

/* The two sides of a rolling contact, in the present stage. */
struct rolling_sides {
    struct soft_instance *instance;
    struct rigid_fit fit; /* of no mass if the soft body is anchored */
    struct rigid_proxy *proxy;
};

static struct rolling_sides sides_of(struct soft_solver *solver,
                                     const struct rolling_contact *contact)
{
    struct rolling_sides sides = {&solver->instances[contact->soft],
                                  .proxy = rigid_proxies_add(solver, contact->body)};
    if (!sides.instance->anchored)
        sides.fit = instance_fit(solver, sides.instance, solver->particles.velocity);
    return sides;
}

static dvec3 soft_response(const struct rolling_sides *sides, dvec3 angular_impulse)
{
    return sides->fit.mass > 0 ? vec_scale(rigid_fit_spin_for(&sides->fit, angular_impulse),
                                           sides->instance->soft->body.time_scale)
                               : vec_zero();
}

static dvec3 soft_spin(const struct rolling_sides *sides)
{
    return sides->fit.mass > 0 ? rigid_fit_spin(&sides->fit) : vec_zero();
}

/* Applies more torque to the soft body for this stage, and returns what it took: a straight rope
 * takes none about itself. */
static dvec3 apply_torque(const struct soft_solver *solver, const struct rolling_sides *sides,
                          dvec3 torque)
{
    const struct soft_instance *instance = sides->instance;
    dvec3 spin = soft_response(sides, vec_scale(torque, stage_seconds(solver)));
    if (sides->fit.mass > 0)
        torque = vec_scale(mat_apply(sides->fit.inertia, spin),
                           1 / (stage_seconds(solver) * instance->soft->body.time_scale));
    for (uint32_t i = instance->first;
         sides->fit.mass > 0 && i < instance->first + instance->soft->count; i++)
        *particle_velocity(solver, i) =
            vec_add(*particle_velocity(solver, i),
                    vec_cross(spin, vec_sub(particle_position(solver, i), sides->fit.center)));
    rigid_proxy_push(sides->proxy,
                     (struct spatial){.angular = vec_scale(torque, -stage_seconds(solver))});
    return torque;
}

void rolling_warm_start(struct soft_solver *solver)
{
    ARRAY_EACH(struct rolling_contact, contact, solver->contacts.rolling) {
        struct rolling_sides sides = sides_of(solver, contact);
        if (sides.proxy)
            contact->torque = apply_torque(solver, &sides, contact->torque);
    }
}

void rolling_solve(struct soft_solver *solver)
{
    if (!solver->contacts.any_rolling && !solver->contacts.rolling.count)
        return;
    find_limits(solver);
    ARRAY_EACH(struct rolling_contact, contact, solver->contacts.rolling) {
        struct rolling_sides sides = sides_of(solver, contact);
        if (!sides.proxy)
            return;
        dvec3 spin = vec_sub(soft_spin(&sides), sides.proxy->velocity.angular),
              axis = vec_normalize(spin);
        double mobility = vec_dot(axis, vec_add(soft_response(&sides, axis),
                                                mat_apply(sides.proxy->inverse_inertia, axis)));
        dvec3 torque = vec_add_scaled(contact->torque, spin,
                                      mobility > 0 ? -1 / (mobility * stage_seconds(solver)) : 0);
        if (vec_length(torque) > contact->limit)
            torque = vec_scale(torque, contact->limit / vec_length(torque));
        contact->torque = vec_add(contact->torque,
                                  apply_torque(solver, &sides, vec_sub(torque, contact->torque)));
    }
}

/* It also drops the contacts that bear no load. */
void rolling_credit(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    size_t kept = 0;
    ARRAY_EACH(const struct rolling_contact, contact, contacts->rolling) {
        struct rolling_sides sides = sides_of(solver, contact);
        if (!sides.proxy || contact->limit == 0)
            continue;
        dvec3 impulse = vec_scale(contact->torque, stage_seconds(solver));
        instance_book(
            sides.instance, &solver->booked.friction,
            (struct account){vec_dot(impulse, soft_spin(&sides)), .angular_impulse = impulse});
        rigid_proxy_credit(solver, sides.proxy, &solver->booked.friction,
                           (struct spatial){.angular = vec_negate(impulse)});
        contacts->rolling.items[kept++] = *contact;
    }
    contacts->rolling.count = kept;
}

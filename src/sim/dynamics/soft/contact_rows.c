/* Solves the rows of soft contacts, with Coulomb friction, and books them: see rows.h. */
#include <assert.h>

#include "sim/dynamics/soft/substep.h"

static inline struct rigid_proxy *proxy_of(const struct soft_solver *solver,
                                           const struct soft_contact *row)
{
    return row->proxy == NO_INDEX ? NULL : &solver->proxies.list.items[row->proxy];
}

/* The weighted sum over some of the row's particles. */
static inline dvec3 interpolate(const union padded_vec *nodes, const struct soft_contact *row,
                                uint32_t first, uint32_t end)
{
    dvec3 sum = vec_zero();
    for (uint32_t i = first; i < end; i++)
        sum = vec_add_scaled(sum, nodes[row->particles[i]].at, row->weights[i]);
    return sum;
}

static inline dvec3 velocity_at(const struct rigid_proxy *proxy, struct spatial velocity,
                                dvec3 point)
{
    return vec_add(velocity.linear, vec_cross(velocity.angular, vec_sub(point, proxy->position)));
}

/* The velocity of the first feature relative to the other side. */
static inline dvec3 contact_velocity(const struct soft_solver *solver,
                                     const struct soft_contact *row)
{
    const struct rigid_proxy *proxy = proxy_of(solver, row);
    dvec3 velocity = interpolate(solver->particles.velocity, row, 0, row->count);
    return proxy && !proxy->still
               ? vec_sub(velocity, velocity_at(proxy, proxy->velocity, row->point))
               : velocity;
}

/* The reaction on the proxy, about its centre, to an impulse on the feature. */
static inline struct spatial reaction_on(const struct rigid_proxy *proxy,
                                         const struct soft_contact *row, dvec3 impulse)
{
    return (struct spatial){vec_negate(impulse),
                            vec_cross(impulse, vec_sub(row->point, proxy->position))};
}

static inline bool moves_proxy(const struct soft_solver *solver, const struct soft_contact *row)
{
    return row->proxy != NO_INDEX && proxy_of(solver, row)->movable;
}

static double proxy_mobility(const struct soft_solver *solver, const struct soft_contact *row,
                             dvec3 direction)
{
    struct spatial impulse = reaction_on(proxy_of(solver, row), row, direction);
    return spatial_dot(impulse, rigid_proxy_response(proxy_of(solver, row), impulse));
}

static inline void apply_force(const struct soft_solver *solver, const struct soft_contact *row,
                               dvec3 force)
{
    dvec3 impulse = vec_scale(force, stage_seconds(solver));
    for (uint32_t i = 0; i < row->count; i++)
        particle_push(solver, row->particles[i], impulse, row->weights[i]);
    if (moves_proxy(solver, row))
        rigid_proxy_push(proxy_of(solver, row), reaction_on(proxy_of(solver, row), row, impulse));
}

/* A row that is open keeps the point at which it was measured, until it is needed. */
static inline void activate(const struct soft_solver *solver, struct soft_contact *row)
{
    row->active = true;
    row->point = interpolate(solver->particles.position, row, 0, row->first_count);
    row->mobility = row->soft_mobility +
                    (moves_proxy(solver, row) ? proxy_mobility(solver, row, row->normal) : 0);
}

/* The rate at which it rebounds, if it closes in this sub-step. As between rigid bodies, an
 * approach that the forces could give in one step is no impact. */
static double rebound_rate(const struct soft_solver *solver, const struct soft_contact *row,
                           double restitution)
{
    const struct rigid_proxy *proxy = proxy_of(solver, row);
    dvec3 velocity = interpolate(solver->particles.before, row, 0, row->count);
    dvec3 acceleration = interpolate(solver->particles.acceleration, row, 0, row->count);
    if (proxy) {
        velocity = vec_sub(velocity, velocity_at(proxy, proxy->before, row->point));
        acceleration = vec_sub(acceleration, proxy->acceleration.linear);
    }
    double approach = -vec_dot(velocity, row->normal);
    double slow =
        fabs(vec_dot(acceleration, row->normal)) * solver->stepper->constraints.step.length;
    double closing = -vec_dot(contact_velocity(solver, row), row->normal);
    return approach > slow && scalar_max(approach, closing) * solver->timing.h > row->gap
               ? restitution * approach
               : -INFINITY;
}

void contact_rows_warm_start(struct soft_solver *solver)
{
    double warmth = row_warmth(solver);
    ARRAY_EACH(struct soft_contact, row, solver->contacts.rows) {
        row->active = row->sticks = false;
        row->forces.normal *= warmth;
        row->forces.friction = vec_scale(row->forces.friction, warmth);
        if (row->forces.normal > 0)
            activate(solver, row);
        row->min_rate = row_min_rate(solver, row->gap, row->size);
        row->target_rate = row->min_rate;
        if (row->restitution > 0)
            row->target_rate =
                scalar_max(row->min_rate, rebound_rate(solver, row, row->restitution));
    }
    ARRAY_EACH(const struct soft_contact, row, solver->contacts.rows)
        if (row->active)
            apply_force(solver, row,
                        vec_add_scaled(row->forces.friction, row->normal, row->forces.normal));
}

static inline void solve_row(const struct soft_solver *solver, struct soft_contact *row,
                             double per_second, double recovery)
{
    dvec3 slip = contact_velocity(solver, row);
    double deficit = row->target_rate - vec_dot(slip, row->normal);
    if (!row->active && !(deficit > 0))
        return;
    if (!row->active)
        activate(solver, row);
    if (!(row->mobility > 0))
        return;
    double normal = scalar_max(row->forces.normal + deficit * per_second / row->mobility, 0);
    dvec3 change = vec_scale(row->normal, normal - row->forces.normal);
    double mobility = row->soft_mobility;
    row->forces.normal = normal;
    if (moves_proxy(solver, row)) {
        apply_force(solver, row, change);
        change = vec_zero();
        slip = contact_velocity(solver, row);
        mobility += proxy_mobility(solver, row, vec_normalize(vec_reject(slip, row->normal)));
    }
    dvec3 sticking =
        vec_add_scaled(row->forces.friction,
                       vec_reject(vec_add_scaled(slip, row->forces.slip, recovery), row->normal),
                       mobility > 0 ? -per_second / mobility : 0);
    dvec3 friction =
        coulomb_friction(sticking, row->static_friction * normal, row->friction * normal);
    row->sticks = vec_length_squared(friction) == vec_length_squared(sticking) && normal > 0;
    apply_force(solver, row, vec_add(change, vec_sub(friction, row->forces.friction)));
    row->forces.friction = friction;
}

void soft_contacts_solve(struct soft_solver *solver, bool backward)
{
    double per_second = 1 / stage_seconds(solver), recovery = row_recovery(solver);
    for (size_t i = 0, count = solver->contacts.rows.count; i < count; i++)
        solve_row(solver, &solver->contacts.rows.items[backward ? count - 1 - i : i], per_second,
                  recovery);
}

static void credit_row(struct soft_solver *solver, const struct soft_contact *row)
{
    const struct soft_particles *particles = &solver->particles;
    struct feature_pair *pair = &solver->contacts.pairs.items[row->pair];
    struct rigid_proxy *proxy = proxy_of(solver, row);
    struct account *sources[] = {&solver->booked.contact, &solver->booked.friction};
    dvec3 impulses[] = {vec_scale(row->normal, row->forces.normal * stage_seconds(solver)),
                        vec_scale(row->forces.friction, stage_seconds(solver))};
    pair->impulse = vec_add(pair->impulse, vec_add(impulses[0], impulses[1]));
    pair->point = row->point;
    for (int side = 0; side < (proxy ? 1 : 2); side++) {
        uint32_t first = side ? row->first_count : 0, end = side ? row->count : row->first_count;
        struct soft_instance *instance = particle_instance(solver, row->particles[first]);
        /* The second side's weights are negative, so its sums are too. */
        dvec3 point = side ? interpolate(particles->position, row, first, end) : row->point;
        dvec3 mid_velocity = vec_midpoint(interpolate(particles->before, row, first, end),
                                          interpolate(particles->velocity, row, first, end));
        for (int i = 0; i < 2; i++)
            instance_book(instance, sources[i],
                          (struct account){vec_dot(impulses[i], mid_velocity),
                                           side ? vec_negate(impulses[i]) : impulses[i],
                                           vec_cross(point, impulses[i])});
        instance->touched = true;
    }
    for (int i = 0; proxy && !proxy->still && i < 2; i++)
        rigid_proxy_credit(solver, proxy, sources[i], reaction_on(proxy, row, impulses[i]));
    if (proxy)
        proxy->pushed = true;
    if (row->gap < 0 || !vec_is_zero(row->forces.slip))
        row_measure(solver,
                    (struct row_load){row->forces.normal,
                                      row->mobility,
                                      row->gap,
                                      row->min_rate,
                                      row->size,
                                      {pair_body(solver, pair, 0), pair_body(solver, pair, 1)},
                                      vec_length(row->forces.friction),
                                      vec_length(row->forces.slip),
                                      true});
}

/* It also advances each gap and slip to the next stage. */
void soft_contacts_credit(struct soft_solver *solver)
{
    double seconds =
        solver->stage < solver->substeps && !solver->measure_only ? solver->timing.h : 0;
    ARRAY_EACH(struct soft_contact, row, solver->contacts.rows) {
        assert(!(row->forces.normal < 0));
        if (row->forces.normal > 0)
            credit_row(solver, row);
        dvec3 move = vec_scale(contact_velocity(solver, row), seconds);
        row->gap += vec_dot(move, row->normal);
        row->forces.slip =
            row->sticks ? vec_reject(vec_add(row->forces.slip, move), row->normal) : vec_zero();
    }
    rolling_credit(solver);
}

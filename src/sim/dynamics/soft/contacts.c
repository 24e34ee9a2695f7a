/* Solves the rows of soft contacts by projected Gauss-Seidel with Coulomb friction, and books
 * them. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "sim/dynamics/soft/substep.h"

/* Each sub-step removes the first fraction of a penetration. A step removes at most the second
 * fraction of the pair's size, so that bodies that start inside each other do not fly apart. */
static const double baumgarte = 0.5, max_depenetration = 0.02;
/* Fractions of a pair's size: the gap within which it touches, and that beyond which it has
 * separated. */
static const double touching_gap = 1e-6, separated_gap = 0.05;

void soft_contacts_create(struct soft_solver *solver)
{
    solver->contacts.possible = solver->instance_count > 1 ||
                                solver->instances->soft->self_collision ||
                                solver->stepper->model->colliders.count > 0;
    if (solver->contacts.possible)
        soft_broad_phase_create(solver);
}

void soft_contacts_begin_step(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    contacts->pairs.count = contacts->rows.count = contacts->to_ignore.count =
        contacts->touches.count = 0;
}

/* The body to report for one side of a pair: the particle nearest to the contact, or the rigid
 * body. */
static uint32_t reported_body(const struct soft_solver *solver, const struct feature_pair *pair,
                              int side)
{
    const struct soft_feature *feature = &pair->features[side];
    uint32_t nearest = 0;
    for (uint32_t i = 1; i < feature->count; i++)
        if (vec_length_squared(
                vec_sub(particle_position(solver, feature->corners[i]), pair->point)) <
            vec_length_squared(
                vec_sub(particle_position(solver, feature->corners[nearest]), pair->point)))
            nearest = i;
    return feature->count ? particle_body(solver, feature->corners[nearest])
                          : pair_body(solver, pair, 1);
}

/* A touch is reported from the side of the body that comes first. */
static void note_touch(struct soft_solver *solver, const struct feature_pair *pair)
{
    uint32_t a = reported_body(solver, pair, 0), b = reported_body(solver, pair, 1);
    double sign = a < b ? 1 : -1;
    struct touch touch = {
        {a < b ? a : b, a < b ? b : a},
        vec_add_scaled(pair->point, pair->normal,
                       -pair->thickness / (pair->collider == NO_INDEX ? 2 : 1)),
        vec_add_scaled(vec_zero(), pair->normal, sign),
        scalar_max(0, -pair->gap),
        vec_add_scaled(vec_zero(), pair->impulse, sign / solver->stepper->model->settings.dt)};
    ARRAY_APPEND(&solver->stepper->arena, solver->contacts.touches, touch);
}

/* Records the pairs' touches and lazy keys, before the list is rebuilt. */
static void retire_pairs(struct soft_solver *solver, bool at_end)
{
    struct soft_contacts *contacts = &solver->contacts;
    bool watched = solver->stepper->model->watches_contacts;
    ARRAY_EACH(const struct feature_pair, pair, contacts->pairs) {
        bool pushed = !vec_is_zero(pair->impulse);
        if (pair->lazy &&
            (pushed || (at_end && pair->ignored && pair->gap < separated_gap * pair->size)))
            ARRAY_APPEND(&solver->stepper->arena, contacts->to_ignore, pair_lazy_key(solver, pair));
        if (watched &&
            (pushed || (at_end && pair->row_count && pair->gap <= touching_gap * pair->size)))
            note_touch(solver, pair);
    }
}

static struct rigid_proxy *rigid_proxy_in(const struct soft_solver *solver,
                                          const struct feature_pair *pair)
{
    return pair->collider == NO_INDEX
               ? NULL
               : rigid_proxy_of(&solver->proxies, pair_body(solver, pair, 1));
}

static dvec3 interpolate(const union padded_vec *nodes, const struct soft_feature *feature,
                         dvec3 weights)
{
    dvec3 sum = vec_zero();
    for (uint32_t i = 0; i < feature->count; i++)
        sum = vec_add_scaled(sum, nodes[feature->corners[i]].at, weights.at[i]);
    return sum;
}

/* The reaction on the proxy, about its centre, to an impulse on the feature. */
static struct spatial reaction_on(const struct rigid_proxy *proxy, const struct soft_contact *row,
                                  dvec3 impulse)
{
    return (struct spatial){vec_negate(impulse),
                            vec_cross(impulse, vec_sub(row->point, proxy->position))};
}

static double mobility_along(const struct soft_contact *row, const struct rigid_proxy *proxy,
                             dvec3 direction)
{
    if (!proxy || !proxy->movable)
        return row->soft_mobility;
    struct spatial impulse = reaction_on(proxy, row, direction);
    return row->soft_mobility + spatial_dot(impulse, rigid_proxy_response(proxy, impulse));
}

static void prepare_row(const struct soft_solver *solver, struct soft_contact *row)
{
    struct feature_pair *pair = &solver->contacts.pairs.items[row->pair];
    row->soft_mobility = row->normal_impulse = 0;
    row->friction = vec_zero();
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            row->soft_mobility += scalar_square(row->weights[side].at[i]) *
                                  solver->particles.mobility[pair->features[side].corners[i]];
    pair->point = row->point =
        interpolate(solver->particles.position, pair->features, row->weights[0]);
    double mobility = mobility_along(row, rigid_proxy_in(solver, pair), row->normal);
    row->mass = mobility > 0 ? 1 / mobility : 0;
    double max_rate = max_depenetration * pair->size / solver->stepper->constraints.step.length;
    row->min_rate = row->gap >= 0
                        ? -row->gap / solver->timing.h
                        : solver->timing.weight *
                              scalar_min(-baumgarte * row->gap / solver->timing.h, max_rate);
}

void soft_contacts_prepare(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    if (!contacts->possible)
        return;
    if (soft_broad_phase_is_stale(solver)) {
        retire_pairs(solver, false);
        soft_broad_phase_search(solver);
    }
    if (!ARRAY_RESIZE(&solver->stepper->arena, contacts->old_rows, contacts->rows.count))
        return;
    if (contacts->rows.count)
        memcpy(contacts->old_rows.items, contacts->rows.items,
               contacts->rows.count * sizeof(struct soft_contact));
    contacts->rows.count = 0;
    for (uint32_t i = 0; i < contacts->pairs.count; i++)
        soft_narrow_phase(solver, i);
    ARRAY_EACH(struct soft_contact, row, contacts->rows)
        prepare_row(solver, row);
}

/* The velocity of the first feature relative to the other side. */
static dvec3 contact_velocity(const struct soft_solver *solver, const struct feature_pair *pair,
                              const struct rigid_proxy *proxy, const struct soft_contact *row)
{
    const union padded_vec *velocity = solver->particles.velocity;
    dvec3 other =
        proxy ? vec_add(proxy->velocity.linear,
                        vec_cross(proxy->velocity.angular, vec_sub(row->point, proxy->position)))
              : interpolate(velocity, &pair->features[1], row->weights[1]);
    return vec_sub(interpolate(velocity, pair->features, row->weights[0]), other);
}

static void apply_impulse(const struct soft_solver *solver, const struct feature_pair *pair,
                          struct rigid_proxy *proxy, const struct soft_contact *row, dvec3 impulse)
{
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            particle_push(solver, pair->features[side].corners[i], impulse,
                          side ? -row->weights[1].at[i] : row->weights[0].at[i]);
    if (proxy)
        rigid_proxy_push(proxy, reaction_on(proxy, row, impulse));
}

static void solve_row(const struct soft_solver *solver, struct soft_contact *row)
{
    const struct feature_pair *pair = &solver->contacts.pairs.items[row->pair];
    struct rigid_proxy *proxy = rigid_proxy_in(solver, pair);
    dvec3 slip = contact_velocity(solver, pair, proxy, row);
    double normal_impulse = scalar_max(
        row->normal_impulse + (row->min_rate - vec_dot(slip, row->normal)) * row->mass, 0);
    if (normal_impulse == 0 && row->normal_impulse == 0)
        return;
    apply_impulse(solver, pair, proxy, row,
                  vec_scale(row->normal, normal_impulse - row->normal_impulse));
    row->normal_impulse = normal_impulse;

    if (proxy && proxy->movable)
        slip = contact_velocity(solver, pair, proxy, row);
    slip = vec_reject(slip, row->normal);
    double mobility = proxy && proxy->movable ? mobility_along(row, proxy, vec_normalize(slip))
                                              : row->soft_mobility;
    dvec3 friction = vec_add_scaled(row->friction, slip, mobility > 0 ? -1 / mobility : 0);
    double square = vec_length_squared(friction);
    if (square > scalar_square(pair->static_friction * normal_impulse))
        friction =
            vec_scale(friction, scalar_min(pair->friction * normal_impulse / sqrt(square), 1));
    apply_impulse(solver, pair, proxy, row, vec_sub(friction, row->friction));
    row->friction = friction;
}

void soft_contacts_solve(struct soft_solver *solver)
{
    ARRAY_EACH(struct soft_contact, row, solver->contacts.rows)
        solve_row(solver, row);
}

static void credit_row(struct soft_solver *solver, struct feature_pair *pair,
                       struct rigid_proxy *proxy, const struct soft_contact *row)
{
    const struct soft_particles *particles = &solver->particles;
    struct account *sources[] = {&solver->booked.contact, &solver->booked.friction};
    dvec3 impulses[] = {vec_scale(row->normal, row->normal_impulse), row->friction};
    pair->impulse = vec_add(pair->impulse, vec_add(impulses[0], impulses[1]));
    for (int side = 0; side < 2 && pair->features[side].count; side++) {
        const struct soft_feature *feature = &pair->features[side];
        dvec3 weights = row->weights[side];
        dvec3 point = side ? interpolate(particles->position, feature, weights) : row->point;
        dvec3 mid_velocity = vec_midpoint(interpolate(particles->before, feature, weights),
                                          interpolate(particles->velocity, feature, weights));
        for (int i = 0; i < 2; i++)
            instance_credit(particle_instance(solver, feature->corners[0]), sources[i], point,
                            side ? vec_negate(impulses[i]) : impulses[i], mid_velocity);
    }
    if (!proxy)
        return;
    for (int i = 0; i < 2; i++)
        rigid_proxy_credit(solver, proxy, sources[i], reaction_on(proxy, row, impulses[i]));
}

/* It also advances each gap to the next stage, for the rows that the narrow phase will reuse. */
void soft_contacts_credit(struct soft_solver *solver)
{
    ARRAY_EACH(struct soft_contact, row, solver->contacts.rows) {
        struct feature_pair *pair = &solver->contacts.pairs.items[row->pair];
        struct rigid_proxy *proxy = rigid_proxy_in(solver, pair);
        assert(!(row->normal_impulse < 0));
        if (row->normal_impulse > 0)
            credit_row(solver, pair, proxy, row);
        if (proxy && solver->stage < solver->substeps && !solver->measure_only)
            row->gap +=
                solver->timing.h * vec_dot(contact_velocity(solver, pair, proxy, row), row->normal);
    }
}

static void measure_depths(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    contacts->touching = 0;
    contacts->max_depth = 0;
    contacts->deepest = (struct overlap){.size = 1};
    ARRAY_EACH(const struct soft_contact, row, contacts->rows) {
        const struct feature_pair *pair = &contacts->pairs.items[row->pair];
        double size = pair->size / 2 + pair->thickness;
        contacts->touching += row->gap <= touching_gap * pair->size ||
                              (row->normal_impulse > 0 && !solver->measure_only);
        contacts->max_depth = scalar_max(contacts->max_depth, -row->gap);
        if (-row->gap * contacts->deepest.size > contacts->deepest.depth * size)
            contacts->deepest = (struct overlap){
                {pair_body(solver, pair, 0), pair_body(solver, pair, 1)}, -row->gap, size};
    }
}

void soft_contacts_end_step(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    struct stepper *stepper = solver->stepper;
    ARRAY_EACH(struct feature_pair, pair, contacts->pairs)
        if (solver->measure_only)
            pair->impulse = vec_zero();
    retire_pairs(solver, true);
    measure_depths(solver);
    ARRAY_EACH(const struct touch, touch, contacts->touches)
        ARRAY_APPEND(&stepper->arena, stepper->touches.list, *touch);

    if (contacts->to_ignore.count > 1)
        qsort(contacts->to_ignore.items, contacts->to_ignore.count, sizeof(uint64_t),
              compare_uint64);
    contacts->ignored.count = 0;
    ARRAY_EACH(const uint64_t, key, contacts->to_ignore)
        if (key == contacts->to_ignore.items || key[0] != key[-1])
            ARRAY_APPEND(&stepper->arena, contacts->ignored, *key);
}

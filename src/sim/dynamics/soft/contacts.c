/* Solving and booking the rows of soft contacts. */
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

/* An overlap is undone by this share at each sub-step, but by no more than the second share of the
 * pair's size in a step, so that bodies that start inside each other do not fly apart. */
static const double easing = 0.5, fastest_easing = 0.02;
/* Shares of a pair's size: the gaps within which it touches, and has not yet parted. */
static const double touching = 1e-6, parting = 0.05;

void soft_contacts_create(struct soft_solver *solver)
{
    solver->contacts.possible = solver->member_count > 1 || solver->members->soft->self_collision ||
                                solver->stepper->model->colliders.count > 0;
    if (solver->contacts.possible)
        nearby_create(solver);
}

void soft_contacts_begin_step(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    contacts->pairs.count = contacts->rows.count = contacts->to_ignore.count =
        contacts->touches.count = 0;
}

/* The particle that bears most of a side of a row, or the rigid body. */
static uint32_t bearer(const struct soft_solver *solver, const struct neighbours *pair, int side)
{
    const struct feature *feature = &pair->features[side];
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

/* Touches are told from the side of the body that comes first. */
static void note_touch(struct soft_solver *solver, const struct neighbours *pair)
{
    uint32_t a = bearer(solver, pair, 0), b = bearer(solver, pair, 1);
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

/* Keeps what is wanted of the pairs, before they are listed anew. */
static void retire_pairs(struct soft_solver *solver, bool at_end)
{
    struct soft_contacts *contacts = &solver->contacts;
    bool watched = solver->stepper->model->watches_contacts;
    ARRAY_EACH(const struct neighbours, pair, contacts->pairs) {
        bool pushed = !vec_is_zero(pair->impulse);
        if (pair->lazy && (pushed || (at_end && pair->ignored && pair->gap < parting * pair->size)))
            ARRAY_APPEND(&solver->stepper->arena, contacts->to_ignore, pair_lazy_key(solver, pair));
        if (watched &&
            (pushed || (at_end && pair->row_count && pair->gap <= touching * pair->size)))
            note_touch(solver, pair);
    }
}

static struct rigid_proxy *rigid_proxy_in(const struct soft_solver *solver,
                                          const struct neighbours *pair)
{
    return pair->collider == NO_INDEX
               ? NULL
               : rigid_proxy_of(&solver->proxies, pair_body(solver, pair, 1));
}

static dvec3 blend(const union node *nodes, const struct feature *feature, dvec3 weights)
{
    dvec3 sum = vec_zero();
    for (uint32_t i = 0; i < feature->count; i++)
        sum = vec_add_scaled(sum, nodes[feature->corners[i]].at, weights.at[i]);
    return sum;
}

/* An impulse at a row's point, as the guest takes it. */
static struct spatial recoil(const struct rigid_proxy *proxy, const struct soft_contact *row,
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
    struct spatial impulse = recoil(proxy, row, direction);
    return row->soft_mobility + spatial_dot(impulse, rigid_proxy_response(proxy, impulse));
}

static void prepare_row(const struct soft_solver *solver, struct soft_contact *row)
{
    struct neighbours *pair = &solver->contacts.pairs.items[row->pair];
    row->soft_mobility = row->push = 0;
    row->friction = vec_zero();
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            row->soft_mobility += scalar_square(row->weights[side].at[i]) *
                                  solver->particles.mobility[pair->features[side].corners[i]];
    pair->point = row->point = blend(solver->particles.position, pair->features, row->weights[0]);
    double mobility = mobility_along(row, rigid_proxy_in(solver, pair), row->normal);
    row->mass = mobility > 0 ? 1 / mobility : 0;
    double most = fastest_easing * pair->size / solver->stepper->constraints.step.length;
    row->min_rate =
        row->gap >= 0 ? -row->gap / solver->beat.h
                      : solver->beat.weight * scalar_min(-easing * row->gap / solver->beat.h, most);
}

void soft_contacts_prepare(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    if (!contacts->possible)
        return;
    if (nearby_is_stale(solver)) {
        retire_pairs(solver, false);
        nearby_search(solver);
    }
    if (!ARRAY_RESIZE(&solver->stepper->arena, contacts->old_rows, contacts->rows.count))
        return;
    if (contacts->rows.count)
        memcpy(contacts->old_rows.items, contacts->rows.items,
               contacts->rows.count * sizeof(struct soft_contact));
    contacts->rows.count = 0;
    for (uint32_t i = 0; i < contacts->pairs.count; i++)
        meet(solver, i);
    ARRAY_EACH(struct soft_contact, row, contacts->rows)
        prepare_row(solver, row);
}

/* The velocity of the first feature past the other side. */
static dvec3 slip_of(const struct soft_solver *solver, const struct neighbours *pair,
                     const struct rigid_proxy *proxy, const struct soft_contact *row)
{
    const union node *velocity = solver->particles.velocity;
    dvec3 other =
        proxy ? vec_add(proxy->velocity.linear,
                        vec_cross(proxy->velocity.angular, vec_sub(row->point, proxy->position)))
              : blend(velocity, &pair->features[1], row->weights[1]);
    return vec_sub(blend(velocity, pair->features, row->weights[0]), other);
}

static void push_row(const struct soft_solver *solver, const struct neighbours *pair,
                     struct rigid_proxy *proxy, const struct soft_contact *row, dvec3 impulse)
{
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            particle_push(solver, pair->features[side].corners[i], impulse,
                          side ? -row->weights[1].at[i] : row->weights[0].at[i]);
    if (proxy)
        rigid_proxy_push(proxy, recoil(proxy, row, impulse));
}

static void solve_row(const struct soft_solver *solver, struct soft_contact *row)
{
    const struct neighbours *pair = &solver->contacts.pairs.items[row->pair];
    struct rigid_proxy *proxy = rigid_proxy_in(solver, pair);
    dvec3 slip = slip_of(solver, pair, proxy, row);
    double push =
        scalar_max(row->push + (row->min_rate - vec_dot(slip, row->normal)) * row->mass, 0);
    if (push == 0 && row->push == 0)
        return;
    push_row(solver, pair, proxy, row, vec_scale(row->normal, push - row->push));
    row->push = push;

    if (proxy && proxy->movable)
        slip = slip_of(solver, pair, proxy, row);
    slip = vec_reject(slip, row->normal);
    double mobility = proxy && proxy->movable ? mobility_along(row, proxy, vec_normalize(slip))
                                              : row->soft_mobility;
    dvec3 friction = vec_add_scaled(row->friction, slip, mobility > 0 ? -1 / mobility : 0);
    double square = vec_length_squared(friction);
    if (square > scalar_square(pair->static_friction * push))
        friction = vec_scale(friction, scalar_min(pair->friction * push / sqrt(square), 1));
    push_row(solver, pair, proxy, row, vec_sub(friction, row->friction));
    row->friction = friction;
}

void soft_contacts_solve(struct soft_solver *solver)
{
    ARRAY_EACH(struct soft_contact, row, solver->contacts.rows)
        solve_row(solver, row);
}

static void credit_row(struct soft_solver *solver, struct neighbours *pair,
                       struct rigid_proxy *proxy, const struct soft_contact *row)
{
    const struct particles *particles = &solver->particles;
    struct account *sources[] = {&solver->booked.contact, &solver->booked.friction};
    dvec3 impulses[] = {vec_scale(row->normal, row->push), row->friction};
    pair->impulse = vec_add(pair->impulse, vec_add(impulses[0], impulses[1]));
    for (int side = 0; side < 2 && pair->features[side].count; side++) {
        const struct feature *feature = &pair->features[side];
        dvec3 weights = row->weights[side];
        dvec3 point = side ? blend(particles->position, feature, weights) : row->point;
        dvec3 mid_velocity = vec_midpoint(blend(particles->before, feature, weights),
                                          blend(particles->velocity, feature, weights));
        for (int i = 0; i < 2; i++)
            member_credit(particle_member(solver, feature->corners[0]), sources[i], point,
                          side ? vec_negate(impulses[i]) : impulses[i], mid_velocity);
    }
    if (!proxy)
        return;
    for (int i = 0; i < 2; i++)
        rigid_proxy_credit(solver, proxy, sources[i], recoil(proxy, row, impulses[i]));
}

/* It also carries each gap on to the next stage, for the rows that will be kept. */
void soft_contacts_credit(struct soft_solver *solver)
{
    ARRAY_EACH(struct soft_contact, row, solver->contacts.rows) {
        struct neighbours *pair = &solver->contacts.pairs.items[row->pair];
        struct rigid_proxy *proxy = rigid_proxy_in(solver, pair);
        if (row->push > 0)
            credit_row(solver, pair, proxy, row);
        if (proxy && solver->stage < solver->substeps && !solver->surveying)
            row->gap += solver->beat.h * vec_dot(slip_of(solver, pair, proxy, row), row->normal);
    }
}

static void measure_depths(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    contacts->touching = 0;
    contacts->max_depth = 0;
    contacts->deepest = (struct overlap){.size = 1};
    ARRAY_EACH(const struct soft_contact, row, contacts->rows) {
        const struct neighbours *pair = &contacts->pairs.items[row->pair];
        double size = pair->size / 2 + pair->thickness;
        contacts->touching +=
            row->gap <= touching * pair->size || (row->push > 0 && !solver->surveying);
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
    ARRAY_EACH(struct neighbours, pair, contacts->pairs)
        if (solver->surveying)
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

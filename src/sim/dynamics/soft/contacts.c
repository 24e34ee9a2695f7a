/* Solving and booking the rows of soft contacts. */
#include <stdlib.h>

#include "sim/dynamics/soft/substep.h"

/* An overlap is undone by this share at each sub-step, but by no more than the second share of the
 * pair's size in a step, so that bodies that start inside each other do not fly apart. */
static const double easing = 0.5, fastest_easing = 0.02;
/* Shares of a pair's size: the gaps within which it touches, and has not yet parted. */
static const double touching = 1e-6, parting = 0.05;

void brushes_create(struct soft_solver *solver)
{
    solver->brushes.possible = solver->member_count > 1 || solver->members->soft->self_collision ||
                               solver->stepper->model->colliders.count > 0;
    if (solver->brushes.possible)
        nearby_create(solver);
}

void brushes_begin_step(struct soft_solver *solver)
{
    struct brushes *brushes = &solver->brushes;
    brushes->pairs.count = brushes->rows.count = brushes->to_ignore.count = brushes->touches.count =
        0;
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
    ARRAY_APPEND(&solver->stepper->arena, solver->brushes.touches, touch);
}

/* Keeps what is wanted of the pairs, before they are listed anew. */
static void retire_pairs(struct soft_solver *solver, bool at_end)
{
    struct brushes *brushes = &solver->brushes;
    bool watched = solver->stepper->model->watches_contacts;
    ARRAY_EACH(const struct neighbours, pair, brushes->pairs) {
        bool pushed = !vec_is_zero(pair->impulse);
        if (pair->lazy && (pushed || (at_end && pair->ignored && pair->gap < parting * pair->size)))
            ARRAY_APPEND(&solver->stepper->arena, brushes->to_ignore, pair_lazy_key(solver, pair));
        if (watched &&
            (pushed || (at_end && pair->row_count && pair->gap <= touching * pair->size)))
            note_touch(solver, pair);
    }
}

static struct guest *guest_in(const struct soft_solver *solver, const struct neighbours *pair)
{
    return pair->collider == NO_INDEX ? NULL
                                      : guest_of(&solver->guests, pair_body(solver, pair, 1));
}

static dvec3 blend(const union node *nodes, const struct feature *feature, dvec3 weights)
{
    dvec3 sum = vec_zero();
    for (uint32_t i = 0; i < feature->count; i++)
        sum = vec_add_scaled(sum, nodes[feature->corners[i]].at, weights.at[i]);
    return sum;
}

/* An impulse at a row's point, as the guest takes it. */
static struct screw recoil(const struct guest *guest, const struct brush *row, dvec3 impulse)
{
    return (struct screw){vec_negate(impulse),
                          vec_cross(impulse, vec_sub(row->point, guest->position))};
}

static double mobility_along(const struct brush *row, const struct guest *guest, dvec3 direction)
{
    if (!guest || !guest->movable)
        return row->soft_mobility;
    struct screw impulse = recoil(guest, row, direction);
    return row->soft_mobility + screw_dot(impulse, guest_response(guest, impulse));
}

static void prepare_row(const struct soft_solver *solver, struct brush *row)
{
    struct neighbours *pair = &solver->brushes.pairs.items[row->pair];
    row->soft_mobility = row->push = 0;
    row->friction = vec_zero();
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            row->soft_mobility += scalar_square(row->weights[side].at[i]) *
                                  solver->particles.mobility[pair->features[side].corners[i]];
    pair->point = row->point = blend(solver->particles.position, pair->features, row->weights[0]);
    double mobility = mobility_along(row, guest_in(solver, pair), row->normal);
    row->mass = mobility > 0 ? 1 / mobility : 0;
    double most = fastest_easing * pair->size / solver->stepper->constraints.step.length;
    row->least_rate =
        row->gap >= 0 ? -row->gap / solver->beat.h
                      : solver->beat.weight * scalar_min(-easing * row->gap / solver->beat.h, most);
}

void brushes_prepare(struct soft_solver *solver)
{
    struct brushes *brushes = &solver->brushes;
    if (!brushes->possible)
        return;
    if (nearby_is_stale(solver)) {
        retire_pairs(solver, false);
        nearby_search(solver);
    }
    if (!ARRAY_RESIZE(&solver->stepper->arena, brushes->old_rows, brushes->rows.count))
        return;
    if (brushes->rows.count)
        memcpy(brushes->old_rows.items, brushes->rows.items,
               brushes->rows.count * sizeof(struct brush));
    brushes->rows.count = 0;
    for (uint32_t i = 0; i < brushes->pairs.count; i++)
        meet(solver, i);
    ARRAY_EACH(struct brush, row, brushes->rows)
        prepare_row(solver, row);
}

/* The velocity of the first feature past the other side. */
static dvec3 slip_of(const struct soft_solver *solver, const struct neighbours *pair,
                     const struct guest *guest, const struct brush *row)
{
    const union node *velocity = solver->particles.velocity;
    dvec3 other =
        guest ? vec_add(guest->velocity.linear,
                        vec_cross(guest->velocity.angular, vec_sub(row->point, guest->position)))
              : blend(velocity, &pair->features[1], row->weights[1]);
    return vec_sub(blend(velocity, pair->features, row->weights[0]), other);
}

static void push_row(const struct soft_solver *solver, const struct neighbours *pair,
                     struct guest *guest, const struct brush *row, dvec3 impulse)
{
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            particle_push(solver, pair->features[side].corners[i], impulse,
                          side ? -row->weights[1].at[i] : row->weights[0].at[i]);
    if (guest)
        guest_push(guest, recoil(guest, row, impulse));
}

static void solve_row(const struct soft_solver *solver, struct brush *row)
{
    const struct neighbours *pair = &solver->brushes.pairs.items[row->pair];
    struct guest *guest = guest_in(solver, pair);
    dvec3 slip = slip_of(solver, pair, guest, row);
    double push =
        scalar_max(row->push + (row->least_rate - vec_dot(slip, row->normal)) * row->mass, 0);
    if (push == 0 && row->push == 0)
        return;
    push_row(solver, pair, guest, row, vec_scale(row->normal, push - row->push));
    row->push = push;

    if (guest && guest->movable)
        slip = slip_of(solver, pair, guest, row);
    slip = vec_reject(slip, row->normal);
    double mobility = guest && guest->movable ? mobility_along(row, guest, vec_normalize(slip))
                                              : row->soft_mobility;
    dvec3 friction = vec_add_scaled(row->friction, slip, mobility > 0 ? -1 / mobility : 0);
    double square = vec_length_squared(friction);
    if (square > scalar_square(pair->static_friction * push))
        friction = vec_scale(friction, scalar_min(pair->friction * push / sqrt(square), 1));
    push_row(solver, pair, guest, row, vec_sub(friction, row->friction));
    row->friction = friction;
}

void brushes_solve(struct soft_solver *solver)
{
    ARRAY_EACH(struct brush, row, solver->brushes.rows)
        solve_row(solver, row);
}

static void credit_row(struct soft_solver *solver, struct neighbours *pair, struct guest *guest,
                       const struct brush *row)
{
    const struct particles *particles = &solver->particles;
    struct account *sources[] = {&solver->books.contact, &solver->books.friction};
    dvec3 impulses[] = {vec_scale(row->normal, row->push), row->friction};
    pair->impulse = vec_add(pair->impulse, vec_add(impulses[0], impulses[1]));
    for (int side = 0; side < 2 && pair->features[side].count; side++) {
        const struct feature *feature = &pair->features[side];
        dvec3 weights = row->weights[side];
        dvec3 point = side ? blend(particles->position, feature, weights) : row->point;
        dvec3 pace = vec_midpoint(blend(particles->before, feature, weights),
                                  blend(particles->velocity, feature, weights));
        for (int i = 0; i < 2; i++)
            member_credit(particle_member(solver, feature->corners[0]), sources[i], point,
                          side ? vec_negate(impulses[i]) : impulses[i], pace);
    }
    if (!guest)
        return;
    for (int i = 0; i < 2; i++)
        guest_credit(solver, guest, sources[i], recoil(guest, row, impulses[i]));
}

/* It also carries each gap on to the next stage, for the rows that will be kept. */
void brushes_credit(struct soft_solver *solver)
{
    ARRAY_EACH(struct brush, row, solver->brushes.rows) {
        struct neighbours *pair = &solver->brushes.pairs.items[row->pair];
        struct guest *guest = guest_in(solver, pair);
        if (row->push > 0)
            credit_row(solver, pair, guest, row);
        if (guest && solver->stage < solver->substeps && !solver->surveying)
            row->gap += solver->beat.h * vec_dot(slip_of(solver, pair, guest, row), row->normal);
    }
}

static void measure_depths(struct soft_solver *solver)
{
    struct brushes *brushes = &solver->brushes;
    brushes->touching = 0;
    brushes->max_depth = 0;
    brushes->deepest = (struct overlap){.size = 1};
    ARRAY_EACH(const struct brush, row, brushes->rows) {
        const struct neighbours *pair = &brushes->pairs.items[row->pair];
        double size = pair->size / 2 + pair->thickness;
        brushes->touching +=
            row->gap <= touching * pair->size || (row->push > 0 && !solver->surveying);
        brushes->max_depth = scalar_max(brushes->max_depth, -row->gap);
        if (-row->gap * brushes->deepest.size > brushes->deepest.depth * size)
            brushes->deepest = (struct overlap){
                {pair_body(solver, pair, 0), pair_body(solver, pair, 1)}, -row->gap, size};
    }
}

void brushes_end_step(struct soft_solver *solver)
{
    struct brushes *brushes = &solver->brushes;
    struct stepper *stepper = solver->stepper;
    ARRAY_EACH(struct neighbours, pair, brushes->pairs)
        if (solver->surveying)
            pair->impulse = vec_zero();
    retire_pairs(solver, true);
    measure_depths(solver);
    ARRAY_EACH(const struct touch, touch, brushes->touches)
        ARRAY_APPEND(&stepper->arena, stepper->touches.list, *touch);

    if (brushes->to_ignore.count > 1)
        qsort(brushes->to_ignore.items, brushes->to_ignore.count, sizeof(uint64_t), compare_keys);
    brushes->ignored.count = 0;
    ARRAY_EACH(const uint64_t, key, brushes->to_ignore)
        if (key == brushes->to_ignore.items || key[0] != key[-1])
            ARRAY_APPEND(&stepper->arena, brushes->ignored, *key);
}

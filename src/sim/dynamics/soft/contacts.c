/* The soft contacts through a step: when they are found anew, what is kept of them, and what they
 * report. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "sim/dynamics/soft/substep.h"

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
    contacts->rolling.count = 0;
    ARRAY_EACH(const struct rolling_contact, contact, contacts->kept_rolling)
        ARRAY_APPEND(&solver->stepper->arena, contacts->rolling, *contact);
}

static uint64_t cache_key(const struct feature_pair *pair, uint32_t row)
{
    uint32_t words[8] = {pair->collider, row};
    for (uint32_t side = 0; side < 2; side++)
        for (uint32_t i = 0; i < pair->features[side].count; i++)
            words[2 + 3 * side + i] = pair->features[side].corners[i] + 1;
    return XXH3_64bits(words, sizeof words);
}

struct contact_forces cached_forces(const struct soft_solver *solver,
                                    const struct feature_pair *pair, uint32_t row)
{
    const struct force_cache *cache =
        solver->stage == 0 ? &solver->contacts.kept_cache : &solver->contacts.cache;
    uint64_t key = cache_key(pair, row);
    const struct cached_forces *found =
        cache->entries.count ? bsearch(&key, cache->entries.items, cache->entries.count,
                                       sizeof *found, compare_uint64)
                             : NULL;
    return found ? found->forces : (struct contact_forces){0};
}

static void cache_forces(struct soft_solver *solver, struct force_cache *cache)
{
    const struct soft_contacts *contacts = &solver->contacts;
    cache->entries.count = 0;
    for (uint32_t i = 0; i < contacts->rows.count; i++) {
        const struct soft_contact *row = &contacts->rows.items[i];
        const struct feature_pair *pair = &contacts->pairs.items[row->pair];
        if (row->forces.normal > 0)
            ARRAY_APPEND(
                &solver->stepper->arena, cache->entries,
                ((struct cached_forces){cache_key(pair, i - pair->first_row), row->forces}));
    }
    if (cache->entries.count > 1)
        qsort(cache->entries.items, cache->entries.count, sizeof *cache->entries.items,
              compare_uint64);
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

/* A bound on the speed of anything that a pair has in it. */
static double max_speed(const struct soft_solver *solver)
{
    double speed = 0;
    ARRAY_EACH(const struct particle_run, run, solver->layout.runs)
        speed = scalar_max(speed, run->max_speed);
    ARRAY_EACH(const struct rigid_proxy, proxy, solver->proxies.list)
        if (!proxy->still)
            speed = scalar_max(speed, vec_length(proxy->velocity.linear) +
                                          vec_length(proxy->velocity.angular) * proxy->reach);
    return speed;
}

static void find_rows(struct soft_solver *solver, bool search)
{
    struct soft_contacts *contacts = &solver->contacts;
    if (search) {
        retire_pairs(solver, false);
        cache_forces(solver, &contacts->cache);
        soft_broad_phase_search(solver);
        contacts->rows.count = 0;
        contacts->odometer = 0;
    }
    if (!ARRAY_RESIZE(&solver->stepper->arena, contacts->old_rows, contacts->rows.count))
        return;
    if (contacts->rows.count)
        memcpy(contacts->old_rows.items, contacts->rows.items,
               contacts->rows.count * sizeof(struct soft_contact));
    contacts->rows.count = 0;
    contacts->travel = 0;
    for (uint32_t i = 0; i < contacts->pairs.count; i++)
        if (contacts->pairs.items[i].due <= contacts->odometer)
            soft_narrow_phase(solver, i);
}

void soft_contacts_prepare(struct soft_solver *solver)
{
    struct soft_contacts *contacts = &solver->contacts;
    if (!contacts->possible)
        return;
    double travel = max_speed(solver) * solver->timing.h;
    contacts->travel += travel;
    contacts->odometer += travel;
    if (soft_broad_phase_has_expired(solver))
        find_rows(solver, true);
    else if (contacts->travel + travel > REMEASURE_FRACTION * contacts->min_size)
        find_rows(solver, soft_broad_phase_is_stale(solver));
    contact_rows_warm_start(solver);
    rolling_warm_start(solver);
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
                              (row->forces.normal > 0 && !solver->measure_only);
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
    if (!solver->measure_only) {
        cache_forces(solver, &contacts->kept_cache);
        contacts->kept_rolling.count = 0;
        ARRAY_EACH(const struct rolling_contact, contact, contacts->rolling)
            ARRAY_APPEND(&stepper->arena, contacts->kept_rolling, *contact);
    }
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

#include "sim/collision/contact.h"

#include "sim/geometry/narrow/support_polygon.h"

/* Of the angle within which two normals are taken for the same feature's. */
static const double least_cosine = 0.9;
/* Of the size: a body that is less deep in a one-way shape is clear of it. */
static const double one_way_overlap = 1e-3;

struct contact contact_between(const struct model *model, uint32_t collider, uint32_t other)
{
    const struct collider *colliders = model->colliders.items;
    bool leads = collider_leads(&colliders[collider], &colliders[other]);
    uint32_t first = leads ? collider : other, second = leads ? other : collider;
    const struct collider *a = &colliders[first], *b = &colliders[second];
    struct material mix = materials_combine(a->material, b->material, &model->settings.combine);
    return (struct contact){
        .collider = {first, second},
        .body = {a->body, b->body},
        .passing = a->one_way || b->one_way,
        .size = a->form->flat ? scalar_min(a->form->inner_radius, b->form->inner_radius)
                              : a->form->inner_radius,
        .friction = mix.friction,
        .static_friction = mix.static_friction,
        .rolling_friction = mix.rolling_friction,
        .restitution = mix.restitution,
        .clearance = -INFINITY,
        .least_gap = INFINITY,
    };
}

const struct patch *patch_facing(const struct patch *patches, int count, dvec3 normal)
{
    const struct patch *best = NULL;
    double best_cosine = least_cosine;
    for (const struct patch *patch = patches; patch < patches + count; patch++) {
        double cosine = vec_dot(patch->normal, normal);
        if (cosine > best_cosine) {
            best = patch;
            best_cosine = cosine;
        }
    }
    return best;
}

const struct contact_point *patch_nearest_point(const struct patch *patch, dvec3 arm)
{
    const struct contact_point *best = patch->points;
    double least = INFINITY;
    for (int i = 0; patch->count > 1 && i < patch->count; i++) {
        double square = vec_length_squared(vec_sub(patch->points[i].arm, arm));
        if (square < least) {
            best = &patch->points[i];
            least = square;
        }
    }
    return best;
}

double patches_least_gap(const struct patch *patches, int count)
{
    double least = INFINITY;
    for (const struct patch *patch = patches; patch < patches + count; patch++)
        for (int i = 0; i < patch->count; i++)
            least = scalar_min(least, patch->points[i].gap);
    return least;
}

double patches_load(const struct patch *patches, int count)
{
    double load = 0;
    for (const struct patch *patch = patches; patch < patches + count; patch++)
        for (int i = 0; i < patch->count; i++)
            load += patch->points[i].push;
    return load;
}

/* Of a patch that bears a load. */
static dvec3 centre_of_pressure(const struct patch *patch)
{
    dvec3 moment = vec_zero();
    for (int i = 0; i < patch->count; i++)
        moment = vec_add_scaled(moment, patch->points[i].arm, patch->points[i].push);
    return vec_scale(moment, 1 / patches_load(patch, 1));
}

static struct footing footing_of(const struct patch *patch)
{
    struct footing footing = {patch->normal, patch->count};
    for (int i = 0; i < patch->count; i++)
        footing.corners[i] = patch->points[i].arm;
    return footing;
}

bool patches_need_new_points(const struct patch *patches, int count, double least)
{
    for (const struct patch *patch = patches; patch < patches + count; patch++) {
        if (patch->leeway > least && patches_load(patch, 1) > 0) {
            struct footing footing = footing_of(patch);
            if (footing_clearance(&footing, centre_of_pressure(patch)) < patch->leeway)
                return true;
        }
    }
    return false;
}

void patches_move(struct patch *patches, int count, dvec3 apart, struct screw a, struct screw b)
{
    dvec3 shift = relative_velocity(a, b, vec_zero(), apart), turn = vec_sub(a.angular, b.angular);
    for (struct patch *patch = patches; patch < patches + count; patch++) {
        double rise = vec_dot(shift, patch->normal);
        dvec3 slope = vec_cross(patch->normal, turn);
        for (int i = 0; i < patch->count; i++)
            patch->points[i].gap += rise + vec_dot(slope, patch->points[i].arm);
    }
}

static bool is_finite(const struct encounter *encounter)
{
    return isfinite(vec_size(encounter->apart) + encounter->orientation[0].w +
                    encounter->orientation[1].w);
}

static void place_shapes(const struct contact *contact, const struct model *model,
                         const struct encounter *encounter, struct placed shapes[2])
{
    const struct collider *colliders = model->colliders.items;
    shapes[0] =
        collider_place(&colliders[contact->collider[0]], vec_zero(), encounter->orientation[0]);
    shapes[1] = collider_place(&colliders[contact->collider[1]], vec_negate(encounter->apart),
                               encounter->orientation[1]);
}

static bool is_clear(const struct contact *contact, const struct manifold *manifold)
{
    for (int i = 0; i < manifold->count; i++)
        if (!(manifold->points[i].gap > -one_way_overlap * contact->size))
            return false;
    return true;
}

bool contact_is_passing_through(const struct contact *contact, const struct model *model,
                                const struct encounter *encounter)
{
    if (!contact->passing || !is_finite(encounter))
        return false;
    struct placed shapes[2];
    place_shapes(contact, model, encounter, shapes);
    struct manifold manifolds[MOST_MANIFOLDS];
    for (int i = narrow_collide(&shapes[0], &shapes[1], 0, manifolds); i-- > 0;)
        if (!is_clear(contact, &manifolds[i]))
            return true;
    return false;
}

/* Whether it pushes aslant, from the edge of the shape's front. */
static bool is_on_front_edge(const struct contact *contact, const struct placed *shape, int end,
                             dvec3 front, const struct manifold *manifold)
{
    if (!form_is_convex(shape->form) || vec_length(vec_cross(front, manifold->normal)) < UNMOVED)
        return false;
    double level = vec_dot(placed_support(shape, front), front) - one_way_overlap * contact->size;
    for (const struct manifold_point *point = manifold->points;
         point < manifold->points + manifold->count; point++)
        if (vec_dot(vec_add_scaled(point->position, manifold->normal, end ? -point->gap : 0),
                    front) < level)
            return false;
    return true;
}

/* Whether each one-way body of the two pushes the other toward its front. What is part of the way
 * through one tile meets the edges of the next, and those are seams of the platform. */
static bool is_from_the_front(const struct contact *contact, const struct model *model,
                              const struct encounter *encounter, const struct placed shapes[2],
                              const struct manifold *manifold)
{
    for (int end = 0; end < 2; end++) {
        dvec3 front = model_body(model, contact->body[end])->one_way;
        if (!is_given(front.x))
            continue;
        front = quat_rotate(encounter->orientation[end], vec_normalize(front));
        if (vec_dot(front, end ? manifold->normal : vec_negate(manifold->normal)) < 0.1 ||
            (contact->sheltered && is_on_front_edge(contact, &shapes[end], end, front, manifold)))
            return false;
    }
    return true;
}

/* A body that comes from behind or from the side passes, until it is clear and in front. */
static int keep_one_way(const struct contact *contact, const struct model *model,
                        const struct encounter *encounter, const struct placed shapes[2],
                        bool *passing, struct manifold *manifolds, int count)
{
    int kept = 0;
    bool clear = true;
    for (int i = 0; i < count; i++) {
        if (!is_from_the_front(contact, model, encounter, shapes, &manifolds[i]))
            continue;
        clear &= is_clear(contact, &manifolds[i]);
        manifolds[kept++] = manifolds[i];
    }
    *passing = kept == 0 || (*passing && !clear);
    return *passing ? 0 : kept;
}

/* Each old point gives its forces to the new one that is nearest, so their sum is kept. */
static void pass_forces_on(const struct patch *old, struct patch *patch)
{
    patch->twist += old->twist;
    patch->slip = old->slip;
    patch->approach = old->approach;
    patch->rolling = vec_add(patch->rolling, old->rolling);
    for (const struct contact_point *from = old->points; from < old->points + old->count; from++) {
        struct contact_point *to = (struct contact_point *)patch_nearest_point(patch, from->arm);
        if (from->push > to->push) {
            to->sliding = from->sliding;
            to->fresh = from->fresh;
        }
        if (patch->leeway > 0)
            patch->twist += (float)vec_dot(vec_cross(vec_sub(from->arm, to->arm), from->friction),
                                           patch->normal);
        to->push += from->push;
        to->friction = vec_add(to->friction, from->friction);
    }
}

void patches_copy_steady_forces(struct patch *patches, int count, const struct patch *later,
                                int later_count)
{
    for (struct patch *patch = patches; patch < patches + count; patch++) {
        const struct patch *source = patch_facing(later, later_count, patch->normal);
        if (!source || source->approach > 0)
            continue;
        patch->twist = 0;
        patch->rolling = vec_zero();
        for (int i = 0; i < patch->count; i++) {
            patch->points[i].push = 0;
            patch->points[i].friction = vec_zero();
        }
        pass_forces_on(source, patch);
        patch->slip = 0;
    }
}

/* The direct method takes a point with a load for one that touches. */
static bool is_level(const struct contact *contact, const struct patch *patch)
{
    double level = patches_least_gap(patch, 1) + UNMOVED * contact->size;
    for (int i = 0; i < patch->count; i++)
        if (patch->points[i].gap > level)
            return false;
    return true;
}

/* Points that have moved with the load share it anew, so that its moment is kept too. */
static void keep_centre_of_pressure(struct patch *patch, dvec3 centre)
{
    if (patch->count < 3 || vec_length(vec_reject(vec_sub(centre_of_pressure(patch), centre),
                                                  patch->normal)) < 1e-3 * patch->leeway)
        return;
    struct footing footing = footing_of(patch);
    double load = patches_load(patch, 1), shares[MOST_POINTS];
    if (footing_share(&footing, centre, shares))
        for (int i = 0; i < patch->count; i++)
            patch->points[i].push = shares[i] * load;
}

static void find_pressures(const struct patch *patches, int count, struct pressures *pressures)
{
    pressures->count = 0;
    for (const struct patch *patch = patches; patch < patches + count; patch++)
        if (patches_load(patch, 1) > 0)
            pressures->items[pressures->count++] =
                (struct pressure){patch->normal, centre_of_pressure(patch)};
}

int contact_collide(const struct contact *contact, const struct model *model,
                    const struct encounter *encounter, double margin, bool *passing,
                    struct patch *patches, int count)
{
    const struct collider *a = &model->colliders.items[contact->collider[0]],
                          *b = &model->colliders.items[contact->collider[1]];
    struct placed shapes[2];
    place_shapes(contact, model, encounter, shapes);
    struct pressures pressures;
    find_pressures(patches, count, &pressures);
    pressures.gravity = model->settings.gravity;
    pressures.mass_centres[0] = vec_zero();
    pressures.mass_centres[1] = vec_negate(encounter->apart);
    pressures.slack = contact->substepped ? -contact->sunk / 2 : 0;
    struct manifold manifolds[MOST_MANIFOLDS];
    int found = isfinite(margin) && is_finite(encounter)
                    ? narrow_collide_loaded(&shapes[0], &shapes[1], margin, &pressures, manifolds)
                    : 0;
    if (a->one_way || b->one_way)
        found = keep_one_way(contact, model, encounter, shapes, passing, manifolds, found);
    if (found == 0)
        return 0;

    struct patch old[MOST_MANIFOLDS];
    int loaded = 0;
    for (int i = 0; i < count; i++)
        if (patches_load(&patches[i], 1) > 0)
            old[loaded++] = patches[i];
    for (int i = 0; i < found; i++) {
        const struct manifold *manifold = &manifolds[i];
        struct patch *patch = &patches[i];
        patch->normal = manifold->normal;
        patch->count = manifold->count;
        patch->leeway = manifold->leeway;
        patch->twist = patch->slip = patch->approach = 0;
        patch->rolling = vec_zero();
        for (int point = 0; point < manifold->count; point++)
            patch->points[point] = (struct contact_point){
                manifold->points[point].position, manifold->points[point].gap, .fresh = true};
    }
    for (int i = 0; i < loaded; i++) {
        struct patch *heir = (struct patch *)patch_facing(patches, found, old[i].normal);
        if (!heir)
            continue;
        double earlier = patches_load(heir, 1);
        dvec3 centre = pressures.items[i].centre;
        if (heir->leeway > 0 && earlier > 0)
            centre = vec_add_scaled(centre, vec_sub(centre_of_pressure(heir), centre),
                                    earlier / (earlier + patches_load(&old[i], 1)));
        pass_forces_on(&old[i], heir);
        if (heir->leeway > 0 && (contact->substepped || is_level(contact, heir)))
            keep_centre_of_pressure(heir, centre);
    }
    return found;
}

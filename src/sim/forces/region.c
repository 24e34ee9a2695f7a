#include "sim/forces/region.h"

#include <assert.h>

#include "sim/geometry/shapes/primitives.h"

struct region_type {
    struct key_table table;
    bool only_2d;
    bool (*contains)(const struct region *region, dvec3 local);
    void (*confine)(const struct region *region, dvec3 center, dquat rotation,
                    struct fluid_pool *pool);
};

bool region_contains(const struct region *region, const struct force_view *view, dvec3 point)
{
    if (region->body != NO_INDEX)
        point = quat_unrotate(
            view->bodies->orientation[region->body],
            vec_sub(point, kinematics_origin(view->bodies, view->model, region->body)));
    return region->type->contains(
        region, quat_unrotate(region->rotation, vec_sub(point, region->position)));
}

void region_confine(const struct region *region, const struct force_view *view,
                    struct fluid_pool *pool)
{
    assert(pool->count + 6 <= MAX_POOL_BOUNDARIES);
    dvec3 center = region->position;
    dquat rotation = region->rotation;
    if (region->body != NO_INDEX) {
        dquat carrier = view->bodies->orientation[region->body];
        center = vec_add(kinematics_origin(view->bodies, view->model, region->body),
                         quat_rotate(carrier, center));
        rotation = quat_mul(carrier, rotation);
    }
    region->type->confine(region, center, rotation, pool);
}

static bool prepare_placement(void *entry, struct setup *setup)
{
    struct region *region = entry;
    region->rotation = quat_normalize(region->orientation);
    region->flat = settings_are_flat(setup->settings);
    return region->flat || !region->type->only_2d ||
           setup_fail(setup, "type", "a %s is a 2D region, and needs \"dimensions: 2\" in world",
                      region->type->table.name);
}

static const struct key placement_keys[] = {
    {KEY(KEY_VECTOR, struct region, position), .unit = "m", .help = "Of its centre"},
    {KEY(KEY_ORIENTATION, struct region, orientation), .help = "As for a body"},
    {KEY(KEY_BODY, struct region, body), .absent = "the world",
     .help = "It rides on this body, and is placed in its frame"},
    {0},
};

static const struct key_table pose_table = {.keys = placement_keys, .prepare = prepare_placement};

static bool sphere_contains(const struct region *region, dvec3 local)
{
    return vec_length_squared(local) <= scalar_square(region->radius);
}

static void sphere_confine(const struct region *region, dvec3 center, dquat rotation,
                           struct fluid_pool *pool)
{
    (void)rotation;
    pool->boundaries[pool->count++] =
        (struct pool_boundary){.center = center, .radius = region->radius};
}

static const struct key sphere_keys[] = {
    {KEY(KEY_NUMBER, struct region, radius), .unit = "m", .range = RANGE_POSITIVE, .required = true,
     .help = "The radius"},
    {0},
};

static const struct region_type sphere_region = {
    .table.name = "sphere",
    .table.summary = "A field acts on the bodies whose centres of mass are inside this ball.",
    .table.example = "{type: sphere, radius: 2, position: [0, 1, 0]}",
    .table.size = sizeof(struct region),
    .table.keys = sphere_keys,
    .table.base = &pose_table,
    .contains = sphere_contains,
    .confine = sphere_confine,
};

static bool box_contains(const struct region *region, dvec3 local)
{
    dvec3 spare = vec_sub(region->half_extents, vec_abs(local));
    return spare.x >= 0 && spare.y >= 0 && spare.z >= 0;
}

static void box_confine(const struct region *region, dvec3 center, dquat rotation,
                        struct fluid_pool *pool)
{
    for (int side = 0; side < (region->flat ? 4 : 6); side++) {
        dvec3 normal = quat_rotate(rotation, vec_scale(vec_axis(side / 2), side % 2 ? 1 : -1));
        pool->boundaries[pool->count++] = (struct pool_boundary){
            .normal = normal,
            .offset = vec_dot(normal, center) + region->half_extents.at[side / 2]};
    }
}

static bool prepare_box(void *entry, struct setup *setup)
{
    struct region *region = entry;
    return box_resolve_extents(&region->size, &region->half_extents, setup);
}

static const struct key box_keys[] = {BOX_EXTENT_KEYS(struct region), {0}};

static const struct region_type box_region = {
    .table.name = "box",
    .table.summary = "A field acts on the bodies whose centres of mass are inside this cuboid.",
    .table.example = "{type: box, size: [4, 1, 4], position: [0, 0.5, 0]}",
    .table.size = sizeof(struct region),
    .table.keys = box_keys,
    .table.base = &pose_table,
    .table.prepare = prepare_box,
    .contains = box_contains,
    .confine = box_confine,
};

static const struct region_type circle_region = {
    .table.name = "circle",
    .table.summary = "In 2D, a field acts on the bodies whose centres of mass are in this disc.",
    .table.example = "{type: circle, radius: 2, position: [0, 1]}",
    .table.size = sizeof(struct region),
    .table.keys = sphere_keys,
    .table.base = &pose_table,
    .only_2d = true,
    .contains = sphere_contains,
    .confine = sphere_confine,
};

static const struct region_type rect_region = {
    .table.name = "rect",
    .table.summary = "In 2D, a field acts on the bodies whose centres of mass are in this rect.",
    .table.example = "{type: rect, size: [4, 1], position: [0, 0.5]}",
    .table.size = sizeof(struct region),
    .table.keys = box_keys,
    .table.base = &pose_table,
    .table.prepare = prepare_box,
    .only_2d = true,
    .contains = box_contains,
    .confine = box_confine,
};

const struct key_family region_family = {
    .noun = "region",
    .members = (const struct key_table *const[]){&box_region.table, &sphere_region.table,
                                                 &rect_region.table, &circle_region.table, NULL},
};

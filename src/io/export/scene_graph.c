#include "io/export/scene_graph.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { FINE_SEGMENTS = 32, COARSE_SEGMENTS = 16, BEAD_SEGMENTS = 8, MAX_FINE_BODIES = 200 };

struct graph_builder {
    struct scene_graph *graph;
    struct arena scratch;
    struct name_index digests; /* to a shared mesh */
    dvec3 low, high;           /* around all that is finite, in every frame */
};

static double reach_of(const struct body *body)
{
    double reach = 0;
    for (size_t i = 0; i < body->shapes.count; i++) {
        const struct shape *shape = body->shapes.items[i];
        if (shape->geometry.kind != GEOMETRY_PLANE)
            reach = scalar_max(reach, vec_length(shape->position) + shape->geometry.outer_radius);
    }
    return reach;
}

static void survey_frame(struct graph_builder *builder)
{
    const struct playback *playback = &builder->graph->playback;
    const struct kinematics *now = &playback->state.bodies, *start = &playback->initial.bodies;
    for (uint32_t i = 0; i < playback->model->body_count; i++) {
        struct mesh_instance *instance = &builder->graph->instances[i];
        if (!instance->shown)
            continue;
        for (int axis = 0; axis < 4; axis++)
            instance->turns |= now->orientation[i].at[axis] != start->orientation[i].at[axis];
        instance->moves |= !vec_is_zero(vec_sub(now->position[i], start->position[i])) ||
                           (instance->turns && !vec_is_zero(playback->model->dynamics[i].center));
        instance->vanishes |= !state_whole_is_enabled(&playback->state, playback->model, i);
        double reach = reach_of(model_body(playback->model, i));
        for (int axis = 0; axis < 3; axis++) {
            double at = playback->origins[i].at[axis];
            builder->low.at[axis] = scalar_min(builder->low.at[axis], at - reach);
            builder->high.at[axis] = scalar_max(builder->high.at[axis], at + reach);
        }
    }
}

/* A plane has no edge, so it is drawn far enough to lie under all that happens. */
static double plane_extent(const struct graph_builder *builder, uint32_t body,
                           const struct shape *shape)
{
    const struct playback *playback = &builder->graph->playback;
    dvec3 center = vec_add(playback->origins[body],
                           quat_rotate(playback->state.bodies.orientation[body], shape->position));
    double extent = 0;
    for (int axis = 0; axis < 3; axis++)
        extent = scalar_max(extent, scalar_max(builder->high.at[axis] - center.at[axis],
                                               center.at[axis] - builder->low.at[axis]));
    return extent > 0 ? scalar_min(1.5 * extent, 1e30) : 1;
}

static struct tessellation join_meshes(struct arena *arena, const struct tessellation *parts,
                                       size_t count)
{
    size_t vertices = 0, triangles = 0;
    for (size_t i = 0; i < count; i++) {
        vertices += parts[i].vertex_count;
        triangles += parts[i].triangle_count;
    }
    struct tessellation whole = {.positions = ARENA_NEW(arena, vec3, vertices),
                                 .normals = ARENA_NEW(arena, vec3, vertices),
                                 .points = ARENA_NEW(arena, dvec3, vertices),
                                 .triangles =
                                     arena_allocate(arena, triangles, sizeof(uint32_t[3]))};
    for (const struct tessellation *part = parts; !arena->failed && part < parts + count; part++) {
        size_t bytes = part->vertex_count * sizeof(vec3);
        memcpy(whole.positions + whole.vertex_count, part->positions, bytes);
        memcpy(whole.normals + whole.vertex_count, part->normals, bytes);
        memcpy(whole.points + whole.vertex_count, part->points, part->vertex_count * sizeof(dvec3));
        for (uint32_t i = 0; i < part->triangle_count; i++, whole.triangle_count++)
            for (int k = 0; k < 3; k++)
                whole.triangles[whole.triangle_count][k] =
                    whole.vertex_count + part->triangles[i][k];
        whole.vertex_count += part->vertex_count;
    }
    return whole;
}

/* NO_INDEX when memory ran out. */
static uint32_t find_shared_mesh(struct graph_builder *builder, const struct tessellation *parts,
                                 size_t count, bool is_scenery)
{
    struct scene_graph *graph = builder->graph;
    uint64_t hash = is_scenery;
    for (const struct tessellation *part = parts; part < parts + count; part++) {
        hash = XXH3_64bits_withSeed(part->points, part->vertex_count * sizeof(dvec3), hash);
        hash =
            XXH3_64bits_withSeed(part->triangles, part->triangle_count * sizeof(uint32_t[3]), hash);
    }
    char digest[17];
    format_into(digest, sizeof digest, "%016" PRIx64, hash);
    uint32_t index = names_find(&builder->digests, digest);
    if (index != NO_INDEX)
        return index;
    index = (uint32_t)graph->shared_meshes.count;
    const char *kept = arena_copy_text(&graph->arena, digest, strlen(digest));
    struct shared_mesh shared_mesh = {join_meshes(&graph->arena, parts, count), is_scenery};
    return kept && names_set(&builder->digests, &graph->arena, kept, index) &&
                   ARRAY_APPEND(&graph->arena, graph->shared_meshes, shared_mesh)
               ? index
               : NO_INDEX;
}

static void cast_rigid(struct graph_builder *builder, uint32_t index)
{
    const struct model *model = builder->graph->playback.model;
    const struct body *body = model_body(model, index);
    vec3 origin = {0};
    dvec3 point_mass = vec_zero();
    struct tessellation point = {1, 0, &origin, &origin, .points = &point_mass};
    size_t count = body->shapes.count;
    arena_reset(&builder->scratch);
    struct tessellation *parts =
        count ? ARENA_NEW(&builder->scratch, struct tessellation, count) : &point;
    for (size_t i = 0; parts && i < count; i++) {
        const struct shape *shape = body->shapes.items[i];
        struct tessellation_detail detail = {
            model->rigid_count <= MAX_FINE_BODIES ? FINE_SEGMENTS : COARSE_SEGMENTS,
            plane_extent(builder, index, shape)};
        if (!tessellate(shape, detail, &builder->scratch, &parts[i]))
            parts = NULL;
    }
    builder->graph->arena.failed |= !parts;
    if (parts)
        builder->graph->instances[index].shared_mesh =
            find_shared_mesh(builder, parts, count ? count : 1, body->type == BODY_STATIC);
}

static void cast_bead(struct graph_builder *builder, const struct soft_body *soft,
                      uint32_t particle)
{
    struct scene_graph *graph = builder->graph;
    struct shape ball = {.rotation = quat_identity(),
                         .geometry = {GEOMETRY_BALL, soft->particles[particle].radius,
                                      .flat = settings_are_flat(&graph->playback.model->settings)}};
    struct tessellation mesh;
    arena_reset(&builder->scratch);
    if (tessellate(&ball, (struct tessellation_detail){BEAD_SEGMENTS}, &builder->scratch, &mesh))
        graph->instances[soft->first + particle].shared_mesh =
            find_shared_mesh(builder, &mesh, 1, false);
    else
        graph->arena.failed = true;
}

static bool cast(struct graph_builder *builder)
{
    struct scene_graph *graph = builder->graph;
    const struct model *model = graph->playback.model;
    for (uint32_t i = 0; i < model->rigid_count && !graph->arena.failed; i++)
        if (graph->instances[i].shown)
            cast_rigid(builder, i);
    for (uint32_t i = 0; i < model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        for (uint32_t j = 0; graph->instances[soft->first].shown && j < soft->element_count; j++)
            for (uint32_t k = 0; soft->elements[j].count < 3 && k < soft->elements[j].count; k++)
                cast_bead(builder, soft, soft->elements[j].corners[k]);
    }
    arena_free(&builder->scratch);
    return !graph->arena.failed;
}

bool scene_graph_open(struct scene_graph *graph, const struct export_job *job)
{
    *graph = (struct scene_graph){0};
    struct playback *playback = &graph->playback;
    if (!playback_open(playback, job->input, job->problems))
        return false;
    graph->instances = ARENA_NEW(&graph->arena, struct mesh_instance, playback->model->body_count);
    if (!graph->instances)
        return problem_of_memory(job->problems);
    for (uint32_t i = 0; i < playback->model->body_count; i++)
        graph->instances[i] =
            (struct mesh_instance){playback_knows(playback, i), .shared_mesh = NO_INDEX};
    struct graph_builder builder = {graph, .low = vec_all(INFINITY), .high = vec_all(-INFINITY)};
    for (size_t frame = 0; frame < playback->frame_count; frame++) {
        if (!export_proceeds(job,
                             SCENE_GRAPH_SHARE * (double)frame / (double)playback->frame_count) ||
            !playback_seek(playback, frame))
            return false;
        survey_frame(&builder);
    }
    tears_copy(&graph->tears, &playback->state.tears, &graph->arena);
    return playback_seek(playback, 0) && (cast(&builder) || problem_of_memory(job->problems));
}

void scene_graph_close(struct scene_graph *graph)
{
    playback_close(&graph->playback);
    arena_free(&graph->arena);
}

bool scene_graph_seek(struct scene_graph *graph, const struct export_job *job, size_t frame)
{
    double share = (double)frame / (double)graph->playback.frame_count;
    return export_proceeds(job, SCENE_GRAPH_SHARE + (1 - SCENE_GRAPH_SHARE) * share) &&
           playback_seek(&graph->playback, frame);
}

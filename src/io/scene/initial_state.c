/* `initial_state: FILE`. A list of the bodies in the file's last frame takes the path's place in
 * the tree, so that the scene in a result needs no file. */
#include <string.h>

#include "io/result/run_reader.h"
#include "io/scene/loader.h"

static void write_particles(struct run_reader *reader, const struct soft_group *group,
                            struct json *json)
{
    size_t last = reader->frame_count - 1, count = 3 * group->count;
    const dvec3 *position = run_read_frame(reader, group->position, H5_REAL, last, count);
    const dvec3 *velocity = run_read_frame(reader, group->velocity, H5_REAL, last, count);
    struct text name = {0};
    for (size_t i = 0; position && velocity && i < group->count; i++) {
        text_truncate(&name, 0);
        text_format(&name, "%s[%zu]", group->name, i);
        json_open(json, NULL, '{');
        json_string(json, "body", text_string(&name));
        json_numbers(json, "position", position[i].at, 3);
        json_numbers(json, "velocity", velocity[i].at, 3);
        json_close(json, '}');
    }
    json->text.failed |= name.failed;
    text_free(&name);
}

static void write_placements(struct run_reader *reader, struct json *json)
{
    static const struct {
        const char *key, *path;
        size_t width;
    } parts[] = {{"position", "/bodies/position", 3},
                 {"orientation", "/bodies/orientation", 4},
                 {"velocity", "/bodies/velocity", 3},
                 {"angular_velocity", "/bodies/angular_velocity", 3}};
    const double *values[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        values[i] = run_read_frame(reader, parts[i].path, H5_REAL, reader->frame_count - 1,
                                   parts[i].width * reader->body_count);
    json_open(json, NULL, '[');
    for (size_t body = 0; !reader->failed && body < reader->body_count; body++) {
        json_open(json, NULL, '{');
        json_string(json, "body", reader->body_names[body]);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            json_numbers(json, parts[i].key, values[i] + parts[i].width * body, parts[i].width);
        json_close(json, '}');
    }
    for (size_t i = 0; i < reader->soft_count; i++)
        write_particles(reader, &reader->softs[i], json);
    json_close(json, ']');
}

/* The reader's problems have no place, so they are told again at the path's. */
const struct source *read_last_frame(struct loader *loader, const struct node *node)
{
    const char *path = source_note_file(loader->inputs, node->text, node->place);
    if (!path)
        return NULL;
    struct problems problems = {0};
    struct run_reader reader;
    struct json json = {.lined_depth = 1};
    if (run_reader_open(&reader, path, &problems) && reader.frame_count == 0)
        problem_at(&problems, NOWHERE, "\"%s\" holds no frame", path);
    if (problems.count == 0)
        write_placements(&reader, &json);
    run_reader_close(&reader);

    const struct source *source = NULL;
    if (problems.count)
        loader_fail(loader, node, "%s", problems.items[0].message);
    else if (json.text.failed)
        problem_of_memory(loader->problems);
    else
        source = source_of_text(loader->inputs, path, text_string(&json.text));
    loader->problems->of_system |= problems.of_system;
    text_free(&json.text);
    return source;
}

/* Drops the placements of bodies that the scene does not have. */
static bool keep_own_bodies(struct loader *loader, const struct node *node, struct node *list,
                            const char *path)
{
    const struct model *model = loader->model;
    uint32_t kept = 0, *particles = loader_check(loader, ARENA_NEW(&loader->inputs->arena, uint32_t,
                                                                   model->soft_bodies.count));
    if (!particles)
        return false;
    for (size_t i = 0; list->kind == NODE_LIST && i < list->count; i++) {
        const char *name = node_find_text(list->items[i], "body");
        const char *bracket = name ? strrchr(name, '[') : NULL;
        uint32_t soft = bracket
                            ? names_find_span(&model->soft_names, name, (size_t)(bracket - name))
                            : NO_INDEX;
        if (soft != NO_INDEX)
            particles[soft]++;
        if (soft != NO_INDEX || (name && names_find(&model->body_names, name) != NO_INDEX))
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    for (uint32_t i = 0; i < model->soft_bodies.count; i++)
        if (particles[i] && particles[i] != model_soft(model, i)->count)
            return loader_fail(
                loader, node,
                "the soft body \"%s\" has %u particles in \"%s\", and %u in this scene",
                model_soft(model, i)->body.name, particles[i], path, model_soft(model, i)->count);
    return kept > 0 || loader_fail(loader, node,
                                   "\"%s\" holds no body with the name of one in this scene", path);
}

bool inline_initial_state(struct loader *loader, struct node *node)
{
    if (!node || node->kind != NODE_SCALAR)
        return true;
    const struct source *frame = source_stand_in(loader->inputs, node->text);
    frame = frame ? frame : read_last_frame(loader, node);
    struct node *list = frame ? json_parse(loader->inputs, frame) : NULL;
    if (!list || !keep_own_bodies(loader, node, list, frame->path))
        return false;
    *node = *list;
    return true;
}

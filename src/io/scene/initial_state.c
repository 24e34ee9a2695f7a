/* `initial_state: FILE`. A list of the bodies in the file's last frame takes the path's place in
 * the tree, so that the scene in a result needs no file. */
#include "io/result/run_reader.h"
#include "io/scene/loader.h"

static void write_particles(const struct model *model, struct run_reader *reader,
                            const struct soft_group *group, struct json *json)
{
    uint32_t index = names_find(&model->soft_names, group->name);
    if (index == NO_INDEX)
        return;
    const struct soft_body *soft = model_soft(model, index);
    if (soft->count != group->count) {
        problem_at(reader->problems, NOWHERE,
                   "the soft body \"%s\" has %zu particles in \"%s\", and %u in this scene",
                   group->name, group->count, reader->path, soft->count);
        return;
    }
    size_t last = reader->frame_count - 1, count = 3 * group->count;
    const dvec3 *position = run_read_frame(reader, group->position, H5_REAL, last, count);
    const dvec3 *velocity = run_read_frame(reader, group->velocity, H5_REAL, last, count);
    for (uint32_t i = 0; position && velocity && i < soft->count; i++) {
        json_open(json, NULL, '{');
        json_string(json, "body", model_body(model, soft->first + i)->name);
        json_numbers(json, "position", position[i].at, 3);
        json_numbers(json, "velocity", velocity[i].at, 3);
        json_close(json, '}');
    }
}

static void write_placements(struct loader *loader, struct run_reader *reader, struct json *json)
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
        if (names_find(&loader->model->body_names, reader->body_names[body]) == NO_INDEX)
            continue;
        json_open(json, NULL, '{');
        json_string(json, "body", reader->body_names[body]);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            json_numbers(json, parts[i].key, values[i] + parts[i].width * body, parts[i].width);
        json_close(json, '}');
    }
    for (size_t i = 0; i < reader->soft_count; i++)
        write_particles(loader->model, reader, &reader->softs[i], json);
    json_close(json, ']');
}

/* The reader's problems have no place, so they are told again at the path's. */
static struct node *read_last_frame(struct loader *loader, const struct node *node,
                                    const char *path)
{
    struct problems problems = {0};
    struct run_reader reader;
    struct json json = {.lined_depth = 1};
    if (run_reader_open(&reader, path, &problems) && reader.frame_count == 0)
        problem_at(&problems, NOWHERE, "\"%s\" holds no frame", path);
    if (problems.count == 0)
        write_placements(loader, &reader, &json);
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
    return source ? json_parse(loader->inputs, source) : NULL;
}

bool inline_initial_state(struct loader *loader, struct node *node)
{
    if (!node || node->kind != NODE_SCALAR)
        return true;
    const char *path = source_note_file(loader->inputs, node->text, node->place);
    const struct node *list = path ? read_last_frame(loader, node, path) : NULL;
    if (list && list->count == 0)
        return loader_fail(loader, node, "\"%s\" holds no body with the name of one in this scene",
                           path);
    if (list)
        *node = *list;
    return list != NULL;
}

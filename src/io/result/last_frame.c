#include "io/result/last_frame.h"

#include "io/result/tear_reader.h"
#include "sim/math/vec.h"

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
        if (group->torn)
            json_bool(json, "torn", true);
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
    run_sum_tears(reader, &(struct tear_totals){0});
    for (size_t i = 0; i < reader->soft_count; i++)
        write_particles(reader, &reader->softs[i], json);
    json_close(json, ']');
}

void run_read_last_frame(const char *path, struct json *json, struct problems *problems)
{
    struct run_reader reader;
    bool opened = run_reader_open(&reader, path, problems);
    if (opened && reader.frame_count == 0)
        problem_at(problems, NOWHERE, "\"%s\" holds no frame", path);
    else if (opened)
        write_placements(&reader, json);
    run_reader_close(&reader);
}

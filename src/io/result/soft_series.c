#include "io/result/soft_series.h"

#include <string.h>

#include "sim/model/torn_mesh.h"

enum { GROUP_BYTES = 24 << 10 };

size_t soft_series_fixed_bytes(const struct output_settings *output, const struct model *model)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        if (output_holds_soft(output, soft))
            bytes += GROUP_BYTES +
                     sizeof(int64_t) * 3 *
                         ((size_t)soft->count + soft->spring_count + soft->element_count * 4 / 3);
    }
    return bytes;
}

size_t soft_series_frame_bytes(const struct output_settings *output, const struct model *model)
{
    size_t number = output->precision == PRECISION_SINGLE ? sizeof(float) : sizeof(double);
    size_t bytes = 0;
    for (uint32_t i = 0; i < model->soft_bodies.count; i++)
        if (output_holds_soft(output, model_soft(model, i)))
            bytes += number * (6 * (size_t)model_soft(model, i)->count + 1);
    return bytes ? sizeof(double) + bytes : 0;
}

/* Groups share an axis that has the same name and length. */
struct shared_axes {
    const char *time;
    struct name_index places;
    struct list paths;
};

struct group {
    struct table *table;
    const struct soft_body *soft;
    struct shared_axes *axes;
    struct text path;
    struct arena scratch;
};

/* What HDF5 would take for part of a path is written as in a URL. */
static void add_group(struct group *group)
{
    const char *name = group->soft->body.name;
    text_add(&group->path, "/soft/");
    for (const char *c = name; *c; c++) {
        bool escaped = *c == '/' || *c == '%' || strcmp(name, ".") == 0;
        text_format(&group->path, escaped ? "%%%02X" : "%c", *c);
    }
    h5_add_group(group->table->h5, text_string(&group->path));
}

/* A column keeps its path. */
static const char *path_of(struct group *group, const char *name)
{
    size_t size = group->path.length + strlen(name) + 2;
    char *path = ARENA_NEW(group->table->arena, char, size);
    if (!path)
        return "/";
    format_into(path, size, "%s/%s", text_string(&group->path), name);
    return path;
}

static void add_counting_axis(struct group *group, const char *name, size_t count)
{
    char key[64];
    format_into(key, sizeof key, "%s %zu", name, count);
    struct shared_axes *axes = group->axes;
    struct arena *arena = group->table->arena;
    const char *path = path_of(group, name);
    uint32_t made = names_find(&axes->places, key);
    if (made != NO_INDEX) {
        h5_share_axis(group->table->h5, axes->paths.items[made], path);
        return;
    }
    const char *kept = arena_copy_text(arena, key, strlen(key));
    if (kept && list_append(&axes->paths, arena, (void *)path))
        names_set(&axes->places, arena, kept, (uint32_t)axes->paths.count - 1);
    int64_t *numbers = ARENA_NEW(&group->scratch, int64_t, count);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = (int64_t)i;
    if (numbers)
        h5_add_axis(group->table->h5, (struct h5_dataset){path, H5_INTEGER, "1"}, count, numbers);
}

static void add_particles(struct group *group, const struct model *model)
{
    const struct soft_body *soft = group->soft;
    double *masses = ARENA_NEW(&group->scratch, double, soft->count);
    double *radii = ARENA_NEW(&group->scratch, double, soft->count);
    if (!masses || !radii)
        return;
    for (uint32_t i = 0; i < soft->count; i++) {
        masses[i] = model->dynamics[soft->first + i].mass;
        radii[i] = soft->particles[i].radius;
    }
    struct h5 *h5 = group->table->h5;
    add_counting_axis(group, "particle", soft->count);
    h5_add(h5, (struct h5_dataset){path_of(group, "mass"), H5_REAL, "kg", {"particle"}}, masses);
    h5_add(h5, (struct h5_dataset){path_of(group, "radius"), H5_REAL, "m", {"particle"}}, radii);
}

static void add_springs(struct group *group)
{
    const struct soft_body *soft = group->soft;
    int64_t *ends = ARENA_NEW(&group->scratch, int64_t, 2 * (size_t)soft->spring_count);
    if (!ends)
        return;
    for (size_t i = 0; i < 2 * (size_t)soft->spring_count; i++)
        ends[i] = soft->springs[i / 2].ends[i % 2];
    add_counting_axis(group, "spring", soft->spring_count);
    add_counting_axis(group, "end", 2);
    h5_add(group->table->h5,
           (struct h5_dataset){path_of(group, "springs"), H5_INTEGER, "1", {"spring", "end"}},
           ends);
}

static void add_triangles(struct group *group)
{
    const struct soft_body *soft = group->soft;
    size_t count = 0;
    while (count < soft->element_count && soft->elements[count].count == 3)
        count++;
    int64_t *corners = ARENA_NEW(&group->scratch, int64_t, 3 * count);
    if (!corners)
        return;
    for (size_t i = 0; i < 3 * count; i++)
        corners[i] = soft->elements[i / 3].corners[i % 3];
    add_counting_axis(group, "triangle", count);
    add_counting_axis(group, "corner", 3);
    h5_add(
        group->table->h5,
        (struct h5_dataset){path_of(group, "triangles"), H5_INTEGER, "1", {"triangle", "corner"}},
        corners);
}

/* Within a loop, each edge begins where the one before it ends. */
static void add_outline(struct group *group)
{
    const struct soft_body *soft = group->soft;
    int64_t *outline = ARENA_NEW(&group->scratch, int64_t, soft->enclosing_count);
    int64_t *next = ARENA_NEW(&group->scratch, int64_t, soft->enclosing_count);
    if (!outline || !next)
        return;
    for (size_t i = 0; i < soft->enclosing_count; i++) {
        outline[i] = soft->elements[i].corners[0];
        next[i] = soft->elements[i].corners[1];
    }
    add_counting_axis(group, "vertex", soft->enclosing_count);
    h5_add(group->table->h5,
           (struct h5_dataset){path_of(group, "outline"), H5_INTEGER, "1", {"vertex"}}, outline);
    h5_add(group->table->h5,
           (struct h5_dataset){path_of(group, "outline_next"), H5_INTEGER, "1", {"vertex"}}, next);
}

static void add_columns(struct group *group, enum h5_type real, bool planar)
{
    const struct h5_dataset columns[] = {
        {path_of(group, "position"), real, "m", {"time", "particle", "xyz"}},
        {path_of(group, "velocity"), real, "m/s", {"time", "particle", "xyz"}},
        {path_of(group, "volume"), real, planar ? "m^2" : "m^3", {"time"}},
    };
    table_share_times(group->table, path_of(group, "time"), &group->axes->time);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(group->table, columns[i]);
}

void soft_series_lay_out(struct table *table, const struct output_settings *output,
                         const struct model *model)
{
    bool planar = settings_are_flat(&model->settings);
    struct shared_axes axes = {0};
    if (model->soft_bodies.count)
        h5_add_group(table->h5, "/soft");
    for (uint32_t i = 0; i < model->soft_bodies.count; i++) {
        struct group group = {table, model_soft(model, i), &axes};
        if (!output_holds_soft(output, group.soft))
            continue;
        add_group(&group);
        h5_add(table->h5, (struct h5_dataset){path_of(&group, "name"), H5_TEXT},
               &group.soft->body.name);
        add_particles(&group, model);
        add_springs(&group);
        (planar ? add_outline : add_triangles)(&group);
        add_columns(&group, output->precision == PRECISION_SINGLE ? H5_SINGLE : H5_REAL, planar);
        table->arena->failed |= group.scratch.failed || group.path.failed;
        arena_free(&group.scratch);
        text_free(&group.path);
    }
}

void soft_series_record(struct table *table, size_t column, const struct output_settings *output,
                        const struct model *model, const struct kinematics *bodies,
                        const struct tears *tears, double time)
{
    size_t first = column;
    for (uint32_t i = 0; i < model->soft_bodies.count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        if (!output_holds_soft(output, soft))
            continue;
        const dvec3 *position = bodies->position + soft->first;
        size_t bytes = soft->count * sizeof(dvec3);
        if (column == first)
            *(double *)table_cell(table, column++) = time;
        memcpy(table_cell(table, column++), position, bytes);
        memcpy(table_cell(table, column++), bodies->velocity + soft->first, bytes);
        *(double *)table_cell(table, column++) = soft_enclosed_volume(soft, tears, position);
    }
}

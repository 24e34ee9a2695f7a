#include "io/sweep/layout.h"

#include <assert.h>
#include <string.h>

enum { CELL_ALIGNMENT = 8, BUFFER_BYTES = 4 << 20 };

static const struct sweep_field fixed_fields[FIRST_PARAMETER] = {
    {"/run", "", H5_INTEGER, 1},      {"/seed", "", H5_INTEGER, 1},
    {"/ticks", "", H5_INTEGER, 1},    {"/time", "s", H5_REAL, 1},
    {"/status", "", H5_INTEGER, 1},   {"/state_hash", "", H5_HASH, 1},
    {"/stop_reason", "", H5_TEXT, 1}, {"/findings", "", H5_TEXT, 1},
};

bool layout_start(struct sweep_layout *layout, struct arena *arena, size_t room)
{
    layout->fields = ARENA_NEW(arena, struct sweep_field, FIRST_PARAMETER + room);
    if (!layout->fields)
        return false;
    memcpy(layout->fields, fixed_fields, sizeof fixed_fields);
    layout->field_count = layout->first_metric = FIRST_PARAMETER;
    return true;
}

static const char *join(struct arena *arena, const char *start, const char *middle, const char *end)
{
    size_t size = strlen(start) + strlen(middle) + strlen(end) + 1;
    char *whole = ARENA_NEW(arena, char, size);
    if (whole)
        format_into(whole, size, "%s%s%s", start, middle, end);
    return whole ? whole : "/";
}

struct sweep_field *layout_add(struct sweep_layout *layout, struct arena *arena, const char *group,
                               const char *name)
{
    struct sweep_field *field = &layout->fields[layout->field_count++];
    *field = (struct sweep_field){join(arena, group, "", name), "", H5_REAL, 1};
    if (strcmp(group, "/parameters/") == 0)
        layout->first_metric = layout->field_count;
    return field;
}

void field_make_series(struct sweep_field *field, struct arena *arena, const char *axis,
                       size_t width)
{
    field->width = width;
    field->scale = join(arena, field->path, ".", axis);
    field->axis = strrchr(field->scale, '/') + 1;
    field->samples = ARENA_NEW(arena, double, width);
}

const char *field_name(const struct sweep_field *field)
{
    return strrchr(field->path, '/') + 1;
}

bool layouts_match(const struct sweep_layout *a, const struct sweep_layout *b)
{
    bool same = a->digest == b->digest && a->runs == b->runs && a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++)
        same = a->fields[i].type == b->fields[i].type && a->fields[i].width == b->fields[i].width;
    return same;
}

int64_t layout_first_run(const struct sweep_layout *layout, int64_t shard)
{
    return layout->runs * shard / layout->shard_count;
}

int64_t layout_row_count(const struct sweep_layout *layout)
{
    return layout_first_run(layout, layout->shard + 1) - layout_first_run(layout, layout->shard);
}

size_t layout_rows_to_buffer(const struct sweep_layout *layout, int64_t most)
{
    size_t bytes = sizeof(struct sweep_row);
    for (size_t i = FIELD_STOP_REASON; i < layout->field_count; i++)
        bytes += layout->fields[i].width * sizeof(double);
    size_t rows = BUFFER_BYTES / bytes < (size_t)most ? BUFFER_BYTES / bytes : (size_t)most;
    return rows ? rows : 1;
}

static size_t padded_size(const char *text)
{
    return (strlen(text) / CELL_ALIGNMENT + 1) * CELL_ALIGNMENT;
}

void row_add_text(struct text *row, const char *text)
{
    static const char zeros[CELL_ALIGNMENT] = {0};
    text_add(row, text);
    text_append(row, zeros, padded_size(text) - strlen(text));
}

size_t cell_size(const struct sweep_field *field, const void *cell)
{
    return field->type == H5_TEXT ? padded_size(cell) : field->width * sizeof(double);
}

const void *cell_after(const struct sweep_field *field, const void *cell)
{
    return (const char *)cell + cell_size(field, cell);
}

const void *row_cell(const struct sweep_layout *layout, const struct sweep_row *row, size_t index)
{
    assert(index <= layout->field_count);
    const void *cell = row;
    for (size_t i = 0; i < index; i++)
        cell = cell_after(&layout->fields[i], cell);
    return cell;
}

size_t row_size(const struct sweep_layout *layout, const struct sweep_row *row)
{
    return (size_t)((const char *)row_cell(layout, row, layout->field_count) - (const char *)row);
}

#include "io/sweep/csv_table.h"

#include <inttypes.h>
#include <string.h>

#include "io/base/csv_writer.h"

static void add_cell(struct text *sheet, const char *prefix, const char *text, const char *suffix)
{
    struct text cell = {0};
    text_format(&cell, "%s%s%s", prefix, text, suffix);
    text_add(sheet, ",");
    csv_add_text(sheet, text_string(&cell));
    sheet->failed |= cell.failed;
    text_free(&cell);
}

/* A name that an earlier column has, or the last, is told apart by its section. */
static const char *prefix_of(const struct sweep_layout *layout, size_t index)
{
    const char *name = field_name(&layout->fields[index]);
    bool is_metric = index >= layout->first_metric, taken = strcmp(name, "status") == 0;
    for (size_t i = FIRST_PARAMETER; is_metric && i < layout->first_metric; i++)
        taken |= strcmp(name, field_name(&layout->fields[i])) == 0;
    return !taken ? "" : is_metric ? "metrics." : "params.";
}

void sweep_csv_add_header(struct text *sheet, const struct sweep_layout *layout)
{
    text_add(sheet, "run");
    for (size_t i = FIRST_PARAMETER; i < layout->field_count; i++) {
        const struct sweep_field *field = &layout->fields[i];
        for (size_t part = 0; part < field->width; part++) {
            char suffix[24] = "";
            if (field->scale)
                format_into(suffix, sizeof suffix, ".%zu", part);
            else if (field->axis)
                format_into(suffix, sizeof suffix, ".%c", field->axis[part]);
            add_cell(sheet, prefix_of(layout, i), field_name(field), suffix);
        }
    }
    text_add(sheet, ",status\n");
}

void sweep_csv_add_row(struct text *sheet, const struct sweep_layout *layout,
                       const struct sweep_row *row)
{
    text_format(sheet, "%" PRId64, row->run);
    const void *cell = row_cell(layout, row, FIRST_PARAMETER);
    for (size_t i = FIRST_PARAMETER; i < layout->field_count; i++) {
        const struct sweep_field *field = &layout->fields[i];
        if (field->type == H5_TEXT)
            add_cell(sheet, "", cell, "");
        for (size_t part = 0; field->type != H5_TEXT && part < field->width; part++) {
            text_add(sheet, ",");
            csv_add_number(sheet, ((const double *)cell)[part]);
        }
        cell = cell_after(field, cell);
    }
    text_format(sheet, ",%" PRId64 "\n", row->status);
}

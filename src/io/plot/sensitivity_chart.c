#include "io/plot/sensitivity_chart.h"

#include <inttypes.h>
#include <math.h>

#include "io/sweep/reader.h"
#include "io/sweep/sensitivity.h"

enum { MAX_KEYS = 12 }; /* that an axis can name */

#define BAR_WIDTH 0.36
#define CAP_WIDTH 0.14

static struct pen bar_pen(int kind)
{
    return (struct pen){STROKE_AREA, colour_mix(palette_colour((size_t)kind), COLOUR_PAPER, 0.25)};
}

static void add_shape(struct chart *chart, struct panel *panel, struct pen pen, const double *x,
                      const double *y, size_t count)
{
    x = arena_copy(&chart->arena, x, count, sizeof *x);
    y = arena_copy(&chart->arena, y, count, sizeof *y);
    if (x && y)
        CHART_ADD(chart, panel->series, struct series, .pen = pen, .x = x, .y = y, .count = count);
}

static void add_bar(struct chart *chart, struct panel *panel, struct sobol_index index, int kind,
                    double row)
{
    double middle = row + (kind == INDEX_FIRST ? BAR_WIDTH : -BAR_WIDTH) / 2;
    double top = middle + BAR_WIDTH / 2, bottom = middle - BAR_WIDTH / 2;
    add_shape(chart, panel, bar_pen(kind), (double[]){0, index.value, index.value, 0},
              (double[]){bottom, bottom, top, top}, 4);
    double low = index.interval[0], high = index.interval[1];
    top = middle + CAP_WIDTH / 2;
    bottom = middle - CAP_WIDTH / 2;
    add_shape(chart, panel, (struct pen){STROKE_LINE, COLOUR_INK},
              (double[]){low, low, low, high, high, high},
              (double[]){top, bottom, middle, middle, top, bottom}, 6);
}

/* How many keys have a larger total index. Ties go by name. */
static size_t rank_of(const struct metric_sensitivity *metric, size_t count, size_t key)
{
    size_t rank = 0;
    double own = metric->indices[key][INDEX_TOTAL].value;
    for (size_t i = 0; i < count; i++) {
        double other = metric->indices[i][INDEX_TOTAL].value;
        rank += other > own || (other == own && i < key);
    }
    return rank;
}

static void add_panel(struct chart *chart, const struct sensitivity *sensitivity,
                      const struct metric_sensitivity *metric)
{
    struct panel *panel = &chart->panels[chart->panel_count++];
    size_t count = sensitivity->key_count, shown = count < MAX_KEYS ? count : MAX_KEYS;
    *panel = (struct panel){.title = chart_text(chart, "%s", field_name(metric->field)),
                            .x = {.name = "share of the variance", .units = ""},
                            .y = {.name = "", .units = ""}};
    for (size_t row = 0; row < shown; row++) {
        size_t key = 0;
        while (rank_of(metric, count, key) != shown - 1 - row)
            key++;
        const struct sweep_field *field = &sensitivity->layout->fields[FIRST_PARAMETER + key];
        list_append(&panel->y.categories, &chart->arena,
                    (void *)chart_text(chart, "%s", field_name(field)));
        for (int kind = 0; kind < INDEX_KINDS; kind++)
            add_bar(chart, panel, metric->indices[key][kind], kind, (double)row);
    }
}

static bool has_indices(const struct sensitivity *sensitivity,
                        const struct metric_sensitivity *metric)
{
    return sensitivity->key_count > 0 && isfinite(metric->indices[0][INDEX_TOTAL].value);
}

static void add_remarks(struct chart *chart, const struct sensitivity *sensitivity)
{
    CHART_ADD(chart, chart->legend, struct legend_entry, "first order", bar_pen(INDEX_FIRST));
    CHART_ADD(chart, chart->legend, struct legend_entry, "total", bar_pen(INDEX_TOTAL));
    CHART_ADD(chart, chart->legend, struct legend_entry,
              chart_text(chart, "%.0f%% interval", 100 * SENSITIVITY_CONFIDENCE),
              {STROKE_LINE, COLOUR_INK});
    if (sensitivity->key_count > MAX_KEYS)
        chart_remark(chart, chart_text(chart, "These are the %d of %zu keys that matter most.",
                                       MAX_KEYS, sensitivity->key_count));
    for (size_t i = 0; i < sensitivity->metric_count; i++) {
        const struct metric_sensitivity *metric = &sensitivity->metrics[i];
        const char *name = field_name(metric->field);
        if (metric->samples < sensitivity->samples)
            chart_remark(
                chart, chart_text(chart, "%s: %" PRId64 " of the %" PRId64 " samples are complete.",
                                  name, metric->samples, sensitivity->samples));
        else if (!has_indices(sensitivity, metric))
            chart_remark(chart, chart_text(chart, "%s does not vary.", name));
    }
}

size_t chart_add_sensitivity(struct chart *chart, const char *path, struct problems *problems)
{
    struct sweep_reader reader;
    struct sensitivity sensitivity = {0};
    struct arena *arena = &chart->arena;
    bool sound = sweep_reader_open(&reader, path, problems) &&
                 sensitivity_start(&sensitivity, &reader.layout, arena);
    const struct sweep_row *row = NULL;
    while (sound && sensitivity.metric_count && (row = sweep_reader_next(&reader)))
        sensitivity_add(&sensitivity, row);
    sound = sound && sensitivity_finish(&sensitivity, arena);
    size_t left_out = 0;
    for (size_t i = 0; sound && i < sensitivity.metric_count; i++) {
        if (!has_indices(&sensitivity, &sensitivity.metrics[i]))
            continue;
        if (chart->panel_count < MAX_PANELS)
            add_panel(chart, &sensitivity, &sensitivity.metrics[i]);
        else
            left_out++;
    }
    if (chart->panel_count)
        add_remarks(chart, &sensitivity);
    sweep_reader_close(&reader);
    return left_out;
}

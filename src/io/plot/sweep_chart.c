#include "io/plot/sweep_chart.h"

#include <inttypes.h>
#include <string.h>

#include "io/plot/sensitivity_chart.h"
#include "io/plot/sweep_formula.h"
#include "io/plot/sweep_panels.h"

enum { MAX_CELLS = 1 << 24 };

struct choice {
    struct chart *chart;
    const struct plot_request *request;
    struct problems *problems;
    struct sweep_columns table;
    struct list varied, values;        /* columns; the first by falling number of levels */
    const struct sweep_column *x, *by; /* as asked for, or NULL */
    size_t left_out;                   /* panels */
};

static void find_varied(struct choice *choice)
{
    struct list *varied = &choice->varied;
    for (size_t i = 0; i < choice->table.columns.count; i++) {
        struct sweep_column *column = choice->table.columns.items[i];
        if (column->role != COLUMN_PARAMETER || column->level_count < 2 || column->follows ||
            !list_append(varied, &choice->chart->arena, column))
            continue;
        for (size_t j = varied->count - 1;
             j > 0 &&
             ((struct sweep_column *)varied->items[j - 1])->level_count < column->level_count;
             j--) {
            varied->items[j] = varied->items[j - 1];
            varied->items[j - 1] = column;
        }
    }
}

static const struct sweep_column *find_axis(struct choice *choice, const char *option,
                                            const char *name)
{
    return name ? sweep_column_for(&choice->table, choice->chart, option, name, choice->problems)
                : NULL;
}

/* A series may run across only against another, sample for sample, as in a Poincare section. */
static bool goes_with(const struct sweep_column *x, const struct sweep_column *value)
{
    return !x || !x->samples || (value->samples && value->width == x->width);
}

static bool check_series(const struct choice *choice)
{
    if (choice->by && choice->by->samples)
        problem_at(choice->problems, NOWHERE,
                   "--by takes one number to a run, and \"%s\" is a series", choice->by->axis.name);
    for (size_t i = 0; i < choice->values.count; i++)
        if (!goes_with(choice->x, choice->values.items[i]))
            return problem_at(choice->problems, NOWHERE,
                              "--x takes one number to a run, and \"%s\" is a series; only a "
                              "series of the same length can be drawn against it",
                              choice->x->axis.name);
    return choice->problems->count == 0;
}

/* With no metric, how long each run lasted is all that there is to show. */
static bool find_columns(struct choice *choice)
{
    const struct plot_request *request = choice->request;
    const struct sweep_columns *table = &choice->table;
    struct arena *arena = &choice->chart->arena;
    choice->x = find_axis(choice, "--x", request->x);
    choice->by = find_axis(choice, "--by", request->by);
    for (size_t i = 0; i < request->values.count; i++)
        list_append(&choice->values, arena,
                    (void *)sweep_column_for(table, choice->chart, "--value",
                                             request->values.items[i], choice->problems));
    for (size_t i = 0; !request->values.count && i < table->columns.count; i++) {
        struct sweep_column *column = table->columns.items[i];
        if (column->role == COLUMN_METRIC && column != choice->x && column != choice->by &&
            goes_with(choice->x, column))
            list_append(&choice->values, arena, column);
    }
    if (choice->values.count == 0)
        list_append(&choice->values, arena, (void *)sweep_columns_find(table, "time"));
    find_varied(choice);
    return choice->problems->count == 0 && check_series(choice);
}

/* The first varied parameter that is not this one, or NULL. */
static const struct sweep_column *varied_besides(const struct choice *choice,
                                                 const struct sweep_column *taken)
{
    for (size_t i = 0; i < choice->varied.count; i++)
        if (choice->varied.items[i] != (taken && taken->stands_for ? taken->stands_for : taken))
            return choice->varied.items[i];
    return NULL;
}

static void add_panel(struct choice *choice, void (*draw)(const struct sweep_plot *),
                      const struct sweep_column *value, const struct sweep_column *x,
                      const struct sweep_column *by)
{
    struct chart *chart = choice->chart;
    if (chart->panel_count == MAX_PANELS) {
        choice->left_out++;
        return;
    }
    /* A heat map's cells depend on its scales. */
    struct sweep_column across = x ? *x : *value, other = by ? *by : *value;
    across.axis.log |= choice->request->log_x;
    if (draw == sweep_draw_histogram) {
        across.axis.log = choice->request->log_x;
        value = &across;
    }
    other.axis.log |= choice->request->log_y && draw == sweep_draw_map;
    for (int i = 0; draw == sweep_draw_map && choice->table.is_grid && i < 2; i++) {
        const struct sweep_column *side = i ? &other : &across;
        if (side->axis.log && !side->axis.categories.count && side->levels[0] <= 0)
            problem_at(choice->problems, NOWHERE,
                       "--log needs positive values along a heat map, and \"%s\" takes %g",
                       side->axis.name, side->levels[0]);
    }
    struct panel *panel = &chart->panels[chart->panel_count++];
    draw(&(struct sweep_plot){chart, &choice->table, panel, value, x ? &across : NULL,
                              by ? &other : NULL});
    panel->x.log |= choice->request->log_x;
    panel->y.log |= choice->request->log_y;
    if ((panel->x.log && panel->x.categories.count) || (panel->y.log && panel->y.categories.count))
        problem_at(choice->problems, NOWHERE, "--log needs numbers, and \"%s\" takes words",
                   panel->x.log && panel->x.categories.count ? panel->x.name : panel->y.name);
}

static void add_against(struct choice *choice, const struct sweep_column *value,
                        const struct sweep_column *x, const struct sweep_column *by)
{
    bool joined =
        choice->table.is_grid && x->role == COLUMN_PARAMETER && !value->samples &&
        (!by || (by->role == COLUMN_PARAMETER && x->level_count * by->level_count <= MAX_CELLS));
    add_panel(choice, joined ? sweep_draw_lines : sweep_draw_scatter, value, x, by);
}

/* For crossings, or with more runs than samples, the x axis is the parameter, as in a bifurcation
 * diagram. */
static bool goes_along_time(const struct choice *choice, const struct sweep_column *value)
{
    if (!value->samples)
        return false;
    if (choice->x)
        return choice->x->role == COLUMN_BOOKKEEPING && strcmp(choice->x->axis.name, "time") == 0;
    const struct sweep_column *x = varied_besides(choice, choice->by);
    return !x || (!value->of_crossings && x->level_count <= value->width);
}

static void add_value(struct choice *choice, const struct sweep_column *value)
{
    const struct sweep_column *x = choice->x, *by = choice->by;
    const struct sweep_column *first = varied_besides(choice, by);
    size_t varied = choice->varied.count;
    bool has_nothing_across = varied == 0 && !x && !by && !value->samples;
    if (choice->request->histogram || has_nothing_across)
        add_panel(choice, sweep_draw_histogram, value, NULL, NULL);
    else if (goes_along_time(choice, value))
        add_panel(choice, sweep_draw_series, value, NULL, by ? by : first);
    else if (x && x->samples)
        add_against(choice, value, x, by ? by : first);
    else if (x || (first && (by || value->samples))) {
        x = x ? x : first;
        bool has_one_more = varied == 2 && x->role == COLUMN_PARAMETER;
        add_against(choice, value, x, by || !has_one_more ? by : varied_besides(choice, x));
    } else if (by)
        add_against(choice, value, by, by);
    else if (varied == 2)
        add_panel(choice, sweep_draw_map, value, first, choice->varied.items[1]);
    else
        for (size_t i = 0; i < varied; i++)
            add_against(choice, value, choice->varied.items[i], NULL);
}

static void add_remarks(const struct choice *choice)
{
    struct chart *chart = choice->chart;
    const struct sweep_columns *table = &choice->table;
    size_t failed = 0;
    for (size_t run = 0; run < table->runs; run++)
        failed += table->status[run] != 0;
    if ((int64_t)table->runs < table->planned_runs)
        chart_remark(chart, chart_text(chart, "The file holds %zu of the sweep's %" PRId64 " runs.",
                                       table->runs, table->planned_runs));
    if (failed)
        CHART_ADD(chart, chart->remarks, struct remark, "",
                  chart_text(chart, "%zu of the %zu runs failed.", failed, table->runs),
                  COLOUR_ERROR);
    bool had_wild_values = false;
    for (size_t i = 0; i < choice->values.count; i++)
        had_wild_values |= ((const struct sweep_column *)choice->values.items[i])->had_wild_values;
    if (had_wild_values)
        chart_remark(
            chart,
            "Some of their values are far off the scale, and are left out; --log y shows them.");
    if (choice->left_out)
        chart_remark(chart, chart_text(chart, "Panels left out: %zu. --value and --x choose.",
                                       choice->left_out));
}

bool chart_of_sweep(struct chart *chart, const struct plot_request *request,
                    struct problems *problems)
{
    const char *path = request->files.items[0];
    struct choice choice = {chart, request, problems};
    if (!sweep_columns_read(&choice.table, chart, path, request->log_y, problems) ||
        !find_columns(&choice))
        return false;
    if (!request->values.count && !request->x && !request->by && !request->histogram &&
        !request->log_x && !request->log_y)
        choice.left_out = chart_add_sensitivity(chart, path, problems);
    bool has_indices = chart->panel_count > 0;
    for (size_t i = 0; !has_indices && i < choice.values.count && problems->count == 0; i++)
        add_value(&choice, choice.values.items[i]);
    add_remarks(&choice);
    chart->title = choice.table.description ? choice.table.description : file_name_of(path);

    size_t count = chart->panel_count;
    bool has_bars = false;
    for (size_t i = 0; i < count; i++)
        has_bars |= chart->panels[i].shade.name != NULL;
    chart->columns = count == 1 ? 1 : count == 2 || count == 4 || has_bars ? 2 : 3;
    return problems->count == 0;
}

#include <string.h>

#include "io/plot/overlay.h"
#include "sim/keys/settings.h"

/* The last two are shown once a run has had a contact or a joint to solve. */
enum { ENERGY, RESIDUAL, WORK, MOMENTUM, ANGULAR_MOMENTUM, SOLVER_ERROR, SUBSTEPS, PANEL_COUNT };

/* The panel in which a finding is seen best. */
static int panel_showing(const char *code)
{
    switch (choice_find(finding_names, code)) {
    case FINDING_ONE_SIDED_FORCE:
    case FINDING_MOMENTUM_DRIFT:
    case FINDING_LOST_IMPULSE:
        return MOMENTUM;
    case FINDING_ENERGY_DRIFT:
    case FINDING_UNSTABLE_STEP:
    case FINDING_DIVERGED:
        return RESIDUAL;
    case FINDING_DOUBLE_GRAVITY:
    case FINDING_STACKED_GRAVITY:
    case FINDING_ENERGY_INJECTION:
    case FINDING_IMPOSSIBLE_BUOYANCY:
        return WORK;
    case FINDING_SOLVER_UNCONVERGED:
    case FINDING_DEEP_PENETRATION:
    case FINDING_JOINT_GAP:
        return SOLVER_ERROR;
    default:
        return PANEL_COUNT;
    }
}

static void add_panels(struct chart *chart)
{
    const struct panel panels[PANEL_COUNT] = {
        [ENERGY] = {"Energy", TIME_AXIS, {"energy", "J"}},
        [RESIDUAL] = {"Energy residual", TIME_AXIS, {"residual", "J"}},
        [WORK] = {"Work by source", TIME_AXIS, {"work", "J"}},
        [MOMENTUM] = {"Momentum", TIME_AXIS, {"momentum", "kg m/s"}},
        [ANGULAR_MOMENTUM] = {"Angular momentum", TIME_AXIS, {"ang. momentum", "kg m²/s"}},
        [SOLVER_ERROR] = {"Solver error", TIME_AXIS, {"share of size", ""}},
        [SUBSTEPS] = {"Sub-steps", TIME_AXIS, {"sub-steps to a tick", "", .whole_numbers = true}},
    };
    memcpy(chart->panels, panels, sizeof panels);
    chart->panel_count = SOLVER_ERROR;
}

static double *new_column(struct overlay *overlay)
{
    return ARENA_NEW(&overlay->chart->arena, double, overlay->playback.frame_count);
}

static void add_line(struct overlay *overlay, int panel, const char *label, const double *values)
{
    overlay_add_line(
        overlay, &overlay->chart->panels[panel], overlay->run, label,
        (struct series){{STROKE_LINE}, overlay->time, values, overlay->playback.frame_count});
}

static const double *read_column(struct overlay *overlay, const char *path)
{
    double *values = new_column(overlay);
    return values && run_read_frames(&overlay->playback.reader, path, 1, values) ? values : NULL;
}

static bool add_number(struct overlay *overlay, int panel, const char *label, const char *path)
{
    const double *values = read_column(overlay, path);
    if (values)
        add_line(overlay, panel, label, values);
    return values != NULL;
}

static bool add_level(struct overlay *overlay, int panel, const char *label, double level)
{
    double *values = new_column(overlay);
    for (size_t frame = 0; values && frame < overlay->playback.frame_count; frame++)
        values[frame] = level;
    if (values)
        add_line(overlay, panel, label, values);
    return values != NULL;
}

static bool exceeds(const struct overlay *overlay, const double *values, double level)
{
    for (size_t frame = 0; frame < overlay->playback.frame_count; frame++)
        if (values[frame] > level)
            return true;
    return false;
}

/* The looser bound for impacts would flatten a curve that keeps within the accuracy. */
static bool add_solver(struct overlay *overlay)
{
    if (!run_has_dataset(&overlay->playback.reader, "/diagnostics/substeps"))
        return true;
    const double *errors = read_column(overlay, "/diagnostics/solver_error");
    const double *substeps = read_column(overlay, "/diagnostics/substeps");
    if (!errors || !substeps)
        return false;
    if (!exceeds(overlay, substeps, 0))
        return true;
    double accuracy = overlay->playback.model->settings.solver.accuracy;
    overlay->chart->panel_count = PANEL_COUNT;
    add_line(overlay, SUBSTEPS, NULL, substeps);
    add_line(overlay, SOLVER_ERROR, "error", errors);
    return add_level(overlay, SOLVER_ERROR, "accuracy", accuracy) &&
           (!exceeds(overlay, errors, accuracy) ||
            add_level(overlay, SOLVER_ERROR, "in an impact", impact_allowance * accuracy));
}

/* A dataset with a named column for each line. */
struct table_of_lines {
    const char *path;
    size_t width;
    const char *const *names;
    const char *if_all_zero;
};

/* Gives the largest columns their lines, from 0, and sends the rest to line `most`. Columns that
 * are always zero get none. Returns the number of lines. */
static size_t rank_columns(const double *sizes, size_t width, size_t most, size_t *lines)
{
    size_t count = 0;
    bool has_rest = false;
    for (size_t i = 0; i < width; i++) {
        size_t larger = 0;
        for (size_t j = 0; j < width && larger < most; j++)
            larger += sizes[j] > sizes[i] || (sizes[j] == sizes[i] && j < i);
        lines[i] = sizes[i] == 0 ? SIZE_MAX : larger < most ? count++ : most;
        has_rest |= lines[i] == most;
    }
    return count + has_rest;
}

static bool add_table(struct overlay *overlay, int panel, struct table_of_lines table)
{
    struct run_reader *reader = &overlay->playback.reader;
    size_t width = table.width, frames = reader->frame_count;
    struct cursor cursor = {reader, table.path, H5_REAL,
                            width,  frames,     (1 << 18) / (width + 1) + 1};
    double *sizes = ARENA_NEW(&overlay->chart->arena, double, width);
    size_t *lines = ARENA_NEW(&overlay->chart->arena, size_t, width);
    if (!sizes || !lines)
        return false;
    const double *row = NULL;
    for (size_t frame = 0; frame < frames && (row = cursor_row(&cursor, frame)); frame++)
        for (size_t i = 0; i < width; i++)
            sizes[i] = fmax(sizes[i], fabs(row[i]));

    size_t most = (overlay_is_single(overlay) ? PALETTE_SIZE : DASH_COUNT) - 1;
    size_t count = rank_columns(sizes, width, most, lines);
    double *values = ARENA_NEW(&overlay->chart->arena, double, (count ? count : 1) * frames);
    for (size_t frame = 0; values && frame < frames && (row = cursor_row(&cursor, frame)); frame++)
        for (size_t i = 0; i < width; i++)
            if (lines[i] < count)
                values[lines[i] * frames + frame] += row[i];
    if (!values || !row)
        return false;
    for (size_t i = 0; i < width; i++)
        if (lines[i] < most)
            add_line(overlay, panel, table.names[i], values + lines[i] * frames);
    if (count > most)
        add_line(overlay, panel, "all others", values + most * frames);
    if (count == 0)
        add_line(overlay, panel, table.if_all_zero, values);
    return true;
}

bool dashboard_add_run(struct overlay *overlay)
{
    static const char *const xyz[] = {"x", "y", "z"};
    const struct run_reader *reader = &overlay->playback.reader;
    if (overlay->run == 0)
        add_panels(overlay->chart);
    for (size_t i = 0; i < overlay->onsets.count; i++) {
        const struct onset *onset = overlay->onsets.items[i];
        int best = onset->is_note ? PANEL_COUNT : panel_showing(onset->code);
        for (int panel = 0; panel < PANEL_COUNT; panel++)
            panel_add_mark(
                overlay->chart, &overlay->chart->panels[panel],
                (struct mark){onset->remark, onset->time, NAN, panel == best ? onset->code : NULL});
    }
    if (overlay_is_single(overlay) &&
        !(add_number(overlay, ENERGY, "kinetic", "/diagnostics/kinetic_energy") &&
          add_number(overlay, ENERGY, "potential", "/diagnostics/potential_energy")))
        return false;
    return add_number(overlay, ENERGY, "total", "/diagnostics/total_energy") &&
           add_number(overlay, RESIDUAL, NULL, "/diagnostics/energy_residual") &&
           add_table(overlay, WORK,
                     (struct table_of_lines){"/ledger/work", reader->source_count,
                                             reader->source_names, "every source"}) &&
           add_table(overlay, MOMENTUM,
                     (struct table_of_lines){"/diagnostics/linear_momentum", 3, xyz, "x, y, z"}) &&
           add_table(overlay, ANGULAR_MOMENTUM,
                     (struct table_of_lines){"/diagnostics/angular_momentum", 3, xyz, "x, y, z"}) &&
           add_solver(overlay);
}

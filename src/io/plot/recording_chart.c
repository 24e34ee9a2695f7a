/* A recording's coordinates against time, or against each other. */
#include "io/plot/recording_chart.h"

#include <string.h>

#include "io/recording/log.h"

enum { MAX_BODIES = 200, SPEED = LOG_FIELD_COUNT, SPIN_RATE };

/* A column of a recording, or the length of a vector. */
struct value {
    int field;
    uint32_t track;
};

struct drawing {
    struct chart *chart;
    const struct plot_request *request;
    const struct recording *recordings;
    struct problems *problems;
};

static double value_at(const struct recording *recording, size_t frame, size_t track, int field)
{
    size_t cell = recording_cell(recording, frame, track);
    if (field == LOG_TIME)
        return recording->time[frame];
    if (field < LOG_VELOCITY)
        return recording->position[cell].at[field - LOG_POSITION];
    if (field >= LOG_ORIENTATION && field < LOG_SPIN)
        return recording->orientation ? recording->orientation[cell].at[field - LOG_ORIENTATION]
                                      : NAN;
    bool is_linear = field < LOG_ORIENTATION || field == SPEED;
    const dvec3 *series = is_linear ? recording->velocity : recording->angular_velocity;
    if (!series)
        return NAN;
    return field >= SPEED ? vec_length(series[cell])
                          : series[cell].at[field - (is_linear ? LOG_VELOCITY : LOG_SPIN)];
}

static struct axis axis_of(int field)
{
    if (field >= SPEED)
        return field == SPEED ? (struct axis){"speed", "m/s"} : (struct axis){"spin", "rad/s"};
    return (struct axis){log_field_names[field], field == LOG_TIME         ? "s"
                                                 : field < LOG_VELOCITY    ? "m"
                                                 : field < LOG_ORIENTATION ? "m/s"
                                                 : field < LOG_SPIN        ? ""
                                                                           : "rad/s"};
}

/* A body may have been logged in only some frames, and its line joins those. */
static bool add_line(struct chart *chart, struct panel *panel, const struct recording *recording,
                     struct value x, struct value y, struct pen pen)
{
    size_t count = 0;
    for (size_t frame = 0; frame < recording->frame_count; frame++)
        count += isfinite(value_at(recording, frame, y.track, y.field)) != 0;
    double *xs = ARENA_NEW(&chart->arena, double, count),
           *ys = ARENA_NEW(&chart->arena, double, count);
    if (!xs || !ys || count == 0)
        return false;
    count = 0;
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        double value = value_at(recording, frame, y.track, y.field);
        if (!isfinite(value))
            continue;
        xs[count] = value_at(recording, frame, x.track, x.field);
        ys[count++] = value;
    }
    return CHART_ADD(chart, panel->series, struct series, pen, xs, ys, count) != NULL;
}

static size_t stride_of(const struct recording *recording)
{
    return (recording->track_count + MAX_BODIES - 1) / MAX_BODIES;
}

/* A body has the colour of its name in the first file, and each file has its dashes. */
static struct pen pen_of(const struct drawing *drawing, size_t file, size_t track,
                         enum stroke stroke)
{
    const struct recording *first = drawing->recordings;
    size_t index = track;
    for (size_t i = 0; file > 0 && i < first->track_count && i < MAX_BODIES; i++)
        index = strcmp(first->names[i], first[file].names[track]) == 0 ? i : index;
    return (struct pen){stroke, palette_colour(index / stride_of(first)), file % DASH_COUNT};
}

static void add_panel(const struct drawing *drawing, int across, int upwards)
{
    struct chart *chart = drawing->chart;
    bool is_path = across != LOG_TIME;
    struct panel *panel = &chart->panels[chart->panel_count];
    *panel = (struct panel){is_path && !drawing->request->paths ? "Paths" : NULL, axis_of(across),
                            axis_of(upwards), .equal_scales = is_path};
    for (size_t file = 0; file < drawing->request->files.count; file++) {
        const struct recording *recording = &drawing->recordings[file];
        for (size_t track = 0; track < recording->track_count; track += stride_of(recording))
            add_line(chart, panel, recording, (struct value){across, (uint32_t)track},
                     (struct value){upwards, (uint32_t)track},
                     pen_of(drawing, file, track, is_path ? STROKE_PATH : STROKE_LINE));
    }
    chart->panel_count += panel->series.count > 0 || upwards < LOG_VELOCITY;
}

/* Seen along the axis in which they spread least. A motion along one axis is drawn against time. */
static void add_paths(const struct drawing *drawing, int up)
{
    const struct recording *recording = drawing->recordings;
    dvec3 low = vec_all(INFINITY), high = vec_all(-INFINITY);
    for (size_t cell = 0; cell < recording->frame_count * recording->track_count; cell++) {
        if (vec_is_finite(recording->position[cell])) {
            low = vec_min(low, recording->position[cell]);
            high = vec_max(high, recording->position[cell]);
        }
    }
    dvec3 spread = vec_sub(high, low);
    int hidden = up == UP_IS_Z ? 1 : 2;
    for (int axis = 0; axis < 3; axis++)
        hidden = spread.at[axis] < spread.at[hidden] ? axis : hidden;
    int across = hidden == 0, upwards = hidden == 2 ? 1 : 2;
    if (up == UP_IS_Y && across == 1) {
        across = 2;
        upwards = 1;
    }
    if (scalar_min(spread.at[across], spread.at[upwards]) > 1e-4 * vec_norm1(spread))
        add_panel(drawing, LOG_POSITION + across, LOG_POSITION + upwards);
    else if (drawing->request->paths)
        add_panel(drawing, LOG_TIME,
                  LOG_POSITION + (spread.at[across] > spread.at[upwards] ? across : upwards));
}

static void add_body_legend(const struct drawing *drawing)
{
    struct chart *chart = drawing->chart;
    const struct recording *first = drawing->recordings;
    for (size_t track = 0; first->track_count <= PALETTE_SIZE && track < first->track_count;
         track++)
        if (first->names[track][0])
            CHART_ADD(chart, chart->legend, struct legend_entry,
                      chart_text(chart, "%s", first->names[track]),
                      pen_of(drawing, 0, track, STROKE_LINE));
    for (size_t file = 0; file < drawing->request->files.count; file++)
        if (stride_of(&first[file]) > 1)
            chart_remark(chart, chart_text(chart, "One in %zu of the %zu bodies in %s is drawn.",
                                           stride_of(&first[file]), first[file].track_count,
                                           file_name_of(drawing->request->files.items[file])));
}

/* Such as ball.position.y, or any other spelling that a column may have. */
static bool find_value(const struct drawing *drawing, size_t file, const char *text,
                       struct value *value)
{
    const struct recording *recording = &drawing->recordings[file];
    const char *path = drawing->request->files.items[file];
    struct spelling spelling = {"", 0, LOG_TIME};
    *value = (struct value){LOG_TIME, 0};
    if (!text || strcmp(text, "t") == 0 || strcmp(text, "time") == 0)
        return true;
    if (!heading_of_body(text, &(struct owners){0}, &spelling) || spelling.field == LOG_ANGLE)
        return problem_at(drawing->problems, NOWHERE,
                          "of a recording, only t and a body's coordinates can be drawn, such as "
                          "a.position.y or a.angular_velocity.z, and not \"%s\"",
                          text);
    value->field = spelling.field;
    if (recording->track_count == 1 && (!spelling.owner_length || !recording->names[0][0]))
        return true;
    while (value->track < recording->track_count &&
           !span_is(spelling.owner, spelling.owner_length, recording->names[value->track]))
        value->track++;
    return value->track < recording->track_count ||
           problem_at(
               drawing->problems, NOWHERE,
               "\"%s\" is no coordinate of a body in \"%s\"; write one such as %s.position.y", text,
               path, recording->names[0]);
}

/* Values of one unit share a panel. */
static bool add_value(const struct drawing *drawing, size_t index)
{
    struct chart *chart = drawing->chart;
    const struct plot_request *request = drawing->request;
    const char *text = request->values.items[index];
    struct panel *panel = NULL;
    for (size_t file = 0; file < request->files.count; file++) {
        struct value x, y;
        if (!find_value(drawing, file, request->x, &x) || !find_value(drawing, file, text, &y))
            return false;
        struct axis axis = axis_of(y.field);
        for (panel = chart->panels;
             panel < chart->panels + chart->panel_count && strcmp(panel->y.units, axis.units) != 0;)
            panel++;
        if (panel == chart->panels + chart->panel_count) {
            chart->panel_count++;
            *panel = (struct panel){NULL,
                                    {request->x ? request->x : "time", axis_of(x.field).units},
                                    {text, axis.units}};
        } else if (file == 0) {
            panel->y.name = "value";
        }
        struct pen pen = {STROKE_LINE, palette_colour(index), file % DASH_COUNT};
        if (!add_line(chart, panel, &drawing->recordings[file], x, y, pen) && !chart->arena.failed)
            return problem_at(drawing->problems, NOWHERE, "\"%s\" does not record %s",
                              (const char *)request->files.items[file], text);
        if (file == 0 && request->values.count > 1)
            CHART_ADD(chart, panel->legend, struct legend_entry, text, pen);
    }
    return true;
}

bool chart_of_recordings(struct chart *chart, const struct plot_request *request,
                         const struct recording *recordings, int up, struct problems *problems)
{
    struct drawing drawing = {chart, request, recordings, problems};
    const struct list *files = &request->files;
    chart->title = files->count == 1 ? file_name_of(files->items[0])
                                     : chart_text(chart, "%zu recordings", files->count);
    chart->columns = request->paths || request->values.count ? 1 : 3;
    for (size_t file = 0; files->count > 1 && file < files->count; file++)
        CHART_ADD(chart, chart->legend, struct legend_entry, files->items[file],
                  {STROKE_LINE, COLOUR_INK, file % DASH_COUNT});
    for (size_t i = 0; i < request->values.count; i++)
        if (!add_value(&drawing, i))
            return false;
    if (!request->values.count) {
        static const int fields[] = {LOG_POSITION, LOG_POSITION + 1, LOG_POSITION + 2, SPEED,
                                     SPIN_RATE};
        add_body_legend(&drawing);
        for (size_t i = 0; !request->paths && i < COUNT_OF(fields); i++)
            add_panel(&drawing, LOG_TIME, fields[i]);
        add_paths(&drawing, up);
    }
    for (size_t i = 0; i < chart->panel_count; i++) {
        chart->panels[i].x.log = request->log_x;
        chart->panels[i].y.log = request->log_y;
    }
    return true;
}

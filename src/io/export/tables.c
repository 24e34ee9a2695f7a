/* CSV: a run's bodies as a recording, the values of expressions over time, or a sweep's table. */
#include <stdlib.h>
#include <string.h>

#include "io/base/csv.h"
#include "io/base/csv_writer.h"
#include "io/export/export.h"
#include "io/export/sink.h"
#include "io/files/text_file.h"
#include "io/result/playback.h"
#include "io/sweep/csv_table.h"
#include "io/sweep/reader.h"

static void add_numbers(struct text *line, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(line, ",");
        csv_add_number(line, numbers[i]);
    }
}

static bool add_bodies(struct sink *sink, const struct playback *playback)
{
    const struct kinematics *bodies = &playback->state.bodies;
    struct text *line = &sink->text;
    for (uint32_t i = 0; i < playback->model->body_count; i++) {
        if (!playback->recorded[i])
            continue;
        bool turns = i < playback->model->rigid_count;
        dquat orientation = turns ? bodies->orientation[i] : quat_identity();
        dvec3 spin = turns ? bodies->angular_velocity[i] : vec_zero();
        csv_add_number(line, playback->time);
        text_add(line, ",");
        csv_add_text(line, model_name(playback->model, i));
        add_numbers(line, playback->origins[i].at, 3);
        add_numbers(line, bodies->velocity[i].at, 3);
        add_numbers(line, orientation.at, 4);
        add_numbers(line, spin.at, 3);
        text_add(line, "\n");
        if (!sink_drain(sink))
            return false;
    }
    return true;
}

static size_t width_of(const struct expr *value)
{
    return expr_is_vector(value) ? 3 : 1;
}

/* Each column's name is an expression for it. */
static void add_value_names(struct text *line, const char *text, const struct expr *value)
{
    bool bracketed = expr_is_vector(value) && strpbrk(text, "+-*/^");
    for (size_t axis = 0; axis < width_of(value); axis++) {
        struct text name = {0};
        text_format(&name, bracketed ? "(%s)" : "%s", text);
        if (expr_is_vector(value))
            text_format(&name, ".%c", "xyz"[axis]);
        text_add(line, ",");
        csv_add_text(line, text_string(&name));
        line->failed |= name.failed;
        text_free(&name);
    }
}

static bool add_values(struct sink *sink, const struct playback *playback,
                       const struct expr **values, size_t count)
{
    csv_add_number(&sink->text, playback->time);
    for (size_t i = 0; i < count; i++) {
        dvec3 value = playback_evaluate(playback, values[i]);
        add_numbers(&sink->text, value.at, width_of(values[i]));
    }
    text_add(&sink->text, "\n");
    return sink_drain(sink);
}

static bool write_run(struct export_job *job, struct playback *playback)
{
    size_t count = job->expressions.count;
    const struct expr **values = ARENA_NEW(&playback->reader.arena, const struct expr *, count);
    if (!values)
        return problem_of_memory(job->problems);
    for (size_t i = 0; i < count && !problems_are_final(job->problems); i++)
        values[i] = playback_compile(playback, "--value", job->expressions.items[i]);
    struct sink sink;
    if (job->problems->count || !sink_open(&sink, job->output, job->problems))
        return false;

    text_add(&sink.text, count ? "time" : EXPORT_BODY_COLUMNS);
    for (size_t i = 0; i < count; i++)
        add_value_names(&sink.text, job->expressions.items[i], values[i]);
    text_add(&sink.text, "\n");
    while (job->count < playback->frame_count &&
           export_proceeds(job, (double)job->count / (double)playback->frame_count) &&
           playback_seek(playback, job->count) &&
           (count ? add_values(&sink, playback, values, count) : add_bodies(&sink, playback)))
        job->count++;
    return sink_close(&sink, job->count == playback->frame_count);
}

bool export_run_csv(struct export_job *job)
{
    struct playback playback;
    bool written = playback_open(&playback, job->input, job->problems) && write_run(job, &playback);
    playback_close(&playback);
    return written;
}

static bool columns_are_values(struct playback *playback, const char *header)
{
    struct problems *problems = playback->reader.problems;
    struct inputs inputs = {.problems = problems};
    const struct source *source = source_of_text(&inputs, "", header);
    struct csv csv = {0};
    bool all = source && csv_open(&csv, source, problems);
    for (size_t i = 1; all && i < csv.header.cells.count; i++)
        all = playback_compile(playback, "", csv_plain_text(csv.header.cells.items[i].text));
    csv_close(&csv);
    arena_free(&inputs.arena);
    return all;
}

bool export_finds_own_values(const struct export_job *job)
{
    char *header = text_file_first_line(job->output);
    bool own = header && strncmp(header, "time,", strlen("time,")) == 0;
    if (own) {
        struct playback playback;
        struct problems ignored = {0};
        own =
            playback_open(&playback, job->input, &ignored) && columns_are_values(&playback, header);
        playback_close(&playback);
    }
    free(header);
    return own;
}

static bool write_sweep(struct export_job *job, struct sweep_reader *reader)
{
    struct sink sink;
    if (!sink_open(&sink, job->output, job->problems))
        return false;
    sweep_csv_add_header(&sink.text, &reader->layout);
    const struct sweep_row *row = NULL;
    while ((row = sweep_reader_next(reader)) && sink_drain(&sink) &&
           export_proceeds(job, (double)job->count / (double)reader->committed)) {
        sweep_csv_add_row(&sink.text, &reader->layout, row);
        job->count++;
    }
    return sink_close(&sink, job->count == (size_t)reader->committed);
}

bool export_sweep_csv(struct export_job *job)
{
    struct sweep_reader reader;
    bool written =
        sweep_reader_open(&reader, job->input, job->problems) && write_sweep(job, &reader);
    sweep_reader_close(&reader);
    return written;
}

#include "cli/sweep/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/files/write_set.h"
#include "io/sweep/csv_table.h"
#include "io/sweep/reader.h"
#include "io/sweep/writer.h"

enum { CSV_BUFFER_BYTES = 64 << 10 };

static bool make_temporary_file(struct sweep_outputs *outputs)
{
    const char *folder = getenv("TMPDIR");
    format_into(outputs->temporary_path, sizeof outputs->temporary_path, "%s/ohaosim-XXXXXX",
                folder && folder[0] ? folder : "/tmp");
    int descriptor = mkstemp(outputs->temporary_path);
    if (descriptor < 0)
        return problem_of_system(outputs->problems, "cannot write \"%s\": %s",
                                 outputs->temporary_path, strerror(errno));
    close(descriptor);
    return true;
}

static void close_table(struct sweep_outputs *outputs, bool filled)
{
    bool wanted = !outputs->temporary_path[0];
    bool kept = wanted && outputs->keeps_part && part_file_is_left_over(&outputs->table);
    if (wanted && filled)
        part_file_close(&outputs->table, kept ? PART_PUBLISH_OR_KEEP : PART_PUBLISH);
    else
        part_file_close(&outputs->table, kept ? PART_KEEP : PART_REMOVE);
}

bool outputs_check(const char *path, const char *csv, struct problems *problems)
{
    if (strcmp(path, "-") == 0 || (csv && strcmp(csv, "-") == 0))
        return problem_at(problems, NOWHERE,
                          "a sweep's table cannot go to standard output; name a file");
    return !csv || !write_sets_overlap(path, csv) ||
           problem_at(problems, NOWHERE,
                      "-o and --csv name the same file, or one names the other's part");
}

bool outputs_open(struct sweep_outputs *outputs, const char *path,
                  const struct arguments *arguments, struct problems *problems)
{
    const char *csv = arguments->values[OPTION_CSV];
    *outputs =
        (struct sweep_outputs){arguments, problems, path, .has_csv = csv && !path_discards(csv)};
    if (path_discards(path) && !make_temporary_file(outputs))
        return false;
    bool opened = part_file_open(
        &outputs->table, outputs->temporary_path[0] ? outputs->temporary_path : path, problems);
    if (outputs->temporary_path[0])
        unlink(outputs->temporary_path);
    outputs->keeps_part = opened && part_file_is_left_over(&outputs->table);
    if (!opened || !outputs->has_csv || part_file_open(&outputs->csv, csv, problems))
        return opened;
    close_table(outputs, false);
    return false;
}

static void write_csv(struct sweep_outputs *outputs, struct text *lines)
{
    if (lines->failed)
        problem_of_memory(outputs->problems);
    for (size_t at = 0; outputs->problems->count == 0 && at < lines->length;) {
        ssize_t written = write(outputs->csv.descriptor, lines->bytes + at, lines->length - at);
        if (written <= 0)
            part_file_fail(&outputs->csv, errno);
        at += (size_t)written;
    }
    text_truncate(lines, 0);
}

static void copy_rows(struct sweep_outputs *outputs, struct sweep_writer *writer,
                      const char *source, struct text *lines)
{
    struct sweep_reader reader;
    if (sweep_reader_open(&reader, source, outputs->problems) &&
        !layouts_match(&reader.layout, writer->layout))
        problem_at(outputs->problems, NOWHERE, "\"%s\" does not have this sweep's columns", source);
    const struct sweep_row *row = NULL;
    while (outputs->problems->count == 0 && (row = sweep_reader_next(&reader))) {
        sweep_writer_add(writer, row);
        statistics_add(&outputs->statistics, row);
        if (outputs->has_csv)
            sweep_csv_add_row(lines, writer->layout, row);
        if (lines->length > CSV_BUFFER_BYTES)
            write_csv(outputs, lines);
    }
    sweep_reader_close(&reader);
}

bool outputs_fill(struct sweep_outputs *outputs, const struct sweep_layout *layout,
                  const char *const *sources, size_t count)
{
    struct part_file successor;
    if (!statistics_init(&outputs->statistics, layout, outputs->problems) ||
        (outputs->has_csv && ftruncate(outputs->csv.descriptor, 0) != 0 &&
         !part_file_fail(&outputs->csv, errno)) ||
        !part_file_open_successor(&outputs->table, &successor))
        return false;
    struct text lines = {0};
    if (outputs->has_csv)
        sweep_csv_add_header(&lines, layout);
    struct sweep_writer writer;
    sweep_writer_open(&writer, layout, &successor);
    for (size_t i = 0; i < count && outputs->problems->count == 0; i++)
        copy_rows(outputs, &writer, sources[i], &lines);
    write_csv(outputs, &lines);
    text_free(&lines);
    if (outputs->problems->count == 0)
        statistics_finish(&outputs->statistics, sources, count, outputs->problems);
    if (sweep_writer_close(&writer))
        return part_file_succeed(&outputs->table, &successor);
    part_file_close(&successor, PART_REMOVE);
    return false;
}

/* The table is published last, so that --resume has all the rows after any failure. */
int64_t outputs_close(struct sweep_outputs *outputs, bool filled)
{
    if (outputs->has_csv)
        filled &= part_file_close(&outputs->csv, filled ? PART_PUBLISH : PART_REMOVE);
    close_table(outputs, filled);
    if (filled && outputs->problems->count == 0)
        statistics_show(&outputs->statistics, "output", outputs->path, outputs->arguments,
                        outputs->problems);
    statistics_free(&outputs->statistics);
    return outputs->statistics.failed;
}

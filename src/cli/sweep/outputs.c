#include "cli/sweep/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/files/write_set.h"
#include "io/sweep/csv_table.h"
#include "io/sweep/reader.h"
#include "io/sweep/writer.h"

enum { SHEET_BUFFER_BYTES = 64 << 10 };

static bool preload_source(struct outputs *outputs)
{
    const char *folder = getenv("TMPDIR");
    format_into(outputs->stand_in, sizeof outputs->stand_in, "%s/ohaosim-XXXXXX",
                folder && folder[0] ? folder : "/tmp");
    int descriptor = mkstemp(outputs->stand_in);
    if (descriptor < 0)
        return problem_of_system(outputs->problems, "cannot write \"%s\": %s", outputs->stand_in,
                                 strerror(errno));
    close(descriptor);
    return true;
}

static void close_table(struct outputs *outputs, bool filled)
{
    bool wanted = !outputs->stand_in[0];
    bool kept = wanted && outputs->keeps_part && part_file_is_left_over(&outputs->table);
    if (wanted && filled)
        part_file_close(&outputs->table, kept ? PART_PUBLISH_OR_KEEP : PART_PUBLISH);
    else
        part_file_close(&outputs->table, kept ? PART_KEEP : PART_REMOVE);
}

bool outputs_check(const char *path, const char *sheet, struct problems *problems)
{
    if (strcmp(path, "-") == 0 || (sheet && strcmp(sheet, "-") == 0))
        return problem_at(problems, NOWHERE,
                          "a sweep's table cannot go to standard output; name a file");
    return !sheet || !write_sets_overlap(path, sheet) ||
           problem_at(problems, NOWHERE,
                      "-o and --csv name the same file, or one names the other's part");
}

bool outputs_open(struct outputs *outputs, const char *path, const struct arguments *arguments,
                  struct problems *problems)
{
    const char *sheet = arguments->values[OPTION_CSV];
    *outputs =
        (struct outputs){arguments, problems, path, .has_sheet = sheet && !path_discards(sheet)};
    if (path_discards(path) && !preload_source(outputs))
        return false;
    bool opened =
        part_file_open(&outputs->table, outputs->stand_in[0] ? outputs->stand_in : path, problems);
    if (outputs->stand_in[0])
        unlink(outputs->stand_in);
    outputs->keeps_part = opened && part_file_is_left_over(&outputs->table);
    if (!opened || !outputs->has_sheet || part_file_open(&outputs->sheet, sheet, problems))
        return opened;
    close_table(outputs, false);
    return false;
}

static void write_sheet(struct outputs *outputs, struct text *lines)
{
    if (lines->failed)
        problem_of_memory(outputs->problems);
    for (size_t at = 0; outputs->problems->count == 0 && at < lines->length;) {
        ssize_t written = write(outputs->sheet.descriptor, lines->bytes + at, lines->length - at);
        if (written <= 0)
            part_file_fail(&outputs->sheet, errno);
        at += (size_t)written;
    }
    text_truncate(lines, 0);
}

static void copy_rows(struct outputs *outputs, struct sweep_writer *writer, const char *source,
                      struct text *lines)
{
    struct sweep_reader reader;
    if (sweep_reader_open(&reader, source, outputs->problems) &&
        !layouts_match(&reader.layout, writer->layout))
        problem_at(outputs->problems, NOWHERE, "\"%s\" does not have this sweep's columns", source);
    const struct sweep_row *row = NULL;
    while (outputs->problems->count == 0 && (row = sweep_reader_next(&reader))) {
        sweep_writer_add(writer, row);
        tally_add(&outputs->tally, row);
        if (outputs->has_sheet)
            sweep_csv_add_row(lines, writer->layout, row);
        if (lines->length > SHEET_BUFFER_BYTES)
            write_sheet(outputs, lines);
    }
    sweep_reader_close(&reader);
}

bool outputs_fill(struct outputs *outputs, const struct sweep_layout *layout,
                  const char *const *sources, size_t count)
{
    struct part_file successor;
    if (!tally_start(&outputs->tally, layout, outputs->problems) ||
        (outputs->has_sheet && ftruncate(outputs->sheet.descriptor, 0) != 0 &&
         !part_file_fail(&outputs->sheet, errno)) ||
        !part_file_open_successor(&outputs->table, &successor))
        return false;
    struct text lines = {0};
    if (outputs->has_sheet)
        sweep_csv_add_header(&lines, layout);
    struct sweep_writer writer;
    sweep_writer_open(&writer, layout, &successor);
    for (size_t i = 0; i < count && outputs->problems->count == 0; i++)
        copy_rows(outputs, &writer, sources[i], &lines);
    write_sheet(outputs, &lines);
    text_free(&lines);
    if (sweep_writer_close(&writer))
        return part_file_succeed(&outputs->table, &successor);
    part_file_close(&successor, PART_REMOVE);
    return false;
}

/* The table goes last: until then, --resume has all the rows. */
int64_t outputs_close(struct outputs *outputs, bool filled)
{
    if (outputs->has_sheet)
        filled &= part_file_close(&outputs->sheet, filled ? PART_PUBLISH : PART_REMOVE);
    close_table(outputs, filled);
    if (filled && outputs->problems->count == 0)
        tally_show(&outputs->tally, "output", outputs->path, outputs->arguments, outputs->problems);
    tally_free(&outputs->tally);
    return outputs->tally.failed;
}

#include "io/result/tear_reader.h"

enum { BLOCK_ROWS = 4096 };
enum { TICK, BODY, SPRING, TIME, ENERGY, COLUMN_COUNT };

bool tear_reader_open(struct tear_reader *tears, struct run_reader *reader)
{
    *tears = (struct tear_reader){0};
    const int64_t *count = run_has_dataset(reader, "/tears")
                               ? run_read(reader, "/tears/committed_rows", H5_INTEGER, &(size_t){1})
                               : NULL;
    if (!count)
        return false;
    size_t rows = (size_t)*count;
    *tears = (struct tear_reader){{
        [TICK] = {reader, "/tears/tick", H5_INTEGER, 1, rows, BLOCK_ROWS},
        [BODY] = {reader, "/tears/body", H5_TEXT, 1, rows, BLOCK_ROWS},
        [SPRING] = {reader, "/tears/spring", H5_INTEGER, 1, rows, BLOCK_ROWS},
        [TIME] = {reader, "/tears/time", H5_REAL, 1, rows, BLOCK_ROWS},
        [ENERGY] = {reader, "/tears/energy", H5_REAL, 1, rows, BLOCK_ROWS},
    }};
    return true;
}

void tear_reader_close(struct tear_reader *tears)
{
    cursor_close(&tears->columns[BODY]);
}

bool tear_reader_row(struct tear_reader *tears, size_t index, int64_t tick, struct tear_row *row)
{
    const void *cells[COLUMN_COUNT];
    for (int i = 0; i < COLUMN_COUNT; i++) {
        cells[i] = index < tears->columns[i].rows ? cursor_row(&tears->columns[i], index) : NULL;
        if (!cells[i])
            return false;
    }
    *row = (struct tear_row){*(const char *const *)cells[BODY], *(const int64_t *)cells[SPRING],
                             *(const double *)cells[TIME], *(const double *)cells[ENERGY]};
    return *(const int64_t *)cells[TICK] <= tick;
}

/* The rows of a killed run may be ahead of its frames. */
bool run_sum_tears(struct run_reader *reader, struct tear_totals *totals)
{
    *totals = (struct tear_totals){0};
    struct tear_reader tears;
    if (reader->frame_count == 0 || !tear_reader_open(&tears, reader))
        return false;
    struct name_index groups = {0};
    for (size_t i = 0; i < reader->soft_count; i++) {
        reader->softs[i].torn = 0;
        if (!names_set(&groups, &reader->arena, reader->softs[i].name, (uint32_t)i))
            run_reader_fail(reader, "/tears");
    }
    const int64_t *last = run_read_frame(reader, "/tick", H5_INTEGER, reader->frame_count - 1, 1);
    struct tear_row row;
    while (last && tear_reader_row(&tears, totals->count, *last, &row)) {
        tear_totals_add(totals, row.time, row.energy);
        uint32_t group = names_find(&groups, row.body);
        if (group != NO_INDEX)
            reader->softs[group].torn++;
    }
    tear_reader_close(&tears);
    return true;
}

/* Tables in a checkpoint. */
#include "io/result/table.h"
#include "support.h"
#include "tape.h"

/* A table is flushed as it fills, so the row after a full buffer would be written past its end. */
TEST_ROWS(a_buffer_is_restored_only_with_room_for_a_row, 6)
{
    struct table saved = {.block = 99, .buffered = (size_t)row}, restored = {.block = 4};
    struct arena arena = {0};
    struct tape tape = {.arena = &arena};
    table_archive(&saved, tape_record(&tape));
    table_archive(&restored, tape_play(&tape, tape.bytes.items, tape.bytes.count));
    arena_free(&arena);
    ck_assert_int_eq(tape.archive.failed, row >= 4);
}

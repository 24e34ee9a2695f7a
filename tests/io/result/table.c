/* Tables in a checkpoint. */
#include "io/result/table.h"
#include "support.h"
#include "tape.h"

/* A table is flushed as it fills, so the row after a full buffer would be written past its end. */
TEST_ROWS(a_buffer_is_restored_only_with_room_for_a_row, 6)
{
    struct table saved = {.block = 99, .buffered = (size_t)row}, restored = {.block = 4};
    struct tape tape = {.archive.move = tape_move};
    table_archive(&saved, &tape.archive);
    tape.archive = (struct archive){tape_move, true, tape.bytes.length};
    table_archive(&restored, &tape.archive);
    text_free(&tape.bytes);
    ck_assert_int_eq(tape.archive.failed, row >= 4);
}

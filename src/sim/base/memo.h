/* Memoisation, so that the copies of a repeated entry share one result. The arena owns the
 * labels and the records. */
#ifndef OHAOSIM_SIM_BASE_MEMO_H
#define OHAOSIM_SIM_BASE_MEMO_H

#include "sim/base/names.h"
#include "sim/base/text.h"

/* Zeroed, it is empty. */
struct memo {
    struct name_index labels;
    struct list records;
};

/* The record of `size` bytes under a label, which must spell out all that the record depends on.
 * It is zeroed when it is first asked for. NULL when memory ran out. */
void *memo_record(struct memo *memo, struct arena *arena, size_t size, const char *format, ...)
    PRINTF_LIKE(4, 5);

#endif

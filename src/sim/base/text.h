/* String building. A `struct text` owns its bytes until text_free. */
#ifndef OHAOSIM_SIM_BASE_TEXT_H
#define OHAOSIM_SIM_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A string that grows on the heap. Zeroed, it is empty. After a failed allocation `failed` stays
 * set and appending does nothing, so a writer checks once, at the end. */
struct text {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* The shortest decimal that reads back as exactly this finite number. */
void text_add_number(struct text *text, double number);

/* Never NULL. */
const char *text_string(const struct text *text);

void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

/* snprintf for messages: one that is too long is cut between UTF-8 characters. */
void format_into(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
void format_list_into(char *buffer, size_t size, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

/* Whether the `length` bytes at `span` are exactly `word`. */
bool span_is(const char *span, size_t length, const char *word);

static inline bool utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

#endif

/* Checking and converting encodings, whatever the locale. */
#ifndef OHAOSIM_IO_BASE_UNICODE_H
#define OHAOSIM_IO_BASE_UNICODE_H

#include "sim/base/text.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* The size of the valid character, other than NUL, that starts a terminated string; or 0. */
size_t utf8_character_size(const char *text);

/* How many of a terminated string's `length` bytes are such characters. */
size_t utf8_valid_length(const char *text, size_t length);

/* False if the bytes do not look like UTF-16. What cannot be converted ends the result with a byte
 * that is not UTF-8. */
bool utf16_to_utf8(const char *bytes, size_t length, struct text *result);

/* For the end of a message: names the first character in these bytes that a word processor or an
 * input method has put in place of an ASCII one. Empty if there is none. */
const char *lookalike_hint(const char *text, size_t length);

#endif

/* Writing JSON as a stream. cJSON would need a whole tree, and its printing changes doubles.
 *
 * Each function takes the member's key, or NULL inside an array and at the top. */
#ifndef OHAOSIM_IO_BASE_JSON_WRITER_H
#define OHAOSIM_IO_BASE_JSON_WRITER_H

#include <stdint.h>

#include "sim/base/text.h"

/* Zeroed, it writes all on one line. The caller checks `text.failed`, and frees the text. */
struct json {
    struct text text;
    unsigned lined_depth; /* down to this depth, each member has a line of its own */
    unsigned depth;
    bool has_member;
};

/* The bracket is '{' or '['; and '}' or ']'. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_string(struct json *json, const char *key, const char *string);

/* To the last bit. What is not finite is null. */
void json_number(struct json *json, const char *key, double number);
void json_numbers(struct json *json, const char *key, const double *numbers, size_t count);
void json_integer(struct json *json, const char *key, int64_t number);
void json_bool(struct json *json, const char *key, bool value);

/* As 16 hexadecimal digits, since a JSON number holds only 53 bits. */
void json_hash(struct json *json, const char *key, uint64_t hash);

/* Text that is JSON already. */
void json_raw(struct json *json, const char *key, const char *value);

#endif

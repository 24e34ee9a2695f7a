#include "io/base/json_writer.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "io/base/unicode.h"

static void add_quoted(struct text *text, const char *string)
{
    text_add(text, "\"");
    while (*string) {
        size_t size = utf8_character_size(string);
        if (size == 0) /* as in a path, which is any bytes */
            text_add(text, "\\ufffd");
        else if (*string == '\n')
            text_add(text, "\\n");
        else if ((unsigned char)*string < ' ')
            text_format(text, "\\u%04x", (unsigned)*string);
        else if (*string == '"' || *string == '\\')
            text_format(text, "\\%c", *string);
        else
            text_append(text, string, size);
        string += size ? size : 1;
    }
    text_add(text, "\"");
}

static void break_line(struct json *json)
{
    text_format(&json->text, "\n%*s", (int)(2 * json->depth), "");
}

static void begin_member(struct json *json, const char *key)
{
    bool lined = json->depth > 0 && json->depth <= json->lined_depth;
    if (json->has_member)
        text_add(&json->text, lined ? "," : ", ");
    if (lined)
        break_line(json);
    if (key) {
        add_quoted(&json->text, key);
        text_add(&json->text, ": ");
    }
    json->has_member = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    begin_member(json, key);
    text_append(&json->text, &bracket, 1);
    json->depth++;
    json->has_member = false;
}

void json_close(struct json *json, char bracket)
{
    assert(json->depth > 0);
    if (json->depth-- <= json->lined_depth && json->has_member)
        break_line(json);
    text_append(&json->text, &bracket, 1);
    json->has_member = true;
}

void json_string(struct json *json, const char *key, const char *string)
{
    begin_member(json, key);
    add_quoted(&json->text, string);
}

void json_raw(struct json *json, const char *key, const char *value)
{
    begin_member(json, key);
    text_add(&json->text, value);
}

void json_number(struct json *json, const char *key, double number)
{
    json_raw(json, key, isfinite(number) ? "" : "null");
    if (isfinite(number))
        text_add_number(&json->text, number);
}

void json_numbers(struct json *json, const char *key, const double *numbers, size_t count)
{
    unsigned lined_depth = json->lined_depth;
    json_open(json, key, '[');
    json->lined_depth = 0;
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, numbers[i]);
    json_close(json, ']');
    json->lined_depth = lined_depth;
}

void json_integer(struct json *json, const char *key, int64_t number)
{
    begin_member(json, key);
    text_format(&json->text, "%" PRId64, number);
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_raw(json, key, value ? "true" : "false");
}

void json_hash(struct json *json, const char *key, uint64_t hash)
{
    begin_member(json, key);
    text_format(&json->text, "\"%016" PRIx64 "\"", hash);
}

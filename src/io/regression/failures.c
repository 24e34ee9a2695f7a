#include "io/regression/failures.h"

#include <math.h>
#include <string.h>

enum { MESSAGE_SIZE = 2048 };

struct failure failure_of(const char *kind, const char *quantity)
{
    return (struct failure){
        .kind = kind, .quantity = quantity, .tick = NO_TICK, .time = NAN, .difference = NAN};
}

static const char *keep(struct failures *failures, const char *text)
{
    return text ? arena_copy_text(&failures->arena, text, strlen(text)) : NULL;
}

void failures_add(struct failures *failures, struct failure failure, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(message, sizeof message, format, arguments);
    va_end(arguments);
    failure.message = keep(failures, message);
    failure.quantity = keep(failures, failure.quantity);
    failure.body = keep(failures, failure.body);
    struct failure *kept = arena_copy(&failures->arena, &failure, 1, sizeof failure);
    if (!failures->arena.failed)
        list_append(&failures->list, &failures->arena, kept);
}

void failure_report(struct json *json, const char *key, const struct failure *failure)
{
    json_open(json, key, '{');
    json_string(json, "kind", failure->kind);
    if (failure->tick != NO_TICK)
        json_integer(json, "tick", failure->tick);
    if (!isnan(failure->time))
        json_number(json, "time", failure->time);
    if (failure->body)
        json_string(json, "body", failure->body);
    if (failure->quantity)
        json_string(json, "quantity", failure->quantity);
    if (!isnan(failure->difference))
        json_number(json, "difference", failure->difference);
    json_string(json, "message", failure->message);
    json_close(json, '}');
}

void failures_report(struct json *json, const char *key, const struct failures *failures)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < failures->list.count; i++)
        failure_report(json, NULL, failures->list.items[i]);
    json_close(json, ']');
}

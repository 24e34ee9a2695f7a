/* Errors as values. */
#include <stdlib.h>
#include <string.h>

#include "lib/handles.h"

struct ohaosim_error {
    ohaosim_code code;
    const char *message; /* which follows it in memory */
};

static const ohaosim_error lack_of_memory = {OHAOSIM_SYSTEM, "out of memory"};

ohaosim_error *error_of_memory(void)
{
    return (ohaosim_error *)&lack_of_memory;
}

static ohaosim_error *error_with(ohaosim_code code, const char *message)
{
    size_t size = strlen(message) + 1;
    ohaosim_error *error = malloc(sizeof *error + size);
    if (!error)
        return error_of_memory();
    *error = (ohaosim_error){code, memcpy(error + 1, message, size)};
    return error;
}

ohaosim_error *error_new(ohaosim_code code, const char *format, ...)
{
    char message[FINDING_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_with(code, message);
}

ohaosim_error *error_of_problems(ohaosim_code code, const struct problems *problems)
{
    struct text text = {0};
    problems_render(&text, problems);
    text_truncate(&text, text.length - (text.length > 0)); /* the last line break */
    ohaosim_error *error =
        text.failed ? error_of_memory()
                    : error_with(problems->of_system ? OHAOSIM_SYSTEM : code, text_string(&text));
    text_free(&text);
    return error;
}

ohaosim_code ohaosim_error_code(const ohaosim_error *error)
{
    return error->code;
}

const char *ohaosim_error_message(const ohaosim_error *error)
{
    return error->message;
}

void ohaosim_error_free(ohaosim_error *error)
{
    if (error != &lack_of_memory)
        free(error);
}

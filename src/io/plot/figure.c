#include "io/plot/figure.h"

#include <string.h>

const char *figure_text(struct figure *figure, const char *format, ...)
{
    char buffer[1024];
    va_list arguments;
    va_start(arguments, format);
    format_list_into(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    const char *text = arena_copy_text(&figure->arena, buffer, strlen(buffer));
    return text ? text : "";
}

void *figure_append(struct figure *figure, struct list *list, const void *item, size_t size)
{
    void *copy = arena_copy(&figure->arena, item, 1, size);
    return copy && list_append(list, &figure->arena, copy) ? copy : NULL;
}

void figure_remark(struct figure *figure, const char *text)
{
    FIGURE_ADD(figure, figure->remarks, struct remark, "", text, COLOUR_MUTED);
}

struct pen pen_numbered(enum stroke stroke, size_t index)
{
    return (struct pen){stroke, palette_colour(index), index / PALETTE_SIZE % DASH_COUNT};
}

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#include "io/plot/typesetter.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pango/pangocairo.h>
#include <stdlib.h>
#include <string.h>

#include "io/headroom.h"
#include "io/unicode.h"

#define PANGO_LIBRARY "libpangocairo-1.0.so.0"

#define PANGO_FUNCTIONS(X)                                                                         \
    X(g_object_unref)                                                                              \
    X(pango_cairo_context_set_font_options)                                                        \
    X(pango_cairo_create_layout)                                                                   \
    X(pango_cairo_show_layout)                                                                     \
    X(pango_context_set_round_glyph_positions)                                                     \
    X(pango_font_description_free)                                                                 \
    X(pango_font_description_from_string)                                                          \
    X(pango_layout_get_context)                                                                    \
    X(pango_layout_get_baseline)                                                                   \
    X(pango_layout_get_extents)                                                                    \
    X(pango_layout_set_auto_dir)                                                                   \
    X(pango_layout_set_ellipsize)                                                                  \
    X(pango_layout_set_font_description)                                                           \
    X(pango_layout_set_single_paragraph_mode)                                                      \
    X(pango_layout_set_text)                                                                       \
    X(pango_layout_set_width)

struct typesetter {
    cairo_t *cairo;
    PangoLayout *layout;
#define DECLARE(name) __typeof__(name) *(name);
    PANGO_FUNCTIONS(DECLARE)
};

/* The library stays: GLib cannot be unloaded. */
static bool load_pango(struct typesetter *typesetter)
{
#ifdef M_ARENA_MAX
    /* Each of Pango's threads would set aside 64 MiB, out of the headroom of the next. */
    (void)mallopt(M_ARENA_MAX, 1);
#endif
    void *library = dlopen(PANGO_LIBRARY, RTLD_LAZY);
    bool found = library;
#define FIND(name) found = found && (typesetter->name = dlsym(library, #name));
    PANGO_FUNCTIONS(FIND)
    return found;
}

struct typesetter *typesetter_create(cairo_t *cairo, struct problems *problems)
{
    /* Most of what it needs, it takes once: its libraries, its threads and the list of fonts. */
    bool loaded = dlopen(PANGO_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    struct typesetter *typesetter = has_headroom(loaded ? HEADROOM_PANGO / 4 : HEADROOM_PANGO)
                                        ? calloc(1, sizeof *typesetter)
                                        : NULL;
    if (!typesetter) {
        problem_of_memory(problems);
        return NULL;
    }
    if (!load_pango(typesetter)) {
        problem_of_system(problems, "plot needs Pango for its text: %s", dlerror());
        free(typesetter);
        return NULL;
    }
    typesetter->cairo = cairo;
    typesetter->layout = typesetter->pango_cairo_create_layout(cairo);
    typesetter->pango_layout_set_auto_dir(typesetter->layout, false);
    typesetter->pango_layout_set_ellipsize(typesetter->layout, PANGO_ELLIPSIZE_END);
    typesetter->pango_layout_set_single_paragraph_mode(typesetter->layout, true);

    /* Text that is not fitted to pixels has the same width in every format. */
    PangoContext *context = typesetter->pango_layout_get_context(typesetter->layout);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    typesetter->pango_cairo_context_set_font_options(context, options);
    typesetter->pango_context_set_round_glyph_positions(context, false);
    cairo_font_options_destroy(options);
    return typesetter;
}

void typesetter_destroy(struct typesetter *typesetter)
{
    if (typesetter)
        typesetter->g_object_unref(typesetter->layout);
    free(typesetter);
}

double typesetter_set(struct typesetter *typesetter, const char *text, double size, bool bold,
                      double room)
{
    char name[64], line[1024];
    format_into(name, sizeof name, "DejaVu Sans,sans-serif %s %.2fpx", bold ? "Bold" : "", size);
    PangoFontDescription *font = typesetter->pango_font_description_from_string(name);
    typesetter->pango_layout_set_font_description(typesetter->layout, font);
    typesetter->pango_font_description_free(font);

    /* A file's name may hold any bytes. */
    format_into(line, sizeof line, "%s", text);
    for (char *at = line; *at; at += utf8_character_size(at))
        if (!utf8_character_size(at) || (unsigned char)*at < ' ')
            *at = '?';
    typesetter->pango_layout_set_text(typesetter->layout, line, -1);
    typesetter->pango_layout_set_width(typesetter->layout,
                                       room > 0 ? (int)(room * PANGO_SCALE) : -1);
    PangoRectangle extents;
    typesetter->pango_layout_get_extents(typesetter->layout, NULL, &extents);
    return (double)extents.width / PANGO_SCALE;
}

void typesetter_show(struct typesetter *typesetter, double x, double y)
{
    double baseline = typesetter->pango_layout_get_baseline(typesetter->layout);
    cairo_move_to(typesetter->cairo, x, y - baseline / PANGO_SCALE);
    typesetter->pango_cairo_show_layout(typesetter->cairo, typesetter->layout);
    cairo_new_path(typesetter->cairo);
}

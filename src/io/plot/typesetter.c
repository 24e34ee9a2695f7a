#include "io/plot/typesetter.h"

#include <pango/pangocairo.h>
#include <stdlib.h>
#include <string.h>

#include "io/base/unicode.h"

struct typesetter {
    cairo_t *cairo;
    PangoLayout *layout;
};

struct typesetter *typesetter_create(cairo_t *cairo, struct problems *problems)
{
    struct typesetter *typesetter = calloc(1, sizeof *typesetter);
    if (!typesetter) {
        problem_of_memory(problems);
        return NULL;
    }
    typesetter->cairo = cairo;
    typesetter->layout = pango_cairo_create_layout(cairo);
    pango_layout_set_auto_dir(typesetter->layout, false);
    pango_layout_set_ellipsize(typesetter->layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_single_paragraph_mode(typesetter->layout, true);

    /* Text that is not fitted to pixels has the same width in every format. */
    PangoContext *context = pango_layout_get_context(typesetter->layout);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    pango_context_set_round_glyph_positions(context, false);
    cairo_font_options_destroy(options);
    return typesetter;
}

void typesetter_destroy(struct typesetter *typesetter)
{
    if (typesetter)
        g_object_unref(typesetter->layout);
    free(typesetter);
}

double typesetter_set(struct typesetter *typesetter, const char *text, double size, bool bold,
                      double room)
{
    char name[64], line[1024];
    format_into(name, sizeof name, "DejaVu Sans,sans-serif %s %.2fpx", bold ? "Bold" : "", size);
    PangoFontDescription *font = pango_font_description_from_string(name);
    pango_layout_set_font_description(typesetter->layout, font);
    pango_font_description_free(font);

    /* A file's name may hold any bytes. */
    format_into(line, sizeof line, "%s", text);
    for (char *at = line; *at; at += utf8_character_size(at))
        if (!utf8_character_size(at) || (unsigned char)*at < ' ')
            *at = '?';
    pango_layout_set_text(typesetter->layout, line, -1);
    pango_layout_set_width(typesetter->layout, room > 0 ? (int)(room * PANGO_SCALE) : -1);
    PangoRectangle extents;
    pango_layout_get_extents(typesetter->layout, NULL, &extents);
    return (double)extents.width / PANGO_SCALE;
}

void typesetter_show(struct typesetter *typesetter, double x, double y)
{
    double baseline = pango_layout_get_baseline(typesetter->layout);
    cairo_move_to(typesetter->cairo, x, y - baseline / PANGO_SCALE);
    pango_cairo_show_layout(typesetter->cairo, typesetter->layout);
    cairo_new_path(typesetter->cairo);
}

#include "io/plot/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/files/text_file.h"
#include "io/plot/typesetter.h"

enum format { FORMAT_PNG, FORMAT_SVG, FORMAT_PDF, FORMAT_UNKNOWN };

static enum format format_of(const char *path)
{
    static const char *const extensions[] = {".png", ".svg", ".pdf"};
    if (!path)
        return FORMAT_PNG;
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0)
            return (enum format)i;
    return FORMAT_UNKNOWN;
}

bool canvas_check_path(const char *path, struct problems *problems)
{
    return format_of(path) != FORMAT_UNKNOWN ||
           problem_at(problems, NOWHERE,
                      "a picture's name ends in .png, .svg or .pdf, and \"%s\" does not", path);
}

static cairo_status_t keep_bytes(void *closure, const unsigned char *bytes, unsigned length)
{
    struct text *text = closure;
    text_append(text, (const char *)bytes, length);
    return text->failed ? CAIRO_STATUS_NO_MEMORY : CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *create_surface(struct canvas *canvas)
{
    double width = canvas->width, height = canvas->height;
    cairo_surface_t *surface = NULL;
    switch (format_of(canvas->path)) {
    case FORMAT_SVG:
        return cairo_svg_surface_create_for_stream(keep_bytes, &canvas->bytes, width, height);
    case FORMAT_PDF:
        surface = cairo_pdf_surface_create_for_stream(keep_bytes, &canvas->bytes, width, height);
        /* Without a date, the same picture is the same bytes. */
        cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
        return surface;
    default:
        return cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(width * PIXELS_PER_POINT),
                                          (int)lround(height * PIXELS_PER_POINT));
    }
}

bool canvas_open(struct canvas *canvas, const char *path, double width, double height,
                 struct problems *problems)
{
    *canvas = (struct canvas){.width = width, .height = height, .path = path};
    if (!canvas_check_path(path, problems))
        return false;
    cairo_surface_t *surface = create_surface(canvas);
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    if (format_of(path) == FORMAT_PNG)
        cairo_scale(canvas->cairo, PIXELS_PER_POINT, PIXELS_PER_POINT);
    canvas_set_colour(canvas, COLOUR_PAPER);
    cairo_paint(canvas->cairo);
    canvas_set_colour(canvas, COLOUR_INK);
    cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);

    canvas->typesetter = typesetter_create(canvas->cairo, problems);
    if (canvas->typesetter)
        return true;
    canvas_discard(canvas);
    return false;
}

bool canvas_close(struct canvas *canvas, struct problems *problems)
{
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    cairo_status_t status = cairo_status(canvas->cairo);
    if (!status && !problems->count && format_of(canvas->path) == FORMAT_PNG)
        status = cairo_surface_write_to_png_stream(surface, keep_bytes, &canvas->bytes);
    cairo_surface_finish(surface);
    if (!status)
        status = cairo_surface_status(surface);
    if (status && !problems->count)
        problem_of_system(problems, "cannot draw \"%s\": %s", canvas->path,
                          cairo_status_to_string(status));
    bool written = !problems->count && text_file_write(canvas->path, &canvas->bytes, problems);
    canvas_discard(canvas);
    return written;
}

void canvas_discard(struct canvas *canvas)
{
    cairo_surface_finish(cairo_get_target(canvas->cairo));
    typesetter_destroy(canvas->typesetter);
    cairo_destroy(canvas->cairo);
    text_free(&canvas->bytes);
}

static struct colour colour_of(unsigned hex)
{
    return (struct colour){(hex >> 16) / 255.0, (hex >> 8 & 0xff) / 255.0, (hex & 0xff) / 255.0};
}

/* Okabe and Ito's colours for colour-blind readers, with a grey for their yellow, which is too
 * pale for a line. */
struct colour palette_colour(size_t index)
{
    static const unsigned colours[PALETTE_SIZE] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                   0x56b4e9, 0xd55e00, 0x555555};
    return colour_of(colours[index % PALETTE_SIZE]);
}

/* Nine even samples of van der Walt and Smith's viridis. */
struct colour palette_ramp(double share)
{
    static const unsigned colours[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                       0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    size_t spans = COUNT_OF(colours) - 1;
    double place = fmin(fmax(share, 0), 1) * (double)spans;
    size_t below = (size_t)fmin(place, (double)(spans - 1));
    return colour_mix(colour_of(colours[below]), colour_of(colours[below + 1]),
                      place - (double)below);
}

struct colour colour_mix(struct colour from, struct colour to, double share)
{
    return (struct colour){from.red + (to.red - from.red) * share,
                           from.green + (to.green - from.green) * share,
                           from.blue + (to.blue - from.blue) * share};
}

void canvas_set_colour(struct canvas *canvas, struct colour colour)
{
    cairo_set_source_rgb(canvas->cairo, colour.red, colour.green, colour.blue);
}

double canvas_text_width(struct canvas *canvas, const char *text, struct lettering lettering)
{
    return typesetter_set(canvas->typesetter, text, lettering.size, lettering.bold, lettering.room);
}

double canvas_text(struct canvas *canvas, double x, double y, const char *text,
                   struct lettering lettering)
{
    const double half_a_capital = 0.36; /* of the size */
    double width = canvas_text_width(canvas, text, lettering);
    cairo_save(canvas->cairo);
    cairo_translate(canvas->cairo, x, y);
    if (lettering.upwards)
        cairo_rotate(canvas->cairo, -M_PI_2);
    typesetter_show(canvas->typesetter, -lettering.align * width, half_a_capital * lettering.size);
    cairo_restore(canvas->cairo);
    return width;
}

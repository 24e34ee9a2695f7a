#include "io/plot/gif.h"

#include <errno.h>
#include <gif_lib.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { UNCHANGED = MAX_QUANTISED }; /* the transparent index */

struct rectangle {
    int left, top, right, bottom; /* inclusive */
};

bool path_names_gif(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".gif") == 0;
}

static int keep_bytes(GifFileType *encoder, const GifByteType *bytes, int length)
{
    struct text *text = encoder->UserData;
    text_append(text, (const char *)bytes, (size_t)length);
    return text->failed ? 0 : length;
}

static bool flush(struct gif *gif)
{
    if (gif->bytes.failed)
        return problem_of_memory(gif->problems);
    for (size_t done = 0; gif->has_file && done < gif->bytes.length;) {
        ssize_t count =
            write(gif->file.descriptor, gif->bytes.bytes + done, gif->bytes.length - done);
        if (count <= 0)
            return part_file_fail(&gif->file, errno);
        done += (size_t)count;
    }
    text_truncate(&gif->bytes, 0);
    return true;
}

/* A body may be seen only between the samples, so each body's colour, lit and shaded, is counted
 * once beforehand. */
static void sample_palette(struct gif *gif)
{
    enum { SHADES = 4 };
    for (size_t i = 0; i < PALETTE_SIZE; i++)
        for (int shade = 0; shade < SHADES; shade++) {
            struct colour colour = colour_mix(colour_mix(palette_colour(i), COLOUR_PAPER, 0.15),
                                              (struct colour){0}, 0.15 * shade);
            uint32_t pixel = (uint32_t)(colour.red * 255) << 16 |
                             (uint32_t)(colour.green * 255) << 8 | (uint32_t)(colour.blue * 255);
            quantiser_count(&gif->quantiser, &pixel, 1);
        }
}

bool gif_open(struct gif *gif, const char *path, double fps, struct problems *problems)
{
    *gif = (struct gif){problems, .fps = fps};
    gif->encoder = EGifOpen(&gif->bytes, keep_bytes, &(int){0});
    if (!gif->encoder || !quantiser_create(&gif->quantiser, &gif->arena))
        return problem_of_memory(problems);
    sample_palette(gif);
    if (path_discards(path))
        return true;
    gif->has_file = part_file_open(&gif->file, path, problems);
    /* A killed writer may have left a longer part. */
    return gif->has_file &&
           (ftruncate(gif->file.descriptor, 0) == 0 || part_file_fail(&gif->file, errno));
}

/* At four bytes to a pixel, cairo leaves no gap between the rows. */
static const uint32_t *pixels_of(struct gif *gif, const struct canvas *canvas)
{
    cairo_surface_t *image = cairo_get_target(canvas->cairo);
    cairo_surface_flush(image);
    gif->width = cairo_image_surface_get_width(image);
    gif->height = cairo_image_surface_get_height(image);
    return cairo_status(canvas->cairo) ? NULL
                                       : (const uint32_t *)cairo_image_surface_get_data(image);
}

static size_t pixel_count(const struct gif *gif)
{
    return (size_t)gif->width * (size_t)gif->height;
}

void gif_sample(struct gif *gif, const struct canvas *canvas)
{
    const uint32_t *pixels = pixels_of(gif, canvas);
    if (pixels)
        quantiser_count(&gif->quantiser, pixels, pixel_count(gif));
}

static bool put_header(struct gif *gif)
{
    static const char application[] = "NETSCAPE2.0";
    static const GifByteType for_ever[] = {1, 0, 0};
    gif->shown = ARENA_NEW(&gif->arena, uint8_t, pixel_count(gif));
    gif->next = ARENA_NEW(&gif->arena, uint8_t, pixel_count(gif));
    if (!gif->shown || !gif->next || !quantiser_choose(&gif->quantiser, &gif->arena))
        return false;
    memset(gif->shown, UNCHANGED, pixel_count(gif));
    GifColorType colours[UNCHANGED + 1] = {0};
    for (int i = 0; i < gif->quantiser.count; i++) {
        const uint8_t *colour = gif->quantiser.colours[i];
        colours[i] = (GifColorType){colour[0], colour[1], colour[2]};
    }
    ColorMapObject map = {.ColorCount = UNCHANGED + 1, .BitsPerPixel = 8, .Colors = colours};
    EGifSetGifVersion(gif->encoder, true);
    return EGifPutScreenDesc(gif->encoder, gif->width, gif->height, 8, 0, &map) &&
           EGifPutExtensionLeader(gif->encoder, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif->encoder, sizeof application - 1, application) &&
           EGifPutExtensionBlock(gif->encoder, sizeof for_ever, for_ever) &&
           EGifPutExtensionTrailer(gif->encoder);
}

/* Leaves the pixels that change in `next`, and returns their bounds: one pixel, if none does. */
static struct rectangle find_changes(struct gif *gif, const uint32_t *pixels)
{
    struct rectangle changed = {gif->width, gif->height, -1, -1};
    size_t at = 0;
    for (int y = 0; y < gif->height; y++)
        for (int x = 0; x < gif->width; x++, at++) {
            uint8_t index = at > 0 && pixels[at] == pixels[at - 1]
                                ? gif->shown[at - 1]
                                : quantiser_index(&gif->quantiser, pixels[at]);
            gif->next[at] = index == gif->shown[at] ? UNCHANGED : index;
            if (index == gif->shown[at])
                continue;
            gif->shown[at] = index;
            changed = (struct rectangle){x < changed.left ? x : changed.left,
                                         y < changed.top ? y : changed.top,
                                         x > changed.right ? x : changed.right, y};
        }
    return changed.right < 0 ? (struct rectangle){0} : changed;
}

/* The times are rounded rather than the delays, so that the error does not add up. */
static int next_delay(const struct gif *gif)
{
    double count = (double)gif->count;
    return (int)(round(100 * (count + 1) / gif->fps) - round(100 * count / gif->fps));
}

static bool put_picture(struct gif *gif, struct rectangle part)
{
    GraphicsControlBlock control = {.DisposalMode = DISPOSE_DO_NOT,
                                    .DelayTime = next_delay(gif),
                                    .TransparentColor =
                                        gif->count ? UNCHANGED : NO_TRANSPARENT_COLOR};
    GifByteType block[4];
    int length = (int)EGifGCBToExtension(&control, block), width = part.right - part.left + 1;
    bool put = EGifPutExtension(gif->encoder, GRAPHICS_EXT_FUNC_CODE, length, block) &&
               EGifPutImageDesc(gif->encoder, part.left, part.top, width,
                                part.bottom - part.top + 1, false, NULL);
    for (int y = part.top; put && y <= part.bottom; y++)
        put = EGifPutLine(gif->encoder, gif->next + (size_t)y * (size_t)gif->width + part.left,
                          width);
    return put;
}

/* giflib writes to memory here, so it fails only for lack of that. */
bool gif_add(struct gif *gif, const struct canvas *canvas)
{
    const uint32_t *pixels = pixels_of(gif, canvas);
    if (!pixels || (gif->count == 0 && !put_header(gif)) ||
        !put_picture(gif, find_changes(gif, pixels)))
        return problem_of_memory(gif->problems);
    gif->count++;
    return flush(gif);
}

bool gif_close(struct gif *gif, bool is_whole)
{
    if (gif->encoder)
        (void)EGifCloseFile(gif->encoder, &(int){0});
    bool written = is_whole && !gif->problems->count && flush(gif);
    if (gif->has_file)
        written = part_file_close(&gif->file, written ? PART_PUBLISH : PART_REMOVE) && written;
    text_free(&gif->bytes);
    arena_free(&gif->arena);
    return written;
}

#include "io/mesh/formats.h"

#include <string.h>
#include <strings.h>

#include "io/base/unicode.h"

/* The header of a binary STL file may pass for UTF-16, so text must also start as STL does. */
static bool convert_utf16(struct inputs *inputs, struct source *source, bool is_stl)
{
    struct text converted = {0};
    bool is_utf16 = utf16_to_utf8(source->text, source->length, &converted);
    const char *text = text_string(&converted), *start = text + strspn(text, UTF8_MARK " \t\r\n");
    if (is_utf16 && (!is_stl || strncasecmp(start, "solid", 5) == 0)) {
        source->text = arena_copy_text(&inputs->arena, text, converted.length);
        source->length = converted.length;
    }
    bool failed = converted.failed || !source->text;
    text_free(&converted);
    return !failed || problem_of_memory(inputs->problems);
}

/* Names and comments come in any encoding, and mean nothing here: what is not UTF-8 becomes "?", so
 * that a message can quote the line. Padding and DOS's end-of-file mark are cut off. */
static bool clean_text(struct inputs *inputs, struct source *source)
{
    if (strncmp(source->text, UTF8_MARK, strlen(UTF8_MARK)) == 0) {
        source->text += strlen(UTF8_MARK);
        source->length -= strlen(UTF8_MARK);
    }
    char *text = (char *)source->text;
    while (source->length && (text[source->length - 1] == '\0' || text[source->length - 1] == 0x1a))
        text[--source->length] = '\0';
    for (size_t at = 0;
         (at += utf8_valid_length(text + at, source->length - at)) < source->length;) {
        if (text[at] == '\0')
            return problem_at(inputs->problems, source_place_of(source, at),
                              "byte 0x00 here is not text");
        text[at] = '?';
    }
    return true;
}

bool mesh_read(struct inputs *inputs, const char *path, struct place named_at, struct arena *arena,
               struct raw_mesh *mesh)
{
    const struct source named = {.path = path};
    bool is_stl = source_has_extension(&named, ".stl");
    if (!is_stl && !source_has_extension(&named, ".obj"))
        return problem_at(inputs->problems, named_at,
                          "a mesh is read from a file that ends in .obj or .stl, not \"%s\"", path);
    struct source *source = source_read_bytes(inputs, path, named_at);
    if (!source || !convert_utf16(inputs, source, is_stl))
        return false;
    if (is_stl && stl_is_binary(source))
        return stl_parse_binary(inputs, source, arena, mesh);
    return clean_text(inputs, source) &&
           (is_stl ? stl_parse_ascii : obj_parse)(inputs, source, arena, mesh);
}

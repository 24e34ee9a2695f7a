/* STL, ASCII and binary. Its normals are ignored: the order of the corners says which way is out.
 */
#include <ctype.h>
#include <string.h>

#include "io/mesh/formats.h"
#include "io/mesh/scanner.h"
#include "sim/base/equals.h"
#include "sim/base/limits.h"

/* A binary file is 80 bytes of anything, a count, and for each triangle a normal, three corners and
 * two spare bytes. */
enum { COUNT_AT = 80, HEADER_SIZE = 84, NORMAL_SIZE = 12, SPARE_SIZE = 2, RECORD_SIZE = 50 };

/* STL repeats a vertex for each triangle at it. Here each is kept once. */
static bool index_corners(struct inputs *inputs, const struct source *source, dvec3 *corners,
                          uint32_t count, struct arena *arena, struct raw_mesh *mesh)
{
    if (count == 0)
        return problem_at(inputs->problems, (struct place){source},
                          "this STL file has no triangles");
    uint32_t *indices = first_equal_indices(arena, corners, count, sizeof *corners), kept = 0;
    for (uint32_t i = 0; indices && i < count; i++) {
        if (indices[i] == i)
            corners[kept++] = corners[i];
        indices[i] = indices[i] == i ? kept - 1 : indices[indices[i]];
    }
    *mesh = (struct raw_mesh){{arena_copy(arena, corners, kept, sizeof *corners), kept},
                              {indices, count / 3}};
    if (kept > LIMIT_ENTRIES)
        return problem_at(inputs->problems, (struct place){source},
                          "a file is limited to %d vertices", LIMIT_ENTRIES);
    return !arena->failed || problem_of_memory(inputs->problems);
}

/* "solid" proves nothing, since binary files start with it too. But the top byte of any count
 * within the limit is 0, which no text holds. */
bool stl_is_binary(const struct source *source)
{
    return memchr(source->text, '\0', source->length < HEADER_SIZE ? source->length : HEADER_SIZE);
}

static uint32_t little_endian(const char *bytes)
{
    uint32_t word = 0;
    for (int i = 3; i >= 0; i--)
        word = word << 8 | (unsigned char)bytes[i];
    return word;
}

static bool read_records(struct inputs *inputs, const struct source *source, dvec3 *corners,
                         size_t count)
{
    for (size_t i = 0; i < 9 * count; i++) {
        size_t offset = HEADER_SIZE + i / 9 * RECORD_SIZE + NORMAL_SIZE + i % 9 * sizeof(float);
        uint32_t bits = little_endian(source->text + offset);
        float number = 0;
        memcpy(&number, &bits, sizeof number);
        if (!isfinite(number))
            return problem_at(inputs->problems, (struct place){source},
                              "triangle %zu has a coordinate that is not finite, at byte %zu",
                              i / 9 + 1, offset);
        corners[i / 3].at[i % 3] = number;
    }
    return true;
}

/* One byte over and over, or text such as "endsolid". A triangle with an area is neither. */
static bool is_padding(const char *record)
{
    bool is_text = true;
    for (size_t i = 0; i < RECORD_SIZE; i++)
        is_text &= isprint((unsigned char)record[i]) || isspace((unsigned char)record[i]);
    size_t run = 1;
    for (size_t i = NORMAL_SIZE + 1; i < RECORD_SIZE - SPARE_SIZE; i++)
        run += record[i] == record[NORMAL_SIZE];
    return is_text || run == RECORD_SIZE - SPARE_SIZE - NORMAL_SIZE;
}

/* A writer that streams its triangles may leave their count at 0. */
bool stl_parse_binary(struct inputs *inputs, const struct source *source, struct arena *arena,
                      struct raw_mesh *mesh)
{
    struct place whole = {source};
    if (source->length < HEADER_SIZE)
        return problem_at(inputs->problems, whole,
                          "this binary STL file is cut short in its header");
    size_t count = little_endian(source->text + COUNT_AT);
    size_t held = (source->length - HEADER_SIZE) / RECORD_SIZE;
    while (held > count && is_padding(source->text + HEADER_SIZE + (held - 1) * RECORD_SIZE))
        held--;
    if (count == 0)
        count = held;
    if (held != count)
        return problem_at(inputs->problems, whole,
                          "this binary STL file declares %zu triangles, but holds %zu%s", count,
                          held, held < count ? "; is it cut short?" : "");
    if (count > LIMIT_ENTRIES)
        return problem_at(inputs->problems, whole, "a file is limited to %d triangles",
                          LIMIT_ENTRIES);
    struct arena scratch = {0};
    dvec3 *corners = ARENA_NEW(&scratch, dvec3, 3 * count);
    bool read = corners
                    ? read_records(inputs, source, corners, count) &&
                          index_corners(inputs, source, corners, 3 * (uint32_t)count, arena, mesh)
                    : problem_of_memory(inputs->problems);
    arena_free(&scratch);
    return read;
}

/* On this line or a later one. */
static bool next_word(struct scanner *scanner)
{
    while (!scan_word(scanner))
        if (!scan_line(scanner))
            return false;
    return true;
}

static bool expect(struct scanner *scanner, const char *word)
{
    if (next_word(scanner) && scanned_is(scanner, word))
        return true;
    char wanted[16];
    format_into(wanted, sizeof wanted, "\"%s\"", word);
    return scanner_expected(scanner, wanted);
}

static bool read_facet(struct scanner *scanner, struct text *corners)
{
    /* The normal may be missing, or NaN in any spelling: at most "normal" and three words. */
    for (int skipped = 0; !(next_word(scanner) && scanned_is(scanner, "outer")); skipped++)
        if (skipped == 4)
            return scanner_expected(scanner, "\"outer loop\"");
    if (!expect(scanner, "loop"))
        return false;
    dvec3 triangle[3];
    for (int i = 0; i < 9; i++) {
        if (i % 3 == 0 && !expect(scanner, "vertex"))
            return false;
        scan_word(scanner);
        if (!scanned_number(scanner, &triangle[i / 3].at[i % 3]))
            return false;
    }
    return expect(scanner, "endloop") && expect(scanner, "endfacet") &&
           scanner_collect(scanner, corners, triangle, sizeof triangle, LIMIT_ENTRIES, "triangles");
}

/* A solid's name is the rest of the line. */
static bool read_solid(struct scanner *scanner, struct text *corners)
{
    if (!scanned_is(scanner, "solid"))
        return scanner_expected(scanner, "\"solid\"");
    scan_line(scanner);
    while (next_word(scanner) && scanned_is(scanner, "facet"))
        if (!read_facet(scanner, corners))
            return false;
    if (!scanned_is(scanner, "endsolid") && !scanned_is(scanner, "end"))
        return scanner_expected(scanner, "\"facet\" or \"endsolid\"");
    scan_line(scanner);
    return true;
}

bool stl_parse_ascii(struct inputs *inputs, const struct source *source, struct arena *arena,
                     struct raw_mesh *mesh)
{
    struct scanner scanner = scanner_of(inputs, source);
    struct text corners = {0};
    bool read = true;
    while (read && next_word(&scanner))
        read = read_solid(&scanner, &corners);
    read = read && index_corners(inputs, source, (dvec3 *)corners.bytes,
                                 (uint32_t)(corners.length / sizeof(dvec3)), arena, mesh);
    text_free(&corners);
    return read;
}

/* Wavefront OBJ: the vertices, faces and lines of all its objects together. */
#include <stdlib.h>
#include <string.h>

#include "io/mesh/formats.h"
#include "io/mesh/polygon.h"
#include "io/mesh/scanner.h"
#include "sim/base/limits.h"

struct obj {
    struct scanner scanner;
    struct text vertices; /* of dvec3 */
    struct text faces;    /* of uint32_t: each face's corners, then NO_INDEX */
    struct text lines;    /* of uint32_t: the two ends of each segment */
    size_t triangle_count;

    /* A face may come before its vertices, so its indices are checked at the end. */
    long long highest_index;
    struct scanner highest_at;
};

/* Statements that add nothing to a surface. */
static const char *const ignored[] = {"vn",         "vt",        "vp",     "vc",       "g",
                                      "o",          "s",         "mg",     "p",        "usemtl",
                                      "mtllib",     "lod",       "bevel",  "c_interp", "d_interp",
                                      "shadow_obj", "trace_obj", "usemap", "maplib",   NULL};

static const char *const geometry[] = {"v", "f", "fo", "l", NULL};

static const char *const free_form[] = {"cstype", "deg", "curv", "curv2", "surf", NULL};

static bool is_among(const struct scanner *scanner, const char *const *words)
{
    while (*words && !scanned_is(scanner, *words))
        words++;
    return *words != NULL;
}

/* A weight or a colour may follow the position. */
static bool read_vertex(struct obj *obj)
{
    struct scanner *scanner = &obj->scanner;
    dvec3 vertex;
    double extra = 0;
    for (int i = 0; scan_word(scanner) || i < 3; i++)
        if (!scanned_number(scanner, i < 3 ? &vertex.at[i] : &extra))
            return false;
    return scanner_collect(scanner, &obj->vertices, &vertex, sizeof vertex, LIMIT_ENTRIES,
                           "vertices");
}

/* v, v/vt, v//vn or v/vt/vn. A negative index counts back from the latest vertex. */
static bool read_index(struct obj *obj, uint32_t *vertex)
{
    const struct scanner *scanner = &obj->scanner;
    char *end = NULL;
    long long index = strtoll(scanner->word, &end, 10);
    long long known = (long long)(obj->vertices.length / sizeof(dvec3));
    const char *rest = *end == '/' ? end + strspn(end, "/-+0123456789") : end;
    if (end == scanner->word || rest != scanner->word + scanner->length)
        return scanner_expected(scanner, "the index of a vertex");
    if (index == 0)
        return scanner_fail(scanner, "OBJ counts vertices from 1, so there is no vertex 0");
    if (index < -known)
        return scanner_fail(scanner, "there is no vertex %lld: only %lld come before this face",
                            index, known);
    if (index > obj->highest_index) {
        obj->highest_index = index;
        obj->highest_at = *scanner;
    }
    *vertex = (uint32_t)(index < 0 ? known + index : index - 1);
    return true;
}

/* Blender writes a loose edge as a face of two corners. Where the file ends in mid-line, it is
 * likelier to be the start of a triangle. */
static bool read_loose_edge(struct obj *obj, size_t count)
{
    if (count < 2 || !*obj->scanner.word)
        return scanner_expected(&obj->scanner, "another corner of this face");
    uint32_t ends[2];
    if (obj->faces.failed)
        return problem_of_memory(obj->scanner.problems);
    memcpy(ends, obj->faces.bytes + obj->faces.length - sizeof ends, sizeof ends);
    text_truncate(&obj->faces, obj->faces.length - sizeof ends);
    return scanner_collect(&obj->scanner, &obj->lines, ends, sizeof ends, LIMIT_ENTRIES, "lines");
}

static bool read_face(struct obj *obj)
{
    struct scanner *scanner = &obj->scanner;
    size_t count = 0;
    for (; scan_word(scanner); count++) {
        if (count == MAX_POLYGON_CORNERS)
            return scanner_fail(scanner, "a face is limited to %d corners", MAX_POLYGON_CORNERS);
        uint32_t corner = 0;
        if (!read_index(obj, &corner))
            return false;
        text_append(&obj->faces, (const char *)&corner, sizeof corner);
    }
    if (count < 3)
        return read_loose_edge(obj, count);
    obj->triangle_count += count - 2;
    if (obj->triangle_count > LIMIT_ENTRIES)
        return scanner_fail(scanner, "a file is limited to %d triangles", LIMIT_ENTRIES);
    text_append(&obj->faces, (const char *)&(uint32_t){NO_INDEX}, sizeof(uint32_t));
    return !obj->faces.failed || problem_of_memory(scanner->problems);
}

static bool read_polyline(struct obj *obj)
{
    uint32_t ends[2] = {0};
    for (bool first = true; scan_word(&obj->scanner); first = false, ends[0] = ends[1])
        if (!read_index(obj, &ends[1]) ||
            (!first && !scanner_collect(&obj->scanner, &obj->lines, ends, sizeof ends,
                                        LIMIT_ENTRIES, "lines")))
            return false;
    return true;
}

/* A name may end in a backslash, as a folder's does on Windows. So a backslash continues the line
 * only if the next one starts no statement. */
static void skip_statement(struct scanner *scanner)
{
    for (struct scanner next = *scanner; scan_word(&next); *scanner = next) {
        size_t between = (size_t)(next.word - scanner->word);
        bool starts_line =
            memchr(scanner->word, '\n', between) || memchr(scanner->word, '\r', between);
        if (starts_line &&
            (is_among(&next, geometry) || is_among(&next, ignored) || is_among(&next, free_form)))
            return;
    }
}

static bool read_statement(struct obj *obj)
{
    struct scanner *scanner = &obj->scanner;
    if (!scan_word(scanner))
        return true;
    if (scanned_is(scanner, "v"))
        return read_vertex(obj);
    if (scanned_is(scanner, "f") || scanned_is(scanner, "fo"))
        return read_face(obj);
    if (scanned_is(scanner, "l"))
        return read_polyline(obj);
    if (is_among(scanner, free_form))
        return scanner_fail(scanner, "curves and curved surfaces are not read; export polygons");
    if (!is_among(scanner, ignored))
        return scanner_expected(scanner, "an OBJ statement, such as \"v\" or \"f\"");
    skip_statement(scanner);
    return true;
}

static bool assemble(struct obj *obj, struct arena *arena, struct raw_mesh *mesh)
{
    size_t vertex_count = obj->vertices.length / sizeof(dvec3);
    if (vertex_count == 0)
        return problem_at(obj->scanner.problems, (struct place){obj->scanner.source},
                          "this OBJ file has no vertices");
    if (obj->highest_index > (long long)vertex_count)
        return scanner_fail(&obj->highest_at, "there is no vertex %lld: the file has %zu",
                            obj->highest_index, vertex_count);
    const dvec3 *vertices = arena_copy(arena, obj->vertices.bytes, vertex_count, sizeof(dvec3));
    uint32_t *triangles = ARENA_NEW(arena, uint32_t, 3 * obj->triangle_count);
    size_t line_count = obj->lines.length / (2 * sizeof(uint32_t));
    const uint32_t *lines =
        arena_copy(arena, text_string(&obj->lines), 2 * line_count, sizeof *lines);
    if (!vertices || !triangles || !lines)
        return problem_of_memory(obj->scanner.problems);

    uint32_t *face = (uint32_t *)obj->faces.bytes;
    for (size_t done = 0; done < obj->triangle_count;) {
        uint32_t count = 3;
        while (face[count] != NO_INDEX)
            count++;
        polygon_triangulate(vertices, face, count, triangles + 3 * done);
        done += count - 2;
        face += count + 1;
    }
    *mesh = (struct raw_mesh){{vertices, (uint32_t)vertex_count},
                              {triangles, (uint32_t)obj->triangle_count},
                              {lines, (uint32_t)line_count}};
    return true;
}

bool obj_parse(struct inputs *inputs, const struct source *source, struct arena *arena,
               struct raw_mesh *mesh)
{
    struct obj obj = {.scanner = scanner_of(inputs, source)};
    bool read = read_statement(&obj);
    while (read && scan_line(&obj.scanner))
        read = read_statement(&obj);
    read = read && assemble(&obj, arena, mesh);
    text_free(&obj.vertices);
    text_free(&obj.faces);
    text_free(&obj.lines);
    return read;
}

void obj_write(struct text *text, const struct raw_mesh *mesh)
{
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            text_add(text, axis ? " " : "v ");
            text_add_number(text, mesh->vertices.items[i].at[axis]);
        }
        text_add(text, "\n");
    }
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        const uint32_t *corners = mesh->triangles.items + 3 * i;
        text_format(text, "f %u %u %u\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
    }
    for (size_t i = 0; i < mesh->lines.count; i++)
        text_format(text, "l %u %u\n", mesh->lines.items[2 * i] + 1,
                    mesh->lines.items[2 * i + 1] + 1);
}

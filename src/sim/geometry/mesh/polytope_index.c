#include "sim/geometry/mesh/polytope_index.h"

enum { CELLS_PER_VERTEX = 4, MAX_SIDE = 32 };

/* As a fraction of the polytope's reach: a lead that no rounding of a height or a cell can undo. */
#define SAFE_LEAD 1e-12

struct map_builder {
    struct arena *scratch;
    const dvec3 *vertices;
    double lead; /* m */
    int side;
    struct vertex_list *cells;
    ARRAY_OF(uint32_t) candidates;
    ARRAY_OF(uint32_t) stack; /* the lists of the squares that are being divided */
};

/* A square of cells on one face of the cube. */
struct square {
    int face, row, column, width;
};

static dvec3 corner_direction(const struct map_builder *builder, struct square square, int corner)
{
    int axis = square.face / 2;
    dvec3 direction = vec_scale(vec_axis(axis), square.face % 2 ? -1 : 1);
    direction.at[(axis + 1) % 3] =
        2.0 * (square.row + (corner & 1 ? square.width : 0)) / builder->side - 1;
    direction.at[(axis + 2) % 3] =
        2.0 * (square.column + (corner & 2 ? square.width : 0)) / builder->side - 1;
    return direction;
}

static dvec3 farthest_of(const struct map_builder *builder, size_t first, dvec3 direction)
{
    dvec3 farthest = builder->vertices[builder->stack.items[first]];
    for (size_t i = first + 1; i < builder->stack.count; i++) {
        dvec3 vertex = builder->vertices[builder->stack.items[i]];
        if (vec_dot(vertex, direction) > vec_dot(farthest, direction))
            farthest = vertex;
    }
    return farthest;
}

/* A lead is linear in the direction, so one that holds at a square's corners holds all over it. */
static bool is_always_behind(dvec3 vertex, const dvec3 leaders[4], const dvec3 directions[4],
                             double lead)
{
    for (int i = 0; i < 4; i++) {
        dvec3 ahead = vec_sub(leaders[i], vertex);
        int corner = 0;
        while (corner < 4 && vec_dot(ahead, directions[corner]) > lead)
            corner++;
        if (corner == 4)
            return true;
    }
    return false;
}

/* Fills a square's cells from the vertices on the stack, from `first` up. */
static bool fill_square(struct map_builder *builder, struct square square, size_t first)
{
    dvec3 directions[4], leaders[4];
    for (int i = 0; i < 4; i++) {
        directions[i] = corner_direction(builder, square, i);
        leaders[i] = farthest_of(builder, first, directions[i]);
    }
    size_t end = builder->stack.count, listed = builder->candidates.count;
    for (size_t i = first; i < end; i++) {
        uint32_t vertex = builder->stack.items[i];
        if (is_always_behind(builder->vertices[vertex], leaders, directions, builder->lead))
            continue;
        if (square.width > 1 ? !ARRAY_APPEND(builder->scratch, builder->stack, vertex)
                             : !ARRAY_APPEND(builder->scratch, builder->candidates, vertex))
            return false;
    }
    if (square.width == 1) {
        builder->cells[(square.face * builder->side + square.row) * builder->side + square.column] =
            (struct vertex_list){(uint32_t)listed, (uint32_t)(builder->candidates.count - listed)};
        return true;
    }
    int half = square.width / 2;
    for (int i = 0; i < 4; i++) {
        struct square quarter = {square.face, square.row + (i & 1 ? half : 0),
                                 square.column + (i & 2 ? half : 0), half};
        if (!fill_square(builder, quarter, end))
            return false;
    }
    builder->stack.count = end;
    return true;
}

static bool map_directions(struct arena *arena, const struct polytope *polytope,
                           struct polytope_index *index)
{
    struct arena scratch = {0};
    struct map_builder builder = {&scratch, polytope->vertices, .side = 2};
    while (builder.side < MAX_SIDE &&
           6U * builder.side * builder.side / CELLS_PER_VERTEX < polytope->vertex_count)
        builder.side *= 2;
    builder.cells = ARENA_NEW(arena, struct vertex_list, 6 * (size_t)builder.side * builder.side);
    bool made = builder.cells && ARRAY_RESIZE(&scratch, builder.stack, polytope->vertex_count);
    for (uint32_t i = 0; made && i < polytope->vertex_count; i++) {
        builder.stack.items[i] = i;
        builder.lead = scalar_max(builder.lead, SAFE_LEAD * vec_norm1(polytope->vertices[i]));
    }
    for (int face = 0; made && face < 6; face++)
        made = fill_square(&builder, (struct square){face, 0, 0, builder.side}, 0);
    index->side = builder.side;
    index->cells = builder.cells;
    if (made)
        index->candidates =
            arena_copy(arena, builder.candidates.items, builder.candidates.count, sizeof(uint32_t));
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    return index->candidates != NULL;
}

/* A counting sort, which keeps each vertex's spokes in the order of the edges. */
static bool list_spokes(struct arena *arena, const struct polytope *polytope,
                        struct polytope_index *index)
{
    uint32_t *first = ARENA_NEW(arena, uint32_t, (size_t)polytope->vertex_count + 1);
    struct polytope_spoke *spokes =
        ARENA_NEW(arena, struct polytope_spoke, 2 * (size_t)polytope->edge_count);
    if (!first || !spokes)
        return false;
    for (uint32_t i = 0; i < polytope->edge_count; i++)
        for (int end = 0; end < 2; end++)
            first[polytope->edges[i].vertices[end]]++;
    for (uint32_t i = 0; i < polytope->vertex_count; i++)
        first[i + 1] += first[i];
    for (uint32_t i = polytope->edge_count; i-- > 0;) {
        const struct polytope_edge *edge = &polytope->edges[i];
        for (int end = 0; end < 2; end++)
            spokes[--first[edge->vertices[end]]] =
                (struct polytope_spoke){edge->vertices[!end], edge->faces[end]};
    }
    index->first_spoke = first;
    index->spokes = spokes;
    return true;
}

const struct polytope_index *polytope_index_create(struct arena *arena,
                                                   const struct polytope *polytope)
{
    struct polytope_index *index = ARENA_NEW(arena, struct polytope_index, 1);
    return index && map_directions(arena, polytope, index) && list_spokes(arena, polytope, index)
               ? index
               : NULL;
}

/* The one use of qhull (Barber, Dobkin and Huhdanpaa, 1996). Its arithmetic differs between
 * machines, so none of its numbers are kept. */
#include <libqhull_r/qhull_ra.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/equals.h"
#include "sim/geometry/mesh/convex_hull.h"

static bool copy_facets(qhT *qh, struct hull_builder *builder)
{
    size_t corner_count = 0;
    for (facetT *facet = qh->facet_list; facet->next; facet = facet->next)
        corner_count += (size_t)qh_setsize(qh, facet->vertices);
    builder->faces = ARENA_NEW(builder->scratch, struct polytope_face, (size_t)qh->num_facets);
    builder->corners = ARENA_NEW(builder->scratch, uint32_t, corner_count);
    const uint32_t *first = first_equal_indices(builder->scratch, builder->points.items,
                                                builder->points.count, sizeof(dvec3));
    if (builder->scratch->failed)
        return false;

    for (facetT *facet = qh->facet_list; facet->next; facet = facet->next) {
        setT *clockwise = qh_facet3vertex(qh, facet);
        uint32_t count = (uint32_t)qh_setsize(qh, clockwise);
        builder->faces[builder->face_count++] =
            (struct polytope_face){.first = builder->corner_count, .count = count};
        while (count-- > 0) {
            const vertexT *vertex = SETelem_(clockwise, count);
            builder->corners[builder->corner_count++] = first[qh_pointid(qh, vertex->point)];
        }
        qh_settempfree(qh, &clockwise);
    }
    return true;
}

/* qhull leaves by a long jump when it fails, and ends the process if it has nowhere to jump to. */
static bool run_qhull(qhT *qh, struct hull_builder *builder, dvec3 *points, FILE *messages)
{
    if (qh_new_qhull(qh, 3, (int)builder->points.count, points->at, False, (char[]){"qhull Pp"},
                     NULL, messages) != qh_ERRnone)
        return false;
    if (setjmp(qh->errexit))
        return false;
    qh->NOerrexit = False;
    return copy_facets(qh, builder);
}

bool hull_builder_find_facets(struct hull_builder *builder, char *error, size_t size)
{
    /* Its tolerances grow with the coordinates, so the points are brought to the origin. */
    dvec3 *points = ARENA_NEW(builder->scratch, dvec3, builder->points.count);
    for (uint32_t i = 0; points && i < builder->points.count; i++)
        points[i] = vec_sub(builder->points.items[i], builder->points.items[0]);
    qhT *qh = ARENA_NEW(builder->scratch, qhT, 1);
    char text[200] = "";
    FILE *messages = points && qh ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (!messages) {
        builder->scratch->failed = true;
        return false;
    }
    qh_zero(qh, messages);
    bool found = run_qhull(qh, builder, points, messages);
    qh->NOerrexit = True;
    int pieces_left = 0, bytes_left = 0;
    qh_freeqhull(qh, !qh_ALL);
    qh_memfreeshort(qh, &pieces_left, &bytes_left);
    (void)fclose(messages); /* what did not fit is not wanted */
    const char *line = text + strspn(text, "\n");
    if (!found && *line)
        format_into(error, size, "%.*s", (int)strcspn(line, "\n"), line);
    return found;
}

#include <assert.h>

#include "sim/model/soft_body.h"

/* The divergence theorem, about the first particle so that no precision is lost far from the
 * origin. */
double soft_volume(const struct soft_body *soft, const dvec3 *positions)
{
    assert(soft->enclosing_count <= soft->element_count);
    double sum = 0;
    for (uint32_t i = 0; i < soft->enclosing_count; i++) {
        const struct soft_element *element = &soft->elements[i];
        dvec3 across = vec_cross(vec_sub(positions[element->corners[0]], positions[0]),
                                 vec_sub(positions[element->corners[1]], positions[0]));
        sum += element->count == 2
                   ? across.z / 2
                   : vec_dot(across, vec_sub(positions[element->corners[2]], positions[0])) / 6;
    }
    return sum;
}

/* What its tears have left of a soft body's mesh. */
#ifndef OHAOSIM_SIM_MODEL_TORN_MESH_H
#define OHAOSIM_SIM_MODEL_TORN_MESH_H

#include "sim/model/tears.h"

bool model_can_tear(const struct model *model);

/* How many of its springs have torn. */
size_t soft_torn_count(const struct soft_body *soft, const struct tears *tears);

static inline bool soft_element_is_gone(const struct soft_body *soft, const struct tears *tears,
                                        const struct soft_element *element)
{
    return soft->can_tear && tears_separate(tears, soft->first, element->corners, element->count);
}

/* Fills in what stands for an element, and returns how many that is: the element itself or, once it
 * is gone, each of its corners as a lone particle. */
uint32_t soft_element_remains(const struct soft_body *soft, const struct tears *tears,
                              const struct soft_element *element, struct soft_element remains[3]);

/* Whether it encloses a volume. It no longer does once an element around that volume is gone. */
bool soft_is_closed(const struct soft_body *soft, const struct tears *tears);
/* As soft_volume, but 0 once it has burst. */
double soft_enclosed_volume(const struct soft_body *soft, const struct tears *tears,
                            const dvec3 *positions);

/* A copy to draw, which has only the springs and elements that are left. A particle that has lost
 * all its elements is a lone one. It is the body itself if nothing has torn, or if memory ran out,
 * which is left set in the arena. */
const struct soft_body *soft_remains(const struct soft_body *soft, const struct tears *tears,
                                     struct arena *arena);

#endif

/* The stages of solving a crowd, outside the kernels. Those that return bool give false when memory
 * ran out. */
#ifndef OHAOSIM_SIM_SOLVE_CROWD_STAGES_H
#define OHAOSIM_SIM_SOLVE_CROWD_STAGES_H

#include "sim/solve/crowd/batch.h"
#include "sim/world.h"

static inline struct span_of_work
crowd_slice(const struct crowd *crowd, const struct crowd_lanes *kind, int colour, size_t slice)
{
    return worker_share((struct worker){(int)slice, crowd->slices}, kind->colour_start[colour],
                        kind->colour_start[colour + 1]);
}

/* In place: without AVX, a float8 that is returned is put together on the stack, and slowly. */
static inline void slot_set(float8 *slot, dvec3 linear, dvec3 angular)
{
    typedef float float4 __attribute__((vector_size(16), may_alias));
    float4 *halves = (float4 *)slot;
    halves[0] = (float4){(float)linear.x, (float)linear.y, (float)linear.z, (float)angular.x};
    halves[1] = (float4){(float)angular.y, (float)angular.z};
}

static inline struct screw screw_of_slot(const float8 *slot)
{
    return (struct screw){vec((*slot)[0], (*slot)[1], (*slot)[2]),
                          vec((*slot)[3], (*slot)[4], (*slot)[5])};
}

/* For an end that no impulse moves, held against a body of this mass at this distance. */
void crowd_fill_anchor(struct crowd *crowd, uint32_t slot, struct screw velocity, double mass,
                       double distance);

/* Books what one end, an anchor, gave the other, from the impulse on the first. Returns the work of
 * the anchor's own motion. */
double crowd_book_anchor(const struct world *world, const uint32_t body[2], int anchor,
                         struct screw impulse, struct account *account);

/* Lists and colours the patches and the joints, and makes room for their batches and for every
 * slot. */
bool crowd_colour(struct world *world);
/* Each of these takes a run of batches. */
void crowd_load_contacts(struct world *world, struct span_of_work span);
void crowd_store_contacts(const struct world *world, struct span_of_work span,
                          struct takings *takings);
void crowd_load_joints(struct world *world, struct span_of_work span);
void crowd_store_joints(const struct world *world, struct span_of_work span,
                        struct takings *takings);

/* Adds each patch's impulse to its contact's. */
void crowd_total_contacts(const struct world *world);

#endif

/* Crowds: the islands that are too large to solve exactly. They get a fixed number of sub-steps of
 * RATTLE with soft rows, one Gauss-Seidel pass at each end, after Erin Catto's soft step in Box2D.
 *
 * The constraints are coloured so that no two of a colour share a body. Eight of them make a batch,
 * which is solved in floats, one to a lane, and threads share each colour's batches.
 *
 * What comes of it for a body is its mean velocity, which the step's one drift then uses, and its
 * last. Both are applied and booked in double. */
#ifndef OHAOSIM_SIM_SOLVE_CROWD_H
#define OHAOSIM_SIM_SOLVE_CROWD_H

#include "sim/inertia.h"
#include "sim/joints/joint.h"
#include "sim/math/lanes8.h"
#include "sim/state.h"

struct world;

/* What finds no colour among these is solved alone, by one thread. */
enum { COLOURS = 24 };

/* A body's motion is kept times the root of its mass, so that one vector both reads a row's rate
 * from it and adds the row's impulse to it. The first six lanes of each float8 are a screw. */
struct slot_motion {
    float8 velocity, shift;
};

struct slot_gain {
    float8 gain;  /* in velocity over a sub-step, from everything: the warm start of the next */
    float8 start; /* the velocity at the sub-step's start */
};

/* Its mobility: the linear root and the first row of the angular, then the other two rows. */
struct slot_root {
    float8 parts[2];
};

/* A body that the crowd moves. Each end that it does not move has a slot of its own after these. */
struct crowd_member {
    uint32_t body;
    struct mobility mobility;
    float8 velocity, kick; /* at the start, and over a sub-step */
    struct screw rest;     /* the momentum that is still to be given at the step's close */
};

/* A patch or a joint, as the colouring sees it. */
struct crowd_item {
    uint32_t index; /* of the contact or the joint; NO_INDEX in a lane that idles */
    uint32_t slot[2];
    uint32_t patch; /* among all the contacts' */
    uint8_t colour;
    uint8_t sort; /* from 1 to MOST_SORTS: items of a sort share batches */
};

enum { MOST_SORTS = 4 };

static inline uint32_t crowd_joint_sort(const struct joint *joint)
{
    return joint->framed ? 3 : joint->turns ? 2 : 1;
}

/* The items of one kind. */
struct crowd_lanes {
    ARRAY_OF(struct crowd_item) items, lanes; /* as they come; and by batch, with gaps */
    uint32_t colour_start[COLOURS + 2];       /* in the batches */
};

struct crowd {
    ARRAY_OF(struct crowd_member) members;
    ARRAY_OF(struct slot_motion) motions;
    ARRAY_OF(struct slot_gain) gains;
    ARRAY_OF(struct slot_root) roots;
    ARRAY_OF(uint32_t) colours_taken; /* by member, a bit for each */
    uint64_t edition; /* of the islands that the members and the lanes were listed for */
    uint32_t first_idle_slot;

    struct crowd_lanes contacts, joints;
    ARRAY_OF(struct contact_batch) batches;
    ARRAY_OF(struct joint_batch) joint_batches;

    /* Each colour's batches are cut into so many slices. Loading and storing go slice by slice
     * through all the colours, so that a thread keeps to one part of the crowd and to the batches
     * that it solves. */
    int slices;

    int substeps, iterations;
    float h;        /* s: one sub-step */
    double credit;  /* J: taken by soft rows, and not yet given back */
    int64_t easing; /* for so many more steps, overlaps that were put there are eased apart */

    /* Between the opening and the close. */
    ARRAY_OF(struct takings) takings; /* by slice: what the anchors gave */
    ARRAY_OF(struct account) gained;  /* by member */
};

/* These leave a failure set in the world's arena. */
void crowd_open(struct world *world);
void crowd_close(struct world *world);

#endif

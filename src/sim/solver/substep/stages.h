/* The stages of a sub-stepped step outside the kernels: colouring, and moving constraints into and
 * out of batches. They allocate only in the island's arena. */
#ifndef OHAOSIM_SIM_SOLVER_SUBSTEP_STAGES_H
#define OHAOSIM_SIM_SOLVER_SUBSTEP_STAGES_H

#include "sim/solver/substep/batch.h"

struct substepping {
    struct solver_island *island;
    struct substep_workspace *workspace;
};

/* Lists and colours the manifolds and the joints, and makes room for their batches. False when
 * memory ran out. */
bool substep_colour(struct substepping job);

/* Each of these takes a run of batches. */
void substep_load_contacts(struct substepping job, struct work_range span);
void substep_store_contacts(struct substepping job, struct work_range span, struct row_sums *sums);
void substep_load_joints(struct substepping job, struct work_range span);
void substep_store_joints(struct substepping job, struct work_range span, struct row_sums *sums);

/* Adds each manifold's impulse to its contact's. */
void substep_total_contacts(struct substepping job);
/* Books the fraction `share` of each joint's loss bound as dissipated. */
void substep_book_joint_losses(struct substepping job, double share);

/* Points a lane at its two nodes, or at none if `node` is NULL. `batch` counts the contact batches
 * first, then the joint batches. */
static inline void lane_set_ends(struct lane_ends *ends, int lane, struct substepping job,
                                 size_t batch, const uint32_t *node)
{
    uint32_t bodies = job.island->body_count;
    for (int side = 0; side < 2; side++) {
        uint32_t each = node ? node[side] : (uint32_t)job.island->bodies.count;
        ends->node[side][lane] = each;
        ends->slot[side][lane] = each < bodies ? each : bodies + (uint32_t)batch;
    }
}

/* A lane's `release`, for this fraction per tick. An initial violation is left to depenetration. */
static inline float release_rate(struct substepping job, double share, bool is_initial)
{
    return is_initial ? 0 : (float)(share / job.island->model->settings.dt);
}

/* An impulse between an anchor and a body, as it acts on the first of the two. */
struct anchor_impulse {
    struct spatial impulse; /* about the first centre, in the middle of the step */
    dvec3 time_moment; /* the sum of each part of it times its time from the middle of the step */
};

/* Books what the anchor gave the body, and returns the work of the anchor's own motion. */
double substep_book_anchor(struct substepping job, const uint32_t node[2],
                           struct anchor_impulse given, struct account *account);

#endif

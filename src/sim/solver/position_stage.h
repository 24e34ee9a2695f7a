/* What the parts of the position stage share. position_stage.c iterates, prediction.c predicts the
 * end poses, and position_rows.c linearises the constraints about those. The struct lives on the
 * stack, and borrows the island and the workspace. */
#ifndef OHAOSIM_SIM_SOLVER_POSITION_STAGE_H
#define OHAOSIM_SIM_SOLVER_POSITION_STAGE_H

#include "sim/solver/direct.h"
#include "sim/solver/drives.h"

struct position_stage {
    struct solver_island *island;
    struct direct_workspace *workspace;
    double h, seconds; /* the step, and the time that these impulses stand for */
    struct speed_scales speeds;
    double rounding;         /* m/s: the rounding of the gaps, over h; 0 while none is recomputed */
    struct joint_tree *tree; /* that holds the joints' locks, or NULL if the system does */
};

/* The first prediction, from the warm-start impulses that are summed on the system's bodies. */
void prediction_begin(const struct position_stage *stage);
/* Predicts from the system's latest solution. Returns the largest change in a body's velocity. */
double prediction_update(struct position_stage *stage);
/* A body's prediction, with its orientation and spin at the end of the step. */
const struct prediction *prediction_with_orientation(const struct position_stage *stage,
                                                     uint32_t node);
/* After the last solve: stores what the next step's prediction and ballistic paths start from. */
void prediction_store_corrections(const struct solver_island *island);

/* Replaces the system's rows by those of the present prediction. */
void position_stage_add_rows(struct position_stage *stage);

/* The predicted ends of a joint's drive. */
void prediction_of_drive(const struct position_stage *stage, const struct island_joint *joint,
                         struct drive_end *ends);

#endif

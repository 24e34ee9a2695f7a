/* The joints of a running world: what the solvers keep of each, and their stages of a step. */
#ifndef OHAOSIM_SIM_SOLVE_LINKS_H
#define OHAOSIM_SIM_SOLVE_LINKS_H

#include "sim/integrate/interval.h"
#include "sim/joints/rows.h"
#include "sim/solve/system.h"

struct world;

/* What a crowd reads and writes comes first, to take few cache lines. */
struct link {
    /* As last measured. */
    float arm[2][3], gap[3]; /* of its pose, if it is a bare pin */
    bool is_bare_pin;        /* and holds */
    bool born_strained;      /* its violation was put there, and is not the solver's */
    uint8_t jams;            /* see link_note_jam */
    double strain;           /* its largest violation, as a share of its size */

    /* In this tick. */
    struct screw impulse;   /* on a, about its point */
    struct account account; /* not yet posted */

    double forces[MOST_JOINT_ROWS]; /* by row, as last solved */
    struct joint_row coordinate;    /* as last measured */
    double motor_speed;             /* for the stage that is being solved */
    double gross_impulse;           /* of a balanced joint, since tick 0 */
    dvec3 made; /* by that, in the last tick: the impulses on its ends, summed */
};

/* A joint in a system. */
struct link_view {
    uint32_t index;
    const struct joint *joint;
    struct joint_pose pose;
    struct joint_rows rows;
};

/* Of a joint's size. An impulse closes a violation below this; a larger one is eased away. */
#define LINK_TIGHT 1e-7

static inline uint32_t joint_count_of(const struct joint_index *index, uint32_t body)
{
    return index->first[body + 1] - index->first[body];
}

/* Leaves a failure set in the world's arena. */
void links_create(struct world *world);
/* Whether the solvers take it: it holds, is rigid, and has an end that can move. */
bool link_is_solved(const struct world *world, uint32_t index);
/* Whether a joint keeps the two from colliding. */
bool links_exempt(const struct world *world, uint32_t a, uint32_t b);
void link_view_now(const struct world *world, uint32_t index, struct link_view *view);
/* Call when a joint starts or ceases to hold, or changes. */
void link_disturb(struct world *world, uint32_t index);

/* Adds one of the view's rows. It starts from its last force, and keeps its next, if `seconds`, for
 * which that acts, is not 0. A motor's speed is part of the bias. */
void link_add_row(const struct world *world, struct system *system, const struct link_view *view,
                  int row, double bias, double seconds);
/* The length by which a row's error is judged. */
static inline double link_row_scale(const struct link_view *view, int row)
{
    return vec_is_zero(view->rows.rows[row].linear) ? 1 : view->joint->size;
}

/* Sets the speeds that the motors aim at, for a moment of the step. */
void links_aim_motors(struct world *world, double time);
/* The opening or the closing impulses of the joints that have a `balance`. */
void links_balance(struct world *world, enum kick_order order);
/* Measures the joints after a step of `h` seconds, or at the start with 0. */
void links_follow(struct world *world, double h);
/* After a tick: books the joints, finds their forces, and breaks those that are overloaded. */
void links_finish_tick(struct world *world);
/* Call after each step that solves the joint exactly, with whether its island was jammed. */
void link_note_jam(struct world *world, uint32_t index, bool jammed);
/* How many steps the tension in the exactly solved joints needs in a tick. */
int64_t links_needed_steps(const struct world *world);

#endif

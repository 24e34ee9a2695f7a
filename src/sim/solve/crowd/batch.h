/* Batches of eight constraints, and the kernels that work on them. */
#ifndef OHAOSIM_SIM_SOLVE_CROWD_BATCH_H
#define OHAOSIM_SIM_SOLVE_CROWD_BATCH_H

#include "sim/base/parallel.h"
#include "sim/base/prefetch.h"
#include "sim/collide/narrow.h"
#include "sim/solve/crowd.h"

/* The gap of a point that a lane does not have. */
#define NO_POINT 1e18F

/* Its vectors are J's, scaled as a slot's motion is, and hold the second end's sign. */
struct lane_row {
    vec8 turn[2];
    float8 mass;
    float8 impulse; /* in one sub-step */
    float8 total;   /* over the sub-steps so far */
};

struct lane_point {
    struct lane_row row;
    float8 start_gap, gap;
    float8 lever; /* from the centre of friction */
};

struct lane_slip {
    struct lane_row row;
    float8 last_rate;
};

/* Friction acts once for each patch, at the centre of its touching points, with a twist about it.
 */
struct contact_batch {
    uint32_t slot[2][LANES];
    int points; /* the most of any lane */
    bool rolls;

    vec8 along_normal[2];
    float8 most_push; /* m/s, out of an overlap */
    vec8 along_tangent[2][2];
    float8 friction, friction_work;
    struct lane_slip tangent[2];
    struct lane_point point[MOST_POINTS];
    struct lane_slip twist;
    float8 rolling_friction;
    struct lane_slip rolling[3];

    /* In the world's axes, and not read in the sub-steps. */
    vec8 normal, apart, arm[MOST_POINTS];
    vec8 drag; /* the impulse of friction to start from */
    float8 size, static_friction, least_slip;
    vec8 center, tangents[2];
};

struct mobility8 {
    vec8 linear, rows[3];
};

/* What holds two points together, or at a distance. All that a round pin needs comes first. */
struct lane_tie {
    float8 linear_root[2], angular_root[2]; /* in a round batch */
    vec8 lever[2];                          /* there: the arm times the angular root */
    vec8 impulse, gap;
    vec8 mass_diagonal, mass_across; /* of a pin; the second is yz, xz, xy */
    vec8 arm[2], start_gap, total;
    float8 work;            /* of all the joint's rows, times a sub-step */
    float8 is_pin, is_line; /* 1 or 0 */
    vec8 levers[2][3];      /* in any other batch */
    vec8 direction;         /* and the rest, of a line */
    float8 line_mass, length, least, most;
};

struct lane_joint_row {
    struct lane_row row;
    vec8 along[2];
    float8 start_error, error, low, high;
    float8 is_motor, speed;
    vec8 linear, turn; /* in the world's axes */
};

struct joint_batch {
    uint32_t slot[2][LANES];
    uint8_t tie_rows[LANES], own_rows[LANES]; /* of each joint */
    int row_count;                            /* the most of any lane */
    bool pins, lines;
    bool round; /* it has only pins, on bodies that give alike in every direction */

    struct lane_tie tie;
    struct mobility8 roots[2];
    float8 motor_work; /* times a sub-step */
    vec8 apart;
    struct lane_joint_row rows[MOST_JOINT_ROWS];
};

/* Makes the rows from the fields in the world's axes, the gaps and the impulses to start from. */
void contact_batch_prepare_portable(struct contact_batch *batch, const struct crowd *crowd);
void contact_batch_prepare_avx2(struct contact_batch *batch, const struct crowd *crowd);
void joint_batch_prepare_portable(struct joint_batch *batch, const struct crowd *crowd);
void joint_batch_prepare_avx2(struct joint_batch *batch, const struct crowd *crowd);

/* Takes every sub-step. The context is the crowd. */
void crowd_substeps_portable(void *context, struct worker worker);
void crowd_substeps_avx2(void *context, struct worker worker);

/* The rest is for the kernels. */

enum pass {
    PASS_WARM,  /* adds the impulses that a batch starts from to the gains */
    PASS_OPEN,  /* before the drift, softly */
    PASS_CLOSE, /* after it, rigidly */
    PASS_LAST,  /* the same, as the last of its sub-step */
};

void LANES_NAME(contact_batches_solve)(const struct crowd *crowd, struct span_of_work span,
                                       enum pass pass);

void LANES_NAME(joint_batches_solve)(const struct crowd *crowd, struct span_of_work span,
                                     enum pass pass);

/* A spring of this frequency, in radians a sub-step, is as stiff as one pass can hold. */
#define SOFT_FREQUENCY ((float)(2 * PI / 6))

/* A soft row takes the impulse mass_share (impulse - mass (rate + bias_rate error)). */
struct softness {
    float8 bias_rate, mass_share;
};

LANES_INLINE struct softness softness_of(float damping_ratio, float h)
{
    float spread = 2 * damping_ratio + SOFT_FREQUENCY, stiffness = SOFT_FREQUENCY * spread;
    return (struct softness){float8_all(SOFT_FREQUENCY / (spread * h)),
                             float8_all(stiffness / (1 + stiffness))};
}

struct screw8 {
    vec8 linear, angular;
};

/* Each slot's float8 lies `stride` of them after the one before. */
LANES_INLINE struct screw8 screw8_gather(const float8 *first, size_t stride, const uint32_t *slots)
{
    float8 m[LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        m[lane] = first[stride * slots[lane]];
    float8_transpose(m);
    return (struct screw8){{m[0], m[1], m[2]}, {m[3], m[4], m[5]}};
}

LANES_INLINE void screw8_scatter(float8 *first, size_t stride, const uint32_t *slots,
                                 struct screw8 screw)
{
    float8 m[LANES] = {screw.linear.x,  screw.linear.y,  screw.linear.z,
                       screw.angular.x, screw.angular.y, screw.angular.z};
    float8_transpose(m);
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        first[stride * slots[lane]] = m[lane];
}

LANES_INLINE struct mobility8 mobility8_gather(const struct crowd *crowd, const uint32_t *slots)
{
    struct screw8 first = screw8_gather(&crowd->roots.items->parts[0], 2, slots);
    struct screw8 second = screw8_gather(&crowd->roots.items->parts[1], 2, slots);
    return (struct mobility8){first.linear, {first.angular, second.linear, second.angular}};
}

/* As mobility_weigh does. */
LANES_INLINE vec8 mobility8_weigh_turn(const struct mobility8 *mobility, vec8 turn)
{
    return vec8_add_scaled(
        vec8_add_scaled(vec8_scale(mobility->rows[0], turn.x), mobility->rows[1], turn.y),
        mobility->rows[2], turn.z);
}

LANES_INLINE float8 row_rate(const struct lane_row *row, const struct screw8 *a,
                             const struct screw8 *b)
{
    return vec8_dot(row->turn[0], a->angular) + vec8_dot(row->turn[1], b->angular);
}

LANES_INLINE float8 linear_rate(const vec8 *along, const struct screw8 *a, const struct screw8 *b)
{
    return vec8_dot(along[0], a->linear) + vec8_dot(along[1], b->linear);
}

LANES_INLINE void row_apply(const struct lane_row *row, struct screw8 *a, struct screw8 *b,
                            float8 impulse)
{
    a->angular = vec8_add_scaled(a->angular, row->turn[0], impulse);
    b->angular = vec8_add_scaled(b->angular, row->turn[1], impulse);
}

LANES_INLINE void linear_apply(const vec8 *along, struct screw8 *a, struct screw8 *b,
                               float8 impulse)
{
    a->linear = vec8_add_scaled(a->linear, along[0], impulse);
    b->linear = vec8_add_scaled(b->linear, along[1], impulse);
}

/* Each of these two returns its part of the inverse of the row's mass. */
LANES_INLINE float8 aim_linear(vec8 *along, const struct mobility8 *roots, vec8 direction)
{
    along[0] = vec8_mul(roots[0].linear, direction);
    along[1] = vec8_scale(vec8_mul(roots[1].linear, direction), float8_all(-1));
    return vec8_dot(along[0], along[0]) + vec8_dot(along[1], along[1]);
}

LANES_INLINE float8 aim_turn(struct lane_row *row, const struct mobility8 *roots, vec8 turn,
                             vec8 other_turn)
{
    row->turn[0] = mobility8_weigh_turn(&roots[0], turn);
    row->turn[1] = vec8_scale(mobility8_weigh_turn(&roots[1], other_turn), float8_all(-1));
    row->total = float8_all(0);
    return vec8_dot(row->turn[0], row->turn[0]) + vec8_dot(row->turn[1], row->turn[1]);
}

#endif

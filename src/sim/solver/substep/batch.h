/* Batches of eight constraints, and the kernels that work on them. */
#ifndef OHAOSIM_SIM_SOLVER_SUBSTEP_BATCH_H
#define OHAOSIM_SIM_SOLVER_SUBSTEP_BATCH_H

#include "sim/base/prefetch.h"
#include "sim/solver/substep/substep.h"

/* The gap of a point that a lane does not have, and a bound that is none. */
#define FAR_OFF 1e18F

struct lane_ends {
    uint32_t slot[2][LANES], node[2][LANES];
};

/* Its vectors are J's, scaled as a slot's motion is, and hold the second end's sign. */
struct lane_row {
    vec8 turn[2];
    float8 mass;
    float8 impulse; /* in one sub-step */
    float8 total;   /* over the sub-steps so far */
    /* In free flight: its rate at the step's start, and the steady change of that. */
    float8 free_rate, free_acceleration;
};

struct lane_point {
    struct lane_row row;
    float8 start_gap, gap; /* beyond what is held: see excess_violation */
    float8 held;
    float8 coupling[MAX_POINTS - 1]; /* its rate from a unit impulse at each earlier point */
};

struct lane_friction {
    struct lane_row row;
    float8 last_rate;
};

/* Friction acts once for each patch, at its centre of pressure, with a twist about the normal: Erin
 * Catto's scheme from Box3D. Here the force and the twist share one bound, the ellipsoidal limit
 * surface of Howe and Cutkosky (Int. J. Robotics Res. 15, 1996). */
struct contact_batch {
    struct lane_ends ends;
    int points; /* the most of any lane */
    bool rolls;

    vec8 along_normal[2];
    float8 release; /* 1/s: of what is held */
    struct lane_point point[MAX_POINTS];

    vec8 along_tangent[2][2];
    float8 static_friction, sliding_friction;
    float8 slip, breakaway; /* m: since it last stuck, and what ends static friction */
    float8 slid;            /* m: the greatest slip in this step */
    float8 sliding_work;
    float8 timed[3]; /* the normal and the two tangential impulses, each part times its time */
    struct lane_friction friction[3]; /* two tangents, and the twist times `lever` */
    float8 rolling_friction;
    struct lane_friction rolling[3];

    /* In the world's axes, and not read in the sub-steps. */
    vec8 normal, apart, arm[MAX_POINTS]; /* preparing moves the arms to the middle of the step */
    vec8 drag;                           /* the impulse of friction to start from */
    float8 twist; /* and its moment about the normal through the first centre */
    float8 size, approach;
    float8 is_lossy;   /* 1 if its restitution is less than that, or else 0 */
    float8 was_loaded; /* 0 if it bore nothing at the start */
    float8 rounding;   /* the radius of the shape that carries the points */
    float8 on_second;  /* 1 if that is the second, or else 0 */
    vec8 center, tangents[2];
    float8 lever;                 /* the mean distance of the load from the centre */
    float8 projected[2];          /* m: along the tangents, before the sub-steps */
    float8 last_push[MAX_POINTS]; /* see rebound.c */

    /* From finishing. */
    float8 depth, creep;   /* m */
    float8 arrest, stored; /* see row_sums */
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
    vec8 free_rate;                  /* of the gap in free flight, for the next pass */
    vec8 chord_rate;                 /* what that is over the next sub-step */
    vec8 arm[2], start_gap, total;
    vec8 held;                   /* of the gap: see excess_violation */
    vec8 velocity, acceleration; /* of the first centre, relative to the second */
    vec8 spin[2], spin_rate[2];
    float8 is_pin, is_line; /* 1 or 0 */
    vec8 levers[2][3];      /* in any other batch */
    vec8 direction;         /* and the rest, of a line */
    float8 line_mass, length, least, most;
};

struct lane_joint_row {
    struct lane_row row;
    vec8 along[2];
    float8 start_error, error, held, low, high;
    float8 is_motor, speed;
    vec8 linear, turn; /* in the world's axes */
};

struct joint_batch {
    struct lane_ends ends;
    uint8_t tie_rows[LANES], own_rows[LANES]; /* of each joint */
    int row_count;                            /* the most of any lane */
    bool pins, lines;
    bool round; /* it has only pins, on bodies that give alike in every direction */

    float8 release; /* 1/s: of what is held */
    struct lane_tie tie;
    struct mobility8 roots[2];
    float8 motor_work; /* times a sub-step */
    vec8 apart;
    double arrest[LANES]; /* J: see row_sums */
    struct lane_joint_row rows[MAX_JOINT_ROWS];
};

/* Preparing makes the rows from the fields in the world's axes, the gaps and the impulses to start
 * from. Finishing measures what the sub-steps left. The sweeps take every sub-step, and their
 * context is the workspace. */
#define DECLARE_SUBSTEP_KERNELS(build)                                                             \
    void contact_batch_prepare_##build(struct contact_batch *batch,                                \
                                       const struct substep_workspace *workspace);                 \
    void contact_batch_finish_##build(struct contact_batch *batch,                                 \
                                      const struct substep_workspace *workspace);                  \
    void joint_batch_prepare_##build(struct joint_batch *batch,                                    \
                                     const struct substep_workspace *workspace);                   \
    void substep_sweeps_##build(void *context, struct worker worker);                              \
    void substep_stop_rebound_##build(void *context, struct worker worker);
DECLARE_SUBSTEP_KERNELS(portable)
DECLARE_SUBSTEP_KERNELS(avx2)

/* The share of the step's impulses that best balances the loads. The rest was the blow. */
LANES_INLINE float substep_steady_share(const struct substep_workspace *workspace)
{
    float8 against = float8_all(0), square = against;
    for (size_t i = 0; i < workspace->body_count; i++) {
        const struct node_constants *node = &workspace->constants.items[i];
        float8 change = workspace->motions.items[i].velocity;
        against -= change * node->acceleration * float8_inverse(node->root[0]);
        square += change * change;
    }
    float wanted = workspace->step * (against[0] + against[1] + against[2]),
          given = square[0] + square[1] + square[2];
    return wanted >= given ? 1 : fmaxf(wanted, 0) / given;
}

/* The rest is for the kernels. */

enum pass {
    PASS_PROJECT,  /* shifts the bodies out of what is held, with the rows' totals for impulses */
    PASS_HOLD,     /* holds what that has left */
    PASS_WARM,     /* adds the impulses that a batch starts from to the gains */
    PASS_POSITION, /* before the drift, softly */
    PASS_VELOCITY, /* after it, rigidly */
};

struct sweep {
    enum pass pass;
    bool first, last; /* of its stage */
    float time;       /* s into the step, that the velocities are for */
    bool backward;    /* through the colours */
};

/* The first two take the first two passes. */
void LANES_NAME(contact_batches_project)(const struct substep_workspace *workspace,
                                         struct work_range span, struct sweep sweep);
void LANES_NAME(joint_batches_project)(const struct substep_workspace *workspace,
                                       struct work_range span, struct sweep sweep);
void LANES_NAME(contact_batches_solve)(const struct substep_workspace *workspace,
                                       struct work_range span, struct sweep sweep);
void LANES_NAME(joint_batches_solve)(const struct substep_workspace *workspace,
                                     struct work_range span, struct sweep sweep);

/* One pass over all the batches, colour by colour. */
void LANES_NAME(substep_sweep)(const struct substep_workspace *workspace, struct worker worker,
                               struct sweep sweep);
/* Before the sub-steps: projects away all that the rows hold. */
void LANES_NAME(substep_project_rigidly)(struct substep_workspace *workspace, struct worker worker);
/* After the sub-steps: sets the workspace's rebounds. */
void LANES_NAME(contact_batches_measure_rebound)(const struct substep_workspace *workspace,
                                                 struct work_range span);

/* A soft row takes the impulse mass_share (impulse - mass (rate + bias_rate error)). */
struct softness {
    float8 bias_rate, mass_share;
};

LANES_INLINE struct softness softness_of(float damping_ratio, float h)
{
    float spread = 2 * damping_ratio + soft_frequency, stiffness = soft_frequency * spread;
    return (struct softness){float8_all(soft_frequency / (spread * h)),
                             float8_all(stiffness / (1 + stiffness))};
}

/* A soft row's violation is in proportion to its load. More than that comes of a softer row in the
 * last step, of a blow that has passed or of a feature that was found late, and pushing on it would
 * throw the bodies. So this much is held apart, to be projected away or released slowly. `speed` is
 * the row's impulse over its mass. */
LANES_INLINE float8 excess_violation(float8 violation, float8 speed, struct softness soft)
{
    return float8_max(violation -
                          speed * (1 - soft.mass_share) / (soft.mass_share * soft.bias_rate),
                      float8_all(0));
}

/* The share of what is held that is projected away: none of what was put there. */
LANES_INLINE float8 projected_share(float8 release)
{
    return float8_select(release > 0, float8_all(1), float8_all(0));
}

struct spatial8 {
    vec8 linear, angular;
};

/* Each slot's float8 lies `stride` of them after the one before. */
LANES_INLINE struct spatial8 spatial8_gather(const float8 *first, size_t displacement,
                                             const uint32_t *slots)
{
    float8 m[6];
    float8_gather_six(m, first, displacement, slots);
    return (struct spatial8){{m[0], m[1], m[2]}, {m[3], m[4], m[5]}};
}

LANES_INLINE void spatial8_scatter(float8 *first, size_t displacement, const uint32_t *slots,
                                   struct spatial8 spatial)
{
    const float8 m[] = {spatial.linear.x,  spatial.linear.y,  spatial.linear.z,
                        spatial.angular.x, spatial.angular.y, spatial.angular.z};
    float8_scatter_six(m, first, displacement, slots);
}

/* What the nodes at one end of a batch are like. */
struct ends8 {
    struct mobility8 root;
    struct spatial8 velocity, acceleration;
};

LANES_INLINE struct ends8 ends8_gather(const struct substep_workspace *workspace,
                                       const uint32_t *nodes)
{
    enum { STRIDE = sizeof(struct node_constants) / sizeof(float8) };
    const struct node_constants *constants = workspace->constants.items;
    struct spatial8 first = spatial8_gather(&constants->root[0], STRIDE, nodes);
    struct spatial8 second = spatial8_gather(&constants->root[1], STRIDE, nodes);
    return (struct ends8){{first.linear, {first.angular, second.linear, second.angular}},
                          spatial8_gather(&constants->velocity, STRIDE, nodes),
                          spatial8_gather(&constants->acceleration, STRIDE, nodes)};
}

/* As mobility_weigh does. */
LANES_INLINE vec8 mobility8_weigh_turn(const struct mobility8 *mobility, vec8 turn)
{
    return vec8_add_scaled(
        vec8_add_scaled(vec8_scale(mobility->rows[0], turn.x), mobility->rows[1], turn.y),
        mobility->rows[2], turn.z);
}

LANES_INLINE float8 row_rate(const struct lane_row *row, const struct spatial8 *a,
                             const struct spatial8 *b)
{
    return vec8_dot(row->turn[0], a->angular) + vec8_dot(row->turn[1], b->angular);
}

LANES_INLINE float8 row_free_rate(const struct lane_row *row, float8 time)
{
    return row->free_rate + row->free_acceleration * time;
}

LANES_INLINE float8 row_free_change(const struct lane_row *row, float8 time)
{
    return row_free_rate(row, 0.5F * time) * time;
}

LANES_INLINE float8 linear_rate(const vec8 *along, const struct spatial8 *a,
                                const struct spatial8 *b)
{
    return vec8_dot(along[0], a->linear) + vec8_dot(along[1], b->linear);
}

LANES_INLINE void row_apply(const struct lane_row *row, struct spatial8 *a, struct spatial8 *b,
                            float8 impulse)
{
    a->angular = vec8_add_scaled(a->angular, row->turn[0], impulse);
    b->angular = vec8_add_scaled(b->angular, row->turn[1], impulse);
}

LANES_INLINE void linear_apply(const vec8 *along, struct spatial8 *a, struct spatial8 *b,
                               float8 impulse)
{
    a->linear = vec8_add_scaled(a->linear, along[0], impulse);
    b->linear = vec8_add_scaled(b->linear, along[1], impulse);
}

/* Each of these two sets a part of a row, and returns its part of the inverse of the row's mass. */
LANES_INLINE float8 set_linear(vec8 *along, const struct ends8 *ends, vec8 direction)
{
    along[0] = vec8_mul(ends[0].root.linear, direction);
    along[1] = vec8_scale(vec8_mul(ends[1].root.linear, direction), float8_all(-1));
    return vec8_dot(along[0], along[0]) + vec8_dot(along[1], along[1]);
}

LANES_INLINE float8 set_turn(struct lane_row *row, const struct ends8 *ends, vec8 turn,
                             vec8 other_turn)
{
    row->turn[0] = mobility8_weigh_turn(&ends[0].root, turn);
    row->turn[1] = vec8_scale(mobility8_weigh_turn(&ends[1].root, other_turn), float8_all(-1));
    row->total = float8_all(0);
    return vec8_dot(row->turn[0], row->turn[0]) + vec8_dot(row->turn[1], row->turn[1]);
}

#endif

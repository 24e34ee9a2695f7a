/* Batches of eight constraints, one to a SIMD lane, and the kernels that work on them. The batches
 * belong to the substep_workspace. */
#ifndef OHAOSIM_SIM_SOLVER_SUBSTEP_BATCH_H
#define OHAOSIM_SIM_SOLVER_SUBSTEP_BATCH_H

#include "sim/base/prefetch.h"
#include "sim/solver/substep/substep.h"

/* Stands for infinity: the gap of a point that a lane lacks, or an absent bound. */
#define LANE_INFINITY 1e18F

struct lane_ends {
    uint32_t slot[2][LANES], node[2][LANES];
};

/* A row's angular Jacobian is scaled by M^-1/2, as a slot's motion is, and includes the second
 * body's sign. */
struct lane_row {
    vec8 turn[2];
    float8 mass;
    float8 impulse; /* in one sub-step */
    float8 total;   /* over the sub-steps so far */
    /* In free flight: its rate at the step's start, and the constant derivative of that. */
    float8 free_rate, free_acceleration;
};

struct lane_point {
    struct lane_row row;
    float8 start_gap, gap; /* without the `excess`: see excess_violation */
    float8 excess;
    float8 coupling[MAX_POINTS - 1]; /* its rate from a unit impulse at each earlier point */
};

struct lane_friction {
    struct lane_row row;
    float8 last_rate;
};

/* Friction acts once for each manifold, at its centre of pressure, with a twist about the normal:
 * Erin Catto's scheme from Box3D. Here the force and the twist share one bound, the ellipsoidal
 * limit surface of Howe and Cutkosky (Int. J. Robotics Res. 15, 1996). */
struct contact_batch {
    struct lane_ends ends;
    int points; /* the most of any lane */
    bool rolls;
    /* Few batches need four points or rolling friction, so these are kept apart. */
    struct lane_point *point;
    struct lane_friction *rolling; /* three, if it rolls */

    vec8 along_normal[2];
    float8 release; /* 1/s: the rate at which the excess is released */

    vec8 along_tangent[2][2];
    float8 static_friction, sliding_friction;
    float8 slip, breakaway; /* m: since it last stuck; and the slip that ends sticking */
    float8 max_slip;        /* m: the greatest slip in this step */
    float8 sliding_work;
    float8 time_moments[3]; /* impulse times time from mid-step: the normal, two tangents */
    struct lane_friction friction[3]; /* two tangents, and the twist times `lever` */
    float8 rolling_friction;

    /* In the world's axes, and not read in the sub-steps. */
    vec8 *arm;               /* by point; preparing moves them to the middle of the step */
    float8 *last_multiplier; /* by point: see rebound.c */
    vec8 normal, apart;
    vec8 friction_impulse; /* for the warm start */
    float8 twist;          /* its moment about the normal through the first centre */
    float8 size, approach;
    float8 is_lossy;      /* 1 if its restitution is below 1, or else 0 */
    float8 start_impulse; /* the normal impulse of the warm start */
    float8 core_radius;   /* of the shape that carries the points */
    float8 core_skew;     /* of an ellipsoid; negated for the second shape */
    float8 on_second;     /* 1 if that is the second shape, or else 0 */
    vec8 center, tangents[2];
    float8 lever;        /* the mean distance of the load from the centre */
    float8 projected[2]; /* m: how far projection moved it along the tangents */

    /* Set by contact_batch_finish. */
    float8 depth, creep;       /* m */
    float8 loss_bound, stored; /* see row_sums */
};

struct mobility8 {
    vec8 linear, rows[3];
};

/* A tie is the part of a joint that holds two points together (a pin), or at a distance (a line).
 * The fields that an isotropic batch reads come first. A root is a factor M^-1/2. */
struct lane_tie {
    float8 linear_root[2], angular_root[2]; /* in an isotropic batch */
    vec8 lever[2];                          /* there: the arm times the angular root */
    vec8 impulse, gap;
    vec8 mass_diagonal, mass_off_diagonal; /* of a pin; the second is yz, xz, xy */
    vec8 free_rate;                        /* of the gap in free flight, for the next pass */
    vec8 chord_rate;                       /* its mean over the next sub-step */
    vec8 arm[2], start_gap, total;
    vec8 excess;                 /* of the gap: see excess_violation */
    vec8 velocity, acceleration; /* of the first centre, relative to the second */
    vec8 spin[2], spin_rate[2];
    float8 is_pin, is_line; /* 1 or 0 */
    vec8 levers[2][3];      /* in any other batch */
    vec8 direction;         /* this and the following are a line's */
    float8 line_mass, length, min_length, max_length;
};

struct lane_joint_row {
    struct lane_row row;
    vec8 along[2];
    float8 start_error, error, excess, low, high;
    float8 is_motor, speed;
    bool idle;         /* in every lane it is absent, or a limit that is out of reach */
    vec8 linear, turn; /* in the world's axes */
};

struct joint_batch {
    struct lane_ends ends;
    uint8_t tie_rows[LANES], own_rows[LANES]; /* each joint's rows in the tie, and in `rows` */
    int row_count;                            /* the most of any lane */
    bool pins, lines;
    bool slides;    /* one of its `rows` has a linear part */
    bool isotropic; /* it has only pins, on bodies whose mass and inertia are isotropic */

    float8 release; /* 1/s: of what is held */
    struct lane_tie tie;
    struct mobility8 roots[2];
    float8 motor_work; /* times a sub-step */
    vec8 apart;
    double loss_bound[LANES]; /* J: see row_sums */
    struct lane_joint_row rows[MAX_JOINT_ROWS];
};

/* `prepare` builds the rows from the fields in the world's axes, the gaps and the warm start.
 * `finish` measures what the sub-steps left. `substep_sweeps` runs all the sub-steps, and its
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

/* The factor in [0, 1] by which the step's impulses best balance the loads, by least squares. The
 * rest of them stopped an impact. */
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

enum sweep_pass {
    PASS_PROJECT,    /* moves the bodies to remove the excess; a row's `total` is its multiplier */
    PASS_EXCESS,     /* measures the excess that remains */
    PASS_WARM_START, /* adds the warm-start impulses to the gains */
    PASS_POSITION,   /* before the drift, with soft rows */
    PASS_VELOCITY,   /* after it, with rigid rows */
};

struct batch_sweep {
    enum sweep_pass pass;
    bool first, last; /* among the passes of its stage */
    float time;       /* s into the step, that the velocities are for */
    bool backward;    /* through the colours */
};

/* The `project` kernels run PASS_PROJECT and PASS_EXCESS, and the `solve` kernels the others. */
void LANES_NAME(contact_batches_project)(const struct substep_workspace *workspace,
                                         struct work_range span, struct batch_sweep sweep);
void LANES_NAME(joint_batches_project)(const struct substep_workspace *workspace,
                                       struct work_range span, struct batch_sweep sweep);
void LANES_NAME(contact_batches_solve)(const struct substep_workspace *workspace,
                                       struct work_range span, struct batch_sweep sweep);
void LANES_NAME(joint_batches_solve)(const struct substep_workspace *workspace,
                                     struct work_range span, struct batch_sweep sweep);

/* One pass over all the batches, colour by colour. */
void LANES_NAME(substep_sweep)(const struct substep_workspace *workspace, struct worker worker,
                               struct batch_sweep sweep);
/* Before the sub-steps: projects all the excess away. */
void LANES_NAME(substep_project_rigidly)(struct substep_workspace *workspace, struct worker worker);
/* After the sub-steps: sets the workspace's rebounds. */
void LANES_NAME(contact_batches_measure_rebound)(const struct substep_workspace *workspace,
                                                 struct work_range span);

/* A soft row's new impulse is mass_scale (impulse - mass (rate + bias_rate error)). */
struct softness {
    float8 bias_rate, mass_scale;
};

LANES_INLINE struct softness softness_of(float damping_ratio, float h)
{
    float spread = 2 * damping_ratio + soft_frequency, stiffness = soft_frequency * spread;
    return (struct softness){float8_all(soft_frequency / (spread * h)),
                             float8_all(stiffness / (1 + stiffness))};
}

/* A soft row's steady violation is proportional to its load. Any excess comes from a softer row in
 * the last step, a past impact or a feature that was found late, and pushing on it would throw the
 * bodies. So it is hidden from the row, and projected away or released slowly. `speed` is the row's
 * impulse over its mass. */
LANES_INLINE float8 excess_violation(float8 violation, float8 speed, struct softness soft)
{
    return float8_max(violation -
                          speed * (1 - soft.mass_scale) / (soft.mass_scale * soft.bias_rate),
                      float8_all(0));
}

/* The fraction of the excess that is projected away: all, or none of an initial violation. */
LANES_INLINE float8 projected_share(float8 release)
{
    return float8_select(release > 0, float8_all(1), float8_all(0));
}

struct spatial8 {
    vec8 linear, angular;
};

/* Consecutive slots are `stride` float8s apart. */
LANES_INLINE struct spatial8 spatial8_gather(const float8 *first, size_t stride,
                                             const uint32_t *slots)
{
    float8 m[6];
    float8_gather_six(m, first, stride, slots);
    return (struct spatial8){{m[0], m[1], m[2]}, {m[3], m[4], m[5]}};
}

LANES_INLINE void spatial8_scatter(float8 *first, size_t stride, const uint32_t *slots,
                                   struct spatial8 spatial)
{
    const float8 m[] = {spatial.linear.x,  spatial.linear.y,  spatial.linear.z,
                        spatial.angular.x, spatial.angular.y, spatial.angular.z};
    float8_scatter_six(m, first, stride, slots);
}

/* The node_constants of the eight bodies on one side of a batch. */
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

/* The angular part of mobility_apply_transposed. */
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

LANES_INLINE bool all_lanes(mask8 mask)
{
#ifdef __AVX__
    return _mm256_movemask_ps((float8)mask) == 0xff;
#else
    int all = -1;
    for (int lane = 0; lane < LANES; lane++)
        all &= mask[lane];
    return all;
#endif
}

/* A limit on an angle cannot be reached in one sub-step from farther than limit_reach. */
LANES_INLINE bool joint_row_is_idle(const struct joint_batch *batch,
                                    const struct lane_joint_row *row)
{
    return !batch->slides && all_lanes((row->low == 0) & (row->row.impulse == 0) &
                                       ((row->high == 0) | (row->error > limit_reach)));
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

/* Each of these two sets a part of a row's Jacobian, and returns its part of J M^-1 J^T. */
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

/* The kernels of batch.h. This file is built twice: see sim/math/lanes.h. */
#include "sim/dynamics/soft/batch.h"

#define INLINE static inline __attribute__((always_inline))
#define EACH_LANE _Pragma("GCC unroll 4") for (int lane = 0; lane < WIDTH; lane++)

INLINE wide choose(mask4 mask, wide yes, wide no)
{
    return (wide)((mask & (mask4)yes) | (~mask & (mask4)no));
}

INLINE wide clamp(wide x, wide low, wide high)
{
    x = choose(x < low, low, x);
    return choose(x > high, high, x);
}

/* 0 where the number is not positive. */
INLINE wide inverse(wide x)
{
    return choose(x > DBL_MIN, 1 / x, double4_all(0));
}

/* Lane i of the result is the sum of the lanes of rows[i]. */
INLINE wide sums(const wide rows[WIDTH])
{
    wide first = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6) +
                 __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7);
    wide second = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6) +
                  __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
    return __builtin_shufflevector(first, second, 0, 1, 4, 5) +
           __builtin_shufflevector(first, second, 2, 3, 6, 7);
}

INLINE bool has_force(const struct particle_run *run, enum soft_force kind)
{
    return run->forces >> kind & 1;
}

INLINE dvec3 to_vec(wide lanes)
{
    return vec(lanes[0], lanes[1], lanes[2]);
}

INLINE wide rotate_axes(wide lanes)
{
    return __builtin_shufflevector(lanes, lanes, 1, 2, 0, 3);
}

static void tally(const struct soft_particles *particles, struct particle_run *run,
                  struct stage_timing ended)
{
    const union padded_vec *before = particles->before, *velocity = particles->velocity;
    double seconds = ended.weight * ended.h;
    for (enum soft_force kind = ELASTIC_FORCE; kind < LINK_FORCE; kind++) {
        const union padded_vec *force = particles->forces[kind];
        wide power = {0};
        for (size_t i = run->first, end = has_force(run, kind) ? run->end : 0; i < end; i++)
            power += force[i].lanes * (before[i].lanes + velocity[i].lanes);
        run->work[kind] += double4_sum(power) * (seconds / 2);
    }
    if (!has_force(run, DRAG_FORCE))
        return;
    wide net = {0}, moment = {0};
    for (size_t i = run->first; i < run->end; i++) {
        wide force = particles->forces[DRAG_FORCE][i].lanes, at = particles->position[i].lanes;
        net += force;
        moment += at * rotate_axes(force) - rotate_axes(at) * force;
    }
    run->drag_impulse = vec_add_scaled(run->drag_impulse, to_vec(net), seconds);
    run->drag_moment = vec_add_scaled(run->drag_moment, to_vec(rotate_axes(moment)), seconds);
}

/* Dampers need the velocity at the stage's own time. It is extrapolated from the last kick, which
 * keeps the second order. */
INLINE void predict(struct soft_particles all, const struct particle_run *run, double last_weight)
{
    double ahead = 0.5 / last_weight, drag = run->drag;
    for (size_t i = run->first, end = run->end; i < end; i++)
        all.predicted[i].lanes =
            all.velocity[i].lanes + (all.velocity[i].lanes - all.before[i].lanes) * ahead;
    for (size_t i = run->first, end = has_force(run, DRAG_FORCE) ? run->end : 0; i < end; i++)
        all.forces[DRAG_FORCE][i].lanes =
            (all.initial[i].lanes - all.predicted[i].lanes) * (drag * all.mass[i]);
}

static void drift(const struct soft_particles *particles, struct particle_run *run,
                  struct stage_timing ended)
{
    struct soft_particles all = *particles;
    wide squares = {0};
    for (size_t i = run->first, end = run->end; i < end; i++) {
        wide velocity = all.velocity[i].lanes, square = velocity * velocity;
        all.position[i].lanes += velocity * ended.h;
        squares = choose(square > squares, square, squares);
    }
    run->max_speed = sqrt(double4_sum(squares));
    for (enum soft_force kind = ELASTIC_FORCE; kind < SOFT_FORCES; kind++)
        if (has_force(run, kind) && kind != DRAG_FORCE)
            memset(&all.forces[kind][run->first], 0, (run->end - run->first) * sizeof(wide));
    if (has_force(run, VISCOUS_FORCE) || has_force(run, DRAG_FORCE))
        predict(all, run, ended.weight);
}

static void kick(const struct soft_particles *particles, const struct particle_run *run,
                 struct stage_timing timing)
{
    struct soft_particles all = *particles;
    double seconds = timing.weight * timing.h, own_seconds = seconds * run->time_scale;
    unsigned forces = run->forces;
    for (size_t i = run->first, end = run->end; i < end; i++) {
        wide force = {0}, velocity = all.before[i].lanes = all.velocity[i].lanes;
        _Pragma("GCC unroll 4") for (int kind = 0; kind < SOFT_FORCES;
                                     kind++) if (forces >> kind & 1) force +=
            all.forces[kind][i].lanes;
        all.velocity[i].lanes = velocity + (all.acceleration[i].lanes * seconds +
                                            force * (all.mobility[i] * own_seconds));
    }
}

INLINE wide *end_of(union padded_vec *nodes, const struct spring_batch *batch, int end, int lane)
{
    return &((union padded_vec *)((char *)nodes + batch->ends[end][lane]))->lanes;
}

INLINE wide across(union padded_vec *nodes, const struct spring_batch *batch, int lane)
{
    return *end_of(nodes, batch, 1, lane) - *end_of(nodes, batch, 0, lane);
}

/* A group of batches is taken through three short loops in place of one long one, so that the CPU
 * has other work while it waits for a root or a quotient. */
enum { GROUP = 16 };

/* Added to a squared length so that it can be divided by. It changes only a length of 0, whose line
 * is 0 too. */
static const double tiny = 1e-200;

struct spring_group {
    const struct spring_batch *batches;
    size_t count;
    wide lines[GROUP][WIDTH];
    wide squares[GROUP];           /* of the lengths */
    wide rates[GROUP];             /* of stretch, times the lengths */
    double pulls[2][GROUP][WIDTH]; /* N/m: two kinds of tension, over the lengths */
};

INLINE void measure_group(struct spring_group *group, union padded_vec *position,
                          union padded_vec *velocity, bool with_rates)
{
    for (size_t i = 0; i < group->count; i++) {
        wide squares[WIDTH], products[WIDTH];
        EACH_LANE
        {
            wide line = group->lines[i][lane] = across(position, &group->batches[i], lane);
            squares[lane] = line * line;
            products[lane] = with_rates ? line * across(velocity, &group->batches[i], lane) : line;
        }
        group->squares[i] = sums(squares);
        if (with_rates)
            group->rates[i] = sums(products);
    }
}

INLINE void apply_group(const struct spring_group *group, int which, union padded_vec *forces)
{
    const struct spring_batch *batch = group->batches;
    for (size_t i = 0, count = group->count; i < count; i++, batch++) {
        EACH_LANE
        {
            wide force = group->lines[i][lane] * group->pulls[which][i][lane];
            wide *first = end_of(forces, batch, 0, lane), *second = end_of(forces, batch, 1, lane);
            *first += force;
            *second -= force;
        }
    }
}

enum spring_law { UNDAMPED, DAMPED, LINK };

INLINE double pull(const struct soft_particles *particles, struct spring_job job,
                   enum spring_law law)
{
    struct spring_group group;
    wide energy = {0}, gap_work = {0};
    for (size_t first = 0; first < job.count; first += GROUP) {
        group.batches = job.batches + first;
        group.count = job.count - first < GROUP ? job.count - first : GROUP;
        measure_group(&group, particles->position,
                      law == LINK ? particles->velocity : particles->predicted, law != UNDAMPED);
        for (size_t i = 0; i < group.count; i++) {
            /* The quotient is not of the root, so that the two overlap. */
            wide length = double4_sqrt(group.squares[i]),
                 per_square = 1 / (group.squares[i] + tiny);
            wide stiffness = group.batches[i].stiffness * job.stiffness,
                 rest = group.batches[i].rest;
            if (law == LINK)
                rest += job.gaps[first + i].lanes * job.gap_scale;
            wide stretch = length - rest, tension = stiffness * stretch;
            wide per_length = tension * (length * per_square);
            energy += tension * stretch;
            if (law == LINK) {
                per_length += group.rates[i] * (stiffness * job.damping) * per_square;
                gap_work += tension * job.gaps[first + i].lanes;
            }
            if (law == DAMPED)
                double4_store(group.pulls[1][i], group.rates[i] * job.damping *
                                                     job.dampings[first + i].lanes * per_square);
            double4_store(group.pulls[0][i], per_length);
        }
        apply_group(&group, 0, particles->forces[law == LINK ? LINK_FORCE : ELASTIC_FORCE]);
        if (law == DAMPED)
            apply_group(&group, 1, particles->forces[VISCOUS_FORCE]);
    }
    if (law == LINK)
        *job.gap_work = double4_sum(gap_work);
    return double4_sum(energy) / 2;
}

static double springs(const struct soft_particles *particles, struct spring_job job)
{
    return job.dampings ? pull(particles, job, DAMPED) : pull(particles, job, UNDAMPED);
}

static double links(const struct soft_particles *particles, struct spring_job job)
{
    return pull(particles, job, LINK);
}

typedef struct {
    wide x, y, z;
} vec4;

INLINE vec4 add_scaled(vec4 a, vec4 b, wide s)
{
    return (vec4){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}

INLINE vec4 scale(vec4 a, wide s)
{
    return (vec4){a.x * s, a.y * s, a.z * s};
}

INLINE vec4 sub(vec4 a, vec4 b)
{
    return (vec4){a.x - b.x, a.y - b.y, a.z - b.z};
}

INLINE wide dot(vec4 a, vec4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE vec4 cross(vec4 a, vec4 b)
{
    return (vec4){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

INLINE void transpose(wide m[WIDTH])
{
    wide a = __builtin_shufflevector(m[0], m[1], 0, 4, 2, 6);
    wide b = __builtin_shufflevector(m[0], m[1], 1, 5, 3, 7);
    wide c = __builtin_shufflevector(m[2], m[3], 0, 4, 2, 6);
    wide d = __builtin_shufflevector(m[2], m[3], 1, 5, 3, 7);
    m[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
    m[1] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
    m[2] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
    m[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

INLINE vec4 gather(const union padded_vec *nodes, const uint32_t at[WIDTH])
{
    wide m[] = {nodes[at[0]].lanes, nodes[at[1]].lanes, nodes[at[2]].lanes, nodes[at[3]].lanes};
    transpose(m);
    return (vec4){m[0], m[1], m[2]};
}

/* The angle of (x, y), good to 1e-9: it is halved three times, and then given by Gauss's continued
 * fraction for the arc tangent. */
INLINE wide angle_of(wide x, wide y)
{
    for (int halving = 0; halving < 3; halving++)
        x += double4_sqrt(x * x + y * y);
    wide t = y * inverse(x), s = t * t;
    return 8 * t * (135135 + s * (173250 + s * (53487 + s * 2304))) /
           (135135 + s * (218295 + s * (99225 + s * 11025)));
}

/* A hinge's angle, as a cosine and a sine with a common scale, and its gradient at each corner. */
struct hinge_angle {
    wide cosine, sine;
    vec4 gradient[4];
};

INLINE struct hinge_angle corner_angle(const union padded_vec *position,
                                       const struct hinge_batch *batch)
{
    vec4 middle = gather(position, batch->corners[1]);
    vec4 in = sub(middle, gather(position, batch->corners[0]));
    vec4 out = sub(gather(position, batch->corners[2]), middle);
    vec4 across = cross(in, out);
    vec4 axis = scale(across, inverse(double4_sqrt(dot(across, across))) * (1 - batch->is_signed));
    axis.z += batch->is_signed;
    vec4 first = scale(cross(axis, in), inverse(dot(in, in)));
    vec4 last = scale(cross(axis, out), inverse(dot(out, out)));
    return (struct hinge_angle){
        dot(in, out), dot(across, axis), {first, sub(scale(first, double4_all(-1)), last), last}};
}

INLINE struct hinge_angle dihedral_angle(const union padded_vec *position,
                                         const struct hinge_batch *batch)
{
    vec4 origin = gather(position, batch->corners[0]);
    vec4 edge = sub(gather(position, batch->corners[1]), origin);
    vec4 left = sub(gather(position, batch->corners[2]), origin);
    vec4 right = sub(gather(position, batch->corners[3]), origin);
    vec4 up_left = cross(edge, left), up_right = cross(right, edge);
    wide length = double4_sqrt(dot(edge, edge)), per_length = inverse(length);
    vec4 lift_left = scale(up_left, length * inverse(dot(up_left, up_left)));
    vec4 lift_right = scale(up_right, length * inverse(dot(up_right, up_right)));
    wide back = -per_length * per_length;
    vec4 far =
        add_scaled(scale(lift_left, dot(left, edge) * back), lift_right, dot(right, edge) * back);
    vec4 near = sub(sub(scale(far, double4_all(-1)), lift_left), lift_right);
    return (struct hinge_angle){dot(up_left, up_right),
                                dot(cross(up_right, up_left), edge) * per_length,
                                {near, far, lift_left, lift_right}};
}

INLINE void scatter(union padded_vec *nodes, const uint32_t at[WIDTH], vec4 more)
{
    wide m[] = {more.x, more.y, more.z, double4_all(0)};
    transpose(m);
    EACH_LANE
    nodes[at[lane]].lanes += m[lane];
}

static double hinges(const struct soft_particles *particles, struct hinge_job job)
{
    bool folds = job.kind == HINGE_FOLD;
    wide energy = {0};
    for (const struct hinge_batch *batch = job.batches; batch < job.batches + job.count; batch++) {
        struct hinge_angle angle = folds ? dihedral_angle(particles->position, batch)
                                         : corner_angle(particles->position, batch);
        wide error = angle_of(angle.cosine * batch->cosine + angle.sine * batch->sine,
                              angle.sine * batch->cosine - angle.cosine * batch->sine);
        error -= clamp(error, -batch->half_range, batch->half_range);
        vec4 tip = angle.gradient[2], other_tip = angle.gradient[folds ? 3 : 0];
        wide levers = dot(tip, tip) + dot(other_tip, other_tip),
             max_levers = batch->rest_levers * job.headroom;
        wide torque = batch->stiffness * job.stiffness * error;
        energy += torque * error;
        torque *= choose(levers > max_levers, max_levers * inverse(levers), double4_all(1));
        for (int corner = 0; corner < (folds ? 4 : 3); corner++)
            scatter(particles->forces[ELASTIC_FORCE], batch->corners[corner],
                    scale(angle.gradient[corner], -torque));
    }
    return double4_sum(energy) / 2;
}

const struct soft_kernels LANES_NAME(soft_kernels) = {tally, drift, kick, springs, links, hinges};

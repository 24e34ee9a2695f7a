/* The kernels of batch.h. This file is built twice: see sim/math/lanes.h. */
#include "sim/base/prefetch.h"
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

static void advance(const struct soft_particles *particles, struct work_range span, double drift,
                    struct stage_timing timing)
{
    struct soft_particles all = *particles;
    double kick = timing.weight * timing.h;
    for (size_t i = span.first; i < span.end; i++) {
        wide velocity = all.velocity[i].lanes;
        all.position[i].lanes += velocity * drift;
        all.before[i].lanes = velocity;
        all.velocity[i].lanes = velocity + all.acceleration[i].lanes * kick;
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

/* A run of batches is taken through three short loops in place of one long one, so that the CPU has
 * other work while it waits for a root or a quotient. */
enum { RUN = 16 };

/* Added to a length so that it can be divided by. It changes only a length of 0, whose line is 0
 * too. */
static const double tiny = 1e-150;

struct spring_run {
    const struct spring_batch *batches;
    size_t count, ahead; /* batches in this run, and after it */
    wide lines[RUN][WIDTH];
    wide squares[RUN];             /* of the lengths */
    wide rates[RUN];               /* of stretch, times the lengths */
    double changes[RUN][2][WIDTH]; /* of each end's velocity, as multiples of the lines */
};

INLINE void measure_run(struct spring_run *run, const struct soft_particles *particles,
                        bool with_rates)
{
    union padded_vec *position = particles->position, *velocity = particles->velocity;
    for (size_t i = 0; i < run->count; i++) {
        wide squares[WIDTH], products[WIDTH];
        if (i < run->ahead)
            prefetch(&run->batches[i + RUN], sizeof(struct spring_batch));
        EACH_LANE
        {
            wide line = run->lines[i][lane] = across(position, &run->batches[i], lane);
            squares[lane] = line * line;
            products[lane] = with_rates ? line * across(velocity, &run->batches[i], lane) : line;
        }
        run->squares[i] = sums(squares);
        if (with_rates)
            run->rates[i] = sums(products);
    }
}

/* Stores the changes of velocity that lower each rate of stretch by `change` times the length. */
INLINE void store_changes(struct spring_run *run, size_t i, wide change)
{
    for (int end = 0; end < 2; end++)
        double4_store(run->changes[i][end], change * run->batches[i].mass_fraction[end]);
}

INLINE void apply_run(const struct spring_run *run, union padded_vec *velocity)
{
    const struct spring_batch *batch = run->batches;
    for (size_t i = 0, count = run->count; i < count; i++, batch++) {
        EACH_LANE
        {
            wide line = run->lines[i][lane];
            *end_of(velocity, batch, 0, lane) += line * run->changes[i][0][lane];
            *end_of(velocity, batch, 1, lane) -= line * run->changes[i][1][lane];
        }
    }
}

INLINE void begin_run(struct spring_run *run, const struct spring_batch *batches, size_t first,
                      size_t end)
{
    run->batches = batches + first;
    run->count = end - first < RUN ? end - first : RUN;
    run->ahead = end - first - run->count;
}

static void kick_springs(const struct soft_particles *particles, const struct spring_batch *batches,
                         struct work_range span, struct stage_timing timing)
{
    double per_second = timing.weight / timing.h;
    struct spring_run run;
    for (size_t first = span.first; first < span.end; first += RUN) {
        begin_run(&run, batches, first, span.end);
        measure_run(&run, particles, false);
        for (size_t i = 0; i < run.count; i++) {
            wide length = double4_sqrt(run.squares[i]);
            store_changes(&run, i,
                          run.batches[i].explicit_part * per_second *
                              (length - run.batches[i].rest) / (length + tiny));
        }
        apply_run(&run, particles->velocity);
    }
}

/* Adds to a change what keeps each length within its limits at the next stage. */
INLINE wide limit(const struct spring_extras *extras, wide length, wide rate, wide change,
                  struct stage_timing timing)
{
    wide per_length = inverse(length), low = extras->low - length, high = extras->high - length;
    low = choose(low > 0, low * timing.weight, low) / timing.h;
    high = choose(high < 0, high * timing.weight, high) / timing.h;
    rate *= per_length;
    return clamp(change * length, rate - high, rate - low) * per_length;
}

static void relax_springs(const struct soft_particles *particles,
                          const struct spring_batch *batches, struct spring_extras *extras,
                          bool limited, struct work_range span, struct stage_timing timing)
{
    double per_second = timing.weight / timing.h;
    struct spring_run run;
    for (size_t first = span.first; first < span.end; first += RUN) {
        begin_run(&run, batches, first, span.end);
        measure_run(&run, particles, true);
        for (size_t i = 0; i < run.count; i++) {
            const struct spring_batch *batch = &run.batches[i];
            wide length = double4_sqrt(run.squares[i]), stretch = length - batch->rest;
            wide gain = batch->stabilization + batch->damping * timing.weight;
            wide inverse_diagonal = 1 / ((1 + gain) * run.squares[i] +
                                         tiny); /* independent of the root, so they overlap */
            wide change =
                (batch->implicit_part * per_second * stretch * length + gain * run.rates[i]) *
                inverse_diagonal;
            if (limited)
                change = limit(&extras[first + i], length, run.rates[i], change, timing);
            store_changes(&run, i, change);
            if (timing.measuring)
                extras[first + i].energy = (struct elastic_energy){
                    double4_sum(extras[first + i].potential * stretch * stretch),
                    double4_sum(extras[first + i].hidden * stretch * stretch)};
        }
        apply_run(&run, particles->velocity);
    }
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

INLINE wide gather_numbers(const double *numbers, const uint32_t at[WIDTH])
{
    return (wide){numbers[at[0]], numbers[at[1]], numbers[at[2]], numbers[at[3]]};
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

INLINE vec4 gradient_at(const struct hinge_batch *batch, int corner)
{
    return (vec4){batch->gradient[corner][0], batch->gradient[corner][1],
                  batch->gradient[corner][2]};
}

INLINE void apply_hinge_impulse(const struct soft_particles *particles,
                                const struct hinge_batch *batch, int corners, wide impulse)
{
    for (int corner = 0; corner < corners; corner++) {
        const uint32_t *at = batch->corners[corner];
        vec4 change =
            scale(gradient_at(batch, corner), impulse * gather_numbers(particles->mobility, at));
        wide m[] = {change.x, change.y, change.z, double4_all(0)};
        transpose(m);
        EACH_LANE
        particles->velocity[at[lane]].lanes -= m[lane];
    }
}

/* A hinge's gradients grow as its triangles shrink, so its stiffness is split anew at each stage,
 * as in split_stiffness. */
static void kick_hinges(const struct soft_particles *particles, struct hinge_batch *batches,
                        struct elastic_energy *energies, enum hinge_kind kind,
                        struct work_range span, struct stage_timing timing)
{
    int corners = kind == HINGE_FOLD ? 4 : 3;
    for (size_t i = span.first; i < span.end; i++) {
        struct hinge_batch *batch = &batches[i];
        struct hinge_angle angle = kind == HINGE_FOLD ? dihedral_angle(particles->position, batch)
                                                      : corner_angle(particles->position, batch);
        wide error = angle_of(angle.cosine * batch->cosine + angle.sine * batch->sine,
                              angle.sine * batch->cosine - angle.cosine * batch->sine);
        error -= clamp(error, -batch->half_range, batch->half_range);

        wide mobility = {0}, weighted_mobility = {0};
        for (int corner = 0; corner < corners; corner++) {
            vec4 gradient = angle.gradient[corner];
            batch->gradient[corner][0] = gradient.x;
            batch->gradient[corner][1] = gradient.y;
            batch->gradient[corner][2] = gradient.z;
            mobility += dot(gradient, gradient) *
                        gather_numbers(particles->mobility, batch->corners[corner]);
            weighted_mobility += dot(gradient, gradient) *
                                 gather_numbers(particles->hinge_mobility, batch->corners[corner]);
        }
        wide inertia = inverse(mobility),
             explicit_limit = HINGE_LIMIT * mobility * inverse(weighted_mobility);
        wide total = clamp(batch->stiffness * mobility * (timing.h * timing.h), double4_all(0),
                           double4_all(RIGID_STIFFNESS));
        total = choose((error != 0) | (batch->half_range == 0), total, double4_all(0));
        total = choose(mobility > 0, total, double4_all(0));
        wide explicit_part = choose(total <= explicit_limit, total,
                                    explicit_limit * explicit_limit * inverse(total)),
             implicit_part = total - explicit_part;
        wide gain = implicit_part + explicit_part * explicit_part * inverse(explicit_limit),
             inverse_diagonal = inertia / (1 + gain);
        wide rate = error * (timing.weight / timing.h);
        batch->bias = implicit_part * rate * inverse_diagonal;
        batch->gain = gain * inverse_diagonal;
        apply_hinge_impulse(particles, batch, corners, explicit_part * rate * inertia);
        if (timing.measuring) {
            wide unit = inertia * error * error / (2 * timing.h * timing.h),
                 effective = implicit_part / (1 + implicit_part);
            energies[i] = (struct elastic_energy){
                double4_sum((explicit_part + effective / (2 + 2 * implicit_part)) * unit),
                double4_sum(effective * unit)};
        }
    }
}

static void relax_hinges(const struct soft_particles *particles, const struct hinge_batch *batches,
                         enum hinge_kind kind, struct work_range span)
{
    int corners = kind == HINGE_FOLD ? 4 : 3;
    for (const struct hinge_batch *batch = batches + span.first; batch < batches + span.end;
         batch++) {
        wide rate = {0};
        for (int corner = 0; corner < corners; corner++)
            rate += dot(gradient_at(batch, corner),
                        gather(particles->velocity, batch->corners[corner]));
        apply_hinge_impulse(particles, batch, corners, batch->bias + batch->gain * rate);
    }
}

const struct soft_kernels LANES_NAME(soft_kernels) = {advance, kick_springs, relax_springs,
                                                      kick_hinges, relax_hinges};

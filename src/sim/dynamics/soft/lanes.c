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

static void advance(const struct particles *particles, struct work_range span, double drift,
                    struct beat beat)
{
    struct particles all = *particles;
    double kick = beat.weight * beat.h;
    for (size_t i = span.first; i < span.end; i++) {
        wide velocity = all.velocity[i].lanes;
        all.position[i].lanes += velocity * drift;
        all.before[i].lanes = velocity;
        all.velocity[i].lanes = velocity + all.acceleration[i].lanes * kick;
    }
}

INLINE wide *end_of(union node *nodes, const struct spring_batch *batch, int end, int lane)
{
    return &((union node *)((char *)nodes + batch->ends[end][lane]))->lanes;
}

INLINE wide across(union node *nodes, const struct spring_batch *batch, int lane)
{
    return *end_of(nodes, batch, 1, lane) - *end_of(nodes, batch, 0, lane);
}

/* A run of batches is taken through three short loops in place of one long one, so that the CPU has
 * other work while it waits for a root or a quotient. */
enum { RUN = 16 };

/* Added to a length, it changes none but 0, whose line is 0 too. */
static const double tiny = 1e-150;

struct run {
    const struct spring_batch *batches;
    size_t count, ahead; /* in it, and in the next */
    wide lines[RUN][WIDTH];
    wide squares[RUN];           /* of the lengths */
    wide rates[RUN];             /* of stretch, times the lengths */
    double moves[RUN][2][WIDTH]; /* of each end's velocity, as multiples of the lines */
};

INLINE void measure_run(struct run *run, const struct particles *particles, bool with_rates)
{
    union node *position = particles->position, *velocity = particles->velocity;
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

/* Plans for each rate of stretch to fall by `change` times the length. */
INLINE void plan(struct run *run, size_t i, wide change)
{
    for (int end = 0; end < 2; end++)
        double4_store(run->moves[i][end], change * run->batches[i].share[end]);
}

INLINE void apply_run(const struct run *run, union node *velocity)
{
    const struct spring_batch *batch = run->batches;
    for (size_t i = 0, count = run->count; i < count; i++, batch++) {
        EACH_LANE
        {
            wide line = run->lines[i][lane];
            *end_of(velocity, batch, 0, lane) += line * run->moves[i][0][lane];
            *end_of(velocity, batch, 1, lane) -= line * run->moves[i][1][lane];
        }
    }
}

INLINE void begin_run(struct run *run, const struct spring_batch *batches, size_t first, size_t end)
{
    run->batches = batches + first;
    run->count = end - first < RUN ? end - first : RUN;
    run->ahead = end - first - run->count;
}

static void pull_springs(const struct particles *particles, const struct spring_batch *batches,
                         struct work_range span, struct beat beat)
{
    double per_second = beat.weight / beat.h;
    struct run run;
    for (size_t first = span.first; first < span.end; first += RUN) {
        begin_run(&run, batches, first, span.end);
        measure_run(&run, particles, false);
        for (size_t i = 0; i < run.count; i++) {
            wide length = double4_sqrt(run.squares[i]);
            plan(&run, i,
                 run.batches[i].exact * per_second * (length - run.batches[i].rest) /
                     (length + tiny));
        }
        apply_run(&run, particles->velocity);
    }
}

/* Adds to a change what keeps each length within its limits at the next stage. */
INLINE wide limit(const struct spring_extras *extras, wide length, wide rate, wide change,
                  struct beat beat)
{
    wide per_length = inverse(length), low = extras->low - length, high = extras->high - length;
    low = choose(low > 0, low * beat.weight, low) / beat.h;
    high = choose(high < 0, high * beat.weight, high) / beat.h;
    rate *= per_length;
    return clamp(change * length, rate - high, rate - low) * per_length;
}

static void relax_springs(const struct particles *particles, const struct spring_batch *batches,
                          struct spring_extras *extras, bool limited, struct work_range span,
                          struct beat beat)
{
    double per_second = beat.weight / beat.h;
    struct run run;
    for (size_t first = span.first; first < span.end; first += RUN) {
        begin_run(&run, batches, first, span.end);
        measure_run(&run, particles, true);
        for (size_t i = 0; i < run.count; i++) {
            const struct spring_batch *batch = &run.batches[i];
            wide length = double4_sqrt(run.squares[i]), stretch = length - batch->rest;
            wide give = batch->steadying + batch->damping * beat.weight;
            wide yield =
                1 / ((1 + give) * run.squares[i] + tiny); /* beside the root, not after it */
            wide change =
                (batch->excess * per_second * stretch * length + give * run.rates[i]) * yield;
            if (limited)
                change = limit(&extras[first + i], length, run.rates[i], change, beat);
            plan(&run, i, change);
            if (beat.measuring)
                extras[first + i].energy =
                    (struct elastic){double4_sum(extras[first + i].held * stretch * stretch),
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

INLINE vec4 gather(const union node *nodes, const uint32_t at[WIDTH])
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

/* A hinge's turn, as a direction of any length, and its slope at each corner. */
struct turn {
    wide cosine, sine;
    vec4 slope[4];
};

INLINE struct turn turn_of_corner(const union node *position, const struct hinge_batch *batch)
{
    vec4 middle = gather(position, batch->corners[1]);
    vec4 in = sub(middle, gather(position, batch->corners[0]));
    vec4 out = sub(gather(position, batch->corners[2]), middle);
    vec4 across = cross(in, out);
    vec4 axis = scale(across, inverse(double4_sqrt(dot(across, across))) * (1 - batch->sided));
    axis.z += batch->sided;
    vec4 first = scale(cross(axis, in), inverse(dot(in, in)));
    vec4 last = scale(cross(axis, out), inverse(dot(out, out)));
    return (struct turn){
        dot(in, out), dot(across, axis), {first, sub(scale(first, double4_all(-1)), last), last}};
}

INLINE struct turn turn_of_fold(const union node *position, const struct hinge_batch *batch)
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
    return (struct turn){dot(up_left, up_right),
                         dot(cross(up_right, up_left), edge) * per_length,
                         {near, far, lift_left, lift_right}};
}

INLINE vec4 slope_at(const struct hinge_batch *batch, int corner)
{
    return (vec4){batch->slope[corner][0], batch->slope[corner][1], batch->slope[corner][2]};
}

INLINE void turn_back(const struct particles *particles, const struct hinge_batch *batch,
                      int corners, wide impulse)
{
    for (int corner = 0; corner < corners; corner++) {
        const uint32_t *at = batch->corners[corner];
        vec4 change =
            scale(slope_at(batch, corner), impulse * gather_numbers(particles->mobility, at));
        wide m[] = {change.x, change.y, change.z, double4_all(0)};
        transpose(m);
        EACH_LANE
        particles->velocity[at[lane]].lanes -= m[lane];
    }
}

/* A hinge's slopes grow as its triangles shrink, so its stiffness is parted anew at each stage. */
static void pull_hinges(const struct particles *particles, struct hinge_batch *batches,
                        struct elastic *energies, enum hinge_kind kind, struct work_range span,
                        struct beat beat)
{
    int corners = kind == HINGE_FOLD ? 4 : 3;
    for (size_t i = span.first; i < span.end; i++) {
        struct hinge_batch *batch = &batches[i];
        struct turn turn = kind == HINGE_FOLD ? turn_of_fold(particles->position, batch)
                                              : turn_of_corner(particles->position, batch);
        wide off = angle_of(turn.cosine * batch->cosine + turn.sine * batch->sine,
                            turn.sine * batch->cosine - turn.cosine * batch->sine);
        off -= clamp(off, -batch->play, batch->play);

        wide mobility = {0}, crowded = {0};
        for (int corner = 0; corner < corners; corner++) {
            vec4 slope = turn.slope[corner];
            batch->slope[corner][0] = slope.x;
            batch->slope[corner][1] = slope.y;
            batch->slope[corner][2] = slope.z;
            mobility +=
                dot(slope, slope) * gather_numbers(particles->mobility, batch->corners[corner]);
            crowded +=
                dot(slope, slope) * gather_numbers(particles->hinged, batch->corners[corner]);
        }
        wide inertia = inverse(mobility), most = HINGE_LOAD * mobility * inverse(crowded);
        wide whole = clamp(batch->stiffness * mobility * (beat.h * beat.h), double4_all(0),
                           double4_all(RIGID));
        whole = choose((off != 0) | (batch->play == 0), whole, double4_all(0));
        whole = choose(mobility > 0, whole, double4_all(0));
        wide exact = choose(whole <= most, whole, most * most * inverse(whole)),
             excess = whole - exact;
        wide give = excess + exact * exact * inverse(most), yield = inertia / (1 + give);
        wide rate = off * (beat.weight / beat.h);
        batch->push = excess * rate * yield;
        batch->give = give * yield;
        turn_back(particles, batch, corners, exact * rate * inertia);
        if (beat.measuring) {
            wide unit = inertia * off * off / (2 * beat.h * beat.h), acting = excess / (1 + excess);
            energies[i] = (struct elastic){double4_sum((exact + acting / (2 + 2 * excess)) * unit),
                                           double4_sum(acting * unit)};
        }
    }
}

static void relax_hinges(const struct particles *particles, const struct hinge_batch *batches,
                         enum hinge_kind kind, struct work_range span)
{
    int corners = kind == HINGE_FOLD ? 4 : 3;
    for (const struct hinge_batch *batch = batches + span.first; batch < batches + span.end;
         batch++) {
        wide rate = {0};
        for (int corner = 0; corner < corners; corner++)
            rate +=
                dot(slope_at(batch, corner), gather(particles->velocity, batch->corners[corner]));
        turn_back(particles, batch, corners, batch->push + batch->give * rate);
    }
}

const struct soft_kernels LANES_NAME(soft_kernels) = {advance, pull_springs, relax_springs,
                                                      pull_hinges, relax_hinges};

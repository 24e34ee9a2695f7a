/* A chain of particles. A slack one starts as equal chords of a circle. */
#include "sim/geometry/soft_mesh/mesh.h"

/* A rope is taut if its length is within this fraction of its span. */
#define TAUT_TOLERANCE 1e-12

struct rope {
    struct soft_mesh mesh;
    dvec3 from, to;
    int64_t segments;
    double length;
};

static double span_of(const struct rope *rope)
{
    return vec_length(vec_sub(rope->to, rope->from));
}

static bool is_slack(const struct rope *rope)
{
    return rope->length > span_of(rope) * (1 + TAUT_TOLERANCE);
}

/* Half the angle a between successive chords. It solves sin(n a) / sin(a) = span / chord for n
 * chords, by bisection. */
static double half_turn(const struct rope *rope)
{
    double count = (double)rope->segments, reach = span_of(rope) * count / rope->length;
    double low = 0, high = PI / count;
    for (int i = 0; i < 64; i++) {
        double middle = (low + high) / 2;
        *(scalar_sin(count * middle) > reach * scalar_sin(middle) ? &low : &high) = middle;
    }
    return high;
}

/* A unit vector perpendicular to `unit`: as near to `wanted` as possible, and in 2D within the
 * plane. */
static dvec3 perpendicular_toward(dvec3 unit, dvec3 wanted, bool flat)
{
    dvec3 rest = vec_reject(wanted, unit);
    if (vec_length(rest) > 1e-6)
        return vec_normalize(vec_reject(rest, unit));
    return flat ? vec(-unit.y, unit.x, 0) : vec_perpendicular(unit);
}

static void sag(struct rope *rope, dvec3 down, bool flat)
{
    dvec3 along = span_of(rope) > 0 ? vec_normalize(vec_sub(rope->to, rope->from))
                                    : perpendicular_toward(down, vec_axis(0), flat);
    dvec3 aside = perpendicular_toward(along, down, flat), offset = vec_zero();
    double turn = half_turn(rope), chord = rope->length / (double)rope->segments;
    for (int64_t i = 1; i < rope->segments; i++) {
        double slope = (double)(rope->segments + 1 - 2 * i) * turn;
        offset = vec_add_scaled(offset, along, chord * scalar_cos(slope));
        offset = vec_add_scaled(offset, aside, chord * scalar_sin(slope));
        rope->mesh.particles.items[i].rest = vec_add(rope->from, offset);
    }
}

/* In the body's frame. */
static dvec3 down_of(const struct soft_mesh_owner *owner, const struct settings *settings)
{
    dvec3 down = is_given(owner->gravity.x) ? owner->gravity : settings->gravity;
    if (!isnormal(vec_length_squared(down)))
        down = settings_down(settings, 1);
    return quat_unrotate(owner->orientation, vec_normalize(down));
}

static bool fit(struct soft_mesh *mesh, const struct soft_mesh_owner *owner, struct setup *setup)
{
    struct rope *rope = (struct rope *)mesh;
    if (is_slack(rope))
        sag(rope, down_of(owner, setup->settings), setup_is_flat(setup));
    return is_given(owner->stiffness) || rope->length >= span_of(rope) * (1 - TAUT_TOLERANCE) ||
           setup_fail(setup, "mesh",
                      "a rope %.10g m long cannot span %.10g m without stretching; lengthen it, or "
                      "give it \"stiffness\"",
                      rope->length, span_of(rope));
}

static bool prepare(void *entry, struct setup *setup)
{
    struct rope *rope = entry;
    struct soft_mesh *mesh = &rope->mesh;
    double count = (double)rope->segments;
    rope->length = given_or(rope->length, span_of(rope));
    if (rope->length == 0)
        return setup_fail(setup, "to", "a rope that ends where it starts needs \"length\"");
    if (rope->segments == 1 && is_slack(rope))
        return setup_fail(setup, "segments", "a slack rope needs at least 2 segments");
    if (!mesh_begin(mesh, setup, "segments", count + 1))
        return false;
    for (uint32_t i = 0; i < rope->segments; i++)
        mesh_add_point(mesh, vec_add_scaled(rope->from, vec_sub(rope->to, rope->from), i / count),
                       false);
    mesh_add_point(mesh, rope->to, false);
    for (uint32_t i = 0; i < rope->segments; i++) {
        struct soft_spring spring = mesh_spring(mesh, i, i + 1);
        spring.rest = rope->length / count;
        mesh_add_spring(mesh, spring);
    }
    mesh->grid = (struct soft_grid){1, {(uint32_t)count + 1}, {1}, {rope->length / count}};
    mesh_add_spring_segments(mesh);
    return mesh_finish(mesh, setup);
}

static const struct key keys[] = {
    {KEY(KEY_VECTOR, struct rope, from), .unit = "m", .help = "Particle 0, in the body's frame"},
    {KEY(KEY_VECTOR, struct rope, to), .unit = "m", .required = true, .help = "The last particle"},
    {KEY(KEY_INTEGER, struct rope, segments), .range = RANGE_POSITIVE, .fallback = 20,
     .help = "It has one particle more"},
    {KEY(KEY_NUMBER, struct rope, length), .unit = "m", .range = RANGE_POSITIVE,
     .absent = "the distance between its ends",
     .help = "At rest; a longer rope starts as a sagging arc, and a shorter one stretched"},
    {0},
};

const struct soft_mesh_type soft_rope = {
    .table = {.name = "rope",
              .summary = "A chain of particles, which rests straight.",
              .example = "{type: rope, from: [-1, 0, 0], to: [1, 0, 0], segments: 20, length: 2.5}",
              .size = sizeof(struct rope),
              .keys = keys,
              .prepare = prepare},
    .rests_straight = true,
    .fit = fit,
};

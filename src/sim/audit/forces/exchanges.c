/* Two bodies that collide in free flight keep their total momentum, whatever their restitution and
 * friction. So the changes in their velocities give the ratio of their masses. */
#include "sim/audit/forces/extras.h"

#define SEVERAL UINT32_MAX

/* What an impact did to one body's velocity, beyond what it takes in flight. */
struct jump {
    dvec3 change;
    double error; /* m/s */
};

/* By cell: the one body that may have touched it in the interval, plus 1; or SEVERAL. */
static uint32_t *find_partners(struct audit_context *context)
{
    const struct recording *recording = context->recording;
    const struct collider *colliders = context->model->colliders.items;
    uint32_t *partners =
        ARENA_NEW(&context->arena, uint32_t, recording->frame_count * recording->track_count);
    for (size_t interval = 0; partners && interval + 1 < recording->frame_count; interval++) {
        for (size_t i = context->first_near_pair[interval];
             i < context->first_near_pair[interval + 1]; i++) {
            uint64_t pair = context->near_pairs.items[i];
            uint32_t bodies[] = {colliders[pair >> 32].body, colliders[(uint32_t)pair].body};
            for (int end = 0; end < 2; end++) {
                if (context->bodies[bodies[end]].track == NO_INDEX)
                    continue;
                uint32_t *partner = &partners[audit_context_cell(context, interval, bodies[end])];
                *partner =
                    *partner == 0 || *partner == bodies[!end] + 1 ? bodies[!end] + 1 : SEVERAL;
            }
        }
    }
    return partners;
}

static bool touches_only(const struct audit_context *context, const uint32_t *partners,
                         size_t interval, uint32_t body, uint32_t other)
{
    return audit_context_obstacles(context, interval, body) == 1U << OBSTACLE_CONTACT &&
           partners[audit_context_cell(context, interval, body)] == other + 1;
}

static bool flies(const struct audit_context *context, size_t frame, uint32_t body)
{
    return frame > 0 && frame + 1 < context->recording->frame_count &&
           !audit_context_obstacles(context, frame - 1, body) &&
           !audit_context_obstacles(context, frame, body);
}

/* The quadratic through three frames of flight, about the middle one. Rounding spreads them out. */
struct flight {
    double time, noise, span; /* s; m/s; s */
    dvec3 velocity, acceleration;
};

static struct flight flight_from(const struct audit_context *context, size_t edge, int way,
                                 uint32_t body)
{
    enum { MAX_REACH = 8 };
    double rounding = 2 * audit_context_rounding(context, track_motion(context, edge, body).center);
    size_t reach = 1;
    while (reach < MAX_REACH &&
           rounding > 1e-3 * (double)reach * audit_context_duration(context, edge) &&
           flies(context, edge + way * (2 * reach), body) &&
           flies(context, edge + way * (2 * reach + 1), body))
        reach++;
    size_t middle = edge + way * reach;
    double before = context->time[middle] - context->time[middle - reach],
           after = context->time[middle + reach] - context->time[middle];
    dvec3 here = track_motion(context, middle, body).center;
    dvec3 coming =
        vec_scale(vec_sub(here, track_motion(context, middle - reach, body).center), 1 / before);
    dvec3 going =
        vec_scale(vec_sub(track_motion(context, middle + reach, body).center, here), 1 / after);
    dvec3 acceleration = vec_scale(vec_sub(going, coming), 2 / (before + after));
    double span = scalar_min(before, after);
    return (struct flight){context->time[middle], rounding / span, span,
                           vec_add_scaled(coming, acceleration, before / 2), acceleration};
}

static struct jump jump_of(const struct audit_context *context, size_t first, size_t last,
                           uint32_t body)
{
    struct flight in = flight_from(context, first, -1, body),
                  out = flight_from(context, last, 1, body);
    double seconds = out.time - in.time;
    return (struct jump){vec_add_scaled(vec_sub(out.velocity, in.velocity),
                                        vec_midpoint(in.acceleration, out.acceleration), -seconds),
                         in.noise + out.noise +
                             seconds * (vec_length(vec_sub(out.acceleration, in.acceleration)) +
                                        in.noise / in.span + out.noise / out.span)};
}

static bool is_plain(const struct dynamics *dynamics)
{
    return dynamics->mass > 0 && dynamics->time_scale == 1 && !dynamics->locks;
}

/* Returns whether it raised a finding. */
static bool check_exchange(struct audit_context *context, size_t first, size_t last, uint32_t a,
                           uint32_t b)
{
    const struct dynamics *dynamics = context->model->dynamics;
    if (!flies(context, first - 1, a) || !flies(context, first - 1, b) ||
        !flies(context, last + 1, a) || !flies(context, last + 1, b) || !is_plain(&dynamics[a]) ||
        !is_plain(&dynamics[b]))
        return false;
    struct jump of_a = jump_of(context, first, last, a), of_b = jump_of(context, first, last, b);
    double sizes[] = {vec_length(of_a.change), vec_length(of_b.change)};
    if (sizes[0] <= 3 * of_a.error || sizes[1] <= 3 * of_b.error ||
        vec_dot(of_a.change, of_b.change) > -0.98 * sizes[0] * sizes[1])
        return false;
    double scale = dynamics[a].mass / dynamics[b].mass, tolerance = context->request.tolerance;
    struct estimate ratio = {scale * sizes[0] / sizes[1],
                             scale * (sizes[0] - of_a.error) / (sizes[1] + of_b.error),
                             scale * (sizes[0] + of_a.error) / (sizes[1] - of_b.error)};
    if (ratio.low <= 1 + tolerance && ratio.high >= 1 - tolerance)
        return false;
    char remark[FINDING_TEXT_SIZE];
    FINDING_SAY(remark, " Their impact at t = %.3g s would look the same if \"%s\" had %.4g kg.",
                context->time[first], audit_context_body_name(context, a),
                dynamics[a].mass / ratio.value);
    struct finding *finding = extras_raise_mass(context, b, CHANNEL_LINEAR, ratio, remark);
    if (finding)
        finding_name(&finding->bodies, a);
    return true;
}

void exchanges_check(struct audit_context *context)
{
    const uint32_t *partners = context->near_pairs.count ? find_partners(context) : NULL;
    size_t intervals = context->recording->frame_count - 1;
    for (uint32_t b = 0; partners && b < context->model->rigid_count; b++) {
        for (size_t first = 2; context->bodies[b].track != NO_INDEX && first < intervals; first++) {
            uint32_t a = partners[audit_context_cell(context, first, b)] - 1;
            size_t last = first;
            while (a < b && last < intervals && touches_only(context, partners, last, a, b) &&
                   touches_only(context, partners, last, b, a))
                last++;
            if (last > first && check_exchange(context, first, last, a, b))
                break;
            first = last;
        }
    }
}

/* Times of impact on ballistic paths, by conservative advancement. */
#include "sim/dynamics/islands/impacts.h"

/* A point that touches and barely closes is sampled this many times in a step. */
enum { GRAZE_SAMPLES = 64 };

void impact_contact_place(const struct solver_island *island, struct impact_contact *placed,
                          double time)
{
    struct ballistic_path a = ballistic_at(island, placed->node[0], time),
                          b = ballistic_at(island, placed->node[1], time);
    placed->pose = island_pose(island, placed->node);
    placed->pose.apart = vec_add(placed->pose.apart, vec_sub(a.shift, b.shift));
    placed->pose.orientation[0] = a.orientation;
    placed->pose.orientation[1] = b.orientation;
    placed->velocity[0] = a.velocity;
    placed->velocity[1] = b.velocity;
}

static double min_speed(const struct solver_island *island, const struct impact_contact *placed,
                        dvec3 normal)
{
    return ballistic_min_impact_speed(island, &placed->contact, placed->node, normal);
}

static dvec3 velocity_at(const struct impact_contact *placed, const struct contact_point *point)
{
    return relative_velocity(placed->velocity[0], placed->velocity[1], point->arm,
                             placed->pose.apart);
}

/* Tests for a ghost collision: the edge of a flush tile looks like a wall, but moving on gives no
 * overlap. */
static bool would_overlap(const struct solver_island *island, const struct impact_contact *placed,
                          dvec3 normal, dvec3 velocity, double closing, double gap)
{
    const struct contact *contact = &placed->contact;
    enum geometry_kind kind = island->model->colliders.items[contact->collider[1]].geometry->kind;
    double depth = graze_depth * contact->size, seconds = 4 * depth / closing;
    if (kind == GEOMETRY_PLANE)
        return true;
    struct relative_pose later = placed->pose;
    later.apart = vec_add_scaled(later.apart, velocity, seconds);
    struct contact_manifold manifolds[MAX_MANIFOLDS];
    manifolds[0] = (struct contact_manifold){normal};
    bool passing = false;
    int count = contact_collide(contact, island->model, &later, 0, &passing, manifolds, 1);
    return manifolds_min_gap(manifolds, count) < scalar_min(gap, 0) - depth;
}

bool impact_contact_collides(const struct solver_island *island,
                             const struct impact_contact *placed,
                             const struct contact_manifold *manifold)
{
    double tolerance = contact_tolerance(&placed->contact, &placed->pose);
    double fastest = min_speed(island, placed, manifold->normal);
    const struct contact_point *fastest_point = NULL;
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        double closing = -vec_dot(velocity_at(placed, point), manifold->normal);
        if (point->gap <= 2 * tolerance && closing > fastest) {
            fastest_point = point;
            fastest = closing;
        }
    }
    return fastest_point &&
           would_overlap(island, placed, manifold->normal, velocity_at(placed, fastest_point),
                         fastest, fastest_point->gap);
}

/* How far conservative advancement may go on, or must go back. */
struct advancement {
    double ahead;  /* s: no point can collide sooner */
    double behind; /* s: how long ago the deepest colliding point first touched */
};

/* Solves gap = u t + a t^2 / 2 for each point, with its closing speed u and a bound a on its
 * acceleration. That never overshoots, and yet converges as Newton's method does. */
static struct advancement bound_advancement(const struct solver_island *island,
                                            const struct impact_contact *placed,
                                            const struct contact_manifold *manifolds, int count)
{
    const struct contact *contact = &placed->contact;
    double tolerance = contact_tolerance(contact, &placed->pose);
    double curvature = ballistic_curvature(island, contact, placed->node);
    dvec3 acceleration = ballistic_relative_acceleration(island, placed->node);
    struct advancement advancement = {INFINITY, 0};
    for (const struct contact_manifold *manifold = manifolds; manifold < manifolds + count;
         manifold++) {
        double threshold = min_speed(island, placed, manifold->normal);
        double max_acceleration = vec_dot(acceleration, manifold->normal) + curvature;
        for (int i = 0; i < manifold->count; i++) {
            double closing = -vec_dot(velocity_at(placed, &manifold->points[i]), manifold->normal);
            double gap = manifold->points[i].gap;
            if (gap <= tolerance && closing > threshold) {
                advancement.ahead = 0;
                advancement.behind =
                    scalar_max(advancement.behind, gap < -tolerance ? -gap / closing : 0);
                continue;
            }
            gap = scalar_max(gap, 0);
            double speed = sqrt(scalar_max(closing * closing + 2 * max_acceleration * gap, 0));
            if (speed <= threshold || (closing <= 0 && max_acceleration <= 0))
                continue;
            double time =
                closing > 0 ? 2 * gap / (closing + speed) : (speed - closing) / max_acceleration;
            if (closing <= threshold && gap <= tolerance)
                time = scalar_max(time, island->h / GRAZE_SAMPLES);
            advancement.ahead = scalar_min(advancement.ahead, time);
        }
    }
    return advancement;
}

static const struct displacement *displacement_of(const struct solver_island *island, uint32_t node)
{
    return &island->bodies.items[node].displacement;
}

double island_closing(const struct solver_island *island, const struct contact *contact,
                      const uint32_t node[2])
{
    const struct displacement *a = displacement_of(island, node[0]),
                              *b = displacement_of(island, node[1]);
    struct relative_pose pose = island_pose(island, node);
    return contact_closing(island->store, contact, &pose, a, b,
                           contact_travel(contact, island->model, pose.apart, a, b));
}

/* The time in which the shapes that are not spheres turn by max_direct_turn. */
static double turning_time(const struct solver_island *island, const struct impact_contact *placed)
{
    double angle = 0;
    for (int side = 0; side < 2; side++)
        if (island->model->colliders.items[placed->contact.collider[side]].sweep > 0)
            angle += displacement_of(island, placed->node[side])->angle;
    return angle > 0 ? island->h * max_direct_turn / angle : INFINITY;
}

static bool is_at_rest(const struct displacement *displacement)
{
    return vec_is_zero(displacement->shift) && displacement->angle == 0;
}

/* A bound on how far the rotations change any gap. A steady spin about the normal of a plane that
 * does not turn changes none, and a spin's axis wanders by less than its angle. */
static double swing_of(const struct solver_island *island, const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    const struct displacement *a = displacement_of(island, edge->node[0]),
                              *b = displacement_of(island, edge->node[1]);
    double sweeps[2], angle = a->angle;
    contact_sweeps(contact, island->model, island_apart(island, edge->node), sweeps);
    if (b->angle == 0 && contact->manifold_count &&
        island->model->colliders.items[contact->collider[1]].geometry->kind == GEOMETRY_PLANE) {
        double tilt = vec_length(vec_reject(a->turn, island_manifolds(island, contact)->normal));
        angle = scalar_min(angle, tilt + (angle - vec_length(a->turn)) + angle * angle);
    }
    return angle * sweeps[0] + b->angle * sweeps[1];
}

/* As a body turns, the closest point may move along it to where the manifolds have no point. */
bool impact_is_possible(const struct solver_island *island, const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    const struct contact_manifold *manifolds = island_manifolds(island, contact);
    const struct displacement *a = displacement_of(island, edge->node[0]),
                              *b = displacement_of(island, edge->node[1]);
    /* A body that has just been placed has no reaction yet, so its ballistic path ignores its
     * support. */
    bool just_placed = island->velocity_reset && contact->min_gap <= CONTACT_SLOP * contact->size;
    if (contact->approach > contact->size && !just_placed)
        return true;
    /* From rest, one step's fall stays below ballistic_min_impact_speed. */
    if (is_at_rest(a) && is_at_rest(b))
        return false;
    struct impact_contact placed = {*contact, edge->node};
    impact_contact_place(island, &placed, 0);
    if (just_placed)
        return bound_advancement(island, &placed, manifolds, contact->manifold_count).ahead == 0;
    double swing = swing_of(island, edge);
    return (swing > 0 && swing > island->h * min_speed(island, &placed, manifolds->normal)) ||
           bound_advancement(island, &placed, manifolds, contact->manifold_count).ahead <=
               island->h;
}

/* Whether the narrow phase last ran at the start of this step, and looked that far. */
static bool has_manifolds_of_start(const struct contact *contact, double margin)
{
    return contact->travel == 0 && !contact->impacted && contact->clearance >= margin;
}

double time_of_impact(struct solver_island *island, struct impact_contact placed, double from)
{
    struct contact *contact = &placed.contact;
    const struct displacement *a = displacement_of(island, placed.node[0]),
                              *b = displacement_of(island, placed.node[1]);
    double h = island->h, time = from, clear = from;
    double speed = island_closing(island, contact, placed.node) / h;
    /* A mesh gives only its nearest few manifolds, so the margin is kept small. */
    double near = contact_max_manifolds(contact, island->model) > 1 ? 2 * contact->size : INFINITY;
    double range = near, longest = turning_time(island, &placed);
    /* No search could follow such a spin through the step. */
    if (!(longest * MAX_ADVANCEMENTS > h) || !isfinite(speed))
        return INFINITY;
    /* A ballistic path's rotation is integrated in pieces, so its cost grows with the angle. */
    double cost = island_work_of_collision(island, contact) +
                  work_of_collision * scalar_min(a->angle + b->angle, MAX_ADVANCEMENTS);

    struct contact_manifold manifolds[MAX_MANIFOLDS];
    int count = impact_recall_normal(island, contact, manifolds);
    for (int iteration = 0, retreats = 0; iteration < MAX_ADVANCEMENTS; iteration++) {
        double margin = scalar_min(range, speed * (h - time)) + CONTACT_SLOP * contact->size;
        impact_contact_place(island, &placed, time);
        if (time == 0 && has_manifolds_of_start(contact, margin)) {
            count = contact->manifold_count;
            for (int i = 0; i < count; i++)
                manifold_copy(&manifolds[i], &island_manifolds(island, contact)[i]);
        } else {
            island->system.work += cost;
            count = contact_collide(contact, island->model, &placed.pose, margin, &contact->passing,
                                    manifolds, count);
        }
        range = count ? scalar_max(near, 2 * manifolds_min_gap(manifolds, count)) : 2 * range;
        struct advancement advancement = bound_advancement(island, &placed, manifolds, count);
        if (advancement.behind > 0 && time > clear && retreats++ < MAX_NEWTON_STEPS) {
            time = scalar_max(time - advancement.behind, (clear + time) / 2);
            continue;
        }
        for (int i = 0; advancement.ahead == 0 && i < count; i++)
            if (impact_contact_collides(island, &placed, &manifolds[i]))
                return time;
        if (advancement.ahead == 0)
            advancement.ahead = 4 * h / GRAZE_SAMPLES;
        clear = time;
        double unseen = count >= MAX_STATIC_MANIFOLDS
                            ? scalar_max(manifolds_min_gap(manifolds, count), near)
                            : margin;
        double next = time + scalar_min(scalar_min(advancement.ahead, unseen / speed),
                                        count ? longest : INFINITY);
        /* A pair that turns gets a last test at the end of the step. */
        if (next > h && (time == h || count == 0 || isinf(longest)))
            break;
        time = scalar_min(next, h);
    }
    return INFINITY;
}

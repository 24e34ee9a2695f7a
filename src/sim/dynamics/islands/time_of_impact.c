/* The moments at which bodies in flight meet, by conservative advancement. */
#include "sim/dynamics/islands/impacts.h"

/* A point that touches and barely closes is looked at this often in a step. */
enum { LOOKS_AT_A_GRAZE = 64 };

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

/* The edge of a flush tile is met as squarely as a wall, but going on would not sink into it. */
static bool would_sink(const struct solver_island *island, const struct impact_contact *placed,
                       dvec3 velocity, double closing, double gap)
{
    const struct contact *contact = &placed->contact;
    enum geometry_kind kind = island->model->colliders.items[contact->collider[1]].geometry->kind;
    double depth = graze_depth * contact->size, seconds = 4 * depth / closing;
    if (kind == GEOMETRY_PLANE)
        return true;
    struct relative_pose later = placed->pose;
    later.apart = vec_add_scaled(later.apart, velocity, seconds);
    struct contact_manifold manifolds[MAX_MANIFOLDS];
    bool passing = false;
    int count = contact_collide(contact, island->model, &later, 0, &passing, manifolds, 0);
    return manifolds_least_gap(manifolds, count) < scalar_min(gap, 0) - depth;
}

bool impact_contact_strikes(const struct solver_island *island, const struct impact_contact *placed,
                            const struct contact_manifold *manifold)
{
    double tolerance = contact_tolerance(&placed->contact, &placed->pose);
    double fastest = min_speed(island, placed, manifold->normal);
    const struct contact_point *striker = NULL;
    for (const struct contact_point *point = manifold->points;
         point < manifold->points + manifold->count; point++) {
        double closing = -vec_dot(velocity_at(placed, point), manifold->normal);
        if (point->gap <= 2 * tolerance && closing > fastest) {
            striker = point;
            fastest = closing;
        }
    }
    return striker &&
           would_sink(island, placed, velocity_at(placed, striker), fastest, striker->gap);
}

/* When to look again. */
struct outlook {
    double ahead;  /* s, before which no point can strike */
    double behind; /* s: how long ago the deepest of those that are striking went in */
};

/* Each point is taken to close as fast as it could, so that none is overshot, and yet the looks
 * converge as Newton's method does. */
static struct outlook look_out(const struct solver_island *island,
                               const struct impact_contact *placed,
                               const struct contact_manifold *manifolds, int count)
{
    const struct contact *contact = &placed->contact;
    double tolerance = contact_tolerance(contact, &placed->pose);
    double bend = ballistic_curvature(island, contact, placed->node);
    dvec3 fall = ballistic_relative_acceleration(island, placed->node);
    struct outlook outlook = {INFINITY, 0};
    for (const struct contact_manifold *manifold = manifolds; manifold < manifolds + count;
         manifold++) {
        double least = min_speed(island, placed, manifold->normal);
        double gain = vec_dot(fall, manifold->normal) + bend;
        for (int i = 0; i < manifold->count; i++) {
            double closing = -vec_dot(velocity_at(placed, &manifold->points[i]), manifold->normal);
            double gap = manifold->points[i].gap;
            if (gap <= tolerance && closing > least) {
                outlook.ahead = 0;
                outlook.behind = scalar_max(outlook.behind, gap < -tolerance ? -gap / closing : 0);
                continue;
            }
            gap = scalar_max(gap, 0);
            double speed = sqrt(scalar_max(closing * closing + 2 * gain * gap, 0));
            if (speed <= least || (closing <= 0 && gain <= 0))
                continue;
            double time = closing > 0 ? 2 * gap / (closing + speed) : (speed - closing) / gain;
            if (closing <= least && gap <= tolerance)
                time = scalar_max(time, island->h / LOOKS_AT_A_GRAZE);
            outlook.ahead = scalar_min(outlook.ahead, time);
        }
    }
    return outlook;
}

static const struct displacement *displacement_of(const struct solver_island *island, uint32_t node)
{
    return &island->bodies.items[node].displacement;
}

/* The time in which a body that is not round turns as far as it may unseen. */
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

/* As a body turns, the point that is nearest may run along it, where the patches do not show. */
bool impact_is_possible(const struct solver_island *island, const struct island_contact *edge)
{
    const struct contact *contact = edge->contact;
    const struct contact_manifold *manifolds = island_manifolds(island, contact);
    const struct displacement *a = displacement_of(island, edge->node[0]),
                              *b = displacement_of(island, edge->node[1]);
    /* A flight knows nothing yet of what bears a body that has just been set going. */
    bool set_down = island->velocity_reset && contact->min_gap <= UNMOVED * contact->size;
    if (contact->approach > contact->size && !set_down)
        return true;
    /* From rest, a step's fall ends no faster than the least speed of an impact. */
    if (is_at_rest(a) && is_at_rest(b))
        return false;
    struct impact_contact placed = {*contact, edge->node};
    impact_contact_place(island, &placed, 0);
    if (set_down)
        return look_out(island, &placed, manifolds, contact->manifold_count).ahead == 0;
    double sweeps[2];
    contact_sweeps(contact, island->model, placed.pose.apart, sweeps);
    double swing = a->angle * sweeps[0] + b->angle * sweeps[1];
    return (swing > 0 && swing > island->h * min_speed(island, &placed, manifolds->normal)) ||
           look_out(island, &placed, manifolds, contact->manifold_count).ahead <= island->h;
}

double time_of_impact(struct solver_island *island, struct impact_contact placed, double from)
{
    struct contact *contact = &placed.contact;
    const struct displacement *a = displacement_of(island, placed.node[0]),
                              *b = displacement_of(island, placed.node[1]);
    double h = island->h, time = from, clear = from;
    double speed =
        contact_travel(contact, island->model, island_apart(island, placed.node), a, b) / h;
    /* A surface shows only its nearest few patches, so it is looked at from close by. */
    double near =
        island->model->colliders.items[contact->collider[1]].geometry->kind == GEOMETRY_SURFACE
            ? 2 * contact->size
            : INFINITY;
    double sight = near, longest = turning_time(island, &placed);
    /* No search could follow such a spin through the step. */
    if (!(longest * MAX_IMPACT_LOOKS > h) || !isfinite(speed))
        return INFINITY;
    /* A flight is worked out in pieces of its turn. */
    double cost = work_of_collision * (1 + scalar_min(a->angle + b->angle, MAX_IMPACT_LOOKS));

    for (int look = 0, retreats = 0; look < MAX_IMPACT_LOOKS; look++) {
        struct contact_manifold manifolds[MAX_MANIFOLDS];
        double margin = scalar_min(sight, speed * (h - time)) + UNMOVED * contact->size;
        impact_contact_place(island, &placed, time);
        island->system.work += cost;
        int count = contact_collide(contact, island->model, &placed.pose, margin, &contact->passing,
                                    manifolds, 0);
        sight = count ? scalar_max(near, 2 * manifolds_least_gap(manifolds, count)) : 2 * sight;
        struct outlook outlook = look_out(island, &placed, manifolds, count);
        if (outlook.behind > 0 && time > clear && retreats++ < MAX_NEWTON_STEPS) {
            time = scalar_max(time - outlook.behind, (clear + time) / 2);
            continue;
        }
        for (int i = 0; outlook.ahead == 0 && i < count; i++)
            if (impact_contact_strikes(island, &placed, &manifolds[i]))
                return time;
        if (outlook.ahead == 0)
            outlook.ahead = 4 * h / LOOKS_AT_A_GRAZE;
        clear = time;
        double unseen = count == MAX_MANIFOLDS
                            ? scalar_max(manifolds_least_gap(manifolds, count), near)
                            : margin;
        double next = time + scalar_min(scalar_min(outlook.ahead, unseen / speed),
                                        count ? longest : INFINITY);
        /* What turns gets a last look at the end. */
        if (next > h && (time == h || count == 0 || isinf(longest)))
            break;
        time = scalar_min(next, h);
    }
    return INFINITY;
}

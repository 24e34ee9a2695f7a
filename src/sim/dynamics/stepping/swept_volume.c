#include "sim/dynamics/stepping/swept_volume.h"

/* A pair that is still not clear after so many advances is taken to touch. */
enum { MAX_ADVANCES = 1000 };

struct sweep sweep_around(const struct kinematics *bodies, uint32_t body, double distance,
                          double angle)
{
    return (struct sweep){bodies->position[body], .orientation = bodies->orientation[body],
                          .slack = distance, .wobble = scalar_min(angle, 2)};
}

struct sweep sweep_between(const struct kinematics *from, const struct kinematics *to,
                           uint32_t body, double seconds)
{
    dvec3 spins[] = {from->angular_velocity[body], to->angular_velocity[body]};
    double angle = seconds * scalar_max(vec_length(spins[0]), vec_length(spins[1]));
    struct sweep sweep = sweep_around(from, body, 0, angle);
    sweep.legs[0] = vec_scale(from->velocity[body], seconds / 3);
    sweep.legs[2] = vec_scale(to->velocity[body], seconds / 3);
    sweep.legs[1] =
        vec_sub(vec_sub(to->position[body], sweep.start), vec_add(sweep.legs[0], sweep.legs[2]));
    if (angle < 2) { /* or else the two orientations do not tell which way it went */
        sweep.turn = quat_difference(sweep.orientation, to->orientation[body]);
        sweep.wobble = seconds * vec_length(vec_sub(spins[1], spins[0])) / 4;
    }
    return sweep;
}

/* The curve lies within its control polygon. */
struct displacement sweep_displacement(const struct sweep *sweep)
{
    dvec3 shift = vec_add(vec_add(sweep->legs[0], sweep->legs[1]), sweep->legs[2]);
    double bulge = scalar_max(vec_length(vec_add_scaled(sweep->legs[0], shift, -1.0 / 3)),
                              vec_length(vec_add_scaled(sweep->legs[2], shift, -1.0 / 3)));
    return (struct displacement){shift, sweep->turn, vec_length(sweep->turn) + sweep->wobble,
                                 sweep->slack + bulge};
}

static struct relative_pose relative_pose_at(const struct sweep sweeps[2], const dvec3 legs[3],
                                             double share)
{
    double rest = 1 - share;
    double weights[] = {1 - rest * rest * rest, share * share * (3 - 2 * share),
                        share * share * share};
    struct relative_pose pose = {vec_sub(sweeps[0].start, sweeps[1].start),
                                 .extent = vec_norm1(sweeps[0].start)};
    for (int i = 0; i < 3; i++)
        pose.apart = vec_add_scaled(pose.apart, legs[i], weights[i]);
    for (int side = 0; side < 2; side++)
        pose.orientation[side] =
            quat_turn(sweeps[side].orientation, vec_scale(sweeps[side].turn, share));
    return pose;
}

/* Whether the plane of the pair's normal parts the two shapes by their least gap. */
static bool is_parted_by_normal(const struct sweep sweeps[2], const struct contact *contact,
                                const struct model *model)
{
    enum geometry_kind first = model->colliders.items[contact->collider[0]].geometry->kind,
                       second = model->colliders.items[contact->collider[1]].geometry->kind;
    return second == GEOMETRY_PLANE ? vec_is_zero(sweeps[1].turn)
                                    : first == GEOMETRY_BALL && second != GEOMETRY_SURFACE;
}

bool sweeps_may_touch(const struct sweep sweeps[2], const struct contact *contact,
                      const struct model *model)
{
    dvec3 legs[3];
    double speed = 0, radii[2]; /* speeds are for the whole step, and bounds from above */
    for (int i = 0; i < 3; i++) {
        legs[i] = vec_sub(sweeps[0].legs[i], sweeps[1].legs[i]);
        speed = scalar_max(speed, 3 * vec_length(legs[i]));
    }
    double slack = sweeps[0].slack + sweeps[1].slack, turning = 0;
    dvec3 farthest =
        vec(vec_norm1(vec_sub(sweeps[0].start, sweeps[1].start)) + speed + slack, 0, 0);
    contact_sweeps(contact, model, farthest, radii);
    for (int side = 0; side < 2; side++) {
        slack += radii[side] * sweeps[side].wobble;
        turning += radii[side] * vec_length(sweeps[side].turn);
    }
    double touching = UNMOVED * contact->size;
    bool passing = contact->passing, parted = is_parted_by_normal(sweeps, contact, model);
    double share = 0;
    for (int i = 0; i < MAX_ADVANCES; i++) {
        struct relative_pose pose = relative_pose_at(sweeps, legs, share);
        struct contact_manifold manifolds[MAX_MANIFOLDS];
        double margin = (1 - share) * (speed + turning) + slack + 2 * touching;
        int count = contact_collide(contact, model, &pose, margin, &passing, manifolds, 0);
        double room = manifolds_least_gap(manifolds, count) - slack, closing = parted ? 0 : speed;
        if (room <= touching)
            return true;
        for (int leg = 0; count && parted && leg < 3; leg++)
            closing = scalar_max(closing, -3 * vec_dot(legs[leg], manifolds->normal));
        /* What passes through a one-way body may come out in front, and fall back on it. */
        share += passing && !count ? scalar_max(contact->size / (speed + turning), 1.0 / 64)
                                   : room / (closing + turning);
        if (!(share < 1))
            return false;
    }
    return true;
}

#include "sim/dynamics/stepping/swept_volume.h"

/* A pair that is still not clear after so many advances is taken to touch. */
enum { MAX_ADVANCES = 1000 };

struct swept_volume swept_volume_around(const struct kinematics *bodies, uint32_t body,
                                        double distance, double angle)
{
    return (struct swept_volume){bodies->position[body], .orientation = bodies->orientation[body],
                                 .slack = distance, .angle_slack = scalar_min(angle, 2)};
}

struct swept_volume swept_volume_between(const struct kinematics *from, const struct kinematics *to,
                                         uint32_t body, double seconds)
{
    dvec3 spins[] = {from->angular_velocity[body], to->angular_velocity[body]};
    double angle = seconds * scalar_max(vec_length(spins[0]), vec_length(spins[1]));
    struct swept_volume volume = swept_volume_around(from, body, 0, angle);
    volume.control_edges[0] = vec_scale(from->velocity[body], seconds / 3);
    volume.control_edges[2] = vec_scale(to->velocity[body], seconds / 3);
    volume.control_edges[1] = vec_sub(vec_sub(to->position[body], volume.start),
                                      vec_add(volume.control_edges[0], volume.control_edges[2]));
    if (angle < 2) { /* or else the two orientations do not tell which way it went */
        volume.turn = quat_difference(volume.orientation, to->orientation[body]);
        volume.angle_slack = seconds * vec_length(vec_sub(spins[1], spins[0])) / 4;
    }
    return volume;
}

/* A Bezier curve lies within the convex hull of its control points. */
struct displacement swept_volume_displacement(const struct swept_volume *volume)
{
    dvec3 shift = vec_add(vec_add(volume->control_edges[0], volume->control_edges[1]),
                          volume->control_edges[2]);
    double bulge =
        scalar_max(vec_length(vec_add_scaled(volume->control_edges[0], shift, -1.0 / 3)),
                   vec_length(vec_add_scaled(volume->control_edges[2], shift, -1.0 / 3)));
    return (struct displacement){
        shift, volume->turn, vec_length(volume->turn) + volume->angle_slack, volume->slack + bulge};
}

static struct relative_pose relative_pose_at(const struct swept_volume volumes[2],
                                             const dvec3 control_edges[3], double fraction)
{
    double rest = 1 - fraction;
    double weights[] = {1 - rest * rest * rest, fraction * fraction * (3 - 2 * fraction),
                        fraction * fraction * fraction};
    struct relative_pose pose = {vec_sub(volumes[0].start, volumes[1].start),
                                 .extent = vec_norm1(volumes[0].start)};
    for (int i = 0; i < 3; i++)
        pose.apart = vec_add_scaled(pose.apart, control_edges[i], weights[i]);
    for (int side = 0; side < 2; side++)
        pose.orientation[side] =
            quat_integrate(volumes[side].orientation, vec_scale(volumes[side].turn, fraction));
    return pose;
}

/* Whether the contact normal gives a separating plane, so that only the speed along it closes the
 * gap. */
static bool has_separating_plane(const struct swept_volume volumes[2],
                                 const struct contact *contact, const struct model *model)
{
    enum geometry_kind first = model->colliders.items[contact->collider[0]].geometry->kind,
                       second = model->colliders.items[contact->collider[1]].geometry->kind;
    return second == GEOMETRY_PLANE ? vec_is_zero(volumes[1].turn)
                                    : first == GEOMETRY_BALL && second != GEOMETRY_SURFACE;
}

bool swept_volumes_may_touch(const struct swept_volume volumes[2], const struct contact *contact,
                             const struct model *model)
{
    dvec3 control_edges[3];
    double speed = 0, radii[2]; /* speeds are for the whole step, and bounds from above */
    for (int i = 0; i < 3; i++) {
        control_edges[i] = vec_sub(volumes[0].control_edges[i], volumes[1].control_edges[i]);
        speed = scalar_max(speed, 3 * vec_length(control_edges[i]));
    }
    double slack = volumes[0].slack + volumes[1].slack, turning = 0;
    dvec3 farthest =
        vec(vec_norm1(vec_sub(volumes[0].start, volumes[1].start)) + speed + slack, 0, 0);
    contact_sweeps(contact, model, farthest, radii);
    for (int side = 0; side < 2; side++) {
        slack += radii[side] * volumes[side].angle_slack;
        turning += radii[side] * vec_length(volumes[side].turn);
    }
    double touching = CONTACT_SLOP * contact->size;
    bool passing = contact->passing, separated = has_separating_plane(volumes, contact, model);
    double fraction = 0;
    for (int i = 0; i < MAX_ADVANCES; i++) {
        struct relative_pose pose = relative_pose_at(volumes, control_edges, fraction);
        struct contact_manifold manifolds[MAX_MANIFOLDS];
        double margin = (1 - fraction) * (speed + turning) + slack + 2 * touching;
        int count = contact_collide(contact, model, &pose, margin, &passing, manifolds, 0);
        double clearance = manifolds_min_gap(manifolds, count) - slack,
               closing = separated ? 0 : speed;
        if (clearance <= touching)
            return true;
        for (int edge = 0; count && separated && edge < 3; edge++)
            closing = scalar_max(closing, -3 * vec_dot(control_edges[edge], manifolds->normal));
        /* What passes through a one-way body may come out in front, and fall back on it. */
        fraction += passing && !count ? scalar_max(contact->size / (speed + turning), 1.0 / 64)
                                      : clearance / (closing + turning);
        if (!(fraction < 1))
            return false;
    }
    return true;
}

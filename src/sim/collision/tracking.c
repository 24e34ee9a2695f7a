/* Keeping one contact's manifolds up to date.
 *
 * The narrow phase is skipped while a pair has barely moved, and its gaps are carried on to first
 * order instead: Erin Catto's contact recycling, from Box3D. */
#include <string.h>

#include "sim/collision/contacts.h"

/* Fractions of a contact's size: how far the narrow phase looks beyond the approach, and how far
 * soft rows may take a body off its expected path. */
static const double spare_margin = 0.08, substep_margin = 0.03;

/* How far a point at `arm` may stray from the displacement turn x arm, which is of first order. */
static double stray_of(const struct displacement *displacement, dvec3 arm)
{
    double angle = displacement->angle;
    return (scalar_max(angle - vec_length(displacement->turn), 0) + angle * angle) *
           vec_length(arm);
}

/* contact_travel takes every point to move by the angle times its distance from the centre of mass,
 * in any direction. But a part of a log that rolls is near the axis, and a box that rides in a drum
 * moves with the wall. */
double contact_relative_travel(const struct contact *contact, const struct model *model,
                               const struct relative_pose *pose, const struct displacement *a,
                               const struct displacement *b, const bool followed[2])
{
    const struct collider *first = &model->colliders.items[contact->collider[0]];
    double sweeps[2], radius = first->reach, spread = a->slack + b->slack;
    contact_sweeps(contact, model, pose->apart, sweeps);
    dvec3 shift = vec_sub(a->shift, b->shift), center = vec_zero();
    if (followed[0]) {
        center = quat_rotate(pose->orientation[0], first->offset);
        radius = first->geometry->outer_radius;
        shift = vec_add(shift, vec_cross(a->turn, center));
        sweeps[0] -= first->reach - radius;
        spread += stray_of(a, center);
    }
    if (followed[1]) {
        dvec3 arm = vec_add(pose->apart, center);
        sweeps[1] = radius + vec_length(shift);
        shift = vec_sub(shift, vec_cross(b->turn, arm));
        spread += stray_of(b, arm);
    }
    return vec_length(shift) + a->angle * sweeps[0] + b->angle * sweeps[1] + spread;
}

double contact_margin(const struct contact *contact)
{
    return 1.5 * contact->approach + spare_margin * contact->size;
}

/* The index depends on the timing of the threads, but no result depends on the index. */
struct contact_manifold *contact_claim_manifolds(const struct contacts *contacts,
                                                 struct contact *contact)
{
    if (contact->first_manifold == NO_MANIFOLD)
        contact->first_manifold = (uint32_t)__atomic_fetch_add(
            (size_t *)&contacts->manifolds.count,
            (size_t)contact_max_manifolds(contact, contacts->model), __ATOMIC_RELAXED);
    return contact_manifolds(contacts, contact);
}

/* An overlap within the tolerance counts as zero, so the next solve closes it and errors do not
 * accumulate. */
static void update_overlap(const struct contacts *contacts, struct contact *contact,
                           const struct relative_pose *pose)
{
    double gap = contact->min_gap;
    contact->overlap_gap = gap < 0 && gap < -contact_tolerance(contact, pose) ? gap : 0;
    double expected =
        contact->substepped ? contacts->model->settings.solver.accuracy : CONTACT_SLOP;
    contact->initial_overlap &= contact->overlap_gap < -expected * contact->size;
}

void contact_refresh(const struct contacts *contacts, struct contact *contact,
                     const struct relative_pose *pose)
{
    struct contact_manifold first[MAX_MANIFOLDS];
    struct contact_manifold *manifolds =
        contact->first_manifold == NO_MANIFOLD ? first : contact_manifolds(contacts, contact);
    contact->clearance = contact_margin(contact);
    contact->manifold_count =
        (uint8_t)contact_collide(contact, contacts->model, pose, contact->clearance,
                                 &contact->passing, manifolds, contact->manifold_count);
    if (manifolds == first && contact->manifold_count)
        memcpy(contact_claim_manifolds(contacts, contact), first,
               contact->manifold_count * sizeof *first);
    contact->travel = 0;
    contact->min_gap = manifolds_min_gap(manifolds, contact->manifold_count);
    if (contact->passing) /* it may come out in front at any time */
        contact->clearance = -INFINITY;
    update_overlap(contacts, contact, pose);
}

static bool has_seams(const struct model *model, uint32_t collider)
{
    const struct geometry *geometry = model->colliders.items[collider].geometry;
    if (!geometry->flat || geometry->kind != GEOMETRY_POLYTOPE)
        return false;
    for (uint32_t i = 0; i < geometry->polytope->vertex_count / 2; i++)
        if (geometry->polytope->outline[i].seam)
            return true;
    return false;
}

/* In 2D, a concave polygon is split into convex parts. A shape that faced a part only across a seam
 * has no manifold, and any move may bring it to a real side. */
static bool may_have_crossed_seam(const struct model *model, const struct contact *contact)
{
    return settings_are_flat(&model->settings) && contact->manifold_count == 0 &&
           contact->travel > CONTACT_SLOP * contact->size &&
           (has_seams(model, contact->collider[0]) || has_seams(model, contact->collider[1]));
}

void contact_predict(const struct contacts *contacts, struct contact *contact,
                     const struct relative_pose *pose, const struct displacement *a,
                     const struct displacement *b)
{
    double travel = contact_travel(contact, contacts->model, pose->apart, a, b);
    contact->approach =
        contact_closing(contacts, contact, pose, a, b, travel) + CONTACT_SLOP * contact->size;
    double reach = contact->approach + (contact->substepped ? substep_margin * contact->size : 0);
    if (contact->clearance < (contact->manifold_count ? contact->approach : reach) ||
        may_have_crossed_seam(contacts->model, contact))
        contact_refresh(contacts, contact, pose);
    contact->live = contact->min_gap <= reach;

    /* Most pairs in a pile are near but not touching, and a clearance is cheaper than a
     * manifold. */
    if (!contact->live && contact->manifold_count && contact->substepped) {
        contact->clearance = scalar_min(contact->clearance, contact->min_gap);
        contact->min_gap = INFINITY;
        contact->manifold_count = 0;
    }
}

/* An ellipsoid's point of contact travels as it rolls. One that lagged would feed its rocking. */
static bool has_ellipsoid(const struct model *model, const struct contact *contact)
{
    const struct collider *colliders = model->colliders.items;
    return colliders[contact->collider[0]].geometry->kind == GEOMETRY_ELLIPSOID ||
           colliders[contact->collider[1]].geometry->kind == GEOMETRY_ELLIPSOID;
}

/* A gap that is updated to first order is wrong by up to about (travel / size)^2 / 3 sizes. The
 * manifolds are refreshed before that exceeds a third of the overlap that `accuracy` allows. */
void contact_update(const struct contacts *contacts, struct contact *contact,
                    const struct relative_pose *pose, const struct displacement *a,
                    const struct displacement *b)
{
    double travel = contact_travel(contact, contacts->model, pose->apart, a, b);
    if (!contact->at_step_end) {
        contact->travel += travel;
        contact->clearance -= contact_closing(contacts, contact, pose, a, b, travel);
        double max_travel_squared =
            (contact->substepped && !has_ellipsoid(contacts->model, contact)) || !contact->live
                ? contacts->model->settings.solver.accuracy * 2
                : CONTACT_SLOP * CONTACT_SLOP;
        if (contact->impacted || contact->clearance < 0 ||
            (contact->manifold_count &&
             scalar_square(contact->travel / contact->size) > max_travel_squared) ||
            (travel > 0 && manifolds_need_new_points(contact_manifolds(contacts, contact),
                                                     contact->manifold_count, 0))) {
            contact_refresh(contacts, contact, pose);
        } else if (contact->manifold_count && travel > 0) {
            struct contact_manifold *manifolds = contact_manifolds(contacts, contact);
            manifolds_move(manifolds, contact->manifold_count, pose->apart,
                           (struct spatial){a->shift, a->turn},
                           (struct spatial){b->shift, b->turn});
            contact->min_gap = manifolds_min_gap(manifolds, contact->manifold_count);
        }
    }
    update_overlap(contacts, contact, pose);
    contact->at_step_end = contact->impacted = contact->impacts_exhausted = false;
}

/* From two colliders that are near each other to the links of their contact. Other engines' bodies
 * sink, float and chatter, so a contact lasts if it is nearly closed and nearly still along its
 * normal. Speeds are held against sqrt(a L), with a the declared acceleration and L the size. */
#include "sim/audit/forces/links.h"
#include "sim/audit/forces/proximity.h"

static const double max_approach = 0.3; /* of sqrt(a L): faster is an impact */
static const double max_creep = 0.03;   /* of sqrt(a L): slower is no sliding */
static const double max_turn = 0.5;     /* rad: of the normal, from frame to frame */

struct contact_view {
    const struct collider *colliders[2];
    uint32_t bodies[2];
    struct linked_body *ends[2];
    dvec3 apart;
    bool is_blind[2]; /* its rotation is not recorded */
    double size;      /* m */
    double tolerance; /* m: the gap within which they may touch */
    double margin;    /* m: the gap beyond which they cannot, in the two intervals */
    double span;      /* s: the longer of those */
    double pressing;  /* m/s^2: the size of the declared accelerations */
    double noise;     /* m/s */
};

/* The velocity of the first body on the second, at `arm` from the first's centre of mass. */
static dvec3 slip_at(const struct contact_view *view, dvec3 arm, int side)
{
    struct spatial a = view->ends[0]->twists[side], b = view->ends[1]->twists[side];
    return vec_sub(vec_add(a.linear, vec_cross(a.angular, arm)),
                   vec_add(b.linear, vec_cross(b.angular, vec_add(arm, view->apart))));
}

static dvec3 relative_spin(const struct contact_view *view, int side)
{
    return vec_sub(view->ends[0]->twists[side].angular, view->ends[1]->twists[side].angular);
}

static struct spatial force_at(dvec3 arm, dvec3 force)
{
    return (struct spatial){force, vec_cross(arm, force)};
}

static struct contact_view view_contact(struct links *links, const struct audit_context *context,
                                        const struct collider *a, const struct collider *b)
{
    const struct state *state = context->world->state;
    struct contact_view view = {{a, b}, {a->body, b->body}, .size = INFINITY};
    view.apart = vec_sub(state->bodies.position[a->body], state->bodies.position[b->body]);
    view.span = scalar_max(links->stencil.before, links->stencil.after);
    double turning = 0;
    for (int end = 0; end < 2; end++) {
        uint32_t body = view.bodies[end];
        const struct collider *collider = view.colliders[end];
        const struct linked_body *linked = view.ends[end] = links_body(links, context, body);
        double spin = scalar_max(vec_length(linked->twists[0].angular),
                                 vec_length(linked->twists[1].angular));
        turning += spin > 0 ? spin * collider->sweep : 0;
        if (!state_is_free(state, body))
            continue;
        view.is_blind[end] = links_lacks_rotation(context, body);
        view.size = scalar_min(view.size, collider->geometry->outer_radius);
        view.tolerance += EARLY_CONTACT * collider->geometry->outer_radius +
                          2 * audit_context_rounding(context, state->bodies.position[body]);
        view.pressing += vec_length(links->probes->samples[body].net[PROBE_HERE].linear) /
                         body_solver_mass(&context->model->dynamics[body]);
        view.noise += linked->noise + linked->spin_noise * collider->reach;
    }
    double speed = 0;
    for (int side = 0; side < 2; side++)
        speed = scalar_max(speed, vec_length(vec_sub(view.ends[0]->twists[side].linear,
                                                     view.ends[1]->twists[side].linear)));
    view.margin = view.tolerance + 2 * (speed + turning + view.pressing * view.span) * view.span;
    return view;
}

/* As they would lie `later` seconds on, with the first's centre of mass at the origin. */
static int collide(const struct contact_view *view, const struct audit_context *context,
                   double later, struct manifold *manifolds)
{
    struct placed_geometry placed[2];
    struct spatial twists[] = {view->ends[0]->twists[later > 0], view->ends[1]->twists[later > 0]};
    dvec3 centers[] = {
        vec_zero(),
        vec_sub(vec_scale(vec_sub(twists[1].linear, twists[0].linear), later), view->apart)};
    for (int end = 0; end < 2; end++) {
        dquat orientation = context->world->state->bodies.orientation[view->bodies[end]];
        if (later != 0)
            orientation = quat_integrate(orientation, vec_scale(twists[end].angular, later));
        placed[end] = collider_place(view->colliders[end], centers[end], orientation);
    }
    return narrow_collide(&placed[0], &placed[1], view->margin, manifolds);
}

enum standing { STANDING_CLEAR, STANDING_LASTS, STANDING_CHANGES };

/* Keeps the points that may bear a load in the two intervals. */
static enum standing keep_bearing_points(const struct contact_view *view, struct manifold *manifold)
{
    dvec3 normal = manifold->normal;
    double least_gap = INFINITY, curve = 0;
    for (int end = 0; end < 2; end++) {
        double turn = vec_length(view->ends[end]->twists[1].angular) * view->span;
        curve += turn > 0 ? turn * turn * view->colliders[end]->sweep : 0;
    }
    int kept = 0;
    for (int i = 0; i < manifold->count; i++) {
        struct manifold_point point = manifold->points[i];
        dvec3 before = slip_at(view, point.position, 0), after = slip_at(view, point.position, 1);
        double approach = scalar_max(fabs(vec_dot(before, normal)), fabs(vec_dot(after, normal)));
        if (point.gap >
            view->tolerance + curve + (2 * approach + view->pressing * view->span) * view->span)
            continue;
        double sliding = scalar_min(vec_length(vec_reject(before, normal)),
                                    vec_length(vec_reject(after, normal)));
        if (approach >
            max_approach * sqrt(view->pressing * view->size) + 0.15 * sliding + view->noise)
            return STANDING_CHANGES;
        least_gap = scalar_min(least_gap, point.gap);
        manifold->points[kept++] = point;
    }
    manifold->count = kept;
    return kept == 0                                                         ? STANDING_CLEAR
           : least_gap > view->tolerance || least_gap < -4 * view->tolerance ? STANDING_CHANGES
                                                                             : STANDING_LASTS;
}

static dvec3 middle_of(const struct manifold *manifold)
{
    dvec3 sum = vec_zero();
    for (int i = 0; i < manifold->count; i++)
        sum = vec_add(sum, manifold->points[i].position);
    return vec_scale(sum, 1.0 / manifold->count);
}

static dvec3 deepest_of(const struct manifold *manifold)
{
    int deepest = 0;
    for (int i = 1; i < manifold->count; i++)
        if (manifold->points[i].gap < manifold->points[deepest].gap)
            deepest = i;
    return manifold->points[deepest].position;
}

/* Whether a body on a corner or an edge stays on it. One that tumbles along strikes the surface
 * with levers that the frames do not show. */
static bool pivots_smoothly(const struct contact_view *view, const struct manifold *manifold)
{
    dvec3 arm = deepest_of(manifold), normal = manifold->normal;
    double limit = max_approach / 4 * sqrt(view->pressing * view->size) + view->noise;
    for (int side = 0; side < 2; side++)
        if (fabs(vec_dot(slip_at(view, arm, side), normal)) > limit)
            return false;
    dvec3 kick = vec_sub(slip_at(view, vec_zero(), 1), slip_at(view, vec_zero(), 0));
    return vec_length(kick) < view->pressing * view->span + 2 * view->noise;
}

/* How fast the normal and the lever turn. False if the contact is another at the next frame or the
 * last. */
static bool measure_turning(struct link *link, const struct contact_view *view,
                            const struct audit_context *context, const struct manifold *manifold)
{
    bool pivots = manifold->count < 3 && !collider_is_ball(view->colliders[0]);
    if (view->colliders[1]->geometry->kind == GEOMETRY_PLANE && !pivots) {
        link->turn_rate = vec_length(vec_cross(view->ends[1]->twists[1].angular, manifold->normal));
        return true;
    }
    if (pivots && !pivots_smoothly(view, manifold))
        return false;
    dvec3 turns[2], along = vec_zero();
    if (manifold->count == 2)
        along = vec_normalize(vec_sub(manifold->points[1].position, manifold->points[0].position));
    for (int side = 0; side < 2; side++) {
        struct manifold manifolds[MAX_MANIFOLDS];
        int count = collide(view, context, side ? view->span : -view->span, manifolds), nearest = 0;
        if (count == 0)
            return false;
        for (int i = 1; i < count; i++)
            if (vec_dot(vec_sub(manifolds[i].normal, manifolds[nearest].normal), manifold->normal) >
                0)
                nearest = i;
        turns[side] = vec_sub(manifolds[nearest].normal, manifold->normal);
        double turn = vec_length(turns[side]);
        if (pivots) {
            dvec3 shift =
                vec_reject(vec_sub(deepest_of(&manifolds[nearest]), deepest_of(manifold)), along);
            turn = scalar_max(turn, vec_length(shift) / view->colliders[0]->reach);
        }
        if (turn > max_turn)
            return false;
        link->turn_rate = scalar_max(link->turn_rate, turn / view->span);
    }
    /* A corner may bear its load in blows, at any time in the two intervals. */
    link->doubt += vec_length(vec_add(turns[0], turns[1])) / 2 +
                   (pivots ? link->turn_rate * view->span / 2 : 0);
    return true;
}

/* Whether a velocity is too steady to have passed through zero in the two intervals. */
static bool persists(dvec3 before, dvec3 after, double least)
{
    return scalar_min(vec_length(before), vec_length(after)) >
           least + 1.5 * vec_length(vec_sub(after, before));
}

/* m/s: by how much the slip differs over the patch. */
static double spread_of(const struct contact_view *view, const struct manifold *manifold)
{
    dvec3 middle = middle_of(manifold);
    double twist = fabs(
        vec_dot(vec_midpoint(relative_spin(view, 0), relative_spin(view, 1)), manifold->normal));
    double reach = 0;
    for (int i = 0; i < manifold->count; i++)
        reach = scalar_max(reach, vec_length(vec_sub(manifold->points[i].position, middle)));
    return twist * reach;
}

/* Whether friction is known to oppose one direction over the whole patch. */
static bool slides(const struct contact_view *view, const struct manifold *manifold,
                   const dvec3 slips[2], double least)
{
    dvec3 arm = middle_of(manifold), slip = vec_midpoint(slips[0], slips[1]);
    if (spread_of(view, manifold) > 0.3 * vec_length(slip))
        return false;
    /* Between distant frames it may have stopped, or bounced, unseen. */
    if (view->pressing * scalar_square(view->span) > view->size)
        return false;
    /* A body that tumbles may stick in each of its small impacts, and slip on between them. */
    double tumbling = vec_length(vec_reject(relative_spin(view, 1), manifold->normal));
    if (!collider_is_ball(view->colliders[0]) && manifold->count != 2 &&
        tumbling * view->size > 0.3 * vec_length(slip))
        return false;
    for (int end = 0; end < 2; end++) {
        double rising = scalar_max(fabs(vec_dot(slip_at(view, arm, 0), manifold->normal)),
                                   fabs(vec_dot(slip_at(view, arm, 1), manifold->normal)));
        if (view->is_blind[end] &&
            (manifold->count < 3 || rising > 0.05 * vec_length(slip) + view->noise))
            return false;
    }
    return persists(slips[0], slips[1], least);
}

static bool starts_spinning_unseen(const struct contact_view *view,
                                   const struct audit_context *context)
{
    for (int end = 0; end < 2; end++)
        if (view->is_blind[end] &&
            !vec_is_zero(
                body_start(model_body(context->model, view->bodies[end])).velocity.angular))
            return true;
    return false;
}

void link_add_grip(struct link *link)
{
    dvec3 across = vec_perpendicular(link->normal);
    link->first_grip_row = link->row_count;
    link_add_row(link, force_at(link->arm, across));
    link_add_row(link, force_at(link->arm, vec_cross(link->normal, across)));
}

static void add_friction(struct link *link, const struct contact_view *view,
                         const struct audit_context *context, const struct manifold *manifold)
{
    const struct collider *const *colliders = view->colliders,
                                 *all = context->model->colliders.items;
    struct material material = colliders_combine(context->model, colliders[0], colliders[1]);
    struct term term = {TERM_FRICTION, (uint32_t)(colliders[0] - all),
                        (uint32_t)(colliders[1] - all)};
    dvec3 normal = manifold->normal, arm = middle_of(manifold), across = vec_perpendicular(normal);
    dvec3 slips[] = {vec_reject(slip_at(view, arm, 0), normal),
                     vec_reject(slip_at(view, arm, 1), normal)};
    dvec3 spins[] = {relative_spin(view, 0), relative_spin(view, 1)};
    /* A body that rolls while sunk, or afloat, has another radius. */
    double least = max_creep * sqrt(view->pressing * view->size) + view->noise +
                   vec_length(spins[1]) * (0.02 * view->size + fabs(manifold->points[0].gap));
    link->arm = arm;
    link->grip = term;
    link->static_friction = material.static_friction;
    bool is_rough = material.static_friction > 0;
    if (slides(view, manifold, slips, least) && !starts_spinning_unseen(view, context)) {
        double swerve = vec_length(vec_sub(vec_normalize(slips[1]), vec_normalize(slips[0])));
        link->resistances[link->resistance_count++] = (struct resistance){
            term, force_at(arm, vec_negate(vec_normalize(vec_add(slips[0], slips[1])))),
            material.friction,
            0.015 + swerve + (spread_of(view, manifold) + view->noise / 4) / vec_length(slips[1])};
    } else if (is_rough) {
        link->sticks = vec_length(slips[0]) < least && vec_length(slips[1]) < least;
        link_add_grip(link);
        view->ends[0]->may_roll = view->is_blind[0] && collider_is_ball(colliders[0]) &&
                                  material.rolling_friction == 0 &&
                                  context->world->state->type[view->bodies[1]] == BODY_STATIC;
    }
    if ((is_rough && manifold->count > 1) || material.rolling_friction > 0)
        link_add_row(link, (struct spatial){.angular = normal});
    if (material.rolling_friction == 0)
        return;
    dvec3 rolls[] = {vec_reject(spins[0], normal), vec_reject(spins[1], normal)};
    term.kind = TERM_ROLLING_FRICTION;
    if (persists(rolls[0], rolls[1], least / view->size)) {
        double twist = fabs(vec_dot(vec_normalize(spins[1]), normal));
        link->resistances[link->resistance_count++] =
            (struct resistance){term,
                                {.angular = vec_negate(vec_normalize(vec_add(rolls[0], rolls[1])))},
                                material.rolling_friction,
                                0.02 + twist};
    } else {
        link_add_row(link, (struct spatial){.angular = across});
        link_add_row(link, (struct spatial){.angular = vec_cross(normal, across)});
    }
}

/* Without its orientation, a body that is no ball is followed only while it lies as it started. */
static void note_seating(const struct contact_view *view, const struct manifold *manifold)
{
    bool is_flush = manifold->count > 1;
    for (int i = 0; i < manifold->count; i++)
        is_flush = is_flush && fabs(manifold->points[i].gap) < view->tolerance / 2;
    for (int end = 0; end < 2; end++) {
        view->ends[end]->contact_count++;
        view->ends[end]->is_seated |= is_flush;
    }
}

void patches_add(struct links *links, struct audit_context *context, uint32_t first,
                 uint32_t second)
{
    const struct collider *a = &context->model->colliders.items[first],
                          *b = &context->model->colliders.items[second];
    struct contact_view view = collider_comes_first(a, b) ? view_contact(links, context, a, b)
                                                          : view_contact(links, context, b, a);
    if (!isfinite(view.margin) || !isfinite(view.size) || replay_is_untracked(context, a->body) ||
        replay_is_untracked(context, b->body)) {
        links_obscure(links, context, view.bodies);
        return;
    }
    struct manifold manifolds[MAX_MANIFOLDS];
    int count = collide(&view, context, 0, manifolds);
    for (struct manifold *manifold = manifolds; manifold < manifolds + count; manifold++) {
        enum standing standing = keep_bearing_points(&view, manifold);
        if (standing == STANDING_CLEAR)
            continue;
        struct link link = {{view.bodies[0], view.bodies[1]},
                            view.apart,
                            .normal = manifold->normal,
                            .normal_rows = manifold->count,
                            .doubt = 2e-3};
        if (standing == STANDING_CHANGES || !measure_turning(&link, &view, context, manifold)) {
            links_obscure(links, context, view.bodies);
            return;
        }
        for (int i = 0; i < manifold->count; i++)
            link_add_row(&link, force_at(manifold->points[i].position, manifold->normal));
        add_friction(&link, &view, context, manifold);
        note_seating(&view, manifold);
        ARRAY_APPEND(&context->arena, links->all, link);
    }
}

/* The opening impulses of an exact island: they act along the normals of the step's start, and
 * leave no gap below zero at its end.
 *
 * The gaps are those of the true shapes at the end poses. Material points would lift a rolling
 * ball, and a normal from the start would trip a box on the next tile's edge. The end poses depend
 * on the impulses, so the two are found in turns. */
#include <string.h>

#include "sim/integrate/drift.h"
#include "sim/solve/exact.h"

enum { MOST_TURNS = 24, MOST_STALLS = 2 };

/* Of the bodies' speed. Friction often leaves a smaller miss, in an island that is not jammed. */
static const double gross_miss = 0.01;

/* A point that ends farther off than this share of the contact's size gets no rows. */
static const double far_off = 0.05;
/* Within this share, the patches of the last look are moved and not made anew. A manifold that
 * picked other points at every turn would keep the turns from settling. */
static const double seen_travel = 1e-4;

struct opening {
    struct world *world;
    struct bench *bench;
    const struct island *island;
    double h, seconds; /* of the step, and for which these impulses stand */
    struct speeds speeds;
    double blur; /* m/s: the rounding of the gaps; 0 while none is taken anew */
};

static struct course course_at(struct screw velocity, double h)
{
    dvec3 turn = vec_scale(velocity.angular, h);
    return (struct course){velocity, {vec_scale(velocity.linear, h), turn, vec_length(turn)}};
}

/* Returns the largest change in a member's velocity. */
static double plot_courses(struct opening *opening)
{
    const struct system *system = &opening->bench->system;
    double change = 0;
    for (size_t node = 0; node < system->members.count; node++) {
        const struct member *member = &system->members.items[node];
        struct course *course = &opening->bench->courses.items[node];
        struct screw velocity = member_velocity(member);
        change = scalar_max(
            change, body_speed(member->dynamics, screw_add_scaled(velocity, course->velocity, -1)));
        *course = course_at(velocity, opening->h);
    }
    return change;
}

static void turn_course(const struct opening *opening, struct end end, struct course *course)
{
    if (course->turned)
        return;
    course->turned = true;
    course->orientation =
        end.body == NO_INDEX ? quat_identity() : opening->world->state.bodies.orientation[end.body];
    course->spin = course->velocity.angular;
    if (end.node != NO_INDEX)
        drift_rotation(&opening->world->model->dynamics[end.body], &course->orientation,
                       &course->spin, opening->h);
    else if (course->stride.angle > 0)
        course->orientation = quat_turn(course->orientation, course->stride.turn);
}

/* Sets the system's ends, and finds their courses. At most one is an anchor. */
static void set_ends(const struct opening *opening, const uint32_t body[2], struct course *anchor,
                     struct course *courses[2])
{
    const struct world *world = opening->world;
    struct end ends[2];
    for (int side = 0; side < 2; side++) {
        ends[side] =
            (struct end){body[side], world_node(world, body[side]), world_pace(world, body[side])};
        bool is_anchor = ends[side].node == NO_INDEX;
        if (is_anchor)
            *anchor = course_at(ends[side].velocity, opening->h);
        courses[side] = is_anchor ? anchor : &opening->bench->courses.items[ends[side].node];
    }
    system_set_ends(&opening->bench->system, ends[0], ends[1],
                    world_apart(world, body[0], body[1]));
}

/* A violation that the step starts with is kept, and left to be eased away. */
static void add_joint(struct opening *opening, uint32_t index)
{
    const struct world *world = opening->world;
    struct system *system = &opening->bench->system;
    const struct link *link = &world->constraints.links[index];
    struct link_view view;
    link_view_now(world, index, &view);
    struct course anchor, *course[2];
    set_ends(opening, (uint32_t[]){view.joint->a, view.joint->b}, &anchor, course);
    for (int side = 0; side < 2; side++)
        turn_course(opening, system->ends[side], course[side]);

    double turn = opening->h * joint_row_rate(&view.rows.coordinate, system->apart,
                                              course[0]->velocity, course[1]->velocity);
    struct joint_pose pose = joint_pose_from(
        view.joint, world->model,
        vec_add(system->apart, vec_sub(course[0]->stride.shift, course[1]->stride.shift)),
        (dquat[]){course[0]->orientation, course[1]->orientation},
        view.rows.coordinate.error + turn);
    struct joint_rows end;
    joint_find_rows(view.joint, &pose, &end);
    for (int i = 0; i < view.rows.count; i++) {
        const struct joint_row *row = &view.rows.rows[i];
        double kept = link->strain > LINK_TIGHT ? joint_row_violation(row) : 0;
        double bias = (end.rows[i].error - kept) / opening->h -
                      joint_row_rate(row, system->apart, course[0]->velocity, course[1]->velocity);
        link_add_row(world, system, &view, i, row->role == ROW_MOTOR ? -link->motor_speed : bias,
                     opening->seconds);
    }
    opening->blur =
        scalar_max(opening->blur,
                   16 * DBL_EPSILON * (vec_size(system->apart) + view.joint->size) / opening->h);
}

static void guess_joint_impulses(const struct opening *opening, uint32_t index)
{
    const struct world *world = opening->world;
    struct link_view view;
    link_view_now(world, index, &view);
    struct screw force = {0};
    for (int i = 0; i < view.rows.count; i++)
        force = screw_add_scaled(force,
                                 (struct screw){view.rows.rows[i].linear, view.rows.rows[i].turn},
                                 world->constraints.links[index].forces[i]);
    system_add_impulse(&opening->bench->system, world->constraints.islands.node,
                       (uint32_t[]){view.joint->a, view.joint->b}, view.pose.apart,
                       screw_scale(force, opening->seconds));
}

/* One contact, while its rows are made. */
struct passage {
    struct contact *contact;
    struct trial *trial;
    struct course anchor, *course[2];
    struct encounter end;
    double travel;
    struct row_terms terms;
};

/* The patch that this one was at the step's start, if that was touching. */
static const struct patch *trace_patch(const struct opening *opening, const struct contact *contact,
                                       const struct patch *patch)
{
    const struct patch *start = patch_facing(contact_patches(&opening->world->contacts, contact),
                                             contact->patch_count, patch->normal);
    bool touched =
        start && !contact->struck &&
        (patches_load(start, 1) > 0 || patches_least_gap(start, 1) <= UNMOVED * contact->size);
    return touched ? start : NULL;
}

static dvec3 trace_arm(const struct passage *passage, const struct patch *start,
                       const struct patch *patch, const struct contact_point *point)
{
    dvec3 arm = patch_nearest_point(start, point->arm)->arm;
    bool same = patch_nearest_point(patch, arm) == point &&
                vec_length(vec_sub(arm, point->arm)) <=
                    2 * passage->travel + UNMOVED * passage->contact->size;
    return same ? arm : vec_sub(point->arm, vec_cross(passage->course[0]->stride.turn, point->arm));
}

/* A bounce that the search for impacts just missed is left for the next step to find. */
static bool will_bounce(const struct opening *opening, const struct passage *passage,
                        const struct aim *aim)
{
    const struct contact *contact = passage->contact;
    dvec3 from = relative_velocity(passage->terms.from[0], passage->terms.from[1], aim->arm,
                                   opening->bench->system.apart);
    return contact->restitution > 0 && !contact->struck &&
           -vec_dot(from, aim->normal) >
               2 * impacts_least_speed(opening->world, contact, aim->normal);
}

/* The gaps are known on the present course, and taken to vary from there as the rows say. Friction
 * stops the mean of the slip at the two ends of the step, so that a pivot does not creep. The whole
 * patch takes one correction for that, or its points could not all stick. */
static void aim_from_the_end(const struct opening *opening, const struct passage *passage,
                             const struct patch *patch, struct aim *aims)
{
    const struct course *a = passage->course[0], *b = passage->course[1];
    const struct patch *start = trace_patch(opening, passage->contact, patch);
    dvec3 slip_bias = vec_zero();
    for (int i = 0; i < patch->count; i++) {
        const struct contact_point *point = &patch->points[i];
        struct aim *aim = &aims[i];
        if (start) {
            aim->normal = start->normal;
            aim->arm = trace_arm(passage, start, patch, point);
        }
        dvec3 velocity =
            relative_velocity(a->velocity, b->velocity, aim->arm, opening->bench->system.apart);
        dvec3 later = relative_velocity((struct screw){a->velocity.linear, a->spin},
                                        (struct screw){b->velocity.linear, b->spin}, point->arm,
                                        passage->end.apart);
        aim->bias -= vec_dot(velocity, aim->normal);
        aim->wanted = point->gap < far_off * passage->contact->size &&
                      (start || !will_bounce(opening, passage, aim));
        if (start && point->push > 0)
            slip_bias = vec_add_scaled(slip_bias, vec_sub(later, velocity),
                                       point->push / (2 * patches_load(patch, 1)));
    }
    for (int i = 0; i < patch->count; i++)
        aims[i].slip_bias = slip_bias;
}

static void look_ahead(struct opening *opening, struct passage *passage)
{
    const struct world *world = opening->world;
    const struct system *system = &opening->bench->system;
    struct trial *trial = passage->trial;
    for (int side = 0; side < 2; side++) {
        turn_course(opening, system->ends[side], passage->course[side]);
        passage->end.orientation[side] = passage->course[side]->orientation;
    }
    passage->end.apart = vec_add(
        system->apart, vec_sub(passage->course[0]->stride.shift, passage->course[1]->stride.shift));
    struct stride since[2];
    for (int side = 0; side < 2; side++) {
        const struct stride *stride = &passage->course[side]->stride;
        dvec3 turn = vec_sub(stride->turn, trial->seen[side].angular);
        since[side] =
            (struct stride){vec_sub(stride->shift, trial->seen[side].linear), turn, vec_size(turn)};
        trial->seen[side] = (struct screw){stride->shift, stride->turn};
    }
    trial->travel +=
        contact_travel(passage->contact, world->model, system->apart, &since[0], &since[1]);
    if (trial->ahead && trial->travel <= seen_travel * passage->contact->size) {
        patches_move(&opening->bench->patches.items[trial->first_patch], trial->patch_count,
                     passage->end.apart, (struct screw){since[0].shift, since[0].turn},
                     (struct screw){since[1].shift, since[1].turn});
        return;
    }

    trial->ahead = true;
    trial->travel = 0;
    trial->passing = passage->contact->passing;
    trial->patch_count = contact_collide(
        passage->contact, world->model, &passage->end, contact_margin(passage->contact),
        &trial->passing, &opening->bench->patches.items[trial->first_patch], trial->patch_count);
    double extent = vec_size(system->apart) +
                    world->model->colliders.items[passage->contact->collider[0]].reach;
    opening->blur = scalar_max(opening->blur, 16 * DBL_EPSILON * extent / opening->h);
}

static void add_contact(struct opening *opening, uint32_t index)
{
    const struct world *world = opening->world;
    struct bench *bench = opening->bench;
    struct contact *contact = island_contact(world, opening->island, index);
    struct passage passage = {.contact = contact,
                              .trial = &bench->trials.items[index],
                              .terms.seconds = opening->seconds,
                              .terms.least_slip = SLIPPING * opening->speeds.tolerance,
                              .terms.impulse =
                                  world->model->watches_contacts ? &contact->impulse : NULL};
    set_ends(opening, contact->body, &passage.anchor, passage.course);
    dvec3 apart = bench->system.apart;
    for (int side = 0; side < 2; side++) {
        struct end end = bench->system.ends[side];
        passage.terms.from[side] =
            end.node == NO_INDEX
                ? end.velocity
                : screw_scale(world->base[end.body], world->model->dynamics[end.body].time_scale);
    }
    passage.travel = contact_travel(contact, world->model, apart, &passage.course[0]->stride,
                                    &passage.course[1]->stride);
    if (passage.trial->ahead ||
        (!contact->spent &&
         (contact->struck || contact->travel + passage.travel > UNMOVED * contact->size)))
        look_ahead(opening, &passage);

    struct patch *patches = &bench->patches.items[passage.trial->first_patch];
    for (struct patch *patch = patches; patch < patches + passage.trial->patch_count; patch++) {
        struct aim aims[MOST_POINTS];
        for (int i = 0; i < patch->count; i++) {
            const struct contact_point *point = &patch->points[i];
            aims[i] = (struct aim){true, patch->normal, point->arm,
                                   (point->gap - contact->sunk) / opening->h};
        }
        if (passage.trial->ahead)
            aim_from_the_end(opening, &passage, patch, aims);
        contact_add_rows(&bench->system, contact, patch, aims, &passage.terms);
    }
}

/* Adds what the patches' last forces would give their bodies, which is the first guess. */
static void guess_impulses(const struct opening *opening, const struct contact *contact,
                           const struct patch *patches)
{
    const struct world *world = opening->world;
    struct screw force = {0};
    for (const struct patch *patch = patches; patch < patches + contact->patch_count; patch++) {
        force.angular = vec_add(force.angular, patch->rolling);
        for (const struct contact_point *point = patch->points;
             point < patch->points + patch->count; point++) {
            dvec3 each = vec_add_scaled(point->friction, patch->normal, point->push);
            force = screw_add_scaled(force, (struct screw){each, vec_cross(point->arm, each)}, 1);
        }
    }
    system_add_impulse(&opening->bench->system, world->constraints.islands.node, contact->body,
                       encounter_now(contact, &world->state.bodies).apart,
                       screw_scale(force, opening->seconds));
}

static bool begin_trials(struct opening *opening)
{
    const struct world *world = opening->world;
    struct bench *bench = opening->bench;
    uint32_t count = opening->island->contacts.count;
    bench->patches.count = 0;
    if (!ARRAY_RESIZE(&bench->arena, bench->trials, count) ||
        !ARRAY_RESIZE(&bench->arena, bench->courses, bench->system.members.count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        struct contact *contact = island_contact(world, opening->island, i);
        if (!contact->struck && contact->travel > UNMOVED * contact->size) {
            struct encounter now = encounter_now(contact, &world->state.bodies);
            contacts_refresh(world, contact, &now);
            contacts_note_depth(world, contact);
        }
        size_t first = bench->patches.count;
        if (!ARRAY_RESIZE(&bench->arena, bench->patches,
                          first + (size_t)contact_most_patches(contact, world->model)))
            return false;
        bench->trials.items[i] = (struct trial){(uint32_t)first, contact->patch_count};
        memcpy(&bench->patches.items[first], contact_patches(&world->contacts, contact),
               contact->patch_count * sizeof(struct patch));
        guess_impulses(opening, contact, &bench->patches.items[first]);
    }
    for (uint32_t i = 0; i < opening->island->joints.count; i++)
        guess_joint_impulses(opening, island_joint(world, opening->island, i));
    return true;
}

/* While the surprises change smoothly the next can be foretold, which saves a turn. */
static void guess_courses(const struct opening *opening)
{
    struct bench *bench = opening->bench;
    for (size_t node = 0; node < bench->system.members.count; node++) {
        struct member *member = &bench->system.members.items[node];
        struct surprises *surprises = &opening->world->constraints.surprises[member->body];
        member_respond(member);
        struct screw velocity = member_velocity(member),
                     trend = screw_add_scaled(surprises->last, surprises->earlier, -1);
        bool smooth =
            2 * body_speed(member->dynamics, trend) < body_speed(member->dynamics, surprises->last);
        struct screw expected = screw_add_scaled(surprises->last, trend, 1);
        bench->courses.items[node] =
            course_at(smooth ? screw_add_scaled(velocity, expected, 1) : velocity, opening->h);
        *surprises = (struct surprises){screw_scale(velocity, -1), surprises->last};
    }
}

static void note_surprises(const struct opening *opening)
{
    ARRAY_EACH(const struct member, member, opening->bench->system.members) {
        struct screw *last = &opening->world->constraints.surprises[member->body].last;
        *last = screw_add_scaled(*last, member_velocity(member), 1);
    }
}

static void keep_trials(const struct opening *opening, bool settled)
{
    const struct bench *bench = opening->bench;
    for (uint32_t i = 0; i < opening->island->contacts.count; i++) {
        struct contact *contact = island_contact(opening->world, opening->island, i);
        const struct trial *trial = &bench->trials.items[i];
        struct patch *patches = contact_claim_patches(opening->world, contact);
        contact->patch_count = (uint8_t)trial->patch_count;
        memcpy(patches, &bench->patches.items[trial->first_patch],
               contact->patch_count * sizeof *patches);
        for (struct patch *patch = patches; patch < patches + contact->patch_count; patch++)
            for (int point = 0; point < patch->count; point++)
                patch->points[point].fresh = patch->points[point].push == 0;
        if (!trial->ahead)
            continue;
        contact->arrived = settled;
        contact->passing = trial->passing;
        contact->travel = trial->travel;
        contact->clearance = settled && !trial->passing ? contact_margin(contact) : -INFINITY;
        contact->least_gap = patches_least_gap(patches, contact->patch_count);
    }
}

void exact_open(struct world *world, struct bench *bench, const struct island *island,
                struct takings *takings)
{
    const struct constraints *constraints = &world->constraints;
    struct system *system = &bench->system;
    struct opening opening = {world, bench, island, constraints->h,
                              constraints->whole_kick ? constraints->h : constraints->h / 2};
    if (equilibrium_hold(world, bench, island, BEFORE_KICK, takings) ||
        !exact_enlist(world, bench, island) || !begin_trials(&opening))
        return;
    guess_courses(&opening);
    opening.speeds = exact_speeds(world, system);
    struct effort effort = exact_effort(world, island, opening.speeds);

    bool settled = false;
    enum solution solution = ROWS_MET;
    double last_change = INFINITY;
    for (int turn = 0, stalls = 0; turn < MOST_TURNS && !settled; turn++) {
        system_clear_rows(system);
        for (uint32_t i = 0; i < island->contacts.count; i++)
            add_contact(&opening, i);
        for (uint32_t i = 0; i < island->joints.count; i++)
            add_joint(&opening, island_joint(world, island, i));
        solution = jam_solve(system, effort);
        bool solved = solution == ROWS_MET;
        bool last = turn == MOST_TURNS - 1 || stalls == MOST_STALLS - 1;
        double change = plot_courses(&opening);
        settled = change <= 10 * opening.speeds.tolerance + opening.blur;
        bool calmed = (settled || last || !solved) && jam_calm(system, effort, solved && !last);
        settled &= !calmed;
        jam_keep_forces(system, opening.seconds, solution);
        stalls += !solved || !(change < last_change);
        if (stalls == MOST_STALLS || calmed)
            break;
        last_change = change;
    }
    system_keep_outcome(system, SLIPPING * opening.speeds.tolerance);
    keep_trials(&opening, settled);
    bool jammed = solution == ROWS_JAMMED ||
                  system->error > gross_miss * opening.speeds.body + SLIPPING * effort.tolerance;
    for (uint32_t i = 0; i < island->joints.count; i++)
        link_note_jam(world, island_joint(world, island, i), jammed);
    note_surprises(&opening);
    exact_deliver(world, bench, island, constraints->whole_kick ? WITH_KICK : BEFORE_KICK, takings);
}

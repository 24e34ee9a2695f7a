/* Solving one impact.
 *
 * It includes every contact that is colliding at that moment, so that a symmetric impact stays
 * symmetric, and every joint and touching contact with no restitution, which transmit it at once. A
 * touching contact with restitution waits for an impact of its own, which is how one propagates
 * through Newton's cradle (as in the generalized reflections of Smith and others, SIGGRAPH
 * 2012). */
#include <assert.h>

#include "sim/constraints/contact_rows.h"
#include "sim/dynamics/islands/impacts.h"
#include "sim/solver/drives.h"
#include "sim/solver/infeasible.h"

enum { RESTITUTION_BISECTIONS = 12 };

struct impact_event {
    struct solver_island *island;
    struct impacts *impacts;
    double time;
};

static uint32_t system_index(const struct impact_event *event, uint32_t node)
{
    return event->impacts->bodies.items[node].place;
}

static void include_bodies(const struct impact_event *event, const uint32_t node[2])
{
    struct solver_island *island = event->island;
    for (int side = 0; side < 2; side++) {
        if (system_index(event, node[side]) != NO_INDEX || island_is_anchor(island, node[side]))
            continue;
        const struct island_body *body = &island->bodies.items[node[side]];
        struct ballistic_path path = ballistic_at(island, node[side], event->time);
        system_add_body(&island->system, node[side], body->dynamics,
                        vec_add(body->position, path.shift), path.orientation, path.velocity);
        if (!island->arena.failed)
            event->impacts->bodies.items[node[side]].place =
                (uint32_t)island->system.bodies.count - 1;
    }
}

static void keep_touching_points(struct contact_manifold *manifold, double max_gap)
{
    int kept = 0;
    for (int i = 0; i < manifold->count; i++)
        if (manifold->points[i].gap <= max_gap)
            manifold->points[kept++] = manifold->points[i];
    manifold->count = kept;
}

/* A loaded contact holds its body to a path that is not quite ballistic, so it counts as touching
 * within a wider margin. */
static void include_contact(const struct impact_event *event, uint32_t index)
{
    struct solver_island *island = event->island;
    struct impacts *impacts = event->impacts;
    const struct island_contact *edge = &island->contacts.items[index];
    if (ballistic_stays_clear(island, edge, event->time, event->time, loaded_gap))
        return;
    struct impact_contact placed = {*edge->contact, edge->node};
    struct contact *contact = &placed.contact;
    impact_contact_place(island, &placed, event->time);
    double tolerance = 2 * contact_tolerance(contact, &placed.pose);
    double margin =
        contact_normal_force(island->store, contact) > 0 ? loaded_gap * contact->size : tolerance;
    struct contact_manifold manifolds[MAX_MANIFOLDS];
    int count = impact_recall_normal(island, contact, manifolds);
    count = contact_collide(contact, island->model, &placed.pose, margin, &contact->passing,
                            manifolds, count);
    island->system.work += island_work_of_collision(island, contact);
    contact->inelastic_stop = contact->restitution < 1;
    contact->slips = true;
    for (int i = 0; i < count; i++) {
        placed.bounces = impact_contact_collides(island, &placed, &manifolds[i]);
        if (!placed.bounces && contact->restitution > 0)
            continue;
        double min_gap = manifolds_min_gap(&manifolds[i], 1);
        keep_touching_points(&manifolds[i], placed.bounces ? tolerance
                                                           : scalar_max(min_gap, 0) +
                                                                 CONTACT_SLOP * contact->size);
        if (!ARRAY_APPEND(&island->arena, impacts->manifolds, manifolds[i]) ||
            !ARRAY_APPEND(&island->arena, impacts->contacts, placed))
            return;
        include_bodies(event, edge->node);
    }
}

/* Whether this constraint was not already visited from its other body. */
static bool is_unvisited(const struct impact_event *event, const uint32_t ends[2], uint32_t node)
{
    return system_index(event, ends[ends[0] == node]) > system_index(event, node);
}

static void gather(const struct impact_event *event, uint32_t first)
{
    struct solver_island *island = event->island;
    struct impacts *impacts = event->impacts;
    struct system *system = &island->system;
    system_clear(system);
    impacts->contacts.count = impacts->manifolds.count = impacts->joints.count = 0;
    include_contact(event, first);

    size_t max_bodies = island->substepped ? SHOCK_SPAN : SIZE_MAX;
    for (size_t place = 0; place < system->bodies.count && system->bodies.count < max_bodies;
         place++) {
        uint32_t node = system->bodies.items[place].owner;
        const struct impact_body *body = &impacts->bodies.items[node];
        for (uint32_t i = body->first_joint; i < body[1].first_contact; i++) {
            uint32_t index = impacts->incident.items[i];
            const struct island_joint *joint = &island->joints.items[index];
            if (!is_unvisited(event, joint->node, node) ||
                !ARRAY_APPEND(&island->arena, impacts->joints, index))
                continue;
            include_bodies(event, joint->node);
            for (int end = 0; joint->view.joint->has_drive && end < drive_end_count(joint);
                 end += 2)
                include_bodies(event, &joint->drive_node[end]);
        }
        for (uint32_t i = body->first_contact; i < body->first_joint; i++) {
            uint32_t index = impacts->incident.items[i];
            if (index != first && is_unvisited(event, island->contacts.items[index].node, node))
                include_contact(event, index);
        }
    }
}

/* Newton's law in Moreau's form: u' + e u >= 0, for the normal velocities u before and u' after. A
 * contact that is only touching may keep its velocity. */
static void add_contact(const struct impact_event *event, size_t index, double share_of_restitution,
                        double min_slip)
{
    struct system *system = &event->island->system;
    const struct impact_contact *placed = &event->impacts->contacts.items[index];
    struct contact_manifold *manifold = &event->impacts->manifolds.items[index];
    const struct spatial *velocity = placed->velocity;
    system_set_pair(system, (struct body_ref){system_index(event, placed->node[0]), velocity[0]},
                    (struct body_ref){system_index(event, placed->node[1]), velocity[1]},
                    placed->pose.apart);
    struct point_terms points[MAX_POINTS];
    for (int i = 0; i < manifold->count; i++) {
        dvec3 arm = manifold->points[i].arm;
        double opening = vec_dot(manifold->normal,
                                 relative_velocity(velocity[0], velocity[1], arm, system->apart));
        points[i] = (struct point_terms){true, manifold->normal, arm,
                                         placed->bounces ? share_of_restitution *
                                                               placed->contact.restitution * opening
                                                         : scalar_max(-opening, 0)};
    }
    contact_add_rows(system, &placed->contact, manifold, points,
                     &(struct row_terms){1, {velocity[0], velocity[1]}, min_slip});
}

/* Each row keeps its present rate. A motor with a bounded force gives no impulse. */
static void add_joint(const struct impact_event *event, struct island_joint *joint)
{
    struct solver_island *island = event->island;
    struct ballistic_path a = ballistic_at(island, joint->node[0], event->time),
                          b = ballistic_at(island, joint->node[1], event->time);
    dvec3 apart = vec_add(island_apart(island, joint->node), vec_sub(a.shift, b.shift));
    struct joint_view view = {joint->view.joint};
    view.pose =
        joint_pose_from(view.joint, island->model, apart, (dquat[]){a.orientation, b.orientation},
                        joint->result.measure.coordinate.error);
    joint_find_rows(view.joint, &view.pose, &view.rows);
    system_set_pair(&island->system,
                    (struct body_ref){system_index(event, joint->node[0]), a.velocity},
                    (struct body_ref){system_index(event, joint->node[1]), b.velocity}, apart);
    for (int i = 0; i < view.rows.count; i++) {
        const struct joint_row *row = &view.rows.rows[i];
        double near = joint->cache->forces[i] > 0 ? loaded_gap : JOINT_SLOP;
        if (row->role != ROW_LIMIT || row->error <= near * joint_row_scale(&view, i))
            joint_add_row(&island->system, &view, i, joint->cache, &joint->result.booked,
                          -joint_row_rate(row, apart, a.velocity, b.velocity), 0);
    }
}

static void add_drive(const struct impact_event *event, struct island_joint *joint)
{
    struct drive_end ends[4];
    uint32_t places[4];
    for (int i = 0; i < drive_end_count(joint); i++) {
        struct ballistic_path path = ballistic_at(event->island, joint->drive_node[i], event->time);
        ends[i] = (struct drive_end){path.shift, path.orientation, path.velocity};
        places[i] = system_index(event, joint->drive_node[i]);
    }
    drive_add_impact_blocks(event->island, joint, ends, places, event->time);
}

struct impact_attempt {
    bool met, adds_energy;
};

static struct impact_attempt try_restitution(const struct impact_event *event, double share)
{
    struct solver_island *island = event->island;
    const struct impacts *impacts = event->impacts;
    struct system *system = &island->system;
    double speed = 0;
    ARRAY_EACH(const struct impact_contact, placed, impacts->contacts)
        for (int side = 0; side < 2; side++)
            speed = scalar_max(speed, body_speed(island->bodies.items[placed->node[side]].dynamics,
                                                 placed->velocity[side]));
    double tolerance = (1e-3 * island->model->settings.solver.tolerance + 64 * DBL_EPSILON) * speed;
    system_clear_rows(system);
    for (size_t i = 0; i < impacts->contacts.count; i++)
        add_contact(event, i, share, slip_tolerances * tolerance);
    ARRAY_EACH(const uint32_t, index, impacts->joints) {
        add_joint(event, &island->joints.items[*index]);
        if (island->joints.items[*index].view.joint->has_drive)
            add_drive(event, &island->joints.items[*index]);
    }
    struct solve_options options = {tolerance, 1};
    bool met = system_solve_bounded(system, options) < ROWS_MISSED;
    if (!met || impacts->joints.count)
        system_drop_bias(system, options, true);
    system_store_forces(system, 1);

    double impulses = 0, work = 0;
    for (size_t place = 0; place < system->bodies.count; place++) {
        const struct solver_body *body = &system->bodies.items[place];
        impacts->mid_velocities.items[place] = spatial_add_scaled(
            spatial_scale(body->change, 0.5), body->velocity, 1 / body->dynamics->time_scale);
        impulses += vec_norm1(body->impulse.linear);
    }
    ARRAY_EACH(const struct constraint_block, block, system->blocks)
        work += block->joint
                    ? 0
                    : system_delivery(system, block, impacts->mid_velocities.items).relative_work;
    return (struct impact_attempt){met, !(work <= 100 * tolerance * impulses)};
}

/* With friction, Newton's law can add energy at a corner. The restitution is then lowered by
 * bisection until it does not. Returns whether the rows were met. */
static bool solve(const struct impact_event *event)
{
    struct impact_attempt attempt = try_restitution(event, 1);
    if (!attempt.adds_energy)
        return attempt.met;
    double share = 0, bit = 1;
    for (int i = 0; i < RESTITUTION_BISECTIONS; i++) {
        bit /= 2;
        share += try_restitution(event, share + bit).adds_energy ? 0 : bit;
    }
    return try_restitution(event, share).met;
}

static void record(const struct impact_event *event)
{
    struct solver_island *island = event->island;
    struct impacts *impacts = event->impacts;
    for (size_t i = 0; i < impacts->contacts.count; i++) {
        const struct impact_contact *placed = &impacts->contacts.items[i];
        struct impact_record record = {{placed->contact.body[0], placed->contact.body[1]},
                                       impacts->elapsed + event->time,
                                       .manifold = impacts->manifolds.items[i],
                                       .is_first = i == 0,
                                       .collides = placed->bounces,
                                       .rebounds =
                                           placed->bounces && placed->contact.restitution > 0};
        for (int side = 0; side < 2; side++)
            record.center[side] =
                vec_add(island->bodies.items[placed->node[side]].position,
                        ballistic_at(island, placed->node[side], event->time).shift);
        ARRAY_APPEND(&island->arena, impacts->records, record);
    }
}

static void record_jumps(const struct impact_event *event)
{
    struct solver_island *island = event->island;
    ARRAY_EACH(const struct solver_body, body, island->system.bodies) {
        const struct island_body *own = &island->bodies.items[body->owner];
        struct ballistic_path path = ballistic_at(island, body->owner, event->time);
        struct spatial before = spatial_scale(path.velocity, 1 / body->dynamics->time_scale);
        struct impact_record record = {{own->index, NO_INDEX},
                                       event->impacts->elapsed + event->time,
                                       .jump = {vec_add(own->position, path.shift),
                                                path.orientation, before,
                                                spatial_add_scaled(before, body->change, 1)}};
        ARRAY_APPEND(&island->arena, event->impacts->records, record);
    }
}

static struct account fluid_reaction(const struct solver_body *body, struct spatial mid_velocity)
{
    struct spatial reaction =
        spatial_scale(added_momentum(body->dynamics->added, body->orientation, body->change), -1);
    struct account fluid = {spatial_dot(reaction, mid_velocity)};
    account_add(&fluid, body->center, reaction.linear,
                body->dynamics->rotates ? reaction.angular : vec_zero());
    return fluid;
}

/* Moving the start of a path changes the moment and the work of the forces that hold the body. That
 * is booked here, and the stages of the step book the opposite. */
static void deflect(const struct impact_event *event, bool lossy)
{
    struct solver_island *island = event->island;
    struct ledger_delta *delta = &island->delta;
    for (size_t place = 0; place < island->system.bodies.count; place++) {
        const struct solver_body *body = &island->system.bodies.items[place];
        struct account given = {
            spatial_dot(body->impulse, event->impacts->mid_velocities.items[place])};
        account_add(&given, body->center, body->impulse.linear,
                    body->dynamics->rotates ? body->impulse.angular : vec_zero());
        struct account rest = ballistic_deflect(island, body->owner, event->time, body->change);
        account_add_scaled(&rest, &given, -1);
        if (body->dynamics->added) {
            struct account fluid =
                fluid_reaction(body, event->impacts->mid_velocities.items[place]);
            account_merge(&delta->fluid, &fluid);
            account_add_scaled(&rest, &fluid, -1);
        }
        delta->contact.work += lossy ? rest.work : 0;
        delta->dissipated += lossy ? rest.work : 0;
        rest.work = 0;
        account_merge(body->dynamics->locks ? &delta->locks : &delta->contact, &rest);
    }
}

bool impact_solve(struct solver_island *island, struct impacts *impacts,
                  const struct impact *impact)
{
    assert(impact->contact < island->contacts.count &&
           impacts->bodies.count == island->bodies.count + 1);
    const struct impact_event event = {island, impacts, impact->time};
    const struct system *system = &island->system;
    bool met = true;
    gather(&event, impact->contact);
    if (ARRAY_RESIZE(&island->arena, impacts->mid_velocities, system->bodies.count) &&
        !island->arena.failed) {
        met = solve(&event);
        ARRAY_EACH(const struct impact_contact, placed, impacts->contacts)
            island->lossy_impact |=
                placed->contact.inelastic_stop || placed->contact.static_friction > 0;
        ARRAY_EACH(const struct constraint_block, block, system->blocks)
            island_book_block(island, block, impacts->mid_velocities.items);
        if (island->model->watches_contacts || island->model->sensors.count ||
            island->model->logs_impacts)
            record(&event);
        if (island->model->logs_impacts)
            record_jumps(&event);
        deflect(&event, island->lossy_impact);
    }
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        impacts->bodies.items[body->owner].place = NO_INDEX;
    return met;
}

/* One impact.
 *
 * It takes in every contact that is striking at that moment, so that a symmetric blow stays so, and
 * every joint and every touching contact with no restitution, which pass a blow on at once. A
 * touching contact that has restitution waits until it is struck in its turn: that is how a blow
 * runs through Newton's cradle (as in the generalized reflections of Smith and others, SIGGRAPH
 * 2012). */
#include "sim/constraints/contact_rows.h"
#include "sim/dynamics/islands/impacts.h"
#include "sim/solver/infeasible.h"

enum { RESTITUTION_BITS = 12 };

struct blow {
    struct solver_island *island;
    struct impacts *impacts;
    double time;
};

static uint32_t place_of(const struct blow *blow, uint32_t node)
{
    return blow->impacts->bodies.items[node].place;
}

static void include_bodies(const struct blow *blow, const uint32_t node[2])
{
    struct solver_island *island = blow->island;
    for (int side = 0; side < 2; side++) {
        if (place_of(blow, node[side]) != NO_INDEX || island_is_anchor(island, node[side]))
            continue;
        const struct island_body *body = &island->bodies.items[node[side]];
        struct flight flight = flight_at(island, node[side], blow->time);
        system_add_body(&island->system, node[side], body->dynamics,
                        vec_add(body->position, flight.shift), flight.orientation, flight.velocity);
        if (!island->arena.failed)
            blow->impacts->bodies.items[node[side]].place =
                (uint32_t)island->system.bodies.count - 1;
    }
}

static void keep_touching_points(struct patch *patch, double most_gap)
{
    int kept = 0;
    for (int i = 0; i < patch->count; i++)
        if (patch->points[i].gap <= most_gap)
            patch->points[kept++] = patch->points[i];
    patch->count = kept;
}

/* A flight is not the path that a loaded contact holds its body to, so such a contact is taken as
 * touching from farther off. */
static void include_contact(const struct blow *blow, uint32_t index)
{
    struct solver_island *island = blow->island;
    struct impacts *impacts = blow->impacts;
    const struct island_contact *edge = &island->contacts.items[index];
    if (flights_stay_clear(island, edge, blow->time, blow->time, loaded_gap))
        return;
    struct impact_contact placed = {*edge->contact, edge->node};
    struct contact *contact = &placed.contact;
    impact_contact_place(island, &placed, blow->time);
    double tolerance = 2 * contact_tolerance(contact, &placed.encounter);
    double margin =
        contact_load(island->store, contact) > 0 ? loaded_gap * contact->size : tolerance;
    struct patch patches[MOST_MANIFOLDS];
    int count = contact_collide(contact, island->model, &placed.encounter, margin,
                                &contact->passing, patches, 0);
    island->system.work += work_of_collision;
    contact->arrests = contact->restitution < 1;
    contact->slips = true;
    for (int i = 0; i < count; i++) {
        placed.bounces = impact_contact_strikes(island, &placed, &patches[i]);
        if (!placed.bounces && contact->restitution > 0)
            continue;
        double least = patches_least_gap(&patches[i], 1);
        keep_touching_points(&patches[i], placed.bounces
                                              ? tolerance
                                              : scalar_max(least, 0) + UNMOVED * contact->size);
        if (!ARRAY_APPEND(&island->arena, impacts->patches, patches[i]) ||
            !ARRAY_APPEND(&island->arena, impacts->contacts, placed))
            return;
        include_bodies(blow, edge->node);
    }
}

/* Whether a constraint of this body has yet to be looked at, from its other end. */
static bool is_new(const struct blow *blow, const uint32_t ends[2], uint32_t node)
{
    return place_of(blow, ends[ends[0] == node]) > place_of(blow, node);
}

static void gather(const struct blow *blow, uint32_t first)
{
    struct solver_island *island = blow->island;
    struct impacts *impacts = blow->impacts;
    struct system *system = &island->system;
    system_clear(system);
    impacts->contacts.count = impacts->patches.count = impacts->joints.count = 0;
    include_contact(blow, first);

    size_t most = island->substepped ? BLOW_SPAN : SIZE_MAX;
    for (size_t place = 0; place < system->bodies.count && system->bodies.count < most; place++) {
        uint32_t node = system->bodies.items[place].owner;
        const struct impact_body *body = &impacts->bodies.items[node];
        for (uint32_t i = body->first_joint; i < body[1].first_contact; i++) {
            uint32_t index = impacts->incident.items[i];
            if (is_new(blow, island->joints.items[index].node, node) &&
                ARRAY_APPEND(&island->arena, impacts->joints, index))
                include_bodies(blow, island->joints.items[index].node);
        }
        for (uint32_t i = body->first_contact; i < body->first_joint; i++) {
            uint32_t index = impacts->incident.items[i];
            if (index != first && is_new(blow, island->contacts.items[index].node, node))
                include_contact(blow, index);
        }
    }
}

/* Newton's law in Moreau's form: each point may close at no more than -e times its speed before. A
 * contact that is only touching may go on as it was. */
static void add_contact(const struct blow *blow, size_t index, double share_of_restitution,
                        double least_slip)
{
    struct system *system = &blow->island->system;
    const struct impact_contact *placed = &blow->impacts->contacts.items[index];
    struct patch *patch = &blow->impacts->patches.items[index];
    const struct screw *velocity = placed->velocity;
    system_set_ends(system, (struct body_ref){place_of(blow, placed->node[0]), velocity[0]},
                    (struct body_ref){place_of(blow, placed->node[1]), velocity[1]},
                    placed->encounter.apart);
    struct point_terms points[MOST_POINTS];
    for (int i = 0; i < patch->count; i++) {
        dvec3 arm = patch->points[i].arm;
        double opening =
            vec_dot(patch->normal, relative_velocity(velocity[0], velocity[1], arm, system->apart));
        points[i] = (struct point_terms){true, patch->normal, arm,
                                         placed->bounces ? share_of_restitution *
                                                               placed->contact.restitution * opening
                                                         : scalar_max(-opening, 0)};
    }
    contact_add_rows(system, &placed->contact, patch, points,
                     &(struct row_terms){1, {velocity[0], velocity[1]}, least_slip});
}

/* Each row goes on at the rate that it has. A motor with a bound can give no impulse. */
static void add_joint(const struct blow *blow, struct island_joint *joint)
{
    struct solver_island *island = blow->island;
    struct flight a = flight_at(island, joint->node[0], blow->time),
                  b = flight_at(island, joint->node[1], blow->time);
    dvec3 apart = vec_add(island_apart(island, joint->node), vec_sub(a.shift, b.shift));
    struct joint_view view = {joint->view.joint};
    view.pose =
        joint_pose_from(view.joint, island->model, apart, (dquat[]){a.orientation, b.orientation},
                        joint->result.measure.coordinate.error);
    joint_find_rows(view.joint, &view.pose, &view.rows);
    system_set_ends(&island->system, (struct body_ref){place_of(blow, joint->node[0]), a.velocity},
                    (struct body_ref){place_of(blow, joint->node[1]), b.velocity}, apart);
    for (int i = 0; i < view.rows.count; i++) {
        const struct joint_row *row = &view.rows.rows[i];
        double near = joint->cache->forces[i] > 0 ? loaded_gap : JOINT_TIGHT;
        if (row->role != ROW_LIMIT || row->error <= near * joint_row_scale(&view, i))
            joint_add_row(&island->system, &view, i, joint->cache, &joint->result.books,
                          -joint_row_rate(row, apart, a.velocity, b.velocity), 0);
    }
}

struct attempt {
    bool met, adds_energy;
};

static struct attempt try_restitution(const struct blow *blow, double share)
{
    struct solver_island *island = blow->island;
    const struct impacts *impacts = blow->impacts;
    struct system *system = &island->system;
    double speed = 0;
    ARRAY_EACH(const struct impact_contact, placed, impacts->contacts)
        for (int side = 0; side < 2; side++)
            speed = scalar_max(speed, body_speed(island->bodies.items[placed->node[side]].dynamics,
                                                 placed->velocity[side]));
    double tolerance = (1e-3 * island->model->settings.solver.tolerance + 64 * DBL_EPSILON) * speed;
    system_clear_rows(system);
    for (size_t i = 0; i < impacts->contacts.count; i++)
        add_contact(blow, i, share, slip_tolerances * tolerance);
    ARRAY_EACH(const uint32_t, index, impacts->joints)
        add_joint(blow, &island->joints.items[*index]);
    struct effort effort = {tolerance, 1};
    bool met = system_solve_bounded(system, effort) < ROWS_MISSED;
    if (!met || impacts->joints.count)
        system_drop_bias(system, effort, true);
    system_keep_forces(system, 1);

    double impulses = 0, work = 0;
    for (size_t place = 0; place < system->bodies.count; place++) {
        const struct solver_body *body = &system->bodies.items[place];
        impacts->means.items[place] = screw_add_scaled(
            screw_scale(body->change, 0.5), body->velocity, 1 / body->dynamics->time_scale);
        impulses += vec_size(body->impulse.linear);
    }
    ARRAY_EACH(const struct block, block, system->blocks)
        work +=
            block->joint ? 0 : system_delivery(system, block, impacts->means.items).relative_work;
    return (struct attempt){met, !(work <= 100 * tolerance * impulses)};
}

/* With friction, Newton's law can add energy at a corner. Then the restitution is lowered until it
 * does not. Returns whether the rows were met. */
static bool solve(const struct blow *blow)
{
    struct attempt attempt = try_restitution(blow, 1);
    if (!attempt.adds_energy)
        return attempt.met;
    double share = 0, bit = 1;
    for (int i = 0; i < RESTITUTION_BITS; i++) {
        bit /= 2;
        share += try_restitution(blow, share + bit).adds_energy ? 0 : bit;
    }
    return try_restitution(blow, share).met;
}

static void record(const struct blow *blow)
{
    struct solver_island *island = blow->island;
    struct impacts *impacts = blow->impacts;
    for (size_t i = 0; i < impacts->contacts.count; i++) {
        const struct impact_contact *placed = &impacts->contacts.items[i];
        struct impact_record record = {{placed->contact.body[0], placed->contact.body[1]},
                                       impacts->elapsed + blow->time,
                                       .patch = impacts->patches.items[i]};
        for (int side = 0; side < 2; side++)
            record.center[side] = vec_add(island->bodies.items[placed->node[side]].position,
                                          flight_at(island, placed->node[side], blow->time).shift);
        ARRAY_APPEND(&island->arena, impacts->records, record);
    }
}

/* Starting a flight elsewhere changes where the forces that hold the body act, and what work they
 * do. The stages of the step book the other side of that. */
static void deflect(const struct blow *blow, bool lossy)
{
    struct solver_island *island = blow->island;
    struct ledger_delta *delta = &island->delta;
    for (size_t place = 0; place < island->system.bodies.count; place++) {
        const struct solver_body *body = &island->system.bodies.items[place];
        struct account given = {screw_dot(body->impulse, blow->impacts->means.items[place])};
        account_add(&given, body->center, body->impulse.linear,
                    body->dynamics->rotates ? body->impulse.angular : vec_zero());
        struct account rest = flight_deflect(island, body->owner, blow->time, body->change);
        account_add_scaled(&rest, &given, -1);
        delta->contact.work += lossy ? rest.work : 0;
        delta->dissipated += lossy ? rest.work : 0;
        rest.work = 0;
        account_merge(body->dynamics->locks ? &delta->locks : &delta->contact, &rest);
    }
}

bool impact_solve(struct solver_island *island, struct impacts *impacts,
                  const struct impact *impact)
{
    const struct blow blow = {island, impacts, impact->time};
    const struct system *system = &island->system;
    bool met = true;
    gather(&blow, impact->contact);
    if (ARRAY_RESIZE(&island->arena, impacts->means, system->bodies.count) &&
        !island->arena.failed) {
        met = solve(&blow);
        ARRAY_EACH(const struct impact_contact, placed, impacts->contacts)
            island->lossy_impact |= placed->contact.arrests || placed->contact.static_friction > 0;
        ARRAY_EACH(const struct block, block, system->blocks)
            island_book_block(island, block, impacts->means.items);
        if (island->model->watches_contacts || island->model->sensors.count)
            record(&blow);
        deflect(&blow, island->lossy_impact);
    }
    ARRAY_EACH(const struct solver_body, body, system->bodies)
        impacts->bodies.items[body->owner].place = NO_INDEX;
    return met;
}

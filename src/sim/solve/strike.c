/* One impact.
 *
 * It takes in every contact that is striking at that moment, so that a symmetric blow stays so, and
 * every joint and every touching contact with no restitution, which pass a blow on at once. A
 * touching contact that has restitution waits until it is struck in its turn: that is how a blow
 * runs through Newton's cradle (as in the generalized reflections of Smith and others, SIGGRAPH
 * 2012). */
#include <string.h>

#include "sim/collide/touches.h"
#include "sim/sense/sense.h"
#include "sim/solve/exact.h"

enum { MOST_MEMBERS = 64, RESTITUTION_BITS = 12 };

/* A loaded contact is taken as touching within this share of its size, since a flight is not the
 * path that the contact holds the body to. */
static const double loaded_gap = 0.01;

static struct system *system_of(const struct world *world)
{
    return &world->constraints.benches[0].system;
}

static void enlist(struct world *world, uint32_t body, double time)
{
    struct struck_body *struck = &world->constraints.impacts.bodies[body];
    if (struck->node != NO_INDEX || !world_can_push(world, body))
        return;
    struct system *system = system_of(world);
    struct flight flight = flight_at(world, body, time);
    system_add_member(system, world->model, body,
                      vec_add(world->state.bodies.position[body], flight.shift), flight.orientation,
                      flight.velocity);
    if (!system->arena->failed)
        struck->node = (uint32_t)system->members.count - 1;
}

static void keep_touching_points(struct patch *patch, double most_gap)
{
    int kept = 0;
    for (int i = 0; i < patch->count; i++)
        if (patch->points[i].gap <= most_gap)
            patch->points[kept++] = patch->points[i];
    patch->count = kept;
}

static void invite(struct world *world, uint32_t collider, uint32_t other, double time)
{
    struct impacts *impacts = &world->constraints.impacts;
    struct party party = {.contact = impacts_contact(world, collider, other)};
    struct contact *contact = &party.contact;
    double tolerance = 2 * contact_tolerance(contact, &world->state);
    double margin =
        contact_load(&world->contacts, contact) > 0 ? loaded_gap * contact->size : tolerance;
    struct patch patches[MOST_MANIFOLDS];
    party_place(world, &party, time);
    int count = contact_collide(contact, world->model, &party.encounter, margin, &contact->passing,
                                patches, 0);
    for (int i = 0; i < count; i++) {
        party.bounces = party_strikes(world, &party, &patches[i]);
        if (!party.bounces && contact->restitution > 0)
            continue;
        double least = patches_least_gap(&patches[i], 1);
        keep_touching_points(&patches[i], party.bounces
                                              ? tolerance
                                              : scalar_max(least, 0) + UNMOVED * contact->size);
        if (!ARRAY_APPEND(&world->arena, impacts->patches, patches[i]) ||
            !ARRAY_APPEND(&world->arena, impacts->parties, party))
            return;
        enlist(world, contact->body[0], time);
        enlist(world, contact->body[1], time);
    }
}

static uint32_t node_of(const struct world *world, uint32_t body)
{
    return body == NO_INDEX ? NO_INDEX : world->constraints.impacts.bodies[body].node;
}

static void invite_joints(struct world *world, uint32_t body, double time)
{
    const struct joint_index *index = &world->model->joint_index;
    for (uint32_t i = index->first[body]; i < index->first[body + 1]; i++) {
        const struct joint *joint = world->state.joints[index->joints[i]];
        uint32_t other = joint->a == body ? joint->b : joint->a;
        if (link_is_solved(world, index->joints[i]) &&
            node_of(world, other) > node_of(world, body) &&
            ARRAY_APPEND(&world->arena, world->constraints.impacts.joints, index->joints[i]) &&
            other != NO_INDEX)
            enlist(world, other, time);
    }
}

/* In a crowd the blow goes no farther than the pair: the crowd's own solver spreads it. */
static void gather(struct world *world, const struct impact *impact)
{
    struct impacts *impacts = &world->constraints.impacts;
    const struct colliders *colliders = &world->model->colliders;
    struct system *system = system_of(world);
    system_clear(system);
    impacts->parties.count = impacts->patches.count = impacts->joints.count = 0;
    invite(world, impact->collider[0], impact->collider[1], impact->time);
    if (impacts->parties.count == 0 || impacts->parties.items[0].contact.crowded)
        return;

    for (uint32_t node = 0; node < system->members.count && system->members.count < MOST_MEMBERS;
         node++) {
        uint32_t body = system->members.items[node].body;
        invite_joints(world, body, impact->time);
        for (uint32_t collider = colliders->first[body]; collider < colliders->first[body + 1];
             collider++) {
            impacts_find_neighbours(world, collider);
            ARRAY_EACH(const uint64_t, other, impacts->neighbours)
                if (impacts->bodies[colliders->items[*other].body].node > node &&
                    body_pair_key(collider, (uint32_t)*other) !=
                        body_pair_key(impact->collider[0], impact->collider[1]))
                    invite(world, collider, (uint32_t)*other, impact->time);
        }
    }
}

/* Newton's law in Moreau's form: each point may close at no more than -e times its speed before. A
 * contact that is only touching may go on as it was. */
static void add_party(struct world *world, size_t index, double share_of_restitution,
                      double least_slip)
{
    const struct impacts *impacts = &world->constraints.impacts;
    struct party *party = &impacts->parties.items[index];
    struct patch *patch = &impacts->patches.items[index];
    struct contact *contact = &party->contact;
    struct end ends[2];
    for (int side = 0; side < 2; side++)
        ends[side] = (struct end){contact->body[side], impacts->bodies[contact->body[side]].node,
                                  party->velocity[side]};
    system_set_ends(system_of(world), ends[0], ends[1], party->encounter.apart);

    struct aim aims[MOST_POINTS];
    for (int i = 0; i < patch->count; i++) {
        dvec3 arm = patch->points[i].arm;
        double opening =
            vec_dot(patch->normal, relative_velocity(party->velocity[0], party->velocity[1], arm,
                                                     party->encounter.apart));
        aims[i] =
            (struct aim){true, patch->normal, arm,
                         party->bounces ? share_of_restitution * contact->restitution * opening
                                        : scalar_max(-opening, 0)};
    }
    contact_add_rows(system_of(world), contact, patch, aims,
                     &(struct row_terms){1, {party->velocity[0], party->velocity[1]}, least_slip});
}

/* Each row goes on at the rate that it has. A motor with a bound can give no impulse. */
static void add_joint(struct world *world, uint32_t index, double time)
{
    struct link_view view = {index, world->state.joints[index]};
    uint32_t a = view.joint->a, b = view.joint->b;
    struct flight first = flight_at(world, a, time);
    struct flight second =
        b == NO_INDEX ? (struct flight){.orientation = quat_identity()} : flight_at(world, b, time);
    dvec3 apart = vec_add(world_apart(world, a, b), vec_sub(first.shift, second.shift));
    view.pose = joint_pose_from(view.joint, world->model, apart,
                                (dquat[]){first.orientation, second.orientation},
                                world->state.joint_states[index].value);
    joint_find_rows(view.joint, &view.pose, &view.rows);
    system_set_ends(system_of(world), (struct end){a, node_of(world, a), first.velocity},
                    (struct end){b, node_of(world, b), second.velocity}, apart);
    for (int i = 0; i < view.rows.count; i++) {
        const struct joint_row *row = &view.rows.rows[i];
        if (row->role != ROW_LIMIT ||
            row->error <= loaded_gap * link_row_scale(&view, i) *
                              (world->constraints.links[index].forces[i] > 0 ? 1 : 1e-5))
            link_add_row(world, system_of(world), &view, i,
                         -joint_row_rate(row, apart, first.velocity, second.velocity), 0);
    }
}

struct outcome {
    bool met, adds_energy;
};

static struct outcome try_restitution(struct world *world, double time, double share)
{
    const struct impacts *impacts = &world->constraints.impacts;
    struct bench *bench = &world->constraints.benches[0];
    struct system *system = &bench->system;
    double speed = 0;
    ARRAY_EACH(const struct party, party, impacts->parties)
        for (int side = 0; side < 2; side++)
            speed = scalar_max(speed, body_speed(&world->model->dynamics[party->contact.body[side]],
                                                 party->velocity[side]));
    double tolerance = (1e-3 * world->model->settings.solver.tolerance + 64 * DBL_EPSILON) * speed;
    system_clear_rows(system);
    for (size_t i = 0; i < impacts->parties.count; i++)
        add_party(world, i, share, SLIPPING * tolerance);
    ARRAY_EACH(const uint32_t, index, impacts->joints)
        add_joint(world, *index, time);
    struct effort effort = {tolerance, 1};
    bool met = jam_solve(system, effort) < ROWS_MISSED;
    if (!met || impacts->joints.count)
        jam_calm(system, effort, true);
    system_keep_forces(system, 1);

    double impulses = 0;
    for (size_t node = 0; node < system->members.count; node++) {
        const struct member *member = &system->members.items[node];
        bench->paces.items[node] = screw_add_scaled(
            screw_scale(member->change, 0.5), member->velocity, 1 / member->dynamics->time_scale);
        impulses += vec_size(member->impulse.linear);
    }
    double work = 0;
    ARRAY_EACH(const struct block, block, system->blocks)
        work += block->link ? 0 : system_delivery(system, block, bench->paces.items).relative_work;
    return (struct outcome){met, !(work <= 100 * tolerance * impulses)};
}

/* With friction, Newton's law can add energy at a corner. Then the restitution is lowered until it
 * does not. Returns whether the rows were met. */
static bool solve(struct world *world, double time)
{
    struct outcome outcome = try_restitution(world, time, 1);
    if (!outcome.adds_energy)
        return outcome.met;
    double share = 0, bit = 1;
    for (int i = 0; i < RESTITUTION_BITS; i++) {
        bit /= 2;
        share += try_restitution(world, time, share + bit).adds_energy ? 0 : bit;
    }
    return try_restitution(world, time, share).met;
}

/* What the bodies gained beyond the rows' own account comes of starting their flights elsewhere. */
static void deflect(struct world *world, double time, struct takings *takings)
{
    ARRAY_EACH(const struct member, member, system_of(world)->members) {
        struct account given = {0};
        account_add(&given, member->center, member->impulse.linear,
                    member->dynamics->rotates ? member->impulse.angular : vec_zero());
        given.work = screw_dot(
            member->impulse,
            world->constraints.benches[0].paces.items[member - system_of(world)->members.items]);
        struct account rest = flight_deflect(world, member->body, time, member->change);
        if (world->state.status[member->body] == STATUS_ASLEEP)
            sleep_wake(world, member->body);
        account_add_scaled(&rest, &given, -1);
        takings->contact.work += rest.work;
        takings->passive_work += rest.work;
        rest.work = 0;
        account_merge(member->dynamics->locks ? &takings->locks : &takings->contact, &rest);
    }
}

bool strike(struct world *world, const struct impact *impact)
{
    struct impacts *impacts = &world->constraints.impacts;
    struct bench *bench = &world->constraints.benches[0];
    bool met = true;
    gather(world, impact);
    if (ARRAY_RESIZE(&bench->arena, bench->paces, bench->system.members.count) &&
        !world->arena.failed) {
        struct takings takings = {0};
        met = solve(world, impact->time);
        ARRAY_EACH(const struct block, block, bench->system.blocks)
            takings_add(&takings, block,
                        system_delivery(&bench->system, block, bench->paces.items));
        for (size_t i = 0; world->model->watches_contacts && i < impacts->parties.count; i++)
            touches_note_impact(
                world, &impacts->parties.items[i].contact, &impacts->patches.items[i],
                flight_at(world, impacts->parties.items[i].contact.body[0], impact->time).shift);
        sensing_note_impact(world, impact->time);
        deflect(world, impact->time, &takings);
        takings_post(&takings, &world->state.ledger);
    }
    ARRAY_EACH(const struct member, member, bench->system.members)
        impacts->bodies[member->body].node = NO_INDEX;
    return met;
}

#include "sim/solve/overlap.h"

#include "sim/solve/exact.h"

enum { STEPS_FOR_A_CROWD = 120, SWEEPS_OF_A_CROWD = 40 };

/* Shares of a contact's size: an overlap that is let be, and the most that one step removes. */
static const double slop = 1e-5, most_relief = 0.1;

/* One that is closing or opening fast enough will be gone without help. */
static bool needs_easing(const struct world *world, const struct contact *contact)
{
    if (contact->crowded)
        return overlap_is_eased(world, contact);
    if (contact->sunk > -slop * contact->size)
        return false;
    const struct patch *patch = contact_patches(&world->contacts, contact);
    dvec3 velocity =
        relative_velocity(world_pace(world, contact->body[0]), world_pace(world, contact->body[1]),
                          patch->points->arm, encounter_now(contact, &world->state.bodies).apart);
    return contact->restitution == 0 || contact->born_deep ||
           fabs(vec_dot(velocity, patch->normal)) * world->constraints.h < -contact->sunk / 4;
}

/* The rows' rates are moves here, as if the step took one second. */
static double add_contact(const struct world *world, struct system *system,
                          const struct contact *contact)
{
    const uint32_t *node = world->constraints.islands.node, *body = contact->body;
    double relief = needs_easing(world, contact) ? most_relief * contact->size : 0;
    double target = scalar_min(contact->sunk + relief, 0);
    system_set_ends(system, (struct end){body[0], node[body[0]]},
                    (struct end){body[1], node[body[1]]},
                    encounter_now(contact, &world->state.bodies).apart);
    const struct patch *patches = contact_patches(&world->contacts, contact);
    for (const struct patch *patch = patches; patch < patches + contact->patch_count; patch++) {
        for (int i = 0; i < patch->count; i++) {
            system_add_block(system, SOURCE_CONTACT)->high = INFINITY;
            system_add_row(system, patch->normal, vec_cross(patch->points[i].arm, patch->normal),
                           patch->points[i].gap - target, 0);
        }
    }
    return target - contact->sunk;
}

static double add_joint(const struct world *world, struct system *system, uint32_t index, bool soft)
{
    struct link_view view;
    link_view_now(world, index, &view);
    const struct joint *joint = view.joint;
    double strain = world->constraints.links[index].strain, share = soft ? 0
                                                                    : strain > most_relief
                                                                        ? most_relief / strain
                                                                        : 1;
    system_set_ends(system, (struct end){joint->a, world_node(world, joint->a)},
                    (struct end){joint->b, world_node(world, joint->b)}, view.pose.apart);
    for (int i = 0; i < view.rows.count; i++) {
        const struct joint_row *row = &view.rows.rows[i];
        if (row->role != ROW_MOTOR)
            link_add_row(world, system, &view, i,
                         row->error - (1 - share) * joint_row_violation(row), 0);
    }
    return share * strain * joint->size;
}

static bool island_needs_easing(const struct world *world, const struct island *island)
{
    bool needed = false;
    for (uint32_t i = 0; i < island->contacts.count; i++)
        needed |= needs_easing(world, island_contact(world, island, i));
    for (uint32_t i = 0; !island->crowded && i < island->joints.count; i++)
        needed |= world->constraints.links[island_joint(world, island, i)].strain > LINK_TIGHT;
    return needed;
}

static void move_member(struct world *world, const struct member *member, struct account *gained)
{
    const struct kinematics *bodies = &world->state.bodies;
    struct screw move = screw_scale(member->change, member->dynamics->time_scale);
    struct screw velocity = kinematics_velocity(bodies, member->body);
    dquat orientation = quat_turn(member->orientation, move.angular);
    velocity.angular =
        quat_rotate(orientation, quat_unrotate(member->orientation, velocity.angular));
    velocity.angular = vec_mul(velocity.angular, free_axes(member->dynamics, true));
    struct account gain = constraints_displace(world, member->body, move, orientation, velocity);
    account_merge(gained, &gain);
}

static void ease_island(struct world *world, struct bench *bench, const struct island *island,
                        struct takings *takings)
{
    if (!island_needs_easing(world, island) || !exact_enlist(world, bench, island))
        return;

    struct system *system = &bench->system;
    double relief = 0;
    for (uint32_t i = 0; i < island->contacts.count; i++)
        relief = scalar_max(relief, add_contact(world, system, island_contact(world, island, i)));
    for (uint32_t i = 0; i < island->joints.count; i++)
        relief = scalar_max(
            relief, add_joint(world, system, island_joint(world, island, i), island->crowded));
    /* A body that is wedged has nowhere to go, and is left as it is. */
    if (island->crowded ? !system_relax(system, SWEEPS_OF_A_CROWD)
                        : !system_solve(system, 1e-6 * relief) && system->error > 0.3 * relief)
        return;
    system_respond(system);
    /* One that would have to go far, as out of a thin wedge, goes part of the way. */
    double farthest = 0, most = 4 * relief * (island->contacts.count + island->joints.count);
    ARRAY_EACH(const struct member, member, system->members)
        farthest = scalar_max(farthest, body_speed(member->dynamics, member->change));
    struct account gained = {0};
    ARRAY_EACH(struct member, member, system->members) {
        member->change = screw_scale(member->change, farthest > most ? most / farthest : 1);
        move_member(world, member, &gained);
    }
    island_cancel_gain(world, island, &gained);
    account_merge(island->contacts.count
                      ? &takings->contact
                      : &world->constraints.links[island_joint(world, island, 0)].account,
                  &gained);
    takings->eased_work += fabs(gained.work);
}

static bool ease_exact_islands(struct world *world)
{
    bool needed = false;
    ARRAY_EACH(const uint32_t, index, world->constraints.islands.exact)
        needed |= island_needs_easing(world, &world->constraints.islands.list.items[*index]);
    if (!needed)
        return false;
    constraints_solve_islands(world, ease_island);
    ARRAY_EACH(const struct takings, takings, world->constraints.takings)
        world->diagnosis.eased_work += takings->eased_work;
    return true;
}

/* An overlap that bears a load was there before the event. */
static bool crowd_has_new_overlap(const struct world *world)
{
    ARRAY_EACH(const struct bond, bond, world->constraints.live) {
        const struct contact *contact = &world->contacts.list.items[bond->index];
        if (bond->crowded && contact->born_deep && contact->sunk < -SHALLOW * contact->size &&
            contact_load(&world->contacts, contact) == 0)
            return true;
    }
    return false;
}

static bool ease_crowds(struct world *world)
{
    struct constraints *constraints = &world->constraints;
    if (constraints->jolted && crowd_has_new_overlap(world))
        constraints->crowd.easing = STEPS_FOR_A_CROWD;
    else if (constraints->crowd.easing > 0)
        constraints->crowd.easing--;
    if (constraints->crowd.easing <= 0)
        return false;

    bool any = false;
    struct takings takings = {0};
    ARRAY_EACH(const uint32_t, index, constraints->islands.crowds) {
        const struct island *island = &constraints->islands.list.items[*index];
        any |= island_needs_easing(world, island);
        ease_island(world, &constraints->benches[0], island, &takings);
    }
    takings_post(&takings, &world->state.ledger);
    world->diagnosis.eased_work += takings.eased_work;
    return any;
}

static bool body_was_shifted(const struct world *world, uint32_t body)
{
    return !screw_is_zero(world->shift[body]);
}

bool overlaps_ease(struct world *world)
{
    bool exact = ease_exact_islands(world), crowds = ease_crowds(world);
    if (!exact && !crowds)
        return false;
    ARRAY_EACH(struct contact, contact, world->contacts.list)
        if (body_was_shifted(world, contact->body[0]) || body_was_shifted(world, contact->body[1]))
            contact->clearance = -INFINITY;
    return true;
}

void overlaps_pass_on(struct world *world)
{
    if (world->constraints.crowd.easing <= 0)
        return;
    ARRAY_EACH(struct contact, contact, world->contacts.list) {
        double moved = 0;
        for (int side = 0; side < 2; side++)
            moved += body_speed(&world->model->dynamics[contact->body[side]],
                                world->shift[contact->body[side]]);
        contact->born_deep |= contact->sunk < 0 && moved > SHALLOW * contact->size;
    }
}

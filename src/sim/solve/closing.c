/* The closing impulses of an exact island: no point that is touching goes on closing. They only
 * push, and have no term for the positions. */
#include "sim/solve/exact.h"

/* What closes fast and has borne no load has only just arrived, and is the next step's impact. */
static bool is_closed(const struct contact *contact, const struct patch *patch,
                      const struct contact_point *point, double closing, double slow)
{
    return point->push > 0 || (point->gap <= UNMOVED * contact->size &&
                               (closing <= slow || patches_load(patch, 1) > 0));
}

/* An anchor's work is booked at its pace over the step, as it was at the opening. */
static void set_ends(const struct world *world, struct system *system, const uint32_t body[2])
{
    system_set_ends(
        system, (struct end){body[0], world_node(world, body[0]), world_velocity(world, body[0])},
        (struct end){body[1], world_node(world, body[1]), world_velocity(world, body[1])},
        world_apart(world, body[0], body[1]));
    system_pace_anchors(system, world_pace(world, body[0]), world_pace(world, body[1]));
}

static void add_joint(const struct world *world, struct system *system, uint32_t index)
{
    const struct link *link = &world->constraints.links[index];
    struct link_view view;
    link_view_now(world, index, &view);
    set_ends(world, system, (uint32_t[]){view.joint->a, view.joint->b});
    for (int i = 0; i < view.rows.count; i++) {
        const struct joint_row *row = &view.rows.rows[i];
        if (row->role != ROW_LIMIT || link->forces[i] > 0 ||
            row->error <= LINK_TIGHT * link_row_scale(&view, i))
            link_add_row(world, system, &view, i, row->role == ROW_MOTOR ? -link->motor_speed : 0,
                         world->constraints.h / 2);
    }
}

static void add_contact(const struct world *world, struct system *system, struct contact *contact,
                        struct speeds speeds)
{
    struct row_terms terms = {.seconds = world->constraints.h / 2,
                              .least_slip = SLIPPING * speeds.tolerance,
                              .impulse = world->model->watches_contacts ? &contact->impulse : NULL};
    set_ends(world, system, contact->body);
    const struct end *ends = system->ends;
    dvec3 apart = system->apart;
    for (int side = 0; side < 2; side++)
        terms.from[side] = screw_scale(world->base[ends[side].body],
                                       world->model->dynamics[ends[side].body].time_scale);

    struct patch *patches = contact_patches(&world->contacts, contact);
    for (struct patch *patch = patches; patch < patches + contact->patch_count; patch++) {
        struct aim aims[MOST_POINTS];
        for (int i = 0; i < patch->count; i++) {
            const struct contact_point *point = &patch->points[i];
            dvec3 velocity =
                relative_velocity(ends[0].velocity, ends[1].velocity, point->arm, apart);
            aims[i] = (struct aim){is_closed(contact, patch, point,
                                             -vec_dot(velocity, patch->normal), 2 * speeds.kick),
                                   patch->normal, point->arm};
        }
        contact_add_rows(system, contact, patch, aims, &terms);
    }
}

void exact_close(struct world *world, struct bench *bench, const struct island *island,
                 struct takings *takings)
{
    struct system *system = &bench->system;
    if (equilibrium_hold(world, bench, island, AFTER_KICK, takings) ||
        !exact_enlist(world, bench, island))
        return;
    struct speeds speeds = exact_speeds(world, system);
    for (uint32_t i = 0; i < island->contacts.count; i++)
        add_contact(world, system, island_contact(world, island, i), speeds);
    for (uint32_t i = 0; i < island->joints.count; i++)
        add_joint(world, system, island_joint(world, island, i));
    struct effort effort = exact_effort(world, island, speeds);
    enum solution solution = jam_solve(system, effort);
    if (solution >= ROWS_MISSED)
        jam_calm(system, effort, true);
    bool at_rest = equilibrium_approach(world, system, island);
    jam_keep_forces(system, world->constraints.h / 2, solution);
    system_keep_outcome(system, SLIPPING * speeds.tolerance);
    exact_deliver(world, bench, island, AFTER_KICK, takings);
    if (at_rest)
        equilibrium_enter(world, system, island);
}

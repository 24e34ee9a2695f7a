/* Keeping the patches up to date.
 *
 * The narrow phase is skipped while a pair has barely moved, and its gaps are carried on to first
 * order instead: Erin Catto's contact recycling, from Box3D. */
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/world.h"

/* Shares of a contact's size. */
static const double spare_margin = 0.08, crowd_recycling = 0.03;

void contacts_expect_stride(struct world *world, uint32_t body, double h)
{
    struct stride *stride = &world->contacts.strides[body];
    struct screw pace = world_pace(world, body);
    stride->shift = vec_scale(pace.linear, h);
    stride->turn = vec_scale(pace.angular, h);
    stride->angle = vec_length(stride->turn);
    stride->slack = 0;
    if (!state_is_free(&world->state, body))
        return;
    /* Twice what the loads alone would do, since a neighbour may lean on it too. */
    const struct dynamics *dynamics = &world->model->dynamics[body];
    const struct screw *load = &world->loading.net[body];
    double square = scalar_square(h * dynamics->time_scale);
    stride->slack = vec_size(vec_mul(load->linear, dynamics->inverse_mass)) * square;
    stride->angle += vec_size(load->angular) * vec_size(dynamics->inverse_moments) * square;
}

double contact_margin(const struct contact *contact)
{
    return 1.5 * contact->approach + spare_margin * contact->size;
}

static void count_points(struct contact *contact, const struct patch *patches)
{
    contact->point_counts = 0;
    for (int patch = 0; patch < contact->patch_count; patch++)
        contact->point_counts |= (uint32_t)patches[patch].count << POINT_BITS * patch;
}

/* Where they lie depends on the threads, and nothing depends on where they lie. */
struct patch *contact_claim_patches(const struct world *world, struct contact *contact)
{
    if (contact->first_patch == NO_PATCH)
        contact->first_patch = (uint32_t)__atomic_fetch_add(
            (size_t *)&world->contacts.patches.count,
            (size_t)contact_most_patches(contact, world->model), __ATOMIC_RELAXED);
    return contact_patches(&world->contacts, contact);
}

void contacts_refresh(const struct world *world, struct contact *contact,
                      const struct encounter *encounter)
{
    struct patch first[MOST_MANIFOLDS];
    struct patch *patches =
        contact->first_patch == NO_PATCH ? first : contact_patches(&world->contacts, contact);
    contact->clearance = contact_margin(contact);
    contact->patch_count =
        (uint8_t)contact_collide(contact, world->model, encounter, contact->clearance,
                                 &contact->passing, patches, contact->patch_count);
    if (patches == first && contact->patch_count)
        memcpy(contact_claim_patches(world, contact), first, contact->patch_count * sizeof *first);
    contact->travel = 0;
    contact->carried = false;
    count_points(contact, patches);
    contact->least_gap = patches_least_gap(patches, contact->patch_count);
    if (contact->passing) /* it may come out in front at any time */
        contact->clearance = -INFINITY;
}

/* An overlap that is within the tolerance is closed, so that errors do not add up. */
void contacts_note_depth(const struct world *world, struct contact *contact)
{
    double gap = contact->least_gap, touching = UNMOVED * contact->size;
    contact->sunk = gap < 0 && gap < -contact_tolerance(contact, &world->state) ? gap : 0;
    contact->born_deep &= contact->sunk < -touching;
    if (contact->carried)
        return;
    contact->touches = 0;
    const struct patch *patches = contact_patches(&world->contacts, contact);
    for (int patch = 0; gap <= touching && patch < contact->patch_count; patch++)
        for (int i = 0; i < patches[patch].count; i++)
            contact->touches += patches[patch].points[i].gap <= touching;
}

static bool has_seams(const struct model *model, uint32_t collider)
{
    const struct form *form = model->colliders.items[collider].form;
    if (!form->flat || form->kind != FORM_POLYTOPE)
        return false;
    for (uint32_t i = 0; i < form->polytope->vertex_count / 2; i++)
        if (form->polytope->outline[i].seam)
            return true;
    return false;
}

/* What was near a part of a polygon only across a seam may come over its side with any move. */
static bool may_have_crossed_seam(const struct model *model, const struct contact *contact)
{
    return settings_are_flat(&model->settings) && contact->patch_count == 0 &&
           contact->travel > UNMOVED * contact->size &&
           (has_seams(model, contact->collider[0]) || has_seams(model, contact->collider[1]));
}

static void list_bonds(const struct world *world, struct span_of_work span)
{
    const struct contacts *contacts = &world->contacts;
    struct bond *bonds = &contacts->bonds.items[span.first];
    uint32_t count = 0;
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        const struct contact *contact = &contacts->list.items[i];
        uint32_t a = contact->body[0], b = contact->body[1];
        if (contact->live && (world_can_push(world, a) || world_can_push(world, b)))
            bonds[count++] = (struct bond){i,
                                           {a, b},
                                           contact->first_patch,
                                           contact->point_counts,
                                           contact->patch_count,
                                           contact->crowded,
                                           contact_is_swift(contact)};
    }
    contacts->tallies.items[span.block].live = count;
}

static void tally_depths(const struct world *world, struct span_of_work span, bool counts_born_deep)
{
    struct contact_tally tally = {.deepest = NO_INDEX};
    for (uint32_t i = (uint32_t)span.first; i < span.end; i++) {
        const struct contact *contact = &world->contacts.list.items[i];
        tally.touches += contact->touches;
        tally.max_depth = scalar_max(tally.max_depth, -contact->sunk);
        if (-contact->sunk > tally.worst * contact->size &&
            (!contact->born_deep || counts_born_deep)) {
            tally.worst = -contact->sunk / contact->size;
            tally.deepest = i;
        }
    }
    world->contacts.tallies.items[span.block] = tally;
}

static void recount(void *context, struct span_of_work span)
{
    tally_depths(context, span, true);
    list_bonds(context, span);
}

static void visit_blocks(struct world *world, block_job job)
{
    struct contacts *contacts = &world->contacts;
    size_t count = contacts->list.count;
    if (ARRAY_RESIZE(&world->arena, contacts->bonds, count) &&
        ARRAY_RESIZE(&world->arena, contacts->tallies, (count + CONTACT_GRAIN - 1) / CONTACT_GRAIN))
        parallel_blocks(world->machine.threads, count, CONTACT_GRAIN, job, world);
    else
        contacts->list.count = contacts->tallies.count = 0;
}

void contacts_recount(struct world *world)
{
    visit_blocks(world, recount);
}

static void anticipate_one(const struct world *world, struct contact *contact)
{
    const struct contacts *contacts = &world->contacts;
    const struct kinematics *bodies = &world->state.bodies;
    uint32_t a = contact->body[0], b = contact->body[1];
    bool disturbed = contacts->any_disturbed && (contacts->disturbed[a] || contacts->disturbed[b]);
    contact->approach =
        contact_travel(contact, world->model, vec_sub(bodies->position[a], bodies->position[b]),
                       &contacts->strides[a], &contacts->strides[b]) +
        UNMOVED * contact->size;
    /* In a crowd, the neighbours can change a body's course within the step. */
    double reach = contact->approach + (contact->crowded ? crowd_recycling * contact->size : 0);
    if (disturbed || contact->clearance < (contact->patch_count ? contact->approach : reach) ||
        may_have_crossed_seam(world->model, contact)) {
        struct encounter encounter = encounter_now(contact, bodies);
        contacts_refresh(world, contact, &encounter);
        contact->born_deep |= disturbed;
        contacts_note_depth(world, contact);
    }
    contact->live = contact->least_gap <= reach;

    /* Most pairs in a crowd are near and idle, and are cheapest with a clearance and no patch. */
    if (!contact->live && contact->patch_count && world->constraints.islands.crowded[a]) {
        contact->clearance = scalar_min(contact->clearance, contact->least_gap);
        contact->least_gap = INFINITY;
        contact->patch_count = 0;
    }
}

static void anticipate(void *context, struct span_of_work span)
{
    const struct world *world = context;
    for (size_t i = span.first; i < span.end; i++)
        anticipate_one(world, &world->contacts.list.items[i]);
    list_bonds(world, span);
}

void contacts_anticipate(struct world *world)
{
    struct contacts *contacts = &world->contacts;
    contacts_pair_up(world);
    visit_blocks(world, anticipate);
    if (contacts->any_disturbed)
        memset(contacts->disturbed, 0, world->model->body_count * sizeof(bool));
    contacts->any_disturbed = false;
}

static void follow_one(const struct world *world, struct contact *contact)
{
    const struct contacts *contacts = &world->contacts;
    const struct stride *a = &contacts->strides[contact->body[0]],
                        *b = &contacts->strides[contact->body[1]];
    const dvec3 *position = world->state.bodies.position;
    dvec3 apart = vec_sub(position[contact->body[0]], position[contact->body[1]]);
    double travel = contact_travel(contact, world->model, apart, a, b);
    contact->travel += travel;
    contact->clearance -= travel;

    double allowed = contact->crowded || !contact->live ? crowd_recycling : UNMOVED;
    if (contact->struck || contact->clearance < 0 ||
        (contact->patch_count && contact->travel > allowed * contact->size)) {
        struct encounter encounter = encounter_now(contact, &world->state.bodies);
        contacts_refresh(world, contact, &encounter);
    } else if (contact->patch_count && travel > 0 && !contact->carried) {
        struct patch *patches = contact_patches(contacts, contact);
        patches_move(patches, contact->patch_count, apart, (struct screw){a->shift, a->turn},
                     (struct screw){b->shift, b->turn});
        contact->least_gap = patches_least_gap(patches, contact->patch_count);
    }
}

static void follow(void *context, struct span_of_work span)
{
    const struct world *world = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &world->contacts.list.items[i];
        if (contact->arrived)
            count_points(contact, contact_patches(&world->contacts, contact));
        else
            follow_one(world, contact);
        contacts_note_depth(world, contact);
        contact->arrived = contact->carried = contact->struck = contact->spent = false;
    }
    tally_depths(world, span, false);
}

static void measure_strides(void *context, struct span_of_work span)
{
    const struct world *world = context;
    const struct kinematics *from = &world->constraints.start, *to = &world->state.bodies;
    for (size_t i = span.first; i < span.end; i++) {
        /* The turn is twice the sine of half the angle, and the angle a bound from above. */
        dquat turn = quat_mul(to->orientation[i], quat_conjugate(from->orientation[i]));
        struct stride *stride = &world->contacts.strides[i];
        stride->shift = vec_sub(to->position[i], from->position[i]);
        stride->turn = vec_scale(quat_vector(turn), turn.w < 0 ? -2 : 2);
        stride->angle = vec_length(stride->turn) * (2 - fabs(turn.w));
        stride->slack = 0;
    }
}

void contacts_follow(struct world *world)
{
    if (world->contacts.list.count)
        parallel_parts(world->machine.threads, world->model->body_count, measure_strides, world);
    visit_blocks(world, follow);
}

/* Where there is a crowd, the tick is too costly to cut. */
int64_t contacts_needed_steps(const struct world *world)
{
    enum { MOST_STEPS = 32 };
    static const double farthest_fall = 0.05, widest_turn = 0.1; /* of the size; in radians */
    double dt = world->model->settings.dt, square = 0;
    for (size_t i = 0;
         world->constraints.islands.crowds.count == 0 && i < world->contacts.list.count; i++) {
        const struct contact *contact = &world->contacts.list.items[i];
        for (int side = 0; contact->patch_count && side < 2; side++) {
            uint32_t body = contact->body[side];
            if (!world_can_push(world, body) || world->state.status[body] == STATUS_ASLEEP)
                continue;
            double fall = vec_size(world->loading.net[body].linear) * dt * dt /
                          world->model->dynamics[body].mass;
            square = scalar_max(square, fall / (farthest_fall * contact->size));
            if (contact->live && world->model->colliders.items[contact->collider[side]].sweep > 0)
                square = scalar_max(square,
                                    vec_length_squared(world->state.bodies.angular_velocity[body]) *
                                        scalar_square(dt / widest_turn));
        }
    }
    int64_t steps = 1;
    while (steps < MOST_STEPS && square > (double)(steps * steps))
        steps *= 2;
    return steps;
}

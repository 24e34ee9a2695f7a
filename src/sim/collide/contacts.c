/* Keeping the patches up to date.
 *
 * The narrow phase is skipped while a pair has barely moved, and its gaps are carried on to first
 * order instead: Erin Catto's contact recycling, from Box3D. */
#include <string.h>

#include "sim/base/parallel.h"
#include "sim/world.h"

enum { GRAIN = 256 };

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

void contacts_refresh(const struct world *world, struct contact *contact,
                      const struct encounter *encounter)
{
    struct patch *patches = contact_patches(&world->contacts, contact);
    contact->clearance = contact_margin(contact);
    contact->patch_count =
        (uint8_t)contact_collide(contact, world->model, encounter, contact->clearance,
                                 &contact->passing, patches, contact->patch_count);
    contact->travel = 0;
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

static void anticipate(void *context, struct span_of_work span)
{
    const struct world *world = context;
    const struct contacts *contacts = &world->contacts;
    const struct kinematics *bodies = &world->state.bodies;
    for (size_t i = span.first; i < span.end; i++) {
        struct contact *contact = &contacts->list.items[i];
        uint32_t a = contact->body[0], b = contact->body[1];
        bool disturbed =
            contacts->any_disturbed && (contacts->disturbed[a] || contacts->disturbed[b]);
        contact->approach =
            contact_travel(contact, world->model, vec_sub(bodies->position[a], bodies->position[b]),
                           &contacts->strides[a], &contacts->strides[b]) +
            UNMOVED * contact->size;
        if (disturbed || contact->clearance < contact->approach ||
            may_have_crossed_seam(world->model, contact)) {
            struct encounter encounter = encounter_now(contact, bodies);
            contacts_refresh(world, contact, &encounter);
            contact->born_deep |= disturbed;
            contacts_note_depth(world, contact);
        }
        /* In a crowd, the neighbours can change a body's course within the step. */
        contact->live =
            contact->least_gap <=
            contact->approach + (contact->crowded ? crowd_recycling * contact->size : 0);
    }
}

void contacts_anticipate(struct world *world)
{
    struct contacts *contacts = &world->contacts;
    contacts_pair_up(world);
    parallel_blocks(world->machine.threads, contacts->list.count, GRAIN, anticipate, world);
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
    } else if (contact->patch_count && travel > 0) {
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
        if (!contact->arrived)
            follow_one(world, contact);
        contacts_note_depth(world, contact);
        contact->arrived = contact->struck = contact->spent = false;
    }
}

void contacts_follow(struct world *world, const struct kinematics *from)
{
    const struct kinematics *to = &world->state.bodies;
    if (world->contacts.list.count == 0)
        return;
    for (uint32_t i = 0; i < world->model->body_count; i++) {
        /* The turn is twice the sine of half the angle, and the angle a bound from above. */
        dquat turn = quat_mul(to->orientation[i], quat_conjugate(from->orientation[i]));
        struct stride *stride = &world->contacts.strides[i];
        stride->shift = vec_sub(to->position[i], from->position[i]);
        stride->turn = vec_scale(quat_vector(turn), turn.w < 0 ? -2 : 2);
        stride->angle = vec_length(stride->turn) * (2 - fabs(turn.w));
        stride->slack = 0;
    }
    parallel_blocks(world->machine.threads, world->contacts.list.count, GRAIN, follow, world);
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

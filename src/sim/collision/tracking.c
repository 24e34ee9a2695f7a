/* Keeping one contact's patches up to date.
 *
 * The narrow phase is skipped while a pair has barely moved, and its gaps are carried on to first
 * order instead: Erin Catto's contact recycling, from Box3D. */
#include <string.h>

#include "sim/collision/contacts.h"

/* Shares of a contact's size: the room that the narrow phase looks beyond the approach, and how far
 * soft rows may take a body off its expected path without notice. */
static const double spare_margin = 0.08, substep_margin = 0.03;

double contact_margin(const struct contact *contact)
{
    return 1.5 * contact->approach + spare_margin * contact->size;
}

/* Where they lie depends on the threads, and nothing depends on where they lie. */
struct patch *contact_claim_patches(const struct contacts *contacts, struct contact *contact)
{
    if (contact->first_patch == NO_PATCH)
        contact->first_patch = (uint32_t)__atomic_fetch_add(
            (size_t *)&contacts->patches.count,
            (size_t)contact_most_patches(contact, contacts->model), __ATOMIC_RELAXED);
    return contact_patches(contacts, contact);
}

/* An overlap that is within the tolerance is closed, so that errors do not add up. */
static void note_depth(const struct contacts *contacts, struct contact *contact,
                       const struct encounter *encounter)
{
    double gap = contact->least_gap;
    contact->sunk = gap < 0 && gap < -contact_tolerance(contact, encounter) ? gap : 0;
    double usual = contact->substepped ? contacts->model->settings.solver.accuracy : UNMOVED;
    contact->born_deep &= contact->sunk < -usual * contact->size;
}

void contact_refresh(const struct contacts *contacts, struct contact *contact,
                     const struct encounter *encounter)
{
    struct patch first[MOST_MANIFOLDS];
    struct patch *patches =
        contact->first_patch == NO_PATCH ? first : contact_patches(contacts, contact);
    contact->clearance = contact_margin(contact);
    contact->patch_count =
        (uint8_t)contact_collide(contact, contacts->model, encounter, contact->clearance,
                                 &contact->passing, patches, contact->patch_count);
    if (patches == first && contact->patch_count)
        memcpy(contact_claim_patches(contacts, contact), first,
               contact->patch_count * sizeof *first);
    contact->travel = 0;
    contact->least_gap = patches_least_gap(patches, contact->patch_count);
    if (contact->passing) /* it may come out in front at any time */
        contact->clearance = -INFINITY;
    note_depth(contacts, contact, encounter);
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

void contact_anticipate(const struct contacts *contacts, struct contact *contact,
                        const struct encounter *encounter, const struct stride *a,
                        const struct stride *b)
{
    contact->approach =
        contact_travel(contact, contacts->model, encounter->apart, a, b) + UNMOVED * contact->size;
    double reach = contact->approach + (contact->substepped ? substep_margin * contact->size : 0);
    if (contact->clearance < (contact->patch_count ? contact->approach : reach) ||
        may_have_crossed_seam(contacts->model, contact))
        contact_refresh(contacts, contact, encounter);
    contact->live = contact->least_gap <= reach;

    /* Most pairs in a pile are near and idle, and are cheapest with a clearance and no patch. */
    if (!contact->live && contact->patch_count && contact->substepped) {
        contact->clearance = scalar_min(contact->clearance, contact->least_gap);
        contact->least_gap = INFINITY;
        contact->patch_count = 0;
    }
}

/* Gaps that are carried on are wrong by up to about a third of the square of the travel, as shares
 * of the size. That is kept to a third of the overlap that `accuracy` allows. */
void contact_follow(const struct contacts *contacts, struct contact *contact,
                    const struct encounter *encounter, const struct stride *a,
                    const struct stride *b)
{
    double travel = contact_travel(contact, contacts->model, encounter->apart, a, b);
    if (!contact->arrived) {
        contact->travel += travel;
        contact->clearance -= travel;
        double most = contact->substepped || !contact->live
                          ? contacts->model->settings.solver.accuracy * 2
                          : UNMOVED * UNMOVED;
        if (contact->struck || contact->clearance < 0 ||
            (contact->patch_count && scalar_square(contact->travel / contact->size) > most) ||
            (travel > 0 && patches_need_new_points(contact_patches(contacts, contact),
                                                   contact->patch_count, 0))) {
            contact_refresh(contacts, contact, encounter);
        } else if (contact->patch_count && travel > 0) {
            struct patch *patches = contact_patches(contacts, contact);
            patches_move(patches, contact->patch_count, encounter->apart,
                         (struct screw){a->shift, a->turn}, (struct screw){b->shift, b->turn});
            contact->least_gap = patches_least_gap(patches, contact->patch_count);
        }
    }
    note_depth(contacts, contact, encounter);
    contact->arrived = contact->struck = contact->spent = false;
}

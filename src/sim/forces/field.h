/* Fields: forces that act on each of a set of bodies. */
#ifndef OHAOSIM_SIM_FORCES_FIELD_H
#define OHAOSIM_SIM_FORCES_FIELD_H

#include "sim/forces/jacobian.h"
#include "sim/forces/region.h"
#include "sim/forces/spread.h"
#include "sim/model/targets.h"

/* Each field's own struct begins with this. */
struct field {
    struct force force;
    const struct body_set *targets;
    struct region *region;
    const struct body_set *set; /* the targets, or every body */
};

/* Allows one load for each target. */
extern const struct key_table field_table;

/* An iterator over the bodies that a field acts on now: its free targets that are inside its
 * region.
 *
 *     for (struct field_iterator target = field_targets(field, view); target_next(&target);) */
struct field_iterator {
    const struct field *field;
    const struct force_view *view;
    const struct body_set *set;
    uint32_t next, end; /* in the set */

    uint32_t body;
    const struct dynamics *dynamics;
    dvec3 position;
    const struct soft_body *whole; /* kept by target_starts_soft_body */
};

static inline struct field_iterator field_targets(const struct field *field,
                                                  const struct force_view *view)
{
    const struct body_set *set = view->only ? view->only : field->set;
    return (struct field_iterator){.field = field, .view = view, .set = set, .end = set->count};
}

static inline bool target_next(struct field_iterator *target)
{
    const struct field *field = target->field;
    const struct force_view *view = target->view;
    while (target->next < target->end) {
        target->body = target->set->bodies[target->next++];
        target->dynamics = &view->model->dynamics[target->body];
        target->position = view->bodies->position[target->body];
        if (state_is_free(view->state, target->body) &&
            (!field->region || region_contains(field->region, view, target->position)))
            return true;
    }
    return false;
}

/* Whether this is the first particle visited of a soft body that is targeted as a whole. */
static inline bool target_starts_soft_body(struct field_iterator *target)
{
    const struct soft_body *before = target->whole;
    target->whole = force_whole(&target->field->force, target->view->model, target->body);
    return target->whole && target->whole != before;
}

/* Skips the rest of that soft body's particles. */
static inline void target_skip_soft_body(struct field_iterator *target)
{
    target->next += target->whole->first + target->whole->count - 1 - target->body;
}

static inline double target_share(const struct field_iterator *target)
{
    return force_share(&target->field->force, target->view->model, target->body);
}

/* Defines `apply` and `differentiate` for a field whose body_law reads that body alone. */
#define FIELD_OF_LOADS(apply, differentiate, load_on)                                              \
    static void apply##_one(const struct field *field, const struct force_view *view,              \
                            struct force_output *output)                                           \
    {                                                                                              \
        for (struct field_iterator target = field_targets(field, view); target_next(&target);) {   \
            struct load load = load_on(&field->force, view, target.body);                          \
            if (!vec_is_zero(load.force))                                                          \
                output_add(output, load);                                                          \
        }                                                                                          \
    }                                                                                              \
    FORCE_BATCH(apply, apply##_one)                                                                \
    static void differentiate(const struct force *force, const struct force_view *view,            \
                              struct jacobian *jacobian)                                           \
    {                                                                                              \
        field_add_differences(jacobian, load_on, force, view);                                     \
    }

/* Adds the finite-difference Jacobian of a body_law's load on each target, with respect to that
 * target. */
void field_add_differences(struct jacobian *jacobian, body_law law, const struct force *force,
                           const struct force_view *view);

/* The sum of the gravities that reach a body, as the fluid around it feels them. */
dvec3 gravity_at_body(const struct force_view *view, uint32_t body);

/* Fills in a field that the engine adds itself. False when memory ran out. */
bool field_make_builtin(struct field *field, struct model *model, const struct force_type *type,
                        enum builtin_source source);

/* Runs a law as if the field had one target. Returns how many loads it listed. */
size_t field_apply_to_one(const struct force_type *law, const struct field *field,
                          const struct force_view *view, uint32_t body, struct load *loads);

#endif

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

/* Walks the bodies that a field acts on now:
 *
 *     for (struct reach reach = field_reach(field, view); reach_next(&reach);)
 */
struct reach {
    const struct field *field;
    const struct force_view *view;
    const struct body_set *set;
    uint32_t next, end; /* in the set */

    uint32_t body;
    const struct dynamics *dynamics;
    dvec3 position;
    const struct soft_body *whole; /* kept by reach_enters_whole */
};

static inline struct reach field_reach(const struct field *field, const struct force_view *view)
{
    const struct body_set *set = view->only ? view->only : field->set;
    return (struct reach){.field = field, .view = view, .set = set, .end = set->count};
}

static inline bool reach_next(struct reach *reach)
{
    const struct field *field = reach->field;
    const struct force_view *view = reach->view;
    while (reach->next < reach->end) {
        reach->body = reach->set->bodies[reach->next++];
        reach->dynamics = &view->model->dynamics[reach->body];
        reach->position = view->bodies->position[reach->body];
        if (state_is_free(view->state, reach->body) &&
            (!field->region || region_contains(field->region, view, reach->position)))
            return true;
    }
    return false;
}

/* Whether this is the first particle in reach of a soft body that is targeted as a whole. */
static inline bool reach_enters_whole(struct reach *reach)
{
    const struct soft_body *before = reach->whole;
    reach->whole = force_whole(&reach->field->force, reach->view->model, reach->body);
    return reach->whole && reach->whole != before;
}

/* Passes over the rest of the whole's particles. */
static inline void reach_leave_whole(struct reach *reach)
{
    reach->next += reach->whole->first + reach->whole->count - 1 - reach->body;
}

static inline double reach_share(const struct reach *reach)
{
    return force_share(&reach->field->force, reach->view->model, reach->body);
}

/* Defines `apply` and `differentiate` for a field whose body_law reads that body alone. */
#define FIELD_OF_LOADS(apply, differentiate, load_on)                                              \
    static void apply##_one(const struct field *field, const struct force_view *view,              \
                            struct force_output *output)                                           \
    {                                                                                              \
        for (struct reach reach = field_reach(field, view); reach_next(&reach);) {                 \
            struct load load = load_on(&field->force, view, reach.body);                           \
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

/* How a body_law's load on each body in reach changes with that body. */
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

/* Fields on soft bodies. A law is evaluated as if the whole body were at each particle, and
 * weighted by that particle's share of the mass. A particle that is targeted alone takes all of it.
 */
#ifndef OHAOSIM_SIM_FORCES_SPREAD_H
#define OHAOSIM_SIM_FORCES_SPREAD_H

#include "sim/forces/force.h"
#include "sim/model/rigid_fit.h"

/* By soft body, whether the set has it as a whole; NULL if it has none. False when memory ran out.
 */
bool spread_find_wholes(const bool **found, const struct body_set *set, struct model *model);

/* The soft body that the force targets as a whole and that this is a particle of, or NULL. */
static inline const struct soft_body *force_whole(const struct force *force,
                                                  const struct model *model, uint32_t body)
{
    const struct soft_body *soft = force->wholes ? model_owner(model, body) : NULL;
    return soft && force->wholes[soft->index] ? soft : NULL;
}

/* The same, if it encloses a volume. */
static inline const struct soft_body *force_enclosure(const struct force *force,
                                                      const struct model *model, uint32_t body)
{
    const struct soft_body *soft = force_whole(force, model, body);
    return soft && soft->enclosing_count ? soft : NULL;
}

/* The weight of a law at this body: 1, but for a particle of a whole. */
static inline double force_share(const struct force *force, const struct model *model,
                                 uint32_t body)
{
    const struct soft_body *soft = force_whole(force, model, body);
    return soft ? model->dynamics[body].mass / soft->mass : 1;
}

/* Runs the law of entries of one type. If that type `spreads`, the loads on each whole are then
 * weighted, and their torques become the forces that would turn it rigidly. */
void force_apply(const struct force_view *view, struct force_output *outputs, size_t count);

/* Adds a wrench, about their centre of mass, to loads on distinct particles, distributed so as
 * to accelerate them as one rigid body. */
void spread_rigidly(const struct force_view *view, struct load *loads, size_t count,
                    struct spatial total);

#endif

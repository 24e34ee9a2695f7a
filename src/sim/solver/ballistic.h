/* Ballistic paths, for finding impacts: within a step, each body follows the parabola of its
 * present acceleration. Nothing here allocates. */
#ifndef OHAOSIM_SIM_SOLVER_BALLISTIC_H
#define OHAOSIM_SIM_SOLVER_BALLISTIC_H

#include "sim/solver/island.h"

/* A body at a moment of the step. */
struct ballistic_path {
    dvec3 shift;
    dquat orientation;
    struct spatial velocity; /* by the world's clock */
};

struct ballistic_path ballistic_at(const struct solver_island *island, uint32_t node, double time);
/* Adds `change`, by the body's own clock, to its velocity at `time`. The body is moved to where its
 * new path would have started the step. Returns the momenta and the energy that it gained. */
struct account ballistic_deflect(struct solver_island *island, uint32_t node, double time,
                                 struct spatial change);

/* The second body's acceleration minus the first's. */
dvec3 ballistic_relative_acceleration(const struct solver_island *island, const uint32_t node[2]);
/* A bound on the acceleration of a point toward the other body that is due to rotation, in
 * m/s^2. */
double ballistic_curvature(const struct solver_island *island, const struct contact *contact,
                           const uint32_t node[2]);
/* Restitution is ignored below the approach speed a h, where a is the acceleration that presses the
 * two bodies together. */
double ballistic_min_impact_speed(const struct solver_island *island, const struct contact *contact,
                                  const uint32_t node[2], dvec3 normal);

/* True if the bounding spheres of a contact's colliders stay more than `margin` sizes apart between
 * two times. */
bool ballistic_stays_clear(const struct solver_island *island, const struct island_contact *edge,
                           double from, double to, double margin);

#endif

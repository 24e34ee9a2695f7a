/* An island's bodies in flight through a step, each on the parabola of its present acceleration. */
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
/* Changes a flight by these velocities, of the body's own clock, from this moment on. The body is
 * put where its new flight would have begun. Returns what it gained. */
struct account ballistic_deflect(struct solver_island *island, uint32_t node, double time,
                                 struct spatial change);

/* The acceleration of the second body toward the first. */
dvec3 ballistic_relative_acceleration(const struct solver_island *island, const uint32_t node[2]);
/* A bound on how fast turning can bend a point's path toward the other body, in m/s^2. */
double ballistic_curvature(const struct solver_island *island, const struct contact *contact,
                           const uint32_t node[2]);
/* Restitution is ignored below this speed of approach: what the force that presses the two bodies
 * together gives in one step. */
double ballistic_min_impact_speed(const struct solver_island *island, const struct contact *contact,
                                  const uint32_t node[2], dvec3 normal);

/* True if the spheres that bound a contact's colliders stay more than its size's share `margin`
 * apart between two moments. */
bool ballistic_stay_clear(const struct solver_island *island, const struct island_contact *edge,
                          double from, double to, double margin);

#endif

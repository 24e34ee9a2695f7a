/* The forces of a liquid at rest. */
#ifndef OHAOSIM_SIM_FORCES_LIQUID_H
#define OHAOSIM_SIM_FORCES_LIQUID_H

#include "sim/forces/field.h"
#include "sim/forces/sea.h"

/* For each wet body it lists the lift, and then the drag if it has any. A closed soft body
 * has all its particles' lifts first. */
struct buoyancy {
    struct field field;
    struct sea sea;
    double density, drag;
};

struct surface_tension {
    struct field field;
    struct sea sea;
    double tension, contact_angle;
};

/* The weight of the fluid that the body's whole volume displaces, under the gravity there. */
double buoyancy_max_lift(const struct buoyancy *buoyancy, const struct force_view *view,
                         uint32_t body);

#endif

/* The drag of a still or moving fluid. */
#ifndef OHAOSIM_SIM_FORCES_FLUID_DRAG_H
#define OHAOSIM_SIM_FORCES_FLUID_DRAG_H

#include "sim/forces/field.h"
#include "sim/forces/sea.h"

struct fluid_drag {
    struct field field;
    double density, coefficient;
    double area; /* NaN for each body's projected area */
    dvec3 flow;
    struct sea sea;
    bool has_surface; /* otherwise the fluid is everywhere */
};

#endif

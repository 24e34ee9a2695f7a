/* Units as the headers of tables give them, in brackets: m (kg), vx [km/h], k (N/mm). */
#ifndef OHAOSIM_IO_BASE_UNITS_H
#define OHAOSIM_IO_BASE_UNITS_H

#include "sim/base/text.h"

/* Angle is a dimension here, so that Hz does not pass for rad/s. */
struct dimension {
    int length, mass, time, angle;
};

/* It is factor × 10^decade of the SI unit. */
struct unit {
    struct dimension dimension;
    int decade;
    double factor;
};

#define UNIT_ONE ((struct unit){.factor = 1})

/* The parts of a header's cell, which point into it. */
struct heading {
    const char *name, *unit; /* the unit is NULL unless the cell ends in brackets */
    size_t name_length, unit_length;
};

struct heading heading_split(const char *text);

/* A product of powers of known units. False if the text is anything else. */
bool unit_parse(const char *text, size_t length, struct unit *unit);
/* The same, for a unit that must have this dimension. That leaves no doubt about one that is all in
 * capitals, such as MM. */
bool unit_parse_as(const char *text, size_t length, struct dimension dimension, struct unit *unit);

/* As strtod, but from this unit to SI. 12.3 mm gives the very double that 0.0123 does. */
double unit_read_number(struct unit unit, const char *text, char **end);

#endif

/* The data of a fit: series of measured values, each of one expression of the scene.
 *
 * A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_FIT_OBSERVATIONS_H
#define OHAOSIM_IO_FIT_OBSERVATIONS_H

#include "io/recording/recording.h"
#include "io/scene/scene.h"

struct observation {
    double time, value; /* s, and SI */
    dquat orientation;  /* in a channel of rotation */
};

/* A channel of rotation has the quaternion's four expressions. Its values are one component of the
 * rotation vector, and its residuals that of the turn between the data and the run. */
struct channel {
    const char *name, *unit; /* the unit is empty if it is not known */
    const char *expressions[4];
    size_t width; /* 1, or 4 for a rotation */
    int axis;     /* of a rotation */
    ARRAY_OF(struct observation) points;

    /* From observations_finish, which also sorts the points by time. */
    size_t first;  /* its place among the values of all channels */
    double spread; /* the standard deviation of its values; 0 if they are all one */
};

/* Zeroed, it is empty. The arena owns the rest. */
struct observations {
    struct arena arena;
    struct list channels;
    size_t count;      /* of values */
    double start, end; /* s */
};

/* The positions and orientations of the scene's dynamic bodies. */
bool observations_read_recording(struct observations *data, struct scene *scene,
                                 struct recording_request request, struct problems *problems);
/* The columns of a CSV file that `pairs` names, each as EXPR=COLUMN. */
bool observations_read_table(struct observations *data, struct scene *scene,
                             struct recording_request request, const struct list *pairs,
                             struct problems *problems);

/* For the readers. It copies the texts. NULL when memory ran out. */
struct channel *observations_add(struct observations *data, const char *name, const char *unit);
bool observations_finish(struct observations *data, const char *path, double dt,
                         struct problems *problems);

uint64_t observations_digest(const struct observations *data);
/* The axis times the angle, which is at most pi. */
dvec3 rotation_vector_of(dquat turn);

#endif

/* Reading a recording, from a CSV file or from a result file, and matching it to a scene.
 *
 * A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_RECORDING_RECORDING_H
#define OHAOSIM_IO_RECORDING_RECORDING_H

#include "io/base/problems.h"
#include "sim/audit/base/recording.h"
#include "sim/model/model.h"

/* The ways in which engines' logs differ. */
enum convention {
    CONVENTION_UP,
    CONVENTION_QUATERNION,
    CONVENTION_SPIN,
    CONVENTION_ANGLES,
    CONVENTION_VELOCITY,
    CONVENTION_POSITION,
    CONVENTION_COUNT
};

extern const struct convention_kind {
    const char *option;
    const char *choices[2];
    const char *meanings[2];
} convention_kinds[CONVENTION_COUNT];

/* The choice made of a convention. Where none is, the file's columns and the scene decide. */
enum { CHOICE_UNSAID, CHOICE_FIRST, CHOICE_SECOND };
enum { UP_IS_Y = CHOICE_FIRST, UP_IS_Z };
enum { QUATERNION_WXYZ = CHOICE_FIRST, QUATERNION_XYZW };
enum { SPIN_IN_WORLD = CHOICE_FIRST, SPIN_IN_BODY };
enum { ANGLES_IN_RADIANS = CHOICE_FIRST, ANGLES_IN_DEGREES };
enum { VELOCITY_OF_COM = CHOICE_FIRST, VELOCITY_OF_ORIGIN };
enum { POSITION_OF_ORIGIN = CHOICE_FIRST, POSITION_OF_COM };

struct log;
struct node;

struct recording_request {
    const char *path;    /* "-" for CSV on standard input */
    const char *columns; /* OURS=THEIRS,... for a CSV file; may be NULL */
    double time_scale;   /* seconds in one unit of the file's time */
    bool flat;           /* of a 2D world, so a CSV file may leave out what is zero there */

    /* The rest may be zero. */
    const char *bodies;        /* as for recording_match */
    const struct model *model; /* needed for joint coordinates, and for centres of mass */
    double time_offset;        /* s: added to the file's times */
    int conventions[CONVENTION_COUNT];
    int up;             /* the axis to turn the file's up axis to; unsaid, that of the model */
    bool keeps_centers; /* positions of the centre of mass are left so */
    bool may_be_flat;   /* it is taken to be of a 2D world if it has no z */
    /* Gets the first rows as they were written, in the recording's arena; NULL for a run file. */
    const struct log **sample;
    const struct node *tree; /* of the model's scene, which shows the file that each body is from */
};

/* Whether it is read as a result file, and not as CSV. */
bool recording_is_run_file(const char *path);

/* Fills a zeroed recording, with at least one frame. Free its arena whatever this returns. */
bool recording_read(struct recording *recording, struct recording_request request,
                    struct problems *problems);

/* Fails if `renames` names a body that neither recording has. The second may be NULL. */
bool recording_check_renames(const struct recording *recording, const struct recording *other,
                             const char *renames, struct problems *problems);
/* Gives tracks the names that `renames` says, and drops those that it leaves out. A name that the
 * recording does not have is passed over. */
bool recording_rename(struct recording *recording, const char *renames, bool only_drops,
                      struct problems *problems);

/* The track of each of the model's bodies, or NO_INDEX, in the recording's arena; NULL after a
 * problem. `renames` is THEIRS=OURS,... and may be NULL; an empty OURS leaves a track out. */
const uint32_t *recording_match(struct recording *recording, const struct model *model,
                                const char *renames, struct problems *problems);

#endif

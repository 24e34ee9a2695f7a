/* Playing a run file back, or the part that a killed run left: the scene that is inside, and the
 * state at any committed frame, on which expressions can be evaluated. Frames are read in blocks,
 * so the memory that it takes does not grow with their number.
 *
 * A function that returns false or NULL has reported a problem. */
#ifndef OHAOSIM_IO_RESULT_PLAYBACK_H
#define OHAOSIM_IO_RESULT_PLAYBACK_H

#include "io/result/tear_reader.h"
#include "io/scene/scene.h"
#include "sim/expr/inspect.h"
#include "sim/world/world.h"

/* It must not move. */
struct playback {
    struct run_reader reader; /* whose arena owns all but the scene */
    struct scene *scene;
    const struct model *model;
    size_t frame_count; /* at least 1 */
    /* By body, particles too. One that the file does not record stays where it starts. */
    bool *recorded;

    /* The present frame. The state has the poses, velocities, statuses, totals, ledger, sensors and
     * rays, which joints are broken and which springs torn, and the joints' loads if those were
     * recorded. */
    size_t frame;
    double time; /* s */
    struct state state, initial;
    dvec3 *origins;                 /* of the bodies' frames, to the bit; by body */
    ARRAY_OF(struct touch) touches; /* see playback_find_touches */

    /* Its own. */
    struct list channels;
    struct model *own_model; /* which `model` is, if events change it; or NULL */
    double *masses;          /* by body, if they change those */
    struct cursor events[4], contacts[7];
    struct tear_reader tears;
    size_t next_event;
    double *spins;       /* of the frame before, by angle */
    bool counts_turns;   /* some value reads an angle, which only a walk from frame 0 can tell */
    bool follows_joints; /* some value reads a joint's coordinate */
    bool follows_touching, follows_contact_forces;
    double *metrics;                  /* those that some value reads, by index */
    bool has_angles, has_coordinates; /* those of 0.1.0 have not, and their turns are estimated */
};

/* Leaves it at frame 0. Close it whatever this returns. */
bool playback_open(struct playback *playback, const char *path, struct problems *problems);
void playback_close(struct playback *playback);

/* Any frame below the count. Going forward is cheapest. */
bool playback_seek(struct playback *playback, size_t frame);
/* Goes to the frame that is nearest to this time. */
bool playback_seek_time(struct playback *playback, double time);
/* Fills `touches` for the present frame; with none, unless the file records contacts. */
bool playback_find_touches(struct playback *playback);

/* Whether the body's pose is known: it is recorded, or nothing can move it. */
bool playback_knows(const struct playback *playback, uint32_t body);

/* Compiles an expression of the scene language, in which the scene's params may stand, and goes
 * back to frame 0. It refuses one that reads what the file did not record. The label, such as
 * "--value", stands in messages where a path would. expr_unit gives the result's unit. */
const struct expr *playback_compile(struct playback *playback, const char *label, const char *text);

/* At the present frame. A number comes in x. */
dvec3 playback_evaluate(const struct playback *playback, const struct expr *expr);

#endif

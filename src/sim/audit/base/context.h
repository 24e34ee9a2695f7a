/* What the stages of an audit share. audit.c calls them in order, and frees the context's arena
 * and world. */
#ifndef OHAOSIM_SIM_AUDIT_BASE_CONTEXT_H
#define OHAOSIM_SIM_AUDIT_BASE_CONTEXT_H

#include "sim/audit/base/least_squares.h"
#include "sim/audit/base/results.h"
#include "sim/dynamics/stepper.h"
#include "sim/events/event.h"
#include "sim/world/world.h"

/* Why a body is not in free flight between two frames. gather.c sees through joints and lasting
 * contacts; with any other obstacle, the motion says nothing of the declared forces. */
enum obstacle {
    OBSTACLE_ABSENT,
    OBSTACLE_UNSEEN,
    OBSTACLE_ORIENTATION,
    OBSTACLE_SOFT,
    OBSTACLE_JOINT,
    OBSTACLE_CONTACT,
    OBSTACLE_CROWD,
    OBSTACLE_CONDITION,
    OBSTACLE_READS_RESULTS,
    OBSTACLE_SLAM,
    OBSTACLE_SPEED_LIMIT,
    OBSTACLE_IDLE,
    OBSTACLE_EVENT,
    OBSTACLE_COUNT
};

_Static_assert(OBSTACLE_COUNT <= 16, "a set of obstacles is the bits of a uint16_t");

/* Translation and rotation are fitted apart. */
enum channel { CHANNEL_LINEAR, CHANNEL_ANGULAR, CHANNEL_COUNT };

/* The quadratic interpolant of a body's poses at a frame and its two neighbours, in world time. */
struct local_motion {
    bool known;
    dvec3 center;
    dquat orientation;
    struct spatial velocity, acceleration;
};

/* The frames in which one kind of anomaly was seen. */
struct anomaly {
    size_t count, frame;  /* the first */
    double found, wanted; /* there */
};

/* A column of the regression that comes of something in the scene. */
enum term_kind {
    /* Of a source. The coefficient is the gain, less 1. */
    TERM_SOURCE,
    TERM_DAMPER, /* of a spring */
    /* Of a source, as it would act before its start or after its stop. The coefficient is its gain
     * there. */
    TERM_EARLY,
    TERM_LATE,
    /* Of two colliders, or of a joint (NO_INDEX: of all in a large group). The coefficient is what
     * the engine adds to the declared one. */
    TERM_FRICTION,
    TERM_ROLLING_FRICTION,
    TERM_JOINT_DAMPING,
    TERM_JOINT_FRICTION,
    /* Of a body. The coefficient is the share by which it is too great. */
    TERM_INERTIA,
    TERM_MASS, /* and the inertia with it */
    TERM_KIND_COUNT
};

struct term {
    enum term_kind kind;
    uint32_t index, other;
};

static inline bool terms_are_equal(struct term a, struct term b)
{
    return a.kind == b.kind && a.index == b.index && a.other == b.other;
}

/* The frames in which a body's contacts or joints held it with more than the scene allows them. */
struct hold {
    size_t samples;
    struct anomaly excess;
    struct term term; /* the friction that would be needed; TERM_SOURCE for a contact that pulls */
};

/* What is known of one body. */
struct audited_body {
    uint32_t track;
    bool oriented, has_spin; /* in every frame that has its position */
    bool scripted;           /* by an event, while it has no track */
    size_t rotates_from;     /* the first frame at which it may have left its first orientation */
    size_t obstructed[OBSTACLE_COUNT]; /* intervals */
    double jitter;                     /* m: see track_jitter */

    uint32_t sources[MAX_SOURCES], source_count; /* that load it */
    bool has_more_sources;
    ARRAY_OF(struct term) terms;               /* by column, from COLUMN_TERMS */
    struct least_squares *fits[CHANNEL_COUNT]; /* NULL until there is a row */
    size_t first_frame;                        /* that gave one */
    struct anomaly velocity, spin, lift;
    size_t spin_samples; /* in which a wrong spin would show */
    struct hold hold;
    uint32_t liquid; /* the source that `lift` speaks of */
};

struct audit_context {
    struct audit_request request;
    const struct model *model;
    const struct recording *recording;
    struct audit *audit;
    struct arena arena;

    double *time; /* by frame */
    bool on_grid; /* frames are whole ticks of the scene's apart */
    /* A recorded coordinate x is off by at most relative |x| + absolute. */
    double relative_rounding, absolute_rounding;
    double turn_rounding; /* the same for a part of a quaternion */

    struct audited_body *bodies; /* by body */
    uint16_t *obstacles;         /* a bit for each, by the cell at which an interval starts */
    uint8_t *checked;            /* a bit for each aspect, by cell */

    /* The colliders that may have touched in each interval, as body_pair_key gives them. */
    ARRAY_OF(uint64_t) near_pairs;
    size_t *first_near_pair; /* by interval, and one more */

    /* The replay: a world that is never stepped, but posed as the recording says. */
    struct world *world;
    size_t frame;
    struct local_motion *motions; /* by body */
};

/* tracks.c: the recording's own numbers. An interval has the index of its first frame. */
bool tracks_prepare(struct audit_context *context);
bool track_has(const struct audit_context *context, size_t frame, uint32_t body);
dquat track_orientation(const struct audit_context *context, size_t frame, uint32_t body);
/* The mean velocities over an interval, both of whose frames the track has. */
struct spatial track_mean_velocity(const struct audit_context *context, size_t interval,
                                   uint32_t body);
/* False if the frame has no velocity. It is by the world's clock. */
bool track_velocity(const struct audit_context *context, size_t frame, uint32_t body,
                    dvec3 *velocity);
struct local_motion track_motion(const struct audit_context *context, size_t frame, uint32_t body);
/* m: the scatter of its positions in flight, as from a clock that jitters; 0 if they are smooth. */
double track_jitter(const struct audit_context *context, uint32_t body);

/* replay.c. Frames are visited in order, once for each replay_restart. */
bool replay_restart(struct audit_context *context);
/* Goes to a frame, and carries out the events up to the next. world->script.due lists them. */
void replay_visit(struct audit_context *context, size_t frame);
/* Sets the poses to those `later` seconds after the frame, and the velocities to those `moving`
 * seconds after it. */
void replay_pose(struct audit_context *context, double later, double moving);
/* Whether the body is enabled at this frame, but neither the recording nor the scene gives its
 * pose. */
bool replay_is_untracked(const struct audit_context *context, uint32_t body);

/* Adds a finding of the code's usual severity. Returns it, to be described before the next is
 * added, or NULL when memory ran out. */
struct finding *audit_context_raise(struct audit_context *context, enum finding_code code,
                                    size_t frame, uint32_t source, uint32_t body);
/* Lowers the latest finding's severity, as for an engine's ordinary error. */
void audit_context_lower(struct audit_context *context, enum severity severity);

/* Notes that a fault in this aspect of the body's motion would have been seen at the frame. */
void audit_context_checked(struct audit_context *context, size_t frame, uint32_t body,
                           enum aspect aspect);

static inline double audit_context_duration(const struct audit_context *context, size_t interval)
{
    return context->time[interval + 1] - context->time[interval];
}

static inline size_t audit_context_cell(const struct audit_context *context, size_t frame,
                                        uint32_t body)
{
    return recording_cell(context->recording, frame, context->bodies[body].track);
}

static inline unsigned audit_context_obstacles(const struct audit_context *context, size_t interval,
                                               uint32_t body)
{
    return context->bodies[body].track == NO_INDEX
               ? 1U << OBSTACLE_ABSENT
               : context->obstacles[audit_context_cell(context, interval, body)];
}

/* Whether the body may have rotated by the end of the present interval, with no orientation
 * recorded. */
static inline bool audit_context_lacks_rotation(const struct audit_context *context, uint32_t body)
{
    const struct audited_body *audited = &context->bodies[body];
    return audited->track != NO_INDEX && !audited->oriented &&
           context->frame + 1 >= audited->rotates_from;
}

/* m: how far rounding may have moved a recorded point. */
static inline double audit_context_rounding(const struct audit_context *context, dvec3 point)
{
    return context->relative_rounding * vec_norm1(point) + context->absolute_rounding;
}

static inline const char *audit_context_body_name(const struct audit_context *context,
                                                  uint32_t body)
{
    return model_body(context->model, body)->name;
}

#endif

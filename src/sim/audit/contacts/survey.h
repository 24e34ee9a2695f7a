/* What the checks of contacts, joints and energy share: where each body was at each frame, and
 * which shapes were near each other. docs/audit-contacts.md gives the method. The context's arena
 * owns it all. */
#ifndef OHAOSIM_SIM_AUDIT_CONTACTS_SURVEY_H
#define OHAOSIM_SIM_AUDIT_CONTACTS_SURVEY_H

#include "sim/audit/base/context.h"
#include "sim/geometry/narrow/narrow.h"

/* Shares of a size, or of the energy. An error below the first is not reported, and up to the
 * second it is a note. */
static const double least_error = 0.01, ordinary_error = 0.1;

struct pose {
    dvec3 center;
    dquat orientation;
};

/* One body at one frame. */
struct sighting {
    struct pose pose;
    dvec3 force;      /* N: the declared ones, if it has a meeting */
    uint32_t meeting; /* the first of its meetings, or NO_INDEX */
    bool known;       /* it is enabled, and the recording or the scene gives its pose */
    bool free;        /* it is dynamic */
    bool jointed;
};

/* Two colliders that may touch in one of the intervals next to a frame. */
struct meeting {
    uint32_t colliders[2], frame; /* in the narrow phase's order */
    uint32_t next[2];             /* in the frame's list of each body that can move */
    uint32_t later;               /* the pair's meeting at the next frame, or NO_INDEX */
    float gap, normal[3];         /* the gap is infinite if they are out of reach */
    bool opens;                   /* the pair did not meet at the frame before */
    bool eased;                   /* they are leaving an overlap that the scene or an event made */
    bool touches;                 /* to within what engines and rounding allow */
};

struct survey {
    struct audit_context *context;
    uint32_t *movers, mover_count; /* by body: its column in `sightings`; NO_INDEX if it is fixed */
    struct sighting *sightings;    /* by frame, then by mover */
    struct sighting *fixed;        /* by body */
    ARRAY_OF(struct meeting) meetings; /* by frame */
    bool *tunnelled;                   /* by body */
};

/* The nearest points of two colliders. */
struct separation {
    double gap; /* m: negative in an overlap; infinite if it is beyond the margin */
    struct manifold manifold;
};

/* survey.c */
/* Makes all these checks. It follows those of forces, whose findings may explain a gain in energy.
 * False when memory ran out. */
bool survey_run(struct audit_context *context);
/* As replay_visit, but the last frame is visited too. */
void survey_visit(struct audit_context *context, size_t frame);
/* Whether an event may have moved the body in the interval, seen or unseen. */
bool survey_is_scripted(const struct survey *survey, size_t interval, uint32_t body);
/* The same, or something that the recording lacks may have pushed it. */
bool survey_is_disturbed(const struct survey *survey, size_t interval, uint32_t body);
/* Whether the body may turn, while the recording does not say how. */
bool survey_hides_rotation(const struct survey *survey, uint32_t body);
/* The mean velocities between two frames; zero if the pose at either is unknown. */
struct spatial survey_velocity(const struct survey *survey, size_t from, size_t to, uint32_t body);

/* meetings.c */
bool meetings_find(struct survey *survey);
struct separation separation_between(const struct collider *const colliders[2],
                                     const struct pose poses[2], double margin);
/* m: the thickness of the thinner of the two that can move. */
double meeting_size(const struct survey *survey, const struct meeting *meeting);
/* m: the gap within which they may be in contact. */
double meeting_skin(const struct survey *survey, const struct meeting *meeting);
/* Whether the scene has one constant, two-sided surface between them. */
bool meeting_is_plain(const struct survey *survey, const struct meeting *meeting);

/* Each raises the findings that its file is named for. They return false when memory ran out. */
bool overlaps_check(struct survey *survey);
bool restitution_check(struct survey *survey);
bool creep_check(struct survey *survey);
bool joint_gaps_check(struct survey *survey);
bool energy_check(struct survey *survey);

static inline struct sighting *survey_at(const struct survey *survey, size_t frame, uint32_t body)
{
    uint32_t mover = survey->movers[body];
    return mover == NO_INDEX ? &survey->fixed[body]
                             : &survey->sightings[frame * survey->mover_count + mover];
}

static inline const struct collider *meeting_collider(const struct survey *survey,
                                                      const struct meeting *meeting, int side)
{
    return &survey->context->model->colliders.items[meeting->colliders[side]];
}

static inline uint32_t meeting_body(const struct survey *survey, const struct meeting *meeting,
                                    int side)
{
    return meeting_collider(survey, meeting, side)->body;
}

static inline uint64_t meeting_pair_key(const struct survey *survey, const struct meeting *meeting)
{
    return body_pair_key(meeting_body(survey, meeting, 0), meeting_body(survey, meeting, 1));
}

static inline dvec3 meeting_normal(const struct meeting *meeting)
{
    return vec(meeting->normal[0], meeting->normal[1], meeting->normal[2]);
}

/* These three give NULL at the end of their lists. */
static inline struct meeting *survey_meeting(const struct survey *survey, uint32_t index)
{
    return index == NO_INDEX ? NULL : &survey->meetings.items[index];
}

static inline struct meeting *meeting_first_of(const struct survey *survey, size_t frame,
                                               uint32_t body)
{
    return survey_meeting(survey, survey_at(survey, frame, body)->meeting);
}

static inline struct meeting *meeting_next_of(const struct survey *survey,
                                              const struct meeting *meeting, uint32_t body)
{
    return survey_meeting(survey, meeting->next[meeting_body(survey, meeting, 0) != body]);
}

/* The separation at the recorded poses of any frame. */
static inline struct separation meeting_separation(const struct survey *survey,
                                                   const struct meeting *meeting, size_t frame,
                                                   double margin)
{
    const struct collider *colliders[] = {meeting_collider(survey, meeting, 0),
                                          meeting_collider(survey, meeting, 1)};
    struct pose poses[] = {survey_at(survey, frame, colliders[0]->body)->pose,
                           survey_at(survey, frame, colliders[1]->body)->pose};
    return separation_between(colliders, poses, margin);
}

/* Whether its place is the same however its body has turned. */
static inline bool collider_is_round(const struct collider *collider)
{
    return collider->sweep <= 1e-9 * collider->geometry->outer_radius &&
           geometry_is_convex(collider->geometry);
}

static inline dvec3 point_velocity(struct spatial velocity, dvec3 arm)
{
    return vec_add(velocity.linear, vec_cross(velocity.angular, arm));
}

#endif

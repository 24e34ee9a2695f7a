/* What an audit is asked, and what it answers. */
#ifndef OHAOSIM_SIM_AUDIT_BASE_RESULTS_H
#define OHAOSIM_SIM_AUDIT_BASE_RESULTS_H

#include "sim/audit/base/recording.h"
#include "sim/forces/force.h"

#define AUDIT_TOLERANCE 0.05

struct audit_request {
    const struct model *model; /* with no quirks */
    const struct recording *recording;
    const uint32_t *tracks; /* by body: its track in the recording, or NO_INDEX */
    double tolerance;       /* on a gain */
    bool at_centers;        /* positions are of the centre of mass, not of the frame's origin */
    bool keep_residuals;
    bool open_ended; /* the scene gives no length, so it ends where the recording does */
    struct machine machine;
};

/* A fitted number, and the range outside which the recording rules it out. */
struct estimate {
    double value, low, high;
};

enum ruling { RULING_UNDECIDED, RULING_AS_DECLARED, RULING_FAULTY };

/* How strongly a source acted on a body: 1 is as declared. */
struct gain {
    uint32_t source, body;
    struct estimate estimate;
    enum ruling ruling;
    const char *reason;     /* that it is undecided */
    enum ruling rulings[2]; /* by its force alone, and by its torque */
    struct estimate damper; /* of a spring, whose own gain is that of its stiffness */
    enum ruling damper_ruling;
};

/* One fault, or one remark. Unlike a run's findings, those of one code are not folded together. */
struct audit_finding {
    enum finding_code code;
    enum severity severity;
    struct finding finding;
};

/* What can be checked of a body's motion. */
enum aspect { ASPECT_TRANSLATION, ASPECT_ROTATION, ASPECT_CONTACTS, ASPECT_JOINTS, ASPECT_COUNT };

/* The size of the acceleration that the declared scene leaves unexplained at a frame. */
struct residual {
    size_t frame;
    uint32_t body;
    double linear, angular; /* m/s^2 and rad/s^2; NaN where that was not checked */
};

/* How much of a dynamic body's motion was checked. */
struct coverage {
    uint32_t body;
    bool applies[ASPECT_COUNT];
    size_t checked[ASPECT_COUNT], used; /* samples: in each aspect, and in any */
};

/* One of the scene's metrics or expectations, taken on the recording. */
struct audit_reading {
    double value;    /* as in struct metric_reading */
    double *samples; /* of a series */
    size_t sample_count;
    double
        uncertainty; /* of a metric, from the frames' spacing and digits; of a series, the most */
    const char *skipped; /* why the recording cannot give it; or NULL */
    bool passed;
};

/* Zeroed, it is empty. It must not move; free its arena. */
struct audit {
    struct arena arena;
    ARRAY_OF(struct audit_finding) findings;
    ARRAY_OF(struct gain) gains;                  /* by body */
    ARRAY_OF(struct residual) residuals;          /* in order of frame, if the request keeps them */
    ARRAY_OF(struct coverage) coverage;           /* in order of body */
    struct audit_reading *metrics, *expectations; /* in the scene's order */
    uint64_t expected;            /* a bit for each code of finding that the scene expects */
    size_t body_samples;          /* the frames, but for the first and the last */
    size_t samples, samples_used; /* those of all dynamic bodies, and those checked in any aspect */
};

#endif

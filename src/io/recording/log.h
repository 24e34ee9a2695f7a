/* A CSV file's numbers as they were written, before they are poses in the scene's conventions.
 *
 * columns.c finds what each column holds, from_csv.c reads the rows, conventions.c converts them,
 * and skeleton.c turns joint coordinates into poses. The arena of the recording that is being read
 * owns all of it. A function that returns false has reported a problem. */
#ifndef OHAOSIM_IO_RECORDING_LOG_H
#define OHAOSIM_IO_RECORDING_LOG_H

#include "io/base/csv.h"
#include "io/base/units.h"
#include "io/recording/formats.h"
#include "sim/joints/joint.h"

enum log_field {
    LOG_TIME,
    LOG_BODY,
    LOG_POSITION,
    LOG_VELOCITY = 5,
    LOG_ORIENTATION = 8,
    LOG_SPIN = 12,
    LOG_ANGLE = 15,
    LOG_FIELD_COUNT
};

extern const char *const log_field_names[LOG_FIELD_COUNT + 1];
extern const char *const log_time_names[]; /* ends at NULL */

/* The fields of one vector come together or not at all. */
enum { LOG_GROUP_COUNT = 4 };
extern const struct log_group {
    int first, count;
} log_groups[LOG_GROUP_COUNT];

/* A body or a joint, and its columns. A slider has an x and a vx, a hinge an angle and a wx, and a
 * ball an orientation and a spin. */
struct subject {
    const char *name;
    const struct joint *joint;         /* NULL for a body */
    uint32_t columns[LOG_FIELD_COUNT]; /* NO_INDEX for a field that is absent */
    struct unit units[LOG_FIELD_COUNT];
    unsigned has_unit; /* a bit for each field whose heading gives one */
};

/* A dynamic body, in a tree of joints. */
struct bone {
    uint32_t body, parent;     /* the parent is NO_INDEX for the world */
    const struct joint *joint; /* NULL for a free body */
};

struct skeleton {
    struct bone *bones; /* each after its parent */
    uint32_t count;
    uint32_t *bone_of; /* by body, or NO_INDEX */
    size_t qpos_count, qvel_count;
};

struct log {
    /* A track is a subject, or one of the names in a `body` column. An angle is in the w of an
     * orientation. The times are without their offset. */
    struct recording rows;
    struct subject frame; /* has the time and the body */
    struct list subjects; /* one, if there is a `body` column */
    struct renames renames;
    struct skeleton skeleton; /* empty unless there are joint coordinates */
    bool is_qpos;
};

static inline bool subject_has(const struct subject *subject, int field)
{
    return subject->columns[field] != NO_INDEX;
}

static inline bool subject_has_group(const struct subject *subject, struct log_group group)
{
    return subject_has(subject, group.first) || subject_has(subject, group.first + group.count - 1);
}

static inline bool subject_turns_by_angle(const struct subject *subject)
{
    return subject_has(subject, LOG_ANGLE) && !subject_has(subject, LOG_ORIENTATION);
}

static inline const struct subject *log_subject(const struct log *log, size_t track)
{
    return log->subjects.items[log->subjects.count == 1 ? 0 : track];
}

/* headings.c: the spellings of columns. A heading's owner is a span of it, and may be empty. */
struct spelling {
    const char *owner;
    size_t owner_length;
    int field;
};

/* The names that a heading may hold. Zeroed, it has none. */
struct owners {
    const struct model *model;
    struct name_index renamed;        /* by --bodies */
    struct name_index bodies, joints; /* the model's, in lower case */
};

/* The model may be NULL. False when memory ran out. */
bool owners_init(struct owners *owners, const struct model *model, const struct renames *renames,
                 struct arena *arena);
/* Each finds the one that is spelt so, or else one that differs only in case; or NULL. */
const struct body *owners_find_body(const struct owners *owners, const char *name, size_t length);
const struct joint *owners_find_joint(const struct owners *owners, const char *name, size_t length);

/* As in a_x, pos_x, a.vel[0] or x_a. False if it is nothing of a body's. */
bool heading_of_body(const char *text, const struct owners *owners, struct spelling *spelling);
/* As in elbow, elbow.angle or qvel_elbow. NULL if it is nothing of a hinge's or a slider's. */
const struct joint *heading_of_joint(const char *text, const struct owners *owners, bool *is_rate);
/* The number in qpos3 or qpos[3], if that is the word; or NO_INDEX. */
uint32_t heading_index(const char *text, const char *word);

/* columns.c */
bool log_find_columns(struct log *log, const struct csv *csv,
                      const struct recording_request *request, struct arena *arena);

/* conventions.c. The recording takes over the log's rows, and changes them. */
bool log_convert(const struct log *log, const struct recording_request *request,
                 struct recording *recording, struct problems *problems);
enum { LOG_LEAST_FRAMES = 8 };
/* A log with its own copy of the first frames: about so many cells. NULL when memory ran out. */
struct log *log_copy_start(const struct log *log, size_t cells, struct arena *arena);
/* The choice by which the log is read, where the request makes none. */
int log_default_choice(const struct log *log, const struct recording_request *request,
                       enum convention convention);

/* skeleton.c. With `qpos_count` other than 0, the last ball and fixed joints are left out if that
 * gives so many coordinates: MuJoCo's equalities come last, and have none. False when memory ran
 * out. */
bool skeleton_build(struct skeleton *skeleton, const struct model *model, size_t qpos_count,
                    struct arena *arena);
/* Replaces the tracks of joints with those of the bodies that they carry. `bodies` is by track.
 * The recording's roundings are at first those of the log's lengths and angles. */
bool skeleton_pose(const struct log *log, const struct model *model, const uint32_t *bodies,
                   struct recording *recording, struct problems *problems);

#endif

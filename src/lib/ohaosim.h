/* libohaosim: load a scene, step it, and act on it between ticks.
 *
 * A scene is constant once it is loaded, and any number of worlds on any threads may share it. A
 * world is one run of a scene, and is for one thread at a time. Left alone, it goes through the
 * same states as ohaosim run, to the bit.
 *
 * A function that can fail returns NULL, or else an error that the caller frees. It has then
 * changed nothing, unless it says otherwise. Memory that a function points to belongs to the
 * library. It lasts until the next call with that world, unless the function says otherwise.
 *
 * Units are SI. A vector is x, y, z in the world's frame, also in 2D, and a quaternion is
 * w, x, y, z. The library does not depend on the locale or the floating-point modes, and leaves
 * them as it found them. */
#ifndef OHAOSIM_H
#define OHAOSIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct ohaosim_error ohaosim_error;
typedef struct ohaosim_scene ohaosim_scene;
typedef struct ohaosim_world ohaosim_world;

/* The library's version, such as "0.1.0". */
const char *ohaosim_version(void);

/* ---- Errors ---- */

/* What kind of error it is. */
typedef enum ohaosim_code {
    OHAOSIM_BAD_SCENE = 1,
    OHAOSIM_BAD_ARGUMENT, /* such as a NaN, an unknown name or a bad expression */
    OHAOSIM_STOPPED,      /* the run has diverged, or has met its stop_when */
    OHAOSIM_SYSTEM        /* such as a lack of memory; a world is then fit only to be freed */
} ohaosim_code;

ohaosim_code ohaosim_error_code(const ohaosim_error *error);

/* In UTF-8, and valid until the error is freed. For a bad scene it is what the program prints,
 * with the file, line and column of each problem. */
const char *ohaosim_error_message(const ohaosim_error *error);

/* NULL is allowed, here and in the other functions that free. */
void ohaosim_error_free(ohaosim_error *error);

/* ---- Scenes ---- */

/* Reads a YAML or JSON file. The overrides are NULL, or a list that ends at NULL. Each is
 * KEY=VALUE, as for --set. */
ohaosim_error *ohaosim_scene_load(const char *path, const char *const *overrides,
                                  ohaosim_scene **scene);

/* The same from text. Its paths are relative to the folder, or with NULL to the working
 * directory. */
ohaosim_error *ohaosim_scene_parse(const char *text, const char *folder,
                                   const char *const *overrides, ohaosim_scene **scene);

/* Its worlds stay valid. */
void ohaosim_scene_free(ohaosim_scene *scene);

/* ---- Worlds ---- */

/* A world at tick 0 that steps on up to so many threads, or with 0 on the CPUs at hand. No result
 * depends on their number. */
ohaosim_error *ohaosim_world_create(ohaosim_scene *scene, int threads, ohaosim_world **world);

/* A world that goes on exactly as this one would. */
ohaosim_error *ohaosim_world_copy(ohaosim_world *world, ohaosim_world **copy);

void ohaosim_world_free(ohaosim_world *world);

/* Takes so many ticks, also beyond the scene's duration. It returns early, with no error, at the
 * tick that meets the scene's stop_when. If the run diverges, that is an error, and the world is
 * left at its last finite state. A world that has stopped in either way can only be read. */
ohaosim_error *ohaosim_step(ohaosim_world *world, int64_t ticks);

/* A snapshot, as bytes for the same scene and the same build of the library. */
ohaosim_error *ohaosim_save(ohaosim_world *world, const void **bytes, size_t *size);

/* Goes back, or on, to a snapshot. */
ohaosim_error *ohaosim_restore(ohaosim_world *world, const void *bytes, size_t size);

/* ---- The state ---- */

/* The ticks that have been taken. */
int64_t ohaosim_tick(const ohaosim_world *world);

/* "running"; "end" from the scene's duration on; or "stop_when" or "diverged". It lasts. */
const char *ohaosim_stop_reason(const ohaosim_world *world);

/* A digest of every body's pose and velocities: the state_hash of the program's results. */
uint64_t ohaosim_state_hash(const ohaosim_world *world);

/* 2 or 3. */
int ohaosim_dimensions(const ohaosim_world *world);

/* The rigid bodies come first, in the scene's order. The particles of soft bodies follow. */
size_t ohaosim_body_count(const ohaosim_world *world);

/* Such as "ball" or "sheet[12]", or NULL beyond the last. It lasts as long as the world. */
const char *ohaosim_body_name(const ohaosim_world *world, size_t body);

/* The index of the body or the particle that has this name. */
ohaosim_error *ohaosim_find_body(const ohaosim_world *world, const char *name, size_t *body);

/* The arrays of the state. */
typedef enum ohaosim_array {
    OHAOSIM_POSITION,    /* of the origin of the body's frame */
    OHAOSIM_ORIENTATION, /* 4 numbers for each body; the others have 3 */
    OHAOSIM_VELOCITY,    /* of the centre of mass */
    OHAOSIM_ANGULAR_VELOCITY
} ohaosim_array;

/* Copies a row for each body. The count is of all the numbers, and must be exact. */
ohaosim_error *ohaosim_read(ohaosim_world *world, ohaosim_array array, double *values,
                            size_t count);

/* Evaluates an expression as a metric would, now. It sets the count to 1 for a number, and to 3
 * for a vector. */
ohaosim_error *ohaosim_evaluate(ohaosim_world *world, const char *expression, double value[3],
                                size_t *count);

/* ---- Acting on a world ---- */

/* Adds a force on a dynamic body, for the next tick only. The point is in the body's frame, or
 * NULL for the centre of mass. The ledger books all that these five functions bring in under the
 * source external. */
ohaosim_error *ohaosim_apply_force(ohaosim_world *world, size_t body, const double force[3],
                                   const double point[3]);

/* Adds a torque in the same way. */
ohaosim_error *ohaosim_apply_torque(ohaosim_world *world, size_t body, const double torque[3]);

/* Moves a body at once. Either part may be NULL, to keep it. The quaternion is normalised. */
ohaosim_error *ohaosim_set_pose(ohaosim_world *world, size_t body, const double position[3],
                                const double orientation[4]);

/* The same for its velocities. */
ohaosim_error *ohaosim_set_velocity(ohaosim_world *world, size_t body, const double linear[3],
                                    const double angular[3]);

/* Sets what an event can set: world.gravity, forces.NAME.KEY or joints.NAME.KEY. The count is 1
 * for a number, and 3 for a vector. */
ohaosim_error *ohaosim_set_key(ohaosim_world *world, const char *path, const double *value,
                               size_t count);

/* ---- Results ---- */

/* What one source has delivered to the dynamic bodies since tick 0. */
typedef struct ohaosim_account {
    const char *source;
    double work;
    double impulse[3], angular_impulse[3]; /* the second about the origin */
} ohaosim_account;

ohaosim_error *ohaosim_ledger(ohaosim_world *world, const ohaosim_account **accounts,
                              size_t *count);

/* A point of contact, or an impact, in the last tick. */
typedef struct ohaosim_contact {
    size_t a, b;
    double point[3], normal[3]; /* the normal and the force are on a */
    double depth;
    double force[3]; /* the impulse, over dt */
} ohaosim_contact;

ohaosim_error *ohaosim_contacts(ohaosim_world *world, const ohaosim_contact **contacts,
                                size_t *count);

/* All the cases of one code. The texts are those of the first. */
typedef struct ohaosim_finding {
    const char *code;
    const char *severity; /* "note", "warning" or "error" */
    int64_t tick;
    const char *message, *fix;
} ohaosim_finding;

/* The findings, as if the run ended now. This and the next two functions cost a copy of the world,
 * once after each change to it. */
ohaosim_error *ohaosim_findings(ohaosim_world *world, const ohaosim_finding **findings,
                                size_t *count);

/* One of the scene's metrics: one value, or a series. What has not been measured is NaN. */
ohaosim_error *ohaosim_metric(ohaosim_world *world, const char *name, const double **values,
                              size_t *count);

/* A JSON object, with the members of ohaosim run --json from findings to ledger. */
ohaosim_error *ohaosim_report(ohaosim_world *world, const char **json);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

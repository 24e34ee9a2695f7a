/* What the handles of ohaosim.h hold, and what its functions share. */
#ifndef OHAOSIM_LIB_HANDLES_H
#define OHAOSIM_LIB_HANDLES_H

#include <assert.h>
#include <stdatomic.h>

#include "io/scene/scene.h"
#include "lib/ohaosim.h"
#include "sim/base/tape.h"
#include "sim/world/edit.h"

struct ohaosim_scene {
    struct scene *loaded;
    atomic_size_t holders;       /* the caller, until it frees it, and each world */
    atomic_uint_fast64_t digest; /* of the resolved scene; 0 until a snapshot needs it */
};

/* Expressions that a world has compiled, by their text. */
struct expression_cache {
    struct model overlay;
    struct name_index texts;
    struct list compiled;
};

struct ohaosim_world {
    ohaosim_scene *scene;
    struct world *running;
    struct world *finished; /* a copy that has been ended, for its findings; or NULL */
    struct expression_cache expressions;
    struct arena replies; /* what the last call pointed to */
    struct tape saved;    /* in an arena of its own, since it may be restored from */
    struct arena saved_arena;
};

/* Errors. Without the memory for one, these give the error that says so. */
ohaosim_error *error_new(ohaosim_code code, const char *format, ...) PRINTF_LIKE(2, 3);
ohaosim_error *error_of_problems(ohaosim_code code, const struct problems *problems);
ohaosim_error *error_of_memory(void);

/* Of a NULL for an argument of this name. Callers rely on getting an error. */
static inline ohaosim_error *error_of_null(const char *name)
{
    ohaosim_error *error = error_new(OHAOSIM_BAD_ARGUMENT, "the %s is NULL", name);
    assert(error);
    return error;
}

/* NULL if the world can be read. */
ohaosim_error *handle_check(const ohaosim_world *world);
/* NULL if it can be changed. Its finished copy is then dropped. */
ohaosim_error *handle_begin_change(ohaosim_world *world);
/* A copy of the running world, or NULL when memory ran out. */
struct world *handle_copy_world(ohaosim_world *world);
/* Room for a reply, in place of the last one; or NULL. */
void *handle_reply(ohaosim_world *world, size_t count, size_t size);

#endif

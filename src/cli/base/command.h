/* What a command declares, and the arguments that it is given. */
#ifndef OHAOSIM_CLI_BASE_COMMAND_H
#define OHAOSIM_CLI_BASE_COMMAND_H

#include "io/result/last_frame.h"
#include "io/scene/scene.h"

enum exit_status { EXIT_DONE, EXIT_PHYSICS, EXIT_INPUT, EXIT_SYSTEM, EXIT_SIGNALLED = 128 };

enum option_id {
    OPTION_FREE,
    OPTION_OBSERVE,
    OPTION_STARTS,
    OPTION_OUTPUT,
    OPTION_VALUE,
    OPTION_SET,
    OPTION_TICKS,
    OPTION_DURATION,
    OPTION_DT,
    OPTION_EVERY,
    OPTION_THREADS,
    OPTION_JOBS,
    OPTION_VARY,
    OPTION_CSV,
    OPTION_KEEP_RUNS,
    OPTION_SHARD,
    OPTION_WITHIN,
    OPTION_LEVELS,
    OPTION_MPI,
    OPTION_BASELINES,
    OPTION_UPDATE,
    OPTION_ENGINE,
    OPTION_TIMEOUT,
    OPTION_COLUMNS,
    OPTION_BODIES,
    OPTION_TIME_SCALE,
    OPTION_TIME_OFFSET,
    OPTION_UP,
    OPTION_QUATERNION,
    OPTION_SPIN,
    OPTION_ANGLES,
    OPTION_VELOCITY,
    OPTION_POSITION,
    OPTION_MODEL,
    OPTION_PLOT,
    OPTION_TOLERANCE,
    OPTION_RELATIVE,
    OPTION_FAIL_ON,
    OPTION_CHECKPOINT_EVERY,
    OPTION_RESUME,
    OPTION_FORCE,
    OPTION_JUNIT,
    OPTION_TAP,
    OPTION_RESOLVED,
    OPTION_SCENE,
    OPTION_X,
    OPTION_BY,
    OPTION_PATHS,
    OPTION_LOG,
    OPTION_HISTOGRAM,
    OPTION_TITLE,
    OPTION_XLABEL,
    OPTION_YLABEL,
    OPTION_XLIM,
    OPTION_YLIM,
    OPTION_SIZE,
    OPTION_POINTS,
    OPTION_OVERLAY,
    OPTION_FRAME,
    OPTION_FPS,
    OPTION_VIEW,
    OPTION_FOCUS,
    OPTION_COLOUR,
    OPTION_COLOR,
    OPTION_CLIM,
    OPTION_FORCES,
    OPTION_SPEED,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_COUNT
};

#define TAKES(name) [OPTION_##name] = true
#define TAKES_SCENE_CHANGES TAKES(SET), TAKES(TICKS), TAKES(DURATION), TAKES(DT), TAKES(EVERY)

struct arguments {
    struct arena arena;
    const char *values[OPTION_COUNT]; /* NULL for an option that is not given */
    struct list all[OPTION_COUNT];    /* every value, for an option that may be repeated */
    struct list operands;
    struct list assignments;  /* KEY=VALUE, from --set and the options that stand for one */
    int threads;              /* from --threads or --jobs */
    int64_t checkpoint_every; /* ticks; -1 if it is not given */
    enum severity fail_on;
};

struct command {
    const char *name;
    const char *summary;
    const char *operands; /* as the usage line shows them */
    size_t min_operands, max_operands;
    bool options[OPTION_COUNT];            /* beside --json, --quiet and --help */
    const char *option_help[OPTION_COUNT]; /* where the common help does not fit */
    const char *examples;

    /* Returns an exit status, which is ignored if it reports a problem. */
    int (*run)(const struct arguments *arguments, struct problems *problems);
};

/* Reads the words after the command's name, all of them even after a problem. Free the arena. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     struct problems *problems);
void command_print_help(const struct command *command);
int64_t arguments_count(const struct arguments *arguments, enum option_id id, int64_t min,
                        int64_t max, int64_t fallback, struct problems *problems);
/* A number, or a fraction such as 1/60. It may be 0 only if the fallback is. */
double arguments_number(const struct arguments *arguments, enum option_id id, double fallback,
                        struct problems *problems);

static inline struct scene_request arguments_scene(const struct arguments *arguments,
                                                   size_t operand)
{
    return (struct scene_request){.path = arguments->operands.items[operand],
                                  .assignments = (const char *const *)arguments->assignments.items,
                                  .assignment_count = arguments->assignments.count,
                                  .read_last_frame = run_read_last_frame};
}

#endif

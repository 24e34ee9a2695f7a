/* The options of every command. They are never abbreviated, so that a new one breaks no script. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/command.h"
#include "io/files/write_set.h"
#include "io/regression/junit.h"
#include "sim/base/cpus.h"

struct option {
    const char *name, *letter;
    const char *value; /* NULL if it takes none */
    const char *help;
    const char *path; /* in the scene, which it sets */
};

static const struct option options[OPTION_COUNT] = {
    [OPTION_FREE] = {"--free", NULL, "KEY=START",
                     "Fit this param or path; with bounds, KEY=START:LOW:HIGH; repeatable"},
    [OPTION_OBSERVE] = {"--observe", NULL, "EXPR=COL",
                        "This column of the data measures this expression; repeatable"},
    [OPTION_STARTS] = {"--starts", NULL, "N", "Start from so many points, and keep the best fit"},
    [OPTION_OUTPUT] = {"--output", "-o", "FILE",
                       "Write the result here (default: the scene's name + .h5)"},
    [OPTION_VALUE] = {"--value", NULL, "EXPR",
                      "An expression, such as ball.position.y; repeatable"},
    [OPTION_SET] = {"--set", NULL, "KEY=VALUE",
                    "Change a param, or a path such as bodies.ball.mass"},
    [OPTION_TICKS] = {"--ticks", NULL, "N", "Run for this many ticks", "world.ticks"},
    [OPTION_DURATION] = {"--duration", NULL, "SECONDS", "Run for this long", "world.duration"},
    [OPTION_DT] = {"--dt", NULL, "SECONDS", "The length of a tick", "world.dt"},
    [OPTION_EVERY] = {"--every", NULL, "N", "Record every Nth tick; 0 for the first and last alone",
                      "output.every"},
    [OPTION_THREADS] = {"--threads", NULL, "N",
                        "Default: the CPUs, at most OMP_NUM_THREADS. No result depends on it"},
    [OPTION_JOBS] = {"--jobs", "-j", "N",
                     "Runs at a time (default: the CPUs, at most OMP_NUM_THREADS)"},
    [OPTION_VARY] = {"--vary", NULL, "KEY=VALUES", "A list such as 1,2,3, or FROM:TO:COUNT[:log]"},
    [OPTION_CSV] = {"--csv", NULL, "FILE", "Also write the table as CSV"},
    [OPTION_KEEP_RUNS] = {"--keep-runs", NULL, "DIR", "Also write each run's result file here"},
    [OPTION_SHARD] = {"--shard", NULL, "I/N", "Do only share I of N, from 0; merge joins them"},
    [OPTION_WITHIN] = {"--within", NULL, "X", "The relative error to reach (default: 1e-3)"},
    [OPTION_LEVELS] = {"--levels", NULL, "N",
                       "The budget, in steps to try (default: 10, or fewer past 1e7 body-ticks)"},
    [OPTION_MPI] = {"--mpi", NULL, NULL, "Share the runs among the ranks that mpirun started"},
    [OPTION_BASELINES] = {"--baselines", NULL, "DIR",
                          "Where the baselines are (default: baselines, if it exists)"},
    [OPTION_UPDATE] = {"--update", NULL, NULL, "Write the baselines anew"},
    [OPTION_ENGINE] = {"--engine", NULL, "PROGRAM",
                       "Grade another engine, which is run as PROGRAM SCENE.json OUT.csv"},
    [OPTION_TIMEOUT] = {"--timeout", NULL, "SECONDS",
                        "How long the engine may take for a scene (default: 60)"},
    [OPTION_COLUMNS] = {"--columns", NULL, "A=B,...",
                        "Read our column A from the file's B, as in time=step,x=px"},
    [OPTION_BODIES] = {"--bodies", NULL, "A=B,...",
                       "The recording's body A is the scene's B; A= leaves it out"},
    [OPTION_TIME_SCALE] = {"--time-scale", NULL, "X",
                           "Seconds in one unit of the file's time, such as 1/60"},
    [OPTION_TIME_OFFSET] = {"--time-offset", NULL, "SECONDS", "Add this to the file's times"},
    [OPTION_UP] = {"--up", NULL, "AXIS", "The file's up axis: y or z (default: the scene's)"},
    [OPTION_QUATERNION] = {"--quaternion", NULL, "ORDER",
                           "Of its columns, whatever their names: wxyz or xyzw"},
    [OPTION_SPIN] = {"--spin", NULL, "FRAME", "What wx, wy, wz are in: world (default), or body"},
    [OPTION_ANGLES] = {"--angles", NULL, "UNIT", "Of angles and spins: rad (default), or deg"},
    [OPTION_VELOCITY] = {"--velocity", NULL, "POINT",
                         "What vx, vy, vz are of: com (default), or origin"},
    [OPTION_MODEL] = {"--model", NULL, "SCENE",
                      "The scene, URDF or MJCF file that a CSV recording is of"},
    [OPTION_PLOT] = {"--plot", NULL, "FILE",
                     "Also draw the residuals and findings: .png, .svg or .pdf"},
    [OPTION_POSITION] = {"--position", NULL, "POINT",
                         "What x, y, z are of: origin (default), or com"},
    [OPTION_TOLERANCE] = {"--tolerance", NULL, "X", "How far from 1 a gain may be (default: 0.05)"},
    [OPTION_RELATIVE] = {"--relative", NULL, "X",
                         "Allow this share of a value's size, on top of --tolerance"},
    [OPTION_TAP] = {"--tap", NULL, NULL, "Report in the Test Anything Protocol"},
    [OPTION_JUNIT] = {"--junit", NULL, "FILE", "Also write a JUnit XML report"},
    [OPTION_FAIL_ON] =
        {"--fail-on", NULL, "LEVEL",
         "Exit 1 on: error (default), warning, note; or never, even on failed expectations"},
    [OPTION_CHECKPOINT_EVERY] = {"--checkpoint-every", NULL, "N",
                                 "In ticks; 0 for never (default: every 20 s of the clock)"},
    [OPTION_RESUME] = {"--resume", NULL, NULL,
                       "Go on from where an earlier attempt stopped, if there was one"},
    [OPTION_FORCE] = {"--force", NULL, NULL,
                      "Replace a file of another kind or scene, or discard unfinished work"},
    [OPTION_RESOLVED] = {"--resolved", NULL, NULL,
                         "Print the scene as JSON, with everything spelt out"},
    [OPTION_SCENE] = {"--scene", NULL, NULL, "Print the scene that is inside, as JSON"},
    [OPTION_X] = {"--x", NULL, "EXPR", "What runs across (default: time, or a sweep's parameter)"},
    [OPTION_BY] = {"--by", NULL, "PARAM", "For a sweep: a line for each value of this"},
    [OPTION_PATHS] = {"--paths", NULL, NULL, "Draw where the bodies went: alone, or in a frame"},
    [OPTION_LOG] = {"--log", NULL, "AXES", "Make these logarithmic: x, y or xy"},
    [OPTION_HISTOGRAM] = {"--histogram", NULL, NULL,
                          "For a sweep: count the runs by the metric's value"},
    [OPTION_TITLE] = {"--title", NULL, "TEXT", "The title; '' for none"},
    [OPTION_XLABEL] = {"--xlabel", NULL, "TEXT", "The title of the x axis, with its units"},
    [OPTION_YLABEL] = {"--ylabel", NULL, "TEXT", "The same for y; repeat it for several panels"},
    [OPTION_XLIM] = {"--xlim", NULL, "LOW,HIGH",
                     "The range of the x axis; one end may be left out"},
    [OPTION_YLIM] = {"--ylim", NULL, "LOW,HIGH", "The same for y; repeat it for several panels"},
    [OPTION_SIZE] = {"--size", NULL, "W,H", "In inches, or as in 8.6x6cm or 800x600px"},
    [OPTION_POINTS] = {"--points", NULL, NULL, "Draw points in place of lines"},
    [OPTION_OVERLAY] = {"--overlay", NULL, "CSV",
                        "Add this file's points; CSV:X,Y chooses its columns"},
    [OPTION_FRAME] = {"--frame", NULL, "SECONDS",
                      "Draw the scene as it is at this time, or at the `end`"},
    [OPTION_FPS] = {"--fps", NULL, "N", "Draw a film: N frames a second, to film.gif or f%04d.png"},
    [OPTION_VIEW] = {"--view", NULL, "AZ,EL",
                     "Look from this azimuth and elevation (default: 30,22)"},
    [OPTION_FOCUS] = {"--focus", NULL, "X,Y,Z,SIZE", "Show only so many metres around this point"},
    [OPTION_COLOUR] = {"--colour", NULL, "EXPR",
                       "Colour a frame's bodies by this, such as it.speed"},
    [OPTION_COLOR] = {"--color", NULL, "EXPR", "The same as --colour"},
    [OPTION_CLIM] = {"--clim", NULL, "LOW,HIGH", "The range of a frame's colour bar"},
    [OPTION_FORCES] = {"--forces", NULL, NULL, "Draw the forces at a frame's contacts"},
    [OPTION_SPEED] = {"--speed", NULL, "X", "Seconds of the run in a second of film (default: 1)"},
    [OPTION_JSON] = {"--json", NULL, NULL, "Print one JSON object, and nothing else"},
    [OPTION_QUIET] = {"--quiet", "-q", NULL, "Print only what went wrong"},
    [OPTION_HELP] = {"--help", "-h", NULL, "Print this help"},
};

static bool takes(const struct command *command, int id)
{
    return command->options[id] || id == OPTION_JSON || id == OPTION_QUIET || id == OPTION_HELP;
}

void command_print_help(const struct command *command)
{
    printf("Usage: ohaosim %s %s%s[OPTION]...\n\n%s.\n\nOptions:\n", command->name,
           command->operands, command->operands[0] ? " " : "", command->summary);
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option *option = &options[id];
        char usage[64];
        format_into(usage, sizeof usage, "%s%s%s %s", option->letter ? option->letter : "",
                    option->letter ? ", " : "", option->name, option->value ? option->value : "");
        if (takes(command, id))
            printf("  %-20s %s\n", usage,
                   command->option_help[id] ? command->option_help[id] : option->help);
    }
    printf("\nExamples:\n%s", command->examples);
}

/* OPTION_COUNT after a problem. */
static int find_option(const struct command *command, const char *word, size_t length,
                       struct problems *problems)
{
    struct nearest nearest = nearest_to_span(word, length);
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!takes(command, id))
            continue;
        if (span_is(word, length, options[id].name) ||
            (options[id].letter && span_is(word, length, options[id].letter)))
            return id;
        nearest_offer(&nearest, options[id].name);
    }
    problem_at(problems, NOWHERE, "%s has no option %.*s%s", command->name, (int)length, word,
               nearest_hint(&nearest));
    return OPTION_COUNT;
}

static void add_assignment(struct arguments *arguments, const char *path, const char *value)
{
    size_t size = (path ? strlen(path) + 1 : 0) + strlen(value) + 1;
    char *assignment = ARENA_NEW(&arguments->arena, char, size);
    if (assignment)
        format_into(assignment, size, "%s%s%s", path ? path : "", path ? "=" : "", value);
    list_append(&arguments->assignments, &arguments->arena, assignment);
}

/* Returns the last word that the option used. */
static char **read_option(struct arguments *arguments, const struct command *command, char **word,
                          struct problems *problems)
{
    /* A count may follow its letter at once, as in -j4. */
    bool is_joined = (*word)[1] != '-' && (*word)[2] >= '0' && (*word)[2] <= '9';
    size_t length = is_joined ? 2 : strcspn(*word, "=");
    int id = find_option(command, *word, length, problems);
    if (id == OPTION_COUNT)
        return word;
    const struct option *option = &options[id];
    const char *value = (*word)[length] ? *word + length + !is_joined : NULL;
    /* An option is never taken as a value, or "-o --json" would name a file. "-o=--json" does. */
    if (option->value && !value && word[1] && strncmp(word[1], "--", 2) != 0)
        value = *++word;
    if (!option->value != !value)
        problem_at(problems, NOWHERE, value ? "%s takes no value" : "%s needs a value",
                   option->name);
    else if (value && (id == OPTION_SET || option->path))
        add_assignment(arguments, option->path, value);
    else if (value)
        list_append(&arguments->all[id], &arguments->arena, (char *)value);
    arguments->values[id] = option->value ? value : "";
    return word;
}

int64_t arguments_count(const struct arguments *arguments, enum option_id id, int64_t min,
                        int64_t max, int64_t fallback, struct problems *problems)
{
    const char *text = arguments->values[id];
    if (!text)
        return fallback;
    char *end = NULL;
    long long count = strtoll(text, &end, 10);
    if (end != text && !*end && count >= min && count <= max)
        return count;
    problem_at(problems, NOWHERE, "%s takes a whole number from %lld to %lld, not \"%s\"",
               options[id].name, (long long)min, (long long)max, text);
    return fallback;
}

double arguments_number(const struct arguments *arguments, enum option_id id, double fallback,
                        struct problems *problems)
{
    const char *text = arguments->values[id];
    if (!text)
        return fallback;
    char *end = NULL;
    double number = strtod(text, &end);
    if (*end == '/')
        number /= strtod(end + 1, &end);
    if (end == text || *end || !(number > 0 || (number == 0 && fallback == 0)) || isinf(number))
        problem_at(problems, NOWHERE,
                   "%s takes %sa positive number, such as 0.01 or 1/60, not \"%s\"",
                   options[id].name, fallback == 0 ? "0 or " : "", text);
    return number;
}

static void read_counts(struct arguments *arguments, struct problems *problems)
{
    int id = arguments->values[OPTION_JOBS] ? OPTION_JOBS : OPTION_THREADS;
    arguments->threads =
        (int)arguments_count(arguments, id, 1, MAX_THREADS, cpus_default_threads(), problems);
    arguments->checkpoint_every =
        arguments_count(arguments, OPTION_CHECKPOINT_EVERY, 0, INT64_MAX, -1, problems);
}

static void read_fail_on(struct arguments *arguments, struct problems *problems)
{
    const char *text = arguments->values[OPTION_FAIL_ON];
    int level = text ? choice_find(severity_names, text) : SEVERITY_ERROR;
    if (level == ABSENT_CHOICE)
        problem_at(problems, NOWHERE, "--fail-on takes error, warning, note or never, not \"%s\"",
                   text);
    else
        arguments->fail_on = level;
}

static void check_operands(const struct arguments *arguments, const struct command *command,
                           struct problems *problems)
{
    if (arguments->operands.count < command->min_operands)
        problem_at(problems, NOWHERE, "%s needs %s; see `ohaosim %s --help`", command->name,
                   command->operands, command->name);
    if (arguments->operands.count > command->max_operands)
        problem_at(problems, NOWHERE, "\"%s\" is one argument too many; see `ohaosim %s --help`",
                   (const char *)arguments->operands.items[command->max_operands], command->name);
}

/* An earlier JUnit report must not pass for this call's. It is withdrawn during parsing, because a
 * command with bad usage never starts. */
static void withdraw_junit_report(const struct arguments *arguments, struct problems *problems)
{
    const char *path = arguments->values[OPTION_JUNIT];
    if (!path || arguments->values[OPTION_HELP])
        return;
    for (size_t i = 0; i < arguments->operands.count; i++)
        if (write_set_covers(path, arguments->operands.items[i]))
            return;
    junit_withdraw(path, problems);
}

bool arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                     struct problems *problems)
{
    assert(command->min_operands <= command->max_operands);
    *arguments = (struct arguments){0};
    bool options_ended = false;
    for (char **word = words; *word; word++) {
        if (options_ended || (*word)[0] != '-' || !(*word)[1])
            list_append(&arguments->operands, &arguments->arena, *word);
        else if (strcmp(*word, "--") == 0)
            options_ended = true;
        else
            word = read_option(arguments, command, word, problems);
    }
    if (arguments->arena.failed)
        return problem_of_memory(problems);
    if (arguments->values[OPTION_TICKS] && arguments->values[OPTION_DURATION])
        problem_at(problems, NOWHERE, "give --ticks or --duration, not both");
    read_counts(arguments, problems);
    read_fail_on(arguments, problems);
    if (problems->count == 0 && !arguments->values[OPTION_HELP])
        check_operands(arguments, command, problems);
    withdraw_junit_report(arguments, problems);
    return problems->count == 0;
}

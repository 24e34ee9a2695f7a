#include "sim/keys/settings.h"

#include <inttypes.h>

#include "sim/base/limits.h"
#include "sim/keys/finding.h"

const char *const integrator_names[] = {
    "verlet", "symplectic_euler", "explicit_euler", "implicit_euler",
    "rk4",    "symplectic4",      "adaptive",       NULL,
};

const struct integrator_kind integrator_kinds[] = {
    {2, "Velocity Verlet. Symplectic, and exact under uniform gravity."},
    {1, "A whole kick, then a drift, as in most game engines."},
    {1, "The textbook's first method. Oscillations gain energy at any step."},
    {1, "Backward Euler, by Newton's method. It holds any stiffness, and bleeds energy."},
    {4, "The classical Runge-Kutta method. Accurate, but its energy drifts."},
    {4, "Five Verlet steps, one of them backward. Symplectic: for long orbits."},
    {8, "DOP853, in as many steps to a tick as world.tolerance needs: for close encounters."},
};

static const char *const up_names[] = {"y", "z", NULL};

dvec3 settings_up(const struct settings *settings)
{
    return vec_axis(1 + settings->up);
}

dvec3 settings_down(const struct settings *settings, double strength)
{
    return vec_sub(vec_zero(), vec_scale(settings_up(settings), strength));
}

int64_t settings_tick_at(const struct settings *settings, double seconds)
{
    return (int64_t)scalar_clamp(round(seconds / settings->dt), -1, LIMIT_TICKS + 1.0);
}

static bool count_ticks(struct settings *settings, struct setup *setup)
{
    if (settings->ticks != ABSENT_INTEGER) {
        if (is_given(settings->duration))
            return setup_fail(setup, "duration", "give \"ticks\" or \"duration\", not both");
        return settings->ticks <= LIMIT_TICKS ||
               setup_fail(setup, "ticks", "a run is limited to %g ticks", (double)LIMIT_TICKS);
    }
    double duration = given_or(settings->duration, 5);
    settings->ticks = settings_tick_at(settings, duration);
    settings->duration = NAN;
    if (settings->ticks > LIMIT_TICKS)
        return setup_fail(setup, "duration", "%g s at a dt of %g s is over the limit of %g ticks",
                          duration, settings->dt, (double)LIMIT_TICKS);
    double end = settings_time_of(settings, settings->ticks);
    if (fabs(end - duration) > 1e-12 * duration)
        setup_note(setup, FINDING_DURATION_ROUNDED,
                   "%.10g s is not a whole number of ticks, so the run ends at %.10g s, after "
                   "%" PRId64 ".",
                   duration, end, settings->ticks);
    return true;
}

static bool prepare_settings(void *entry, struct setup *setup)
{
    struct settings *settings = entry;
    if (settings_are_flat(settings) && settings_up(settings).z != 0)
        return setup_fail(setup, "up", "a 2D world lies in the XY plane, so up cannot be z");
    if (settings->dimensions != 2 && settings->dimensions != 3)
        return setup_fail(setup, "dimensions", "\"dimensions\" must be 2 or 3");
    settings->gravity_is_default = !is_given(settings->gravity.x);
    if (settings->gravity_is_default)
        settings->gravity = settings_down(settings, STANDARD_GRAVITY);
    return count_ticks(settings, setup);
}

static bool prepare_solver(void *entry, struct setup *setup)
{
    enum { MAX = 10000 };
    const struct solver_settings *solver = entry;
    if (solver->accuracy >= 1)
        return setup_fail(setup, "accuracy", "\"accuracy\" is a share of a shape's size, below 1");
    const char *key = solver->substeps > MAX     ? "substeps"
                      : solver->iterations > MAX ? "iterations"
                                                 : NULL;
    return !key || setup_fail(setup, key, "\"%s\" is limited to %d", key, MAX);
}

static const struct key_table solver_table = {
    .name = "solver",
    .summary = "How closely contacts and joints are held to the rigid answer.",
    .example = "{accuracy: 0.01}",
    .size = sizeof(struct solver_settings),
    .prepare = prepare_solver,
    .keys =
        (const struct key[]){
            {KEY(KEY_NUMBER, struct solver_settings, accuracy), .maximum = 1,
             .range = RANGE_POSITIVE, .fallback = 1e-3,
             .help = "The most overlap, joint gap or slip of a stuck contact, as a share of the "
                     "smaller shape's size; ten times that while an impact passes"},
            {KEY(KEY_INTEGER, struct solver_settings, substeps), .range = RANGE_POSITIVE,
             .absent = "1, or 8 for soft bodies",
             .help =
                 "Steps to a tick, each with forces of its own. An island cuts them further as "
                 "its error needs. For soft bodies it is the least number of their own sub-steps"},
            {KEY(KEY_INTEGER, struct solver_settings, iterations), .range = RANGE_POSITIVE,
             .fallback = 1, .help = "Gauss-Seidel passes in each stage of a sub-step"},
            {KEY(KEY_NUMBER, struct solver_settings, tolerance), .range = RANGE_POSITIVE,
             .fallback = 1e-8,
             .help = "For the direct method: the error in a velocity, as a share of what the "
                     "forces give in a step"},
            {0},
        },
};

static const struct key settings_keys[] = {
    {KEY(KEY_CHOICE, struct settings, up), .choices = up_names,
     .help = "The axis that default gravity, normals and axes follow"},
    {KEY(KEY_VECTOR, struct settings, gravity), .unit = "m/s^2",
     .absent = "9.81 down, or a preset's", .help = "Uniform gravity; source gravity"},
    {KEY(KEY_NUMBER, struct settings, dt), .unit = "s", .range = RANGE_POSITIVE,
     .fallback = 1.0 / 240, .help = "One tick"},
    {KEY(KEY_INTEGER, struct settings, ticks), .range = RANGE_NOT_NEGATIVE,
     .absent = "duration / dt", .help = "The length of the run, in place of duration"},
    {KEY(KEY_NUMBER, struct settings, duration), .unit = "s", .range = RANGE_NOT_NEGATIVE,
     .absent = "5", .help = "The length of the run, rounded to the nearest tick"},
    {KEY(KEY_CHOICE, struct settings, integrator), .choices = integrator_names,
     .help = "The method that steps the bodies"},
    {KEY(KEY_NUMBER, struct settings, tolerance), .range = RANGE_POSITIVE, .fallback = 1e-12,
     .help = "The relative error that the adaptive integrator allows in each of its steps"},
    {KEY(KEY_INTEGER, struct settings, dimensions), .minimum = 2, .maximum = 3, .fallback = 3,
     .help = "2 keeps all motion in the XY plane, and lets vectors have two components"},
    {KEY(KEY_INTEGER, struct settings, seed),
     .help = "Chooses every uniform(), normal() and random orientation"},
    {KEY(KEY_GROUP, struct settings, solver), .table = &solver_table,
     .help = "The accuracy of contacts and joints"},
    {KEY(KEY_BOOL, struct settings, sleep),
     .help = "Stop each island that has been still for half a second; source sleep"},
    {KEY(KEY_GROUP, struct settings, combine), .table = &combine_table,
     .help = "How two surfaces' coefficients are mixed"},
    {0},
};

const struct key_table settings_table = {
    .name = "world",
    .summary = "Gravity, the clock and the integrator.",
    .example = "{gravity: [0, 0, 0], dt: 1/1000, duration: 10, integrator: rk4}",
    .size = sizeof(struct settings),
    .keys = settings_keys,
    .prepare = prepare_settings,
};

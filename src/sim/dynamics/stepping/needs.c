#include "sim/dynamics/stepping/needs.h"

#include <string.h>

#include "sim/dynamics/integrators/integrator.h"
#include "sim/dynamics/motors.h"
#include "sim/dynamics/stepping/systems.h"
#include "sim/dynamics/stepping/vibration.h"

/* Sudden forces are bounded in every tick, which is cheap. All are looked at closely when that
 * bound has grown so, and every so many ticks, when the need may fall to this share. */
enum { TICKS_BETWEEN_LOOKS = 16 };
static const double growth = 1.25, fading = 0.95;

/* Steps a second. Verlet's energy swings by (w h)^2 / 4, and its phase errs by (w h)^2 / 24 of
 * itself. So this keeps the first to four times the accuracy, and the second to less than it. A
 * damper's work errs as much, by (c h)^2 / 4. Each
 * bounce keeps about one such swing for good, so a system that bounces gets a quarter of the step.
 */
static double rate_for(const struct stepper *stepper, uint32_t system, struct rates rates)
{
    double root = sqrt(stepper->model->settings.solver.accuracy);
    double radians = stepper->stepping->marks[system] & SYSTEM_BOUNCES ? root : 4 * root;
    return scalar_max(sqrt(rates.of[STIFFNESS]) / scalar_min(radians, 1),
                      rates.of[DAMPING] / scalar_min(4 * root, 0.5));
}

static bool any_derivative(const struct stepper *stepper, enum which_forces which)
{
    for (size_t entry = 0; entry < stepper->accumulator.count; entry++)
        if (accumulator_has_derivative(&stepper->accumulator.outputs[entry], which))
            return true;
    return false;
}

bool needs_apply(const struct stepper *stepper)
{
    return (stepper->soft ||
            integrator_of(&stepper->model->settings) != &implicit_euler_integrator) &&
           (any_derivative(stepper, ALL_FORCES) || motors_have_feedback(stepper));
}

enum attention { IGNORED, WATCHED, EXAMINED };

struct look {
    struct stepper *stepper;
    struct interval interval;
    uint8_t *attention;      /* by system */
    struct step_need *found; /* by system */
    struct kinematics ahead; /* where the present velocities lead */
    bool factored;
};

static bool find_ahead(struct look *look)
{
    struct stepper *stepper = look->stepper;
    struct kinematics *ahead = &look->ahead;
    if (ahead->values)
        return true;
    kinematics_allocate(ahead, &stepper->scratch, stepper->model->body_count);
    if (!ahead->values)
        return false;
    kinematics_copy(ahead, &stepper->state.bodies);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        struct spatial move =
            spatial_scale(stepper_mid_velocity(stepper, body), look->interval.length);
        ahead->position[body] = vec_add(ahead->position[body], move.linear);
        if (!vec_is_zero(move.angular))
            ahead->orientation[body] = quat_turn(ahead->orientation[body], move.angular);
    }
    return true;
}

/* Raises what has been found to the needs at the interval's start or end. */
static void raise_needs(struct look *look, enum attention attention, bool at_end)
{
    struct stepper *stepper = look->stepper;
    struct accumulator accumulator = stepper->accumulator;
    if (at_end) {
        accumulator.view.bodies = &look->ahead;
        accumulator.view.time = look->interval.end;
    }
    accumulator_differentiate(&accumulator, &stepper->jacobian,
                              attention == EXAMINED ? ALL_FORCES : SUDDEN_FORCES);
    modes_weigh(stepper);
    const struct rates *bounds = modes_bound(stepper), *estimates = NULL;
    for (uint32_t system = 0; bounds && system < stepper->model->rigid_count; system++) {
        if (look->attention[system] != attention)
            continue;
        double bound = rate_for(stepper, system, bounds[system]), rate = bound;
        if (attention == EXAMINED && 2 * bound * needs_longest_step(stepper) > 1) {
            if (!look->factored)
                projection_factor(&stepper->stepping->projection, stepper);
            look->factored = true;
            estimates = estimates ? estimates : modes_estimate(stepper);
            if (!estimates)
                return;
            rate = rate_for(stepper, system, estimates[system]);
        }
        struct step_need *found = &look->found[system];
        *found = (struct step_need){scalar_max(found->rate, rate), scalar_max(found->bound, bound)};
    }
}

/* A force that vibrates is followed as closely as a mode of that frequency. */
static void follow_vibrations(struct look *look)
{
    struct stepper *stepper = look->stepper;
    const double *rates = vibration_rates(stepper, look->interval);
    for (uint32_t system = 0; rates && system < stepper->model->rigid_count; system++) {
        if (look->attention[system] != EXAMINED)
            continue;
        struct rates mode = {{[STIFFNESS] = scalar_square(rates[system])}};
        look->found[system].rate =
            scalar_max(look->found[system].rate, rate_for(stepper, system, mode));
    }
}

/* A speed that is extrapolated errs by about twice as much as a damper of the same rate. */
static void follow_motors(struct look *look)
{
    struct stepper *stepper = look->stepper;
    for (uint32_t i = 0; stepper->model->joint_index.any_motor && i < stepper->model->joints.count;
         i++) {
        const struct joint *joint = stepper->state.joints[i];
        if (!motor_reads_state(joint) || !joint_is_solved(stepper, i))
            continue;
        uint32_t system =
            stepper->stepping->system[stepper_can_push(stepper, joint->a) ? joint->a : joint->b];
        struct rates mode = {{[DAMPING] = 2 * motor_gain(stepper, i)}};
        look->found[system].rate =
            scalar_max(look->found[system].rate, rate_for(stepper, system, mode));
    }
}

/* The other bodies wait, so that no law is differentiated for them. A spring that is slack now may
 * be taut at the end. */
static void attend(struct look *look, enum attention attention)
{
    struct stepper *stepper = look->stepper;
    const struct model *model = stepper->model;
    if (!memchr(look->attention, (int)attention, model->rigid_count) || !find_ahead(look))
        return;
    uint8_t *status = arena_copy(&stepper->scratch, stepper->state.status, model->body_count, 1);
    if (!status)
        return;
    for (uint32_t body = 0; body < model->body_count; body++)
        if (stepper_can_push(stepper, body) &&
            (body >= model->rigid_count ||
             look->attention[stepper->stepping->system[body]] != attention))
            stepper->state.status[body] = STATUS_WAITING;
    raise_needs(look, attention, true);
    if (attention == EXAMINED) {
        raise_needs(look, attention, false);
        follow_vibrations(look);
        follow_motors(look);
    }
    memcpy(stepper->state.status, status, model->body_count);
}

/* The marks of the systems whose steps depend on their needs. */
static unsigned marks_in_play(const struct stepper *stepper)
{
    const struct integrator *integrator = integrator_of(&stepper->model->settings);
    if (stepper->soft || integrator == &adaptive_integrator)
        return SYSTEM_HELD | (stepper->soft ? SYSTEM_NEAR | SYSTEM_ENGAGED : 0);
    return SYSTEM_HELD | SYSTEM_ENGAGED | (integrator->takes_constraints ? SYSTEM_NEAR : 0);
}

/* Gives each system's least body the most that any of its bodies remembers. */
static void choose_attention(const struct look *look, bool all_due)
{
    const struct stepper *stepper = look->stepper;
    const struct stepping *stepping = stepper->stepping;
    unsigned in_play = marks_in_play(stepper);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        uint32_t system = stepping->system[body];
        struct step_need *need = &stepping->needs[body], *shared = &stepping->needs[system];
        if (stepper->state.status[body] == STATUS_WAITING)
            continue;
        if (!(stepping->marks[system] & in_play)) {
            *need = (struct step_need){0};
            stepping->engaged[body] = false;
            continue;
        }
        bool due = all_due || need->bound == 0 || look->attention[system] == EXAMINED;
        look->attention[system] = due ? EXAMINED : WATCHED;
        shared->rate = scalar_max(shared->rate, need->rate);
    }
}

void needs_look(struct stepper *stepper, struct interval interval, bool fades)
{
    struct stepping *stepping = stepper->stepping;
    uint32_t count = stepper->model->body_count;
    arena_reset(&stepper->scratch);
    struct look look = {stepper, interval, ARENA_NEW(&stepper->scratch, uint8_t, count),
                        ARENA_NEW(&stepper->scratch, struct step_need, count)};
    if (stepper->scratch.failed)
        return;
    bool periodic = fades && stepper->state.tick % TICKS_BETWEEN_LOOKS == 0;
    choose_attention(&look, periodic || (fades && stepping->forces_changed));
    if (any_derivative(stepper, SUDDEN_FORCES))
        attend(&look, WATCHED);
    for (uint32_t system = 0; system < stepper->model->rigid_count; system++) {
        double bound = look.found[system].bound;
        if (bound > growth * stepping->needs[system].bound &&
            bound * needs_longest_step(stepper) > 1)
            look.attention[system] = EXAMINED;
        look.found[system] =
            (struct step_need){stepping->needs[system].rate * (periodic ? fading : 1), DBL_MIN};
    }
    attend(&look, EXAMINED);
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        uint32_t system = stepping->system[body];
        if (look.attention[system] != IGNORED)
            stepping->needs[body] =
                look.attention[system] == EXAMINED ? look.found[system] : stepping->needs[system];
    }
}

int64_t needs_of_all(struct stepper *stepper)
{
    struct stepping *stepping = stepper->stepping;
    if (!needs_apply(stepper))
        return 1;
    systems_find(stepper);
    needs_look(stepper, stepper_interval(stepper), true);
    double rate = 0;
    for (uint32_t body = 0; body < stepper->model->rigid_count; body++) {
        stepping->engaged[body] |= stepping->marks[stepping->system[body]] & SYSTEM_HELD;
        rate = scalar_max(rate, stepping->needs[body].rate);
    }
    return INT64_C(1) << needs_halvings(rate, stepper->model->settings.dt);
}

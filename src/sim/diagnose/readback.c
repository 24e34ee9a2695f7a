/* Checks the recorded velocities against the displacements over a tick. */
#include "sim/diagnose/detectors.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/dynamics/kick.h"
#include "sim/dynamics/soft/solver.h"
#include "sim/dynamics/stepping/stepping.h"

/* A mean speed may exceed the speeds at both ends of a tick by this factor, and by this many kicks.
 */
static const double max_excess = 1.05, max_kicks = 4;

static void check(struct diagnosis *diagnosis, uint32_t body, double mean, double recorded,
                  double kick, const char *unit)
{
    struct stepper *stepper = diagnosis->stepper;
    struct finding *finding = &diagnosis->findings[FINDING_INCONSISTENT_VELOCITY];
    if (!(mean > max_excess * recorded + max_kicks * kick))
        return;
    finding_name(&finding->bodies, body);
    if (!finding_raise(finding, stepper->state.tick))
        return;
    finding->measured[0] = (struct figure){"speed", mean};
    finding->measured[1] = (struct figure){"recorded", recorded};
    FINDING_SAY(finding->message,
                "In the tick up to t = %.6g s, \"%s\" moved at %.4g %s, but is recorded at no more "
                "than %.4g %s.",
                stepper_time(stepper), model_body(stepper->model, body)->name, mean, unit, recorded,
                unit);
}

static double max_length(dvec3 a, dvec3 b)
{
    return sqrt(scalar_max(vec_length_squared(a), vec_length_squared(b)));
}

static void check_body(struct diagnosis *diagnosis, uint32_t body, const struct kinematics *from,
                       const struct kinematics *to)
{
    struct stepper *stepper = diagnosis->stepper;
    double dt = stepper->model->settings.dt,
           seconds = dt * stepper->model->dynamics[body].time_scale;
    struct spatial kick = kick_of_body(stepper, body, dt);
    double rounding = 4 * DBL_EPSILON / seconds;
    check(diagnosis, body, vec_length(vec_sub(to->position[body], from->position[body])) / seconds,
          max_length(from->velocity[body], to->velocity[body]),
          vec_norm1(kick.linear) + rounding * vec_norm1(to->position[body]), "m/s");
    /* The chord of the turn, which is less than its angle. */
    dquat rotation = quat_mul(to->orientation[body], quat_conjugate(from->orientation[body]));
    check(diagnosis, body, 2 * vec_length(quat_vector(rotation)) / seconds,
          max_length(from->angular_velocity[body], to->angular_velocity[body]),
          vec_norm1(kick.angular) + rounding, "rad/s");
}

/* The test is valid only for a tick that was one smooth step. */
void detect_inconsistent_velocity(struct diagnosis *diagnosis)
{
    struct stepper *stepper = diagnosis->stepper;
    const struct model *model = stepper->model;
    if (diagnosis->findings[FINDING_INCONSISTENT_VELOCITY].count ||
        integrator_of(&model->settings) == &adaptive_integrator || model->joint_index.any_balanced)
        return;
    struct kinematics spares[2];
    arena_reset(&stepper->scratch);
    const struct kinematics *from = kinematics_read_back(stepper->model, &stepper->before.bodies,
                                                         &spares[0], &stepper->scratch);
    const struct kinematics *to =
        kinematics_read_back(stepper->model, &stepper->state.bodies, &spares[1], &stepper->scratch);
    for (uint32_t body = 0; body < model->rigid_count; body++)
        if (stepper_can_push(stepper, body) && !soft_has_pushed(stepper, body) &&
            stepping_took_one_step(stepper, body) &&
            (!stepper->constraints.possible ||
             stepper->constraints.islands.island[body] == NO_INDEX))
            check_body(diagnosis, body, from, to);
}

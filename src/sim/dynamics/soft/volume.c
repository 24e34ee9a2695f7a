/* preserve_volume: a pressure, which is a force of the bulk modulus or else one rigid row. */
#include <assert.h>

#include "sim/dynamics/soft/substep.h"

/* An exact volume other than the initial one is reached in this time, along a smoothstep. */
static const double inflation_seconds = 0.25;

double volume_find_gradients(const struct soft_solver *solver, const struct soft_instance *instance)
{
    const struct soft_body *soft = instance->soft;
    const union padded_vec *position = solver->particles.position + instance->first;
    union padded_vec *gradients = solver->gradients + instance->first;
    for (uint32_t i = 0; i < soft->count; i++)
        gradients[i].at = vec_zero();
    for (uint32_t i = 0; i < soft->enclosing_count; i++) {
        const struct soft_element *element = &soft->elements[i];
        dvec3 origin = position[element->corners[0]].at;
        dvec3 other =
            element->count == 2 ? vec_axis(2) : vec_sub(position[element->corners[2]].at, origin);
        dvec3 outward = vec_cross(vec_sub(position[element->corners[1]].at, origin), other);
        for (uint32_t corner = 0; corner < element->count; corner++) {
            dvec3 *gradient = &gradients[element->corners[corner]].at;
            *gradient = vec_add_scaled(*gradient, outward, element->count == 2 ? 1.0 / 2 : 1.0 / 6);
        }
    }
    /* The volume is homogeneous of degree d in the positions, so V = sum(x . grad V) / d by Euler's
     * theorem. */
    double sum = 0;
    for (uint32_t i = 0; i < soft->count; i++)
        sum += vec_dot(gradients[i].at, vec_sub(position[i].at, position[0].at));
    return sum / soft->elements[0].count;
}

double volume_add_forces(const struct soft_solver *solver, const struct soft_instance *instance)
{
    const struct volume_rule *rule = instance->soft->preserve_volume;
    if (!has_elastic_volume(instance->soft) || instance->layout->burst)
        return 0;
    double excess = volume_find_gradients(solver, instance) - rule->target;
    double pressure = -instance->softening * rule->stiffness * excess / rule->target;
    union padded_vec *force = solver->particles.forces[ELASTIC_FORCE];
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
        force[i].at = vec_add_scaled(force[i].at, solver->gradients[i].at, pressure);
    return -pressure * excess / 2;
}

/* The exact volume, `later` sub-steps from now. */
static double target_volume(const struct soft_solver *solver, const struct soft_instance *instance,
                            int later)
{
    const struct volume_rule *rule = instance->soft->preserve_volume;
    double time = instance->memory.age +
                  (solver->stage + later) * solver->timing.h * instance->soft->body.time_scale;
    if (time >= inflation_seconds)
        return rule->target;
    double fraction = time / inflation_seconds;
    return instance->memory.initial_volume + (rule->target - instance->memory.initial_volume) *
                                                 fraction * fraction * (3 - 2 * fraction);
}

static double inflation_rate(const struct soft_solver *solver, const struct soft_instance *instance)
{
    return (target_volume(solver, instance, 1) - target_volume(solver, instance, 0)) /
           solver->timing.h;
}

void volume_prepare(struct soft_solver *solver, struct soft_instance *instance)
{
    assert(instance->soft->preserve_volume && instance->soft->enclosing_count > 0);
    double volume = volume_find_gradients(solver, instance);
    if (instance->memory.age == 0 && solver->stage == 0)
        instance->memory.initial_volume = volume;
    instance->volume_error = volume - target_volume(solver, instance, 0);
    instance->volume_mobility = instance->volume_impulse = 0;
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
        instance->volume_mobility +=
            solver->particles.mobility[i] * vec_length_squared(solver->gradients[i].at);
    if (solver->stage == solver->substeps)
        soft_error_raise(&solver->errors.rows,
                         fabs(instance->volume_error) / target_volume(solver, instance, 0),
                         instance->soft->first, NO_INDEX);
}

void volume_solve(const struct soft_solver *solver, struct soft_instance *instance)
{
    double mobility = instance->volume_mobility;
    if (!(mobility > 0))
        return;
    uint32_t end = instance->first + instance->soft->count;
    double rate = -inflation_rate(solver, instance);
    for (uint32_t i = instance->first; i < end; i++)
        rate += vec_dot(solver->gradients[i].at, *particle_velocity(solver, i));
    double impulse =
        -(rate + instance->volume_error * solver->timing.weight / solver->timing.h) / mobility;
    instance->volume_impulse += impulse;
    for (uint32_t i = instance->first; i < end; i++)
        particle_push(solver, i, solver->gradients[i].at, impulse);
}

/* While it is pumped up, the pressure's work is supplied. */
void volume_credit(const struct soft_solver *solver, struct soft_instance *instance)
{
    if (inflation_rate(solver, instance) == 0)
        return;
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
        instance->driven_work +=
            instance->volume_impulse *
            vec_dot(solver->gradients[i].at, particle_mid_velocity(solver, i)) /
            instance->soft->body.time_scale;
}

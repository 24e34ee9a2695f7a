/* preserve_volume: one row for each body, whose impulse is a pressure. */
#include <assert.h>

#include "sim/dynamics/soft/substep.h"

/* An exact volume other than the initial one is reached in this time, along a smoothstep. */
static const double inflation_seconds = 0.25;

/* Sets the gradient of the volume at each particle, and returns the volume. */
static double find_gradients(const struct soft_solver *solver, const struct soft_instance *instance)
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

/* The target volume, `later` sub-steps from now. */
static double target_volume(const struct soft_solver *solver, const struct soft_instance *instance,
                            int later)
{
    const struct volume_rule *rule = instance->soft->preserve_volume;
    double time = instance->memory.age + (solver->stage + later) * solver->timing.h;
    if (is_given(rule->stiffness) || time >= inflation_seconds)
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

/* The dimensionless stiffness: (bulk modulus / target volume) h^2, times the row's mobility. */
static double stiffness_of(const struct soft_solver *solver, const struct soft_instance *instance)
{
    const struct volume_rule *rule = instance->soft->preserve_volume;
    return scalar_min(RIGID_STIFFNESS, given_or(rule->stiffness, INFINITY) / rule->target *
                                           instance->volume_mobility *
                                           scalar_square(solver->timing.h));
}

void volume_prepare(struct soft_solver *solver, struct soft_instance *instance)
{
    assert(instance->soft->preserve_volume && instance->soft->enclosing_count > 0);
    double volume = find_gradients(solver, instance);
    if (instance->memory.age == 0 && solver->stage == 0)
        instance->memory.initial_volume = volume;
    instance->volume_error = volume - target_volume(solver, instance, 0);
    instance->volume_mobility = instance->volume_impulse = 0;
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
        instance->volume_mobility +=
            solver->particles.mobility[i] * vec_length_squared(solver->gradients[i].at);
    const struct volume_rule *rule = instance->soft->preserve_volume;
    if (is_given(rule->stiffness) && instance->volume_mobility > 0)
        instance->energy.potential += stiffness_of(solver, instance) / instance->volume_mobility *
                                      scalar_square(instance->volume_error / solver->timing.h) / 2;
}

void volume_solve(struct soft_solver *solver, struct soft_instance *instance)
{
    double mobility = instance->volume_mobility;
    if (!(mobility > 0))
        return;
    uint32_t end = instance->first + instance->soft->count;
    double rate = -inflation_rate(solver, instance);
    for (uint32_t i = instance->first; i < end; i++)
        rate += vec_dot(solver->gradients[i].at, *particle_velocity(solver, i));
    double stiffness = stiffness_of(solver, instance), gain = stiffness * scalar_min(stiffness, 1);
    double bias = stiffness * instance->volume_error * solver->timing.weight / solver->timing.h;
    double impulse = (-(bias + gain * rate) / mobility - instance->volume_impulse) / (1 + gain);
    instance->volume_impulse += impulse;
    for (uint32_t i = instance->first; i < end; i++)
        particle_push(solver, i, solver->gradients[i].at, impulse);
}

void volume_credit(struct soft_solver *solver, const struct soft_instance *instance)
{
    solver->booked.driven_work += instance->volume_impulse * inflation_rate(solver, instance);
}

/* preserve_volume: one row for each body, whose impulse is a pressure. */
#include "sim/dynamics/soft/substep.h"

/* An exact volume that is not the initial one is pumped up to it in this time. */
static const double pumping_seconds = 0.25;

/* Sets the slope of the volume at each particle, and returns the volume. */
static double find_slopes(const struct soft_solver *solver, const struct soft_member *member)
{
    const struct soft_body *soft = member->soft;
    const union node *position = solver->particles.position + member->first;
    union node *slopes = solver->slopes + member->first;
    for (uint32_t i = 0; i < soft->count; i++)
        slopes[i].at = vec_zero();
    for (uint32_t i = 0; i < soft->enclosing_count; i++) {
        const struct soft_element *element = &soft->elements[i];
        dvec3 origin = position[element->corners[0]].at;
        dvec3 other =
            element->count == 2 ? vec_axis(2) : vec_sub(position[element->corners[2]].at, origin);
        dvec3 outward = vec_cross(vec_sub(position[element->corners[1]].at, origin), other);
        for (uint32_t corner = 0; corner < element->count; corner++) {
            dvec3 *slope = &slopes[element->corners[corner]].at;
            *slope = vec_add_scaled(*slope, outward, element->count == 2 ? 1.0 / 2 : 1.0 / 6);
        }
    }
    /* By Euler's theorem on homogeneous functions. */
    double sum = 0;
    for (uint32_t i = 0; i < soft->count; i++)
        sum += vec_dot(slopes[i].at, vec_sub(position[i].at, position[0].at));
    return sum / soft->elements[0].count;
}

/* The volume that an exact rule asks for, this many sub-steps from now. */
static double aim_of(const struct soft_solver *solver, const struct soft_member *member, int later)
{
    const struct volume_rule *rule = member->soft->preserve_volume;
    double time = member->memory.age + (solver->stage + later) * solver->beat.h;
    if (is_given(rule->stiffness) || time >= pumping_seconds)
        return rule->target;
    double share = time / pumping_seconds;
    return member->memory.first_volume +
           (rule->target - member->memory.first_volume) * share * share * (3 - 2 * share);
}

static double pumping_rate(const struct soft_solver *solver, const struct soft_member *member)
{
    return (aim_of(solver, member, 1) - aim_of(solver, member, 0)) / solver->beat.h;
}

/* Times h^2 and the row's mobility. */
static double stiffness_of(const struct soft_solver *solver, const struct soft_member *member)
{
    const struct volume_rule *rule = member->soft->preserve_volume;
    return scalar_min(RIGID, given_or(rule->stiffness, INFINITY) / rule->target *
                                 member->volume_mobility * scalar_square(solver->beat.h));
}

void volume_prepare(struct soft_solver *solver, struct soft_member *member)
{
    double volume = find_slopes(solver, member);
    if (member->memory.age == 0 && solver->stage == 0)
        member->memory.first_volume = volume;
    member->volume_error = volume - aim_of(solver, member, 0);
    member->volume_mobility = member->volume_push = 0;
    for (uint32_t i = member->first; i < member->first + member->soft->count; i++)
        member->volume_mobility +=
            solver->particles.mobility[i] * vec_length_squared(solver->slopes[i].at);
    const struct volume_rule *rule = member->soft->preserve_volume;
    if (is_given(rule->stiffness) && member->volume_mobility > 0)
        member->energy.held += stiffness_of(solver, member) / member->volume_mobility *
                               scalar_square(member->volume_error / solver->beat.h) / 2;
}

void volume_solve(struct soft_solver *solver, struct soft_member *member)
{
    double mobility = member->volume_mobility;
    if (!(mobility > 0))
        return;
    uint32_t end = member->first + member->soft->count;
    double rate = -pumping_rate(solver, member);
    for (uint32_t i = member->first; i < end; i++)
        rate += vec_dot(solver->slopes[i].at, *particle_velocity(solver, i));
    double stiffness = stiffness_of(solver, member), give = stiffness * scalar_min(stiffness, 1);
    double wanted = stiffness * member->volume_error * solver->beat.weight / solver->beat.h;
    double push = (-(wanted + give * rate) / mobility - member->volume_push) / (1 + give);
    member->volume_push += push;
    for (uint32_t i = member->first; i < end; i++)
        particle_push(solver, i, solver->slopes[i].at, push);
}

void volume_credit(struct soft_solver *solver, const struct soft_member *member)
{
    solver->booked.driven_work += member->volume_push * pumping_rate(solver, member);
}

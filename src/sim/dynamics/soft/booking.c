/* Gives the real particles what the sub-steps found, and books it.
 *
 * Dampers, tears, contacts and impacts may dissipate energy, and are booked as doing so. Whatever
 * else a body's internal work gains or loses is the method's error, and stays in the residual. */
#include "sim/dynamics/soft/substep.h"

/* For this many ticks after a body is touched or struck, what its rigid parts lose belongs to that
 * impact. */
static const double impact_ticks = 10;

/* Sets a particle's velocity, and adds the impulse to an account. Its work is the gain in kinetic
 * energy over this stage and the half kick before it, less that kick's own, which is booked at the
 * particle's mean velocity over the step. */
static inline __attribute__((always_inline)) void
deliver(struct stepper *stepper, uint32_t body, dvec3 wanted, dvec3 mean, struct account *account)
{
    dvec3 *velocity = &stepper->state.bodies.velocity[body], kick = stepper->kick[body].linear;
    dvec3 before = vec_sub(*velocity, kick);
    double mass = stepper->model->dynamics[body].mass;
    account->work += mass * (vec_dot(vec_sub(wanted, before), vec_midpoint(wanted, before)) -
                             vec_dot(kick, mean));
    account_add(account, stepper->state.bodies.position[body],
                vec_scale(vec_sub(wanted, *velocity), mass), vec_zero());
    *velocity = wanted;
}

void particles_position_stage(struct soft_solver *solver)
{
    struct stepper *stepper = solver->stepper;
    const struct kinematics *bodies = &stepper->state.bodies;
    EACH_INSTANCE(instance, solver) {
        double per_second =
            1 / (stepper->constraints.step.length * instance->soft->body.time_scale);
        struct account received = {0};
        for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++) {
            uint32_t body = particle_body(solver, i);
            if (solver->particles.mobility[i] == 0)
                continue;
            dvec3 mean = vec_scale(vec_sub(particle_position(solver, i), bodies->position[body]),
                                   per_second);
            deliver(stepper, body, mean, mean, &received);
            stepper->base[body].linear = mean;
        }
        instance->received = received;
    }
}

/* The parts of what one body received in the velocity stage that are not its own doing. */
struct final_kick {
    struct account drag; /* takes back the change in linear_damping, which the sub-steps applied */
    double force_work;   /* owed to the change in the other forces during the step */
};

/* A particle ends with the sub-steps' velocity, plus what the second half kick gave it beyond the
 * first. */
static struct final_kick set_final_velocities(struct soft_solver *solver,
                                              struct soft_instance *instance)
{
    struct stepper *stepper = solver->stepper;
    const struct soft_particles *particles = &solver->particles;
    double half = stepper->constraints.step.length / 2, drag = instance->soft->body.linear_damping,
           per_scale = 1 / instance->soft->body.time_scale;
    struct final_kick final = {0};
    struct account received = instance->received;
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++) {
        if (particles->mobility[i] == 0)
            continue;
        uint32_t body = particle_body(solver, i);
        dvec3 mean = stepper->base[body].linear,
              end = vec_scale(particles->velocity[i].at, per_scale);
        dvec3 excess = vec_add_scaled(stepper->kick[body].linear, particles->acceleration[i].at,
                                      -half * per_scale);
        if (drag != 0) {
            dvec3 change = vec_scale(vec_sub(particles->velocity[i].at, particles->initial[i].at),
                                     drag * half);
            dvec3 impulse = vec_scale(change, particles->mass[i]);
            final.drag.work += vec_dot(impulse, mean);
            account_add(&final.drag, stepper->state.bodies.position[body], impulse, vec_zero());
            excess = vec_add(excess, change);
        }
        final.force_work +=
            particles->mass[i] * vec_dot(excess, vec_add_scaled(vec_sub(end, mean), excess, 0.5));
        deliver(stepper, body, vec_add(end, excess), mean, &received);
    }
    instance->received = received;
    return final;
}

static struct account drag_of_substeps(const struct soft_solver *solver,
                                       const struct soft_instance *instance)
{
    struct account drag = {0};
    for (uint32_t i = instance->layout->runs.first; i < instance->layout->runs.end; i++) {
        const struct particle_run *run = &solver->layout.runs.items[i];
        drag.work += run->work[DRAG_FORCE];
        drag.impulse = vec_add_scaled(drag.impulse, run->drag_impulse, run->time_scale);
        drag.angular_impulse =
            vec_add_scaled(drag.angular_impulse, run->drag_moment, run->time_scale);
    }
    return drag;
}

/* Whatever no other source delivered came from the body's internal forces. Those have no net
 * impulse, except from its pins. Returns their work. */
static double book_sources(struct soft_solver *solver, struct soft_instance *instance,
                           const struct final_kick *final)
{
    struct ledger *ledger = &solver->stepper->state.ledger;
    struct account drag = drag_of_substeps(solver, instance), remainder = instance->received;
    account_merge(&drag, &final->drag);
    account_add_scaled(&remainder, &instance->outside, -1);
    account_add_scaled(&remainder, &drag, -1);
    solver->booked.work += instance->received.work - drag.work;
    ledger_post_supply(ledger, SOURCE_DAMPING, &drag, 1);

    double work = remainder.work;
    instance->own.work += work;
    remainder.work = 0;
    ledger_post(ledger, instance->soft->source, &instance->own, 1);
    ledger_post(ledger,
                instance->anchored ? solver->stepper->model->pin_source : instance->soft->source,
                &remainder, 1);
    ledger->gross_impulse += vec_norm1(instance->received.impulse);
    return work;
}

/* What the body's rigid parts have stored in the step. An event may have stretched them before it.
 */
static double stored_work(struct soft_solver *solver, const struct soft_instance *instance)
{
    const struct soft_energy *start = &instance->energy[0], *end = &instance->energy[1],
                             *last = &instance->memory.energy;
    bool after_event = solver->stepper->constraints.velocity_reset;
    if (after_event)
        solver->stepper->state.ledger.supplied_energy += start->links - last->links;
    return (end->links - (after_event ? start : last)->links) +
           (end->stiff_chains - start->stiff_chains) + (end->rigid_chains - last->rigid_chains);
}

/* The part of a loss that belongs to an impact: all of it at first, and later up to the energy of
 * the vibration that the impact left in the rigid parts. */
static double impact_loss(struct soft_instance *instance, double loss)
{
    struct soft_memory *memory = &instance->memory;
    if (memory->undisturbed < impact_ticks) {
        memory->vibration =
            scalar_max(memory->vibration - scalar_max(loss, 0),
                       2 * (instance->energy[1].links + instance->energy[1].rigid_chains));
        return loss;
    }
    loss = scalar_clamp(loss, 0, memory->vibration);
    memory->vibration -= loss;
    return loss;
}

/* Of the body's internal work, the part that is no dissipation: what went into stored energy, and
 * the method's error. The rigid rows of a chain are exact, so a sudden loss in them is an impact,
 * as when a rope snaps taut. */
static double undissipated_work(struct soft_solver *solver, struct soft_instance *instance,
                                double work)
{
    const struct stepper *stepper = solver->stepper;
    struct soft_memory *memory = &instance->memory;
    double elastic = instance_work(solver, instance, ELASTIC_FORCE),
           stored = stored_work(solver, instance);
    double loss = elastic + instance_work(solver, instance, VISCOUS_FORCE) - work - stored;
    bool driven = memory->links.event_gap > 0;
    if (driven) {
        instance->driven_work -= loss;
        loss = 0;
    }
    double set_aside = links_keep_step(solver, instance, loss);
    bool snapped = !has_links(instance->layout) &&
                   loss > stepper->model->settings.solver.accuracy * solver->errors.kinetic;
    memory->undisturbed =
        instance->touched || snapped || driven || stepper->constraints.velocity_reset
            ? 0
            : memory->undisturbed + stepper->constraints.step.length / stepper->model->settings.dt;
    return elastic + instance->torn_energy - stored - loss +
           impact_loss(instance, loss - set_aside);
}

/* Contacts that give under a load return that work when it is lifted. */
static void book_dissipation(struct soft_solver *solver, double work)
{
    double stored = scalar_clamp(solver->stored - work, 0, solver->booked.max_stored);
    ledger_post_dissipation(&solver->stepper->state.ledger, work + (stored - solver->stored));
    solver->stored = stored;
}

void particles_velocity_stage(struct soft_solver *solver)
{
    struct stepper *stepper = solver->stepper;
    struct ledger *ledger = &stepper->state.ledger;
    struct soft_ledger *booked = &solver->booked;
    double undissipated = 0, held = 0, potential[2] = {0};
    EACH_INSTANCE(instance, solver) {
        struct final_kick final = set_final_velocities(solver, instance);
        double work = book_sources(solver, instance, &final);
        undissipated +=
            undissipated_work(solver, instance, work - final.force_work - instance->driven_work);
        booked->driven_work += instance->driven_work;
        /* A drag did that work on vibrations that the step does not resolve. */
        booked->driven_work += stepper->accumulator.reads & READS_VELOCITY ? final.force_work : 0;
        for (int end = 0; end < 2; end++)
            potential[end] += instance->energy[end].elastic + instance->energy[end].stiff_chains;
        held += instance->energy[1].links + instance->energy[1].rigid_chains +
                instance->memory.links.credit;
        instance->memory.energy = instance->energy[1];
        instance->memory.age +=
            instance->moves ? stepper->constraints.step.length * instance->soft->body.time_scale
                            : 0;
        solver->memories[instance->soft->index] = instance->memory;
    }
    ledger_post(ledger, SOURCE_CONTACT, &booked->contact, 1);
    ledger_post(ledger, SOURCE_FRICTION, &booked->friction, 1);
    ledger_post(ledger, SOURCE_SPEED_LIMIT, &booked->speed_limit, 1);
    ledger->gross_impulse += vec_norm1(booked->contact.impulse);
    /* An event may have changed the elastic energy since the last step. */
    ledger->supplied_energy += booked->driven_work + (potential[0] - stepper->state.elastic_energy);
    stepper->state.elastic_energy = potential[1];
    stepper->depenetration_work += booked->depenetration_work;
    book_dissipation(solver, booked->work - booked->driven_work - undissipated);
    /* energy-drift doubles this, since a rigid island only estimates it. Here it is exact. */
    stepper->constraints.report.stored += (held + solver->stored) / 2;
}

#include "sim/dynamics/soft/substep.h"

#include <assert.h>

/* Fewer batches than this are not worth a second thread's barriers. */
enum { BATCHES_FOR_A_THREAD = 1000 };

/* Copies the particles' state at the step's start. True if any one's mobility has changed. */
static bool load_instance(struct soft_solver *solver, struct soft_instance *instance)
{
    const struct stepper *stepper = solver->stepper;
    const struct soft_body *soft = instance->soft;
    struct soft_particles *particles = &solver->particles;
    *instance =
        (struct soft_instance){soft, instance->first, .memory = solver->memories[soft->index]};
    double per_kick = 2 / stepper->constraints.step.length;
    bool changed = false;
    for (uint32_t i = instance->first, body = soft->first; body < soft->first + soft->count;
         i++, body++) {
        bool free = state_is_free(&stepper->state, body);
        double mobility = free ? stepper->model->dynamics[body].inverse_mass.x : 0;
        dvec3 kick = free ? stepper->kick[body].linear : vec_zero();
        changed |= mobility != particles->mobility[i];
        instance->moves |= mobility > 0;
        instance->anchored |= mobility == 0;
        particles->mobility[i] = mobility;
        particles->position[i].at = stepper->state.bodies.position[body];
        particles->velocity[i].at = vec_sub(stepper->state.bodies.velocity[body], kick);
        particles->acceleration[i].at = vec_scale(kick, per_kick);
    }
    return changed;
}

static void begin_step(struct soft_solver *solver)
{
    bool changed = false;
    for (uint32_t i = 0; i < solver->instance_count; i++)
        changed |= load_instance(solver, &solver->instances[i]);
    solver->stage = -1;
    solver->timing.h = solver->stepper->constraints.step.length / solver->substeps;
    if (changed || solver->layout.tuned_h != solver->timing.h)
        layout_tune(solver, solver->timing.h);
    solver->booked = (struct soft_ledger){0};
    rigid_proxies_clear(&solver->proxies);
    chains_begin_step(solver);
    soft_contacts_begin_step(solver);
}

enum elastic_pass { EXPLICIT_PASS, RELAXATION_PASS };

static struct work_range range_of_colour(const struct colouring *colours, int colour,
                                         struct worker worker)
{
    size_t first = colours->first[colour], end = colours->first[colour + 1];
    if (colour < SOFT_COLOURS - 1)
        return worker_share(worker, first, end);
    return (struct work_range){first, worker.index == 0 ? end : first};
}

static void pass_springs(struct soft_solver *solver, enum elastic_pass pass,
                         struct stage_timing timing, struct worker worker)
{
    struct batch_layout *layout = &solver->layout;
    for (int colour = 0; layout->colours.first[colour] < layout->springs.count; colour++) {
        struct work_range span = range_of_colour(&layout->colours, colour, worker);
        if (pass == EXPLICIT_PASS)
            solver->kernels->kick_springs(&solver->particles, layout->springs.items, span, timing);
        else
            solver->kernels->relax_springs(&solver->particles, layout->springs.items,
                                           layout->extras.items, layout->limited, span, timing);
        worker_wait(worker);
    }
}

static void pass_hinges(struct soft_solver *solver, enum elastic_pass pass,
                        struct stage_timing timing, struct worker worker)
{
    for (enum hinge_kind kind = HINGE_CORNER; kind <= HINGE_FOLD; kind++) {
        struct hinges *hinges = &solver->layout.hinges[kind];
        for (int colour = 0; hinges->colours.first[colour] < hinges->batches.count; colour++) {
            struct work_range span = range_of_colour(&hinges->colours, colour, worker);
            if (pass == EXPLICIT_PASS)
                solver->kernels->kick_hinges(&solver->particles, hinges->batches.items,
                                             hinges->energies, kind, span, timing);
            else
                solver->kernels->relax_hinges(&solver->particles, hinges->batches.items, kind,
                                              span);
            worker_wait(worker);
        }
    }
}

static void solve_hard_rows(struct soft_solver *solver)
{
    EACH_INSTANCE(instance, solver)
        if (instance->moves && instance->soft->preserve_volume)
            volume_solve(solver, instance);
    chains_solve(solver);
    soft_contacts_solve(solver);
}

static void begin_stage(struct soft_solver *solver, int stage, struct stage_timing timing)
{
    solver->stage = stage;
    solver->timing = timing;
    rigid_proxies_advance(solver);
    EACH_INSTANCE(instance, solver) {
        instance->energy = (struct elastic_energy){0};
        if (instance->moves && instance->soft->shape_matching)
            shape_kick(solver, instance);
        if (instance->moves && instance->soft->preserve_volume)
            volume_prepare(solver, instance);
    }
    chains_prepare(solver);
    soft_contacts_prepare(solver);
    solve_hard_rows(solver);
}

static void cap_speeds(struct soft_solver *solver, struct soft_instance *instance)
{
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++) {
        const struct dynamics *dynamics =
            &solver->stepper->model->dynamics[particle_body(solver, i)];
        dvec3 *velocity = particle_velocity(solver, i),
              capped = capped_velocity(dynamics, *velocity);
        dvec3 impulse = vec_scale(vec_sub(capped, *velocity), dynamics->mass);
        *velocity = capped;
        instance_credit(instance, &solver->booked.speed_limit, particle_position(solver, i),
                        impulse, particle_mid_velocity(solver, i));
    }
}

static void measure_energy(struct soft_solver *solver)
{
    struct elastic_energy energy = layout_energy(&solver->layout);
    EACH_INSTANCE(instance, solver)
        elastic_add(&energy, instance->energy);
    elastic_add(&energy, solver->chains.energy);
    solver->booked.energy[solver->stage > 0] = energy.potential;
    solver->booked.hidden_energy = scalar_max(solver->booked.hidden_energy, 2 * energy.hidden);
}

static void end_stage(struct soft_solver *solver)
{
    EACH_INSTANCE(instance, solver)
        if (instance->moves && instance->soft->shape_matching)
            shape_relax(solver, instance);
    for (int64_t i = 0; i < solver->stepper->model->settings.solver.iterations; i++)
        solve_hard_rows(solver);
    EACH_INSTANCE(instance, solver) {
        if (instance->moves && is_given(instance->soft->body.max_speed))
            cap_speeds(solver, instance);
        if (instance->moves && instance->soft->preserve_volume)
            volume_credit(solver, instance);
    }
    chains_credit(solver);
    soft_contacts_credit(solver);
    rigid_proxies_end_stage(solver);
    if (solver->timing.measuring)
        measure_energy(solver);
}

struct stage_job {
    struct soft_solver *solver;
    int last_stage;
    double h;
};

static void run_stages(void *context, struct worker worker)
{
    const struct stage_job *job = context;
    struct soft_solver *solver = job->solver;
    for (int stage = 0; stage <= job->last_stage; stage++) {
        bool at_end = stage == 0 || stage == solver->substeps;
        struct stage_timing timing = {job->h, at_end ? 0.5 : 1, at_end};
        solver->kernels->advance(&solver->particles,
                                 worker_share(worker, 0, solver->particles.count),
                                 stage > 0 ? timing.h : 0, timing);
        worker_wait(worker);
        if (solver->layout.any_explicit)
            pass_springs(solver, EXPLICIT_PASS, timing, worker);
        pass_hinges(solver, EXPLICIT_PASS, timing, worker);
        if (worker.index == 0)
            begin_stage(solver, stage, timing);
        worker_wait(worker);
        pass_hinges(solver, RELAXATION_PASS, timing, worker);
        pass_springs(solver, RELAXATION_PASS, timing, worker);
        if (worker.index == 0)
            end_stage(solver);
        worker_wait(worker);
    }
}

void soft_run_substeps(struct soft_solver *solver)
{
    assert(solver->substeps >= 1);
    const struct batch_layout *layout = &solver->layout;
    begin_step(solver);
    size_t batches = layout->springs.count +
                     4 * (layout->hinges[0].batches.count + layout->hinges[1].batches.count);
    double threads =
        scalar_min(solver->stepper->machine.threads, (double)batches / BATCHES_FOR_A_THREAD);
    if (!solver->stepper->arena.failed)
        parallel_team((int)threads, run_stages,
                      &(struct stage_job){solver, solver->measure_only ? 0 : solver->substeps,
                                          solver->timing.h});
}

#include "sim/dynamics/soft/substep.h"

#include "sim/dynamics/kick.h"

/* Fewer batches than this are not worth a second thread's barriers. */
enum { BATCHES_FOR_A_THREAD = 1000 };

/* Puts the particles where the step starts. True if any one's mobility has changed. */
static bool load_member(struct soft_solver *solver, struct soft_member *member)
{
    const struct stepper *stepper = solver->stepper;
    const struct soft_body *soft = member->soft;
    struct particles *particles = &solver->particles;
    *member = (struct soft_member){soft, member->first, .memory = solver->memories[soft->index]};
    double per_kick = 2 / stepper->constraints.step.length;
    bool changed = false;
    for (uint32_t i = member->first, body = soft->first; body < soft->first + soft->count;
         i++, body++) {
        bool free = state_is_free(&stepper->state, body);
        double mobility = free ? stepper->model->dynamics[body].inverse_mass.x : 0;
        dvec3 kick = free ? stepper->kick[body].linear : vec_zero();
        changed |= mobility != particles->mobility[i];
        member->moves |= mobility > 0;
        member->anchored |= mobility == 0;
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
    for (uint32_t i = 0; i < solver->member_count; i++)
        changed |= load_member(solver, &solver->members[i]);
    solver->stage = -1;
    solver->beat.h = solver->stepper->constraints.step.length / solver->substeps;
    if (changed || solver->layout.tuned_h != solver->beat.h)
        layout_tune(solver, solver->beat.h);
    solver->booked = (struct soft_ledger){0};
    rigid_proxies_dismiss(&solver->proxies);
    chains_begin_step(solver);
    soft_contacts_begin_step(solver);
}

enum pass { PULL, RELAX };

static struct work_range share_of_colour(const struct colouring *colours, int colour,
                                         struct worker worker)
{
    size_t first = colours->first[colour], end = colours->first[colour + 1];
    if (colour < SOFT_COLOURS - 1)
        return worker_share(worker, first, end);
    return (struct work_range){first, worker.index == 0 ? end : first};
}

static void pass_springs(struct soft_solver *solver, enum pass pass, struct beat beat,
                         struct worker worker)
{
    struct layout *layout = &solver->layout;
    for (int colour = 0; layout->colours.first[colour] < layout->springs.count; colour++) {
        struct work_range span = share_of_colour(&layout->colours, colour, worker);
        if (pass == PULL)
            solver->kernels->pull_springs(&solver->particles, layout->springs.items, span, beat);
        else
            solver->kernels->relax_springs(&solver->particles, layout->springs.items,
                                           layout->extras.items, layout->limited, span, beat);
        worker_wait(worker);
    }
}

static void pass_hinges(struct soft_solver *solver, enum pass pass, struct beat beat,
                        struct worker worker)
{
    for (enum hinge_kind kind = HINGE_CORNER; kind <= HINGE_FOLD; kind++) {
        struct hinges *hinges = &solver->layout.hinges[kind];
        for (int colour = 0; hinges->colours.first[colour] < hinges->batches.count; colour++) {
            struct work_range span = share_of_colour(&hinges->colours, colour, worker);
            if (pass == PULL)
                solver->kernels->pull_hinges(&solver->particles, hinges->batches.items,
                                             hinges->energies, kind, span, beat);
            else
                solver->kernels->relax_hinges(&solver->particles, hinges->batches.items, kind,
                                              span);
            worker_wait(worker);
        }
    }
}

static void solve_firm_rows(struct soft_solver *solver)
{
    EACH_MEMBER(member, solver)
        if (member->moves && member->soft->preserve_volume)
            volume_solve(solver, member);
    chains_solve(solver);
    soft_contacts_solve(solver);
}

static void open_stage(struct soft_solver *solver, int stage, struct beat beat)
{
    solver->stage = stage;
    solver->beat = beat;
    rigid_proxies_advance(solver);
    EACH_MEMBER(member, solver) {
        member->energy = (struct elastic){0};
        if (member->moves && member->soft->shape_matching)
            shape_pull(solver, member);
        if (member->moves && member->soft->preserve_volume)
            volume_prepare(solver, member);
    }
    chains_prepare(solver);
    soft_contacts_prepare(solver);
    solve_firm_rows(solver);
}

static void cap_speeds(struct soft_solver *solver, struct soft_member *member)
{
    for (uint32_t i = member->first; i < member->first + member->soft->count; i++) {
        const struct dynamics *dynamics =
            &solver->stepper->model->dynamics[particle_body(solver, i)];
        dvec3 *velocity = particle_velocity(solver, i),
              capped = capped_velocity(dynamics, *velocity);
        dvec3 impulse = vec_scale(vec_sub(capped, *velocity), dynamics->mass);
        *velocity = capped;
        member_credit(member, &solver->booked.speed_limit, particle_position(solver, i), impulse,
                      particle_mid_velocity(solver, i));
    }
}

static void measure_energy(struct soft_solver *solver)
{
    struct elastic energy = layout_energy(&solver->layout);
    EACH_MEMBER(member, solver)
        elastic_add(&energy, member->energy);
    elastic_add(&energy, solver->chains.energy);
    solver->booked.energy[solver->stage > 0] = energy.held;
    solver->booked.hidden_energy = scalar_max(solver->booked.hidden_energy, 2 * energy.hidden);
}

static void close_stage(struct soft_solver *solver)
{
    EACH_MEMBER(member, solver)
        if (member->moves && member->soft->shape_matching)
            shape_relax(solver, member);
    for (int64_t i = 0; i < solver->stepper->model->settings.solver.iterations; i++)
        solve_firm_rows(solver);
    EACH_MEMBER(member, solver) {
        if (member->moves && is_given(member->soft->body.max_speed))
            cap_speeds(solver, member);
        if (member->moves && member->soft->preserve_volume)
            volume_credit(solver, member);
    }
    chains_credit(solver);
    soft_contacts_credit(solver);
    rigid_proxies_end_stage(solver);
    if (solver->beat.measuring)
        measure_energy(solver);
}

struct play {
    struct soft_solver *solver;
    int last_stage;
    double h;
};

static void play_stages(void *context, struct worker worker)
{
    const struct play *play = context;
    struct soft_solver *solver = play->solver;
    for (int stage = 0; stage <= play->last_stage; stage++) {
        bool at_end = stage == 0 || stage == solver->substeps;
        struct beat beat = {play->h, at_end ? 0.5 : 1, at_end};
        solver->kernels->advance(&solver->particles,
                                 worker_share(worker, 0, solver->particles.count),
                                 stage > 0 ? beat.h : 0, beat);
        worker_wait(worker);
        if (solver->layout.pulls)
            pass_springs(solver, PULL, beat, worker);
        pass_hinges(solver, PULL, beat, worker);
        if (worker.index == 0)
            open_stage(solver, stage, beat);
        worker_wait(worker);
        pass_hinges(solver, RELAX, beat, worker);
        pass_springs(solver, RELAX, beat, worker);
        if (worker.index == 0)
            close_stage(solver);
        worker_wait(worker);
    }
}

void soft_play(struct soft_solver *solver)
{
    const struct layout *layout = &solver->layout;
    begin_step(solver);
    size_t batches = layout->springs.count +
                     4 * (layout->hinges[0].batches.count + layout->hinges[1].batches.count);
    double threads =
        scalar_min(solver->stepper->machine.threads, (double)batches / BATCHES_FOR_A_THREAD);
    if (!solver->stepper->arena.failed)
        parallel_team(
            (int)threads, play_stages,
            &(struct play){solver, solver->surveying ? 0 : solver->substeps, solver->beat.h});
}

#include "sim/dynamics/soft/solver.h"

#include <assert.h>
#include <string.h>

#include "sim/base/archive.h"
#include "sim/dynamics/soft/substep.h"

enum { MAX_SUBSTEPS = 1024, MAX_STEPS = 256, TICKS_BETWEEN_ESTIMATES = 64 };

/* Bounds on the chains' T h^2 / (m L). Above the first, the step is repeated with twice the
 * sub-steps. Below the second, the next step has half as many. */
static const double high_tension = 0.4, low_tension = 0.07;

static void allocate_particles(struct soft_solver *solver, struct arena *arena)
{
    enum { ARRAYS = 5 };
    struct soft_particles *particles = &solver->particles;
    size_t room = (size_t)particles->count + 1;
    particles->mobility = ARENA_NEW(arena, double, room);
    particles->hinge_mobility = ARENA_NEW(arena, double, room);
    solver->final_change = ARENA_NEW(arena, dvec3, room);
    if (!ARRAY_RESIZE(arena, solver->nodes, ARRAYS * room))
        return;
    union padded_vec *nodes = memset(solver->nodes.items, 0, ARRAYS * room * sizeof *nodes);
    particles->position = nodes;
    particles->velocity = nodes + room;
    particles->before = nodes + 2 * room;
    particles->acceleration = nodes + 3 * room;
    solver->gradients = nodes + 4 * room;
}

void soft_create(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    struct arena *arena = &stepper->arena;
    struct soft_solver *solver =
        model->soft_bodies.count ? ARENA_NEW(arena, struct soft_solver, 1) : NULL;
    if (!solver)
        return;
    *solver = (struct soft_solver){.stepper = stepper,
                                   .kernels = &soft_kernels_portable,
                                   .particles.count = model->body_count - model->rigid_count,
                                   .instance_count = (uint32_t)model->soft_bodies.count,
                                   .substep_factor = 1};
#ifdef HAVE_AVX2_KERNELS
    if (stepper->machine.avx2)
        solver->kernels = &soft_kernels_avx2;
#endif
    stepper->soft = solver;
    allocate_particles(solver, arena);
    solver->instances = ARENA_NEW(arena, struct soft_instance, solver->instance_count);
    solver->memories = ARENA_NEW(arena, struct soft_memory, solver->instance_count);
    if (arena->failed)
        return;
    for (uint32_t i = 0; i < solver->instance_count; i++) {
        const struct soft_body *soft = model_soft(model, i);
        solver->instances[i] = (struct soft_instance){soft, soft->first - model->rigid_count};
        solver->memories[i].rotation = quat_normalize(soft->body.orientation);
    }
    layout_create(solver);
    rigid_proxies_create(solver);
    chains_create(solver);
    soft_contacts_create(solver);
}

void soft_measure_start(struct stepper *stepper)
{
    struct soft_solver *solver = stepper->soft;
    if (!solver)
        return;
    solver->substeps = solver->layout.substeps;
    solver->measure_only = true;
    soft_run_substeps(solver);
    soft_contacts_end_step(solver);
    solver->measure_only = false;
    stepper->state.elastic_energy = solver->booked.energy[0];
}

static double mat_norm(dmat3 m)
{
    return scalar_max(vec_norm1(m.row[0]), scalar_max(vec_norm1(m.row[1]), vec_norm1(m.row[2])));
}

/* A force is held for a whole step, so a stiff one on a light particle needs short steps. */
static int64_t steps_for_forces(struct stepper *stepper)
{
    const struct model *model = stepper->model;
    accumulator_differentiate(&stepper->accumulator, &stepper->jacobian, STIFF_FORCES);
    arena_reset(&stepper->scratch);
    struct particle_rates {
        double stiffness, damping;
    } *rates = ARENA_NEW(&stepper->scratch, struct particle_rates, model->body_count);
    double fastest = 0;
    for (size_t i = 0; rates && i < stepper->jacobian.count; i++) {
        const struct jacobian_block *block = &stepper->jacobian.blocks[i];
        uint32_t body = block->row / 2;
        if (body < model->rigid_count || block->row != linear_node(body) ||
            block->column != block->row)
            continue;
        double mobility = model->dynamics[body].inverse_mass.x;
        rates[body].stiffness += mobility * mat_norm(block->by_pose);
        rates[body].damping += mobility * mat_norm(block->by_velocity);
        fastest = scalar_max(fastest, 2 * sqrt(rates[body].stiffness) + rates[body].damping);
    }
    return (int64_t)scalar_clamp(ceil(fastest * model->settings.dt), 1, MAX_STEPS);
}

int64_t soft_needed_steps(struct stepper *stepper, bool forces_changed)
{
    struct soft_solver *solver = stepper->soft;
    if (!solver)
        return 1;
    if (forces_changed || stepper->constraints.velocity_reset ||
        stepper->state.tick % TICKS_BETWEEN_ESTIMATES == 0)
        solver->steps_for_forces = steps_for_forces(stepper);
    int64_t steps = 1;
    while (steps < MAX_STEPS && (double)(steps * steps) < 4 * solver->proxies.mass_ratio)
        steps *= 2;
    return steps > solver->steps_for_forces ? steps : solver->steps_for_forces;
}

static void substep_until_stable(struct soft_solver *solver)
{
    assert(solver->substep_factor >= 1 && solver->stepper->steps >= 1);
    int64_t steps = solver->stepper->steps;
    for (;; solver->substep_factor *= 2) {
        int64_t per_tick = (int64_t)solver->layout.substeps * solver->substep_factor;
        solver->substeps = (int)((per_tick + steps - 1) / steps);
        solver->chains.capped = 2 * per_tick > MAX_SUBSTEPS;
        soft_run_substeps(solver);
        if (!(solver->chains.tension > high_tension) || solver->chains.capped)
            break;
    }
    if (solver->chains.tension < low_tension && solver->substep_factor > 1)
        solver->substep_factor /= 2;
}

/* Changes a particle's velocity, and adds what it gains to an account. The work is counted as if
 * this came before `kick`. */
static inline __attribute__((always_inline)) void
deliver(struct stepper *stepper, uint32_t body, dvec3 change, dvec3 kick, struct account *account)
{
    dvec3 *velocity = &stepper->state.bodies.velocity[body];
    dvec3 impulse = vec_scale(change, stepper->model->dynamics[body].mass);
    account->work += vec_dot(impulse, vec_add_scaled(vec_sub(*velocity, kick), change, 0.5));
    account_add(account, stepper->state.bodies.position[body], impulse, vec_zero());
    *velocity = vec_add(*velocity, change);
}

static void apply_position_impulses(struct soft_solver *solver, struct soft_instance *instance)
{
    struct stepper *stepper = solver->stepper;
    const struct kinematics *bodies = &stepper->state.bodies;
    double per_second = 1 / stepper->constraints.step.length;
    struct account received = {0};
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++) {
        uint32_t body = particle_body(solver, i);
        if (solver->particles.mobility[i] == 0)
            continue;
        dvec3 kick = stepper->kick[body].linear;
        dvec3 chord =
            vec_scale(vec_sub(particle_position(solver, i), bodies->position[body]), per_second);
        solver->final_change[i] = vec_sub(vec_sub(*particle_velocity(solver, i), chord), kick);
        deliver(stepper, body, vec_sub(chord, bodies->velocity[body]), kick, &received);
    }
    instance->received = received;
}

void soft_position_stage(struct stepper *stepper)
{
    struct soft_solver *solver = stepper->soft;
    if (!solver)
        return;
    substep_until_stable(solver);
    EACH_INSTANCE(instance, solver)
        apply_position_impulses(solver, instance);
    rigid_proxies_position_stage(solver);
}

void soft_book_position_stage(struct stepper *stepper)
{
    if (stepper->soft)
        rigid_proxies_book_position_stage(stepper->soft);
}

/* Whatever no other source delivered came from the body's internal forces. Those have no net
 * impulse, except from its pins. */
static void apply_velocity_impulses(struct soft_solver *solver, struct soft_instance *instance)
{
    struct ledger *ledger = &solver->stepper->state.ledger;
    struct account received = instance->received;
    for (uint32_t i = instance->first; i < instance->first + instance->soft->count; i++)
        if (solver->particles.mobility[i] > 0)
            deliver(solver->stepper, particle_body(solver, i), solver->final_change[i], vec_zero(),
                    &received);
    struct account remainder = received;
    account_add_scaled(&remainder, &instance->outside, -1);
    instance->own.work += remainder.work;
    remainder.work = 0;
    ledger_post(ledger, instance->soft->source, &instance->own, 1);
    ledger_post(ledger,
                instance->anchored ? solver->stepper->model->pin_source : instance->soft->source,
                &remainder, 1);
    ledger->gross_impulse += vec_norm1(received.impulse);
    solver->booked.work += received.work;
    instance->memory.age += instance->moves ? solver->stepper->constraints.step.length : 0;
    solver->memories[instance->soft->index] = instance->memory;
}

/* An event, or a new sub-step, may have changed the elastic energy since the last step. */
static void post_ledger(const struct soft_ledger *booked, struct state *state)
{
    struct ledger *ledger = &state->ledger;
    ledger_post(ledger, SOURCE_CONTACT, &booked->contact, 1);
    ledger_post(ledger, SOURCE_FRICTION, &booked->friction, 1);
    ledger_post(ledger, SOURCE_SPEED_LIMIT, &booked->speed_limit, 1);
    ledger->gross_impulse += vec_norm1(booked->contact.impulse);
    ledger->supplied_energy += booked->driven_work + (booked->energy[0] - state->elastic_energy);
    ledger_post_dissipation(ledger, booked->work - booked->driven_work +
                                        (booked->energy[1] - booked->energy[0]));
    state->elastic_energy = booked->energy[1];
}

void soft_velocity_stage(struct stepper *stepper)
{
    if (stepper->soft)
        rigid_proxies_velocity_stage(stepper->soft);
}

void soft_book_velocity_stage(struct stepper *stepper)
{
    struct soft_solver *solver = stepper->soft;
    if (!solver)
        return;
    rigid_proxies_book_velocity_stage(solver);
    EACH_INSTANCE(instance, solver)
        apply_velocity_impulses(solver, instance);
    chains_post(solver);
    soft_contacts_end_step(solver);
    post_ledger(&solver->booked, &stepper->state);
    /* Rows that are too stiff yield a little, and later return energy that was in no potential. */
    stepper->depenetration_work += scalar_max(solver->booked.hidden_energy - solver->max_hidden, 0);
    solver->max_hidden = scalar_max(solver->max_hidden, solver->booked.hidden_energy);
}

bool soft_has_pushed(const struct stepper *stepper, uint32_t body)
{
    const struct rigid_proxies *proxies = stepper->soft ? &stepper->soft->proxies : NULL;
    return proxies && proxies->indices[body] != NO_INDEX &&
           !vec_is_zero(rigid_proxy_of(proxies, body)->total_impulse.linear);
}

void soft_count_contacts(struct stepper *stepper)
{
    struct totals *totals = &stepper->state.totals;
    if (!stepper->soft)
        return;
    totals->contact_count += stepper->soft->contacts.touching;
    totals->max_depth = scalar_max(totals->max_depth, stepper->soft->contacts.max_depth);
}

struct overlap soft_deepest(const struct stepper *stepper)
{
    return stepper->soft ? stepper->soft->contacts.deepest : (struct overlap){0};
}

void soft_archive(struct stepper *stepper, struct archive *archive)
{
    struct soft_solver *solver = stepper->soft;
    if (!solver)
        return;
    ARCHIVE(archive, stepper->state.elastic_energy);
    ARCHIVE_ALL(archive, solver->memories, solver->instance_count);
    ARCHIVE(archive, solver->substep_factor);
    ARCHIVE_ALL(archive, solver->chains.gaps, solver->chains.gap_count);
    ARCHIVE(archive, solver->max_hidden);
    ARCHIVE(archive, solver->steps_for_forces);
    ARCHIVE_ALL(archive, solver->proxies.reactions, stepper->model->rigid_count);
    ARCHIVE(archive, solver->proxies.mass_ratio);
    ARCHIVE_ARRAY(archive, &stepper->arena, solver->contacts.ignored);
    archive->failed |= solver->substep_factor < 1 || solver->substep_factor > MAX_SUBSTEPS ||
                       solver->steps_for_forces > MAX_STEPS;
}

/* One step of the sub-stepped method: loads the bodies, runs the kernels, moves the bodies and
 * books the work. */
#include <assert.h>
#include <string.h>

#include "sim/solver/relief.h"
#include "sim/solver/substep/drive_rows.h"
#include "sim/solver/substep/stages.h"

/* A thread repays its barriers only if it has several batches of each colour. */
enum { BATCHES_PER_THREAD = 64 };

/* Writes in place: without AVX, returning a float8 goes through the stack, which is slow. */
static inline void slot_set(float8 *slot, dvec3 linear, dvec3 angular)
{
    typedef float float4 __attribute__((vector_size(16), may_alias));
    float4 *halves = (float4 *)slot;
    halves[0] = (float4){(float)linear.x, (float)linear.y, (float)linear.z, (float)angular.x};
    halves[1] = (float4){(float)angular.y, (float)angular.z};
}

static inline struct spatial spatial_of_slot(const float8 *slot)
{
    return (struct spatial){vec((*slot)[0], (*slot)[1], (*slot)[2]),
                            vec((*slot)[3], (*slot)[4], (*slot)[5])};
}

/* Its inertia is the same in the world's axes however it turns, or its locks fix the axes. */
static bool has_fixed_axes(const struct dynamics *dynamics)
{
    return dynamics->isotropic || !dynamics->rotates || (dynamics->held & LOCKS_ANGULAR);
}

/* A spin that is fixed in a body, after the body has turned from one orientation to another. */
static dvec3 carry_spin(const struct dynamics *dynamics, dvec3 spin, dquat from, dquat to)
{
    return has_fixed_axes(dynamics) ? spin : quat_rotate(to, quat_unrotate(from, spin));
}

/* Rotates by the Cayley transform, with tan(t / 2) expanded to third order in the angle t. */
static dquat rotate_by(dquat orientation, dvec3 turn)
{
    if (vec_is_zero(turn))
        return orientation;
    dvec3 half = vec_scale(turn, 0.5 + vec_length_squared(turn) / 24);
    return quat_normalize(quat_mul(quat(1, half), orientation));
}

static dquat halfway(dquat from, dquat to)
{
    double sign = quat_dot(from, to) < 0 ? -1 : 1;
    return quat_normalize(
        quat(from.w + sign * to.w, vec_add_scaled(quat_vector(from), quat_vector(to), sign)));
}

/* The rows meet the lumped form of an added mass. So must the loads, or the two would not balance
 * at rest. Returns the load that gives the body alone the same acceleration. */
__attribute__((noinline)) static struct spatial lumped_load(const struct dynamics *dynamics,
                                                            dquat orientation, struct spatial load)
{
    struct spatial acceleration = {vec_mul(load.linear, dynamics->inverse_mass),
                                   inertia_apply_inverse(dynamics, orientation, load.angular)};
    load = spatial_add_scaled(load, added_momentum(dynamics->added, orientation, acceleration), 1);
    struct virtual_mass mass = virtual_mass_of(dynamics, orientation, LUMPED_MASS);
    return body_momentum(dynamics, orientation, virtual_mass_response(&mass, load));
}

/* The sub-steps freeze the body's axes at the middle of the step, so the gyroscopic torque becomes
 * one more constant acceleration. */
static struct free_flight body_flight(const struct island_body *body, double h)
{
    const struct dynamics *dynamics = body->dynamics;
    double time_scale = dynamics->time_scale;
    struct free_flight flight = {spatial_scale(body->velocity, time_scale),
                                 .end = body->orientation};
    struct spatial load =
        spatial_scale(spatial_add_scaled(body->load, body->soft_load, 1), time_scale * time_scale);
    dvec3 spin = flight.velocity.angular;
    drift_rotation(dynamics, &flight.end, &spin, h);
    flight.middle = halfway(body->orientation, flight.end);
    flight.mobility = inertia_mobility(dynamics, flight.middle);
    if (dynamics->added)
        load = lumped_load(dynamics, flight.middle, load);
    flight.acceleration.linear = vec_mul(load.linear, dynamics->inverse_mass);
    spin = carry_spin(dynamics, spin, flight.end, flight.middle);
    flight.acceleration.angular = vec_scale(vec_sub(spin, flight.velocity.angular), 1 / h);
    if (!vec_is_zero(load.angular)) {
        dvec3 gain = inertia_apply_inverse(dynamics, flight.middle, load.angular);
        flight.acceleration.angular = vec_add(flight.acceleration.angular, gain);
        flight.end = rotate_by(flight.end, vec_scale(gain, h * h / 2));
    }
    return flight;
}

/* An anchor accelerates uniformly to its prescribed pose. If its motion jumps, it goes at its mean
 * velocity. */
static struct free_flight anchor_flight(const struct solver_island *island, uint32_t node)
{
    const struct island_body *body = &island->bodies.items[node];
    const struct anchor_path *path = &island->anchors.items[node - island->body_count];
    struct spatial start = island_velocity(island, node),
                   end = spatial_scale(path->velocity, body->dynamics->time_scale);
    struct spatial change = spatial_add_scaled(end, start, -1);
    return (struct free_flight){spatial_add_scaled(path->mean, change, -0.5),
                                spatial_scale(change, 1 / island->h),
                                halfway(body->orientation, path->orientation), path->orientation};
}

__attribute__((flatten)) static void load_nodes(void *context, struct work_range span)
{
    const struct substepping *job = context;
    const struct solver_island *island = job->island;
    for (uint32_t node = (uint32_t)span.first; node < span.end; node++) {
        struct free_flight *flight = &job->workspace->flights.items[node];
        *flight = island_is_anchor(island, node)
                      ? anchor_flight(island, node)
                      : body_flight(&island->bodies.items[node], island->h);
        struct node_constants *constants = &job->workspace->constants.items[node];
        const dvec3 *rows = flight->mobility.angular.row;
        slot_set(&constants->root[0], flight->mobility.linear, rows[0]);
        slot_set(&constants->root[1], rows[1], rows[2]);
        slot_set(&constants->velocity, flight->velocity.linear, flight->velocity.angular);
        slot_set(&constants->acceleration, flight->acceleration.linear,
                 flight->acceleration.angular);
    }
}

double substep_book_anchor(struct substepping job, const uint32_t node[2],
                           struct anchor_impulse given, struct account *account)
{
    const struct solver_island *island = job.island;
    int anchor = island_is_anchor(island, node[1]);
    assert(island_is_anchor(island, node[anchor]) && !island_is_anchor(island, node[!anchor]));
    const struct free_flight *flights = job.workspace->flights.items;
    dvec3 centers[2];
    for (int side = 0; side < 2; side++)
        centers[side] = vec_add_scaled(island->bodies.items[node[side]].position,
                                       flights[node[side]].velocity.linear, island->h / 2);
    struct spatial impulse = spatial_scale(given.impulse, anchor ? 1 : -1);
    dvec3 time_moment = vec_scale(given.time_moment, anchor ? 1 : -1);
    account_add(
        account, centers[0], impulse.linear,
        vec_add(impulse.angular, vec_cross(flights[node[!anchor]].velocity.linear, time_moment)));

    impulse.angular =
        vec_add(impulse.angular, vec_cross(vec_sub(centers[0], centers[anchor]), impulse.linear));
    double work = spatial_dot(impulse, island_step_velocity(island, node[anchor])) +
                  vec_dot(time_moment, flights[node[anchor]].acceleration.linear);
    account->work += work;
    return work;
}

static struct work_range slice_of(const struct substep_workspace *workspace,
                                  const struct lane_items *kind, int colour, size_t slice)
{
    return worker_share((struct worker){(int)slice, workspace->slices}, kind->colour_start[colour],
                        kind->colour_start[colour + 1]);
}

/* One slice alone takes all the colours at once. */
static int slice_colours(const struct substep_workspace *workspace)
{
    return workspace->slices > 1 ? COLOURS + 1 : 1;
}

static struct work_range batches_of(const struct substep_workspace *workspace,
                                    const struct lane_items *kind, int colour, size_t slice)
{
    return workspace->slices > 1 ? slice_of(workspace, kind, colour, slice)
                                 : (struct work_range){0, kind->colour_start[COLOURS + 1]};
}

static void load_slice(void *context, struct work_range slice)
{
    struct substepping job = *(const struct substepping *)context;
    const struct substep_workspace *workspace = job.workspace;
    for (int colour = 0; colour < slice_colours(workspace); colour++) {
        substep_load_contacts(job,
                              batches_of(workspace, &workspace->contacts, colour, slice.block));
        substep_load_joints(job, batches_of(workspace, &workspace->joints, colour, slice.block));
    }
}

static void store_slice(void *context, struct work_range slice)
{
    struct substepping job = *(const struct substepping *)context;
    const struct substep_workspace *workspace = job.workspace;
    struct row_sums sums = {0};
    for (int colour = 0; colour < slice_colours(workspace); colour++) {
        substep_store_contacts(
            job, batches_of(workspace, &workspace->contacts, colour, slice.block), &sums);
        substep_store_joints(job, batches_of(workspace, &workspace->joints, colour, slice.block),
                             &sums);
    }
    workspace->sums.items[slice.block] = sums;
}

static struct row_sums sum_slices(const struct substep_workspace *workspace)
{
    struct row_sums all = workspace->sums.items[0];
    for (const struct row_sums *sums = workspace->sums.items + 1;
         sums < workspace->sums.items + workspace->sums.count; sums++) {
        account_merge(&all.contact, &sums->contact);
        account_merge(&all.friction, &sums->friction);
        account_merge(&all.joints, &sums->joints);
        all.driven += sums->driven;
        all.sliding += sums->sliding;
        all.contact_loss_bound += sums->contact_loss_bound;
        all.joint_loss_bound += sums->joint_loss_bound;
        all.stored += sums->stored;
        solver_error_merge(&all.error, sums->error);
        solver_error_merge(&all.slip, sums->slip);
        all.impact_rate = scalar_max(all.impact_rate, sums->impact_rate);
        all.saturated |= sums->saturated;
    }
    return all;
}

/* What the constraints gave some bodies. */
struct body_gains {
    struct account fluid;     /* from added mass, beyond the loads */
    struct account own;       /* the work is by each body's own clock */
    double work;              /* by the world's */
    double before, after;     /* J: their kinetic energy */
    double turnover, forcing; /* see substep_outcome */
};

struct move_job {
    struct substepping job;
    struct body_gains gains[MAX_PARTS];
};

/* What a body gains beyond its loads and the rows' impulses, which changed its velocity by
 * `change`. */
__attribute__((noinline)) static struct spatial
fluid_reaction(const struct island_body *body, dquat middle, struct spatial change, double h)
{
    const struct dynamics *dynamics = body->dynamics;
    struct virtual_mass mass = virtual_mass_of(dynamics, middle, LUMPED_MASS);
    struct spatial loads =
        spatial_scale(spatial_add_scaled(body->load, body->soft_load, 1), h * dynamics->time_scale);
    struct spatial gained = spatial_add_scaled(body_momentum(dynamics, middle, change),
                                               lumped_load(dynamics, middle, loads), 1);
    return spatial_add_scaled(
        gained, spatial_add_scaled(loads, virtual_mass_impulse(&mass, change), 1), -1);
}

static void move_body(struct substepping job, uint32_t node, struct body_gains *gains)
{
    struct island_body *body = &job.island->bodies.items[node];
    const struct dynamics *dynamics = body->dynamics;
    const struct free_flight *flight = &job.workspace->flights.items[node];
    const struct slot_motion *motion = &job.workspace->motions.items[node];
    double h = job.island->h, time_scale = dynamics->time_scale;
    struct spatial change = mobility_apply(&flight->mobility, spatial_of_slot(&motion->velocity));
    struct spatial departure = mobility_apply(&flight->mobility, spatial_of_slot(&motion->shift));
    struct spatial move = spatial_add_scaled(
        departure, spatial_add_scaled(flight->velocity, flight->acceleration, h / 2), h);
    struct account before = island_momenta(body);
    dvec3 middle = vec_add_scaled(body->position, move.linear, 0.5);

    dquat orientation = rotate_by(flight->end, departure.angular);
    body->velocity = spatial_add_scaled(
        body->velocity, spatial_add_scaled(change, flight->acceleration, h), 1 / time_scale);
    body->velocity.angular =
        carry_spin(dynamics, body->velocity.angular, flight->middle, orientation);
    island_move(body, move.linear, orientation);
    island_store_reaction(body, spatial_scale(change, 1 / time_scale), h);
    body->path.velocities = spatial_add_scaled(body->path.velocities, move, 1 / time_scale);
    body->path.positions = vec_add_scaled(body->path.positions, vec_sub(middle, body->origin), h);

    struct account gain = island_momenta(body);
    gains->before += before.work;
    gains->after += gain.work;
    struct spatial load = spatial_add_scaled(body->load, body->soft_load, 1);
    struct account loads = {spatial_dot(load, move)};
    gains->turnover += fabs(loads.work) + gain.work * body->displacement.angle;
    gains->forcing += vec_dot(load.linear, flight->acceleration.linear);
    account_add(&loads, middle, vec_scale(load.linear, h * time_scale),
                dynamics->rotates ? vec_scale(load.angular, h * time_scale) : vec_zero());
    if (dynamics->added) {
        struct spatial reaction =
            fluid_reaction(body, flight->middle, spatial_scale(change, 1 / time_scale), h);
        struct spatial mean = spatial_add_scaled(
            flight->velocity, spatial_add_scaled(change, flight->acceleration, h), 0.5);
        /* The fluid's energy follows the velocity, but its part of the loads is booked along the
         * path. The two differ when the rows act early or late in the step. */
        struct spatial dragged =
            added_momentum(dynamics->added, flight->middle, flight->acceleration);
        struct account fluid = {spatial_dot(reaction, mean) / time_scale +
                                spatial_dot(dragged, spatial_add_scaled(move, mean, -h)) /
                                    scalar_square(time_scale)};
        account_add(&fluid, middle, reaction.linear,
                    dynamics->rotates ? reaction.angular : vec_zero());
        gains->after += spatial_dot(added_momentum(dynamics->added, orientation, body->velocity),
                                    body->velocity) /
                        2;
        account_merge(&gains->fluid, &fluid);
        account_merge(&loads, &fluid);
    }
    account_merge(&before, &loads);
    account_add_scaled(&gain, &before, -1);
    account_merge(&gains->own, &gain);
    gains->work += gain.work * time_scale;
}

__attribute__((flatten)) static void move_bodies(void *context, struct work_range span)
{
    struct move_job *moving = context;
    struct body_gains gains = {0};
    for (size_t node = span.first; node < span.end; node++)
        move_body(moving->job, (uint32_t)node, &gains);
    moving->gains[span.block] = gains;
}

static struct body_gains move_island(struct substepping job)
{
    struct move_job moving;
    moving.job = job;
    size_t parts =
        parallel_parts(job.island->machine.threads, job.island->body_count, move_bodies, &moving);
    struct body_gains all = {0};
    for (size_t part = 0; part < parts; part++) {
        account_merge(&all.own, &moving.gains[part].own);
        account_merge(&job.island->delta.fluid, &moving.gains[part].fluid);
        all.work += moving.gains[part].work;
        all.turnover += moving.gains[part].turnover;
        all.forcing += moving.gains[part].forcing;
        all.before += moving.gains[part].before;
        all.after += moving.gains[part].after;
    }
    return all;
}

static void relieve_ballast(struct substepping job, struct body_gains *gains)
{
    struct solver_island *island = job.island;
    for (uint32_t node = 0; node < island->body_count; node++) {
        struct island_body *body = &island->bodies.items[node];
        body->base = spatial_scale(job.workspace->flights.items[node].velocity,
                                   1 / body->dynamics->time_scale);
    }
    struct account gain = island_relieve_step(island);
    account_merge(&gains->own, &gain);
    gains->work += gain.work;
}

/* Soft rows spread an impact's loss over every row that transmits it. So the loss beyond sliding
 * friction is booked to the rows that stopped something, up to the bound that their impulses give,
 * and so is the energy that they return as the impact settles. The rest is numerical error. */
static void book_work(struct substepping job, const struct row_sums *sums, struct body_gains gains,
                      double credit, struct substep_outcome *outcome)
{
    struct ledger_delta *delta = &job.island->delta;
    double passive = gains.work - sums->driven,
           loss_bound = sums->contact_loss_bound + sums->joint_loss_bound;
    double sliding = scalar_clamp(passive, scalar_min(sums->sliding, 0), 0);
    double impact_loss = scalar_clamp(
        sliding - passive, loss_bound > 0 || job.island->contacts.count ? -credit : 0, loss_bound);
    double of_joints = loss_bound > 0 ? impact_loss / loss_bound : 0;
    account_merge(&delta->contact, &sums->contact);
    account_merge(&delta->friction, &sums->friction);
    delta->friction.work += sliding;
    delta->contact.work +=
        gains.own.work - gains.work - (impact_loss - of_joints * sums->joint_loss_bound);
    if (of_joints * sums->joint_loss_bound != 0)
        substep_book_joint_losses(job, of_joints);
    delta->supplied += sums->driven + (gains.own.work - gains.work) - scalar_min(impact_loss, 0);
    delta->dissipated += sliding - scalar_max(impact_loss, 0);
    delta->stored = sums->stored;
    outcome->impact_loss = impact_loss;
    outcome->unexplained = passive - sliding + impact_loss;
}

static bool allocate(struct substepping job)
{
    struct substep_workspace *workspace = job.workspace;
    struct arena *arena = &job.island->arena;
    size_t nodes = job.island->bodies.count;
    size_t batches = workspace->contact_batches.count + workspace->joint_batches.count;
    size_t slots = workspace->body_count + batches;
    workspace->slices =
        (int)(batches < BATCHES_PER_THREAD ? 1 : batches / BATCHES_PER_THREAD / 2 * 2 + 2);
    if (!ARRAY_RESIZE(arena, workspace->flights, nodes) ||
        !ARRAY_RESIZE(arena, workspace->constants, nodes + 1) ||
        !ARRAY_RESIZE(arena, workspace->motions, slots) ||
        !ARRAY_RESIZE(arena, workspace->gains, slots) ||
        !ARRAY_RESIZE(arena, workspace->rebounds, workspace->contact_batches.count) ||
        !ARRAY_RESIZE(arena, workspace->sums, (size_t)workspace->slices))
        return false;
    memset(&workspace->constants.items[nodes], 0, sizeof(struct node_constants));
    memset(workspace->motions.items, 0, slots * sizeof(struct slot_motion));
    memset(workspace->gains.items, 0, slots * sizeof(struct slot_gain));
    return true;
}

/* Returns whether the rows rebounded from an impact. Contacts also separate for physical reasons:
 * in a sliding heap, where friction outweighs the rebound, and among bodies that joints swing
 * about. If the loads explain most of the impulses there was no impact, and the pile is only
 * vibrating. */
static bool solve_batches(struct substepping job, size_t batches)
{
    const struct machine *machine = &job.island->machine;
    int team = (int)scalar_clamp((double)batches / BATCHES_PER_THREAD, 1, machine->threads);
    parallel_team(team, LANES_SELECT(substep_sweeps, machine->avx2), job.workspace);
    double rebound = 0;
    ARRAY_EACH(const float8, lanes, job.workspace->rebounds)
        for (int lane = 0; lane < LANES; lane++)
            rebound += (*lanes)[lane];
    if (!(rebound > 0) || 2 * job.island->joints.count > job.island->body_count ||
        substep_steady_share(job.workspace) > 0.5F || system_is_over_budget(&job.island->system))
        return false;
    parallel_team(team, LANES_SELECT(substep_stop_rebound, machine->avx2), job.workspace);
    return true;
}

struct substep_outcome substep_advance(struct solver_island *island,
                                       struct substep_workspace *workspace,
                                       struct substep_plan plan)
{
    int substeps = plan.substeps;
    assert(substeps > 0 && island->substepped);
    struct substepping job = {island, workspace};
    int threads = island->machine.threads;
    workspace->body_count = island->body_count;
    workspace->substeps = substeps;
    workspace->projections = plan.projections;
    workspace->rebounded = plan.rebounded;
    workspace->max_rigid_iterations = (int)(RIGID_PASSES * sqrt(island->body_count));
    workspace->rigid_passes = 0;
    workspace->iterations = (int)island->model->settings.solver.iterations;
    workspace->step = (float)island->h;
    workspace->tick = (float)island->model->settings.dt;
    workspace->impact_decay = (float)scalar_max(1 - (double)substeps / SHOCK_SPAN, 0);
    workspace->h = (float)(island->h / substeps);
    workspace->accuracy = (float)island_accuracy(island);
    if (!substep_colour(job) || !allocate(job))
        return (struct substep_outcome){0};

    size_t batches = workspace->motions.count - island->body_count;
    parallel_parts(threads, island->bodies.count, load_nodes, &job);
    parallel_blocks(threads, (size_t)workspace->slices, 1, load_slice, &job);
    if (!substep_load_drives(island, workspace))
        return (struct substep_outcome){0};
    bool rebounded = (batches > 0 || workspace->drives.count > 0) && solve_batches(job, batches);
    parallel_blocks(threads, (size_t)workspace->slices, 1, store_slice, &job);
    if (island->model->watches_contacts)
        substep_total_contacts(job);

    struct row_sums sums = sum_slices(workspace);
    struct rotor_energy rotors = substep_store_drives(island, workspace, plan.credit, &sums);
    solver_error_merge(&sums.error, sums.slip);
    struct body_gains gains = move_island(job);
    gains.before += rotors.before;
    gains.after += rotors.after;
    gains.work += rotors.after - rotors.before;
    gains.own.work += rotors.after - rotors.before;
    island_move_anchors(island);
    if (island->ballasted)
        relieve_ballast(job, &gains);
    struct account spurious = gains.own;
    account_add_scaled(&spurious, &sums.contact, -1);
    account_add_scaled(&spurious, &sums.friction, -1);
    account_add_scaled(&spurious, &sums.joints, -1);
    island_project_momenta(island, spurious);
    island->infeasible = sums.saturated;
    island->system.work +=
        LANES * (double)batches * (2 * substeps * workspace->iterations + workspace->rigid_passes);
    struct substep_outcome outcome = {sums.error, sums.slip, sums.impact_rate,
                                      scalar_max(gains.before, gains.after), gains.turnover};
    outcome.forcing = gains.forcing;
    outcome.rebounded = rebounded;
    book_work(job, &sums, gains, plan.credit, &outcome);
    outcome.unexplained -= substep_credit_drive(island, outcome.unexplained);
    return outcome;
}

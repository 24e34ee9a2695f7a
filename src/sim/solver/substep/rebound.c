/* Removing the rebound of soft rows after an impact. This is a kernel: see math/lanes.h.
 *
 * A column of soft rows is elastic: it stores an impact's energy and returns it. Moreau's rigid law
 * for a whole step says that a point which has pushed does not end the step separating. So the
 * rows' total impulses are solved for again, and the next step begins by projecting the overlaps
 * away.
 *
 * Both solves use symmetric Gauss-Seidel with momentum, which is dropped when an iteration opposes
 * it (the adaptive restart of O'Donoghue and Candes, Found. Comput. Math. 15, 2015). The iterations
 * then grow with a column's height, and not with its square. */
#include "sim/solver/substep/batch.h"

void LANES_NAME(contact_batches_measure_rebound)(const struct substep_workspace *workspace,
                                                 struct work_range span)
{
    const float8 *velocities = &workspace->motions.items->velocity;
    const float still = rigid_tolerance * (float)graze_depth / workspace->tick;
    for (size_t i = span.first; i < span.end; i++) {
        const struct contact_batch *batch = &workspace->contact_batches.items[i];
        struct spatial8 a = spatial8_gather(velocities, 2, batch->ends.slot[0]),
                        b = spatial8_gather(velocities, 2, batch->ends.slot[1]);
        float8 opening = linear_rate(batch->along_normal, &a, &b) - still * batch->size;
        float8 rebound = float8_all(0);
        for (int k = 0; k < batch->points; k++) {
            const struct lane_row *row = &batch->point[k].row;
            rebound += row->total * (opening + (row_rate(row, &a, &b) +
                                                row_free_rate(row, float8_all(workspace->step))));
        }
        workspace->rebounds.items[i] = rebound * batch->is_lossy + batch->sliding_work;
    }
}

/* The momentum step for each unknown between two iterations, after which `last` is the old value:
 *
 *     value = scale value + momentum (value - last). */
struct momentum_step {
    float scale, momentum;
    bool begins; /* start from `last` in place of the value */
};

LANES_INLINE void update_one(float8 *value, float8 *last, struct momentum_step update)
{
    float8 now = update.begins ? *last : *value;
    *value = update.scale * now + update.momentum * (now - *last);
    *last = now;
}

LANES_INLINE void update_row(struct lane_row *row, struct momentum_step update)
{
    update_one(&row->impulse, &row->total, update);
}

static void update_contacts(struct contact_batch *batch, struct momentum_step update)
{
    for (struct lane_point *point = batch->point; point < batch->point + batch->points; point++) {
        update_row(&point->row, update);
        if (update.begins)
            point->gap = float8_select(point->row.total * batch->is_lossy > 0,
                                       float8_min(point->gap, float8_all(0)), point->gap);
    }
    for (int i = 0; i < 3; i++) {
        update_row(&batch->friction[i].row, update);
        if (batch->rolls)
            update_row(&batch->rolling[i].row, update);
    }
}

static void update_joints(struct joint_batch *batch, struct momentum_step update, float substeps)
{
    struct lane_tie *tie = &batch->tie;
    update_one(&tie->impulse.x, &tie->total.x, update);
    update_one(&tie->impulse.y, &tie->total.y, update);
    update_one(&tie->impulse.z, &tie->total.z, update);
    for (struct lane_joint_row *row = batch->rows; row < batch->rows + batch->row_count; row++) {
        update_row(&row->row, update);
        row->low *= update.begins ? substeps : 1;
        row->high *= update.begins ? substeps : 1;
    }
}

/* In the velocity passes, a row's `impulse` is that of the whole step, and its `total` is the
 * previous iterate. */
static void update_impulses(const struct substep_workspace *workspace, struct worker worker,
                            struct momentum_step update)
{
    struct work_range span = worker_share(worker, 0, workspace->contact_batches.count);
    for (size_t i = span.first; i < span.end; i++)
        update_contacts(&workspace->contact_batches.items[i], update);
    span = worker_share(worker, 0, workspace->joint_batches.count);
    for (size_t i = span.first; i < span.end; i++)
        update_joints(&workspace->joint_batches.items[i], update, (float)workspace->substeps);
}

static void update_multipliers(const struct substep_workspace *workspace, struct worker worker,
                               struct momentum_step update)
{
    struct work_range span = worker_share(worker, 0, workspace->contact_batches.count);
    for (size_t i = span.first; i < span.end; i++) {
        struct contact_batch *batch = &workspace->contact_batches.items[i];
        for (int k = 0; k < batch->points; k++)
            update_one(&batch->point[k].row.total, &batch->last_multiplier[k], update);
    }
}

static float8 *unknown_of(const struct substep_workspace *workspace, size_t body,
                          enum sweep_pass pass)
{
    struct slot_motion *motion = &workspace->motions.items[body];
    return pass == PASS_PROJECT ? &motion->shift : &motion->velocity;
}

/* A slot's `start` is its last value, and its `gain` is where the iteration starts from. */
static void extrapolate(const struct substep_workspace *workspace, struct worker worker,
                        enum sweep_pass pass, float momentum)
{
    const struct momentum_step update = {1, momentum};
    worker_wait(worker);
    (pass == PASS_PROJECT ? update_multipliers : update_impulses)(workspace, worker, update);
    struct work_range bodies = worker_share(worker, 0, workspace->body_count);
    for (size_t i = bodies.first; i < bodies.end; i++) {
        struct slot_gain *slot = &workspace->gains.items[i];
        update_one(unknown_of(workspace, i, pass), &slot->start, update);
        slot->gain = *unknown_of(workspace, i, pass);
    }
    worker_wait(worker);
}

static float sum_of_six(float8 lanes)
{
    return (lanes[0] + lanes[1] + lanes[2]) + (lanes[3] + lanes[4] + lanes[5]);
}

/* Every worker takes the same sums over all the bodies, in the metric of the mass, so all stop
 * together. */
static void iterate(struct substep_workspace *workspace, struct worker worker, enum sweep_pass pass)
{
    float momentum = 0, path = 0;
    for (int count = 1; count <= workspace->max_rigid_iterations; count++) {
        extrapolate(workspace, worker, pass, momentum);
        for (int i = 0; i < RIGID_PASSES; i++)
            LANES_NAME(substep_sweep)
        (workspace, worker,
         (struct batch_sweep){pass, .time = workspace->step, .backward = i >= RIGID_PASSES / 2});
        if (worker.index == 0)
            workspace->rigid_passes += RIGID_PASSES;
        float8 square = float8_all(0), agreement = square;
        for (size_t i = 0; i < workspace->body_count; i++) {
            const struct slot_gain *slot = &workspace->gains.items[i];
            float8 value = *unknown_of(workspace, i, pass), move = value - slot->start;
            square += move * move;
            agreement += move * (value - slot->gain);
        }
        float move = sqrtf(sum_of_six(square));
        path += move;
        if (!(move * (float)count > rigid_tolerance * path))
            break;
        momentum = sum_of_six(agreement) > 0 ? 1 : 0;
    }
    worker_wait(worker);
}

void LANES_NAME(substep_project_rigidly)(struct substep_workspace *workspace, struct worker worker)
{
    iterate(workspace, worker, PASS_PROJECT);
    struct work_range bodies = worker_share(worker, 0, workspace->body_count);
    for (size_t i = bodies.first; i < bodies.end; i++)
        workspace->gains.items[i] = (struct slot_gain){0};
}

void LANES_NAME(substep_stop_rebound)(void *context, struct worker worker)
{
    struct substep_workspace *workspace = context;
    update_impulses(workspace, worker, (struct momentum_step){1, .begins = true});
    iterate(workspace, worker, PASS_VELOCITY);
    update_impulses(
        workspace, worker,
        (struct momentum_step){substep_steady_share(workspace) / (float)workspace->substeps});
}

/* The top of the tree only cuts the points into branches, which are the threads' units of work. How
 * it does so depends on the points alone, and so does the order in which the branches meet. */
#include "sim/nbody/tree/tree.h"

#include "sim/base/parallel.h"
#include "sim/base/task_queue.h"
#include "sim/nbody/pair_schedule.h"
#include "sim/nbody/tree/series.h"
#include "sim/nbody/tree/walk.h"

/* A branch has at most this part of the points, unless that would leave it too small to hand out.
 */
enum { BRANCH_SHARE = 32, SMALL_BRANCH = 512 };

struct job {
    struct gravity_tree tree;
    const struct points *given;
    size_t branch_size;
    void **branches; /* their root cells */
    size_t branch_count;
};

size_t tree_bytes(size_t capacity)
{
    return points_bytes(capacity) + capacity * sizeof(struct sorted_point) +
           cells_for(capacity) * (sizeof(struct multipole) + sizeof(struct cell)) +
           leaves_for(capacity) * sizeof(void *);
}

static void lay_out(struct job *job, char *memory)
{
    struct gravity_tree *tree = &job->tree;
    size_t count = job->given->count;
    tree->points = points_in(memory, count);
    tree->points.count = count;
    points_pad(&tree->points);
    tree->sorted = (struct sorted_point *)(memory + points_bytes(count));
    tree->multipole = (struct multipole *)(tree->sorted + count);
    tree->cells = (struct cell *)(tree->multipole + cells_for(count));
    job->branches = (void **)(tree->cells + cells_for(count));
    job->branch_size = count / BRANCH_SHARE > SMALL_BRANCH ? count / BRANCH_SHARE : SMALL_BRANCH;
    tree->cells[0] = (struct cell){.count = (uint32_t)count};
}

/* False if a position is not finite. */
static bool take_points(const struct job *job)
{
    double *const *position = job->given->position;
    bool finite = true;
    for (size_t i = 0; i < job->given->count; i++) {
        job->tree.sorted[i] =
            (struct sorted_point){{position[0][i], position[1][i], position[2][i]}, i};
        finite &= vec_is_finite(vec(position[0][i], position[1][i], position[2][i]));
    }
    return finite;
}

static void build_branch(const struct job *job, struct cell *root)
{
    const struct gravity_tree *tree = &job->tree;
    for (struct cell *cell = root; cell < root + cells_for(root->count); cell++)
        if (cell->count > LEAF)
            cell_split(cell, tree->sorted);
    for (size_t i = root->first; i < root->first + root->count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            tree->points.position[axis][i] = tree->sorted[i].position[axis];
            tree->points.force[axis][i] = 0;
        }
        tree->points.mass[i] = job->given->mass[tree->sorted[i].origin];
        tree->points.potential[i] = 0;
    }
    LANES_SELECT(series_upward_pass, tree->settings.avx2)(tree, root);
}

static void build(void *context, void *task, struct task_queue *queue)
{
    const struct job *job = context;
    struct cell *cell = task;
    for (; cell->count > job->branch_size; cell += cell->second) {
        cell_split(cell, job->tree.sorted);
        task_queue_push(queue, cell + 1);
    }
    build_branch(job, cell);
}

static void list_branches(struct job *job)
{
    struct cell *cell = job->tree.cells, *end = cell + cells_for(cell->count);
    for (; cell < end; cell += cells_for(cell->count)) {
        while (cell->count > job->branch_size)
            cell++;
        job->branches[job->branch_count++] = cell;
    }
}

static void branches_meet(const void *context, size_t one, size_t other)
{
    const struct job *job = context;
    LANES_SELECT(walk_branches, job->tree.settings.avx2)
    (&job->tree, job->branches[one], job->branches[other]);
}

static void finish_branch(const struct job *job, const struct cell *root)
{
    const struct gravity_tree *tree = &job->tree;
    LANES_SELECT(series_downward_pass, tree->settings.avx2)(tree, root);
    for (size_t i = root->first; i < root->first + root->count; i++) {
        size_t origin = tree->sorted[i].origin;
        for (int axis = 0; axis < 3; axis++)
            job->given->force[axis][origin] = tree->points.force[axis][i];
        job->given->potential[origin] = tree->points.potential[i];
    }
}

static void finish_branches(void *context, struct work_range span)
{
    const struct job *job = context;
    for (size_t i = span.first; i < span.end; i++)
        finish_branch(job, job->branches[i]);
}

void tree_sum(const struct points *points, struct tree_settings settings, void *memory)
{
    if (points->count <= LEAF) {
        LANES_SELECT(direct_sum, settings.avx2)(points, settings.softening, 1);
        return;
    }
    struct job job = {.tree.settings = settings, .given = points};
    lay_out(&job, memory);
    if (!take_points(&job)) {
        for (size_t i = 0; i < points->count; i++)
            points->force[0][i] = points->force[1][i] = points->force[2][i] = points->potential[i] =
                NAN;
        return;
    }
    int threads = points->count > job.branch_size ? settings.threads : 1;
    /* Each task ends as one branch, so the queue fits in the list of branches, still unused. */
    job.branches[0] = job.tree.cells;
    task_queue_run(threads, (struct task_list){job.branches, 1, leaves_for(points->count)}, build,
                   &job);
    list_branches(&job);
    pair_schedule_play((struct pair_schedule){job.branch_count, branches_meet, &job}, threads);
    parallel_blocks(threads, job.branch_count, 1, finish_branches, &job);
}

/* The first term that the series leaves out goes as theta^(ORDER + 1). The factor is empirical:
 * bodies in a row, which are the worst case, reach about a third of it. */
double tree_potential_error(size_t capacity, double theta)
{
    return capacity <= LEAF ? 0 : 0.02 * scalar_pow(theta, ORDER + 1);
}

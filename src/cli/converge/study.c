#include "cli/converge/study.h"

#include <string.h>

static bool run_levels(struct convergence_study *study, struct evaluator *evaluator, int first,
                       int count, struct level *levels, struct problems *problems)
{
    int64_t jobs[LEVELS_JUDGED] = {0};
    struct batch_result results[LEVELS_JUDGED];
    for (int i = 0; i < count; i++)
        jobs[i] = first + i;
    if (!evaluator_run(evaluator, jobs, (size_t)count, results))
        return false;
    for (int i = 0; i < count; i++) {
        level_read(&levels[i], study->model, first + i, results[i].bytes, results[i].size,
                   &study->arena);
        if (study->arena.failed)
            return problem_of_memory(problems);
        if (first >= 0 && levels[i].outcome->status == LEVEL_INVALID)
            return problem_at(problems, NOWHERE, "the scene cannot be refined to a dt of %g s: %s",
                              levels[i].settings.dt, levels[i].outcome->message);
    }
    return true;
}

/* Returns whether a finer level could change a verdict. */
static bool judge(struct convergence_study *study)
{
    const struct level *finest = &study->levels[study->level_count - 1];
    study->agreement = agreement_of(finest - 1, finest, study->within);
    struct criterion criterion = {study->within, study->agreement.to_the_end};
    bool is_open = false;
    study->converged = true;
    for (size_t i = 0; i < study->model->metrics.count; i++) {
        struct estimate *estimate = &study->estimates[i];
        *estimate = estimate_metric(study->levels, study->level_count, i, criterion);
        study->converged &= estimate->converged;
        is_open |= !estimate->converged && estimate->behaviour != BEHAVIOUR_UNMEASURED;
    }
    return is_open;
}

/* The budget is counted in work, not by the clock, so that every machine stops at the same level.
 */
static bool can_afford_another(const struct convergence_study *study)
{
    double ticks = 2 * (double)study->levels[study->level_count - 1].outcome->ticks;
    for (size_t i = 0; i < study->level_count; i++)
        ticks += (double)study->levels[i].outcome->ticks;
    return (int)study->level_count < study->max_levels &&
           ticks * scalar_max(1, study->model->body_count) <= study->max_body_ticks;
}

static bool coarsest_suffices(const struct convergence_study *study)
{
    for (size_t i = 0; i < study->model->metrics.count; i++)
        if (study->estimates[i].converged && study->estimates[i].sufficient == 0)
            return true;
    return false;
}

/* Where the scene's own step suffices for a metric, a longer one may too. */
static bool coarsen(struct convergence_study *study, struct evaluator *evaluator,
                    struct problems *problems)
{
    int coarsest = level_coarsest(study->model, -MAX_COARSER_LEVELS);
    for (int index = -1; index >= coarsest && coarsest_suffices(study); index--) {
        struct level level;
        if (!run_levels(study, evaluator, index, 1, &level, problems))
            return false;
        if (level.outcome->status == LEVEL_INVALID)
            break;
        memmove(study->levels + 1, study->levels, study->level_count++ * sizeof level);
        study->levels[0] = level;
        judge(study);
    }
    return true;
}

bool convergence_study_run(struct convergence_study *study, struct evaluator *evaluator,
                           struct problems *problems)
{
    study->estimates = ARENA_NEW(&study->arena, struct estimate, study->model->metrics.count);
    if (!study->estimates)
        return problem_of_memory(problems);
    if (!run_levels(study, evaluator, 0, LEVELS_JUDGED, study->levels, problems))
        return false;
    for (study->level_count = LEVELS_JUDGED; judge(study); study->level_count++) {
        study->spent_budget = !can_afford_another(study);
        if (study->spent_budget)
            break;
        if (!run_levels(study, evaluator, (int)study->level_count, 1,
                        &study->levels[study->level_count], problems))
            return false;
    }
    return coarsen(study, evaluator, problems);
}

/* Expressions on a run that is played back. */
#include "io/result/playback.h"
#include "sim/joints/joint.h"
#include "sim/measure/dependence.h"

struct needs_check {
    struct playback *playback;
    struct expr_error error;
};

static void need_body(struct needs_check *check, uint32_t body)
{
    const struct model *model = check->playback->model;
    if (body != NO_INDEX && !playback_knows(check->playback, model_first_body(model, body)))
        format_into(check->error.message, sizeof check->error.message,
                    "\"%s\" does not record the body \"%s\"; add it to output.bodies, and run "
                    "the scene again",
                    check->playback->reader.path, model_name(model, body));
}

static void need_record(struct needs_check *check, enum record record, const char *what,
                        const char *word)
{
    if (!output_records(&check->playback->scene->output, record))
        format_into(check->error.message, sizeof check->error.message,
                    "\"%s\" does not record %s; run the scene again with --set "
                    "'output.record=[%s]'",
                    check->playback->reader.path, what, word);
}

static void need_sleep(struct needs_check *check, uint32_t body)
{
    const struct model *model = check->playback->model;
    need_body(check, body);
    if (model_first_body(model, body) >= model->rigid_count)
        format_into(check->error.message, sizeof check->error.message,
                    "a result does not record whether a soft body is asleep; make it a metric "
                    "with \"every\"");
}

static void need_metric(struct needs_check *check, uint32_t index)
{
    struct playback *playback = check->playback;
    const struct list *metrics = &playback->model->metrics;
    const struct measurement *metric = metrics->items[index];
    if (measurement_is_series(metric)) {
        format_into(check->error.message, sizeof check->error.message, METRIC_SERIES_MESSAGE,
                    metric->name);
        return;
    }
    if (!playback->metrics)
        playback->metrics = ARENA_NEW(&playback->reader.arena, double, metrics->count);
    struct text path = {0};
    text_format(&path, "/metrics/%s", metric->name);
    const double *value = run_read(&playback->reader, text_string(&path), H5_REAL, &(size_t){1});
    if (value && playback->metrics)
        playback->metrics[index] = *value;
    text_free(&path);
}

static void meet_need(void *owner, enum expr_need need, uint32_t index)
{
    struct needs_check *check = owner;
    struct playback *playback = check->playback;
    if (need == NEED_BODY) {
        need_body(check, index);
    } else if (need == NEED_TURNS) {
        playback->counts_turns = true;
    } else if (need == NEED_JOINT_COORDINATE) {
        const struct joint *joint = playback->model->joints.items[index];
        need_body(check, joint->a);
        need_body(check, joint->b);
        playback->follows_joints = true;
    } else if (need == NEED_JOINT_LOAD) {
        need_record(check, RECORD_JOINT_FORCE, "the loads on joints", "joint_force");
    } else if (need == NEED_TOUCHING) {
        need_record(check, RECORD_CONTACTS, "which bodies touch", "contacts");
        playback->follows_touching = true;
    } else if (need == NEED_CONTACT_FORCE) {
        need_record(check, RECORD_CONTACTS, "the forces between bodies", "contacts");
        playback->follows_contact_forces = true;
    } else if (need == NEED_SLEEP) {
        need_sleep(check, index);
    } else if (need == NEED_METRIC) {
        need_metric(check, index);
    }
}

const struct expr *playback_compile(struct playback *playback, const char *label, const char *text)
{
    struct scene *scene = playback->scene;
    struct problems *problems = playback->reader.problems;
    struct needs_check check = {playback};
    struct expr_scope scope = scene_scope(scene, &scene->model);
    const struct expr *expr = expr_compile(text, &scope, &check.error);
    if (expr) {
        check.error = (struct expr_error){0};
        expr_visit_needs(expr, meet_need, &check);
    }
    if (expr && !check.error.message[0])
        return playback_seek(playback, 0) ? expr : NULL;

    scene->inputs.problems = problems;
    const struct source *source = source_of_text(&scene->inputs, label, text);
    if (!source || scope.arena->failed)
        problem_of_memory(problems);
    else
        problem_at(problems, source_place_of(source, check.error.offset), "%s",
                   check.error.message);
    return NULL;
}

dvec3 playback_evaluate(const struct playback *playback, const struct expr *expr)
{
    return expr_evaluate(expr, &(struct expr_context){playback->model, &playback->state,
                                                      &playback->initial, &playback->state.bodies,
                                                      playback->time, .it = NO_INDEX,
                                                      .metrics = playback->metrics});
}

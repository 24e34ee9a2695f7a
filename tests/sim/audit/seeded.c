/* Random correct scenes raise no alarm, and a fault that is planted in each is laid to its source.
 */
#include <string.h>

#include "io/report/audit_report.h"
#include "sim/dynamics/integrators/integrator.h"
#include "sim/math/random.h"
#include "support.h"

enum { SCENES = 240, TICKS = 360 };

/* Each acts on the bodies a and b, and has the strength k. */
static const char *const laws[] = {
    "type: spring, a: a, b: b, stiffness: 8*k, rest_length: 2, damping: 0.3*k",
    "type: spring, a: a, point_a: [0.05, 0, 0], point_b: [0, 21, 1], stiffness: 12*k",
    "type: bungee, a: b, b: a, stiffness: 9*k, rest_length: 1.5",
    "type: drag, linear: 0.6*k, angular: 0.002*k",
    "type: drag, quadratic: 0.2*k",
    "type: fluid_drag, density: 6*k, flow: [3, 0, 1]",
    "type: constant, force: [4*k, 0, -3*k]",
    "type: point_gravity, center: [6, 24, 5], gm: 150*k, min_distance: 1",
    "type: vortex, center: [-4, 0, 3], axis: [0, 1, 0], magnitude: 9*k, radius: 40",
    "type: explosion, center: [1, 20, -4], magnitude: 12*k, radius: 30, falloff: linear",
    "type: magnetic, a: a, b: b, strength_a: 30*k, strength_b: 1",
    "type: angular_spring, a: a, b: b, stiffness: 0.4*k",
    "type: wind, force: [-5*k, 0, -4*k], gust: 0.4",
    "type: turbulence, magnitude: 6*k, scale: 4",
    "type: custom, force: [5*k*sin(5*t), 0, 4*k*cos(3*t)]",
};

static const char *const shapes[] = {
    "{type: sphere, radius: 0.25}",
    "{type: box, size: [0.5, 0.3, 0.4]}",
    "{type: capsule, radius: 0.15, height: 0.6}",
    "{type: cylinder, radius: 0.2, height: 0.4, position: [0.1, 0, 0]}",
};

struct plan {
    struct text scene; /* all but its params */
    const char *law;   /* of the source "suspect" */
    bool has_impulse;
    size_t every;
};

static size_t pick(uint64_t *stream, size_t count)
{
    return (size_t)(random_uniform(stream) * (double)count);
}

static void add_body(struct text *scene, uint64_t *stream, const char *name, const char *position)
{
    const char *shape = shapes[pick(stream, COUNT_OF(shapes))];
    static const char *const extras[] = {"", "", "", ", linear_damping: 0.2", ", lock: [z]"};
    text_format(scene,
                "- {name: %s, mass: 'uniform(1, 3)', shape: %s, position: %s, orientation: random, "
                "velocity: ['normal(0, 1)', 'uniform(0, 3)', 'normal(0, 1)'], restitution: 0.4, "
                "angular_velocity: ['normal(0, 1)', 'normal(0, 1)', 'normal(0, 1)']%s}\n",
                name, shape, position, extras[pick(stream, name[0] == 'c' ? 5 : 4)]);
}

/* The first-order methods that gain or lose energy get a step at which that is no finding. */
static struct plan make_plan(int seed)
{
    uint64_t stream = random_mix(2718, (uint64_t)seed);
    size_t method = (size_t)seed % 7, law = pick(&stream, COUNT_OF(laws));
    size_t finer = integrator_kinds[method].order == 1 ? 8 : 1;
    struct plan plan = {.law = laws[law], .every = (size_t[]){1, 1, 2, 5}[pick(&stream, 4)]};
    plan.every *= pick(&stream, 2) ? finer : 1;
    struct text *scene = &plan.scene;
    text_format(scene,
                "world: {gravity: [0, -9.81, 0], seed: %d, integrator: %s, dt: 1/%zu, ticks: "
                "%zu}\nbodies:\n",
                seed, integrator_names[method], 240 * finer, TICKS * finer);
    add_body(scene, &stream, "a", "[0, 20, 0]");
    add_body(scene, &stream, "b", "[3, 20.5, 0.5]");
    size_t company = pick(&stream, 4);
    if (company > 0)
        add_body(scene, &stream, "c", "[-9, 1.5, 0]");
    if (company == 1)
        text_add(scene, "- {name: floor, shape: {type: plane}}\n");
    if (company == 2)
        text_add(scene, "joints: [{type: distance, a: c, point_b: [-8, 3, 0]}]\n");
    size_t other = (law + 2 + pick(&stream, COUNT_OF(laws) - 3)) % COUNT_OF(laws);
    text_format(scene, "forces:\n- {name: suspect, %s}\n", plan.law);
    for (const char *at = strstr(text_string(scene), "name: suspect"); (at = strstr(at, "*k"));
         at++)
        *(char *)(at + 1) = 's';
    text_format(scene, "- {name: other, %s%s}\n", laws[other],
                pick(&stream, 4) ? "" : ", stop: 0.9");
    if (company == 3)
        text_add(scene, "- {name: sea, type: buoyancy, density: 80, level: 0.5, targets: [c]}\n");
    plan.has_impulse = pick(&stream, 3) == 0;
    if (plan.has_impulse)
        text_add(scene, "events: [{at: 0.6, impulse: {body: a, value: [0, 4, 3]}}]\n");
    return plan;
}

static struct scene *load_plan(const struct plan *plan, double strength, const char *quirk)
{
    return load("params: {k: 1, s: %g}\nquirks: [%s]\n%s", strength, quirk,
                text_string(&plan->scene));
}

/* Runs one scene, and audits its frames against another. */
static struct world *run_and_audit(const struct scene *actual, const struct scene *meant,
                                   size_t every, struct audit *audit)
{
    const struct model *model = &actual->model;
    struct world *world = start_on(actual, machine_detect(1));
    const struct kinematics *bodies = &world->state->bodies;
    size_t frames = (size_t)model->settings.ticks / every + 1, cells = frames * model->body_count;
    struct recording recording = {.track_count = model->body_count};
    struct arena *arena = &recording.arena;
    uint32_t *tracks = ARENA_NEW(arena, uint32_t, model->body_count);
    recording.time = ARENA_NEW(arena, double, frames);
    recording.position = ARENA_NEW(arena, dvec3, cells);
    recording.velocity = ARENA_NEW(arena, dvec3, cells);
    recording.orientation = ARENA_NEW(arena, dquat, cells);
    recording.angular_velocity = ARENA_NEW(arena, dvec3, cells);
    ck_assert(!arena->failed);
    do {
        if ((size_t)world->state->tick % every)
            continue;
        for (uint32_t body = 0; body < model->body_count; body++) {
            size_t cell = recording_cell(&recording, recording.frame_count, body);
            tracks[body] = body;
            recording.position[cell] = kinematics_origin(bodies, model, body);
            recording.velocity[cell] = bodies->velocity[body];
            recording.orientation[cell] = bodies->orientation[body];
            recording.angular_velocity[cell] = bodies->angular_velocity[body];
        }
        recording.time[recording.frame_count++] = world_time(world);
    } while (world->stop == STOP_RUNNING && world_step(world));
    ck_assert(
        audit_run(audit, (struct audit_request){&meant->model, &recording, tracks, AUDIT_TOLERANCE,
                                                .machine = world->stepper->machine}));
    arena_free(arena);
    return world;
}

/* Whether a warning or an error names the source; with NULL, whether there is any. That
 * six frames of a bouncing body show nothing is no accusation. */
static bool accuses(const struct model *model, const struct audit *audit, const char *source)
{
    ARRAY_EACH(const struct audit_finding, found, audit->findings) {
        const struct named_indices *sources = &found->finding.sources;
        bool named = !source;
        for (size_t i = 0; !named && i < sources->count; i++)
            named = strcmp(model_source_name(model, sources->items[i]), source) == 0;
        if (named && found->severity > SEVERITY_NOTE && found->code != FINDING_NOTHING_AUDITED)
            return true;
    }
    return false;
}

static void assert_classification(const char *who, const struct model *model,
                                  const struct audit *audit, const struct plan *plan,
                                  const char *culprit)
{
    if (culprit ? accuses(model, audit, culprit) && !accuses(model, audit, "gravity")
                : !accuses(model, audit, NULL))
        return;
    struct json json = {0};
    report_audit_findings(&json, NULL, model, audit);
    ck_abort_msg("%s should blame %s, at every %zu: %.1500s\n%s", who,
                 culprit ? culprit : "nothing", plan->every, text_string(&json.text),
                 text_string(&plan->scene));
}

/* A run's own findings are held to the same. */
static void assert_diagnosis(const struct world *world, const struct plan *plan,
                             const char *culprit)
{
    struct audit_finding list[FINDING_COUNT];
    struct audit audit = {.findings.items = list};
    for (int code = 0; code < FINDING_COUNT; code++)
        if (world->diagnosis.findings[code].count)
            list[audit.findings.count++] = (struct audit_finding){
                code, finding_kinds[code].severity, world->diagnosis.findings[code]};
    assert_classification("run", world->model, &audit, plan, culprit);
}

TEST_ROWS(a_correct_scene_raises_no_alarm_however_it_is_sampled, SCENES)
{
    struct plan plan = make_plan(row);
    struct scene *scene = load_plan(&plan, 1, "");
    for (int sparse = 0; sparse < 2; sparse++) {
        struct audit audit = {0};
        plan.every *= sparse ? 3 + (size_t)row % 11 : 1;
        const struct world *world = run_and_audit(scene, scene, plan.every, &audit);
        assert_classification("audit", &scene->model, &audit, &plan, NULL);
        assert_diagnosis(world, &plan, NULL);
        arena_free(&audit.arena);
    }
    text_free(&plan.scene);
}

TEST_ROWS(a_planted_fault_is_laid_to_its_source, SCENES)
{
    struct plan plan = make_plan(row);
    const char *quirk = "", *culprit = "suspect";
    if (row % 2 && strstr(plan.law, " b: ")) {
        quirk = "one_sided_pairs";
    } else if (row % 2 && plan.has_impulse && plan.every <= 4) {
        quirk = "lost_impulses";
        culprit = "events";
    }
    double strength = quirk[0] ? 1 : (double[]){0, 0.5, 1.5, 2, 3}[row % 5];
    struct scene *meant = load_plan(&plan, 1, ""), *actual = load_plan(&plan, strength, quirk);
    struct audit audit = {0};
    const struct world *world = run_and_audit(actual, meant, plan.every, &audit);
    assert_classification("audit", &meant->model, &audit, &plan, culprit);
    if (quirk[0])
        assert_diagnosis(world, &plan, culprit);
    arena_free(&audit.arena);
    text_free(&plan.scene);
}

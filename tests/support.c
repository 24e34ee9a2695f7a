#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/report/report.h"

static struct arena arena;
static struct list scenes, worlds;

void release_everything(void)
{
    for (size_t i = 0; i < worlds.count; i++)
        world_free(worlds.items[i]);
    for (size_t i = 0; i < scenes.count; i++)
        scene_free(scenes.items[i]);
    arena_free(&arena);
    scenes = worlds = (struct list){0};
}

struct scene *load_request(struct scene_request request)
{
    struct problems problems = {0};
    struct scene *scene = scene_load(request, &problems);
    const struct problem *first = problems.items;
    ck_assert_msg(scene, "%s:%u:%u: %s", first->file, first->line, first->column, first->message);
    ck_assert(list_append(&scenes, &arena, scene));
    return scene;
}

PRINTF_LIKE(1, 0) static struct scene *load_list(const char *format, va_list arguments)
{
    char *text = NULL;
    ck_assert_int_ge(vasprintf(&text, format, arguments), 0);
    struct scene *scene =
        load_request((struct scene_request){.path = "scene", .text = text, .is_stored = true});
    free(text);
    return scene;
}

struct scene *load_shipped(const char *path, const char *assignments, ...)
{
    char *whole_path = NULL, *text = NULL, *rest = NULL;
    va_list arguments;
    va_start(arguments, assignments);
    int length = vasprintf(&text, assignments, arguments);
    va_end(arguments);
    ck_assert(length >= 0 && asprintf(&whole_path, SOURCE_ROOT "/%s", path) >= 0);
    const char *words[8];
    size_t count = 0;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        ck_assert_uint_lt(count, COUNT_OF(words));
        words[count++] = word;
    }
    struct scene *scene = load_request((struct scene_request){whole_path, NULL, words, count});
    free(whole_path);
    free(text);
    return scene;
}

struct world *start_on(const struct scene *scene, struct machine machine)
{
    struct world *world = world_create(&scene->model, machine);
    ck_assert(world && list_append(&worlds, &arena, world));
    return world;
}

struct world *step_to(struct world *world, double seconds)
{
    while (world_time(world) < seconds - 1e-9)
        ck_assert(world_step(world));
    return world;
}

struct world *finish(struct world *world)
{
    bool stepped = true;
    while (stepped && world->stop == STOP_RUNNING)
        stepped = world_step(world);
    ck_assert(stepped);
    return world;
}

bool any_substepped(const struct world *world)
{
    for (uint32_t body = 0;
         world->stepper->constraints.possible && body < world->model->rigid_count; body++)
        if (world->stepper->constraints.bodies[body].memory.substepped)
            return true;
    return false;
}

struct world *prefer_substeps(struct world *world)
{
    for (uint32_t body = 0; body < world->model->rigid_count; body++)
        world->stepper->constraints.bodies[body].memory =
            (struct step_memory){.debt = 1e9, .savings_needed = 1, .substepped = true};
    return world;
}

struct world *finish_by_substeps(struct world *world)
{
    bool stepped = true, substepped = false;
    while (stepped && world->stop == STOP_RUNNING) {
        stepped = world_step(world);
        substepped |= any_substepped(world);
    }
    ck_assert(stepped);
    ck_assert_msg(substepped, "no tick was sub-stepped");
    return world;
}

struct scene *load(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct scene *scene = load_list(format, arguments);
    va_end(arguments);
    return scene;
}

struct world *start(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct scene *scene = load_list(format, arguments);
    va_end(arguments);
    return start_on(scene, machine_detect(1));
}

struct world *simulate(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct scene *scene = load_list(format, arguments);
    va_end(arguments);
    return finish(start_on(scene, machine_detect(1)));
}

static enum lookup find_nothing(void *owner, const char *name, size_t length,
                                struct variable *variable, struct expr_error *error)
{
    (void)owner, (void)name, (void)length, (void)variable, (void)error;
    return LOOKUP_MISSING;
}

static void offer_nothing(void *owner, struct nearest *nearest)
{
    (void)owner, (void)nearest;
}

double value(const struct world *world, const char *expression)
{
    struct expr_scope scope = {.arena = &arena,
                               .model = (struct model *)world->model,
                               .flat = settings_are_flat(&world->model->settings),
                               .find = find_nothing,
                               .offer_names = offer_nothing};
    struct expr_error error = {0};
    const struct expr *expr = expr_compile(expression, &scope, &error);
    ck_assert_msg(expr, "%s: %s", expression, error.message);
    struct expr_context context = world_context(world, world->state);
    return expr_number(expr, &context);
}

uint64_t hash_of(const struct world *world)
{
    return state_hash(world->state, world->model);
}

const struct finding *finding_of(const struct world *world, enum finding_code code)
{
    const struct finding *finding = &world->diagnosis.findings[code];
    ck_assert_msg(finding->count, "no %s was found", finding_names[code]);
    return finding;
}

static void assert_ledger_closes(const struct world *world)
{
    const struct totals *now = &world->state->totals, *then = &world->stepper->initial.totals;
    dvec3 linear = vec_sub(now->momentum, then->momentum),
          angular = vec_sub(now->angular_momentum, then->angular_momentum);
    double scale = world->diagnosis.momentum.greatest,
           angular_scale = world->diagnosis.angular_momentum.greatest;
    for (size_t i = 0; i < world->state->ledger.source_count; i++) {
        const struct account *account = &world->state->ledger.accounts[i];
        linear = vec_sub(linear, account->impulse);
        angular = vec_sub(angular, account->angular_impulse);
        scale += vec_norm1(account->impulse);
        angular_scale += vec_norm1(account->angular_impulse);
    }
    assert_near(vec_norm1(linear), 0, 1e-10 * scale + 1e-14);
    if (world->model->settings.integrator == 0)
        assert_near(vec_norm1(angular), 0, 1e-10 * (angular_scale + scale * now->extent) + 1e-14);
}

void assert_passes(const struct world *world, enum severity fail_on)
{
    if (run_has_failed(&world->readings, fail_on)) {
        struct json json = {0};
        report_findings(&json, "findings", world);
        report_expectations(&json, "expectations", world);
        ck_abort_msg("%.3000s", text_string(&json.text));
    }
    assert_ledger_closes(world);
}

void assert_refused(const char *scene, const char *words, unsigned line, unsigned column)
{
    struct problems problems = {0};
    ck_assert_msg(
        !scene_load((struct scene_request){.path = "scene", .text = scene, .is_stored = true},
                    &problems),
        "%s was accepted", scene);
    const struct problem *first = problems.items;
    ck_assert_msg(strstr(first->message, words) &&
                      (!line || (first->line == line && first->column == column)),
                  "%s gave %u:%u: %s", scene, first->line, first->column, first->message);
}

/* The top of a scene: its sections, and the order in which they are read. */
#include <assert.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "io/scene/include.h"
#include "io/scene/loader.h"
#include "io/scene/override.h"
#include "io/scene/presets.h"
#include "io/scene/sweep_settings.h"
#include "sim/events/event.h"
#include "sim/expr/control.h"
#include "sim/forces/registry.h"
#include "sim/forces/sensor.h"
#include "sim/joints/joint.h"
#include "sim/measure/measurement.h"
#include "sim/query/ray.h"
#include "sim/quirks/quirks.h"
#include "sim/world/model_finish.h"

#define SECTION(name_, type_, field)                                                               \
    .name = (name_), .type = (type_), .offset = offsetof(struct scene, field)

static const struct key scene_keys[] = {
    {KEY(KEY_INTEGER, struct scene, version), .fallback = SCENE_VERSION,
     .help = "Of the scene format"},
    {SECTION("$schema", KEY_TEXT, schema), .absent = "none", .not_shown = true,
     .help = "For editors; ignored"},
    {KEY(KEY_TEXT, struct scene, description), .absent = "none", .help = "What the scene shows"},
    {.name = "include",
     .type = KEY_INCLUDE,
     .help = "Scenes, and URDF or MJCF models, that are merged first: lists are appended to, "
             "mappings overridden"},
    {.name = "params",
     .type = KEY_PARAMS,
     .help = "Named numbers and vectors, for expressions and for --set"},
    {.name = "overrides",
     .type = KEY_OVERRIDES,
     .help = "Values by path for single entries that a repeat, table or preset makes, such as "
             "bodies.link_3.mass"},
    {SECTION("world", KEY_GROUP, model.settings), .table = &settings_table,
     .help = "Gravity, the clock and the integrator"},
    {KEY(KEY_LIST, struct scene, presets), .family = &preset_family, .not_shown = true,
     .help = "Each sets gravity, unless world.gravity does, and adds forces"},
    {KEY(KEY_FLAGS, struct scene, quirks), .choices = quirk_names,
     .help = "Faults of the OHAO engine to reproduce; ohao stands for all fifteen"},
    {SECTION("materials", KEY_NAMED, model.materials.list), .table = &material_table,
     .help = "Materials beside the built-in ones"},
    {SECTION("bodies", KEY_LIST, model.bodies), .table = &body_table,
     .help = "Rigid bodies and point masses"},
    {SECTION("soft_bodies", KEY_LIST, model.soft_bodies), .table = &soft_body_table,
     .help = "Ropes, cloth and blobs"},
    {SECTION("forces", KEY_LIST, model.forces), .family = &force_family,
     .help = "Fields, and forces between two bodies"},
    {SECTION("joints", KEY_LIST, model.joints), .family = &joint_family,
     .help = "What holds bodies to each other, or to the world"},
    {SECTION("no_collide", KEY_BODY_PAIRS, model.no_collide),
     .help = "Pairs of bodies that pass through each other"},
    {SECTION("sensors", KEY_LIST, model.sensors), .table = &sensor_type.table,
     .help = "Zones that count the bodies in them, and may act on them"},
    {SECTION("rays", KEY_LIST, model.rays), .table = &ray_table,
     .help = "Lines that measure the distance to what they hit"},
    {SECTION("tables", KEY_NAMED, model.tables), .table = &lookup_table_table, .absent = "none",
     .help = "CSV files by name, for interp()"},
    {SECTION("definitions", KEY_NAMED, model.definitions), .table = &definition_table,
     .absent = "none", .help = "Expressions by name, which are evaluated during the run"},
    {SECTION("states", KEY_NAMED, model.states), .table = &state_table, .absent = "none",
     .help = "Numbers by name, which are integrated with the bodies"},
    {SECTION("events", KEY_LIST, model.events), .table = &event_table,
     .help = "What is done at a time, or on a condition"},
    {SECTION("initial_state", KEY_LIST, model.placements), .table = &placement_table,
     .or_path = true,
     .help = "A result file, whose last frame places the bodies of the same names; or a list"},
    {SECTION("stop_when", KEY_ENTRY, model.stop_when), .table = &stop_rule_table, .absent = "never",
     .help = "A condition that ends the run"},
    {SECTION("metrics", KEY_NAMED, model.metrics), .table = &metric_table,
     .help = "Measurements by name"},
    {SECTION("expect", KEY_LIST, model.expectations), .table = &expectation_table,
     .help = "What must hold, or the run fails"},
    {KEY(KEY_GROUP, struct scene, baseline), .table = &baseline_table,
     .help = "How far `ohaosim test` lets a run stray from its baseline"},
    {SECTION("diagnostics", KEY_GROUP, model.diagnostics), .table = &diagnostics_table,
     .help = "How strict the findings are"},
    {KEY(KEY_GROUP, struct scene, output), .table = &output_table,
     .help = "What the result file records"},
    {.name = "sweep",
     .type = KEY_GROUP,
     .table = &sweep_table,
     .not_shown = true,
     .help = "What `ohaosim sweep` varies; no other command reads it"},
    {0},
};

const struct key_table scene_table = {
    .name = "scene",
    .summary = "One YAML or JSON mapping. Units are SI, and any number may be an expression.",
    .example = "{world: {duration: 2}, bodies: [{name: ball, mass: 1, velocity: [3, 4, 0]}]}",
    .size = sizeof(struct scene),
    .keys = scene_keys,
};

/* Reads the sections from `first` to `last`, in the table's order. */
static void read_sections(struct loader *loader, const char *first, const char *last)
{
    const struct key *end = key_table_find(&scene_table, last);
    for (const struct key *key = key_table_find(&scene_table, first);
         key <= end && !loader_has_stopped(loader); key++) {
        loader->reads_expectations = key->table == &expectation_table;
        loader->reads_measurements = loader->reads_expectations || key->table == &metric_table;
        decode_key(loader, loader->scene->tree, key, loader->scene, NULL);
    }
}

static bool read_version(struct loader *loader)
{
    read_sections(loader, "version", "description");
    return !loader_has_stopped(loader) &&
           include_check_version(loader->problems, node_find(loader->scene->tree, "version"),
                                 (double)loader->scene->version);
}

/* They come before the params, which in 2D may be vectors of two components. */
static void read_dimensions(struct loader *loader)
{
    const struct node *node = node_find(node_find(loader->scene->tree, "world"), "dimensions");
    struct key_path world = key_path_to(NULL, "world"),
                    key_path = key_path_to(&world, "dimensions");
    int64_t dimensions = 0;
    loader->flat = node && read_integer(loader, node, &key_path, &dimensions) && dimensions == 2;
}

/* The seed comes before all else, because any other number may be drawn from it. */
static void read_seed_and_params(struct loader *loader)
{
    const struct node *seed = node_find(node_find(loader->scene->tree, "world"), "seed");
    struct key_path world = key_path_to(NULL, "world"), key_path = key_path_to(&world, "seed");
    int64_t value = 0;
    if (seed)
        read_integer(loader, seed, &key_path, &value);
    loader->seed = (uint64_t)value;
    loader->seeded = true;
    read_dimensions(loader);
    params_evaluate(loader);
}

/* What follows the section in an override's path: an entry's name, and then its key. */
static const char *after_section(const struct node *path)
{
    const char *rest = path->text + strcspn(path->text, ".");
    return rest + (*rest == '.');
}

/* From the back, so that each chain is in the scene's order. */
static bool index_overrides(struct loader *loader, const struct node *overrides)
{
    struct arena *arena = &loader->inputs->arena;
    loader->overrides_used = ARENA_NEW(arena, bool, overrides->count);
    loader->next_override = ARENA_NEW(arena, uint32_t, overrides->count);
    for (uint32_t i = overrides->count; !arena->failed && i-- > 0;) {
        const char *name = after_section(node_key(overrides, i));
        const char *word = arena_copy_text(arena, name, strcspn(name, "."));
        if (!word)
            break;
        loader->next_override[i] = names_find(&loader->first_override, word);
        names_set(&loader->first_override, arena, word, i);
    }
    return !arena->failed || problem_of_memory(loader->problems);
}

static void read_overrides(struct loader *loader)
{
    const struct node *overrides = node_find(loader->scene->tree, "overrides");
    if (overrides && overrides->kind == NODE_MAP) {
        loader->overrides = index_overrides(loader, overrides) ? overrides : NULL;
    } else if (overrides && overrides->kind != NODE_EMPTY) {
        loader_expected(loader, overrides, &(struct key_path){.key = "overrides"},
                        "a mapping from paths to values");
    }
}

static void check_overrides_were_used(struct loader *loader)
{
    for (size_t i = 0; loader->overrides && i < loader->overrides->count; i++) {
        if (loader->overrides_used[i] || loader_has_stopped(loader))
            continue;
        const struct node *path = node_key(loader->overrides, i);
        const char *name = after_section(path);
        struct nearest nearest = nearest_to_span(name, strcspn(name, "."));
        nearest_offer_index(&nearest, path_after(path->text, "bodies")
                                          ? &loader->model->body_names
                                          : &loader->model->source_names);
        loader_fail(loader, path, "\"%s\" leads to no entry of the scene%s", path->text,
                    nearest_hint(&nearest));
    }
}

static void check_param_names(struct loader *loader)
{
    for (size_t i = 0; i < loader->scene->params.count; i++) {
        const struct node *key = ((const struct param *)loader->scene->params.items[i])->key;
        if (names_find(&loader->model->body_names, key->text) != NO_INDEX ||
            names_find(&loader->model->soft_names, key->text) != NO_INDEX)
            loader_fail(loader, key, "\"%s\" names both a param and a body; rename one", key->text);
        if (names_find(&loader->model->sensor_names, key->text) != NO_INDEX ||
            names_find(&loader->model->ray_names, key->text) != NO_INDEX)
            loader_fail(loader, key, "\"%s\" names both a param and a sensor or ray; rename one",
                        key->text);
        if (names_find(&loader->model->definition_names, key->text) != NO_INDEX ||
            names_find(&loader->model->state_names, key->text) != NO_INDEX)
            loader_fail(loader, key,
                        "\"%s\" names both a param and a definition or state; rename one",
                        key->text);
    }
}

static void add_preset_forces(struct loader *loader, const char *yaml)
{
    struct key_path key_path = key_path_to(NULL, "forces");
    const struct source *source = source_of_text(loader->inputs, "<preset>", yaml);
    struct node *forces = source ? yaml_parse(loader->inputs, source) : NULL;
    if (forces)
        decode_list(loader, forces, key_table_find(&scene_table, "forces"), &key_path,
                    &loader->model->forces);
}

/* A preset that is listed twice counts once, and the last sets the gravity. */
static void apply_presets(struct loader *loader, struct quirking *quirking)
{
    const struct list *presets = &loader->scene->presets;
    struct settings *settings = &loader->model->settings;
    bool sets_gravity = settings->gravity_is_default, air = false;
    for (size_t i = 0; i < presets->count; i++) {
        const struct preset_type *type = ((const struct preset *)presets->items[i])->type;
        quirking->preset_gravity = settings_down(settings, type->gravity);
        if (sets_gravity)
            settings->gravity = settings_down(settings, type->gravity);
        settings->gravity_is_default = false;
        if (type->air && !air)
            add_preset_forces(loader, "[{type: fluid_drag, name: air}]");
        air |= type->air;

        size_t first = 0;
        while (((const struct preset *)presets->items[first])->type != type)
            first++;
        struct preset_forces forces = preset_forces(presets->items[i]);
        if (first == i)
            add_preset_forces(loader, forces.text);
        else if (strcmp(forces.text, preset_forces(presets->items[first]).text) != 0)
            loader_fail(loader, node_find(loader->scene->tree, "presets"),
                        "the preset \"%s\" is listed twice, with different keys; keep one",
                        type->table.name);
    }
}

static void read_scene(struct loader *loader)
{
    struct scene *scene = loader->scene;
    if (!params_declare(loader, node_find(scene->tree, "params")) || !read_version(loader))
        return;
    decode_check_keys(loader, scene->tree, &scene_table, NULL, false);
    read_seed_and_params(loader);
    read_overrides(loader);
    check_list_limits(loader);
    read_sections(loader, "world", "bodies");
    struct quirking quirking = {loader->model, scene->quirks, vec_all(NAN),
                                loader->model->settings.gravity};
    if (loader->problems->count == 0)
        quirks_apply(&quirking, QUIRK_ON_BODIES);
    check_particle_limit(loader);
    read_sections(loader, "soft_bodies", "soft_bodies");
    if (loader_has_stopped(loader) ||
        (!model_finish_bodies(loader->model) && !problem_of_memory(loader->problems)))
        return;
    apply_presets(loader, &quirking);
    if (loader->problems->count == 0)
        quirks_apply(&quirking, QUIRK_ON_PRESETS);
    if (!inline_initial_state(loader, node_find(scene->tree, "initial_state")) ||
        !inline_lookup_tables(loader, node_find(scene->tree, "tables")))
        return;
    read_sections(loader, "forces", "output");
    check_param_names(loader);
    if (loader->problems->count == 0)
        check_overrides_were_used(loader);
    struct setup setup = model_setup(loader->model);
    if (loader->is_interactive && !model_make_interactive(&setup))
        problem_at(loader->problems, NOWHERE, "%s", setup.message);
    loader_compile_formulas(loader);
    if (loader->problems->count > 0)
        return;
    quirks_apply(&quirking, QUIRK_ON_ALL);
    if (model_finish(loader->model))
        loader_review(loader);
    else
        problem_of_memory(loader->problems);
}

static struct node *read_tree(struct inputs *inputs, struct scene_request request)
{
    if (request.make_tree)
        return request.make_tree(inputs, request.context);
    const struct source *source =
        request.text ? source_of_buffer(inputs, request.path, request.text, request.folder)
                     : source_read_text(inputs, request.path, NOWHERE);
    struct node *tree = source ? include_parse(inputs, source) : NULL;
    for (size_t i = 0; tree && i < request.assignment_count; i++)
        tree = override_scene(inputs, tree, request.assignments[i]);
    return tree;
}

static struct scene *load(struct scene_request request, struct problems *problems)
{
    struct scene *scene = calloc(1, sizeof *scene);
    if (!scene || !model_init(&scene->model)) {
        scene_free(scene);
        problem_of_memory(problems);
        return NULL;
    }
    scene->inputs.problems = problems;
    scene->read_last_frame = request.read_last_frame;
    scene->tree = read_tree(&scene->inputs, request);
    if (scene->tree) {
        struct loader loader = {.scene = scene,
                                .model = &scene->model,
                                .inputs = &scene->inputs,
                                .problems = problems,
                                .is_stored = request.is_stored,
                                .is_interactive = request.is_interactive};
        read_scene(&loader);
        arena_free(&loader.scratch);
        arena_free(&loader.review_arena);
    }
    if (scene->tree && problems->count == 0)
        return scene;
    scene_free(scene);
    return NULL;
}

/* strtod, printf, strcasecmp and ctype.h follow the locale, which a host program may have set.
 * uselocale changes it for this thread alone. */
struct scene *scene_load(struct scene_request request, struct problems *problems)
{
    assert(request.path || request.make_tree);
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) {
        problem_of_memory(problems);
        return NULL;
    }
    locale_t host_locale = uselocale(c_locale);
    struct scene *scene = load(request, problems);
    uselocale(host_locale);
    freelocale(c_locale);
    assert(scene || problems->count > 0);
    return scene;
}

void scene_free(struct scene *scene)
{
    if (!scene)
        return;
    model_free(&scene->model);
    arena_free(&scene->inputs.arena);
    free(scene);
}

bool scene_is_open_ended(const struct scene *scene)
{
    const struct node *world = node_find(scene->tree, "world");
    return !world || (!node_find(world, "ticks") && !node_find(world, "duration"));
}

#include "io/sweep/plan.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/scene/override.h"
#include "io/sweep/dependence.h"
#include "io/sweep/design_table.h"
#include "io/sweep/sampling.h"
#include "io/sweep/stored_files.h"
#include "io/sweep/vary_option.h"
#include "sim/math/random.h"

/* A --set, or a --vary. */
struct change {
    const char *text;
    struct address address;
};

struct changes {
    struct change *items;
    size_t count;
};

static struct changes find_changes(struct loader *loader, const char *const *texts, size_t count)
{
    struct changes changes = {
        loader_check(loader, ARENA_NEW(&loader->inputs->arena, struct change, count))};
    for (; changes.items && changes.count < count; changes.count++) {
        struct change *change = &changes.items[changes.count];
        change->text = texts[changes.count];
        address_find(&change->address, loader->scene, change->text, strcspn(change->text, "="));
    }
    return changes;
}

static bool addresses_match(const struct address *a, const struct address *b)
{
    return address_replaces(a, b) && address_replaces(b, a);
}

static bool any_changes(struct changes changes, const struct address *address)
{
    for (size_t i = 0; i < changes.count; i++)
        if (addresses_match(&changes.items[i].address, address))
            return true;
    return false;
}

static int compare_variations(const void *a, const void *b)
{
    return strcmp(((const struct variation *)a)->key->text,
                  ((const struct variation *)b)->key->text);
}

/* Whether a key is set after a parent of it, and is in none of the parent's values. */
static bool adds_to(const struct variation *child, const struct variation *parent)
{
    const struct node *values = parent->values;
    bool adds = values->kind == NODE_LIST && parent->address.paths.count == 1 &&
                compare_variations(parent, child) < 0 &&
                !address_replaces(&child->address, &parent->address);
    struct text path = {0};
    for (size_t i = 0; adds && i < values->count; i++) {
        adds = values->items[i]->kind == NODE_MAP;
        for (size_t k = 0; adds && k < values->items[i]->count; k++) {
            text_truncate(&path, 0);
            text_format(&path, "%s.%s", (const char *)parent->address.paths.items[0],
                        node_key(values->items[i], k)->text);
            adds = !path.failed && !address_meets_path(&child->address, text_string(&path));
        }
    }
    text_free(&path);
    return adds;
}

static bool check_apart(struct loader *loader, const struct variation *earlier,
                        const struct variation *later)
{
    const char *key = later->key->text, *other = earlier->key->text;
    if (!addresses_meet(&earlier->address, &later->address) || adds_to(later, earlier) ||
        adds_to(earlier, later))
        return true;
    if (strcmp(key, other) == 0)
        return loader_fail(loader, later->key, "\"%s\" is varied twice", key);
    return loader_fail(loader, later->key,
                       "\"%s\" is varied twice: \"%s\" sets %s, so one would undo the other", key,
                       other,
                       addresses_match(&earlier->address, &later->address)    ? "it too"
                       : address_replaces(&earlier->address, &later->address) ? "the whole of it"
                                                                              : "a part of it");
}

static void add_variation(struct loader *loader, struct sweep_plan *plan,
                          struct variation variation)
{
    for (size_t i = 0; i < plan->variation_count; i++)
        if (!check_apart(loader, &plan->variations[i], &variation))
            return;
    if (strchr(variation.key->text, '/') || path_after(variation.key->text, "sweep"))
        loader_fail(loader, variation.key, "a sweep cannot vary itself, or a key with \"/\" in it");
    if (files_store_varied(loader, &variation))
        variation_read(loader, &variation);
    if (variation.is_column)
        plan->table_rows = variation.count;
    plan->variations[plan->variation_count++] = variation;
}

static void read_variations(struct loader *loader, struct sweep_plan *plan, struct changes set,
                            struct changes varied)
{
    const struct node *vary = node_find(node_find(loader->scene->tree, "sweep"), "vary");
    if (vary && vary->kind != NODE_MAP && vary->kind != NODE_EMPTY) {
        loader_expected(loader, vary, &(struct key_path){.key = "sweep.vary"},
                        "a mapping from params or paths to values");
        return;
    }
    const struct node *table = node_find(node_find(loader->scene->tree, "sweep"), "table");
    table = table && table->kind != NODE_EMPTY ? design_table_read(loader, table) : NULL;
    size_t columns = table ? table->count : 0, listed = columns + (vary ? vary->count : 0);
    plan->variations = loader_check(
        loader, ARENA_NEW(&loader->inputs->arena, struct variation, listed + varied.count));
    if (!plan->variations)
        return;
    for (size_t i = 0; i < listed; i++) {
        const struct node *map = i < columns ? table : vary;
        size_t index = i < columns ? i : i - columns;
        struct variation variation = {node_key(map, index), node_value(map, index),
                                      .is_column = i < columns};
        const char *key = variation.key->text;
        if (address_find(&variation.address, loader->scene, key, strlen(key)) &&
            !any_changes(set, &variation.address) && !any_changes(varied, &variation.address))
            add_variation(loader, plan, variation);
    }
    for (size_t i = 0; i < varied.count; i++) {
        struct node *pair[2];
        if (variation_parse(loader->inputs, varied.items[i].text, pair))
            add_variation(loader, plan,
                          (struct variation){pair[0], pair[1], varied.items[i].address});
    }
    qsort(plan->variations, plan->variation_count, sizeof *plan->variations, compare_variations);
}

/* Varied keys are applied last, and would silently undo a change to a part of them. */
static void check_assignments(struct loader *loader, const struct sweep_plan *plan,
                              struct changes set)
{
    for (size_t i = 0; i < plan->variation_count; i++) {
        const struct variation *variation = &plan->variations[i];
        for (size_t j = 0; j < set.count; j++)
            if (address_replaces(&variation->address, &set.items[j].address))
                loader_fail(loader, variation->key,
                            "\"%s\" is both set and varied: %s would have no effect",
                            variation->key->text, set.items[j].text);
    }
}

static bool count_runs(struct loader *loader, struct sweep_plan *plan)
{
    const struct node *block = node_find(loader->scene->tree, "sweep");
    struct place place = block ? block->place : NOWHERE;
    bool sampled = plan->settings.samples != ABSENT_INTEGER;
    if (plan->settings.method == ABSENT_CHOICE)
        plan->settings.method = sampled ? METHOD_RANDOM : METHOD_GRID;
    if (plan->table_rows && (sampled || plan->settings.method != METHOD_GRID))
        return loader_fail(loader, node_find(block, sampled ? "samples" : "method"),
                           "the rows of \"table\" are the points, so this sweep draws none");
    if (sampled == (plan->settings.method == METHOD_GRID))
        return loader_fail(loader, node_find(block, "method"),
                           sampled ? "a grid runs every combination, and takes no \"samples\""
                                   : "this method needs \"samples\", the number of points to draw");
    if (plan->variation_count == 0 && (sampled || !node_find(block, "replicates")))
        return problem_at(loader->problems, place,
                          "there is nothing to vary; give --vary KEY=1,2,3, or see `ohaosim "
                          "explain sweep`");
    if (plan->settings.method == METHOD_SOBOL && plan->variation_count > SOBOL_DIMENSIONS)
        return problem_at(loader->problems, place,
                          "sobol varies at most %d keys; latin has no limit", SOBOL_DIMENSIONS);

    double runs =
        (double)plan->settings.replicates * (sampled ? (double)plan->settings.samples : 1);
    if (plan->settings.method == METHOD_SALTELLI)
        runs *= (double)plan->variation_count + 2;
    if (plan->table_rows)
        runs *= (double)plan->table_rows;
    for (size_t i = 0; !sampled && i < plan->variation_count; i++) {
        if (plan->variations[i].is_column)
            continue;
        if (plan->variations[i].count == 0)
            return loader_fail(loader, plan->variations[i].values,
                               "a grid needs a list or a range with a count; to draw from this, "
                               "give sweep.samples");
        runs *= (double)plan->variations[i].count;
    }
    if (runs > LIMIT_RUNS)
        return problem_at(loader->problems, place, "this sweep has %.10g runs, and the limit is %d",
                          runs, LIMIT_RUNS);
    plan->runs = (int64_t)runs;
    return true;
}

static struct node *with_text(struct inputs *inputs, struct node *tree, const char *path,
                              const char *text)
{
    struct node *value = tree ? node_scalar(inputs, tree->place, text, strlen(text)) : NULL;
    return value ? override_path(inputs, tree, path, value, tree->place) : NULL;
}

/* The table's columns take the place of its path, so the stored scene needs no file, and its digest
 * changes with any value. Readers find a Saltelli design without working out an expression. */
static struct node *with_design(struct inputs *inputs, const struct sweep_plan *plan,
                                struct node *tree, struct node *columns)
{
    const struct node *block = node_find(tree, "sweep");
    if (node_find(block, "table")) {
        struct node *changed =
            node_with(inputs, block, node_key(block, node_index_of(block, "table")),
                      columns->count ? columns : NULL);
        tree = changed ? override_path(inputs, tree, "sweep", changed, tree->place) : NULL;
    }
    if (plan->settings.method != METHOD_SALTELLI)
        return tree;
    char replicates[24];
    format_into(replicates, sizeof replicates, "%" PRId64, plan->settings.replicates);
    tree = with_text(inputs, tree, "sweep.method", "saltelli");
    return with_text(inputs, tree, "sweep.replicates", replicates);
}

static bool keep_trees(struct loader *loader, struct sweep_plan *plan)
{
    struct inputs *inputs = loader->inputs;
    struct node *tree = files_store_unread(loader, loader->scene->tree);
    if (!tree)
        return false;
    struct node *vary = node_collection(inputs, tree->place, NODE_MAP, NULL, 0), *columns = vary;
    const struct node *seed = node_find(node_find(tree, "world"), "seed");
    plan->seed_is_fixed = !seed || text_is_number(seed->text);
    for (size_t i = 0; vary && columns && i < plan->variation_count; i++) {
        const struct variation *variation = &plan->variations[i];
        plan->seed_is_fixed &= !address_meets_path(&variation->address, "world.seed");
        struct node **map = variation->is_column ? &columns : &vary;
        *map = node_with(inputs, *map, variation->key, variation->values);
    }
    tree = vary && columns ? override_path(inputs, tree, "sweep.vary", vary, tree->place) : NULL;
    tree = tree ? with_design(inputs, plan, tree, columns) : NULL;
    if (!tree)
        return false;
    struct json json = {.lined_depth = 2};
    node_write(&json, NULL, tree);
    plan->text = json.text.failed ? loader_check(loader, NULL)
                                  : loader_keep_text(loader, text_string(&json.text));
    text_free(&json.text);
    plan->tree = node_with(inputs, tree, node_key(tree, node_index_of(tree, "sweep")), NULL);
    return plan->text && plan->tree;
}

bool plan_read(struct sweep_plan *plan, struct scene *scene, struct scene_request request,
               struct list varied)
{
    struct problems *problems = scene->inputs.problems;
    struct loader loader;
    *plan = (struct sweep_plan){.scene = scene};
    if (!variation_loader(&loader, scene))
        return false;
    struct changes set = find_changes(&loader, request.assignments, request.assignment_count),
                   given = find_changes(&loader, (const char *const *)varied.items, varied.count);
    if (problems->count)
        return false;
    decode_key(&loader, scene->tree, key_table_find(&scene_table, "sweep"), &plan->settings, NULL);
    read_variations(&loader, plan, set, given);
    check_assignments(&loader, plan, set);
    bool read = problems->count == 0 && dependence_find(&loader, plan) &&
                count_runs(&loader, plan) && keep_trees(&loader, plan);
    arena_free(&loader.scratch);
    return read;
}

static double draw_share(const struct sweep_plan *plan, uint32_t point, uint32_t index)
{
    uint64_t seed = (uint64_t)plan->scene->model.settings.seed;
    uint64_t stream = random_mix_text(seed, plan->variations[index].key->text);
    uint32_t samples = (uint32_t)plan->settings.samples;
    switch (plan->settings.method) {
    case METHOD_RANDOM:
        return sample_random(stream, point);
    case METHOD_LATIN:
        return sample_latin(stream, point, samples);
    case METHOD_SOBOL:
        return sample_sobol(stream, point, index);
    default:
        return sample_saltelli(
            (struct saltelli_design){seed, samples, (uint32_t)plan->variation_count}, stream, point,
            index);
    }
}

void plan_pick(const struct sweep_plan *plan, int64_t run, struct pick *picks)
{
    assert(run >= 0 && run < plan->runs);
    uint32_t point = (uint32_t)(run / plan->settings.replicates);
    for (uint32_t i = (uint32_t)plan->variation_count; i-- > 0;) {
        const struct variation *variation = &plan->variations[i];
        if (variation->is_column) {
            picks[i] = variation_at(variation, run / (plan->runs / plan->table_rows));
        } else if (plan->settings.method == METHOD_GRID) {
            picks[i] = variation_at(variation, point % variation->count);
            point /= (uint32_t)variation->count;
        } else {
            picks[i] = variation_quantile(variation, draw_share(plan, point, i));
        }
    }
}

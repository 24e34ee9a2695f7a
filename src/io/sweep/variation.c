#include "io/sweep/variation.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "io/scene/override.h"
#include "io/sweep/sampling.h"

bool variation_loader(struct loader *loader, struct scene *scene)
{
    *loader = (struct loader){.scene = scene,
                              .model = &scene->model,
                              .inputs = &scene->inputs,
                              .problems = scene->inputs.problems};
    for (uint32_t i = 0; i < scene->params.count; i++) {
        const struct param *param = scene->params.items[i];
        if (!names_set(&loader->param_names, &scene->inputs.arena, param->key->text, i))
            return problem_of_memory(loader->problems);
    }
    return true;
}

/* A seed may have more digits than a double. */
static bool is_long_integer(const struct node *node)
{
    return node->kind == NODE_SCALAR && strlen(node->text) > DBL_DIG &&
           !node->text[strspn(node->text, "-0123456789")];
}

/* For a path, "y" may be an axis though the scene has a param of that name: the key decides. */
static bool lists_words(const struct variation *variation)
{
    const char *key = variation->key->text;
    bool words = strchr(key, '.') && !path_after(key, "params");
    for (size_t i = 0; words && i < variation->values->count; i++) {
        const struct node *item = variation->values->items[i];
        words = item->kind == NODE_SCALAR && !strchr("0123456789", item->text[0]) &&
                !strpbrk(item->text, "+-*/^%.( ");
    }
    return words;
}

/* Unless all are numbers, or all are vectors, the items go to the scene as they are written. */
static bool read_list(struct loader *loader, struct variation *variation,
                      const struct key_path *key_path)
{
    const struct node *list = variation->values;
    variation->count = list->count;
    if (list->count == 0)
        return loader_fail(loader, list, "%s has no values", key_path_describe(key_path).text);
    variation->listed = loader_check(loader, ARENA_NEW(&loader->inputs->arena, dvec3, list->count));
    if (!variation->listed ||
        !check_list_length(loader, list, key_path, list->count, "a list of values"))
        return false;

    if (lists_words(variation))
        return true;
    struct problems *problems = loader->problems, ignored = {0};
    loader->problems = &ignored;
    for (size_t i = 0; i < list->count && (i == 0 || variation->width); i++) {
        struct variable item = {0};
        bool read = !is_long_integer(list->items[i]) &&
                    read_variable(loader, list->items[i], key_path, &item);
        read &= !variation->read_errors[i];
        size_t width = item.is_vector ? 3 : 1;
        variation->width = read && (i == 0 || width == variation->width) ? width : 0;
        variation->listed[i] = item.value;
    }
    loader->problems = problems;
    return !ignored.of_system || problem_of_memory(problems);
}

struct range_keys {
    double from, to;
    int64_t count;
    int scale;
};

static const struct key_table range_table = {
    .keys = (const struct key[]){
        {KEY(KEY_NUMBER, struct range_keys, from), .required = true},
        {KEY(KEY_NUMBER, struct range_keys, to), .required = true},
        {KEY(KEY_INTEGER, struct range_keys, count), .range = RANGE_POSITIVE},
        {KEY(KEY_CHOICE, struct range_keys, scale),
         .choices = (const char *const[]){"linear", "log", NULL}},
        {0},
    }};

static bool read_range_keys(struct loader *loader, struct variation *variation,
                            const struct node *vary, const struct key_path *key_path)
{
    struct range_keys range = {0};
    struct key key = {.name = variation->key->text, .type = KEY_GROUP, .table = &range_table};
    if (!decode_key(loader, vary, &key, &range, key_path->parent))
        return false;
    variation->distribution = range.scale ? DISTRIBUTION_LOG : DISTRIBUTION_LINEAR;
    variation->count = range.count;
    variation->ends[0] = range.from;
    variation->ends[1] = range.to;
    if (range.count == 1 && range.from != range.to)
        return loader_fail(loader, node_find(variation->values, "count"),
                           "a range includes both its ends, so its count is at least 2");
    return !range.scale || (isnormal(range.to / range.from) && range.to / range.from > 0) ||
           loader_fail(loader, variation->values,
                       "a log range cannot reach or cross zero, but this is from %g to %g",
                       range.from, range.to);
}

bool variation_read(struct loader *loader, struct variation *variation)
{
    struct key_path sweep = key_path_to(NULL, "sweep"), vary = key_path_to(&sweep, "vary"),
                    key_path = key_path_to(&vary, variation->key->text);
    struct node *values = variation->values, *pair[] = {variation->key, values};
    if (values->kind == NODE_LIST)
        return node_check_commas(loader->problems, values) &&
               read_list(loader, variation, &key_path);
    variation->width = 1;
    const struct node *uniform = node_find(values, "uniform"),
                      *normal = node_find(values, "normal");
    if (values->kind != NODE_MAP || ((uniform || normal) && values->count > 1))
        return loader_expected(loader, values, &key_path,
                               "one of a list, {from, to, count}, {uniform} and {normal}");
    if (!uniform && !normal)
        return read_range_keys(loader, variation,
                               &(struct node){.kind = NODE_MAP, .count = 1, .items = pair},
                               &key_path);
    variation->distribution = normal ? DISTRIBUTION_NORMAL : DISTRIBUTION_LINEAR;
    return read_numbers(loader, normal ? normal : uniform, &key_path, variation->ends, 2,
                        normal ? "[mean, sd]" : "[least, most]") &&
           (!normal || variation->ends[1] >= 0 ||
            loader_fail(loader, normal->items[1], "a standard deviation cannot be negative"));
}

/* The point `along` of the way to `whole`. */
static double between(const struct variation *variation, double along, double whole)
{
    double from = variation->ends[0], to = variation->ends[1];
    if (along == 0 || along == whole)
        return along == 0 ? from : to;
    if (variation->distribution == DISTRIBUTION_LINEAR)
        return (from * (whole - along) + to * along) / whole;
    return from * scalar_pow(to / from, along / whole);
}

struct pick variation_at(const struct variation *variation, int64_t index)
{
    assert(index >= 0 && index < variation->count);
    if (variation->distribution == DISTRIBUTION_LIST)
        return (struct pick){variation->listed[index], variation->values->items[index], index};
    double number = between(variation, (double)index, (double)(variation->count - 1));
    if (variation->distribution == DISTRIBUTION_LINEAR && index > 0 &&
        index < variation->count - 1 &&
        fabs(number) <= 4 * DBL_EPSILON * (fabs(variation->ends[0]) + fabs(variation->ends[1])))
        number = 0;
    /* So that the decades of a log range are 10 and 100, and not a rounding error away. */
    char digits[32];
    format_into(digits, sizeof digits, "%.10g", number);
    double round_number = strtod(digits, NULL);
    bool is_round = index > 0 && index < variation->count - 1 &&
                    fabs(round_number - number) <= 16 * DBL_EPSILON * fabs(number);
    return (struct pick){.numbers.x = is_round ? round_number : number, .index = index};
}

struct pick variation_quantile(const struct variation *variation, double share)
{
    assert(share >= 0 && share <= 1);
    double count = (double)variation->count;
    if (count > 0)
        return variation_at(variation, (int64_t)scalar_min(share * count, count - 1));
    double number = variation->distribution == DISTRIBUTION_NORMAL
                        ? variation->ends[0] + variation->ends[1] * normal_quantile(share)
                        : between(variation, share, 1);
    return (struct pick){.numbers.x = number, .share = share};
}

bool variation_evaluate(struct loader *loader, const struct variation *variation, struct pick *pick)
{
    if (variation->distribution != DISTRIBUTION_LIST) {
        struct variation here = *variation;
        if (!variation_read(loader, &here))
            return false;
        here.count = variation->count;
        *pick =
            here.count ? variation_at(&here, pick->index) : variation_quantile(&here, pick->share);
        return true;
    }
    struct key_path sweep = key_path_to(NULL, "sweep"), vary = key_path_to(&sweep, "vary"),
                    key_path = key_path_to(&vary, variation->key->text);
    struct variable item = {0};
    if (!read_variable(loader, pick->node, &key_path, &item))
        return false;
    pick->numbers = item.value;
    return item.is_vector == (variation->width == 3) ||
           loader_expected(loader, pick->node, &key_path, item.is_vector ? "a number" : "a vector");
}

/* Loading writes into a tree where it names a file, so each run needs one of its own. The text of
 * a file that is inlined already is shared: that is how entries know it for the same. */
struct node *tree_copy(struct arena *arena, const struct node *node)
{
    struct node *copy = arena_copy(arena, node, 1, sizeof *node);
    if (!copy || node->kind == NODE_SCALAR || node->count == 0)
        return copy;
    bool is_map = node->kind == NODE_MAP;
    size_t step = is_map ? 2 : 1, count = step * node->count;
    copy->items = arena_copy(arena, node->items, count, sizeof(struct node *));
    for (size_t i = step - 1; copy->items && i < count; i += step)
        if (!is_map || node->items[i]->kind != NODE_SCALAR ||
            strcmp(node->items[i - 1]->text, "text") != 0)
            copy->items[i] = tree_copy(arena, node->items[i]);
    return copy;
}

static struct node *number_node(struct inputs *inputs, struct place place, double number)
{
    struct text text = {0};
    text_add_number(&text, number);
    inputs->arena.failed |= text.failed;
    struct node *node = node_scalar(inputs, place, text_string(&text), text.length);
    text_free(&text);
    return node;
}

static struct node *checked(struct inputs *inputs, struct node *node)
{
    if (!inputs->arena.failed)
        return node;
    problem_of_memory(inputs->problems);
    return NULL;
}

static struct node *written_node(struct inputs *inputs, const struct variation *variation,
                                 struct pick pick)
{
    struct problems *problems = inputs->problems;
    if (variation->read_errors[pick.index]) {
        if (problems->count < MAX_PROBLEMS)
            problems->items[problems->count++] = *variation->read_errors[pick.index];
        return NULL;
    }
    return checked(inputs, tree_copy(&inputs->arena, pick.node));
}

struct node *pick_node(struct inputs *inputs, const struct variation *variation, struct pick pick)
{
    if (variation->width == 0)
        return written_node(inputs, variation, pick);
    struct place place = (pick.node ? pick.node : variation->values)->place;
    struct node *parts[3];
    for (size_t i = 0; i < variation->width; i++)
        parts[i] = number_node(inputs, place, pick.numbers.at[i]);
    return checked(inputs, variation->width == 1
                               ? parts[0]
                               : node_collection(inputs, place, NODE_LIST, parts, 3));
}

struct node *variation_assign(struct inputs *inputs, struct node *scene,
                              const struct variation *variation, struct pick pick)
{
    struct node *value = pick_node(inputs, variation, pick);
    return value ? override_assign(inputs, scene, variation->key, value) : NULL;
}

void text_add_numbers(struct text *text, const double *numbers, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        text_add(text, i ? "," : width > 1 ? "[" : "");
        text_add_number(text, numbers[i]);
    }
    text_add(text, width > 1 ? "]" : "");
}

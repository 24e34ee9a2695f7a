#include "sim/targets.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "sim/model.h"

static bool add_member(struct model *model, const char *tag, const struct body *body)
{
    uint32_t index = names_find(&model->tag_names, tag);
    if (index == NO_INDEX) {
        index = (uint32_t)model->tagged.count;
        struct list *members = ARENA_NEW(&model->arena, struct list, 1);
        if (!members || !list_append(&model->tagged, &model->arena, members) ||
            !names_set(&model->tag_names, &model->arena, tag, index))
            return false;
    }
    return list_append(model->tagged.items[index], &model->arena, (void *)body);
}

bool targets_index_tags(struct model *model)
{
    for (uint32_t i = 0; i < model->body_count; i++) {
        const struct body *body = model_body(model, i);
        for (size_t t = 0; t < body->tags.count; t++)
            if (!add_member(model, body->tags.items[t], body))
                return false;
    }
    return true;
}

/* Matches are gathered as bodies, then turned into indices. */
struct matches {
    struct arena scratch;
    struct list bodies;
};

struct label {
    const char *text;
    const struct body *body;
};

/* Each body's name and tags, sorted, so that a glob tries only those that start as it does. */
struct labels {
    size_t count;
    struct label *items;
};

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct label *)a)->text, ((const struct label *)b)->text);
}

static struct labels *sort_labels(struct model *model)
{
    size_t count = model->body_count;
    for (uint32_t i = 0; i < model->body_count; i++)
        count += model_body(model, i)->tags.count;
    struct labels *labels = ARENA_NEW(&model->arena, struct labels, 1);
    struct label *items = ARENA_NEW(&model->arena, struct label, count), *next = items;
    if (!labels || !items)
        return NULL;
    for (uint32_t i = 0; i < model->body_count; i++) {
        const struct body *body = model_body(model, i);
        const struct soft_body *owner = model_owner(model, i);
        *next++ = (struct label){owner ? owner->body.name : body->name, body};
        for (size_t t = 0; t < body->tags.count; t++)
            *next++ = (struct label){body->tags.items[t], body};
    }
    qsort(items, count, sizeof *items, compare_labels);
    *labels = (struct labels){count, items};
    return labels;
}

static const struct label *first_not_below(const struct labels *labels, const char *start,
                                           size_t length)
{
    size_t low = 0, high = labels->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strncmp(labels->items[middle].text, start, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return labels->items + low;
}

static bool match_glob(struct model *model, const char *glob, struct matches *matches)
{
    if (!model->labels)
        model->labels = sort_labels(model);
    if (!model->labels)
        return false;
    size_t literal = strcspn(glob, "*?[\\");
    const struct label *end = model->labels->items + model->labels->count;
    for (const struct label *label = first_not_below(model->labels, glob, literal);
         label < end && strncmp(label->text, glob, literal) == 0; label++)
        if (fnmatch(glob, label->text, 0) == 0 &&
            !list_append(&matches->bodies, &matches->scratch, (void *)label->body))
            return false;
    return true;
}

/* The bodies of a name: one, the particles of a soft body, or none. */
struct span {
    uint32_t first, count;
};

static struct span find_named(const struct model *model, const char *name)
{
    uint32_t body = names_find(&model->body_names, name),
             soft = names_find(&model->soft_names, name);
    if (soft != NO_INDEX)
        return (struct span){model_soft(model, soft)->first, model_soft(model, soft)->count};
    return (struct span){body, body != NO_INDEX};
}

static bool match(struct setup *setup, const char *pattern, struct matches *matches)
{
    struct model *model = setup->model;
    struct span named = find_named(model, pattern);
    uint32_t tag = names_find(&model->tag_names, pattern);
    if (tag != NO_INDEX) {
        const struct list *members = model->tagged.items[tag];
        if (named.count &&
            (members->count != named.count || members->items[0] != model_body(model, named.first)))
            return setup_fail(setup, NULL, "\"%s\" is both a body and a tag; rename one", pattern);
        for (size_t i = 0; i < members->count; i++)
            if (!list_append(&matches->bodies, &matches->scratch, members->items[i]))
                return false;
        return true;
    }
    for (uint32_t i = named.first; i < named.first + named.count; i++)
        if (!list_append(&matches->bodies, &matches->scratch, model->bodies.items[i]))
            return false;
    if (named.count)
        return true;
    if (soft_of_particle_name(model, pattern))
        return model_find_body(setup, pattern, &named.first);
    if (strpbrk(pattern, "*?["))
        return match_glob(model, pattern, matches);

    struct nearest nearest = nearest_to(pattern);
    nearest_offer_index(&nearest, &model->body_names);
    nearest_offer_index(&nearest, &model->soft_names);
    nearest_offer_index(&nearest, &model->tag_names);
    return setup_fail(setup, NULL, "no body or tag is named \"%s\"%s", pattern,
                      nearest_hint(&nearest));
}

static int compare_indices(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static struct body_set *make_set(struct model *model, const struct list *bodies)
{
    struct body_set *set = ARENA_NEW(&model->arena, struct body_set, 1);
    uint32_t *indices = ARENA_NEW(&model->arena, uint32_t, bodies->count);
    if (!set || !indices)
        return NULL;
    for (size_t i = 0; i < bodies->count; i++)
        indices[i] = names_find(&model->body_names, ((const struct body *)bodies->items[i])->name);
    qsort(indices, bodies->count, sizeof *indices, compare_indices);
    for (size_t i = 0; i < bodies->count; i++)
        if (i == 0 || indices[i] != indices[i - 1])
            indices[set->count++] = indices[i];
    set->bodies = indices;
    return set;
}

static struct body_set *resolve_anew(struct setup *setup, struct names patterns)
{
    struct matches matches = {0};
    bool matched = true;
    for (size_t i = 0; matched && i < patterns.count; i++)
        matched = match(setup, patterns.items[i], &matches);
    struct body_set *set = matched ? make_set(setup->model, &matches.bodies) : NULL;
    if (set)
        set->patterns = patterns;
    setup->model->arena.failed |= matches.scratch.failed;
    arena_free(&matches.scratch);
    return set;
}

static const struct body_set *known_set(const struct model *model, const char *key)
{
    uint32_t index = names_find(&model->set_names, key);
    return index == NO_INDEX ? NULL : model->sets.items[index];
}

static const struct body_set *remember(struct model *model, const char *key, struct body_set *set)
{
    const char *copy = set ? arena_copy_text(&model->arena, key, strlen(key)) : NULL;
    bool kept = copy &&
                names_set(&model->set_names, &model->arena, copy, (uint32_t)model->sets.count) &&
                list_append(&model->sets, &model->arena, set);
    return kept ? set : NULL;
}

const struct body_set *targets_resolve(struct setup *setup, struct names patterns)
{
    /* No name holds a line break, so this key stands for one list only. */
    struct text key = {0};
    for (size_t i = 0; i < patterns.count; i++)
        text_format(&key, "%s\n", patterns.items[i]);
    setup->model->arena.failed |= key.failed;
    const struct body_set *set = key.failed ? NULL : known_set(setup->model, text_string(&key));
    if (!set && !key.failed)
        set = remember(setup->model, text_string(&key), resolve_anew(setup, patterns));
    text_free(&key);
    return set;
}

const struct body_set *targets_everything(struct model *model)
{
    const char *key = "everything";
    const struct body_set *set = known_set(model, key);
    return set ? set : remember(model, key, make_set(model, &model->bodies));
}

uint32_t body_set_place(const struct body_set *set, uint32_t body)
{
    const uint32_t *found = bsearch(&body, set->bodies, set->count, sizeof body, compare_indices);
    return found ? (uint32_t)(found - set->bodies) : NO_INDEX;
}

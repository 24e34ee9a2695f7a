#include "sim/model/targets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/glob_index.h"
#include "sim/model/model.h"

struct tag {
    const char *name;
    struct list members; /* bodies */
};

/* Registers a new tag, and records the first two tags that differ only by case. */
static bool find_twin(struct model *model, const char *tag)
{
    char *folded = arena_copy_text(&model->arena, tag, strlen(tag));
    if (!folded)
        return false;
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    uint32_t twin = names_find(&model->folded_tags, folded);
    if (twin != NO_INDEX && !model->tag_twins[0]) {
        model->tag_twins[0] = ((const struct tag *)model->tagged.items[twin])->name;
        model->tag_twins[1] = tag;
    }
    return names_set(&model->folded_tags, &model->arena, folded, (uint32_t)model->tagged.count);
}

static bool add_member(struct model *model, const char *tag, const struct body *body)
{
    uint32_t index = names_find(&model->tag_names, tag);
    if (index == NO_INDEX) {
        index = (uint32_t)model->tagged.count;
        struct tag *fresh = arena_copy(&model->arena, &(struct tag){tag}, 1, sizeof *fresh);
        if (!fresh || !find_twin(model, tag) ||
            !list_append(&model->tagged, &model->arena, fresh) ||
            !names_set(&model->tag_names, &model->arena, tag, index))
            return false;
    }
    return list_append(&((struct tag *)model->tagged.items[index])->members, &model->arena,
                       (void *)body);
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

bool targets_check_tags(struct setup *setup, struct names tags)
{
    const char *const *twins = setup->model->tag_twins;
    for (size_t i = 0; twins[1] && i < tags.count; i++)
        if (strcmp(tags.items[i], twins[1]) == 0)
            return setup_fail(setup, "tags", "the tag \"%s\" is \"%s\" elsewhere. Case matters",
                              twins[1], twins[0]);
    return true;
}

/* Matches are gathered as bodies, then turned into indices. */
struct matches {
    struct arena scratch;
    struct list bodies;
    const char *unmatched;
};

/* The bodies of a name: one, the particles of a soft body, or none. */
struct body_range {
    uint32_t first, count;
};

static struct body_range find_named(const struct model *model, const char *name)
{
    uint32_t body = names_find(&model->body_names, name),
             soft = names_find(&model->soft_names, name);
    if (soft != NO_INDEX)
        return (struct body_range){model_soft(model, soft)->first, model_soft(model, soft)->count};
    return (struct body_range){body, body != NO_INDEX};
}

static const struct list *find_tagged(const struct model *model, const char *tag)
{
    uint32_t index = names_find(&model->tag_names, tag);
    return index == NO_INDEX ? NULL : &((const struct tag *)model->tagged.items[index])->members;
}

/* Adds the bodies that have this for a name or a tag. */
static bool add_labelled(const struct model *model, const char *label, struct matches *matches)
{
    struct body_range named = find_named(model, label);
    const struct list *tagged = find_tagged(model, label);
    for (size_t i = 0; tagged && i < tagged->count; i++)
        list_append(&matches->bodies, &matches->scratch, tagged->items[i]);
    for (uint32_t i = named.first; i < named.first + named.count; i++)
        list_append(&matches->bodies, &matches->scratch, model->bodies.items[i]);
    return !matches->scratch.failed;
}

/* Globs match a particle by its soft body's name, and not by its own. */
static struct glob_index *index_labels(struct model *model)
{
    struct arena *arena = &model->arena;
    struct glob_index *labels = ARENA_NEW(arena, struct glob_index, 1);
    for (uint32_t i = 0; labels && i < model->rigid_count; i++)
        list_append(&labels->texts, arena, (void *)model_body(model, i)->name);
    for (uint32_t i = 0; labels && i < model->soft_bodies.count; i++)
        list_append(&labels->texts, arena, (void *)model_soft(model, i)->body.name);
    for (size_t i = 0; labels && i < model->tagged.count; i++)
        list_append(&labels->texts, arena,
                    (void *)((const struct tag *)model->tagged.items[i])->name);
    return arena->failed ? NULL : labels;
}

static bool match_glob(struct model *model, const char *glob, struct matches *matches)
{
    if (!model->labels)
        model->labels = index_labels(model);
    struct list labels = {0};
    bool added = model->labels &&
                 glob_index_search(model->labels, &model->arena, glob, &labels, &matches->scratch);
    for (size_t i = 0; added && i < labels.count; i++)
        added = add_labelled(model, labels.items[i], matches);
    if (labels.count == 0 && !matches->unmatched)
        matches->unmatched = glob;
    return added;
}

static bool match(struct setup *setup, const char *pattern, struct matches *matches)
{
    struct model *model = setup->model;
    struct body_range named = find_named(model, pattern);
    const struct list *tagged = find_tagged(model, pattern);
    if (tagged && named.count &&
        (tagged->count != named.count || tagged->items[0] != model_body(model, named.first)))
        return setup_fail(setup, NULL, "\"%s\" is both a body and a tag; rename one", pattern);
    if (tagged || named.count)
        return add_labelled(model, pattern, matches);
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
    for (uint32_t i = 0; i < set->count; i++)
        set->has_anchor |= model_body(model, indices[i])->type != BODY_DYNAMIC;
    set->bodies = indices;
    return set;
}

static struct body_set *resolve_uncached(struct setup *setup, struct names patterns)
{
    struct matches matches = {0};
    bool matched = true;
    for (size_t i = 0; matched && i < patterns.count; i++)
        matched = match(setup, patterns.items[i], &matches);
    struct body_set *set = matched ? make_set(setup->model, &matches.bodies) : NULL;
    if (set) {
        set->patterns = patterns;
        set->unmatched = matches.unmatched;
    }
    setup->arena->failed |= matches.scratch.failed;
    arena_free(&matches.scratch);
    return set;
}

static const struct body_set *find_cached_set(const struct model *model, const char *key)
{
    uint32_t index = names_find(&model->set_names, key);
    return index == NO_INDEX ? NULL : model->sets.items[index];
}

static const struct body_set *cache_set(struct model *model, const char *key, struct body_set *set)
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
    setup->arena->failed |= key.failed;
    const struct body_set *set =
        key.failed ? NULL : find_cached_set(setup->model, text_string(&key));
    if (!set && !key.failed)
        set = cache_set(setup->model, text_string(&key), resolve_uncached(setup, patterns));
    text_free(&key);
    return set;
}

void targets_note_unmatched(struct model *model, const struct body_set *set, const char *where)
{
    setup_note(MODEL_SETUP(model), FINDING_EMPTY_TARGETS, "\"%s\" in %s matches no body or tag.",
               set->unmatched, where);
}

const struct body_set *targets_everything(struct model *model)
{
    const char *key = "everything";
    const struct body_set *set = find_cached_set(model, key);
    return set ? set : cache_set(model, key, make_set(model, &model->bodies));
}

uint32_t body_set_find(const struct body_set *set, uint32_t body)
{
    const uint32_t *found = bsearch(&body, set->bodies, set->count, sizeof body, compare_indices);
    return found ? (uint32_t)(found - set->bodies) : NO_INDEX;
}

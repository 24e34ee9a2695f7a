/* Checks that need the whole scene. They refuse one that could run, but not as it was meant to. */
#include "io/scene/loader.h"
#include "sim/diagnose/coincident.h"

struct review {
    const struct key_table *table;
    const void *entry;
    struct node map;
};

bool loader_review_later(struct loader *loader, const struct key_table *table, const void *entry,
                         const struct node *map)
{
    struct arena *arena = &loader->review_arena;
    return loader->is_stored ||
           loader_append(
               loader, &loader->reviews, arena,
               arena_copy(arena, &(struct review){table, entry, *map}, 1, sizeof(struct review)));
}

static void review_positions(struct loader *loader)
{
    struct setup setup = model_setup(loader->model);
    const struct body *copy = NULL;
    if (coincident_check(&setup, &copy))
        return;
    if (!copy)
        problem_of_memory(loader->problems);
    for (size_t i = 0; copy && i < loader->reviews.count; i++) {
        const struct review *review = loader->reviews.items[i];
        if (review->entry == copy)
            loader_fail_setup(loader, &review->map, &setup);
    }
}

void loader_review(struct loader *loader)
{
    for (size_t i = 0; i < loader->reviews.count && !loader_has_stopped(loader); i++) {
        const struct review *review = loader->reviews.items[i];
        struct setup setup = model_setup(loader->model);
        if (!review->table->review(review->entry, &setup))
            loader_fail_setup(loader, &review->map, &setup);
    }
    if (!loader->is_stored && loader->problems->count == 0)
        review_positions(loader);
}

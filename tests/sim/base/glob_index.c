#include "sim/base/glob_index.h"

#include <fnmatch.h>

#include "sim/math/random.h"
#include "support.h"

static char *draw_text(struct arena *arena, uint64_t *stream, const char *const *pieces,
                       size_t count)
{
    struct text text = {0};
    do
        text_add(&text, pieces[(size_t)(random_uniform(stream) * (double)count)]);
    while (random_uniform(stream) < 0.7);
    char *kept = arena_copy_text(arena, text_string(&text), text.length);
    text_free(&text);
    return kept;
}

TEST(a_glob_index_finds_what_trying_every_text_does)
{
    static const char *const pieces[] = {"a", "b", "_",    "]",    "[",    "é",   "*",
                                         "*", "?", "[ab]", "[!a]", "[]a]", "\\a", "[[:alpha:]]"};
    enum { LITERAL_PIECES = 6, TEXTS = 300, GLOBS = 3000 };
    struct arena arena = {0};
    struct glob_index index = {0};
    uint64_t stream = 1;
    for (int i = 0; i < TEXTS; i++)
        ck_assert(
            list_append(&index.texts, &arena, draw_text(&arena, &stream, pieces, LITERAL_PIECES)));
    for (int i = 0; i < GLOBS; i++) {
        const char *glob = draw_text(&arena, &stream, pieces, COUNT_OF(pieces));
        struct list found = {0};
        ck_assert(glob_index_search(&index, &arena, glob, &found, &arena));
        size_t wrong = 0;
        for (size_t t = 0; t < TEXTS; t++) {
            bool listed = false;
            for (size_t f = 0; f < found.count; f++)
                listed |= found.items[f] == index.texts.items[t];
            wrong += listed != (fnmatch(glob, index.texts.items[t], 0) == 0);
        }
        ck_assert_msg(wrong == 0, "%s is wrong on %zu texts", glob, wrong);
    }
    ck_assert(index.suffixes);
    arena_free(&arena);
}

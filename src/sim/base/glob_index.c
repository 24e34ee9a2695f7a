/* A suffix array. A matching text contains every literal run of the glob, so only the texts that
 * contain its rarest run are passed to fnmatch. */
#include "sim/base/glob_index.h"

#include <assert.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINEAR_SEARCHES = 32, /* which together cost about as much as the sorting */
    SORTED_BYTES = 256,   /* of each suffix, which bounds the cost of comparing two */
};

/* The start of a text sorts as if this byte, which no name holds, stood before it. */
#define START_MARK '\1'

struct suffix {
    const char *bytes;
    const char *text;
};

struct suffix_range {
    size_t first, end;
};

static int compare_suffixes(const void *a, const void *b)
{
    return strncmp(((const struct suffix *)a)->bytes, ((const struct suffix *)b)->bytes,
                   SORTED_BYTES);
}

static bool sort_suffixes(struct glob_index *index, struct arena *arena)
{
    size_t count = 0;
    for (size_t i = 0; i < index->texts.count; i++)
        count += 1 + strlen(index->texts.items[i]);
    char *marked = arena_allocate(arena, count + index->texts.count, 1);
    struct suffix *suffixes = ARENA_NEW(arena, struct suffix, count), *next = suffixes;
    if (!marked || !suffixes)
        return false;
    for (size_t i = 0; i < index->texts.count; i++, marked++) {
        const char *text = index->texts.items[i];
        marked[0] = START_MARK;
        memcpy(marked + 1, text, strlen(text) + 1);
        for (; *marked; marked++)
            *next++ = (struct suffix){marked, text};
    }
    qsort(suffixes, count, sizeof *suffixes, compare_suffixes);
    index->suffixes = suffixes;
    index->suffix_count = count;
    return true;
}

/* How many suffixes sort before the run; with `or_equal`, those that start with it too. */
static size_t count_before(const struct glob_index *index, const char *run, size_t length,
                           bool or_equal)
{
    size_t low = 0, high = index->suffix_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = strncmp(index->suffixes[middle].bytes, run, length);
        if (order < 0 || (order == 0 && or_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A run at either end of the glob is anchored to that end of the text. */
static struct suffix_range find_run(const struct glob_index *index, const char *glob,
                                    const char *start, size_t length)
{
    char run[SORTED_BYTES] = {START_MARK};
    size_t lead = start == glob, wanted = lead + length + (start[length] == '\0');
    wanted = wanted < sizeof run ? wanted : sizeof run;
    memcpy(run + lead, start, wanted - lead);
    return (struct suffix_range){count_before(index, run, wanted, false),
                                 count_before(index, run, wanted, true)};
}

/* What follows the wildcard here. Past an escape or a class, only fnmatch knows what is literal. */
static const char *after_wildcard(const char *at)
{
    if (*at == '*' || *at == '?')
        return at + 1;
    if (*at != '[')
        return "";
    const char *members = at + 1 + (at[1] == '!' || at[1] == '^');
    size_t length = strcspn(members, "[]\\");
    return length > 0 && members[length] == ']' ? members + length + 1 : "";
}

/* The range starts as the suffixes at START_MARK, which lists each text once. */
static struct suffix_range find_rarest_run(const struct glob_index *index, const char *glob)
{
    struct suffix_range rarest = {count_before(index, (char[]){START_MARK}, 1, false),
                                  count_before(index, (char[]){START_MARK}, 1, true)};
    for (const char *at = glob; *at;) {
        size_t length = strcspn(at, "*?[\\");
        struct suffix_range range = length ? find_run(index, glob, at, length) : rarest;
        if (range.end - range.first < rarest.end - rarest.first)
            rarest = range;
        at = after_wildcard(at + length);
    }
    return rarest;
}

bool glob_index_search(struct glob_index *index, struct arena *arena, const char *glob,
                       struct list *found, struct arena *scratch)
{
    if (!index->suffixes && ++index->searches > LINEAR_SEARCHES && !sort_suffixes(index, arena))
        return false;
    struct suffix_range range = index->suffixes ? find_rarest_run(index, glob)
                                                : (struct suffix_range){0, index->texts.count};
    assert(range.first <= range.end);
    for (size_t i = range.first; i < range.end; i++) {
        const char *text = index->suffixes ? index->suffixes[i].text : index->texts.items[i];
        if (fnmatch(glob, text, 0) == 0 && !list_append(found, scratch, (void *)text))
            return false;
    }
    return true;
}

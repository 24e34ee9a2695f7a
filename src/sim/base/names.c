#include "sim/base/names.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "sim/base/text.h"

struct name_slot {
    const char *name;
    uint32_t hash, value;
};

static uint32_t hash_name(const char *name, size_t length)
{
    return (uint32_t)XXH3_64bits(name, length);
}

static struct name_slot *find_slot(const struct name_index *index, const char *name, size_t length)
{
    uint32_t hash = hash_name(name, length);
    for (size_t i = hash;; i++) {
        struct name_slot *slot = &index->slots[i & (index->capacity - 1)];
        if (!slot->name || (slot->hash == hash && span_is(name, length, slot->name)))
            return slot;
    }
}

uint32_t names_find_span(const struct name_index *index, const char *name, size_t length)
{
    if (index->count == 0)
        return NO_INDEX;
    const struct name_slot *slot = find_slot(index, name, length);
    return slot->name ? slot->value : NO_INDEX;
}

uint32_t names_find(const struct name_index *index, const char *name)
{
    return names_find_span(index, name, strlen(name));
}

static bool grow(struct name_index *index, struct arena *arena)
{
    struct name_index larger = {.count = index->count};
    larger.capacity = index->capacity ? 2 * index->capacity : 16;
    larger.slots = ARENA_NEW(arena, struct name_slot, larger.capacity);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < index->capacity; i++) {
        const struct name_slot *slot = &index->slots[i];
        if (slot->name)
            *find_slot(&larger, slot->name, strlen(slot->name)) = *slot;
    }
    *index = larger;
    return true;
}

const char *names_find_in_any_case(const struct name_index *index, const char *name)
{
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].name && strcasecmp(index->slots[i].name, name) == 0)
            return index->slots[i].name;
    return NULL;
}

bool names_set(struct name_index *index, struct arena *arena, const char *name, uint32_t value)
{
    if (2 * (index->count + 1) > index->capacity && !grow(index, arena))
        return false;
    assert(index->count + 1 < index->capacity);
    size_t length = strlen(name);
    struct name_slot *slot = find_slot(index, name, length);
    index->count += !slot->name;
    *slot = (struct name_slot){name, hash_name(name, length), value};
    return true;
}

enum { MAX_WORD_LENGTH = 63 };

static size_t smaller(size_t a, size_t b)
{
    return b < a ? b : a;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The restricted Damerau-Levenshtein distance (optimal string alignment). A difference of case
 * costs nothing. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    assert(a_length <= MAX_WORD_LENGTH && b_length <= MAX_WORD_LENGTH);
    size_t rows[3][MAX_WORD_LENGTH + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

struct nearest nearest_to_span(const char *word, size_t length)
{
    return (struct nearest){.word = word, .length = length, .distance = (length + 1) / 3 + 1};
}

struct nearest nearest_to(const char *word)
{
    return nearest_to_span(word, strlen(word));
}

/* "vel" for "velocity", "damping" for "linear_damping", "rest_lengths_m" for "rest_length". */
static bool abbreviates(const char *part, size_t part_length, const char *whole, size_t length)
{
    return part_length >= 3 && part_length < length &&
           (memcmp(part, whole, part_length) == 0 ||
            memcmp(part, whole + length - part_length, part_length) == 0);
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t length = strlen(candidate);
    if (length > MAX_WORD_LENGTH || nearest->length > MAX_WORD_LENGTH)
        return;
    size_t distance = edit_distance(nearest->word, nearest->length, candidate, length);
    if (abbreviates(nearest->word, nearest->length, candidate, length) ||
        abbreviates(candidate, length, nearest->word, nearest->length))
        distance = smaller(distance, (nearest->length + 1) / 3);
    /* Ties go by spelling, so that the order of a hash table never shows. */
    if (distance < nearest->distance ||
        (distance == nearest->distance && nearest->best && strcmp(candidate, nearest->best) < 0)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

void nearest_offer_words(struct nearest *nearest, const char *const *null_terminated)
{
    for (; *null_terminated; null_terminated++)
        nearest_offer(nearest, *null_terminated);
}

void nearest_offer_index(struct nearest *nearest, const struct name_index *index)
{
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].name)
            nearest_offer(nearest, index->slots[i].name);
}

const char *nearest_hint(struct nearest *nearest)
{
    if (!nearest->best)
        return "";
    format_into(nearest->hint, sizeof nearest->hint, "; did you mean \"%s\"?", nearest->best);
    return nearest->hint;
}

/* How people spell the columns of a log. Case and the marks between words do not matter. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/recording/log.h"

/* A word comes before any that it ends in. */
static const struct quantity_words {
    int first;
    const char *axes;
    const char *words[10];
} quantities[] = {
    {LOG_SPIN, "xyz", {"angularvelocity", "angularvel", "angvel", "omega", "spin", "av", "w"}},
    {LOG_VELOCITY, "xyz", {"linearvelocity", "linearvel", "linvel", "velocity", "vel", "lv", "v"}},
    {LOG_ORIENTATION,
     "wxyz",
     {"orientation", "quaternion", "xquat", "quat", "rotation", "rot", "orn", "ori", "q"}},
    {LOG_POSITION, "xyz", {"position", "xpos", "pos", "translation", "location", "p", ""}},
};

/* Vectors that are logged beside positions, and are no bodies. */
static const char *const other_vectors[] = {
    "force",   "torque",  "acceleration", "accel", "acc",    "angacc", "momentum",
    "impulse", "gravity", "euler",        "com",   "normal", "f",      NULL};

static const char *const coordinate_words[] = {"angle", "position", "qpos", "pos", "q", NULL};
static const char *const rate_words[] = {
    "angularvelocity", "velocity", "speed", "rate", "qvel", "vel", "qdot", "qd", "dq", NULL};

static bool is_mark(char c)
{
    return c && strchr("_.:/- []", c);
}

static size_t trim_marks(const char *text, size_t length)
{
    while (length > 0 && is_mark(text[length - 1]))
        length--;
    return length;
}

/* Takes the word off the end, if it begins at a mark or at a capital, as in ballPos. */
static bool strip_word(const char *text, size_t *length, const char *word)
{
    size_t at = *length;
    for (size_t i = strlen(word); i-- > 0; at--) {
        at = trim_marks(text, at);
        if (at == 0 || tolower((unsigned char)text[at - 1]) != word[i])
            return false;
    }
    if (at > 0 && !is_mark(text[at - 1]) &&
        !(isupper((unsigned char)text[at]) && !isupper((unsigned char)text[at - 1])))
        return false;
    *length = trim_marks(text, at);
    return true;
}

static bool strip_any(const char *text, size_t *length, const char *const *words)
{
    while (*words && !strip_word(text, length, *words))
        words++;
    return *words != NULL;
}

/* Without its unit. An index in square brackets is none. */
static size_t name_length(const char *text)
{
    struct heading heading = heading_split(text);
    bool is_index = heading.unit_length && strchr(text + heading.name_length, '[') &&
                    strspn(heading.unit, "0123456789") == heading.unit_length;
    return trim_marks(text, is_index ? strlen(text) : heading.name_length);
}

static void fold_case(char *name)
{
    for (; *name; name++)
        *name = (char)tolower((unsigned char)*name);
}

static void add_folded(struct name_index *index, struct arena *arena, const char *name,
                       uint32_t value)
{
    char *folded = arena_copy_text(arena, name, strlen(name));
    if (!folded)
        return;
    fold_case(folded);
    names_set(index, arena, folded, names_find(index, folded) == NO_INDEX ? value : SHARED_NAME);
}

bool owners_init(struct owners *owners, const struct model *model, const struct renames *renames,
                 struct arena *arena)
{
    *owners = (struct owners){model, renames->index};
    for (uint32_t i = 0; model && i < model->rigid_count; i++)
        add_folded(&owners->bodies, arena, model_body(model, i)->name, i);
    for (uint32_t i = 0; model && i < model->joints.count; i++)
        add_folded(&owners->joints, arena, ((const struct joint *)model->joints.items[i])->name, i);
    return !arena->failed;
}

static void *find_entry(const struct list *entries, const struct name_index *exact,
                        const struct name_index *folded, const char *name, size_t length)
{
    char lower[256];
    uint32_t index = names_find_span(exact, name, length);
    if (index == NO_INDEX && length < sizeof lower) {
        memcpy(lower, name, length);
        lower[length] = '\0';
        fold_case(lower);
        index = names_find(folded, lower);
    }
    return index < entries->count ? entries->items[index] : NULL;
}

const struct body *owners_find_body(const struct owners *owners, const char *name, size_t length)
{
    const struct model *model = owners->model;
    return model ? find_entry(&model->bodies, &model->body_names, &owners->bodies, name, length)
                 : NULL;
}

const struct joint *owners_find_joint(const struct owners *owners, const char *name, size_t length)
{
    const struct model *model = owners->model;
    return model ? find_entry(&model->joints, &model->joint_names, &owners->joints, name, length)
                 : NULL;
}

static bool is_known(const struct owners *owners, const char *name, size_t length)
{
    return names_find_span(&owners->renamed, name, length) != NO_INDEX ||
           owners_find_body(owners, name, length);
}

/* The longest word wins, unless a shorter one leaves the name of a body: p_x may be of "p". */
static bool spell_field_last(const char *text, size_t length, const struct owners *owners,
                             struct spelling *spelling)
{
    size_t rest = length;
    if (strip_word(text, &rest, "angle")) {
        *spelling = (struct spelling){text, rest, LOG_ANGLE};
        return true;
    }
    bool found = false;
    int last = length ? tolower((unsigned char)text[length - 1]) : '?';
    for (size_t i = 0; i < COUNT_OF(quantities); i++) {
        const char *axes = quantities[i].axes, *axis = strchr(axes, last);
        bool is_index = last >= '0' && last < '0' + (int)strlen(axes);
        for (const char *const *word = quantities[i].words; (axis || is_index) && *word; word++) {
            rest = length - 1;
            if ((is_index && strlen(*word) < 3) || !strip_word(text, &rest, *word))
                continue;
            bool known = is_known(owners, text, rest);
            if (!found && !known && !**word && strip_any(text, &(size_t){rest}, other_vectors))
                return false;
            if (known || !found)
                *spelling = (struct spelling){
                    text, rest, quantities[i].first + (is_index ? last - '0' : (int)(axis - axes))};
            if (known)
                return true;
            found = true;
        }
    }
    return found;
}

bool heading_of_body(const char *text, const struct owners *owners, struct spelling *spelling)
{
    enum { LONGEST_FIELD = 24 };
    size_t length = name_length(text);
    if (spell_field_last(text, length, owners, spelling))
        return true;
    for (size_t at = 1; at < length && at < LONGEST_FIELD; at++) {
        if ((is_mark(text[at]) || isdigit((unsigned char)text[at])) &&
            spell_field_last(text, at, owners, spelling) && spelling->owner_length == 0) {
            at += is_mark(text[at]);
            *spelling = (struct spelling){text + at, length - at, spelling->field};
            return true;
        }
    }
    return false;
}

static const struct joint *find_axis(const struct owners *owners, const char *name, size_t length)
{
    const struct joint *joint = owners_find_joint(owners, name, length);
    return joint && (joint->type == &hinge_joint || joint->type == &slider_joint) ? joint : NULL;
}

const struct joint *heading_of_joint(const char *text, const struct owners *owners, bool *is_rate)
{
    size_t length = heading_split(text).name_length, first = strcspn(text, "_.:/- ");
    const struct joint *joint = find_axis(owners, text, length);
    *is_rate = false;
    for (int rate = 0; !joint && rate < 2; rate++) {
        const char *const *words = rate ? rate_words : coordinate_words;
        size_t rest = length;
        *is_rate = rate;
        if (strip_any(text, &rest, words))
            joint = find_axis(owners, text, rest);
        if (!joint && first < length && strip_any(text, &(size_t){first}, words))
            joint = find_axis(owners, text + first + 1, length - first - 1);
    }
    return joint;
}

uint32_t heading_index(const char *text, const char *word)
{
    size_t length = name_length(text), at = length;
    while (at > 0 && isdigit((unsigned char)text[at - 1]))
        at--;
    if (at == length || length - at > 8 || trim_marks(text, at) != strlen(word) ||
        strncasecmp(text, word, strlen(word)) != 0)
        return NO_INDEX;
    return (uint32_t)strtoul(text + at, NULL, 10);
}

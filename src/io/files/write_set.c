#include "io/files/write_set.h"

#include <stdlib.h>
#include <string.h>

#include "io/files/part_file.h"

enum { OWN_PART = 1 };
static const char *const endings[] = {"", [OWN_PART] = ".part", ".part.part", ".checkpoint",
                                      ".checkpoint.part"};

struct path {
    char text[PATH_MAX + 32];
};

/* As realpath, but what does not exist yet is taken as it is spelt. */
static struct path resolve(const char *given)
{
    char path[PATH_MAX];
    path_follow_links(path, given);
    struct path full = {0}, real;
    if (realpath(path, real.text))
        return real;
    if (!realpath(path[0] == '/' ? "/" : ".", full.text))
        full.text[0] = '\0';
    for (const char *name = path; *(name += strspn(name, "/")); name += strcspn(name, "/")) {
        size_t end = strcmp(full.text, "/") == 0 ? 0 : strlen(full.text);
        if (strcspn(name, "/") == 1 && name[0] == '.')
            continue;
        format_into(full.text + end, sizeof full.text - end, "/%.*s", (int)strcspn(name, "/"),
                    name);
        if (realpath(full.text, real.text))
            full = real;
    }
    return full;
}

static struct path with_ending(struct path path, const char *ending)
{
    size_t end = strlen(path.text);
    format_into(path.text + end, sizeof path.text - end, "%s", ending);
    return path;
}

static bool covers(const char *output, const char *path, bool with_own_part)
{
    if (path_discards(output))
        return false;
    struct path stem = resolve(output), other = resolve(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct path own = with_ending(stem, endings[i]);
        if ((with_own_part || i != OWN_PART) &&
            (strcmp(own.text, other.text) == 0 || paths_share_file(own.text, path)))
            return true;
    }
    return false;
}

bool write_set_covers(const char *output, const char *path)
{
    return covers(output, path, true);
}

bool write_sets_overlap(const char *output, const char *other)
{
    return write_set_covers(output, other) || write_set_covers(other, output);
}

static bool refuse(const char *output, const char *input, struct problems *problems)
{
    return problem_at(problems, NOWHERE,
                      "writing \"%s\" would destroy the input \"%s\"; choose another name", output,
                      input);
}

bool check_output_against_inputs(const char *output, const struct inputs *inputs,
                                 struct problems *problems)
{
    struct path stem = resolve(output);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct path own = with_ending(stem, endings[i]);
        if (inputs_include(inputs, own.text))
            return refuse(output, own.text, problems);
    }
    return true;
}

bool check_output_against_file(const char *output, const char *input, struct problems *problems)
{
    return !covers(output, input, true) || refuse(output, input, problems);
}

bool check_output_beside_part(const char *output, const char *input, struct problems *problems)
{
    return !covers(output, input, false) || refuse(output, input, problems);
}

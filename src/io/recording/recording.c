#include "io/recording/formats.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* A pipe cannot be read twice, and no result file is one. */
bool recording_is_run_file(const char *path)
{
    static const char signature[] = "\211HDF";
    char start[sizeof signature] = "";
    struct stat status;
    bool is_file = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_file ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    size_t length = fread(start, 1, sizeof start - 1, file);
    (void)fclose(file); /* it was only read */
    const char *extension = strrchr(path, '.');
    return span_is(start, length, signature) || (extension && strcasecmp(extension, ".h5") == 0);
}

bool recording_read(struct recording *recording, struct recording_request request,
                    struct problems *problems)
{
    if (!recording_is_run_file(request.path))
        return recording_read_csv(recording, request, problems);
    if (request.columns || request.time_scale != 1)
        return problem_at(problems, NOWHERE,
                          "--columns and --time-scale are for CSV, and \"%s\" is a result file",
                          request.path);
    return recording_read_run(recording, request.path, problems);
}

static bool append_trimmed(struct list *words, struct arena *arena, const char *from,
                           const char *to)
{
    while (from < to && *from == ' ')
        from++;
    while (from < to && to[-1] == ' ')
        to--;
    char *word = arena_copy_text(arena, from, (size_t)(to - from));
    return word && list_append(words, arena, word);
}

bool split_renames(const char *option, const char *text, struct arena *arena, struct list *words,
                   struct problems *problems)
{
    while (text && *text) {
        const char *end = text + strcspn(text, ","), *equals = text + strcspn(text, "=,");
        if (equals == end)
            return problem_at(problems, NOWHERE, "%s takes pairs such as a=b,c=d, not \"%.*s\"",
                              option, (int)(end - text), text);
        if (!append_trimmed(words, arena, text, equals) ||
            !append_trimmed(words, arena, equals + 1, end))
            return problem_of_memory(problems);
        text = end + (*end == ',');
    }
    return true;
}

/* A file with no `body` column has one track, with no name. */
static uint32_t find_only_body(const struct model *model, struct problems *problems)
{
    uint32_t found = NO_INDEX, count = 0;
    for (uint32_t body = 0; body < model->rigid_count; body++) {
        if (model_body(model, body)->type == BODY_DYNAMIC) {
            found = body;
            count++;
        }
    }
    if (count == 1)
        return found;
    problem_at(
        problems, NOWHERE,
        "the recording has no column \"body\", and the scene has %u dynamic bodies; name the "
        "column with --columns body=NAME",
        count);
    return NO_INDEX;
}

static uint32_t find_body(const struct model *model, const char *name, const char *recorded,
                          struct problems *problems)
{
    if (!name[0])
        return find_only_body(model, problems);
    uint32_t body = names_find(&model->body_names, name);
    if (body != NO_INDEX)
        return body;
    struct nearest nearest = nearest_to(name);
    nearest_offer_index(&nearest, &model->body_names);
    problem_at(problems, NOWHERE,
               "the scene has no body \"%s\"; match the recording's with --bodies %s=NAME, or "
               "leave it out with --bodies %s=%s",
               name, recorded, recorded, nearest_hint(&nearest));
    return NO_INDEX;
}

/* By track: what it is called in the scene, or NULL to leave it out. */
static bool rename_tracks(const struct recording *recording, const struct list *renames,
                          const char **names, struct problems *problems)
{
    for (size_t i = 0; i < renames->count; i += 2) {
        const char *theirs = renames->items[i], *ours = renames->items[i + 1];
        size_t track = 0;
        while (track < recording->track_count && strcmp(recording->names[track], theirs) != 0)
            track++;
        if (track == recording->track_count)
            return problem_at(problems, NOWHERE,
                              "--bodies names \"%s\", which the recording does not have; write "
                              "its name first, as in %s=NAME",
                              theirs, recording->names[0]);
        names[track] = ours[0] ? ours : NULL;
    }
    return true;
}

const uint32_t *recording_match(struct recording *recording, const struct model *model,
                                const char *renames, struct problems *problems)
{
    struct arena *arena = &recording->arena;
    struct list words = {0};
    uint32_t *tracks = ARENA_NEW(arena, uint32_t, model->body_count);
    const char **names = arena_copy(arena, recording->names, recording->track_count, sizeof *names);
    if (!tracks || !names) {
        problem_of_memory(problems);
        return NULL;
    }
    if (!split_renames("--bodies", renames, arena, &words, problems) ||
        !rename_tracks(recording, &words, names, problems))
        return NULL;
    for (uint32_t body = 0; body < model->body_count; body++)
        tracks[body] = NO_INDEX;
    for (uint32_t track = 0; track < recording->track_count && !problems_are_final(problems);
         track++) {
        const char *recorded = recording->names[track];
        uint32_t body =
            names[track] ? find_body(model, names[track], recorded, problems) : NO_INDEX;
        if (body != NO_INDEX && tracks[body] != NO_INDEX)
            problem_at(problems, NOWHERE, "the recording's \"%s\" and \"%s\" are both \"%s\"",
                       recording->names[tracks[body]], recorded, names[track]);
        else if (body != NO_INDEX)
            tracks[body] = track;
    }
    return problems->count ? NULL : tracks;
}

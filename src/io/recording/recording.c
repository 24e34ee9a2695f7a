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
    const char *option = request.time_offset != 0 ? "--time-offset" : NULL;
    for (int i = 0; i < CONVENTION_COUNT; i++)
        if (request.conventions[i] && !(i == CONVENTION_POSITION && request.keeps_centers))
            option = convention_kinds[i].option;
    if (request.columns || request.time_scale != 1)
        return problem_at(problems, NOWHERE,
                          "--columns and --time-scale are for CSV, and \"%s\" is a result file",
                          request.path);
    if (option)
        return problem_at(problems, NOWHERE, "%s is for CSV, and \"%s\" is a result file", option,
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

bool renames_read(struct renames *renames, const char *text, struct arena *arena,
                  struct problems *problems)
{
    if (!split_renames("--bodies", text, arena, &renames->words, problems))
        return false;
    for (uint32_t i = 0; i < renames->words.count; i += 2)
        if (!names_set(&renames->index, arena, renames->words.items[i], i + 1))
            return problem_of_memory(problems);
    return true;
}

const char *renames_apply(const struct renames *renames, const char *name)
{
    uint32_t word = names_find(&renames->index, name);
    if (word >= renames->words.count)
        return name;
    const char *ours = renames->words.items[word];
    return ours[0] ? ours : NULL;
}

static void keep_tracks(const struct recording *recording, void *series, size_t size)
{
    char *to = series;
    for (size_t cell = 0; series && cell < recording->frame_count * recording->track_count;
         cell++) {
        if (recording->names[cell % recording->track_count]) {
            memmove(to, (char *)series + cell * size, size);
            to += size;
        }
    }
}

bool recording_rename(struct recording *recording, const char *renames, bool only_drops,
                      struct problems *problems)
{
    struct renames read = {0};
    struct name_index taken = {0};
    if (!renames || !renames_read(&read, renames, &recording->arena, problems))
        return !renames;
    for (size_t track = 0; track < recording->track_count; track++) {
        const char *name = renames_apply(&read, recording->names[track]);
        if (!name || !only_drops)
            recording->names[track] = name;
    }
    keep_tracks(recording, recording->position, sizeof(dvec3));
    keep_tracks(recording, recording->velocity, sizeof(dvec3));
    keep_tracks(recording, recording->orientation, sizeof(dquat));
    keep_tracks(recording, recording->angular_velocity, sizeof(dvec3));
    uint32_t count = 0;
    for (size_t track = 0; track < recording->track_count; track++) {
        const char *name = recording->names[track];
        if (!name)
            continue;
        if (names_find(&taken, name) != NO_INDEX)
            return problem_at(problems, NOWHERE, "--bodies leaves two bodies named \"%s\"", name);
        if (!names_set(&taken, &recording->arena, name, count))
            return problem_of_memory(problems);
        recording->names[count++] = name;
    }
    recording->track_count = count;
    return count > 0 || problem_at(problems, NOWHERE, "--bodies leaves out every body");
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

bool recording_check_renames(const struct recording *recording, const struct recording *other,
                             const char *renames, struct problems *problems)
{
    struct arena arena = {0};
    struct name_index tracks = {0};
    struct list words = {0};
    bool sound = split_renames("--bodies", renames, &arena, &words, problems);
    for (int side = 0; words.count && side < (other ? 2 : 1); side++)
        for (uint32_t track = 0; track < (side ? other : recording)->track_count; track++)
            names_set(&tracks, &arena, (side ? other : recording)->names[track], track);
    if (arena.failed)
        sound = problem_of_memory(problems);
    for (size_t i = 0; sound && i < words.count; i += 2)
        if (names_find(&tracks, words.items[i]) == NO_INDEX)
            sound = problem_at(problems, NOWHERE,
                               "--bodies names \"%s\", which the recording does not have; write "
                               "its name first, as in %s=NAME",
                               (const char *)words.items[i], recording->names[0]);
    arena_free(&arena);
    return sound;
}

const uint32_t *recording_match(struct recording *recording, const struct model *model,
                                const char *renames, struct problems *problems)
{
    struct arena *arena = &recording->arena;
    struct renames read = {0};
    uint32_t *tracks = ARENA_NEW(arena, uint32_t, model->body_count);
    if (!tracks) {
        problem_of_memory(problems);
        return NULL;
    }
    if (!recording_check_renames(recording, NULL, renames, problems) ||
        !renames_read(&read, renames, arena, problems))
        return NULL;
    for (uint32_t body = 0; body < model->body_count; body++)
        tracks[body] = NO_INDEX;
    for (uint32_t track = 0; track < recording->track_count && !problems_are_final(problems);
         track++) {
        const char *recorded = recording->names[track], *name = renames_apply(&read, recorded);
        uint32_t body = name ? find_body(model, name, recorded, problems) : NO_INDEX;
        if (body != NO_INDEX && tracks[body] != NO_INDEX)
            problem_at(problems, NOWHERE, "the recording's \"%s\" and \"%s\" are both \"%s\"",
                       recording->names[tracks[body]], recorded, name);
        else if (body != NO_INDEX)
            tracks[body] = track;
    }
    return problems->count ? NULL : tracks;
}

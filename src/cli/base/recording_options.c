#include "cli/base/recording_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const enum option_id convention_options[CONVENTION_COUNT] = {
    [CONVENTION_UP] = OPTION_UP,
    [CONVENTION_QUATERNION] = OPTION_QUATERNION,
    [CONVENTION_SPIN] = OPTION_SPIN,
    [CONVENTION_ANGLES] = OPTION_ANGLES,
    [CONVENTION_VELOCITY] = OPTION_VELOCITY,
    [CONVENTION_POSITION] = OPTION_POSITION};

static int read_choice(const struct convention_kind *kind, const char *text,
                       struct problems *problems)
{
    for (int i = 0; text && i < 2; i++)
        if (strcasecmp(text, kind->choices[i]) == 0)
            return CHOICE_FIRST + i;
    if (text)
        problem_at(problems, NOWHERE, "%s takes %s or %s, not \"%s\"", kind->option,
                   kind->choices[0], kind->choices[1], text);
    return CHOICE_UNSAID;
}

static double read_offset(const char *text, struct problems *problems)
{
    if (!text)
        return 0;
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end == '/')
        seconds /= strtod(end + 1, &end);
    if (end == text || *end || !isfinite(seconds))
        problem_at(problems, NOWHERE,
                   "--time-offset takes seconds, such as -2.5 or 1/60, not \"%s\"", text);
    return seconds;
}

struct recording_request arguments_recording(const struct arguments *arguments, const char *path,
                                             struct problems *problems)
{
    const char *const *values = arguments->values;
    struct recording_request request = {path, values[OPTION_COLUMNS],
                                        .bodies = values[OPTION_BODIES]};
    request.time_scale = arguments_number(arguments, OPTION_TIME_SCALE, 1, problems);
    request.time_offset = read_offset(values[OPTION_TIME_OFFSET], problems);
    for (int i = 0; i < CONVENTION_COUNT; i++)
        request.conventions[i] =
            read_choice(&convention_kinds[i], values[convention_options[i]], problems);
    return request;
}

void recording_request_set_scene(struct recording_request *request, const struct scene *scene)
{
    request->model = scene ? &scene->model : NULL;
    request->tree = scene ? scene->tree : NULL;
    request->flat = scene && settings_are_flat(&scene->model.settings);
}

struct scene *arguments_load_model(const struct arguments *arguments, struct problems *problems)
{
    const char *path = arguments->values[OPTION_MODEL];
    if (!path || problems->count)
        return NULL;
    return scene_load((struct scene_request){.path = path, .read_last_frame = run_read_last_frame},
                      problems);
}

bool path_holds_csv(const char *path)
{
    static const char *const others[] = {".yaml", ".yml", ".json", ".xml", ".urdf", ".part", NULL};
    const char *extension = strrchr(path, '.');
    return !recording_is_run_file(path) &&
           (!extension || choice_find(others, extension) == ABSENT_CHOICE);
}

bool arguments_refuse_recording(const struct arguments *arguments, const char *path,
                                struct problems *problems)
{
    static const bool of_recording[OPTION_COUNT] = {TAKES_RECORDING, TAKES(MODEL)};
    for (int id = 0; id < OPTION_COUNT; id++)
        if (of_recording[id] && arguments->values[id])
            return problem_at(problems, NOWHERE,
                              "\"%s\" is no CSV recording, and takes none of the options for those",
                              path);
    return true;
}

bool arguments_read_recording(const struct arguments *arguments, const char *path,
                              struct recording *recording, int *up, struct problems *problems)
{
    struct recording_request request = arguments_recording(arguments, path, problems);
    struct scene *scene = arguments_load_model(arguments, problems);
    recording_request_set_scene(&request, scene);
    request.may_be_flat = !scene;
    *up = request.conventions[CONVENTION_UP];
    if (scene)
        *up = settings_up(&scene->model.settings).z > 0 ? UP_IS_Z : UP_IS_Y;
    bool read = problems->count == 0 && recording_read(recording, request, problems) &&
                recording_check_renames(recording, NULL, request.bodies, problems) &&
                recording_rename(recording, request.bodies, false, problems);
    /* Some names are the scene's own. */
    for (size_t i = 0; read && scene && i < recording->track_count; i++)
        recording->names[i] =
            arena_copy_text(&recording->arena, recording->names[i], strlen(recording->names[i]));
    scene_free(scene);
    return read && (!recording->arena.failed || problem_of_memory(problems));
}

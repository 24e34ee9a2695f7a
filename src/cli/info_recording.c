#include "cli/info_recording.h"

#include "cli/base/recording_options.h"
#include "cli/base/summary.h"
#include "cli/base/terminal.h"

enum { MAX_BODIES_SHOWN = 12 };

struct track_summary {
    size_t frames, first, last; /* that have a finite position */
    size_t not_finite;
    bool has_orientation, has_velocity, has_spin;
};

static struct track_summary summarize(const struct recording *recording, size_t track)
{
    struct track_summary summary = {0};
    for (size_t frame = 0; frame < recording->frame_count; frame++) {
        size_t cell = recording_cell(recording, frame, track);
        summary.not_finite += isinf(vec_norm1(recording->position[cell])) != 0;
        if (!vec_is_finite(recording->position[cell]))
            continue;
        summary.first = summary.frames++ ? summary.first : frame;
        summary.last = frame;
        summary.has_orientation |= recording->orientation && !isnan(recording->orientation[cell].w);
        summary.has_velocity |= recording->velocity && !isnan(recording->velocity[cell].x);
        summary.has_spin |=
            recording->angular_velocity && !isnan(recording->angular_velocity[cell].x);
    }
    return summary;
}

static void add_body(struct json *json, const struct recording *recording, size_t track)
{
    struct track_summary summary = summarize(recording, track);
    json_open(json, NULL, '{');
    json_string(json, "name", recording->names[track]);
    json_integer(json, "frames", (int64_t)summary.frames);
    json_integer(json, "not_finite", (int64_t)summary.not_finite);
    json_open(json, "quantities", '[');
    json_string(json, NULL, "position");
    if (summary.has_orientation)
        json_string(json, NULL, "orientation");
    if (summary.has_velocity)
        json_string(json, NULL, "velocity");
    if (summary.has_spin)
        json_string(json, NULL, "angular_velocity");
    json_close(json, ']');
    if (summary.frames) {
        json_number(json, "start", recording->time[summary.first]);
        json_number(json, "time", recording->time[summary.last]);
        json_numbers(json, "position",
                     recording->position[recording_cell(recording, summary.last, track)].at, 3);
    }
    json_close(json, '}');
}

static void add_intervals(struct json *json, const struct recording *recording)
{
    double least = INFINITY, most = 0;
    for (size_t frame = 1; frame < recording->frame_count; frame++) {
        least = scalar_min(least, recording->time[frame] - recording->time[frame - 1]);
        most = scalar_max(most, recording->time[frame] - recording->time[frame - 1]);
    }
    if (recording->frame_count < 2)
        return;
    json_number(json, "least_interval", least);
    json_number(json, "greatest_interval", most);
}

static void print_body(const cJSON *body)
{
    const char *name = json_member_text(body, "name");
    const cJSON *item = NULL, *position = json_member(body, "position");
    printf("  ");
    print_padded(name[0] ? name : "(no name)", 20);
    printf(" %8.0f ", json_member_number(body, "frames"));
    for (int axis = 0; axis < 3; axis++)
        printf(" %12.6g", cJSON_GetNumberValue(cJSON_GetArrayItem(position, axis)));
    const char *separator = "  ";
    cJSON_ArrayForEach(item, json_member(body, "quantities")) {
        printf("%s%s", separator, item->valuestring);
        separator = ", ";
    }
    if (json_member_number(body, "not_finite") > 0)
        printf("; %.0f more frames are not finite", json_member_number(body, "not_finite"));
    printf("\n");
}

static void print_heading(const cJSON *summary)
{
    const cJSON *bodies = json_member(summary, "bodies");
    double frames = json_member_number(summary, "frames"),
           least = json_member_number(summary, "least_interval"),
           most = json_member_number(summary, "greatest_interval");
    int count = cJSON_GetArraySize(bodies);
    print_padded(json_member_text(summary, "file"), 0);
    printf(": %.0f %s of %d %s, from t = %.9g to %.9g s", frames, frames == 1 ? "frame" : "frames",
           count, count == 1 ? "body" : "bodies", json_member_number(summary, "start"),
           json_member_number(summary, "time"));
    if (most > 1.0001 * least)
        printf(", %.6g to %.6g s apart", least, most);
    else if (frames > 1)
        printf(", %.6g s apart", least);
    print_styled(stdout, STYLE_BOLD, "\n\n%-22s %8s  %38s  %s\n", "Bodies", "frames",
                 "last position x, y, z (m)", "has");
    for (int i = 0; i < count && i < MAX_BODIES_SHOWN; i++)
        print_body(cJSON_GetArrayItem(bodies, i));
    if (count > MAX_BODIES_SHOWN)
        printf("  and %d more, which --json lists\n", count - MAX_BODIES_SHOWN);
}

void info_describe_recording(const struct arguments *arguments, struct problems *problems)
{
    const char *path = arguments->operands.items[0];
    struct recording recording = {0};
    if (arguments->values[OPTION_SCENE]) {
        problem_at(problems, NOWHERE, "\"%s\" is no result file, and so has no scene inside", path);
    } else if (arguments_read_recording(arguments, path, &recording, &(int){0}, problems)) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        json_string(&json, "file", path);
        json_integer(&json, "frames", (int64_t)recording.frame_count);
        json_number(&json, "start", recording.time[0]);
        json_number(&json, "time", recording.time[recording.frame_count - 1]);
        add_intervals(&json, &recording);
        json_open(&json, "bodies", '[');
        for (size_t track = 0; track < recording.track_count; track++)
            add_body(&json, &recording, track);
        json_close(&json, ']');
        json_close(&json, '}');
        summary_show(&json, arguments, print_heading, problems);
    }
    arena_free(&recording.arena);
}

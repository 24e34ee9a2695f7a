#include "cli/sweep/sensitivity_report.h"

#include <math.h>
#include <stdio.h>

#include "cli/base/terminal.h"

static const char *const interval_names[INDEX_KINDS] = {"first_interval", "total_interval"};

void sensitivity_write(struct json *json, const struct sensitivity *sensitivity)
{
    if (!sensitivity->samples)
        return;
    json_open(json, "sensitivity", '{');
    for (size_t i = 0; i < sensitivity->metric_count; i++) {
        const struct metric_sensitivity *metric = &sensitivity->metrics[i];
        json_open(json, field_name(metric->field), '{');
        for (size_t key = 0; key < sensitivity->key_count; key++) {
            json_open(json, field_name(&sensitivity->layout->fields[FIRST_PARAMETER + key]), '{');
            for (int kind = 0; kind < INDEX_KINDS; kind++) {
                json_number(json, index_names[kind], metric->indices[key][kind].value);
                json_numbers(json, interval_names[kind], metric->indices[key][kind].interval, 2);
            }
            json_close(json, '}');
        }
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "saltelli", '{');
    json_integer(json, "samples", sensitivity->samples);
    json_number(json, "confidence", SENSITIVITY_CONFIDENCE);
    json_open(json, "samples_used", '{');
    for (size_t i = 0; i < sensitivity->metric_count; i++)
        json_integer(json, field_name(sensitivity->metrics[i].field),
                     sensitivity->metrics[i].samples);
    json_close(json, '}');
    json_close(json, '}');
}

static void print_key(const cJSON *key, int width)
{
    printf("    ");
    print_padded(key->string, width);
    for (int kind = 0; kind < INDEX_KINDS; kind++) {
        const cJSON *interval = json_member(key, interval_names[kind]);
        printf("  %s %6.3f [%6.3f, %6.3f]", index_names[kind],
               json_member_number(key, index_names[kind]),
               cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 0)),
               cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 1)));
    }
    printf("\n");
}

void sensitivity_print(const cJSON *summary, const char *metric)
{
    const cJSON *design = json_member(summary, "saltelli"), *key = NULL;
    const cJSON *keys = json_member(json_member(summary, "sensitivity"), metric);
    if (!design)
        return;
    double used = json_member_number(json_member(design, "samples_used"), metric),
           samples = json_member_number(design, "samples");
    if (!keys || isnan(json_member_number(keys->child, index_names[INDEX_TOTAL]))) {
        printf("  No Sobol indices: %s\n", !keys      ? "it is a series"
                                           : used < 2 ? "fewer than 2 samples are complete"
                                                      : "it does not vary");
        return;
    }
    printf("  Sobol indices, with %.0f%% intervals, from ", 100 * SENSITIVITY_CONFIDENCE);
    if (used < samples)
        printf("the %.0f complete samples of %.0f, which may bias them\n", used, samples);
    else
        printf("%.0f samples\n", samples);
    int width = 0;
    cJSON_ArrayForEach(key, keys)
        width = text_width(key->string) > width ? text_width(key->string) : width;
    cJSON_ArrayForEach(key, keys)
        print_key(key, width);
}

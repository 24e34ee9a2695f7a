#include "io/sweep/sensitivity.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "io/sweep/runner.h"
#include "sim/math/random.h"

/* The bootstrap draws blocks of consecutive samples. That bounds its work, and keeps some of the
 * design's evenness, which single samples would lose. */
enum { BLOCKS = 64, RESAMPLES = 1000 };

/* A block's sums: these, and then three for each key, of d = f(A with the key from B) - f(A). */
enum { SUM_SAMPLES, SUM_VALUES, SUM_SQUARES, SHARED_SUMS };
enum { SUM_D, SUM_D_TIMES_B, SUM_D_SQUARED, SUMS_PER_KEY };

const char *const index_names[INDEX_KINDS] = {"first", "total"};

static size_t sum_count(const struct sensitivity *sensitivity)
{
    return SHARED_SUMS + SUMS_PER_KEY * sensitivity->key_count;
}

/* The plan writes the method and the replicates into the stored scene as they were worked out. */
static void read_design(struct sensitivity *sensitivity)
{
    const struct sweep_layout *layout = sensitivity->layout;
    cJSON *scene = strstr(layout->scene, "saltelli") ? cJSON_Parse(layout->scene) : NULL;
    const cJSON *block = cJSON_GetObjectItemCaseSensitive(scene, "sweep");
    const char *method = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(block, "method"));
    double replicates = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(block, "replicates"));
    if (method && strcmp(method, "saltelli") == 0 && replicates >= 1 && replicates <= LIMIT_RUNS) {
        sensitivity->replicates = (int64_t)replicates;
        sensitivity->samples =
            layout->runs / sensitivity->replicates / (int64_t)(sensitivity->key_count + 2);
    }
    cJSON_Delete(scene);
}

bool sensitivity_start(struct sensitivity *sensitivity, const struct sweep_layout *layout,
                       struct arena *arena)
{
    *sensitivity =
        (struct sensitivity){layout, .key_count = layout->first_metric - FIRST_PARAMETER};
    read_design(sensitivity);
    if (!sensitivity->samples)
        return true;
    sensitivity->metrics = ARENA_NEW(arena, struct metric_sensitivity, layout->field_count);
    for (size_t i = layout->first_metric; !arena->failed && i < layout->field_count; i++)
        if (!layout->fields[i].scale)
            sensitivity->metrics[sensitivity->metric_count++] = (struct metric_sensitivity){
                &layout->fields[i],
                .indices = arena_allocate(arena, sensitivity->key_count,
                                          INDEX_KINDS * sizeof(struct sobol_index)),
                .points = ARENA_NEW(arena, double, sensitivity->key_count + 2),
                .blocks = ARENA_NEW(arena, double, BLOCKS *sum_count(sensitivity)),
                .block_size = 1};
    return !arena->failed;
}

/* A run that only missed an expectation is a true measurement, and leaving it out would bias the
 * indices. One with an error, such as a blow-up, is not. */
static bool run_is_sound(const struct sweep_layout *layout, const struct sweep_row *row)
{
    if (row->status != RUN_FAILED)
        return row->status == RUN_PASSED;
    cJSON *findings = cJSON_Parse(row_cell(layout, row, FIELD_FINDINGS));
    const cJSON *finding = NULL;
    bool sound = findings != NULL;
    cJSON_ArrayForEach(finding, findings) {
        const char *severity =
            cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(finding, "severity"));
        sound &= severity && strcmp(severity, severity_names[SEVERITY_ERROR]) != 0;
    }
    cJSON_Delete(findings);
    return sound;
}

static void join_blocks(struct metric_sensitivity *metric, size_t width)
{
    for (size_t block = 0; block < BLOCKS / 2; block++)
        for (size_t i = 0; i < width; i++)
            metric->blocks[block * width + i] =
                metric->blocks[2 * block * width + i] + metric->blocks[(2 * block + 1) * width + i];
    memset(metric->blocks + BLOCKS / 2 * width, 0, BLOCKS / 2 * width * sizeof(double));
    metric->block_size *= 2;
}

/* The unit is a power of 2 that no value exceeds by much, so changing it loses nothing. */
static void raise_unit(struct metric_sensitivity *metric, size_t width, double value)
{
    if (fabs(value) / 2 < metric->unit || value == 0)
        return;
    double unit = ldexp(1, ilogb(value)), ratio = metric->unit / unit;
    metric->unit = unit;
    for (size_t i = 0; i < BLOCKS * width; i++) {
        size_t sum = i % width;
        bool is_linear =
            sum < SHARED_SUMS ? sum == SUM_VALUES : (sum - SHARED_SUMS) % SUMS_PER_KEY == SUM_D;
        metric->blocks[i] *= sum == SUM_SAMPLES ? 1 : is_linear ? ratio : ratio * ratio;
    }
}

static void add_sample(const struct sensitivity *sensitivity, struct metric_sensitivity *metric)
{
    size_t width = sum_count(sensitivity), count = sensitivity->key_count + 2;
    double *points = metric->points;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(points[i]))
            return;
    if (metric->samples == 0) {
        metric->origin = points[0];
        metric->unit = DBL_MIN;
    }
    for (size_t i = 0; i < count; i++)
        raise_unit(metric, width, points[i]);
    for (size_t i = 0; i < count; i++)
        points[i] = points[i] / metric->unit - metric->origin / metric->unit;
    if (metric->samples == BLOCKS * metric->block_size)
        join_blocks(metric, width);
    double *sums = metric->blocks + (size_t)(metric->samples++ / metric->block_size) * width;
    double a = points[0], b = points[1];
    sums[SUM_SAMPLES]++;
    sums[SUM_VALUES] += a + b;
    sums[SUM_SQUARES] += a * a + b * b;
    for (size_t key = 0; key < sensitivity->key_count; key++) {
        double *own = sums + SHARED_SUMS + SUMS_PER_KEY * key, d = points[2 + key] - a;
        own[SUM_D] += d;
        own[SUM_D_TIMES_B] += d * b;
        own[SUM_D_SQUARED] += d * d;
    }
}

void sensitivity_add(struct sensitivity *sensitivity, const struct sweep_row *row)
{
    if (!sensitivity->metric_count)
        return;
    const struct sweep_layout *layout = sensitivity->layout;
    int64_t replicates = sensitivity->replicates;
    int64_t size = replicates * (int64_t)(sensitivity->key_count + 2), at = row->run % size;
    sensitivity->rows_in_sample = at ? sensitivity->rows_in_sample + 1 : 1;
    bool sound = run_is_sound(layout, row);
    const struct sweep_field *field = &layout->fields[layout->first_metric];
    const double *cell = row_cell(layout, row, layout->first_metric);
    for (size_t i = 0; i < sensitivity->metric_count; i++) {
        struct metric_sensitivity *metric = &sensitivity->metrics[i];
        for (; field != metric->field; field++)
            cell = cell_after(field, cell);
        double *point = &metric->points[at / replicates];
        *point = (at % replicates ? *point : 0) + (sound ? *cell / (double)replicates : NAN);
        if (sensitivity->rows_in_sample == size)
            add_sample(sensitivity, metric);
    }
}

/* With V the variance over A and B, the first-order index is mean((f(B) - mean f) d) / V (Saltelli
 * and others 2010), and the total one mean(d^2) / 2V (Jansen 1999). A spread of a few roundings
 * counts as none. */
static double estimate(const double *sums, size_t key, int kind)
{
    const double *own = sums + SHARED_SUMS + SUMS_PER_KEY * key;
    double count = sums[SUM_SAMPLES], mean = sums[SUM_VALUES] / (2 * count);
    double variance = sums[SUM_SQUARES] / (2 * count) - mean * mean, rounding = 16 * DBL_EPSILON;
    if (count < 2 || variance <= rounding * rounding)
        return NAN;
    double part =
        kind == INDEX_FIRST ? own[SUM_D_TIMES_B] - mean * own[SUM_D] : own[SUM_D_SQUARED] / 2;
    return part / count / variance;
}

/* Sums all the blocks, or with a stream, as many drawn with replacement. */
static void sum_blocks(const struct metric_sensitivity *metric, size_t width, uint64_t *stream,
                       double *sums)
{
    size_t count = (size_t)((metric->samples + metric->block_size - 1) / metric->block_size);
    memset(sums, 0, width * sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        size_t block = stream ? (size_t)(random_uniform(stream) * (double)count) : i;
        for (size_t j = 0; j < width; j++)
            sums[j] += metric->blocks[block * width + j];
    }
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The percentile bootstrap. `sums` has those of the samples, and then of each resample. */
static struct sobol_index find_index(const double *sums, size_t width, size_t key, int kind)
{
    double value = estimate(sums, key, kind), values[RESAMPLES];
    size_t count = 0;
    for (size_t i = 1; i <= RESAMPLES; i++) {
        values[count] = estimate(sums + i * width, key, kind);
        count += !isnan(values[count]);
    }
    if (isnan(value) || count == 0)
        return (struct sobol_index){value, {NAN, NAN}};
    qsort(values, count, sizeof *values, compare_numbers);
    size_t tail = (size_t)((1 - SENSITIVITY_CONFIDENCE) / 2 * (double)(count - 1));
    return (struct sobol_index){value, {values[tail], values[count - 1 - tail]}};
}

bool sensitivity_finish(struct sensitivity *sensitivity, struct arena *arena)
{
    if (!sensitivity->metric_count)
        return true;
    size_t width = sum_count(sensitivity);
    double *sums = ARENA_NEW(arena, double, (RESAMPLES + 1) * width);
    for (size_t i = 0; sums && i < sensitivity->metric_count; i++) {
        struct metric_sensitivity *metric = &sensitivity->metrics[i];
        uint64_t stream = random_mix_text(0, "bootstrap");
        for (size_t j = 0; j <= RESAMPLES; j++)
            sum_blocks(metric, width, j ? &stream : NULL, sums + j * width);
        for (size_t key = 0; key < sensitivity->key_count; key++)
            for (int kind = 0; kind < INDEX_KINDS; kind++)
                metric->indices[key][kind] = find_index(sums, width, key, kind);
    }
    return sums != NULL;
}

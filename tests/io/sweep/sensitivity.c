/* Sobol's indices and their intervals, on functions with closed forms. */
#include "io/sweep/sensitivity.h"
#include "io/sweep/sampling.h"
#include "sim/math/random.h"
#include "sim/math/scalar.h"
#include "support.h"

enum { MAX_KEYS = 20 };

static double ishigami(const double *shares)
{
    double a = scalar_sin(PI * (2 * shares[0] - 1)), b = scalar_sin(PI * (2 * shares[1] - 1));
    double c = PI * (2 * shares[2] - 1);
    return a + 7 * b * b + 0.1 * c * c * c * c * a;
}

static double ramp(const double *shares)
{
    double sum = 0;
    for (int i = 0; i < MAX_KEYS; i++)
        sum += i * shares[i];
    return sum;
}

static const struct metric_sensitivity *analyse(struct arena *arena, struct saltelli_design design,
                                                double (*function)(const double *))
{
    struct sweep_layout *layout = ARENA_NEW(arena, struct sweep_layout, 1);
    layout->scene = "{\"sweep\": {\"method\": \"saltelli\", \"replicates\": 1}}";
    layout->runs = (int64_t)design.samples * (design.keys + 2);
    ck_assert(layout_start(layout, arena, design.keys + 1));
    for (uint32_t key = 0; key < design.keys; key++)
        layout_add(layout, arena, "/parameters/", "x");
    layout_add(layout, arena, "/metrics/", "f");
    struct sensitivity sensitivity;
    ck_assert(sensitivity_start(&sensitivity, layout, arena));
    struct text row = {0};
    for (uint32_t run = 0; run < layout->runs; run++) {
        double cells[MAX_KEYS + 1] = {0};
        for (uint32_t key = 0; key < design.keys; key++)
            cells[key] = sample_saltelli(design, random_mix(design.seed, key), run, key);
        cells[design.keys] = function(cells);
        text_truncate(&row, 0);
        text_append(&row, (const char *)&(struct sweep_row){run}, sizeof(struct sweep_row));
        row_add_text(&row, "");
        row_add_text(&row, "[]");
        text_append(&row, (const char *)cells, (design.keys + 1) * sizeof(double));
        sensitivity_add(&sensitivity, (const struct sweep_row *)row.bytes);
    }
    text_free(&row);
    ck_assert(sensitivity_finish(&sensitivity, arena));
    return sensitivity.metrics;
}

TEST(intervals_hold_ishigamis_indices_95_times_in_100)
{
    enum { SEEDS = 50 };
    static const double truth[3][INDEX_KINDS] = {
        {0.313905, 0.557589}, {0.442411, 0.442411}, {0, 0.243684}};
    int held = 0;
    double widths = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct arena arena = {0};
        const struct metric_sensitivity *metric =
            analyse(&arena, (struct saltelli_design){seed, 128, 3}, ishigami);
        for (int i = 0; i < 6; i++) {
            const double *interval = metric->indices[i / 2][i % 2].interval;
            held += interval[0] <= truth[i / 2][i % 2] && truth[i / 2][i % 2] <= interval[1];
            widths += interval[1] - interval[0];
        }
        arena_free(&arena);
    }
    ck_assert_double_ge(held, 0.95 * 6 * SEEDS);
    ck_assert_double_lt(widths / (6 * SEEDS), 0.4);
}

TEST(keys_past_the_last_sobol_dimension_get_their_share_of_a_sum)
{
    struct arena arena = {0};
    const struct metric_sensitivity *metric =
        analyse(&arena, (struct saltelli_design){1, 600, MAX_KEYS}, ramp);
    for (int key = 0; key < MAX_KEYS; key++) {
        ck_assert_double_eq_tol(metric->indices[key][INDEX_FIRST].value, key * key / 2470.0, 0.06);
        ck_assert_double_eq_tol(metric->indices[key][INDEX_TOTAL].value, key * key / 2470.0, 0.03);
    }
    arena_free(&arena);
}

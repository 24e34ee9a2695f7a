#include "io/plot/ticks.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"

static const struct {
    struct axis_scale scale;
    const char *labels, *title;
} axes[] = {
    {{0, 1}, "0.0 0.2 0.4 0.6 0.8 1.0", "e (J)"},
    {{-13, 27}, "−10 0 10 20", "e (J)"},
    {{0.1, 0.3}, "0.10 0.15 0.20 0.25 0.30", "e (J)"},
    {{-1.3e-5, 1e-6}, "−10 −5 0", "e (10⁻⁶ J)"},
    {{0, 2e5}, "0 50 100 150 200", "e (10³ J)"},
    {{0.5 - 2.1e-9, 0.5 + 2.1e-9}, "−2 −1 0 1 2", "e − 0.5 (10⁻⁹ J)"},
    {{0.9, 60, true}, "1 2 5 10 20 50", "e (J)"},
    {{1e-3, 10, true}, "0.001 0.01 0.1 1 10", "e (J)"},
    {{1e-12, 1e-3, true}, "10⁻¹² 10⁻¹⁰ 10⁻⁸ 10⁻⁶ 10⁻⁴", "e (J)"},
};

TEST_ROWS(ticks_are_round_and_their_labels_short, COUNT_OF(axes))
{
    struct ticks ticks = ticks_choose(axes[row].scale, 5, false);
    struct text labels = {0};
    for (size_t i = 0; i < ticks.count; i++)
        text_format(&labels, "%s%s", i ? " " : "", ticks.items[i].label);
    ck_assert_str_eq(text_string(&labels), axes[row].labels);
    text_free(&labels);
    char title[64];
    ticks_title(&ticks, "e", "J", title, sizeof title);
    ck_assert_str_eq(title, axes[row].title);
}

static void assert_labels_tell_values(struct axis_scale scale, int parts)
{
    struct ticks ticks = ticks_choose(scale, parts, false);
    ck_assert_uint_ge(ticks.count, 2);
    double step = ticks.items[1].value - ticks.items[0].value;
    ck_assert(step > 0);
    for (size_t i = 0; i < ticks.count; i++) {
        const struct tick *tick = &ticks.items[i];
        size_t sign = strncmp(tick->label, "−", strlen("−")) == 0 ? strlen("−") : 0;
        double shown = (sign ? -1 : 1) * strtod(tick->label + sign, NULL);
        assert_near(ticks.offset + shown * pow(10, ticks.exponent), tick->value, 0.01 * step);
        assert_near(scale_share(&scale, tick->value), 0.5, 0.501);
        ck_assert_uint_le(strlen(tick->label + sign), 9);
    }
}

TEST(a_label_tells_its_value_at_any_size_and_width)
{
    for (int exponent = -280; exponent <= 280; exponent += 35)
        for (int narrowness = -1; narrowness <= 17; narrowness++) {
            double low = (exponent % 2 ? -7.3 : 1.9) * pow(10, exponent);
            struct axis_scale scale = {low, low + fabs(low) * pow(10, -narrowness)};
            assert_labels_tell_values(scale_padded(scale, 0.05), 3 + narrowness % 6);
        }
}

TEST(a_range_of_one_value_or_none_gets_a_width)
{
    const struct axis_scale scales[] = {
        {0, 0}, {-3, -3}, {INFINITY, -INFINITY}, {5, 5, true}, {INFINITY, -INFINITY, true}};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        struct axis_scale scale = scale_padded(scales[i], 0);
        ck_assert(scale_shows(&scale, scale.low) && scale_shows(&scale, scale.high));
        ck_assert_uint_ge(ticks_choose(scale, 5, false).count, 2);
    }
}

TEST(counts_get_whole_ticks)
{
    struct ticks ticks = ticks_choose((struct axis_scale){-0.1, 1.1}, 8, true);
    ck_assert_uint_eq(ticks.count, 2);
    ck_assert_str_eq(ticks.items[1].label, "1");
}

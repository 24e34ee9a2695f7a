#include "io/plot/decimate.h"

#include <stdlib.h>

#include "support.h"

TEST(a_million_points_keep_the_extremes_of_every_column)
{
    enum { COLUMNS = 500, EACH = 2000, COUNT = COLUMNS * EACH };
    struct point *points = malloc(COUNT * sizeof *points);
    ck_assert_ptr_nonnull(points);
    for (int i = 0; i < COUNT; i++)
        points[i] = (struct point){(double)i / EACH, i % 7 / 10.0};
    for (int column = 0; column < COLUMNS; column++) {
        points[column * EACH + 3 * column].y = 1 + column;
        points[column * EACH + EACH - 1 - 3 * column].y = -1 - column;
    }
    size_t kept = decimate(points, COUNT, 1);
    ck_assert_uint_le(kept, (size_t)4 * COLUMNS);
    int peaks = 0;
    for (size_t i = 0; i < kept; i++) {
        peaks += fabs(points[i].y) == 1 + floor(points[i].x);
        ck_assert(i == 0 || points[i].x > points[i - 1].x);
    }
    ck_assert_int_eq(peaks, (intmax_t)2 * COLUMNS);
    free(points);
}

TEST(a_gap_stays_a_gap_within_one_column)
{
    struct point points[] = {{0.1, 1}, {0.2, NAN}, {NAN, 5}, {0.4, NAN}, {0.5, 2}};
    ck_assert_uint_eq(decimate(points, COUNT_OF(points), 1), 3);
    ck_assert(points[0].y == 1 && isnan(points[1].y) && points[2].y == 2);
}

TEST(a_curve_that_turns_back_keeps_both_passes)
{
    struct point points[] = {{0.5, 0}, {1.5, 0}, {2.5, 1}, {1.5, 2}, {0.5, 2}};
    ck_assert_uint_eq(decimate(points, COUNT_OF(points), 1), 5);
    ck_assert(points[3].x == 1.5 && points[3].y == 2);
}

#include "io/base/csv_totals.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MIN_ROWS_SUMMED = 3, MIN_COLUMNS_SUMMED = 2 };

/* A spreadsheet sums its numbers before it rounds them for printing. The first constant caps that
 * rounding error, relative to the terms' magnitudes. The second is the relative error that is
 * accepted in a row labelled as a total. */
#define MAX_ROUNDING 2e-2
#define LABELLED_TOLERANCE 1e-3

struct column_sum {
    double sum, size; /* of the numbers above the latest row, and of their magnitudes */
    double rounding,
        latest_rounding; /* bounds on the rounding error of that sum, and of the latest number */
    double latest;       /* 0 if it is no number */
    bool has_numbers, ends_in_number; /* above the latest row, and in it */
};

bool csv_totals_add_row(struct csv_totals *totals, struct csv *csv)
{
    if (totals->row_count++ == 0) {
        totals->column_count = csv->header.cells.count;
        totals->columns = ARENA_NEW(&csv->arena, struct column_sum, totals->column_count);
    }
    if (!totals->columns)
        return problem_of_memory(csv->problems);
    totals->labelled = false;
    for (size_t i = 0; i < totals->column_count; i++) {
        const char *text = csv->row.cells.items[i].text;
        struct column_sum *column = &totals->columns[i];
        struct csv_digits digits = {0};
        totals->labelled |= strncasecmp(text, "total", 5) == 0 || strcasecmp(text, "sum") == 0;
        column->has_numbers |= column->ends_in_number;
        column->sum += column->latest;
        column->size += fabs(column->latest);
        /* A column with no name is the index that pandas writes. */
        column->ends_in_number = csv->header.cells.items[i].length && csv_digits(text, &digits);
        column->latest = column->ends_in_number ? strtod(text, NULL) : 0;
        /* A whole number is exact, unless it stands below rounded ones. */
        column->rounding += column->latest_rounding;
        column->latest_rounding =
            column->ends_in_number && (digits.last != 0 || column->rounding > 0)
                ? csv_place_value(digits.last) / 2
                : 0;
    }
    return true;
}

bool csv_totals_in_last_row(const struct csv_totals *totals)
{
    size_t summed = 0;
    bool all = true, any = false;
    for (size_t i = 0; i < totals->column_count; i++) {
        const struct column_sum *column = &totals->columns[i];
        if (!column->ends_in_number)
            continue;
        double miss = fabs(column->sum - column->latest);
        bool adds_up =
            miss <= fmin(column->rounding + column->latest_rounding, MAX_ROUNDING * column->size) +
                        (double)totals->row_count * DBL_EPSILON * column->size;
        /* Text above a number, as where the last label is a year, makes no column of numbers. */
        all &= adds_up || !column->has_numbers;
        summed += column->size > 0;
        any |= column->latest != 0 && miss <= LABELLED_TOLERANCE * fabs(column->latest);
    }
    return (totals->labelled && any) ||
           (all && summed >= MIN_COLUMNS_SUMMED && totals->row_count > MIN_ROWS_SUMMED);
}

/* Tables as people and spreadsheets save them: RFC 4180, with commas, semicolons, tabs, bars
 * or runs of spaces between the cells, blank rows, a title above the header, and decimal commas
 * where the cells are not parted by commas. Rows are read one at a time. */
#ifndef OHAOSIM_IO_BASE_CSV_H
#define OHAOSIM_IO_BASE_CSV_H

#include "io/base/source.h"

struct csv_cell {
    const char *text; /* terminated; a decimal comma has become a point */
    size_t length;
    const char *start; /* in the source */
};

struct csv_row {
    ARRAY_OF(struct csv_cell) cells;
    struct text texts;
};

/* The last number with a decimal mark, and the last in which it might group thousands; or NULL. */
struct csv_mark {
    const char *used, *doubtful;
    bool certain; /* some number shows that it is a decimal mark */
};

/* It must not move. A function that returns false has reported a problem. */
struct csv {
    struct csv_row header, row;

    const struct source *source;
    struct problems *problems;
    const char *at;
    char separator;           /* a space stands for any run of blanks */
    struct csv_mark marks[2]; /* the point and the comma */
    struct arena arena;
};

/* Reads the header. Close it whatever this returns. */
bool csv_open(struct csv *csv, const struct source *source, struct problems *problems);
/* Reads a row with a cell for each of the header's; at the end of the file, with none. */
bool csv_next(struct csv *csv);
void csv_close(struct csv *csv);

/* This counts lines from the top of the file, so it is for problems. */
struct place csv_place(const struct csv *csv, const char *at);

/* The powers of ten of a number's first significant digit, and of its last printed one: 1 and -2
 * for 12.50. Zero has no significant digit, so there the first is one below the last. */
struct csv_digits {
    int first, last;
};

/* False if the cell is no decimal number. */
bool csv_digits(const char *cell, struct csv_digits *digits);
/* 10^power */
double csv_place_value(int power);

#endif

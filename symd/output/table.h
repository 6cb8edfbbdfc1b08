/* Text tables for people: shares, then up to three columns that are fitted to the view's width. */
#ifndef SYMD_OUTPUT_TABLE_H
#define SYMD_OUTPUT_TABLE_H

#include "symd/view/view.h"

enum {
    TABLE_SHARES = 2,
    TABLE_COLUMNS = 3
};

/* How a cell gives way when it is too wide. */
enum cell_kind {
    CELL_NAME,   /* see name_fit() */
    CELL_PATH,   /* it keeps its end */
    CELL_MODULE, /* it keeps both ends, and yields its room first */
    CELL_TEXT,   /* it keeps its start */
};

struct table_column {
    const char *heading; /* NULL after the last */
    enum cell_kind kind;
};

struct table_row {
    uint64_t weights[TABLE_SHARES];
    const char *cells[TABLE_COLUMNS];   /* NULL is empty */
    const char *remarks[TABLE_COLUMNS]; /* constants that follow a cell if there is room; or NULL */
    unsigned indent;
    uint32_t flags; /* of the frame, for its colour */
};

/* Set the members up to `columns`, and zero the rest, which it owns. */
struct table {
    const struct profile *profile;
    const struct view *view;
    const char *shares[TABLE_SHARES]; /* headings; NULL after the last */
    struct table_column columns[TABLE_COLUMNS];
    VECTOR(struct table_row) rows; /* their cells are in `cells`, in order */
    struct text cells;
};

#define AUTO_TABLE CLEANUP(table_free)

/* Copies the cells. */
void table_add(struct table *table, struct table_row row);

/* An empty line, the headings and the rows; nothing if it has none. False if memory ran out. */
bool table_write(struct table *table, struct text *out);
void table_free(struct table *table);

/* A share, coloured by its heat, and the gap after it. */
void put_percent(struct text *out, const struct view *view, double percent);

/* Appends the lines of `string`, broken at spaces to fit the view. */
void put_wrapped_lines(struct text *out, const struct view *view, const char *string);

/* What every text report starts with: its samples, and those that it left out. */
void put_report_heading(struct text *out, const struct profile *profile, const struct view *view);

/* And what it ends with. */
void put_report_closing(struct text *out, const struct view *view);

#endif

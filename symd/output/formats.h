/* The table of output formats. A new one is a file with its writer, and a row in formats.c. */
#ifndef SYMD_OUTPUT_FORMATS_H
#define SYMD_OUTPUT_FORMATS_H

#include "symd/output/writer.h"

enum format_trait {
    /* Names are readable and samples weigh their periods, unless the user says otherwise. */
    FORMAT_FOR_PEOPLE = 1 << 0,
    FORMAT_FOLDS = 1 << 1,          /* its plumbing, likewise */
    FORMAT_IS_REPORT = 1 << 2,      /* it has a heading and a closing, and may be paged */
    FORMAT_HAS_TABLES = 1 << 3,     /* so it takes every --by, and --callers */
    FORMAT_INVERTS = 1 << 4,        /* it takes --inverted */
    FORMAT_IS_BINARY = 1 << 5,      /* so it never goes to a terminal */
    FORMAT_HOLDS_EVENTS = 1 << 6,   /* all of them, unless one is chosen */
    FORMAT_NEEDS_TIMELINE = 1 << 7, /* and the offset of each address in its symbol */
    FORMAT_DRAWS_WAITS = 1 << 8,    /* also those that are not selected */
};

struct output_format {
    const char *name;
    const char *extensions[6];
    profile_writer *write;
    unsigned traits;
};

/* Each returns NULL if there is none. An extension may be in either case of letters. */
const struct output_format *format_named(const char *name);
const struct output_format *format_of_path(const char *path);

/* What --timeline makes of a format: the timeline as text or as JSON, or else NULL. */
const struct output_format *format_as_timeline(const struct output_format *format);

/* Appends "report, tree, ... or script". */
void list_formats(struct text *text);

bool path_has_extension(const char *path, const char *extension);

#endif

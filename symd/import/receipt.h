/*
 * Remembering which archives have been imported, since unpacking one again takes seconds only to
 * find nothing new. A receipt is CACHE/receipts/HASH, named by the archive's inode, size and times.
 * It lists the builds that came out, and holds only while the store has all that it had of them.
 */
#ifndef IMPORT_RECEIPT_H
#define IMPORT_RECEIPT_H

#include "symd/base/build_id.h"
#include "symd/base/text.h"
#include "symd/base/vector.h"

#include <symd/symd.h>

struct receipt {
    struct symd_symbolizer *symbolizer;
    char *path;                  /* NULL if the input is no archive, or there is no cache */
    struct text builds;          /* a line for each */
    VECTOR(struct build_id) ids; /* the same builds, even if it holds */
    bool holds;
    /* How many of the archive's other files it takes to reach the last one that was of use. */
    size_t other_files;
};

/* Looks for the receipt of an input. */
struct receipt receipt_find(struct symd_symbolizer *symbolizer, const char *input);

void receipt_add_build(struct receipt *receipt, const char *build_id);

/* Failing to write one costs only time, so it is not reported. */
void receipt_write(struct receipt *receipt);
void receipt_free(struct receipt *receipt);

#endif

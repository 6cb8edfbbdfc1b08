/* Reading one file of an import, be it an ELF file or an archive, for what the cache can keep. */
#ifndef IMPORT_SOURCE_H
#define IMPORT_SOURCE_H

#include "symd/import/import.h"

#include <stdatomic.h>

/* What one of the caller's inputs turned out to hold. */
struct input {
    const char *name;
    atomic_size_t usable;
    atomic_size_t without_id;
    char *example_without_id; /* set by whoever counts the first */
    atomic_bool has_failed;
};

struct import_file {
    struct input *input;
    char *path;
    uint64_t size;
    bool is_named; /* by the caller; if not, it is in a folder */
};

/* Adds what it finds to the import's arrivals. Threads may read different sources at once. */
void import_read_source(struct import *import, const struct import_file *source);

void import_fail_input(struct import *import, struct input *input, const struct symd_error *error);

#endif

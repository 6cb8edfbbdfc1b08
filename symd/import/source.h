/* Reading one file of an import, be it an ELF file or an archive, for what the cache can keep. */
#ifndef IMPORT_SOURCE_H
#define IMPORT_SOURCE_H

#include "symd/archive/unpack.h"
#include "symd/import/unstored.h"

#include <elf.h>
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

struct finding {
    struct arrival arrival;
    bool is_kallsyms;
    size_t member; /* its position in the archive */
};

/* The work on one source. Its findings are held back until its checksums are known. */
struct reading {
    struct import *import;
    const struct import_file *source;
    const struct unpacking *unpacking;
    struct unstored_files *unstored; /* NULL if there is no use for what cannot be stored */
    uint64_t progress;
    VECTOR(struct finding) findings;
};

static inline bool starts_like_elf(struct bytes start)
{
    return bytes_start_with(start, ELFMAG);
}

/* The steps of import_read_source(), for a caller that does its own unpacking. */
bool reading_wants(const struct symd_member *member);
bool reading_take_member(struct reading *reading, struct symd_member *member,
                         struct symd_error *error);
bool reading_take_file(struct reading *reading, struct symd_error *error); /* the source is ELF */
void reading_advance(struct reading *reading, uint64_t position);
void reading_end(struct reading *reading, struct symd_error *failure); /* NULL for none */

/* Adds what it finds to the import's arrivals. Threads may read different sources at once. */
void import_read_source(struct import *import, const struct import_file *source);

void import_fail_input(struct import *import, struct input *input, const struct symd_error *error);

/* Says what was wrong with an input as a whole, once all its files are read. */
void import_conclude_input(struct import *import, struct input *input);

#endif

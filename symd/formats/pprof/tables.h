/*
 * The tables of a pprof file, with every reference between them checked. Samples, which are most of
 * a file, stay in its bytes. The tables own their strings and borrow those bytes, which have been
 * decompressed. Zeroed tables are empty.
 */
#ifndef SYMD_FORMATS_PPROF_TABLES_H
#define SYMD_FORMATS_PPROF_TABLES_H

#include "symd/base/arena.h"
#include "symd/base/build_id.h"
#include "symd/base/error.h"
#include "symd/base/hash.h"
#include "symd/base/protobuf.h"

enum {
    PPROF_LARGEST = 1 << 30,
    PPROF_MOST_ENTRIES = 1 << 24, /* in each table */
    PPROF_MOST_SAMPLE_TYPES = 1024,
};

#define PPROF_KERNEL "[kernel.kallsyms]"

struct pprof_sample_type {
    const char *name;
    const char *unit;
};

struct pprof_mapping {
    uint64_t start;
    uint64_t limit;
    uint64_t offset;
    const char *path;
    struct build_id build_id;
    const char *kernel_symbol; /* at which the kernel's mapping starts; NULL for any other */
    /* Its locations hold addresses as nm shows them, rather than as the process saw them. */
    bool has_elf_addresses;
};

struct pprof_function {
    const char *name;
    const char *system_name;
    const char *file;
    uint32_t start_line;
};

struct pprof_line {
    uint32_t function; /* an index */
    uint32_t line;
    uint32_t column;
};

struct pprof_location {
    uint64_t address; /* of a caller, already moved into the call */
    uint32_t mapping; /* an index; NO_ID if it has none, or lies outside it */
    uint32_t first_line;
    uint32_t line_count; /* innermost first; 0 unless one of them has a name */
};

/* Each table is in the order of the file. */
struct pprof {
    const char *name; /* for messages */
    struct bytes bytes;
    VECTOR(const char *) strings;
    VECTOR(struct pprof_sample_type) sample_types;
    VECTOR(struct pprof_mapping) mappings;
    VECTOR(struct pprof_function) functions;
    VECTOR(struct pprof_location) locations;
    VECTOR(struct pprof_line) lines;
    const char *default_sample_type;
    uint64_t period;   /* between samples, or 0 */
    uint64_t duration; /* in nanoseconds */

    struct id_map mapping_ids; /* from the file's ids, which may be sparse, to indexes */
    struct id_map function_ids;
    struct id_map location_ids;
    struct arena text;
};

/* The format has no magic number, so this judges the structure of a file's first bytes. */
bool is_pprof(struct bytes start);

bool pprof_parse(struct pprof *pprof, const char *name, struct bytes bytes,
                 struct symd_error *error);
void pprof_free(struct pprof *pprof);

/* Says that the file is damaged, and why. Returns false. */
bool pprof_fail(const struct pprof *pprof, const char *cause, struct symd_error *error);

/* The index that one of the file's ids stands for, or NO_ID. */
static inline uint32_t pprof_index(const struct id_map *ids, uint64_t id)
{
    return id ? id_map_find(ids, id) : NO_ID;
}

/* Sets `numbers[N]` to field N of a message, or to 0, for N below `count`. False if malformed. */
bool pprof_read_numbers(struct cursor message, uint64_t *numbers, size_t count);

#endif

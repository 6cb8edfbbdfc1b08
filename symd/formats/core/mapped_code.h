/*
 * The code that a core's process had mapped. A core leaves code out, but keeps the first page of
 * each ELF file, which has the build-id. A list owns its paths, and borrows from the core.
 */
#ifndef SYMD_FORMATS_CORE_MAPPED_CODE_H
#define SYMD_FORMATS_CORE_MAPPED_CODE_H

#include "symd/base/arena.h"
#include "symd/base/build_id.h"
#include "symd/formats/core/core_file.h"

/* What the start of an ELF file in memory tells. All zeros if the core lacks it. */
struct loaded_file {
    struct bytes header; /* at most a page */
    struct build_id build_id;
    uint64_t slide; /* from its own addresses to the process's */
    uint64_t end;   /* in the process */
};

struct mapped_code {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path; /* or "[vdso]"; NULL for code that was generated */
    struct loaded_file file;
};

struct mapped_code_list {
    VECTOR(struct mapped_code) ranges; /* a later one replaces what it overlaps */
    struct arena paths;
};

/* Fills in a zeroed list. False if out of memory. */
bool list_mapped_code(struct mapped_code_list *list, const struct core_file *core);
void mapped_code_list_free(struct mapped_code_list *list);

#endif

/*
 * The text of /proc/PID/maps, which heap dumps also carry. A list owns its entries and their paths.
 * A zeroed one is empty.
 */
#ifndef FORMATS_MAPS_H
#define FORMATS_MAPS_H

#include "symd/base/arena.h"
#include "symd/base/cursor.h"
#include "symd/base/vector.h"

struct maps_entry {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* in the file */
    uint32_t device_major;
    uint32_t device_minor;
    uint64_t inode;
    bool is_executable;
    bool is_deleted;  /* " (deleted)" has been taken off the path */
    const char *path; /* or a label such as "[vdso]"; "" for anonymous memory */
};

struct maps {
    VECTOR(struct maps_entry) entries; /* by start */
    struct arena paths;
};

/* Adds the lines that are mappings, and skips others, as smaps has. False if out of memory. */
bool maps_parse(struct maps *maps, struct bytes text);

/* The entry that holds an address, or NULL. */
const struct maps_entry *maps_find(const struct maps *maps, uint64_t address);

/* Where the first byte of an entry's file is mapped. False if the list does not show it. */
bool maps_base(const struct maps *maps, const struct maps_entry *entry, uint64_t *base);

void maps_free(struct maps *maps);

#endif

/*
 * Split DWARF (DWARF 5, 7.3.2 and 7.3.5, and GNU's version for DWARF 4): finding the unit that a
 * skeleton stands for, in a package or in a file of its own. Only a unit with the skeleton's id is
 * ever used. Any thread may ask. The files stay open until split_files_free().
 */
#ifndef DWARF_SPLIT_H
#define DWARF_SPLIT_H

#include "symd/dwarf/catalog.h"
#include "symd/dwarf/host.h"

struct split_file {
    struct catalog catalog;
    uint64_t id; /* of the unit that a .dwo file was opened for */
    bool is_package;
    bool is_in_main_file; /* which it only borrows */
    atomic_bool is_used;  /* a package from another build matches no skeleton */
};

struct split_files {
    const struct dwarf_host *host;
    struct once packages_opened;
    VECTOR(struct split_file *) packages;
    pthread_mutex_t lock;
    VECTOR(struct split_file *) singles;
    struct id_map singles_by_id;
};

/* Fills in `split` and returns its catalog, or returns NULL. */
struct catalog *split_files_find(struct split_files *files, const struct unit *skeleton,
                                 struct unit *split);
uint64_t split_files_memory(struct split_files *files);
void split_files_free(struct split_files *files);

#endif

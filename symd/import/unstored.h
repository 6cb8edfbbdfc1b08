/* Files that the cache could not take, which are used where they are. Zeroed, it has none. */
#ifndef SYMD_IMPORT_UNSTORED_H
#define SYMD_IMPORT_UNSTORED_H

#include "symd/import/import.h"

struct unstored_files {
    arrival_list arrivals;
    arrival_list kallsyms;
    VECTOR(int) descriptors; /* of the scratch files that hold the members of archives */
};

/* The path of a new scratch file, for the caller to free. It lasts as long as `files`. */
char *unstored_files_new_path(struct unstored_files *files, struct symd_error *error);

/* Lets a search find them. No more may be added. */
void unstored_files_offer(struct unstored_files *files, struct search *search);
void unstored_files_free(struct unstored_files *files);

#endif

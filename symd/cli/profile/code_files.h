/*
 * Opens again the files that a profile took its names from, for their code. Where those had none,
 * as in a pack, it asks the symbolizer for the same build.
 */
#ifndef CLI_CODE_FILES_H
#define CLI_CODE_FILES_H

#include "symd/resolve/resolver.h"
#include "symd/view/copies.h"

struct noted_file {
    uint32_t module;
    char *path; /* NULL if no file had the code */
    struct placement placement;
};

/* It owns the notes, and borrows the rest. */
struct code_files {
    const struct profile *profile;
    struct symd_symbolizer *symbolizer;
    VECTOR(struct noted_file) noted;
};

/* For the session that loads the profile. */
struct observer code_files_observer(struct code_files *files);

struct code_source code_files_source(struct code_files *files, enum symd_names names);
void code_files_free(struct code_files *files);

#endif

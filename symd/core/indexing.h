/* Making an index from one build's files, and judging whether a stored one still serves. */
#ifndef CORE_INDEXING_H
#define CORE_INDEXING_H

#include "symd/decoder/decoder.h"
#include "symd/index/reader.h"
#include "symd/locate/locate.h"

/* A .dwp or .dwo file that has units of the module. */
struct used_split_file {
    char *path;
    bool is_package;
    uint64_t id; /* of a .dwo file's unit */
};

struct index_outcome {
    void *image; /* the bytes of the index, or NULL */
    size_t size;
    VECTOR(struct used_split_file) split_files;
};

/*
 * Decodes all of the located `files`. An index would hide what is wrong with its inputs, so none is
 * made if they are damaged (SYMD_ERROR_DAMAGED) or incomplete (SYMD_ERROR_NOT_FOUND). The split
 * files are listed even then. Free the outcome in either case.
 */
bool index_debug_files(struct debug_files *files, unsigned threads, struct index_outcome *outcome,
                       struct symd_error *error);
void index_outcome_free(struct index_outcome *outcome);

/* Whether the index is of this build, and was made from all that `files` hold. */
bool index_covers(const struct index *index, const struct debug_files *files);

/* The same for a file, which must also be whole. */
bool index_is_current(const char *index_path, const struct debug_files *files);

/* Tests every checksum. Fails as index_open() does. */
bool index_check_file(const char *path, const struct build_id *id, struct symd_error *error);

struct decoder_inputs decoder_inputs_of(const struct debug_files *files, unsigned threads);

/* Fails with SYMD_ERROR_NOT_FOUND, and says what that costs, if the dwz file is missing. */
bool check_supplement(const struct debug_files *files, struct symd_error *error);

#endif

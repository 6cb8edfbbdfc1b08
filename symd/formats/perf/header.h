/*
 * What a recording says about itself: its events, its machine and the build-ids of its files. A
 * file has this before and after its records; a pipe sends it as records.
 */
#ifndef FORMATS_PERF_HEADER_H
#define FORMATS_PERF_HEADER_H

#include "symd/base/error.h"
#include "symd/formats/perf/event.h"
#include "symd/profile/recording.h"

struct listed_build_id {
    struct build_id id;
    bool is_ambiguous; /* several files had this path, in different containers */
};

/* A zeroed header is empty. */
struct header {
    bool big_endian;
    bool is_unfinished; /* perf was killed before it could complete the file */
    bool lacks_features;
    bool is_folder;
    uint64_t data_start;
    uint64_t data_end; /* or UNTIL_THE_END */

    struct event_table events;
    struct machine machine;
    struct text arguments; /* of perf itself, each with its NUL */
    bool has_clock;
    int64_t clock_to_wall; /* nanoseconds to add to a record's time */

    struct id_map listed_by_path; /* by its hash */
    VECTOR(struct listed_build_id) listed;
    bool failed; /* out of memory */
};

enum recording_form {
    FORM_NONE,
    FORM_FILE,
    FORM_PIPE
};

/* What kind of recording starts with these bytes. It takes PIPE_HEADER_SIZE of them. */
enum recording_form recording_form(struct bytes start, bool *big_endian);

/* Reads everything but the records from a seekable recording of the file form. */
bool header_read_file(struct header *header, int descriptor, const char *name,
                      struct symd_error *error);

/* Takes what a record of perf's own has to say, if anything. */
void header_read_record(struct header *header, const struct record *record);

/* NULL if the path is not listed. The kernel is listed as KERNEL_PATH. */
const struct listed_build_id *header_find_build_id(const struct header *header, const char *path);

#define KERNEL_PATH "[kernel.kallsyms]"

void header_free(struct header *header);

#endif

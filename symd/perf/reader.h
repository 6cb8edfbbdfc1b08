/* Reading one recording, in one pass, into a session's profile. */
#ifndef PERF_READER_H
#define PERF_READER_H

#include "symd/perf/session.h"

#include <symd/cache.h>

/* An open recording: files, which it owns, or a member that has the pipe form. */
struct input_files {
    const char *name;
    VECTOR(int) descriptors; /* the file with the header, then those of `perf record --threads` */
    struct symd_member *member;
    enum recording_form form;
    bool big_endian;
    uint64_t size;   /* 0 if unknown */
    bool is_cut;     /* whatever it was unpacked from ended early */
    int64_t written; /* in nanoseconds since 1970; 0 if unknown */
};

#define AUTO_SOURCE CLEANUP(source_close)

/* Takes over the descriptor. The first file decides the form. */
bool source_add_file(struct input_files *source, int descriptor, struct symd_error *error);
void source_close(struct input_files *source);

/* A recording that is truncated or damaged after its header gives a warning, and no failure. */
bool read_recording(struct session *session, const struct input_files *source,
                    struct symd_error *error);

#endif

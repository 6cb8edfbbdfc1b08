/* What `symd symbolize` hands to the reader of each kind of input. It owns all of this. */
#ifndef CLI_SYMBOLIZE_JOB_H
#define CLI_SYMBOLIZE_JOB_H

#include "symd/archive/member.h"
#include "symd/backtrace/options.h"
#include "symd/base/sink.h"
#include "symd/cli/common/search_options.h"

struct symbolize_job {
    struct search_options search;
    struct builds builds; /* those of -e are BUILD_CHOSEN; set `is_used` on taking one */
    struct maps maps;
    struct backtrace_options options; /* also --json and --names */
    VECTOR(const char *) programs;    /* as they were given to -e */

    const char *server;      /* a URL, or NULL */
    const char *output_path; /* NULL for stdout */
    struct sink sink;        /* the command flushes it */
    bool has_used_part;      /* of a truncated input, which has been said */
    bool has_read_text;
    bool has_warned;
};

/* Text is streamed. `descriptor` is what the member reads if that may pause, or else -1. */
bool symbolize_text(struct symbolize_job *job, struct symd_member *input, int descriptor,
                    struct symd_error *error);

/* These take the whole input, unpacked. */
bool symbolize_core(struct symbolize_job *job, const char *name, struct bytes contents,
                    struct symd_error *error);
bool symbolize_pprof(struct symbolize_job *job, const char *name, struct bytes contents,
                     struct symd_error *error);

#endif

/*
 * Symbolizing a whole log or pprof file for a remote client. Builds come only by build-id: no path
 * in the input is opened, and no trace is tried against whatever the cache happens to hold.
 */
#ifndef SERVE_REWRITING_H
#define SERVE_REWRITING_H

#include "symd/backtrace/options.h"
#include "symd/serve/service.h"

struct rewriting {
    struct service *service;
    const char *build_ids;            /* of the programs that may have run, with commas; or NULL */
    struct backtrace_options options; /* without builds */
    bool is_pprof;                    /* is set by the call */
};

/* The input may be compressed. Returns a scratch file with the result, or -1. */
int rewrite_file(struct rewriting *rewriting, int input, struct symd_error *error);

#endif

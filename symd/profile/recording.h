/* What one input of a profile says about itself. Strings are the profile's. */
#ifndef PROFILE_RECORDING_H
#define PROFILE_RECORDING_H

#include "symd/base/build_id.h"

struct machine {
    char host[72]; /* each is "" if unknown */
    char release[72];
    char architecture[32];
};

struct recorded_kernel {
    struct build_id build_id;
    uint32_t symbol; /* string: the symbol that lay at `base` */
    uint64_t base;
    uint64_t size;
    uint32_t list; /* string: the path of a kallsyms that was saved with the recording */
};

struct recording {
    uint32_t name;  /* string: of its file, for messages */
    uint32_t pack;  /* counted from 1; 0 if it came from none */
    uint32_t input; /* the same for all that came in one file */
    struct machine machine;
    struct recorded_kernel kernel;

    uint64_t first_moment; /* in the timeline */
    uint64_t first_time;   /* of its samples, by its own clock */
    uint64_t last_time;
    int64_t written; /* by the wall clock; no earlier than its last record */
    bool has_clock;
    int64_t clock_to_wall; /* nanoseconds to add to a sample's time */

    uint64_t samples; /* before any filter */
    uint64_t lost_samples;
    bool has_call_chains;
    bool has_frame_pointer_chains; /* and no better kind */
    bool is_summed; /* a pprof file or a dump, which has no times and was not made by perf */
    bool has_waits; /* it tells when threads did not run */
    bool has_ids_in_mappings; /* from --buildid-mmap */
    bool is_pipe;
    bool is_compressed;
    bool is_incomplete; /* it is truncated or damaged */
};

#endif

/*
 * Walking the samples of perf's recordings, with inlined frames and source lines: all that a
 * converter needs. docs/perf.md says what is read and how files are matched to a recording.
 */
#ifndef SYMD_PERF_H
#define SYMD_PERF_H

#include <symd/symd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Unknown strings are NULL and unknown numbers 0. */
struct symd_stack_frame {
    const char *function; /* in the style asked for */
    const char *linkage_name;
    const char *file;
    const char *module; /* its path, as recorded */
    const char *build_id;
    uint64_t offset; /* in the module; the address itself where there is no module */
    uint32_t line;
    bool inlined; /* into the next frame */
    bool in_kernel;
};

struct symd_sample {
    const char *event;
    const char *command; /* the thread's name */
    uint64_t time;       /* in nanoseconds */
    uint64_t period;     /* how much of the event the sample stands for */
    int32_t pid;
    int32_t tid;
    int32_t cpu; /* -1 if it was not recorded */
    uint32_t frame_count;
};

/* Frame 0 is the innermost. NULL past the end. */
const struct symd_stack_frame *symd_sample_frame(const struct symd_sample *sample, size_t depth);

struct symd_perf_options {
    size_t size;
    /* NULL: the first event that has samples. */
    const char *event;
    enum symd_names names;
    /* Where a recording has no build-ids, use the files at its paths. */
    bool trust_paths;
};

/* The sample lives until this returns, and its strings until the walk ends. False stops it. */
typedef bool symd_sample_visitor(void *context, const struct symd_sample *sample);

/*
 * Visits each recording's samples in time order, on the calling thread. An input is a recording,
 * "-" for standard input, or an archive or debug file, which goes into the cache. A truncated
 * recording, or a module with no symbols, is a warning to the symbolizer's `notify`; neither is a
 * failure, nor is being stopped.
 */
bool symd_perf_walk(struct symd_symbolizer *symbolizer, const char *const *inputs, size_t count,
                    const struct symd_perf_options *options, symd_sample_visitor *visit,
                    void *context, struct symd_error *error);

#ifdef __cplusplus
}
#endif

#endif

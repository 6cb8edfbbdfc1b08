/* A look at what a session reads and what it takes its names from, while those are still open. */
#ifndef PERF_OBSERVER_H
#define PERF_OBSERVER_H

#include "symd/perf/reader.h"
#include "symd/perf/target.h"

/* Any of the calls may be NULL. The last two come just before the target is named. */
struct perf_observer {
    /* After a recording was read. With this set, even a pipe is first copied to a file. */
    void (*recording)(void *context, const struct input_files *source,
                      const struct recording *recording);
    void (*file)(void *context, const struct target *target, struct symd_module *file,
                 struct placement placement);
    void (*list)(void *context, const struct target *target, const struct symbol_list *list,
                 uint64_t bias, const char *kernel_module);
    void *context;
};

static inline bool observes_recordings(const struct session *session)
{
    return session->options.observer && session->options.observer->recording;
}

#endif

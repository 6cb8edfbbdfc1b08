/* One module while it is being resolved, and the ways in which its locations get their frames. */
#ifndef PERF_TARGET_H
#define PERF_TARGET_H

#include "symd/core/cleanup.h"
#include "symd/perf/session.h"
#include "symd/perf/symbol_list.h"

struct target {
    struct session *session;
    struct module *module;
    const struct recording *recording; /* in which it was first seen */
    const char *path;
    VECTOR(uint32_t) unnamed; /* its locations that have no frames yet */
};

/*
 * Opens the recorded build: at one of `paths`, a list that ends with NULL, or wherever the
 * symbolizer finds it. Failing that, it sets the module's cause.
 */
struct symd_module *target_open_build(struct target *target, const char *const *paths);

/* Opens whatever is at a path, under the sysroot if there is one. Failing that, it sets the cause.
 */
struct symd_module *target_open_trusted(struct target *target, const char *path);

/* Reads a kallsyms file or a perf map. One that is not there is no news to the user. */
bool target_load_list(struct target *target, struct text *text, const char *path);

/* How offsets in a module become what a file is asked about. */
struct placement {
    bool is_file_offset;
    uint64_t bias;  /* added to each offset */
    uint64_t limit; /* offsets from here on are left alone; 0 for no limit */
};

/*
 * These name what they can, and set the module's cause to the reason for the rest. Running out of
 * memory marks the profile as failed.
 */
void target_name_from_file(struct target *target, struct symd_module *file,
                           struct placement placement);
void target_name_from_list(struct target *target, const struct symbol_list *list, uint64_t bias,
                           const char *kernel_module);
void target_name_all(struct target *target, const char *name);

#endif

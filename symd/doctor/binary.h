/* What a profile of one program or library will lack, judged from its files alone. */
#ifndef DOCTOR_BINARY_H
#define DOCTOR_BINARY_H

#include "symd/doctor/findings.h"
#include "symd/unwind/table.h"

#include <symd/symd.h>

struct binary {
    const char *path;
    struct symd_module *module;
    struct unwind_table *table; /* NULL if there is none */
    enum severity severity;     /* of what is found */
    bool needs_frame_pointers;
    /* If set, only these functions are looked at, and nothing is decoded that they do not need. */
    const range_list *sampled;
};

void examine_binary(struct findings *findings, const struct binary *binary);

/* The same for a file that the user named. Fails if it cannot be opened. */
bool examine_file(struct findings *findings, struct symd_symbolizer *symbolizer, const char *path,
                  struct symd_error *error);

/* Whether it comes from a distribution or with Rust, so that the user will not build it again. */
bool is_system_path(const char *path);

#endif

/* What a profile of one program or library will lack, judged from its files alone. */
#ifndef DOCTOR_BINARY_H
#define DOCTOR_BINARY_H

#include "symd/doctor/findings.h"
#include "symd/unwind/table.h"

#include <symd/symd.h>

/* Strings are borrowed, and "" where unknown. */
struct seen_function {
    const char *name;
    const char *linkage_name;
    const char *file;
    struct address_range code; /* empty if unknown */
};

typedef VECTOR(struct seen_function) seen_functions;

struct binary {
    const char *path;
    unsigned holdings; /* enum elf_holding */
    bool has_build_id;
    struct unwind_table *table; /* NULL if there is none */
    enum severity severity;     /* of what is found */
    bool needs_frame_pointers;
};

/* With its first three members filled in. */
struct binary binary_of_module(const char *path, struct symd_module *module);

/* Decodes all of it. */
void examine_binary(struct findings *findings, const struct binary *binary,
                    struct symd_module *module);

/* Goes by the functions that a profile has of it, and decodes nothing. */
void examine_sampled(struct findings *findings, const struct binary *binary,
                     const seen_functions *sampled);

/* examine_binary() for a file that the user named. Fails if it cannot be opened. */
bool examine_file(struct findings *findings, struct symd_symbolizer *symbolizer, const char *path,
                  struct symd_error *error);

/* Whether it comes from a distribution or with Rust, so that the user will not build it again. */
bool is_system_path(const char *path);

#endif

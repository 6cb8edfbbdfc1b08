/*
 * Symbolized stacks, as tables in which each thing stands once. A profile (symd/profile.h) and an
 * address space (symd/space.h) both hand these out, and own them.
 *
 *     stack -> locations -> frames -> function, file
 *                 `-> mapping -> image
 *
 * Ids count from 0 in each table, without gaps, and never change: a converter can index its own
 * arrays by them, and need not compare or hash a string. Each getter gives NULL past the end of its
 * table. Unknown strings are NULL, unknown numbers 0 and unknown ids SYMD_NONE.
 */
#ifndef SYMD_STACKS_H
#define SYMD_STACKS_H

#include <symd/symd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SYMD_NONE UINT32_MAX

struct symd_stacks;

struct symd_stacks_counts {
    uint32_t stacks;
    uint32_t locations;
    uint32_t frames;
    uint32_t functions;
    uint32_t files;
    uint32_t mappings;
    uint32_t images;
};

const struct symd_stacks_counts *symd_stacks_counts(const struct symd_stacks *stacks);

struct symd_stack {
    const uint32_t *locations; /* innermost first; there is at least one */
    uint32_t location_count;
};

const struct symd_stack *symd_stacks_stack(const struct symd_stacks *stacks, uint32_t id);

/* One place in one body of code, whichever process ran it. */
struct symd_location {
    const uint32_t *frames; /* innermost first; there is at least one */
    uint32_t frame_count;
    uint32_t image;
    uint32_t mapping;         /* one that covers it; processes may have had it elsewhere too */
    uint64_t address;         /* in that mapping */
    uint64_t offset;          /* in the image */
    uint64_t address_in_file; /* as nm and objdump show it; 0 where no file was read */
    bool is_return_address;   /* so its frames are those of the byte before it */
    bool has_symbol;          /* the next two are known */
    uint64_t symbol_offset;   /* from the start of the outermost frame's function */
    uint64_t symbol_size;
    const char *cause; /* a stable word for why it has no name; see docs/perf.md */
};

const struct symd_location *symd_stacks_location(const struct symd_stacks *stacks, uint32_t id);

enum symd_origin {
    SYMD_ORIGIN_UNKNOWN = 0,
    SYMD_ORIGIN_OWN = 1,
    SYMD_ORIGIN_DEPENDENCY = 2,
    SYMD_ORIGIN_STANDARD = 3, /* a language's standard library or runtime */
    SYMD_ORIGIN_KERNEL = 4,
};

struct symd_source_frame {
    uint32_t function;
    uint32_t file;
    uint32_t line;
    uint32_t column;
    enum symd_origin origin; /* a guess, from its path and its crate */
    bool inlined;            /* into the next frame */
    bool inferred;           /* the recording skipped it, but the code proves that it was there */
};

const struct symd_source_frame *symd_stacks_frame(const struct symd_stacks *stacks, uint32_t id);

/* Its inlined copies and its own body are one function. */
struct symd_source_function {
    const char *name; /* in the style asked for; never NULL */
    const char *linkage_name;
    uint32_t image;
    uint32_t declaration_line;
    bool is_resolved; /* otherwise its name is a stand-in, such as "libfoo.so+0x1234" */
    bool is_label;    /* it is no code, but a remark such as "[blocked]" */
};

const struct symd_source_function *symd_stacks_function(const struct symd_stacks *stacks,
                                                        uint32_t id);

/* A source path, as the compiler recorded it. */
const char *symd_stacks_file(const struct symd_stacks *stacks, uint32_t id);

/* Code in memory. The kernel, whose extent no recording gives truly, gets one that covers it. */
struct symd_mapping {
    const char *path;
    const char *build_id;
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the image */
    uint64_t time;   /* when it was made; 0 if before the recording */
    int32_t pid;     /* -1 for the kernel, and where there are no processes */
    uint32_t image;  /* SYMD_NONE if no address fell in its file */
};

const struct symd_mapping *symd_stacks_mapping(const struct symd_stacks *stacks, uint32_t id);

/* A program, a library, the kernel, or one process's generated code. */
struct symd_image {
    const char *path;
    const char *build_id;
    bool is_kernel;
};

const struct symd_image *symd_stacks_image(const struct symd_stacks *stacks, uint32_t id);

#ifdef __cplusplus
}
#endif

#endif

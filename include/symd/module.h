/*
 * What a module holds: its segments and functions, and where a function or a line became code.
 * The answers are the same from an index and from the debug files. Any thread may ask.
 *
 * A visitor returns false to stop early, which is no failure. What it is given lasts until it
 * returns, except for the strings, which live as long as the module.
 */
#ifndef SYMD_MODULE_H
#define SYMD_MODULE_H

#include <symd/symd.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Like symd_module_open(), for a file that may have no path: a memfd, a deleted file, or one under
 * another root. The caller keeps the descriptor and may close it at once; its position is not used.
 * `name` is for messages, and debug files are also looked for beside it.
 */
struct symd_module *symd_module_open_descriptor(struct symd_symbolizer *symbolizer, int descriptor,
                                                const char *name, struct symd_error *error);

/* A part of the executable file that is loaded. */
struct symd_segment {
    uint64_t offset; /* in the file */
    uint64_t size;   /* in the file; memory may hold zeros after it */
    uint64_t address;
    bool has_code;
};

/* In the file's order. There are none if only a debug file is at hand. */
bool symd_module_each_segment(struct symd_module *module,
                              bool (*visit)(void *context, const struct symd_segment *segment),
                              void *context, struct symd_error *error);

struct symd_function {
    const char *name;         /* in the style asked for */
    const char *linkage_name; /* as the linker knows it */
    uint64_t address;
    uint64_t size; /* of an assembly label: as far as the next symbol */
    bool is_alias; /* another name for the code of the function before it */
};

/* The symbols in code, PLT stubs included, by address. */
bool symd_module_each_function(struct symd_module *module, enum symd_names names,
                               bool (*visit)(void *context, const struct symd_function *function),
                               void *context, struct symd_error *error);

/* Give either a function, or a file and a line. */
struct symd_where_options {
    size_t size;
    /* Mangled, or as people write it: `push`, `Vec::push`, `sum<u8>`, `f(int)`. */
    const char *function;
    const char *file; /* a path, or its last parts */
    uint32_t line;
    enum symd_names names;
};

struct symd_range {
    uint64_t address;
    uint64_t size;
};

/* What a function or a line became in one place: in a body of its own, or in one inlined call. */
struct symd_copy {
    uint64_t size; /* of all its ranges, which include what was inlined into it */
    uint32_t range_count;
    uint32_t frame_count;
    const char *symbol; /* that it lies in, as the linker knows it; or NULL */
};

/*
 * The reverse of symd_lookup(). Visits the copies in the order of their first addresses; no byte is
 * in two of them. If there is none it fails with SYMD_ERROR_NOT_FOUND, and says what comes close.
 */
bool symd_module_where(struct symd_module *module, const struct symd_where_options *options,
                       bool (*visit)(void *context, const struct symd_copy *copy), void *context,
                       struct symd_error *error);

/* By address; NULL past the end. */
const struct symd_range *symd_copy_range(const struct symd_copy *copy, size_t index);

/*
 * Frame 0 is the function itself, at the line that was asked for or else at its declaration. The
 * others are the calls that it was inlined through. NULL past the end.
 */
const struct symd_frame *symd_copy_frame(const struct symd_copy *copy, size_t depth);

#ifdef __cplusplus
}
#endif

#endif

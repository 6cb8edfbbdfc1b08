/* An inline chain before its names are demangled: what the decoder and the index both produce. */
#ifndef DECODER_FRAMES_H
#define DECODER_FRAMES_H

#include "symd/dwarf/unit_code.h"

#include <symd/symd.h>

struct raw_frame {
    const char *linkage_name;
    const char *source_name; /* see source_name_matters() */
    const char *file;
    uint32_t declaration_line;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    size_t plain_file_length;  /* 0 if it was not measured, too */
    struct function *function; /* that has just these names; or NULL */
};

/* Reused from one address to the next, so that it stops allocating. */
struct chain {
    VECTOR(struct raw_frame) frames; /* innermost first */
    enum symd_reason reason;
};

static inline void chain_free(struct chain *chain)
{
    vector_free(&chain->frames);
}

static inline bool is_async_body(const char *source_name)
{
    return starts_with(source_name, "{async_");
}

/*
 * Whether the name that DWARF gives a function says more than its linkage name. Legacy Rust names
 * lack generic arguments, and both Rust schemes call an async function's body a closure.
 */
static inline bool source_name_matters(const char *linkage_name, const char *source_name)
{
    return source_name && (!linkage_name || is_async_body(source_name) ||
                           (starts_with(linkage_name, "_ZN") && strchr(source_name, '<')));
}

#endif

/* What the DWARF reader needs from its caller, who keeps all of it alive as long as the reader. */
#ifndef DWARF_HOST_H
#define DWARF_HOST_H

#include "symd/elf/layout.h"

/* What a skeleton unit says about the .dwo file that holds its entries. */
struct split_request {
    const char *directory; /* may be NULL */
    const char *name;
    uint64_t id;
};

struct dwarf_sources {
    struct elf_file *main;
    struct elf_file *supplement; /* the dwz file, or NULL */

    /*
     * Candidates for packages and .dwo files, in order from attempt 0: a path to be freed, or NULL
     * when there are no more. The reader checks that a file matches. Called from any thread.
     */
    char *(*package_path)(const void *context, unsigned attempt);
    char *(*split_path)(const void *context, const struct split_request *request, unsigned attempt);
    const void *context;
};

struct dwarf_host {
    struct dwarf_sources sources;
    const struct layout *layout;
    unsigned threads;

    /*
     * Set where a linked file has code at address 0, which is also where discarded functions are
     * said to be: whether a function of this size really starts there.
     */
    bool (*is_function_at_zero)(void *context, uint64_t size);
    void *context;
};

#endif

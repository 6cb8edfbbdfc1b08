/*
 * An address space: say what a process has mapped, and symbolize whole stacks of its run-time
 * addresses. It is for profilers and crash handlers that collect their own stacks.
 *
 * One thread may use a space at a time. Its tables grow with each call of symd_space_symbolize(),
 * which ends the life of the structs and lists that they handed out; ids and strings last as long
 * as the space. Free it before its symbolizer.
 */
#ifndef SYMD_SPACE_H
#define SYMD_SPACE_H

#include <symd/stacks.h>

#ifdef __cplusplus
extern "C" {
#endif

struct symd_space;

struct symd_space_options {
    size_t size;
    enum symd_names names;
    /* Use the file at a path in a list of mappings even if it is not the inode that was mapped. */
    bool trust_paths;
};

struct symd_space *symd_space_new(struct symd_symbolizer *symbolizer,
                                  const struct symd_space_options *options,
                                  struct symd_error *error);
void symd_space_free(struct symd_space *space);

/* Give a path, a build-id, or both; then the file at the path is used only if it is that build. */
struct symd_space_mapping {
    size_t size;
    const char *path;
    const char *build_id; /* in hexadecimal */
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the file */
};

/* Replaces whatever the range held. No file is opened until an address falls in it. */
bool symd_space_add(struct symd_space *space, const struct symd_space_mapping *mapping,
                    struct symd_error *error);

/* Adds the code in the text of a /proc/PID/maps. Fails if there is no mapping in it. */
bool symd_space_add_maps(struct symd_space *space, const char *text, size_t size,
                         struct symd_error *error);

/*
 * Adds the code that a process has mapped now; 0 is the caller. Its files are opened at once and
 * under its own root, so it may be in a container, and may end afterwards.
 */
bool symd_space_add_process(struct symd_space *space, int32_t pid, struct symd_error *error);

enum symd_stack_flags {
    /* Without either, the first address of a stack is exact and the rest are return addresses. */
    SYMD_STACK_ALL_RETURN_ADDRESSES = 1 << 0, /* as from backtrace(3) */
    SYMD_STACK_ALL_EXACT = 1 << 1,
};

/*
 * Symbolizes `count` stacks, which lie back to back in `addresses`, each innermost first. Stack i
 * has `depths[i]` addresses, at least one, and gets the id `ids[i]`. An address with no answer is
 * no failure: its location has a cause. Only addresses that are new to the space are looked up.
 */
bool symd_space_symbolize(struct symd_space *space, const uint64_t *addresses,
                          const uint32_t *depths, size_t count, unsigned flags, uint32_t *ids,
                          struct symd_error *error);

const struct symd_stacks *symd_space_stacks(const struct symd_space *space);

#ifdef __cplusplus
}
#endif

#endif

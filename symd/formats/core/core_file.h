/*
 * A Linux core file of an x86-64 or AArch64 process: its memory, its threads and why it ended.
 * It borrows the file's bytes, and so do its paths. A zeroed one is empty.
 */
#ifndef SYMD_FORMATS_CORE_CORE_FILE_H
#define SYMD_FORMATS_CORE_CORE_FILE_H

#include "symd/base/error.h"
#include "symd/base/vector.h"
#include "symd/unwind/step.h"

enum {
    CORE_MOST_ENTRIES = 1 << 20 /* of segments, of mapped files and of threads */
};

struct core_segment {
    uint64_t address;
    uint64_t size;
    struct bytes kept; /* its start; less than all if the kernel left it out, or the file is cut */
    bool is_executable;
};

struct core_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path; /* may end with " (deleted)" */
};

struct core_thread {
    int32_t tid;
    struct registers registers;
};

struct core_signal {
    int number; /* 0 if the process was only stopped to be copied */
    bool has_details;
    int code;
    uint64_t address; /* of a fault */
    int32_t sender;   /* of one that a process sent */
};

struct core_file {
    const struct architecture *architecture;
    int32_t pid;
    char name[17];
    char command[81]; /* its first 80 bytes */
    struct core_signal signal;
    uint64_t vdso;         /* its address, or 0 */
    uint64_t entry;        /* the program's first instruction, or 0 */
    uint64_t program_path; /* the address of that string, or 0 */
    uint64_t whole_size;   /* that the file should have */

    VECTOR(struct core_segment) segments; /* by address */
    VECTOR(struct core_mapping) mappings; /* by address; none in a core from an emulator */
    VECTOR(struct core_thread) threads;   /* the one that got the signal comes first */
};

/* Of any machine, so that core_file_parse() can say which are read. */
bool is_core_file(struct bytes start);

/* Fails unless there is at least one thread. */
bool core_file_parse(struct core_file *core, const char *name, struct bytes bytes,
                     struct symd_error *error);
void core_file_free(struct core_file *core);

/* The segment that holds an address, or NULL. */
const struct core_segment *core_segment_at(const struct core_file *core, uint64_t address);

/* What was kept from an address to the end of its segment. */
struct bytes core_memory_at(const struct core_file *core, uint64_t address);

#endif

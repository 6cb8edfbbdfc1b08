/* One profile among the inputs, open and unpacked, as its reader gets it. */
#ifndef SYMD_FORMATS_COMMON_INPUT_FILES_H
#define SYMD_FORMATS_COMMON_INPUT_FILES_H

#include "symd/archive/member.h"
#include "symd/base/vector.h"

/* Set `name`, and zero the rest. It owns its descriptors. */
struct input_files {
    const char *name;
    VECTOR(int) descriptors;    /* seekable; several only from `perf record --threads` */
    struct symd_member *member; /* instead of them, for a form that is read as it arrives */
    uint64_t size;              /* 0 if unknown */
    int64_t written;            /* in nanoseconds since 1970; 0 if unknown */
    uint32_t pack;              /* that it came from, counted from 1 */
    bool is_cut;                /* whatever it was unpacked from ended early */
    size_t start_size;
    uint8_t start[MEMBER_START_SIZE];
};

#define AUTO_INPUT_FILES CLEANUP(input_files_close)

/* Takes over the descriptor. */
bool input_files_add(struct input_files *files, int descriptor, struct symd_error *error);
void input_files_close(struct input_files *files);

/* The first bytes, which tell the format. */
static inline struct bytes input_files_start(const struct input_files *files)
{
    return files->member ? member_start(files->member)
                         : (struct bytes){files->start, files->start_size};
}

#endif

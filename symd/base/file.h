/* Descriptors, whole-file mappings and paths. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"

#define AUTO_CLOSE CLEANUP(close_descriptor)

void close_descriptor(const int *descriptor);

/* Opens a regular file for reading, and refuses anything else without blocking. -1 on failure. */
int file_open_regular(const char *path, struct symd_error *error);

/* Maps a regular file, read-only. An empty file gives empty bytes. */
bool file_map(const char *path, struct bytes *mapping, struct symd_error *error);
bool file_map_descriptor(int descriptor, const char *name, struct bytes *mapping,
                         struct symd_error *error);
void file_unmap(struct bytes *mapping);

/* Writes everything, waiting if the descriptor is non-blocking. Sets errno on failure. */
bool file_write_all(int descriptor, const void *data, size_t size);

/* The same for a regular file, but a block of zeros is passed over. End with ftruncate(). */
bool file_write_sparsely(int descriptor, const void *data, size_t size);

enum {
    USUAL_PIPE_SIZE = 64 << 10
};

/* For output that is longer than that, so that a pipe's two ends take turns less often. */
void file_widen_pipe(int descriptor);

/* Whether a read would return at once, with data or at the end of input. */
bool file_is_ready(int descriptor);

/* read(2) that retries when interrupted and waits if the descriptor is non-blocking. */
ptrdiff_t file_read_some(int descriptor, void *data, size_t size);

/* What changes when a file is replaced or written to. All zeros if there is no file. */
struct file_stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified; /* in nanoseconds */
    uint64_t changed;
};

struct file_stamp file_stamp_of_path(const char *path);
struct file_stamp file_stamp_of_descriptor(int descriptor);
bool file_has_stamp(const char *path, const struct file_stamp *stamp);

/* The part of `path` after its last slash. */
const char *path_base_name(const char *path);

/* Whether two paths end in one name, but for endings such as .debug, .so.6 and " (deleted)". */
bool is_same_program_name(const char *one, const char *other);

/* A formatted string that the caller frees, or NULL. */
__attribute__((format(printf, 1, 2))) char *string_format(const char *format, ...);

#endif

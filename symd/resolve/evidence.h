/*
 * Whether something on this machine is what a recording saw, where no build-id can tell. Each
 * judgement returns CAUSE_NONE, or the reason for doubt.
 */
#ifndef RESOLVE_EVIDENCE_H
#define RESOLVE_EVIDENCE_H

#include "symd/resolve/images.h"

enum agreement {
    AGREEMENT_UNKNOWN, /* the recording does not say */
    AGREEMENT_SAME,
    AGREEMENT_DIFFERENT,
};

/* Compares the name of the host, and the release of its kernel. */
enum agreement compare_kernel(const struct recording *recording);

/* Whether the recording was written since this machine last started. */
bool is_of_this_boot(const struct recording *recording);

/* False if the recording names another host. */
bool may_be_of_this_host(const struct recording *recording);

/*
 * Whether the file at `path` is the image's, unchanged. `*is_touched`, which may be NULL, is set if
 * only its ctime says otherwise.
 */
enum cause judge_file(const struct recording *recording, const struct image *image,
                      const char *path, bool *is_touched);

/* Whether it has the recorded inode, whatever has been written to that since. */
bool is_mapped_file(const struct recording *recording, const struct image *image, const char *path);

/* Whether it is not the mapped file, and yet was on this machine before the recording ended. */
bool was_bystander(const struct recording *recording, const struct image *image, const char *path);

/* Whether a hard link can explain a file's ctime. */
enum link_evidence {
    LINK_NONE,
    LINK_BY_OTHERS, /* it has several names, as Cargo's programs do */
    LINK_BY_PERF,   /* into its cache, under the present build-id and at that very time */
};

enum link_evidence judge_links(const char *path, const char *recorded_path, const char *build_id);

/*
 * Process ids are reused, so a perf map or a jitdump may be older or newer than the process, which
 * began to generate code at `time`.
 */
enum cause judge_jit_file(const struct recording *recording, const char *path, uint64_t time);

/* Whether the ELF file at a path has this recorded id. */
bool has_build_id(const char *path, const struct build_id *recorded);

static inline bool is_memory_file(const char *path)
{
    return starts_with(path, "/memfd:");
}

/* perf keeps only the first 20 bytes of a longer id. */
bool is_recorded_build_id(const struct build_id *recorded, const struct build_id *actual);

/* The build-id of the running kernel; none if it does not tell. */
struct build_id running_kernel_build_id(void);

#endif

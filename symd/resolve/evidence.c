#include "symd/resolve/evidence.h"

#include "cache/homes.h"
#include "symd/base/clock.h"
#include "symd/elf/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The kernel stamps files with a clock that may lag by this much. */
#define CLOCK_TICK (SECOND / 50)

/* Some 70 years: sums of a few such times cannot overflow. */
static int64_t bounded(uint64_t nanoseconds)
{
    return (int64_t)min_u64(nanoseconds, INT64_MAX / 4);
}

/* How far perf's clock may have strayed from the system's over a span of time. */
static int64_t drift(int64_t span)
{
    return span / 10000;
}

/*
 * The latest wall-clock time at which the recording's clock can have read `time`, where 0 is its
 * start. Its file was written no earlier than its last sample, and its clock counts from a boot no
 * later than the present one. Copying the file weakens the first bound, and rebooting the second.
 */
static int64_t latest_wall_time(const struct recording *recording, uint64_t time)
{
    int64_t when = bounded(time ? time : recording->first_time);
    int64_t span = bounded(recording->last_time) - when;
    span = span > 0 ? span : 0;
    /* Archives round a file's time down to seconds. */
    int64_t rounding = recording->written % SECOND ? CLOCK_TICK : 2 * SECOND;
    int64_t latest = recording->written + rounding - span + drift(span);
    if (!when)
        return latest;
    int64_t boot = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC);
    int64_t by_clock = recording->has_clock && recording->clock_to_wall >= 0
                           ? bounded((uint64_t)recording->clock_to_wall) + when + CLOCK_TICK
                           : boot + when + drift(when) + 2 * SECOND;
    return by_clock < latest ? by_clock : latest;
}

bool is_of_this_boot(const struct recording *recording)
{
    int64_t uptime = clock_now(CLOCK_BOOTTIME);
    return recording->written > clock_now(CLOCK_REALTIME) - uptime &&
           bounded(recording->last_time) < uptime + drift(uptime) + 2 * SECOND;
}

static enum agreement compare_text(const char *recorded, const char *actual)
{
    if (!*recorded)
        return AGREEMENT_UNKNOWN;
    return strcmp(recorded, actual) == 0 ? AGREEMENT_SAME : AGREEMENT_DIFFERENT;
}

static enum agreement compare_host(const struct recording *recording)
{
    struct utsname here = {0};
    uname(&here);
    return compare_text(recording->machine.host, here.nodename);
}

enum agreement compare_kernel(const struct recording *recording)
{
    struct utsname here = {0};
    uname(&here);
    enum agreement host = compare_host(recording);
    enum agreement release = compare_text(recording->machine.release, here.release);
    return release == AGREEMENT_SAME || host == AGREEMENT_DIFFERENT ? host : release;
}

/* A file system gives a reused inode a new generation. Not all of them keep one, or tell it. */
static enum agreement compare_generation(int descriptor, uint64_t recorded)
{
    union {
        long declared;
        uint32_t actual;
    } generation = {0};
    if (!recorded || ioctl(descriptor, FS_IOC_GETVERSION, &generation) != 0)
        return AGREEMENT_UNKNOWN;
    return generation.actual == (uint32_t)recorded ? AGREEMENT_SAME : AGREEMENT_DIFFERENT;
}

bool may_be_of_this_host(const struct recording *recording)
{
    return compare_host(recording) != AGREEMENT_DIFFERENT;
}

static enum agreement compare_inode(const struct image *image, int descriptor,
                                    const struct stat *status)
{
    /* An overlay may put the number of a layer in the upper bits. */
    if (image->identity.inode && (uint32_t)image->identity.inode != (uint32_t)status->st_ino)
        return AGREEMENT_DIFFERENT;
    return compare_generation(descriptor,
                              image_is_injected(image) ? 0 : image->identity.generation);
}

enum cause judge_file(const struct recording *recording, const struct image *image,
                      const char *path, bool *is_touched)
{
    const uint64_t largest_page = 64 << 10;
    const struct identity *identity = &image->identity;
    struct symd_error error;
    struct stat status;
    AUTO_CLOSE int descriptor = file_open_regular(path, &error);
    if (descriptor < 0 && error.status == SYMD_ERROR_NOT_FOUND)
        return CAUSE_NO_ID_MISSING;
    if (!may_be_of_this_host(recording))
        return CAUSE_NO_ID_OTHER_MACHINE;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return CAUSE_UNREADABLE;
    enum agreement inode = compare_inode(image, descriptor, &status);
    if (inode == AGREEMENT_DIFFERENT || image->extent >= (uint64_t)status.st_size + largest_page)
        return CAUSE_NO_ID_CHANGED;

    /* Device numbers come last: they change with reboots, and overlays and btrfs have two. */
    enum agreement kernel = compare_kernel(recording);
    bool is_same_device = identity->inode && identity->device == status.st_dev;
    bool is_proven = inode == AGREEMENT_SAME || kernel == AGREEMENT_SAME ||
                     (kernel == AGREEMENT_UNKNOWN && is_same_device);
    /* Writing in place keeps the inode, and may restore the mtime, but never the ctime. */
    int64_t mapped = image_is_injected(image) ? recording->written + CLOCK_TICK
                                              : latest_wall_time(recording, image->first_time);
    if (nanoseconds_of(status.st_ctim) <= mapped)
        return is_proven ? CAUSE_NONE : CAUSE_NO_ID_OTHER_MACHINE;
    if (is_touched)
        *is_touched = is_proven && identity->inode && nanoseconds_of(status.st_mtim) <= mapped;
    return CAUSE_NO_ID_CHANGED;
}

bool is_mapped_file(const struct recording *recording, const struct image *image, const char *path)
{
    struct stat status;
    AUTO_CLOSE int descriptor = image->identity.inode ? file_open_regular(path, NULL) : -1;
    return descriptor >= 0 && fstat(descriptor, &status) == 0 && may_be_of_this_host(recording) &&
           compare_inode(image, descriptor, &status) != AGREEMENT_DIFFERENT;
}

/* On these, the kernel records the inode of the file behind the one that stat() shows. */
static bool has_borrowed_inodes(const char *path)
{
    struct statfs system;
    return statfs(path, &system) != 0 || system.f_type == OVERLAYFS_SUPER_MAGIC ||
           system.f_type == FUSE_SUPER_MAGIC || system.f_type == V9FS_MAGIC;
}

static int64_t stamped_time(struct statx_timestamp time)
{
    return nanoseconds_of((struct timespec){time.tv_sec, time.tv_nsec});
}

bool was_bystander(const struct recording *recording, const struct image *image, const char *path)
{
    struct statx status;
    if (!image->identity.inode || compare_host(recording) != AGREEMENT_SAME ||
        is_mapped_file(recording, image, path) ||
        statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return false;
    int64_t end = latest_wall_time(recording, recording->last_time);
    int64_t built = stamped_time(status.stx_mtime);
    if (has_borrowed_inodes(path))
        return built > latest_wall_time(recording, image->first_time) && built < end;
    int64_t born =
        stamped_time(status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_ctime);
    return born <= end && born <= recording->written;
}

static void close_listing(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

enum link_evidence judge_links(const char *path, const char *recorded_path, const char *build_id)
{
    struct stat file, link, entry;
    if (stat(path, &file) != 0 || file.st_nlink < 2)
        return LINK_NONE;
    AUTO_FREE char *cache = perf_cache_folder();
    AUTO_FREE char *place = cache ? string_format("%s%s", cache, recorded_path) : NULL;
    CLEANUP(close_listing) DIR *builds = place ? opendir(place) : NULL;
    enum link_evidence evidence = LINK_BY_OTHERS;
    for (const struct dirent *build; builds && (build = readdir(builds));) {
        AUTO_FREE char *name = string_format("%s/elf", build->d_name);
        if (!name || fstatat(dirfd(builds), name, &link, 0) != 0 || link.st_ino != file.st_ino)
            continue;
        /* It was another build when perf linked it, and so has been written over. */
        if (!build_id || !starts_with(build_id, build->d_name))
            return LINK_NONE;
        if (fstatat(dirfd(builds), build->d_name, &entry, 0) == 0 &&
            nanoseconds_of(file.st_ctim) <= nanoseconds_of(entry.st_mtim) + CLOCK_TICK)
            evidence = LINK_BY_PERF;
    }
    return evidence;
}

bool has_build_id(const char *path, const struct build_id *recorded)
{
    AUTO_ELF struct elf_file *file = recorded->size ? elf_file_open(path, NULL) : NULL;
    return file && is_recorded_build_id(recorded, &file->build_id);
}

enum cause judge_jit_file(const struct recording *recording, const char *path, uint64_t time)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return CAUSE_JIT_NO_MAP;
    if (compare_host(recording) == AGREEMENT_DIFFERENT)
        return CAUSE_JIT_OTHER_PROCESS;
    /* Anyone can write to /tmp. */
    if (geteuid() != 0 && status.stx_uid != 0 && status.stx_uid != geteuid())
        return CAUSE_JIT_OTHER_PROCESS;

    /* Some runtimes write their map only when asked, which is soon after the recording. */
    const int64_t grace = 300 * SECOND;
    int64_t changed = stamped_time(status.stx_mtime);
    int64_t created = stamped_time(status.stx_btime);
    if ((status.stx_mask & STATX_BTIME) &&
        created > latest_wall_time(recording, recording->last_time) + grace)
        return CAUSE_JIT_OTHER_PROCESS;
    /* Code that was mapped during the recording cannot be in a map that was finished before. */
    int64_t uncertainty = 5 * SECOND + 2 * drift(bounded(time));
    if (time && changed < latest_wall_time(recording, time) - uncertainty)
        return CAUSE_JIT_OTHER_PROCESS;
    return CAUSE_NONE;
}

bool is_recorded_build_id(const struct build_id *recorded, const struct build_id *actual)
{
    const size_t longest_recorded = 20;
    if (recorded->size == longest_recorded && actual->size > recorded->size)
        return memcmp(recorded->bytes, actual->bytes, recorded->size) == 0;
    return build_id_equal(recorded, actual);
}

static struct bytes note_part(struct cursor *notes, uint32_t size)
{
    struct bytes part = cursor_bytes(notes, size);
    cursor_skip(notes, -size % 4);
    return part;
}

struct build_id running_kernel_build_id(void)
{
    uint8_t buffer[4096];
    AUTO_CLOSE int descriptor = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
    ptrdiff_t size = descriptor < 0 ? 0 : file_read_some(descriptor, buffer, sizeof buffer);
    struct cursor notes =
        cursor_at((struct bytes){buffer, size > 0 ? (size_t)size : 0}, 0, HOST_IS_BIG_ENDIAN);
    while (cursor_left(&notes)) {
        uint32_t name_size = cursor_u32(&notes);
        uint32_t content_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        struct bytes name = note_part(&notes, name_size);
        struct bytes content = note_part(&notes, content_size);
        if (type == NT_GNU_BUILD_ID && name.size == 4 && memcmp(name.data, "GNU", 4) == 0)
            return build_id_from_bytes(content);
    }
    return (struct build_id){0};
}

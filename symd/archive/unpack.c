#include "symd/archive/unpack.h"

#include "symd/archive/gzip.h"
#include "symd/archive/packing.h"
#include "symd/base/file.h"
#include "symd/base/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#define FUNCTIONS(X)                              \
    X(archive_read_new)                           \
    X(archive_read_free)                          \
    X(archive_read_open)                          \
    X(archive_read_next_header)                   \
    X(archive_read_data)                          \
    X(archive_read_support_filter_bzip2)          \
    X(archive_read_support_filter_xz)             \
    X(archive_read_support_filter_zstd)           \
    X(archive_read_support_filter_lz4)            \
    X(archive_read_support_filter_rpm)            \
    X(archive_read_support_format_raw)            \
    X(archive_read_support_format_empty)          \
    X(archive_read_support_format_tar)            \
    X(archive_read_support_format_zip_streamable) \
    X(archive_read_support_format_cpio)           \
    X(archive_read_support_format_ar)             \
    X(archive_error_string)                       \
    X(archive_entry_pathname)                     \
    X(archive_entry_filetype)                     \
    X(archive_entry_is_encrypted)                 \
    X(archive_entry_size)

/* libarchive reading one layer. Each layer has its own, so that we can read each to its end. */
struct reader {
    struct {
        FUNCTIONS(LIBRARY_FIELD)
    } call;
    struct archive *archive;
    locale_t utf8;
    struct symd_member *input;
    uint8_t block[MEMBER_BLOCK_SIZE];
};

static bool unpack_member(struct unpacking *unpacking, struct symd_member *member, unsigned depth,
                          struct symd_error *error);

static la_ssize_t feed_reader(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct reader *reader = context;
    *block = reader->block;
    /* A failure is passed on as the end, so that libarchive uses up what it already has. */
    ptrdiff_t count = symd_member_read(reader->input, reader->block, sizeof reader->block, NULL);
    return count < 0 ? 0 : count;
}

static void enable_packing(struct reader *reader, enum packing packing)
{
    int (*const enable[])(struct archive *) = {
        [PACKING_BZIP2] = reader->call.archive_read_support_filter_bzip2,
        [PACKING_XZ] = reader->call.archive_read_support_filter_xz,
        [PACKING_ZSTD] = reader->call.archive_read_support_filter_zstd,
        [PACKING_LZ4] = reader->call.archive_read_support_filter_lz4,
        [PACKING_RPM] = reader->call.archive_read_support_filter_rpm,
        [PACKING_TAR] = reader->call.archive_read_support_format_tar,
        [PACKING_ZIP] = reader->call.archive_read_support_format_zip_streamable,
        [PACKING_CPIO] = reader->call.archive_read_support_format_cpio,
        [PACKING_DEB] = reader->call.archive_read_support_format_ar,
    };
    enable[packing](reader->archive);
    if (!packing_has_members(packing)) {
        reader->call.archive_read_support_format_raw(reader->archive);
        reader->call.archive_read_support_format_empty(reader->archive);
    }
}

static void reader_free(struct reader **pointer)
{
    struct reader *reader = *pointer;
    if (reader && reader->archive)
        reader->call.archive_read_free(reader->archive);
    if (reader && reader->utf8)
        freelocale(reader->utf8);
    free(reader);
}

static void blame_reader(struct symd_member *member, const struct reader *reader)
{
    const char *cause = reader->call.archive_error_string(reader->archive);
    member_fail_damaged(member, cause ? cause : "it ends too early");
    /* As from 'zstd --long=31', or the zip of Windows on large files. Copying again cannot help. */
    if (cause && (strstr(cause, "too much memory") || strstr(cause, "Unsupported ZIP compression")))
        error_set(&member->error, SYMD_ERROR_FORMAT,
                  "%s: is compressed in a way that libarchive cannot read (%s); unpack it first",
                  member->parent->name, cause);
    member->checksum_failed = cause && (strstr(cause, "checksum") || strstr(cause, "CRC"));
}

static ptrdiff_t fill_from_reader(struct symd_member *member, void *buffer, size_t size)
{
    struct reader *reader = member->source;
    la_ssize_t count = reader->call.archive_read_data(reader->archive, buffer, size);
    if (count < 0)
        blame_reader(member, reader);
    return count < 0 ? -1 : count;
}

static int next_header(struct reader *reader, struct archive_entry **entry)
{
    /* libarchive drops a name that the thread's locale cannot spell. */
    locale_t before = uselocale(reader->utf8);
    int status = reader->call.archive_read_next_header(reader->archive, entry);
    uselocale(before);
    return status == ARCHIVE_WARN ? ARCHIVE_OK : status;
}

static struct symd_member child_of(struct unpacking *unpacking, struct symd_member *parent,
                                   unsigned depth)
{
    return (struct symd_member){.name = parent->name,
                                .path = parent->path,
                                .parent = parent,
                                .total = &unpacking->totals[depth + 1],
                                .limit = unpacking->limit,
                                .limit_advice = unpacking->limit_advice};
}

static bool unpack_entry(struct unpacking *unpacking, struct reader *reader, enum packing packing,
                         struct archive_entry *entry, unsigned depth, struct symd_error *error)
{
    struct symd_member child = child_of(unpacking, reader->input, depth);
    child.fill = fill_from_reader;
    child.source = reader;
    AUTO_FREE char *name = NULL;
    if (packing_has_members(packing)) {
        const char *path = reader->call.archive_entry_pathname(entry);
        child.path = path ? path : "?";
        child.name = name = string_format("%s(%s)", reader->input->name, child.path);
        if (!name)
            return fail_memory(error);
    }
    if (reader->call.archive_entry_is_encrypted(entry))
        return fail(error, SYMD_ERROR_FORMAT, "%s: is encrypted; unpack the archive first",
                    child.name);
    child.size = (uint64_t)reader->call.archive_entry_size(entry);
    if (!member_fits(&child, child.size))
        return fail(error, child.error.status, "%s", child.error.message);
    return unpack_member(unpacking, &child, depth + 1, error);
}

static bool unpack_with_libarchive(struct unpacking *unpacking, struct symd_member *member,
                                   enum packing packing, unsigned depth, struct symd_error *error)
{
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    CLEANUP(reader_free) struct reader *reader = calloc(1, sizeof *reader);
    struct symd_error cause;
    if (!reader)
        return fail_memory(error);
    if (!library_load(LIBRARY_ARCHIVE, names, &reader->call, &cause))
        return fail(error, cause.status, "%s: cannot be unpacked: %s", member->name, cause.message);
    reader->input = member;
    reader->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    reader->archive = reader->call.archive_read_new();
    if (!reader->archive)
        return fail_memory(error);
    enable_packing(reader, packing);

    int status = reader->call.archive_read_open(reader->archive, reader, NULL, feed_reader, NULL);
    struct archive_entry *entry;
    while (status == ARCHIVE_OK && (status = next_header(reader, &entry)) == ARCHIVE_OK)
        if (reader->call.archive_entry_filetype(entry) == AE_IFREG &&
            !unpack_entry(unpacking, reader, packing, entry, depth, error))
            return false;
    if (status == ARCHIVE_EOF)
        return true;
    struct symd_member rest = child_of(unpacking, member, depth);
    blame_reader(&rest, reader);
    return fail(error, rest.error.status, "%s", rest.error.message);
}

static bool unpack_gzip(struct unpacking *unpacking, struct symd_member *member, unsigned depth,
                        struct symd_error *error)
{
    struct symd_member child = child_of(unpacking, member, depth);
    child.fill = gzip_fill;
    child.source = gzip_new();
    bool unpacked =
        child.source ? unpack_member(unpacking, &child, depth + 1, error) : fail_memory(error);
    gzip_free(child.source);
    return unpacked;
}

static bool unpack_member(struct unpacking *unpacking, struct symd_member *member, unsigned depth,
                          struct symd_error *error)
{
    size_t visited_before = unpacking->visited;
    member_begin(member);
    enum packing packing = packing_of(member_start(member));
    bool unpacked;
    if (packing == PACKING_NONE) {
        unpacked = (member->start_size == 0 && member->error.status != SYMD_OK) ||
                   unpacking->visit(unpacking->context, member, error);
        unpacking->trusted = ++unpacking->visited;
    } else if (depth == UNPACK_DEEPEST) {
        return fail(error, SYMD_ERROR_LIMIT, "%s: is packed more than %d layers deep; unpack it",
                    member->name, UNPACK_DEEPEST);
    } else if (packing == PACKING_GZIP) {
        unpacked = unpack_gzip(unpacking, member, depth, error);
    } else {
        unpacked = unpack_with_libarchive(unpacking, member, packing, depth, error);
    }
    /* The input itself has no checksum to reach, and might never end. */
    if (unpacked && (depth > 0 || member->error.status != SYMD_OK))
        unpacked = member_drain(member, error);
    if (member->checksum_failed)
        unpacking->trusted = visited_before;
    return unpacked;
}

static ptrdiff_t fill_from_descriptor(struct symd_member *member, void *buffer, size_t size)
{
    ptrdiff_t count = file_read_some(*(const int *)member->source, buffer, size);
    if (count < 0)
        error_set_from_errno(&member->error, "read", member->name);
    return count;
}

bool unpack(struct unpacking *unpacking, const char *name, int descriptor, struct symd_error *error)
{
    struct symd_member input = {.name = name,
                                .path = name,
                                .size = file_stamp_of_descriptor(descriptor).size,
                                .fill = fill_from_descriptor,
                                .source = &descriptor,
                                .total = &unpacking->totals[0],
                                .limit = UINT64_MAX};
    return unpack_member(unpacking, &input, 0, error);
}

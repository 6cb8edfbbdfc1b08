#include "symd/cli/symbolize/input.h"

#include "symd/archive/packing.h"
#include "symd/archive/unpack.h"
#include "symd/base/scratch.h"

#include "symd/formats/core/core_file.h"
#include "symd/formats/heap/dump.h"
#include "symd/formats/pprof/tables.h"
#include <unistd.h>

static bool is_program(struct bytes start)
{
    return bytes_start_with(start, ELFMAG);
}

static bool refuse_program(struct symbolize_job *job, const char *name, struct bytes contents,
                           struct symd_error *error)
{
    (void)job, (void)contents;
    return fail(error, SYMD_ERROR_ARGUMENT,
                "%s: is a program; name it with -e, and give the log as the input", name);
}

static bool is_recording(struct bytes start)
{
    return bytes_start_with(start, "PERFILE2");
}

static bool refuse_recording(struct symbolize_job *job, const char *name, struct bytes contents,
                             struct symd_error *error)
{
    (void)job, (void)contents;
    return fail(error, SYMD_ERROR_ARGUMENT, "%s: is a perf recording; 'symd perf' reads those",
                name);
}

static bool refuse_dump(struct symbolize_job *job, const char *name, struct bytes contents,
                        struct symd_error *error)
{
    (void)job, (void)contents;
    return fail(error, SYMD_ERROR_ARGUMENT,
                "%s: is a profile from jemalloc or gperftools; 'symd report' shows it, and with "
                "'-o out.pb.gz' writes it with names for pprof",
                name);
}

static bool is_wide_text(struct bytes start)
{
    return bytes_start_with(start, "\xff\xfe") || bytes_start_with(start, "\xfe\xff") ||
           (start.size >= 4 && !start.data[1] != !start.data[0] &&
            !start.data[1] == !start.data[3] && !start.data[0] == !start.data[2]);
}

static bool refuse_wide_text(struct symbolize_job *job, const char *name, struct bytes contents,
                             struct symd_error *error)
{
    (void)job, (void)contents;
    return fail(error, SYMD_ERROR_FORMAT,
                "%s: is in UTF-16 or UTF-32; convert it, as with 'iconv -f UTF-16 -t UTF-8'", name);
}

/* The first that matches is taken, and whatever none does is text. */
static const struct input_kind {
    bool (*matches)(struct bytes start); /* the first 512 bytes, or fewer */
    /* `contents` is the whole input, unpacked and mapped. It writes to the job's sink. */
    bool (*symbolize)(struct symbolize_job *job, const char *name, struct bytes contents,
                      struct symd_error *error);
    bool takes_part; /* of a compressed file that is cut short */
} kinds[] = {
    {is_core_file, symbolize_core, .takes_part = true},
    {is_program, .symbolize = refuse_program},
    {is_recording, .symbolize = refuse_recording},
    {is_dump, .symbolize = refuse_dump},
    {is_pprof, .symbolize = symbolize_pprof},
    {is_wide_text, .symbolize = refuse_wide_text},
};

static const struct input_kind *kind_of(struct bytes start)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].matches(start))
            return &kinds[i];
    return NULL;
}

/* Copies the rest of a stream to an empty scratch file, and rewinds that. */
static bool copy_to_scratch(int scratch, struct symd_member *member, bool takes_part,
                            struct symd_error *error)
{
    uint8_t block[MEMBER_BLOCK_SIZE];
    ptrdiff_t count;
    while ((count = symd_member_read(member, block, sizeof block, error)) > 0)
        if (!file_write_sparsely(scratch, block, (size_t)count))
            return scratch_file_fail(error);
    if (count < 0 && !(takes_part && member->error.status == SYMD_ERROR_DAMAGED))
        return false;
    return (ftruncate(scratch, lseek(scratch, 0, SEEK_CUR)) == 0 &&
            lseek(scratch, 0, SEEK_SET) == 0) ||
           scratch_file_fail(error);
}

static bool symbolize_whole(struct symbolize_job *job, const struct input_kind *kind,
                            const char *name, int descriptor, struct symd_error *error)
{
    CLEANUP(file_unmap) struct bytes contents = {0};
    return file_map_descriptor(descriptor, name, &contents, error) &&
           kind->symbolize(job, name, contents, error);
}

static bool symbolize_member(void *context, struct symd_member *member, struct symd_error *error)
{
    const struct input_kind *kind = kind_of(member_start(member));
    if (!kind)
        return symbolize_text(context, member, -1, error);
    struct symbolize_job *job = context;
    AUTO_CLOSE int copy = scratch_file_open(error);
    if (copy < 0 || !copy_to_scratch(copy, member, kind->takes_part, error) ||
        !symbolize_whole(job, kind, member->name, copy, error))
        return false;
    job->has_used_part = member->error.status && !member->checksum_failed;
    return true;
}

static ptrdiff_t fill_from_descriptor(struct symd_member *member, void *buffer, size_t size)
{
    ptrdiff_t count = file_read_some(*(const int *)member->source, buffer, size);
    if (count < 0)
        error_set_from_errno(&member->error, "read", member->name);
    return count;
}

/* As member_begin(), but a live log may have no more than a line to give. */
static void read_start(struct symd_member *member)
{
    for (ptrdiff_t count = 1; count > 0 && member->start_size < sizeof member->start;) {
        count = member->fill(member, member->start + member->start_size,
                             sizeof member->start - member->start_size);
        member->start_size += count > 0 ? (size_t)count : 0;
        member->has_ended = count == 0;
        if (member->start_size > 1 && memchr(member->start + 1, '\n', member->start_size - 1))
            return;
    }
}

bool symbolize_input(struct symbolize_job *job, const char *name, int descriptor,
                     struct symd_error *error)
{
    bool is_file = lseek(descriptor, 0, SEEK_CUR) == 0 && file_stamp_of_descriptor(descriptor).size;
    uint64_t total = 0;
    struct symd_member input = {.name = name,
                                .fill = fill_from_descriptor,
                                .source = &descriptor,
                                .total = &total,
                                .limit = UINT64_MAX};
    read_start(&input);
    bool is_packed = packing_of(member_start(&input)) != PACKING_NONE;
    const struct input_kind *kind = is_packed ? NULL : kind_of(member_start(&input));
    if (!is_packed && !kind)
        return symbolize_text(job, &input, is_file ? -1 : descriptor, error);

    is_file = is_file && lseek(descriptor, 0, SEEK_SET) == 0;
    AUTO_CLOSE int copy = is_file ? -1 : scratch_file_open(error);
    if (!is_file && (copy < 0 || !copy_to_scratch(copy, &input, false, error)))
        return false;
    int whole = is_file ? descriptor : copy;
    struct unpacking unpacking = {
        .visit = symbolize_member, .context = job, .limit = SYMD_DEFAULT_MAX_UNPACKED};
    return is_packed ? unpack(&unpacking, name, whole, error) || job->has_used_part
                     : symbolize_whole(job, kind, name, whole, error);
}

#include "symd/perf/unpacker.h"

#include "symd/archive/member.h"
#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/import/receipt.h"
#include "symd/perf/observer.h"
#include "symd/perf/pack.h"
#include "symd/perf/symbol_list.h"

#include <symd/cache.h>

enum {
    COPY_SIZE = 256 << 10
};

/* A member that was copied to a scratch file, since a recording's last part is needed first. */
struct copy {
    char *name;
    int descriptor; /* -1 once a source has taken it */
    bool is_header;
    bool is_cut;
};

struct unpacker {
    struct session *session;
    const char *path;
    int64_t written;
    bool wants_recordings;
    VECTOR(struct copy) copies;
    size_t first_pack; /* of the session's, that came out of this input */
    size_t useful_count;
    size_t other_file_count;
    struct receipt receipt;
    struct symd_error fatal; /* ours, as opposed to the archive's */
};

static void unpacker_free(struct unpacker *unpacker)
{
    vector_each(copy, &unpacker->copies) {
        free(copy->name);
        close_descriptor(&copy->descriptor);
    }
    vector_free(&unpacker->copies);
    receipt_free(&unpacker->receipt);
}

/* The file's own name within a member's: "a.zip(run/data.0)" ends with "data.0)". */
static const char *own_name(const char *name)
{
    const char *base = path_base_name(name);
    const char *bracket = strrchr(base, '(');
    return bracket ? bracket + 1 : base;
}

/* If a name is PREFIX, a number and SUFFIX, what follows that. Otherwise NULL. */
static const char *after_numbered(const char *name, const char *prefix, const char *suffix)
{
    if (!starts_with(name, prefix))
        return NULL;
    name += strlen(prefix);
    size_t digits = strspn(name, "0123456789");
    return digits && starts_with(name + digits, suffix) ? name + digits + strlen(suffix) : NULL;
}

static bool is_thread_file(const char *name)
{
    const char *rest = after_numbered(own_name(name), "data.", "");
    return rest && *rest == ')';
}

static bool copy_member(struct unpacker *unpacker, struct symd_member *member, bool is_header,
                        struct symd_error *error)
{
    AUTO_FREE char *buffer = allocate_zeroed(COPY_SIZE, 1);
    if (!buffer || !vector_push(&unpacker->copies, {.descriptor = -1, .is_header = is_header}))
        return fail_memory(&unpacker->fatal);
    struct copy *copy = vector_last(&unpacker->copies);
    if (!(copy->name = strdup(symd_member_name(member))))
        return fail_memory(&unpacker->fatal);
    if ((copy->descriptor = scratch_file_open(&unpacker->fatal)) < 0)
        return false;
    unpacker->useful_count += is_header;
    ptrdiff_t count;
    for (uint64_t done = 0; (count = symd_member_read(member, buffer, COPY_SIZE, error)) > 0;) {
        if (!file_write_all(copy->descriptor, buffer, (size_t)count))
            return scratch_file_fail(&unpacker->fatal);
        unpacker->session->options.progress("unpacking", done += (size_t)count, 0);
    }
    copy->is_cut = count < 0;
    return count == 0;
}

static bool keep_map(struct unpacker *unpacker, struct symd_member *member, int name_length,
                     struct symd_error *error)
{
    const char *name = symd_member_name(member);
    if (!symbol_text_fits(member->size, name, &unpacker->fatal))
        return false;
    if (!vector_push(&unpacker->session->maps, {0}))
        return fail_memory(&unpacker->fatal);
    struct given_map *map = vector_last(&unpacker->session->maps);
    if (!(map->name = strndup(own_name(name), (size_t)name_length)))
        return fail_memory(&unpacker->fatal);
    unpacker->useful_count++;
    for (ptrdiff_t count = 1; count > 0; map->contents.length += (size_t)count) {
        char *room = symbol_text_reserve(&map->contents, COPY_SIZE, name, &unpacker->fatal);
        if (!room || (count = symd_member_read(member, room, COPY_SIZE, error)) < 0)
            return false;
    }
    if (map->contents.length && memchr(map->contents.data, 0, min_u64(map->contents.length, 16)))
        return fail(&unpacker->fatal, SYMD_ERROR_FORMAT,
                    "%s: is not plain text; if it is UTF-16, save it as UTF-8", name);
    return true;
}

/* True if the member was a pack's, in which case any failure is fatal. */
static bool take_for_pack(struct unpacker *unpacker, struct symd_member *member, struct bytes start)
{
    struct session *session = unpacker->session;
    struct pack *pack =
        session->packs.count > unpacker->first_pack ? *vector_last(&session->packs) : NULL;
    struct pack_file *file = pack ? pack_file_of(pack, member) : NULL;
    if (!file && !is_manifest(start))
        return false;
    if (!unpacker->receipt.holds)
        unpacker->receipt.other_files = unpacker->other_file_count;
    unpacker->useful_count++;
    if (file)
        pack_take_file(pack, file, member, &unpacker->fatal);
    else if (unpacker->wants_recordings)
        pack_begin(session, member, &unpacker->fatal);
    return true;
}

static bool take_member(struct unpacker *unpacker, struct symd_member *member,
                        struct symd_error *error)
{
    const char *name = symd_member_name(member);
    struct bytes start;
    start.data = symd_member_start(member, &start.size);
    if (take_for_pack(unpacker, member, start))
        return !unpacker->fatal.status;
    struct input_files source = {.name = name, .member = member, .written = unpacker->written};
    source.form = recording_form(start, &source.big_endian);

    const char *after_map = after_numbered(own_name(name), "perf-", ".map");
    if (source.form == FORM_NONE && !after_map && !is_thread_file(name))
        return true;
    if (!unpacker->receipt.holds)
        unpacker->receipt.other_files = unpacker->other_file_count;
    if (source.form == FORM_NONE && after_map)
        return keep_map(unpacker, member, (int)(after_map - own_name(name)), error);
    if (!unpacker->wants_recordings)
        return true;
    if (source.form == FORM_PIPE && !observes_recordings(unpacker->session)) {
        unpacker->useful_count++;
        return read_recording(unpacker->session, &source, &unpacker->fatal);
    }
    return copy_member(unpacker, member, source.form != FORM_NONE, error);
}

/* Whether all that is left of the archive is in the cache already. */
static bool is_rest_known(const struct unpacker *unpacker)
{
    return unpacker->receipt.holds && unpacker->other_file_count >= unpacker->receipt.other_files;
}

static bool on_other_file(void *context, struct symd_member *member, struct symd_error *error)
{
    struct unpacker *unpacker = context;
    unpacker->other_file_count++;
    bool goes_on = take_member(unpacker, member, error) && !is_rest_known(unpacker);
    if (unpacker->fatal.status)
        *error = unpacker->fatal;
    return goes_on;
}

static void on_added(void *context, const struct symd_cache_addition *addition)
{
    struct unpacker *unpacker = context;
    unpacker->useful_count++;
    receipt_add_build(&unpacker->receipt, addition->build_id);
}

static void on_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    const struct unpacker *unpacker = context;
    unpacker->session->options.progress(stage, done, total);
}

static bool take_copy(struct input_files *source, struct copy *copy, struct symd_error *error)
{
    int descriptor = copy->descriptor;
    copy->descriptor = -1;
    source->is_cut |= copy->is_cut;
    return source_add_file(source, descriptor, error);
}

static bool read_copy(struct unpacker *unpacker, struct copy *header, struct symd_error *error)
{
    AUTO_SOURCE struct input_files source = {.name = header->name};
    if (!take_copy(&source, header, error))
        return false;
    size_t folder_length = (size_t)(own_name(header->name) - header->name);
    vector_each(copy, &unpacker->copies) {
        bool is_beside = own_name(copy->name) == copy->name + folder_length &&
                         strncmp(copy->name, header->name, folder_length) == 0;
        if (!copy->is_header && is_beside && starts_with(own_name(header->name), "data)") &&
            copy->descriptor >= 0 && !take_copy(&source, copy, error))
            return false;
    }
    source.written = unpacker->written;
    return read_recording(unpacker->session, &source, error);
}

static bool unpack_input(struct unpacker *unpacker, struct symd_error *error)
{
    struct symd_cache_add_options options = {
        .size = sizeof options,
        .other_file = on_other_file,
        .added = on_added,
        .progress = on_progress,
        .context = unpacker,
    };
    struct symd_symbolizer *symbolizer = unpacker->session->options.symbolizer;
    unpacker->first_pack = unpacker->session->packs.count;
    if (strcmp(unpacker->path, "-") != 0)
        unpacker->receipt = receipt_find(symbolizer, unpacker->path);
    if (is_rest_known(unpacker))
        return true;
    bool is_whole = symd_cache_add(symbolizer, &unpacker->path, 1, &options, error);
    if (is_whole && !unpacker->receipt.holds)
        receipt_write(&unpacker->receipt);
    is_whole |= is_rest_known(unpacker);
    if (unpacker->fatal.status)
        *error = unpacker->fatal;
    if (unpacker->fatal.status || (!is_whole && !unpacker->useful_count))
        return false;
    if (!is_whole)
        session_warn(unpacker->session, "%s", error->message);
    if (!unpacker->useful_count)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: is not a recording from 'perf record', and holds neither one nor symbols",
                    strcmp(unpacker->path, "-") == 0 ? "standard input" : unpacker->path);
    struct session *session = unpacker->session;
    for (size_t i = unpacker->first_pack; i < session->packs.count; i++)
        if (!pack_read_recordings(session, session->packs.items[i], error))
            return false;
    vector_each(copy, &unpacker->copies)
        if (copy->is_header && !read_copy(unpacker, copy, error))
            return false;
    return true;
}

bool read_packed(struct session *session, const char *path, int64_t written,
                 struct symd_error *error)
{
    CLEANUP(unpacker_free)
    struct unpacker unpacker = {session, path, written, .wants_recordings = true};
    return unpack_input(&unpacker, error);
}

bool import_symbols(struct session *session, const char *path, struct symd_error *error)
{
    CLEANUP(unpacker_free) struct unpacker unpacker = {.session = session, .path = path};
    return unpack_input(&unpacker, error);
}

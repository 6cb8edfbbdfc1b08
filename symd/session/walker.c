#include "symd/session/walker.h"

#include "cache/inventory.h"
#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/core/symbolizer.h"
#include "symd/import/haul.h"
#include "symd/import/receipt.h"
#include "symd/resolve/symbol_list.h"
#include "symd/session/readers.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

enum {
    COPY_SIZE = 256 << 10
};

/* A member that was copied to a scratch file, since a recording's last part is needed first. */
struct copy {
    char *name;
    int descriptor; /* -1 once it is being read */
    bool is_header;
    bool is_cut;
};

struct walker {
    struct session *session;
    const char *path;
    int64_t written;
    bool wants_profiles;
    VECTOR(struct copy) copies;
    size_t first_pack; /* of the session's, that came out of this input */
    size_t useful_count;
    size_t other_file_count;
    struct unpacking unpacking;
    struct haul haul;
    struct receipt receipt;
    struct symd_error fatal; /* ours, as opposed to the archive's */
};

static void walker_free(struct walker *walker)
{
    vector_each(copy, &walker->copies) {
        free(copy->name);
        close_descriptor(&copy->descriptor);
    }
    vector_free(&walker->copies);
    haul_free(&walker->haul);
    receipt_free(&walker->receipt);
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

static bool copy_member(struct walker *walker, struct symd_member *member, bool is_header,
                        struct symd_error *error)
{
    AUTO_FREE char *buffer = allocate_zeroed(COPY_SIZE, 1);
    if (!buffer || !vector_push(&walker->copies, {.descriptor = -1, .is_header = is_header}))
        return fail_memory(&walker->fatal);
    struct copy *copy = vector_last(&walker->copies);
    if (!(copy->name = strdup(symd_member_name(member))))
        return fail_memory(&walker->fatal);
    if ((copy->descriptor = scratch_file_open(&walker->fatal)) < 0)
        return false;
    walker->useful_count += is_header;
    ptrdiff_t count;
    for (uint64_t done = 0; (count = symd_member_read(member, buffer, COPY_SIZE, error)) > 0;) {
        if (!file_write_all(copy->descriptor, buffer, (size_t)count))
            return scratch_file_fail(&walker->fatal);
        walker->session->load.progress("unpacking", done += (size_t)count, 0);
    }
    copy->is_cut = count < 0;
    return count == 0;
}

static const char *after_map_name(const struct symd_member *member)
{
    return after_numbered(own_name(member->name), "perf-", ".map");
}

static bool wants_map(const struct walker *walker, const struct symd_member *member)
{
    (void)walker;
    return after_map_name(member) != NULL;
}

/* A place among the named inputs; NO_ID for a file that was found, or that came with a profile. */
static uint32_t note_named(struct walker *walker, const struct symd_member *member)
{
    if (!walker->wants_profiles || walker->copies.count)
        return NO_ID;
    uint32_t place = named_inputs_add(&walker->session->resolver.named, member->name, NULL);
    walker->session->profile.failed |= place == NO_ID;
    return place;
}

static bool read_whole(struct walker *walker, struct symd_member *member, struct text *contents,
                       struct symd_error *error)
{
    if (!symbol_text_fits(member->size, member->name, &walker->fatal))
        return false;
    walker->useful_count++;
    for (ptrdiff_t count = 1; count > 0; contents->length += (size_t)count) {
        char *room = symbol_text_reserve(contents, COPY_SIZE, member->name, &walker->fatal);
        if (!room || (count = symd_member_read(member, room, COPY_SIZE, error)) < 0)
            return false;
    }
    return true;
}

static bool take_map(struct walker *walker, struct symd_member *member, struct symd_error *error)
{
    const char *name = own_name(member->name);
    if (!vector_push(&walker->session->maps, {.named = note_named(walker, member)}))
        return fail_memory(&walker->fatal);
    struct given_map *map = vector_last(&walker->session->maps);
    struct text *contents = &map->list.text;
    if (!(map->name = strndup(name, (size_t)(after_map_name(member) - name))))
        return fail_memory(&walker->fatal);
    if (!read_whole(walker, member, contents, error))
        return false;
    if (contents->length && memchr(contents->data, 0, min_u64(contents->length, 16)))
        return fail(&walker->fatal, SYMD_ERROR_FORMAT,
                    "%s: is not plain text; if it is UTF-16, save it as UTF-8", member->name);
    return true;
}

static bool wants_jitdump(const struct walker *walker, const struct symd_member *member)
{
    (void)walker;
    return starts_like_jitdump(member_start(member));
}

static bool take_jitdump(struct walker *walker, struct symd_member *member,
                         struct symd_error *error)
{
    AUTO_TEXT struct text contents = {0};
    const char *rest = after_numbered(own_name(member->name), "jit-", ".dump");
    const char *start = own_name(member->name);
    AUTO_FREE char *name = strndup(start, rest ? (size_t)(rest - start) : strcspn(start, ")"));
    return read_whole(walker, member, &contents, error) &&
           ((name && jitdumps_add(&walker->session->jitdumps, name, &contents,
                                  note_named(walker, member), 0)) ||
            fail_memory(&walker->fatal));
}

/* 'perf record --kcore' saves the kernel's symbols in the folder of its recording. */
static bool wants_kallsyms(const struct walker *walker, const struct symd_member *member)
{
    return walker->wants_profiles && fnmatch("*" KCORE_LIST, member->path, 0) == 0;
}

static bool take_kallsyms(struct walker *walker, struct symd_member *member,
                          struct symd_error *error)
{
    return copy_member(walker, member, false, error);
}

static struct pack *current_pack(const struct walker *walker)
{
    const pack_list *packs = &walker->session->packs;
    return packs->count > walker->first_pack ? *vector_last(packs) : NULL;
}

static bool wants_for_pack(const struct walker *walker, const struct symd_member *member)
{
    const struct pack *pack = current_pack(walker);
    return (pack && pack_file_of(pack, member)) || is_manifest(member_start(member));
}

/* Any failure here is fatal, since part of a pack would give other names than its maker got. */
static bool take_for_pack(struct walker *walker, struct symd_member *member,
                          struct symd_error *error)
{
    (void)error;
    struct pack *pack = current_pack(walker);
    struct pack_file *file = pack ? pack_file_of(pack, member) : NULL;
    walker->useful_count++;
    if (file)
        return pack_take_file(pack, file, member, &walker->fatal);
    if (!walker->wants_profiles)
        return true;
    pack = pack_begin(member, &walker->fatal);
    if (pack && !vector_push(&walker->session->packs, pack)) {
        pack_free(pack);
        return fail_memory(&walker->fatal);
    }
    return pack != NULL;
}

static bool wants_profile(const struct walker *walker, const struct symd_member *member)
{
    (void)walker;
    return format_of(member_start(member)) || is_thread_file(member->name);
}

static bool take_profile(struct walker *walker, struct symd_member *member,
                         struct symd_error *error)
{
    const struct input_format *format = format_of(member_start(member));
    if (!walker->wants_profiles)
        return true;
    if (!format || !format->is_stream || !format->is_stream(member_start(member)) ||
        walker->session->options.resolver.observer.recording)
        return copy_member(walker, member, format != NULL, error);
    walker->useful_count++;
    struct input_files files = {.name = member->name, .member = member, .written = walker->written};
    return read_profile(walker->session, &files, &walker->fatal);
}

/* Each member that is not for the cache goes to the first of these that wants it. */
static const struct receiver {
    bool (*wants)(const struct walker *walker, const struct symd_member *member);
    /* False ends the walk: with `error` for a fault of the input, or else with `fatal`. */
    bool (*take)(struct walker *walker, struct symd_member *member, struct symd_error *error);
} receivers[] = {
    {wants_for_pack, take_for_pack}, {wants_jitdump, take_jitdump}, {wants_kallsyms, take_kallsyms},
    {wants_profile, take_profile},   {wants_map, take_map},
};

/* Whether all that is left of the archive is in the cache already. */
static bool is_rest_known(const struct walker *walker)
{
    return walker->receipt.holds && walker->other_file_count >= walker->receipt.other_files;
}

static bool visit(void *context, struct symd_member *member, struct symd_error *error)
{
    struct walker *walker = context;
    reading_advance(&walker->haul.reading, walker->unpacking.totals[0]);
    if (reading_wants(member))
        return reading_take_member(&walker->haul.reading, member, error);

    walker->haul.input.usable++; /* so the cache does not complain of finding nothing */
    walker->other_file_count++;
    const struct receiver *receiver = receivers;
    while (receiver < receivers + COUNT_OF(receivers) && !receiver->wants(walker, member))
        receiver++;
    bool is_wanted = receiver < receivers + COUNT_OF(receivers);
    if (is_wanted && !walker->receipt.holds)
        walker->receipt.other_files = walker->other_file_count;
    bool goes_on = (!is_wanted || receiver->take(walker, member, error)) && !is_rest_known(walker);
    if (walker->fatal.status)
        *error = walker->fatal;
    return goes_on;
}

static void on_added(void *context, const struct symd_cache_addition *addition)
{
    struct walker *walker = context;
    walker->useful_count++;
    receipt_add_build(&walker->receipt, addition->build_id);
}

static void on_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    const struct walker *walker = context;
    walker->session->load.progress(stage, done, total);
}

static bool take_copy(struct input_files *files, struct copy *copy, struct symd_error *error)
{
    int descriptor = copy->descriptor;
    copy->descriptor = -1;
    files->is_cut |= copy->is_cut;
    return input_files_add(files, descriptor, error);
}

static bool read_copy(struct walker *walker, struct copy *header, struct symd_error *error)
{
    AUTO_INPUT_FILES struct input_files files = {.name = header->name};
    if (!take_copy(&files, header, error))
        return false;
    size_t folder_length = (size_t)(own_name(header->name) - header->name);
    vector_each(copy, &walker->copies) {
        bool is_beside = own_name(copy->name) == copy->name + folder_length &&
                         strncmp(copy->name, header->name, folder_length) == 0;
        if (!copy->is_header && is_beside && starts_with(own_name(header->name), "data)") &&
            copy->descriptor >= 0 && !take_copy(&files, copy, error))
            return false;
    }
    files.written = walker->written;
    if (!read_profile(walker->session, &files, error))
        return false;
    AUTO_FREE char *list = string_format("%.*s" KCORE_LIST ")", (int)folder_length, header->name);
    vector_each(copy, &walker->copies) {
        if (!list || strcmp(copy->name, list) != 0 || copy->descriptor < 0)
            continue;
        if (!vector_push(&walker->session->unstored.descriptors, copy->descriptor))
            return fail_memory(error);
        AUTO_FREE char *path = string_format("/proc/self/fd/%d", copy->descriptor);
        copy->descriptor = -1;
        note_kernel_list(walker->session, path);
    }
    return true;
}

static bool read_pack(struct session *session, size_t index, struct symd_error *error)
{
    struct pack *pack = session->packs.items[index];
    pack->first_recording = (uint32_t)session->profile.recordings.count;
    if (!pack_finish(pack, error))
        return false;
    if (!pack_offer_jitdumps(pack, (uint32_t)index + 1, &session->jitdumps))
        return fail_memory(error);
    for (size_t i = 0; i < pack->recordings.count; i++) {
        AUTO_INPUT_FILES struct input_files files = {.pack = (uint32_t)index + 1};
        if (!pack_open_recording(pack, i, &files, error) || !read_profile(session, &files, error))
            return false;
    }
    return true;
}

static bool visit_members(struct walker *walker, struct symd_error *error)
{
    if (strcmp(walker->path, "-") == 0)
        return unpack(&walker->unpacking, "standard input", STDIN_FILENO, error);
    AUTO_CLOSE int descriptor = open(walker->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return fail_errno(error, "open", walker->path);
    /* A program needs no unpacking, and its debug files may lie beside it. */
    uint8_t start[SELFMAG] = {0};
    if (pread(descriptor, start, sizeof start, 0) > 0 &&
        starts_like_elf((struct bytes){start, sizeof start}))
        return reading_take_file(&walker->haul.reading, error);
    return unpack(&walker->unpacking, walker->path, descriptor, error);
}

/* False if it ended early, or the cache failed. */
static bool unpack_and_store(struct walker *walker, struct symd_error *error)
{
    struct session *session = walker->session;
    struct symd_cache_add_options options = {
        .size = sizeof options, .added = on_added, .progress = on_progress, .context = walker};
    walker->unpacking =
        (struct unpacking){.visit = visit, .context = walker, .limit = SYMD_DEFAULT_MAX_UNPACKED};
    haul_begin(&walker->haul, session->symbolizer, walker->path,
               file_stamp_of_path(walker->path).size, &options, &walker->unpacking,
               &session->unstored);
    size_t unstored = session->unstored.arrivals.count + session->unstored.kallsyms.count;
    struct symd_error failure = {SYMD_ERROR_ARGUMENT, "the rest is known"};
    bool is_whole =
        haul_store(&walker->haul, visit_members(walker, &failure) ? NULL : &failure, error);
    if (is_whole && !walker->receipt.holds)
        receipt_write(&walker->receipt);
    walker->useful_count +=
        session->unstored.arrivals.count + session->unstored.kallsyms.count - unstored;
    return is_whole || is_rest_known(walker);
}

static bool walk(struct walker *walker, struct symd_error *error)
{
    struct session *session = walker->session;
    bool is_stdin = strcmp(walker->path, "-") == 0;
    walker->first_pack = session->packs.count;
    if (!is_stdin)
        walker->receipt = receipt_find(session->symbolizer, walker->path);
    if (is_rest_known(walker))
        return true;
    bool is_whole = unpack_and_store(walker, error);
    if (walker->fatal.status)
        *error = walker->fatal;
    if (walker->fatal.status || (!is_whole && !walker->useful_count))
        return false;
    if (!is_whole)
        session_warn(session, "%s", error->message);
    if (!walker->useful_count)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: is not a recording from 'perf record', and holds neither one nor symbols",
                    is_stdin ? "standard input" : walker->path);
    for (size_t i = walker->first_pack; i < session->packs.count; i++)
        if (!read_pack(session, i, error))
            return false;
    vector_each(copy, &walker->copies)
        if (copy->is_header && !read_copy(walker, copy, error))
            return false;
    return true;
}

/* An archive of symbols is in use if any of its builds is. A lone program has a name as well. */
static bool note_builds(struct walker *walker, struct symd_error *error)
{
    named_inputs *list = &walker->session->resolver.named;
    bool is_lone = walker->receipt.ids.count == 1 && !walker->receipt.other_files;
    vector_each(id, &walker->receipt.ids) {
        struct store_entry entry;
        bool has_name = is_lone &&
                        store_read_entry(&walker->session->symbolizer->store, id, &entry) &&
                        *entry.name && !store_entry_has(&entry, STORE_KALLSYMS);
        if (named_inputs_add(list, walker->path, has_name ? entry.name : NULL) == NO_ID)
            return fail_memory(error);
        vector_last(list)->id = *id;
    }
    return true;
}

bool walk_input(struct session *session, const char *path, int64_t written,
                struct symd_error *error)
{
    CLEANUP(walker_free) struct walker walker = {session, path, written, .wants_profiles = true};
    size_t known = session->profile.recordings.count;
    return walk(&walker, error) &&
           (session->profile.recordings.count > known || note_builds(&walker, error));
}

bool walk_for_symbols(struct session *session, const char *path, struct symd_error *error)
{
    CLEANUP(walker_free) struct walker walker = {.session = session, .path = path};
    return walk(&walker, error);
}

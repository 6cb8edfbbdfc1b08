#include "symd/import/source.h"

#include "symd/archive/packing.h"
#include "symd/base/file.h"
#include "symd/import/names.h"
#include "symd/locate/keep.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

void import_fail_input(struct import *import, struct input *input, const struct symd_error *error)
{
    input->has_failed = true;
    import_fail(import, error);
}

void reading_advance(struct reading *reading, uint64_t position)
{
    if (position > reading->progress) {
        import_advance(reading->import, position - reading->progress);
        reading->progress = position;
    }
}

/* `place` is the path that the file came under, which for a member is not where it is now. */
static bool add_finding(struct reading *reading, struct finding finding, const char *path,
                        const char *origin, const char *place, struct symd_error *error)
{
    finding.member = reading->unpacking->visited;
    finding.arrival.path = strdup(path);
    finding.arrival.origin = strdup(origin);
    finding.arrival.name = familiar_name(place, &finding.arrival.id);
    if (finding.arrival.path && finding.arrival.origin && finding.arrival.name &&
        vector_push(&reading->findings, finding))
        return true;
    arrival_free(&finding.arrival);
    return fail_memory(error);
}

/* One bad file in a folder or an archive is a failure of its own, and the others go on. */
static bool examine_elf(struct reading *reading, const char *path, const char *origin,
                        const char *place, struct symd_error *error)
{
    struct input *input = reading->source->input;
    bool is_named = reading->source->is_named && strcmp(origin, reading->source->path) == 0;
    AUTO_CLOSE int descriptor = file_open_regular(path, error);
    AUTO_ELF struct elf_file *file =
        descriptor < 0 ? NULL : elf_file_read(origin, descriptor, error);
    if (!file) {
        if (is_named || error->status != SYMD_ERROR_FORMAT)
            import_fail_input(reading->import, input, error);
        return true;
    }
    struct arrival arrival = {.id = file->build_id,
                              .size = file->image.size,
                              .worth = file_worth(file),
                              .is_package = elf_file_section(file, ".debug_cu_index") != NULL};
    if (arrival.id.size || elf_file_section(file, ".debug_info.dwo"))
        return add_finding(reading, (struct finding){.arrival = arrival}, path, origin, place,
                           error);
    if (is_named)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: has no build-id to be stored under; name it by its path in lookups, or "
                    "link it with -Wl,--build-id",
                    origin);
    if (file->type != ET_REL && atomic_fetch_add(&input->without_id, 1) == 0)
        input->example_without_id = strdup(origin);
    return true;
}

static bool extract(struct reading *reading, struct symd_member *member, const char *path,
                    struct symd_error *error)
{
    const char *cache = reading->import->search.store->directory;
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    AUTO_FREE uint8_t *block = descriptor < 0 ? NULL : malloc(MEMBER_BLOCK_SIZE);
    while (block) {
        ptrdiff_t count = symd_member_read(member, block, MEMBER_BLOCK_SIZE, error);
        if (count < 0)
            return false;
        if (count == 0 && ftruncate(descriptor, lseek(descriptor, 0, SEEK_CUR)) == 0)
            return true;
        if (count == 0 || !file_write_sparsely(descriptor, block, (size_t)count))
            break;
        reading_advance(reading, reading->unpacking->totals[0]);
    }
    return fail_errno(error, "write to the cache", cache);
}

static bool offer_member(struct reading *reading, struct symd_member *member,
                         struct symd_error *error)
{
    const struct symd_cache_add_options *options = &reading->import->options;
    if (!options->other_file || !reading->source->is_named)
        return true;
    reading->source->input->usable++;
    return options->other_file(options->context, member, error);
}

bool reading_wants(const struct symd_member *member)
{
    return starts_like_elf(member_start(member)) || kallsyms_build_id(member->path).size;
}

static char *new_path(struct reading *reading, struct symd_error *error)
{
    struct workspace *workspace = import_workspace(reading->import, error);
    if (!workspace)
        return reading->unstored ? unstored_files_new_path(reading->unstored, error) : NULL;
    char *path = workspace_new_path(workspace);
    if (!path)
        (void)fail_memory(error);
    return path;
}

bool reading_take_member(struct reading *reading, struct symd_member *member,
                         struct symd_error *error)
{
    struct finding kallsyms = {.arrival.id = kallsyms_build_id(member->path), .is_kallsyms = true};
    bool holds_elf = starts_like_elf(member_start(member));
    AUTO_FREE char *path = new_path(reading, error);
    if (!path)
        return false;
    size_t found_before = reading->findings.count;
    bool ok = extract(reading, member, path, error) &&
              (holds_elf ? examine_elf(reading, path, member->name, member->path, error)
                         : add_finding(reading, kallsyms, path, member->name, member->path, error));
    if (reading->findings.count == found_before)
        unlink(path);
    return ok;
}

bool reading_take_file(struct reading *reading, struct symd_error *error)
{
    const char *path = reading->source->path;
    return examine_elf(reading, path, path, path, error);
}

static bool visit_member(void *context, struct symd_member *member, struct symd_error *error)
{
    struct reading *reading = context;
    reading_advance(reading, reading->unpacking->totals[0]);
    return (reading_wants(member) ? reading_take_member : offer_member)(reading, member, error);
}

/* A folder holds all sorts of compressed files, and few are worth unpacking. */
static bool is_named_like_archive(const char *path)
{
    static const char *const patterns[] = {"*.tar",  "*.tar.*", "*.t[bgx]z", "*.tbz2",
                                           "*.tzst", "*.zip",   "*.deb",     "*.ddeb",
                                           "*.rpm",  "*.ko.*",  "*.debug.*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], path_base_name(path), 0) == 0)
            return true;
    return false;
}

static void drop_untrusted(struct reading *reading, struct symd_error *error)
{
    size_t found = reading->findings.count;
    while (reading->findings.count &&
           vector_last(&reading->findings)->member >= reading->unpacking->trusted)
        arrival_free(&reading->findings.items[--reading->findings.count].arrival);
    size_t length = strlen(error->message);
    size_t kept = reading->findings.count;
    if (found > kept)
        snprintf(error->message + length, sizeof error->message - length,
                 " (left out %zu debug file%s that the failed checksum covers)", found - kept,
                 found - kept == 1 ? "" : "s");
    else if (kept)
        snprintf(error->message + length, sizeof error->message - length,
                 " (kept the %zu debug file%s before that point)", kept, kept == 1 ? "" : "s");
}

static bool read_source(struct reading *reading, struct unpacking *unpacking,
                        struct symd_error *error)
{
    const struct import_file *source = reading->source;
    const char *path = source->path;
    if (source->is_named && strcmp(path, "-") == 0)
        return unpack(unpacking, "standard input", STDIN_FILENO, error);
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) /* a build that is running deletes its temporary files */
        return (errno == ENOENT && !source->is_named) || fail_errno(error, "open", path);
    uint8_t start[MEMBER_START_SIZE];
    ssize_t count = pread(descriptor, start, sizeof start, 0); /* fails on a pipe */
    struct bytes seen = {start, count < 0 ? 0 : (size_t)count};
    if (starts_like_elf(seen))
        return reading_take_file(reading, error);
    bool is_archive = packing_of(seen) != PACKING_NONE;
    if (kallsyms_build_id(path).size || (is_archive && is_named_like_archive(path)))
        return unpack(unpacking, path, descriptor, error);
    if (!source->is_named)
        return true;
    if (is_archive || count < 0 || reading->import->options.other_file)
        return unpack(unpacking, path, descriptor, error);
    return fail(error, SYMD_ERROR_FORMAT,
                "%s: %s; name a program, a debug file, a folder, or a tar, zip, deb or rpm file",
                path, count ? "is neither an ELF file nor an archive" : "is empty");
}

void import_conclude_input(struct import *import, struct input *input)
{
    size_t count = input->without_id;
    if (input->example_without_id)
        search_notify(&import->search, SYMD_NOTICE_WARNING,
                      "left out %zu file%s with no build-id, such as %s; link with -Wl,--build-id",
                      count, count == 1 ? "" : "s", input->example_without_id);
    free(input->example_without_id);
    struct symd_error error;
    error_set(&error, SYMD_ERROR_NOT_FOUND, "%s: holds no program or debug file with a build-id",
              input->name);
    if (!input->usable && !input->has_failed)
        import_fail(import, &error);
}

static bool hand_over(struct reading *reading)
{
    struct import *import = reading->import;
    bool has_room = true;
    HOLD_LOCK(&import->lock);
    vector_each(finding, &reading->findings) {
        arrival_list *list = finding->is_kallsyms ? &import->kallsyms : &import->arrivals;
        has_room = has_room && vector_push(list, finding->arrival);
        if (!has_room)
            arrival_free(&finding->arrival);
    }
    reading->source->input->usable += reading->findings.count;
    vector_free(&reading->findings);
    return has_room;
}

void reading_end(struct reading *reading, struct symd_error *failure)
{
    struct symd_error error;
    if (failure && reading->unpacking->visited)
        drop_untrusted(reading, failure);
    if (!hand_over(reading)) {
        (void)fail_memory(&error);
        failure = &error;
    }
    if (failure)
        import_fail_input(reading->import, reading->source->input, failure);
    reading_advance(reading, reading->source->size);
}

void import_read_source(struct import *import, const struct import_file *source)
{
    struct unpacking unpacking = {.visit = visit_member,
                                  .limit = import->options.max_unpacked,
                                  .limit_advice = import->limit_advice};
    struct reading reading = {import, source, .unpacking = &unpacking};
    unpacking.context = &reading;
    struct symd_error error = {SYMD_ERROR_ARGUMENT, "the import was stopped"};
    reading_end(&reading, read_source(&reading, &unpacking, &error) ? NULL : &error);
}

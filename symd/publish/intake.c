#include "symd/publish/intake.h"

#include "cache/inventory.h"
#include "cache/notes.h"
#include "symd/archive/member.h"
#include "symd/locate/keep.h"
#include "symd/protocol/words.h"
#include "symd/publish/digest.h"
#include "symd/publish/sources.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define UPLOAD_FOLDER "/upload/"

enum {
    LONGEST_NAME = 200,
    LONGEST_WARNINGS = 16 << 10,
};

/* The publisher knows its files by their own names. */
static void hide_workspace(const struct intake *intake, struct symd_error *error)
{
    vector_each(arrival, &intake->import.arrivals)
        name_origin_in(error, arrival);
    size_t length = (size_t)(path_base_name(intake->path) - intake->path);
    if (strncmp(error->message, intake->path, length) == 0)
        memmove(error->message, error->message + length, strlen(error->message + length) + 1);
}

static void keep_warning(void *context, enum symd_notice kind, const char *message)
{
    struct intake *intake = context;
    if (kind == SYMD_NOTICE_SEARCH)
        return;
    struct symd_error warning;
    error_set(&warning, SYMD_OK, "%s", message);
    hide_workspace(intake, &warning);
    HOLD_LOCK(&intake->lock);
    struct text *out = &intake->warnings;
    if (out->length < LONGEST_WARNINGS)
        json_put_string(&(struct json_writer){.out = out, .needs_comma = out->length != 0}, NULL,
                        warning.message);
}

static void keep_failure(void *intake, const struct symd_error *error)
{
    keep_warning(intake, SYMD_NOTICE_WARNING, error->message);
}

static struct intake_build *find_build(struct intake *intake, const struct build_id *id)
{
    vector_each(build, &intake->builds)
        if (build_id_equal(&build->deposit.id, id))
            return build;
    return NULL;
}

static void note_addition(void *intake, const struct symd_cache_addition *addition)
{
    struct build_id id = build_id_parse(addition->build_id);
    struct intake_build *build = find_build(intake, &id);
    if (!build)
        return;
    build->is_stored = true;
    build->is_changed = addition->changed;
    build->contents = addition->contents;
    snprintf(build->name, sizeof build->name, "%s", addition->name);
}

static bool take_sources(void *context, struct symd_member *member, struct symd_error *error)
{
    struct intake *intake = context;
    if (!bytes_start_with(member_start(member), SOURCES_MAGIC) || intake->sources_path)
        return true;
    char *path = intake->sources_path = workspace_new_path(&intake->import.workspace);
    AUTO_CLOSE int descriptor = path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    uint8_t block[MEMBER_BLOCK_SIZE];
    for (ptrdiff_t count; (count = symd_member_read(member, block, sizeof block, error));) {
        if (count < 0)
            return false;
        if (descriptor < 0 || !file_write_all(descriptor, block, (size_t)count))
            return fail_errno(error, "write to the cache", intake->import.search.store->directory);
    }
    return true;
}

static int create_file(struct intake *intake, const char *name, struct symd_error *error)
{
    const char *workspace = intake->import.workspace.folder;
    AUTO_FREE char *folder = string_format("%s" UPLOAD_FOLDER, workspace);
    name = path_base_name(name ? name : "");
    intake->path = string_format("%s" UPLOAD_FOLDER "%.*s", workspace, LONGEST_NAME,
                                 name[strspn(name, ".")] ? name : UNNAMED_FILE);
    int descriptor = folder && intake->path && mkdir(folder, 0777) == 0
                         ? open(intake->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                         : -1;
    if (descriptor < 0)
        error_set_from_errno(error, "write to the cache", intake->import.search.store->directory);
    return descriptor;
}

int intake_begin(struct intake *intake, const struct intake_options *options,
                 struct symd_error *error)
{
    struct symd_cache_add_options adding = {sizeof adding,          options->max_unpacked,
                                            take_sources,           note_addition,
                                            .failed = keep_failure, .context = intake};
    intake->options = *options;
    import_init(&intake->import, options->symbolizer, &adding);
    intake->import.limit_advice = "raise the server's --max-upload";
    /* Of all upstreams, only the bucket's files are durable. */
    intake->search_options = options->symbolizer->options;
    intake->search_options.fetch = false;
    intake->search_options.notify = keep_warning;
    intake->search_options.notify_context = intake;
    intake->import.search.options = &intake->search_options;
    intake->depot = (struct depot){&intake->import.search, &intake->import.workspace, NULL};
    if ((options->label && !check_label(options->label, error)) ||
        !import_workspace(&intake->import, error))
        return -1;
    return create_file(intake, options->name, error);
}

static struct intake_build *add_build(struct intake *intake, const struct build_id *id)
{
    struct intake_build *build = find_build(intake, id);
    if (build || !vector_push(&intake->builds, (struct intake_build){.deposit.id = *id}))
        return build;
    build = vector_last(&intake->builds);
    if (intake->options.label)
        text_format(&build->deposit.labels, "%s\n", intake->options.label);
    return build;
}

/* An upload that names its build is all that build's, be it a dwz file or split DWARF. */
static bool note_file(struct intake *intake, const char *path, const struct build_id *id,
                      struct symd_error *error)
{
    CLEANUP(file_unmap) struct bytes contents = {0};
    if (!file_map(path, &contents, error))
        return false;
    struct digest digest = digest_of(contents);
    intake->size += contents.size;
    const struct build_id *owners[] = {id, &intake->options.expected};
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        struct intake_build *build = owners[i]->size ? add_build(intake, owners[i]) : NULL;
        if (owners[i]->size && !build)
            return fail_memory(error);
        if (build) {
            text_format(&build->deposit.digests, "%s\n", digest.text);
            build->deposit.has_files |= path != intake->sources_path;
            build->deposit.has_sources |= path == intake->sources_path;
        }
    }
    return true;
}

static bool check_expected(const struct intake *intake, const struct arrival *arrival,
                           struct symd_error *error)
{
    if (!intake->options.expected.size || !arrival->id.size ||
        build_id_equal(&arrival->id, &intake->options.expected))
        return true;
    AUTO_ELF struct elf_file *file = elf_file_open(arrival->path, error);
    return file && (is_supplement(file) ||
                    fail(error, SYMD_ERROR_ARGUMENT, "%s: its build-id is %s, not %s",
                         arrival->path, build_id_format(&arrival->id).hex,
                         build_id_format(&intake->options.expected).hex));
}

static bool list_builds(struct intake *intake, bool is_empty, struct symd_error *error)
{
    struct import *import = &intake->import;
    const struct build_id *expected = &intake->options.expected;
    bool has_expected = false;
    vector_each(arrival, &import->arrivals) {
        if (!check_expected(intake, arrival, error) ||
            !note_file(intake, arrival->path, &arrival->id, error))
            return false;
        has_expected |= build_id_equal(&arrival->id, expected);
        if (strcmp(arrival->name, UNNAMED_FILE) == 0)
            *arrival->name = '\0';
    }
    if (!intake->builds.count && import->arrivals.count)
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "split DWARF has no build-id; add ?build_id=ID, or use 'symd publish'");
    if (intake->sources_path && expected->size &&
        !(sources_check_file(intake->sources_path, expected, error) &&
          note_file(intake, intake->sources_path, expected, error)))
        return false;
    if (!intake->builds.count && !(expected->size && intake->options.label && is_empty))
        return fail(error, SYMD_ERROR_FORMAT,
                    "the upload holds no program or debug file with a build-id");
    if (!expected->size || has_expected)
        return true;
    /* Split files bring about another look at the stored build. */
    struct arrival stored = {.id = *expected};
    if (add_build(intake, expected) &&
        (!import->arrivals.count ||
         ((stored.origin = strdup(build_id_format(expected).hex)) && (stored.name = strdup("")) &&
          vector_push(&import->arrivals, stored))))
        return true;
    arrival_free(&stored);
    return fail_memory(error);
}

bool intake_examine(struct intake *intake, struct symd_error *error)
{
    struct import *import = &intake->import;
    bool is_empty = !file_stamp_of_path(intake->path).size;
    if (!is_empty)
        import_gather(import, (const char *[]){intake->path}, 1);
    vector_each(kallsyms, &import->kallsyms)
        arrival_free(kallsyms);
    import->kallsyms.count = 0;
    *error = import->first_failure;
    if (error->status == SYMD_OK && list_builds(intake, is_empty, error))
        return true;
    hide_workspace(intake, error);
    if (error->status == SYMD_ERROR_NOT_FOUND) /* which would speak of the route */
        error->status = SYMD_ERROR_FORMAT;
    return false;
}

static bool refuse_other_code(const struct arrival *arrival, struct symd_error *error)
{
    return fail(error, SYMD_ERROR_AMBIGUOUS,
                "%s: different code has been published under its build-id, %s; link it with "
                "-Wl,--build-id=sha1, and do not change its code afterwards",
                arrival->path, build_id_format(&arrival->id).hex);
}

static bool check_code(struct intake *intake, const struct arrival *arrival,
                       struct symd_error *error)
{
    AUTO_ELF struct elf_file *file = elf_file_open(arrival->path, error);
    for (enum store_kind kind = 0; file && kind <= STORE_DEBUGINFO; kind++) {
        AUTO_FREE char *path = store_path(intake->import.search.store, &arrival->id, kind);
        AUTO_ELF struct elf_file *stored = path ? elf_file_open(path, NULL) : NULL;
        if (stored && !is_same_code(stored, file) && !is_blanked_copy(stored->image, file->image))
            return refuse_other_code(arrival, error);
    }
    return file != NULL;
}

static bool prepare_build(struct intake *intake, struct intake_build *build,
                          struct symd_error *error)
{
    const struct build_id *id = &build->deposit.id;
    AUTO_TEXT struct text digests = {0};
    if (!depot_read_digests(&intake->depot, id, &digests, error))
        return false;
    if (!build->deposit.has_files) {
        build->is_stored = true;
        return digests.length ||
               fail(error, SYMD_ERROR_NOT_FOUND, "%s has not been published; send its files first",
                    build_id_format(id).hex);
    }
    if (!depot_withdraw(&intake->depot, &build->deposit, error))
        return false;
    build->was_here = store_read_entry(intake->import.search.store, id, &(struct store_entry){0});
    vector_each(arrival, &intake->import.arrivals)
        if (arrival->path && build_id_equal(&arrival->id, id) &&
            !check_code(intake, arrival, error))
            return false;
    return true;
}

/* Damaged DWARF is stored, and is only a warning: a server answers what it can from it. */
static bool store_builds(struct intake *intake, struct symd_error *error)
{
    struct import *import = &intake->import;
    if (!import_store(import, error)) {
        vector_each(build, &intake->builds)
            if (!build->is_stored || error->status == SYMD_ERROR_MEMORY)
                return false;
    }
    if (intake->sources_path && intake->options.expected.size &&
        !workspace_place(&import->workspace, intake->sources_path, &intake->options.expected,
                         store_kind_name(STORE_SOURCES), NULL, error))
        return false;
    /* A dwz file comes before those that need it. */
    for (int round = 0; round < 2; round++)
        vector_each(build, &intake->builds)
            if (build_id_equal(&build->deposit.id, &intake->options.expected) == round &&
                !depot_deposit(&intake->depot, &build->deposit, error))
                return false;
    return true;
}

bool intake_store(struct intake *intake, struct symd_error *error)
{
    bool is_prepared = true;
    vector_each(build, &intake->builds)
        is_prepared = is_prepared && prepare_build(intake, build, error);
    if (is_prepared && store_builds(intake, error))
        return true;
    /* One replica must not answer for what the others have never heard of. */
    vector_each(build, &intake->builds)
        if (is_prepared && build->deposit.has_files && !build->was_here &&
            depot_has_bucket(&intake->depot))
            store_remove(intake->import.search.store, &build->deposit.id, NULL);
    hide_workspace(intake, error);
    return false;
}

void intake_report(const struct intake *intake, struct json_writer *json)
{
    json_begin_array(json, "builds");
    vector_each(build, &intake->builds) {
        json_begin_object(json, NULL);
        json_put_string(json, "build_id", build_id_format(&build->deposit.id).hex);
        json_put_string(json, "name", *build->name ? build->name : NULL);
        json_put_string(json, "contents", build->contents);
        json_put_bool(json, "changed", build->is_changed);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "warnings");
    json_put_raw(json, NULL, intake->warnings.data, intake->warnings.length);
    json_end_array(json);
}

void intake_free(struct intake *intake)
{
    vector_each(build, &intake->builds) {
        text_free(&build->deposit.digests);
        text_free(&build->deposit.labels);
    }
    vector_free(&intake->builds);
    depot_close(&intake->depot);
    import_free(&intake->import);
    text_free(&intake->warnings);
    free(intake->path);
    free(intake->sources_path);
}

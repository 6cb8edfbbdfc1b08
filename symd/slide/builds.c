#include "symd/slide/builds.h"

#include "cache/inventory.h"
#include "symd/core/module.h"

#include <fcntl.h>
#include <stdio.h>
#include <symd/cache.h>
#include <symd/module.h>

static struct build *with_id(const struct builds *builds, const struct build_id *id)
{
    vector_each(build, &builds->all)
        if (id->size && build_id_equal(&(*build)->id, id))
            return *build;
    return NULL;
}

static struct build *add_build(struct builds *builds, const char *name, const struct build_id *id)
{
    struct build *build = calloc(1, sizeof *build);
    char *copy = strdup(name);
    if (!build || !copy || !vector_push(&builds->all, build)) {
        free(build);
        free(copy);
        return NULL;
    }
    *build = (struct build){.name = copy, .id = *id, .symbolizer = builds->symbolizer};
    return build;
}

static void promote(struct builds *builds, struct build *build, enum build_origin origin)
{
    builds->chosen_count += origin == BUILD_CHOSEN && build->origin != BUILD_CHOSEN;
    if (origin > build->origin)
        build->origin = origin;
}

/* Takes over the file, which may be NULL, and keeps it if it has code that the build lacks. */
static void offer_code(struct build *build, struct elf_file *file)
{
    if (!file || build->file || !build_id_equal(&file->build_id, &build->id) ||
        !code_init(&build->code, file)) {
        elf_file_close(file);
        return;
    }
    build->file = file;
    build->is_open = true;
    build->is_movable = file->type == ET_DYN;
    build->code_size = build->code.end - build->code.start;
    build->start = UINT64_MAX;
    build->end = 0;
    vector_each(segment, &file->program_headers) {
        if (segment->p_type == PT_LOAD) {
            build->start = min_u64(build->start, segment->p_vaddr);
            build->end = max_u64(build->end, add_saturating(segment->p_vaddr, segment->p_memsz));
        }
    }
}

/* Being searched is no use of an entry, so its access time is left alone where that is allowed. */
static struct elf_file *open_stored_executable(const struct build *build)
{
    AUTO_FREE char *path = store_path(&build->symbolizer->store, &build->id, STORE_EXECUTABLE);
    if (!path)
        return NULL;
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOATIME);
    return descriptor < 0 ? elf_file_open(path, NULL) : elf_file_read(path, descriptor, NULL);
}

static void measure_without_code(struct build *build)
{
    struct answerer answerer;
    if (!build_module(build) || !module_answerer(build->module, &answerer, NULL))
        return;
    build->start = symd_module_info(build->module)->image_base;
    build->is_movable = build->start == 0;
    vector_each(region, &answerer.layout->regions) {
        build->end = max_u64(build->end, region->end);
        build->code_size += region->is_code ? region->end - region->start : 0;
    }
}

void build_open(struct build *build)
{
    if (build->is_open)
        return;
    offer_code(build, open_stored_executable(build));
    if (!build->file && build->origin != BUILD_CACHED && build->id.size) {
        AUTO_FREE char *path = symd_cache_find(build->symbolizer, build_id_format(&build->id).hex,
                                               SYMD_FILE_EXECUTABLE, NULL);
        offer_code(build, path ? elf_file_open(path, NULL) : NULL);
    }
    if (!build->file)
        measure_without_code(build);
    build->is_open = true;
}

struct symd_module *build_module(struct build *build)
{
    if (!build->module && !build->has_tried_module)
        build->module = build->has_path
                            ? symd_module_open(build->symbolizer, build->name, NULL)
                            : symd_module_open_build_id(build->symbolizer,
                                                        build_id_format(&build->id).hex, NULL);
    build->has_tried_module = true;
    return build->module;
}

static unsigned holdings_of(struct symd_module *module)
{
    struct answerer answerer;
    return module && module_answerer(module, &answerer, NULL) ? answerer_holdings(&answerer) : 0;
}

struct build *builds_choose_path(struct builds *builds, const char *path, struct symd_error *error)
{
    AUTO_ELF struct elf_file *file = elf_file_open(path, error);
    struct symd_module *module = file ? symd_module_open(builds->symbolizer, path, error) : NULL;
    if (!module)
        return NULL;
    struct build *build = with_id(builds, &file->build_id);
    if (!build && !(build = add_build(builds, path, &file->build_id))) {
        symd_module_close(module);
        (void)fail_memory(error);
        return NULL;
    }
    bool is_richer = !build->module || holdings_of(module) > holdings_of(build->module);
    symd_module_close(is_richer ? build->module : module);
    if (is_richer)
        build->module = module;
    offer_code(build, file);
    file = NULL;
    promote(builds, build, BUILD_CHOSEN);
    return build;
}

struct build *builds_find_path(struct builds *builds, const char *path)
{
    vector_each(known, &builds->all)
        if ((*known)->has_path && strcmp((*known)->name, path) == 0)
            return *known;
    struct elf_file *file = elf_file_open(path, NULL);
    struct build *build = file ? with_id(builds, &file->build_id) : NULL;
    if (file && !build)
        build = add_build(builds, path, &file->build_id);
    if (!build) {
        elf_file_close(file);
        return NULL;
    }
    offer_code(build, file);
    char *name = build->origin == BUILD_CACHED ? strdup(path) : NULL;
    if (name) {
        free(build->name);
        build->name = name;
        build->has_path = true;
    }
    promote(builds, build, BUILD_MENTIONED);
    return build;
}

struct build *builds_find_id(struct builds *builds, const struct build_id *id,
                             enum build_origin origin, struct symd_error *error)
{
    struct build *build = with_id(builds, id);
    if (!build) {
        struct build_id_text text = build_id_format(id);
        struct symd_module *module = symd_module_open_build_id(builds->symbolizer, text.hex, error);
        if (!module && builds->on_missing && error->status == SYMD_ERROR_NOT_FOUND)
            builds->on_missing(builds->context, id);
        if (!module)
            return NULL;
        struct store_entry entry;
        bool has_name = store_read_entry(&builds->symbolizer->store, id, &entry) && *entry.name;
        build = add_build(builds, has_name ? entry.name : text.hex, id);
        if (!build) {
            symd_module_close(module);
            (void)fail_memory(error);
            return NULL;
        }
        build->module = module;
    }
    promote(builds, build, origin);
    return build;
}

bool builds_list_cache(struct builds *builds, struct symd_error *error)
{
    const struct store *store = &builds->symbolizer->store;
    if (builds->ignores_cache || !store->directory ||
        file_has_stamp(store->directory, &builds->cache_stamp))
        return true;
    builds->cache_stamp = file_stamp_of_path(store->directory);
    AUTO_VECTOR store_entries entries = {0};
    if (!store_list(store, "", &entries, error))
        return false;
    bool is_first = builds->all.count == 0;
    vector_each(entry, &entries) {
        if (!store_entry_has(entry, STORE_EXECUTABLE) && !store_entry_has(entry, STORE_DEBUGINFO) &&
            !store_entry_has(entry, STORE_INDEX))
            continue;
        if ((is_first || !with_id(builds, &entry->id)) &&
            !add_build(builds, *entry->name ? entry->name : "?", &entry->id))
            return fail_memory(error);
    }
    return true;
}

void builds_free(struct builds *builds)
{
    vector_each(pointer, &builds->all) {
        struct build *build = *pointer;
        symd_results_free(build->results);
        symd_module_close(build->module);
        vector_free(&build->landmarks);
        code_free(&build->code);
        elf_file_close(build->file);
        free(build->name);
        free(build);
    }
    vector_free(&builds->all);
}

const struct symd_result *build_lookup(struct build *build, uint64_t address, unsigned flags,
                                       enum symd_names names)
{
    struct symd_lookup_options options = {sizeof options, flags, names};
    if (!build->results)
        build->results = symd_results_new();
    bool is_answered = build->results && build_module(build) &&
                       symd_lookup(build->module, &address, 1, &options, build->results, NULL);
    return is_answered ? symd_results_get(build->results, 0) : NULL;
}

bool build_address_of_offset(struct build *build, uint64_t offset, uint64_t *address)
{
    build_open(build);
    struct answerer answerer;
    if (!build->file)
        return build_module(build) && module_answerer(build->module, &answerer, NULL) &&
               layout_address_of_offset(answerer.layout, offset, address);
    vector_each(segment, &build->file->program_headers) {
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + offset - segment->p_offset;
            return true;
        }
    }
    return false;
}

void build_suggest_name(struct build *build, const char *name)
{
    bool is_nameless =
        !build->has_path && strcmp(build->name, build_id_format(&build->id).hex) == 0;
    char *copy = is_nameless ? strdup(name) : NULL;
    if (copy) {
        free(build->name);
        build->name = copy;
    }
}

bool build_is_called(const struct build *build, const char *path)
{
    return is_same_program_name(build->name, path);
}

struct build_label build_label(const struct build *build)
{
    struct build_label label;
    snprintf(label.text, sizeof label.text, build->id.size ? "%.160s (build-id %s)" : "%.160s%s",
             build->name, build_id_format(&build->id).hex);
    return label;
}

#include "symd/perf/pack_maker.h"

#include "symd/base/crc32c.h"
#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/base/spool.h"
#include "symd/core/provenance.h"
#include "symd/pack/skeleton.h"
#include "symd/perf/pack.h"

#include <inttypes.h>
#include <sys/stat.h>

#define FOLDER "symd-pack/"

static struct pack_member *member_at(const struct pack_maker *maker, uint32_t number)
{
    return &maker->members.items[number - 1];
}

/* Returns its number, or 0. It keeps its own name, by which the cache knows a .dwo file. */
static uint32_t add_member(struct pack_maker *maker, enum member_kind kind, const char *origin)
{
    static const char *const folders[] = {"recording", "index", "unwind", "symbols", "binary"};
    if (maker->error.status)
        return 0;
    struct pack_member member = {.kind = kind, .origin = strdup(origin)};
    int start = snprintf(member.name, sizeof member.name, "%s/%zu/", folders[kind],
                         maker->members.count + 1);
    const char *name = path_base_name(origin);
    snprintf(member.name + start, sizeof member.name - (size_t)start, "%.255s",
             name[strspn(name, ".")] ? name : "file");
    for (char *at = member.name + start; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\\')
            *at = '_';
    if (member.origin && vector_push(&maker->members, member))
        return (uint32_t)maker->members.count;
    free(member.origin);
    (void)fail_memory(&maker->error);
    return 0;
}

static uint32_t add_bytes(struct pack_maker *maker, enum member_kind kind, const char *origin,
                          struct bytes bytes)
{
    uint32_t number = add_member(maker, kind, origin);
    if (number && maker->spool < 0 && (maker->spool = scratch_file_open(&maker->error)) < 0)
        return 0;
    if (number && !spool_add(maker->spool, bytes, &member_at(maker, number)->contents))
        scratch_file_fail(&maker->error);
    return number;
}

static uint32_t add_text(struct pack_maker *maker, enum member_kind kind, const char *origin,
                         const struct text *text)
{
    if (text->failed)
        (void)fail_memory(&maker->error);
    return add_bytes(maker, kind, origin, (struct bytes){(uint8_t *)text->data, text->length});
}

static void on_recording(void *context, const struct input_files *source,
                         const struct recording *recording)
{
    struct pack_maker *maker = context;
    maker->recording_count++;
    manifest_put_line(&maker->recordings, "recording");
    manifest_put_number(&maker->recordings, "written", (uint64_t)recording->written);
    manifest_put_number(&maker->recordings, "cut", source->is_cut);
    vector_each(descriptor, &source->descriptors) {
        struct stat status;
        uint32_t number = add_member(maker, MEMBER_RECORDING, source->name);
        if (!number)
            return;
        struct pack_member *member = member_at(maker, number);
        member->recording = maker->recording_count;
        /* Unpacked, these are a file or a --threads folder that perf itself reads. */
        size_t lane = (size_t)(descriptor - source->descriptors.items);
        if (lane)
            snprintf(member->name, sizeof member->name, "recording/%" PRIu32 "/data.%zu",
                     member->recording, lane - 1);
        else
            snprintf(member->name, sizeof member->name, "recording/%" PRIu32 "/%s",
                     member->recording, source->descriptors.count > 1 ? "data" : "perf.data");
        if (fstat(*descriptor, &status) != 0 ||
            !map_part(*descriptor, 0, (uint64_t)status.st_size, &member->contents))
            error_set_from_errno(&maker->error, "read", source->name);
    }
}

static struct module_sources *sources_of(struct pack_maker *maker, const struct target *target)
{
    size_t id = (size_t)(target->module - target->session->modules.items);
    while (maker->modules.count <= id && !maker->error.status)
        if (!vector_push(&maker->modules, {0}))
            (void)fail_memory(&maker->error);
    return maker->error.status ? NULL : &maker->modules.items[id];
}

static bool add_binary(void *context, const struct elf_file *file)
{
    struct pack_maker *maker = context;
    vector_each(member, &maker->members)
        if (member->kind == MEMBER_BINARY && member->contents.size == file->image.size &&
            memcmp(member->contents.data, file->image.data, file->image.size) == 0)
            return true;
    bool is_own_vdso = starts_with(file->path, "/proc/self/fd/");
    return add_bytes(maker, MEMBER_BINARY, is_own_vdso ? "[vdso]" : file->path, file->image);
}

/* An index has the gaps that its files had, so the reason for them must go along. */
static char *warning_of(struct symd_module *file, const struct target *target)
{
    struct symd_error trouble;
    for (enum trouble_kind kind = TROUBLE_DWARF; kind < TROUBLE_KIND_COUNT; kind++) {
        if (module_find_trouble(file, kind, &trouble)) {
            session_warn(target->session, "%s", trouble.message);
            return strdup(trouble.message);
        }
    }
    struct packed_module packed = pack_find_module(target->session, &target->module->image);
    return packed.line ? strdup(manifest_string(packed.line, "warning")) : NULL;
}

static uint32_t add_index(struct pack_maker *maker, const struct target *target,
                          struct symd_module *file)
{
    const char *hex = symd_module_info(file)->build_id;
    struct build_id id = build_id_parse(hex ? hex : "");
    /* One file can be several modules. A pack's word for a build is not taken for any other's. */
    for (uint32_t i = 1; i <= maker->members.count && !target->session->packs.count; i++) {
        const struct pack_member *member = member_at(maker, i);
        if (member->kind == MEMBER_INDEX && build_id_equal(&member->build_id, &id) &&
            strcmp(member->origin, target->path) == 0)
            return i;
    }
    struct bytes image;
    AUTO_FREE void *made = NULL;
    uint32_t number = module_index_image(file, &image, &made, &maker->error)
                          ? add_bytes(maker, MEMBER_INDEX, target->path, image)
                          : 0;
    if (!number)
        return 0;
    struct pack_member *member = member_at(maker, number);
    member->build_id = id;
    member->holdings = module_holdings(file);
    member->warning = warning_of(file, target);
    if (maker->wants_binaries && !module_each_file(file, add_binary, maker) && !maker->error.status)
        (void)fail_memory(&maker->error);
    return number;
}

static void on_file(void *context, const struct target *target, struct symd_module *file,
                    struct placement placement)
{
    struct module_sources *sources = sources_of(context, target);
    if (sources)
        *sources =
            (struct module_sources){add_index(context, target, file), .placement = placement};
}

/* Keeps the symbols that have samples, each as far as its last one, in the form of a perf map. */
static void on_list(void *context, const struct target *target, const struct symbol_list *list,
                    uint64_t bias, const char *kernel_module)
{
    struct pack_maker *maker = context;
    struct module_sources *sources = sources_of(maker, target);
    AUTO_FREE uint64_t *sizes = calloc(list->symbols.count + 1, sizeof *sizes);
    if (!sizes)
        (void)fail_memory(&maker->error);
    if (!sizes || !sources)
        return;
    vector_each(id, &target->unnamed) {
        const struct profile_location *location = &target->session->profile.locations.items[*id];
        uint64_t address = location->offset - location->is_return_address + bias;
        const struct listed_symbol *symbol = symbol_list_at(list, address);
        if (symbol && strcmp(symbol->module, kernel_module) == 0) {
            uint64_t *size = &sizes[symbol - list->symbols.items];
            *size = max_u64(*size, address - symbol->address + 1);
        }
    }
    AUTO_TEXT struct text map = {0};
    vector_each(symbol, &list->symbols)
        if (sizes[symbol - list->symbols.items])
            text_format(&map, "%" PRIx64 " %" PRIx64 " %s\n", symbol->address,
                        sizes[symbol - list->symbols.items], symbol->name);
    sources->symbols = add_text(maker, MEMBER_SYMBOLS, target->path, &map);
    sources->symbols_bias = bias;
}

void pack_maker_start(struct pack_maker *maker, bool wants_binaries)
{
    *maker = (struct pack_maker){
        .observer = {on_recording, on_file, on_list, maker},
        .wants_binaries = wants_binaries,
        .spool = -1,
    };
}

/* One skeleton serves all the modules that share an index. */
static void add_skeleton(struct pack_maker *maker, const struct session *session, uint32_t index)
{
    AUTO_VECTOR range_list wanted = {0};
    AUTO_TEXT struct text skeleton = {0};
    const struct unwind_table *fullest = NULL;
    for (size_t id = 0; id < maker->modules.count; id++) {
        const struct unwind_table *table = session->modules.items[id].table;
        if (!table || maker->modules.items[id].index != index)
            continue;
        fullest = !fullest || table->debug_frame ? table : fullest;
        vector_each(range, &table->consulted)
            skeleton.failed |= !vector_push(&wanted, *range);
    }
    if (!fullest)
        return;
    skeleton_write(&skeleton, fullest, &wanted);
    uint32_t number = add_text(maker, MEMBER_UNWIND, member_at(maker, index)->origin, &skeleton);
    member_at(maker, index)->unwind = number;
}

static void put_module(struct text *lines, const struct pack_maker *maker,
                       const struct session *session, size_t id)
{
    const struct module *module = &session->modules.items[id];
    struct module_sources sources =
        id < maker->modules.count ? maker->modules.items[id] : (struct module_sources){0};
    if (module->image.kind == IMAGE_KERNEL_SYMBOL)
        return;
    manifest_put_line(lines, "module");
    pack_put_identity(lines, &session->profile, &module->image);
    manifest_put_string(lines, "cause", cause_text(module->cause)->code);
    if (sources.index) {
        const struct pack_member *index = member_at(maker, sources.index);
        manifest_put_string(lines, "index", index->name);
        manifest_put_number(lines, "file-offsets", sources.placement.is_file_offset);
        manifest_put_number(lines, "index-bias", sources.placement.bias);
        manifest_put_number(lines, "index-limit", sources.placement.limit);
        manifest_put_string(lines, "warning", index->warning);
        if (index->unwind)
            manifest_put_string(lines, "unwind", member_at(maker, index->unwind)->name);
    }
    if (sources.symbols) {
        manifest_put_string(lines, "symbols", member_at(maker, sources.symbols)->name);
        manifest_put_number(lines, "symbols-bias", sources.symbols_bias);
    }
}

static void write_manifest(struct text *manifest, const struct pack_maker *maker,
                           const struct session *session)
{
    AUTO_TEXT struct text lines = {.failed = maker->recordings.failed};
    text_append(&lines, maker->recordings.data, maker->recordings.length);
    for (size_t id = 1; id < session->modules.count; id++)
        put_module(&lines, maker, session, id);
    vector_each(member, &maker->members) {
        manifest_put_line(&lines, member->kind == MEMBER_BINARY ? "binary" : "file");
        manifest_put_string(&lines, "name", member->name);
        manifest_put_number(&lines, "recording", member->recording);
        manifest_put_number(&lines, "size", member->contents.size);
        manifest_put_number(&lines, "crc32c", crc32c(member->contents.data, member->contents.size));
    }
    manifest_seal(manifest, &lines);
}

bool pack_maker_write(struct pack_maker *maker, const struct session *session,
                      struct tar_writer *tar, struct symd_error *error)
{
    for (uint32_t i = 1; i <= maker->members.count; i++)
        if (member_at(maker, i)->kind == MEMBER_INDEX)
            add_skeleton(maker, session, i);
    if (maker->error.status) {
        *error = maker->error;
        return false;
    }
    AUTO_TEXT struct text manifest = {0};
    write_manifest(&manifest, maker, session);
    if (manifest.failed)
        return fail_memory(error);
    if (!tar_add(tar, FOLDER "manifest", (struct bytes){(uint8_t *)manifest.data, manifest.length},
                 error))
        return false;
    /* Binaries come last, so that a reader whose cache has them can stop before them. */
    for (enum member_kind kind = MEMBER_RECORDING; kind <= MEMBER_BINARY; kind++) {
        vector_each(member, &maker->members) {
            char name[sizeof FOLDER + sizeof member->name];
            snprintf(name, sizeof name, FOLDER "%s", member->name);
            session->options.progress("compressing", tar->written, 0);
            if (member->kind == kind && !tar_add(tar, name, member->contents, error))
                return false;
        }
    }
    return tar_finish(tar, error);
}

void pack_maker_free(struct pack_maker *maker)
{
    vector_each(member, &maker->members) {
        file_unmap(&member->contents);
        free(member->origin);
        free(member->warning);
    }
    vector_free(&maker->members);
    vector_free(&maker->modules);
    text_free(&maker->recordings);
    close_descriptor(&maker->spool);
}

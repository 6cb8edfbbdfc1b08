#include "symd/pack/maker.h"

#include "symd/base/crc32c.h"
#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/base/spool.h"
#include "symd/core/provenance.h"
#include "symd/pack/skeleton.h"

#include "symd/resolve/symbol_list.h"
#include "symd/unwind/table.h"
#include <inttypes.h>
#include <stdio.h>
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
    if (!number)
        return 0;
    int64_t offset = spool_next(maker->spool);
    if (offset < 0 || !file_write_all(maker->spool, bytes.data, bytes.size))
        scratch_file_fail(&maker->error);
    member_at(maker, number)->offset = (uint64_t)offset;
    member_at(maker, number)->contents.size = bytes.size;
    return number;
}

static uint32_t add_text(struct pack_maker *maker, enum member_kind kind, const char *origin,
                         const struct text *text)
{
    if (text->failed)
        (void)fail_memory(&maker->error);
    return add_bytes(maker, kind, origin, (struct bytes){(uint8_t *)text->data, text->length});
}

static void on_recording(void *context, const struct input_files *files,
                         const struct recording *recording)
{
    struct pack_maker *maker = context;
    maker->recording_count++;
    manifest_put_line(&maker->recordings, "recording");
    manifest_put_number(&maker->recordings, "written", (uint64_t)recording->written);
    manifest_put_number(&maker->recordings, "cut", files->is_cut);
    vector_each(descriptor, &files->descriptors) {
        struct stat status;
        uint32_t number = add_member(maker, MEMBER_RECORDING, files->name);
        if (!number)
            return;
        struct pack_member *member = member_at(maker, number);
        member->recording = maker->recording_count;
        /* Unpacked, these are a file or a --threads folder that perf itself reads. */
        size_t lane = (size_t)(descriptor - files->descriptors.items);
        if (lane)
            snprintf(member->name, sizeof member->name, "recording/%" PRIu32 "/data.%zu",
                     member->recording, lane - 1);
        else
            snprintf(member->name, sizeof member->name, "recording/%" PRIu32 "/%s",
                     member->recording, files->descriptors.count > 1 ? "data" : "perf.data");
        if (fstat(*descriptor, &status) != 0 ||
            !map_part(*descriptor, 0, (uint64_t)status.st_size, &member->contents))
            error_set_from_errno(&maker->error, "read", files->name);
    }
}

static struct module_sources *sources_of(struct pack_maker *maker, const struct naming *naming)
{
    size_t id = naming->image->module;
    while (maker->modules.count <= id && !maker->error.status)
        if (!vector_push(&maker->modules, {0}))
            (void)fail_memory(&maker->error);
    return maker->error.status ? NULL : &maker->modules.items[id];
}

/* The place of a member's number, which is NO_ID if none has this hash yet. */
static uint32_t *shared_member(struct pack_maker *maker, uint64_t hash)
{
    uint32_t *number = id_map_slot(&maker->shared, hash | 1);
    if (!number)
        (void)fail_memory(&maker->error);
    return number;
}

static bool add_binary(void *context, const struct elf_file *file)
{
    struct pack_maker *maker = context;
    uint32_t *number = shared_member(maker, hash_bytes(file->image.data, file->image.size));
    if (number && *number == NO_ID) {
        bool is_own_vdso = starts_with(file->path, "/proc/self/fd/");
        *number = add_bytes(maker, MEMBER_BINARY, is_own_vdso ? "[vdso]" : file->path, file->image);
    }
    return number && *number;
}

/* An index has the gaps that its files had, so the reason for them must go along. */
static char *warning_of(const struct pack_maker *maker, struct symd_module *file,
                        const struct naming *naming)
{
    struct symd_error trouble;
    for (enum trouble_kind kind = TROUBLE_DWARF; kind < TROUBLE_KIND_COUNT; kind++) {
        if (module_find_trouble(file, kind, &trouble)) {
            resolver_warn(naming->resolver, "%s", trouble.message);
            return strdup(trouble.message);
        }
    }
    const char *inherited = pack_warning_of(maker->inputs, naming->resolver, naming->image);
    return inherited ? strdup(inherited) : NULL;
}

static uint32_t add_index(struct pack_maker *maker, const struct naming *naming,
                          struct symd_module *file)
{
    const char *hex = symd_module_info(file)->build_id;
    struct build_id id = build_id_parse(hex ? hex : "");
    const char *path = naming->image->path;
    /* One file can be several modules. A pack's word for a build is not taken for any other's. */
    uint32_t *known =
        shared_member(maker, hash_bytes(path, strlen(path)) + hash_bytes(&id, sizeof id));
    if (!known)
        return 0;
    if (*known != NO_ID && *known && !maker->inputs->count)
        return *known;
    struct bytes image;
    AUTO_FREE void *made = NULL;
    uint32_t number = module_index_image(file, &image, &made, &maker->error)
                          ? add_bytes(maker, MEMBER_INDEX, path, image)
                          : 0;
    if (!number)
        return 0;
    struct pack_member *member = member_at(maker, number);
    *known = number;
    member->holdings = module_holdings(file);
    member->warning = warning_of(maker, file, naming);
    if (maker->wants_binaries && !module_each_file(file, add_binary, maker) && !maker->error.status)
        (void)fail_memory(&maker->error);
    return number;
}

static void on_file(void *context, const struct naming *naming, struct symd_module *file,
                    struct placement placement)
{
    struct module_sources *sources = sources_of(context, naming);
    if (sources)
        *sources =
            (struct module_sources){add_index(context, naming, file), .placement = placement};
}

/* Keeps the symbols that have samples, each as far as its last one, in the form of a perf map. */
static void on_list(void *context, const struct naming *naming, const struct symbol_list *list,
                    uint64_t bias, const char *kernel_module)
{
    struct pack_maker *maker = context;
    struct module_sources *sources = sources_of(maker, naming);
    AUTO_FREE uint64_t *sizes = calloc(list->symbols.count + 1, sizeof *sizes);
    if (!sizes)
        (void)fail_memory(&maker->error);
    if (!sizes || !sources)
        return;
    vector_each(id, &naming->unnamed) {
        const struct profile_location *location = &naming->resolver->profile->locations.items[*id];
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
    sources->symbols = add_text(maker, MEMBER_SYMBOLS, naming->image->path, &map);
    sources->symbols_bias = bias;
}

static void on_jitdump(void *context, const char *name, const struct text *contents)
{
    struct pack_maker *maker = context;
    uint32_t *number = shared_member(maker, hash_bytes(contents->data, contents->length));
    if (!number || *number != NO_ID || !(*number = add_text(maker, MEMBER_SYMBOLS, name, contents)))
        return;
    manifest_put_line(&maker->recordings, "jitdump");
    manifest_put_string(&maker->recordings, "name", name);
    manifest_put_string(&maker->recordings, "file", member_at(maker, *number)->name);
}

void pack_maker_start(struct pack_maker *maker, const pack_list *inputs, bool wants_binaries)
{
    *maker = (struct pack_maker){
        .observer = {on_recording, on_file, on_list, on_jitdump, maker},
        .inputs = inputs,
        .wants_binaries = wants_binaries,
        .spool = -1,
    };
}

/* One skeleton serves all the modules that share an index. */
static void add_skeleton(struct pack_maker *maker, const struct images *images, uint32_t index)
{
    AUTO_VECTOR range_list wanted = {0};
    AUTO_TEXT struct text skeleton = {0};
    const struct unwind_table *fullest = NULL;
    for (uint32_t id = member_at(maker, index)->first_module; id;
         id = maker->modules.items[id].next_module) {
        const struct unwind_table *table = image_of_module(images, id)->table;
        if (!table)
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

static void add_skeletons(struct pack_maker *maker, const struct images *images)
{
    for (uint32_t id = (uint32_t)maker->modules.count; id-- > 1;) {
        struct module_sources *sources = &maker->modules.items[id];
        if (sources->index) {
            sources->next_module = member_at(maker, sources->index)->first_module;
            member_at(maker, sources->index)->first_module = id;
        }
    }
    for (uint32_t i = 1; i <= maker->members.count; i++)
        add_skeleton(maker, images, i);
}

static void put_module(struct text *lines, const struct pack_maker *maker,
                       const struct images *images, const struct image *image)
{
    const struct image *server = &images->all.items[image->served_by];
    struct module_sources sources = server->module < maker->modules.count
                                        ? maker->modules.items[server->module]
                                        : (struct module_sources){0};
    if (image->identity.kind == IMAGE_KERNEL_SYMBOL || !image_is_in_use(server))
        return;
    manifest_put_line(lines, "module");
    pack_put_identity(lines, images->profile, &image->identity);
    manifest_put_string(lines, "cause", cause_text(server->cause)->code);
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
                           const struct images *images)
{
    AUTO_TEXT struct text lines = {.failed = maker->recordings.failed};
    text_append(&lines, maker->recordings.data, maker->recordings.length);
    for (uint32_t id = 1; id < images->profile->modules.count; id++)
        if (image_is_in_use(image_of_module(images, id)))
            put_module(&lines, maker, images, image_of_module(images, id));
    /* Without a build-id, only this machine can tell that several recordings ran one file. */
    vector_each(image, &images->all)
        if (!image_is_in_use(image) && image->served_by != NO_ID && !image->identity.build_id.size)
            put_module(&lines, maker, images, image);
    vector_each(member, &maker->members) {
        manifest_put_line(&lines, member->kind == MEMBER_BINARY ? "binary" : "file");
        manifest_put_string(&lines, "name", member->name);
        manifest_put_number(&lines, "recording", member->recording);
        manifest_put_number(&lines, "size", member->contents.size);
        manifest_put_number(&lines, "crc32c", crc32c(member->contents.data, member->contents.size));
    }
    manifest_seal(manifest, &lines);
}

bool pack_maker_write(struct pack_maker *maker, const struct resolver *resolver,
                      struct tar_writer *tar, struct symd_error *error)
{
    add_skeletons(maker, &resolver->images);
    if (!maker->error.status && !spool_map(maker->spool, &maker->spooled))
        scratch_file_fail(&maker->error);
    if (maker->error.status) {
        *error = maker->error;
        return false;
    }
    vector_each(member, &maker->members)
        if (member->kind != MEMBER_RECORDING && member->contents.size)
            member->contents.data = maker->spooled.data + member->offset;
    AUTO_TEXT struct text manifest = {0};
    write_manifest(&manifest, maker, &resolver->images);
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
            resolver->options.progress("compressing", tar->written, 0);
            if (member->kind == kind && !tar_add(tar, name, member->contents, error))
                return false;
        }
    }
    return tar_finish(tar, error);
}

void pack_maker_free(struct pack_maker *maker)
{
    vector_each(member, &maker->members) {
        if (member->kind == MEMBER_RECORDING)
            file_unmap(&member->contents);
        free(member->origin);
        free(member->warning);
    }
    vector_free(&maker->members);
    vector_free(&maker->modules);
    text_free(&maker->recordings);
    id_map_free(&maker->shared);
    file_unmap(&maker->spooled);
    close_descriptor(&maker->spool);
}

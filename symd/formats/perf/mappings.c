#include "symd/formats/perf/mappings.h"

#include <stdio.h>
#include <sys/sysmacros.h>

/* An MMAP or MMAP2 record. */
struct map_record {
    int32_t pid;
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    const char *path;
    struct identity identity;
};

static bool parse_map(const struct record *record, struct map_record *map)
{
    struct cursor body = record->body;
    *map = (struct map_record){.pid = (int32_t)cursor_u32(&body)};
    cursor_skip(&body, sizeof(uint32_t));
    map->start = cursor_u64(&body);
    map->size = cursor_u64(&body);
    map->offset = cursor_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        struct cursor file = cursor_split(&body, 24);
        cursor_skip(&body, 2 * sizeof(uint32_t)); /* protection and flags */
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            uint8_t size = cursor_u8(&file);
            cursor_skip(&file, 3);
            map->identity.build_id = build_id_from_bytes(cursor_bytes(&file, size));
        } else {
            uint32_t major = cursor_u32(&file);
            map->identity.device = makedev(major, cursor_u32(&file));
            map->identity.inode = cursor_u64(&file);
            map->identity.generation = cursor_u64(&file);
        }
    }
    map->path = cursor_string(&body);
    return !body.overrun;
}

static void name_image(struct mappings *mappings, struct identity *identity, enum image_kind kind,
                       const char *path, const char *symbol)
{
    identity_name(identity, mappings->images->profile, kind, path, symbol);
}

/* Notes what decides whether the header's list of build-ids speaks of this image. */
static uint32_t note_image(struct mappings *mappings, uint32_t id)
{
    struct profile *profile = mappings->images->profile;
    if (id == NO_ID)
        return id;
    const struct identity *identity = &mappings->images->all.items[id].identity;
    bool is_new = !mappings->unidentified.count || *vector_last(&mappings->unidentified) < id;
    if (is_new && !identity->build_id.size)
        profile->failed |= !vector_push(&mappings->unidentified, id);
    if (!identity->inode)
        return id;
    uint32_t *latest = id_map_slot(&mappings->latest_image_by_path, identity->path + 1ULL);
    profile->failed |= !latest;
    return latest ? *latest = id : NO_ID;
}

static void map_range(struct mappings *mappings, struct space **space, const struct map_record *map,
                      uint64_t base, uint64_t time)
{
    struct profile_mapping where = {.start = map->start,
                                    .end = add_saturating(map->start, map->size),
                                    .offset = map->start - base,
                                    .time = time,
                                    .pid = space == &mappings->kernel_space ? -1 : map->pid};
    note_image(mappings, images_map(mappings->images, space, map->identity, where, base));
}

static void map_into_kernel(struct mappings *mappings, struct map_record *map, uint64_t time)
{
    mappings->kernel_version = ++mappings->tasks->last_version;
    /* The kernel's own record names a symbol, and holds that symbol's address as its offset. */
    if (starts_with(map->path, KERNEL_PATH)) {
        mappings->kernel =
            (struct identity){.base = map->offset, .build_id = map->identity.build_id};
        name_image(mappings, &mappings->kernel, IMAGE_KERNEL, KERNEL_PATH,
                   map->path + strlen(KERNEL_PATH));
        mappings->kernel_extent = map->start + map->size - map->offset;
        mappings->kernel_image = 0;
        return;
    }
    if (map->start == 0) /* hidden by kptr_restrict */
        return;
    map->identity.base = map->start;
    if (*map->path == '/' || *map->path == '[')
        name_image(mappings, &map->identity, IMAGE_KERNEL_MODULE, map->path, NULL);
    else
        name_image(mappings, &map->identity, IMAGE_KERNEL_SYMBOL, KERNEL_PATH, map->path);
    map_range(mappings, &mappings->kernel_space, map, map->start, time);
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[heap]", "[stack",    "[anon",          "/memfd:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(path, prefixes[i]))
            return true;
    return !*path;
}

static void map_into_process(struct mappings *mappings, struct map_record *map, bool is_code,
                             uint64_t time)
{
    uint64_t base = map->start - map->offset;
    if (!is_code) {
        map->identity.kind = IMAGE_NONE;
    } else if (is_anonymous(map->path) && !map->identity.build_id.size) {
        char path[32];
        snprintf(path, sizeof path, "/tmp/perf-%d.map", map->pid);
        map->identity = (struct identity){0};
        name_image(mappings, &map->identity, IMAGE_JIT, path, NULL);
        base = 0;
    } else if (strcmp(map->path, "[vdso]") == 0) {
        /* A 32-bit process on a 64-bit kernel has another vdso under the same name. */
        bool is_narrow =
            map->start <= UINT32_MAX && (mappings->kernel.base > UINT32_MAX ||
                                         strstr(mappings->header->machine.architecture, "64"));
        name_image(mappings, &map->identity, IMAGE_VDSO, is_narrow ? "[vdso32]" : "[vdso]", NULL);
        base = map->start;
    } else {
        name_image(mappings, &map->identity, IMAGE_FILE, map->path, NULL);
    }
    struct process *process = tasks_process(mappings->tasks, map->pid);
    if (!process)
        return;
    map_range(mappings, &process->space, map, base, time);
    process->version = ++mappings->tasks->last_version;
}

static void apply_map(struct mappings *mappings, const struct record *record, uint64_t time)
{
    struct map_record map;
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    mappings->are_incomplete |= (record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) != 0;
    if (!parse_map(record, &map) || mode > PERF_RECORD_MISC_USER)
        return;
    if (mode == PERF_RECORD_MISC_KERNEL)
        map_into_kernel(mappings, &map, time);
    else
        map_into_process(mappings, &map, !(record->misc & PERF_RECORD_MISC_MMAP_DATA), time);
}

static void apply_kernel_symbol(struct mappings *mappings, const struct record *record,
                                uint64_t time)
{
    struct cursor body = record->body;
    struct map_record map = {.start = cursor_u64(&body)};
    map.size = cursor_u32(&body);
    bool is_bpf = cursor_u16(&body) == PERF_RECORD_KSYMBOL_TYPE_BPF;
    bool is_gone = cursor_u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    const char *name = cursor_string(&body);
    if (body.overrun || !*name)
        return;
    map.identity.base = map.start;
    if (!is_gone)
        name_image(mappings, &map.identity, IMAGE_KERNEL_SYMBOL, is_bpf ? "[bpf]" : KERNEL_PATH,
                   name);
    map_range(mappings, &mappings->kernel_space, &map, map.start, time);
    mappings->kernel_version = ++mappings->tasks->last_version;
}

void mappings_apply(struct mappings *mappings, const struct record *record, uint64_t time)
{
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_map(mappings, record, time);
    else if (record->type == PERF_RECORD_KSYMBOL)
        apply_kernel_symbol(mappings, record, time);
}

static const struct listed_build_id *listed_id(const struct mappings *mappings,
                                               const struct identity *identity)
{
    const char *path = profile_string(mappings->images->profile, identity->path);
    return identity->kind == IMAGE_KERNEL_SYMBOL ? NULL
                                                 : header_find_build_id(mappings->header, path);
}

/* A pipe lists a file's build-id after its mapping, just before its first sample. */
static void take_listed_id(const struct mappings *mappings, struct identity *identity)
{
    const struct listed_build_id *listed =
        identity->build_id.size ? NULL : listed_id(mappings, identity);
    if (listed)
        identity->build_id = listed->id;
}

static uint32_t locate_in_image(struct mappings *mappings, uint32_t id, uint64_t offset,
                                bool is_return_address)
{
    if (id != NO_ID && mappings->images->all.items[id].served_by == NO_ID)
        take_listed_id(mappings, &mappings->images->all.items[id].identity);
    return images_locate_offset(mappings->images, id, offset,
                                is_return_address ? LOCATION_RETURN_ADDRESS : LOCATION_SAMPLED);
}

/* perf's mapping of the kernel leaves parts out, and in old recordings it is plainly wrong. */
static uint32_t locate_in_kernel(struct mappings *mappings, uint64_t address,
                                 bool is_return_address)
{
    struct identity *kernel = &mappings->kernel;
    if (address < max_u64(min_u64(kernel->base, 1ULL << 63), 1 << 16))
        return PROFILE_UNKNOWN;
    if (!mappings->kernel_image) {
        if (!kernel->kind)
            name_image(mappings, kernel, IMAGE_KERNEL, KERNEL_PATH, NULL);
        mappings->kernel_image =
            note_image(mappings, images_add(mappings->images, *kernel, kernel->base,
                                            mappings->kernel_extent, 0));
    }
    return locate_in_image(mappings, mappings->kernel_image, address - kernel->base,
                           is_return_address);
}

uint32_t mappings_locate(struct mappings *mappings, const struct space *space, unsigned mode,
                         uint64_t address, bool is_return_address)
{
    if (unlikely(mode > PERF_RECORD_MISC_USER)) {
        struct identity guest = {0};
        name_image(mappings, &guest, IMAGE_GUEST,
                   mode == PERF_RECORD_MISC_HYPERVISOR ? "[hypervisor]" : "[guest]", NULL);
        return locate_in_image(mappings, images_add(mappings->images, guest, 0, 0, 0), address,
                               false);
    }
    bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
    const struct mapping *mapping =
        space_find(is_kernel ? mappings->kernel_space : space, address - is_return_address);
    if (mapping)
        return locate_in_image(mappings, mapping->image, address - mapping->base,
                               is_return_address);
    return is_kernel ? locate_in_kernel(mappings, address, is_return_address) : PROFILE_UNKNOWN;
}

/* Mappings that perf found already in place have no generation. */
static bool is_same_file(const struct identity *a, const struct identity *b)
{
    return a->inode == b->inode &&
           (a->generation == b->generation || !a->generation || !b->generation);
}

/* perf reads build-ids at the end, by path, so they describe only the last file at each path. */
static void finish_image(const struct mappings *mappings, struct image *image)
{
    const struct listed_build_id *listed = listed_id(mappings, &image->identity);
    if (!listed)
        return;
    uint32_t latest = id_map_find(&mappings->latest_image_by_path, image->identity.path + 1ULL);
    image->is_ambiguous |=
        listed->is_ambiguous ||
        (latest != NO_ID &&
         !is_same_file(&image->identity, &mappings->images->all.items[latest].identity));
    if (image->served_by == NO_ID)
        take_listed_id(mappings, &image->identity);
}

void mappings_finish(struct mappings *mappings, struct recorded_kernel *kernel)
{
    vector_each(id, &mappings->unidentified)
        finish_image(mappings, &mappings->images->all.items[*id]);
    take_listed_id(mappings, &mappings->kernel);
    *kernel = (struct recorded_kernel){mappings->kernel.build_id, mappings->kernel.symbol,
                                       mappings->kernel.base, mappings->kernel_extent};
}

void mappings_free(struct mappings *mappings)
{
    space_release(&mappings->images->spaces, &mappings->kernel_space);
    vector_free(&mappings->unidentified);
    id_map_free(&mappings->latest_image_by_path);
}

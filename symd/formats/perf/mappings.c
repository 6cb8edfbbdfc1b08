#include "symd/formats/perf/mappings.h"

#include "symd/base/file.h"
#include "symd/resolve/evidence.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

/* An MMAP or MMAP2 record. */
struct map_record {
    int32_t pid;
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    bool is_writable;
    bool is_private;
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
        map->is_writable = cursor_u32(&body) & PROT_WRITE;
        map->is_private = cursor_u32(&body) & MAP_PRIVATE;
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

static uint32_t map_range(struct mappings *mappings, struct space **space,
                          const struct map_record *map, uint64_t base, uint64_t time)
{
    struct profile_mapping where = {.start = map->start,
                                    .end = add_saturating(map->start, map->size),
                                    .offset = map->start - base,
                                    .time = time,
                                    .pid = space == &mappings->kernel_space ? -1 : map->pid};
    return note_image(mappings, images_map(mappings->images, space, map->identity, where, base));
}

/* 'perf inject -B' leaves it out. On AArch64 a kallsyms may begin past the image's header. */
static const char *first_kernel_symbol(const struct mappings *mappings, uint64_t address)
{
    const uint64_t image_alignment = 2 << 20;
    bool is_arm = strcmp(mappings->header->machine.architecture, "aarch64") == 0;
    return is_arm && address % image_alignment ? "_stext" : "_text";
}

static void map_into_kernel(struct mappings *mappings, struct map_record *map, uint64_t time)
{
    mappings->kernel_version = ++mappings->tasks->last_version;
    if (starts_with(map->path, KERNEL_PATH)) {
        /* The kernel's own record names a symbol, and holds that symbol's address as its offset. */
        const char *symbol = map->path + strlen(KERNEL_PATH);
        if (!*symbol && !map->offset && map->start) {
            map->offset = map->start;
            symbol = first_kernel_symbol(mappings, map->start);
        }
        mappings->kernel =
            (struct identity){.base = map->offset, .build_id = map->identity.build_id};
        name_image(mappings, &mappings->kernel, IMAGE_KERNEL, KERNEL_PATH, symbol);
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

static bool is_anonymous(const struct map_record *map)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[heap]", "[stack",    "[anon"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(map->path, prefixes[i]))
            return true;
    /* A runtime shares a memfd with its writable view; a loader has no need to. */
    return !*map->path || (is_memory_file(map->path) && !map->is_private);
}

/* 'perf inject -B' calls it by the name of its own copy. */
static bool is_vdso(const char *path)
{
    return strcmp(path, "[vdso]") == 0 || starts_with(path, "/tmp/perf-vdso.so-");
}

/* A copy, since mapping changes the space. Its image is NO_ID unless it is of this kind. */
static struct mapping mapping_at(const struct mappings *mappings, const struct process *process,
                                 uint64_t address, enum image_kind kind)
{
    const struct mapping *found = space_find(process->space, address);
    return found && mappings->images->all.items[found->image].identity.kind == kind
               ? *found
               : (struct mapping){.image = NO_ID};
}

static void map_as_part_of(struct mappings *mappings, struct process *process,
                           struct map_record map, struct mapping file, uint64_t time)
{
    map.identity = mappings->images->all.items[file.image].identity;
    map_range(mappings, &process->space, &map, file.base, time);
}

/*
 * To get huge pages, programs copy their code to anonymous memory at the same address. The end of a
 * mapping is not recorded, so what lies over a library may also be new code after a dlclose().
 */
static void map_anonymous(struct mappings *mappings, struct process *process,
                          struct map_record *map, uint64_t time)
{
    struct address_range range = {map->start, add_saturating(map->start, map->size)};
    struct mapping first = mapping_at(mappings, process, range.start, IMAGE_FILE);
    struct mapping last = mapping_at(mappings, process, range.end - 1, IMAGE_FILE);
    bool is_within_file = first.image != NO_ID && first.image == last.image;
    if (first.image == process->program || last.image == process->program ||
        (is_within_file && mappings->trusts_paths))
        return;
    /* In a process that was running already, such a copy is a hole in the program's code. */
    struct mapping before = mapping_at(mappings, process, range.start - 1, IMAGE_FILE);
    if (!time && !map->is_writable && before.image == process->program) {
        map_as_part_of(mappings, process, *map, before, time);
        return;
    }
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", map->pid);
    map->identity = (struct identity){0};
    name_image(mappings, &map->identity, IMAGE_JIT, path, NULL);
    generated_code_announce(mappings->generated, map->pid, NULL, 0, time);
    AUTO_VECTOR range_list gaps = {0};
    generated_code_list_gaps(mappings->generated, map->pid, process->space, range, &gaps);
    vector_each(gap, &gaps) {
        map->start = gap->start;
        map->size = gap->end - gap->start;
        uint32_t image = map_range(mappings, &process->space, map, 0, time);
        if (image != NO_ID)
            mappings->images->all.items[image].covers_file |= is_within_file;
    }
}

static void map_file(struct mappings *mappings, struct process *process, struct map_record *map,
                     uint64_t time)
{
    const char *name = path_base_name(map->path);
    process->has_wide_loader |= starts_with(name, "ld") && strstr(name, "64");
    name_image(mappings, &map->identity, IMAGE_FILE, map->path, NULL);
    struct mapping file = {.base = map->start - map->offset};
    file.image = map_range(mappings, &process->space, map, file.base, time);
    if (process->program || file.image == NO_ID)
        return;
    process->program = file.image;
    /* The hole may also be at its start. */
    struct mapping hole = mapping_at(mappings, process, map->start - 1, IMAGE_JIT);
    if (!time && hole.image != NO_ID && hole.start >= file.base && file.base < map->start) {
        map->start = hole.start;
        map->size = hole.end - hole.start;
        map_as_part_of(mappings, process, *map, file, time);
    }
}

static void map_into_process(struct mappings *mappings, struct map_record *map, bool is_code,
                             uint64_t time)
{
    if (is_jitdump_name(map->path)) {
        generated_code_announce(mappings->generated, map->pid, map->path, map->identity.inode,
                                time);
        is_code = false;
    }
    struct process *process = tasks_process(mappings->tasks, map->pid);
    if (!process)
        return;
    if (!is_code) {
        map_range(mappings, &process->space, map, 0, time);
    } else if (is_anonymous(map) && !map->identity.build_id.size) {
        map_anonymous(mappings, process, map, time);
    } else if (is_vdso(map->path)) {
        /* A 32-bit process has another vdso of that name. 'perf inject --aslr' moves any down. */
        bool is_narrow = map->start <= UINT32_MAX && !process->has_wide_loader &&
                         (mappings->kernel.base > UINT32_MAX ||
                          strstr(mappings->header->machine.architecture, "64"));
        name_image(mappings, &map->identity, IMAGE_VDSO, is_narrow ? "[vdso32]" : "[vdso]", NULL);
        map_range(mappings, &process->space, map, map->start, time);
    } else {
        map_file(mappings, process, map, time);
    }
    process->version = ++mappings->tasks->last_version;
}

/* 'perf inject -B' writes mappings anew, and some with the mode of a kernel or a guest. */
static bool is_of_process(const struct mappings *mappings, const struct map_record *map,
                          unsigned mode)
{
    if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
        return true;
    return !mappings->has_guests && map->pid > 0 && map->start < 1ULL << 63 &&
           (is_vdso(map->path) || (*map->path == '/' && !strstr(map->path, ".ko")));
}

static void apply_map(struct mappings *mappings, const struct record *record, uint64_t time)
{
    struct map_record map;
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    mappings->are_incomplete |= (record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) != 0;
    if (!parse_map(record, &map))
        return;
    if (is_of_process(mappings, &map, mode))
        map_into_process(mappings, &map, !(record->misc & PERF_RECORD_MISC_MMAP_DATA), time);
    else if (mode == PERF_RECORD_MISC_KERNEL)
        map_into_kernel(mappings, &map, time);
    else
        mappings->has_guests = true;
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
        /* A counter for user code may overflow late. perf report has no module for that either. */
        const struct event_table *events = &mappings->header->events;
        bool is_stray = events->events.count && events->events.items[0].excludes_kernel;
        if (!kernel->kind)
            name_image(mappings, kernel, IMAGE_KERNEL, is_stray ? "[unknown]" : KERNEL_PATH, NULL);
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
                                       mappings->kernel.base, .size = mappings->kernel_extent};
}

void mappings_free(struct mappings *mappings)
{
    space_release(&mappings->images->spaces, &mappings->kernel_space);
    vector_free(&mappings->unidentified);
    id_map_free(&mappings->latest_image_by_path);
}

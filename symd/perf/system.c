#include "symd/perf/system.h"

#include "symd/perf/images.h"

#include <sys/sysmacros.h>

static uint64_t task_key(int32_t id)
{
    return (uint64_t)(uint32_t)id + 1;
}

struct thread *system_thread(struct system *system, int32_t pid, int32_t tid)
{
    uint32_t *index = id_map_slot(&system->threads_by_tid, task_key(tid));
    if (!index || (*index == NO_ID && !vector_push(&system->threads, {pid, tid, 0, NO_ID})))
        return system_out_of_memory(system);
    if (*index == NO_ID)
        *index = (uint32_t)system->threads.count - 1;
    struct thread *thread = &system->threads.items[*index];
    if (thread->pid != pid) {
        thread->pid = pid;
        thread->id = NO_ID;
    }
    return thread;
}

struct process *system_process(struct system *system, int32_t pid)
{
    uint32_t *index = id_map_slot(&system->processes_by_pid, task_key(pid));
    if (!index || (*index == NO_ID && !vector_push(&system->processes, {0})))
        return system_out_of_memory(system);
    if (*index == NO_ID)
        *index = (uint32_t)system->processes.count - 1;
    return &system->processes.items[*index];
}

static void rename_thread(struct system *system, int32_t pid, int32_t tid, uint32_t name)
{
    struct thread *thread = system_thread(system, pid, tid);
    if (thread)
        *thread = (struct thread){pid, tid, name, NO_ID};
}

static void apply_name(struct system *system, const struct record *record)
{
    struct cursor body = record->body;
    int32_t pid = (int32_t)cursor_u32(&body);
    int32_t tid = (int32_t)cursor_u32(&body);
    const char *name = cursor_string(&body);
    if (body.overrun)
        return;
    rename_thread(system, pid, tid, profile_add_string(&system->session->profile, name));
    struct process *process = system_process(system, pid);
    if (process && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        space_release(&process->before_exec);
        *process = (struct process){.before_exec = process->space};
    }
}

static void apply_fork(struct system *system, const struct record *record)
{
    struct cursor body = record->body;
    int32_t pid = (int32_t)cursor_u32(&body);
    int32_t parent_pid = (int32_t)cursor_u32(&body);
    int32_t tid = (int32_t)cursor_u32(&body);
    int32_t parent_tid = (int32_t)cursor_u32(&body);
    struct thread *parent_thread =
        body.overrun ? NULL : system_thread(system, parent_pid, parent_tid);
    if (!parent_thread)
        return;
    rename_thread(system, pid, tid, parent_thread->name);
    if (pid == parent_pid)
        return;

    /* perf describes a process that was already running as a fork, and then lists its mappings. */
    struct process *parent = system_process(system, parent_pid);
    bool inherits = parent && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    struct space *space = inherits ? parent->space : NULL;
    struct process *child = system_process(system, pid);
    if (child) {
        space_release(&child->space);
        space_release(&child->before_exec);
        child->space = space_share(space);
    }
}

/* An MMAP or MMAP2 record. */
struct map_record {
    int32_t pid;
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    const char *path;
    struct image image;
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
        struct cursor identity = cursor_split(&body, 24);
        cursor_skip(&body, 2 * sizeof(uint32_t)); /* protection and flags */
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            uint8_t size = cursor_u8(&identity);
            cursor_skip(&identity, 3);
            map->image.build_id = build_id_from_bytes(cursor_bytes(&identity, size));
        } else {
            uint32_t major = cursor_u32(&identity);
            map->image.device = makedev(major, cursor_u32(&identity));
            map->image.inode = cursor_u64(&identity);
            map->image.generation = cursor_u64(&identity);
        }
    }
    map->path = cursor_string(&body);
    return !body.overrun;
}

static void map_range(struct system *system, struct space **space, const struct map_record *map,
                      uint64_t base, uint64_t time)
{
    struct mapping mapping = {map->start, add_saturating(map->start, map->size), base, NO_ID};
    if (map->image.kind != IMAGE_NONE)
        mapping.image = system_add_image(system, &map->image, base, mapping.end - base, time);
    if (!space_map(space, mapping))
        system_out_of_memory(system);
}

static void map_into_kernel(struct system *system, struct map_record *map, uint64_t time)
{
    /* The kernel's own record names a symbol, and holds that symbol's address as its offset. */
    if (starts_with(map->path, KERNEL_PATH)) {
        system->kernel = (struct image){.base = map->offset, .build_id = map->image.build_id};
        system_name_image(system, &system->kernel, IMAGE_KERNEL, KERNEL_PATH,
                          map->path + strlen(KERNEL_PATH));
        system->kernel_extent = map->start + map->size - map->offset;
        system->kernel_image = 0;
        return;
    }
    if (map->start == 0) /* hidden by kptr_restrict */
        return;
    map->image.base = map->start;
    if (*map->path == '/' || *map->path == '[')
        system_name_image(system, &map->image, IMAGE_KERNEL_MODULE, map->path, NULL);
    else
        system_name_image(system, &map->image, IMAGE_KERNEL_SYMBOL, KERNEL_PATH, map->path);
    map_range(system, &system->kernel_space, map, map->start, time);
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

static void map_into_process(struct system *system, struct map_record *map, bool is_code,
                             uint64_t time)
{
    uint64_t base = map->start - map->offset;
    if (!is_code) {
        map->image.kind = IMAGE_NONE;
    } else if (is_anonymous(map->path) && !map->image.build_id.size) {
        char path[32];
        snprintf(path, sizeof path, "/tmp/perf-%d.map", map->pid);
        map->image = (struct image){0};
        system_name_image(system, &map->image, IMAGE_JIT, path, NULL);
        base = 0;
    } else if (strcmp(map->path, "[vdso]") == 0) {
        /* A 32-bit process on a 64-bit kernel has another vdso under the same name. */
        bool is_narrow =
            map->start <= UINT32_MAX && (system->kernel.base > UINT32_MAX ||
                                         strstr(system->header->machine.architecture, "64"));
        system_name_image(system, &map->image, IMAGE_VDSO, is_narrow ? "[vdso32]" : "[vdso]", NULL);
        base = map->start;
    } else {
        system_name_image(system, &map->image, IMAGE_FILE, map->path, NULL);
    }
    struct process *process = system_process(system, map->pid);
    if (process)
        map_range(system, &process->space, map, base, time);
}

static void apply_map(struct system *system, const struct record *record, uint64_t time)
{
    struct map_record map;
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    system->lacks_mappings |= (record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) != 0;
    if (!parse_map(record, &map) || mode > PERF_RECORD_MISC_USER)
        return;
    if (mode == PERF_RECORD_MISC_KERNEL)
        map_into_kernel(system, &map, time);
    else
        map_into_process(system, &map, !(record->misc & PERF_RECORD_MISC_MMAP_DATA), time);
}

static void apply_kernel_symbol(struct system *system, const struct record *record, uint64_t time)
{
    struct cursor body = record->body;
    struct map_record map = {.start = cursor_u64(&body)};
    map.size = cursor_u32(&body);
    bool is_bpf = cursor_u16(&body) == PERF_RECORD_KSYMBOL_TYPE_BPF;
    bool is_gone = cursor_u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    const char *name = cursor_string(&body);
    if (body.overrun || !*name)
        return;
    map.image.base = map.start;
    if (!is_gone)
        system_name_image(system, &map.image, IMAGE_KERNEL_SYMBOL, is_bpf ? "[bpf]" : KERNEL_PATH,
                          name);
    map_range(system, &system->kernel_space, &map, map.start, time);
}

void system_apply(struct system *system, const struct record *record, uint64_t time)
{
    system->version++;
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_map(system, record, time);
    else if (record->type == PERF_RECORD_COMM)
        apply_name(system, record);
    else if (record->type == PERF_RECORD_FORK)
        apply_fork(system, record);
    else if (record->type == PERF_RECORD_KSYMBOL)
        apply_kernel_symbol(system, record, time);
}

void system_free(struct system *system)
{
    vector_each(process, &system->processes) {
        space_release(&process->space);
        space_release(&process->before_exec);
    }
    space_release(&system->kernel_space);
    vector_free(&system->threads);
    vector_free(&system->processes);
    vector_free(&system->images);
    id_map_free(&system->threads_by_tid);
    id_map_free(&system->processes_by_pid);
    id_map_free(&system->latest_image_by_path);
    interner_free(&system->image_keys);
}

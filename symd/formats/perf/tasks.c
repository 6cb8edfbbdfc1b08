#include "symd/formats/perf/tasks.h"

#include "symd/base/file.h"

#include <stdio.h>

static void *out_of_memory(const struct tasks *tasks)
{
    tasks->images->profile->failed = true;
    return NULL;
}

static uint64_t task_key(int32_t id)
{
    return (uint64_t)(uint32_t)id + 1;
}

static struct profile_lifetime *lifetime_of(const struct tasks *tasks, const struct thread *thread)
{
    return &tasks->images->profile->lifetimes.items[thread->lifetime];
}

static struct thread *begin_life(struct tasks *tasks, struct thread *thread, int32_t pid)
{
    struct profile *profile = tasks->images->profile;
    struct profile_lifetime lifetime = {.pid = pid,
                                        .tid = thread->tid,
                                        .parent_pid = -1,
                                        .name = thread->name,
                                        .recording = (uint32_t)profile->recordings.count - 1};
    *thread =
        (struct thread){pid, thread->tid, thread->name, NO_ID, (uint32_t)profile->lifetimes.count};
    return vector_push(&profile->lifetimes, lifetime) ? thread : out_of_memory(tasks);
}

struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
    uint32_t *index = id_map_slot(&tasks->threads_by_tid, task_key(tid));
    if (!index || (*index == NO_ID && !vector_push(&tasks->threads, {.tid = tid})))
        return out_of_memory(tasks);
    if (*index == NO_ID) {
        *index = (uint32_t)tasks->threads.count - 1;
        return begin_life(tasks, vector_last(&tasks->threads), pid);
    }
    struct thread *thread = &tasks->threads.items[*index];
    if (thread->pid != pid) {
        thread->pid = pid;
        thread->id = NO_ID;
    }
    return thread;
}

struct process *tasks_process(struct tasks *tasks, int32_t pid)
{
    uint32_t *index = id_map_slot(&tasks->processes_by_pid, task_key(pid));
    if (!index || (*index == NO_ID && !vector_push(&tasks->processes, {0})))
        return out_of_memory(tasks);
    if (*index == NO_ID)
        *index = (uint32_t)tasks->processes.count - 1;
    return &tasks->processes.items[*index];
}

static void rename_thread(struct tasks *tasks, struct thread *thread, uint32_t name)
{
    lifetime_of(tasks, thread)->name = thread->name = name;
    thread->id = NO_ID;
}

void tasks_order_ids(const struct tasks *tasks, int32_t *pid, int32_t *tid)
{
    uint32_t index = id_map_find(&tasks->threads_by_tid, task_key(*pid));
    if (index != NO_ID && tasks->threads.items[index].pid == *tid) {
        *tid = *pid;
        *pid = tasks->threads.items[index].pid;
    }
}

uint32_t tasks_thread_id(struct tasks *tasks, struct thread *thread)
{
    struct profile *profile = tasks->images->profile;
    if (thread->id != NO_ID)
        return thread->id;
    if (!thread->name) {
        char name[16];
        snprintf(name, sizeof name, ":%d", thread->tid);
        rename_thread(tasks, thread, profile_add_string(profile, thread->tid ? name : "swapper"));
    }
    struct profile_thread shown = {thread->pid, thread->tid, thread->name};
    return thread->id = profile_add_thread(profile, shown);
}

static void apply_name(struct tasks *tasks, const struct record *record)
{
    struct profile *profile = tasks->images->profile;
    struct cursor body = record->body;
    int32_t pid = (int32_t)cursor_u32(&body);
    int32_t tid = (int32_t)cursor_u32(&body);
    const char *name = cursor_string(&body);
    struct thread *thread = body.overrun ? NULL : tasks_thread(tasks, pid, tid);
    struct process *process = thread ? tasks_process(tasks, pid) : NULL;
    if (!process)
        return;
    bool was_perfs_child = strcmp(profile_string(profile, thread->name), "perf-exec") == 0;
    rename_thread(tasks, thread, profile_add_string(profile, name));
    if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    space_release(&tasks->images->spaces, &process->before_exec);
    *process = (struct process){.before_exec = process->space};
    if (was_perfs_child && !tasks->workload_name) {
        tasks->workload = thread->lifetime;
        tasks->workload_name = thread->name;
    }
}

/* A FORK or an EXIT record. */
struct kin {
    int32_t pid;
    int32_t parent_pid;
    int32_t tid;
    int32_t parent_tid;
};

static bool parse_kin(struct cursor body, struct kin *kin)
{
    kin->pid = (int32_t)cursor_u32(&body);
    kin->parent_pid = (int32_t)cursor_u32(&body);
    kin->tid = (int32_t)cursor_u32(&body);
    kin->parent_tid = (int32_t)cursor_u32(&body);
    return !body.overrun;
}

static void fork_process(struct tasks *tasks, struct kin kin, bool inherits)
{
    struct process *parent = tasks_process(tasks, kin.parent_pid);
    struct process model = parent && inherits ? *parent : (struct process){0};
    struct process *child = tasks_process(tasks, kin.pid);
    if (!child)
        return;
    space_release(&tasks->images->spaces, &child->space);
    space_release(&tasks->images->spaces, &child->before_exec);
    *child = model;
    child->space = space_share(model.space);
    child->before_exec = NULL;
}

static void apply_fork(struct tasks *tasks, struct kin kin, bool is_real, uint64_t time)
{
    const struct thread *parent = tasks_thread(tasks, kin.parent_pid, kin.parent_tid);
    uint32_t name = parent ? parent->name : 0;
    struct thread *thread = tasks_thread(tasks, kin.pid, kin.tid);
    if (thread && lifetime_of(tasks, thread)->end)
        thread = begin_life(tasks, thread, kin.pid);
    if (!thread)
        return;
    rename_thread(tasks, thread, name);
    lifetime_of(tasks, thread)->start = is_real ? time : 0;
    lifetime_of(tasks, thread)->parent_pid = kin.parent_pid;
    if (kin.pid != kin.parent_pid)
        fork_process(tasks, kin, is_real);
}

/* The space stays, since a thread is still sampled on its way out. It is mostly its parent's. */
static void apply_exit(struct tasks *tasks, struct kin kin, uint64_t time)
{
    const struct thread *thread = tasks_thread(tasks, kin.pid, kin.tid);
    if (thread)
        lifetime_of(tasks, thread)->end = time;
}

void tasks_apply(struct tasks *tasks, const struct record *record, uint64_t time)
{
    /* perf describes a process that was already running as a fork, and then lists its mappings. */
    bool is_real = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    struct kin kin;
    if (record->type == PERF_RECORD_COMM)
        apply_name(tasks, record);
    else if (record->type == PERF_RECORD_FORK && parse_kin(record->body, &kin))
        apply_fork(tasks, kin, is_real, time);
    else if (record->type == PERF_RECORD_EXIT && parse_kin(record->body, &kin))
        apply_exit(tasks, kin, time);
}

void tasks_finish(struct tasks *tasks, const struct header *header)
{
    if (!tasks->workload_name)
        return;
    struct profile *profile = tasks->images->profile;
    const char *name = profile_string(profile, tasks->workload_name);
    AUTO_TEXT struct text line = {0};
    struct bytes all = {(const uint8_t *)header->arguments.data, header->arguments.length};
    struct cursor arguments = cursor_at(all, 0, false);
    cursor_string(&arguments); /* perf itself */
    for (bool has_met_dashes = false; cursor_left(&arguments);) {
        const char *argument = cursor_string(&arguments);
        /* A name has at most 15 bytes. */
        bool is_program = strncmp(path_base_name(argument), name, 15) == 0;
        if (strcmp(argument, "--") == 0 && !has_met_dashes && !line.length)
            has_met_dashes = true;
        else if (line.length || has_met_dashes || is_program)
            text_format(&line, line.length ? " %s" : "%s", argument);
    }
    profile->lifetimes.items[tasks->workload].command_line =
        profile_add_string(profile, text_terminated(&line));
    profile->failed |= line.failed;
}

void tasks_free(struct tasks *tasks)
{
    vector_each(process, &tasks->processes) {
        space_release(&tasks->images->spaces, &process->space);
        space_release(&tasks->images->spaces, &process->before_exec);
    }
    vector_free(&tasks->threads);
    vector_free(&tasks->processes);
    id_map_free(&tasks->threads_by_tid);
    id_map_free(&tasks->processes_by_pid);
}

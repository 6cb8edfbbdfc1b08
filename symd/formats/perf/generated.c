#include "symd/formats/perf/generated.h"

#include <stdio.h>
#include <unistd.h>

static struct dump_claim *claim_of(const struct generated_code *code, int32_t pid)
{
    uint32_t claim = id_map_find(&code->claims_by_pid, (uint32_t)pid + 1ULL);
    return claim == NO_ID ? NULL : &code->jitdumps->claims.items[claim];
}

static bool is_still_writing(const struct generated_code *code, int32_t pid,
                             const struct known_dump *known)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d", pid);
    return code->is_streamed && known->source && access(folder, F_OK) == 0;
}

static void start_feed(struct generated_code *code, uint32_t place)
{
    struct images *images = code->tasks->images;
    struct dump_claim *claim = &code->jitdumps->claims.items[place];
    if (claim->dump == NO_ID || !claim->has_monotonic_clock)
        return;
    const struct known_dump *known = &code->jitdumps->dumps.items[claim->dump];
    if (known->dump.has_own_clock || is_still_writing(code, claim->pid, known))
        return;
    /* Processes in several containers may have one path for their dumps. */
    struct identity identity = {.kind = IMAGE_JIT,
                                .path =
                                    claim->path ?: profile_add_string(images->profile, known->name),
                                .inode = (uint32_t)claim->pid,
                                .generation = claim->time};
    claim->image = images_add(images, identity, 0, 0, claim->time);
    images->profile->failed |= claim->image == NO_ID || !vector_push(&code->feeds, {place, 0});
    code->due = 0;
}

void generated_code_announce(struct generated_code *code, int32_t pid, const char *path,
                             uint64_t inode, uint64_t time)
{
    struct profile *profile = code->tasks->images->profile;
    const struct event_table *events = &code->header->events;
    const struct dump_claim *known = claim_of(code, pid);
    uint32_t name = profile_add_string(profile, path);
    if (known && (!path || (known->path == name && known->inode == inode)))
        return;
    uint32_t claim = jitdumps_claim(
        code->jitdumps,
        (struct dump_claim){(uint32_t)profile->recordings.count - 1, pid, name, inode, time,
                            .has_monotonic_clock =
                                events->events.count && events->events.items[0].is_monotonic});
    uint32_t *slot =
        claim == NO_ID ? NULL : id_map_slot(&code->claims_by_pid, (uint32_t)pid + 1ULL);
    profile->failed |= claim != NO_ID && !slot;
    if (slot)
        start_feed(code, *slot = claim);
}

static void map_load(struct generated_code *code, const struct dump_claim *claim,
                     const struct jitdump *dump, const struct jit_load *load)
{
    struct images *images = code->tasks->images;
    const struct jit_function *function = &dump->functions.items[load->function];
    struct process *process = tasks_process(code->tasks, claim->pid);
    struct profile_mapping where = {.start = load->address,
                                    .end = add_saturating(load->address, function->size),
                                    .offset = function->offset,
                                    .time = load->time,
                                    .pid = claim->pid};
    if (!process)
        return;
    images_map(images, &process->space, images->all.items[claim->image].identity, where,
               load->address - function->offset);
    process->version = ++code->tasks->last_version;
}

void generated_code_load(struct generated_code *code, uint64_t time)
{
    size_t kept = 0;
    code->due = UINT64_MAX;
    vector_each(feed, &code->feeds) {
        const struct dump_claim *claim = &code->jitdumps->claims.items[feed->claim];
        const struct jitdump *dump = &code->jitdumps->dumps.items[claim->dump].dump;
        for (; feed->next < dump->loads.count && dump->loads.items[feed->next].time <= time;
             feed->next++)
            map_load(code, claim, dump, &dump->loads.items[feed->next]);
        if (feed->next == dump->loads.count)
            continue;
        code->due = min_u64(code->due, dump->loads.items[feed->next].time);
        code->feeds.items[kept++] = *feed;
    }
    code->feeds.count = kept;
}

static bool is_generated(const struct images *images, const struct mapping *mapping)
{
    return mapping->image != NO_ID && images->all.items[mapping->image].identity.kind == IMAGE_JIT;
}

void generated_code_list_gaps(struct generated_code *code, int32_t pid, const struct space *space,
                              struct address_range range, range_list *gaps)
{
    struct images *images = code->tasks->images;
    struct dump_claim *claim = claim_of(code, pid);
    bool has_loads = claim && claim->image != NO_ID;
    for (uint64_t at = range.start, end; at < range.end; at = end) {
        const struct mapping *next = has_loads ? space_next(space, at) : NULL;
        bool is_inside = next && next->start <= at;
        end = min_u64(range.end, !next ? UINT64_MAX : is_inside ? next->end : next->start);
        if (!is_inside || !is_generated(images, next)) {
            images->profile->failed |= !vector_push(gaps, {at, end});
            continue;
        }
        const struct mapping *known = space_find(claim->without_gaps, at);
        end = known ? known->end : end;
    }
    if (has_loads && !space_map(&images->spaces, &claim->without_gaps,
                                (struct mapping){range.start, range.end, 0, claim->image}))
        images->profile->failed = true;
}

void generated_code_free(struct generated_code *code)
{
    vector_free(&code->feeds);
    id_map_free(&code->claims_by_pid);
}

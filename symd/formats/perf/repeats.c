#include "symd/formats/perf/repeats.h"

#include "symd/base/prefetch.h"
#include "symd/formats/perf/plain_sample.h"

enum {
    SIFTED_AT_ONCE = 128
};

/* False while the process has two spaces, since a sample may then end the older. */
static bool find_conditions(const struct mappings *mappings, int32_t pid, int32_t tid,
                            struct conditions *conditions)
{
    struct thread *thread = tasks_thread(mappings->tasks, pid, tid);
    const struct process *process = tasks_process(mappings->tasks, pid);
    if (!thread || !process || process->before_exec)
        return false;
    *conditions = (struct conditions){tasks_thread_id(mappings->tasks, thread), process->version,
                                      mappings->kernel_version};
    return true;
}

/* For an outcome of an earlier era. */
static bool still_holds(struct repeats *repeats, struct outcome *outcome)
{
    const struct profile_thread *thread =
        profile_thread(repeats->sampler->load->profile, outcome->conditions.thread);
    struct conditions now;
    outcome->era = repeats->era;
    return find_conditions(repeats->sampler->mappings, thread->pid, thread->tid, &now) &&
           memcmp(&now, &outcome->conditions, sizeof now) == 0;
}

static unsigned mode_of(const struct repeat *repeat)
{
    return repeat->pattern->head.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Implausible samples are all shown to the sampler, which counts them. */
static void find_outcome(struct repeats *repeats, const struct repeat *repeat,
                         struct outcome *outcome)
{
    struct sampler *sampler = repeats->sampler;
    unsigned mode = mode_of(repeat);
    uint64_t implausible_count = sampler->implausible_count;
    struct sample sample = sample_of_repeat(repeat, sampler->mappings->header->big_endian);
    bool may_hold =
        find_conditions(sampler->mappings, sample.pid, sample.tid, &outcome->conditions);
    uint32_t id =
        sampler_note(sampler, &sample, mode) ? sampler_count(sampler, &sample, mode) : NO_ID;
    outcome->sample = may_hold && sampler->implausible_count == implausible_count ? id : NO_ID;
    outcome->era = repeats->era;
}

static void count_repeat(struct repeats *repeats, const struct repeat *repeat)
{
    struct sampler *sampler = repeats->sampler;
    struct profile *profile = sampler->load->profile;
    struct outcome *outcome = &repeats->outcomes.items[repeat->number];
    if (outcome->sample == NO_ID ||
        (outcome->era != repeats->era && !still_holds(repeats, outcome)) ||
        !filter_allows_time(sampler->load->filter, profile, repeat->time)) {
        find_outcome(repeats, repeat, outcome);
        return;
    }
    time_span_extend(&sampler->seen, repeat->time);
    time_span_extend(&sampler->kept, repeat->time);
    profile_repeat_samples(
        profile, &(struct moment){repeat->time, repeat->period, outcome->sample, repeat->cpu}, 1);
}

static void count_all(struct repeats *repeats)
{
    const size_t lines_of_pattern = 4;
    const struct profile *profile = repeats->sampler->load->profile;
    vector_each(repeat, repeats) {
        uint32_t sample = repeats->outcomes.items[repeat->number].sample;
        if (sample != NO_ID)
            __builtin_prefetch(&profile->samples.items[sample], true);
        else
            prefetch_lines(repeat->pattern, lines_of_pattern);
    }
    vector_each(repeat, repeats)
        if (repeats->outcomes.items[repeat->number].sample == NO_ID)
            sampler_expect(repeats->sampler, mode_of(repeat), repeat->pattern->head.address);
    vector_each(repeat, repeats)
        if (!profile->failed)
            count_repeat(repeats, repeat);
    repeats->count = 0;
}

void repeats_add(struct repeats *repeats, const struct repeat *repeat)
{
    while (repeats->outcomes.count <= repeat->number) {
        if (!vector_push(&repeats->outcomes, {.sample = NO_ID})) {
            repeats->sampler->load->profile->failed = true;
            return;
        }
    }
    __builtin_prefetch(&repeats->outcomes.items[repeat->number]);
    repeats->items[repeats->count++] = *repeat;
    if (repeats->count == COUNT_OF(repeats->items))
        count_all(repeats);
}

/* NO_ID unless it is known to hold in this era. There is at least one outcome. */
static ALWAYS_INLINE uint32_t sample_of_pattern(const struct repeats *repeats, uint32_t number)
{
    bool is_met = number < repeats->outcomes.count;
    const struct outcome *outcome = &repeats->outcomes.items[is_met ? number : 0];
    return outcome->sample | -(uint32_t)(!is_met | (outcome->era != repeats->era));
}

/* Moves those that are left to `kept`, and gives their end. No branch depends on which they are. */
static struct keyed *sift_group(struct repeats *repeats, const struct record_batch *batch,
                                uint64_t until, const struct keyed *entries, size_t count,
                                struct keyed *kept)
{
    struct sampler *sampler = repeats->sampler;
    struct profile *profile = sampler->load->profile;
    struct moment known[SIFTED_AT_ONCE], *next = known;
    for (const struct keyed *entry = entries; entry < entries + count; entry++) {
        const struct repeat *repeat = record_batch_at(batch, entry);
        prefetch_at(repeats->outcomes.items,
                    entry->key < until ? repeat->number * sizeof(struct outcome) : 0);
    }
    for (const struct keyed *entry = entries; entry < entries + count; entry++) {
        uint32_t sample = NO_ID;
        if (entry->key < until) {
            const struct repeat *repeat = record_batch_at(batch, entry);
            next->time = entry->key;
            next->period = repeat->period;
            next->sample = sample = sample_of_pattern(repeats, repeat->number);
            __builtin_prefetch(&profile->samples.items[sample == NO_ID ? 0 : sample].count, true);
        }
        *kept = *entry;
        kept += sample == NO_ID;
        next += sample != NO_ID;
    }
    if (next == known)
        return kept;
    profile_repeat_samples(profile, known, (size_t)(next - known));
    struct time_span span = {0};
    for (const struct moment *moment = known; moment < next; moment++)
        time_span_extend(&span, moment->time);
    time_span_join(&sampler->seen, span);
    time_span_join(&sampler->kept, span);
    return kept;
}

void repeats_sift(struct repeats *repeats, struct record_batch *batch, uint64_t until)
{
    const struct load *load = repeats->sampler->load;
    count_all(repeats);
    if (load->profile->timeline || load->filter->from.is_set || load->filter->until.is_set ||
        load->profile->failed || !load->profile->samples.count || !repeats->outcomes.count)
        return;
    keyed_list *entries = &batch->entries;
    struct keyed *kept = entries->items;
    for (size_t i = 0; i < entries->count; i += SIFTED_AT_ONCE)
        kept = sift_group(repeats, batch, until, entries->items + i,
                          min_u64(entries->count - i, SIFTED_AT_ONCE), kept);
    entries->count = (size_t)(kept - entries->items);
}

void repeats_end_era(struct repeats *repeats)
{
    count_all(repeats);
    repeats->era++;
}

void repeats_free(struct repeats *repeats)
{
    vector_free(&repeats->outcomes);
}

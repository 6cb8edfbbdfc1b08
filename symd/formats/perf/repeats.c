#include "symd/formats/perf/repeats.h"

#include "symd/base/prefetch.h"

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

/* Implausible samples are all shown to the sampler, which counts them. */
static void find_outcome(struct repeats *repeats, const struct timed_repeat *timed,
                         struct outcome *outcome)
{
    struct sampler *sampler = repeats->sampler;
    unsigned mode = timed->repeat.pattern->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    uint64_t implausible_count = sampler->implausible_count;
    struct sample sample;
    sample_of_repeat(sampler->mappings->header, &timed->repeat, timed->time, &sample);
    bool may_hold =
        find_conditions(sampler->mappings, sample.pid, sample.tid, &outcome->conditions);
    uint32_t id =
        sampler_note(sampler, &sample, mode) ? sampler_count(sampler, &sample, mode) : NO_ID;
    outcome->sample = may_hold && sampler->implausible_count == implausible_count ? id : NO_ID;
    outcome->era = repeats->era;
}

static void count_repeat(struct repeats *repeats, const struct timed_repeat *timed)
{
    struct sampler *sampler = repeats->sampler;
    struct profile *profile = sampler->load->profile;
    struct outcome *outcome = &repeats->outcomes.items[timed->repeat.number];
    if (outcome->sample == NO_ID ||
        (outcome->era != repeats->era && !still_holds(repeats, outcome)) ||
        !filter_allows_time(sampler->load->filter, profile, timed->time)) {
        find_outcome(repeats, timed, outcome);
        return;
    }
    time_span_extend(&sampler->seen, timed->time);
    time_span_extend(&sampler->kept, timed->time);
    profile_repeat_sample(profile, outcome->sample, timed->time, timed->repeat.period,
                          timed->repeat.cpu);
}

static void count_all(struct repeats *repeats)
{
    const size_t cache_line = 64, lines_of_pattern = 4;
    const struct profile *profile = repeats->sampler->load->profile;
    vector_each(timed, repeats) {
        uint32_t sample = repeats->outcomes.items[timed->repeat.number].sample;
        if (sample != NO_ID)
            __builtin_prefetch(&profile->samples.items[sample], true);
        for (size_t line = 0; sample == NO_ID && line < lines_of_pattern; line++)
            prefetch_at(timed->repeat.pattern, sizeof(uint64_t) - line * cache_line);
    }
    vector_each(timed, repeats)
        if (!profile->failed)
            count_repeat(repeats, timed);
    repeats->count = 0;
}

void repeats_add(struct repeats *repeats, const struct repeat *repeat, uint64_t time)
{
    while (repeats->outcomes.count <= repeat->number) {
        if (!vector_push(&repeats->outcomes, {.sample = NO_ID})) {
            repeats->sampler->load->profile->failed = true;
            return;
        }
    }
    __builtin_prefetch(&repeats->outcomes.items[repeat->number]);
    repeats->items[repeats->count++] = (struct timed_repeat){*repeat, time};
    if (repeats->count == COUNT_OF(repeats->items))
        count_all(repeats);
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

#include "symd/formats/perf/repeats.h"

/* False while the process has two spaces, since a sample may then end the older. */
static bool find_conditions(const struct mappings *mappings, const struct repeat *repeat,
                            struct conditions *conditions)
{
    struct thread *thread = tasks_thread(mappings->tasks, repeat->pid, repeat->tid);
    const struct process *process = tasks_process(mappings->tasks, repeat->pid);
    if (!thread || !process || process->before_exec)
        return false;
    *conditions = (struct conditions){tasks_thread_id(mappings->tasks, thread), process->version,
                                      mappings->kernel_version};
    return true;
}

/* Forgets an outcome that no longer holds. False if none would hold for long. */
static bool review(struct repeats *repeats, const struct repeat *repeat, struct outcome *outcome)
{
    struct conditions now;
    if (!find_conditions(repeats->sampler->mappings, repeat, &now))
        return false;
    if (memcmp(&now, &outcome->conditions, sizeof now) != 0)
        outcome->sample = NO_ID;
    outcome->conditions = now;
    outcome->era = repeats->era;
    return true;
}

static void count_repeat(struct repeats *repeats, const struct repeat *repeat)
{
    struct sampler *sampler = repeats->sampler;
    struct profile *profile = sampler->load->profile;
    struct outcome *outcome = &repeats->outcomes.items[repeat->number];
    bool holds = (outcome->era == repeats->era && outcome->sample != NO_ID) ||
                 review(repeats, repeat, outcome);
    if (holds && outcome->sample != NO_ID &&
        filter_allows_time(sampler->load->filter, profile, repeat->time)) {
        time_span_extend(&sampler->seen, repeat->time);
        time_span_extend(&sampler->kept, repeat->time);
        profile_repeat_sample(profile, outcome->sample, repeat->time, repeat->period, repeat->cpu);
        return;
    }
    struct sample sample = sample_of_repeat(repeat, sampler->mappings->header->big_endian);
    uint32_t id = sampler_add_plain(sampler, &sample,
                                    repeat->pattern->key.misc & PERF_RECORD_MISC_CPUMODE_MASK);
    outcome->sample = holds ? id : NO_ID;
}

static void count_all(struct repeats *repeats)
{
    const size_t cache_line = 64, lines_of_pattern = 4;
    const struct profile *profile = repeats->sampler->load->profile;
    vector_each(repeat, repeats) {
        uint32_t sample = repeats->outcomes.items[repeat->number].sample;
        if (sample != NO_ID)
            __builtin_prefetch(&profile->samples.items[sample], true);
        for (size_t line = 0; sample == NO_ID && line < lines_of_pattern; line++)
            __builtin_prefetch((const char *)&repeat->pattern->number - line * cache_line);
    }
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

void repeats_end_era(struct repeats *repeats)
{
    count_all(repeats);
    repeats->era++;
}

void repeats_free(struct repeats *repeats)
{
    vector_free(&repeats->outcomes);
}

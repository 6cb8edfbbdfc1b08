#include "symd/formats/perf/abridger.h"

#include "symd/base/prefetch.h"
#include "symd/formats/perf/plain_sample.h"
#include "symd/resolve/dumps.h"

enum {
    /* Finding a pattern mostly waits for memory, which many samples can do at once. */
    GROUP_SIZE = 32,
    LONGEST_RUN_IN_STREAM = 128, /* samples; the files of a folder take turns by so many */
};

/* NO_ID unless the record is a sample of a plain event. */
static ALWAYS_INLINE uint32_t plain_event_of(const struct event_table *events,
                                             const struct record *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return NO_ID;
    /* A copy, so that the record itself can stay in registers. */
    uint32_t id = events->events.count == 1 ? 0 : record_event(events, (struct record[]){*record});
    return id != NO_ID && event_is_plain(&events->events.items[id]) ? id : NO_ID;
}

bool abridger_has_use_for(const struct abridger *abridger, const struct record *record)
{
    const struct event_table *events = &abridger->header->events;
    return abridger->may_use_patterns && event_table_has_trailers(events) &&
           plain_event_of(events, record) != NO_ID;
}

/* Samples that are about to be searched for. */
struct group {
    struct pattern_key keys[GROUP_SIZE];
    struct repeat *repeats[GROUP_SIZE];
    size_t count;
};

/* Takes some records. There is room for their repeats. */
static ALWAYS_INLINE void gather(struct group *group, const struct event_table *events,
                                 struct record_run *run, struct cursor *rest)
{
    struct repeat *repeat = run->repeats.items + run->repeats.count;
    size_t count = 0;
    for (const struct repeat *end = repeat + GROUP_SIZE; repeat < end && cursor_left(rest);
         repeat++) {
        repeat->pattern = NULL;
        repeat->number = (uint32_t)(rest->at - run->records.data);
        struct record record = record_take(rest);
        struct pattern_key *key = &group->keys[count];
        uint32_t event = key->head.event = plain_event_of(events, &record);
        if (event == NO_ID ||
            !plain_sample_read(&events->events.items[event], &record, key, repeat) ||
            !time_is_known(repeat->time))
            continue;
        key->hash = pattern_hash(key);
        group->repeats[count++] = repeat;
    }
    run->repeats.count = (size_t)(repeat - run->repeats.items);
    group->count = count;
}

static ALWAYS_INLINE void give_pattern(struct repeat *repeat, const struct pattern *pattern)
{
    repeat->pattern = pattern;
    repeat->number = pattern->number;
}

/* There is room for all as novelties. */
static void search_for_group(const struct patterns *patterns, struct record_run *run,
                             const struct group *group)
{
    const struct pattern *found[GROUP_SIZE];
    patterns_find(patterns, group->keys, group->count, found);
    for (size_t i = 0; i < group->count; i++) {
        if (found[i])
            give_pattern(group->repeats[i], found[i]);
        else
            run->novelties.items[run->novelties.count++] =
                (struct novelty){group->keys[i], (size_t)(group->repeats[i] - run->repeats.items)};
    }
}

/* Once there is no room for more patterns, new samples go on as they are. */
static void add_new_patterns(struct patterns *patterns, struct record_run *run)
{
    const ptrdiff_t ahead = 6;
    HOLD_LOCK(&patterns->lock);
    vector_each(novelty, &run->novelties) {
        if (vector_last(&run->novelties) - novelty >= ahead) {
            prefetch_lines(novelty[ahead].key.chain, 3);
            patterns_prefetch(patterns, novelty[ahead].key.hash);
        }
        const struct pattern *pattern = patterns_add(patterns, &novelty->key);
        if (pattern)
            give_pattern(&run->repeats.items[novelty->place], pattern);
    }
}

bool abridger_survey(struct abridger *abridger, struct record_run *run)
{
    run->repeats.count = run->novelties.count = 0;
    struct cursor rest = cursor_at(run->records, 0, abridger->header->big_endian);
    while (cursor_left(&rest)) {
        if (!vector_reserve(&run->repeats, GROUP_SIZE) ||
            !vector_reserve(&run->novelties, GROUP_SIZE))
            return false;
        struct group group;
        gather(&group, &abridger->header->events, run, &rest);
        search_for_group(&abridger->patterns, run, &group);
    }
    add_new_patterns(&abridger->patterns, run);
    return true;
}

uint64_t abridger_add_whole(struct abridger *abridger, struct record *record)
{
    const struct event_table *events = &abridger->header->events;
    uint64_t time = record_time(events, record);
    struct sample sample;
    if (abridger->may_leave_dumps && record->type == PERF_RECORD_SAMPLE &&
        sample_parse(events, record, &sample) && sample.stack_position &&
        sample.stack.size > DUMP_FINGERPRINT_SIZE) {
        record->body.end = sample.stack.data + DUMP_FINGERPRINT_SIZE;
        record->cut_dump_size = (uint16_t)sample.stack.size;
    }
    record_queue_add(abridger->queue, record, time);
    return time;
}

/* Gives its time, or 0. */
static uint64_t add_record_at(struct abridger *abridger, const struct record_run *run,
                              uint32_t offset)
{
    struct cursor start = cursor_at(run->records, offset, abridger->header->big_endian);
    struct record record = record_take(&start);
    record.position = run->position ? run->position + offset + RECORD_HEADER_SIZE : 0;
    if (record.type != RECORD_END_OF_ROUND)
        return abridger_add_whole(abridger, &record);
    record_queue_end_round(abridger->queue);
    return 0;
}

uint64_t abridger_pass_on(struct abridger *abridger, struct record_run *run)
{
    const struct repeat *repeats = run->repeats.items;
    uint64_t time = 0;
    for (size_t first = 0, end = 0; end < run->repeats.count; first = ++end) {
        while (end < run->repeats.count && repeats[end].pattern)
            end++;
        if (end > first) {
            record_queue_add_repeats(abridger->queue, repeats + first, end - first);
            time = repeats[end - 1].time;
        }
        if (end < run->repeats.count)
            time = add_record_at(abridger, run, repeats[end].number) ?: time;
    }
    return time;
}

uint64_t abridger_add_samples(struct abridger *abridger, struct record_stream *stream,
                              const struct record *record)
{
    struct record_run *run = &abridger->run;
    run->records = record_stream_take_samples(stream, record, LONGEST_RUN_IN_STREAM);
    run->position = record->position ? record->position - RECORD_HEADER_SIZE : 0;
    abridger->queue->failed |= !abridger_survey(abridger, run);
    return abridger->queue->failed ? 0 : abridger_pass_on(abridger, run);
}

void record_run_free(struct record_run *run)
{
    vector_free(&run->repeats);
    vector_free(&run->novelties);
}

void abridger_free(struct abridger *abridger)
{
    patterns_free(&abridger->patterns);
    record_run_free(&abridger->run);
}

#include "symd/formats/perf/abridger.h"

#include "symd/base/prefetch.h"
#include "symd/formats/perf/plain_sample.h"
#include "symd/resolve/dumps.h"

enum {
    /* Finding a pattern mostly waits for memory, which many samples can do at once. */
    GROUP_SIZE = 32,
    LONGEST_RUN_IN_STREAM = 128, /* samples; the files of a folder take turns by so many */
    WORD = sizeof(uint64_t),
};

_Static_assert(sizeof(struct repeat) <= STAND_IN_SIZE, "the queue has room for it");

/* What was taken out of a sample to make it a key. */
struct blanks {
    const struct plain_layout *layout;
    uint64_t words[MOST_MOMENT_WORDS];
};

/* NO_ID unless the record is a sample of a plain event. */
static ALWAYS_INLINE uint32_t plain_event_of(const struct event_table *events,
                                             const struct record *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return NO_ID;
    uint32_t id = events->events.count == 1 ? 0 : record_event(events, record);
    return id != NO_ID && event_is_plain(&events->events.items[id]) ? id : NO_ID;
}

bool abridger_has_use_for(const struct abridger *abridger, const struct record *record)
{
    const struct event_table *events = &abridger->header->events;
    return abridger->may_use_patterns && event_table_has_trailers(events) &&
           plain_event_of(events, record) != NO_ID;
}

/* All of a key but its hash. False unless the record is a plain sample with a time. */
static ALWAYS_INLINE bool make_key(const struct event_table *events, const struct record *record,
                                   struct pattern_key *key, struct blanks *blanks,
                                   struct moment *moment)
{
    key->event = plain_event_of(events, record);
    if (key->event == NO_ID)
        return false;
    const struct event *event = &events->events.items[key->event];
    key->size = plain_sample_read(event, record->body, moment);
    if (!key->size || !time_is_known(moment->time))
        return false;
    uint8_t *body = key->body = (uint8_t *)record->body.at;
    key->misc = record->misc;
    const struct plain_layout layout = *(blanks->layout = &event->plain);
    /* What else sets patterns apart takes the place of the time. */
    uint64_t filling = (uint64_t)key->event << 16 | record->misc;
    for (size_t i = 0; i < layout.moment_word_count; i++, filling = 0) {
        memcpy(&blanks->words[i], body + layout.moment_words[i], WORD);
        memcpy(body + layout.moment_words[i], &filling, WORD);
    }
    return true;
}

static void restore_sample(const struct pattern_key *key, const struct blanks *blanks)
{
    for (size_t i = 0; i < blanks->layout->moment_word_count; i++)
        memcpy(key->body + blanks->layout->moment_words[i], &blanks->words[i], WORD);
}

/* Samples that are about to be searched for. */
struct group {
    struct pattern_key keys[GROUP_SIZE];
    struct blanks blanks[GROUP_SIZE];
    size_t sightings[GROUP_SIZE];
    size_t count;
};

static void search_for_group(const struct abridger *abridger, struct record_run *run,
                             struct group *group)
{
    const struct pattern *found[GROUP_SIZE];
    patterns_find(&abridger->patterns, group->keys, group->count, found);
    for (size_t i = 0; i < group->count; i++) {
        struct sighting *sighting = &run->sightings.items[group->sightings[i]];
        const struct pattern_key *key = &group->keys[i];
        sighting->repeat.pattern = found[i];
        if (found[i]) {
            sighting->repeat.number = found[i]->number;
            continue;
        }
        restore_sample(key, &group->blanks[i]);
        sighting->other.offset = (uint32_t)(key->body - run->records.data) - RECORD_HEADER_SIZE;
        sighting->other.hash = key->hash;
    }
    group->count = 0;
}

bool abridger_survey(const struct abridger *abridger, struct record_run *run)
{
    const struct event_table events = abridger->header->events;
    struct group group;
    group.count = run->sightings.count = 0;
    struct cursor rest = cursor_at(run->records, 0, abridger->header->big_endian);
    while (cursor_left(&rest)) {
        uint32_t offset = (uint32_t)(rest.at - run->records.data);
        struct record record = record_take(&rest);
        if (!vector_reserve(&run->sightings, 1))
            return false;
        struct sighting *sighting = &run->sightings.items[run->sightings.count++];
        struct pattern_key *key = &group.keys[group.count];
        struct moment moment;
        if (unlikely(!make_key(&events, &record, key, &group.blanks[group.count], &moment))) {
            *sighting = (struct sighting){.other.offset = offset};
            continue;
        }
        sighting->time = moment.time;
        sighting->repeat.period = moment.period;
        sighting->repeat.cpu = moment.cpu;
        key->hash = interner_hash(key->body, key->size);
        patterns_prefetch(&abridger->patterns, key->hash);
        group.sightings[group.count++] = run->sightings.count - 1;
        if (group.count == GROUP_SIZE)
            search_for_group(abridger, run, &group);
    }
    search_for_group(abridger, run, &group);
    return true;
}

static ALWAYS_INLINE void add_repeat(struct abridger *abridger, uint64_t time,
                                     const struct repeat *repeat)
{
    struct repeat *room = record_queue_add_stand_in(abridger->queue, time);
    if (room)
        *room = *repeat;
}

static uint64_t add_whole(struct abridger *abridger, struct record *record)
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

/* Once there is no room for more patterns, new samples go on as they are. */
static void add_new_sample(struct abridger *abridger, struct record *record, uint32_t hash)
{
    struct pattern_key key = {.hash = hash};
    struct blanks blanks;
    struct moment moment;
    if (!make_key(&abridger->header->events, record, &key, &blanks, &moment))
        return;
    const struct pattern *pattern = patterns_add(&abridger->patterns, &key);
    if (pattern) {
        add_repeat(abridger, moment.time,
                   &(struct repeat){pattern, moment.period, pattern->number, moment.cpu});
        return;
    }
    restore_sample(&key, &blanks);
    record->body.end = key.body + key.size;
    record_queue_add(abridger->queue, record, moment.time);
}

static uint64_t add_other(struct abridger *abridger, const struct record_run *run,
                          const struct sighting *sighting)
{
    struct cursor start =
        cursor_at(run->records, sighting->other.offset, abridger->header->big_endian);
    struct record record = record_take(&start);
    if (run->position)
        record.position = run->position + sighting->other.offset + RECORD_HEADER_SIZE;
    if (record.type == RECORD_END_OF_ROUND)
        record_queue_end_round(abridger->queue);
    else if (sighting->time)
        add_new_sample(abridger, &record, sighting->other.hash);
    else
        return add_whole(abridger, &record);
    return sighting->time;
}

uint64_t abridger_pass_on(struct abridger *abridger, struct record_run *run)
{
    const ptrdiff_t ahead = 16;
    uint64_t time = 0;
    vector_each(sighting, &run->sightings) {
        if (vector_last(&run->sightings) - sighting >= ahead && !sighting[ahead].repeat.pattern) {
            prefetch_lines(run->records.data + sighting[ahead].other.offset, 4);
            patterns_prefetch(&abridger->patterns, sighting[ahead].other.hash);
        }
        if (sighting->repeat.pattern)
            add_repeat(abridger, time = sighting->time, &sighting->repeat);
        else
            time = add_other(abridger, run, sighting) ?: time;
    }
    return time;
}

uint64_t abridger_add(struct abridger *abridger, struct record_stream *stream,
                      struct record *record)
{
    if (!abridger_has_use_for(abridger, record))
        return add_whole(abridger, record);
    struct record_run *run = &abridger->run;
    run->records = record_stream_take_samples(stream, record, LONGEST_RUN_IN_STREAM);
    run->position = record->position ? record->position - RECORD_HEADER_SIZE : 0;
    abridger->queue->failed |= !abridger_survey(abridger, run);
    return abridger->queue->failed ? 0 : abridger_pass_on(abridger, run);
}

void abridger_free(struct abridger *abridger)
{
    patterns_free(&abridger->patterns);
    vector_free(&abridger->run.sightings);
}

void sample_of_repeat(const struct header *header, const struct repeat *repeat, uint64_t time,
                      struct sample *sample)
{
    const struct pattern *pattern = repeat->pattern;
    struct bytes body = {pattern->body, pattern->size};
    struct record record = {PERF_RECORD_SAMPLE, (uint16_t)pattern->misc,
                            .body = cursor_at(body, 0, header->big_endian)};
    sample_parse_as(&header->events, pattern->event, &record, sample);
    sample->time = time;
    sample->period = repeat->period;
    sample->cpu = repeat->cpu;
}

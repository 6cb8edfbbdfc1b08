#include "symd/formats/perf/abridger.h"

#include "symd/formats/perf/plain_sample.h"
#include "symd/resolve/dumps.h"

enum {
    /* Once there is no more room, samples of new patterns go on as they are. */
    ROOM_FOR_PATTERNS = 32 << 20,
    ROOM_PER_INPUT_BYTE = 8, /* it may be compressed */
    /* Finding a pattern mostly waits for memory, which many samples can do at once. */
    MOST_CANDIDATES = 32,
    WORD = sizeof(uint64_t),
};

_Static_assert(sizeof(struct repeat) <= STAND_IN_SIZE, "the queue has room for it");

/* A sample that is still in the stream's buffer. */
struct candidate {
    uint8_t *body;
    uint32_t size; /* up to the end of its chain */
    uint32_t hash;
    uint32_t event;
    uint16_t misc;
    struct moment moment;
    uint64_t blanked[MOST_MOMENT_WORDS];
};

/* Blanks the words of a sample's moment, and the second time puts them back. */
static ALWAYS_INLINE void exchange_moment(const struct plain_layout *layout,
                                          struct candidate *candidate)
{
    for (size_t i = 0; i < layout->moment_word_count; i++) {
        uint8_t *place = candidate->body + layout->moment_words[i];
        uint64_t word;
        memcpy(&word, place, WORD);
        memcpy(place, &candidate->blanked[i], WORD);
        candidate->blanked[i] = word;
    }
}

/* False unless the record is a plain sample with a time. */
static ALWAYS_INLINE bool make_candidate(struct abridger *abridger, const struct record *record,
                                         struct candidate *candidate)
{
    const struct event_table *events = &abridger->header->events;
    uint32_t id = events->events.count == 1 ? 0 : record_event(events, record);
    if (id == NO_ID || !event_is_plain(&events->events.items[id]))
        return false;
    const struct event *event = &events->events.items[id];
    candidate->size = plain_sample_read(event, record->body, &candidate->moment);
    if (!candidate->size || !time_is_known(candidate->moment.time))
        return false;
    candidate->body = (uint8_t *)record->body.at;
    candidate->event = id;
    candidate->misc = record->misc;
    /* What else sets patterns apart takes the place of the time. */
    memset(candidate->blanked, 0, sizeof candidate->blanked);
    candidate->blanked[0] = (uint64_t)id << 16 | record->misc;
    exchange_moment(&event->plain, candidate);
    candidate->hash = interner_hash(candidate->body, candidate->size);
    interner_prefetch_slot(&abridger->patterns, candidate->hash);
    return true;
}

static bool has_room(struct abridger *abridger, size_t size)
{
    __auto_type store = &abridger->patterns.bytes;
    if (unlikely(!store->items)) {
        uint64_t input_size =
            min_u64(abridger->input_size ?: UINT64_MAX, ROOM_FOR_PATTERNS / ROOM_PER_INPUT_BYTE);
        if (!vector_reserve(store, input_size * ROOM_PER_INPUT_BYTE))
            return false;
    }
    return store->capacity - store->count >= size;
}

static const struct pattern *find_pattern(struct abridger *abridger, const struct candidate *sample)
{
    struct interner *patterns = &abridger->patterns;
    size_t known = patterns->count;
    uint32_t offset = has_room(abridger, sample->size + sizeof(struct pattern))
                          ? intern_hashed(patterns, sample->body, sample->size, sample->hash)
                          : interner_find(patterns, sample->body, sample->size, sample->hash);
    if (offset == NO_ID)
        return NULL;
    struct pattern *pattern = (struct pattern *)(patterns->bytes.items + offset + sample->size);
    if (patterns->count > known) {
        *pattern = (struct pattern){(uint32_t)known, sample->size, sample->event, sample->misc};
        patterns->bytes.count += sizeof *pattern;
    }
    return pattern->size == sample->size ? pattern : NULL; /* else it is the end of a longer one */
}

static void pass_on(struct abridger *abridger, struct candidate *candidate)
{
    const struct header *header = abridger->header;
    const struct pattern *pattern = find_pattern(abridger, candidate);
    struct moment moment = candidate->moment;
    if (unlikely(!pattern)) {
        exchange_moment(&header->events.events.items[candidate->event].plain, candidate);
        struct bytes body = {candidate->body, candidate->size};
        struct record record = {PERF_RECORD_SAMPLE, candidate->misc,
                                .body = cursor_at(body, 0, header->big_endian)};
        record_queue_add(abridger->queue, &record, moment.time);
        return;
    }
    struct repeat *repeat = record_queue_add_stand_in(abridger->queue, moment.time);
    if (repeat)
        *repeat = (struct repeat){pattern, moment.period, pattern->number, moment.cpu};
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

uint64_t abridger_add(struct abridger *abridger, struct record_stream *stream,
                      struct record *record)
{
    struct {
        struct candidate items[MOST_CANDIDATES];
        size_t count;
    } samples;
    if (!abridger->may_use_patterns || record->type != PERF_RECORD_SAMPLE ||
        !event_table_has_trailers(&abridger->header->events) ||
        !make_candidate(abridger, record, &samples.items[0]))
        return add_whole(abridger, record);
    struct record next;
    for (samples.count = 1;
         samples.count < MOST_CANDIDATES && record_stream_peek_sample(stream, &next) &&
         make_candidate(abridger, &next, &samples.items[samples.count]);
         samples.count++)
        record_stream_pass(stream, &next);
    vector_each(sample, &samples)
        interner_prefetch_bytes(&abridger->patterns, sample->size, sample->hash);
    vector_each(sample, &samples)
        pass_on(abridger, sample);
    return vector_last(&samples)->moment.time;
}

void abridger_free(struct abridger *abridger)
{
    interner_free(&abridger->patterns);
}

void sample_of_repeat(const struct header *header, const struct repeat *repeat, uint64_t time,
                      struct sample *sample)
{
    const struct pattern *pattern = repeat->pattern;
    struct bytes body = {(const uint8_t *)pattern - pattern->size, pattern->size};
    struct record record = {PERF_RECORD_SAMPLE, (uint16_t)pattern->misc,
                            .body = cursor_at(body, 0, header->big_endian)};
    sample_parse_as(&header->events, pattern->event, &record, sample);
    sample->time = time;
    sample->period = repeat->period;
    sample->cpu = repeat->cpu;
}

#include "symd/formats/perf/abridger.h"

#include "symd/resolve/dumps.h"

/* Once there is no more room, samples of new patterns go on as they are. */
enum {
    ROOM_FOR_PATTERNS = 32 << 20,
    ROOM_PER_INPUT_BYTE = 8, /* it may be compressed */
};

static bool has_room(struct abridger *abridger, size_t size)
{
    __auto_type store = &abridger->patterns.bytes;
    uint64_t input_size =
        min_u64(abridger->input_size ?: UINT64_MAX, ROOM_FOR_PATTERNS / ROOM_PER_INPUT_BYTE);
    if (unlikely(!store->items) && !vector_reserve(store, input_size * ROOM_PER_INPUT_BYTE))
        return false;
    return store->capacity - store->count >= size;
}

/* The chain's size is in the last word of a key, so no key matches the end of another. */
static const struct pattern *find_pattern(struct abridger *abridger, const char *key, size_t size,
                                          uint32_t hash)
{
    struct interner *patterns = &abridger->patterns;
    size_t known = patterns->count;
    uint32_t offset = has_room(abridger, size + sizeof(struct pattern))
                          ? intern_hashed(patterns, key, size, hash)
                          : interner_find(patterns, key, size, hash);
    if (offset == NO_ID)
        return NULL;
    struct pattern *pattern =
        (struct pattern *)(patterns->bytes.items + offset + size - sizeof pattern->key);
    if (patterns->count > known) {
        pattern->number = known;
        patterns->bytes.count += sizeof pattern->number;
    }
    return pattern;
}

static void pass_on(struct abridger *abridger, const struct candidate *candidate)
{
    const char *body = abridger->bodies.data + candidate->start;
    const struct pattern_key *key = (const struct pattern_key *)(body + candidate->size);
    const struct pattern *pattern = find_pattern(abridger, (const char *)key - key->chain_size,
                                                 candidate->key_size, candidate->hash);
    if (!pattern) {
        struct bytes whole = {(const uint8_t *)body, candidate->size};
        struct record record = {PERF_RECORD_SAMPLE, key->misc,
                                .body = cursor_at(whole, 0, abridger->header->big_endian)};
        record_queue_add(abridger->queue, &record, candidate->repeat.time);
        return;
    }
    struct repeat *repeat = record_queue_add_own(abridger->queue, RECORD_REPEAT, sizeof *repeat,
                                                 candidate->repeat.time);
    if (!repeat)
        return;
    *repeat = candidate->repeat;
    repeat->pattern = pattern;
    repeat->number = (uint32_t)pattern->number;
}

void abridger_flush(struct abridger *abridger)
{
    vector_each(candidate, abridger)
        interner_prefetch_bytes(&abridger->patterns, candidate->key_size, candidate->hash);
    vector_each(candidate, abridger)
        pass_on(abridger, candidate);
    abridger->count = abridger->bodies.length = 0;
}

/* What follows the chain of a plain sample is of no use, so its key can take that place. */
static void add_candidate(struct abridger *abridger, const struct record *record,
                          const struct plain_sample *sample)
{
    uint32_t chain_size = (uint32_t)sample->chain.size;
    uint32_t size = (uint32_t)(sample->chain.data - record->body.at) + chain_size;
    char *body = text_reserve(&abridger->bodies, size + sizeof(struct pattern_key));
    if (!body) {
        abridger->queue->failed = true;
        return;
    }
    memcpy(body, record->body.at, size);
    struct pattern_key *key = (struct pattern_key *)(body + size);
    *key = (struct pattern_key){sample->address,         sample->pid,  sample->tid,
                                (uint16_t)sample->event, record->misc, chain_size};
    uint64_t task = (uint64_t)sample->tid << 16 ^ sample->event;
    struct candidate *candidate = &abridger->items[abridger->count++];
    *candidate = (struct candidate){
        .repeat = {NULL, sample->time, sample->period, 0, sample->cpu, sample->pid, sample->tid},
        .start = (uint32_t)abridger->bodies.length,
        .size = size,
        .key_size = chain_size + (uint32_t)sizeof *key,
        .hash = interner_hash(sample->chain.data, chain_size) ^
                (uint32_t)hash_u64(sample->address ^ task << 24),
    };
    interner_prefetch_slot(&abridger->patterns, candidate->hash);
    abridger->bodies.length += size + sizeof *key;
    if (abridger->count == COUNT_OF(abridger->items))
        abridger_flush(abridger);
}

static void cut_dump(const struct event_table *events, struct record *record)
{
    struct sample sample;
    if (record->type != PERF_RECORD_SAMPLE || !sample_parse(events, record, &sample) ||
        !sample.stack_position || sample.stack.size <= DUMP_FINGERPRINT_SIZE)
        return;
    record->body.end = sample.stack.data + DUMP_FINGERPRINT_SIZE;
    record->cut_dump_size = (uint16_t)sample.stack.size;
}

uint64_t abridger_add(struct abridger *abridger, struct record *record)
{
    const struct event_table *events = &abridger->header->events;
    struct plain_sample sample;
    if (abridger->may_use_patterns && sample_parse_plain(events, record, &sample)) {
        add_candidate(abridger, record, &sample);
        return sample.time;
    }
    uint64_t time = record_time(events, record);
    if (abridger->may_leave_dumps)
        cut_dump(events, record);
    abridger_flush(abridger);
    record_queue_add(abridger->queue, record, time);
    return time;
}

void abridger_free(struct abridger *abridger)
{
    interner_free(&abridger->patterns);
    text_free(&abridger->bodies);
}

struct sample sample_of_repeat(const struct repeat *repeat, bool big_endian)
{
    const struct pattern_key *key = &repeat->pattern->key;
    struct bytes chain = {(const uint8_t *)key - key->chain_size, key->chain_size};
    struct cursor nothing = cursor_at((struct bytes){0}, 0, big_endian);
    return (struct sample){
        .event = key->event,
        .is_exact = key->misc & PERF_RECORD_MISC_EXACT_IP,
        .address = key->address,
        .pid = key->pid,
        .tid = key->tid,
        .cpu = repeat->cpu,
        .time = repeat->time,
        .period = repeat->period,
        .counters = nothing,
        .chain = cursor_at(chain, 0, big_endian),
        .calls = nothing,
    };
}

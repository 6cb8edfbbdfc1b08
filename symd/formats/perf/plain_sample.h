/* The usual kind of sample: some fields at fixed places, and then a call chain. */
#ifndef SYMD_FORMATS_PERF_PLAIN_SAMPLE_H
#define SYMD_FORMATS_PERF_PLAIN_SAMPLE_H

#include "symd/formats/perf/event.h"
#include "symd/formats/perf/patterns.h"

/* Raw data may turn out to hold another stack, once the event has its name. */
static inline bool event_is_plain(const struct event *event)
{
    return event->has_plain_fields &&
           (!(event->sample_type & PERF_SAMPLE_RAW) || (event->name && !event_is_off_cpu(event)));
}

/*
 * Far quicker than sample_parse(). Fills in a key but for its event and hash, and a repeat but for
 * its pattern. False if the record is too short.
 */
static ALWAYS_INLINE bool plain_sample_read(const struct event *event, const struct record *record,
                                            struct pattern_key *key, struct repeat *repeat)
{
    uint64_t type = event->sample_type;
    struct cursor body = record->body;
    if (type & PERF_SAMPLE_IDENTIFIER)
        cursor_skip(&body, sizeof(uint64_t));
    key->head.address = cursor_u64(&body);
    key->head.pid = (int32_t)cursor_u32(&body);
    key->head.tid = (int32_t)cursor_u32(&body);
    repeat->time = cursor_u64(&body);
    cursor_skip(&body, event->gap_after_time);
    repeat->cpu = -1;
    if (type & PERF_SAMPLE_CPU) {
        repeat->cpu = (int32_t)cursor_u32(&body);
        cursor_skip(&body, sizeof(uint32_t));
    }
    repeat->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : max_u64(event->period, 1);
    uint64_t count = type & PERF_SAMPLE_CALLCHAIN ? min_u64(cursor_u64(&body), UINT32_MAX) : 0;
    struct bytes chain = cursor_bytes(&body, count * sizeof(uint64_t));
    key->chain = chain.data;
    key->head.chain_size = (uint16_t)chain.size;
    key->head.misc = record->misc;
    return !body.overrun;
}

/* What sample_parse() would have made of the record. */
static inline struct sample sample_of_repeat(const struct repeat *repeat, bool big_endian)
{
    const struct pattern_head *head = &repeat->pattern->head;
    struct bytes chain = {repeat->pattern->chain, head->chain_size};
    struct cursor none = cursor_at((struct bytes){0}, 0, big_endian);
    return (struct sample){.event = head->event,
                           .is_exact = head->misc & PERF_RECORD_MISC_EXACT_IP,
                           .address = head->address,
                           .pid = head->pid,
                           .tid = head->tid,
                           .cpu = repeat->cpu,
                           .time = repeat->time,
                           .period = repeat->period,
                           .chain = cursor_at(chain, 0, big_endian),
                           .counters = none,
                           .calls = none};
}

#endif

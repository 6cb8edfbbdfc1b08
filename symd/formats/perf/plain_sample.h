/* The usual kind of sample: some fields at fixed places, and then a call chain. */
#ifndef SYMD_FORMATS_PERF_PLAIN_SAMPLE_H
#define SYMD_FORMATS_PERF_PLAIN_SAMPLE_H

#include "symd/formats/perf/event.h"
#include "symd/profile/timeline.h"

/* Raw data may turn out to hold another stack, once the event has its name. */
static inline bool event_is_plain(const struct event *event)
{
    return event->plain.moment_word_count &&
           (!(event->sample_type & PERF_SAMPLE_RAW) || (event->name && !event_is_off_cpu(event)));
}

/* Far quicker than sample_parse(). Gives the size up to the chain's end; 0 if it is too short. */
static ALWAYS_INLINE uint32_t plain_sample_read(const struct event *event, struct cursor body,
                                                struct moment *moment)
{
    const uint8_t *start = body.at;
    uint64_t type = event->sample_type;
    cursor_skip(&body, event->plain.moment_words[0]);
    moment->time = cursor_u64(&body);
    cursor_skip(&body, event->plain.gap_after_time);
    moment->cpu = -1;
    if (type & PERF_SAMPLE_CPU) {
        moment->cpu = (int32_t)cursor_u32(&body);
        cursor_skip(&body, sizeof(uint32_t));
    }
    moment->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : max_u64(event->period, 1);
    if (type & PERF_SAMPLE_CALLCHAIN)
        cursor_skip(&body, min_u64(cursor_u64(&body), UINT32_MAX) * sizeof(uint64_t));
    return body.overrun ? 0 : (uint32_t)(body.at - start);
}

#endif

/*
 * From sample records to the samples of the profile: call chains become stacks, the filter is
 * applied, and a group that was read with its leader gives a sample to each member.
 */
#ifndef FORMATS_PERF_SAMPLER_H
#define FORMATS_PERF_SAMPLER_H

#include "symd/formats/common/load.h"
#include "symd/formats/perf/mappings.h"

/* A sample that waits for the user part of its call chain. */
struct waiting_sample {
    uint64_t cookie;
    struct pending_sample sample; /* with the kernel's part as its stack, or NO_ID */
};

typedef VECTOR(struct waiting_sample) waiting_list;

struct time_span {
    uint64_t first;
    uint64_t last;
};

static inline void time_span_extend(struct time_span *span, uint64_t time)
{
    if (time >= FIRST_MADE_UP_TIME)
        return;
    span->first = span->first ? min_u64(span->first, time) : time;
    span->last = max_u64(span->last, time);
}

static inline void time_span_join(struct time_span *span, struct time_span other)
{
    if (other.first) {
        time_span_extend(span, other.first);
        time_span_extend(span, other.last);
    }
}

/* Set the first two members, and the recording of `dumps`; zero the rest. */
struct sampler {
    struct load *load;
    struct mappings *mappings;

    VECTOR(uint32_t) event_ids;    /* in the profile, by index in the recording */
    struct recent_address *recent; /* from the first sample on */
    id_vector stack;
    struct interner counter_keys;
    VECTOR(uint64_t) counts; /* the last reading of each counter */
    struct id_map waiting_by_tid;
    VECTOR(waiting_list) waiting;

    struct time_span seen;
    struct time_span kept; /* by the filter */
    uint64_t unreadable_count;
    uint64_t implausible_count;
    /* Of the last sample in a program, and of the last in the kernel. */
    struct last_leaf {
        uint32_t location;
        uint64_t address;
    } last_leaves[2];
    bool has_dumps; /* so all its samples wait in `dumps`, and stay in order */
    struct dumps dumps;
};

/* A hint that a sample at this address will soon be counted. */
void sampler_expect(const struct sampler *sampler, unsigned mode, uint64_t address);

void sampler_add_sample(struct sampler *sampler, const struct record *record);

/*
 * The same in two steps. The first is false if the sample is unreadable. The second gives its id in
 * the profile; NO_ID if it is left out, has to wait, or counts for a group.
 */
bool sampler_read(struct sampler *sampler, const struct record *record, struct sample *sample);
uint32_t sampler_count(struct sampler *sampler, struct sample *sample, unsigned mode);

/* The first step for a sample that is parsed already. False if out of memory. */
bool sampler_note(struct sampler *sampler, struct sample *sample, unsigned mode);

/* Counts it for this event of the profile instead. False if the filter leaves it out. */
bool sampler_count_as(struct sampler *sampler, const struct sample *sample, unsigned mode,
                      uint32_t event);

/* The profile's duration reaches at least to this time. */
void sampler_keep_time(struct sampler *sampler, uint64_t time);

void sampler_add_deferred_chain(struct sampler *sampler, const struct record *record);

/* Counts the samples that are still waiting, with what they have. */
void sampler_finish(struct sampler *sampler);
void sampler_free(struct sampler *sampler);

#endif

/*
 * Passes records on to the queue that puts them in order, and makes samples small on the way.
 *
 * Most samples repeat an earlier one in all but their moment: the time, period and processor. With
 * those blanked, a record is stored once, as a numbered pattern, and the sampler need not even look
 * at its repeats. A stack dump is left in its file, from which it will be read when it is unwound.
 */
#ifndef SYMD_FORMATS_PERF_ABRIDGER_H
#define SYMD_FORMATS_PERF_ABRIDGER_H

#include "symd/formats/perf/header.h"
#include "symd/formats/perf/order.h"
#include "symd/formats/perf/stream.h"

/* It follows its record's body in memory. Neither ever moves, so another thread may read them. */
struct pattern {
    uint32_t number; /* from 0, in the order of the file */
    uint32_t size;   /* of the body */
    uint32_t event;
    uint32_t misc;
};

/* What the queue holds in place of a sample. */
struct repeat {
    const struct pattern *pattern;
    uint64_t period;
    uint32_t number; /* the pattern's, so that few need to be read */
    int32_t cpu;
};

/* Set the first five members, and zero the rest. */
struct abridger {
    struct record_queue *queue;
    const struct header *header;
    uint64_t input_size; /* 0 if unknown */
    bool may_use_patterns;
    bool may_leave_dumps;

    struct interner patterns;
};

/* Adds the stream's latest record, and perhaps some samples after it. Gives the last one's time. */
uint64_t abridger_add(struct abridger *abridger, struct record_stream *stream,
                      struct record *record);
void abridger_free(struct abridger *abridger);

/* The sample that a repeat stands for. */
void sample_of_repeat(const struct header *header, const struct repeat *repeat, uint64_t time,
                      struct sample *sample);

#endif

/*
 * Passes records on to the queue that puts them in order, and makes samples small on the way.
 *
 * Most samples repeat an earlier one in all but their time. What they share is stored once, as a
 * numbered pattern, so that the sampler need not even look at their call chains. A stack dump is
 * left in its file, from which it will be read when it is unwound.
 */
#ifndef SYMD_FORMATS_PERF_ABRIDGER_H
#define SYMD_FORMATS_PERF_ABRIDGER_H

#include "symd/formats/perf/header.h"
#include "symd/formats/perf/order.h"

/* It follows its call chain in memory. Neither ever moves, so another thread may read them. */
struct pattern {
    struct pattern_key {
        uint64_t address;
        int32_t pid;
        int32_t tid;
        uint16_t event;
        uint16_t misc;
        uint32_t chain_size;
    } key;
    uint64_t number; /* from 0, in the order of the file */
};

/* The body of a RECORD_REPEAT. It has enough of the pattern that few need to be read. */
struct repeat {
    const struct pattern *pattern;
    uint64_t time;
    uint64_t period;
    uint32_t number;
    int32_t cpu;
    int32_t pid;
    int32_t tid;
};

/* Set the first five members, and zero the rest. */
struct abridger {
    struct record_queue *queue;
    const struct header *header;
    uint64_t input_size; /* 0 if unknown */
    bool may_use_patterns;
    bool may_leave_dumps;

    struct interner patterns;
    /* Finding a pattern mostly waits for memory, which many samples can do at once. */
    struct candidate {
        struct repeat repeat;
        uint32_t start, size; /* of its body in `bodies`, where the pattern's key follows */
        uint32_t key_size;    /* with the chain */
        uint32_t hash;
    } items[32];
    size_t count;
    struct text bodies;
};

/* Gives the record's time. It is in the queue once the abridger is flushed. */
uint64_t abridger_add(struct abridger *abridger, struct record *record);
void abridger_flush(struct abridger *abridger);
void abridger_free(struct abridger *abridger);

/* The sample that a repeat stands for. */
struct sample sample_of_repeat(const struct repeat *repeat, bool big_endian);

#endif

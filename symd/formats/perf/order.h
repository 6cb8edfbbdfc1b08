/*
 * Putting records in time order, with bounded memory.
 *
 * perf empties each processor's buffer in turn and then marks the end of a round. A record of the
 * next round can be older than some of this one, but not than any of the round before, so those are
 * due. Where there are no marks, the older half is released whenever the queue is full.
 *
 * Records are released in batches, which a second thread may sort and consume while more are added.
 */
#ifndef FORMATS_PERF_ORDER_H
#define FORMATS_PERF_ORDER_H

#include "symd/base/assistant.h"
#include "symd/base/sort.h"
#include "symd/base/text.h"
#include "symd/formats/perf/format.h"
#include "symd/formats/perf/patterns.h"

typedef void record_consumer(void *context, const struct record *record, uint64_t time);
typedef void repeat_consumer(void *context, const struct repeat *repeat);

struct record_batch {
    keyed_list entries; /* times, and offsets in `held` */
    struct text held;
};

enum {
    IS_REPEAT = 1 /* added to its offset */
};

static ALWAYS_INLINE const void *record_batch_at(const struct record_batch *batch,
                                                 const struct keyed *entry)
{
    return batch->held.data + (entry->value & ~(uint64_t)IS_REPEAT);
}

/*
 * Gets a batch before it is sorted. Its entries before `first_record_time` are all repeats; it
 * may deal with any of those for which the order does not matter, and take them out.
 */
typedef void batch_sifter(void *context, struct record_batch *batch, uint64_t first_record_time);

/* Set the first six members, and zero the rest. It must stay where it is. */
struct record_queue {
    record_consumer *consume;
    void *context;
    size_t capacity; /* in bytes, until a round ends */
    bool may_use_thread;
    repeat_consumer *consume_repeat;
    batch_sifter *sift; /* may be NULL */

    struct record_batch waiting;
    struct record_batch released;
    uint64_t first_record_time; /* in that */
    bool has_failed_to_sort;    /* it, for want of memory */
    struct assistant assistant;
    uint64_t newest;
    uint64_t newest_of_last_round;
    uint64_t due_until;    /* 0 if nothing is due */
    uint64_t forced_until; /* the latest time that was released for want of room */
    uint64_t late_count;   /* of records, other than samples, that were older than that */
    bool failed;           /* out of memory */
};

/* Copies the record. One without a time is consumed at once. */
void record_queue_add(struct record_queue *queue, const struct record *record, uint64_t time);

/* Their times are known. */
void record_queue_add_repeats(struct record_queue *queue, const struct repeat *repeats,
                              size_t count);
void record_queue_end_round(struct record_queue *queue);

/* Consumes what is due, or all. After either, the caller may touch what the consumer does. */
void record_queue_catch_up(struct record_queue *queue);
void record_queue_drain(struct record_queue *queue);
void record_queue_free(struct record_queue *queue);

#endif

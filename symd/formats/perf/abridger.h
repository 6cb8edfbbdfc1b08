/*
 * Passes records on to the queue that puts them in order, and makes samples small on the way.
 *
 * A plain sample becomes a repeat of a pattern, and the sampler need look only at the first of
 * each. A stack dump is left in its file, from which it will be read when it is unwound.
 */
#ifndef SYMD_FORMATS_PERF_ABRIDGER_H
#define SYMD_FORMATS_PERF_ABRIDGER_H

#include "symd/formats/perf/header.h"
#include "symd/formats/perf/order.h"
#include "symd/formats/perf/stream.h"

/* Whole records of the kernel's and ends of rounds, as a file has them. A zeroed run is empty. */
struct record_run {
    struct bytes records; /* borrowed */
    uint64_t position;    /* as of a record, but of the first one's header */

    /* One for each record. Without a pattern, its `number` is the record's offset. */
    VECTOR(struct repeat) repeats;
    VECTOR(struct novelty {
        struct pattern_key key; /* that was not found */
        size_t place;           /* in `repeats` */
    })
    novelties;
};

void record_run_free(struct record_run *run);

/* Set the first two members and the table's size, and zero the rest. The flags may change. */
struct abridger {
    struct record_queue *queue;
    const struct header *header;
    bool may_use_patterns;
    bool may_leave_dumps;
    struct patterns patterns;

    struct record_run run; /* for abridger_add_samples() */
};

/* Whether the record is a sample of the kind that has a pattern. */
bool abridger_has_use_for(const struct abridger *abridger, const struct record *record);

/* Adds any record of the kernel's, and gives its time. */
uint64_t abridger_add_whole(struct abridger *abridger, struct record *record);

/* Adds the stream's latest record, which is of use, and some samples after it. Gives a time. */
uint64_t abridger_add_samples(struct abridger *abridger, struct record_stream *stream,
                              const struct record *record);

/*
 * The same for a run, in two steps. The first finds the repeats, on any number of threads while the
 * header stays as it is; false if out of memory. The second takes one run at a time, in order.
 */
bool abridger_survey(struct abridger *abridger, struct record_run *run);
uint64_t abridger_pass_on(struct abridger *abridger, struct record_run *run);

void abridger_free(struct abridger *abridger);

#endif

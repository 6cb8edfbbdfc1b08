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
#include "symd/formats/perf/patterns.h"
#include "symd/formats/perf/stream.h"

/* What the queue holds in place of a sample. */
struct repeat {
    const struct pattern *pattern;
    uint64_t period;
    uint32_t number; /* the pattern's, so that few need to be read */
    int32_t cpu;
};

/* Whole records of the kernel's and ends of rounds, as a file has them. A zeroed run is empty. */
struct record_run {
    struct bytes records; /* borrowed; they are changed for a while */
    uint64_t position;    /* as of a record, but of the first one's header */
    VECTOR(struct sighting {
        uint64_t time; /* 0 unless it is a plain sample */
        union {
            struct repeat repeat;
            struct {
                const struct pattern *none; /* NULL, which tells the two apart */
                uint32_t offset;            /* in `records` */
                uint32_t hash;
            } other;
        };
    })
    sightings; /* one for each record */
};

/* Set the first four members and the table's size, and zero the rest. */
struct abridger {
    struct record_queue *queue;
    const struct header *header;
    bool may_use_patterns;
    bool may_leave_dumps;
    struct patterns patterns;

    struct record_run run; /* for abridger_add() */
};

/* Whether the record is a sample of the kind that has a pattern. */
bool abridger_has_use_for(const struct abridger *abridger, const struct record *record);

/* Adds the stream's latest record, and perhaps some samples after it. Gives the last one's time. */
uint64_t abridger_add(struct abridger *abridger, struct record_stream *stream,
                      struct record *record);

/*
 * The same for a run, in two steps. The first finds the repeats, on any number of threads while the
 * header stays as it is; false if out of memory. The second takes one run at a time, in order.
 */
bool abridger_survey(const struct abridger *abridger, struct record_run *run);
uint64_t abridger_pass_on(struct abridger *abridger, struct record_run *run);

void abridger_free(struct abridger *abridger);

/* The sample that a repeat stands for. */
void sample_of_repeat(const struct header *header, const struct repeat *repeat, uint64_t time,
                      struct sample *sample);

#endif

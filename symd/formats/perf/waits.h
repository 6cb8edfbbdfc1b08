/*
 * From context switches to waits. A thread's wait runs from its switch out to its next switch in,
 * and is counted then: as a sample with the wait's start as its time, its length as its period, and
 * the stack of the sample that the kernel took at the switch. perf's off-CPU samples are such waits
 * already.
 */
#ifndef SYMD_FORMATS_PERF_WAITS_H
#define SYMD_FORMATS_PERF_WAITS_H

#include "symd/formats/perf/sampler.h"

/* Set the first member, and zero the rest. Running out of memory marks the profile as failed. */
struct waits {
    struct sampler *sampler;

    VECTOR(struct watched_thread) threads;
    struct id_map threads_by_tid;
    uint64_t now; /* of the latest record that is no sample */

    /* Of the recording's events, as far as they are known. */
    size_t events_seen;
    uint32_t running_event; /* the one that tells where threads ran; NO_ID if none does */
    bool has_switches;
    bool has_switch_samples;
    bool has_off_cpu;

    uint32_t no_stack; /* the stack of a wait that no sample came with; 0 until it is needed */
    uint64_t time_with_stack, time_without_stack;
};

/* Whether each must come whole, as a wait is counted from a sample's record some time later. */
bool waits_need_every_sample(enum wait_mode mode, const struct event_table *table);

/* In place of sampler_add_sample(), where waits are wanted. */
void waits_add_sample(struct waits *waits, const struct record *record);

/* Takes note of a switch, or of the start or end of a thread, and ignores any other record. */
void waits_apply(struct waits *waits, const struct record *record, uint64_t time);

/* Counts the waits that outlast the recording. False if it tells of none. `name` is for a warning.
 */
bool waits_finish(struct waits *waits, const char *name);
void waits_free(struct waits *waits);

#endif

/*
 * Where the threads' time went. Each activity is an event of the profile that counts nanoseconds,
 * so every view sums waits as it sums samples.
 */
#ifndef SYMD_PROFILE_WAITS_H
#define SYMD_PROFILE_WAITS_H

#include "symd/base/error.h"
#include "symd/profile/profile.h"

/* What a reader is to do about waits, and which events are then selected. */
enum wait_mode {
    WAITS_IGNORED,
    WAITS_BESIDE_SAMPLES, /* add them if they were recorded, and leave the samples as they are */
    WAITS_ALONE,
    WAITS_AND_RUNNING,
};

static inline bool activity_is_wait(enum activity activity)
{
    return activity > ACTIVITY_RUNNING;
}

/* A word such as "blocked", which is also the name of its event. */
const char *activity_name(enum activity activity);

/* The same for people, such as "blocking its worker". */
const char *activity_phrase(enum activity activity);

/* Adds the event if it is new. */
uint32_t profile_event_of(struct profile *profile, enum activity activity);

/* In nanoseconds, whether or not it is selected. */
uint64_t profile_time_of(const struct profile *profile, enum activity activity);

/* How long all threads ran, in nanoseconds; 0 if no event tells. */
struct processor_time {
    uint64_t time;
    bool is_estimate; /* from the rate of a counter's samples */
};

struct processor_time profile_processor_time(const struct profile *profile);

/* WAITS_ALONE or WAITS_AND_RUNNING if that is what is selected, and otherwise WAITS_IGNORED. */
enum wait_mode profile_selected_waits(const struct profile *profile);

/* A location with one frame that is no code, but a remark such as "[blocked]". */
uint32_t profile_add_label(struct profile *profile, const char *label);

/*
 * Once frames have names: tells idle workers and the tasks that block one from other waits. In
 * each wait's stack, a label that names its kind takes the place of the scheduler's own frames.
 */
void profile_classify_waits(struct profile *profile);

/* Selects the activities of a mode that leaves no other samples. Fails if there is no wait. */
bool profile_select_waits(struct profile *profile, enum wait_mode mode, bool with_idle,
                          struct symd_error *error);

#endif

/* Driving the rewriter, on a live pipe too, where only time tells that a trace has ended. */
#include "symd/backtrace/rewriter.h"
#include "symd/cli/symbolize/job.h"

#include <poll.h>
#include <time.h>

enum {
    READ_SIZE = 128 << 10,

    /* In milliseconds, from the last frame. */
    PAUSE = 250,
    LONG_PAUSE = 2000, /* for a trace that is too short to be read yet */
    /* And from the first, when traces never stop coming. */
    LONGEST_HOLD = 3000,
};

struct hold {
    uint64_t progress;
    int64_t since;
    int64_t last_frame;
    bool was_patient;
};

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool is_readable_within(int descriptor, int64_t milliseconds)
{
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    return poll(&wanted, 1, milliseconds > 0 ? (int)milliseconds : 0) != 0;
}

/* Returns when there is input or nothing is held back, having written all that it could. */
static bool wait_for_input(struct rewriter *rewriter, struct sink *sink, int descriptor,
                           struct hold *hold, struct symd_error *error)
{
    while (!is_readable_within(descriptor, 0)) {
        sink_flush(sink);
        uint64_t progress = rewriter_progress(rewriter);
        int64_t now = milliseconds_now();
        if (progress != hold->progress)
            *hold = (struct hold){progress, hold->progress ? hold->since : now, now, false};
        bool is_overdue = now - hold->since > LONGEST_HOLD;
        int64_t left = hold->last_frame + (hold->was_patient ? LONG_PAUSE : PAUSE) - now;
        if (!progress || (!is_overdue && is_readable_within(descriptor, left)))
            break;
        if (!rewriter_pause(rewriter, !hold->was_patient, error))
            return false;
        hold->was_patient = true;
        hold->since = now;
    }
    return true;
}

bool symbolize_text(struct symbolize_job *job, struct symd_member *input, int descriptor,
                    struct symd_error *error)
{
    AUTO_REWRITER struct rewriter *rewriter = rewriter_new(&job->options, &job->sink.text);
    AUTO_FREE uint8_t *buffer = allocate_zeroed(READ_SIZE, 1);
    if (!rewriter || !buffer)
        return fail_memory(error);
    job->has_read_text = true;
    struct hold hold = {0};
    ptrdiff_t count;
    while ((count = symd_member_read(input, buffer, READ_SIZE, error)) > 0) {
        if (!rewriter_feed(rewriter, (struct bytes){buffer, (size_t)count}, error) ||
            (descriptor >= 0 && !wait_for_input(rewriter, &job->sink, descriptor, &hold, error)))
            return false;
        if (!sink_pump(&job->sink))
            return true; /* the command says why */
    }
    return rewriter_finish(rewriter, count ? NULL : error) && count == 0;
}

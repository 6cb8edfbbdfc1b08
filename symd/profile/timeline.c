#include "symd/profile/timeline.h"

#include "symd/base/file.h"
#include "symd/base/scratch.h"

#include <errno.h>
#include <unistd.h>

enum {
    NEWEST_COUNT = 1 << 13 /* a multiple of a walk's block, so that the file holds whole ones */
};

static void store_newest(struct timeline *timeline)
{
    if (!timeline->stored_count && (timeline->file = scratch_file_open(&timeline->error)) < 0)
        return;
    if (!file_write_all(timeline->file, timeline->newest.items,
                        NEWEST_COUNT * sizeof(struct moment)))
        scratch_file_fail(&timeline->error);
    timeline->stored_count += NEWEST_COUNT;
    timeline->newest.count = 0;
}

uint64_t timeline_reserve(struct timeline *timeline)
{
    if (timeline->newest.count == NEWEST_COUNT && !timeline->error.status)
        store_newest(timeline);
    if (!timeline->error.status && !vector_push(&timeline->newest, {0}))
        (void)fail_memory(&timeline->error);
    return timeline_length(timeline) - 1;
}

void timeline_fill(struct timeline *timeline, uint64_t place, struct moment moment)
{
    if (timeline->error.status)
        return;
    if (place >= timeline->stored_count)
        timeline->newest.items[place - timeline->stored_count] = moment;
    else if (pwrite(timeline->file, &moment, sizeof moment, (off_t)(place * sizeof moment)) !=
             sizeof moment)
        scratch_file_fail(&timeline->error);
}

bool timeline_check(const struct timeline *timeline, struct symd_error *error)
{
    if (timeline->error.status)
        *error = timeline->error;
    return !timeline->error.status;
}

void timeline_free(struct timeline *timeline)
{
    if (timeline->stored_count)
        close(timeline->file);
    vector_free(&timeline->newest);
}

const struct moment *timeline_next(struct timeline_walk *walk)
{
    const struct timeline *timeline = walk->timeline;
    if (walk->error || walk->place == timeline_length(timeline))
        return NULL;
    uint64_t place = walk->place++;
    if (place >= timeline->stored_count)
        return &timeline->newest.items[place - timeline->stored_count];
    size_t index = place % COUNT_OF(walk->block);
    if (index == 0) {
        ssize_t size = pread(timeline->file, walk->block, sizeof walk->block,
                             (off_t)(place * sizeof *walk->block));
        if (size != sizeof walk->block)
            walk->error = size < 0 ? errno : EIO;
    }
    return walk->error ? NULL : &walk->block[index];
}

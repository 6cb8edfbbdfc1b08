#include "symd/perf/reader.h"

#include "symd/base/file.h"
#include "symd/base/scratch.h"
#include "symd/perf/evidence.h"
#include "symd/perf/images.h"
#include "symd/perf/kernel.h"
#include "symd/perf/observer.h"
#include "symd/perf/order.h"
#include "symd/perf/sampler.h"
#include "symd/perf/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Once rounds are marked they bound the queue, and its capacity is only a last resort. */
    QUEUE_WITHOUT_ROUNDS = 32 << 20,
    QUEUE_WITH_ROUNDS = 1 << 30,
    RECORDS_PER_PROGRESS = 1 << 14,
};

struct lane {
    struct record_stream stream;
    uint64_t time; /* of its last record */
    bool is_done;
};

struct reader {
    struct session *session;
    const struct input_files *source;
    struct header header;
    struct system system;
    struct sampler sampler;
    struct record_queue queue;
    VECTOR(struct lane) lanes;
    uint64_t sample_records;
    uint64_t records_of_no_type;
    bool has_met_kernel;

    /* perf sums up at the end what the kernel reported on the way, so only the larger counts. */
    uint64_t lost_on_the_way;
    uint64_t lost_in_summary;
    uint64_t lost_in_hardware;
};

bool source_add_file(struct input_files *source, int descriptor, struct symd_error *error)
{
    if (!vector_push(&source->descriptors, descriptor)) {
        close(descriptor);
        return fail_memory(error);
    }
    uint8_t start[PIPE_HEADER_SIZE];
    struct stat status;
    ssize_t size = pread(descriptor, start, sizeof start, 0);
    if (size < 0 || fstat(descriptor, &status) != 0)
        return fail_errno(error, "read", source->name);
    if (source->descriptors.count == 1)
        source->form = recording_form((struct bytes){start, (size_t)size}, &source->big_endian);
    int64_t written = wall_clock_of(status.st_mtim);
    source->written = written > source->written ? written : source->written;
    source->size += (uint64_t)status.st_size;
    return true;
}

void source_close(struct input_files *source)
{
    vector_each(descriptor, &source->descriptors)
        close(*descriptor);
    vector_free(&source->descriptors);
}

static void reader_free(struct reader *reader)
{
    vector_each(lane, &reader->lanes)
        record_stream_free(&lane->stream);
    vector_free(&reader->lanes);
    record_queue_free(&reader->queue);
    sampler_free(&reader->sampler);
    system_free(&reader->system);
    header_free(&reader->header);
}

static bool has_failed(const struct reader *reader)
{
    return reader->session->profile.failed || reader->header.failed || reader->queue.failed;
}

static void meet_kernel(struct reader *reader)
{
    reader->has_met_kernel = true;
    /* A pipe may still be recording, and modules may be loaded until it ends. */
    if (reader->source->form == FORM_FILE)
        expect_kernel(reader->session, system_kernel_id(&reader->system));
}

static void consume(void *context, const struct record *record, uint64_t time)
{
    struct reader *reader = context;
    struct cursor body = record->body;
    if (has_failed(reader))
        return;
    if (record->type == PERF_RECORD_SAMPLE) {
        reader->sample_records++;
        sampler_add_sample(&reader->sampler, record);
        if (unlikely(reader->system.kernel_image && !reader->has_met_kernel))
            meet_kernel(reader);
    } else if (record->type == RECORD_DEFERRED_CHAIN) {
        sampler_add_deferred_chain(&reader->sampler, record);
    } else if (record->type == PERF_RECORD_LOST) {
        cursor_skip(&body, sizeof(uint64_t));
        reader->lost_on_the_way = add_saturating(reader->lost_on_the_way, cursor_u64(&body));
    } else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & MISC_LOST_TO_FILTER)) {
        uint64_t *lost = time ? &reader->lost_in_hardware : &reader->lost_in_summary;
        *lost = add_saturating(*lost, cursor_u64(&body));
    } else {
        system_apply(&reader->system, record, time);
    }
}

static bool open_lanes(struct reader *reader, struct symd_error *error)
{
    const struct input_files *source = reader->source;
    struct header *header = &reader->header;
    *header = (struct header){.big_endian = source->big_endian,
                              .data_start = PIPE_HEADER_SIZE,
                              .data_end = UNTIL_THE_END};
    if (source->form == FORM_FILE &&
        !header_read_file(header, source->descriptors.items[0], source->name, error))
        return false;
    for (size_t i = 0; i < max_u64(source->descriptors.count, 1); i++) {
        struct record_stream stream = {
            .descriptor = source->member ? -1 : source->descriptors.items[i],
            .member = source->member,
            .big_endian = source->big_endian,
            .position = i ? 0 : header->data_start,
            .limit = i ? UNTIL_THE_END : header->data_end,
            .payload = source->member ? PIPE_HEADER_SIZE : 0,
        };
        stream.position -= stream.payload;
        if (!vector_push(&reader->lanes, {.stream = stream}))
            return fail_memory(error);
    }
    return true;
}

/* Reading whichever file is furthest behind keeps the records nearly in order. */
static struct lane *slowest_lane(struct reader *reader)
{
    struct lane *slowest = NULL;
    vector_each(lane, &reader->lanes)
        if (!lane->is_done && (!slowest || lane->time < slowest->time))
            slowest = lane;
    return slowest;
}

static void show_progress(const struct reader *reader)
{
    uint64_t done = 0;
    vector_each(lane, &reader->lanes)
        done += lane->stream.position;
    reader->session->options.progress("reading", done, reader->source->size);
}

static void read_records(struct reader *reader)
{
    struct lane *lane;
    for (uint64_t count = 1; !has_failed(reader) && (lane = slowest_lane(reader)); count++) {
        struct record record;
        if (!record_stream_next(&lane->stream, &record)) {
            lane->is_done = true;
        } else if (record.type < RECORD_FIRST_OF_PERF) {
            uint64_t time = record_time(&reader->header.events, &record);
            lane->time = time ? time : lane->time;
            record_queue_add(&reader->queue, &record, time);
        } else if (record.type != RECORD_END_OF_ROUND) {
            reader->records_of_no_type += record.type > UINT8_MAX; /* perf has not reached 100 */
            header_read_record(&reader->header, &record);
        } else if (reader->lanes.count == 1) {
            reader->queue.capacity = QUEUE_WITH_ROUNDS;
            record_queue_end_round(&reader->queue);
        }
        if (count % RECORDS_PER_PROGRESS == 0)
            show_progress(reader);
    }
    record_queue_drain(&reader->queue);
    if (has_failed(reader))
        return;
    sampler_finish(&reader->sampler);
    system_finish(&reader->system);
}

/* Says how the recording falls short of a whole one; empty if it does not. */
static void describe_flaw(const struct reader *reader, struct text *flaw)
{
    const struct header *header = &reader->header;
    bool is_truncated = reader->source->is_cut;
    vector_each(lane, &reader->lanes) {
        is_truncated |= lane->stream.state == STREAM_TRUNCATED;
        if (lane->stream.state == STREAM_DAMAGED) {
            text_format(flaw, "is damaged near byte %" PRIu64, record_stream_offset(&lane->stream));
            return;
        }
    }
    if (header->is_unfinished)
        text_string(flaw, "is unfinished: perf was killed, or is still running");
    else if (is_truncated)
        text_string(flaw, "is truncated");
    else if (header->lacks_features)
        text_string(flaw, "is truncated or damaged after its samples");
    else if (header->is_folder && reader->lanes.count == 1)
        text_string(flaw, "is only part of a folder from 'perf record --threads'; name the folder");
}

static void warn_of_flaws(struct reader *reader)
{
    struct session *session = reader->session;
    const char *name = reader->source->name;
    uint64_t unreadable = reader->sampler.unreadable_count;
    uint64_t implausible = reader->sampler.implausible_count + reader->records_of_no_type;
    AUTO_TEXT struct text flaw = {0};
    describe_flaw(reader, &flaw);
    vector_last(&session->recordings)->is_incomplete = flaw.length || unreadable || implausible;
    session->is_incomplete |= vector_last(&session->recordings)->is_incomplete;
    if (flaw.length && text_terminated(&flaw))
        session_warn(session, "%s: the recording %s; using its %" PRIu64 " whole samples", name,
                     flaw.data, reader->sample_records - unreadable);
    if (unreadable)
        session_warn(session, "%s: %" PRIu64 " samples are damaged, and were left out", name,
                     unreadable);
    if (reader->system.lacks_mappings)
        session_warn(
            session,
            "%s: perf ran out of time while listing a process's mappings, so some frames are "
            "unknown; record with a larger --proc-map-timeout",
            name);
    if (implausible)
        session_warn(session,
                     "%s: %" PRIu64 " record%s unlike any that the kernel writes, so the recording "
                     "is probably damaged; copy it again",
                     name, implausible, implausible == 1 ? " is" : "s are");
    if (reader->queue.late_count)
        session_warn(session,
                     "%s: %" PRIu64 " records were too far out of time order; some frames may be "
                     "missing or misplaced",
                     name, reader->queue.late_count);
}

bool read_recording(struct session *session, const struct input_files *source,
                    struct symd_error *error)
{
    CLEANUP(reader_free) struct reader reader = {.session = session, .source = source};
    reader.system = (struct system){.session = session,
                                    .header = &reader.header,
                                    .recording = (uint32_t)session->recordings.count};
    reader.sampler.system = &reader.system;
    reader.queue = (struct record_queue){
        .consume = consume, .context = &reader, .capacity = QUEUE_WITHOUT_ROUNDS};
    if (!open_lanes(&reader, error))
        return false;
    read_records(&reader);
    vector_each(lane, &reader.lanes) {
        errno = lane->stream.error;
        if (lane->stream.state == STREAM_FAILED)
            return fail_errno(error, "read", source->name);
    }
    struct recording recording = {
        .machine = reader.header.machine,
        .kernel = reader.system.kernel,
        .kernel_size = reader.system.kernel_extent,
        .first_time = reader.sampler.seen.first,
        .last_time = reader.sampler.seen.last,
        .written = source->written ? source->written : wall_clock_now(),
        .has_clock = reader.header.has_clock,
        .clock_to_wall = reader.header.clock_to_wall,
    };
    vector_each(event, &reader.header.events.events)
        recording.sample_fields |= event->sample_type;
    vector_each(lane, &reader.lanes)
        recording.is_compressed |= lane->stream.decompressor != NULL;
    if (has_failed(&reader) || !vector_push(&session->recordings, recording))
        return fail_memory(error);
    FILE *timeline = session->profile.timeline;
    if (timeline && (fflush(timeline) != 0 || ferror(timeline)))
        return scratch_file_fail(error);
    if (reader.header.events.has_too_many)
        return fail(error, SYMD_ERROR_LIMIT, "%s: is past the limit of %d events; record fewer",
                    source->name, MOST_EVENTS);
    if (!reader.header.events.events.count)
        return fail(error, SYMD_ERROR_DAMAGED,
                    "%s: the recording ends before it names an event; did 'perf record' fail?",
                    source->name);

    uint64_t lost = add_saturating(reader.lost_in_hardware,
                                   max_u64(reader.lost_on_the_way, reader.lost_in_summary));
    session->sample_records += reader.sample_records;
    session->lost_samples = add_saturating(session->lost_samples, lost);
    session->profile.duration = add_saturating(
        session->profile.duration, reader.sampler.kept.last - reader.sampler.kept.first);
    warn_of_flaws(&reader);
    if (observes_recordings(session))
        session->options.observer->recording(session->options.observer->context, source,
                                             &recording);
    return !reader.sampler.dumps.count ||
           dumps_hand_over(&reader.sampler.dumps, &reader.system, &reader.header, source->name) ||
           fail_memory(error);
}

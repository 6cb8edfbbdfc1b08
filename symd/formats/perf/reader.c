#include "symd/formats/perf/reader.h"

#include "symd/base/parallel.h"
#include "symd/formats/perf/chunks.h"
#include "symd/formats/perf/repeats.h"
#include "symd/formats/perf/stream.h"
#include "symd/formats/perf/waits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>

enum {
    QUEUE_WITHOUT_ROUNDS = 32 << 20,
    STEPS_PER_PROGRESS = 1 << 10,
    SHORTEST_STRETCH = 1 << 20, /* that is worth reading on several threads */
    LONGEST_STRETCH = 64 << 20, /* between two reports of progress */
    CACHE_LINE = 64,
};

struct lane {
    struct record_stream stream;
    uint64_t time; /* of its last record */
    bool is_done;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): threads keep to own cache lines */
struct reader {
    struct load *load;
    const struct input_files *files;
    struct recording *recording;
    struct header header; /* changes only while the queue has caught up */

    /* Putting the records in order. */
    _Alignas(CACHE_LINE) struct record_queue queue;
    VECTOR(struct lane) lanes;
    struct abridger abridger;
    size_t events_at_choice; /* of what to abridge */
    uint64_t next_stretch;   /* where one may be tried again */
    uint64_t records_of_no_type;
    atomic_bool is_stopped;

    /* Consuming them, which may go on at the same time. */
    _Alignas(CACHE_LINE) struct tasks tasks;
    struct generated_code generated;
    struct mappings mappings;
    struct sampler sampler;
    struct repeats repeats;
    struct waits waits;
    uint64_t sample_records;
    /* perf sums up at the end what the kernel reported on the way, so only the larger counts. */
    uint64_t lost_on_the_way;
    uint64_t lost_in_summary;
    uint64_t lost_in_hardware;
};

static void reader_free(struct reader *reader)
{
    vector_each(lane, &reader->lanes)
        record_stream_free(&lane->stream);
    vector_free(&reader->lanes);
    record_queue_free(&reader->queue);
    abridger_free(&reader->abridger);
    repeats_free(&reader->repeats);
    waits_free(&reader->waits);
    sampler_free(&reader->sampler);
    mappings_free(&reader->mappings);
    generated_code_free(&reader->generated);
    tasks_free(&reader->tasks);
    header_free(&reader->header);
}

static bool has_failed(const struct reader *reader)
{
    return reader->load->profile->failed || reader->header.failed || reader->queue.failed;
}

static void apply(struct reader *reader, const struct record *record, uint64_t time)
{
    struct cursor body = record->body;
    if (record->type == PERF_RECORD_SAMPLE) {
        reader->sample_records++;
        if (reader->load->waits)
            waits_add_sample(&reader->waits, record);
        else
            sampler_add_sample(&reader->sampler, record);
    } else if (record->type == RECORD_DEFERRED_CHAIN) {
        sampler_add_deferred_chain(&reader->sampler, record);
    } else if (record->type == PERF_RECORD_LOST) {
        cursor_skip(&body, sizeof(uint64_t));
        reader->lost_on_the_way = add_saturating(reader->lost_on_the_way, cursor_u64(&body));
    } else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & MISC_LOST_TO_FILTER)) {
        uint64_t *lost = time ? &reader->lost_in_hardware : &reader->lost_in_summary;
        *lost = add_saturating(*lost, cursor_u64(&body));
    } else {
        waits_apply(&reader->waits, record, time);
        tasks_apply(&reader->tasks, record, time);
        mappings_apply(&reader->mappings, record, time);
    }
}

static void consume(void *context, const struct record *record, uint64_t time)
{
    struct reader *reader = context;
    repeats_end_era(&reader->repeats);
    if (unlikely(time >= reader->generated.due))
        generated_code_load(&reader->generated, time);
    if (reader->load->profile->failed)
        reader->is_stopped = true;
    else
        apply(reader, record, time);
}

static void consume_repeat(void *context, const struct repeat *repeat)
{
    struct reader *reader = context;
    if (unlikely(repeat->time >= reader->generated.due)) {
        repeats_end_era(&reader->repeats);
        generated_code_load(&reader->generated, repeat->time);
    }
    reader->sample_records++;
    if (reader->load->profile->failed)
        reader->is_stopped = true;
    else
        repeats_add(&reader->repeats, repeat);
}

static void sift(void *context, struct record_batch *batch, uint64_t first_record_time)
{
    struct reader *reader = context;
    size_t count = batch->entries.count;
    repeats_sift(&reader->repeats, batch, min_u64(first_record_time, reader->generated.due));
    reader->sample_records += count - batch->entries.count;
}

static bool open_lanes(struct reader *reader, struct symd_error *error)
{
    const struct input_files *files = reader->files;
    struct header *header = &reader->header;
    *header = (struct header){.data_start = PIPE_HEADER_SIZE, .data_end = UNTIL_THE_END};
    reader->recording->is_pipe =
        recording_form(input_files_start(files), &header->big_endian) == FORM_PIPE;
    if (!reader->recording->is_pipe &&
        !header_read_file(header, files->descriptors.items[0], files->name, error))
        return false;
    for (size_t i = 0; i < max_u64(files->descriptors.count, 1); i++) {
        struct record_stream stream = {
            .descriptor = files->member ? -1 : files->descriptors.items[i],
            .member = files->member,
            .big_endian = header->big_endian,
            .position = i ? 0 : header->data_start,
            .limit = i ? UNTIL_THE_END : header->data_end,
            .payload = files->member ? PIPE_HEADER_SIZE : 0,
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
    reader->load->progress("reading", done, reader->files->size);
}

static void take_record_of_perf(struct reader *reader, const struct record *record)
{
    if (record->type != RECORD_END_OF_ROUND) {
        reader->records_of_no_type += !record_type_is_plausible(record->type);
        record_queue_catch_up(&reader->queue);
        repeats_end_era(&reader->repeats);
        header_read_record(&reader->header, record);
    } else if (reader->lanes.count == 1) {
        record_queue_end_round(&reader->queue);
    }
}

static unsigned threads_at_hand(const struct reader *reader)
{
    return parallel_threads_left(reader->load->threads, *reader->load->busy_threads);
}

/* After a plain sample in a plain file, many more are likely to follow. */
static void read_stretch(struct reader *reader, struct record_stream *stream)
{
    uint64_t start = record_stream_offset(stream);
    uint64_t end = min_u64(min_u64(stream->limit, reader->files->size), start + LONGEST_STRETCH);
    /* The queue keeps its thread if two are left for the chunks. For a timeline it must. */
    unsigned threads = reader->load->threads;
    bool queue_has_thread = threads > 2 || reader->load->profile->timeline;
    if (threads - queue_has_thread < 2 || reader->lanes.count > 1 || stream->member ||
        stream->decompressor || start < reader->next_stretch || end < start + SHORTEST_STRETCH)
        return;
    reader->queue.may_use_thread = queue_has_thread;
    record_stream_seek(stream, add_chunks(&reader->abridger, stream->descriptor, start, end,
                                          threads - queue_has_thread));
    reader->next_stretch = start + SHORTEST_STRETCH;
    show_progress(reader);
}

/* A pipe names its events after it declares them, so this waits for a sample. */
static void choose_what_to_abridge(struct reader *reader, const struct record *record)
{
    const struct event_table *table = &reader->header.events;
    if (record->type != PERF_RECORD_SAMPLE || reader->events_at_choice == table->events.count)
        return;
    reader->events_at_choice = table->events.count;
    bool may_abridge = !waits_need_every_sample(reader->load->waits, table);
    reader->abridger.may_use_patterns = may_abridge;
    reader->abridger.may_leave_dumps = may_abridge && reader->sampler.dumps.has_file;
}

static void take_record(struct reader *reader, struct lane *lane, struct record *record)
{
    choose_what_to_abridge(reader, record);
    if (abridger_has_use_for(&reader->abridger, record)) {
        lane->time = abridger_add_samples(&reader->abridger, &lane->stream, record) ?: lane->time;
        read_stretch(reader, &lane->stream);
    } else if (record->type < RECORD_FIRST_OF_PERF) {
        lane->time = abridger_add_whole(&reader->abridger, record) ?: lane->time;
    } else {
        take_record_of_perf(reader, record);
    }
}

static void read_records(struct reader *reader)
{
    for (uint64_t count = 1; !reader->is_stopped && !reader->header.failed && !reader->queue.failed;
         count++) {
        struct lane *lane = slowest_lane(reader);
        struct record record;
        reader->queue.may_use_thread = threads_at_hand(reader) > 1;
        if (!lane)
            break;
        if (record_stream_next(&lane->stream, &record))
            take_record(reader, lane, &record);
        else
            lane->is_done = true;
        if (count % STEPS_PER_PROGRESS == 0)
            show_progress(reader);
    }
    record_queue_drain(&reader->queue);
    repeats_end_era(&reader->repeats);
    if (has_failed(reader))
        return;
    reader->recording->has_waits = waits_finish(&reader->waits, reader->files->name);
    sampler_finish(&reader->sampler);
    mappings_finish(&reader->mappings, &reader->recording->kernel);
    tasks_finish(&reader->tasks, &reader->header);
}

/* Says how the recording falls short of a whole one; empty if it does not. */
static void describe_flaw(const struct reader *reader, struct text *flaw)
{
    const struct header *header = &reader->header;
    bool is_truncated = reader->files->is_cut;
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
    const struct notifier *notifier = &reader->load->notifier;
    const char *name = reader->files->name;
    uint64_t unreadable = reader->sampler.unreadable_count;
    uint64_t implausible = reader->sampler.implausible_count + reader->records_of_no_type;
    AUTO_TEXT struct text flaw = {0};
    describe_flaw(reader, &flaw);
    reader->recording->is_incomplete = flaw.length || unreadable || implausible;
    if (flaw.length && text_terminated(&flaw))
        notify_warning(notifier, "%s: the recording %s; using its %" PRIu64 " whole samples", name,
                       flaw.data, reader->sample_records - unreadable);
    if (unreadable)
        notify_warning(notifier, "%s: %" PRIu64 " samples are damaged, and were left out", name,
                       unreadable);
    if (reader->mappings.are_incomplete)
        notify_warning(
            notifier,
            "%s: perf ran out of time while listing a process's mappings, so some frames are "
            "unknown; record with a larger --proc-map-timeout",
            name);
    if (implausible)
        notify_warning(notifier,
                       "%s: %" PRIu64
                       " record%s unlike any that the kernel writes, so the recording "
                       "is probably damaged; copy it again",
                       name, implausible, implausible == 1 ? " is" : "s are");
    if (reader->queue.late_count)
        notify_warning(notifier,
                       "%s: %" PRIu64 " records were too far out of time order; some frames may be "
                       "missing or misplaced",
                       name, reader->queue.late_count);
}

static void describe_recording(const struct reader *reader, struct recording *recording)
{
    const struct header *header = &reader->header;
    recording->machine = header->machine;
    recording->has_clock = header->has_clock;
    recording->clock_to_wall = header->clock_to_wall;
    recording->first_time = reader->sampler.seen.first;
    recording->last_time = reader->sampler.seen.last;
    recording->samples = reader->sample_records;
    recording->lost_samples = add_saturating(
        reader->lost_in_hardware, max_u64(reader->lost_on_the_way, reader->lost_in_summary));
    uint64_t fields = 0;
    vector_each(event, &header->events.events) {
        fields |= event->sample_type;
        recording->has_ids_in_mappings |= event->reports_build_ids;
    }
    recording->has_call_chains = fields & PERF_SAMPLE_CALLCHAIN;
    recording->has_frame_pointer_chains =
        recording->has_call_chains &&
        !(fields & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK));
    vector_each(lane, &reader->lanes)
        recording->is_compressed |= lane->stream.decompressor != NULL;
}

static bool check_outcome(const struct reader *reader, struct symd_error *error)
{
    const char *name = reader->files->name;
    vector_each(lane, &reader->lanes) {
        errno = lane->stream.error;
        if (lane->stream.state == STREAM_FAILED)
            return fail_errno(error, "read", name);
    }
    if (has_failed(reader))
        return fail_memory(error);
    if (reader->header.events.has_too_many)
        return fail(error, SYMD_ERROR_LIMIT, "%s: is past the limit of %d events; record fewer",
                    name, MOST_EVENTS);
    return reader->header.events.events.count ||
           fail(error, SYMD_ERROR_DAMAGED,
                "%s: the recording ends before it names an event; did 'perf record' fail?", name);
}

static bool read_recording(struct load *load, const struct input_files *files,
                           struct recording *recording, struct symd_error *error)
{
    struct profile *profile = load->profile;
    CLEANUP(reader_free)
    struct reader reader = {
        .load = load,
        .files = files,
        .recording = recording,
        .tasks = {.images = load->images},
        .generated = {load->jitdumps, &reader.tasks, &reader.header,
                      .is_streamed = files->member && !files->written},
        .mappings = {load->images, &reader.tasks, &reader.header, &reader.generated,
                     .trusts_paths = load->trusts_paths},
        .sampler = {load, &reader.mappings,
                    .dumps = {.recording = (uint32_t)profile->recordings.count - 1}},
        .repeats = {.sampler = &reader.sampler},
        .waits = {.sampler = &reader.sampler},
        .queue = {consume, &reader, QUEUE_WITHOUT_ROUNDS, .consume_repeat = consume_repeat,
                  .sift = sift},
    };
    if (!open_lanes(&reader, error))
        return false;
    if (!files->member && reader.lanes.count == 1)
        dumps_leave_in_file(&reader.sampler.dumps, files->descriptors.items[0], files->size);
    reader.abridger =
        (struct abridger){&reader.queue, &reader.header, .patterns.input_size = files->size};
    read_records(&reader);
    if (!check_outcome(&reader, error))
        return false;
    describe_recording(&reader, recording);
    warn_of_flaws(&reader);
    profile->duration =
        add_saturating(profile->duration, reader.sampler.kept.last - reader.sampler.kept.first);
    if (reader.sampler.dumps.count && !vector_push(&load->dumps, reader.sampler.dumps))
        return fail_memory(error);
    reader.sampler.dumps = (struct dumps){0};
    return true;
}

static bool recognizes(struct bytes start)
{
    return recording_form(start, &(bool){false}) != FORM_NONE;
}

static bool is_pipe(struct bytes start)
{
    return recording_form(start, &(bool){false}) == FORM_PIPE;
}

const struct input_format perf_format = {recognizes, is_pipe, read_recording};

#include "symd/output/firefox/encoder.h"

enum {
    FORMAT_VERSION = 70, /* readers upgrade older versions, and refuse newer ones */
    GECKO_VERSION = 24,
    PHASE_INTERVAL = 1,
    /* A wait is cut into samples, so that selecting a range of time gets its share of it. */
    SHORTEST_PIECE = 4000000,
    MOST_PIECES = 64,
};

/* A sample or a marker. */
struct entry {
    uint64_t time; /* in microseconds from the start */
    uint64_t period;
    uint32_t stack; /* a row */
    uint32_t wait;  /* enum category; 0 if it is none */
};

typedef VECTOR(struct entry) entry_list;

/* The profiler has one for each thread id, whatever names that went by. */
struct track {
    const char *name;
    int32_t pid;
    int32_t tid;
    const char *process_name;
    uint64_t start, end; /* as in an entry; 0 if unknown */
    entry_list samples, markers;
};

struct encoder {
    const struct symd_profile *profile;
    struct firefox_options options;
    struct firefox_tables tables;
    VECTOR(struct track) tracks;
    struct id_map tracks_by_task;
    int64_t start; /* in nanoseconds since 1970 */

    /* Of the selected events. */
    const char *unit;
    bool has_waits;
    bool is_summed;
    double usual_period;

    struct text text;
    struct json_writer json;
    struct gzip_writer *gzip;
};

static void encoder_free(struct encoder *encoder)
{
    firefox_tables_free(&encoder->tables);
    vector_each(track, &encoder->tracks) {
        vector_free(&track->samples);
        vector_free(&track->markers);
    }
    vector_free(&encoder->tracks);
    id_map_free(&encoder->tracks_by_task);
    text_free(&encoder->text);
    gzip_writer_free(encoder->gzip);
}

static enum category category_of_wait(enum symd_activity activity)
{
    return activity < SYMD_ACTIVITY_BLOCKING_WORKER
               ? 0
               : CATEGORY_BLOCKING_WORKER + (activity - SYMD_ACTIVITY_BLOCKING_WORKER);
}

static int64_t wall_time(const struct symd_recording *recording, uint64_t time)
{
    return (int64_t)(time + (uint64_t)recording->clock_to_wall);
}

struct survey {
    struct encoder *encoder;
    double period; /* of the selected samples that are no waits */
    uint64_t samples;
    uint64_t candidate, lead; /* Boyer and Moore's vote for the commonest period */
};

static bool survey_sample(void *context, const struct symd_timed_sample *sample)
{
    struct survey *survey = context;
    struct encoder *encoder = survey->encoder;
    int64_t time =
        wall_time(symd_profile_recording(encoder->profile, sample->recording), sample->time);
    if (sample->time <= INT64_MAX && time < encoder->start) /* a wait before the first sample */
        encoder->start = time;

    const struct symd_event *event = symd_profile_event(encoder->profile, sample->event);
    if (event->is_selected && !category_of_wait(event->activity)) {
        survey->period += (double)sample->period;
        survey->samples++;
        survey->candidate = survey->lead ? survey->candidate : sample->period;
        survey->lead = sample->period == survey->candidate ? survey->lead + 1 : survey->lead - 1;
    }
    return true;
}

static bool take_survey(struct encoder *encoder)
{
    const struct symd_event *event;
    encoder->unit = "count";
    for (uint32_t id = 0; (event = symd_profile_event(encoder->profile, id)); id++) {
        if (!event->is_selected)
            continue;
        encoder->unit = event->unit;
        encoder->is_summed = event->is_summed;
        encoder->has_waits |= category_of_wait(event->activity) != 0;
    }
    const struct symd_recording *recording;
    for (uint32_t id = 0; (recording = symd_profile_recording(encoder->profile, id)); id++)
        if (!id || wall_time(recording, recording->first_time) < encoder->start)
            encoder->start = wall_time(recording, recording->first_time);

    struct survey survey = {.encoder = encoder};
    struct symd_error error;
    if (!symd_profile_each_sample(encoder->profile, survey_sample, &survey, &error))
        return false;
    /* Where most samples have one period, each of those is to weigh exactly 1. */
    if (survey.candidate && survey.lead * 2 >= survey.samples)
        encoder->usual_period = (double)survey.candidate;
    else
        encoder->usual_period = survey.period > 0 ? survey.period / (double)survey.samples : 1e6;
    return true;
}

static uint64_t since_start(const struct encoder *encoder, uint32_t recording, uint64_t time)
{
    int64_t wall = wall_time(symd_profile_recording(encoder->profile, recording), time);
    return wall > encoder->start ? ((uint64_t)wall - (uint64_t)encoder->start) / 1000 : 0;
}

static uint64_t task_key(int32_t pid, int32_t tid)
{
    return ((uint64_t)(uint32_t)pid << 32 | (uint32_t)tid) ^ 1ULL << 63;
}

/* NULL if out of memory. */
static struct track *track_of(struct encoder *encoder, const struct symd_thread *thread)
{
    uint32_t *id = id_map_slot(&encoder->tracks_by_task, task_key(thread->pid, thread->tid) ?: 1);
    if (id && *id == NO_ID &&
        vector_push(&encoder->tracks, {.pid = thread->pid, .tid = thread->tid}))
        *id = (uint32_t)encoder->tracks.count - 1;
    if (!id || *id == NO_ID)
        return NULL;
    encoder->tracks.items[*id].name = thread->command;
    return &encoder->tracks.items[*id];
}

static bool add_wait_samples(struct encoder *encoder, struct track *track, struct entry wait)
{
    uint64_t pieces = max_u64(min_u64(wait.period / SHORTEST_PIECE, MOST_PIECES), 1);
    uint64_t length = wait.period / pieces;
    uint32_t stack = firefox_stack_of_wait(&encoder->tables, wait.stack, wait.wait);
    for (uint64_t i = 0; i < pieces; i++)
        if (!vector_push(&track->samples,
                         {wait.time + i * length / 1000, i ? length : length + wait.period % pieces,
                          stack, wait.wait}))
            return false;
    return true;
}

static bool add_sample(void *context, const struct symd_timed_sample *sample)
{
    struct encoder *encoder = context;
    const struct symd_event *event = symd_profile_event(encoder->profile, sample->event);
    enum category wait = category_of_wait(event->activity);
    if (!event->is_selected && (!wait || wait == CATEGORY_IDLE))
        return true;
    bool has_time = sample->time <= INT64_MAX;
    uint64_t time = has_time
                        ? sample->time
                        : symd_profile_recording(encoder->profile, sample->recording)->last_time;
    struct entry entry = {since_start(encoder, sample->recording, time), sample->period,
                          firefox_stack(&encoder->tables, sample->stack), wait};
    struct track *track = track_of(encoder, symd_profile_thread(encoder->profile, sample->thread));
    bool fits = track && (!wait || !has_time || vector_push(&track->markers, entry));
    if (fits && event->is_selected)
        fits = wait && has_time ? add_wait_samples(encoder, track, entry)
                                : vector_push(&track->samples, entry);
    encoder->tables.failed |= !fits;
    return !encoder->tables.failed;
}

static void add_lifetimes(struct encoder *encoder)
{
    const struct symd_lifetime *life;
    for (uint32_t id = 0; (life = symd_profile_lifetime(encoder->profile, id)); id++) {
        uint32_t index = id_map_find(&encoder->tracks_by_task, task_key(life->pid, life->tid));
        struct track *track = index == NO_ID ? NULL : &encoder->tracks.items[index];
        if (track && !track->start && !track->end && life->start)
            track->start = since_start(encoder, life->recording, life->start);
        if (track)
            track->end = life->end ? since_start(encoder, life->recording, life->end) : 0;
        if (life->pid == life->tid)
            vector_each(member, &encoder->tracks)
                if (member->pid == life->pid)
                    member->process_name = life->command;
    }
}

/* Thousandths, as a number with a point. The general way takes ten times as long. */
static void put_thousandths(struct json_writer *json, const char *key, uint64_t value)
{
    json_put_number(json, key, value / 1000);
    if (value % 1000)
        text_append(json->out,
                    (char[]){'.', (char)('0' + value / 100 % 10), (char)('0' + value / 10 % 10),
                             (char)('0' + value % 10)},
                    4);
}

static int compare_times(const void *a, const void *b)
{
    return compare_u64(((const struct entry *)a)->time, ((const struct entry *)b)->time);
}

static void sort_by_time(entry_list *entries)
{
    for (size_t i = 1; i < entries->count; i++)
        if (entries->items[i].time < entries->items[i - 1].time)
            vector_sort(entries, compare_times); /* once, since the rest is then in order */
}

/* An array with a value for each entry. */
#define PUT_COLUMN(encoder, key, entry, entries, put)            \
    do {                                                         \
        json_begin_array(&(encoder)->json, key);                 \
        vector_each(entry, entries) {                            \
            put;                                                 \
            gzip_writer_pump((encoder)->gzip, &(encoder)->text); \
        }                                                        \
        json_end_array(&(encoder)->json);                        \
    } while (false)

static bool counts_time(const struct encoder *encoder)
{
    return strcmp(encoder->unit, "nanoseconds") == 0;
}

static uint64_t thousandths_of_usual(const struct encoder *encoder, const struct entry *sample)
{
    double thousandths = (double)sample->period * 1000 / encoder->usual_period + 0.5;
    return thousandths < 0x1p63 ? (uint64_t)thousandths : INT64_MAX;
}

static void put_weights(struct encoder *encoder, const entry_list *samples)
{
    struct json_writer *json = &encoder->json;
    bool is_even = true;
    vector_each(sample, samples)
        is_even &= thousandths_of_usual(encoder, sample) == 1000;
    if (counts_time(encoder) && (encoder->has_waits || encoder->is_summed)) {
        json_put_string(json, "weightType", "tracing-ms");
        PUT_COLUMN(encoder, "weight", sample, samples,
                   put_thousandths(json, NULL, (sample->period + 500) / 1000));
    } else if (encoder->is_summed) {
        json_put_string(json, "weightType",
                        strcmp(encoder->unit, "bytes") == 0 ? "bytes" : "samples");
        PUT_COLUMN(encoder, "weight", sample, samples, json_put_number(json, NULL, sample->period));
    } else if (encoder->options.weigh_by_period && !is_even) {
        json_put_string(json, "weightType", "samples"); /* of the usual period */
        PUT_COLUMN(encoder, "weight", sample, samples,
                   put_thousandths(json, NULL, thousandths_of_usual(encoder, sample)));
    } else {
        json_put_string(json, "weightType", "samples");
        json_put_null(json, "weight");
    }
}

static void put_samples(struct encoder *encoder, const entry_list *samples)
{
    struct json_writer *json = &encoder->json;
    json_begin_object(json, "samples");
    json_put_number(json, "length", samples->count);
    PUT_COLUMN(encoder, "stack", sample, samples, json_put_number(json, NULL, sample->stack));
    PUT_COLUMN(encoder, "timeDeltas", sample, samples,
               put_thousandths(json, NULL,
                               sample->time - (sample > samples->items ? sample[-1].time : 0)));
    if (counts_time(encoder))
        PUT_COLUMN(encoder, "threadCPUDelta", sample, samples,
                   json_put_number(json, NULL, sample->wait ? 0 : sample->period / 1000));
    put_weights(encoder, samples);
    json_end_object(json);
}

static void put_marker_data(struct json_writer *json, const struct entry *marker)
{
    json_begin_object(json, NULL);
    json_put_string(json, "type", "Wait");
    json_begin_object(json, "cause");
    json_put_number(json, "stack", marker->stack);
    json_end_object(json);
    json_end_object(json);
}

static void put_markers(struct encoder *encoder, const entry_list *markers)
{
    struct json_writer *json = &encoder->json;
    json_begin_object(json, "markers");
    json_put_number(json, "length", markers->count);
    PUT_COLUMN(
        encoder, "name", marker, markers,
        json_put_number(json, NULL,
                        firefox_string(&encoder->tables, category_style(marker->wait).name)));
    PUT_COLUMN(encoder, "category", marker, markers, json_put_number(json, NULL, marker->wait));
    PUT_COLUMN(encoder, "phase", marker, markers, json_put_number(json, NULL, PHASE_INTERVAL));
    PUT_COLUMN(encoder, "startTime", marker, markers, put_thousandths(json, NULL, marker->time));
    PUT_COLUMN(encoder, "endTime", marker, markers,
               put_thousandths(json, NULL, marker->time + marker->period / 1000));
    PUT_COLUMN(encoder, "data", marker, markers, put_marker_data(json, marker));
    json_end_object(json);
}

static void put_track(struct encoder *encoder, struct track *track)
{
    struct json_writer *json = &encoder->json;
    sort_by_time(&track->samples);
    sort_by_time(&track->markers);
    json_begin_object(json, NULL);
    json_put_string(json, "name", track->name ?: "");
    json_put_string(json, "processName", track->process_name ?: track->name ?: "");
    json_put_string(json, "processType", "default");
    text_format(json_begin_value(json, "pid"), "\"%d\"", track->pid);
    json_put_signed(json, "tid", track->tid);
    json_put_bool(json, "isMainThread", track->pid == track->tid);
    json_put_number(json, "processStartupTime", 0);
    json_put_null(json, "processShutdownTime");
    put_thousandths(json, "registerTime", track->start);
    if (track->end)
        put_thousandths(json, "unregisterTime", track->end);
    else
        json_put_null(json, "unregisterTime");
    json_begin_array(json, "pausedRanges");
    json_end_array(json);
    put_samples(encoder, &track->samples);
    put_markers(encoder, &track->markers);
    json_end_object(json);
}

static void put_fixed(struct json_writer *json, const char *key, const char *value)
{
    json_put_raw(json, key, value, strlen(value));
}

static void put_meta(struct encoder *encoder)
{
    struct json_writer *json = &encoder->json;
    const struct track *busiest = NULL;
    vector_each(track, &encoder->tracks)
        if (!busiest || track->samples.count > busiest->samples.count)
            busiest = track;
    bool has_interval =
        counts_time(encoder) && !encoder->is_summed && encoder->usual_period >= 1000;
    json_begin_object(json, "meta");
    json_put_number(json, "version", GECKO_VERSION);
    json_put_number(json, "preprocessedProfileVersion", FORMAT_VERSION);
    json_put_string(json, "product", busiest ? busiest->process_name ?: busiest->name ?: "" : "");
    json_put_string(json, "importedFrom", "symd");
    json_put_real(json, "interval", has_interval ? encoder->usual_period / 1e6 : 1, 3);
    json_put_real(json, "startTime", (double)encoder->start / 1e6, 3);
    json_put_number(json, "processType", 0);
    json_put_number(json, "stackwalk", 1);
    json_put_bool(json, "symbolicated", true);
    json_put_bool(json, "symbolicationNotSupported", true); /* so it asks no server */
    json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_put_bool(json, "usesOnlyOneStackType", true);
    if (counts_time(encoder))
        put_fixed(json, "sampleUnits",
                  "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"\\u00b5s\"}");
    put_fixed(json, "markerSchema",
              "[{\"name\":\"Wait\",\"fields\":[],"
              "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}]");
    json_begin_array(json, "categories");
    for (unsigned category = 0; category < CATEGORY_COUNT; category++) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", category_style(category).name);
        json_put_string(json, "color", category_style(category).color);
        put_fixed(json, "subcategories", "[\"Other\"]");
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

bool firefox_encode(const struct symd_profile *profile, struct firefox_options options,
                    struct sink *sink)
{
    CLEANUP(encoder_free)
    struct encoder encoder = {profile, options, .tables.stacks = symd_profile_stacks(profile),
                              .json.out = &encoder.text,
                              .gzip = gzip_writer_new(sink, options.threads)};
    struct symd_error error;
    if (!encoder.gzip || !firefox_tables_start(&encoder.tables) || !take_survey(&encoder) ||
        !symd_profile_each_sample(profile, add_sample, &encoder, &error) || encoder.tables.failed)
        return false;
    add_lifetimes(&encoder);

    json_begin_object(&encoder.json, NULL);
    put_meta(&encoder);
    json_begin_array(&encoder.json, "threads");
    vector_each(track, &encoder.tracks)
        put_track(&encoder, track);
    json_end_array(&encoder.json);
    const struct symd_recording *first = symd_profile_recording(profile, 0);
    firefox_tables_write(&encoder.tables, options.sources,
                         first && first->architecture ? first->architecture : "", &encoder.json,
                         encoder.gzip);
    json_end_object(&encoder.json);
    gzip_writer_finish(encoder.gzip, &encoder.text);
    return !encoder.tables.failed;
}

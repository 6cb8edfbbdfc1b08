#include "symd/formats/perf/stream.h"

#include <errno.h>
#include <unistd.h>

/* A record's size has 16 bits, so a window always has room to complete one. */
enum {
    WINDOW_SIZE = 256 << 10
};

static size_t window_size(const struct window *window)
{
    return window->end - window->start;
}

static bool stop(struct record_stream *stream, enum stream_state state)
{
    if (stream->state == STREAM_READING) {
        stream->state = state;
        stream->error = errno;
    }
    return false;
}

/* Moves what is left to the front, to make room behind it. */
static bool window_rewind(struct record_stream *stream, struct window *window)
{
    if (!window->data && !(window->data = malloc(WINDOW_SIZE)))
        return stop(stream, STREAM_FAILED);
    memmove(window->data, window->data + window->start, window_size(window));
    window->end -= window->start;
    window->start = 0;
    return true;
}

enum taken {
    TAKEN_WHOLE,
    TAKEN_PART, /* `record` holds as much as there is */
    TAKEN_DAMAGED,
};

static enum taken window_take(struct window *window, bool big_endian, struct record *record)
{
    struct cursor cursor =
        cursor_at((struct bytes){window->data, window->end}, window->start, big_endian);
    record->type = cursor_u32(&cursor);
    record->misc = cursor_u16(&cursor);
    size_t size = cursor_u16(&cursor);
    record->body = cursor;
    record->position = record->cut_dump_size = 0;
    if (cursor.overrun)
        return TAKEN_PART;
    if (unlikely(record->type >= RECORD_FIRST_OF_SIMPLEPERF) && record->misc &&
        record_type_is_plausible(record->type)) {
        window->start += RECORD_HEADER_SIZE;
        window->excess = ((size_t)record->misc << 16 | size) - RECORD_HEADER_SIZE;
        record->body = cursor_split(&cursor, 0);
        return TAKEN_WHOLE;
    }
    if (size < RECORD_HEADER_SIZE)
        return TAKEN_DAMAGED;
    if (size > window_size(window))
        return TAKEN_PART;
    record->body = cursor_split(&cursor, size - RECORD_HEADER_SIZE);
    window->start += size;
    window->excess = 0;
    return TAKEN_WHOLE;
}

/* False at the end of the input. */
static bool read_more(struct record_stream *stream)
{
    if (!window_rewind(stream, &stream->outer))
        return false;
    uint8_t *room = stream->outer.data + stream->outer.end;
    size_t wanted = min_u64(WINDOW_SIZE - stream->outer.end, stream->limit - stream->position);
    struct symd_error error; /* a member's failure sticks, and its archive reports it */
    ptrdiff_t count = stream->member
                          ? symd_member_read(stream->member, room, wanted, &error)
                          : pread(stream->descriptor, room, wanted, (off_t)stream->position);
    if (count < 0)
        return stop(stream, stream->member ? STREAM_TRUNCATED : STREAM_FAILED);
    stream->outer.end += (size_t)count;
    stream->position += (size_t)count;
    return count > 0;
}

static bool skip_payload(struct record_stream *stream)
{
    while (stream->payload) {
        if (!window_size(&stream->outer) && !read_more(stream))
            return stop(stream, STREAM_TRUNCATED);
        size_t step = min_u64(stream->payload, window_size(&stream->outer));
        stream->outer.start += step;
        stream->payload -= step;
    }
    return true;
}

static bool is_compressed(const struct record *record)
{
    return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED_ALIGNED;
}

static void begin_decompressing(struct record_stream *stream, struct record *record)
{
    uint64_t size = record->type == RECORD_COMPRESSED ? UINT64_MAX : cursor_u64(&record->body);
    struct bytes data = cursor_bytes(&record->body, min_u64(size, cursor_left(&record->body)));
    stream->compressed = (ZSTD_inBuffer){data.data, data.size, 0};
}

/* The compressed records form one zstd stream, and the records inside it straddle them. */
static bool next_inner(struct record_stream *stream, struct record *record)
{
    for (;;) {
        enum taken taken = window_take(&stream->inner, stream->big_endian, record);
        if (taken != TAKEN_PART)
            return taken == TAKEN_WHOLE || stop(stream, STREAM_DAMAGED);
        if (stream->compressed.pos == stream->compressed.size && !stream->has_more_output)
            return false;
        if (!stream->decompressor && !(stream->decompressor = ZSTD_createDStream()))
            return stop(stream, STREAM_FAILED);
        if (!window_rewind(stream, &stream->inner))
            return false;
        ZSTD_outBuffer out = {stream->inner.data, WINDOW_SIZE, stream->inner.end};
        if (ZSTD_isError(ZSTD_decompressStream(stream->decompressor, &out, &stream->compressed)))
            return stop(stream, STREAM_DAMAGED);
        stream->inner.end = out.pos;
        stream->has_more_output = out.pos == WINDOW_SIZE;
    }
}

static bool next_outer(struct record_stream *stream, struct record *record)
{
    enum taken taken;
    while ((taken = window_take(&stream->outer, stream->big_endian, record)) == TAKEN_PART)
        if (!read_more(stream))
            break;
    if (taken == TAKEN_WHOLE && !stream->member)
        record->position = record_stream_offset(stream) - cursor_left(&record->body);
    if (taken != TAKEN_PART)
        return taken == TAKEN_WHOLE || stop(stream, STREAM_DAMAGED);

    bool is_short = stream->limit != UNTIL_THE_END && stream->position < stream->limit;
    bool has_leftovers = window_size(&stream->outer) || window_size(&stream->inner);
    stop(stream, is_short || has_leftovers ? STREAM_TRUNCATED : STREAM_ENDED);
    /* Part of a compressed record may still hold whole ones. */
    window_take(&stream->outer, stream->big_endian, record);
    return is_compressed(record);
}

/* How many bytes follow a record that its body leaves out. */
static uint64_t payload_of(const struct record_stream *stream, const struct record *record)
{
    struct cursor body = record->body;
    if (record->type == RECORD_AUX_TRACE)
        return cursor_u64(&body);
    if (record->type != RECORD_TRACING_DATA)
        return record->type >= RECORD_FIRST_OF_SIMPLEPERF ? stream->outer.excess : 0;
    uint32_t size = cursor_u32(&body);
    return size > cursor_left(&body) ? size : 0; /* simpleperf has it inside the record */
}

bool record_stream_next(struct record_stream *stream, struct record *record)
{
    for (;;) {
        stream->latest = &stream->inner;
        if (stream->compressed.src && next_inner(stream, record))
            return true;
        if (stream->state != STREAM_READING || !skip_payload(stream) || !next_outer(stream, record))
            return false;
        if (!is_compressed(record))
            break;
        begin_decompressing(stream, record);
    }
    stream->latest = &stream->outer;
    if (unlikely(record->type >= RECORD_FIRST_OF_PERF))
        stream->payload = payload_of(stream, record);
    return true;
}

struct bytes record_stream_take_samples(struct record_stream *stream, const struct record *latest,
                                        size_t most)
{
    struct window *window = stream->latest;
    struct cursor rest =
        cursor_at((struct bytes){window->data, window->end}, window->start, stream->big_endian);
    const uint8_t *start = latest->body.at - RECORD_HEADER_SIZE, *end = latest->body.end;
    while (most-- && record_take(&rest).type == PERF_RECORD_SAMPLE && !rest.overrun)
        end = rest.at;
    window->start = (size_t)(end - window->data);
    return (struct bytes){start, (size_t)(end - start)};
}

void record_stream_seek(struct record_stream *stream, uint64_t offset)
{
    stream->outer.start = stream->outer.end = 0;
    stream->position = offset;
}

void record_stream_free(struct record_stream *stream)
{
    free(stream->outer.data);
    free(stream->inner.data);
    if (stream->decompressor) /* or a command would load the library just for this */
        ZSTD_freeDStream(stream->decompressor);
    *stream = (struct record_stream){0};
}

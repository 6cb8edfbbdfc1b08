/* pprof's format: a gzip stream of the Profile message of its profile.proto. */
#include "symd/base/file.h"
#include "symd/output/writer.h"
#include "symd/profile/events.h"

#define ZLIB_CONST
#include <zlib.h>

/* Field numbers, by message. */
/* clang-format off */
enum { SAMPLE_TYPE = 1, SAMPLE = 2, MAPPING = 3, LOCATION = 4, FUNCTION = 5, STRING_TABLE = 6,
       DURATION_NANOS = 10, DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STRING = 2, LABEL_NUMBER = 3 };
enum { MAPPING_ID = 1, MAPPING_START = 2, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6,
       MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME = 3, FUNCTION_FILE = 4,
       FUNCTION_START_LINE = 5 };
/* clang-format on */

/* Fields may come in any order, so strings and functions are written when they are first used. */
struct encoder {
    const struct profile *profile;
    struct sink *sink;
    z_stream gzip;
    struct text fields;  /* of the Profile, not yet compressed */
    struct text message; /* one of its fields */
    struct text part;    /* one of that message's */
    struct id_map string_indexes;
    struct interner functions;
    uint32_t string_count;
    bool failed;
};

static void encoder_free(struct encoder *encoder)
{
    deflateEnd(&encoder->gzip);
    text_free(&encoder->fields);
    text_free(&encoder->message);
    text_free(&encoder->part);
    id_map_free(&encoder->string_indexes);
    interner_free(&encoder->functions);
}

static void put_varint(struct text *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        text_char(out, (char)(value | 0x80));
    text_char(out, (char)value);
}

static void put_number(struct text *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

static void put_bytes(struct text *out, unsigned field, const char *data, size_t size)
{
    put_varint(out, field << 3 | 2);
    put_varint(out, size);
    text_append(out, data, size);
}

/* Moves `content` into a field of `out`. */
static void put_nested(struct text *out, unsigned field, struct text *content)
{
    put_bytes(out, field, content->data, content->length);
    out->failed |= content->failed;
    content->length = 0;
}

static void compress_fields(struct encoder *encoder, int flush)
{
    const unsigned step = 1 << 16;
    z_stream *gzip = &encoder->gzip;
    gzip->next_in = (const Bytef *)encoder->fields.data;
    gzip->avail_in = (uInt)encoder->fields.length;
    encoder->fields.length = 0;
    do {
        gzip->next_out = (Bytef *)text_reserve(&encoder->sink->text, step);
        if (!gzip->next_out)
            return;
        gzip->avail_out = step;
        deflate(gzip, flush);
        encoder->sink->text.length += step - gzip->avail_out;
    } while (sink_pump(encoder->sink) && gzip->avail_out == 0);
}

static void end_message(struct encoder *encoder, unsigned field)
{
    put_nested(&encoder->fields, field, &encoder->message);
    if (encoder->fields.length >= 1 << 18)
        compress_fields(encoder, Z_NO_FLUSH);
}

static uint32_t new_string(struct encoder *encoder, const char *string)
{
    /* Protocol buffers insist on UTF-8, and some readers enforce it. */
    AUTO_TEXT struct text valid = {0};
    text_valid_utf8(&valid, string);
    put_nested(&encoder->fields, STRING_TABLE, &valid);
    return encoder->string_count++;
}

static uint32_t string_index(struct encoder *encoder, uint32_t string)
{
    uint32_t *index = id_map_slot(&encoder->string_indexes, (uint64_t)string + 1);
    encoder->failed |= !index;
    if (index && *index == NO_ID)
        *index = new_string(encoder, profile_string(encoder->profile, string));
    return index ? *index : 0;
}

static uint32_t function_id(struct encoder *encoder, const struct profile_frame *frame)
{
    /* pprof demangles again, in its own way, a name that equals its system name. */
    uint32_t system_name = frame->linkage_name == frame->name ? 0 : frame->linkage_name;
    const uint32_t key[] = {frame->name, system_name, frame->file, frame->declaration_line};
    size_t known = encoder->functions.count;
    uint32_t offset = intern(&encoder->functions, key, sizeof key);
    encoder->failed |= offset == NO_ID;
    uint32_t id = offset / (uint32_t)sizeof key + 1;
    if (encoder->functions.count > known) {
        put_number(&encoder->part, FUNCTION_ID, id);
        put_number(&encoder->part, FUNCTION_NAME, string_index(encoder, frame->name));
        put_number(&encoder->part, FUNCTION_SYSTEM_NAME, string_index(encoder, system_name));
        put_number(&encoder->part, FUNCTION_FILE, string_index(encoder, frame->file));
        put_number(&encoder->part, FUNCTION_START_LINE, frame->declaration_line);
        put_nested(&encoder->fields, FUNCTION, &encoder->part);
    }
    return id;
}

/* How much of a module is in use, and how hot it is. */
struct extent {
    uint32_t module;
    bool is_program;
    uint64_t size;
    uint64_t heat;
};

/* A recording does not tell programs from libraries and generated code, but their names do. */
static bool looks_like_program(const struct profile *profile, const struct profile_module *module)
{
    const char *path = profile_string(profile, module->path);
    const char *name = path_base_name(path);
    return !module->is_kernel && *path == '/' && !strstr(name, ".so") &&
           !starts_with(name, "perf-");
}

static int main_program_first(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    if (a->is_program != b->is_program)
        return b->is_program - a->is_program;
    return a->heat != b->heat ? compare_u64(b->heat, a->heat) : compare_u64(a->module, b->module);
}

/* Each mapping spans its module from offset 0. pprof takes the first for the main program. */
static void put_mappings(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    AUTO_FREE struct extent *extents = allocate_zeroed(profile->modules.count, sizeof *extents);
    encoder->failed |= !extents;
    if (!extents)
        return;
    vector_each(location, &profile->locations) {
        struct extent *extent = &extents[location->module];
        extent->module = location->module;
        extent->size = max_u64(extent->size, add_saturating(location->offset, 1));
    }
    vector_each(sample, &profile->samples) {
        uint32_t leaf = profile_stack(profile, sample->stack).ids[0];
        uint32_t module = profile->locations.items[leaf].module;
        extents[module].heat += profile->modules.items[module].is_kernel ? 0 : sample->count;
    }
    for (struct extent *at = extents; at < extents + profile->modules.count; at++)
        at->is_program = looks_like_program(profile, &profile->modules.items[at->module]);
    qsort(extents, profile->modules.count, sizeof *extents, main_program_first);

    struct text *message = &encoder->message;
    for (const struct extent *at = extents; at < extents + profile->modules.count; at++) {
        if (at->module == PROFILE_UNKNOWN)
            continue;
        const struct profile_module *module = &profile->modules.items[at->module];
        put_number(message, MAPPING_ID, at->module);
        put_number(message, MAPPING_START, module->base);
        put_number(message, MAPPING_LIMIT, add_saturating(module->base, at->size));
        put_number(message, MAPPING_FILE, string_index(encoder, module->path));
        put_number(message, MAPPING_BUILD_ID, string_index(encoder, module->build_id));
        /* Even where frames are unresolved: pprof must not try a file that we have refused. */
        for (unsigned has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINE_FRAMES; has++)
            put_number(message, has, true);
        end_message(encoder, MAPPING);
    }
}

static void put_location(struct encoder *encoder, uint32_t id)
{
    const struct profile *profile = encoder->profile;
    const struct profile_location *location = &profile->locations.items[id];
    uint64_t address = profile->modules.items[location->module].base + location->offset;
    put_number(&encoder->message, LOCATION_ID, id + 1);
    put_number(&encoder->message, LOCATION_MAPPING, location->module);
    put_number(&encoder->message, LOCATION_ADDRESS, address - location->is_return_address);
    struct id_list chain = profile_chain(profile, id);
    for (uint32_t i = 0; i < chain.count; i++) {
        const struct profile_frame *frame = profile_frame(profile, chain.ids[i]);
        uint32_t function = function_id(encoder, frame);
        put_number(&encoder->part, LINE_FUNCTION, function);
        put_number(&encoder->part, LINE_NUMBER, frame->line);
        put_nested(&encoder->message, LOCATION_LINE, &encoder->part);
    }
    end_message(encoder, LOCATION);
}

static uint32_t put_sample_type(struct encoder *encoder, const char *event, const char *suffix,
                                const char *unit)
{
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s%s", event, suffix);
    const char *joined = text_terminated(&name);
    encoder->failed |= !joined;
    uint32_t index = new_string(encoder, joined ? joined : "");
    put_number(&encoder->message, TYPE_NAME, index);
    put_number(&encoder->message, TYPE_UNIT, new_string(encoder, unit));
    end_message(encoder, SAMPLE_TYPE);
    return index;
}

/*
 * Gives each family of events a column of two values, its samples and its period, and returns how
 * many there are. An event that is left out gets NO_ID.
 */
static uint32_t put_sample_types(struct encoder *encoder, const struct view *view,
                                 uint32_t *columns)
{
    const struct profile *profile = encoder->profile;
    const struct profile_event *events = profile->events.items;
    uint32_t count = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &events[i];
        columns[i] = NO_ID;
        if (!event->samples || !(event->is_selected || view->keep_other_events))
            continue;
        for (size_t j = 0; j < i && columns[i] == NO_ID; j++)
            columns[i] = events[j].family == event->family ? columns[j] : NO_ID;
        if (columns[i] != NO_ID)
            continue;
        columns[i] = count++;
        const char *name = event->is_selected ? profile_selection_name(profile)
                                              : profile_string(profile, event->family);
        uint32_t samples = put_sample_type(encoder, name, "_samples", "count");
        uint32_t period = put_sample_type(encoder, name, "",
                                          event->unit == UNIT_NANOSECONDS ? "nanoseconds"
                                          : event->unit == UNIT_BYTES     ? "bytes"
                                                                          : "count");
        if (event->is_selected)
            put_number(&encoder->fields, DEFAULT_SAMPLE_TYPE,
                       view->weigh_by_period ? period : samples);
    }
    return count;
}

static void put_label(struct encoder *encoder, uint32_t key, unsigned field, uint64_t value)
{
    put_number(&encoder->part, LABEL_KEY, key);
    put_number(&encoder->part, field, value);
    put_nested(&encoder->message, SAMPLE_LABEL, &encoder->part);
}

/* A location has no labels, so its sample names the caller that was inferred. */
static void put_inferred(struct encoder *encoder, uint32_t key, struct id_list stack)
{
    const struct profile *profile = encoder->profile;
    for (uint32_t i = 0; i < stack.count; i++) {
        if (!profile->locations.items[stack.ids[i]].is_inferred)
            continue;
        uint32_t name = profile_frame(profile, profile_chain(profile, stack.ids[i]).ids[0])->name;
        put_label(encoder, key, LABEL_STRING, string_index(encoder, name));
    }
}

static void put_samples(struct encoder *encoder, const uint32_t *columns, uint32_t column_count)
{
    const struct profile *profile = encoder->profile;
    uint32_t comm = new_string(encoder, "comm"), event = new_string(encoder, "event");
    uint32_t pid = new_string(encoder, "pid"), tid = new_string(encoder, "tid");
    uint32_t inferred = new_string(encoder, "inferred");
    vector_each(sample, &profile->samples) {
        uint32_t column = columns[sample->event];
        if (column == NO_ID)
            continue;
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 0; i < stack.count; i++)
            put_varint(&encoder->part, stack.ids[i] + 1);
        put_nested(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);
        for (uint32_t i = 0; i < column_count; i++) {
            put_varint(&encoder->part, i == column ? sample->count : 0);
            put_varint(&encoder->part, i == column ? sample->period : 0);
        }
        put_nested(&encoder->message, SAMPLE_VALUES, &encoder->part);

        const struct profile_thread *thread = profile_thread(profile, sample->thread);
        uint32_t event_name = profile->events.items[sample->event].name;
        put_label(encoder, comm, LABEL_STRING, string_index(encoder, thread->name));
        put_label(encoder, event, LABEL_STRING, string_index(encoder, event_name));
        put_label(encoder, pid, LABEL_NUMBER, (uint64_t)thread->pid);
        put_label(encoder, tid, LABEL_NUMBER, (uint64_t)thread->tid);
        put_inferred(encoder, inferred, stack);
        end_message(encoder, SAMPLE);
    }
}

bool write_pprof(const struct profile *profile, const struct view *view, struct sink *sink)
{
    const int gzip_window = MAX_WBITS + 16, level = 3, memory_level = 8;
    CLEANUP(encoder_free) struct encoder encoder = {.profile = profile, .sink = sink};
    AUTO_FREE uint32_t *columns = allocate_zeroed(profile->events.count, sizeof *columns);
    if (!columns || deflateInit2(&encoder.gzip, level, Z_DEFLATED, gzip_window, memory_level,
                                 Z_DEFAULT_STRATEGY) != Z_OK)
        return false;

    string_index(&encoder, 0); /* the table must start with "" */
    uint32_t column_count = put_sample_types(&encoder, view, columns);
    put_number(&encoder.fields, DURATION_NANOS, min_u64(profile->duration, INT64_MAX));
    put_mappings(&encoder);
    for (uint32_t i = 0; i < profile->locations.count; i++)
        put_location(&encoder, i);
    put_samples(&encoder, columns, column_count);
    compress_fields(&encoder, Z_FINISH);
    return !encoder.failed && !encoder.fields.failed;
}

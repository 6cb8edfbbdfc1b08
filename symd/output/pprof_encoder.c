#include "symd/output/pprof_encoder.h"

#include "symd/archive/gzip_writer.h"
#include "symd/base/file.h"
#include "symd/base/hash.h"
#include "symd/base/protobuf.h"
#include "symd/formats/pprof/fields.h"

/* Fields may come in any order, so strings and functions are written when they are first used. */
struct encoder {
    const struct symd_profile *profile;
    const struct symd_stacks *stacks;
    struct gzip_writer *gzip;
    struct text fields;           /* of the Profile, not yet compressed */
    struct text message;          /* one of its fields */
    struct id_map string_indexes; /* by address, which is quicker than by content */
    struct id_map function_ids;   /* by function and file, since pprof has one for each pair */
    uint32_t string_count;
    bool failed;
};

static void encoder_free(struct encoder *encoder)
{
    gzip_writer_free(encoder->gzip);
    text_free(&encoder->fields);
    text_free(&encoder->message);
    id_map_free(&encoder->string_indexes);
    id_map_free(&encoder->function_ids);
}

static void end_message(struct encoder *encoder, unsigned field)
{
    protobuf_put_bytes(&encoder->fields, field, encoder->message.data, encoder->message.length);
    encoder->message.length = 0;
    gzip_writer_pump(encoder->gzip, &encoder->fields);
}

static uint32_t new_string(struct encoder *encoder, const char *string)
{
    protobuf_put_string(&encoder->fields, STRING_TABLE, string);
    return encoder->string_count++;
}

static uint32_t string_index(struct encoder *encoder, const char *string)
{
    if (!string)
        return 0;
    uint32_t *index = id_map_slot(&encoder->string_indexes, (uintptr_t)string);
    encoder->failed |= !index;
    if (index && *index == NO_ID)
        *index = new_string(encoder, string);
    return index ? *index : 0;
}

static uint32_t function_id(struct encoder *encoder, const struct symd_source_frame *frame)
{
    uint32_t *id =
        id_map_slot(&encoder->function_ids, (frame->function + 1ULL) << 32 | frame->file);
    encoder->failed |= !id;
    if (!id || *id != NO_ID)
        return id ? *id : 0;
    *id = (uint32_t)encoder->function_ids.count;
    const struct symd_source_function *function =
        symd_stacks_function(encoder->stacks, frame->function);
    /* pprof demangles again, in its own way, a name that equals its system name. */
    bool is_mangled = function->linkage_name && strcmp(function->linkage_name, function->name) != 0;
    uint32_t name = string_index(encoder, function->name);
    uint32_t system_name = is_mangled ? string_index(encoder, function->linkage_name) : 0;
    uint32_t file = string_index(encoder, symd_stacks_file(encoder->stacks, frame->file));

    struct text *out = &encoder->fields;
    size_t start = protobuf_begin(out, FUNCTION);
    protobuf_put_number(out, FUNCTION_ID, *id);
    protobuf_put_number(out, FUNCTION_NAME, name);
    protobuf_put_number(out, FUNCTION_SYSTEM_NAME, system_name);
    protobuf_put_number(out, FUNCTION_FILE, file);
    protobuf_put_number(out, FUNCTION_START_LINE, function->declaration_line);
    protobuf_end(out, start);
    return *id;
}

struct mapping_use {
    uint32_t mapping;
    bool is_used;
    bool is_program;
    uint64_t heat; /* the samples that were taken in it */
};

/* A recording does not tell programs from libraries and generated code, but their names do. */
static bool looks_like_program(const struct symd_image *image)
{
    const char *name = path_base_name(image->path ?: "");
    return !image->is_kernel && image->path && *image->path == '/' && !strstr(name, ".so") &&
           !starts_with(name, "perf-");
}

static int main_program_first(const void *left, const void *right)
{
    const struct mapping_use *a = left, *b = right;
    return b->is_program - a->is_program
               ?: compare_u64(b->heat, a->heat) ?: compare_u64(a->mapping, b->mapping);
}

static void find_uses(const struct encoder *encoder, struct mapping_use *uses)
{
    const struct symd_stacks *stacks = encoder->stacks;
    const struct symd_location *location;
    for (uint32_t id = 0; (location = symd_stacks_location(stacks, id)); id++)
        if (location->mapping != SYMD_NONE && !uses[location->mapping].is_used)
            uses[location->mapping] = (struct mapping_use){
                location->mapping, true,
                .is_program = looks_like_program(symd_stacks_image(stacks, location->image))};
    const struct symd_total *total;
    for (uint32_t id = 0; (total = symd_profile_total(encoder->profile, id)); id++) {
        location =
            symd_stacks_location(stacks, symd_stacks_stack(stacks, total->stack)->locations[0]);
        if (location->mapping != SYMD_NONE &&
            !symd_stacks_image(stacks, location->image)->is_kernel)
            uses[location->mapping].heat += total->count;
    }
}

/* pprof takes the first for the main program. */
static void put_mappings(struct encoder *encoder)
{
    uint32_t count = symd_stacks_counts(encoder->stacks)->mappings;
    AUTO_FREE struct mapping_use *uses = allocate_zeroed(count, sizeof *uses);
    encoder->failed |= !uses;
    if (!uses)
        return;
    find_uses(encoder, uses);
    qsort(uses, count, sizeof *uses, main_program_first);

    struct text *out = &encoder->message;
    for (const struct mapping_use *use = uses; use < uses + count; use++) {
        if (!use->is_used)
            continue;
        const struct symd_mapping *mapping = symd_stacks_mapping(encoder->stacks, use->mapping);
        const struct symd_image *image = symd_stacks_image(encoder->stacks, mapping->image);
        protobuf_put_number(out, MAPPING_ID, use->mapping + 1);
        protobuf_put_number(out, MAPPING_START, mapping->start);
        protobuf_put_number(out, MAPPING_LIMIT, mapping->end);
        protobuf_put_number(out, MAPPING_OFFSET, mapping->offset);
        protobuf_put_number(out, MAPPING_FILE, string_index(encoder, image->path));
        protobuf_put_number(out, MAPPING_BUILD_ID, string_index(encoder, image->build_id));
        /* Even where frames are unresolved: pprof must not try a file that we have refused. */
        for (unsigned has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINE_FRAMES; has++)
            protobuf_put_number(out, has, true);
        end_message(encoder, MAPPING);
    }
}

static void put_locations(struct encoder *encoder)
{
    struct text *out = &encoder->message;
    const struct symd_location *location;
    for (uint32_t id = 0; (location = symd_stacks_location(encoder->stacks, id)); id++) {
        protobuf_put_number(out, LOCATION_ID, id + 1);
        protobuf_put_number(out, LOCATION_MAPPING, location->mapping + 1); /* none becomes 0 */
        protobuf_put_number(out, LOCATION_ADDRESS, location->address - location->is_return_address);
        for (uint32_t i = 0; i < location->frame_count; i++) {
            const struct symd_source_frame *frame =
                symd_stacks_frame(encoder->stacks, location->frames[i]);
            size_t start = protobuf_begin(out, LOCATION_LINE);
            protobuf_put_number(out, LINE_FUNCTION, function_id(encoder, frame));
            protobuf_put_number(out, LINE_NUMBER, frame->line);
            protobuf_end(out, start);
        }
        end_message(encoder, LOCATION);
    }
}

static uint32_t put_sample_type(struct encoder *encoder, const char *event, const char *suffix,
                                const char *unit)
{
    AUTO_FREE char *name = string_format("%s%s", event, suffix);
    encoder->failed |= !name;
    uint32_t index = new_string(encoder, name ?: "");
    protobuf_put_number(&encoder->message, TYPE_NAME, index);
    protobuf_put_number(&encoder->message, TYPE_UNIT, new_string(encoder, unit));
    end_message(encoder, SAMPLE_TYPE);
    return index;
}

/* Its family's, unless it was picked from among them. */
static const char *column_name(const struct encoder *encoder, const struct symd_event *event)
{
    const struct symd_event *other;
    for (uint32_t id = 0; (other = symd_profile_event(encoder->profile, id)); id++)
        if (event->is_selected && !other->is_selected && strcmp(other->family, event->family) == 0)
            return event->name;
    return event->family;
}

/*
 * Gives each family of events a column for its period, after one for its samples unless it is
 * summed, and returns how many columns there are. An event that is left out gets NO_ID.
 */
static uint32_t put_sample_types(struct encoder *encoder, struct pprof_options options,
                                 uint32_t *columns)
{
    uint32_t count = 0;
    const struct symd_event *event;
    for (uint32_t id = 0; (event = symd_profile_event(encoder->profile, id)); id++) {
        columns[id] = NO_ID;
        if (!event->samples || !(event->is_selected || options.keeps_other_events))
            continue;
        for (uint32_t other = 0; other < id && columns[id] == NO_ID; other++)
            if (strcmp(symd_profile_event(encoder->profile, other)->family, event->family) == 0)
                columns[id] = columns[other];
        if (columns[id] != NO_ID)
            continue;
        count += !event->is_summed;
        columns[id] = count++;
        const char *name = column_name(encoder, event);
        uint32_t samples =
            event->is_summed ? 0 : put_sample_type(encoder, name, "_samples", "count");
        uint32_t period = put_sample_type(encoder, name, "", event->unit);
        if (event->is_selected)
            protobuf_put_number(&encoder->fields, DEFAULT_SAMPLE_TYPE,
                                options.weighs_by_period || event->is_summed ? period : samples);
    }
    return count;
}

static void put_label(struct encoder *encoder, const char *key, unsigned field, uint64_t value)
{
    size_t start = protobuf_begin(&encoder->message, SAMPLE_LABEL);
    protobuf_put_number(&encoder->message, LABEL_KEY, string_index(encoder, key));
    protobuf_put_number(&encoder->message, field, value);
    protobuf_end(&encoder->message, start);
}

static void put_labels(struct encoder *encoder, const struct symd_total *total)
{
    const struct symd_stacks *stacks = encoder->stacks;
    const struct symd_thread *thread = symd_profile_thread(encoder->profile, total->thread);
    const struct symd_event *event = symd_profile_event(encoder->profile, total->event);
    put_label(encoder, "comm", LABEL_STRING, string_index(encoder, thread->command));
    put_label(encoder, "event", LABEL_STRING, string_index(encoder, event->name));
    put_label(encoder, "pid", LABEL_NUMBER, (uint64_t)thread->pid);
    put_label(encoder, "tid", LABEL_NUMBER, (uint64_t)thread->tid);
    /* A location has no labels, so its sample names the caller that was inferred. */
    const struct symd_stack *stack = symd_stacks_stack(stacks, total->stack);
    for (uint32_t i = 0; i < stack->location_count; i++) {
        const struct symd_source_frame *frame =
            symd_stacks_frame(stacks, symd_stacks_location(stacks, stack->locations[i])->frames[0]);
        if (frame->inferred)
            put_label(encoder, "inferred", LABEL_STRING,
                      string_index(encoder, symd_stacks_function(stacks, frame->function)->name));
    }
}

static void put_samples(struct encoder *encoder, const uint32_t *columns, uint32_t column_count)
{
    struct text *out = &encoder->message;
    const struct symd_total *total;
    for (uint32_t id = 0; (total = symd_profile_total(encoder->profile, id)); id++) {
        uint32_t column = columns[total->event];
        if (column == NO_ID)
            continue;
        const struct symd_stack *stack = symd_stacks_stack(encoder->stacks, total->stack);
        size_t start = protobuf_begin(out, SAMPLE_LOCATIONS);
        for (uint32_t i = 0; i < stack->location_count; i++)
            protobuf_put_varint(out, stack->locations[i] + 1);
        protobuf_end(out, start);
        start = protobuf_begin(out, SAMPLE_VALUES);
        uint64_t count =
            symd_profile_event(encoder->profile, total->event)->is_summed ? 0 : total->count;
        for (uint32_t i = 0; i < column_count; i++)
            protobuf_put_varint(out, i == column ? total->period : i + 1 == column ? count : 0);
        protobuf_end(out, start);
        put_labels(encoder, total);
        end_message(encoder, SAMPLE);
    }
}

bool pprof_encode(const struct symd_profile *profile, struct pprof_options options,
                  struct sink *sink)
{
    const struct symd_profile_info *info = symd_profile_info(profile);
    CLEANUP(encoder_free)
    struct encoder encoder = {profile, symd_profile_stacks(profile),
                              .gzip = gzip_writer_new(sink, options.threads)};
    AUTO_FREE uint32_t *columns = allocate_zeroed(info->event_count, sizeof *columns);
    if (!columns || !encoder.gzip)
        return false;

    new_string(&encoder, ""); /* the table must start with it */
    uint32_t column_count = put_sample_types(&encoder, options, columns);
    protobuf_put_number(&encoder.fields, DURATION_NANOS, min_u64(info->duration, INT64_MAX));
    put_mappings(&encoder);
    put_locations(&encoder);
    put_samples(&encoder, columns, column_count);
    gzip_writer_finish(encoder.gzip, &encoder.fields);
    return !encoder.failed && !encoder.fields.failed && !encoder.message.failed;
}

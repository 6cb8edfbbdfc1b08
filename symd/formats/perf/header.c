#include "symd/formats/perf/header.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_SECTION = 64 << 20,
    SECTION_ENTRY_SIZE = 16,
    FIRST_ATTRIBUTE_SIZE = 64,
    HEADER_SIZE_WITHOUT_FEATURES = 72,
};

enum recording_form recording_form(struct bytes start, bool *big_endian)
{
    struct cursor cursor = cursor_at(start, 0, false);
    char magic[9] = "";
    cursor_copy(&cursor, magic, 8);
    uint64_t size = cursor_u64(&cursor);
    /* The first magic was text, so only the size tells the byte order. */
    bool is_first = strcmp(magic, "PERFFILE") == 0;
    *big_endian = strcmp(magic, "2ELIFREP") == 0 || (is_first && size > UINT32_MAX);
    if (!is_first && !*big_endian && strcmp(magic, "PERFILE2") != 0)
        return FORM_NONE;
    return (*big_endian ? __builtin_bswap64(size) : size) == PIPE_HEADER_SIZE ? FORM_PIPE
                                                                              : FORM_FILE;
}

static uint64_t path_key(const char *path)
{
    return hash_bytes(path, strlen(path)) | 1;
}

const struct listed_build_id *header_find_build_id(const struct header *header, const char *path)
{
    uint32_t index = id_map_find(&header->listed_by_path, path_key(path));
    return index == NO_ID ? NULL : &header->listed.items[index];
}

/* Tables that give no size pad 8-byte and 16-byte ids with zeros. */
static size_t unpadded_size(const uint8_t *id)
{
    size_t size = LONGEST_RECORDED_BUILD_ID;
    while (size && !id[size - 1])
        size--;
    return size <= 8 ? 8 : size <= 16 ? 16 : LONGEST_RECORDED_BUILD_ID;
}

static void read_build_id(struct header *header, uint16_t misc, struct cursor body)
{
    uint8_t id[24];
    cursor_skip(&body, sizeof(uint32_t));
    cursor_copy(&body, id, sizeof id);
    const char *path = cursor_string(&body);
    size_t size = misc & MISC_BUILD_ID_HAS_SIZE ? id[LONGEST_RECORDED_BUILD_ID] : unpadded_size(id);
    struct listed_build_id entry = {
        .id = build_id_from_bytes((struct bytes){id, min_u64(size, LONGEST_RECORDED_BUILD_ID)})};
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (body.overrun || !entry.id.size || mode > PERF_RECORD_MISC_USER)
        return;
    if (mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinux") && !strstr(path, ".ko"))
        path = KERNEL_PATH;

    uint32_t *index = id_map_slot(&header->listed_by_path, path_key(path));
    if (index && *index != NO_ID) {
        struct listed_build_id *known = &header->listed.items[*index];
        known->is_ambiguous |= !build_id_equal(&known->id, &entry.id);
    } else if (index && vector_push(&header->listed, entry)) {
        *index = (uint32_t)header->listed.count - 1;
    } else {
        header->failed = true;
    }
}

static void read_build_ids(struct header *header, struct cursor table)
{
    for (;;) {
        cursor_skip(&table, sizeof(uint32_t));
        uint16_t misc = cursor_u16(&table);
        uint16_t size = cursor_u16(&table);
        if (size < RECORD_HEADER_SIZE) /* the end, or padding */
            return;
        read_build_id(header, misc, cursor_split(&table, size - RECORD_HEADER_SIZE));
    }
}

static const char *read_string(struct cursor *cursor)
{
    uint32_t size = cursor_u32(cursor);
    struct cursor padded = cursor_split(cursor, size);
    return cursor_string(&padded);
}

static void read_event_names(struct header *header, struct cursor cursor)
{
    uint32_t count = cursor_u32(&cursor);
    uint32_t attribute_size = cursor_u32(&cursor);
    for (uint32_t i = 0; i < count && !cursor.overrun; i++) {
        cursor_skip(&cursor, attribute_size);
        uint32_t id_count = cursor_u32(&cursor);
        const char *name = read_string(&cursor);
        struct cursor ids = cursor_split(&cursor, (uint64_t)id_count * sizeof(uint64_t));
        uint64_t id = cursor_u64(&ids);
        event_table_rename(&header->events, id ? event_table_find(&header->events, id) : i, name);
    }
}

static void read_clock(struct header *header, struct cursor cursor)
{
    uint32_t version = cursor_u32(&cursor);
    cursor_skip(&cursor, sizeof(uint32_t));
    uint64_t wall = cursor_u64(&cursor);
    header->clock_to_wall = (int64_t)(wall - cursor_u64(&cursor));
    header->has_clock = version == 1 && !cursor.overrun;
}

static void read_arguments(struct header *header, struct cursor cursor)
{
    header->arguments.length = 0;
    for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
        const char *argument = read_string(&cursor);
        text_append(&header->arguments, argument, strlen(argument) + 1);
    }
    header->failed |= header->arguments.failed;
}

static void read_feature(struct header *header, uint64_t feature, struct cursor cursor)
{
    struct machine *machine = &header->machine;
    if (feature == FEATURE_BUILD_IDS)
        read_build_ids(header, cursor);
    else if (feature == FEATURE_HOST)
        snprintf(machine->host, sizeof machine->host, "%s", read_string(&cursor));
    else if (feature == FEATURE_RELEASE)
        snprintf(machine->release, sizeof machine->release, "%s", read_string(&cursor));
    else if (feature == FEATURE_ARCHITECTURE)
        snprintf(machine->architecture, sizeof machine->architecture, "%s", read_string(&cursor));
    else if (feature == FEATURE_ARGUMENTS)
        read_arguments(header, cursor);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(header, cursor);
    else if (feature == FEATURE_CLOCK)
        read_clock(header, cursor);
}

void header_read_record(struct header *header, const struct record *record)
{
    struct cursor body = record->body;
    if (record->type == RECORD_ATTRIBUTE) {
        struct cursor peek = body;
        cursor_skip(&peek, sizeof(uint32_t));
        struct cursor attribute =
            cursor_split(&body, max_u64(cursor_u32(&peek), FIRST_ATTRIBUTE_SIZE));
        event_table_add(&header->events, attribute, body);
    } else if (record->type == RECORD_BUILD_ID) {
        read_build_id(header, record->misc, body);
    } else if (record->type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&body);
        read_feature(header, feature, body);
    } else if (record->type == RECORD_SIMPLEPERF_EVENT_IDS) {
        for (uint64_t count = cursor_u64(&body); count && !body.overrun; count--) {
            uint64_t index = cursor_u64(&body);
            event_table_add_id(&header->events, index, cursor_u64(&body));
        }
    } else if (record->type == RECORD_EVENT_UPDATE && cursor_u64(&body) == EVENT_UPDATE_NAME) {
        uint32_t event = event_table_find(&header->events, cursor_u64(&body));
        event_table_rename(&header->events, event, cursor_string(&body));
    }
    header->failed |= header->events.failed;
}

struct file {
    struct header *header;
    int descriptor;
    uint64_t size;
    uint64_t budget; /* sections do not overlap, so together they are no larger than the file */
    bool has_vast_section;
};

/* A part of the file, held in `buffer`. If it is not all there, the cursor has overrun. */
static struct cursor load(struct file *file, uint64_t offset, uint64_t size, struct text *buffer)
{
    struct cursor missing = cursor_at((struct bytes){0}, 1, file->header->big_endian);
    if (offset > file->size || size > file->size - offset || size > file->budget)
        return missing;
    if (size > LARGEST_SECTION) {
        file->has_vast_section = true;
        return missing;
    }
    file->budget -= size;
    char *room = text_reserve(buffer, size);
    file->header->failed |= !room;
    if (!room || pread(file->descriptor, room, size, (off_t)offset) != (ssize_t)size)
        return missing;
    return cursor_at((struct bytes){(uint8_t *)room, size}, 0, file->header->big_endian);
}

/* The section whose offset and size are next at `entry`. */
static struct cursor load_section(struct file *file, struct cursor *entry, struct text *buffer)
{
    uint64_t offset = cursor_u64(entry);
    return load(file, offset, cursor_u64(entry), buffer);
}

static void read_attributes(struct file *file, struct cursor entries, uint64_t entry_size)
{
    AUTO_TEXT struct text buffer = {0};
    if (entry_size < FIRST_ATTRIBUTE_SIZE + SECTION_ENTRY_SIZE)
        return;
    while (cursor_left(&entries) >= entry_size) {
        struct cursor attribute = cursor_split(&entries, entry_size - SECTION_ENTRY_SIZE);
        event_table_add(&file->header->events, attribute, load_section(file, &entries, &buffer));
    }
}

/* After the records comes a table with one entry for each bit that is set in `features`. */
static void read_features(struct file *file, uint64_t features)
{
    const uint64_t useful = 1 << FEATURE_BUILD_IDS | 1 << FEATURE_HOST | 1 << FEATURE_RELEASE |
                            1 << FEATURE_ARCHITECTURE | 1 << FEATURE_EVENT_NAMES |
                            1 << FEATURE_ARGUMENTS | 1 << FEATURE_CLOCK;
    struct header *header = file->header;
    AUTO_TEXT struct text table_buffer = {0};
    AUTO_TEXT struct text buffer = {0};
    uint64_t table_size = (uint64_t)__builtin_popcountll(features) * SECTION_ENTRY_SIZE;
    struct cursor table = load(file, header->data_end, table_size, &table_buffer);
    header->lacks_features = table.overrun;
    for (unsigned feature = 0; feature < 64 && !table.overrun; feature++) {
        if (!(features >> feature & 1))
            continue;
        struct cursor entry = cursor_split(&table, SECTION_ENTRY_SIZE);
        if (!(useful >> feature & 1)) {
            uint64_t offset = cursor_u64(&entry);
            header->lacks_features |= add_saturating(offset, cursor_u64(&entry)) > file->size;
            continue;
        }
        struct cursor section = load_section(file, &entry, &buffer);
        header->lacks_features |= section.overrun;
        read_feature(header, feature, section);
    }
}

bool header_read_file(struct header *header, int descriptor, const char *name,
                      struct symd_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_errno(error, "read", name);
    uint64_t size = (uint64_t)status.st_size;
    struct file file = {header, descriptor, size, .budget = size + FILE_HEADER_SIZE};
    AUTO_TEXT struct text start_buffer = {0};
    AUTO_TEXT struct text buffer = {0};
    struct cursor start = load(&file, 0, FILE_HEADER_SIZE, &start_buffer);
    cursor_skip(&start, sizeof(uint64_t));
    uint64_t header_size = cursor_u64(&start);
    uint64_t entry_size = cursor_u64(&start);
    read_attributes(&file, load_section(&file, &start, &buffer), entry_size);
    header->data_start = cursor_u64(&start);
    uint64_t data_size = cursor_u64(&start);
    cursor_skip(&start, SECTION_ENTRY_SIZE);
    uint64_t features = header_size > HEADER_SIZE_WITHOUT_FEATURES ? cursor_u64(&start) : 0;
    /* The bitmap is made of longs, which swaps its halves on a 32-bit big-endian machine. */
    if (header->big_endian && !(features >> FEATURE_HOST & 1))
        features = features << 32 | features >> 32;

    header->is_folder = features >> FEATURE_FOLDER & 1;
    header->is_unfinished = data_size == 0;
    header->data_end = data_size ? add_saturating(header->data_start, data_size) : UNTIL_THE_END;
    if (data_size)
        read_features(&file, features);
    if (header->failed || header->events.failed)
        return fail_memory(error);
    if (file.has_vast_section)
        return fail(error, SYMD_ERROR_LIMIT,
                    "%s: a section of its header is damaged, or past the limit of 64 MiB; copy or "
                    "record it again",
                    name);
    if (!header->events.events.count || header->data_start > size)
        return fail(error, SYMD_ERROR_DAMAGED,
                    "%s: the recording's header is cut short or damaged; copy or record it again",
                    name);
    return true;
}

void header_free(struct header *header)
{
    event_table_free(&header->events);
    text_free(&header->arguments);
    id_map_free(&header->listed_by_path);
    vector_free(&header->listed);
}

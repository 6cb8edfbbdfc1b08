#include "symd/formats/pprof/tables.h"

#include "symd/base/size.h"
#include "symd/formats/pprof/fields.h"

bool pprof_read_numbers(struct cursor message, uint64_t *numbers, size_t count)
{
    memset(numbers, 0, count * sizeof *numbers);
    for (struct protobuf_field field; protobuf_next(&message, &field);)
        if (field.number < count)
            numbers[field.number] = field.value;
    return !message.overrun;
}

static bool holds_message(uint32_t number)
{
    return number <= FUNCTION || number == PERIOD_TYPE;
}

static bool has_its_type(const struct protobuf_field *field)
{
    if (field->number == COMMENT || field->number > DOC_URL)
        return true;
    bool holds_bytes = holds_message(field->number) || field->number == STRING_TABLE;
    return field->type == (holds_bytes ? PROTOBUF_BYTES : PROTOBUF_VARINT);
}

bool is_pprof(struct bytes start)
{
    struct cursor cursor = cursor_at(start, 0, false);
    struct protobuf_field field;
    while (protobuf_next(&cursor, &field) && field.number <= DOC_URL && has_its_type(&field)) {
        /* Both signs take a control character, so that no text shows either. */
        if (field.number == STRING_TABLE)
            return field.bytes.size == 0;
        uint64_t numbers[3];
        if (holds_message(field.number) && field.bytes.size)
            return pprof_read_numbers(protobuf_content(&field), numbers, COUNT_OF(numbers)) &&
                   (field.number == SAMPLE || numbers[1] || numbers[2]);
    }
    return false;
}

bool pprof_fail(const struct pprof *pprof, const char *cause, struct symd_error *error)
{
    return fail(error, SYMD_ERROR_DAMAGED,
                "%s: damaged or truncated pprof file (%s); copy or fetch it again", pprof->name,
                cause);
}

struct parser {
    struct pprof *pprof;
    const char *fault; /* the first */
    bool failed;       /* out of memory */
};

static void require(struct parser *parser, bool condition, const char *fault)
{
    if (!condition && !parser->fault)
        parser->fault = fault;
}

#define READ_NUMBERS(parser, field, numbers)                                                 \
    require(parser, pprof_read_numbers(protobuf_content(field), numbers, COUNT_OF(numbers)), \
            "a record is malformed")

static const char *string_of(struct parser *parser, uint64_t index)
{
    bool exists = index < parser->pprof->strings.count;
    require(parser, exists || !index, "a string is missing");
    return exists ? parser->pprof->strings.items[index] : "";
}

static void add_id(struct parser *parser, struct id_map *ids, uint64_t id)
{
    require(parser, id != 0, "a record has no id");
    uint32_t index = (uint32_t)ids->count, *slot = id_map_slot(ids, id ?: 1);
    parser->failed |= !slot;
    require(parser, !slot || *slot == NO_ID, "two records have one id");
    if (slot)
        *slot = index;
}

static void add_string(struct parser *parser, const struct protobuf_field *field)
{
    struct pprof *pprof = parser->pprof;
    require(parser, pprof->strings.count || !field->bytes.size, "its first string is not empty");
    char *copy = arena_allocate(&pprof->text, field->bytes.size + 1);
    parser->failed |= !copy || !vector_push(&pprof->strings, copy);
    if (copy)
        *(char *)mempcpy(copy, field->bytes.data, field->bytes.size) = '\0';
}

static void add_sample_type(struct parser *parser, const struct protobuf_field *field)
{
    uint64_t numbers[TYPE_UNIT + 1];
    READ_NUMBERS(parser, field, numbers);
    struct pprof_sample_type type = {string_of(parser, numbers[TYPE_NAME]),
                                     string_of(parser, numbers[TYPE_UNIT])};
    parser->failed |= !vector_push(&parser->pprof->sample_types, type);
}

/* Converters from perf.data pad a short id with zeros, to 20 bytes. */
static struct build_id without_padding(struct build_id id)
{
    for (bool is_padded = id.size == 20; is_padded && id.size > 8;)
        if ((is_padded = memcmp(id.bytes + id.size - 4, "\0\0\0", 4) == 0))
            id.size -= 4;
    return id;
}

static void add_mapping(struct parser *parser, const struct protobuf_field *field)
{
    uint64_t numbers[MAPPING_BUILD_ID + 1];
    READ_NUMBERS(parser, field, numbers);
    add_id(parser, &parser->pprof->mapping_ids, numbers[MAPPING_ID]);
    struct pprof_mapping mapping = {
        .start = numbers[MAPPING_START],
        .limit = numbers[MAPPING_LIMIT],
        .offset = numbers[MAPPING_OFFSET],
        .path = string_of(parser, numbers[MAPPING_FILE]),
        .build_id = without_padding(build_id_parse(string_of(parser, numbers[MAPPING_BUILD_ID]))),
    };
    if (starts_with(mapping.path, PPROF_KERNEL)) {
        const char *symbol = mapping.path + strlen(PPROF_KERNEL);
        mapping.kernel_symbol = *symbol ? symbol : "_stext";
    }
    parser->failed |= !vector_push(&parser->pprof->mappings, mapping);
}

static void add_function(struct parser *parser, const struct protobuf_field *field)
{
    uint64_t numbers[FUNCTION_START_LINE + 1];
    READ_NUMBERS(parser, field, numbers);
    add_id(parser, &parser->pprof->function_ids, numbers[FUNCTION_ID]);
    struct pprof_function function = {
        .name = string_of(parser, numbers[FUNCTION_NAME] ?: numbers[FUNCTION_SYSTEM_NAME]),
        .system_name = string_of(parser, numbers[FUNCTION_SYSTEM_NAME]),
        .file = string_of(parser, numbers[FUNCTION_FILE]),
        .start_line = (uint32_t)numbers[FUNCTION_START_LINE],
    };
    parser->failed |= !vector_push(&parser->pprof->functions, function);
}

/* Returns whether the line has a name. */
static bool add_line(struct parser *parser, const struct protobuf_field *field)
{
    struct pprof *pprof = parser->pprof;
    uint64_t numbers[LINE_COLUMN + 1];
    READ_NUMBERS(parser, field, numbers);
    struct pprof_line line = {pprof_index(&pprof->function_ids, numbers[LINE_FUNCTION]),
                              (uint32_t)numbers[LINE_NUMBER], (uint32_t)numbers[LINE_COLUMN]};
    require(parser, line.function != NO_ID || !numbers[LINE_FUNCTION], "a function is missing");
    if (line.function == NO_ID)
        return false;
    parser->failed |= !vector_push(&pprof->lines, line);
    return *pprof->functions.items[line.function].name;
}

static void add_location(struct parser *parser, const struct protobuf_field *field)
{
    struct pprof *pprof = parser->pprof;
    uint64_t numbers[LOCATION_ADDRESS + 1];
    READ_NUMBERS(parser, field, numbers);
    add_id(parser, &pprof->location_ids, numbers[LOCATION_ID]);
    struct pprof_location location = {
        .address = numbers[LOCATION_ADDRESS],
        .mapping = pprof_index(&pprof->mapping_ids, numbers[LOCATION_MAPPING]),
        .first_line = (uint32_t)pprof->lines.count,
    };
    bool has_name = false;
    struct cursor message = protobuf_content(field);
    for (struct protobuf_field part; protobuf_next(&message, &part);)
        has_name |= part.number == LOCATION_LINE && add_line(parser, &part);
    location.line_count = has_name ? (uint32_t)pprof->lines.count - location.first_line : 0;
    parser->failed |= !vector_push(&pprof->locations, location);
}

static void read_field(struct parser *parser, const struct protobuf_field *field)
{
    switch (field->number) {
    case STRING_TABLE:
        return add_string(parser, field);
    case SAMPLE_TYPE:
        return add_sample_type(parser, field);
    case MAPPING:
        return add_mapping(parser, field);
    case FUNCTION:
        return add_function(parser, field);
    case LOCATION:
        return add_location(parser, field);
    case DEFAULT_SAMPLE_TYPE:
        parser->pprof->default_sample_type = string_of(parser, field->value);
        return;
    case PERIOD:
        parser->pprof->period = field->value;
        return;
    case DURATION_NANOS:
        parser->pprof->duration = field->value <= INT64_MAX ? field->value : 0;
        return;
    default:
        return;
    }
}

/* Fields come in any order, so each is read in a later pass than those that it refers to. */
static int pass_of(uint32_t number)
{
    return number == STRING_TABLE ? 0 : number == LOCATION ? 2 : 1;
}

/* Before anything is allocated. */
static bool check_outline(const struct pprof *pprof, struct symd_error *error)
{
    size_t counts[STRING_TABLE + 1] = {0};
    struct cursor cursor = cursor_at(pprof->bytes, 0, false);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (!has_its_type(&field))
            return pprof_fail(pprof, "a field has the wrong type", error);
        size_t most = field.number == SAMPLE_TYPE ? PPROF_MOST_SAMPLE_TYPES : PPROF_MOST_ENTRIES;
        if (field.number <= STRING_TABLE && field.number != SAMPLE && ++counts[field.number] > most)
            return fail(error, SYMD_ERROR_LIMIT,
                        "%s: has a table of more than %zu entries, which is the limit", pprof->name,
                        most);
    }
    return (!cursor.overrun && counts[STRING_TABLE]) ||
           pprof_fail(pprof, "it ends too early", error);
}

static bool lies_in(const struct pprof_mapping *mapping, uint64_t address)
{
    return address >= mapping->start && address < mapping->limit;
}

/*
 * Producers that have taken the load address off show it in one of two ways. The jemalloc_pprof
 * crate writes mappings that span all memory. Parca's agent keeps the real ones, so that no address
 * lies in its mapping.
 */
static void find_elf_addresses(struct pprof *pprof)
{
    vector_each(mapping, &pprof->mappings)
        mapping->has_elf_addresses = true;
    vector_each(location, &pprof->locations) {
        struct pprof_mapping *mapping =
            location->mapping == NO_ID ? NULL : &pprof->mappings.items[location->mapping];
        if (mapping && lies_in(mapping, location->address))
            mapping->has_elf_addresses =
                !mapping->start && !mapping->offset && mapping->limit == UINT64_MAX;
    }
    vector_each(location, &pprof->locations) {
        const struct pprof_mapping *mapping =
            location->mapping == NO_ID ? NULL : &pprof->mappings.items[location->mapping];
        if (mapping && !location->line_count &&
            !(mapping->has_elf_addresses ? location->address : lies_in(mapping, location->address)))
            location->mapping = NO_ID;
    }
}

bool pprof_parse(struct pprof *pprof, const char *name, struct bytes bytes,
                 struct symd_error *error)
{
    *pprof = (struct pprof){.name = name, .bytes = bytes, .default_sample_type = ""};
    if (bytes.size > PPROF_LARGEST)
        return fail(error, SYMD_ERROR_LIMIT, "%s: is larger than %s, the limit for a pprof file",
                    name, size_format(PPROF_LARGEST).text);
    if (!check_outline(pprof, error))
        return false;
    struct parser parser = {.pprof = pprof};
    for (int pass = 0; pass <= pass_of(LOCATION); pass++) {
        struct cursor cursor = cursor_at(bytes, 0, false);
        struct protobuf_field field;
        while (!parser.failed && !parser.fault && protobuf_next(&cursor, &field))
            if (pass_of(field.number) == pass)
                read_field(&parser, &field);
    }
    if (parser.failed)
        return fail_memory(error);
    if (parser.fault)
        return pprof_fail(pprof, parser.fault, error);
    find_elf_addresses(pprof);
    return true;
}

void pprof_free(struct pprof *pprof)
{
    vector_free(&pprof->strings);
    vector_free(&pprof->sample_types);
    vector_free(&pprof->mappings);
    vector_free(&pprof->functions);
    vector_free(&pprof->locations);
    vector_free(&pprof->lines);
    id_map_free(&pprof->mapping_ids);
    id_map_free(&pprof->function_ids);
    id_map_free(&pprof->location_ids);
    arena_free(&pprof->text);
}

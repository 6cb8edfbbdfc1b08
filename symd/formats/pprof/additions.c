#include "symd/formats/pprof/additions.h"

#include "symd/formats/pprof/fields.h"

bool pprof_additions_init(struct pprof_additions *additions, const struct pprof *pprof)
{
    *additions = (struct pprof_additions){
        .pprof = pprof,
        .runs = allocate_zeroed(pprof->locations.count, sizeof *additions->runs),
        .details = allocate_zeroed(pprof->mappings.count, sizeof *additions->details),
        .string_count = (uint32_t)pprof->strings.count,
    };
    return additions->runs && additions->details;
}

void pprof_additions_free(struct pprof_additions *additions)
{
    text_free(&additions->tables);
    text_free(&additions->lines);
    free(additions->runs);
    free(additions->details);
    id_map_free(&additions->strings);
    interner_free(&additions->functions);
    vector_free(&additions->function_ids);
}

/* A module repeats a string by repeating its address, which is quicker to hash. */
static uint32_t string_index(struct pprof_additions *additions, const char *string)
{
    uint32_t *index = string ? id_map_slot(&additions->strings, (uintptr_t)string) : NULL;
    additions->tables.failed |= string && !index;
    if (index && *index == NO_ID) {
        *index = additions->string_count++;
        protobuf_put_string(&additions->tables, STRING_TABLE, string);
    }
    return index ? *index : 0;
}

/* Ids stay small and dense, as some readers take them for indexes. */
static uint64_t next_free_id(const struct pprof_additions *additions)
{
    uint64_t id = additions->function_ids.count ? *vector_last(&additions->function_ids) + 1 : 1;
    while (pprof_index(&additions->pprof->function_ids, id) != NO_ID)
        id++;
    return id;
}

static uint64_t function_id(struct pprof_additions *additions, const struct symd_frame *frame)
{
    /* pprof demangles again, in its own way, a name that equals its system name. */
    const char *system_name = frame->linkage_name == frame->function ? NULL : frame->linkage_name;
    uint32_t numbers[FUNCTION_START_LINE + 1] = {[FUNCTION_START_LINE] = frame->declaration_line};
    numbers[FUNCTION_NAME] = string_index(additions, frame->function);
    numbers[FUNCTION_SYSTEM_NAME] = string_index(additions, system_name);
    numbers[FUNCTION_FILE] = string_index(additions, frame->file);
    size_t index = intern(&additions->functions, numbers, sizeof numbers) / sizeof numbers;
    if (index < additions->function_ids.count)
        return additions->function_ids.items[index];

    struct text *out = &additions->tables;
    uint64_t id = next_free_id(additions);
    out->failed |=
        index > additions->function_ids.count || !vector_push(&additions->function_ids, id);
    size_t start = protobuf_begin(out, FUNCTION);
    protobuf_put_number(out, FUNCTION_ID, id);
    for (unsigned field = FUNCTION_NAME; field < COUNT_OF(numbers); field++)
        protobuf_put_number(out, field, numbers[field]);
    protobuf_end(out, start);
    return id;
}

bool pprof_additions_add(struct pprof_additions *additions, uint32_t location,
                         const struct symd_result *result)
{
    if (!result->frame_count || !symd_result_frame(result, result->frame_count - 1)->function)
        return false;
    struct text *out = &additions->lines;
    size_t run_start = out->length;
    uint8_t *detail = &additions->details[additions->pprof->locations.items[location].mapping];
    for (uint32_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        size_t start = protobuf_begin(out, LOCATION_LINE);
        protobuf_put_number(out, LINE_FUNCTION, function_id(additions, frame));
        protobuf_put_number(out, LINE_NUMBER, frame->line);
        if (frame->column)
            protobuf_put_number(out, LINE_COLUMN, frame->column);
        protobuf_end(out, start);
        *detail = (uint8_t)max_u64(*detail, frame->line ? DETAIL_LINES : DETAIL_FUNCTIONS);
    }
    additions->runs[location] = (struct line_run){run_start, out->length - run_start};
    return true;
}

void pprof_additions_end_module(struct pprof_additions *additions)
{
    id_map_free(&additions->strings);
}

/* What the targets for DWARF and for the index share. */
#include "tests/fuzz/fuzz.h"

/* The corpus's programs start their code at one of these, and have less than SPAN of it. */
static const uint64_t code_starts[] = {0, 0x1000, 0x1700, 0x10200, 0x401000};

enum {
    SPAN = 0x800,
    STEP = 24,
    LARGE_BATCH = 2048,
    LONGEST_CHANGE = 32,
};

static size_t length_of(const char *string)
{
    return string ? strlen(string) : 0;
}

static void read_result(const struct symd_result *result)
{
    volatile size_t length = strlen(symd_reason_text(result->reason)) + length_of(result->symbol);
    length += strlen(symd_reason_code(result->reason));
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        REQUIRE(frame->inlined == (depth + 1 < result->frame_count));
        length += length_of(frame->function) + length_of(frame->linkage_name);
        length += length_of(frame->file);
    }
    for (size_t i = 0; i < result->alias_count; i++)
        length += strlen(symd_result_alias(result, i));
    (void)length;
}

static void look_up(struct symd_module *module, const uint64_t *addresses, size_t count,
                    unsigned flags)
{
    struct symd_lookup_options options = {sizeof options, flags, SYMD_NAMES_FULL};
    struct symd_results *results = symd_results_new();
    if (symd_lookup(module, addresses, count, &options, results, NULL))
        for (size_t i = 0; i < count; i++)
            read_result(symd_results_get(results, i));
    symd_results_free(results);
}

void fuzz_question(struct symd_module *module)
{
    uint64_t few[] = {0x1100, 0, 0, UINT64_MAX};
    symd_module_find_symbol(module, "probe", &few[1], &(uint64_t){0}, NULL);
    symd_module_find_symbol(module, "table", &few[2], &(uint64_t){0}, NULL);
    look_up(module, few, COUNT_OF(few), SYMD_LOOKUP_SYMBOLS | SYMD_LOOKUP_CLASSIC);
    look_up(module, few, COUNT_OF(few), SYMD_LOOKUP_FILE_OFFSETS | SYMD_LOOKUP_RETURN_ADDRESSES);

    uint64_t many[COUNT_OF(code_starts) * (SPAN / STEP)];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = code_starts[i % COUNT_OF(code_starts)] + i / COUNT_OF(code_starts) * STEP;
    look_up(module, many, COUNT_OF(many), SYMD_LOOKUP_SYMBOLS);
    symd_module_memory(module);

    /* After a large batch an index is read by a quicker path. Repeats cost little. */
    uint64_t repeated[LARGE_BATCH] = {0};
    memcpy(repeated, many, sizeof many);
    look_up(module, repeated, COUNT_OF(repeated), SYMD_LOOKUP_SYMBOLS);
}

size_t fuzz_mutate_in_place(uint8_t *data, size_t size, unsigned seed)
{
    if (size == 0)
        return 0;
    /* Half of a small file is padding, so zeros get few turns. */
    size_t start = (size_t)rand_r(&seed) % size;
    for (unsigned turn = 0; turn < 4 && !data[start]; turn++)
        start = (size_t)rand_r(&seed) % size;
    start -= min_u64(start, (size_t)rand_r(&seed) % LONGEST_CHANGE);
    size_t length = min_u64(LONGEST_CHANGE, size - start);
    LLVMFuzzerMutate(data + start, length, length);
    return size;
}

/* An input is a core file. Its threads are unwound, and their frames named. */
#include "tests/fuzz/fuzz.h"

#include "symd/session/crash.h"

static struct symd_symbolizer *symbolizer;

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    (void)max_size;
    return fuzz_mutate_in_place(data, size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    if (!is_core_file(input))
        return 0;
    if (!symbolizer)
        symbolizer = fuzz_symbolizer(false);
    CLEANUP(builds_free) struct builds builds = {.symbolizer = symbolizer};
    struct crash_options options = {.resolver = {.symbolizer = symbolizer}, .builds = &builds};
    struct symd_error error;
    CLEANUP(crash_free) struct crash crash = {0};
    if (!crash_read(&crash, "input", input, &options, &error)) {
        REQUIRE(error.status != SYMD_ERROR_MEMORY);
        return 0;
    }
    vector_each(stack, &crash.stacks)
        REQUIRE(stack->frame_count > 0);
    vector_each(frame, &crash.frames) {
        const struct mapped_code *code = crash_code_of(&crash, frame);
        REQUIRE(profile_chain(&crash.profile, frame->location).count > 0);
        REQUIRE(!code || strlen(code->path) <= size + 16);
    }
    return 0;
}

/*
 * An input is the index of the file "program". Here every checksum is 0, for the writer that makes
 * the seed as for the reader, so only the bounds checks stand between a changed byte and a crash.
 */
#include "tests/fuzz/fuzz.h"

#include "symd/base/file.h"

#include <symd/cache.h>
#include <unistd.h>

uint32_t __wrap_crc32c(const void *data, size_t size);
bool __wrap_file_map(const char *path, struct bytes *mapping, struct symd_error *error);
bool __real_file_map(const char *path, struct bytes *mapping, struct symd_error *error);
void __wrap_file_unmap(struct bytes *mapping);
void __real_file_unmap(struct bytes *mapping);

static struct symd_symbolizer *symbolizer;
static char build_id[64];
static struct bytes input;
static bool was_read;

uint32_t __wrap_crc32c(const void *data, size_t size)
{
    REQUIRE(size == 0 || ((const volatile uint8_t *)data)[size - 1] <= UINT8_MAX);
    return 0;
}

/* The input stands in for the file's mapping, as ASan watches the ends of the one only. */
bool __wrap_file_map(const char *path, struct bytes *mapping, struct symd_error *error)
{
    if (!input.data || strcmp(path_base_name(path), "index") != 0)
        return __real_file_map(path, mapping, error);
    *mapping = input;
    return was_read = true;
}

void __wrap_file_unmap(struct bytes *mapping)
{
    if (mapping->data != input.data)
        __real_file_unmap(mapping);
}

static void note_build_id(void *context, const struct symd_cache_addition *addition)
{
    (void)context;
    snprintf(build_id, sizeof build_id, "%s", addition->build_id);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    symbolizer = fuzz_symbolizer(false);
    struct symd_cache_add_options options = {.size = sizeof options, .added = note_build_id};
    REQUIRE(symd_cache_add(symbolizer, (const char *[]){"program"}, 1, &options, NULL));
    AUTO_FREE char *path = string_format("cache/%s/index", build_id);
    struct bytes seed;
    REQUIRE(__real_file_map(path, &seed, NULL));
    fuzz_write_file("seeds/index", seed.data, seed.size);
    __real_file_unmap(&seed);
    /* Then no time goes to answering from DWARF once the index is found damaged. */
    AUTO_FREE char *executable = string_format("cache/%s/executable", build_id);
    AUTO_FREE char *debuginfo = string_format("cache/%s/debuginfo", build_id);
    REQUIRE(unlink(executable) == 0 && unlink(debuginfo) == 0);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return fuzz_mutate_in_place(data, min_u64(size, max_size), seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct bytes){data, size};
    was_read = false;
    struct symd_module *module = symd_module_open_build_id(symbolizer, build_id, NULL);
    REQUIRE(was_read);
    if (module)
        fuzz_question(module);
    symd_module_close(module);
    return 0;
}

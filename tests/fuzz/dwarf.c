/* An input is an ELF file, or the package of split units that goes with the program "split". */
#include "tests/fuzz/fuzz.h"

#include "symd/core/provenance.h"
#include "symd/elf/file.h"

struct bytes __real_elf_file_stored_bytes(const struct elf_file *file,
                                          const struct elf_section *section);
struct bytes __wrap_elf_file_stored_bytes(const struct elf_file *file,
                                          const struct elf_section *section);

static struct symd_symbolizer *symbolizer;
static VECTOR(void *) copies;

/* In a mapping, ASan would miss a read that strays from one section into the next. */
struct bytes __wrap_elf_file_stored_bytes(const struct elf_file *file,
                                          const struct elf_section *section)
{
    struct bytes stored = __real_elf_file_stored_bytes(file, section);
    if (stored.size == 0)
        return stored;
    void *copy = malloc(stored.size);
    REQUIRE(copy && vector_push(&copies, copy));
    return (struct bytes){memcpy(copy, stored.data, stored.size), stored.size};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return fuzz_mutate_in_place(data, min_u64(size, max_size), seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char package_mark[] = ".debug_cu_index";
    if (!symbolizer)
        symbolizer = fuzz_symbolizer(true);
    bool is_package = memmem(data, size, package_mark, sizeof package_mark);
    fuzz_write_file(is_package ? "split.dwp" : "input", data, size);
    struct symd_module *module = symd_module_open(symbolizer, is_package ? "split" : "input", NULL);
    if (module) {
        fuzz_question(module);
        /* Making an index asks about every address. */
        struct bytes image;
        AUTO_FREE void *made = NULL;
        struct symd_error error;
        module_index_image(module, &image, &made, &error);
    }
    symd_module_close(module);
    vector_each(copy, &copies)
        free(*copy);
    copies.count = 0;
    return 0;
}

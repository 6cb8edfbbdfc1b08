/* What libFuzzer calls, and what the targets share. `./dev fuzz` runs them. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "symd/base/common.h"

#include <stdio.h>
#include <symd/symd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Like assert(), in any build. */
#define REQUIRE(condition)                                                          \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

/* One thread, no downloads, and the cache in the current folder. */
struct symd_symbolizer *fuzz_symbolizer(bool ignore_index);

void fuzz_write_file(const char *path, const uint8_t *data, size_t size);

/* Asks a module all kinds of question, and reads every string of the answers. */
void fuzz_question(struct symd_module *module);

/* A mutator for formats that are full of offsets, which nearly any insertion would break. */
size_t fuzz_mutate_in_place(uint8_t *data, size_t size, unsigned seed);

#endif

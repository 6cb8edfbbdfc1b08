/*
 * Names, lines and inlined calls from the tables that a Go program carries for its own tracebacks,
 * which no stripping removes. Any number of threads may ask. Strings point into the file.
 */
#ifndef SYMD_GO_TABLES_H
#define SYMD_GO_TABLES_H

#include "symd/base/pool.h"
#include "symd/elf/symbols.h"
#include "symd/go/runtime.h"

/* Set the file, which may be NULL or not Go at all, and zero the rest. Nothing is read until asked.
 */
struct go_tables {
    struct elf_file *file;
    atomic_bool is_damaged;

    struct once opened;
    struct go_runtime runtime;
    _Atomic(const struct unpacked_function *) *functions; /* NULL without tables */
    bool out_of_memory;
    struct pool pool;
};

struct go_frame {
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t first_line; /* of the function; 0 before Go 1.20 */
};

enum go_outcome {
    GO_FOUND,
    GO_NOT_COVERED,
    GO_DAMAGED, /* perhaps after some frames */
    GO_OUT_OF_MEMORY,
};

/*
 * Visits the frames at an address, innermost first; a visit is false if out of memory. Lowers
 * `*end` to where the answer stops holding.
 */
enum go_outcome go_tables_find(struct go_tables *tables, uint64_t address,
                               bool (*visit)(void *context, const struct go_frame *frame),
                               void *context, uint64_t *end);

/* Adds a symbol for each function. False if out of memory. */
bool go_tables_add_symbols(struct go_tables *tables, struct symbol_table *symbols);

void go_tables_free(struct go_tables *tables);

#endif

/*
 * Looking up a batch and printing it, in input order. Each thread answers a piece, formats it in a
 * buffer that stays in its cache, and writes it in its turn.
 */
#ifndef CLI_PRINTER_H
#define CLI_PRINTER_H

#include "symd/base/parallel.h"
#include "symd/base/text.h"

#include <symd/symd.h>

/* Appends the answer to input number `index` of the batch. Called on several threads at once. */
typedef void result_formatter(const void *context, struct text *out, size_t index,
                              const struct symd_result *result);

/* Set the first group, and zero the rest. */
struct printer {
    struct symd_module *module; /* without one, each result is NULL */
    struct symd_lookup_options options;
    unsigned threads;
    result_formatter *format;
    const void *context;

    struct symd_results *results;
    struct desk {
        _Alignas(64) struct text text; /* threads keep to own cache lines */
        struct symd_results *results;
        char *complaint; /* if a lookup failed */
    } desks[PARALLEL_MAX_SLOTS];
};

/* Everything is written when this returns. False after a message. */
bool printer_print(struct printer *printer, const uint64_t *addresses, size_t count);
void printer_free(struct printer *printer);

#endif

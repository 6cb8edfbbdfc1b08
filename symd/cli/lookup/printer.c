#include "symd/cli/lookup/printer.h"

#include "symd/cli/common/console.h"
#include "symd/cli/common/overwriting.h"
#include "symd/protocol/prefetch.h"

enum {
    LARGEST_BATCH = 1 << 17, /* bounds the memory that results take */
    PIECE_SIZE = 256,
};

struct job {
    struct printer *printer;
    size_t first; /* the batch's place among the caller's addresses */
    size_t count;
};

static void format_piece(void *context, size_t piece, unsigned slot)
{
    struct job *job = context;
    struct printer *printer = job->printer;
    struct text *text = &printer->buffers[slot].text;
    size_t end = min_u64((piece + 1) * PIECE_SIZE, job->count);
    for (size_t i = piece * PIECE_SIZE; i < end; i++) {
        results_prefetch(printer->results, i, false);
        printer->format(printer->context, text, job->first + i,
                        symd_results_get(printer->results, i));
    }
}

static void write_piece(void *context, size_t piece, unsigned slot)
{
    (void)piece;
    console_write(&((struct job *)context)->printer->buffers[slot].text);
}

bool printer_print(struct printer *printer, const uint64_t *addresses, size_t count)
{
    if (!printer->module) {
        for (size_t i = 0; i < count; i++)
            printer->format(printer->context, &printer->buffers[0].text, i, NULL);
        console_write(&printer->buffers[0].text);
        return true;
    }
    if (!printer->results)
        printer->results = symd_results_new();
    printer->options.size = sizeof printer->options;
    for (size_t first = 0; first < count; first += LARGEST_BATCH) {
        struct job job = {printer, first, min_u64(count - first, LARGEST_BATCH)};
        struct symd_error error;
        if (!symd_lookup(printer->module, addresses + first, job.count, &printer->options,
                         printer->results, &error) ||
            (job.count > PIECE_SIZE && !overwriting_rule_out(printer->module, &error))) {
            console_message("%s", error.message);
            return false;
        }
        parallel_in_order(printer->threads, divide_up(job.count, PIECE_SIZE), format_piece,
                          write_piece, &job);
    }
    return true;
}

void printer_free(struct printer *printer)
{
    symd_results_free(printer->results);
    for (size_t i = 0; i < COUNT_OF(printer->buffers); i++)
        text_free(&printer->buffers[i].text);
}

#include "symd/cli/lookup/printer.h"

#include "symd/cli/common/console.h"
#include "symd/cli/common/overwriting.h"
#include "symd/core/lookup.h"
#include "symd/protocol/prefetch.h"

enum {
    LARGEST_BATCH = 1 << 17, /* bounds the memory that results take */
    PIECE_SIZE = 128,
};

struct job {
    struct printer *printer;
    const uint64_t *addresses;
    size_t first; /* the batch's place among them */
    size_t count;
    bool has_failed;
};

/* From the results of the whole batch. */
static void format_piece(void *context, size_t piece, unsigned slot)
{
    const struct job *job = context;
    struct printer *printer = job->printer;
    size_t end = min_u64((piece + 1) * PIECE_SIZE, job->count);
    for (size_t i = piece * PIECE_SIZE; i < end; i++) {
        results_prefetch(printer->results, i, false);
        printer->format(printer->context, &printer->desks[slot].text, job->first + i,
                        symd_results_get(printer->results, i));
    }
}

static void look_up_and_format_piece(void *context, size_t piece, unsigned slot)
{
    const struct job *job = context;
    struct printer *printer = job->printer;
    struct desk *desk = &printer->desks[slot];
    size_t first = job->first + piece * PIECE_SIZE;
    size_t count = min_u64(job->count - piece * PIECE_SIZE, PIECE_SIZE);
    struct symd_error error;
    desk->results = desk->results ?: symd_results_new();
    if (!desk->complaint && !symd_lookup(printer->module, job->addresses + first, count,
                                         &printer->options, desk->results, &error))
        desk->complaint = strdup(error.message);
    for (size_t i = 0; i < count && !desk->complaint; i++)
        printer->format(printer->context, &desk->text, first + i,
                        symd_results_get(desk->results, i));
}

static void write_piece(void *context, size_t piece, unsigned slot)
{
    (void)piece;
    struct job *job = context;
    struct desk *desk = &job->printer->desks[slot];
    if (desk->complaint && !job->has_failed)
        console_message("%s", desk->complaint);
    job->has_failed |= desk->complaint != NULL;
    if (!job->has_failed)
        console_write(&desk->text);
}

static bool print_batch(struct job *job)
{
    struct printer *printer = job->printer;
    struct symd_error error;
    bool is_long = job->count > PIECE_SIZE;
    bool goes_by_piece = is_long && lookup_expect(printer->module, job->count);
    if ((!goes_by_piece && !symd_lookup(printer->module, job->addresses + job->first, job->count,
                                        &printer->options, printer->results, &error)) ||
        (is_long && !overwriting_rule_out(printer->module, &error))) {
        console_message("%s", error.message);
        return false;
    }
    parallel_in_order(printer->threads, divide_up(job->count, PIECE_SIZE),
                      goes_by_piece ? look_up_and_format_piece : format_piece, write_piece, job);
    return !job->has_failed;
}

bool printer_print(struct printer *printer, const uint64_t *addresses, size_t count)
{
    if (!printer->module) {
        for (size_t i = 0; i < count; i++)
            printer->format(printer->context, &printer->desks[0].text, i, NULL);
        console_write(&printer->desks[0].text);
        return true;
    }
    if (!printer->results)
        printer->results = symd_results_new();
    printer->options.size = sizeof printer->options;
    for (size_t first = 0; first < count; first += LARGEST_BATCH)
        if (!print_batch(&(struct job){printer, addresses, first,
                                       .count = min_u64(count - first, LARGEST_BATCH)}))
            return false;
    return true;
}

void printer_free(struct printer *printer)
{
    symd_results_free(printer->results);
    for (size_t i = 0; i < COUNT_OF(printer->desks); i++) {
        text_free(&printer->desks[i].text);
        symd_results_free(printer->desks[i].results);
        free(printer->desks[i].complaint);
    }
}

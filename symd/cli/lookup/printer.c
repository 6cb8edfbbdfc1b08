#include "symd/cli/lookup/printer.h"

#include "symd/cli/common/console.h"
#include "symd/cli/common/overwriting.h"
#include "symd/core/lookup.h"

enum {
    LARGEST_BATCH = 1 << 17, /* bounds the memory that a plan takes */
    PIECE_SIZE = 128,
};

struct job {
    struct printer *printer;
    struct lookup_plan plan;
    size_t first; /* the batch's place among the addresses */
    size_t count;
    bool has_failed;
};

static void format_piece(void *context, size_t piece, unsigned slot)
{
    const struct job *job = context;
    struct printer *printer = job->printer;
    struct desk *desk = &printer->desks[slot];
    size_t first = piece * PIECE_SIZE, count = min_u64(job->count - first, PIECE_SIZE);
    struct symd_error error;
    desk->results = desk->results ?: symd_results_new();
    if (!desk->complaint && !lookup_part(&job->plan, first, count, desk->results, &error))
        desk->complaint = strdup(error.message);
    for (size_t i = 0; i < count && !desk->complaint; i++)
        printer->format(printer->context, &desk->text, job->first + first + i,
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

static bool print_batch(struct printer *printer, const uint64_t *addresses, size_t first,
                        size_t count)
{
    struct job job = {printer, .first = first, .count = count};
    struct symd_error error;
    if (!lookup_plan(&job.plan, printer->module, addresses + first, count, &printer->options,
                     printer->results, &error) ||
        (count > PIECE_SIZE && !overwriting_rule_out(printer->module, &error))) {
        console_message("%s", error.message);
        return false;
    }
    parallel_in_order(printer->threads, divide_up(count, PIECE_SIZE), format_piece, write_piece,
                      &job);
    return !job.has_failed;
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
        if (!print_batch(printer, addresses, first, min_u64(count - first, LARGEST_BATCH)))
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

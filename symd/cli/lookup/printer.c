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

/* Names are read from the files to the last, so a long batch makes sure of those twice. */
static bool run_job(struct job *job, const uint64_t *addresses, struct symd_error *error)
{
    struct printer *printer = job->printer;
    bool is_short = job->count <= PIECE_SIZE;
    if (!lookup_plan(&job->plan, printer->module, addresses + job->first, job->count,
                     &printer->options, printer->results, error) ||
        !(is_short || overwriting_rule_out(printer->module, error)))
        return false;
    parallel_in_order(printer->threads, divide_up(job->count, PIECE_SIZE), format_piece,
                      write_piece, job);
    return is_short || job->has_failed || overwriting_rule_out(printer->module, error);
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
    for (size_t first = 0; first < count; first += LARGEST_BATCH) {
        struct job job = {printer, .first = first, .count = min_u64(count - first, LARGEST_BATCH)};
        struct symd_error error;
        if (!run_job(&job, addresses, &error)) {
            console_message("%s", error.message);
            return false;
        }
        if (job.has_failed)
            return false;
    }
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

#include "symd/cli/printer.h"

#include "symd/cli/console.h"

#include <base/once.h>

enum {
    PIECE_SIZE = 256
};

struct job {
    struct printer *printer;
    const uint64_t *addresses;
    size_t count;

    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn; /* the piece to be written next */
    bool failed;
};

static void write_in_turn(struct job *job, size_t piece, struct text *text,
                          const struct symd_error *error)
{
    HOLD_LOCK(&job->lock);
    while (job->turn != piece)
        pthread_cond_wait(&job->turn_changed, &job->lock);
    if (error && !job->failed)
        console_message("%s", error->message);
    job->failed |= error != NULL;
    if (!job->failed)
        console_write(text);
    text->length = 0;
    job->turn++;
    pthread_cond_broadcast(&job->turn_changed);
}

static void print_piece(void *context, size_t piece, unsigned worker_number)
{
    struct job *job = context;
    struct printer *printer = job->printer;
    struct printer_worker *worker = &printer->workers[worker_number];
    if (!worker->results && !(worker->results = symd_results_new()))
        console_out_of_memory();
    size_t first = piece * PIECE_SIZE;
    size_t count = min_u64(PIECE_SIZE, job->count - first);
    struct symd_error error;
    bool ok = symd_lookup(printer->module, job->addresses + first, count, &printer->options,
                          worker->results, &error);
    for (size_t i = 0; ok && i < count; i++)
        printer->format(printer->context, &worker->text, first + i,
                        symd_results_get(worker->results, i));
    write_in_turn(job, piece, &worker->text, ok ? NULL : &error);
}

bool printer_print(struct printer *printer, const uint64_t *addresses, size_t count)
{
    struct job job = {
        printer, addresses, count, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false};
    printer->options.size = sizeof printer->options;
    if (count > PIECE_SIZE)
        symd_prepare(printer->module, addresses, count, &printer->options);
    parallel_for(printer->threads, (count + PIECE_SIZE - 1) / PIECE_SIZE, print_piece, &job);
    return !job.failed;
}

void printer_free(struct printer *printer)
{
    for (size_t i = 0; i < COUNT_OF(printer->workers); i++) {
        text_free(&printer->workers[i].text);
        symd_results_free(printer->workers[i].results);
    }
}

/*
 * symd_lookup(). An index answers a batch in the order in which it came. A decoder answers in
 * address order: neighbours share their tables and names, so nearly every read hits the processor's
 * cache, while in input order waiting for memory would take longer than all the decoding.
 */
#include "symd/core/lookup.h"

#include "symd/core/indexed_answers.h"

enum {
    SMALLEST_PIECE = 1024,
    /* Enough to even out the work. With more, threads would meet at the same new names. */
    PIECES_PER_THREAD = 16,
    MOST_THREADS_FOR_A_TAKER = 8, /* more would only wait for it */
    LOOK_AHEAD = 4,               /* results go back into input order, where each is a cache miss */
};

struct batch {
    struct question question;
    struct symd_results *results;
    const uint64_t *inputs;
    size_t count;
    struct result_taker taker; /* all zeros for none */
    size_t taken;
    size_t piece_size;
    atomic_bool out_of_memory;
};

/* Inputs that name no address get their result here, and stay out of the order. */
static bool put_in_order(struct batch *batch)
{
    struct symd_results *results = batch->results;
    results->order.count = 0;
    if (!vector_reserve(&results->order, batch->count))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t address;
        enum symd_reason reason = address_of_input(&batch->question, batch->inputs[i], &address);
        if (reason)
            start_result(&results->results.items[i], address, reason);
        else
            results->order.items[results->order.count++] = (struct keyed){address, i};
    }
    return keyed_sort(&results->order);
}

static void answer_inputs(void *context, size_t piece, unsigned worker)
{
    struct batch *batch = context;
    size_t end = min_u64((piece + 1) * batch->piece_size, batch->count);
    struct symd_results *results = batch->results;
    for (size_t first = piece * batch->piece_size; first < end; first += CHAINS_AT_ONCE)
        if (!answer_from_index(&batch->question, batch->inputs + first,
                               min_u64(end - first, CHAINS_AT_ONCE), &results->memories[worker],
                               results->results.items + first))
            atomic_store(&batch->out_of_memory, true);
}

static void answer_sorted(void *context, size_t piece, unsigned worker)
{
    struct batch *batch = context;
    struct symd_results *results = batch->results;
    size_t end = min_u64((piece + 1) * batch->piece_size, results->order.count);
    struct answer_memo memo = {0};
    for (size_t first = piece * batch->piece_size, i = first; i < end; i++) {
        const struct keyed *entry = &results->order.items[i];
        if (i + LOOK_AHEAD < end) {
            const struct stored_result *ahead = &results->results.items[entry[LOOK_AHEAD].value];
            __builtin_prefetch(ahead, true);
            __builtin_prefetch(&ahead->aliases, true);
        }
        struct stored_result *stored = &results->results.items[entry->value];
        if (i > first && entry[-1].key == entry->key) {
            *stored = results->results.items[entry[-1].value];
        } else if (!answer_address(&batch->question, &memo, entry->key, &results->memories[worker],
                                   stored)) {
            atomic_store(&batch->out_of_memory, true);
            return;
        }
    }
}

/* Whether an input's result is there, once the pieces before the place `next` are done. */
static bool is_answered(const struct batch *batch, size_t input, size_t next)
{
    const keyed_list *order = &batch->results->order;
    uint64_t address;
    if (batch->question.answerer.index)
        return input < next;
    return next >= order->count ||
           address_of_input(&batch->question, batch->inputs[input], &address) ||
           address < order->items[next].key;
}

/* Another processor may have made them. A taker reads the names of inner frames, which are new. */
static void take_results(struct batch *batch, size_t end)
{
    const size_t ahead = 4;
    const struct stored_result *stored = batch->results->results.items;
    for (size_t i = batch->taken; i < end; i++) {
        if (i + 2 * ahead < end) {
            prefetch_lines(stored[i + 2 * ahead].frames, 4);
            for (size_t depth = 0; depth < stored[i + ahead].result.frame_count; depth++) {
                prefetch_lines(stored[i + ahead].frames[depth].function, 2);
                prefetch_lines(stored[i + ahead].frames[depth].linkage_name, 2);
            }
        }
        batch->taker.take(batch->taker.context, i, &stored[i].result);
    }
    batch->taken = end;
}

/* Up to the first input that a later piece answers. What came from a damaged index is not taken. */
static void take_piece(void *context, size_t piece, unsigned slot)
{
    (void)slot;
    struct batch *batch = context;
    size_t next = (piece + 1) * batch->piece_size;
    if (next >= batch->count || atomic_load(&batch->out_of_memory) ||
        answerer_went_bad(&batch->question.answerer))
        return;
    size_t end = batch->taken;
    while (end < batch->count && is_answered(batch, end, next))
        end++;
    take_results(batch, end);
}

static void run_pieces(struct batch *batch, size_t count, parallel_task *answer, unsigned threads)
{
    if (batch->taker.take)
        threads = (unsigned)min_u64(threads, MOST_THREADS_FOR_A_TAKER);
    for (unsigned i = 0; i < (batch->taker.take ? 2 * threads : threads); i++)
        arena_reset(&batch->results->memories[i].arena);
    size_t piece_count = max_u64(threads, 1) * PIECES_PER_THREAD;
    batch->piece_size = max_u64(SMALLEST_PIECE, count / piece_count + 1);
    piece_count = divide_up(count, batch->piece_size);
    if (batch->taker.take)
        parallel_in_order(threads, piece_count, answer, take_piece, batch);
    else
        parallel_for(threads, piece_count, answer, batch);
}

static bool answer_all(struct batch *batch)
{
    const struct answerer *answerer = &batch->question.answerer;
    unsigned threads = parallel_threads_left(batch->question.module->symbolizer->options.threads,
                                             batch->taker.busy_threads);
    if (!vector_reserve(&batch->results->results, batch->count))
        return false;
    if (answerer->decoder) {
        const keyed_list *order = &batch->results->order;
        if (!put_in_order(batch))
            return false;
        decoder_prepare(answerer->decoder, order,
                        batch->question.options.flags & SYMD_LOOKUP_SYMBOLS);
        run_pieces(batch, order->count, answer_sorted, threads);
    } else if (index_expect(answerer->index, batch->count, threads)) { /* else it is asked again */
        expect_indexed_answers(&batch->question, batch->count);
        run_pieces(batch, batch->count, answer_inputs, threads);
    }
    return !atomic_load(&batch->out_of_memory);
}

bool lookup_expect(struct symd_module *module, size_t count)
{
    return module->index && !index_is_damaged(module->index) &&
           index_expect(module->index, count, module->symbolizer->options.threads);
}

bool lookup_and_take(struct symd_module *module, const uint64_t *addresses, size_t count,
                     const struct symd_lookup_options *options, struct symd_results *results,
                     struct result_taker taker, struct symd_error *error)
{
    struct symd_lookup_options chosen;
    copy_options(&chosen, sizeof chosen, options);
    struct batch batch = {question_new(module, chosen), results, addresses, count, .taker = taker};
    struct answerer *answerer = &batch.question.answerer;
    results->results.count = 0;
    do {
        if (!module_answerer(module, answerer, error))
            return false;
        if (!answer_all(&batch))
            return fail_memory(error);
    } while (answerer_went_bad(answerer));
    if (!module_tell_trouble(module, answerer, error))
        return false;
    results->results.count = count;
    if (taker.take)
        take_results(&batch, count);
    return true;
}

bool symd_lookup(struct symd_module *module, const uint64_t *addresses, size_t count,
                 const struct symd_lookup_options *options, struct symd_results *results,
                 struct symd_error *error)
{
    return lookup_and_take(module, addresses, count, options, results, (struct result_taker){0},
                           error);
}

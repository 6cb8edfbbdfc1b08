/*
 * symd_lookup(). Frames are made in the order of the input, for a group of addresses at a time,
 * which wait for memory together. A decoder first finds them all in address order, where the next
 * answer mostly lies beside the last.
 */
#include "symd/core/lookup.h"

#include "symd/core/indexed_answers.h"

enum {
    SMALLEST_PIECE = 1024,
    /* Enough to even out the work. With more, threads would meet at the same new names. */
    PIECES_PER_THREAD = 16,
    MOST_THREADS_FOR_A_TAKER = 8, /* more would only wait for it */
    FOUND_AT_ONCE = 8 << 10,
    LOOK_AHEAD = 8, /* starts go back into input order, where each is a cache miss */
};

struct batch {
    struct lookup_plan plan;
    struct symd_results *results;
    size_t count;
    struct result_taker taker; /* all zeros for none */
    size_t taken;
    size_t piece_size;
    atomic_bool out_of_memory;
};

static void find_piece(void *context, size_t piece, unsigned worker)
{
    (void)worker;
    const struct lookup_plan *plan = context;
    const keyed_list *order = &plan->found->order;
    struct chain_start *starts = plan->found->starts.items;
    struct dwarf_answer last = {0};
    size_t end = min_u64((piece + 1) * FOUND_AT_ONCE, order->count);
    for (size_t i = piece * FOUND_AT_ONCE; i < end; i++) {
        __builtin_prefetch(&starts[order->items[min_u64(i + LOOK_AHEAD, end - 1)].value], true);
        decoder_find_next(plan->question.answerer.decoder, &last, order->items[i].key,
                          &starts[order->items[i].value]);
    }
}

/* Inputs that name no address stay out of the order. */
static bool find_all(struct lookup_plan *plan, size_t count)
{
    struct question *question = &plan->question;
    struct found_batch *found = plan->found;
    keyed_list *order = &found->order;
    order->count = 0;
    if (!vector_reserve(order, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t address;
        if (!address_of_input(question, plan->inputs[i], &address))
            order->items[order->count++] = (struct keyed){address, i};
    }
    if (!keyed_sort(order) || !vector_reserve(&found->starts, count))
        return false;
    if (order->count < count)
        memset(found->starts.items, 0, count * sizeof(struct chain_start));
    expect_decoded_answers(question);
    decoder_prepare(question->answerer.decoder, order,
                    question->options.flags & SYMD_LOOKUP_SYMBOLS);
    parallel_for(question->module->symbolizer->options.threads,
                 divide_up(order->count, FOUND_AT_ONCE), find_piece, plan);
    return true;
}

static bool answer_span(const struct lookup_plan *plan, size_t first, size_t end,
                        struct worker_memory *memory, struct stored_result *stored)
{
    const struct question *question = &plan->question;
    for (; first < end; first += CHAINS_AT_ONCE, stored += CHAINS_AT_ONCE) {
        size_t count = min_u64(end - first, CHAINS_AT_ONCE);
        if (!(question->answerer.index
                  ? answer_from_index(question, plan->inputs + first, count, memory, stored)
                  : answer_from_starts(question, plan->inputs + first,
                                       plan->found->starts.items + first, count, memory, stored)))
            return false;
    }
    return true;
}

static void answer_piece(void *context, size_t piece, unsigned worker)
{
    struct batch *batch = context;
    size_t first = piece * batch->piece_size;
    if (!answer_span(&batch->plan, first, min_u64(first + batch->piece_size, batch->count),
                     &batch->results->memories[worker], batch->results->results.items + first))
        atomic_store(&batch->out_of_memory, true);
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

/* The last piece waits for the end. What came from a damaged index is not taken. */
static void take_piece(void *context, size_t piece, unsigned slot)
{
    (void)slot;
    struct batch *batch = context;
    size_t end = (piece + 1) * batch->piece_size;
    if (end < batch->count && end > batch->taken && !atomic_load(&batch->out_of_memory) &&
        !answerer_went_bad(&batch->plan.question.answerer))
        take_results(batch, end);
}

static void run_pieces(struct batch *batch, unsigned threads)
{
    if (batch->taker.take)
        threads = (unsigned)min_u64(threads, MOST_THREADS_FOR_A_TAKER);
    for (unsigned i = 0; i < (batch->taker.take ? 2 * threads : threads); i++)
        arena_reset(&batch->results->memories[i].arena);
    size_t piece_count = max_u64(threads, 1) * PIECES_PER_THREAD;
    batch->piece_size = max_u64(SMALLEST_PIECE, batch->count / piece_count + 1);
    piece_count = divide_up(batch->count, batch->piece_size);
    if (batch->taker.take)
        parallel_in_order(threads, piece_count, answer_piece, take_piece, batch);
    else
        parallel_for(threads, piece_count, answer_piece, batch);
}

static bool answer_all(struct batch *batch)
{
    struct question *question = &batch->plan.question;
    unsigned threads = parallel_threads_left(question->module->symbolizer->options.threads,
                                             batch->taker.busy_threads);
    if (!vector_reserve(&batch->results->results, batch->count))
        return false;
    if (question->answerer.decoder) {
        if (!find_all(&batch->plan, batch->count))
            return false;
    } else if (index_expect(question->answerer.index, batch->count, threads)) {
        expect_indexed_answers(question, batch->count);
    } else {
        return true; /* it is asked again */
    }
    run_pieces(batch, threads);
    return !atomic_load(&batch->out_of_memory);
}

static struct lookup_plan plan_for(struct symd_module *module, const uint64_t *addresses,
                                   const struct symd_lookup_options *options,
                                   struct symd_results *results)
{
    struct symd_lookup_options chosen;
    copy_options(&chosen, sizeof chosen, options);
    return (struct lookup_plan){question_new(module, chosen), addresses, &results->found};
}

bool lookup_plan(struct lookup_plan *plan, struct symd_module *module, const uint64_t *addresses,
                 size_t count, const struct symd_lookup_options *options, struct symd_results *room,
                 struct symd_error *error)
{
    *plan = plan_for(module, addresses, options, room);
    if (count > CHAINS_AT_ONCE && module->index && !index_is_damaged(module->index))
        index_expect(module->index, count, module->symbolizer->options.threads);
    struct answerer *answerer = &plan->question.answerer;
    return module_answerer(module, answerer, error) &&
           (answerer->index || find_all(plan, count) || fail_memory(error)) &&
           module_tell_trouble(module, answerer, error);
}

bool lookup_part(const struct lookup_plan *plan, size_t first, size_t count,
                 struct symd_results *results, struct symd_error *error)
{
    const struct question *question = &plan->question;
    if (question->answerer.index)
        return symd_lookup(question->module, plan->inputs + first, count, &question->options,
                           results, error);
    results->results.count = 0;
    arena_reset(&results->memories->arena);
    if (!vector_reserve(&results->results, count) ||
        !answer_span(plan, first, first + count, results->memories, results->results.items))
        return fail_memory(error);
    results->results.count = count;
    return module_tell_trouble(question->module, &question->answerer, error);
}

bool lookup_and_take(struct symd_module *module, const uint64_t *addresses, size_t count,
                     const struct symd_lookup_options *options, struct symd_results *results,
                     struct result_taker taker, struct symd_error *error)
{
    struct batch batch = {plan_for(module, addresses, options, results), results, count,
                          .taker = taker};
    struct answerer *answerer = &batch.plan.question.answerer;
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

#include "symd/core/rehearsal.h"

#include "symd/core/indexed_answers.h"

enum {
    WORTH_A_THREAD = 1024 /* addresses */
};

/* NULL if there is an index, even one that has turned out to be damaged. */
static struct dwarf_reader *dwarf_of(const struct symd_module *module)
{
    return module->index || !module->decoder ? NULL : module->decoder->dwarf;
}

bool is_worth_rehearsing(const struct symd_module *module, size_t count)
{
    return module->index ? count >= WORTH_A_THREAD
                         : dwarf_of(module) && dwarf_reader_may_load_ahead(dwarf_of(module));
}

/* The answers are dropped, and so is any failure: the real lookup will meet it again. */
static void ask_index(struct rehearsal *rehearsal)
{
    struct question question = question_new(rehearsal->module, rehearsal->options);
    question.answerer = answerer_of_index(rehearsal->module->index);
    size_t count = rehearsal->inputs.count;
    if (!index_expect(question.answerer.index, count, 1))
        return;
    expect_indexed_answers(&question, count);
    CLEANUP(worker_memory_free) struct worker_memory memory = {0};
    struct stored_result answers[CHAINS_AT_ONCE];
    for (size_t first = 0; first < count && !rehearsal->is_cut_short; first += CHAINS_AT_ONCE) {
        arena_reset(&memory.arena);
        answer_from_index(&question, rehearsal->inputs.items + first,
                          min_u64(count - first, CHAINS_AT_ONCE), &memory, answers);
    }
}

/* No unit is sketched: more addresses may come, and it would then be decoded whole. */
static void rehearse(void *context)
{
    struct rehearsal *rehearsal = context;
    if (rehearsal->module->index)
        ask_index(rehearsal);
    else if (dwarf_of(rehearsal->module))
        dwarf_reader_load(dwarf_of(rehearsal->module), false);
}

void rehearsal_start(struct rehearsal *rehearsal, struct symd_module *module,
                     struct symd_lookup_options options, rehearsed_inputs inputs)
{
    assistant_wait(&rehearsal->assistant);
    vector_free(&rehearsal->inputs);
    rehearsal->module = module;
    rehearsal->options = options;
    rehearsal->inputs = inputs;
    assistant_give(&rehearsal->assistant, rehearse, rehearsal);
}

void rehearsal_end(struct rehearsal *rehearsal)
{
    rehearsal->is_cut_short = true;
    assistant_dismiss(&rehearsal->assistant);
    vector_free(&rehearsal->inputs);
    rehearsal->module = NULL;
    rehearsal->is_cut_short = false;
}

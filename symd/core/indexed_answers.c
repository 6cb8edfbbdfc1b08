#include "symd/core/indexed_answers.h"

enum {
    WORTH_AN_ARRAY = 64
};

enum progress {
    ROUTINE_UNKNOWN,
    ROUTINE_BEING_STORED,
    ROUTINE_KNOWN,
};

/* Threads share them without a lock. Two may work one out at once, but only the first stores it. */
struct shown_routine {
    struct frame_labels labels;
    uint32_t declaration_line;
    atomic_uchar progress;
};

void expect_indexed_answers(struct question *question, size_t count)
{
    bool is_raw = question->options.names == SYMD_NAMES_RAW;
    bool is_classic = question->options.flags & SYMD_LOOKUP_CLASSIC;
    __auto_type kept =
        &question->module->routines[is_raw ? STYLE_COUNT : question->style][is_classic];
    if (!atomic_load(kept) && count >= WORTH_AN_ARRAY) {
        struct shown_routine *none = NULL;
        struct shown_routine *made =
            calloc(index_routine_count(question->answerer.index) + 1, sizeof *made);
        if (!atomic_compare_exchange_strong(kept, &none, made))
            free(made);
    }
    question->routines = atomic_load(kept);
}

static ALWAYS_INLINE bool is_known(const struct shown_routine *routine)
{
    return atomic_load_explicit(&routine->progress, memory_order_acquire) == ROUTINE_KNOWN;
}

static ALWAYS_INLINE void put_frame(struct stored_result *stored, const struct index_link *link,
                                    const struct frame_labels *labels, uint32_t declaration_line)
{
    struct symd_frame *frame = &stored[link->chain].frames[link->depth];
    put_labels(frame, labels);
    frame->line = link->position.line;
    frame->column = link->position.column;
    frame->discriminator = link->position.discriminator;
    frame->declaration_line = declaration_line;
    frame->inlined = link->depth + 1 < stored[link->chain].result.frame_count;
}

/* Keeps only the links whose routines are yet to be worked out. */
static void put_known_frames(const struct question *question, struct index_chains *chains,
                             struct stored_result *stored)
{
    const struct shown_routine *routines = question->routines;
    struct index_link *first = chains->links.items, *end = first + chains->links.count;
    const ptrdiff_t ahead = 24;
    chains->links.count = 0;
    for (const struct index_link *link = first; link < end; link++) {
        if (end - link > ahead)
            prefetch_span(&routines[link[ahead].routine], sizeof *routines);
        const struct shown_routine *routine = &routines[link->routine];
        if (is_known(routine)) {
            prefetch_lines(routine->labels.function, 2); /* the caller is about to read it */
            put_frame(stored, link, &routine->labels, routine->declaration_line);
        } else {
            index_prefetch_routine(question->answerer.index, link->routine);
            first[chains->links.count++] = *link;
        }
    }
}

static bool put_new_frames(const struct question *question, const struct index_chains *chains,
                           struct stored_result *stored)
{
    struct index *index = question->answerer.index;
    vector_each(link, &chains->links) {
        struct raw_frame raw = index_routine(index, link->routine);
        prefetch_readable_name(question, &raw);
    }
    vector_each(link, &chains->links) {
        struct raw_frame raw = index_routine(index, link->routine);
        struct frame_labels labels;
        if (!label_frame(question, &raw, &labels))
            return false;
        put_frame(stored, link, &labels, raw.declaration_line);
        struct shown_routine *kept = question->routines ? &question->routines[link->routine] : NULL;
        if (kept && atomic_compare_exchange_strong(&kept->progress, &(uint8_t){ROUTINE_UNKNOWN},
                                                   ROUTINE_BEING_STORED)) {
            kept->labels = labels;
            kept->declaration_line = raw.declaration_line;
            atomic_store_explicit(&kept->progress, ROUTINE_KNOWN, memory_order_release);
        }
    }
    return true;
}

/* The addresses that are not in code. */
__attribute__((noinline)) static bool answer_strays(const struct question *question,
                                                    const uint64_t *addresses, size_t count,
                                                    struct worker_memory *memory,
                                                    struct stored_result *stored)
{
    struct answer_memo memo = {0};
    for (size_t i = 0; i < count; i++)
        if (!memory->chains->items[i].is_in_code &&
            !answer_address(question, &memo, addresses[i], memory, &stored[i]))
            return false;
    return true;
}

static bool answer_addresses(const struct question *question, const uint64_t *addresses,
                             size_t count, struct worker_memory *memory,
                             struct stored_result *stored)
{
    struct index_chains *chains = memory->chains;
    if (!chains && !(chains = memory->chains = calloc(1, sizeof *chains)))
        return false;
    if (!index_find_chains(question->answerer.index, addresses, count, chains))
        return false;
    struct symd_frame *room = arena_allocate(&memory->arena, chains->links.count * sizeof *room);
    if (!room)
        return false;
    for (size_t i = 0; i < count; room += chains->items[i++].frame_count)
        stored[i] = (struct stored_result){
            {addresses[i], chains->items[i].reason, .frame_count = chains->items[i].frame_count},
            .frames = room};
    if (question->routines && chains->links.count)
        put_known_frames(question, chains, stored);
    if (!put_new_frames(question, chains, stored))
        return false;
    bool has_strays = false;
    for (size_t i = 0; i < count; i++) {
        if (!complete_answer(question, memory, &stored[i]))
            return false;
        has_strays |= !chains->items[i].is_in_code;
    }
    return !has_strays || answer_strays(question, addresses, count, memory, stored);
}

bool answer_from_index(const struct question *question, const uint64_t *inputs, size_t count,
                       struct worker_memory *memory, struct stored_result *stored)
{
    uint64_t addresses[CHAINS_AT_ONCE] = {0};
    enum symd_reason reasons[CHAINS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        reasons[i] = address_of_input(question, inputs[i], &addresses[i]);
    if (!answer_addresses(question, addresses, count, memory, stored))
        return false;
    for (size_t i = 0; i < count; i++)
        if (reasons[i])
            stored[i] = result_without_frames(addresses[i], reasons[i]);
    return true;
}

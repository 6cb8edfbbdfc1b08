#include "symd/slide/landmarks.h"

#include "symd/core/module.h"

enum {
    END_BITS = 8,
    ENTRY_BITS = 24,
    /* A new position starts at two return addresses in three, and at one other address in twelve.
     */
    NEW_POSITION_BITS = 3,
    SAME_POSITION_BITS = -1,
    /* After the call in _start comes `hlt`, or on AArch64 a call of abort(). */
    ENTRY_TAIL = 4,
};

static bool is_landmark(const char *name)
{
    static const char *const parts[] = {"9panicking", "_short_backtrace", "rust_begin_unwind",
                                        "Backtrace",  "lang_start",       "thread_start"};
    if (strcmp(name, "_start") == 0 || strcmp(name, "main") == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

static void list_landmarks(struct build *build)
{
    struct answerer answerer;
    build->has_landmarks = true;
    if (!build_module(build) || !module_answerer(build->module, &answerer, NULL))
        return;
    struct symbol_view view = answerer_symbols(&answerer);
    for (uint32_t i = 0; i < view.count; i++) {
        struct symbol symbol = view.get(view.source, i);
        if (symbol.name && !symbol.is_label && layout_is_code(answerer.layout, symbol.address) &&
            is_landmark(symbol.name) &&
            !vector_push(&build->landmarks, {symbol.address, symbol.address + symbol.size,
                                             strcmp(symbol.name, "_start") == 0}))
            return;
    }
}

/* The landmark that a return address returns into, or NULL. */
static const struct landmark *landmark_at(const struct build *build, uint64_t address)
{
    const struct landmark *all = build->landmarks.items;
    size_t passed = count_up_to(all, build->landmarks.count, sizeof *all, address - 1);
    return passed && address <= all[passed - 1].end ? &all[passed - 1] : NULL;
}

static bool returns_to_entry(const struct stack *stack, size_t index, const struct build *build,
                             uint64_t slide)
{
    uint64_t address = stack->frames[index].address - slide;
    const struct landmark *landmark = landmark_at(build, address);
    return index + 1 == stack->count && landmark && landmark->is_entry &&
           (landmark->end - address == 1 || landmark->end - address == ENTRY_TAIL);
}

bool passes_landmarks(const struct stack *stack, struct build *build, uint64_t slide)
{
    if (!build->has_landmarks)
        list_landmarks(build);
    const struct landmark *first = NULL;
    for (size_t i = 0; i < stack->count; i++) {
        const struct landmark *landmark = landmark_at(build, stack->frames[i].address - slide);
        if (landmark && ((first && landmark != first) || returns_to_entry(stack, i, build, slide)))
            return true;
        first = first ? first : landmark;
    }
    return false;
}

/* Equal for two addresses of one row of the line table. */
static uint64_t position_of(const struct symd_result *result)
{
    const struct symd_frame *frame = result ? symd_result_frame(result, 0) : NULL;
    return frame ? hash_u64((uint64_t)frame->line << 32 | frame->column) + result->frame_count : 0;
}

static int evidence_of_return(struct build *build, uint64_t address, const struct symd_result *call)
{
    if (call->symbol && call->symbol_size && call->symbol_address + call->symbol_size == address)
        return END_BITS;
    if (call->reason != SYMD_REASON_NONE)
        return 0;
    uint64_t position = position_of(call);
    return position == position_of(build_lookup(build, address, 0, SYMD_NAMES_RAW))
               ? SAME_POSITION_BITS
               : NEW_POSITION_BITS;
}

bool fit_symbols(const struct stack *stack, struct build *build, uint64_t slide, struct fit *fit)
{
    *fit = (struct fit){0};
    if (!build->has_landmarks)
        list_landmarks(build);
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (!frame_is_in_build(frame, build, slide))
            continue;
        uint64_t address = frame->address - slide;
        bool is_return = frame->role == ROLE_RETURN;
        const struct symd_result *result =
            build_lookup(build, address - is_return, SYMD_LOOKUP_SYMBOLS, SYMD_NAMES_RAW);
        if (!result ||
            (result->reason >= SYMD_REASON_OUTSIDE && result->reason <= SYMD_REASON_NO_FUNCTION))
            return false;
        fit->frames++;
        if (!is_return || frame_is_repeat(stack, i))
            continue;
        fit->calls++;
        fit->evidence += returns_to_entry(stack, i, build, slide)
                             ? ENTRY_BITS
                             : evidence_of_return(build, address, result);
    }
    return fit->frames > 0;
}

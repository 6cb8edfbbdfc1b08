#include "symd/slide/answers.h"

#include "symd/base/demangled.h"

enum {
    NAME_BITS = 20
};

static const struct symd_result *answer(const struct stack_frame *frame,
                                        const struct slide_match *match)
{
    unsigned flags = frame->role == ROLE_RETURN ? SYMD_LOOKUP_RETURN_ADDRESSES : 0;
    return build_lookup(match->build, frame->address - match->slide, flags | SYMD_LOOKUP_SYMBOLS,
                        SYMD_NAMES_RAW);
}

/* Printers differ in whether they demangle, and in how much they then leave out. */
static bool is_spelling_of(const char *printed, const char *symbol)
{
    static const unsigned styles[] = {SYMD_DEMANGLE_HASH, 0, SYMD_DEMANGLE_SHORT};
    bool is_same = strcmp(printed, symbol) == 0;
    for (size_t i = 0; i < COUNT_OF(styles) && !is_same; i++) {
        AUTO_TEXT struct text spelled = {0};
        text_demangled(&spelled, symbol, strlen(symbol), styles[i]);
        is_same = text_terminated(&spelled) && strcmp(printed, spelled.data) == 0;
    }
    return is_same;
}

bool names_agree(const struct stack *stack, struct slide_match *match)
{
    bool all_agree = true;
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (!frame->name || !frame_is_in_build(frame, match->build, match->slide) ||
            frame_is_repeat(stack, i))
            continue;
        const struct symd_result *result = answer(frame, match);
        if (!result || !result->symbol)
            continue;
        bool agrees = is_spelling_of(frame->name, result->symbol);
        for (size_t alias = 0; alias < result->alias_count && !agrees; alias++)
            agrees = is_spelling_of(frame->name, symd_result_alias(result, alias));
        match->fit.evidence += agrees ? NAME_BITS : 0;
        all_agree &= agrees;
    }
    return all_agree;
}

static bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Without their hashes, which any change of a dependency moves. */
static bool same_function(const char *a, const char *b)
{
    if (!a || !b || strcmp(a, b) == 0)
        return same_string(a, b);
    AUTO_TEXT struct text readable = {0};
    text_demangled(&readable, a, strlen(a), 0);
    return text_terminated(&readable) && is_spelling_of(readable.data, b);
}

static bool same_frames(const struct symd_result *a, const struct symd_result *b)
{
    bool is_same = a->frame_count == b->frame_count;
    for (size_t depth = 0; depth < a->frame_count && is_same; depth++) {
        const struct symd_frame *first = symd_result_frame(a, depth);
        const struct symd_frame *second = symd_result_frame(b, depth);
        is_same = first->line == second->line && first->column == second->column &&
                  same_string(first->file, second->file) &&
                  same_function(first->function, second->function);
    }
    return is_same;
}

static struct bytes text_of(const struct build *build)
{
    const struct elf_section *text = build->file ? elf_file_section(build->file, ".text") : NULL;
    return text ? elf_file_stored_bytes(build->file, text) : (struct bytes){0};
}

/* 0 for nothing, 1 for a symbol, 2 for lines. */
static int detail_of(const struct symd_result *result)
{
    return !result || !result->frame_count ? 0 : result->reason == SYMD_REASON_NONE ? 2 : 1;
}

enum answers compare_answers(const struct stack *stack, const struct slide_match *first,
                             const struct slide_match *second)
{
    if (first->build == second->build)
        return first->slide == second->slide ? ANSWERS_AGREE : ANSWERS_DIFFER;
    int gain = 0;
    bool has_uneven_detail = false;
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (!frame_is_in_build(frame, first->build, first->slide) ||
            !frame_is_in_build(frame, second->build, second->slide))
            continue;
        const struct symd_result *a = answer(frame, first), *b = answer(frame, second);
        int own = detail_of(a), other = detail_of(b);
        if (own && other &&
            !(own == other ? same_frames(a, b) : same_function(a->symbol, b->symbol)))
            return ANSWERS_DIFFER;
        gain += other - own;
        has_uneven_detail |= own != other;
    }
    /* What only one of them knows holds for the other only if both are the same code. */
    struct bytes text = text_of(first->build);
    if (has_uneven_detail && (!text.size || !bytes_equal(text, text_of(second->build))))
        return ANSWERS_DIFFER;
    return gain > 0 ? ANSWERS_RICHER : ANSWERS_AGREE;
}

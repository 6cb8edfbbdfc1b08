#include "symd/slide/fit.h"

enum {
    /* Calls end at about one address in 50 of x86-64 code, and one instruction in 16 of AArch64. */
    X86_CALL_BITS = 5,
    AARCH64_CALL_BITS = 4,
    LINK_BITS = 8,
    /* A list whose calls mostly lead elsewhere is no stack, or no stack of this build. */
    NO_CHAIN_PENALTY = 4,
    LONGEST_CYCLE = 256,
};

bool frame_is_repeat(const struct stack *stack, size_t index)
{
    for (size_t i = index - min_u64(index, LONGEST_CYCLE); i < index; i++)
        if (stack->frames[i].address == stack->frames[index].address)
            return true;
    return false;
}

bool is_where_programs_lie(uint64_t address)
{
    return address >> 32 == 0 || (address >= 0x555555554000 && address < 0x660000000000) ||
           address >> 40 == 0xaa;
}

unsigned count_frames_inside(const struct stack *stack, const struct build *build, uint64_t slide)
{
    const uint64_t near = 1 << 28;
    uint64_t base = build->start + slide;
    bool is_alone = build->file && !stack->may_have_gaps && is_where_programs_lie(base);
    unsigned count = 0;
    for (const struct stack_frame *frame = stack->frames; frame < stack->frames + stack->count;
         frame++) {
        /* qemu and valgrind put the loader and the libraries after the program. */
        bool is_near =
            frame->address - (base - near) < near + build->end - build->start + near / 16;
        if (frame_is_in_build(frame, build, slide))
            count++;
        else if (!frame->is_elsewhere && (stack->is_one_module || (is_alone && is_near)))
            return 0;
    }
    return count;
}

/* The end of the call that a frame is at, or 0 if it is at none. */
static uint64_t end_of_call(const struct code *code, enum frame_role role, uint64_t address)
{
    if (role != ROLE_CALL && role != ROLE_EXACT && code_follows_call(code, address))
        return address;
    uint64_t end = (code->file->machine == EM_AARCH64 ? address | 3 : address) + 1;
    return (role == ROLE_CALL || role == ROLE_EITHER) && code_follows_call(code, end) ? end : 0;
}

static bool is_signal_return(const struct stack_frame *frame, const struct code *code,
                             uint64_t slide)
{
    return code_returns_from_signal(code, frame->address - slide) ||
           (frame->role != ROLE_RETURN &&
            code_returns_from_signal(code, frame->address - slide + 1));
}

static enum link link_of(const struct stack_frame *frame, struct code *code, uint64_t slide,
                         uint64_t end)
{
    /* Equal addresses may be one frame's inlined calls. */
    if (!frame->is_linked || frame[-1].address == frame->address)
        return LINK_UNKNOWN;
    return code_link(code, end, frame[-1].address - slide - (frame[-1].role == ROLE_RETURN));
}

enum interruption {
    NOT_INTERRUPTED,
    PERHAPS_INTERRUPTED, /* the frame inside it is in another module, which may be the trampoline */
    SURELY_INTERRUPTED,
};

static enum interruption interruption_of(const struct stack *stack, size_t index,
                                         const struct build *build, uint64_t slide)
{
    const struct stack_frame *frame = &stack->frames[index];
    if (!frame->is_linked)
        return NOT_INTERRUPTED;
    if (!frame_is_in_build(frame - 1, build, slide))
        return index + 1 < stack->count ? PERHAPS_INTERRUPTED : NOT_INTERRUPTED;
    return is_signal_return(frame - 1, &build->code, slide) ? SURELY_INTERRUPTED : NOT_INTERRUPTED;
}

bool frame_was_interrupted(const struct stack *stack, size_t index, struct build *build,
                           uint64_t slide)
{
    enum interruption interruption =
        build->file ? interruption_of(stack, index, build, slide) : NOT_INTERRUPTED;
    if (interruption != PERHAPS_INTERRUPTED)
        return interruption == SURELY_INTERRUPTED;
    const struct stack_frame *frame = &stack->frames[index];
    uint64_t end = end_of_call(&build->code, frame->role, frame->address - slide);
    return !end ||
           (!stack->may_have_gaps && link_of(frame, &build->code, slide, end) == LINK_BROKEN);
}

/* Nearly every wrong slide ends at the first frame here. */
static bool count_calls(const struct stack *stack, const struct build *build, uint64_t slide,
                        struct fit *fit)
{
    const struct code *code = &build->code;
    bool has_guessed_signal = false;
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (!frame_is_in_build(frame, build, slide))
            continue;
        uint64_t address = frame->address - slide;
        if (address < code->start || address > code->end)
            return false;
        fit->frames++;
        if (end_of_call(code, frame->role, address) || is_signal_return(frame, code, slide)) {
            fit->calls += !frame_is_repeat(stack, i);
        } else if (frame->role != ROLE_EXACT) {
            enum interruption interruption = interruption_of(stack, i, build, slide);
            if (!interruption || (interruption == PERHAPS_INTERRUPTED && has_guessed_signal))
                return false;
            has_guessed_signal |= interruption == PERHAPS_INTERRUPTED;
        }
    }
    return fit->frames > 0;
}

bool fit_code(const struct stack *stack, struct build *build, uint64_t slide, struct fit *fit)
{
    *fit = (struct fit){0};
    if (!count_calls(stack, build, slide, fit))
        return false;
    int links[LINK_BROKEN + 1] = {0};
    for (size_t i = 1; i < stack->count; i++) {
        const struct stack_frame *frame = &stack->frames[i];
        if (!frame_is_in_build(frame, build, slide) ||
            !frame_is_in_build(frame - 1, build, slide) || frame_is_repeat(stack, i) ||
            interruption_of(stack, i, build, slide))
            continue;
        uint64_t end = end_of_call(&build->code, frame->role, frame->address - slide);
        enum link link = link_of(frame, &build->code, slide, end);
        /* Code in assembly may also run on into the next function. */
        bool is_excused = stack->may_have_gaps || frame[-1].role == ROLE_EXACT;
        links[link == LINK_BROKEN && is_excused ? LINK_LOOSE : link]++;
    }
    bool is_chain = links[LINK_CONFIRMED] >= links[LINK_LOOSE] + links[LINK_BROKEN];
    int call_bits = build->file->machine == EM_AARCH64 ? AARCH64_CALL_BITS : X86_CALL_BITS;
    fit->evidence = (int)fit->calls * call_bits + links[LINK_CONFIRMED] * LINK_BITS -
                    (links[LINK_BROKEN] ? NO_CHAIN_PENALTY : 0);
    return !links[LINK_BROKEN] || !is_chain;
}

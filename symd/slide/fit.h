/*
 * The call-site test: how well a stack fits one build at one slide, the slide being what the loader
 * added to the build's addresses.
 *
 * Evidence is in bits: n of them come about by chance once in 2^n tries. docs/guide-panics.md gives
 * the reasoning.
 */
#ifndef SLIDE_FIT_H
#define SLIDE_FIT_H

#include "symd/slide/address.h"
#include "symd/slide/builds.h"

struct stack_frame {
    uint64_t address;
    enum frame_role role;
    bool is_linked;    /* the frame before it is the one that it called */
    bool is_elsewhere; /* known to be in another module */
    const char *name;  /* of its symbol, if the input has that */
};

/* Innermost first. Several stacks may follow each other, each starting unlinked. */
struct stack {
    struct stack_frame *frames;
    size_t count;
    bool is_one_module; /* every frame that is not elsewhere must be in the build */
    bool may_have_gaps; /* as from frame pointers: frames may be missing, and strays added */
};

struct fit {
    unsigned frames; /* that lie in the build */
    unsigned calls;  /* distinct ones that follow a call */
    int evidence;
};

struct slide_match {
    struct build *build;
    uint64_t slide; /* a frame's address, less this, is the file's */
    struct fit fit;
};

static inline bool frame_is_in_build(const struct stack_frame *frame, const struct build *build,
                                     uint64_t slide)
{
    uint64_t address = frame->address - slide;
    return !frame->is_elsewhere && address >= build->start && address <= build->end;
}

/* Whether an earlier frame has the same address, so that this one proves nothing new. */
bool frame_is_repeat(const struct stack *stack, size_t index);

/* Where Linux puts a program and nothing else, on x86-64 and on AArch64. */
bool is_where_programs_lie(uint64_t address);

/* How many frames lie in an open build; 0 if one that must, does not. It reads no code. */
unsigned count_frames_inside(const struct stack *stack, const struct build *build, uint64_t slide);

/* For a build with code. False if the stack contradicts it. */
bool fit_code(const struct stack *stack, struct build *build, uint64_t slide, struct fit *fit);

/* Whether a frame of a stack that fits was stopped by a signal, though its role does not say so. */
bool frame_was_interrupted(const struct stack *stack, size_t index, struct build *build,
                           uint64_t slide);

#endif

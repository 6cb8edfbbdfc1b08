/* One address's result: from its raw chain to frames with readable names. */
#ifndef CORE_ANSWER_H
#define CORE_ANSWER_H

#include "symd/base/prefetch.h"
#include "symd/core/module.h"
#include "symd/core/results.h"

/* What all the addresses of a batch have in common. */
struct question {
    struct symd_module *module;
    struct symd_lookup_options options;
    enum name_style style; /* unless the options ask for raw names */
    bool keeps_names;      /* with the decoded functions, which have room for one manner */
    struct answerer answerer;
    shown_routine_place *routines; /* may be NULL; see indexed_answers.h */
};

/* All of it but the answerer. */
struct question question_new(struct symd_module *module, struct symd_lookup_options options);

/* Applies the question's flags. Gives the reason if the input names no address. */
static inline enum symd_reason address_of_input(const struct question *question, uint64_t input,
                                                uint64_t *address)
{
    const struct layout *layout = question->answerer.layout;
    *address = input;
    /* A return address may be the first byte of the next line, inlined call or function. */
    if (question->options.flags & SYMD_LOOKUP_RETURN_ADDRESSES) {
        *address &= ~(uint64_t)layout->has_mode_bit;
        *address -= *address != 0;
    }
    if (!(question->options.flags & SYMD_LOOKUP_FILE_OFFSETS) ||
        layout_address_of_offset(layout, *address, address))
        return SYMD_REASON_NONE;
    return layout->segments.count ? SYMD_REASON_NOT_LOADED : SYMD_REASON_NO_EXECUTABLE;
}

/* Given `room`, it may be left there; see name_table_spell(). No text if out of memory. */
static ALWAYS_INLINE struct label readable_name(const struct question *question,
                                                const char *linkage_name, const char *source_name,
                                                char *room)
{
    if (question->options.names == SYMD_NAMES_RAW)
        return label_of(linkage_name ? linkage_name : bare_name(source_name));
    if (question->options.flags & SYMD_LOOKUP_CLASSIC)
        source_name = linkage_name ? NULL : bare_name(source_name);
    struct name_table *table = &question->module->names[question->style];
    return room ? name_table_spell(table, question->style, linkage_name, source_name, room)
                : name_table_get(table, question->style, linkage_name, source_name);
}

/* The strings of a frame, and their lengths as in struct symd_frame. */
struct frame_labels {
    const char *function;
    const char *linkage_name;
    const char *file;
    uint32_t plain_function_length;
    uint16_t plain_file_length;
};

/* `room` is as for readable_name(). False if out of memory. */
bool label_frame(const struct question *question, const struct raw_frame *raw, char *room,
                 struct frame_labels *labels);

/* Member by member, as the compiler would build a whole frame on the stack, and wait to copy it. */
static ALWAYS_INLINE void put_labels(struct symd_frame *frame, const struct frame_labels *labels)
{
    frame->function = labels->function;
    frame->linkage_name = labels->linkage_name;
    frame->file = labels->file;
    frame->plain_file_length = labels->plain_file_length;
    frame->plain_function_length = labels->plain_function_length;
}

/* False if out of memory. */
bool answer_address(const struct question *question, struct index_memo *memo, uint64_t address,
                    struct worker_memory *memory, struct stored_result *stored);

/* The same for up to CHAINS_AT_ONCE inputs in any order, which a decoder has found. */
bool answer_from_starts(const struct question *question, const uint64_t *inputs,
                        const struct chain_start *starts, size_t count,
                        struct worker_memory *memory, struct stored_result *stored);

/* The last step of either, for a result that has its frames. */
bool complete_answer(const struct question *question, struct worker_memory *memory,
                     struct stored_result *stored);

#endif

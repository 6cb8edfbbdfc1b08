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

/* How it has functions named: a number below MANNER_COUNT. */
static inline unsigned manner_of(const struct question *question)
{
    unsigned style = question->options.names == SYMD_NAMES_RAW ? STYLE_COUNT : question->style;
    return 2 * style + !!(question->options.flags & SYMD_LOOKUP_CLASSIC);
}

/* Before a batch for a decoder. */
void expect_decoded_answers(struct question *question);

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

/* The classic tools show a source name only for want of another, and without its scopes. */
static ALWAYS_INLINE const char *source_name_asked(const struct question *question,
                                                   const char *linkage_name,
                                                   const char *source_name)
{
    if (!(question->options.flags & SYMD_LOOKUP_CLASSIC))
        return source_name;
    return linkage_name ? NULL : bare_name(source_name);
}

/* It lasts as the module does. At least one name must be given. No text if out of memory. */
static ALWAYS_INLINE struct label readable_name(const struct question *question,
                                                const char *linkage_name, const char *source_name,
                                                struct text *scratch)
{
    if (question->options.names == SYMD_NAMES_RAW)
        return label_of(linkage_name ? linkage_name : bare_name(source_name));
    return name_table_get(&question->module->names[question->style], question->style, linkage_name,
                          source_name_asked(question, linkage_name, source_name), scratch);
}

/* As struct symd_frame has them: 0 if they do not fit. */
static inline uint32_t plain_function_length(struct label name)
{
    return name.plain_length <= UINT32_MAX ? (uint32_t)name.plain_length : 0;
}

static inline uint16_t plain_file_length(const struct raw_frame *raw)
{
    size_t length = raw->plain_file_length ?: label_of(raw->file).plain_length;
    return length <= UINT16_MAX ? (uint16_t)length : 0;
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

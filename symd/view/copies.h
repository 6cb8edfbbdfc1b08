/*
 * The machine code that a function became, copy by copy, with the samples of each instruction. A
 * copy is a body of its own, or one call that was inlined. Only sampled copies are found.
 */
#ifndef VIEW_COPIES_H
#define VIEW_COPIES_H

#include "symd/disassembly/code.h"
#include "symd/view/pick.h"

/* A module's files, and how offsets in the profile become what they are asked about. */
struct module_code {
    struct symd_module *module; /* which the caller of `open` closes */
    bool is_file_offset;
    uint64_t bias;
};

struct code_source {
    /* The error says which input would supply the code. */
    bool (*open)(void *context, uint32_t module, struct module_code *opened,
                 struct symd_error *error);
    void *context;
    enum symd_names names;
};

struct charge {
    uint64_t self;
    uint64_t total;
    uint32_t last_sample; /* counted from 1 */
};

/* All the instructions of one symbol. `places` and `charges` run beside them. */
struct listing {
    uint32_t module;
    struct code *code;
    instruction_list instructions;
    struct symd_results *places;
    struct charge *charges;
};

struct copy {
    uint32_t listing;
    uint32_t callers;                  /* how many functions it was inlined through */
    const struct symd_result *example; /* the place of one of its instructions */
    struct charge charge;
};

/* It starts zeroed, and owns all that it points to. */
struct copies {
    VECTOR(struct copy) list; /* hottest first */
    VECTOR(struct listing) listings;
    VECTOR(struct opened_code {
        struct symd_module *module;
        struct code *code;
    })
    opened;
    uint64_t whole;         /* the weight of all selected samples */
    struct charge sum;      /* of the function */
    struct symd_error lack; /* why some of its code is not listed; SYMD_OK if all is */
};

/* Fails if none of the function's code can be had. */
bool copies_find(struct copies *copies, const struct profile *profile, const struct view *view,
                 const struct picked_function *function, const struct code_source *source,
                 struct symd_error *error);
void copies_free(struct copies *copies);

/* Whether the instruction at this place belongs to the copy, or to something inlined into it. */
bool copy_holds(const struct copy *copy, const struct symd_result *place);

/* The frames of a place, counted from the outermost. NULL past the innermost. */
static inline const struct symd_frame *frame_at_level(const struct symd_result *place,
                                                      uint32_t level)
{
    return level < place->frame_count ? symd_result_frame(place, place->frame_count - 1 - level)
                                      : NULL;
}

static inline bool same_string(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

#endif

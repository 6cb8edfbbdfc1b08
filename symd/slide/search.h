/*
 * Which build a stack came from, and where that was loaded.
 *
 * Every slide of every build is tried. One is taken if no frame contradicts it, if its evidence
 * outweighs the number of tries by a wide margin, and if no rival that fits as well would give
 * other names. A stack that spans several modules takes one search for each.
 */
#ifndef SLIDE_SEARCH_H
#define SLIDE_SEARCH_H

#include "symd/slide/fit.h"

typedef VECTOR(struct slide_match) slide_match_list;

struct slide_query {
    struct stack stack;
    enum addressing addressing; /* of the frames, once `origin` is taken off them */
    uint64_t origin;
    const char *module;   /* what the input calls the module, or NULL */
    bool tries_cache;     /* after builds_list_cache(); named and mentioned builds always are */
    bool is_tentative;    /* the numbers may be no addresses, so no build is taken on trust */
    bool has_exact_names; /* a frame's name that is not the build's contradicts it */

    /* What earlier stacks showed, or NULL. These slides are tried first, and need less. */
    const slide_match_list *known;
    bool is_same_process; /* as an earlier stack, so a known match needs only to fit */
    bool tries_only_known;
};

enum verdict {
    VERDICT_NO_FIT,
    VERDICT_TOO_FEW,   /* `best` fits, but so little could fit by chance */
    VERDICT_AMBIGUOUS, /* `best` and `rival` fit, and disagree */
    VERDICT_FOUND,
};

struct slide_finding {
    enum verdict verdict;
    struct slide_match best;
    struct slide_match rival;
    size_t builds_tried;
};

/* Fails only when out of memory. */
bool slide_search(struct builds *builds, const struct slide_query *query,
                  struct slide_finding *finding, struct symd_error *error);

#endif

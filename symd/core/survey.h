/*
 * The first half of a reverse lookup: one pass over all of a module's code, on all threads, which
 * finds the best likeness to what is sought, and the code that has it.
 */
#ifndef CORE_SURVEY_H
#define CORE_SURVEY_H

#include "symd/base/parallel.h"
#include "symd/core/likeness.h"
#include "symd/core/module.h"

#include <symd/module.h>

enum {
    MOST_SUGGESTIONS = 5
};

/* What one thread works with. */
struct surveyor {
    char padding[64]; /* keeps the threads off each other's cache lines */
    struct survey *survey;
    struct index_memo memo;
    struct chain chain;
    struct name_judge judge;
    struct id_map likenesses; /* by the pointers of a function's names, or of a path */
    struct interval symbol;   /* the last that was met, ranked by the best of its names */
    uint32_t line_before;     /* the nearest with code, in a file that fits; 0 if there is none */
    uint32_t line_after;
    interval_list finds; /* ranked by likeness */
};

/* Set the first three members, and zero the rest. */
struct survey {
    struct symd_where_options sought;
    struct answerer answerer;
    unsigned threads;

    enum likeness best;
    interval_list finds; /* that have the best likeness, by address */
    uint32_t line_before;
    uint32_t line_after;
    char *suggestions[MOST_SUGGESTIONS]; /* the shortest, in order; the rest are NULL */

    const struct region *region; /* that is being surveyed */
    struct surveyor surveyors[PARALLEL_MAX_THREADS];
    pthread_mutex_t lock; /* for the suggestions */
    atomic_bool failed;
};

/* False if out of memory. */
bool survey_run(struct survey *survey);
void survey_free(struct survey *survey);

/*
 * Reads the chain at an address in code into the surveyor, and gives the best likeness in it, with
 * the depth of the outermost frame that has it. Lowers `*end` to where that stops holding.
 */
enum likeness survey_address(struct surveyor *surveyor, uint64_t address, uint64_t *end,
                             size_t *depth);

#endif

/* Finds, among the words that would have been right, the one that a mistyped word is nearest to. */
#ifndef CLI_SUGGESTION_H
#define CLI_SUGGESTION_H

#include <stddef.h>

/* Set `typed`, zero the rest, and offer each candidate. All strings are borrowed. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while none is near enough */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif

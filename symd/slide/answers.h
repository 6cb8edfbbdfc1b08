/* Comparing the names that a match gives: with those in the input, and with a rival's. */
#ifndef SLIDE_ANSWERS_H
#define SLIDE_ANSWERS_H

#include "symd/slide/fit.h"

/* Adds to the evidence for each frame that has the build's name for it. False if any has another.
 */
bool names_agree(const struct stack *stack, struct slide_match *match);

enum answers {
    ANSWERS_DIFFER,
    ANSWERS_AGREE,  /* the second says nothing that the first does not */
    ANSWERS_RICHER, /* the second says the same, and more */
};

enum answers compare_answers(const struct stack *stack, const struct slide_match *first,
                             const struct slide_match *second);

#endif

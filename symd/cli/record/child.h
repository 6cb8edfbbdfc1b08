/* Running other programs. Each takes a list of words that ends with NULL, and searches PATH. */
#ifndef CLI_RECORD_CHILD_H
#define CLI_RECORD_CHILD_H

#include "symd/base/text.h"

/* The file that would run, for the caller to free. NULL, with errno set, if there is none. */
char *child_find(const char *name);

/*
 * Each returns the status as a shell reports it, or -1 with errno set. The first gives the program
 * no input, and appends all that it prints to `output`.
 */
int child_capture(const char *const *words, struct text *output);

/* Shares our streams. A signal that would end us goes to it instead, and we still wait for it. */
int child_attend(const char *const *words);

/* Appends the words as one would type them into a shell. */
void child_spell(struct text *line, const char *const *words);

#endif

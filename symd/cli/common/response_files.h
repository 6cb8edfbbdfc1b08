/* The @FILE arguments of GNU's tools, which stand for the words in FILE. */
#ifndef CLI_RESPONSE_FILES_H
#define CLI_RESPONSE_FILES_H

#include "symd/base/arena.h"
#include "symd/base/vector.h"

/* A zeroed one is empty. */
struct arguments {
    VECTOR(char *) words; /* a NULL follows the last */
    struct arena text;
};

/* As in GNU's tools, an @FILE that cannot be read stays as it is. False after a message. */
bool arguments_expand(struct arguments *arguments, int argc, char **argv);
void arguments_free(struct arguments *arguments);

#endif

/* Who may do what over HTTP. No token ever appears in a message or a log; its line's number may. */
#ifndef SERVE_TOKENS_H
#define SERVE_TOKENS_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"
#include "symd/base/vector.h"

#include <pthread.h>

enum token_scope {
    SCOPE_SYMBOLIZE = 1 << 0,
    SCOPE_DOWNLOAD = 1 << 1,
    SCOPE_PUBLISH = 1 << 2,
};

enum {
    LONGEST_TOKEN = 512,
    MOST_TOKENS = 1000,
};

struct token {
    char secret[LONGEST_TOKEN]; /* padded with zeros, so that comparing takes one time for all */
    unsigned scopes;
    unsigned line;
};

typedef VECTOR(struct token) token_list;

/* Set `path`, or leave it NULL for a server without tokens, and zero the rest. */
struct tokens {
    const char *path;
    pthread_mutex_t lock;
    token_list list;
};

/* Lines of "TOKEN SCOPE[,SCOPE]". Free the list even on failure. */
bool tokens_parse(const char *name, struct bytes text, token_list *list, struct symd_error *error);

/* On failure the tokens stay as they were. Other threads may be checking meanwhile. */
bool tokens_read(struct tokens *tokens, struct symd_error *error);

/* The scopes of a token, and its line; 0 for one that is not in the file. */
unsigned tokens_check(struct tokens *tokens, const char *secret, unsigned *line);

const char *scope_name(enum token_scope scope);

void tokens_free(struct tokens *tokens);

#endif

/*
 * The open HTTP connections. When they are as many as may be, the one that has been silent for
 * longest makes room for the next, so that stalled clients lock nobody out.
 */
#ifndef SERVE_CALLERS_H
#define SERVE_CALLERS_H

#include "symd/base/common.h"
#include "symd/base/once.h"

#include <netinet/in.h>

struct caller {
    int socket;
    char address[INET6_ADDRSTRLEN];
    atomic_bool is_being_served; /* then the silence is the server's */
    bool was_shed;
    struct caller *prev, *next;
};

/* Set `most`, and zero the rest. */
struct callers {
    unsigned most;
    pthread_mutex_t lock;
    struct caller *list;
    unsigned count;
};

/* NULL if out of memory. `*has_shed` tells whether another connection was ended for it. */
struct caller *callers_add(struct callers *callers, int socket, bool *has_shed);

/* Before its socket is closed. */
void callers_remove(struct callers *callers, struct caller *caller);

#endif

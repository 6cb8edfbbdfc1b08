/*
 * One more thread, which does one task at a time while its owner prepares the next. It is started
 * for the first task; if it cannot be, the owner does them itself. A zeroed assistant is idle. It
 * must stay where it is.
 */
#ifndef SYMD_BASE_ASSISTANT_H
#define SYMD_BASE_ASSISTANT_H

#include <pthread.h>
#include <stdbool.h>

struct assistant {
    bool is_started;
    pthread_t thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    void (*task)(void *context); /* NULL when there is none */
    void *context;
    bool is_dismissed;
};

/* Waits for the task before, and starts this one. */
void assistant_give(struct assistant *assistant, void (*task)(void *context), void *context);

bool assistant_is_busy(struct assistant *assistant);

/* Afterwards the owner may touch whatever the tasks did. */
void assistant_wait(struct assistant *assistant);

/* Waits, and ends the thread. */
void assistant_dismiss(struct assistant *assistant);

#endif

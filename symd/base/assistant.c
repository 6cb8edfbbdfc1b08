#include "symd/base/assistant.h"

#include "symd/base/once.h"
#include "symd/base/parallel.h"

static void *serve(void *argument)
{
    struct assistant *assistant = argument;
    HOLD_LOCK(&assistant->lock);
    while (assistant->task || !assistant->is_dismissed) {
        if (!assistant->task) {
            pthread_cond_wait(&assistant->changed, &assistant->lock);
            continue;
        }
        pthread_mutex_unlock(&assistant->lock);
        assistant->task(assistant->context);
        pthread_mutex_lock(&assistant->lock);
        assistant->task = NULL;
        pthread_cond_signal(&assistant->changed);
    }
    return NULL;
}

bool assistant_is_busy(struct assistant *assistant)
{
    if (!assistant->is_started)
        return false;
    HOLD_LOCK(&assistant->lock);
    return assistant->task;
}

void assistant_wait(struct assistant *assistant)
{
    if (!assistant->is_started)
        return;
    HOLD_LOCK(&assistant->lock);
    while (assistant->task)
        pthread_cond_wait(&assistant->changed, &assistant->lock);
}

void assistant_give(struct assistant *assistant, void (*task)(void *context), void *context)
{
    assistant_wait(assistant);
    if (!assistant->is_started)
        assistant->is_started = parallel_start_thread(&assistant->thread, serve, assistant);
    if (!assistant->is_started) {
        task(context);
        return;
    }
    HOLD_LOCK(&assistant->lock);
    assistant->task = task;
    assistant->context = context;
    pthread_cond_signal(&assistant->changed);
}

void assistant_dismiss(struct assistant *assistant)
{
    if (!assistant->is_started)
        return;
    pthread_mutex_lock(&assistant->lock);
    assistant->is_dismissed = true;
    pthread_cond_signal(&assistant->changed);
    pthread_mutex_unlock(&assistant->lock);
    pthread_join(assistant->thread, NULL);
    assistant->is_started = assistant->is_dismissed = false;
}

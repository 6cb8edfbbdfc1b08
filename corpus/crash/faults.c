/* Ends in the way that its argument names, on a second thread, while two others wait. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int *volatile nowhere = (int *)16;
static void (*volatile no_function)(void);
static volatile int has_started;

static inline __attribute__((always_inline)) void store(int value)
{
    *nowhere = value; /* mark: store */
}

static void give_up(int signal)
{
    (void)signal;
    abort();
}

static __attribute__((noinline)) void fail(const char *how)
{
    if (strcmp(how, "null") == 0)
        no_function();
    if (strcmp(how, "vdso") == 0)
        clock_gettime(CLOCK_REALTIME_COARSE, (struct timespec *)nowhere);
    if (strcmp(how, "handler") == 0) {
        static char room[1 << 16];
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_ONSTACK},
                  NULL);
    }
    store(1);
}

static void *work(void *how)
{
    while (!has_started)
        usleep(1000);
    fail(how);
    return NULL;
}

static void *idle(void *unused)
{
    for (has_started = 1; has_started;)
        pause();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t idler, worker;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_create(&idler, &small, idle, NULL);
    pthread_create(&worker, &small, work, argv[argc - 1]);
    return pthread_join(worker, NULL) + 1;
}

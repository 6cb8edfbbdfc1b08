/* Ends in the way that its argument names, on a second thread, while two others wait. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int *volatile nowhere = (int *)16;
static void (*volatile no_function)(void);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int waiting;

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

static void *idle(void *unused)
{
    pthread_mutex_lock(&lock);
    for (waiting++; waiting;)
        pthread_cond_wait(&never, &lock);
    return unused;
}

/* Each gives up the lock only inside its wait, so a core never finds it on the way there. */
static int are_both_waiting(void)
{
    pthread_mutex_lock(&lock);
    int count = waiting;
    pthread_mutex_unlock(&lock);
    return count == 2;
}

static void *work(void *how)
{
    while (!are_both_waiting())
        usleep(1000);
    fail(how);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t idler, worker;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_create(&idler, &small, idle, NULL);
    pthread_create(&worker, &small, work, argv[argc - 1]);
    return idle(NULL) != NULL;
}

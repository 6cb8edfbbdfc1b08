/* Allocates on two threads, and then computes for as many milliseconds as its argument says. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#ifndef SMALL
#define SMALL keep_small
#endif
#ifndef LARGE_COUNT
#define LARGE_COUNT 40
#endif

static void *volatile last;

static inline __attribute__((always_inline)) void take(size_t size)
{
    last = malloc(size); /* mark: take */
}

static __attribute__((noinline)) void SMALL(void)
{
    for (size_t i = 0; i < 20000; i++)
        take(16 + i % 200);
}

static __attribute__((noinline)) void keep_large(void)
{
#ifdef PADDED
    __asm__ volatile(".fill 40, 1, 0x90");
#endif
    for (size_t i = 0; i < LARGE_COUNT; i++)
        take(100000);
}

static __attribute__((noinline)) void *pass_through(void *unused)
{
    for (size_t i = 0; i < 5000; i++) {
        last = calloc(1, 1000);
        free(last);
    }
    take(4096);
    return unused;
}

static __attribute__((noinline)) void compute(long milliseconds)
{
    static volatile unsigned long sum;
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        for (unsigned long i = 0; i < 200000; i++)
            sum += i * i;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, pass_through, NULL);
    pthread_join(thread, NULL);
    SMALL();
    keep_large();
    compute(argc > 1 ? atol(argv[1]) : 0);
    return 0;
}

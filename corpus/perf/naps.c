/*
 * naps SLEEP COMPUTE [STATUS]: sleeps and then computes for so many milliseconds, and prints how
 * long the sleep really took. With a COMPUTE of -1 it never ends.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned sink;

static double milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

__attribute__((noinline)) static double nap(long length)
{
    double start = milliseconds(CLOCK_MONOTONIC);
    nanosleep(&(struct timespec){length / 1000, length % 1000 * 1000000}, NULL);
    return milliseconds(CLOCK_MONOTONIC) - start;
}

__attribute__((noinline)) static void compute(long length)
{
    double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (double)length;
    while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        for (unsigned i = 0; i < 100000; i++)
            sink = sink * 31 + i;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    double slept = nap(atol(argv[1]));
    compute(atol(argv[2]) < 0 ? 30 : atol(argv[2]));
    printf("slept %.1f\n", slept);
    fflush(stdout);
    while (atol(argv[2]) < 0) { /* until it is stopped, and without much load */
        compute(5);
        nap(20);
    }
    return argc > 3 ? atoi(argv[3]) : 0;
}

/*
 * A short chain of calls, which tests run or only pretend to. -DPADDING=N makes another build, with
 * its code N bytes further on. With an argument it waits to be ended once its work is done.
 */
#include <stdio.h>
#include <unistd.h>

#define TEXT(value) #value
#define PAD(size) __asm__(".text\n.fill " TEXT(size) ", 1, 0")

#ifdef PADDING
PAD(PADDING);
#endif

#ifndef ROUNDS
#define ROUNDS 10000000
#endif

volatile unsigned long sink;

__attribute__((noinline)) void leaf(void)
{
    for (long i = 0; i < ROUNDS; i++)
        sink = sink * 3 + 1; /* mark: loop */
}

__attribute__((noinline)) void other(void)
{
    sink--;
}

__attribute__((noinline)) void middle(void)
{
    leaf(); /* mark: call */
    other();
    sink++;
}

__attribute__((noinline)) void outer(void)
{
    middle();
    sink++;
}

int main(int argc, char **argv)
{
    outer();
    if (argc > 1 && puts(argv[1]) >= 0 && fflush(stdout) == 0)
        getchar();
    return 0;
}

/*
 * Prints a backtrace at the end of a path that a seed picks.
 *
 *     maze glibc SEED      as backtrace_symbols_fd() does, after "base ADDRESS"
 *     maze signal SEED     the same, from the handler of a fault
 *     maze fault SEED      only faults, for a debugger or a sanitizer
 *     maze bare SEED COUNT as Rust does, with nothing but addresses
 *
 * -DPATCHED changes one function, as a bug fix would.
 */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

extern char __executable_start[];
static const char *mode;
static int *volatile nowhere;
static volatile int sink;

APART static int report(void)
{
    void *frames[64];
    int count = backtrace(frames, 64); /* mark: report */
    if (strcmp(mode, "bare") != 0) {
        backtrace_symbols_fd(frames, count, STDOUT_FILENO);
        return count;
    }
    puts("stack backtrace:");
    for (int i = 0; i < count; i++)
        printf("%4d: %18p - <unknown>\n", i, frames[i]);
    return count;
}

static void on_fault(int number)
{
    sink = report() + number; /* mark: on_fault */
    _exit(0);
}

static inline __attribute__((always_inline)) int arrive(void)
{
    if (mode[0] == 's' || mode[0] == 'f')
        return *nowhere; /* mark: fault */
    return report() + 1; /* mark: arrive */
}

static int walk(unsigned long seed, int steps);

APART static int left(unsigned long seed, int steps)
{
    return walk(seed, steps) * 3; /* mark: left */
}

APART static int right(unsigned long seed, int steps)
{
#ifdef PATCHED
    if (steps > 100)
        abort();
#endif
    return walk(seed, steps) ^ sink;
}

/* Its call is a jump, so it leaves no frame. */
APART static int slide(unsigned long seed, int steps)
{
    return right(seed + 1, steps);
}

static int compare(const void *key, const void *steps)
{
    return walk(*(const unsigned long *)key, *(const int *)steps) < 0;
}

APART static int search(unsigned long seed, int steps)
{
    void *(*volatile in_libc)(const void *, const void *, size_t, size_t, __compar_fn_t) = bsearch;
    return in_libc(&seed, &steps, 1, sizeof steps, compare) != NULL;
}

APART static int climb(unsigned long seed, int steps)
{
    sink = seed & 64 ? left(seed, steps) : slide(seed, steps);
    return sink;
}

APART static int walk(unsigned long seed, int steps)
{
    static int (*const volatile doors[])(unsigned long, int) = {left, right, slide, search, climb};
    if (!steps)
        return arrive() + sink; /* mark: walk */
    seed = seed * 6364136223846793005 + 1442695040888963407;
    sink = seed >> 63 ? doors[(seed >> 40) % 5](seed, steps - 1) : climb(seed, steps - 1);
    return sink;
}

int main(int argc, char **argv)
{
    mode = argv[1];
    printf("base %p\n", (void *)__executable_start);
    fflush(stdout);
    if (strcmp(mode, "signal") == 0)
        signal(SIGSEGV, on_fault);
    unsigned long first = strtoul(argv[2], NULL, 10);
    for (unsigned long seed = first; seed < first + (argc > 3 ? atoi(argv[3]) : 1); seed++)
        sink = walk(seed, (int)(seed % 8)); /* mark: main */
    return 0;
}

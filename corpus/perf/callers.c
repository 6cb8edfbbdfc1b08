/*
 * Spends its time at the ends of known call paths. With "copy", they all end in memmove, which has
 * no frame. Otherwise they pass through the kinds of frame that an unwinder finds hard.
 */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FUNCTION __attribute__((noipa))

static char buffer[1 << 16];
static volatile size_t size = sizeof buffer - 1;
static volatile int sink;

FUNCTION void true_caller(void)
{
    memmove(buffer, buffer + 1, size);
    sink++;
}

FUNCTION void called_by_pointer(void)
{
    memmove(buffer, buffer + 1, size);
    sink++;
}

FUNCTION void jumped_to(void)
{
    memmove(buffer, buffer + 1, size);
    sink++;
}

FUNCTION void nothing(void)
{
}

/* It has a frame, but has left it by the time that memmove runs. */
FUNCTION void jumper(void)
{
    nothing();
    jumped_to();
}

__attribute__((cold)) FUNCTION void unlikely(void)
{
    memmove(buffer, buffer + 1, size);
    sink++;
}

/* Its tail call is in a cold part, which the unwind tables take for another function. */
FUNCTION void cold_jumper(void)
{
    nothing();
    if (size) {
        unlikely();
        return;
    }
    nothing();
    sink++;
}

static void (*volatile pointer)(void) = called_by_pointer;

FUNCTION void directly(void)
{
    for (int i = 0; i < 100; i++)
        true_caller();
}

FUNCTION void indirectly(void)
{
    for (int i = 0; i < 100; i++)
        pointer();
}

FUNCTION void by_tail_call(void)
{
    for (int i = 0; i < 100; i++)
        jumper();
}

FUNCTION void by_cold_part(void)
{
    for (int i = 0; i < 100; i++)
        cold_jumper();
}

FUNCTION void spin(volatile char *counter)
{
    for (int i = 0; i < 50000; i++)
        ++*counter;
}

FUNCTION void realigned(size_t extra)
{
    _Alignas(64) char aligned[64];
    spin(aligned);
    spin(alloca(extra));
    sink++;
}

FUNCTION void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        realigned(size % 100);
    sink++;
}

FUNCTION int compare(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

FUNCTION void on_signal(int number)
{
    spin(buffer);
    sink += number;
}

FUNCTION void read_clock(void)
{
    struct timespec now;
    for (int i = 0; i < 3000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv)
{
    signal(SIGUSR1, on_signal);
    while (clock() < CLOCKS_PER_SEC * 3 / 10) {
        if (argc > 1 && strcmp(argv[1], "copy") == 0) {
            directly();
            indirectly();
            by_tail_call();
            by_cold_part();
        } else {
            recurse(5);
            qsort(buffer, 2000, 1, compare);
            raise(SIGUSR1);
            read_clock();
        }
    }
    return 0;
}

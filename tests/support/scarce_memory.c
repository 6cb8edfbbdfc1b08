/*
 * For LD_PRELOAD. Allocation number $FAIL_AT fails. Without that variable, the program's last word
 * on stderr is how many it made. With $IN_BACKGROUND, only those of threads that have lowered their
 * priority count, and the failure is announced on stderr.
 */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_long made;
static long doomed;
static bool is_in_background;
static int usual_niceness;

__attribute__((constructor)) static void read_settings(void)
{
    const char *number = getenv("FAIL_AT");
    doomed = number ? strtol(number, NULL, 10) : 0;
    is_in_background = getenv("IN_BACKGROUND");
    usual_niceness = getpriority(PRIO_PROCESS, 0);
}

__attribute__((destructor)) static void tell_count(void)
{
    if (!doomed)
        fprintf(stderr, "%ld\n", (long)made);
}

static bool fails(void)
{
    if ((is_in_background && getpriority(PRIO_PROCESS, 0) == usual_niceness) || ++made != doomed)
        return false;
    if (is_in_background)
        fputs("failed\n", stderr);
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = fails() ? NULL : memalign(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

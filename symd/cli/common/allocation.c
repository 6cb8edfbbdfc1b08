#include "symd/cli/common/allocation.h"

#include "symd/cli/common/console.h"

#include <dlfcn.h>
#include <errno.h>

static bool may_fail;

void allocation_let_fail(void)
{
    may_fail = true;
}

#ifndef SYMD_SANITIZED /* a sanitizer has its own malloc */

/* A program's own malloc serves its libraries too. These pass each call on to libc's. */
static struct {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *memory, size_t size);
    int (*posix_memalign)(void **memory, size_t alignment, size_t size);
    bool is_being_found;
} next;

/* The first call precedes any thread. An old glibc's dlsym allocates, and copes with a refusal. */
static bool find_next(void)
{
    if (next.realloc)
        return true;
    if (next.is_being_found)
        return false;
    next.is_being_found = true;
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    return true;
}

static void *checked(void *memory, bool was_wanted)
{
    if (unlikely(!memory) && was_wanted && !may_fail)
        console_out_of_memory();
    return memory;
}

void *malloc(size_t size)
{
    return find_next() ? checked(next.malloc(size), size) : NULL;
}

void *calloc(size_t nmemb, size_t size)
{
    return find_next() ? checked(next.calloc(nmemb, size), nmemb && size) : NULL;
}

void *realloc(void *ptr, size_t size)
{
    return find_next() ? checked(next.realloc(ptr, size), size) : NULL;
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    int problem = find_next() ? next.posix_memalign(memptr, alignment, size) : ENOMEM;
    checked(NULL, problem == ENOMEM);
    return problem;
}

#endif

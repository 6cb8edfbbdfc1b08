#include "symd/cli/common/allocation.h"

#include "symd/base/memory.h"
#include "symd/base/parallel.h"
#include "symd/cli/common/console.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

static bool may_fail;

void allocation_let_fail(void)
{
    may_fail = true;
}

#ifdef SYMD_SANITIZED /* a sanitizer has its own malloc */

void allocation_use_huge_pages(void)
{
}

#else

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

static bool has_huge_pages;

bool heap_has_huge_pages(void)
{
    return has_huge_pages;
}

static bool are_addresses_limited(void)
{
    struct rlimit all, data;
    return getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
           all.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

void allocation_use_huge_pages(void)
{
    const int reserve = 512 << 20, usual_step = 128 << 10; /* pages cost nothing until touched */
    const unsigned most_processors = 4; /* decoding holds a heap's lock for 2% of its time */
    if (parallel_thread_count(0) > most_processors || are_addresses_limited() || !find_next())
        return;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * reserve);
    mallopt(M_TOP_PAD, reserve);
    char *before = sbrk(0);
    free(next.malloc(2 * (size_t)usual_step));
    char *after = sbrk(0);
    mallopt(M_TOP_PAD, usual_step);
    char *start = before + -(uintptr_t)before % HUGE_PAGE_SIZE;
    has_huge_pages = after > start && madvise(start, (size_t)(after - start), MADV_HUGEPAGE) == 0;
}

#endif

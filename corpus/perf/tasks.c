/*
 * Spends a little time in each kind of place that a profiler has to follow: a forked child, a new
 * program after exec, the vdso, and code generated at run time. Prints its process id.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 100000
#endif

static inline __attribute__((always_inline)) void count_down(void)
{
    for (volatile int left = ROUNDS; left; left--)
        continue;
}

/* Repeats a statement for 60 ms of processor time, however busy the machine is. */
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC * 6 / 100; clock() < end;)

__attribute__((noinline)) void in_child(void)
{
    FOR_A_WHILE count_down();
}

__attribute__((noinline)) void after_exec(void)
{
    FOR_A_WHILE count_down();
    puts("");
}

__attribute__((noinline)) void read_clock(void)
{
    FOR_A_WHILE for (int i = 0; i < 10000; i++) time(NULL);
}

/* It refers to nothing outside itself, so a copy of it runs anywhere. */
__attribute__((noinline, section("movable"))) void pattern(void)
{
    count_down();
}

extern const char __start_movable[], __stop_movable[];

__attribute__((noinline)) void run_generated(void)
{
    size_t size = (size_t)(__stop_movable - __start_movable);
    char *code =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (code == MAP_FAILED || !map)
        exit(1);
    fprintf(map, "%lx %zx generated code\n", (unsigned long)code, size);
    fclose(map);
    memcpy(code, __start_movable, size);
    __builtin___clear_cache(code, code + size);
    FOR_A_WHILE((void (*)(void))code)();
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        after_exec();
        return 0;
    }
    if (fork() == 0) {
        in_child();
        execl(argv[0], argv[0], "again", NULL);
        return 1;
    }
    read_clock();
    run_generated();
    wait(NULL);
    printf("%d\n", getpid());
    return 0;
}

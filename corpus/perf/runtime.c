/*
 * Code in odd places, by the first argument:
 *
 *   jit      generates two functions at one address, one after the other, and logs them in a
 * jitdump map      generates one, and lists it in perf-PID.map; then waits if there is another
 * argument remap    copies a page of its own code to anonymous memory, as is done to get huge pages
 *   memfd    runs the program that the next argument names from a memfd
 *   signal   works in a signal handler on an alternate stack
 */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

/* It refers to nothing outside itself, so a copy of it runs anywhere. */
__attribute__((noinline, section("movable"), aligned(PAGE))) void spin(void)
{
    for (volatile int left = 15000000; left; left--)
        continue;
}

__asm__(".pushsection movable, \"ax\"\n.subsection 1\n.balign 4096\n.popsection");
extern char __start_movable[];

static char *copy_code(char *place)
{
    char saved[PAGE];
    memcpy(saved, __start_movable, PAGE);
    char *code = mmap(place, PAGE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
    memcpy(code, saved, PAGE);
    __builtin___clear_cache(code, code + PAGE);
    return code;
}

static void run(char *code)
{
    mprotect(code, PAGE, PROT_READ | PROT_EXEC);
    ((void (*)(void))code)();
    mprotect(code, PAGE, PROT_READ | PROT_WRITE);
}

static FILE *create(const char *folder, const char *prefix, const char *ending)
{
    char path[64];
    snprintf(path, sizeof path, "%s%s-%d.%s", folder, prefix, getpid(), ending);
    return fopen(path, "w+");
}

#define PUT(file, type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, file)

static void begin_record(FILE *dump, uint32_t type, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    PUT(dump, uint32_t, type, 16 + size);
    PUT(dump, uint64_t, now.tv_sec * 1000000000 + now.tv_nsec);
}

/* Both names have 7 letters. */
static void log_load(FILE *dump, char *code, const char *name, uint32_t line)
{
    const size_t size = 128;
    begin_record(dump, 2, 64);
    PUT(dump, uint64_t, (uintptr_t)code, 2);
    for (size_t end = 0; end <= size; end += size) {
        PUT(dump, uint64_t, (uintptr_t)code + end);
        PUT(dump, uint32_t, line, 0);
        fwrite("made.js", 8, 1, dump);
    }
    begin_record(dump, 0, 48 + size);
    PUT(dump, uint32_t, getpid(), getpid());
    PUT(dump, uint64_t, (uintptr_t)code, (uintptr_t)code, size, line);
    fwrite(name, 8, 1, dump);
    fwrite(code, size, 1, dump);
    fflush(dump);
}

static void generate_twice(void)
{
    FILE *dump = create("", "jit", "dump");
    extern const Elf64_Ehdr __ehdr_start;
    PUT(dump, uint32_t, 0x4a695444, 1, 40, __ehdr_start.e_machine, 0, getpid());
    PUT(dump, uint64_t, 0, 0);
    fflush(dump);
    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
    char *code = copy_code(NULL);
    log_load(dump, code, "earlier", 11);
    run(code);
    log_load(dump, code, "later_1", 22);
    run(code);
}

static void generate_with_map(int waits)
{
    char *code = copy_code(NULL);
    FILE *map = create(waits ? "/tmp/" : "", "perf", "map");
    fprintf(map, "%lx 80 generated\n", (unsigned long)code);
    fclose(map);
    run(code);
    if (waits && puts("done") >= 0 && fflush(stdout) == 0)
        getchar();
}

static void run_from_memory(char **command)
{
    int memory = memfd_create("chain", MFD_CLOEXEC);
    sendfile(memory, open(command[0], O_RDONLY), NULL, 1 << 30);
    fexecve(memory, command, environ);
}

static void handler(int number)
{
    (void)number;
    spin();
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "jit") == 0) {
        generate_twice();
    } else if (strcmp(argv[1], "map") == 0) {
        generate_with_map(argc > 2);
    } else if (strcmp(argv[1], "remap") == 0) {
        run(copy_code(__start_movable));
    } else if (strcmp(argv[1], "memfd") == 0) {
        run_from_memory(argv + 2);
    } else {
        sigaltstack(&(stack_t){malloc(1 << 16), 0, 1 << 16}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
                  NULL);
        raise(SIGUSR1);
    }
    return 0;
}

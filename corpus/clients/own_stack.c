/*
 * Symbolizes its own stack through symd/space.h, twice, as a crash handler would.
 *
 *     own_stack live | deleted | maps FILE | add PATH BUILD-ID
 */
#define _GNU_SOURCE
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <symd/space.h>
#include <unistd.h>

static struct symd_space *space;
static struct symd_error error;

static void require(bool ok)
{
    if (!ok)
        exit(fprintf(stderr, "%s\n", error.message) ? 1 : 2);
}

__attribute__((noinline)) static void print_stack(void)
{
    void *pointers[32];
    uint64_t addresses[33];
    uint32_t depths[] = {(uint32_t)backtrace(pointers, 32), 1}; /* mark: capture */
    for (uint32_t i = 0; i < depths[0]; i++)
        addresses[i] = (uintptr_t)pointers[i];
    addresses[depths[0]] = 0x10; /* in no mapping */
    uint32_t ids[2];
    require(symd_space_symbolize(space, addresses, depths, 2, SYMD_STACK_ALL_RETURN_ADDRESSES, ids,
                                 &error));
    const struct symd_stacks *stacks = symd_space_stacks(space);
    for (size_t i = 0; i < 2; i++) {
        const struct symd_stack *stack = symd_stacks_stack(stacks, ids[i]);
        printf("%u", ids[i]);
        for (uint32_t depth = 0; depth < stack->location_count; depth++) {
            const struct symd_location *at = symd_stacks_location(stacks, stack->locations[depth]);
            for (uint32_t j = 0; j < at->frame_count; j++) {
                const struct symd_source_frame *frame = symd_stacks_frame(stacks, at->frames[j]);
                printf(" %s:%u",
                       at->cause ? at->cause : symd_stacks_function(stacks, frame->function)->name,
                       frame->line);
            }
        }
        putchar('\n');
    }
}

static inline __attribute__((always_inline)) void inlined(void)
{
    print_stack(); /* mark: inlined */
}

static int add_program(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    char **argv = context;
    for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        uint64_t start = info->dlpi_addr + at->p_vaddr;
        struct symd_space_mapping mapping = {
            sizeof mapping, *argv[2] ? argv[2] : NULL, *argv[3] ? argv[3] : NULL,
            start,          start + at->p_memsz,       at->p_offset};
        require(at->p_type != PT_LOAD || symd_space_add(space, &mapping, &error));
    }
    return 1;
}

/* With `replacement`, the program's file is another by the time that it is needed. */
static void add_maps(const char *program, const char *replacement)
{
    static char text[1 << 16];
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t size = fread(text, 1, sizeof text, maps);
    fclose(maps);
    require(!*replacement || rename(replacement, program) == 0);
    require(symd_space_add_maps(space, text, size, &error));
}

int main(int argc, char **argv)
{
    struct symd_symbolizer *symbolizer = symd_symbolizer_new(NULL, &error);
    require((space = symd_space_new(symbolizer, NULL, &error)));
    if (strcmp(argv[1], "deleted") == 0)
        unlink(argv[0]);
    if (argc == 4)
        dl_iterate_phdr(add_program, argv);
    else if (argc == 3)
        add_maps(argv[0], argv[2]);
    else
        require(symd_space_add_process(space, (int32_t)getpid(), &error));
    for (volatile int i = 0; i < 2; i++)
        inlined(); /* mark: loop */
    print_stack(); /* mark: last */
    symd_space_free(space);
    symd_symbolizer_free(symbolizer);
    return 0;
}

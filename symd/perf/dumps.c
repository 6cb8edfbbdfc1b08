#include "symd/perf/dumps.h"

#include "symd/base/file.h"
#include "symd/perf/images.h"
#include "symd/perf/tables.h"
#include "symd/unwind/step.h"

enum {
    NO_NUMBER = 0xff,
    COUNTER = 0xfe, /* the program counter, on a machine where DWARF does not number it */
    DEEPEST_STACK = 1 << 13,
    PERCENT_WORTH_A_WARNING = 5,
};

/* In the backlog. The registers and the stack follow it. */
struct entry {
    struct dumped_sample sample;
    uint64_t register_mask; /* 0 without a dump */
    uint64_t abi;
    uint32_t space;
    uint32_t stack_size;
};

/* A recording that was killed does not name its machine, but perf's choice of registers does. */
static const struct architecture *architecture_for(const struct header *header,
                                                   const struct entry *entry)
{
    const char *name = header->machine.architecture;
    const uint64_t all_of_x86_64 = 0xff0fff, all_of_aarch64 = (1ULL << 33) - 1;
    const uint64_t vector_length = 1ULL << 46, segments = 0xfc00;
    if (entry->abi != PERF_SAMPLE_REGS_ABI_64 || header->big_endian != HOST_IS_BIG_ENDIAN)
        return NULL;
    if (*name ? strcmp(name, "x86_64") == 0
              : (entry->register_mask | segments) == (all_of_x86_64 | segments))
        return architecture_of(EM_X86_64);
    if (*name ? strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0
              : (entry->register_mask & ~vector_length) == all_of_aarch64)
        return architecture_of(EM_AARCH64);
    return NULL;
}

/* From a register's place in the kernel's asm/perf_regs.h to its DWARF number. */
static unsigned number_of(const struct architecture *architecture, unsigned place)
{
    /* clang-format off */
    static const uint8_t x86_64[] = {
        0, 3, 2, 1, 4, 5, 6, 7, 16,  /* ax, bx, cx, dx, si, di, bp, sp, ip */
        [9 ... 15] = NO_NUMBER,      /* flags and segments */
        8, 9, 10, 11, 12, 13, 14, 15};
    /* clang-format on */
    if (architecture->machine == EM_X86_64)
        return place < COUNT_OF(x86_64) ? x86_64[place] : NO_NUMBER;
    return place < MOST_REGISTERS ? place : place == MOST_REGISTERS ? COUNTER : NO_NUMBER;
}

static struct registers read_registers(const struct architecture *architecture, uint64_t mask,
                                       struct cursor values)
{
    struct registers registers = {0};
    for (; mask; mask &= mask - 1) {
        unsigned number = number_of(architecture, (unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_u64(&values);
        if (number == COUNTER) {
            registers.address = value;
        } else if (number != NO_NUMBER) {
            registers.values[number] = value;
            registers.known |= 1U << number;
        }
    }
    if (architecture->machine == EM_X86_64)
        registers.address = registers.values[architecture->return_address];
    return registers;
}

static uint32_t keep_space(struct dumps *dumps, struct space *space)
{
    uint32_t *index = id_map_slot(&dumps->space_indexes, (uintptr_t)space + 1);
    if (index && *index == NO_ID && vector_push(&dumps->spaces, space)) {
        space_share(space);
        *index = (uint32_t)dumps->spaces.count - 1;
    }
    return index ? *index : NO_ID;
}

static uint64_t registers_size(uint64_t mask)
{
    return sizeof(uint64_t) * (uint64_t)__builtin_popcountll(mask);
}

/* Until execve() returns, the saved registers are still those of the old program. */
static struct space *space_of(const struct header *header, const struct process *process,
                              const struct entry *entry, const struct sample *sample)
{
    const struct architecture *architecture =
        process->before_exec ? architecture_for(header, entry) : NULL;
    if (!architecture)
        return process->space;
    struct cursor values = cursor_at(sample->registers, 0, header->big_endian);
    uint64_t address = read_registers(architecture, entry->register_mask, values).address;
    return space_find(process->space, address) ? process->space : process->before_exec;
}

void dumps_add(struct dumps *dumps, struct system *system, struct dumped_sample dumped,
               const struct sample *sample)
{
    struct entry entry = {.sample = dumped};
    struct process *process = sample ? system_process(system, sample->pid) : NULL;
    if (process) {
        entry.register_mask = system->header->events.events.items[sample->event].user_registers;
        entry.abi = sample->abi;
        entry.space = keep_space(dumps, space_of(system->header, process, &entry, sample));
        entry.stack_size = (uint32_t)sample->stack.size;
        system->session->profile.failed |= entry.space == NO_ID;
    }
    text_append(&dumps->backlog.block, &entry, sizeof entry);
    if (process) {
        text_append(&dumps->backlog.block, sample->registers.data, sample->registers.size);
        text_append(&dumps->backlog.block, sample->stack.data, sample->stack.size);
    }
    backlog_end_entry(&dumps->backlog);
    dumps->count++;
}

bool dumps_hand_over(struct dumps *dumps, struct system *system, struct header *header,
                     const char *name)
{
    struct dumps **last = &system->session->dumps;
    while (*last)
        last = &(*last)->next;
    if (!(dumps->name = strdup(name)) || !(*last = malloc(sizeof **last)))
        return false;
    **last = *dumps;
    (*last)->header = *header;
    (*last)->system = *system;
    (*last)->system.header = &(*last)->header;
    *dumps = (struct dumps){0};
    *system = (struct system){0};
    *header = (struct header){0};
    return true;
}

void dumps_free(struct dumps *dumps)
{
    backlog_free(&dumps->backlog);
    vector_each(space, &dumps->spaces)
        space_release(space);
    vector_free(&dumps->spaces);
    id_map_free(&dumps->space_indexes);
    free(dumps->name);
    system_free(&dumps->system);
    header_free(&dumps->header);
}

struct unwinder {
    struct dumps *dumps;
    struct session *session;
    VECTOR(uint32_t) stack;
    uint64_t done;
    uint64_t foreign;      /* samples of a machine that we cannot unwind */
    uint64_t past_copy;    /* stacks that were deeper than their dump */
    uint64_t dump_size;    /* the largest */
    struct id_map stopped; /* by module, plus one: how many stacks it could not take further */
};

static void push(struct unwinder *unwinder, uint32_t location)
{
    unwinder->session->profile.failed |= !vector_push(&unwinder->stack, location);
}

static enum step step_from(struct unwinder *unwinder, const struct architecture *architecture,
                           struct profile_location place, const struct stack_copy *stack,
                           struct registers *registers)
{
    if (unwinder->session->modules.items[place.module].image.kind == IMAGE_JIT)
        return step_by_frame_pointer(architecture, stack, registers);
    uint64_t address;
    struct unwind_table *table = perf_table_at(unwinder->session, place, &address);
    if (!table || table->architecture != architecture)
        return STEP_NO_RULE;
    return step_by_table(table, address, stack, registers);
}

static void note_stop(struct unwinder *unwinder, uint32_t module)
{
    uint32_t *count = id_map_slot(&unwinder->stopped, module + 1ULL);
    unwinder->session->profile.failed |= !count;
    if (count)
        *count = *count == NO_ID ? 1 : *count + 1;
}

static void unwind(struct unwinder *unwinder, const struct entry *entry, struct cursor values,
                   struct bytes bytes)
{
    struct system *system = &unwinder->dumps->system;
    struct profile *profile = &unwinder->session->profile;
    const struct architecture *architecture = architecture_for(system->header, entry);
    unwinder->foreign += !architecture;
    if (!architecture)
        return;
    struct registers registers = read_registers(architecture, entry->register_mask, values);
    if (!registers.address || !(registers.known >> architecture->stack_pointer & 1))
        return;
    struct stack_copy stack = {registers.values[architecture->stack_pointer], bytes};
    unwinder->dump_size = max_u64(unwinder->dump_size, bytes.size);

    const struct space *space = unwinder->dumps->spaces.items[entry->space];
    enum step step = STEP_TAKEN;
    uint32_t module = PROFILE_UNKNOWN;
    while (step == STEP_TAKEN && unwinder->stack.count < DEEPEST_STACK && !profile->failed) {
        uint32_t location = system_locate(system, space, PERF_RECORD_MISC_USER, registers.address,
                                          registers.is_return_address);
        push(unwinder, location);
        if (location == PROFILE_UNKNOWN)
            break;
        module = profile->locations.items[location].module;
        step = step_from(unwinder, architecture, profile->locations.items[location], &stack,
                         &registers);
        /* A signal handler returns to the very start of a trampoline, which made no call. */
        if (step == STEP_TAKEN && !registers.is_return_address)
            profile->locations.items[location].is_return_address = false;
    }
    if (step == STEP_PAST_COPY)
        unwinder->past_copy++;
    else if (step != STEP_OUTERMOST && module != PROFILE_UNKNOWN)
        note_stop(unwinder, module);
}

static void take_entries(void *context, struct cursor entries)
{
    struct unwinder *unwinder = context;
    struct profile *profile = &unwinder->session->profile;
    while (cursor_left(&entries) && !profile->failed) {
        struct entry entry;
        cursor_copy(&entries, &entry, sizeof entry);
        struct cursor values = cursor_split(&entries, registers_size(entry.register_mask));
        struct bytes bytes = cursor_bytes(&entries, entry.stack_size);
        const struct dumped_sample *sample = &entry.sample;

        unwinder->stack.count = 0;
        if (sample->is_in_kernel) {
            struct id_list kernel = profile_stack(profile, sample->stack);
            for (uint32_t i = 0; i < kernel.count; i++)
                push(unwinder, kernel.ids[i]);
        }
        if (entry.register_mask)
            unwind(unwinder, &entry, values, bytes);
        struct id_list whole = {unwinder->stack.items, (uint32_t)unwinder->stack.count};
        profile_add_sample(profile, sample->event, sample->thread,
                           whole.count ? profile_add_stack(profile, whole) : sample->stack,
                           sample->moment);
        unwinder->done++;
    }
    char stage[64];
    snprintf(stage, sizeof stage, "unwinding, %.0f%%",
             100.0 * (double)unwinder->done / (double)unwinder->dumps->count);
    unwinder->session->options.progress(stage, 0, 0);
}

/* 0 if it is too small to mention. */
static double notable_share(const struct unwinder *unwinder, uint64_t count)
{
    double percent = 100.0 * (double)count / (double)unwinder->dumps->count;
    return percent >= PERCENT_WORTH_A_WARNING ? percent : 0;
}

static void warn_of_short_stacks(const struct unwinder *unwinder)
{
    const uint64_t largest_dump = 65528, largest_in_practice = 60000;
    const struct session *session = unwinder->session;
    const char *name = unwinder->dumps->name;
    if (unwinder->foreign)
        session_warn(
            session,
            "%s: stack dumps are unwound only for 64-bit x86 and Arm programs, so callers are "
            "missing; build with frame pointers and record with -g",
            name);
    double share = notable_share(unwinder, unwinder->past_copy);
    char larger[64];
    snprintf(larger, sizeof larger, "record with --call-graph dwarf,%u",
             (unsigned)min_u64(max_u64(4 * unwinder->dump_size, 8192), largest_dump));
    if (share > 0)
        session_warn(session,
                     "%s: %.1f%% of stacks are deeper than their dump, and lack outer callers; %s",
                     name, share,
                     unwinder->dump_size < largest_in_practice
                         ? larger
                         : "build with frame pointers and record with -g");
    for (uint32_t id = 1; id < session->modules.count; id++) {
        uint32_t count = id_map_find(&unwinder->stopped, id + 1ULL);
        const struct module *module = &session->modules.items[id];
        share = count == NO_ID ? 0 : notable_share(unwinder, count);
        const char *cause = "whose unwind tables do not cover that code; build it with "
                            "-fasynchronous-unwind-tables or -C force-unwind-tables=yes";
        if (module->image.kind == IMAGE_JIT)
            cause = "generated code without frame pointers; ask its runtime to keep them";
        else if (!module->table)
            cause = "whose unwind tables were not found; add the program or library itself, as it "
                    "was recorded, to the inputs";
        if (share > 0)
            session_warn(session, "%s: %.1f%% of stacks end early in %s, %s", name, share,
                         path_base_name(profile_string(&session->profile, module->image.path)),
                         cause);
    }
}

bool perf_unwind_dumps(struct session *session, struct symd_error *error)
{
    bool succeeded = true;
    for (struct dumps *dumps = session->dumps; dumps && succeeded; dumps = dumps->next) {
        struct unwinder unwinder = {.dumps = dumps, .session = session};
        succeeded = backlog_replay(&dumps->backlog, take_entries, &unwinder, error) &&
                    (!session->profile.failed || fail_memory(error));
        if (succeeded)
            warn_of_short_stacks(&unwinder);
        vector_free(&unwinder.stack);
        id_map_free(&unwinder.stopped);
    }
    perf_forget_dumps(session);
    return succeeded;
}

void perf_forget_dumps(struct session *session)
{
    while (session->dumps) {
        struct dumps *first = session->dumps;
        session->dumps = first->next;
        dumps_free(first);
        free(first);
    }
}

#include "symd/resolve/dumps.h"

#include "symd/base/file.h"
#include "symd/source/origin.h"

#include <fcntl.h>
#include <unistd.h>

static const double percent_worth_a_warning = 5;

enum {
    WORTH_A_DESCRIPTOR = 1 << 20,
    FINGERPRINT_SIZE = 128,
};

/* In the backlog. With a dump, that follows, and then its stack unless the file has it. */
struct entry {
    struct pending_sample sample;
    uint32_t is_in_kernel;
    uint32_t has_dump;
    uint64_t fingerprint;
};

/* Enough of a stack to notice that its file was overwritten. */
static uint64_t fingerprint_of(struct bytes stack)
{
    return hash_bytes(stack.data, min_u64(stack.size, FINGERPRINT_SIZE));
}

static bool is_in_file(const struct dumps *dumps, const struct stack_dump *dump)
{
    return dumps->has_file && dump->position;
}

void dumps_leave_in_file(struct dumps *dumps, int descriptor, uint64_t size)
{
    dumps->file = size >= WORTH_A_DESCRIPTOR ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    dumps->has_file = dumps->file >= 0;
}

void dumps_add(struct dumps *dumps, struct pending_sample sample, bool is_in_kernel,
               const struct stack_dump *dump)
{
    struct entry entry = {sample, is_in_kernel, dump != NULL,
                          dump ? fingerprint_of(dump->stack) : 0};
    text_append(&dumps->backlog.block, &entry, sizeof entry);
    if (dump) {
        space_share(dump->space); /* for as long as the pool lasts */
        text_append(&dumps->backlog.block, dump, sizeof *dump);
        if (!is_in_file(dumps, dump))
            text_append(&dumps->backlog.block, dump->stack.data, dump->stack.size);
    }
    backlog_end_entry(&dumps->backlog);
    dumps->count++;
}

void dumps_free(struct dumps *dumps)
{
    backlog_free(&dumps->backlog);
    if (dumps->has_file)
        close(dumps->file);
}

struct replay {
    const struct dumps *dumps;
    struct resolver *resolver;
    id_vector stack;
    VECTOR(uint8_t) from_file;
    bool has_file_changed;
    uint64_t done;
    uint64_t foreign;   /* samples of a machine that we cannot unwind */
    uint64_t past_copy; /* stacks that were deeper than their dump */
    uint64_t on_other_stack;
    uint64_t dump_size;    /* the largest */
    struct id_map stopped; /* by module: how many stacks it could not take further */
};

static bool read_dump(const struct thread_memory *memory, uint64_t address, uint64_t *value)
{
    const struct stack_dump *dump = memory->context;
    struct cursor cursor = cursor_at(dump->stack, address - memory->stack_top, HOST_IS_BIG_ENDIAN);
    *value = cursor_u64(&cursor);
    return !cursor.overrun;
}

static void unwind(struct replay *replay, const struct stack_dump *dump)
{
    const struct architecture *architecture = dump->architecture;
    const struct registers *registers = &dump->registers;
    replay->foreign += !architecture;
    if (!architecture || !registers->address ||
        !(registers->known >> architecture->stack_pointer & 1))
        return;
    replay->dump_size = max_u64(replay->dump_size, dump->stack.size);
    struct stopped_thread thread = {
        .architecture = architecture,
        .registers = *registers,
        .memory = {read_dump, dump, registers->values[architecture->stack_pointer]},
        .space = dump->space,
    };
    struct stack_end end = unwind_thread(replay->resolver, &thread, &replay->stack);
    if (end.has_changed_stacks && end.why != STEP_OUTERMOST) {
        replay->on_other_stack++;
    } else if (end.why == STEP_PAST_COPY) {
        replay->past_copy++;
    } else if (end.why != STEP_OUTERMOST && end.module != PROFILE_UNKNOWN) {
        uint32_t *count = id_map_slot(&replay->stopped, end.module);
        replay->resolver->profile->failed |= !count;
        if (count)
            *count = *count == NO_ID ? 1 : *count + 1;
    }
}

static struct bytes read_again(struct replay *replay, const struct stack_dump *dump,
                               uint64_t fingerprint)
{
    if (!vector_reserve(&replay->from_file, dump->stack.size)) {
        replay->resolver->profile->failed = true;
        return (struct bytes){0};
    }
    struct bytes stack = {replay->from_file.items, dump->stack.size};
    replay->has_file_changed |= pread(replay->dumps->file, replay->from_file.items, stack.size,
                                      (off_t)dump->position) != (ptrdiff_t)stack.size ||
                                fingerprint_of(stack) != fingerprint;
    return replay->has_file_changed ? (struct bytes){0} : stack;
}

static void take_entries(void *context, struct cursor entries)
{
    struct replay *replay = context;
    struct profile *profile = replay->resolver->profile;
    while (cursor_left(&entries) && !profile->failed) {
        struct entry entry;
        cursor_copy(&entries, &entry, sizeof entry);
        replay->stack.count = 0;
        if (entry.is_in_kernel) {
            struct id_list kernel = profile_stack(profile, entry.sample.stack);
            for (uint32_t i = 0; i < kernel.count; i++)
                profile->failed |= !vector_push(&replay->stack, kernel.ids[i]);
        }
        if (entry.has_dump) {
            struct stack_dump dump;
            cursor_copy(&entries, &dump, sizeof dump);
            dump.stack = is_in_file(replay->dumps, &dump)
                             ? read_again(replay, &dump, entry.fingerprint)
                             : cursor_bytes(&entries, dump.stack.size);
            unwind(replay, &dump);
        }
        if (replay->stack.count)
            entry.sample.stack = profile_add_stack(profile, id_list_of(&replay->stack));
        profile_finish_sample(profile, entry.sample);
        replay->done++;
    }
    char stage[64];
    snprintf(stage, sizeof stage, "unwinding, %.0f%%",
             100.0 * (double)replay->done / (double)replay->dumps->count);
    replay->resolver->options.progress(stage, 0, 0);
}

/* 0 if it is too small to mention. */
static double notable_share(const struct replay *replay, uint64_t count)
{
    double percent = 100.0 * (double)count / (double)replay->dumps->count;
    return percent >= percent_worth_a_warning ? percent : 0;
}

static const char *why_stacks_end_in(const struct image *image)
{
    if (image->identity.kind == IMAGE_JIT)
        return "generated code without frame pointers; ask its runtime to keep them";
    if (!image->table)
        return "whose unwind tables were not found; add the program or library itself, as it was "
               "recorded, to the inputs";
    return "whose unwind tables do not cover that code; if a compiler wrote it, build it with "
           "-fasynchronous-unwind-tables or -C force-unwind-tables=yes, and otherwise record with "
           "-g";
}

static const char *name_of_recording(const struct replay *replay)
{
    const struct profile *profile = replay->resolver->profile;
    return profile_string(profile, profile->recordings.items[replay->dumps->recording].name);
}

static void warn_of_short_stacks(const struct replay *replay)
{
    const uint64_t largest_in_practice = 60000;
    const struct resolver *resolver = replay->resolver;
    const struct profile *profile = resolver->profile;
    const char *name = name_of_recording(replay);
    if (replay->foreign)
        resolver_warn(resolver,
                      "%s: stack dumps are unwound only for 64-bit x86 and Arm programs, so "
                      "callers are missing; build with frame pointers and record with -g",
                      name);
    double share = notable_share(replay, replay->on_other_stack);
    if (share > 0)
        resolver_warn(
            resolver,
            "%s: %.1f%% of stacks end at a signal handler on an alternate stack, which no "
            "dump reaches past; build with frame pointers and record with -g",
            name, share);
    share = notable_share(replay, replay->past_copy);
    char larger[64];
    snprintf(larger, sizeof larger, "record with --call-graph dwarf,%u",
             (unsigned)min_u64(max_u64(4 * replay->dump_size, 8192), LARGEST_STACK_DUMP));
    if (share > 0)
        resolver_warn(resolver,
                      "%s: %.1f%% of stacks are deeper than their dump, and lack outer callers; %s",
                      name, share,
                      replay->dump_size < largest_in_practice
                          ? larger
                          : "build with frame pointers and record with -g");
    for (uint32_t module = 1; module < profile->modules.count; module++) {
        uint32_t count = id_map_find(&replay->stopped, module);
        const struct image *image = image_of_module(&resolver->images, module);
        share = count == NO_ID ? 0 : notable_share(replay, count);
        /* A process begins in the loader, whose entry point has no table to say so. */
        if (share > 0 && !origin_is_loader(image->path))
            resolver_warn(resolver, "%s: %.1f%% of stacks end early in %s, %s", name, share,
                          path_base_name(image->path), why_stacks_end_in(image));
    }
}

bool dumps_unwind(struct dumps *dumps, struct resolver *resolver, struct symd_error *error)
{
    struct replay replay = {.dumps = dumps, .resolver = resolver};
    bool succeeded = backlog_replay(&dumps->backlog, take_entries, &replay, error) &&
                     (!resolver->profile->failed || fail_memory(error));
    if (succeeded && replay.has_file_changed)
        succeeded = fail(error, SYMD_ERROR_IO, "%s: changed while it was being read; try again",
                         name_of_recording(&replay));
    if (succeeded)
        warn_of_short_stacks(&replay);
    vector_free(&replay.stack);
    vector_free(&replay.from_file);
    id_map_free(&replay.stopped);
    return succeeded;
}

#include "symd/resolve/dumps.h"

#include "symd/base/file.h"
#include "symd/base/memory.h"
#include "symd/base/parallel.h"
#include "symd/core/symbolizer.h"
#include "symd/profile/shares.h"
#include "symd/source/origin.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

static const double percent_worth_a_warning = 5;

enum {
    WORTH_A_DESCRIPTOR = 1 << 20,
    PORTION_SIZE = 128 << 10,    /* of stacks: they are still in the cache when they are unwound */
    READING_THREADS = 2,         /* more would only wait for the one that unwinds */
    LARGEST_IN_PRACTICE = 60000, /* of dumps, which share 64 KiB with the rest of their sample */
};

/* In the backlog. With a dump, that follows, and then its stack unless the file has it. */
struct entry {
    struct pending_sample sample;
    uint16_t is_in_kernel;
    uint16_t has_dump;
    uint32_t size_in_file; /* of the stack, which is part of a record, and so has 16 bits */
    uint64_t fingerprint;
};

static uint64_t fingerprint_of(struct bytes stack)
{
    return hash_bytes(stack.data, min_u64(stack.size, DUMP_FINGERPRINT_SIZE));
}

void dumps_leave_in_file(struct dumps *dumps, int descriptor, uint64_t size)
{
    dumps->file = size >= WORTH_A_DESCRIPTOR ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    dumps->has_file = dumps->file >= 0;
}

void dumps_add(struct dumps *dumps, struct pending_sample sample, bool is_in_kernel,
               const struct stack_dump *dump)
{
    bool is_in_file = dump && dumps->has_file && dump->position;
    struct entry entry = {sample, is_in_kernel, dump != NULL, is_in_file ? (uint16_t)dump->size : 0,
                          dump ? fingerprint_of(dump->stack) : 0};
    text_append(&dumps->backlog.block, &entry, sizeof entry);
    if (dump) {
        space_share(dump->space); /* for as long as the pool lasts */
        text_append(&dumps->backlog.block, dump, sizeof *dump);
        if (!is_in_file)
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
    struct step_memo *memo;
    VECTOR(struct cursor) portions;               /* of the entries */
    uint8_t (*stacks)[PORTION_SIZE + UINT16_MAX]; /* by slot: a portion's, from the file */
    atomic_bool has_file_changed;
    uint64_t done;
    uint64_t foreign;   /* samples of a machine that we cannot unwind */
    uint64_t past_copy; /* stacks that were deeper than their dump could hold */
    uint64_t past_hole; /* stacks whose dump ended at a page that was not in memory */
    uint64_t on_other_stack;
    uint64_t dump_size;    /* the largest */
    struct id_map stopped; /* by module: how many stacks it could not take further */
};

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
        .memory = {registers->values[architecture->stack_pointer], .stack = dump->stack},
        .space = dump->space,
        .memo = replay->memo,
    };
    struct stack_end end = unwind_thread(replay->resolver, &thread, &replay->stack);
    if (end.has_changed_stacks && end.why != STEP_OUTERMOST) {
        replay->on_other_stack++;
    } else if (end.why == STEP_PAST_COPY) {
        bool is_full = dump->stack.size >= min_u64(dump->room, LARGEST_IN_PRACTICE);
        replay->past_copy += is_full;
        replay->past_hole += !is_full;
    } else if (end.why != STEP_OUTERMOST && end.module != PROFILE_UNKNOWN) {
        uint32_t *count = id_map_slot(&replay->stopped, end.module);
        replay->resolver->profile->failed |= !count;
        if (count)
            *count = *count == NO_ID ? 1 : *count + 1;
    }
}

/* Takes an entry, with its stack unless the file has that. */
static struct entry take_entry(struct cursor *entries, struct stack_dump *dump)
{
    struct entry entry;
    cursor_copy(entries, &entry, sizeof entry);
    if (!entry.has_dump)
        return entry;
    cursor_copy(entries, dump, sizeof *dump);
    if (!entry.size_in_file)
        dump->stack = cursor_bytes(entries, dump->stack.size);
    return entry;
}

static void read_portion(void *context, size_t index, unsigned slot)
{
    struct replay *replay = context;
    uint8_t *stack = replay->stacks[slot];
    for (struct cursor entries = replay->portions.items[index]; cursor_left(&entries);) {
        struct stack_dump dump = {0};
        struct entry entry = take_entry(&entries, &dump);
        size_t size = entry.size_in_file;
        if (size &&
            (pread(replay->dumps->file, stack, size, (off_t)dump.position) != (ptrdiff_t)size ||
             fingerprint_of((struct bytes){stack, size}) != entry.fingerprint))
            replay->has_file_changed = true;
        stack += size;
    }
}

static void unwind_portion(void *context, size_t index, unsigned slot)
{
    struct replay *replay = context;
    struct profile *profile = replay->resolver->profile;
    const uint8_t *stack = replay->stacks[slot];
    struct cursor entries = replay->portions.items[index];
    while (cursor_left(&entries) && !profile->failed && !replay->has_file_changed) {
        struct stack_dump dump;
        struct entry entry = take_entry(&entries, &dump);
        replay->stack.count = 0;
        if (entry.is_in_kernel) {
            struct id_list kernel = profile_stack(profile, entry.sample.stack);
            for (uint32_t i = 0; i < kernel.count; i++)
                profile->failed |= !vector_push(&replay->stack, kernel.ids[i]);
        }
        if (entry.size_in_file)
            dump.stack = (struct bytes){stack, entry.size_in_file};
        stack += entry.size_in_file;
        if (entry.has_dump)
            unwind(replay, &dump);
        if (replay->stack.count)
            entry.sample.stack = profile_add_stack(profile, id_list_of(&replay->stack));
        profile_finish_sample(profile, entry.sample);
        replay->done++;
    }
}

/* One thread reads stacks from the file while another unwinds those before them. */
static void take_entries(void *context, struct cursor entries)
{
    struct replay *replay = context;
    struct profile *profile = replay->resolver->profile;
    replay->portions.count = 0;
    while (cursor_left(&entries) && !profile->failed) {
        struct cursor portion = entries;
        for (size_t size = 0; cursor_left(&entries) && size < PORTION_SIZE;)
            size += take_entry(&entries, &(struct stack_dump){0}).size_in_file;
        portion.end = entries.at;
        profile->failed |= !vector_push(&replay->portions, portion);
    }
    unsigned threads = resolver_threads_at_hand(replay->resolver);
    parallel_in_order((unsigned)min_u64(threads, READING_THREADS), replay->portions.count,
                      read_portion, unwind_portion, replay);
    char stage[64];
    snprintf(stage, sizeof stage, "unwinding, %.0f%%",
             percent_of(replay->done, replay->dumps->count));
    replay->resolver->options.progress(stage, 0, 0);
}

/* 0 if it is too small to mention. */
static double notable_share(const struct replay *replay, uint64_t count)
{
    uint64_t all = replay->dumps->count;
    return are_many_broken(count, all, percent_worth_a_warning) ? percent_of(count, all) : 0;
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
    share = notable_share(replay, replay->past_hole);
    if (share > 0)
        resolver_warn(resolver,
                      "%s: %.1f%% of stacks lack outer callers, as the kernel could not copy a "
                      "page that was not in memory; build with frame pointers and record with -g",
                      name, share);
    share = notable_share(replay, replay->past_copy);
    char larger[64];
    snprintf(larger, sizeof larger, "record with --call-graph dwarf,%u",
             (unsigned)min_u64(max_u64(4 * replay->dump_size, 8192), LARGEST_STACK_DUMP));
    if (share > 0)
        resolver_warn(resolver,
                      "%s: %.1f%% of stacks are deeper than their dump, and lack outer callers; %s",
                      name, share,
                      replay->dump_size < LARGEST_IN_PRACTICE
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
    replay.memo = calloc(1, sizeof *replay.memo);
    replay.stacks = allocate_large((size_t)2 * READING_THREADS * sizeof *replay.stacks);
    bool succeeded = ((replay.memo && replay.stacks) || fail_memory(error)) &&
                     backlog_replay(&dumps->backlog, take_entries, &replay, error) &&
                     (!resolver->profile->failed || fail_memory(error));
    if (succeeded && replay.has_file_changed)
        succeeded = fail(error, SYMD_ERROR_IO, "%s: changed while it was being read; try again",
                         name_of_recording(&replay));
    if (succeeded)
        warn_of_short_stacks(&replay);
    vector_free(&replay.stack);
    vector_free(&replay.portions);
    free(replay.stacks);
    free(replay.memo);
    id_map_free(&replay.stopped);
    return succeeded;
}

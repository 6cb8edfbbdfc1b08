#include "symd/formats/heap/reader.h"

#include "symd/base/file.h"
#include "symd/base/library.h"
#include "symd/formats/common/sums.h"
#include "symd/formats/heap/dump.h"

#include <gnu/lib-names.h>
#include <math.h>
#include <sys/sysmacros.h>

/* One event, and how much of a unit its rounding owes. */
struct measure {
    uint32_t event;
    double owed;
};

struct reader {
    struct load *load;
    struct dump dump;
    struct space *space;
    const char *program; /* its name stands for threads that have none */
    struct id_map named; /* by address: the locations that the dump itself names */
    id_vector stack;
    struct measure bytes[DUMP_COLUMNS];
    struct measure objects[DUMP_COLUMNS];
    struct {
        LIBRARY_FIELD(expm1)
    } math;
};

static void reader_free(struct reader *reader)
{
    dump_free(&reader->dump);
    space_release(&reader->load->images->spaces, &reader->space);
    id_map_free(&reader->named);
    vector_free(&reader->stack);
}

static void map_code(struct reader *reader)
{
    struct load *load = reader->load;
    vector_each(entry, &reader->dump.maps.entries) {
        enum image_kind kind = image_kind_of_path(entry->path);
        if (!entry->is_executable || kind == IMAGE_NONE)
            continue;
        if (!reader->program && kind == IMAGE_FILE && !strstr(path_base_name(entry->path), ".so"))
            reader->program = path_base_name(entry->path);
        struct identity identity = {.device = makedev(entry->device_major, entry->device_minor),
                                    .inode = entry->inode};
        identity_name(&identity, load->profile, kind, entry->path, NULL);
        struct profile_mapping where = {entry->start, entry->end, .offset = entry->offset};
        images_map(load->images, &reader->space, identity, where, entry->start - entry->offset);
    }
}

/* `names` has the outermost first. "operator--" is no separator. */
static void add_named_frames(struct profile *profile, uint32_t location, const char *names)
{
    AUTO_FREE char *copy = strdup(names);
    profile->failed |= !copy;
    for (size_t at = copy ? strlen(copy) : 0; at-- > 0;) {
        bool is_inlined = at > 2 && starts_with(copy + at - 2, "--") &&
                          !(at >= 10 && starts_with(copy + at - 10, "operator"));
        if (at && !is_inlined)
            continue;
        struct profile_frame frame = {.name = profile_add_string(profile, copy + at),
                                      .flags = is_inlined ? FRAME_INLINED : 0};
        profile_add_frame(profile, location, frame);
        if (is_inlined)
            copy[at -= 2] = '\0';
    }
}

/* jeprof lists the first address of a stack as it is, and the others less one. */
static uint32_t locate(struct reader *reader, uint64_t address, bool is_first)
{
    struct load *load = reader->load;
    uint64_t listed = address - !is_first;
    const char *names = dump_name(&reader->dump.symbols, listed);
    uint32_t *location = names ? id_map_slot(&reader->named, listed + 1) : NULL;
    if (!location)
        return images_locate(load->images, reader->space, address,
                             reader->dump.is_heap || !is_first);
    if (*location == NO_ID) {
        const struct mapping *mapping = space_find(reader->space, listed);
        *location = images_add_named_location(load->images, mapping ? mapping->image : NO_ID,
                                              mapping ? listed - mapping->base : 0);
        add_named_frames(load->profile, *location, names);
    }
    return *location;
}

static uint32_t add_stack(struct reader *reader, const struct dump_stack *stack)
{
    reader->stack.count = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        uint64_t address = reader->dump.addresses.items[stack->first_address + i];
        /* Some unwinders end a stack with 0. */
        if (address && !vector_push(&reader->stack, locate(reader, address, i == 0)))
            reader->load->profile->failed = true;
    }
    return sums_add_stack(reader->load, &reader->stack);
}

static uint32_t add_thread(struct reader *reader, const struct dump_share *share)
{
    struct profile *profile = reader->load->profile;
    const char *name = share ? dump_name(&reader->dump.threads, share->thread) : NULL;
    struct profile_thread thread = {
        .tid = share ? (int32_t)share->thread : 0,
        .name = profile_add_string(profile, name ?: reader->program ?: "process"),
    };
    return profile_add_thread(profile, thread);
}

/*
 * An allocation of S bytes is sampled with the chance 1 - exp(-S / interval). A dump has only the
 * sums for each stack, so their mean stands for S, as in jeprof.
 */
static double scale_of(const struct reader *reader, struct dump_counts counts)
{
    if (!reader->dump.interval || !counts.objects || !counts.bytes)
        return 1;
    double mean = (double)counts.bytes / (double)counts.objects;
    return -1 / reader->math.expm1(-mean / (double)reader->dump.interval);
}

/* What is rounded off one stack goes to the next, so that the total is the exact one. */
static void add_amount(struct reader *reader, struct measure *measure, struct profile_sample sum,
                       double amount)
{
    const double most = 0x1p61;
    if (amount <= 0)
        return;
    double due = amount < most ? amount + measure->owed : most;
    sum.event = measure->event;
    sum.period = (uint64_t)due;
    measure->owed = due - (double)sum.period;
    sums_add(reader->load, sum);
}

static void add_counts(struct reader *reader, const struct dump_stack *stack,
                       const struct dump_counts *counts, struct profile_sample sum)
{
    for (size_t column = 0; column < DUMP_COLUMNS; column++) {
        double scale = scale_of(reader, stack->counts[column]);
        /* One object that was sure to be sampled is as certain as many small ones. */
        sum.count = add_saturating(counts[column].objects,
                                   counts[column].bytes / max_u64(reader->dump.interval, 1));
        add_amount(reader, &reader->bytes[column], sum, scale * (double)counts[column].bytes);
        add_amount(reader, &reader->objects[column], sum, scale * (double)counts[column].objects);
    }
}

/* Takes a thread's counts out of a stack's, unless they are more. */
static bool take_share(struct dump_counts *rest, const struct dump_counts *share)
{
    for (size_t i = 0; i < DUMP_COLUMNS; i++)
        if (share[i].objects > rest[i].objects || share[i].bytes > rest[i].bytes)
            return false;
    for (size_t i = 0; i < DUMP_COLUMNS; i++) {
        rest[i].objects -= share[i].objects;
        rest[i].bytes -= share[i].bytes;
    }
    return true;
}

static void add_heap(struct reader *reader)
{
    struct load *load = reader->load;
    reader->bytes[COLUMN_IN_USE].event = sums_add_event(load, "inuse_space", UNIT_BYTES);
    reader->objects[COLUMN_IN_USE].event = sums_add_event(load, "inuse_objects", UNIT_OBJECTS);
    reader->bytes[COLUMN_ALLOCATED].event = sums_add_event(load, "alloc_space", UNIT_BYTES);
    reader->objects[COLUMN_ALLOCATED].event = sums_add_event(load, "alloc_objects", UNIT_OBJECTS);
    vector_each(stack, &reader->dump.stacks) {
        struct profile_sample sum = {.stack = add_stack(reader, stack)};
        struct dump_stack rest = *stack;
        for (uint32_t i = 0; i < stack->share_count; i++) {
            const struct dump_share *share = &reader->dump.shares.items[stack->first_share + i];
            sum.thread = add_thread(reader, share);
            if (take_share(rest.counts, share->counts))
                add_counts(reader, stack, share->counts, sum);
        }
        sum.thread = add_thread(reader, NULL);
        add_counts(reader, stack, rest.counts, sum);
    }
}

static void add_processor_time(struct reader *reader)
{
    struct load *load = reader->load;
    uint32_t samples = sums_add_event(load, "samples", UNIT_COUNT);
    uint32_t time = sums_add_event(load, "cpu", UNIT_NANOSECONDS);
    uint32_t thread = add_thread(reader, NULL);
    vector_each(stack, &reader->dump.stacks) {
        uint64_t interval = reader->dump.interval;
        uint64_t count = min_u64(stack->counts[COLUMN_IN_USE].objects, UINT64_MAX / interval);
        uint32_t id = add_stack(reader, stack);
        sums_add(load, (struct profile_sample){samples, thread, id, .count = count, count});
        sums_add(load, (struct profile_sample){time, thread, id, .count = count, count * interval});
    }
}

static void warn_of_damage(const struct reader *reader, const char *name)
{
    const struct dump *dump = &reader->dump;
    const struct notifier *notifier = &reader->load->notifier;
    if (dump->bad_lines)
        notify_warning(notifier, "%s:%zu: is damaged, and was passed over with %zu more lines",
                       name, dump->first_bad_line, dump->bad_lines - 1);
    if (dump->stacks.count && !dump->maps.entries.count && !dump->symbols.names.count)
        notify_warning(notifier,
                       "%s: ends without a memory map, so its addresses have no names; it is "
                       "truncated, or its process could not read /proc/self/maps",
                       name);
}

static bool read_dump(struct load *load, const struct input_files *files,
                      struct recording *recording, struct symd_error *error)
{
    static const char *const math[] = {LIBRARY_NAME(expm1) NULL};
    AUTO_WHOLE_INPUT struct whole_input input = {0};
    CLEANUP(reader_free) struct reader reader = {.load = load};
    const struct dump *dump = &reader.dump;
    if (!sums_begin(load, recording, files->name, error) ||
        !whole_input_read(&input, files, DUMP_LARGEST, error) ||
        !dump_parse(&reader.dump, files->name, input.bytes, error) ||
        (dump->is_heap && dump->interval && !library_load(LIBM_SO, math, &reader.math, error)))
        return false;
    map_code(&reader);
    (dump->is_heap ? add_heap : add_processor_time)(&reader);
    warn_of_damage(&reader, files->name);
    recording->samples = dump->stacks.count;
    recording->is_incomplete = dump->is_cut || dump->bad_lines || files->is_cut;
    return !load->profile->failed || fail_memory(error);
}

const struct input_format dump_format = {
    .recognizes = is_dump, .is_stream = is_always_stream, .read = read_dump};

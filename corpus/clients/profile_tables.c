/* Prints all that symd/profile.h tells of a profile, a line for each thing. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <symd/profile.h>

#define OR_NONE(text) ((text) ? (text) : "-")

static bool print_sample(void *context, const struct symd_timed_sample *sample)
{
    (void)context;
    printf("sample\t%u\t%u\t%u\t%u\t%" PRIu64 "\t%" PRIu64 "\n", sample->recording, sample->event,
           sample->thread, sample->stack, sample->time, sample->period);
    return true;
}

static void print_ids(const uint32_t *ids, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        printf("%s%u", i ? " " : "\t", ids[i]);
    putchar('\n');
}

static void print_stacks(const struct symd_stacks *stacks)
{
    const struct symd_stacks_counts *counts = symd_stacks_counts(stacks);
    for (uint32_t id = 0; id < counts->stacks; id++) {
        const struct symd_stack *it = symd_stacks_stack(stacks, id);
        printf("stack");
        print_ids(it->locations, it->location_count);
    }
    for (uint32_t id = 0; id < counts->locations; id++) {
        const struct symd_location *it = symd_stacks_location(stacks, id);
        printf("location\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s",
               (int)it->mapping, it->address, it->address_in_file, it->symbol_offset,
               it->symbol_size, OR_NONE(it->cause));
        print_ids(it->frames, it->frame_count);
    }
    for (uint32_t id = 0; id < counts->frames; id++) {
        const struct symd_source_frame *it = symd_stacks_frame(stacks, id);
        printf("frame\t%u\t%s\t%u\t%u\t%d\t%d\t%d\n", it->function,
               OR_NONE(symd_stacks_file(stacks, it->file)), it->line, it->column, it->origin,
               it->inlined, it->inferred);
    }
    for (uint32_t id = 0; id < counts->functions; id++) {
        const struct symd_source_function *it = symd_stacks_function(stacks, id);
        printf("function\t%s\t%u\t%d\n", it->name, it->declaration_line, it->is_resolved);
    }
    for (uint32_t id = 0; id < counts->mappings; id++) {
        const struct symd_mapping *it = symd_stacks_mapping(stacks, id);
        printf("mapping\t%s\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", it->path, it->pid,
               it->start, it->end, it->offset);
    }
}

static void print_profile(const struct symd_profile *profile)
{
    const struct symd_profile_info *info = symd_profile_info(profile);
    for (uint32_t id = 0; id < info->recording_count; id++) {
        const struct symd_recording *it = symd_profile_recording(profile, id);
        printf("recording\t%" PRId64 "\t%d\t%" PRIu64 "\t%" PRIu64 "\n", it->clock_to_wall,
               it->wall_clock_is_exact, it->samples, it->lost_samples);
    }
    for (uint32_t id = 0; id < info->event_count; id++) {
        const struct symd_event *it = symd_profile_event(profile, id);
        printf("event\t%s\t%s\t%" PRIu64 "\n", it->name, it->unit, it->samples);
    }
    for (uint32_t id = 0; id < info->thread_count; id++) {
        const struct symd_thread *it = symd_profile_thread(profile, id);
        printf("thread\t%s\t%d\n", it->command, it->tid);
    }
    for (uint32_t id = 0; id < info->lifetime_count; id++) {
        const struct symd_lifetime *it = symd_profile_lifetime(profile, id);
        printf("lifetime\t%d\t%d\t%" PRIu64 "\t%" PRIu64 "\t%s\n", it->tid, it->parent_pid,
               it->start, it->end, OR_NONE(it->command_line));
    }
    print_stacks(symd_profile_stacks(profile));
}

/* [tid=N | from=N | no-inferred | short | long]... INPUT... */
int main(int argc, char **argv)
{
    struct {
        struct symd_profile_options known;
        uint64_t from_the_future;
    } all = {{.size = sizeof all, .trust_paths = true, .times_are_relative = true}, 0};
    struct symd_profile_options *options = &all.known;
    int32_t tid;
    int first = 1;
    for (; first < argc && argv[first][0] != '/'; first++) {
        if (strncmp(argv[first], "tid=", 4) == 0) {
            tid = atoi(argv[first] + 4);
            options->tids = &tid;
            options->tid_count = 1;
        }
        if (strncmp(argv[first], "from=", 5) == 0)
            options->from = strtoull(argv[first] + 5, NULL, 10);
        if (strcmp(argv[first], "wall") == 0)
            options->waits = SYMD_WAITS_AND_RUNNING;
        if (strcmp(argv[first], "short") == 0)
            options->size = sizeof(size_t);
        options->no_inferred_frames |= strcmp(argv[first], "no-inferred") == 0;
        all.from_the_future |= strcmp(argv[first], "long") == 0;
    }
    struct symd_error error;
    struct symd_symbolizer *symbolizer = symd_symbolizer_new(NULL, &error);
    struct symd_profile *profile = symd_profile_open(symbolizer, (const char *const *)argv + first,
                                                     (size_t)(argc - first), options, &error);
    symd_symbolizer_free(symbolizer);
    bool ok = profile && symd_profile_each_sample(profile, print_sample, NULL, &error);
    if (ok)
        print_profile(profile);
    else
        fprintf(stderr, "%s\n", error.message);
    symd_profile_close(profile);
    return !ok;
}

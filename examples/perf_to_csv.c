/*
 * A whole converter: one CSV row for each frame of each sample in a perf.data.
 *
 *     cc perf_to_csv.c $(pkg-config --cflags --libs symd) -o perf_to_csv
 *     ./perf_to_csv perf.data > frames.csv
 */
#include <inttypes.h>
#include <stdio.h>
#include <symd/perf.h>

static void print_field(const char *text)
{
    fputs(",\"", stdout);
    for (; text && *text; text++)
        printf(*text == '"' ? "\"%c" : "%c", *text);
    putchar('"');
}

static bool print_sample(void *context, const struct symd_sample *sample)
{
    (void)context;
    for (size_t depth = 0; depth < sample->frame_count; depth++) {
        const struct symd_stack_frame *frame = symd_sample_frame(sample, depth);
        printf("%" PRIu64 ",%" PRId32 ",%zu", sample->time, sample->tid, depth);
        print_field(frame->function);
        print_field(frame->file);
        printf(",%" PRIu32 ",%d\n", frame->line, frame->inlined);
    }
    return !ferror(stdout);
}

static void print_notice(void *context, enum symd_notice kind, const char *message)
{
    (void)context;
    if (kind != SYMD_NOTICE_SEARCH)
        fprintf(stderr, "warning: %s\n", message);
}

int main(int argc, char **argv)
{
    struct symd_error error;
    struct symd_options options = {.size = sizeof options, .notify = print_notice};
    struct symd_symbolizer *symbolizer = symd_symbolizer_new(&options, &error);
    puts("time,tid,depth,function,file,line,inlined");
    bool ok = symbolizer && symd_perf_walk(symbolizer, (const char *const *)argv + 1,
                                           (size_t)argc - 1, NULL, print_sample, NULL, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    symd_symbolizer_free(symbolizer);
    return ok && fflush(stdout) == 0 && !ferror(stdout) ? 0 : 1;
}

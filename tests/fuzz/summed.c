/* An input is a heap dump or a pprof file. It is shown by type, and a pprof file is filled in. */
#include "tests/fuzz/fuzz.h"

#include "symd/formats/heap/dump.h"
#include "symd/formats/pprof/fill.h"
#include "symd/output/writer.h"
#include "symd/profile/events.h"
#include "symd/session/inputs.h"
#include "symd/view/scene.h"

static struct symd_symbolizer *symbolizer;

static void show(const struct profile *profile, enum renaming renaming)
{
    profile_writer *const writers[] = {write_report, write_pprof, write_flame_graph};
    struct view view = {.grouping = GROUP_TYPE,
                        .is_grouped = true,
                        .renaming = renaming,
                        .weigh_by_period = true,
                        .rows = 10};
    AUTO_SCENE struct scene scene = {0};
    struct symd_error error;
    REQUIRE(scene_make(&scene, profile, &view, &(struct notifier){0}, &error));
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        struct sink sink = {.descriptor = -1};
        REQUIRE(writers[i](&scene.derived.profile, &scene.view, &sink));
        text_free(&sink.text);
    }
}

static void report(struct bytes input)
{
    fuzz_write_file("input", input.data, input.size);
    struct session_options options = {.resolver = {.symbolizer = symbolizer}};
    struct symd_error error;
    CLEANUP(session_free) struct session session = {0};
    if (session_init(&session, &options, &error) &&
        session_read_inputs(&session, (const char *[]){"input"}, 1, &error) &&
        profile_select_events(&session.profile, NULL, &error) && session_resolve(&session, &error))
        show(&session.profile, input.size % 2 ? RENAMING_READABLE : RENAMING_INSTANCES);
    else
        REQUIRE(error.status != SYMD_ERROR_MEMORY);
}

static struct symd_module *open_module(void *context, const struct pprof_mapping *mapping,
                                       struct symd_error *error)
{
    (void)context;
    if (mapping->build_id.size)
        return symd_module_open_build_id(symbolizer, build_id_format(&mapping->build_id).hex,
                                         error);
    error_set(error, SYMD_ERROR_NOT_FOUND, "it has no build-id");
    return NULL;
}

static void close_module(void *context, struct symd_module *module)
{
    (void)context;
    symd_module_close(module);
}

/* What is written must be sound, and have the same locations. */
static void fill(struct bytes input)
{
    struct pprof_fill_options options = {open_module, close_module, .leaves_uncompressed = true};
    struct sink sink = {.descriptor = -1};
    struct symd_error error;
    CLEANUP(pprof_free) struct pprof before = {0}, after = {0};
    if (pprof_fill("input", input, &options, &sink, &error)) {
        struct bytes output = {(const uint8_t *)sink.text.data, sink.text.length};
        REQUIRE(pprof_parse(&before, "input", input, &error));
        REQUIRE(pprof_parse(&after, "output", output, &error));
        REQUIRE(after.locations.count == before.locations.count);
    }
    text_free(&sink.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size}, start = {data, min_u64(size, 512)};
    if (!symbolizer)
        symbolizer = fuzz_symbolizer(false);
    /* Anything else would go to libarchive. */
    if (is_dump(start) || is_pprof(start))
        report(input);
    fill(input);
    return 0;
}

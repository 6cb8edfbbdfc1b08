/* An input is a recording. It is read, unwound, resolved, and written in every format. */
#include "tests/fuzz/fuzz.h"

#include "symd/output/writer.h"
#include "symd/profile/events.h"
#include "symd/session/coverage.h"
#include "symd/session/inputs.h"

static struct symd_symbolizer *symbolizer;

static void read_warning(void *context, enum symd_notice kind, const char *message)
{
    (void)context, (void)kind;
    REQUIRE(strlen(message) > 0);
}

static void write_all_formats(const struct session *session, bool weigh_by_period)
{
    const size_t timeless = 4; /* the others need the timeline */
    profile_writer *const writers[] = {write_report,      write_folded, write_pprof,
                                       write_flame_graph, write_script, write_timeline,
                                       write_firefox};
    struct view view = {.weigh_by_period = weigh_by_period, .columns = 80, .rows = 10};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        struct sink sink = {.descriptor = -1};
        if (i < timeless || session->options.wants_timeline)
            REQUIRE(writers[i](&session->profile, &view, &sink));
        text_free(&sink.text);
    }
    AUTO_TEXT struct text stats = {0};
    REQUIRE(session_write_stats(session, &stats) && session_warn_of_causes(session));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Anything else would go to libarchive. */
    if (size < 16 || (memcmp(data, "PERFILE2", 8) != 0 && memcmp(data, "2ELIFREP", 8) != 0))
        return 0;
    if (!symbolizer)
        symbolizer = fuzz_symbolizer(false);
    fuzz_write_file("input", data, size);
    /* Of any other recording, the modes that need waits would only give an error. */
    bool may_wait = memmem(data, size, "switch", 6) || memmem(data, size, "offcpu", 6);
    enum wait_mode waits = may_wait ? (enum wait_mode)(size / 8 % 4) : WAITS_IGNORED;
    struct session_options options = {
        .resolver = {symbolizer, .notifier = {read_warning, NULL}},
        .waits = waits,
        .wants_timeline = size % 2 || waits,
    };
    struct symd_error error;
    CLEANUP(session_free) struct session session = {0};
    if (session_init(&session, &options, &error) &&
        session_read_inputs(&session, (const char *[]){"input", "perf-1.map"}, 2, &error) &&
        profile_select_events(&session.profile, NULL, &error) && session_resolve(&session, &error))
        write_all_formats(&session, size % 3);
    else
        REQUIRE(error.status != SYMD_ERROR_MEMORY);
    return 0;
}

/* An input is a jitdump. It is parsed, and then serves a recording with its clock or without. */
#include "tests/fuzz/fuzz.h"

#include "symd/profile/events.h"
#include "symd/session/coverage.h"
#include "symd/session/inputs.h"

static struct symd_symbolizer *symbolizer;

static void check_functions(const uint8_t *data, size_t size)
{
    CLEANUP(jitdump_free) struct jitdump dump = {0};
    text_append(&dump.contents, data, size);
    REQUIRE(jitdump_parse(&dump));
    vector_each(function, &dump.functions) {
        REQUIRE(jitdump_function_at(&dump, function->offset + function->size - 1) == function);
        REQUIRE(strlen(function->name) + strlen(jitdump_line(&dump, function, 4).file ?: "") <
                size);
    }
    vector_each(load, &dump.loads)
        REQUIRE(load->function < dump.functions.count &&
                (load == dump.loads.items || load[-1].time <= load->time));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!starts_like_jitdump((struct bytes){data, size}))
        return 0;
    check_functions(data, size);
    if (!symbolizer)
        symbolizer = fuzz_symbolizer(false);
    fuzz_write_file("input", data, size);
    const char *inputs[] = {size % 2 ? "timed.data" : "untimed.data", "input"};
    struct symd_error error;
    CLEANUP(session_free) struct session session = {0};
    /* Reading may fail, as a changed dump can look like an archive. */
    if (session_init(&session, &(struct session_options){.resolver.symbolizer = symbolizer},
                     &error) &&
        session_read_inputs(&session, inputs, COUNT_OF(inputs), &error))
        REQUIRE(profile_select_events(&session.profile, NULL, &error) &&
                session_resolve(&session, &error) && session_warn_of_causes(&session));
    else
        REQUIRE(error.status != SYMD_ERROR_MEMORY);
    return 0;
}

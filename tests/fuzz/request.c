/*
 * An input is a request, for the handler and for Mozilla's API, or a debuginfod route. As over
 * HTTP, a module can be named only by its build-id. Every reply must be one line of valid JSON.
 */
#include "tests/fuzz/fuzz.h"

#include "symd/serve/debuginfod.h"
#include "symd/serve/handler.h"
#include "symd/serve/mozilla.h"

#include <unistd.h>

static struct service service;

static void check_reply(struct text *reply)
{
    REQUIRE(memchr(reply->data, '\n', reply->length) == reply->data + reply->length - 1);
    json_error_t problem;
    AUTO_DOCUMENT json_t *document =
        jansson.json_loadb(reply->data, reply->length, JSON_DECODE_INT_AS_REAL, &problem);
    REQUIRE(document);
    reply->length = 0;
}

static void ask_for_file(const char *text, size_t size)
{
    AUTO_FREE char *route = strndup(text, size);
    struct download download;
    struct symd_error error;
    if (debuginfod_open(&service, route, &download, &error))
        close(download.descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct symd_error error;
    if (!service.modules.symbolizer) {
        service.modules.symbolizer = fuzz_symbolizer(false);
        service.modules.max_memory = 1 << 30;
        REQUIRE(jansson_load(&error));
    }
    const char *text = (const char *)data;
    AUTO_TEXT struct text reply = {0};
    CLEANUP(handler_free) struct handler handler = {.service = &service};
    handler_begin(&handler, text, size);
    while (handler_continue(&handler, &reply))
        handler_rest(&handler);
    check_reply(&reply);

    if (!mozilla_symbolicate(&service, text, size, &reply, &error)) {
        reply.length = 0;
        write_refusal(&reply, &error);
    }
    check_reply(&reply);
    ask_for_file(text, size);
    return 0;
}

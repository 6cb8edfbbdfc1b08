/*
 * An input is a request, for the handler and for Mozilla's API, a debuginfod route, a header, a
 * file of tokens or a bundle of sources. As over
 * HTTP, a module can be named only by its build-id. Every reply must be one line of valid JSON.
 */
#include "tests/fuzz/fuzz.h"

#include "symd/archive/coding.h"
#include "symd/publish/sources.h"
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
    if (debuginfod_open(&service, route, route, &download, &error))
        close(download.descriptor);
    REQUIRE(coding_accepted(route) != CODING_UNKNOWN && coding_named(route) <= CODING_UNKNOWN);
}

static void read_as_files(struct bytes input)
{
    struct symd_error error;
    AUTO_VECTOR token_list tokens = {0};
    if (tokens_parse("tokens", input, &tokens, &error))
        vector_each(token, &tokens)
            REQUIRE(*token->secret && token->scopes);
    struct bytes found;
    sources_build_id(input);
    if (sources_find(input, "/src/../a.c", &found))
        REQUIRE(found.data > input.data && found.data + found.size <= input.data + input.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct symd_error error;
    if (!service.modules.symbolizer) {
        service_init(&service, fuzz_symbolizer(false));
        service.indexer.is_stopping = true;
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

    struct mozilla *mozilla = mozilla_begin(&service, text, size, &error);
    if (!mozilla)
        write_refusal(&service, &reply, &error);
    while (mozilla && mozilla_continue(mozilla, &reply, &error))
        continue;
    mozilla_free(mozilla);
    check_reply(&reply);
    ask_for_file(text, size);
    read_as_files((struct bytes){data, size});
    return 0;
}

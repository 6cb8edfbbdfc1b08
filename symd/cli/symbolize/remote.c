#include "symd/cli/symbolize/remote.h"

#include "symd/archive/coding.h"
#include "symd/cli/common/console.h"
#include "symd/protocol/client.h"

#include <inttypes.h>

static bool write_route(const struct symbolize_job *job, struct text *route,
                        struct symd_error *error)
{
    text_format(route, SYMBOLIZE_ROUTE "?names=%s", names_word(job->options.names));
    if (job->options.writes_json)
        text_string(route, "&format=json");
    if (job->options.has_base)
        text_format(route, "&base=%" PRIx64, job->options.base);
    vector_each(name, &job->programs) {
        struct build_id id = names_build_id(*name) ? build_id_parse(*name) : (struct build_id){0};
        if (!id.size && !read_build_id_for_server(*name, &id, error))
            return false;
        text_string(route, name == job->programs.items ? "&build_id=" : ",");
        text_string(route, build_id_format(&id).hex);
    }
    return text_terminated(route) != NULL;
}

static struct text *compress_input(struct compressor *compressor, const char *name, int descriptor,
                                   struct symd_error *error)
{
    AUTO_TEXT struct text block = {0};
    for (;;) {
        ptrdiff_t count =
            file_read_some(descriptor, text_reserve(&block, MEMBER_BLOCK_SIZE), MEMBER_BLOCK_SIZE);
        if (count < 0) {
            error_set_from_errno(error, "read", name);
            return NULL;
        }
        block.length = (size_t)count;
        struct text *compressed = compressor_take(compressor, &block, count == 0);
        if (count == 0)
            return compressed;
    }
}

static bool take_reply(void *context, const void *data, size_t size)
{
    struct sink *sink = context;
    text_append(&sink->text, data, size);
    return sink_pump(sink);
}

static bool post(struct symbolize_job *job, struct remote *remote, const char *route,
                 const struct text *body, struct symd_error *error)
{
    AUTO_TEXT struct text warnings = {0};
    struct web_request request = {.method = "POST",
                                  .headers = {"Content-Encoding: zstd"},
                                  .body = {(const uint8_t *)body->data, body->length},
                                  .write = take_reply,
                                  .context = &job->sink,
                                  .warnings = &warnings};
    bool ok = remote_ask(remote, route, request, error);
    for (size_t at = 0; at < warnings.length; at += strlen(warnings.data + at) + 1)
        console_message("%s", warnings.data + at);
    return ok || job->sink.error; /* of which the command speaks */
}

bool symbolize_remotely(struct symbolize_job *job, const char *name, int descriptor,
                        struct symd_error *error)
{
    CLEANUP(remote_close) struct remote remote = {0};
    AUTO_TEXT struct text route = {0};
    if (!remote_open(&remote, job->server, error) || !write_route(job, &route, error))
        return false;
    struct compressor *compressor = compressor_new(CODING_ZSTD);
    const struct text *body = compress_input(compressor, name, descriptor, error);
    bool ok = body && post(job, &remote, route.data, body, error);
    compressor_free(compressor);
    return ok;
}

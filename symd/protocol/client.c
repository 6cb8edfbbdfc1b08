#include "symd/protocol/client.h"

#include "symd/base/vector.h"
#include "symd/elf/file.h"
#include "symd/protocol/errors.h"
#include "symd/protocol/sockets.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    BATCH_SIZE = 1024,
    READ_SIZE = 256 << 10
};

struct parsed_result {
    struct symd_result result; /* first, so that a pointer to it finds the rest */
    VECTOR(struct symd_frame) frames;
    const json_t *aliases;
};

bool service_client_connect(struct service_client *client, const char *path,
                            struct symd_error *error)
{
    client->place = path;
    return jansson_load(error) && (client->socket = socket_connect(path, error)) >= 0;
}

bool service_client_use_url(struct service_client *client, const char *url,
                            struct symd_error *error)
{
    bool ok = remote_open(&client->remote, url, error);
    client->place = client->remote.public_url;
    return ok;
}

bool read_build_id_for_server(const char *path, struct build_id *id, struct symd_error *error)
{
    AUTO_ELF struct elf_file *file = elf_file_open(path, error);
    if (file)
        *id = file->build_id;
    return file && (id->size || fail(error, SYMD_ERROR_FORMAT,
                                     "%s: has no build-id for a server to know it by; link it with "
                                     "-Wl,--build-id",
                                     path));
}

/* As a list of bytes unless it is plain ASCII, since it need not be UTF-8. */
static void put_path(struct json_writer *json, const char *path)
{
    const char *at = path;
    while (*at && !(*at & 0x80))
        at++;
    if (!*at) {
        json_put_string(json, "path", path);
        return;
    }
    json_begin_array(json, "path");
    for (at = path; *at; at++)
        json_put_number(json, NULL, (unsigned char)*at);
    json_end_array(json);
}

static void write_request(struct text *out, struct module_name module, const uint64_t *addresses,
                          size_t count, const struct symd_lookup_options *options)
{
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_string(&json, "op", "symbolize");
    json_put_bool(&json, "details", true);
    json_begin_object(&json, "module");
    if (module.path)
        put_path(&json, module.path);
    else
        json_put_string(&json, "build_id", module.build_id);
    json_end_object(&json);
    json_put_string(&json, "names", names_word(options->names));
    if (options->flags & SYMD_LOOKUP_FILE_OFFSETS)
        json_put_bool(&json, "file_offsets", true);
    if (options->flags & SYMD_LOOKUP_RETURN_ADDRESSES)
        json_put_bool(&json, "return_addresses", true);
    json_begin_array(&json, "addresses");
    for (size_t i = 0; i < count; i++)
        json_put_address(&json, NULL, addresses[i]);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}

/* Each sends the line, and replaces it with the reply. The parameter is for a proxy to hash on. */
static bool post(struct service_client *client, const char *build_id, struct symd_error *error)
{
    AUTO_TEXT struct text body = client->line;
    AUTO_FREE char *route = string_format(BATCH_ROUTE "?build_id=%s", build_id);
    client->line = (struct text){0};
    struct web_request request = {.method = "POST",
                                  .body = {(const uint8_t *)body.data, body.length},
                                  .reply_text = &client->line};
    if (!route || body.failed)
        return fail_memory(error);
    return remote_ask(&client->remote, route, request, error) &&
           (text_terminated(&client->line) || fail_memory(error));
}

static bool exchange(struct service_client *client, struct symd_error *error)
{
    struct text *line = &client->line;
    /* If this fails, there is a refusal or an end to be read. */
    if (!line->failed)
        send(client->socket, line->data, line->length, MSG_NOSIGNAL);
    line->length = 0;
    do {
        char *room = text_reserve(line, READ_SIZE);
        if (!room || line->failed)
            return fail_memory(error);
        ptrdiff_t count = file_read_some(client->socket, room, READ_SIZE);
        if (count <= 0)
            return fail(error, SYMD_ERROR_IO, "%s: the server hung up; see its log", client->place);
        line->length += (size_t)count;
    } while (line->data[line->length - 1] != '\n');
    return true;
}

static const char *string_in(const json_t *object, const char *key)
{
    return jansson.json_string_value(member_of(object, key));
}

static uint64_t number_in(const json_t *object, const char *key)
{
    uint64_t number;
    return read_address(member_of(object, key), &number) ? number : 0;
}

static enum symd_reason reason_in(const json_t *object)
{
    const char *code = string_in(object, member_of(object, "reason") ? "reason" : "incomplete");
    enum symd_reason reason = SYMD_REASON_NONE;
    while (code && strcmp(symd_reason_code(reason), code) != 0 &&
           strcmp(symd_reason_code(reason), "unknown") != 0)
        reason++;
    return reason;
}

static bool read_result(struct parsed_result *parsed, const json_t *object, unsigned flags)
{
    const json_t *frames = member_of(object, "frames");
    const json_t *symbol = member_of(object, "symbol");
    uint64_t input = flags & SYMD_LOOKUP_FILE_OFFSETS ? 0 : number_in(object, "address");
    parsed->aliases = member_of(symbol, "aliases");
    parsed->result = (struct symd_result){
        .address = input - (input && (flags & SYMD_LOOKUP_RETURN_ADDRESSES)),
        .reason = reason_in(object),
        .frame_count = (uint32_t)jansson.json_array_size(frames),
        .symbol = string_in(symbol, "name"),
        .symbol_address = number_in(symbol, "address"),
        .symbol_size = number_in(symbol, "size"),
        .alias_count = (uint32_t)jansson.json_array_size(parsed->aliases),
    };
    if (!vector_reserve(&parsed->frames, parsed->result.frame_count))
        return false;
    for (size_t depth = 0; depth < parsed->result.frame_count; depth++) {
        const json_t *frame = jansson.json_array_get(frames, depth);
        parsed->frames.items[depth] = (struct symd_frame){
            .function = string_in(frame, "function"),
            .linkage_name = string_in(frame, "linkage_name"),
            .file = string_in(frame, "file"),
            .line = (uint32_t)number_in(frame, "line"),
            .column = (uint32_t)number_in(frame, "column"),
            .discriminator = (uint32_t)number_in(frame, "discriminator"),
            .declaration_line = (uint32_t)number_in(frame, "declaration_line"),
            .inlined = depth + 1 < parsed->result.frame_count,
        };
    }
    return true;
}

static const struct symd_frame *parsed_frame(const struct symd_result *result, size_t depth)
{
    return &((const struct parsed_result *)result)->frames.items[depth];
}

static const char *parsed_alias(const struct symd_result *result, size_t index)
{
    const json_t *aliases = ((const struct parsed_result *)result)->aliases;
    const char *alias = jansson.json_string_value(jansson.json_array_get(aliases, index));
    return alias ? alias : "??";
}

static void parsed_result_free(struct parsed_result *parsed)
{
    vector_free(&parsed->frames);
}

/* The server has a working folder of its own. Links stay, since they can lead to debug files. */
static char *absolute_path(const char *path)
{
    if (*path == '/')
        return strdup(path);
    AUTO_FREE char *folder = get_current_dir_name();
    return folder ? string_format("%s/%s", folder, path) : NULL;
}

bool service_client_lookup(struct service_client *client, struct module_name module,
                           const uint64_t *addresses, size_t count,
                           const struct symd_lookup_options *options, result_receiver *receive,
                           void *context, struct symd_error *error)
{
    AUTO_FREE char *path = module.path ? absolute_path(module.path) : NULL;
    if (module.path && !path)
        return fail_errno(error, "find", module.path);
    struct build_id id = {0};
    if (module.path && client->remote.web && !read_build_id_for_server(module.path, &id, error))
        return false;
    struct build_id_text text = build_id_format(&id);
    module = (struct module_name){id.size ? NULL : path, id.size ? text.hex : module.build_id};
    CLEANUP(parsed_result_free) struct parsed_result parsed = {0};
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        size_t size = min_u64(count - first, BATCH_SIZE);
        client->line.length = 0;
        write_request(&client->line, module, addresses + first, size, options);
        if (!(client->remote.web ? post(client, module.build_id, error) : exchange(client, error)))
            return false;
        AUTO_DOCUMENT json_t *reply = document_parse(client->line.data, client->line.length, NULL);
        const json_t *results = member_of(reply, "results");
        if (read_error(member_of(reply, "error"), error))
            return false;
        if (jansson.json_array_size(results) != size)
            return fail_foreign_reply(client->place, error);
        if (read_error(member_of(reply, "warning"), error)) {
            notify_warning(&client->notifier, "answers may lack detail: %s", error->message);
            client->notifier = (struct notifier){0};
        }
        for (size_t i = 0; i < size; i++) {
            if (!read_result(&parsed, jansson.json_array_get(results, i), options->flags))
                return fail_memory(error);
            receive(context, first + i,
                    (struct result_view){&parsed.result, parsed_frame, parsed_alias});
        }
    }
    return true;
}

void service_client_close(struct service_client *client)
{
    close_descriptor(&client->socket);
    remote_close(&client->remote);
    text_free(&client->line);
}

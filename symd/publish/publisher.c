#include "symd/publish/publisher.h"

#include "symd/base/size.h"
#include "symd/import/import.h"
#include "symd/protocol/document.h"
#include "symd/protocol/words.h"
#include "symd/publish/parcel.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    LONGEST_PAUSE = 30 /* seconds */
};

/* One build on its way. A thread packs it into a pipe, and the request reads the other end. */
struct delivery {
    const struct publisher *publisher;
    struct import *import;
    struct parcel parcel;
    struct build_id_text id;
    uint64_t wanted_size;

    int pipe[2];
    atomic_bool is_packed;
    struct symd_error packing_error;
    bool has_broken_off; /* for that error */
};

static bool is_listed(const json_t *list, const char *word)
{
    const json_t *item;
    for (size_t i = 0; (item = jansson.json_array_get(list, i)); i++)
        if (strcmp(jansson.json_string_value(item) ?: "", word) == 0)
            return true;
    return false;
}

/* NULL unless the reply has the list `key`. */
static json_t *ask(const struct delivery *delivery, struct text *route, struct web_request request,
                   const char *key, struct symd_error *error)
{
    struct remote *remote = delivery->publisher->remote;
    AUTO_TEXT struct text body = {0};
    request.reply_text = &body;
    if (!(text_terminated(route) ? remote_ask(remote, route->data, request, error)
                                 : fail_memory(error)))
        return NULL;
    json_t *reply = document_parse(body.data ? body.data : "", body.length, NULL);
    if (!json_is_array(member_of(reply, key))) {
        document_free(&reply);
        fail_foreign_reply(remote->public_url, error);
    }
    return reply;
}

static bool choose_files(struct delivery *delivery, struct symd_error *error)
{
    AUTO_TEXT struct text route = {0};
    text_format(&route, PUBLISH_ROUTE "?build_id=%s", delivery->id.hex);
    AUTO_DOCUMENT json_t *reply = ask(delivery, &route, (struct web_request){0}, "digests", error);
    delivery->wanted_size = 0;
    vector_each(file, &delivery->parcel.files) {
        file->is_wanted = !is_listed(member_of(reply, "digests"), file->digest.text);
        delivery->wanted_size += file->is_wanted ? file->contents.size : 0;
    }
    /* Found out by sending, this would look like a broken connection, and be tried again. */
    uint64_t most;
    if (read_address(member_of(reply, "max_upload"), &most) && delivery->wanted_size > most)
        return fail(error, SYMD_ERROR_LIMIT,
                    "%s: its files take %s; raise the server's --max-upload", delivery->id.hex,
                    size_format(delivery->wanted_size).text);
    return reply != NULL;
}

static void *pack(void *argument)
{
    struct delivery *delivery = argument;
    delivery->is_packed =
        parcel_write(&delivery->parcel, delivery->pipe[1], &delivery->packing_error);
    close(delivery->pipe[1]);
    return NULL;
}

static ptrdiff_t read_packed(void *context, void *buffer, size_t size)
{
    struct delivery *delivery = context;
    ptrdiff_t count = file_read_some(delivery->pipe[0], buffer, size);
    delivery->has_broken_off = count == 0 && !delivery->is_packed;
    return delivery->has_broken_off ? -1 : count;
}

static bool send_files(struct delivery *delivery, struct symd_error *error)
{
    AUTO_TEXT struct text route = {0};
    text_format(&route, PUBLISH_ROUTE "?build_id=%s", delivery->id.hex);
    if (delivery->publisher->label) {
        text_string(&route, "&label=");
        web_escape(&route, delivery->publisher->label, "");
    }
    pthread_t thread;
    delivery->is_packed = delivery->has_broken_off = false;
    if (pipe2(delivery->pipe, O_CLOEXEC) != 0)
        return fail_errno(error, "send", delivery->parcel.title);
    if (pthread_create(&thread, NULL, pack, delivery) != 0) {
        close(delivery->pipe[0]);
        close(delivery->pipe[1]);
        return fail_memory(error);
    }
    struct web_request request = {.method = "PUT", .read = read_packed, .context = delivery};
    AUTO_DOCUMENT json_t *reply = ask(delivery, &route, request, "builds", error);
    close(delivery->pipe[0]);
    pthread_join(thread, NULL);
    if (delivery->has_broken_off)
        *error = delivery->packing_error;
    const json_t *warning;
    for (size_t i = 0; (warning = jansson.json_array_get(member_of(reply, "warnings"), i)); i++)
        search_notify(&delivery->import->search, SYMD_NOTICE_WARNING, "%s: %s",
                      delivery->publisher->remote->public_url,
                      jansson.json_string_value(warning) ?: "?");
    return reply != NULL;
}

static bool deliver(struct delivery *delivery, struct symd_error *error)
{
    const struct publisher *publisher = delivery->publisher;
    for (unsigned attempt = 0;; attempt++) {
        if (choose_files(delivery, error) &&
            ((!delivery->wanted_size && !publisher->label) || send_files(delivery, error)))
            return true;
        if (error->status != SYMD_ERROR_UNAVAILABLE || attempt == publisher->retries)
            return false;
        unsigned pause = (unsigned)min_u64(
            max_u64(1U << min_u64(attempt, 8), publisher->remote->retry_after), LONGEST_PAUSE);
        search_notify(&delivery->import->search, SYMD_NOTICE_WARNING, "%s; trying again in %u s",
                      error->message, pause);
        sleep(pause);
    }
}

static bool publish_build(const struct publisher *publisher, struct import *import,
                          const struct arrival *arrivals, size_t count, struct symd_error *error)
{
    struct delivery delivery = {publisher, import, .id = build_id_format(&arrivals->id)};
    struct parcel *parcel = &delivery.parcel;
    bool ok =
        parcel_make(parcel, &import->search, arrivals, count, publisher->has_sources, error) &&
        deliver(&delivery, error);
    if (ok)
        import_report(import, &(struct symd_cache_addition){delivery.id.hex, parcel->title,
                                                            describe_debug_files(&parcel->build),
                                                            delivery.wanted_size != 0});
    else
        name_origin_in(error, arrivals);
    parcel_free(parcel);
    return ok;
}

/* A server that stays unavailable would take as long to fail each of the other builds. */
static void publish_builds(const struct publisher *publisher, struct import *import)
{
    const struct arrival *arrivals = import->arrivals.items;
    struct symd_error error = {0};
    uint64_t total = 0;
    vector_each(arrival, &import->arrivals)
        total += arrival->id.size ? arrival->size : 0;
    import_begin_stage(import, "publishing", total);
    for (size_t first = 0, end = 0; first < import->arrivals.count; first = end) {
        uint64_t size = 0;
        while (end < import->arrivals.count &&
               build_id_equal(&arrivals[end].id, &arrivals[first].id))
            size += arrivals[end++].size;
        if (!arrivals[first].id.size)
            continue;
        if (!publish_build(publisher, import, arrivals + first, end - first, &error)) {
            import_fail(import, &error);
            if (error.status == SYMD_ERROR_UNAVAILABLE)
                return;
        }
        import_advance(import, size);
    }
}

bool publish(const struct publisher *publisher, const char *const *inputs, size_t count)
{
    CLEANUP(import_free) struct import import;
    import_init(&import, publisher->symbolizer, &publisher->options);
    import_gather(&import, inputs, count);
    import_offer_arrivals(&import);
    if (import.kallsyms.count)
        search_notify(&import.search, SYMD_NOTICE_WARNING,
                      "%s: is left out, since its addresses are those of one boot; publish vmlinux",
                      import.kallsyms.items->origin);
    if (import.arrivals.count && !vector_last(&import.arrivals)->id.size) {
        struct symd_error error;
        error_set(&error, SYMD_ERROR_NOT_FOUND,
                  "%s: is split DWARF, which has no build-id; name its program too",
                  import.arrivals.items->origin);
        import_fail(&import, &error);
    }
    publish_builds(publisher, &import);
    return import.first_failure.status == SYMD_OK;
}

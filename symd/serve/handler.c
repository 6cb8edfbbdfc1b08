#include "symd/serve/handler.h"

#include "symd/base/clock.h"
#include "symd/base/demangled.h"
#include "symd/core/freshness.h"
#include "symd/protocol/prefetch.h"
#include "symd/protocol/result_json.h"
#include "symd/serve/metrics.h"

/* Addresses per lookup: enough to gain from sorting and from threads, in a few megabytes. */
enum {
    SLICE_SIZE = 16384
};

void handler_begin(struct handler *handler, const char *text, size_t length)
{
    tally_add(&handler->service->tally, COUNT_REQUESTS, 1);
    handler->answered = handler->bytes_out = 0;
    handler->bytes_in = length;
    handler->start = clock_steady();
    handler->outage.status = SYMD_OK;
    if (request_parse(&handler->request, text, length, handler->allow_paths, &handler->error))
        handler->error.status = SYMD_OK;
}

static void drop_module(struct handler *handler)
{
    module_table_give_back(&handler->service->modules, handler->module);
    handler->module = NULL;
    handler->slice_end = 0;
}

/* One reply never mixes the answers of two builds. */
static bool take_module(struct handler *handler, struct symd_error *error)
{
    handler->module = service_borrow(handler->service, handler->request.module, error);
    if (!handler->module)
        return false;
    if (handler->answered && handler->module->identity != handler->identity)
        return fail_changing(handler->request.module, error);
    handler->identity = handler->module->identity;
    return true;
}

static bool make_results(struct handler *handler, struct symd_error *error)
{
    return handler->results || (handler->results = symd_results_new()) || fail_memory(error);
}

static bool look_up_slice(struct handler *handler, struct symd_error *error)
{
    const struct request *request = &handler->request;
    if (!make_results(handler, error))
        return false;
    size_t count = min_u64(request->addresses.count - handler->answered, SLICE_SIZE);
    handler->slice_start = handler->answered;
    handler->slice_end = handler->answered + count;
    return symd_lookup(handler->module->module, request->addresses.items + handler->answered, count,
                       &request->options, handler->results, error);
}

static struct answer_counts write_results(struct handler *handler)
{
    struct answer_counts counts = {0};
    struct json_writer *json = &handler->json;
    size_t full = json->out->length + PIECE_BYTES;
    for (size_t index = handler->answered; index < handler->slice_end && json->out->length < full;
         index++) {
        size_t place = index - handler->slice_start;
        const struct symd_result *result = symd_results_get(handler->results, place);
        results_prefetch(handler->results, place, true);
        result_json(json_begin_value(json, NULL), handler->request.addresses.items[index],
                    view_of_result(result), handler->request.options.flags & SYMD_LOOKUP_SYMBOLS);
        counts.addresses++;
        counts.misses += result->frame_count == 0;
        counts.incomplete += result->frame_count && result->reason;
    }
    return counts;
}

/* A place in the reply to go back to. */
struct mark {
    struct json_writer json;
    size_t length;
};

static struct mark mark_of(const struct handler *handler)
{
    return (struct mark){handler->json, handler->json.out->length};
}

static void go_back(struct handler *handler, struct mark mark)
{
    handler->json = mark.json;
    handler->json.out->length = mark.length;
}

/* Names point into mapped files, so a piece is judged after it is written, and may be redone. */
static bool add_results(struct handler *handler, struct symd_error *error)
{
    struct mark mark = mark_of(handler);
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!handler->module && !take_module(handler, error))
            return false;
        bool ok = handler->answered < handler->slice_end || look_up_slice(handler, error);
        struct answer_counts counts = ok ? write_results(handler) : (struct answer_counts){0};
        if (open_module_is_intact(handler->module)) {
            module_outage(handler->module->module, &handler->outage);
            tally_answers(&handler->service->tally, &counts);
            handler->answered += counts.addresses;
            return ok;
        }
        go_back(handler, mark);
        drop_module(handler);
    }
    return fail_changing(handler->request.module, error);
}

static bool add_names(struct handler *handler, struct symd_error *error)
{
    const struct request *request = &handler->request;
    AUTO_TEXT struct text buffer = {0};
    const json_t *symbol;
    for (size_t full = handler->json.out->length + PIECE_BYTES;
         handler->json.out->length < full &&
         (symbol = jansson.json_array_get(request->symbols, handler->answered));
         handler->answered++) {
        const char *name =
            name_in_style(jansson.json_string_value(symbol), request->options.names, &buffer);
        if (!name)
            return fail_memory(error);
        json_put_string(&handler->json, NULL, name);
        tally_add(&handler->service->tally, COUNT_NAMES, 1);
    }
    return true;
}

/* Adds to the list that is the reply's body, and tells whether it is still unfinished. */
static bool continue_list(struct handler *handler)
{
    const struct request *request = &handler->request;
    bool has_names = request->operation == OPERATION_DEMANGLE;
    size_t count = has_names ? jansson.json_array_size(request->symbols) : request->addresses.count;
    struct mark mark = mark_of(handler);
    if (!handler->is_replying)
        json_begin_array(&handler->json, has_names ? "names" : "results");
    bool ok = (has_names ? add_names : add_results)(handler, &handler->error);
    if (ok)
        handler->error.status = SYMD_OK; /* an earlier attempt may have failed */
    if (ok && handler->answered < count)
        return true;
    if (ok || handler->answered || handler->is_replying)
        json_end_array(&handler->json);
    else
        go_back(handler, mark);
    return false;
}

static bool continue_stacks(struct handler *handler)
{
    if (!handler->is_replying &&
        !(make_results(handler, &handler->error) &&
          stacks_answer(&handler->stacks, handler->service, &handler->request, handler->results,
                        &handler->error))) {
        stacks_reply_free(&handler->stacks);
        return false;
    }
    handler->error.status = SYMD_OK;
    return stacks_write(&handler->stacks, &handler->request, &handler->json);
}

static bool continue_body(struct handler *handler)
{
    switch (handler->request.operation) {
    case OPERATION_STATS:
        metrics_write_stats(handler->service, &handler->json);
        return false;
    case OPERATION_MISSING:
        missing_builds_write(&handler->service->missing, &handler->json);
        return false;
    case OPERATION_STACKS:
        return continue_stacks(handler);
    default:
        return continue_list(handler);
    }
}

static void account_for_request(struct handler *handler)
{
    static const enum work kinds[OPERATION_COUNT] = {[OPERATION_SYMBOLIZE] = WORK_SYMBOLIZE,
                                                     [OPERATION_STACKS] = WORK_STACKS,
                                                     [OPERATION_DEMANGLE] = WORK_DEMANGLE};
    const struct request *request = &handler->request;
    struct access *shared = handler->shared_access;
    struct access access = {
        .work =
            handler->error.status == SYMD_ERROR_ARGUMENT ? WORK_OTHER : kinds[request->operation],
        .nanoseconds = clock_steady() - handler->start,
        .build_id = build_id_parse(request->module.build_id ?: ""),
        .addresses = request->addresses.count,
        .bytes_in = handler->bytes_in,
        .bytes_out = handler->bytes_out,
        .error = handler->error.status,
    };
    tally_time(&handler->service->tally, access.work, access.nanoseconds);
    if (access.error)
        tally_error(&handler->service->tally, access.error);
    if (!shared) {
        access_log_write(&handler->service->log, &access);
        return;
    }
    shared->work = access.work;
    shared->build_id = access.build_id.size ? access.build_id : shared->build_id;
    shared->addresses += access.addresses;
    shared->error = access.error ? access.error : shared->error;
}

bool handler_continue(struct handler *handler, struct text *out)
{
    struct json_writer *json = &handler->json;
    const char *id = handler->request.id ? handler->request.id : "null";
    size_t before = out->length;
    json->out = out;
    if (!handler->is_replying) {
        json_begin_object(json, NULL);
        json_put_raw(json, "id", id, strlen(id));
    }
    handler->is_replying = handler->error.status == SYMD_OK && continue_body(handler);
    if (!handler->is_replying) {
        if (handler->error.status != SYMD_OK)
            put_error(handler->service, json, "error", &handler->error);
        else if (handler->outage.status != SYMD_OK)
            put_error(handler->service, json, "warning", &handler->outage);
        json_end_object(json);
        json_end_line(json);
    }
    handler->bytes_out += out->length - before;
    if (handler->is_replying)
        return true;
    account_for_request(handler);
    drop_module(handler);
    request_free(&handler->request);
    return false;
}

void handler_rest(struct handler *handler)
{
    drop_module(handler);
    symd_results_free(handler->results);
    handler->results = NULL;
    if (!handler->is_replying)
        stacks_reply_free(&handler->stacks);
}

void handler_free(struct handler *handler)
{
    handler->is_replying = false;
    handler_rest(handler);
    request_free(&handler->request);
}

bool line_is_blank(const char *line, size_t length)
{
    while (length && (*line == ' ' || *line == '\t' || *line == '\r' || *line == '\n')) {
        line++;
        length--;
    }
    return length == 0;
}

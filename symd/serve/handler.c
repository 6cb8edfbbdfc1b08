#include "symd/serve/handler.h"

#include "symd/protocol/prefetch.h"
#include "symd/protocol/result_json.h"

/* Addresses per lookup: enough to gain from sorting and from threads, in a few megabytes. */
enum {
    SLICE_SIZE = 16384
};

void handler_begin(struct handler *handler, const char *text, size_t length)
{
    service_count(handler->service, COUNT_REQUESTS, 1);
    handler->answered = 0;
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
    handler->module =
        module_table_borrow(&handler->service->modules, handler->request.module, error);
    if (!handler->module)
        return false;
    if (handler->answered && handler->module->identity != handler->identity)
        return fail_changing(handler->request.module, error);
    handler->identity = handler->module->identity;
    return true;
}

static bool look_up_slice(struct handler *handler, struct symd_error *error)
{
    const struct request *request = &handler->request;
    if (!handler->results && !(handler->results = symd_results_new()))
        return fail_memory(error);
    size_t count = min_u64(request->addresses.count - handler->answered, SLICE_SIZE);
    handler->slice_start = handler->answered;
    handler->slice_end = handler->answered + count;
    return symd_lookup(handler->module->module, request->addresses.items + handler->answered, count,
                       &request->options, handler->results, error);
}

/* Returns the index after the last result that it wrote. */
static size_t write_results(const struct handler *handler, struct text *out, size_t *misses)
{
    size_t index = handler->answered;
    for (size_t full = out->length + PIECE_BYTES; index < handler->slice_end && out->length < full;
         index++) {
        size_t place = index - handler->slice_start;
        const struct symd_result *result = symd_results_get(handler->results, place);
        results_prefetch(handler->results, place, true);
        if (index)
            text_char(out, ',');
        result_json(out, handler->request.addresses.items[index], view_of_result(result),
                    handler->request.options.flags & SYMD_LOOKUP_SYMBOLS);
        *misses += result->frame_count == 0;
    }
    return index;
}

/* Names point into mapped files, so a piece is judged after it is written, and may be redone. */
static bool add_results(struct handler *handler, struct text *out, struct symd_error *error)
{
    size_t mark = out->length;
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!handler->module && !take_module(handler, error))
            return false;
        bool ok = handler->answered < handler->slice_end || look_up_slice(handler, error);
        size_t misses = 0;
        size_t end = ok ? write_results(handler, out, &misses) : handler->answered;
        if (open_module_is_current(handler->module)) {
            service_count(handler->service, COUNT_ADDRESSES, end - handler->answered);
            service_count(handler->service, COUNT_MISSES, misses);
            handler->answered = end;
            return ok;
        }
        out->length = mark;
        drop_module(handler);
    }
    return fail_changing(handler->request.module, error);
}

static const char *demangled(const char *symbol, enum symd_names names, struct text *buffer)
{
    if (names == SYMD_NAMES_RAW)
        return symbol;
    unsigned flags = names == SYMD_NAMES_SHORT ? SYMD_DEMANGLE_SHORT : 0;
    for (size_t length = 2 * strlen(symbol); text_reserve(buffer, length);) {
        length = symd_demangle(symbol, strlen(symbol), flags, buffer->data, buffer->capacity, NULL);
        if (length < buffer->capacity)
            return buffer->data;
    }
    return NULL;
}

static bool add_names(struct handler *handler, struct text *out, struct symd_error *error)
{
    const struct request *request = &handler->request;
    AUTO_TEXT struct text buffer = {0};
    const json_t *symbol;
    for (size_t full = out->length + PIECE_BYTES;
         out->length < full &&
         (symbol = jansson.json_array_get(request->symbols, handler->answered));
         handler->answered++) {
        const char *name =
            demangled(jansson.json_string_value(symbol), request->options.names, &buffer);
        if (!name)
            return fail_memory(error);
        put_string(out, handler->answered ? "," : "", name);
        service_count(handler->service, COUNT_NAMES, 1);
    }
    return true;
}

/* Adds to the list that is the reply's body, and tells whether it is still unfinished. */
static bool continue_list(struct handler *handler, struct text *out)
{
    const struct request *request = &handler->request;
    bool has_names = request->operation == OPERATION_DEMANGLE;
    size_t count = has_names ? jansson.json_array_size(request->symbols) : request->addresses.count;
    size_t mark = out->length;
    if (handler->answered == 0)
        text_string(out, has_names ? "\"names\":[" : "\"results\":[");
    if (!(has_names ? add_names : add_results)(handler, out, &handler->error)) {
        if (handler->answered)
            text_string(out, "],");
        else
            out->length = mark;
        return false;
    }
    handler->error.status = SYMD_OK; /* an earlier attempt may have failed */
    if (handler->answered == count)
        text_char(out, ']');
    return handler->answered < count;
}

bool handler_continue(struct handler *handler, struct text *out)
{
    struct request *request = &handler->request;
    if (handler->answered == 0) {
        text_string(out, "{\"id\":");
        text_string(out, request->id ? request->id : "null");
        text_char(out, ',');
    }
    if (handler->error.status == SYMD_OK && request->operation == OPERATION_STATS) {
        text_string(out, "\"stats\":");
        service_write_stats(handler->service, out);
    } else if (handler->error.status == SYMD_OK && continue_list(handler, out)) {
        return true;
    }
    if (handler->error.status != SYMD_OK) {
        service_count(handler->service, COUNT_ERRORS, 1);
        write_error(out, &handler->error);
    }
    text_string(out, "}\n");
    drop_module(handler);
    request_free(request);
    return false;
}

void handler_rest(struct handler *handler)
{
    drop_module(handler);
    symd_results_free(handler->results);
    handler->results = NULL;
}

void handler_free(struct handler *handler)
{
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

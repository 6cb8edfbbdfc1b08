#include "symd/serve/stacks.h"

#include "symd/core/freshness.h"

enum {
    SLICE_SIZE = 16384, /* addresses per lookup */
    MEMO_SHARE = 8,     /* the memos together may take this part of --max-memory, on top of it */
};

/* One attempt at a request. */
struct answering {
    struct stacks_reply *reply;
    struct service *service;
    const struct request *request;
    struct symd_results *results;
    struct memo *memo;
    size_t next; /* in the reply's order */
    struct answer_counts counts;
    unsigned failures; /* of mappings, one bit for each enum symd_status */
    const struct request_mapping *changed;
};

/* A return address may be the first byte after its function, or even after its mapping. */
static bool put_in_order(struct stacks_reply *reply, const struct request *request)
{
    size_t count = request->addresses.count, place = 0;
    reply->order.count = reply->spans.count = 0;
    if (!vector_reserve(&reply->order, count) || !vector_reserve(&reply->spans, count))
        return false;
    vector_each(end, &request->stack_ends) {
        for (size_t first = place; place < *end; place++) {
            uint64_t address = request->addresses.items[place];
            bool is_return =
                place == first ? request->starts_with_return : request->goes_on_with_returns;
            reply->order.items[place] = (struct keyed){address - (address && is_return), place};
        }
    }
    reply->order.count = count;
    return keyed_sort(&reply->order);
}

/* Gives the chain that starts at `start` to the next address, and to its repeats. */
static size_t assign_chain(struct answering *answering, size_t start)
{
    struct stacks_reply *reply = answering->reply;
    const struct keyed *order = reply->order.items;
    struct chain_span span = {(uint32_t)start, (uint32_t)(reply->chains.length - start)};
    size_t first = answering->next, end = first;
    do
        reply->spans.items[order[end++].value] = span;
    while (end < reply->order.count && order[end].key == order[first].key);
    answering->next = end;
    return end - first;
}

static bool is_before(const struct answering *answering, size_t index, uint64_t end)
{
    return index < answering->reply->order.count && answering->reply->order.items[index].key < end;
}

static bool add_miss(struct answering *answering, const char *reason, uint32_t mapping)
{
    struct stacks_reply *reply = answering->reply;
    size_t start = reply->chains.length;
    uint32_t frame = memo_learn_miss(answering->memo, reason, mapping);
    if (answering->memo->failed)
        return false;
    frame_lists_add(&reply->lists, answering->memo, &frame, 1, &reply->chains);
    answering->counts.misses += assign_chain(answering, start);
    return true;
}

static bool add_chain(struct answering *answering, uint32_t id, uint32_t mapping)
{
    struct stacks_reply *reply = answering->reply;
    const struct memo_chain *chain = memo_chain(answering->memo, id);
    if (chain->count == 0)
        return add_miss(answering, symd_reason_code(chain->reason), mapping);
    size_t start = reply->chains.length;
    frame_lists_add(&reply->lists, answering->memo, chain->frames, chain->count, &reply->chains);
    size_t count = assign_chain(answering, start);
    answering->counts.incomplete += chain->reason ? count : 0;
    return true;
}

/* Fills in what the memo did not know of the slice. */
static bool look_up_unknown(struct answering *answering, struct symd_module *module,
                            struct symd_error *error)
{
    struct stacks_reply *reply = answering->reply;
    address_vector *unknown = &reply->unknown;
    unknown->count = 0;
    for (size_t i = 0; i < reply->offsets.count; i++)
        if (reply->found.items[i] == NO_ID && !vector_push(unknown, reply->offsets.items[i]))
            return fail_memory(error);
    struct symd_lookup_options options = answering->request->options;
    options.flags = SYMD_LOOKUP_FILE_OFFSETS;
    if (unknown->count &&
        !symd_lookup(module, unknown->items, unknown->count, &options, answering->results, error))
        return false;
    memo_learn(answering->memo, unknown->items, answering->results, unknown->count,
               reply->found.items);
    return !answering->memo->failed || fail_memory(error);
}

static bool answer_slice(struct answering *answering, const struct request_mapping *mapping,
                         const struct open_module *entry, struct symd_error *error)
{
    struct stacks_reply *reply = answering->reply;
    address_vector *offsets = &reply->offsets;
    offsets->count = 0;
    for (size_t i = answering->next;
         is_before(answering, i, mapping->end) && offsets->count < SLICE_SIZE; i++) {
        uint64_t offset = reply->order.items[i].key - mapping->start + mapping->offset;
        if ((!offsets->count || *vector_last(offsets) != offset) && !vector_push(offsets, offset))
            return fail_memory(error);
    }
    if (!vector_reserve(&reply->found, offsets->count))
        return fail_memory(error);
    memo_turn_to(answering->memo, entry->serial, answering->request->options.names);
    memo_recall(answering->memo, offsets->items, offsets->count, reply->found.items);
    if (!look_up_unknown(answering, entry->module, error))
        return false;
    for (size_t i = 0; i < offsets->count; i++) {
        frame_lists_prefetch(answering->memo, reply->found.items + i, offsets->count - i);
        if (!add_chain(answering, reply->found.items[i], mapping->position))
            return fail_memory(error);
    }
    return true;
}

static void note_failure(struct answering *answering, const struct request_mapping *mapping,
                         const struct symd_error *failure)
{
    struct text *out = &answering->reply->errors;
    struct json_writer json = {.out = out, .needs_comma = out->length != 0};
    json_begin_object(&json, NULL);
    json_put_number(&json, "mapping", mapping->position);
    put_error_members(answering->service, &json, failure);
    json_end_object(&json);
    answering->failures |= 1U << failure->status;
}

static bool answer_mapping(struct answering *answering, const struct request_mapping *mapping,
                           struct symd_error *error)
{
    struct symd_error failure = {SYMD_ERROR_NOT_FOUND, "the mapping has no build-id"};
    struct open_module *entry = mapping->module.path || mapping->module.build_id
                                    ? service_borrow(answering->service, mapping->module, &failure)
                                    : NULL;
    bool ok = true;
    while (ok && is_before(answering, answering->next, mapping->end))
        ok = entry ? answer_slice(answering, mapping, entry, error)
                   : add_miss(answering, error_code(failure.status), mapping->position) ||
                         fail_memory(error);
    if (!entry || module_outage(entry->module, &failure))
        note_failure(answering, mapping, &failure);
    if (entry && !open_module_is_intact(entry))
        answering->changed = mapping;
    module_table_give_back(&answering->service->modules, entry);
    return ok && !answering->changed;
}

static bool answer_all(struct answering *answering, struct symd_error *error)
{
    struct stacks_reply *reply = answering->reply;
    const struct request *request = answering->request;
    frame_lists_begin(&reply->lists, answering->memo);
    reply->chains.length = reply->errors.length = 0;
    for (size_t i = 0; answering->next < reply->order.count;) {
        uint64_t address = reply->order.items[answering->next].key;
        while (i < request->mappings.count && request->mappings.items[i].end <= address)
            i++;
        bool is_mapped = i < request->mappings.count && request->mappings.items[i].start <= address;
        if (is_mapped ? !answer_mapping(answering, &request->mappings.items[i], error)
                      : !(add_miss(answering, "unmapped", NO_ID) || fail_memory(error)))
            return false;
    }
    return (!reply->lists.strings.failed && !reply->lists.frames.failed && !reply->chains.failed &&
            !reply->errors.failed && reply->chains.length < UINT32_MAX) ||
           fail_memory(error);
}

static bool answer_until_intact(struct answering first, struct symd_error *error)
{
    struct tally *tally = &first.service->tally;
    for (unsigned attempt = 1;; attempt++) {
        struct answering answering = first;
        if (answer_all(&answering, error)) {
            tally_answers(tally, &answering.counts);
            for (unsigned status = 0; status < STATUS_COUNT; status++)
                if (answering.failures & 1U << status)
                    tally_error(tally, status);
            return true;
        }
        if (!answering.changed)
            return false;
        if (attempt == MOST_ATTEMPTS)
            return fail_changing(answering.changed->module, error);
    }
}

bool stacks_answer(struct stacks_reply *reply, struct service *service,
                   const struct request *request, struct symd_results *results,
                   struct symd_error *error)
{
    reply->part = PART_STRINGS;
    reply->written = 0;
    if (!put_in_order(reply, request))
        return fail_memory(error);
    struct memo spare = {0}, *memo = memo_shelf_take(&service->memos, &spare);
    bool ok = answer_until_intact((struct answering){reply, service, request, results, memo,
                                                     .counts.addresses = reply->order.count},
                                  error);
    memo_shelf_put_back(&service->memos, memo, service->modules.max_memory / MEMO_SHARE);
    return ok;
}

/* True once the list is closed. */
static bool write_list(struct stacks_reply *reply, struct json_writer *json, const char *key,
                       const struct text *items)
{
    if (reply->written == 0)
        json_begin_array(json, key);
    size_t size = min_u64(items->length - reply->written, PIECE_BYTES);
    if (size)
        text_append(json->out, items->data + reply->written, size);
    reply->written += size;
    if (reply->written < items->length)
        return false;
    json_end_array(json);
    reply->written = 0;
    reply->part++;
    return true;
}

static void write_stack(const struct stacks_reply *reply, const struct request *request,
                        size_t index, struct json_writer *json)
{
    const uint32_t *ends = request->stack_ends.items;
    json_begin_array(json, NULL);
    for (size_t place = index ? ends[index - 1] : 0; place < ends[index]; place++) {
        struct chain_span span = reply->spans.items[place];
        text_append(json_begin_value(json, NULL), reply->chains.data + span.start, span.length);
    }
    json_end_array(json);
}

bool stacks_write(struct stacks_reply *reply, const struct request *request,
                  struct json_writer *json)
{
    if ((reply->part == PART_STRINGS &&
         !write_list(reply, json, "strings", &reply->lists.strings)) ||
        (reply->part == PART_FRAMES && !write_list(reply, json, "frames", &reply->lists.frames)))
        return true;
    if (reply->written == 0)
        json_begin_array(json, "stacks");
    for (size_t full = json->out->length + PIECE_BYTES;
         reply->written < request->stack_ends.count && json->out->length < full;)
        write_stack(reply, request, reply->written++, json);
    if (reply->written < request->stack_ends.count)
        return true;
    json_end_array(json);
    if (reply->errors.length) {
        json_begin_array(json, "errors");
        json_put_raw(json, NULL, reply->errors.data, reply->errors.length);
        json_end_array(json);
    }
    return false;
}

void stacks_reply_free(struct stacks_reply *reply)
{
    frame_lists_free(&reply->lists);
    vector_free(&reply->found);
    vector_free(&reply->unknown);
    vector_free(&reply->order);
    vector_free(&reply->offsets);
    vector_free(&reply->spans);
    text_free(&reply->chains);
    text_free(&reply->errors);
    *reply = (struct stacks_reply){0};
}

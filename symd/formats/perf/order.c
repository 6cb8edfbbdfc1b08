#include "symd/formats/perf/order.h"

#include "symd/base/intervals.h"

/* Waking another thread costs as much as consuming a few hundred records. */
enum {
    WORTH_A_THREAD = 256 << 10
};

/* What precedes a record's body in the queue. */
struct held_record {
    uint64_t position;
    uint32_t type;
    uint32_t size;
    uint16_t misc;
    bool big_endian;
};

static struct held_record held_at(const char *place)
{
    struct held_record held;
    memcpy(&held, place, sizeof held);
    return held;
}

static void consume_released(void *context)
{
    const size_t ahead = 4, cache_line = 64;
    const struct record_queue *queue = context;
    /* Copies, since the queue's own lines of cache are busy on the other processor. */
    const struct record_batch batch = queue->released;
    record_consumer *consume = queue->consume;
    context = queue->context;
    for (size_t i = 0; i < batch.entries.count; i++) {
        const struct keyed *entry = &batch.entries.items[i];
        for (size_t line = 0; i + ahead < batch.entries.count && line < 4; line++)
            __builtin_prefetch(batch.held.data + entry[ahead].value + line * cache_line);
        struct held_record held = held_at(batch.held.data + entry->value);
        struct bytes body = {(const uint8_t *)batch.held.data + entry->value + sizeof held,
                             held.size};
        struct record record = {held.type, held.misc, cursor_at(body, 0, held.big_endian),
                                held.position};
        consume(context, &record, entry->key);
    }
}

static bool sort(struct record_queue *queue)
{
    queue->failed |= !keyed_sort(&queue->waiting.entries);
    return !queue->failed;
}

/* The sorted entries become a batch, from which all after the first `count` are copied back. */
static void release(struct record_queue *queue, size_t count)
{
    assistant_wait(&queue->assistant);
    struct record_batch batch = queue->waiting, *rest = &queue->waiting;
    *rest = queue->released;
    rest->entries.count = rest->held.length = 0;
    for (size_t i = count; i < batch.entries.count; i++) {
        struct keyed entry = batch.entries.items[i];
        const char *place = batch.held.data + entry.value;
        queue->failed |= !vector_push(&rest->entries, {entry.key, rest->held.length});
        text_append(&rest->held, place, sizeof(struct held_record) + held_at(place).size);
    }
    queue->failed |= rest->held.failed;
    batch.entries.count = count;
    queue->released = batch;
    if (queue->may_use_thread && batch.held.length >= WORTH_A_THREAD)
        assistant_give(&queue->assistant, consume_released, queue);
    else
        consume_released(queue);
}

static void release_due(struct record_queue *queue)
{
    const keyed_list *entries = &queue->waiting.entries;
    if (queue->due_until && sort(queue))
        release(queue, count_up_to(entries->items, entries->count, sizeof(struct keyed),
                                   queue->due_until));
    queue->due_until = 0;
}

void record_queue_add(struct record_queue *queue, const struct record *record, uint64_t time)
{
    if (time == 0 || time == UINT64_MAX) {
        record_queue_catch_up(queue);
        queue->consume(queue->context, record, 0);
        return;
    }
    struct record_batch *waiting = &queue->waiting;
    struct held_record held = {record->position, record->type, (uint32_t)cursor_left(&record->body),
                               record->misc, record->body.big_endian};
    char *room = text_reserve(&waiting->held, sizeof held + held.size);
    if (!room || !vector_push(&waiting->entries, {time, waiting->held.length})) {
        queue->failed = true;
        return;
    }
    memcpy(room, &held, sizeof held);
    memcpy(room + sizeof held, record->body.at, held.size);
    waiting->held.length += sizeof held + held.size;
    queue->newest = max_u64(queue->newest, time);
    queue->late_count += time < queue->forced_until && record->type != PERF_RECORD_SAMPLE;

    size_t used = waiting->held.length + waiting->entries.count * sizeof(struct keyed);
    if (used > queue->capacity && sort(queue)) {
        size_t half = (waiting->entries.count + 1) / 2;
        queue->forced_until = waiting->entries.items[half - 1].key;
        release(queue, half);
    }
}

void record_queue_end_round(struct record_queue *queue)
{
    queue->due_until = queue->newest_of_last_round;
    queue->newest_of_last_round = queue->newest;
    if (!queue->may_use_thread || queue->waiting.held.length >= 2 * (size_t)WORTH_A_THREAD)
        release_due(queue);
}

void record_queue_catch_up(struct record_queue *queue)
{
    release_due(queue);
    assistant_wait(&queue->assistant);
}

void record_queue_drain(struct record_queue *queue)
{
    queue->due_until = UINT64_MAX;
    record_queue_catch_up(queue);
}

void record_queue_free(struct record_queue *queue)
{
    assistant_dismiss(&queue->assistant);
    vector_free(&queue->waiting.entries);
    vector_free(&queue->released.entries);
    text_free(&queue->waiting.held);
    text_free(&queue->released.held);
}

#include "symd/formats/perf/order.h"

#include "symd/base/intervals.h"

/* What precedes a record's body in the queue. */
struct held_record {
    uint32_t type;
    uint32_t size;
    uint16_t misc;
    bool big_endian;
};

static bool sort(struct record_queue *queue)
{
    queue->failed |= !keyed_sort(&queue->entries);
    return !queue->failed;
}

/* Consumes the first `count` entries, and packs the rest together. */
static void release(struct record_queue *queue, size_t count)
{
    for (size_t i = 0; i < queue->entries.count; i++) {
        struct keyed entry = queue->entries.items[i];
        const char *at = queue->held.data + entry.value;
        struct held_record held;
        memcpy(&held, at, sizeof held);
        if (i < count) {
            struct bytes body = {(const uint8_t *)at + sizeof held, held.size};
            struct record record = {held.type, held.misc, cursor_at(body, 0, held.big_endian)};
            queue->consume(queue->context, &record, entry.key);
        } else {
            entry.value = queue->spare.length;
            queue->entries.items[i - count] = entry;
            text_append(&queue->spare, at, sizeof held + held.size);
        }
    }
    queue->entries.count -= count;
    queue->failed |= queue->spare.failed;
    struct text emptied = queue->held;
    emptied.length = 0;
    queue->held = queue->spare;
    queue->spare = emptied;
}

void record_queue_add(struct record_queue *queue, const struct record *record, uint64_t time)
{
    if (time == 0 || time == UINT64_MAX) {
        queue->consume(queue->context, record, 0);
        return;
    }
    struct held_record held = {record->type, (uint32_t)cursor_left(&record->body), record->misc,
                               record->body.big_endian};
    queue->failed |= !vector_push(&queue->entries, {.key = time, .value = queue->held.length});
    text_append(&queue->held, &held, sizeof held);
    text_append(&queue->held, record->body.at, held.size);
    queue->failed |= queue->held.failed;
    queue->newest = max_u64(queue->newest, time);
    queue->late_count += time < queue->forced_until && record->type != PERF_RECORD_SAMPLE;

    size_t used = queue->held.length + queue->entries.count * sizeof(struct keyed);
    if (used > queue->capacity && sort(queue)) {
        size_t half = (queue->entries.count + 1) / 2;
        queue->forced_until = queue->entries.items[half - 1].key;
        release(queue, half);
    }
}

void record_queue_end_round(struct record_queue *queue)
{
    if (sort(queue))
        release(queue, count_up_to(queue->entries.items, queue->entries.count, sizeof(struct keyed),
                                   queue->newest_of_last_round));
    queue->newest_of_last_round = queue->newest;
}

void record_queue_drain(struct record_queue *queue)
{
    if (sort(queue))
        release(queue, queue->entries.count);
}

void record_queue_free(struct record_queue *queue)
{
    vector_free(&queue->entries);
    text_free(&queue->held);
    text_free(&queue->spare);
}

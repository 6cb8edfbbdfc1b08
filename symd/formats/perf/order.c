#include "symd/formats/perf/order.h"

#include "symd/base/prefetch.h"

enum {
    /* Waking another thread costs as much as consuming a few hundred records. */
    WORTH_A_THREAD = 192 << 10,
    WORTH_A_BATCH = 96 << 10, /* with less, most records would be copied back once */
    /* Once rounds are marked they bound the queue, and its capacity is only a last resort. */
    CAPACITY_WITH_ROUNDS = 1 << 30,
};

/* What precedes a record's body in the queue. */
struct held_record {
    uint64_t position;
    uint32_t type;
    uint32_t size;
    uint16_t misc;
    uint16_t cut_dump_size;
    bool big_endian;
};

static size_t room_for(size_t body_size)
{
    return sizeof(struct held_record) + round_up(body_size, _Alignof(struct held_record));
}

static void consume_released(void *context)
{
    const size_t ahead = 16;
    struct record_queue *queue = context;
    if (queue->sift)
        queue->sift(queue->context, &queue->released, queue->first_record_time);
    queue->has_failed_to_sort |= !keyed_sort(&queue->released.entries);
    /* Copies, since the queue's own lines of cache are busy on the other processor. */
    const struct record_batch batch = queue->released;
    record_consumer *consume = queue->consume;
    repeat_consumer *consume_repeat = queue->consume_repeat;
    context = queue->context;
    for (size_t i = 0; i < batch.entries.count; i++) {
        const struct keyed *entry = &batch.entries.items[i];
        if (i + ahead < batch.entries.count)
            prefetch_span(record_batch_at(&batch, entry + ahead), sizeof(struct held_record) + 1);
        if (entry->value & IS_REPEAT) {
            consume_repeat(context, record_batch_at(&batch, entry));
            continue;
        }
        const struct held_record *held = record_batch_at(&batch, entry);
        struct bytes body = {(const uint8_t *)(held + 1), held->size};
        struct record record = {held->type, held->misc, held->cut_dump_size,
                                cursor_at(body, 0, held->big_endian), held->position};
        consume(context, &record, entry->key);
    }
}

static void wait_for_consumer(struct record_queue *queue)
{
    assistant_wait(&queue->assistant);
    queue->failed |= queue->has_failed_to_sort;
}

/* Copies those that are later than `until` to an empty batch with room for all. */
static uint64_t hold_back(struct record_batch *batch, uint64_t until, struct record_batch *rest)
{
    uint64_t first_record_time = UINT64_MAX;
    struct keyed *due = batch->entries.items, *later = rest->entries.items;
    const struct record_batch from = *batch;
    char *const copies = rest->held.data;
    size_t length = 0;
    for (size_t i = 0; i < from.entries.count; i++) {
        struct keyed entry = from.entries.items[i];
        bool is_repeat = entry.value & IS_REPEAT;
        if (entry.key <= until) {
            *due++ = entry;
            if (!is_repeat)
                first_record_time = min_u64(first_record_time, entry.key);
            continue;
        }
        const struct held_record *held = record_batch_at(&from, &entry);
        size_t size = is_repeat ? sizeof(struct repeat) : room_for(held->size);
        *later++ = (struct keyed){entry.key, length + is_repeat};
        memcpy(copies + length, held, size);
        length += size;
    }
    batch->entries.count = (size_t)(due - batch->entries.items);
    rest->entries.count = (size_t)(later - rest->entries.items);
    rest->held.length = length;
    return first_record_time;
}

static void release(struct record_queue *queue, uint64_t until)
{
    wait_for_consumer(queue);
    struct record_batch batch = queue->waiting, *rest = &queue->waiting;
    *rest = queue->released;
    queue->released = batch;
    rest->entries.count = rest->held.length = 0;
    if (!vector_reserve(&rest->entries, batch.entries.count) ||
        !text_reserve(&rest->held, batch.held.length)) {
        queue->failed = true;
        return;
    }
    queue->first_record_time = hold_back(&queue->released, until, rest);
    if (queue->may_use_thread && batch.held.length >= WORTH_A_THREAD)
        assistant_give(&queue->assistant, consume_released, queue);
    else
        consume_released(queue);
}

static void release_due(struct record_queue *queue)
{
    if (queue->due_until && !queue->failed)
        release(queue, queue->due_until);
    queue->due_until = 0;
}

static void release_older_half(struct record_queue *queue)
{
    keyed_list *entries = &queue->waiting.entries;
    queue->failed |= !keyed_sort(entries);
    if (queue->failed)
        return;
    queue->forced_until = entries->items[(entries->count - 1) / 2].key;
    release(queue, queue->forced_until);
}

/* Room for so many bytes of so many entries, which the caller lists. NULL if out of memory. */
static char *make_room(struct record_queue *queue, size_t size, size_t count)
{
    struct record_batch *waiting = &queue->waiting;
    if (waiting->held.length + waiting->entries.count * sizeof(struct keyed) > queue->capacity)
        release_older_half(queue);
    char *room =
        vector_reserve(&waiting->entries, count) ? text_reserve(&waiting->held, size) : NULL;
    queue->failed |= !room;
    return room;
}

void record_queue_add(struct record_queue *queue, const struct record *record, uint64_t time)
{
    if (!time_is_known(time)) {
        record_queue_catch_up(queue);
        queue->consume(queue->context, record, 0);
        return;
    }
    uint32_t size = (uint32_t)cursor_left(&record->body);
    struct held_record *held = (struct held_record *)make_room(queue, room_for(size), 1);
    if (!held)
        return;
    *held = (struct held_record){record->position, record->type,          size,
                                 record->misc,     record->cut_dump_size, record->body.big_endian};
    memcpy(held + 1, record->body.at, size);
    struct record_batch *waiting = &queue->waiting;
    waiting->entries.items[waiting->entries.count++] = (struct keyed){time, waiting->held.length};
    waiting->held.length += room_for(size);
    queue->newest = max_u64(queue->newest, time);
    queue->late_count += time < queue->forced_until && record->type != PERF_RECORD_SAMPLE;
}

void record_queue_add_repeats(struct record_queue *queue, const struct repeat *repeats,
                              size_t count)
{
    char *room = make_room(queue, count * sizeof *repeats, count);
    if (!room)
        return;
    memcpy(room, repeats, count * sizeof *repeats);
    struct record_batch *waiting = &queue->waiting;
    struct keyed *entries = waiting->entries.items + waiting->entries.count;
    uint64_t newest = queue->newest, first = waiting->held.length + IS_REPEAT;
    for (size_t i = 0; i < count; i++) {
        entries[i] = (struct keyed){repeats[i].time, first + i * sizeof *repeats};
        newest = max_u64(newest, repeats[i].time);
    }
    waiting->entries.count += count;
    waiting->held.length += count * sizeof *repeats;
    queue->newest = newest;
}

void record_queue_end_round(struct record_queue *queue)
{
    queue->capacity = CAPACITY_WITH_ROUNDS;
    queue->due_until = queue->newest_of_last_round;
    queue->newest_of_last_round = queue->newest;
    if (queue->waiting.held.length >= (queue->may_use_thread ? 2 * WORTH_A_THREAD : WORTH_A_BATCH))
        release_due(queue);
}

void record_queue_catch_up(struct record_queue *queue)
{
    release_due(queue);
    wait_for_consumer(queue);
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

#include "symd/formats/perf/chunks.h"

#include "symd/base/once.h"
#include "symd/base/parallel.h"

#include <unistd.h>

enum {
    CHUNK_SIZE = 320 << 10,   /* it stays in a processor's own cache */
    USUAL_OVERHANG = 4 << 10, /* of its last record */
    LONGEST_RECORD = UINT16_MAX,
    MOST_THREADS = 4, /* more would only wait for the queue */
};

struct chunk {
    _Alignas(64) uint8_t *data; /* threads keep to own cache lines */
    uint64_t position;
    size_t size;
    struct record_run run;
    bool is_surveyed;
};

struct stretch {
    struct abridger *abridger;
    int descriptor;
    uint64_t start, end;
    atomic_bool has_stopped;
    struct chunk chunks[2 * MOST_THREADS];

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t turn_passed;
    size_t turn;
    uint64_t next_record;
};

/* Reads on until it has `size` bytes, or as many as the stretch and the file give. */
static void fill(const struct stretch *stretch, struct chunk *chunk, size_t size)
{
    size = min_u64(size, stretch->end - chunk->position);
    ptrdiff_t count = pread(stretch->descriptor, chunk->data + chunk->size, size - chunk->size,
                            (off_t)(chunk->position + chunk->size));
    chunk->size += count > 0 ? (size_t)count : 0;
}

/* From `offset`, past the records that start in the chunk proper and that a run can hold. */
static size_t pass_records(const struct chunk *chunk, size_t offset, bool big_endian)
{
    struct cursor rest = cursor_at((struct bytes){chunk->data, chunk->size}, offset, big_endian);
    while (offset < CHUNK_SIZE) {
        uint32_t type = record_take(&rest).type;
        if (rest.overrun || (type >= RECORD_FIRST_OF_PERF && type != RECORD_END_OF_ROUND))
            break;
        offset = chunk->size - cursor_left(&rest);
    }
    return offset;
}

static void find_run(struct stretch *stretch, struct chunk *chunk)
{
    bool big_endian = stretch->abridger->header->big_endian;
    size_t first = stretch->next_record - chunk->position;
    size_t end = pass_records(chunk, first, big_endian);
    if (end < CHUNK_SIZE) {
        fill(stretch, chunk, CHUNK_SIZE + LONGEST_RECORD);
        end = pass_records(chunk, end, big_endian);
    }
    chunk->run.records = (struct bytes){chunk->data + first, end - first};
    chunk->run.position = stretch->next_record;
    stretch->next_record = chunk->position + end;
    stretch->has_stopped = end < CHUNK_SIZE;
}

static void take_turn(struct stretch *stretch, size_t index, struct chunk *chunk)
{
    HOLD_LOCK(&stretch->lock);
    while (stretch->turn != index)
        pthread_cond_wait(&stretch->turn_passed, &stretch->lock);
    stretch->has_stopped |= !chunk->data;
    if (!stretch->has_stopped)
        find_run(stretch, chunk);
    stretch->turn++;
    pthread_cond_broadcast(&stretch->turn_passed);
}

static void survey_chunk(void *context, size_t index, unsigned slot)
{
    struct stretch *stretch = context;
    struct chunk *chunk = &stretch->chunks[slot];
    chunk->data = chunk->data ?: malloc(CHUNK_SIZE + LONGEST_RECORD);
    chunk->position = stretch->start + index * CHUNK_SIZE;
    chunk->size = chunk->run.records.size = 0;
    if (chunk->data && !stretch->has_stopped)
        fill(stretch, chunk, CHUNK_SIZE + USUAL_OVERHANG);
    take_turn(stretch, index, chunk);
    chunk->is_surveyed = abridger_survey(stretch->abridger, &chunk->run);
}

static void pass_chunk_on(void *context, size_t index, unsigned slot)
{
    (void)index;
    struct stretch *stretch = context;
    struct record_queue *queue = stretch->abridger->queue;
    queue->failed |= !stretch->chunks[slot].is_surveyed;
    if (!queue->failed)
        abridger_pass_on(stretch->abridger, &stretch->chunks[slot].run);
}

uint64_t add_chunks(struct abridger *abridger, int descriptor, uint64_t start, uint64_t end,
                    unsigned threads)
{
    struct stretch stretch = {abridger,
                              descriptor,
                              start,
                              end,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .turn_passed = PTHREAD_COND_INITIALIZER,
                              .next_record = start};
    parallel_in_order((unsigned)min_u64(threads, MOST_THREADS), divide_up(end - start, CHUNK_SIZE),
                      survey_chunk, pass_chunk_on, &stretch);
    for (size_t i = 0; i < COUNT_OF(stretch.chunks); i++) {
        free(stretch.chunks[i].data);
        record_run_free(&stretch.chunks[i].run);
    }
    return stretch.next_record;
}

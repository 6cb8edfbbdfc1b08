#include "symd/serve/memo.h"

#include "symd/protocol/prefetch.h"

enum {
    OFFSET_BITS = 40, /* of a place; the module has the rest */
    LOOK_AHEAD = 16,
    RESULTS_AT_ONCE = 256,
    LARGEST_MEMO = 256 << 20, /* too small to hold more modules than a place has room for */
};

/* If two things share a hash, the later one is merely kept twice. */
static uint32_t *slot_for(struct memo *memo, struct id_map *map, uint64_t key)
{
    uint32_t *slot = memo->failed ? NULL : id_map_slot(map, key);
    memo->failed = !slot;
    return slot;
}

static uint32_t add_string(struct memo *memo, const char *string)
{
    struct text *json = &memo->scratch;
    json->length = 0;
    text_json_string(json, string);
    size_t words = divide_up(sizeof(struct memo_string) + json->length, sizeof(uint32_t));
    memo->failed |= json->failed || memo->strings.count + words >= NO_ID / sizeof(uint32_t) ||
                    !vector_reserve(&memo->strings, words);
    uint32_t *id = slot_for(memo, &memo->strings_by_hash, hash_bytes(json->data, json->length) | 1);
    if (!id)
        return NO_ID;
    if (*id != NO_ID && memo_string(memo, *id)->length == json->length &&
        memcmp(memo_string(memo, *id)->json, json->data, json->length) == 0)
        return *id;
    *id = (uint32_t)memo->strings.count;
    memo->strings.count += words;
    *memo_string(memo, *id) = (struct memo_string){.length = (uint32_t)json->length};
    memcpy(memo_string(memo, *id)->json, json->data, json->length);
    return *id;
}

static uint32_t find_string(struct memo *memo, const char *string)
{
    uint32_t *id = string ? slot_for(memo, &memo->strings_by_pointer, (uintptr_t)string) : NULL;
    if (id && *id == NO_ID)
        *id = add_string(memo, string);
    return id ? *id : NO_ID;
}

static struct sought_frame sought_frame(struct memo_frame_key key)
{
    return (struct sought_frame){key, hash_bytes(&key, sizeof key) | 1};
}

static uint32_t find_frame(struct memo *memo, const struct sought_frame *sought)
{
    uint32_t *id = slot_for(memo, &memo->frames_by_hash, sought->hash);
    if (!id)
        return NO_ID;
    if (*id == NO_ID ||
        memcmp(&memo->frames.items[*id].key, &sought->key, sizeof sought->key) != 0) {
        *id = (uint32_t)memo->frames.count;
        memo->failed = !vector_push(&memo->frames, (struct memo_frame){.key = sought->key});
    }
    return *id;
}

void memo_turn_to(struct memo *memo, uint64_t serial, enum symd_names names)
{
    uint32_t *number = slot_for(memo, &memo->modules, serial * (SYMD_NAMES_RAW + 1) + names);
    if (number && *number == NO_ID)
        *number = (uint32_t)memo->modules.count;
    if (number && *number != memo->module) {
        id_map_free(&memo->strings_by_pointer);
        memo->module = *number;
    }
}

/* 0 for an offset that lies beyond any file. */
static uint64_t place_of(const struct memo *memo, uint64_t offset)
{
    return offset >> OFFSET_BITS ? 0 : (uint64_t)memo->module << OFFSET_BITS | offset;
}

void memo_recall(const struct memo *memo, const uint64_t *offsets, size_t count, uint32_t *chains)
{
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            id_map_prefetch(&memo->chains_by_place, place_of(memo, offsets[i + LOOK_AHEAD]));
        chains[i] = id_map_find(&memo->chains_by_place, place_of(memo, offsets[i]));
    }
}

/* Each table is a cache miss, so all frames go through the strings' before any meets the next. */
static void list_frames(struct memo *memo, const struct symd_results *results, size_t index)
{
    const struct symd_result *result = symd_results_get(results, index);
    const struct symd_result *later = symd_results_get(results, index + 3);
    results_prefetch(results, index, false);
    for (size_t depth = 0; later && depth < later->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(later, depth);
        id_map_prefetch(&memo->strings_by_pointer, (uintptr_t)frame->function);
        id_map_prefetch(&memo->strings_by_pointer, (uintptr_t)frame->file);
    }
    uint32_t reason = result->reason ? find_string(memo, symd_reason_code(result->reason)) : NO_ID;
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        uint32_t function = find_string(memo, frame->function);
        struct sought_frame sought = sought_frame(
            (struct memo_frame_key){function, find_string(memo, frame->file), reason, frame->line,
                                    frame->column, frame->inlined ? MEMO_INLINED : MEMO_OUTERMOST});
        id_map_prefetch(&memo->frames_by_hash, sought.hash);
        memo->failed |= !vector_push(&memo->sought, sought);
    }
}

/* Takes its frames from those that are listed, from `*next` on. */
static uint32_t add_chain(struct memo *memo, uint64_t offset, const struct symd_result *result,
                          size_t *next)
{
    size_t id = memo->chains.count;
    size_t words = sizeof(struct memo_chain) / sizeof(uint32_t) + result->frame_count;
    memo->failed |= id + words >= NO_ID / sizeof(uint32_t) || !vector_reserve(&memo->chains, words);
    if (memo->failed)
        return NO_ID;
    struct memo_chain *chain = (struct memo_chain *)&memo->chains.items[id];
    memo->chains.count += words;
    *chain = (struct memo_chain){result->frame_count, result->reason};
    for (size_t depth = 0; depth < chain->count; depth++) {
        if (*next + LOOK_AHEAD < memo->sought.count) {
            uint32_t later =
                id_map_find(&memo->frames_by_hash, memo->sought.items[*next + LOOK_AHEAD].hash);
            prefetch_at(memo->frames.items, later == NO_ID ? 0 : later * sizeof(struct memo_frame));
        }
        chain->frames[depth] = find_frame(memo, &memo->sought.items[(*next)++]);
    }
    uint64_t place = place_of(memo, offset);
    uint32_t *slot = place ? slot_for(memo, &memo->chains_by_place, place) : NULL;
    if (slot)
        *slot = (uint32_t)id;
    return (uint32_t)id;
}

void memo_learn(struct memo *memo, const uint64_t *offsets, const struct symd_results *results,
                size_t count, uint32_t *chains)
{
    for (size_t first = 0; first < count; first += RESULTS_AT_ONCE) {
        size_t end = min_u64(first + RESULTS_AT_ONCE, count), next = 0;
        memo->sought.count = 0;
        for (size_t i = first; i < end; i++)
            list_frames(memo, results, i);
        for (size_t i = first; i < end; i++) {
            while (*chains != NO_ID)
                chains++;
            *chains++ = add_chain(memo, offsets[i], symd_results_get(results, i), &next);
        }
    }
}

uint32_t memo_learn_miss(struct memo *memo, const char *reason, uint32_t mapping)
{
    struct sought_frame sought = sought_frame(
        (struct memo_frame_key){NO_ID, NO_ID, find_string(memo, reason), mapping, 0, MEMO_MISS});
    return find_frame(memo, &sought);
}

static uint64_t memo_size(const struct memo *memo)
{
    size_t slots = memo->strings_by_hash.capacity + memo->frames_by_hash.capacity +
                   memo->chains_by_place.capacity + memo->modules.capacity +
                   memo->strings_by_pointer.capacity;
    return slots * sizeof(struct id_slot) + vector_bytes(&memo->strings) +
           vector_bytes(&memo->chains) + vector_bytes(&memo->frames);
}

void memo_free(struct memo *memo)
{
    vector_free(&memo->strings);
    vector_free(&memo->chains);
    vector_free(&memo->frames);
    id_map_free(&memo->strings_by_hash);
    id_map_free(&memo->frames_by_hash);
    id_map_free(&memo->chains_by_place);
    id_map_free(&memo->modules);
    id_map_free(&memo->strings_by_pointer);
    text_free(&memo->scratch);
    vector_free(&memo->sought);
    *memo = (struct memo){0};
}

/* The first that is free, so that as few as possible have to learn. */
struct memo *memo_shelf_take(struct memo_shelf *shelf, struct memo *spare)
{
    for (size_t i = 0; i < SHELF_SIZE; i++)
        if (!atomic_exchange(&shelf->is_taken[i], true))
            return &shelf->memos[i];
    return spare;
}

void memo_shelf_put_back(struct memo_shelf *shelf, struct memo *memo, uint64_t budget)
{
    size_t i = 0;
    while (i < SHELF_SIZE && memo != &shelf->memos[i])
        i++;
    if (i == SHELF_SIZE || memo->failed || memo->reply > INT32_MAX ||
        memo_size(memo) > min_u64(budget / SHELF_SIZE, LARGEST_MEMO))
        memo_free(memo);
    if (i < SHELF_SIZE)
        atomic_store(&shelf->is_taken[i], false);
}

void memo_shelf_free(struct memo_shelf *shelf)
{
    for (size_t i = 0; i < SHELF_SIZE; i++)
        memo_free(&shelf->memos[i]);
}

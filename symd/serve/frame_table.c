#include "symd/serve/frame_table.h"

#include "symd/base/json.h"

/* What a miss has in place of a frame's `inlined`. */
enum {
    IS_MISS = 2
};

static bool was_written_as(const struct frame_table *table, uint32_t id, size_t start)
{
    /* It ends with its quote, so no other string can merely start with it. */
    const char *text = table->strings.data;
    return memcmp(text + table->string_starts.items[id], text + start,
                  table->strings.length - start) == 0;
}

/* Writes it first, and takes that back if it was there already. */
static uint32_t add_string(struct frame_table *table, const char *string)
{
    struct text *out = &table->strings;
    size_t mark = out->length, start = mark + (mark != 0);
    json_put_string(&(struct json_writer){.out = out, .needs_comma = mark != 0}, NULL, string);
    if (out->failed)
        return NO_ID;
    uint32_t *id = id_map_slot(&table->strings_by_hash,
                               hash_bytes(out->data + start, out->length - start) | 1);
    if (id && *id != NO_ID && was_written_as(table, *id, start)) {
        out->length = mark;
        return *id;
    }
    out->failed = !id || !vector_push(&table->string_starts, start);
    return out->failed ? NO_ID : (*id = (uint32_t)table->string_starts.count - 1);
}

/* NO_ID for NULL. A lack of memory shows in `strings`. */
static ALWAYS_INLINE uint32_t find_string(struct frame_table *table, const char *string)
{
    if (!string)
        return NO_ID;
    uint32_t *id = id_map_slot(&table->strings_by_pointer, (uintptr_t)string);
    if (id && *id == NO_ID)
        *id = add_string(table, string);
    table->strings.failed |= !id;
    return id ? *id : NO_ID;
}

static ALWAYS_INLINE void put_position(struct json_writer *json, const char *key, uint32_t id)
{
    if (id == NO_ID)
        json_put_null(json, key);
    else
        json_put_number(json, key, id);
}

static ALWAYS_INLINE void write_frame(struct text *out, const struct frame_key *key,
                                      const char *reason)
{
    bool is_miss = key->inlined == IS_MISS;
    struct json_writer json = {.out = out, .needs_comma = out->length != 0};
    json_begin_object(&json, NULL);
    put_position(&json, "function", is_miss ? NO_ID : key->function);
    put_position(&json, "file", is_miss ? NO_ID : key->file);
    json_put_number(&json, "line", key->line);
    json_put_number(&json, "column", key->column);
    json_put_bool(&json, "inlined", key->inlined && !is_miss);
    if (reason && is_miss) {
        json_put_string(&json, "reason", reason);
        put_position(&json, "mapping", key->function);
    } else if (reason) {
        json_put_string(&json, "incomplete", reason);
    }
    json_end_object(&json);
}

static uint32_t add_key(struct frame_table *table, struct frame_key key, const char *reason)
{
    uint32_t *id = id_map_slot(&table->frames_by_hash, hash_bytes(&key, sizeof key) | 1);
    if (id && *id != NO_ID && memcmp(&table->keys.items[*id], &key, sizeof key) == 0)
        return *id;
    if (!id || table->strings.failed || !vector_push(&table->keys, key))
        return NO_ID;
    write_frame(&table->frames, &key, reason);
    return table->frames.failed ? NO_ID : (*id = (uint32_t)table->keys.count - 1);
}

uint32_t frame_table_add(struct frame_table *table, const struct symd_frame *frame,
                         enum symd_reason incomplete)
{
    struct frame_key key = {.function = find_string(table, frame->function),
                            .line = frame->line,
                            .column = frame->column,
                            .inlined = frame->inlined,
                            .reason = incomplete};
    key.file = find_string(table, frame->file);
    return add_key(table, key, incomplete ? symd_reason_code(incomplete) : NULL);
}

uint32_t frame_table_add_miss(struct frame_table *table, const char *reason, uint32_t mapping)
{
    uint64_t hash = hash_bytes(reason, strlen(reason));
    struct frame_key key = {.function = mapping,
                            .file = (uint32_t)(hash >> 32),
                            .inlined = IS_MISS,
                            .reason = (uint32_t)hash};
    return add_key(table, key, reason);
}

/* Wiping a large table for the sake of a few keys would take longer than growing a new one. */
static void empty_map(struct id_map *map)
{
    const size_t sparsest = 16;
    if (map->count * sparsest < map->capacity)
        id_map_free(map);
    else if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void frame_table_forget_pointers(struct frame_table *table)
{
    if (table->strings_by_pointer.count)
        empty_map(&table->strings_by_pointer);
}

void frame_table_clear(struct frame_table *table)
{
    frame_table_forget_pointers(table);
    empty_map(&table->strings_by_hash);
    empty_map(&table->frames_by_hash);
    table->string_starts.count = table->keys.count = 0;
    table->strings.length = table->frames.length = 0;
    table->strings.failed = table->frames.failed = false;
}

void frame_table_free(struct frame_table *table)
{
    text_free(&table->strings);
    text_free(&table->frames);
    vector_free(&table->string_starts);
    vector_free(&table->keys);
    id_map_free(&table->strings_by_hash);
    id_map_free(&table->strings_by_pointer);
    id_map_free(&table->frames_by_hash);
}

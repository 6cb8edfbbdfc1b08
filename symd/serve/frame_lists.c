#include "symd/serve/frame_lists.h"

#include "symd/base/json.h"
#include "symd/protocol/prefetch.h"

void frame_lists_begin(struct frame_lists *lists, struct memo *memo)
{
    lists->strings.length = lists->frames.length = 0;
    lists->next_string = lists->next_frame = (struct numeral){"0", 1};
    memo->reply++;
}

static ALWAYS_INLINE void count_up(struct numeral *numeral)
{
    size_t place = numeral->length;
    while (place && numeral->digits[place - 1] == '9')
        numeral->digits[--place] = '0';
    if (place) {
        numeral->digits[place - 1]++;
    } else {
        numeral->digits[numeral->length++] = '0';
        numeral->digits[0] = '1';
    }
}

/* These write into room that was reserved for all of them, as a text's length is slow to keep. */
static ALWAYS_INLINE char *put_numeral(char *room, const struct numeral *numeral)
{
    memcpy(room, numeral, sizeof *numeral);
    return room + numeral->length;
}

static ALWAYS_INLINE char *put_literal(char *room, const char *literal)
{
    return mempcpy(room, literal, strlen(literal));
}

/* Gives it the next position unless it has one. */
static ALWAYS_INLINE bool is_new(const struct memo *memo, struct memo_mark *mark,
                                 struct numeral *next)
{
    if (mark->reply == memo->reply)
        return false;
    *mark = (struct memo_mark){memo->reply, *next};
    count_up(next);
    return true;
}

static ALWAYS_INLINE char *put_position(char *room, struct frame_lists *lists, struct memo *memo,
                                        uint32_t id)
{
    if (id == NO_ID)
        return put_literal(room, "null");
    struct memo_string *string = memo_string(memo, id);
    if (is_new(memo, &string->mark, &lists->next_string)) {
        struct json_writer list = {.out = &lists->strings,
                                   .needs_comma = lists->strings.length != 0};
        text_append(json_begin_value(&list, NULL), string->json, string->length);
    }
    return put_numeral(room, &string->mark.position);
}

static void write_frame(struct frame_lists *lists, struct memo *memo,
                        const struct memo_frame_key *key)
{
    const size_t longest_start = 160;
    bool is_miss = key->kind == MEMO_MISS;
    char *at = text_reserve(&lists->frames, longest_start);
    if (!at)
        return;
    if (lists->frames.length)
        *at++ = ',';
    at = put_position(put_literal(at, "{\"function\":"), lists, memo, key->function);
    at = put_position(put_literal(at, ",\"file\":"), lists, memo, key->file);
    at = put_decimal(put_literal(at, ",\"line\":"), is_miss ? 0 : key->line);
    at = put_decimal(put_literal(at, ",\"column\":"), key->column);
    at = put_literal(at, ",\"inlined\":");
    at = key->kind == MEMO_INLINED ? put_literal(at, "true") : put_literal(at, "false");
    text_end_at(&lists->frames, at);
    struct json_writer json = {.out = &lists->frames, .needs_comma = true};
    if (key->reason != NO_ID) {
        const struct memo_string *reason = memo_string(memo, key->reason);
        text_append(json_begin_value(&json, is_miss ? "reason" : "incomplete"), reason->json,
                    reason->length);
    }
    if (is_miss && key->line == NO_ID)
        json_put_null(&json, "mapping");
    else if (is_miss)
        json_put_number(&json, "mapping", key->line);
    json_end_object(&json);
}

void frame_lists_add(struct frame_lists *lists, struct memo *memo, const uint32_t *frames,
                     size_t count, struct text *out)
{
    char *at = text_reserve(out, count * (sizeof(struct numeral) + 1));
    if (!at)
        return;
    for (size_t i = 0; i < count; i++) {
        struct memo_frame *frame = &memo->frames.items[frames[i]];
        if (is_new(memo, &frame->mark, &lists->next_frame))
            write_frame(lists, memo, &frame->key);
        *at = ',';
        at = put_numeral(at + (i > 0), &frame->mark.position);
    }
    text_end_at(out, at);
}

/* A chain leads to frames, and those to strings, so each step is taken a few chains sooner. */
void frame_lists_prefetch(const struct memo *memo, const uint32_t *chains, size_t count)
{
    const size_t step = 3;
    if (count <= 3 * step)
        return;
    prefetch_lines(memo_chain(memo, chains[3 * step]), 2);
    const struct memo_chain *far = memo_chain(memo, chains[2 * step]);
    for (size_t i = 0; i < far->count; i++)
        prefetch_lines(&memo->frames.items[far->frames[i]], 2);
    const struct memo_chain *near = memo_chain(memo, chains[step]);
    for (size_t i = 0; i < near->count; i++) {
        const struct memo_frame_key *key = &memo->frames.items[near->frames[i]].key;
        if (key->function != NO_ID && key->file != NO_ID) {
            prefetch_lines(memo_string(memo, key->function), 3);
            prefetch_lines(memo_string(memo, key->file), 1);
        }
    }
}

void frame_lists_free(struct frame_lists *lists)
{
    text_free(&lists->strings);
    text_free(&lists->frames);
}

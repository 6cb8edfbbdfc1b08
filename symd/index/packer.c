#include "symd/index/packer.h"

#include "symd/base/cursor.h"

#include <endian.h>

struct frame_of_reference {
    uint32_t bases[PACKED_MOST_FIELDS];
    uint8_t widths[PACKED_MOST_FIELDS];
};

struct records {
    const uint32_t *fields;
    size_t count;
    unsigned field_count;
};

/* Fields are compared plus one, which makes NO_ID a neighbour of 0. */
static struct frame_of_reference measure(struct records records)
{
    struct frame_of_reference frame = {0};
    for (unsigned field = 0; field < records.field_count; field++) {
        uint32_t least = UINT32_MAX;
        uint32_t most = 0;
        for (size_t i = 0; i < records.count; i++) {
            uint32_t value = records.fields[i * records.field_count + field] + 1;
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        frame.bases[field] = least - 1;
        frame.widths[field] = (uint8_t)(most == least ? 0 : 32 - __builtin_clz(most - least));
    }
    return frame;
}

/* Pads the records to whole bytes. False if they would have more than 8. */
static bool make_even(struct frame_of_reference *frame, unsigned field_count)
{
    unsigned width = 0, narrowest = 0;
    for (unsigned field = 0; field < field_count; field++) {
        width += frame->widths[field];
        narrowest = frame->widths[field] < frame->widths[narrowest] ? field : narrowest;
    }
    frame->widths[narrowest] = (uint8_t)(frame->widths[narrowest] + -width % 8);
    return width <= 64;
}

static uint8_t *put_u32(uint8_t *out, uint32_t value)
{
    value = htole32(value);
    return mempcpy(out, &value, sizeof value);
}

/* Stores 8 bytes for every field, and keeps those that are whole. Returns the end. */
static uint8_t *put_records(uint8_t *out, struct records records, struct frame_of_reference frame)
{
    const uint32_t *next = records.fields;
    uint64_t pending = 0;
    unsigned pending_width = 0;
    for (size_t i = 0; i < records.count; i++) {
        for (unsigned field = 0; field < records.field_count; field++) {
            pending |= (uint64_t)(*next++ - frame.bases[field]) << pending_width;
            pending_width += frame.widths[field];
            memcpy(out, &(uint64_t){htole64(pending)}, sizeof pending);
            out += pending_width / 8;
            pending >>= pending_width / 8 * 8;
            pending_width %= 8;
        }
    }
    return out + (pending_width != 0);
}

static void put_group(struct packer *packer, struct records records,
                      struct frame_of_reference frame)
{
    size_t header_size = PACKED_GROUP_HEADER_SIZE(packer->field_count);
    size_t most_bytes = sizeof(uint32_t[PACKED_GROUP_SIZE][PACKED_MOST_FIELDS]) + sizeof(uint64_t);
    packer->failed = packer->failed || packer->count > UINT32_MAX - 2 * PACKED_GROUP_SIZE ||
                     packer->groups.count + packer->bits.count > UINT32_MAX - 2 * most_bytes ||
                     !vector_reserve(&packer->groups, header_size) ||
                     !vector_reserve(&packer->bits, most_bytes);
    if (packer->failed)
        return;
    uint8_t *header =
        put_u32(packer->groups.items + packer->groups.count, (uint32_t)packer->bits.count);
    for (unsigned field = 0; field < packer->field_count; field++) {
        header = put_u32(header, frame.bases[field]);
        *header++ = frame.widths[field];
    }
    packer->groups.count += header_size;
    uint8_t *end = put_records(packer->bits.items + packer->bits.count, records, frame);
    packer->bits.count = (size_t)(end - packer->bits.items);
}

void packer_flush(struct packer *packer)
{
    unsigned field_count = packer->field_count;
    struct records all = {packer->waiting.items, packer->waiting.count / field_count, field_count};
    struct frame_of_reference common =
        packer->is_even ? measure(all) : (struct frame_of_reference){0};
    packer->is_even = packer->is_even && make_even(&common, field_count);
    for (size_t first = 0; first < all.count; first += PACKED_GROUP_SIZE) {
        struct records group = {all.fields + first * field_count,
                                min_u64(all.count - first, PACKED_GROUP_SIZE), field_count};
        put_group(packer, group, packer->is_even ? common : measure(group));
    }
    packer->waiting.count = 0;
}

bool packer_finish(struct packer *packer)
{
    packer->is_even &= packer->count != 0;
    if (packer->waiting.count)
        packer_flush(packer);
    vector_free(&packer->waiting);
    if (packer->failed || !vector_reserve(&packer->bits, PACKED_PADDING))
        return false;
    memset(packer->bits.items + packer->bits.count, 0, PACKED_PADDING);
    packer->bits.count += PACKED_PADDING;

    /* Only now is it known where the bits start. */
    struct bytes groups = {packer->groups.items, packer->groups.count};
    for (size_t at = 0; at < groups.size; at += PACKED_GROUP_HEADER_SIZE(packer->field_count)) {
        struct cursor offset = cursor_at(groups, at, false);
        put_u32(packer->groups.items + at, cursor_u32(&offset) + (uint32_t)groups.size);
    }
    return true;
}

void packer_free(struct packer *packer)
{
    vector_free(&packer->groups);
    vector_free(&packer->bits);
    vector_free(&packer->waiting);
}

#include "symd/index/packer.h"

#include "symd/base/cursor.h"

#include <endian.h>

struct frame_of_reference {
    uint32_t bases[PACKED_MOST_FIELDS];
    uint8_t widths[PACKED_MOST_FIELDS];
};

/* Fields are compared plus one, which makes NO_ID a neighbour of 0. */
static struct frame_of_reference measure(const struct packer *packer, unsigned count)
{
    struct frame_of_reference frame = {0};
    for (unsigned field = 0; field < packer->field_count; field++) {
        uint32_t least = UINT32_MAX;
        uint32_t most = 0;
        for (unsigned i = 0; i < count; i++) {
            uint32_t value = packer->waiting[i][field] + 1;
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        frame.bases[field] = least - 1;
        frame.widths[field] = (uint8_t)(most == least ? 0 : 32 - __builtin_clz(most - least));
    }
    return frame;
}

static uint8_t *put_u32(uint8_t *out, uint32_t value)
{
    value = htole32(value);
    return mempcpy(out, &value, sizeof value);
}

/* Stores 8 bytes for every field, and keeps those that are whole. Returns the end. */
static uint8_t *put_records(uint8_t *out, const struct packer *packer, unsigned count,
                            struct frame_of_reference frame)
{
    const unsigned field_count = packer->field_count;
    uint64_t pending = 0;
    unsigned pending_width = 0;
    for (unsigned i = 0; i < count; i++) {
        for (unsigned field = 0; field < field_count; field++) {
            pending |= (uint64_t)(packer->waiting[i][field] - frame.bases[field]) << pending_width;
            pending_width += frame.widths[field];
            memcpy(out, &(uint64_t){htole64(pending)}, sizeof pending);
            out += pending_width / 8;
            pending >>= pending_width / 8 * 8;
            pending_width %= 8;
        }
    }
    return out + (pending_width != 0);
}

void packer_flush(struct packer *packer, unsigned count)
{
    size_t header_size = PACKED_GROUP_HEADER_SIZE(packer->field_count);
    size_t most_bytes = sizeof packer->waiting + sizeof(uint64_t);
    packer->failed = packer->failed || packer->count > UINT32_MAX - 2 * PACKED_GROUP_SIZE ||
                     packer->groups.count + packer->bits.count > UINT32_MAX - 2 * most_bytes ||
                     !vector_reserve(&packer->groups, header_size) ||
                     !vector_reserve(&packer->bits, most_bytes);
    if (packer->failed)
        return;
    struct frame_of_reference frame = measure(packer, count);
    uint8_t *header =
        put_u32(packer->groups.items + packer->groups.count, (uint32_t)packer->bits.count);
    for (unsigned field = 0; field < packer->field_count; field++) {
        header = put_u32(header, frame.bases[field]);
        *header++ = frame.widths[field];
    }
    packer->groups.count += header_size;
    uint8_t *end = put_records(packer->bits.items + packer->bits.count, packer, count, frame);
    packer->bits.count = (size_t)(end - packer->bits.items);
}

bool packer_finish(struct packer *packer)
{
    if (packer->count % PACKED_GROUP_SIZE)
        packer_flush(packer, packer->count % PACKED_GROUP_SIZE);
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
}

/* Writing one packed table of format.h, record by record. A zeroed packer is empty. */
#ifndef INDEX_PACKER_H
#define INDEX_PACKER_H

#include "symd/base/vector.h"
#include "symd/index/format.h"

struct packer {
    VECTOR(uint8_t) groups; /* the table is these two, one after the other */
    VECTOR(uint8_t) bits;
    uint32_t count;
    unsigned field_count;
    bool failed; /* out of memory, or of 32-bit numbers; it stays set */
    uint32_t waiting[PACKED_GROUP_SIZE][PACKED_MOST_FIELDS];
};

/* Packs the first `count` waiting records as a group. */
void packer_flush(struct packer *packer, unsigned count);

/* All of a table's records are of one struct, which has only 32-bit fields. */
static ALWAYS_INLINE void packer_add(struct packer *packer, const void *record, size_t size)
{
    packer->field_count = (unsigned)(size / sizeof(uint32_t));
    memcpy(packer->waiting[packer->count++ % PACKED_GROUP_SIZE], record, size);
    if (packer->count % PACKED_GROUP_SIZE == 0)
        packer_flush(packer, PACKED_GROUP_SIZE);
}

/* Call it once, after the last record. False if anything failed. */
bool packer_finish(struct packer *packer);

void packer_free(struct packer *packer);

#endif

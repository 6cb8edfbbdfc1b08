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
    bool is_even; /* set it before the first record, as a wish; it stays if the records allow */
    bool failed;  /* out of memory, or of 32-bit numbers; it stays set */
    VECTOR(uint32_t) waiting; /* the fields of a group's records; of all, if it is to be even */
};

/* Packs the waiting records. */
void packer_flush(struct packer *packer);

/* All of a table's records are of one struct, which has only 32-bit fields. */
static ALWAYS_INLINE void packer_add(struct packer *packer, const void *record, size_t size)
{
    packer->field_count = (unsigned)(size / sizeof(uint32_t));
    packer->failed |= !vector_reserve(&packer->waiting, packer->field_count);
    if (packer->failed)
        return;
    memcpy(packer->waiting.items + packer->waiting.count, record, size);
    packer->waiting.count += packer->field_count;
    if (++packer->count % PACKED_GROUP_SIZE == 0 && !packer->is_even)
        packer_flush(packer);
}

/* Call it once, after the last record. False if anything failed. */
bool packer_finish(struct packer *packer);

void packer_free(struct packer *packer);

#endif

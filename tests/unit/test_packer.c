/* Packed tables give back what went in, whatever the widths. */
#include "symd/base/text.h"
#include "symd/index/packer.h"
#include "symd/index/records.h"

#include "unit.h"

enum {
    MOST_RECORDS = 300
};

static void fill(struct index_symbol *records, uint32_t count, uint64_t *seed)
{
    for (size_t field = 0; field < PACKED_FIELD_COUNT(*records); field++) {
        uint32_t base = random_below(seed, 3) ? (uint32_t)random_next(seed) : NO_ID;
        uint64_t spread = UINT64_C(1) << random_below(seed, 33);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t value = base + (uint32_t)random_below(seed, spread);
            memcpy((char *)&records[i] + field * sizeof value, &value, sizeof value);
        }
    }
}

TEST(every_record_reads_back_and_none_past_the_end)
{
    uint64_t seed = 1;
    for (uint32_t count = 0; count < MOST_RECORDS; count++) {
        struct index_symbol records[MOST_RECORDS], found;
        fill(records, count, &seed);
        CLEANUP(packer_free) struct packer packer = {0};
        for (uint32_t i = 0; i < count; i++)
            packer_add(&packer, &records[i], sizeof *records);
        assert_true(packer_finish(&packer));

        AUTO_TEXT struct text table = {0};
        text_append(&table, packer.groups.items, packer.groups.count);
        text_append(&table, packer.bits.items, packer.bits.count);
        struct index index = {
            .tables[TABLE_SYMBOLS] = {(const uint8_t *)table.data, table.length},
            .record_counts[TABLE_SYMBOLS] = count,
            .all_pages_are_sound = true,
        };
        for (uint32_t i = 0; i < count; i++) {
            assert_true(PACKED_FETCH(&index, TABLE_SYMBOLS, i, &found));
            assert_memory_equal(&found, &records[i], sizeof found);
        }
        assert_false(index_is_damaged(&index));
        assert_false(PACKED_FETCH(&index, TABLE_SYMBOLS, count, &found));
        assert_true(index_is_damaged(&index));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_reads_back_and_none_past_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

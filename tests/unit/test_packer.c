/* Packed tables give back what went in, whatever the widths. */
#include "symd/base/text.h"
#include "symd/index/packer.h"
#include "symd/index/records.h"

#include "unit.h"

enum {
    MOST_RECORDS = 300
};

static void fill(struct index_symbol *records, uint32_t count, unsigned widest, uint64_t *seed)
{
    for (size_t field = 0; field < PACKED_FIELD_COUNT(*records); field++) {
        uint32_t base = random_below(seed, 3) ? (uint32_t)random_next(seed) : NO_ID;
        uint64_t spread = UINT64_C(1) << random_below(seed, widest + 1);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t value = base + (uint32_t)random_below(seed, spread);
            memcpy((char *)&records[i] + field * sizeof value, &value, sizeof value);
        }
    }
}

static void check_even(struct index *index, const struct index_symbol *records, uint32_t count)
{
    const size_t field_count = PACKED_FIELD_COUNT(*records);
    struct even_layout layout;
    struct index_symbol found;
    assert_true(even_layout_read(index, TABLE_SYMBOLS, field_count, &layout));
    for (uint32_t i = 0; i < count; i++) {
        assert_true(even_fetch(index, &layout, i, &found, field_count));
        assert_memory_equal(&found, &records[i], sizeof found);
    }
    assert_false(even_fetch(index, &layout, count, &found, field_count));
    assert_true(atomic_exchange(&index->is_damaged, false));
}

/* Tells whether the table came out even. */
static bool check_table(uint32_t count, unsigned widest, bool is_to_be_even, uint64_t *seed)
{
    struct index_symbol records[MOST_RECORDS], found;
    fill(records, count, widest, seed);
    CLEANUP(packer_free) struct packer packer = {.is_even = is_to_be_even};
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
    if (packer.is_even)
        check_even(&index, records, count);
    for (uint32_t i = 0; i < count; i++) {
        assert_true(PACKED_FETCH(&index, TABLE_SYMBOLS, i, &found));
        assert_memory_equal(&found, &records[i], sizeof found);
    }
    assert_false(index_is_damaged(&index));
    assert_false(PACKED_FETCH(&index, TABLE_SYMBOLS, count, &found));
    assert_true(index_is_damaged(&index));
    return packer.is_even;
}

TEST(every_record_reads_back_and_none_past_the_end)
{
    uint64_t seed = 1;
    for (uint32_t count = 0; count < MOST_RECORDS; count++)
        assert_false(check_table(count, 32, false, &seed));
}

/* Six fields of up to 20 bits fit a word about half of the time. */
TEST(an_even_table_reads_both_ways_and_a_wide_one_is_not_even)
{
    uint64_t seed = 1;
    unsigned even_count = 0;
    for (uint32_t count = 0; count < MOST_RECORDS; count++)
        even_count += check_table(count, 20, true, &seed);
    assert_in_range(even_count, MOST_RECORDS / 4, 3 * MOST_RECORDS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_reads_back_and_none_past_the_end),
        cmocka_unit_test(an_even_table_reads_both_ways_and_a_wide_one_is_not_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "symd/base/cursor.h"

#include "unit.h"

#define OVER(literal, big_endian) \
    cursor_at((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1}, 0, big_endian)

TEST(reads_both_byte_orders)
{
    struct cursor little = OVER("\1\2\3\4\5\6\7\10\11", false);
    struct cursor big = OVER("\1\2\3\4\5\6\7\10\11", true);
    assert_int_equal(cursor_u16(&little), 0x0201);
    assert_int_equal(cursor_u16(&big), 0x0102);
    assert_int_equal(cursor_uint(&little, 3), 0x050403);
    assert_int_equal(cursor_uint(&big, 3), 0x030405);
    assert_int_equal(cursor_u32(&little), 0x09080706);
    assert_int_equal(cursor_u32(&big), 0x06070809);
    assert_false(little.overrun || big.overrun);
}

TEST(an_overrun_yields_zero_and_stays)
{
    struct cursor cursor = OVER("\1\2\3", false);
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.overrun);
    assert_true(cursor_split(&cursor, 0).overrun);
    assert_true(cursor_at((struct bytes){0}, UINT64_MAX, false).overrun);
}

TEST(reads_leb128)
{
    struct cursor cursor =
        OVER("\xb9\x64\x80\x7f\xff\x00\x81\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00", false);
    assert_int_equal(cursor_uleb(&cursor), 12857);
    assert_int_equal(cursor_sleb(&cursor), -128);
    assert_int_equal(cursor_sleb(&cursor), 127);
    assert_int_equal(cursor_uleb(&cursor), 1);
    assert_false(cursor.overrun);

    cursor = OVER("\x80\x80", false);
    cursor_uleb(&cursor);
    assert_true(cursor.overrun);
}

TEST(a_string_needs_its_terminator)
{
    struct cursor cursor = OVER("ab\0cd", false);
    struct bytes table = string_table((struct bytes){cursor.at, cursor_left(&cursor)});
    assert_string_equal(string_at(table, 1), "b");
    assert_null(string_at(table, 3));
    assert_string_equal(cursor_string(&cursor), "ab");
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.overrun);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_both_byte_orders),
        cmocka_unit_test(an_overrun_yields_zero_and_stays),
        cmocka_unit_test(reads_leb128),
        cmocka_unit_test(a_string_needs_its_terminator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

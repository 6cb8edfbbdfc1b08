#include "symd/base/json.h"
#include "symd/base/protobuf.h"

#include <math.h>

#include "unit.h"

static void write_sample(struct json_writer *json, bool has_lines)
{
    json_begin_object(json, NULL);
    json_put_signed(json, "low", INT64_MIN);
    json_put_key(json, "a\"b");
    json_begin_array(json, NULL);
    if (has_lines)
        json_break_line(json, 2);
    json_put_address(json, NULL, 0x1a);
    json_put_raw(json, NULL, "", 0);
    json_put_real(json, NULL, NAN, 2);
    if (has_lines)
        json_break_line(json, 2);
    json_begin_object(json, NULL);
    json_end_object(json);
    if (has_lines)
        json_break_line(json, 0);
    json_end_array(json);
    json_put_string(json, "s", "\n\xff");
    json_put_bool(json, "b", false);
    json_end_object(json);
    json_end_line(json);
}

TEST(json_has_its_commas_and_escapes)
{
    AUTO_TEXT struct text out = {0};
    struct json_writer json = {.out = &out};
    write_sample(&json, false);
    json.is_spaced = true;
    write_sample(&json, true);
    assert_string_equal(
        text_terminated(&out),
        "{\"low\":-9223372036854775808,\"a\\\"b\":[\"0x1a\",null,{}],"
        "\"s\":\"\\u000a\\ufffd\",\"b\":false}\n"
        "{\"low\": -9223372036854775808, \"a\\\"b\": [\n  \"0x1a\", null,\n  {}\n], "
        "\"s\": \"\\u000a\\ufffd\", \"b\": false}\n");
}

TEST(protobuf_is_written_as_specified)
{
    AUTO_TEXT struct text out = {0};
    size_t start = protobuf_begin(&out, 3);
    protobuf_put_number(&out, 1, 300);
    protobuf_end(&out, start);
    protobuf_put_string(&out, 16, "a\xff");
    assert_string_equal(text_terminated(&out), "\x1a\x03\x08\xac\x02\x82\x01\x04\x61\xef\xbf\xbd");
}

TEST(protobuf_comes_back_whole_or_not_at_all)
{
    for (uint64_t count = 0; count < 3000; count += 1 + count / 8) {
        AUTO_TEXT struct text out = {0};
        size_t outer = protobuf_begin(&out, 1), inner = protobuf_begin(&out, 2);
        for (uint64_t i = 0, seed = count; i < count; i++)
            protobuf_put_varint(&out, random_next(&seed) >> i % 64);
        protobuf_end(&out, inner);
        protobuf_end(&out, outer);

        struct protobuf_field field;
        struct bytes bytes = {(const uint8_t *)out.data, out.length - 1};
        struct cursor cursor = cursor_at(bytes, 0, false);
        assert_true(!protobuf_next(&cursor, &field) && cursor.overrun);
        bytes.size++;
        cursor = cursor_at(bytes, 0, false);
        for (unsigned number = 1; number <= 2; number++) {
            assert_true(protobuf_next(&cursor, &field) && !cursor_left(&cursor));
            assert_int_equal(field.number, number);
            cursor = protobuf_content(&field);
        }
        for (uint64_t i = 0, seed = count; i < count; i++)
            assert_int_equal(cursor_uleb(&cursor), random_next(&seed) >> i % 64);
        assert_true(!cursor_left(&cursor) && !cursor.overrun);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_has_its_commas_and_escapes),
        cmocka_unit_test(protobuf_is_written_as_specified),
        cmocka_unit_test(protobuf_comes_back_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

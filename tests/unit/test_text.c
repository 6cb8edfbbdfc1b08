#include "symd/base/scan.h"
#include "symd/base/text.h"

#include <inttypes.h>

#include "unit.h"

TEST(numbers_match_printf)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t value = i <= 10000 ? (uint64_t)i : random_next(&seed) >> random_below(&seed, 64);
        unsigned digits = (unsigned)random_below(&seed, 17);
        AUTO_TEXT struct text ours = {0};
        AUTO_TEXT struct text expected = {0};
        text_decimal(&ours, value);
        text_hex(&ours, value, digits);
        text_format(&expected, "%" PRIu64 "0x%0*" PRIx64, value, (int)digits, value);
        assert_string_equal(text_terminated(&ours), text_terminated(&expected));
    }
}

TEST(quick_hexadecimal_numbers_match_strtoull)
{
    static const char digits[] = "0123456789abcdefABCDEF";
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char line[24] = {0};
        for (size_t at = 0; at < sizeof line - 1; at++)
            line[at] = digits[random_below(&seed, sizeof digits - 1)];
        line[random_below(&seed, 19)] = '\n';
        line[random_below(&seed, sizeof line - 1)] = (char)random_below(&seed, 256);
        size_t count = strspn(line, digits), size = 16 + random_below(&seed, 8);
        struct cursor text = cursor_at((struct bytes){(const uint8_t *)line, size}, 0, false);
        bool is_number = count >= 1 && count <= 16 && line[count] == '\n' && size > 16;
        uint64_t number = 0;
        assert_int_equal(scan_hex_quickly(&text, '\n', &number), is_number);
        assert_int_equal(cursor_left(&text), is_number ? size - count - 1 : size);
        assert_int_equal(number, is_number ? strtoull(line, NULL, 16) : 0);
    }
}

TEST(a_control_character_is_replaced_at_any_place)
{
    for (size_t length = 1; length < 100; length++) {
        for (size_t place = 0; place < length; place++) {
            char string[100] = {0};
            for (size_t i = 0; i < length; i++)
                string[i] = (char)(place % 3 ? 'A' + i % 53 : 0xc3);
            AUTO_TEXT struct text whole = {0};
            text_printable(&whole, string);
            assert_string_equal(text_terminated(&whole), string);
            string[place] = place % 2 ? '\n' : '\x7f';
            AUTO_TEXT struct text text = {0};
            text_printable(&text, string);
            string[place] = '?';
            assert_string_equal(text_terminated(&text), string);
        }
    }
}

TEST(c1_controls_are_replaced_and_letters_with_their_bytes_are_not)
{
    const char *name = "a\xc2\x9b"
                       "b\x9b"
                       "c\xc2\xa0\xd0\x9b\xe2\x80\x94\xe9";
    AUTO_TEXT struct text text = {0};
    text_printable(&text, name);
    text_json_string(&text, "\xc2\x85\xc4\x85");
    assert_string_equal(text_terminated(&text),
                        "a?b?c\xc2\xa0\xd0\x9b\xe2\x80\x94\xe9\"\\u0085\xc4\x85\"");
}

TEST(a_string_is_plain_only_if_no_writer_would_change_it)
{
    for (size_t length = 1; length < 50; length++) {
        char string[50] = {0};
        memset(string, 'a', length);
        for (size_t place = 0; place < length; string[place++] = 'a') {
            for (int byte = 1; byte < 256; byte++) {
                string[place] = (char)byte;
                bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
                assert_int_equal(plain_length(string, length), is_plain ? length : 0);
            }
        }
    }
}

TEST(json_is_valid_whatever_the_bytes)
{
    AUTO_TEXT struct text text = {0};
    text_json_string(&text, "a\"\\\n\xc3\xa9\xff\xed\xa0\x80\xf0\x9f\xa6\x80\xe2\x82");
    text_json_string(&text, NULL);
    assert_string_equal(text_terminated(&text), "\"a\\\"\\\\\\u000a\xc3\xa9\\ufffd\\ufffd\\ufffd"
                                                "\\ufffd\xf0\x9f\xa6\x80\\ufffd\\ufffd\"null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_match_printf),
        cmocka_unit_test(quick_hexadecimal_numbers_match_strtoull),
        cmocka_unit_test(a_control_character_is_replaced_at_any_place),
        cmocka_unit_test(c1_controls_are_replaced_and_letters_with_their_bytes_are_not),
        cmocka_unit_test(a_string_is_plain_only_if_no_writer_would_change_it),
        cmocka_unit_test(json_is_valid_whatever_the_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Which characters of a constant Rust writes as escapes. */
#include "demangle/rust/unicode.h"

/*
 * The code points at which Rust changes between writing \u{...} and the character itself. It
 * escapes what is invisible, unassigned or combining, and starts out escaping.
 */
static const uint32_t edges[] = {
#include "demangle/rust/escaped_ranges.inc"
};

static bool is_shown_as_itself(uint32_t code_point)
{
    size_t passed = 0;
    for (size_t end = COUNT_OF(edges); passed < end;) {
        size_t middle = (passed + end) / 2;
        if (edges[middle] <= code_point)
            passed = middle + 1;
        else
            end = middle;
    }
    return passed % 2;
}

void symd_rust_print_escaped(struct output *out, uint32_t code_point, char quote)
{
    static const char letters[] = {[0] = '0', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (code_point < sizeof letters && letters[code_point]) {
        put_char(out, '\\');
        put_char(out, letters[code_point]);
    } else if (code_point == '\\' || code_point == (uint32_t)quote) {
        put_char(out, '\\');
        put_char(out, (char)code_point);
    } else if (is_shown_as_itself(code_point)) {
        symd_output_utf8(out, code_point);
    } else {
        put(out, "\\u{");
        symd_output_number(out, code_point, 16);
        put_char(out, '}');
    }
}

#include "symd/formats/log/clues.h"

#include "symd/base/ascii.h"
#include "symd/base/bytewise.h"
#include "symd/base/scan.h"

/* Many logs have a number on every line. No form has "0x1f" alone in quotes, or before a word. */
static bool goes_on_as_prose(struct cursor rest, int before, int earlier)
{
    while (hex_digit_value((char)scan_peek(&rest)) >= 0)
        cursor_skip(&rest, 1);
    scan_char(&rest, ']');
    if (scan_literal(&rest, " in "))
        return earlier == ':'; /* gdb's come after a frame's number */
    int after = cursor_u8(&rest);
    return after == ',' || (after == '"' && before == '"') ||
           (after == ' ' && is_lower((char)(scan_peek(&rest) | 0x20)));
}

/* Nor does any have "ptr=0x1f" or "at 0x1f". */
static bool is_address_in_prose(struct bytes text, size_t at)
{
    int before = at ? text.data[at - 1] : 0, earlier = at > 1 ? text.data[at - 2] : 0;
    bool ends_color = earlier == 'm';
    if (before == '=' || before == '(' ||
        (before == ' ' && ((earlier > 'f' && earlier <= 'z' && !ends_color) || earlier == ',')))
        return true;
    return before != '+' &&
           goes_on_as_prose(cursor_at(text, at + strlen("0x"), false), before, earlier);
}

static bool has_word(struct bytes text, size_t at, size_t lead, const char *word)
{
    return at >= lead &&
           bytes_start_with((struct bytes){text.data + at - lead, text.size - at + lead}, word);
}

static bool is_clue_at(struct bytes text, size_t at)
{
    switch (text.data[at]) {
    case '0':
        return has_word(text, at, 0, "0x") && !is_address_in_prose(text, at);
    case 'k':
        return has_word(text, at, 2, "acktrace") || has_word(text, at, 3, "<unknown") ||
               has_word(text, at, 6, "003cunknown");
    case '{':
        return has_word(text, at, 0, "{{{");
    case 'd':
        return has_word(text, at, 4, "build-id");
    default:
        return has_word(text, at, 0, "mped core");
    }
}

static byte_lanes lanes_of_pair(byte_lanes first, byte_lanes second, const char *pair)
{
    return lanes_equal(first, (uint8_t)pair[0]) & lanes_equal(second, (uint8_t)pair[1]);
}

/* The next line feed or possible clue, by its rarest two letters. */
static size_t next_stop(struct bytes text, size_t at)
{
    for (; at + LANE_COUNT < text.size; at += LANE_COUNT) {
        byte_lanes first = lanes_load(text.data + at), second = lanes_load(text.data + at + 1);
        size_t lane =
            lanes_first(lanes_equal(first, '\n') | lanes_of_pair(first, second, "0x") |
                        lanes_of_pair(first, second, "kt") | lanes_of_pair(first, second, "kn") |
                        lanes_of_pair(first, second, "{{") | lanes_of_pair(first, second, "d-") |
                        lanes_of_pair(first, second, "mp"));
        if (lane < LANE_COUNT)
            return at + lane;
    }
    return at;
}

/* A table's last column is indented too, so after other text a number must not look decimal. */
static bool may_be_address(struct bytes line, size_t start, size_t end)
{
    const size_t shortest = 6, size_in_program = 12;
    bool has_prefix = false, has_letter = end - start == size_in_program && line.data[start] == '5';
    for (size_t at = start; at < end; at++)
        has_letter |= !is_digit((char)line.data[at]);
    for (size_t at = 0; at < start && !has_prefix; at++)
        has_prefix = line.data[at] > ' ' && line.data[at] < 0x80;
    return end - start >= shortest && (has_letter || !has_prefix);
}

/* bpftrace's stacks, and folded ones, may have no "0x". NAME+12 shows that the next is no leaf. */
static bool is_bare_frame(struct bytes line)
{
    const size_t shortest_folded = 12;
    size_t end = line.size;
    while (end && line.data[end - 1] <= ' ')
        end--;
    size_t at = end;
    while (at && hex_digit_value((char)line.data[at - 1]) >= 0)
        at--;
    if (at && at < end && line.data[at - 1] == '+')
        return true;
    if (at == end || (at && line.data[at - 1] != ' ' && line.data[at - 1] != '\t'))
        return false;
    if (at < 2 || line.data[at - 2] == ' ' || line.data[at - 1] == '\t')
        return may_be_address(line, at, end);
    for (end = --at; at && hex_digit_value((char)line.data[at - 1]) >= 0;)
        at--;
    return end - at >= shortest_folded && at && line.data[at - 1] == ';';
}

size_t skip_to_clue(struct bytes text, uint64_t *line_count)
{
    size_t line_start = 0;
    for (size_t at = 0; (at = next_stop(text, at)) < text.size; at++) {
        if (text.data[at] != '\n'
                ? is_clue_at(text, at)
                : is_bare_frame((struct bytes){text.data + line_start, at - line_start}))
            break;
        if (text.data[at] == '\n') {
            line_start = at + 1;
            ++*line_count;
        }
    }
    return line_start;
}

bool has_clue(struct bytes text)
{
    for (size_t at = 0; (at = next_stop(text, at)) < text.size; at++)
        if (is_clue_at(text, at))
            return true;
    return false;
}

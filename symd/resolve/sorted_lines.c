#include "symd/resolve/sorted_lines.h"

#include "symd/base/scan.h"

static size_t start_of_line(struct bytes lines, size_t offset)
{
    const uint8_t *feed = memrchr(lines.data, '\n', offset);
    return feed ? (size_t)(feed + 1 - lines.data) : 0;
}

/* Takes the line. */
static uint64_t address_of_line(struct cursor *rest)
{
    uint64_t address = 0;
    if (!scan_hex_quickly(rest, ' ', &address))
        scan_number(rest, 16, &address);
    scan_line(rest);
    return address;
}

struct bytes sorted_lines_at(struct bytes lines, uint64_t address, uint64_t *end)
{
    size_t low = 0, high = lines.size;
    uint64_t found = 0;
    for (*end = UINT64_MAX; low < high;) {
        size_t middle = start_of_line(lines, low + (high - low) / 2);
        struct cursor rest = cursor_at(lines, middle, false);
        uint64_t listed = address_of_line(&rest);
        if (listed <= address) {
            low = lines.size - cursor_left(&rest);
            found = listed;
        } else {
            high = middle;
            *end = listed;
        }
    }
    size_t first = low;
    while (first && found) {
        size_t earlier = start_of_line(lines, first - 1);
        struct cursor rest = cursor_at(lines, earlier, false);
        if (address_of_line(&rest) != found)
            break;
        first = earlier;
    }
    return (struct bytes){lines.data + first, low - first};
}

uint64_t sorted_lines_find(struct bytes lines, const char *name)
{
    size_t length = strlen(name);
    for (struct cursor rest = cursor_at(lines, 0, false); length && cursor_left(&rest);) {
        const uint8_t *match = memmem(rest.at, cursor_left(&rest), name, length);
        if (!match)
            break;
        size_t offset = (size_t)(match - lines.data), start = start_of_line(lines, offset);
        rest = cursor_at(lines, start, false);
        uint64_t address = address_of_line(&rest);
        if (offset > start && match[-1] == ' ' && rest.at == match + length + 1)
            return address;
    }
    return 0;
}

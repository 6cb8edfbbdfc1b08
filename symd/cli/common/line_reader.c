#include "symd/cli/common/line_reader.h"

#include "symd/base/file.h"
#include "symd/base/scan.h"
#include "symd/cli/common/console.h"

#include <errno.h>

enum {
    READ_SIZE = 64 << 10,
    BATCH_SIZE = 4 << 20,
    LONGEST_QUESTION = 512,
};

/* Text starts with a byte-order mark or an ASCII character, so the zeros give the encoding away. */
static void detect_encoding(struct line_reader *reader)
{
    uint8_t start[4] = {1, 1, 1, 1};
    size_t length = min_u64(reader->undecoded.length, sizeof start);
    if (length)
        memcpy(start, reader->undecoded.data, length);
    bool little = (start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1]);
    bool big = (start[0] == 0xfe && start[1] == 0xff) || !start[0];
    if (length < sizeof start && !reader->at_end && (little || big || start[0] >= 0xfe))
        return;
    if (length == 1 && !reader->at_end && start[0] != '\n' && start[0] != '\r')
        return;
    reader->knows_encoding = true;
    if (!little && !big)
        return;
    bool is_utf16 = little ? start[2] || start[3] : start[0] || start[1];
    const char *name = is_utf16 ? (little ? "UTF-16LE" : "UTF-16BE")
                       : little ? "UTF-32LE"
                                : "UTF-32BE";
    reader->converter = iconv_open("UTF-8", name);
    if ((intptr_t)reader->converter == -1)
        console_abandon("this system cannot convert UTF-16 or UTF-32; save the input as UTF-8");
    reader->unit_size = is_utf16 ? 2 : 4;
}

static void convert(struct line_reader *reader)
{
    struct text *input = &reader->undecoded, *out = &reader->decoded;
    char *at = input->data;
    while (input->length) {
        size_t room = 2 * input->length;
        char *end = text_reserve(out, room);
        bool is_whole = iconv(reader->converter, &at, &input->length, &end, &room) != SIZE_MAX;
        out->length = (size_t)(end - out->data);
        if (is_whole || (errno == EINVAL && !reader->at_end))
            break;
        /* Not even half a character may vanish, or the rest would pass for a shorter address. */
        size_t skipped = min_u64(reader->unit_size, input->length);
        text_string(out, "\uFFFD");
        at += skipped;
        input->length -= skipped;
    }
    memmove(input->data, at, input->length);
}

static void decode(struct line_reader *reader)
{
    struct text *input = &reader->undecoded;
    if (!reader->knows_encoding)
        detect_encoding(reader);
    if (reader->unit_size) {
        convert(reader);
    } else if (reader->knows_encoding) {
        text_append(&reader->decoded, input->data, input->length);
        input->length = 0;
    }
}

/* Whether more is likely to follow at once; a client that waits for its answer sends little. */
static bool read_once(struct line_reader *reader)
{
    bool is_utf8 = reader->knows_encoding && !reader->unit_size;
    struct text *input = is_utf8 ? &reader->decoded : &reader->undecoded;
    char *room = text_reserve(input, READ_SIZE);
    ptrdiff_t count = file_read_some(reader->descriptor, room, READ_SIZE);
    if (count < 0) {
        console_message("cannot read the input: %s", strerror(errno));
        reader->failed = true;
    }
    reader->at_end = count <= 0;
    input->length += count > 0 ? (size_t)count : 0;
    decode(reader);
    return count > LONGEST_QUESTION;
}

bool line_reader_wait(struct line_reader *reader)
{
    struct text *text = &reader->decoded;
    if (reader->at_end || reader->failed)
        return false;
    text->length -= reader->consumed;
    if (text->length)
        memmove(text->data, text->data + reader->consumed, text->length);
    reader->consumed = 0;
    while (read_once(reader) && text->length < BATCH_SIZE && file_is_ready(reader->descriptor))
        continue;
    text_terminated(text);
    return true;
}

/* The line's length. A NUL in it becomes '?', so that it cannot hide what follows. */
static size_t measure_line(char *start, size_t available)
{
    size_t length = strcspn(start, "\r\n");
    while (length < available && !start[length]) {
        start[length] = '?';
        length += strcspn(start + length, "\r\n");
    }
    return length;
}

char *line_reader_next(struct line_reader *reader)
{
    struct text *text = &reader->decoded;
    if (reader->after_carriage_return && reader->consumed < text->length) {
        reader->consumed += text->data[reader->consumed] == '\n';
        reader->after_carriage_return = false;
    }
    size_t available = text->length - reader->consumed;
    if (available == 0)
        return NULL;
    char *line = text->data + reader->consumed;
    size_t length = measure_line(line, available);
    if (length > LONGEST_LINE) {
        console_message(
            "line %zu is longer than the limit of 1 MiB; is the input a list of addresses?",
            reader->line_number + 1);
        reader->failed = true;
    }
    if (length > LONGEST_LINE || (length == available && (!reader->at_end || reader->failed)))
        return NULL;
    reader->after_carriage_return = line[length] == '\r';
    reader->consumed += min_u64(length + 1, available);
    reader->line_number++;
    line[length] = '\0';
    /* On any line, since files get concatenated. */
    return starts_with(line, "\xef\xbb\xbf") ? line + 3 : line;
}

size_t line_reader_take_addresses(struct line_reader *reader, uint64_t *addresses, size_t most)
{
    struct bytes all = {(const uint8_t *)reader->decoded.data, reader->decoded.length};
    struct cursor rest = cursor_at(all, reader->consumed, false), line = rest;
    size_t count = 0;
    for (; count < most && scan_literal(&line, "0x") &&
           scan_hex_quickly(&line, '\n', &addresses[count]);
         count++)
        rest = line;
    reader->consumed = all.size - cursor_left(&rest);
    reader->after_carriage_return &= count == 0;
    reader->line_number += count;
    return count;
}

void line_reader_free(struct line_reader *reader)
{
    if (reader->unit_size)
        iconv_close(reader->converter);
    text_free(&reader->undecoded);
    text_free(&reader->decoded);
}

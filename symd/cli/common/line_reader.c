#include "symd/cli/common/line_reader.h"

#include "symd/base/file.h"
#include "symd/cli/common/console.h"

#include <errno.h>

enum {
    READ_SIZE = 64 << 10,
    BATCH_SIZE = 4 << 20,
    LONGEST_QUESTION = 512,
    REPLACEMENT_CHARACTER = 0xfffd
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
    reader->big_endian = big;
    if (little)
        reader->unit_size = start[2] || start[3] ? 2 : 4;
    else
        reader->unit_size = !big ? 1 : start[0] || start[1] ? 2 : 4;
}

/* False if the character is not all here yet. */
static bool read_wide_character(struct cursor *cursor, unsigned unit_size, uint32_t *character)
{
    *character = (uint32_t)cursor_uint(cursor, unit_size);
    if (unit_size == 2 && *character >> 10 == 0xd800 >> 10) {
        struct cursor ahead = *cursor;
        uint32_t low = cursor_u16(&ahead);
        if (ahead.overrun || low >> 10 == 0xdc00 >> 10) {
            *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
            *cursor = ahead;
        }
    }
    if (*character > 0x10ffff || *character >> 11 == 0xd800 >> 11)
        *character = REPLACEMENT_CHARACTER;
    return !cursor->overrun;
}

static void decode(struct line_reader *reader)
{
    struct text *input = &reader->undecoded;
    if (!reader->unit_size)
        detect_encoding(reader);
    if (reader->unit_size == 1) {
        text_append(&reader->decoded, input->data, input->length);
        input->length = 0;
    } else if (reader->unit_size && input->length) {
        struct cursor cursor =
            cursor_at((struct bytes){(uint8_t *)input->data, input->length}, 0, reader->big_endian);
        size_t left = input->length;
        for (uint32_t character; read_wide_character(&cursor, reader->unit_size, &character);
             left = cursor_left(&cursor))
            text_utf8(&reader->decoded, character);
        memmove(input->data, input->data + input->length - left, left);
        input->length = left;
    }
    if (reader->at_end && input->length) /* half a character must not pass for a shorter address */
        text_utf8(&reader->decoded, REPLACEMENT_CHARACTER);
}

/* Whether more is likely to follow at once; a client that waits for its answer sends little. */
static bool read_once(struct line_reader *reader)
{
    struct text *input = reader->unit_size == 1 ? &reader->decoded : &reader->undecoded;
    char *room = text_reserve(input, READ_SIZE);
    if (!room)
        console_out_of_memory();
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
    if (!text_terminated(text))
        console_out_of_memory();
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

void line_reader_free(struct line_reader *reader)
{
    text_free(&reader->undecoded);
    text_free(&reader->decoded);
}

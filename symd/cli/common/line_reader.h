/*
 * Lines of text from a descriptor, however they were saved: with LF, CRLF or CR, and in UTF-8,
 * UTF-16 or UTF-32, with or without a byte-order mark. Lines come out as UTF-8.
 *
 * Reading and waiting are separate calls, so that a command can answer all that it has been asked
 * before it blocks: clients send an address, and wait.
 */
#ifndef CLI_LINE_READER_H
#define CLI_LINE_READER_H

#include "symd/base/text.h"

#include <iconv.h>

enum {
    LONGEST_LINE = 1 << 20
};

/* Set `descriptor`, and zero the rest. */
struct line_reader {
    int descriptor;
    size_t line_number; /* of the last line given */
    bool failed;        /* it could not read on, and said why */

    struct text undecoded;
    struct text decoded;
    size_t consumed;
    bool knows_encoding;
    unsigned unit_size; /* 2 or 4 if it needs the converter, else 0 */
    iconv_t converter;
    bool after_carriage_return;
    bool at_end;
};

/* Waits for input, then takes what else is ready, up to a few megabytes. False after the end. */
bool line_reader_wait(struct line_reader *reader);

static inline bool line_reader_has_input(const struct line_reader *reader)
{
    return reader->consumed < reader->decoded.length;
}

/* The next whole line, without its ending; NULL when more input is needed. The caller may change
 * it. */
char *line_reader_next(struct line_reader *reader);

/* A quick try before that: takes lines that are just "0x" and a number, as most are. */
size_t line_reader_take_addresses(struct line_reader *reader, uint64_t *addresses, size_t most);

void line_reader_free(struct line_reader *reader);

#endif

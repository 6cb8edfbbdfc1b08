/* What the forms share. Each reader takes a line, and returns false unless it is of its form. */
#ifndef FORMATS_LOG_FORM_H
#define FORMATS_LOG_FORM_H

#include "symd/base/ascii.h"
#include "symd/base/scan.h"
#include "symd/formats/log/log.h"

enum {
    LOG_MOST_FRAMES_IN_LINE = 4096,
    LOG_MOST_MODULES = 4096,
    LOG_MOST_MAPPINGS = 16384,
};

bool read_folded(struct log_reader *reader, struct cursor line);
bool read_glibc(struct log_reader *reader, struct cursor line);
bool read_kernel(struct log_reader *reader, struct cursor line);
bool read_listed(struct log_reader *reader, struct cursor line);
bool read_list_heading(struct log_reader *reader, struct cursor line);
bool read_markup(struct log_reader *reader, struct cursor line);
bool read_numbered(struct log_reader *reader, struct cursor line);
bool read_rust(struct log_reader *reader, struct cursor line);
bool read_rust_remark(struct log_reader *reader, struct cursor line);
bool read_systemd_module(struct log_reader *reader, struct cursor line);

/* These return true, so that a reader can end with them. */
static inline bool add_frame(struct log_reader *reader, const struct log_frame *frame)
{
    if (reader->frames.count < LOG_MOST_FRAMES_IN_LINE)
        reader->failed |= !vector_push(&reader->frames, *frame);
    return true;
}

static inline bool add_remark(struct log_reader *reader, enum log_remark remark)
{
    reader->remark = remark;
    return true;
}

void add_module(struct log_reader *reader, uint64_t number, struct bytes name,
                const struct build_id *id);
void forget_modules(struct log_reader *reader);

static inline struct bytes between(const uint8_t *start, const uint8_t *end)
{
    return (struct bytes){start, (size_t)(end - start)};
}

static inline bool is_blank(int c)
{
    return c == ' ' || c == '\t';
}

static inline bool bytes_are(struct bytes bytes, const char *text)
{
    return bytes_equal(bytes, (struct bytes){(const uint8_t *)text, strlen(text)});
}

/* Moves to the next place where `wanted` starts. */
static inline bool scan_to(struct cursor *text, const char *wanted)
{
    const uint8_t *found = memmem(text->at, cursor_left(text), wanted, strlen(wanted));
    return found && cursor_skip(text, (size_t)(found - text->at));
}

/* The same, and past it. */
static inline bool scan_past(struct cursor *text, const char *wanted)
{
    return scan_to(text, wanted) && cursor_skip(text, strlen(wanted));
}

static inline bool holds(struct cursor text, const char *wanted)
{
    return scan_to(&text, wanted);
}

/* Takes `wanted` off the end. */
static inline bool cut_ending(struct cursor *text, const char *wanted)
{
    size_t length = strlen(wanted);
    if (cursor_left(text) < length || memcmp(text->end - length, wanted, length) != 0)
        return false;
    text->end -= length;
    return true;
}

/* Takes the bytes that pass a test off the end. There may be none. */
static inline struct bytes cut_while(struct cursor *text, bool (*passes)(int c))
{
    const uint8_t *end = text->end;
    while (cursor_left(text) && passes(text->end[-1]))
        text->end--;
    return between(text->end, end);
}

/* Takes "0x" and a number off the end. */
bool cut_hex(struct cursor *text, uint64_t *number);

bool scan_build_id(struct cursor *text, struct build_id *id);

/* Whether it ends as FILE:LINE does. */
bool ends_with_line_number(struct cursor text);

static inline void write_bytes(struct text *out, struct bytes bytes)
{
    text_append(out, bytes.data, bytes.size);
}

void write_function(struct text *out, const struct symd_frame *call);

/* LEAD and FILE:LINE, with :COLUMN if that is wanted and known; nothing if there is no file. */
bool write_place(struct text *out, const char *lead, const struct symd_frame *call,
                 bool wants_column);

/* A new line, with this number, up to where the answer goes. */
void write_repeat(struct text *out, const struct log_frame *frame, uint64_t number);

#endif

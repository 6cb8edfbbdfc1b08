/* The table of forms. */
#include "symd/formats/log/form.h"

/* The stricter come first. */
static const struct {
    bool (*read)(struct log_reader *reader, struct cursor line);
    bool fills_line; /* too plain to be believed in a string, as in "pointer":"0x1000" */
} readers[] = {
    {read_markup, false},         /* {{{bt:0:0x55d0c0a01139}}} */
    {read_rust, false},           /*    3:     0x55d0c0a01139 - <unknown> */
    {read_numbered, false},       /* #3 0x55d0c0a01139, by gdb, a sanitizer or systemd */
    {read_glibc, false},          /* ./app(+0x1139) [0x55d0c0a01139] */
    {read_kernel, false},         /* schedule+0x1c/0x40 */
    {read_list_heading, false},   /* Backtrace: 0x1139 0x1200, by Seastar or ESP-IDF */
    {read_folded, true},          /* app;0x55d0c0a01200;0x55d0c0a01139 12 */
    {read_listed, true},          /* one address a line, by bpftrace or Seastar */
    {read_rust_remark, false},    /* stack backtrace: */
    {read_systemd_module, false}, /* Module app with build-id 1a2b */
};

bool log_read_line(struct log_reader *reader, struct bytes line, bool is_quoted)
{
    reader->frames.count = 0;
    reader->remark = REMARK_NONE;
    struct cursor text = cursor_at(line, 0, false);
    scan_literal(&text, "\xef\xbb\xbf");
    cut_while(&text, is_blank);
    bool is_indented = is_blank(scan_peek(&text));
    for (size_t i = 0; i < (reader->takes_only_markup ? 1 : COUNT_OF(readers)); i++)
        if (!(readers[i].fills_line && is_quoted && !is_indented) && readers[i].read(reader, text))
            return true;
    reader->is_in_list &= is_quoted;
    return false;
}

void log_reader_free(struct log_reader *reader)
{
    forget_modules(reader);
    vector_free(&reader->frames);
    vector_free(&reader->modules);
    vector_free(&reader->mappings);
}

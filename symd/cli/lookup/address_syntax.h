/*
 * One address as people write it: 1234, 0x1234, 0x1234+0x40, main, main+0x1c, main+28,
 * schedule+0x1c/0x40, or app+0x1234 where app is the module. Bare numbers are hexadecimal, as
 * everywhere in this field; bare offsets from a symbol are decimal, as gdb prints them.
 */
#ifndef CLI_ADDRESS_SYNTAX_H
#define CLI_ADDRESS_SYNTAX_H

#include "symd/base/common.h"
#include "symd/base/error.h"

#include <symd/symd.h>

enum address_kind {
    ADDRESS_INVALID,
    ADDRESS_BARE_NUMBER,
    ADDRESS_NUMBER, /* with 0x */
    ADDRESS_SYMBOL,
    ADDRESS_SYMBOL_OFFSET,
    ADDRESS_MODULE_OFFSET,
};

struct address_rules {
    struct symd_module *module;
    bool numbers_win;    /* "add" is 0xadd even if there is such a function, as for GNU addr2line */
    bool refuse_symbols; /* inputs are offsets, which a symbol's address is not */
    bool has_slide;      /* inputs are addresses of a process, and names are turned into those */
    uint64_t slide;
};

/* `text` has no space around it. If it is invalid, `error` says why. */
enum address_kind address_parse(const struct address_rules *rules, const char *text,
                                uint64_t *address, struct symd_error *error);

/* Whether a path or name means this module. */
bool address_names_module(const struct address_rules *rules, const char *name);

/* Turns the spaces of other scripts, and invisible marks, into ASCII spaces. Returns the trimmed
 * line. */
char *address_tidy_line(char *line);

/* The usual case, which needs neither tidying nor rules: only a number, starting with a digit. */
enum address_kind address_parse_plain(const char *text, uint64_t *address);

#endif

/*
 * What the machine code of an x86-64 or AArch64 build says about an address: whether a call ends
 * there, and where that call leads. Addresses are those of the file. It borrows the file, and is
 * for one thread at a time.
 */
#ifndef SLIDE_CODE_H
#define SLIDE_CODE_H

#include "symd/elf/got.h"

struct code {
    const struct elf_file *file; /* NULL if there is no code to ask */
    uint64_t start;              /* of all its executable segments */
    uint64_t end;

    struct bytes function_table; /* that of .eh_frame_hdr */
    uint64_t function_table_base;
    struct got got;
};

/* False, leaving it empty, for a debug file or another machine. */
bool code_init(struct code *code, const struct elf_file *file);
void code_free(struct code *code);

bool code_follows_call(const struct code *code, uint64_t address);

/* Whether this is the code that a signal handler returns to. */
bool code_returns_from_signal(const struct code *code, uint64_t address);

/* What the call before a return address says about the frame inside it. */
enum link {
    LINK_UNKNOWN,   /* the call goes through a pointer, or to another module */
    LINK_CONFIRMED, /* it calls the function of that frame */
    LINK_LOOSE,     /* it calls another, which may have jumped on */
    LINK_BROKEN,    /* it calls another, which makes no tail call */
};

enum link code_link(struct code *code, uint64_t return_address, uint64_t inner_address);

#endif

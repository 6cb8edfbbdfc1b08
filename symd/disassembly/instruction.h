/*
 * One instruction of x86-64 or AArch64 at a time: its text, and where it leads. capstone does the
 * decoding, and is loaded when the first decoder is opened.
 */
#ifndef DISASSEMBLY_INSTRUCTION_H
#define DISASSEMBLY_INSTRUCTION_H

#include "symd/base/cursor.h"
#include "symd/base/error.h"

enum flow {
    FLOW_ON,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH, /* a jump under a condition */
    FLOW_STOP,   /* a return, a trap, or bytes that make no instruction */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct call, jump or branch; else 0 */
    uint64_t memory; /* the address of an operand that is relative to the instruction; else 0 */
    uint32_t size;
    bool size_is_guessed;
    enum flow flow;
    char text[96];
};

struct instruction_decoder;

/* `name` is the file's, for messages. */
struct instruction_decoder *instruction_decoder_open(uint16_t machine, const char *name,
                                                     struct symd_error *error);
void instruction_decoder_close(struct instruction_decoder *decoder);

/* Takes at least a byte of `code`, which has one. What cannot be decoded is shown as bytes. */
struct instruction instruction_decode(struct instruction_decoder *decoder, struct bytes code,
                                      uint64_t address);

#endif

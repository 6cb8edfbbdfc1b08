/* One line of llvm-symbolizer's input: [CODE|DATA|FRAME] [MODULE] ADDRESS. */
#ifndef CLI_LLVM_REQUEST_H
#define CLI_LLVM_REQUEST_H

#include "symd/base/common.h"

enum llvm_question {
    LLVM_CODE,
    LLVM_DATA,
    LLVM_FRAME,
};

struct llvm_request {
    enum llvm_question question;
    const char *module; /* NULL if the line names none */
    bool is_build_id;
    const char *symbol; /* if set, `address` is an offset from it */
    uint64_t address;
};

/*
 * Cuts up the line, into which the request then points. With `has_default_module`, the module may
 * be left out. `is_hexadecimal` is for llvm-addr2line; otherwise numbers are written as in C.
 */
bool llvm_request_parse(struct llvm_request *request, char *line, bool has_default_module,
                        bool is_hexadecimal);

bool llvm_number_parse(const char *text, bool is_hexadecimal, uint64_t *number);

#endif

/* What each kind of relocation that compilers put in debug sections does, machine by machine. */
#ifndef SYMD_ELF_RELOCATION_RULES_H
#define SYMD_ELF_RELOCATION_RULES_H

#include "symd/base/common.h"

enum relocation_action {
    IGNORE,
    SET,
    ADD,
    SUBTRACT
};

/* The size of a ULEB128 number, which keeps the length that the assembler gave it. */
enum {
    AS_ENCODED = UINT8_MAX
};

struct relocation_rule {
    uint16_t machine;
    uint16_t type;
    uint8_t action;
    uint8_t size;
};

/* NULL if it is not known. */
const struct relocation_rule *relocation_rule_of(uint16_t machine, uint32_t type);

#endif

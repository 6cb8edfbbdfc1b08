/*
 * The machine code of one module: its functions as instructions, the names of what these refer to,
 * and the branches that can only end in a panic. Addresses are those of the file.
 */
#ifndef DISASSEMBLY_CODE_H
#define DISASSEMBLY_CODE_H

#include "symd/base/text.h"
#include "symd/base/vector.h"
#include "symd/disassembly/instruction.h"

#include <symd/symd.h>

struct code;

typedef VECTOR(struct instruction) instruction_list;

/* Borrows the module. SYMD_ERROR_NOT_FOUND if none of its files has the code. */
struct code *code_open(struct symd_module *module, enum symd_names names, struct symd_error *error);
void code_close(struct code *code);

/*
 * Appends the instructions from `start` up to `end`. One is known to begin at each of the sorted
 * `landmarks`, where decoding finds its way again after unknown bytes. False if out of memory.
 */
bool code_decode(struct code *code, uint64_t start, uint64_t end, const uint64_t *landmarks,
                 size_t landmark_count, instruction_list *list);

/* Appends NAME or NAME+0xOFFSET for what an instruction leads or refers to, if that is known. */
void code_name_target(struct code *code, const struct instruction *instruction, struct text *name);

/* What has failed, such as "bounds check", if running on from here must panic; or else NULL. */
const char *code_panic_from(struct code *code, uint64_t address);

#endif

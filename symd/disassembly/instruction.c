#include "symd/disassembly/instruction.h"

#include "symd/base/library.h"

#include <capstone.h>
#include <elf.h>
#include <stdio.h>

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

#define FUNCTIONS(X) X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)

struct instruction_decoder {
    struct {
        FUNCTIONS(LIBRARY_FIELD)
    } capstone;
    csh handle;
    cs_insn *decoded;
    bool is_x86;
};

struct instruction_decoder *instruction_decoder_open(uint16_t machine, const char *name,
                                                     struct symd_error *error)
{
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    struct instruction_decoder opened = {.is_x86 = machine == EM_X86_64};
    if (machine != EM_X86_64 && machine != EM_AARCH64) {
        error_set(error, SYMD_ERROR_FORMAT,
                  "%s: only x86-64 and AArch64 are disassembled; leave out --asm", name);
        return NULL;
    }
    if (!library_load(LIBRARY_CAPSTONE, names, &opened.capstone, error))
        return NULL;
    if (opened.capstone.cs_open(opened.is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                                opened.is_x86 ? CS_MODE_64 : CS_MODE_LITTLE_ENDIAN,
                                &opened.handle) != CS_ERR_OK) {
        error_set(error, SYMD_ERROR_FORMAT, "%s: this build of capstone lacks its processor", name);
        return NULL;
    }
    if (opened.is_x86) /* as perf and objdump write it */
        opened.capstone.cs_option(opened.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    opened.decoded = opened.capstone.cs_malloc(opened.handle);
    struct instruction_decoder *decoder = opened.decoded ? malloc(sizeof *decoder) : NULL;
    if (decoder)
        return memcpy(decoder, &opened, sizeof opened);
    if (opened.decoded)
        opened.capstone.cs_free(opened.decoded, 1);
    opened.capstone.cs_close(&opened.handle);
    (void)fail_memory(error);
    return NULL;
}

void instruction_decoder_close(struct instruction_decoder *decoder)
{
    if (!decoder)
        return;
    decoder->capstone.cs_free(decoder->decoded, 1);
    decoder->capstone.cs_close(&decoder->handle);
    free(decoder);
}

/*
 * The size of an instruction with a VEX or EVEX prefix; 0 for any other. capstone lacks much of
 * AVX-512, and a wrong size would garble all that follows.
 */
static uint32_t vector_instruction_size(struct bytes code)
{
    struct cursor cursor = cursor_at(code, 0, false);
    uint8_t prefix = cursor_u8(&cursor), payload = cursor_u8(&cursor);
    if (prefix != 0xc5 && prefix != 0xc4 && prefix != 0x62)
        return 0;
    unsigned map = prefix == 0xc5 ? 1 : payload & 7;
    cursor_skip(&cursor, prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);
    uint8_t opcode = cursor_u8(&cursor);
    if (map != 1 || opcode != 0x77) { /* vzeroupper has no operands */
        uint8_t operands = cursor_u8(&cursor), mode = operands >> 6, base = operands & 7;
        if (mode != 3 && base == 4)
            base = cursor_u8(&cursor) & 7;
        cursor_skip(&cursor, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
    }
    bool has_immediate = map == 3 || (map == 1 && (opcode >> 2 == 0x70 >> 2 || opcode == 0xc2 ||
                                                   (opcode >= 0xc4 && opcode <= 0xc6)));
    cursor_skip(&cursor, has_immediate);
    return cursor.overrun ? 0 : (uint32_t)(code.size - cursor_left(&cursor));
}

static enum flow x86_flow(const char *mnemonic)
{
    const char *space = strrchr(mnemonic, ' '); /* after a prefix, as in "notrack jmp" */
    const char *name = space ? space + 1 : mnemonic;
    if (starts_with(name, "call"))
        return FLOW_CALL;
    if (starts_with(name, "jmp"))
        return FLOW_JUMP;
    if (*name == 'j' || starts_with(name, "loop"))
        return FLOW_BRANCH;
    bool stops = starts_with(name, "ret") || starts_with(name, "ud") || starts_with(name, "hlt") ||
                 starts_with(name, "int3");
    return stops ? FLOW_STOP : FLOW_ON;
}

static enum flow aarch64_flow(const char *name)
{
    if (strcmp(name, "bl") == 0 || starts_with(name, "blr"))
        return FLOW_CALL;
    if (strcmp(name, "b") == 0 || strcmp(name, "br") == 0 || starts_with(name, "bra"))
        return FLOW_JUMP;
    if (starts_with(name, "b.") || starts_with(name, "cbz") || starts_with(name, "cbnz") ||
        starts_with(name, "tbz") || starts_with(name, "tbnz"))
        return FLOW_BRANCH;
    return starts_with(name, "ret") || strcmp(name, "brk") == 0 ? FLOW_STOP : FLOW_ON;
}

/* The operands are read from their text, which unlike capstone's structs is alike in all releases.
 */
static void find_addresses(struct instruction *instruction, const char *operands)
{
    const char *relative = strstr(operands, "(%rip)"), *space = strrchr(operands, ' ');
    if (relative) {
        while (relative > operands && !strchr(" *:", relative[-1]))
            relative--;
        instruction->memory =
            instruction->address + instruction->size + (uint64_t)strtoll(relative, NULL, 0);
    } else if (instruction->flow != FLOW_ON && instruction->flow != FLOW_STOP) {
        const char *last = space ? space + 1 : operands;
        instruction->target = strtoull(last + (*last == '#'), NULL, 0);
    }
}

static struct instruction undecoded(struct bytes code, uint64_t address, uint32_t size)
{
    struct instruction instruction = {address, .size = (uint32_t)min_u64(size ?: 1, code.size),
                                      .size_is_guessed = !size, .flow = FLOW_STOP, .text = ".byte"};
    for (size_t i = 0, at = strlen(instruction.text); i < instruction.size; i++)
        at += (size_t)snprintf(instruction.text + at, sizeof instruction.text - at, "%c0x%02x",
                               i ? ',' : ' ', code.data[i]);
    return instruction;
}

struct instruction instruction_decode(struct instruction_decoder *decoder, struct bytes code,
                                      uint64_t address)
{
    uint32_t known_size = decoder->is_x86 ? vector_instruction_size(code) : 4;
    const cs_insn *decoded = decoder->decoded;
    struct bytes rest = code;
    if (!decoder->capstone.cs_disasm_iter(decoder->handle, &rest.data, &rest.size,
                                          &(uint64_t){address}, decoder->decoded) ||
        (known_size && decoded->size != known_size))
        return undecoded(code, address, known_size);

    struct instruction instruction = {
        address, .size = decoded->size,
        .flow = (decoder->is_x86 ? x86_flow : aarch64_flow)(decoded->mnemonic)};
    snprintf(instruction.text, sizeof instruction.text, "%-*.20s%s%.72s", *decoded->op_str ? 7 : 0,
             decoded->mnemonic, *decoded->op_str ? " " : "", decoded->op_str);
    find_addresses(&instruction, decoded->op_str);
    return instruction;
}

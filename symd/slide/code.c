#include "symd/slide/code.h"

#include "symd/elf/segments.h"

#include <dwarf.h>

enum {
    LONGEST_X86_CALL = 7, /* without prefixes, which change nothing here */
    TABLE_ENTRY_SIZE = 8,
};

struct function {
    uint64_t start;
    uint64_t end;
};

/* Instructions are little-endian everywhere. The cursor has overrun if the file lacks the bytes. */
static struct cursor loaded_bytes(const struct code *code, uint64_t address, uint64_t size)
{
    struct cursor rest = cursor_at(elf_bytes_at(code->file, address), 0, false);
    return cursor_split(&rest, size);
}

static bool is_code(const struct code *code, uint64_t address)
{
    return address >= code->start && address < code->end;
}

/* Every linker writes the table in one way: pairs of 32-bit distances from the header. */
static void find_function_table(struct code *code, const GElf_Phdr *segment)
{
    struct cursor header = cursor_at(code->file->image, segment->p_offset, code->file->big_endian);
    cursor_skip(&header, 2);
    uint8_t count_form = cursor_u8(&header), entry_form = cursor_u8(&header);
    cursor_skip(&header, sizeof(uint32_t));
    uint64_t count = cursor_u32(&header);
    if (count_form == DW_EH_PE_udata4 && entry_form == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        code->function_table = cursor_bytes(&header, count * TABLE_ENTRY_SIZE);
    code->function_table_base = segment->p_vaddr;
}

bool code_init(struct code *code, const struct elf_file *file)
{
    *code = (struct code){0};
    if (!(file->holdings & ELF_HOLDS_CODE) || file->address_size != 8 ||
        (file->machine != EM_X86_64 && file->machine != EM_AARCH64))
        return false;
    struct code found = {.file = file, .start = UINT64_MAX};
    vector_each(segment, &file->program_headers) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            find_function_table(&found, segment);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            segment->p_filesz <= file->image.size) {
            found.start = min_u64(found.start, segment->p_vaddr);
            found.end = max_u64(found.end, add_saturating(segment->p_vaddr, segment->p_filesz));
        }
    }
    if (found.start < found.end)
        *code = found;
    return code->file != NULL;
}

void code_free(struct code *code)
{
    got_free(&code->got);
}

/* The size of `call *operand` from its two bytes after the opcode; 0 for other instructions. */
static unsigned x86_indirect_call_size(uint8_t operand, uint8_t index)
{
    unsigned mode = operand >> 6, base = operand & 7;
    if ((operand & 0x38) != 0x10)
        return 0;
    if (mode == 3)
        return 2;
    bool has_index = base == 4;
    bool lacks_base = mode == 0 && (has_index ? index & 7 : base) == 5;
    return 2 + has_index + (mode == 2 || lacks_base ? 4 : mode);
}

/* A call: to `target`, or through the pointer at `slot`, or with both 0 to who knows where. */
struct call {
    uint64_t target;
    uint64_t slot;
};

static bool x86_call_before(const struct code *code, uint64_t address, struct call *call)
{
    uint8_t bytes[LONGEST_X86_CALL + 1] = {0};
    uint8_t *end = bytes + LONGEST_X86_CALL;
    size_t size = min_u64(LONGEST_X86_CALL, address - code->start);
    struct cursor before = loaded_bytes(code, address - size, size);
    cursor_copy(&before, end - size, size);
    struct cursor distance = cursor_at((struct bytes){end - 4, 4}, 0, false);
    uint64_t operand = address + sign_extended(cursor_u32(&distance), 32);
    if (end[-5] == 0xe8 && is_code(code, operand)) {
        call->target = operand;
        return true;
    }
    if (end[-6] == 0xff && end[-5] == 0x15) { /* call *slot(%rip) */
        call->slot = operand;
        return true;
    }
    for (const uint8_t *start = bytes; start + 2 <= end; start++)
        if (start[0] == 0xff && x86_indirect_call_size(start[1], start[2]) == end - start)
            return true;
    return false;
}

static bool aarch64_call_before(const struct code *code, uint64_t address, struct call *call)
{
    struct cursor before = loaded_bytes(code, address - 4, 4);
    uint32_t instruction = address % 4 ? 0 : cursor_u32(&before);
    if (instruction >> 26 == 0x25) { /* bl */
        call->target = address - 4 + sign_extended(instruction, 26) * 4;
        return is_code(code, call->target);
    }
    return (instruction & 0xfefff000) == 0xd63f0000; /* blr, with its authenticating forms */
}

static bool call_before(const struct code *code, uint64_t address, struct call *call)
{
    *call = (struct call){0};
    if (!is_code(code, address - 1))
        return false;
    return code->file->machine == EM_AARCH64 ? aarch64_call_before(code, address, call)
                                             : x86_call_before(code, address, call);
}

bool code_follows_call(const struct code *code, uint64_t address)
{
    return call_before(code, address, &(struct call){0});
}

bool code_returns_from_signal(const struct code *code, uint64_t address)
{
    /* The system call rt_sigreturn, as glibc and musl make it. */
    static const char x86[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
    static const char aarch64[] = "\x68\x11\x80\xd2\x01\0\0\xd4";
    if (!is_code(code, address))
        return false;
    struct bytes wanted = code->file->machine == EM_AARCH64
                              ? (struct bytes){(const uint8_t *)aarch64, sizeof aarch64 - 1}
                              : (struct bytes){(const uint8_t *)x86, sizeof x86 - 1};
    struct cursor found = loaded_bytes(code, address, wanted.size);
    return bytes_equal(cursor_bytes(&found, wanted.size), wanted);
}

static uint64_t function_start(const struct code *code, size_t index)
{
    struct cursor entry =
        cursor_at(code->function_table, index * TABLE_ENTRY_SIZE, code->file->big_endian);
    uint64_t distance = sign_extended(cursor_u32(&entry), 32);
    return entry.overrun ? code->end : code->function_table_base + distance;
}

/* The table has no sizes, so a function is taken to reach the next. Empty unless one starts here.
 */
static struct function function_at(const struct code *code, uint64_t start)
{
    size_t low = 0, high = code->function_table.size / TABLE_ENTRY_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (function_start(code, middle) <= start)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || function_start(code, low - 1) != start || !is_code(code, start))
        return (struct function){0};
    return (struct function){start, function_start(code, low)};
}

static bool is_inside(struct function function, uint64_t address)
{
    return address >= function.start && address < function.end;
}

static uint64_t pointer_in_got(struct code *code, uint64_t slot)
{
    uint64_t target = got_target(&code->got, code->file, slot);
    if (target != GOT_AS_STORED)
        return target;
    struct cursor stored = loaded_bytes(code, slot, sizeof(uint64_t));
    return cursor_u64(&stored);
}

/* Every byte is tried as the start of a jump, so it may see one too many but misses none. */
static bool x86_may_leave(const struct code *code, struct function function, struct cursor body)
{
    while (cursor_left(&body)) {
        uint8_t opcode = cursor_u8(&body);
        struct cursor rest = body;
        uint8_t next = cursor_u8(&rest);
        bool is_retpoline = opcode == 0x24 && next == 0xc3;
        if (is_retpoline || (opcode == 0xff && (next & 0x38) == 0x20)) /* jmp *operand */
            return true;
        bool is_short = opcode == 0xeb || opcode >> 4 == 7;
        if (is_short || opcode == 0xe9)
            rest = body;
        else if (opcode != 0x0f || next >> 4 != 8)
            continue;
        unsigned size = is_short ? 1 : 4;
        uint64_t distance = sign_extended(cursor_uint(&rest, size), 8 * size);
        uint64_t target = function.end - cursor_left(&rest) + distance;
        if (!rest.overrun && !is_inside(function, target) &&
            (is_short ? function_at(code, target).end != 0 : is_code(code, target)))
            return true;
    }
    return false;
}

static bool aarch64_may_leave(struct function function, struct cursor body)
{
    for (uint64_t address = function.start; cursor_left(&body); address += 4) {
        uint32_t instruction = cursor_u32(&body);
        bool is_br = (instruction & 0xfeff0000) == 0xd61f0000;
        bool is_b = instruction >> 26 == 0x05;
        bool is_conditional = instruction >> 24 == 0x54 || (instruction >> 25 & 0x3f) == 0x1a;
        uint64_t distance =
            is_b ? sign_extended(instruction, 26) : sign_extended(instruction >> 5, 19);
        if (is_br || ((is_b || is_conditional) && !is_inside(function, address + distance * 4)))
            return true;
    }
    return false;
}

enum link code_link(struct code *code, uint64_t return_address, uint64_t inner_address)
{
    struct call call;
    if (!call_before(code, return_address, &call))
        return LINK_UNKNOWN;
    struct function callee =
        function_at(code, call.slot ? pointer_in_got(code, call.slot) : call.target);
    if (callee.start >= callee.end)
        return LINK_UNKNOWN;
    if (is_inside(callee, inner_address))
        return LINK_CONFIRMED;
    struct cursor body = loaded_bytes(code, callee.start, callee.end - callee.start);
    bool may_leave = code->file->machine == EM_AARCH64 ? aarch64_may_leave(callee, body)
                                                       : x86_may_leave(code, callee, body);
    return may_leave || body.overrun ? LINK_LOOSE : LINK_BROKEN;
}

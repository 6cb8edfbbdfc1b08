#include "symd/unwind/table.h"

#include "symd/base/intervals.h"
#include "symd/elf/section.h"
#include "symd/elf/segments.h"

#include <dwarf.h>

enum {
    EH_FRAME,
    DEBUG_FRAME
};

const struct architecture *architecture_of(uint16_t machine)
{
    static const struct architecture known[] = {
        {EM_X86_64, 17, .stack_pointer = 7, .frame_pointer = 6, .return_address = 16},
        {EM_AARCH64, 32, .stack_pointer = 31, .frame_pointer = 29, .return_address = 30},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].machine == machine)
            return &known[i];
    return NULL;
}

/* Given a whole debug file, libdw would inflate all of it, and fail if that takes zstd. */
static struct elf_file *wrap_debug_frame(const struct elf_file *model, struct bytes contents)
{
    static const char names[] = "\0.debug_frame";
    struct wrapper {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
    } *image = calloc(1, sizeof *image + contents.size);
    if (!image)
        return NULL;
    image->header = (Elf64_Ehdr){.e_type = ET_DYN,
                                 .e_machine = model->machine,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = offsetof(struct wrapper, sections),
                                 .e_ehsize = sizeof(Elf64_Ehdr),
                                 .e_shentsize = sizeof(Elf64_Shdr),
                                 .e_shnum = COUNT_OF(image->sections),
                                 .e_shstrndx = 1};
    memcpy(image->header.e_ident, model->image.data, EI_NIDENT);
    image->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct wrapper, names),
                                      .sh_size = sizeof names};
    image->sections[2] = (Elf64_Shdr){.sh_name = 1,
                                      .sh_type = SHT_PROGBITS,
                                      .sh_offset = sizeof *image,
                                      .sh_size = contents.size};
    memcpy(image->names, names, sizeof names);
    memcpy(image + 1, contents.data, contents.size);
    return elf_file_adopt(model->path, image, sizeof *image + contents.size, NULL);
}

void unwind_table_add_debug_frame(struct unwind_table *table, struct elf_file *file)
{
    struct bytes contents;
    if (table->debug_frame ||
        elf_section_load(file, elf_file_section(file, ".debug_frame"), &contents) || !contents.size)
        return;
    struct elf_file *alone = table->debug_frame = wrap_debug_frame(table->file, contents);
    struct frame_section *section = &table->sections[DEBUG_FRAME];
    table->dwarf = alone ? dwarf_begin_elf(alone->handle, DWARF_C_READ, NULL) : NULL;
    section->rules = dwarf_getcfi(table->dwarf);
    table->failed |= !alone || !list_functions(&section->functions, alone,
                                               elf_file_section(alone, ".debug_frame"), false);
}

struct unwind_table *unwind_table_open(struct elf_file *file)
{
    bool is_supported = file && architecture_of(file->machine) && file->address_size == 8 &&
                        file->big_endian == HOST_IS_BIG_ENDIAN;
    struct unwind_table *table = is_supported ? calloc(1, sizeof *table) : NULL;
    if (!table) {
        elf_file_close(file);
        return NULL;
    }
    table->file = file;
    table->architecture = architecture_of(file->machine);
    find_eh_frame(file, &table->eh_frame, &table->eh_frame_index);
    if (table->eh_frame.header.sh_size) {
        table->sections[EH_FRAME].rules = dwarf_getcfi_elf(file->handle);
        table->failed =
            !list_functions(&table->sections[EH_FRAME].functions, file, &table->eh_frame, true);
    }
    unwind_table_add_debug_frame(table, file);
    return table;
}

void unwind_table_close(struct unwind_table *table)
{
    if (!table)
        return;
    dwarf_cfi_end(table->sections[EH_FRAME].rules);
    dwarf_end(table->dwarf);
    for (size_t i = 0; i < COUNT_OF(table->sections); i++) {
        vector_free(&table->sections[i].functions);
        free(table->sections[i].widest);
    }
    elf_file_close(table->debug_frame);
    elf_file_close(table->file);
    id_map_free(&table->rules_by_address);
    vector_free(&table->rules);
    vector_free(&table->saved);
    vector_free(&table->operations);
    id_map_free(&table->stub_depths);
    got_free(&table->got);
    vector_free(&table->calls);
    vector_free(&table->consulted);
    free(table);
}

bool unwind_table_address(const struct unwind_table *table, uint64_t offset, uint64_t *address)
{
    offset += table->offset_bias;
    vector_each(segment, &table->file->program_headers) {
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

bool unwind_table_offset(const struct unwind_table *table, uint64_t address, uint64_t *offset)
{
    vector_each(segment, &table->file->program_headers) {
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
            *offset = address - segment->p_vaddr + segment->p_offset - table->offset_bias;
            return true;
        }
    }
    return false;
}

/* Nearly every question is about the section of the last one. */
static struct cursor loaded_bytes_at(struct unwind_table *table, uint64_t address)
{
    const struct elf_file *file = table->file;
    if (!file->sections.count)
        return cursor_at(elf_bytes_at(file, address), 0, false);
    struct loaded_section *last = &table->last_section;
    vector_each(section, &file->sections) {
        if (address - last->address < last->bytes.size)
            break;
        if (address - section->header.sh_addr < section->header.sh_size &&
            (section->header.sh_flags & SHF_ALLOC))
            *last = (struct loaded_section){section->header.sh_addr,
                                            elf_file_stored_bytes(file, section)};
    }
    return cursor_at(last->bytes, address - last->address, false);
}

struct cursor unwind_table_consult(struct unwind_table *table, uint64_t address, uint64_t size)
{
    struct cursor rest = loaded_bytes_at(table, address);
    struct cursor wanted = cursor_split(&rest, size);
    if (!wanted.overrun)
        table->failed |= !vector_push(&table->consulted, {address, address + size});
    return wanted;
}

static const struct address_range *function_in(const struct frame_section *section,
                                               uint64_t address)
{
    const struct address_range *functions = section->functions.items;
    size_t passed = count_up_to(functions, section->functions.count, sizeof *functions, address);
    return passed && address < functions[passed - 1].end ? &functions[passed - 1] : NULL;
}

const struct address_range *unwind_table_function(const struct unwind_table *table,
                                                  uint64_t address)
{
    const struct address_range *function = function_in(&table->sections[EH_FRAME], address);
    return function ? function : function_in(&table->sections[DEBUG_FRAME], address);
}

static struct expression keep_expression(struct unwind_table *table, const Dwarf_Op *operations,
                                         size_t count)
{
    struct expression kept = {(uint32_t)table->operations.count, 0};
    for (; kept.count < count && vector_push(&table->operations, operations[kept.count]);)
        kept.count++;
    table->failed |= kept.count < count;
    return kept;
}

static uint32_t depth_of(const Dwarf_Op *operations, size_t count)
{
    bool is_simple = count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                     operations[1].atom == DW_OP_plus_uconst && -operations[1].number <= UINT32_MAX;
    return is_simple ? (uint32_t)-operations[1].number : 0;
}

static bool keep_registers(struct unwind_table *table, Dwarf_Frame *frame, struct rule *rule)
{
    const struct architecture *architecture = table->architecture;
    rule->first_saved = (uint32_t)table->saved.count;
    for (uint32_t number = 0; number < architecture->register_count; number++) {
        Dwarf_Op room[3], *operations;
        size_t count;
        if (number == architecture->stack_pointer) /* the caller's is the frame's address */
            continue;
        if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0)
            return false;
        /* libdw also calls a register lost if the tables do not mention it, even rbx. */
        bool is_outermost = !count && operations && number == architecture->return_address;
        uint32_t depth = depth_of(operations, count);
        rule->is_simple &= !count || depth;
        if (count || is_outermost)
            table->failed |= !vector_push(
                &table->saved,
                {number, depth, keep_expression(table, operations, depth ? 0 : count)});
    }
    rule->saved_count = (uint32_t)table->saved.count - rule->first_saved;
    return true;
}

/* libdw's start of a rule is too early after DW_CFA_restore_state, so only its end is used. */
static uint32_t read_rule(struct unwind_table *table, Dwarf_CFI *rules,
                          const struct address_range *function, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(rules, address, &frame) != 0)
        return NO_ID;
    struct rule rule = {0};
    Dwarf_Addr start;
    Dwarf_Op *operations;
    size_t count;
    int column = dwarf_frame_info(frame, &start, &rule.end, &rule.is_signal_frame);
    /* The entry of a discarded function starts at 0, and may reach over real code. */
    if (column != table->architecture->return_address || start < function->start ||
        rule.end <= address || dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return NO_ID;
    rule.frame = keep_expression(table, operations, count);
    rule.is_simple = count == 1 && operations->atom == DW_OP_bregx;
    if (!keep_registers(table, frame, &rule))
        return NO_ID;
    table->failed |= !vector_push(&table->rules, rule);
    return table->failed ? NO_ID : (uint32_t)table->rules.count - 1;
}

static uint32_t find_rule(struct unwind_table *table, struct frame_section *section,
                          uint64_t address)
{
    const struct address_range *function = function_in(section, address);
    if (!function)
        return NO_ID;
    if (!section->widest &&
        !(section->widest = calloc(section->functions.count, sizeof *section->widest))) {
        table->failed = true;
        return NO_ID;
    }
    struct widest_rule *widest = &section->widest[function - section->functions.items];
    if (widest->size && table->rules.items[widest->index].end - address - 1 < widest->size)
        return widest->index;
    uint32_t index = read_rule(table, section->rules, function, address);
    uint64_t size = index == NO_ID ? 0 : table->rules.items[index].end - address;
    if (size > widest->size && size <= UINT32_MAX)
        *widest = (struct widest_rule){(uint32_t)size, index};
    return index;
}

bool unwind_table_rule(struct unwind_table *table, uint64_t address, struct rule *rule)
{
    uint32_t *index = id_map_slot(&table->rules_by_address, add_saturating(address, 1));
    table->failed |= !index;
    for (size_t i = 0; index && *index == NO_ID && i < COUNT_OF(table->sections); i++)
        *index = find_rule(table, &table->sections[i], address);
    if (!index || *index == NO_ID)
        return false;
    *rule = table->rules.items[*index];
    return true;
}

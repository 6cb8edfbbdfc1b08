#include "symd/verify/reference.h"

#include "symd/base/file.h"
#include "symd/base/intervals.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

enum {
    AT_GNU_DISCRIMINATOR = 0x2136,
    DEEPEST_NESTING = 2000
};

/* In place of a scope: the row describes a function that the linker kept from elsewhere. */
#define SHADOWED (NO_ID - 1)

struct reference {
    const char *path;
    int descriptor;
    Dwarf *dwarf;
    interval_list code;
    struct id_map owners; /* address + 1 to the number of the first unit that has it */
    uint32_t unit_number;

    Dwarf_CU *position;
    struct reference_unit unit;
    Dwarf_Files *files;
    uint64_t discarded_end; /* how far the unit's discarded functions reach from address 0 */
    bool is_too_deep;
    bool out_of_memory;
};

static bool fail_libdw(const struct reference *reference, struct symd_error *error)
{
    if (reference->is_too_deep)
        return fail(error, SYMD_ERROR_LIMIT,
                    "%s: its DWARF nests past the limit of %d levels; lookups work all the same",
                    reference->path, DEEPEST_NESTING);
    return fail(error, SYMD_ERROR_FORMAT, "%s: libdw cannot read its DWARF: %s", reference->path,
                dwarf_errmsg(-1));
}

static bool open_dwarf(struct reference *reference, struct symd_error *error)
{
    reference->descriptor = file_open_regular(reference->path, error);
    if (reference->descriptor < 0)
        return false;
    reference->dwarf = dwarf_begin(reference->descriptor, DWARF_C_READ);
    if (!reference->dwarf)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: libdw finds no DWARF that it can read (%s); name the debug file, and "
                    "unpack zstd sections first",
                    reference->path, dwarf_errmsg(-1));
    Elf *elf = dwarf_getelf(reference->dwarf);
    GElf_Ehdr file;
    if (gelf_getehdr(elf, &file) && file.e_type == ET_REL)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: libdw does not relocate an object file; link it first", reference->path);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            !vector_push(
                &reference->code,
                (struct interval){.start = header.sh_addr, .end = header.sh_addr + header.sh_size}))
            return fail_memory(error);
    }
    return true;
}

struct reference *reference_open(const char *path, struct symd_error *error)
{
    struct reference *reference = calloc(1, sizeof *reference);
    if (!reference) {
        (void)fail_memory(error);
        return NULL;
    }
    reference->path = path;
    if (open_dwarf(reference, error))
        return reference;
    reference_close(reference);
    return NULL;
}

void reference_close(struct reference *reference)
{
    if (!reference)
        return;
    dwarf_end(reference->dwarf);
    close_descriptor(&reference->descriptor);
    vector_free(&reference->code);
    id_map_free(&reference->owners);
    vector_free(&reference->unit.rows);
    vector_free(&reference->unit.scopes);
    free(reference);
}

static bool is_code(const struct reference *reference, uint64_t address)
{
    vector_each(section, &reference->code)
        if (address >= section->start && address < section->end)
            return true;
    return false;
}

static size_t first_row_from(const struct reference_unit *unit, uint64_t address)
{
    return address ? count_up_to(unit->rows.items, unit->rows.count, sizeof *unit->rows.items,
                                 address - 1)
                   : 0;
}

static bool read_rows(struct reference *reference, Dwarf_Die *root)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(root, &lines, &count) != 0 ||
        dwarf_getsrcfiles(root, &reference->files, NULL) != 0)
        return false;
    uint64_t seam = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        struct reference_row row = {.position.file = dwarf_linesrc(line, NULL, NULL),
                                    .scope = NO_ID};
        bool is_end;
        int number;
        int column;
        if (dwarf_lineaddr(line, &row.address) || dwarf_lineendsequence(line, &is_end) ||
            dwarf_lineno(line, &number) || dwarf_linecol(line, &column) ||
            dwarf_linediscriminator(line, &row.position.discriminator))
            return false;
        seam = is_end ? row.address : seam;
        row.is_at_seam = row.address == seam;
        row.position.line = (uint32_t)number;
        row.position.column = (uint32_t)column;
        if (!is_end && is_code(reference, row.address))
            reference->out_of_memory |= !vector_push(&reference->unit.rows, row);
    }
    return true;
}

static const char *inherited_string(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

static uint32_t number_of(Dwarf_Attribute *attribute, uint32_t otherwise)
{
    Dwarf_Word value;
    return dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : otherwise;
}

static uint32_t add_scope(struct reference *reference, Dwarf_Die *die, uint32_t caller)
{
    Dwarf_Attribute attribute;
    struct reference_scope scope = {
        .linkage_name = inherited_string(die, DW_AT_linkage_name),
        .name = inherited_string(die, DW_AT_name),
        .caller = caller,
    };
    if (!scope.linkage_name)
        scope.linkage_name = inherited_string(die, DW_AT_MIPS_linkage_name);
    scope.declaration_line = number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), 0);
    scope.call.file =
        dwarf_filesrc(reference->files,
                      number_of(dwarf_attr(die, DW_AT_call_file, &attribute), NO_ID), NULL, NULL);
    scope.call.line = number_of(dwarf_attr(die, DW_AT_call_line, &attribute), 0);
    scope.call.column = number_of(dwarf_attr(die, DW_AT_call_column, &attribute), 0);
    scope.call.discriminator = number_of(dwarf_attr(die, AT_GNU_DISCRIMINATOR, &attribute), 0);
    if (vector_push(&reference->unit.scopes, scope))
        return (uint32_t)reference->unit.scopes.count - 1;
    reference->out_of_memory = true;
    return NO_ID;
}

/* Marks the rows in the entry's ranges as the scope's, unless an earlier function has them. */
static bool paint(struct reference *reference, Dwarf_Die *die, uint32_t scope, uint32_t function)
{
    struct reference_unit *unit = &reference->unit;
    bool is_live = false;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (!is_code(reference, start)) {
            reference->discarded_end = max_u64(reference->discarded_end, start <= 1 ? end : 0);
            continue;
        }
        is_live = true;
        for (size_t i = first_row_from(unit, start);
             i < unit->rows.count && unit->rows.items[i].address < end; i++)
            if (unit->rows.items[i].scope >= function) /* NO_ID, or a scope of this function */
                unit->rows.items[i].scope = scope;
    }
    return is_live;
}

static bool belongs_to_earlier_unit(struct reference *reference, uint64_t address)
{
    uint32_t *owner = id_map_slot(&reference->owners, address + 1);
    reference->out_of_memory |= !owner;
    if (owner && *owner == NO_ID)
        *owner = reference->unit_number;
    return owner && *owner != reference->unit_number;
}

static uint32_t visit_function(struct reference *reference, Dwarf_Die *die)
{
    Dwarf_Addr start;
    bool is_copy = dwarf_ranges(die, 0, &(Dwarf_Addr){0}, &start, &(Dwarf_Addr){0}) > 0 &&
                   is_code(reference, start) && belongs_to_earlier_unit(reference, start);
    uint32_t id = is_copy ? SHADOWED : (uint32_t)reference->unit.scopes.count;
    return paint(reference, die, id, id) && id != SHADOWED ? add_scope(reference, die, NO_ID)
                                                           : NO_ID;
}

static bool visit_children(struct reference *reference, Dwarf_Die *parent, uint32_t scope,
                           uint32_t function, unsigned depth)
{
    Dwarf_Die die;
    reference->is_too_deep = depth > DEEPEST_NESTING;
    int status = reference->is_too_deep ? -1 : dwarf_child(parent, &die);
    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        uint32_t inner = scope;
        uint32_t inner_function = function;
        if (tag == DW_TAG_subprogram) {
            inner = inner_function = visit_function(reference, &die);
        } else if (tag == DW_TAG_inlined_subroutine && scope != NO_ID) {
            inner = add_scope(reference, &die, scope);
            paint(reference, &die, inner, function);
        }
        if (!visit_children(reference, &die, inner, inner_function, depth + 1))
            return false;
    }
    return status > 0;
}

/* Drops rows that describe no byte of the unit; marks those that libdw cannot place. */
static void settle_rows(struct reference *reference, Dwarf_Die *root)
{
    struct reference_unit *unit = &reference->unit;
    size_t kept = 0;
    vector_each(row, &unit->rows) {
        row->is_uncertain = row->address < reference->discarded_end;
        bool is_own = row->scope != SHADOWED;
        if (row->scope == NO_ID)
            is_own = dwarf_haspc(root, row->address) > 0 &&
                     !belongs_to_earlier_unit(reference, row->address) && !row->is_at_seam;
        if (is_own)
            unit->rows.items[kept++] = *row;
    }
    unit->rows.count = kept;
}

static bool read_unit(struct reference *reference, Dwarf_Die *root, Dwarf_Die *split, uint8_t type,
                      struct symd_error *error)
{
    struct reference_unit *unit = &reference->unit;
    unit->rows.count = unit->scopes.count = 0;
    unit->directory = dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &(Dwarf_Attribute){0}));
    reference->discarded_end = 0;
    reference->unit_number++;
    if ((type != DW_UT_compile && type != DW_UT_skeleton) || !dwarf_hasattr(root, DW_AT_stmt_list))
        return true;
    if (type == DW_UT_skeleton && !split->addr)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: libdw cannot find its .dwo files, and may not read packages; verify a "
                    "build that is not split",
                    reference->path);
    if (!read_rows(reference, root) ||
        (unit->rows.count &&
         !visit_children(reference, type == DW_UT_skeleton ? split : root, NO_ID, NO_ID, 0)))
        return fail_libdw(reference, error);
    settle_rows(reference, root);
    return !reference->out_of_memory || fail_memory(error);
}

const struct reference_unit *reference_next(struct reference *reference, struct symd_error *error)
{
    Dwarf_Die root;
    Dwarf_Die split;
    uint8_t type;
    error->status = SYMD_OK;
    int status = dwarf_get_units(reference->dwarf, reference->position, &reference->position, NULL,
                                 &type, &root, &split);
    if (status < 0)
        fail_libdw(reference, error);
    return status == 0 && read_unit(reference, &root, &split, type, error) ? &reference->unit
                                                                           : NULL;
}

/*
 * The unwind tables of one x86-64 or AArch64 module: for each address, the rule that leads from a
 * frame to its caller's. libdw interprets them, at most once for each address. Addresses are those
 * of the file, as nm shows them. A table is for one thread at a time.
 *
 * The file may be cut down, with any other section made SHT_NOBITS or dropped:
 *
 *   to unwind         the ELF header; the program headers as they were, since PT_LOAD turns
 *                     recorded offsets into addresses; the build-id note; .eh_frame and
 *                     .eh_frame_hdr at their addresses; .debug_frame, if there is one
 *   to prove a call   also the bytes listed in `consulted`, at their addresses in any allocated
 *                     sections; the header of .got; and .rela.dyn
 *
 * Without the second part stacks still unwind, except from stubs and clone(), but hidden callers
 * are not put back.
 */
#ifndef UNWIND_TABLE_H
#define UNWIND_TABLE_H

#include "symd/base/hash.h"
#include "symd/base/sort.h"
#include "symd/elf/got.h"
#include "symd/unwind/functions.h"

#include <elfutils/libdw.h>

enum {
    MOST_REGISTERS = 32
};

/* Registers by their DWARF numbers. */
struct architecture {
    uint16_t machine;
    uint8_t register_count;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t return_address;
};

/* NULL unless it is EM_X86_64 or EM_AARCH64. */
const struct architecture *architecture_of(uint16_t machine);

/* A DWARF expression: a run of a table's `operations`. */
struct expression {
    uint32_t first;
    uint32_t count;
};

/* Where the caller's value of a register is. With neither a depth nor a place, it is lost. */
struct saved_register {
    uint32_t number;
    uint32_t depth; /* if not 0: it is simply so far below the frame's address, as most are */
    struct expression place;
};

struct rule {
    uint64_t end;            /* the rule holds at least up to here */
    struct expression frame; /* the caller's stack pointer, which DWARF calls the CFA */
    uint32_t first_saved;    /* in the table's `saved`; other registers are unchanged */
    uint32_t saved_count;
    bool is_signal_frame; /* the caller was interrupted, and made no call */
    bool is_simple; /* the frame is a register plus an offset, and every saved one has a `depth` */
};

/* .eh_frame or .debug_frame. */
struct frame_section {
    Dwarf_CFI *rules;
    range_list functions; /* sorted */
    /* By function. One rule covers most of its code, which spares most questions to libdw. */
    struct widest_rule {
        uint32_t size; /* it is known to hold for so many bytes before its end; 0 for none */
        uint32_t index;
    } * widest;
};

struct unwind_table {
    struct elf_file *file;
    const struct architecture *architecture;
    uint64_t offset_bias; /* from the mapped file to this copy, if its segments lie elsewhere */
    struct frame_section sections[2];
    struct elf_file *debug_frame; /* that section alone, for libdw */
    Dwarf *dwarf;
    /* .eh_frame and .eh_frame_hdr, which are empty if absent; made up if the file has no sections.
     */
    struct elf_section eh_frame;
    struct elf_section eh_frame_index;

    struct loaded_section {
        uint64_t address;
        struct bytes bytes;
    } last_section; /* that was consulted */
    struct id_map rules_by_address;
    VECTOR(struct rule) rules;
    VECTOR(struct saved_register) saved;
    VECTOR(Dwarf_Op) operations;
    struct id_map stub_depths; /* by address; see stubs.h */
    struct got got;
    keyed_list calls; /* the starts of functions, each with a return address of a call to it */
    bool has_listed_calls;
    range_list consulted; /* the code and data that have been read; unsorted, and may overlap */
    bool failed;          /* out of memory */
};

#define AUTO_UNWIND_TABLE CLEANUP(unwind_table_close_pointee)

/* Takes over the file, which may be NULL. NULL for other machines, or if memory ran out. */
struct unwind_table *unwind_table_open(struct elf_file *file);
void unwind_table_close(struct unwind_table *table);

static inline void unwind_table_close_pointee(struct unwind_table **table)
{
    unwind_table_close(*table);
}

/* Copies .debug_frame from a debug file of the same build, unless the table has one already. */
void unwind_table_add_debug_frame(struct unwind_table *table, struct elf_file *file);

/* Between offsets in the file that was mapped and addresses. False outside its segments. */
bool unwind_table_address(const struct unwind_table *table, uint64_t offset, uint64_t *address);
bool unwind_table_offset(const struct unwind_table *table, uint64_t address, uint64_t *offset);

/* Instructions are little-endian everywhere. The cursor has overrun if the file lacks the bytes. */
struct cursor unwind_table_consult(struct unwind_table *table, uint64_t address, uint64_t size);

/* The function that covers an address, or NULL. */
const struct address_range *unwind_table_function(const struct unwind_table *table,
                                                  uint64_t address);

/* The same question, but quicker for an address whose rule has been asked for. */
static inline bool unwind_table_covers(const struct unwind_table *table, uint64_t address)
{
    return id_map_find(&table->rules_by_address, add_saturating(address, 1)) != NO_ID ||
           unwind_table_function(table, address);
}

/* False if the tables do not cover the address. */
bool unwind_table_rule(struct unwind_table *table, uint64_t address, struct rule *rule);

static inline const Dwarf_Op *unwind_table_operations(const struct unwind_table *table,
                                                      struct expression expression)
{
    return table->operations.items + expression.first;
}

#endif

/*
 * Answers straight from a module's files: DWARF where it has something, else Go's tables, else the
 * symbol table. The index is this decoder's answers written down, which is why the two always
 * agree.
 *
 * Any number of threads may use a decoder. It borrows its files, and owns or borrows from them
 * every string that it returns.
 */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include "symd/decoder/frames.h"
#include "symd/decoder/symbol_view.h"
#include "symd/dwarf/reader.h"
#include "symd/go/tables.h"

/* Any of the files may be NULL, but not all. */
struct decoder_inputs {
    struct dwarf_sources dwarf;
    struct elf_file *executable;
    struct elf_file *symbols;
    struct elf_file *other;   /* gives the layout if none of the above is there */
    bool symbols_are_partial; /* MiniDebugInfo leaves out what .dynsym has */
    bool lacks_supplement;
    unsigned threads;
};

struct decoder {
    struct decoder_inputs inputs;
    struct layout layout;
    struct dwarf_reader *dwarf; /* NULL without DWARF */
    struct layout dwarf_layout; /* in the addresses of the file that has it */
    uint64_t displacement;      /* from those to the program's */

    struct go_tables go;

    struct once symbols_read;
    struct symbol_table symbols;
    atomic_bool out_of_memory;
};

/* NULL if out of memory. */
struct decoder *decoder_new(const struct decoder_inputs *inputs);
void decoder_free(struct decoder *decoder);

/*
 * The chain at an address in code. It holds for every address up to `*end`, which this lowers.
 * False if out of memory.
 */
bool decoder_find(struct decoder *decoder, uint64_t address, struct chain *chain, uint64_t *end);

/* Where the chain at an address starts, if that is in a function; else zeros. */
struct chain_start {
    const struct unit_code *code;
    const struct scope *scope;
    const struct position *position;
};

/*
 * The first half of decoder_find(), which is quick for the addresses of a prepared batch, in order.
 * `last` starts zeroed.
 */
void decoder_find_next(struct decoder *decoder, struct dwarf_answer *last, uint64_t address,
                       struct chain_start *start);

/* The second half. In any order it is as quick, after a prefetch of some dozens. */
bool decoder_follow(struct decoder *decoder, const struct chain_start *start, uint64_t address,
                    struct chain *chain);
void chain_starts_prefetch(const struct chain_start *starts, size_t count);

/* Decodes ahead, on all threads, what these sorted addresses will need. */
void decoder_prepare(struct decoder *decoder, const keyed_list *addresses, bool wants_symbols);

/* Reads the symbol table on first use. */
struct symbol_view decoder_symbols(struct decoder *decoder);

/* Where the variable that a data symbol names is declared; NULL if DWARF does not say. */
const struct variable *decoder_variable(struct decoder *decoder, const struct symbol *symbol);

/* Reads the symbol table and decodes every unit, on all threads. */
void decoder_decode_all(struct decoder *decoder);

/* Decodes all, and visits each other file that had split units. False as soon as a visit is. */
bool decoder_each_split_file(struct decoder *decoder,
                             bool (*visit)(void *context, const struct split_file *file),
                             void *context);

/* What the inputs hold between them, as enum elf_holding. */
unsigned decoder_inputs_holdings(const struct decoder_inputs *inputs);

#endif

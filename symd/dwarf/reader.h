/*
 * The DWARF of one module, decoded unit by unit as addresses ask for it. Any number of threads may
 * use a reader. It owns what it returns.
 */
#ifndef DWARF_READER_H
#define DWARF_READER_H

#include "symd/base/parallel.h"
#include "symd/base/sort.h"
#include "symd/dwarf/decode.h"

struct dwarf_reader;

struct dwarf_answer {
    const struct unit_code *code; /* NULL if no unit has anything here; it may have a `problem` */
    const struct scope *scope;    /* the innermost; either of these two may be NULL */
    const struct position *position; /* of the row */
    uint64_t row_address;
    uint64_t end;            /* the same answer holds for every address up to here */
    const struct spot *spot; /* if it came from a sketch */
};

/* The first of each kind of trouble that was met so far. */
struct dwarf_trouble {
    bool out_of_memory;
    const char *bad_section; /* with the file that it is in, and a phrase to follow its name */
    const char *bad_section_file;
    const char *section_problem;
    uint64_t damaged_unit; /* its offset in .debug_info, if there is a problem */
    const char *unit_problem;
    uint64_t incomplete_unit;
    const char *missing_split_file;
};

/* Copies the host, and loads the sections unless that is slow. NULL if out of memory. */
struct dwarf_reader *dwarf_reader_new(const struct dwarf_host *host);
void dwarf_reader_free(struct dwarf_reader *reader);

/* The first question does this, if nobody has. Few addresses need not keep large sections whole. */
void dwarf_reader_load(struct dwarf_reader *reader, bool is_for_few);

/* Whether that is yet to be done, and would be done alike for any number of addresses. */
bool dwarf_reader_may_load_ahead(const struct dwarf_reader *reader);

struct dwarf_answer dwarf_reader_find(struct dwarf_reader *reader, uint64_t address);

/*
 * Replaces an answer with that for a higher address. Within a batch that was prepared, that is
 * mostly the sketch's next spot. A zeroed answer will do for the first.
 */
void dwarf_reader_find_next(struct dwarf_reader *reader, uint64_t address,
                            struct dwarf_answer *answer);

/* Decode in parallel what these sorted addresses will need, or all units. The side job may be
 * run twice, or not at all. */
void dwarf_reader_prepare(struct dwarf_reader *reader, const keyed_list *addresses,
                          struct side_job side_job);
void dwarf_reader_prepare_all(struct dwarf_reader *reader, struct side_job side_job);

/* The variable that starts at `address`, or NULL. Nothing says which unit has it, so all are
 * decoded. */
const struct variable *dwarf_reader_variable(struct dwarf_reader *reader, uint64_t address);

/* False, at the cost of one load, if there was none. */
bool dwarf_reader_trouble(struct dwarf_reader *reader, struct dwarf_trouble *trouble);

/* The bytes of the units decoded and the split files opened so far. */
uint64_t dwarf_reader_memory(struct dwarf_reader *reader);

/* The .dwp and .dwo files that were opened so far. Not while other threads use the reader. */
const struct split_files *dwarf_reader_split_files(const struct dwarf_reader *reader);

#endif

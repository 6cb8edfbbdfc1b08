/*
 * The layout of Go's "pclntab", from 1.18 on, which the runtime's symtab.go defines. These are
 * plain views of a file's bytes. Offsets of code count from the start of Go's own text.
 */
#ifndef SYMD_GO_FORMAT_H
#define SYMD_GO_FORMAT_H

#include "symd/elf/file.h"

struct go_header {
    bool big_endian;
    bool has_first_lines; /* from Go 1.20 on, which also made inlined calls smaller */
    uint8_t instruction_size;
    uint32_t function_count;
    uint64_t names_offset;

    struct bytes names;
    struct bytes files_by_unit;
    struct bytes files;
    struct bytes steps;
    struct bytes functions;
};

/* False unless `table`, which may go on past its end, starts with a header that we know. */
bool go_header_read(struct go_header *header, const struct elf_file *file, struct bytes table);

/* Where a function starts; for the function count, where the last one ends. They are in order. */
uint32_t go_function_start(const struct go_header *header, uint32_t index);

/* What changes from one instruction of a function to the next. */
enum go_column {
    GO_FILE,
    GO_LINE,
    GO_INLINED_CALL,
    GO_FRAME_SIZE,
    GO_COLUMN_COUNT
};

struct go_function {
    uint32_t start;
    uint32_t end; /* with the padding after it */
    const char *name;
    uint32_t first_line;
    uint32_t first_file;               /* of its unit, in `files_by_unit` */
    uint32_t columns[GO_COLUMN_COUNT]; /* offsets in `steps`, or 0 */
    uint32_t inlined_calls;            /* an offset in the data of all functions, or UINT32_MAX */
};

/* False if it is damaged. */
bool go_function_read(struct go_function *function, const struct go_header *header, uint32_t index);

/* NULL if the function's unit has no such file. */
const char *go_file_name(const struct go_header *header, const struct go_function *function,
                         int32_t file);

/* A column's values, in order. Each holds up to `end`, which counts from the function's start. */
struct go_steps {
    struct cursor cursor;
    uint32_t instruction_size;
    uint64_t end;
    int32_t value;
};

struct go_steps go_steps_start(const struct go_header *header, uint32_t column);
bool go_steps_next(struct go_steps *steps);

struct go_inlined_call {
    const char *name;
    uint32_t first_line;
    uint32_t place; /* an offset in the function, whose file and line are those of the call */
};

/* `data` is the data of all functions. False if the call is not there, or makes no sense. */
bool go_inlined_call_read(struct go_inlined_call *call, const struct go_header *header,
                          struct bytes data, const struct go_function *function, uint32_t index);

#endif

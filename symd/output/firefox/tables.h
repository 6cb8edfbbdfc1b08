/*
 * The tables that all threads of a Firefox profile share: strings, functions, frames and the tree
 * of stacks. Rows are added as they are first needed. Running out of memory sets `failed`.
 */
#ifndef SYMD_OUTPUT_FIREFOX_TABLES_H
#define SYMD_OUTPUT_FIREFOX_TABLES_H

#include "symd/archive/gzip_writer.h"
#include "symd/base/hash.h"
#include "symd/base/json.h"

#include <symd/profile.h>

/* The text to embed for a source path, or NULL. It need only last until the next call. */
struct source_reader {
    const char *(*read)(void *context, const char *path, enum symd_origin origin); /* may be NULL */
    void *context;
};

/* The first are those of enum symd_origin. */
enum category {
    CATEGORY_BLOCKING_WORKER = SYMD_ORIGIN_KERNEL + 1,
    CATEGORY_BLOCKED,
    CATEGORY_PREEMPTED,
    CATEGORY_IDLE,
    CATEGORY_COUNT
};

struct category_style {
    const char *name;
    const char *color;
};

struct category_style category_style(unsigned category);

/* Rows of 32-bit cells, back to back. NO_ID is an empty cell. */
typedef VECTOR(uint32_t) cell_list;

/* Set the first member, and zero the rest. */
struct firefox_tables {
    const struct symd_stacks *stacks;

    VECTOR(const char *) strings;
    cell_list nodes, frames, functions, symbols, sources;
    struct id_map string_rows, node_rows, symbol_rows, source_rows;
    struct interner function_keys;
    /* Rows by id, counted from 1, so that 0 is none yet. */
    uint32_t *leaves, *function_rows, wait_frames[CATEGORY_COUNT];
    struct frame_run {
        uint32_t first; /* the outermost; those that were inlined into it follow */
        uint32_t count; /* 0 until it has rows */
    } * runs;           /* by location */
    const struct symd_source_frame **homes; /* by function: a frame in its file, or NULL */
    VECTOR(enum symd_origin) source_origins;
    bool failed;
};

bool firefox_tables_start(struct firefox_tables *tables);
void firefox_tables_free(struct firefox_tables *tables);

/* Each returns a row. A string must outlive the tables. A stack loses the label of its wait. */
uint32_t firefox_string(struct firefox_tables *tables, const char *string);
uint32_t firefox_stack(struct firefox_tables *tables, uint32_t id);

/* That row of the stacks, with one more frame that names a category of wait. */
uint32_t firefox_stack_of_wait(struct firefox_tables *tables, uint32_t row, enum category category);

/* Writes the members "libs" and "shared". */
void firefox_tables_write(struct firefox_tables *tables, struct source_reader sources,
                          const char *architecture, struct json_writer *json,
                          struct gzip_writer *gzip);

#endif

/*
 * The index file, version 1. docs/architecture.md explains the design.
 *
 *     header | tables, each 64-byte aligned | zeros to a whole page | one CRC-32C per page before
 *
 * Numbers are in the byte order of the machine that wrote it; on another, the version reads
 * wrongly and the index is ignored. Records have no padding, so equal inputs give equal bytes.
 *
 * The cache can rebuild an index, but a pack cannot. So every version starts with the magic and its
 * number, and index_borrow() reads every version that a release has written; see docs/pack.md.
 */
#ifndef INDEX_FORMAT_H
#define INDEX_FORMAT_H

#include <base/build_id.h>

#define INDEX_MAGIC "symdidx\n"

enum {
    INDEX_VERSION = 1,
    INDEX_PAGE_SIZE = 4096,
    INDEX_TABLE_ALIGNMENT = 64,
    INDEX_BLOCK_BITS = 8, /* one directory entry per 256 bytes of code, so a key is one byte */
};

enum index_table {
    TABLE_REGIONS,   /* struct index_region */
    TABLE_SEGMENTS,  /* struct segment, of symd/elf/layout.h */
    TABLE_DIRECTORY, /* uint32_t: per block, how many rows start before it; then the total */
    TABLE_KEYS,      /* uint8_t: per row, its start within its block */
    TABLE_ROWS,      /* struct index_row */
    TABLE_CALLERS,   /* uint32_t: runs of frame numbers; see struct index_row */
    TABLE_FRAMES,    /* struct index_frame */
    TABLE_ROUTINES,  /* struct index_routine */
    TABLE_SYMBOLS,   /* struct index_symbol, in the order of symd/elf/symbols.h */
    TABLE_STRINGS,   /* NUL-terminated; other tables hold offsets here, or NO_ID */
    TABLE_COUNT,
};

struct index_header {
    char magic[8];
    uint32_t version;
    uint32_t holdings;          /* enum elf_holding: what it was built from */
    uint64_t symbol_table_size; /* of that file's .symtab, since strip can leave part of one */
    uint64_t file_size;
    uint64_t address_size;
    struct build_id build_id;
    struct index_extent {
        uint64_t offset;
        uint64_t size;
    } tables[TABLE_COUNT];
};

struct index_region {
    uint64_t start;
    uint64_t end;
    uint32_t is_code;
    uint32_t first_block; /* a code region's place in the directory; its first byte starts a row */
};

enum {
    ROW_FRAME_BITS = 28,
    ROW_NO_FRAME = (1 << ROW_FRAME_BITS) - 1
};

/* Set in the first entry of a run of callers. */
#define CALLER_IS_OUTERMOST (UINT32_C(1) << 31)

/*
 * A run lists callers from the outermost in, and is read backwards. So every prefix of a run is a
 * run too, and chains share their outer parts.
 */
struct index_row {
    uint32_t leaf;    /* the innermost frame or ROW_NO_FRAME, with an enum symd_reason above it */
    uint32_t callers; /* the last entry of its run, or NO_ID */
};

struct index_frame {
    uint32_t routine;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

/* What the frames of one function in one file have in common. */
struct index_routine {
    uint32_t linkage_name;
    uint32_t source_name;
    uint32_t file;
    uint32_t declaration_line;
};

struct index_symbol {
    uint64_t address;
    uint32_t size;
    uint32_t name;
    uint32_t enclosing;
    uint32_t file; /* of a data symbol: where it is declared, or what the symbol table says */
    uint32_t line;
    uint32_t is_label;
};

#endif

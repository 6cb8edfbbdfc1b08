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

#include "symd/base/build_id.h"

#define INDEX_MAGIC "symdidx\n"

enum {
    INDEX_VERSION = 1,
    INDEX_PAGE_SIZE = 4096,
    INDEX_TABLE_ALIGNMENT = 64,
    INDEX_BLOCK_BITS = 8, /* one directory entry per 256 bytes of code, so a key is one byte */
};

enum index_table {
    TABLE_REGIONS,          /* struct index_region */
    TABLE_SEGMENTS,         /* struct segment, of symd/elf/layout.h */
    TABLE_DIRECTORY,        /* uint32_t: per block, how many rows start before it; then the total */
    TABLE_KEYS,             /* uint8_t: per row, its start within its block */
    TABLE_ROWS,             /* packed struct index_row */
    TABLE_SCOPES,           /* packed struct index_scope */
    TABLE_ROUTINES,         /* struct index_routine */
    TABLE_SYMBOLS,          /* packed struct index_symbol, in the order of symd/elf/symbols.h */
    TABLE_SYMBOL_ADDRESSES, /* uint64_t: per symbol; apart and plain, as they are searched */
    TABLE_STRINGS,          /* NUL-terminated; other tables hold offsets here, or NO_ID */
    TABLE_COUNT,
};

/*
 * A packed table has records of 32-bit fields, in groups of 64. Neighbours are alike, so a field is
 * stored as its distance from the group's base, modulo 2^32, in as few bits as the group needs. Any
 * record can still be read by itself. All of it is little-endian:
 *
 *     per group:  uint32_t offset of its bits in the table; per field: uint32_t base, uint8_t width
 *     per group:  its records, field after field, up to a whole byte
 *     8 zeros, so that any field can be read with one 64-bit load
 *
 * In an even table all groups have the same bases and widths, which add up to at most 8 whole
 * bytes. It is larger, and reads like any other; but a record can be found without its group's
 * header.
 */
enum {
    PACKED_GROUP_SIZE = 64,
    PACKED_MOST_FIELDS = 8,
    PACKED_PADDING = 8,
};

#define PACKED_FIELD_COUNT(record) (sizeof(record) / sizeof(uint32_t))
#define PACKED_GROUP_HEADER_SIZE(field_count) (4 + 5 * (field_count))

/* Release 0.1.0 wrote none of these. Its indexes serve until they are made again. */
enum index_trait {
    TRAIT_MODE_BIT = 1 << 8,     /* see struct layout */
    TRAIT_SCOPED_NAMES = 1 << 9, /* see SCOPE_MARK */
    TRAIT_EVEN_SCOPES = 1 << 10,
};

struct index_header {
    char magic[8];
    uint32_t version;
    uint32_t holdings;          /* enum elf_holding: what it was built from */
    uint64_t symbol_table_size; /* of that file's .symtab, since strip can leave part of one */
    uint64_t file_size;
    uint64_t traits; /* the size of an address in the lowest byte, then enum index_trait */
    struct build_id build_id;
    struct index_extent {
        uint64_t offset;
        uint64_t size;
        uint64_t record_count; /* of a packed table */
    } tables[TABLE_COUNT];
};

struct index_region {
    uint64_t start;
    uint64_t end;
    uint32_t is_code;
    uint32_t first_block; /* a code region's place in the directory; its first byte starts a row */
};

struct index_position {
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

/* The answer from a row's start up to the next row's. */
struct index_row {
    uint32_t scope; /* of the innermost frame */
    struct index_position position;
    uint32_t reason; /* enum symd_reason */
};

/* A routine's own body, or a copy of it that was inlined. Chains share their outer scopes. */
struct index_scope {
    uint32_t routine;         /* NO_ID stands for a chain with no frames */
    uint32_t caller_distance; /* how many scopes back its caller is; 0 for the outermost */
    struct index_position call;
};

/* What the frames of one function in one file have in common. */
struct index_routine {
    uint32_t linkage_name;
    uint32_t source_name;
    uint32_t file;
    uint32_t declaration_line;
};

struct index_symbol {
    uint32_t size;
    uint32_t name;
    uint32_t enclosing;
    uint32_t file; /* of a data symbol: where it is declared, or what the symbol table says */
    uint32_t line;
    uint32_t is_label;
};

#endif

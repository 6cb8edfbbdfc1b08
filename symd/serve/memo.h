/*
 * What earlier `stacks` requests have found: for each address, its chain of frames, with every
 * frame and string kept once. A fleet keeps asking about the same hot code, and copying an answer
 * from here is several times quicker than a lookup. A memo holds nothing of a module's, and one
 * request has it at a time, so it needs no lock. A zeroed one is empty.
 */
#ifndef SERVE_MEMO_H
#define SERVE_MEMO_H

#include "symd/base/hash.h"
#include "symd/base/text.h"

#include <stdatomic.h>
#include <symd/symd.h>

/* A position, as it is written. Each is used several times, so it is spelt out only once. */
struct numeral {
    char digits[11];
    uint8_t length;
};

/* Where the current reply lists a thing, if `reply` is the memo's. */
struct memo_mark {
    uint32_t reply;
    struct numeral position;
};

struct memo_string {
    struct memo_mark mark;
    uint32_t length;
    char json[]; /* with its quotes */
};

struct memo_frame {
    struct memo_frame_key {
        uint32_t function; /* these three are strings, or NO_ID */
        uint32_t file;
        uint32_t reason;
        uint32_t line; /* for a miss, its mapping or NO_ID */
        uint32_t column;
        enum {
            MEMO_OUTERMOST,
            MEMO_INLINED,
            MEMO_MISS
        } kind;
    } key;
    struct memo_mark mark;
};

struct memo_chain {
    uint32_t count;
    enum symd_reason reason;
    uint32_t frames[]; /* innermost first */
};

struct memo {
    VECTOR(uint32_t) strings; /* the id of a string or a chain is its place among these words */
    VECTOR(uint32_t) chains;
    VECTOR(struct memo_frame) frames;
    struct id_map strings_by_hash;
    struct id_map frames_by_hash;
    struct id_map chains_by_place;
    struct id_map modules;

    uint32_t module;                  /* the one that offsets are of */
    struct id_map strings_by_pointer; /* into that module */
    struct text scratch;
    VECTOR(struct sought_frame {
        struct memo_frame_key key;
        uint64_t hash;
    })
    sought;
    uint32_t reply;
    bool failed; /* out of memory; it stays set */
};

static inline struct memo_string *memo_string(const struct memo *memo, uint32_t id)
{
    return (struct memo_string *)&memo->strings.items[id];
}

static inline const struct memo_chain *memo_chain(const struct memo *memo, uint32_t id)
{
    return (const struct memo_chain *)&memo->chains.items[id];
}

/* `serial` is never 0, and never that of another module, or of this one opened again. */
void memo_turn_to(struct memo *memo, uint64_t serial, enum symd_names names);

/* The chain at each file offset of that module, or NO_ID. */
void memo_recall(const struct memo *memo, const uint64_t *offsets, size_t count, uint32_t *chains);

/* Replaces each NO_ID among `chains` in turn, unless it fails, given so many offsets' results. */
void memo_learn(struct memo *memo, const uint64_t *offsets, const struct symd_results *results,
                size_t count, uint32_t *chains);

/* A frame, unless the memo has failed. `reason` is a constant. */
uint32_t memo_learn_miss(struct memo *memo, const char *reason, uint32_t mapping);

void memo_free(struct memo *memo);

enum {
    SHELF_SIZE = 8
};

/* A server's memos. A zeroed shelf is ready. */
struct memo_shelf {
    atomic_bool is_taken[SHELF_SIZE];
    struct memo memos[SHELF_SIZE];
};

/* Never waits: if all are taken, it returns `spare`, an empty one of the caller's. */
struct memo *memo_shelf_take(struct memo_shelf *shelf, struct memo *spare);

/* Empties it if it has failed, or takes more than its share of `budget` bytes. */
void memo_shelf_put_back(struct memo_shelf *shelf, struct memo *memo, uint64_t budget);

void memo_shelf_free(struct memo_shelf *shelf);

#endif

/*
 * The state and the tokens of the v0 reader (the rustc book, "v0 Symbol Format"). It prints as it
 * parses, with one function for each production: v0_path.c, v0_type.c and v0_const.c.
 *
 * An error fails the cursor. From then on every read gives 0, which starts no production, so the
 * recursion unwinds by itself. The recursive functions keep few locals, and only the commonest
 * leaves are inlined into them, because RUST_MAX_DEPTH of their frames must fit on a small stack.
 */
#ifndef DEMANGLE_RUST_V0_H
#define DEMANGLE_RUST_V0_H

#include "demangle/rust/rust.h"
#include "demangle/rust/scan.h"
#include "demangle/rust/unicode.h"

#define NEVER_INLINE __attribute__((noinline))

/* What is expected at a place, and so how a back reference from there is read. */
enum production {
    TYPE,
    TYPE_PATH,      /* Vec<u8> */
    VALUE_PATH,     /* size_of::<u8> */
    CONST_ARGUMENT, /* needs braces unless it is a literal */
    CONST_VALUE,
};

/* The text that a back reference gave, for the next one to the same target to copy. */
struct expansion {
    uint32_t key; /* target and production */
    uint32_t bound_lifetimes;
    uint32_t start;
    uint32_t length;
};

struct v0 {
    struct cursor in;
    struct output out;
    const uint8_t *origin; /* back references count from here */
    bool with_hash;
    bool is_short;
    bool ends_in_arguments; /* whether the path read last ended in <...> */
    unsigned depth;
    unsigned hidden; /* nonzero within parts that are parsed but not shown */
    uint32_t bound_lifetimes;

    size_t limit;             /* on the output, and on the input read, repeats included */
    size_t bytes_read;        /* up to `last_jump` */
    const uint8_t *last_jump; /* where the cursor last landed */
    uint64_t known;           /* a bit for each entry of `expansions` that is filled */
    struct expansion *expansions;
};

void symd_v0_path(struct v0 *p, enum production production);
void symd_v0_type(struct v0 *p);
void symd_v0_const(struct v0 *p, enum production production);
void symd_v0_lifetime(struct v0 *p, uint64_t index);

/* After a B: prints the production that it refers to. */
void symd_v0_backref(struct v0 *p, enum production production);

/* <base-62-number> */
uint64_t symd_v0_number(struct v0 *p);

/* Prints an <undisambiguated-identifier>, after `prefix` unless it is empty. */
void symd_v0_identifier(struct v0 *p, const char *prefix);

/* The name of a <basic-type>, or NULL. */
const char *symd_v0_basic_type(uint8_t tag);

static ALWAYS_INLINE void reject(struct v0 *p)
{
    cursor_fail(&p->in);
}

/* Every recursive production starts with this, and ends with leave(). */
static ALWAYS_INLINE void enter(struct v0 *p)
{
    if (unlikely(++p->depth > RUST_MAX_DEPTH))
        reject(p);
}

static ALWAYS_INLINE void leave(struct v0 *p)
{
    p->depth--;
}

/* What is printed between these two is taken back. */
static ALWAYS_INLINE size_t begin_hidden(struct v0 *p)
{
    p->hidden++;
    return p->out.length;
}

static ALWAYS_INLINE void end_hidden(struct v0 *p, size_t mark)
{
    p->hidden--;
    p->out.length = mark;
}

/* Whether a list that ends in E goes on. If so, prints `separator`, except before item 0. */
static ALWAYS_INLINE bool next_item(struct v0 *p, size_t index, const char *separator)
{
    if (eat(&p->in, 'E') || p->in.overrun)
        return false;
    if (index)
        put(&p->out, separator);
    return true;
}

/* [tag <base-62-number>], counted from 1 so that its absence is 0. */
static ALWAYS_INLINE uint64_t optional_number(struct v0 *p, char tag)
{
    if (!eat(&p->in, tag))
        return 0;
    uint64_t value = symd_v0_number(p);
    if (unlikely(value == UINT64_MAX))
        reject(p);
    return value + 1;
}

/* A type, or K and a constant. */
static ALWAYS_INLINE void print_term(struct v0 *p)
{
    if (eat(&p->in, 'K'))
        symd_v0_const(p, CONST_ARGUMENT);
    else
        symd_v0_type(p);
}

#endif

/*
 * What the parse_*.c files share. Each of their functions reads one production of the grammar in
 * section 5.1 of the Itanium C++ ABI, which its comment quotes.
 *
 * Failure is sticky, as the cursor's is: it skips to the end of the symbol, where every loop stops,
 * and yields a harmless node. So no production checks the result of another.
 */
#ifndef DEMANGLE_ITANIUM_PARSER_H
#define DEMANGLE_ITANIUM_PARSER_H

#include "symd/base/ascii.h"
#include "symd/base/cursor.h"
#include "tree.h"

/* Places where compilers write different things alike. A set bit selects the reading described. */
enum reading {
    /* In `sr1A1x`, 1A is a whole type, with no E after it (GCC before 11). */
    READING_SCOPE_IS_TYPE = 1 << 0,
    /* In `srNT_1AE1x`, each scope is a substitution candidate (GCC, but not Clang). */
    READING_SCOPES_SUBSTITUTE = 1 << 1,
    /* In `cvT_IiE`, the arguments belong to T_ rather than to the operator. */
    READING_CONVERSION_TAKES_ARGUMENTS = 1 << 2,
};

/* A growing array in the workspace. */
struct node_stack {
    struct node **items;
    uint32_t count;
    uint32_t capacity;
};

/* What the template parameters of one level stand for. */
struct bindings {
    struct node **items;
    uint32_t count;
    uint32_t level;
    bool of_lambda;
    const struct bindings *outer;
};

/* What the name of a function tells the rest of its encoding. */
struct entity {
    uint8_t qualifiers;
    struct bindings arguments;
};

struct parser {
    struct cursor input;
    struct node *next_node;
    struct node *nodes_end;
    struct node_stack substitutions;
    struct node_stack pending; /* the items of the lists that are still open */
    struct node_stack listed;  /* the items of finished lists */
    unsigned depth_left;
    unsigned flags;
    unsigned readings;     /* the readings to take */
    unsigned readings_met; /* those that made a difference to this parse */
    enum outcome outcome;

    const struct bindings *bindings;
    struct node *last_identifier;
    uint32_t invented_types, invented_values, invented_templates;
    bool in_conversion;
    bool in_constraint;
    struct node invalid;
};

struct node *itanium_parse_symbol(struct parser *p);
struct node *itanium_parse_encoding(struct parser *p);

/* `entity` is NULL for the name of a type. */
struct node *itanium_parse_name(struct parser *p, struct entity *entity);
struct node *itanium_parse_source_name(struct parser *p);
struct node *itanium_parse_unqualified_name(struct parser *p, struct node *scope,
                                            struct node *module);
struct node *itanium_parse_module_name(struct parser *p, struct node *module);
struct node *itanium_parse_substitution(struct parser *p);
uint32_t itanium_parse_seq_id(struct parser *p);

struct node *itanium_parse_type(struct parser *p);
struct node *itanium_parse_decltype(struct parser *p);
struct node *itanium_parse_parameters(struct parser *p);
uint8_t itanium_parse_qualifiers(struct parser *p);

struct node *itanium_parse_template(struct parser *p, struct node *name, struct entity *entity);
struct node *itanium_parse_template_arg(struct parser *p);
struct node *itanium_parse_template_param(struct parser *p);
struct node *itanium_parse_lambda(struct parser *p);
struct node *itanium_parse_requires_clause(struct parser *p);

struct node *itanium_parse_expression(struct parser *p);

/* Failing. */

static inline struct node *give_up(struct parser *p, enum outcome why)
{
    if (p->outcome == OUTCOME_DONE)
        p->outcome = why;
    cursor_fail(&p->input);
    return &p->invalid;
}

static inline struct node *refuse(struct parser *p)
{
    return give_up(p, OUTCOME_REFUSED);
}

/* Every cycle in the grammar passes through here, which bounds the stack. */
static ALWAYS_INLINE struct node *descend(struct parser *p,
                                          struct node *(*production)(struct parser *))
{
    if (unlikely(p->depth_left == 0))
        return give_up(p, OUTCOME_TOO_DEEP);
    p->depth_left--;
    struct node *node = production(p);
    p->depth_left++;
    return node;
}

static inline bool reads_as(struct parser *p, enum reading reading)
{
    p->readings_met |= reading;
    return p->readings & reading;
}

/* Reading. */

static ALWAYS_INLINE const char *position(const struct parser *p)
{
    return (const char *)p->input.at;
}

/* NUL past the end. */
static ALWAYS_INLINE char peek_at(const struct parser *p, size_t offset)
{
    if (offset >= cursor_left(&p->input))
        return '\0';
    return position(p)[offset];
}

static ALWAYS_INLINE char peek(const struct parser *p)
{
    return peek_at(p, 0);
}

static ALWAYS_INLINE void skip(struct parser *p, size_t count)
{
    cursor_skip(&p->input, count);
}

static ALWAYS_INLINE char next(struct parser *p)
{
    return (char)cursor_u8(&p->input);
}

static ALWAYS_INLINE bool take(struct parser *p, const char *literal)
{
    size_t length = strlen(literal);
    if (length > cursor_left(&p->input) || memcmp(position(p), literal, length) != 0)
        return false;
    skip(p, length);
    return true;
}

static ALWAYS_INLINE void expect(struct parser *p, const char *literal)
{
    if (!take(p, literal))
        refuse(p);
}

/* The condition of a loop that reads up to and including `terminator`. */
static ALWAYS_INLINE bool until(struct parser *p, const char *terminator)
{
    return !take(p, terminator) && !p->input.overrun;
}

/* Decimal digits; none read as 0. Nothing that they count or index can reach the limit. */
static ALWAYS_INLINE uint32_t parse_count(struct parser *p)
{
    uint32_t value = 0;
    while (is_digit(peek(p))) {
        value = value * 10 + (uint32_t)(next(p) - '0');
        if (unlikely(value > UINT32_MAX / 16))
            refuse(p);
    }
    return value;
}

/* `_` is 0, `0_` is 1, and so on. */
static inline uint32_t parse_index(struct parser *p)
{
    uint32_t index = is_digit(peek(p)) ? parse_count(p) + 1 : 0;
    expect(p, "_");
    return index;
}

/* Building. */

static ALWAYS_INLINE struct node *make_node(struct parser *p, struct node node)
{
    if (unlikely(p->next_node == p->nodes_end))
        return give_up(p, OUTCOME_OUT_OF_NODES);
    /* Field by field: GCC would assemble a whole node on the stack, and stall on reading it. */
    struct node *made = p->next_node++;
    made->kind = node.kind;
    made->code = node.code;
    made->last_printed = '\0';
    made->being_printed = false;
    made->number = node.number;
    made->left = node.left;
    made->right = node.right;
    made->third = node.third;
    return made;
}

/* C leaves the order of initializers open, so at most one of them may read from the symbol. */
#define MAKE(p, ...) make_node(p, (struct node){__VA_ARGS__})

static ALWAYS_INLINE struct node *make_words(struct parser *p, const char *words)
{
    return MAKE(p, NODE_IDENTIFIER, .text = words, .number = (uint32_t)strlen(words));
}

/* What has been read since `start`. */
static ALWAYS_INLINE struct node *make_text_since(struct parser *p, const char *start)
{
    return MAKE(p, NODE_IDENTIFIER, .text = start, .number = (uint32_t)(position(p) - start));
}

static inline struct node *make_prefixed(struct parser *p, const char *words, struct node *name)
{
    return MAKE(p, NODE_PREFIXED, .left = make_words(p, words), .right = name);
}

static inline struct node *make_enclosed(struct parser *p, const char *opening,
                                         struct node *contents, const char *closing)
{
    return MAKE(p, NODE_ENCLOSED, .left = make_words(p, opening), .right = contents,
                .third = make_words(p, closing));
}

/* Decimal digits, perhaps none, as text: a number that is only shown may have any size. */
static inline struct node *parse_digits(struct parser *p)
{
    const char *start = position(p);
    while (is_digit(peek(p)))
        skip(p, 1);
    return make_text_since(p, start);
}

static ALWAYS_INLINE struct node *push(struct parser *p, struct node_stack *stack,
                                       struct node *node)
{
    if (unlikely(stack->count == stack->capacity))
        return give_up(p, OUTCOME_OUT_OF_NODES);
    return stack->items[stack->count++] = node;
}

/* Makes `node` the next substitution candidate. */
static ALWAYS_INLINE struct node *remember(struct parser *p, struct node *node)
{
    return push(p, &p->substitutions, node);
}

/* Makes a list of the pending items from `first` on. */
static ALWAYS_INLINE struct node *finish_list(struct parser *p, enum node_kind kind, uint32_t first)
{
    struct node **items = p->listed.items + p->listed.count;
    uint32_t count = p->pending.count - first;
    p->pending.count = first;
    if (unlikely(count > p->listed.capacity - p->listed.count))
        return give_up(p, OUTCOME_OUT_OF_NODES);
    p->listed.count += count;
    for (uint32_t i = 0; i < count; i++)
        items[i] = p->pending.items[first + i];
    return MAKE(p, (uint8_t)kind, .items = items, .number = count);
}

/* <item>* <terminator> */
static ALWAYS_INLINE struct node *
parse_list(struct parser *p, struct node *(*item)(struct parser *), const char *terminator)
{
    uint32_t first = p->pending.count;
    while (until(p, terminator))
        push(p, &p->pending, item(p));
    return finish_list(p, NODE_LIST, first);
}

#endif

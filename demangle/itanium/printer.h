/*
 * What the print_*.c files share. The printer writes what fits in the caller's buffer and counts
 * the rest. Once it has failed it prints no further node, so no function checks another's result.
 */
#ifndef DEMANGLE_ITANIUM_PRINTER_H
#define DEMANGLE_ITANIUM_PRINTER_H

#include "tree.h"

/* The `pack_index` under which a pack prints all its elements. */
#define WHOLE_PACK UINT32_MAX

struct printer {
    char *out;
    size_t capacity;
    size_t length;
    size_t length_limit;
    char last; /* the latest character, even if it did not fit */

    bool llvm;
    bool verbose;
    bool brief; /* SYMD_DEMANGLE_SHORT */

    unsigned depth_left;
    size_t steps_left; /* shared nodes can take for ever to print, even to print nothing */
    enum outcome outcome;

    struct node *scope;            /* the template arguments of the function being printed */
    struct node *current_template; /* the innermost NODE_TEMPLATE being printed */
    const struct node *lambda;     /* the lambda whose signature is being printed, for GNU */
    uint32_t pack_index;           /* which element the packs in an expansion stand for */
    size_t parameter_uses;         /* tells whether a node's text depended on the above */
    bool in_constraint;
    bool in_angle_brackets; /* whether a bare > would close them */
    struct node nothing;
};

/* print_name.c */
void itanium_print_branch(struct printer *pr, struct node *node);
void itanium_print_list(struct printer *pr, const struct node *list);
void itanium_print_constraint(struct printer *pr, struct node *constraint);

/* print_type.c */
void itanium_print_type(struct printer *pr, struct node *type);
void itanium_print_encoding(struct printer *pr, struct node *encoding);
void itanium_print_qualifiers(struct printer *pr, unsigned qualifiers);

/* print_template.c */
void itanium_print_template(struct printer *pr, struct node *node);
void itanium_print_lambda(struct printer *pr, struct node *lambda);
void itanium_print_lambda_param(struct printer *pr, const struct node *param);
void itanium_print_invented(struct printer *pr, const struct node *name);
void itanium_print_expansion(struct printer *pr, struct node *pattern);
/* Follows template parameters to an argument, moving pr->scope to the one that it is read in. */
struct node *itanium_resolve(struct printer *pr, struct node *node);
/* The pack that an expansion of `pattern` runs over, or NULL. */
const struct node *itanium_find_pack(struct printer *pr, struct node *pattern);

/* print_expression_gnu.c and print_expression_llvm.c: NODE_OPERATION and NODE_FOLD. */
void itanium_print_gnu_expression(struct printer *pr, const struct node *node);
void itanium_print_gnu_operand(struct printer *pr, struct node *node);
void itanium_print_llvm_expression(struct printer *pr, const struct node *node);
void itanium_print_llvm_item(struct printer *pr, struct node *node);

/* print_literal.c: the other expressions. */
void itanium_print_literal(struct printer *pr, const struct node *node);

static inline void stop(struct printer *pr, enum outcome why)
{
    if (pr->outcome == OUTCOME_DONE)
        pr->outcome = why;
    pr->steps_left = 0;
}

/* Pays for one step of work, or returns false. */
static ALWAYS_INLINE bool step(struct printer *pr)
{
    if (unlikely(pr->steps_left == 0 || pr->length > pr->length_limit)) {
        stop(pr, OUTCOME_OVER_BUDGET);
        return false;
    }
    pr->steps_left--;
    return true;
}

/* Every recursion passes through here, which bounds the stack. If true, call leave() later. */
static ALWAYS_INLINE bool enter(struct printer *pr)
{
    if (unlikely(pr->depth_left == 0))
        stop(pr, OUTCOME_TOO_DEEP);
    if (!step(pr))
        return false;
    pr->depth_left--;
    return true;
}

static ALWAYS_INLINE void leave(struct printer *pr)
{
    pr->depth_left++;
}

static ALWAYS_INLINE void put_char(struct printer *pr, char c)
{
    if (pr->length < pr->capacity)
        pr->out[pr->length] = c;
    pr->length++;
    pr->last = c;
}

static ALWAYS_INLINE void put_bytes(struct printer *pr, const char *text, size_t length)
{
    if (length == 0)
        return;
    size_t start = pr->length;
    pr->length += length;
    pr->last = text[length - 1];
    if (!unlikely(pr->length > pr->capacity))
        memcpy(pr->out + start, text, length);
    else if (start < pr->capacity)
        memcpy(pr->out + start, text, pr->capacity - start);
}

static ALWAYS_INLINE void put(struct printer *pr, const char *text)
{
    put_bytes(pr, text, strlen(text));
}

/* Half of all nodes are plain text, which is worth printing without a call. */
static inline void print_node(struct printer *pr, struct node *node)
{
    if (node->kind != NODE_IDENTIFIER && node->kind != NODE_BUILTIN)
        itanium_print_branch(pr, node);
    else if (step(pr))
        put_bytes(pr, node->text, node->number);
}

static inline void put_number(struct printer *pr, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    put_bytes(pr, digits + start, sizeof digits - start);
}

/* An index as the symbol has it, which is how LLVM numbers things: nothing, 0, 1 and so on. */
static inline void put_mangled_index(struct printer *pr, uint32_t index)
{
    if (index)
        put_number(pr, index - 1);
}

/* Prints `node` between two brackets, inside which a > is safe. */
static inline void print_between(struct printer *pr, char opening, struct node *node, char closing)
{
    bool was_in_angle_brackets = pr->in_angle_brackets;
    pr->in_angle_brackets = false;
    put_char(pr, opening);
    print_node(pr, node);
    put_char(pr, closing);
    pr->in_angle_brackets = was_in_angle_brackets;
}

static inline void print_parenthesized(struct printer *pr, struct node *node)
{
    print_between(pr, '(', node, ')');
}

/* Makes a template's arguments what its parameters stand for. Restore pr->scope afterwards. */
static inline void open_scope(struct printer *pr, const struct node *template)
{
    if (template && template->right != pr->scope) {
        template->right->outer_scope = pr->scope;
        pr->scope = template->right;
    }
}

#endif

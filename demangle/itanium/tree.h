/*
 * The tree that the parser hands to the printer. Nodes live in the caller's workspace and borrow
 * their text from the symbol. A substitution shares a node instead of copying it, so a small tree
 * can stand for a huge name.
 */
#ifndef DEMANGLE_ITANIUM_TREE_H
#define DEMANGLE_ITANIUM_TREE_H

#include "symd/base/common.h"

/* Each comment lists the children as left, right, third. Those in brackets may be NULL. */
enum node_kind {
    /* Without children. */
    NODE_IDENTIFIER,     /* text */
    NODE_BUILTIN,        /* text; code: the letter of a one-letter type */
    NODE_STANDARD,       /* code: the letter after S */
    NODE_OPERATOR,       /* number: the operator */
    NODE_UNNAMED,        /* number: which, from 0 */
    NODE_INVENTED,       /* a lambda's template parameter; code: y, n or t; number: which */
    NODE_FUNCTION_PARAM, /* number: which, from 0 */
    NODE_TEMPLATE_PARAM, /* number: which; code: the level; `bound` and `first_scope` */

    /* With `items`. */
    NODE_LIST, /* third: [the requires-clause of a template head] */
    NODE_PACK,

    /* Names. */
    NODE_NESTED,           /* scope, name */
    NODE_TEMPLATE,         /* name, arguments */
    NODE_LOCAL,            /* function, entity */
    NODE_DEFAULT_ARGUMENT, /* entity; number: which */
    NODE_ABI_TAG,          /* name, tags */
    NODE_MODULE,           /* [parent], name; code: the separator */
    NODE_ATTACHED,         /* name, module */
    NODE_FRIEND,           /* name */
    NODE_STRUCTOR,         /* scope, [the last identifier before it]; code: C or D */
    NODE_CONVERSION,       /* type */
    NODE_PREFIXED,         /* words, name */
    NODE_LAMBDA,           /* [template head], parameters, [constraint]; number: which */
    NODE_DECLARATION,      /* [detail], invented name; code: the letter after T */
    NODE_BINDING,          /* names */
    NODE_ENCODING,         /* name, function, [constraint] */
    NODE_VTABLE_IN,        /* base, derived */
    NODE_TEMPORARY,        /* name; number: which */
    NODE_SUFFIXED,         /* encoding, suffix */

    /* Types that print in one piece. */
    NODE_DECLTYPE,  /* expression */
    NODE_EXPANSION, /* pattern */
    NODE_VECTOR,    /* element, [size] */
    NODE_ENCLOSED,  /* words, contents, closing words */

    /* Types that print around what they declare. */
    NODE_QUALIFIED,        /* type; code: qualifiers */
    NODE_VENDOR_QUALIFIED, /* type, qualifier */
    NODE_POINTER,          /* type */
    NODE_REFERENCE,        /* type; code: R or O */
    NODE_MEMBER_POINTER,   /* type, class */
    NODE_ARRAY,            /* element, [size] */
    NODE_FUNCTION,         /* [result], parameters, [exceptions or enable_if]; code: qualifiers */

    /* Expressions. */
    NODE_LITERAL,     /* type, digits; code: n if negative */
    NODE_OPERATION,   /* number: the operator, whose form tells the children; code: modifiers */
    NODE_FOLD,        /* first, [second]; number: the operator; code: l, r, L or R */
    NODE_BRACED,      /* [type], elements */
    NODE_DESIGNATED,  /* field or index, value, [last index]; code: i, x or X */
    NODE_SUBOBJECT,   /* type, object, offset */
    NODE_REQUIRES,    /* [parameters], requirements */
    NODE_REQUIREMENT, /* subject, [constraint]; code: X, T or Q; number: whether noexcept */
};

enum qualifier {
    QUALIFIER_CONST = 1 << 0,
    QUALIFIER_VOLATILE = 1 << 1,
    QUALIFIER_RESTRICT = 1 << 2,
    QUALIFIER_LVALUE = 1 << 3,
    QUALIFIER_RVALUE = 1 << 4,
    QUALIFIER_TRANSACTION_SAFE = 1 << 5,
    QUALIFIER_EXPLICIT_THIS = 1 << 6,
};

enum modifier {
    MODIFIER_GLOBAL = 1 << 0,  /* ::new */
    MODIFIER_POSTFIX = 1 << 1, /* x++ */
};

struct node {
    uint8_t kind;
    uint8_t code;
    char last_printed;  /* see `printed` */
    bool being_printed; /* of a template parameter: see print_type.c */
    uint32_t number;    /* also the length of `text`, and the count of `items` */
    union {
        struct node *left;
        const char *text;
        struct node **items;
        struct node *bound; /* what a template parameter meant where it first stood, or NULL */
    };
    union {
        struct node *right;
        struct node *outer_scope; /* of template arguments, set by the printer */
        struct node *first_scope; /* of a template parameter, set by the printer */
    };
    union {
        struct node *third;
        struct {
            uint32_t start, length;
        } printed; /* where the printer wrote a NODE_NESTED or NODE_TEMPLATE, to copy it later */
    };
};

/* How a parse or a print ended. The last two ask for another try with more room. */
enum outcome {
    OUTCOME_DONE,
    OUTCOME_REFUSED,
    OUTCOME_OVER_BUDGET,
    OUTCOME_OUT_OF_NODES,
    OUTCOME_TOO_DEEP,
};

/* The NODE_TEMPLATE that a function's name ends in, or NULL. */
static inline struct node *final_template(struct node *name)
{
    while (name->kind == NODE_LOCAL || name->kind == NODE_DEFAULT_ARGUMENT)
        name = name->kind == NODE_LOCAL ? name->right : name->left;
    return name->kind == NODE_TEMPLATE ? name : NULL;
}

#endif

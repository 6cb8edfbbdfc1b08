/* The two-letter codes of operators, in names and in expressions (ABI 5.1.5.3 and 5.1.6). */
#ifndef DEMANGLE_ITANIUM_OPERATORS_H
#define DEMANGLE_ITANIUM_OPERATORS_H

#include "symd/base/common.h"

/* What follows the code in an expression, and so the children of its NODE_OPERATION. */
enum operator_form {
    FORM_PREFIX,        /* operand */
    FORM_INCREMENT,     /* operand */
    FORM_BINARY,        /* operand, operand */
    FORM_MEMBER,        /* object, member */
    FORM_SUBSCRIPT,     /* array, index */
    FORM_CONDITIONAL,   /* condition, operand, operand */
    FORM_CALL,          /* callee, arguments */
    FORM_CAST,          /* type, an operand or a list */
    FORM_NAMED_CAST,    /* type, operand */
    FORM_OF_TYPE,       /* type */
    FORM_OF_EXPRESSION, /* operand */
    FORM_KEYWORD,       /* operand */
    FORM_NEW,           /* placement, type, [initializer] */
    FORM_PACK_SIZE,     /* a parameter or a list */
};

/* C++'s, tightest first. */
enum precedence {
    PRECEDENCE_PRIMARY,
    PRECEDENCE_POSTFIX,
    PRECEDENCE_UNARY,
    PRECEDENCE_CAST,
    PRECEDENCE_MEMBER_POINTER,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SUM,
    PRECEDENCE_SHIFT,
    PRECEDENCE_THREE_WAY,
    PRECEDENCE_RELATION,
    PRECEDENCE_EQUALITY,
    PRECEDENCE_BIT_AND,
    PRECEDENCE_BIT_XOR,
    PRECEDENCE_BIT_OR,
    PRECEDENCE_AND,
    PRECEDENCE_OR,
    PRECEDENCE_CONDITIONAL,
    PRECEDENCE_ASSIGNMENT,
    PRECEDENCE_COMMA,
};

struct cxx_operator {
    char code[3];
    uint8_t form;
    uint8_t precedence;
    char spelling[19];
};

extern const struct cxx_operator itanium_operators[];

/* The index in itanium_operators of the code, or -1. */
int itanium_find_operator(char first, char second);

static inline bool operator_is(const struct cxx_operator *op, const char code[static 2])
{
    return op->code[0] == code[0] && op->code[1] == code[1];
}

#endif

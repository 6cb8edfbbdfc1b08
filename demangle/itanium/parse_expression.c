/* Expressions, as found in template arguments, decltype and constraints (ABI 5.1.6). */
#include "operators.h"
#include "parser.h"

#include <symd/demangle.h>

/*
 * <expr-primary> ::= L <type> [n] <value> E | L <string, nullptr or closure type> E
 *                ::= L _Z <encoding> E
 */
static struct node *parse_primary(struct parser *p)
{
    struct node *node;
    if (take(p, "_Z") || take(p, "Z")) { /* GCC once left out the underscore */
        node = itanium_parse_encoding(p);
    } else if ((p->flags & SYMD_DEMANGLE_LLVM) && take(p, "Dn")) {
        take(p, "0");
        node = make_words(p, "nullptr");
    } else {
        struct node *type = itanium_parse_type(p);
        uint8_t sign = take(p, "n") ? 'n' : 0;
        const char *start = position(p);
        while (is_digit(peek(p)) || is_lower(peek(p)) || peek(p) == '_')
            skip(p, 1);
        node =
            MAKE(p, NODE_LITERAL, .code = sign, .left = type, .right = make_text_since(p, start));
    }
    expect(p, "E");
    return node;
}

/* <function-param> ::= fpT | fp <CV-qualifiers> [<number>] _ | fL <level> p <CV-qualifiers> ... */
static struct node *parse_function_param(struct parser *p)
{
    if (take(p, "fpT"))
        return make_words(p, "this");
    if (take(p, "fL")) {
        parse_count(p);
        expect(p, "p");
    } else {
        expect(p, "fp");
    }
    itanium_parse_qualifiers(p);
    return MAKE(p, NODE_FUNCTION_PARAM, .number = parse_index(p));
}

static struct node *with_arguments(struct parser *p, struct node *name)
{
    return peek(p) == 'I' ? itanium_parse_template(p, name, NULL) : name;
}

/* <simple-id> ::= <source-name> [<template-args>], within `scope` unless that is NULL. */
static struct node *parse_simple_id(struct parser *p, struct node *scope)
{
    return with_arguments(p, itanium_parse_unqualified_name(p, scope, NULL));
}

/*
 * <base-unresolved-name> ::= <simple-id> | [on] <operator-name> [<template-args>]
 *                        ::= dn <simple-id> | dn <unresolved-type>
 */
static struct node *parse_base_unresolved_name(struct parser *p, struct node *scope)
{
    if (!take(p, "dn")) {
        take(p, "on");
        return parse_simple_id(p, scope);
    }
    struct node *type = is_digit(peek(p)) ? parse_simple_id(p, NULL) : itanium_parse_type(p);
    struct node *name = make_prefixed(p, "~", type);
    return scope ? MAKE(p, NODE_NESTED, .left = scope, .right = name) : name;
}

/*
 * <unresolved-name> ::= sr <unresolved-type> <base-unresolved-name>
 *                   ::= sr N <unresolved-type> <simple-id>+ E <base-unresolved-name>
 *                   ::= sr <simple-id>+ E <base-unresolved-name>
 */
static struct node *parse_scoped_name(struct parser *p)
{
    bool has_levels = is_digit(peek(p)) ? !reads_as(p, READING_SCOPE_IS_TYPE)
                      : peek(p) == 'N'  ? !reads_as(p, READING_SCOPES_SUBSTITUTE)
                                        : false;
    if (!has_levels)
        return parse_base_unresolved_name(p, itanium_parse_type(p));

    struct node *scope = NULL;
    if (take(p, "N"))
        scope = is_digit(peek(p)) || (peek(p) == 'S' && peek_at(p, 1) == 't')
                    ? refuse(p) /* no <unresolved-type>, so GCC wrote this */
                    : itanium_parse_type(p);
    while (until(p, "E"))
        scope = is_digit(peek(p)) ? parse_simple_id(p, scope) : refuse(p);
    return parse_base_unresolved_name(p, scope);
}

/*
 * <braced-expression> ::= <expression> | di <field source-name> <braced-expression>
 *                     ::= dx <index expression> <braced-expression>
 *                     ::= dX <first expression> <last expression> <braced-expression>
 */
static struct node *parse_designated(struct parser *p)
{
    skip(p, 1);
    char kind = next(p);
    struct node *first = kind == 'i' ? itanium_parse_source_name(p) : itanium_parse_expression(p);
    struct node *last = kind == 'X' ? itanium_parse_expression(p) : NULL;
    return MAKE(p, NODE_DESIGNATED, .code = (uint8_t)kind, .left = first,
                .right = itanium_parse_expression(p), .third = last);
}

static struct node *parse_expressions(struct parser *p)
{
    return parse_list(p, itanium_parse_expression, "E");
}

/* f [lr] <operator-name> <pack> | f [LR] <operator-name> <expression> <expression> */
static struct node *parse_fold(struct parser *p)
{
    skip(p, 1);
    char kind = next(p);
    int index = itanium_find_operator(peek(p), peek_at(p, 1));
    if (index < 0 || (kind != 'l' && kind != 'r' && kind != 'L' && kind != 'R'))
        return refuse(p);
    skip(p, 2);
    struct node *first = itanium_parse_expression(p);
    return MAKE(p, NODE_FOLD, .code = (uint8_t)kind, .number = (uint32_t)index, .left = first,
                .right = is_upper(kind) ? itanium_parse_expression(p) : NULL);
}

/* [n] <digits>, as a literal without a type. */
static struct node *parse_offset(struct parser *p)
{
    if (take(p, "n"))
        return make_prefixed(p, "-", parse_digits(p));
    return is_digit(peek(p)) ? parse_digits(p) : make_words(p, "0");
}

/* so <referent type> <expression> [<offset number>] (_ [<number>])* [p] E */
static struct node *parse_subobject(struct parser *p)
{
    struct node *type = itanium_parse_type(p);
    struct node *object = itanium_parse_expression(p);
    struct node *offset = parse_offset(p);
    while (take(p, "_"))
        parse_count(p);
    take(p, "p");
    expect(p, "E");
    return MAKE(p, NODE_SUBOBJECT, .left = type, .right = object, .third = offset);
}

/* mc <parameter type> <expression> [<offset number>] E, which reads as a cast. */
static struct node *parse_member_conversion(struct parser *p)
{
    struct node *type = itanium_parse_type(p);
    struct node *operand = itanium_parse_expression(p);
    parse_offset(p);
    expect(p, "E");
    return MAKE(p, NODE_OPERATION, .number = (uint32_t)itanium_find_operator('c', 'v'),
                .left = type, .right = operand);
}

/* <requirement> ::= X <expression> [N] [R <type-constraint>] | T <type> | Q <expression> */
static struct node *parse_requirement(struct parser *p)
{
    char kind = next(p);
    if (kind != 'X' && kind != 'T' && kind != 'Q')
        return refuse(p);
    struct node *subject = kind == 'T' ? itanium_parse_type(p) : itanium_parse_expression(p);
    bool is_noexcept = kind == 'X' && take(p, "N");
    return MAKE(p, NODE_REQUIREMENT, .code = (uint8_t)kind, .number = is_noexcept, .left = subject,
                .right = kind == 'X' && take(p, "R") ? itanium_parse_name(p, NULL) : NULL);
}

/* u <source-name> <template-arg>* E, and Clang's older u8__uuidof t <type> | z <expression>. */
static struct node *parse_vendor_expression(struct parser *p)
{
    if (take(p, "8__uuidoft"))
        return make_enclosed(p, "__uuidof(", itanium_parse_type(p), ")");
    if (take(p, "8__uuidofz"))
        return make_enclosed(p, "__uuidof(", itanium_parse_expression(p), ")");
    struct node *name = itanium_parse_source_name(p);
    return MAKE(p, NODE_OPERATION, .number = (uint32_t)itanium_find_operator('c', 'l'),
                .left = name, .right = parse_list(p, itanium_parse_template_arg, "E"));
}

/* <initializer> ::= pi <expression>* E | il <braced-expression>* E; a bare E is none. */
static struct node *parse_initializer(struct parser *p)
{
    if (take(p, "E"))
        return NULL;
    if (take(p, "pi"))
        return parse_expressions(p);
    return peek(p) == 'i' ? itanium_parse_expression(p) : refuse(p);
}

/* An operator's code, then the operands that its form calls for. */
static struct node *parse_operation(struct parser *p, uint8_t modifiers)
{
    int index = itanium_find_operator(peek(p), peek_at(p, 1));
    if (index < 0)
        return refuse(p);
    skip(p, 2);
    const struct cxx_operator *op = &itanium_operators[index];
    struct node *left = NULL;
    struct node *right = NULL;
    struct node *third = NULL;
    switch ((enum operator_form)op->form) {
    case FORM_INCREMENT:
        if (!take(p, "_"))
            modifiers |= MODIFIER_POSTFIX;
        left = itanium_parse_expression(p);
        break;
    case FORM_PREFIX:
    case FORM_OF_EXPRESSION:
    case FORM_KEYWORD:
        left = itanium_parse_expression(p);
        break;
    case FORM_BINARY:
    case FORM_MEMBER:
    case FORM_SUBSCRIPT:
    case FORM_CONDITIONAL:
        left = itanium_parse_expression(p);
        right = itanium_parse_expression(p);
        third = op->form == FORM_CONDITIONAL ? itanium_parse_expression(p) : NULL;
        break;
    case FORM_CALL:
        left = itanium_parse_expression(p);
        right = parse_expressions(p);
        break;
    case FORM_CAST:
    case FORM_NAMED_CAST:
        left = itanium_parse_type(p);
        right = op->form == FORM_CAST && take(p, "_") ? parse_expressions(p)
                                                      : itanium_parse_expression(p);
        break;
    case FORM_OF_TYPE:
        left = itanium_parse_type(p);
        break;
    case FORM_NEW:
        left = parse_list(p, itanium_parse_expression, "_");
        right = itanium_parse_type(p);
        third = parse_initializer(p);
        break;
    case FORM_PACK_SIZE:
        left = operator_is(op, "sP") ? parse_list(p, itanium_parse_template_arg, "E")
                                     : itanium_parse_expression(p);
        break;
    }
    return MAKE(p, NODE_OPERATION, .code = modifiers, .number = (uint32_t)index, .left = left,
                .right = right, .third = third);
}

/* gs, then new, delete or an <unresolved-name>. */
static struct node *parse_global(struct parser *p)
{
    char second = peek_at(p, 1);
    if ((peek(p) == 'n' && (second == 'w' || second == 'a')) ||
        (peek(p) == 'd' && (second == 'l' || second == 'a')))
        return parse_operation(p, MODIFIER_GLOBAL);
    return make_prefixed(p, "::", itanium_parse_expression(p));
}

/* <expression>: first those that have a grammar of their own, then the operators. */
static struct node *parse_expression(struct parser *p)
{
    char first = peek(p);
    char second = peek_at(p, 1);
    if (take(p, "L"))
        return parse_primary(p);
    if (first == 'T')
        return itanium_parse_template_param(p);
    if (take(p, "sr"))
        return parse_scoped_name(p);
    if (is_digit(first) || ((first == 'o' || first == 'd') && second == 'n'))
        return parse_base_unresolved_name(p, NULL);
    if (first == 'f') {
        bool is_param = second == 'p' || (second == 'L' && is_digit(peek_at(p, 2)));
        return is_param ? parse_function_param(p) : parse_fold(p);
    }
    if (first == 'd' && (second == 'i' || second == 'x' || second == 'X'))
        return parse_designated(p);
    if (take(p, "sp"))
        return MAKE(p, NODE_EXPANSION, .left = itanium_parse_expression(p));
    if (take(p, "il") || take(p, "tl")) {
        struct node *type = first == 't' ? itanium_parse_type(p) : NULL;
        return MAKE(p, NODE_BRACED, .left = type, .right = parse_expressions(p));
    }
    if (take(p, "rq") || take(p, "rQ")) {
        struct node *parameters = second == 'Q' ? parse_list(p, itanium_parse_type, "_") : NULL;
        return MAKE(p, NODE_REQUIRES, .left = parameters,
                    .right = parse_list(p, parse_requirement, "E"));
    }
    if (take(p, "gs"))
        return parse_global(p);
    if (take(p, "tr"))
        return make_words(p, "throw");
    if (take(p, "so"))
        return parse_subobject(p);
    if (take(p, "mc"))
        return parse_member_conversion(p);
    if (take(p, "u"))
        return parse_vendor_expression(p);
    return parse_operation(p, 0);
}

struct node *itanium_parse_expression(struct parser *p)
{
    return descend(p, parse_expression);
}

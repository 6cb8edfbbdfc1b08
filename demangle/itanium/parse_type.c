/* Types (ABI 5.1.5). All but the built-in ones and bare substitutions can be substituted later. */
#include "parser.h"

#include <symd/demangle.h>

struct builtin {
    char name[19];
    uint8_t length;
};

#define BUILTIN(letter, name) [(letter) - 'a'] = {name, sizeof(name) - 1}

static const struct builtin one_letter_types[26] = {
    BUILTIN('a', "signed char"), BUILTIN('b', "bool"),
    BUILTIN('c', "char"),        BUILTIN('d', "double"),
    BUILTIN('e', "long double"), BUILTIN('f', "float"),
    BUILTIN('g', "__float128"),  BUILTIN('h', "unsigned char"),
    BUILTIN('i', "int"),         BUILTIN('j', "unsigned int"),
    BUILTIN('l', "long"),        BUILTIN('m', "unsigned long"),
    BUILTIN('n', "__int128"),    BUILTIN('o', "unsigned __int128"),
    BUILTIN('s', "short"),       BUILTIN('t', "unsigned short"),
    BUILTIN('v', "void"),        BUILTIN('w', "wchar_t"),
    BUILTIN('x', "long long"),   BUILTIN('y', "unsigned long long"),
    BUILTIN('z', "..."),
};

static const struct builtin types_after_d[26] = {
    BUILTIN('a', "auto"),       BUILTIN('c', "decltype(auto)"),    BUILTIN('d', "decimal64"),
    BUILTIN('e', "decimal128"), BUILTIN('f', "decimal32"),         BUILTIN('h', "half"),
    BUILTIN('i', "char32_t"),   BUILTIN('n', "decltype(nullptr)"), BUILTIN('s', "char16_t"),
    BUILTIN('u', "char8_t"),
};

/* <builtin-type> ::= <letter> | D <letter> */
static ALWAYS_INLINE struct node *parse_builtin(struct parser *p, const struct builtin *table)
{
    char letter = next(p);
    if (!is_lower(letter) || !table[letter - 'a'].length)
        return refuse(p);
    const struct builtin *type = &table[letter - 'a'];
    return MAKE(p, NODE_BUILTIN, .code = table == one_letter_types ? (uint8_t)letter : 0,
                .text = type->name, .number = type->length);
}

/* <CV-qualifiers> ::= [r] [V] [K] */
uint8_t itanium_parse_qualifiers(struct parser *p)
{
    uint8_t qualifiers = 0;
    if (take(p, "r"))
        qualifiers |= QUALIFIER_RESTRICT;
    if (take(p, "V"))
        qualifiers |= QUALIFIER_VOLATILE;
    if (take(p, "K"))
        qualifiers |= QUALIFIER_CONST;
    return qualifiers;
}

static ALWAYS_INLINE bool ends_parameters(const struct parser *p, size_t offset)
{
    char c = peek_at(p, offset);
    if (c == 'R' || c == 'O')
        return peek_at(p, offset + 1) == 'E';
    return c == '\0' || c == 'E' || c == 'Q' || c == '.' || c == '$';
}

/* <parameter type>+, where a lone `v` stands for none. */
struct node *itanium_parse_parameters(struct parser *p)
{
    uint32_t first = p->pending.count;
    if (peek(p) == 'v' && ends_parameters(p, 1)) {
        skip(p, 1);
    } else {
        do
            push(p, &p->pending, itanium_parse_type(p));
        while (!ends_parameters(p, 0));
    }
    return finish_list(p, NODE_LIST, first);
}

/* <exception-spec> ::= Do | DO <expression> E | Dw <type>+ E, or NULL if there is none. */
static struct node *parse_exception_spec(struct parser *p)
{
    if (take(p, "Do"))
        return make_words(p, "noexcept");
    if (take(p, "Dw"))
        return make_enclosed(p, "throw(", parse_list(p, itanium_parse_type, "E"), ")");
    if (!take(p, "DO"))
        return NULL;
    struct node *condition = itanium_parse_expression(p);
    expect(p, "E");
    return make_enclosed(p, "noexcept(", condition, ")");
}

static bool at_function_type(const struct parser *p)
{
    char c = peek_at(p, 1);
    return peek(p) == 'F' || (peek(p) == 'D' && (c == 'o' || c == 'O' || c == 'w' || c == 'x'));
}

/*
 * <function-type> ::= [<CV-qualifiers>] [<exception-spec>] [Dx] F [Y] <result type>
 *                     <parameter type>+ [<ref-qualifier>] E
 */
static struct node *parse_function_type(struct parser *p, uint8_t qualifiers)
{
    struct node *exceptions = parse_exception_spec(p);
    if (take(p, "Dx"))
        qualifiers |= QUALIFIER_TRANSACTION_SAFE;
    expect(p, "F");
    take(p, "Y");
    struct node *result = itanium_parse_type(p);
    struct node *parameters = itanium_parse_parameters(p);
    if (take(p, "R"))
        qualifiers |= QUALIFIER_LVALUE;
    else if (take(p, "O"))
        qualifiers |= QUALIFIER_RVALUE;
    expect(p, "E");
    return MAKE(p, NODE_FUNCTION, .code = qualifiers, .left = result, .right = parameters,
                .third = exceptions);
}

/* <qualified-type> ::= (U <source-name> [<template-args>])* <CV-qualifiers> <type> */
static struct node *parse_qualified_type(struct parser *p)
{
    if (take(p, "U")) {
        struct node *qualifier = itanium_parse_source_name(p);
        if (peek(p) == 'I')
            qualifier = itanium_parse_template(p, qualifier, NULL);
        return MAKE(p, NODE_VENDOR_QUALIFIED, .left = descend(p, parse_qualified_type),
                    .right = qualifier);
    }
    uint8_t qualifiers = itanium_parse_qualifiers(p);
    if (!qualifiers)
        return itanium_parse_type(p);
    if (at_function_type(p))
        return parse_function_type(p, qualifiers);
    return MAKE(p, NODE_QUALIFIED, .code = qualifiers, .left = itanium_parse_type(p));
}

/* [<number> | <expression>] _, or NULL if there is neither. */
static struct node *parse_dimension(struct parser *p)
{
    if (take(p, "_"))
        return NULL;
    struct node *size = is_digit(peek(p)) ? parse_digits(p) : itanium_parse_expression(p);
    expect(p, "_");
    return size;
}

/* <decltype> ::= Dt <expression> E | DT <expression> E */
struct node *itanium_parse_decltype(struct parser *p)
{
    skip(p, 2);
    struct node *expression = itanium_parse_expression(p);
    expect(p, "E");
    return MAKE(p, NODE_DECLTYPE, .left = expression);
}

/* DF <bits> _ | DF <bits> x | DF16b */
static struct node *parse_sized_float(struct parser *p)
{
    if (take(p, "16b"))
        return make_words(p, "std::bfloat16_t");
    struct node *bits = is_digit(peek(p)) ? parse_digits(p) : refuse(p);
    if (take(p, "x"))
        return make_enclosed(p, "_Float", bits, "x");
    expect(p, "_");
    return make_prefixed(p, "_Float", bits);
}

/* DB <bits> _ | DU <bits> _ */
static struct node *parse_bit_int(struct parser *p, const char *opening)
{
    struct node *bits = parse_dimension(p);
    return bits ? make_enclosed(p, opening, bits, ")") : refuse(p);
}

/* The types whose code starts with D. */
static struct node *parse_d_type(struct parser *p)
{
    if (at_function_type(p))
        return remember(p, parse_function_type(p, 0));
    if (peek_at(p, 1) == 't' || peek_at(p, 1) == 'T')
        return remember(p, itanium_parse_decltype(p));
    skip(p, 1);
    if (take(p, "p"))
        return remember(p, MAKE(p, NODE_EXPANSION, .left = itanium_parse_type(p)));
    if (take(p, "v")) {
        if (peek(p) == '_' && !is_lower(peek_at(p, 1)))
            skip(p, 1); /* GCC opens a size that is an expression with one more _ */
        struct node *size = parse_dimension(p);
        return remember(p, MAKE(p, NODE_VECTOR, .left = itanium_parse_type(p), .right = size));
    }
    if (take(p, "F"))
        return parse_sized_float(p);
    if (take(p, "B"))
        return parse_bit_int(p, "_BitInt(");
    if (take(p, "U"))
        return parse_bit_int(p, "unsigned _BitInt(");
    if (take(p, "k"))
        return remember(p, make_enclosed(p, "", itanium_parse_name(p, NULL), " auto"));
    if (take(p, "K"))
        return remember(p, make_enclosed(p, "", itanium_parse_name(p, NULL), " decltype(auto)"));
    if ((p->flags & SYMD_DEMANGLE_LLVM) && take(p, "n"))
        return make_words(p, "std::nullptr_t");
    return parse_builtin(p, types_after_d);
}

/* u <source-name> [I <type>+ E]: a vendor's type, or a trait such as __decay(T). */
static struct node *parse_vendor_type(struct parser *p)
{
    struct node *name = itanium_parse_source_name(p);
    if (!take(p, "I"))
        return name;
    struct node *operands = parse_list(p, itanium_parse_template_arg, "E");
    return MAKE(p, NODE_PREFIXED, .left = name, .right = make_enclosed(p, "(", operands, ")"));
}

/* Whether arguments follow that belong to the parameter or substitution just read. */
static bool takes_arguments(struct parser *p)
{
    return peek(p) == 'I' && (!p->in_conversion || reads_as(p, READING_CONVERSION_TAKES_ARGUMENTS));
}

/* <template-param> [<template-args>] | Ts <name> | Tu <name> | Te <name> */
static struct node *parse_t_type(struct parser *p)
{
    const char *keyword = take(p, "Ts")   ? "struct "
                          : take(p, "Tu") ? "union "
                          : take(p, "Te") ? "enum "
                                          : NULL;
    if (keyword)
        return make_prefixed(p, keyword, itanium_parse_name(p, NULL));
    struct node *param = itanium_parse_template_param(p);
    return takes_arguments(p) ? itanium_parse_template(p, remember(p, param), NULL) : param;
}

/* <substitution> [<template-args>], or a name in a module that is substituted. */
static struct node *parse_substituted_type(struct parser *p)
{
    struct node *type = itanium_parse_substitution(p);
    if (type->kind == NODE_MODULE)
        type = remember(p, itanium_parse_unqualified_name(p, NULL, type));
    if (type->kind == NODE_TEMPLATE_PARAM ? takes_arguments(p) : peek(p) == 'I')
        return remember(p, itanium_parse_template(p, type, NULL));
    return type;
}

/*
 * <type> ::= <builtin-type> | <qualified-type> | <function-type> | <class-enum-type>
 *        ::= P <type> | R <type> | O <type> | C <type> | G <type>
 *        ::= A <dimension> <element type> | M <class type> <member type>
 *        ::= <template-param> | <decltype> | <substitution>
 */
static struct node *parse_type(struct parser *p)
{
    char code = peek(p);
    switch (code) {
    case 'S':
        if (peek_at(p, 1) != 't')
            return parse_substituted_type(p);
        return remember(p, itanium_parse_name(p, NULL));
    case '0' ... '9':
    case 'N':
    case 'W':
    case 'Z':
    case 'L':
        return remember(p, itanium_parse_name(p, NULL));
    case 'U':
        if (!is_digit(peek_at(p, 1)))
            return remember(p, itanium_parse_name(p, NULL));
        return remember(p, parse_qualified_type(p));
    case 'r':
    case 'V':
    case 'K':
        return remember(p, parse_qualified_type(p));
    case 'P':
        skip(p, 1);
        return remember(p, MAKE(p, NODE_POINTER, .left = itanium_parse_type(p)));
    case 'R':
    case 'O':
        skip(p, 1);
        return remember(
            p, MAKE(p, NODE_REFERENCE, .code = (uint8_t)code, .left = itanium_parse_type(p)));
    case 'C':
    case 'G': {
        skip(p, 1);
        bool llvm = p->flags & SYMD_DEMANGLE_LLVM;
        const char *keyword =
            code == 'C' ? (llvm ? " complex" : " _Complex") : (llvm ? " imaginary" : " _Imaginary");
        return remember(p, make_enclosed(p, "", itanium_parse_type(p), keyword));
    }
    case 'F':
        return remember(p, parse_function_type(p, 0));
    case 'A': {
        skip(p, 1);
        struct node *size = parse_dimension(p);
        return remember(p, MAKE(p, NODE_ARRAY, .left = itanium_parse_type(p), .right = size));
    }
    case 'M': {
        skip(p, 1);
        struct node *owner = itanium_parse_type(p);
        return remember(
            p, MAKE(p, NODE_MEMBER_POINTER, .left = itanium_parse_type(p), .right = owner));
    }
    case 'T':
        return remember(p, parse_t_type(p));
    case 'D':
        return parse_d_type(p);
    case 'u':
        skip(p, 1);
        return remember(p, parse_vendor_type(p));
    default:
        return parse_builtin(p, one_letter_types);
    }
}

struct node *itanium_parse_type(struct parser *p)
{
    return descend(p, parse_type);
}

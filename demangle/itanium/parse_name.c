/* Names, and the substitutions that abbreviate them (ABI 5.1.5 to 5.1.10). */
#include "operators.h"
#include "parser.h"

#include <symd/demangle.h>

/* <source-name> ::= <positive length number> <identifier> */
static ALWAYS_INLINE struct node *parse_source_name(struct parser *p)
{
    struct bytes name = cursor_bytes(&p->input, parse_count(p));
    if (unlikely(name.size == 0))
        return refuse(p);
    const char *text = (const char *)name.data;
    if (unlikely(name.size >= 10 && memcmp(text, "_GLOBAL_", 8) == 0) && text[9] == 'N' &&
        (text[8] == '_' || text[8] == '.' || text[8] == '$'))
        return p->last_identifier = make_words(p, "(anonymous namespace)");
    return p->last_identifier =
               MAKE(p, NODE_IDENTIFIER, .text = text, .number = (uint32_t)name.size);
}

struct node *itanium_parse_source_name(struct parser *p)
{
    return parse_source_name(p);
}

/* <abi-tags> ::= (B <source-name>)+ */
static struct node *parse_abi_tags(struct parser *p, struct node *name)
{
    struct node *last_identifier = p->last_identifier;
    uint32_t first = p->pending.count;
    while (take(p, "B"))
        push(p, &p->pending, itanium_parse_source_name(p));
    p->last_identifier = last_identifier;
    return MAKE(p, NODE_ABI_TAG, .left = name, .right = finish_list(p, NODE_LIST, first));
}

static ALWAYS_INLINE struct node *with_abi_tags(struct parser *p, struct node *name)
{
    return peek(p) == 'B' ? parse_abi_tags(p, name) : name;
}

/* [<seq-id>] _, in base 36: `_` is 0, `0_` is 1, and so on. */
uint32_t itanium_parse_seq_id(struct parser *p)
{
    if (take(p, "_"))
        return 0;
    uint32_t value = 0;
    do {
        char c = next(p);
        if (!(is_digit(c) || is_upper(c)) || value > UINT32_MAX / 64)
            refuse(p);
        value = value * 36 + (uint32_t)(is_digit(c) ? c - '0' : c - 'A' + 10);
    } while (until(p, "_"));
    return value + 1;
}

/* <substitution> ::= S [<seq-id>] _ | Sa | Sb | Ss | Si | So | Sd */
struct node *itanium_parse_substitution(struct parser *p)
{
    skip(p, 1);
    if (!is_lower(peek(p))) {
        uint32_t index = itanium_parse_seq_id(p);
        return index < p->substitutions.count ? p->substitutions.items[index] : refuse(p);
    }
    char letter = next(p);
    if (!strchr("absiod", letter))
        return refuse(p);
    p->last_identifier = MAKE(p, NODE_STANDARD, .code = (uint8_t)letter);
    return peek(p) == 'B' ? remember(p, parse_abi_tags(p, p->last_identifier)) : p->last_identifier;
}

/* <module-name> ::= (W [P] <source-name>)*, continuing `module`, which may be NULL. */
struct node *itanium_parse_module_name(struct parser *p, struct node *module)
{
    while (take(p, "W")) {
        uint8_t separator = take(p, "P") ? ':' : '.';
        module = remember(p, MAKE(p, NODE_MODULE, .code = separator, .left = module,
                                  .right = itanium_parse_source_name(p)));
    }
    return module;
}

/* <operator-name> ::= <two letters> | cv <type> | li <source-name> | v <digit> <source-name> */
static struct node *parse_operator_name(struct parser *p)
{
    if (take(p, "cv")) {
        /* The type may use template arguments that only come after it: leave those unbound. */
        const struct bindings *bindings = p->bindings;
        bool was_in_conversion = p->in_conversion;
        p->bindings = NULL;
        p->in_conversion = true;
        struct node *type = itanium_parse_type(p);
        p->in_conversion = was_in_conversion;
        p->bindings = bindings;
        return MAKE(p, NODE_CONVERSION, .left = type);
    }
    if (take(p, "li"))
        return make_prefixed(p, "operator\"\" ", itanium_parse_source_name(p));
    char first = next(p);
    char second = next(p);
    if (first == 'v' && is_digit(second))
        return make_prefixed(p, "operator ", itanium_parse_source_name(p));
    int index = itanium_find_operator(first, second);
    return index < 0 ? refuse(p) : MAKE(p, NODE_OPERATOR, .number = (uint32_t)index);
}

/* <ctor-dtor-name> ::= C <digit> | CI <digit> <base class type> | D <digit> */
static struct node *parse_structor(struct parser *p, struct node *scope)
{
    char kind = next(p);
    bool inherited = kind == 'C' && take(p, "I");
    char variant = next(p);
    if (!scope || variant < (kind == 'C' ? '1' : '0') || variant > '5')
        return refuse(p);
    if (inherited)
        itanium_parse_type(p);
    return MAKE(p, NODE_STRUCTOR, .code = (uint8_t)kind, .left = scope,
                .right = p->last_identifier);
}

/* <unnamed-type-name> ::= Ut [<number>] _ | Ub [<number>] _ | <closure-type-name> */
static struct node *parse_unnamed_type(struct parser *p)
{
    if (take(p, "Ul"))
        return descend(p, itanium_parse_lambda);
    if (take(p, "Ut"))
        return MAKE(p, NODE_UNNAMED, .number = parse_index(p));
    expect(p, "Ub");
    parse_index(p);
    return make_words(p, "'block-literal'");
}

/* <discriminator> ::= _ <digit> | __ <number> _, which neither spelling shows. */
static void skip_discriminator(struct parser *p)
{
    if (peek(p) != '_')
        return;
    if (peek_at(p, 1) == '_' && is_digit(peek_at(p, 2))) {
        skip(p, 2);
        parse_index(p);
        return;
    }
    size_t end = 1;
    while (is_digit(peek_at(p, end)))
        end++;
    /* GCC once wrote `_12`. Inside a symbol the 2 may start a name; at its end it cannot. */
    char after = peek_at(p, end);
    if (end > 1)
        skip(p, after == '\0' || after == '.' ? end : 2);
}

static ALWAYS_INLINE struct node *make_nested(struct parser *p, struct node *scope,
                                              struct node *name)
{
    return scope ? MAKE(p, NODE_NESTED, .left = scope, .right = name) : name;
}

/*
 * <unqualified-name> ::= [<module-name>] [F] [L] <plain name> [<abi-tags>]
 * <plain name> ::= <source-name> | <operator-name> | <ctor-dtor-name> | <unnamed-type-name>
 *              ::= DC <source-name>+ E
 *
 * Returns the name within `scope`. That and `module` may be NULL.
 */
struct node *itanium_parse_unqualified_name(struct parser *p, struct node *scope,
                                            struct node *module)
{
    if (peek(p) == 'W')
        module = itanium_parse_module_name(p, module);
    bool is_friend = scope && take(p, "F");
    bool is_internal = take(p, "L");

    struct node *name;
    if (is_digit(peek(p)))
        name = parse_source_name(p);
    else if (is_lower(peek(p)))
        name = parse_operator_name(p);
    else if (take(p, "DC"))
        name = MAKE(p, NODE_BINDING, .left = parse_list(p, itanium_parse_source_name, "E"));
    else if (peek(p) == 'C' || peek(p) == 'D')
        name = parse_structor(p, scope);
    else
        name = parse_unnamed_type(p);

    if (is_internal)
        skip_discriminator(p);
    if (module)
        name = MAKE(p, NODE_ATTACHED, .left = name, .right = module);
    name = with_abi_tags(p, name);
    if (is_friend)
        name = MAKE(p, NODE_FRIEND, .left = name);
    return make_nested(p, scope, name);
}

/*
 * <nested-name> ::= N [<CV-qualifiers>] [<ref-qualifier>] <prefix> E | N H <prefix> E
 * <prefix> ::= [<prefix>] <unqualified-name> [M] | <prefix> <template-args> [M]
 *          ::= <template-param> | <decltype> | <substitution>
 */
static struct node *parse_nested_name(struct parser *p, struct entity *entity)
{
    uint8_t qualifiers = take(p, "H") ? QUALIFIER_EXPLICIT_THIS : itanium_parse_qualifiers(p);
    if (take(p, "R"))
        qualifiers |= QUALIFIER_LVALUE;
    else if (take(p, "O"))
        qualifiers |= QUALIFIER_RVALUE;
    if (entity)
        entity->qualifiers = qualifiers;

    struct node *name = take(p, "St") ? make_words(p, "std") : NULL;
    while (!p->input.overrun) {
        char c = peek(p);
        if (is_digit(c)) {
            name = make_nested(p, name, with_abi_tags(p, parse_source_name(p)));
        } else if (c == 'I' && name && name->kind != NODE_TEMPLATE) {
            name = itanium_parse_template(p, name, entity);
        } else if (c == 'S') {
            struct node *earlier = itanium_parse_substitution(p);
            if (earlier->kind != NODE_MODULE) {
                name = name ? refuse(p) : earlier;
                take(p, "M");
                continue;
            }
            name = itanium_parse_unqualified_name(p, name, earlier);
        } else if (c == 'T' && !name) {
            name = itanium_parse_template_param(p);
        } else if (c == 'D' && !name && (peek_at(p, 1) == 't' || peek_at(p, 1) == 'T')) {
            name = itanium_parse_decltype(p);
        } else {
            name = itanium_parse_unqualified_name(p, name, NULL);
        }
        if (take(p, "E"))
            return name;
        remember(p, name);
        take(p, "M");
    }
    return refuse(p);
}

/*
 * <local-name> ::= Z <function encoding> E <entity name> [<discriminator>]
 *              ::= Z <function encoding> E s [<discriminator>]
 *              ::= Z <function encoding> E d [<parameter number>] _ <entity name>
 */
static struct node *parse_local_name(struct parser *p, struct entity *entity)
{
    if (unlikely(p->depth_left == 0))
        return give_up(p, OUTCOME_TOO_DEEP);
    p->depth_left--;
    struct node *function = itanium_parse_encoding(p);
    expect(p, "E");
    if (function->kind == NODE_ENCODING && !(p->flags & SYMD_DEMANGLE_LLVM))
        function->right->left = NULL; /* GNU shows no result type in a scope */

    const struct bindings *outer = p->bindings;
    p->bindings = NULL;
    struct node *name;
    if (peek(p) == 's' && !is_lower(peek_at(p, 1))) {
        skip(p, 1);
        name = make_words(p, "string literal");
    } else if (take(p, "d")) {
        uint32_t parameter = parse_index(p);
        name = MAKE(p, NODE_DEFAULT_ARGUMENT, .left = itanium_parse_name(p, entity),
                    .number = parameter);
    } else {
        name = itanium_parse_name(p, entity);
    }
    skip_discriminator(p);
    if (!entity)
        p->bindings = outer;
    p->depth_left++;
    return MAKE(p, NODE_LOCAL, .left = function, .right = name);
}

/*
 * <name> ::= <nested-name> | <local-name> | <unscoped-name> [<template-args>]
 *        ::= <substitution> <template-args>
 * <unscoped-name> ::= [St] <unqualified-name>
 */
struct node *itanium_parse_name(struct parser *p, struct entity *entity)
{
    if (take(p, "N"))
        return parse_nested_name(p, entity);
    if (take(p, "Z"))
        return parse_local_name(p, entity);

    struct node *scope = take(p, "St") ? make_words(p, "std") : NULL;
    struct node *earlier = peek(p) == 'S' ? itanium_parse_substitution(p) : NULL;
    if (earlier && earlier->kind != NODE_MODULE)
        return !scope && peek(p) == 'I' ? itanium_parse_template(p, earlier, entity) : refuse(p);
    struct node *name = itanium_parse_unqualified_name(p, scope, earlier);
    return peek(p) == 'I' ? itanium_parse_template(p, remember(p, name), entity) : name;
}

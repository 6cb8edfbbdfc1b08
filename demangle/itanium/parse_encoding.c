/* Whole symbols: functions, data, special names and their suffixes (ABI 5.1.2 to 5.1.4). */
#include "parser.h"

#include <symd/demangle.h>

/* <call-offset> ::= h <number> _ | v <number> _ <number> _ */
static void skip_call_offset(struct parser *p)
{
    char kind = next(p);
    if (kind != 'h' && kind != 'v')
        refuse(p);
    for (int numbers = kind == 'v' ? 2 : 1; numbers > 0; numbers--) {
        take(p, "n");
        parse_digits(p);
        expect(p, "_");
    }
}

/* TC <derived type> <offset number> _ <base type> */
static struct node *parse_construction_vtable(struct parser *p)
{
    struct node *derived = itanium_parse_type(p);
    take(p, "n");
    parse_digits(p);
    expect(p, "_");
    return MAKE(p, NODE_VTABLE_IN, .left = itanium_parse_type(p), .right = derived);
}

/* GR <object name> [<seq-id>] _, where old compilers wrote only the name. */
static struct node *parse_reference_temporary(struct parser *p)
{
    struct node *name = itanium_parse_name(p, NULL);
    bool numbered = peek(p) == '_' || is_digit(peek(p)) || is_upper(peek(p));
    return MAKE(p, NODE_TEMPORARY, .left = name, .number = numbered ? itanium_parse_seq_id(p) : 0);
}

/* <special-name> ::= T ...: tables, type information, thunks and thread-local helpers. */
static struct node *parse_table_or_thunk(struct parser *p)
{
    bool llvm = p->flags & SYMD_DEMANGLE_LLVM;
    if (peek(p) == 'h' || peek(p) == 'v') {
        const char *words = peek(p) == 'h' ? "non-virtual thunk to " : "virtual thunk to ";
        skip_call_offset(p);
        return make_prefixed(p, words, itanium_parse_encoding(p));
    }
    switch (next(p)) {
    case 'V':
        return make_prefixed(p, "vtable for ", itanium_parse_type(p));
    case 'T':
        return make_prefixed(p, "VTT for ", itanium_parse_type(p));
    case 'I':
        return make_prefixed(p, "typeinfo for ", itanium_parse_type(p));
    case 'S':
        return make_prefixed(p, "typeinfo name for ", itanium_parse_type(p));
    case 'F':
        return make_prefixed(p, "typeinfo fn for ", itanium_parse_type(p));
    case 'A':
        return make_prefixed(p, "template parameter object for ", itanium_parse_template_arg(p));
    case 'H':
        return make_prefixed(
            p, llvm ? "thread-local initialization routine for " : "TLS init function for ",
            itanium_parse_name(p, NULL));
    case 'W':
        return make_prefixed(
            p, llvm ? "thread-local wrapper routine for " : "TLS wrapper function for ",
            itanium_parse_name(p, NULL));
    case 'C':
        return parse_construction_vtable(p);
    case 'c':
        skip_call_offset(p);
        skip_call_offset(p);
        return make_prefixed(p, "covariant return thunk to ", itanium_parse_encoding(p));
    default:
        return refuse(p);
    }
}

/* <special-name> ::= G ...: guards, temporaries, clones and module initializers. */
static struct node *parse_guard_or_clone(struct parser *p)
{
    if (take(p, "V"))
        return make_prefixed(p, "guard variable for ", itanium_parse_name(p, NULL));
    if (take(p, "R"))
        return parse_reference_temporary(p);
    if (take(p, "A"))
        return make_prefixed(p, "hidden alias for ", itanium_parse_encoding(p));
    if (take(p, "Tt"))
        return make_prefixed(p, "transaction clone for ", itanium_parse_encoding(p));
    if (take(p, "Tn"))
        return make_prefixed(p, "non-transaction clone for ", itanium_parse_encoding(p));
    if (take(p, "I") && peek(p) == 'W')
        return make_prefixed(p, "initializer for module ", itanium_parse_module_name(p, NULL));
    return refuse(p);
}

/* Only templates encode their result type, and not those that C++ declares without one. */
static bool encodes_result(struct node *name)
{
    name = final_template(name);
    if (!name)
        return false;
    name = name->left;
    if (name->kind == NODE_NESTED)
        name = name->right;
    while (name->kind == NODE_ABI_TAG || name->kind == NODE_ATTACHED)
        name = name->left;
    return name->kind != NODE_STRUCTOR && name->kind != NODE_CONVERSION;
}

/* <bare-function-type> ::= [Ua9enable_if <template-args>] [<result type>] <parameter type>+ */
static struct node *parse_signature(struct parser *p, struct node *name, uint8_t qualifiers)
{
    struct node *conditions = NULL;
    if (take(p, "Ua9enable_ifI"))
        conditions =
            make_enclosed(p, "[enable_if:", parse_list(p, itanium_parse_template_arg, "E"), "]");
    struct node *result = encodes_result(name) ? itanium_parse_type(p) : NULL;
    return MAKE(p, NODE_FUNCTION, .code = qualifiers, .left = result,
                .right = itanium_parse_parameters(p), .third = conditions);
}

/*
 * <encoding> ::= <function name> <bare-function-type> [Q <requires-clause expression>]
 *            ::= <data name>
 *            ::= <special-name>
 */
static ALWAYS_INLINE struct node *parse_encoding(struct parser *p, bool name_only)
{
    if (take(p, "T"))
        return parse_table_or_thunk(p);
    if (take(p, "G"))
        return parse_guard_or_clone(p);

    /* An encoding inside another has template parameters of its own. */
    const struct bindings *outer = p->bindings;
    struct entity entity = {0};
    p->bindings = NULL;
    struct node *node = itanium_parse_name(p, &entity);
    char after = peek(p);
    if (!name_only && after && after != 'E' && after != '.' && after != '$') {
        struct node *function = parse_signature(p, node, entity.qualifiers);
        node = MAKE(p, NODE_ENCODING, .left = node, .right = function,
                    .third = itanium_parse_requires_clause(p));
    }
    p->bindings = outer;
    return node;
}

static struct node *parse_inner_encoding(struct parser *p)
{
    struct node *node = parse_encoding(p, false);
    /* GNU leaves out the result of a local function, unless that is the symbol's own. */
    if (node->kind == NODE_ENCODING && node->left->kind == NODE_LOCAL &&
        !(p->flags & SYMD_DEMANGLE_LLVM))
        node->right->left = NULL;
    return node;
}

struct node *itanium_parse_encoding(struct parser *p)
{
    return descend(p, parse_inner_encoding);
}

/* The ABI lets a suffix hold anything. Real ones are words, and a full stop after one is prose. */
static struct node *parse_suffix(struct parser *p)
{
    const char *start = position(p);
    while (take(p, ".") || take(p, "$")) {
        const char *word = position(p);
        while (is_lower(peek(p)) || is_upper(peek(p)) || is_digit(peek(p)) || peek(p) == '_')
            skip(p, 1);
        if (position(p) == word)
            return refuse(p);
    }
    return make_text_since(p, start);
}

/* <mangled-name> ::= _Z <encoding> [. <vendor-specific suffix>] */
static struct node *parse_mangled_name(struct parser *p)
{
    bool name_only = p->flags & SYMD_DEMANGLE_NO_PARAMS;
    struct node *node = parse_encoding(p, name_only);
    /* Without parameters both tools ignore the rest, but LLVM still shows a variable's suffix. */
    if (name_only && !(peek(p) == '.' && (p->flags & SYMD_DEMANGLE_LLVM)))
        skip(p, cursor_left(&p->input));
    else if (peek(p) == '.' || peek(p) == '$')
        node = MAKE(p, NODE_SUFFIXED, .left = node, .right = parse_suffix(p));
    return node;
}

/* _GLOBAL_ [._$] [ID] _ <symbol>: how GCC named a file's initializer before 4.7. */
static struct node *parse_global_structor(struct parser *p)
{
    if (!take(p, "_") && !take(p, ".") && !take(p, "$"))
        return refuse(p);
    const char *words = take(p, "I_")   ? "global constructors keyed to "
                        : take(p, "D_") ? "global destructors keyed to "
                                        : NULL;
    if (!words || !peek(p) || (p->flags & SYMD_DEMANGLE_LLVM))
        return refuse(p);
    if (take(p, "_Z"))
        return make_prefixed(p, words, parse_mangled_name(p));
    const char *start = position(p);
    skip(p, cursor_left(&p->input));
    return make_prefixed(p, words, make_text_since(p, start));
}

struct node *itanium_parse_symbol(struct parser *p)
{
    struct node *node = take(p, "_Z")                    ? parse_mangled_name(p)
                        : take(p, "_GLOBAL_")            ? parse_global_structor(p)
                        : p->flags & SYMD_DEMANGLE_TYPES ? itanium_parse_type(p)
                                                         : refuse(p);
    return p->input.overrun || cursor_left(&p->input) ? refuse(p) : node;
}

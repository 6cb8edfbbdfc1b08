/* Template arguments, parameters and their declarations, and lambdas (ABI 5.1.5.8 and 5.1.8). */
#include "parser.h"

/* Q <constraint-expression>, or NULL if there is none. */
struct node *itanium_parse_requires_clause(struct parser *p)
{
    if (!take(p, "Q"))
        return NULL;
    bool was_in_constraint = p->in_constraint;
    p->in_constraint = true;
    struct node *constraint = itanium_parse_expression(p);
    p->in_constraint = was_in_constraint;
    return constraint;
}

/* <template-param> ::= T [<number>] _ | TL <level number> _ [<number>] _ */
struct node *itanium_parse_template_param(struct parser *p)
{
    const char *start = position(p);
    skip(p, 1);
    uint32_t level = take(p, "L") ? parse_index(p) : 0;
    uint32_t index = parse_index(p);
    if (level > UINT8_MAX || p->input.overrun)
        return refuse(p);

    const struct bindings *bindings = p->bindings;
    while (bindings && bindings->level > level)
        bindings = bindings->outer;
    struct node *bound = NULL;
    if (p->in_constraint) {
        /* A constraint also counts the levels of enclosing classes, which a symbol does not mark
         * off. So it shows the parameter's code, such as T0, rather than a guess. */
        bound =
            MAKE(p, NODE_IDENTIFIER, .text = start, .number = (uint32_t)(position(p) - start - 1));
    } else if (bindings && bindings->level == level) {
        if (index < bindings->count)
            bound = bindings->items[index];
        else if (bindings->of_lambda)
            bound = make_words(p, "auto");
        if (bound && bound->kind == NODE_DECLARATION)
            bound = bound->right;
    }
    return MAKE(p, NODE_TEMPLATE_PARAM, .code = (uint8_t)level, .number = index, .bound = bound);
}

/* Bindings for the list that is about to be read. Each item can use those before it. */
static struct bindings open_bindings(const struct parser *p, const struct bindings *outer)
{
    return (struct bindings){
        .items = p->pending.items + p->pending.count,
        .level = outer ? outer->level + 1 : 0,
        .outer = outer,
    };
}

static ALWAYS_INLINE struct node *close_bindings(struct parser *p, struct bindings *bindings,
                                                 uint32_t first)
{
    struct node *constraint = peek(p) == 'Q' ? itanium_parse_requires_clause(p) : NULL;
    struct node *list = finish_list(p, NODE_LIST, first);
    list->third = constraint;
    if (bindings) {
        bindings->items = list->items;
        bindings->count = list->number;
    }
    return list;
}

static bool at_declaration(const struct parser *p)
{
    char kind = peek_at(p, 1);
    return peek(p) == 'T' && is_lower(kind) && strchr("ykntp", kind);
}

static struct node *parse_declaration(struct parser *p);

/* <template-head> ::= <template-param-decl>* [Q <requires-clause expression>] */
static struct node *parse_template_head(struct parser *p, struct bindings *bindings)
{
    uint32_t first = p->pending.count;
    while (at_declaration(p)) {
        push(p, &p->pending, descend(p, parse_declaration));
        bindings->count = p->pending.count - first;
    }
    return close_bindings(p, bindings, first);
}

/*
 * <template-param-decl> ::= Ty | Tk <concept name> | Tn <type> | Tt <template-head> E
 *                       ::= Tp <template-param-decl>
 */
static struct node *parse_declaration(struct parser *p)
{
    expect(p, "T");
    char kind = next(p);
    struct node *detail = NULL;
    struct node *name;
    if (kind == 'p') {
        detail = descend(p, parse_declaration);
        name = detail->right;
    } else if (kind == 'n') {
        name = MAKE(p, NODE_INVENTED, .code = 'n', .number = p->invented_values++);
        detail = itanium_parse_type(p);
    } else if (kind == 't') {
        name = MAKE(p, NODE_INVENTED, .code = 't', .number = p->invented_templates++);
        struct bindings inner = open_bindings(p, p->bindings);
        p->bindings = &inner;
        detail = parse_template_head(p, &inner);
        p->bindings = inner.outer;
        expect(p, "E");
    } else if (kind == 'y' || kind == 'k') {
        detail = kind == 'k' ? itanium_parse_name(p, NULL) : NULL;
        name = MAKE(p, NODE_INVENTED, .code = 'y', .number = p->invented_types++);
    } else {
        return refuse(p);
    }
    return MAKE(p, NODE_DECLARATION, .code = (uint8_t)kind, .left = detail, .right = name);
}

/* <closure-type-name> ::= Ul <template-head> <parameter type>+ [Q <expression>] E [<number>] _ */
struct node *itanium_parse_lambda(struct parser *p)
{
    struct bindings own = open_bindings(p, p->bindings);
    own.of_lambda = true;
    p->bindings = &own;
    struct node *head = at_declaration(p) ? parse_template_head(p, &own) : NULL;
    struct node *parameters = itanium_parse_parameters(p);
    struct node *constraint = itanium_parse_requires_clause(p);
    p->bindings = own.outer;
    expect(p, "E");
    return MAKE(p, NODE_LAMBDA, .left = head, .right = parameters, .third = constraint,
                .number = parse_index(p));
}

/* J <template-arg>* E, which GCC opened with I before 4.7. */
static struct node *parse_pack(struct parser *p)
{
    skip(p, 1);
    uint32_t first = p->pending.count;
    while (until(p, "E"))
        push(p, &p->pending, itanium_parse_template_arg(p));
    return finish_list(p, NODE_PACK, first);
}

/*
 * <template-arg> ::= <type> | X <expression> E | <expr-primary> | J <template-arg>* E
 *                ::= <template-param-decl> <template-arg>
 */
struct node *itanium_parse_template_arg(struct parser *p)
{
    while (unlikely(at_declaration(p)))
        descend(p, parse_declaration); /* it tells overloads apart, and is never shown */
    switch (peek(p)) {
    case 'X': {
        skip(p, 1);
        struct node *expression = itanium_parse_expression(p);
        expect(p, "E");
        return expression;
    }
    case 'L':
        return itanium_parse_expression(p);
    case 'I':
    case 'J':
        return descend(p, parse_pack);
    default:
        return itanium_parse_type(p);
    }
}

/*
 * <template-args> ::= I <template-arg>* [Q <requires-clause expression>] E, applied to `name`.
 * Those of an entity become what its template parameters stand for.
 */
struct node *itanium_parse_template(struct parser *p, struct node *name, struct entity *entity)
{
    struct node *last_identifier = p->last_identifier;
    bool was_in_conversion = p->in_conversion;
    p->in_conversion = false;
    struct bindings *bindings = entity ? &entity->arguments : NULL;
    if (bindings) {
        *bindings = open_bindings(p, NULL);
        p->bindings = bindings;
    }

    skip(p, 1);
    uint32_t first = p->pending.count;
    while (peek(p) != 'E' && peek(p) != 'Q' && !p->input.overrun) {
        push(p, &p->pending, itanium_parse_template_arg(p));
        if (bindings)
            bindings->count = p->pending.count - first;
    }
    struct node *arguments = close_bindings(p, bindings, first);
    expect(p, "E");

    p->in_conversion = was_in_conversion;
    p->last_identifier = last_identifier;
    return MAKE(p, NODE_TEMPLATE, .left = name, .right = arguments);
}

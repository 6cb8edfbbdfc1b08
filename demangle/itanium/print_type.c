/*
 * Types that C++ writes around what they declare, as in `void (*name)(int)`. Each has an opening
 * part, before the name, and perhaps a closing part after it.
 */
#include "printer.h"

/* What an opening part has left for a pointer to it to do. */
enum shape {
    SHAPE_PLAIN,    /* there is no closing part */
    SHAPE_WRAPPED,  /* there is one, and the parenthesis is already open */
    SHAPE_ARRAY,    /* a pointer must open a parenthesis */
    SHAPE_FUNCTION, /* likewise */
};

static enum shape print_opening(struct printer *pr, struct node *type, unsigned outer_qualifiers);
static void print_closing(struct printer *pr, struct node *type);

void itanium_print_qualifiers(struct printer *pr, unsigned qualifiers)
{
    if (qualifiers & QUALIFIER_CONST)
        put(pr, " const");
    if (qualifiers & QUALIFIER_VOLATILE)
        put(pr, " volatile");
    if (qualifiers & QUALIFIER_RESTRICT)
        put(pr, " restrict");
    if (qualifiers & QUALIFIER_LVALUE)
        put(pr, " &");
    if (qualifiers & QUALIFIER_RVALUE)
        put(pr, " &&");
}

/* Opens the parenthesis of `int (*) [3]` or `void (A::*)()`, if `inner` needs one. */
static ALWAYS_INLINE enum shape wrap(struct printer *pr, enum shape inner, bool is_pointer)
{
    if (inner == SHAPE_PLAIN || inner == SHAPE_WRAPPED)
        return inner;
    bool spaced = pr->llvm               ? inner == SHAPE_ARRAY && is_pointer
                  : inner == SHAPE_ARRAY ? true
                                         : pr->last != ' ' && !(is_pointer && pr->last == '*');
    put(pr, spaced ? " (" : "(");
    return SHAPE_WRAPPED;
}

/* Whether wrap() opened a parenthesis for `type`. */
static bool was_wrapped(struct printer *pr, struct node *type)
{
    struct node *scope = pr->scope;
    bool qualified = false;
    while ((type = itanium_resolve(pr, type))->kind == NODE_QUALIFIED && step(pr)) {
        qualified = true;
        type = type->left;
    }
    pr->scope = scope;
    return type->kind == NODE_ARRAY || (type->kind == NODE_FUNCTION && (pr->llvm || !qualified));
}

/*
 * What a reference refers to, once `T&&` with T = `int&` has collapsed to `int&`.
 *
 * GNU reads a parameter under a reference in the scope where it first printed it there, unless it
 * is in the middle of printing it. That can name the wrong type, but is part of its spelling.
 */
static ALWAYS_INLINE struct node *collapse(struct printer *pr, struct node *reference,
                                           bool *is_lvalue)
{
    struct node *target = reference->left;
    if (target->kind == NODE_TEMPLATE_PARAM && !pr->llvm && !pr->lambda) {
        if (!target->first_scope)
            target->first_scope = pr->scope;
        else if (!target->being_printed)
            pr->scope = target->first_scope;
    }
    *is_lvalue = reference->code == 'R';
    while (target->kind == NODE_TEMPLATE_PARAM || target->kind == NODE_REFERENCE) {
        target = itanium_resolve(pr, target);
        if (target->kind != NODE_REFERENCE || !step(pr))
            break;
        *is_lvalue |= target->code == 'R';
        target = target->left;
    }
    return target;
}

static enum shape open_reference(struct printer *pr, struct node *reference)
{
    bool is_lvalue;
    struct node *target = collapse(pr, reference, &is_lvalue);
    bool was_being_printed = reference->left->being_printed;
    reference->left->being_printed = true;
    enum shape shape = wrap(pr, print_opening(pr, target, 0), true);
    reference->left->being_printed = was_being_printed;
    put_char(pr, '&');
    if (!is_lvalue)
        put_char(pr, '&');
    return shape;
}

/* GNU writes a qualifier once, even if the argument that T stands for has it too. */
static enum shape open_qualified(struct printer *pr, const struct node *type, unsigned outer)
{
    enum shape shape = print_opening(pr, type->left, pr->llvm ? 0 : outer | type->code);
    if (shape == SHAPE_FUNCTION && !pr->llvm)
        shape = wrap(pr, shape, false);
    itanium_print_qualifiers(pr, type->code & ~outer);
    return shape;
}

static enum shape open_member_pointer(struct printer *pr, const struct node *type)
{
    enum shape shape = wrap(pr, print_opening(pr, type->left, 0), false);
    if (pr->last != '(')
        put_char(pr, ' ');
    print_node(pr, type->right);
    put(pr, "::*");
    return shape;
}

static ALWAYS_INLINE enum shape open_type(struct printer *pr, struct node *type,
                                          unsigned outer_qualifiers)
{
    enum shape shape;
    switch (type->kind) {
    case NODE_TEMPLATE_PARAM:
        if (!pr->lambda)
            return print_opening(pr, itanium_resolve(pr, type), outer_qualifiers);
        itanium_print_lambda_param(pr, type);
        return SHAPE_PLAIN;
    case NODE_QUALIFIED:
        return open_qualified(pr, type, outer_qualifiers);
    case NODE_POINTER:
        shape = wrap(pr, print_opening(pr, type->left, 0), true);
        put_char(pr, '*');
        return shape;
    case NODE_REFERENCE:
        return open_reference(pr, type);
    case NODE_MEMBER_POINTER:
        return open_member_pointer(pr, type);
    case NODE_ARRAY:
        print_opening(pr, type->left, outer_qualifiers);
        return SHAPE_ARRAY;
    case NODE_FUNCTION:
        if (print_opening(pr, type->left, 0) == SHAPE_PLAIN || pr->llvm)
            put_char(pr, ' ');
        return SHAPE_FUNCTION;
    default: /* NODE_VENDOR_QUALIFIED */
        print_node(pr, type->left);
        put_char(pr, ' ');
        print_node(pr, type->right);
        return SHAPE_PLAIN;
    }
}

static enum shape print_opening(struct printer *pr, struct node *type, unsigned outer_qualifiers)
{
    if (type->kind != NODE_TEMPLATE_PARAM &&
        (type->kind < NODE_QUALIFIED || type->kind > NODE_FUNCTION)) {
        print_node(pr, type);
        return SHAPE_PLAIN;
    }
    if (!enter(pr))
        return SHAPE_PLAIN;
    struct node *scope = pr->scope;
    enum shape shape = open_type(pr, type, outer_qualifiers);
    pr->scope = scope;
    leave(pr);
    return shape;
}

static void print_exceptions(struct printer *pr, const struct node *function)
{
    if (function->third) {
        put_char(pr, ' ');
        print_node(pr, function->third);
    }
}

/* The parameters and all that follows them. `result` is NULL if it has no closing part. */
static void close_function(struct printer *pr, const struct node *function, struct node *result)
{
    bool was_in_angle_brackets = pr->in_angle_brackets;
    pr->in_angle_brackets = false;
    put_char(pr, '(');
    if (function->code & QUALIFIER_EXPLICIT_THIS)
        put(pr, "this ");
    itanium_print_list(pr, function->right);
    put_char(pr, ')');
    pr->in_angle_brackets = was_in_angle_brackets;

    if (pr->llvm) {
        print_closing(pr, result);
        itanium_print_qualifiers(pr, function->code);
        print_exceptions(pr, function);
    } else {
        if (function->code & QUALIFIER_TRANSACTION_SAFE)
            put(pr, " transaction_safe");
        print_exceptions(pr, function);
        itanium_print_qualifiers(pr, function->code);
        print_closing(pr, result);
    }
}

static void close_pointer(struct printer *pr, struct node *target)
{
    if (was_wrapped(pr, target))
        put_char(pr, ')');
    print_closing(pr, target);
}

static void close_reference(struct printer *pr, struct node *reference)
{
    bool is_lvalue;
    struct node *target = collapse(pr, reference, &is_lvalue);
    bool was_being_printed = reference->left->being_printed;
    reference->left->being_printed = true;
    close_pointer(pr, target);
    reference->left->being_printed = was_being_printed;
}

static void print_closing(struct printer *pr, struct node *type)
{
    if (!type || !enter(pr))
        return;
    struct node *scope = pr->scope;
    type = itanium_resolve(pr, type);
    switch (type->kind) {
    case NODE_QUALIFIED:
        type = itanium_resolve(pr, type->left);
        if (type->kind == NODE_FUNCTION && !pr->llvm)
            put_char(pr, ')');
        print_closing(pr, type);
        break;
    case NODE_POINTER:
    case NODE_MEMBER_POINTER:
        close_pointer(pr, type->left);
        break;
    case NODE_REFERENCE:
        close_reference(pr, type);
        break;
    case NODE_ARRAY:
        put(pr, pr->last == ']' ? "[" : " [");
        if (type->right)
            print_node(pr, type->right);
        put_char(pr, ']');
        print_closing(pr, type->left);
        break;
    case NODE_FUNCTION:
        close_function(pr, type, type->left);
        break;
    default:
        break;
    }
    pr->scope = scope;
    leave(pr);
}

void itanium_print_type(struct printer *pr, struct node *type)
{
    if (print_opening(pr, type, 0) != SHAPE_PLAIN)
        print_closing(pr, type);
}

/* The signature is read in the function's own scope, and its name in the one around it. */
void itanium_print_encoding(struct printer *pr, struct node *encoding)
{
    if (pr->brief) {
        print_node(pr, encoding->left);
        return;
    }
    const struct node *template = final_template(encoding->left);
    struct node *outer = pr->scope;
    struct node *result = encoding->right->left;
    if (result) {
        open_scope(pr, template);
        if (print_opening(pr, result, 0) == SHAPE_PLAIN) {
            put_char(pr, ' ');
            result = NULL;
        }
        pr->scope = outer;
    }
    print_node(pr, encoding->left);
    open_scope(pr, template);
    close_function(pr, encoding->right, result);
    itanium_print_constraint(pr, encoding->third);
    pr->scope = outer;
}

/* Operators in GNU's spelling, which has no spaces and puts nearly every operand in parentheses. */
#include "operators.h"
#include "printer.h"

void itanium_print_gnu_operand(struct printer *pr, struct node *node)
{
    if (node->kind == NODE_IDENTIFIER || node->kind == NODE_NESTED || node->kind == NODE_BRACED ||
        node->kind == NODE_FUNCTION_PARAM)
        print_node(pr, node);
    else
        print_parenthesized(pr, node);
}

static void print_binary(struct printer *pr, const struct node *node, const struct cxx_operator *op)
{
    bool closes_template = operator_is(op, "gt");
    if (closes_template)
        put_char(pr, '(');
    itanium_print_gnu_operand(pr, node->left);
    put(pr, op->spelling);
    itanium_print_gnu_operand(pr, node->right);
    if (closes_template)
        put_char(pr, ')');
}

/* The address of a member function shows no parameters, unless qualifiers must follow them. */
static void print_prefix(struct printer *pr, const struct node *node, const struct cxx_operator *op)
{
    struct node *operand = node->left;
    if (operator_is(op, "ad") && operand->kind == NODE_ENCODING &&
        operand->left->kind == NODE_NESTED && !operand->right->code)
        operand = operand->left;
    put(pr, op->spelling);
    itanium_print_gnu_operand(pr, operand);
}

/* A function that is called shows its arguments in place of its parameters. */
static void print_call(struct printer *pr, const struct node *node)
{
    struct node *callee = node->left;
    if (callee->kind != NODE_ENCODING) {
        itanium_print_gnu_operand(pr, callee);
    } else if (!callee->right->code) {
        itanium_print_gnu_operand(pr, callee->left);
    } else {
        put_char(pr, '(');
        print_node(pr, callee->left);
        itanium_print_qualifiers(pr, callee->right->code);
        put_char(pr, ')');
    }
    print_parenthesized(pr, node->right);
}

static void print_new(struct printer *pr, const struct node *node)
{
    put(pr, "new ");
    if (node->left->number) {
        print_parenthesized(pr, node->left);
        put_char(pr, ' ');
    }
    print_node(pr, node->right);
    if (node->third)
        itanium_print_gnu_operand(pr, node->third);
}

static uint64_t pack_size(struct printer *pr, struct node *pattern)
{
    const struct node *pack = itanium_find_pack(pr, pattern);
    return pack ? pack->number : 0;
}

/* sizeof...(T) shows as its value. */
static void print_pack_size(struct printer *pr, struct node *operand)
{
    if (operand->kind != NODE_LIST) {
        put_number(pr, pack_size(pr, operand));
        return;
    }
    uint64_t size = 0;
    for (uint32_t i = 0; i < operand->number && step(pr); i++) {
        const struct node *item = operand->items[i];
        size += item->kind == NODE_EXPANSION ? pack_size(pr, item->left) : 1;
    }
    put_number(pr, size);
}

static void print_fold(struct printer *pr, const struct node *node, const struct cxx_operator *op)
{
    uint32_t outer_index = pr->pack_index;
    pr->pack_index = WHOLE_PACK;
    struct node *last = node->code == 'l' ? node->left : node->right;
    put_char(pr, '(');
    if (node->code != 'l') {
        itanium_print_gnu_operand(pr, node->left);
        put(pr, op->spelling);
    }
    put(pr, "...");
    if (last) {
        put(pr, op->spelling);
        itanium_print_gnu_operand(pr, last);
    }
    put_char(pr, ')');
    pr->pack_index = outer_index;
}

void itanium_print_gnu_expression(struct printer *pr, const struct node *node)
{
    const struct cxx_operator *op = &itanium_operators[node->number];
    if (node->kind == NODE_FOLD) {
        print_fold(pr, node, op);
        return;
    }
    if (node->code & MODIFIER_GLOBAL)
        put(pr, "::");
    switch ((enum operator_form)op->form) {
    case FORM_PREFIX:
    case FORM_INCREMENT:
        if (node->code & MODIFIER_POSTFIX) {
            itanium_print_gnu_operand(pr, node->left);
            put(pr, op->spelling);
        } else {
            print_prefix(pr, node, op);
        }
        break;
    case FORM_BINARY:
    case FORM_MEMBER:
        print_binary(pr, node, op);
        break;
    case FORM_SUBSCRIPT:
        itanium_print_gnu_operand(pr, node->left);
        print_between(pr, '[', node->right, ']');
        break;
    case FORM_CONDITIONAL:
        print_binary(pr, node, op);
        put(pr, " : ");
        itanium_print_gnu_operand(pr, node->third);
        break;
    case FORM_CALL:
        print_call(pr, node);
        break;
    case FORM_CAST:
        print_parenthesized(pr, node->left);
        itanium_print_gnu_operand(pr, node->right);
        break;
    case FORM_NAMED_CAST:
        put(pr, op->spelling);
        print_between(pr, '<', node->left, '>');
        print_parenthesized(pr, node->right);
        break;
    case FORM_OF_TYPE:
    case FORM_OF_EXPRESSION:
    case FORM_KEYWORD:
        put(pr, op->spelling);
        put_char(pr, ' ');
        if (op->form == FORM_OF_TYPE || operator_is(op, "nx") || operator_is(op, "te"))
            print_parenthesized(pr, node->left);
        else
            itanium_print_gnu_operand(pr, node->left);
        break;
    case FORM_NEW:
        print_new(pr, node);
        break;
    case FORM_PACK_SIZE:
        print_pack_size(pr, node->left);
        break;
    }
}

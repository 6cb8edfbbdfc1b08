/* Operators in LLVM's spelling, which has spaces, and parentheses where precedence needs them. */
#include "operators.h"
#include "printer.h"

static unsigned precedence_of(const struct node *node)
{
    while (node->kind == NODE_TEMPLATE_PARAM && node->bound)
        node = node->bound;
    if (node->kind != NODE_OPERATION)
        return PRECEDENCE_PRIMARY;
    return node->code & MODIFIER_POSTFIX ? PRECEDENCE_POSTFIX
                                         : itanium_operators[node->number].precedence;
}

/* Prints `node`, in parentheses if it binds less tightly than `loosest`. */
static void print_operand(struct printer *pr, struct node *node, unsigned loosest)
{
    if (precedence_of(node) > loosest)
        print_parenthesized(pr, node);
    else
        print_node(pr, node);
}

void itanium_print_llvm_item(struct printer *pr, struct node *node)
{
    print_operand(pr, node, PRECEDENCE_ASSIGNMENT);
}

static void print_binary(struct printer *pr, const struct node *node, const struct cxx_operator *op)
{
    bool closes_template =
        pr->in_angle_brackets && (operator_is(op, "gt") || operator_is(op, "rs"));
    if (closes_template) {
        put_char(pr, '(');
        pr->in_angle_brackets = false;
    }
    bool assigns = op->precedence == PRECEDENCE_ASSIGNMENT;
    print_operand(pr, node->left, assigns ? PRECEDENCE_AND : op->precedence);
    if (op->precedence != PRECEDENCE_COMMA)
        put_char(pr, ' ');
    put(pr, op->spelling);
    put_char(pr, ' ');
    print_operand(pr, node->right, assigns ? op->precedence : op->precedence - 1U);
    if (closes_template) {
        put_char(pr, ')');
        pr->in_angle_brackets = true;
    }
}

static void print_new(struct printer *pr, const struct node *node, const struct cxx_operator *op)
{
    put(pr, op->spelling);
    if (node->left->number)
        print_parenthesized(pr, node->left);
    put_char(pr, ' ');
    print_node(pr, node->right);
    if (node->third && node->third->kind != NODE_LIST)
        print_node(pr, node->third);
    else if (node->third && node->third->number)
        print_parenthesized(pr, node->third);
}

static void print_pack(struct printer *pr, struct node *pattern)
{
    put_char(pr, '(');
    itanium_print_expansion(pr, pattern);
    put_char(pr, ')');
}

static void print_fold(struct printer *pr, const struct node *node, const struct cxx_operator *op)
{
    bool was_in_angle_brackets = pr->in_angle_brackets;
    pr->in_angle_brackets = false;
    put_char(pr, '(');
    if (node->code != 'l') {
        if (node->code == 'L')
            print_operand(pr, node->left, PRECEDENCE_CAST);
        else
            print_pack(pr, node->left);
        put_char(pr, ' ');
        put(pr, op->spelling);
        put_char(pr, ' ');
    }
    put(pr, "...");
    if (node->code != 'r') {
        put_char(pr, ' ');
        put(pr, op->spelling);
        put_char(pr, ' ');
        if (node->code == 'R')
            print_operand(pr, node->right, PRECEDENCE_CAST);
        else
            print_pack(pr, node->code == 'L' ? node->right : node->left);
    }
    put_char(pr, ')');
    pr->in_angle_brackets = was_in_angle_brackets;
}

void itanium_print_llvm_expression(struct printer *pr, const struct node *node)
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
            print_operand(pr, node->left, PRECEDENCE_POSTFIX);
            put(pr, op->spelling);
        } else {
            put(pr, op->spelling);
            print_operand(pr, node->left, PRECEDENCE_POSTFIX);
        }
        break;
    case FORM_BINARY:
        print_binary(pr, node, op);
        break;
    case FORM_MEMBER:
        print_operand(pr, node->left, op->precedence);
        put(pr, op->spelling);
        print_operand(pr, node->right, op->precedence - 1U);
        break;
    case FORM_SUBSCRIPT:
        print_operand(pr, node->left, PRECEDENCE_PRIMARY);
        print_between(pr, '[', node->right, ']');
        break;
    case FORM_CONDITIONAL:
        print_operand(pr, node->left, PRECEDENCE_OR);
        put(pr, " ? ");
        print_node(pr, node->right);
        put(pr, " : ");
        print_operand(pr, node->third, PRECEDENCE_ASSIGNMENT);
        break;
    case FORM_CALL:
        if (operator_is(op, "cp"))
            print_parenthesized(pr, node->left);
        else
            print_node(pr, node->left);
        print_parenthesized(pr, node->right);
        break;
    case FORM_CAST:
        print_parenthesized(pr, node->left);
        print_parenthesized(pr, node->right);
        break;
    case FORM_NAMED_CAST:
        put(pr, op->spelling);
        print_between(pr, '<', node->left, '>');
        print_parenthesized(pr, node->right);
        break;
    case FORM_OF_TYPE:
    case FORM_OF_EXPRESSION:
        put(pr, op->spelling);
        put_char(pr, ' ');
        print_parenthesized(pr, node->left);
        break;
    case FORM_KEYWORD:
        put(pr, op->spelling);
        put_char(pr, ' ');
        print_node(pr, node->left);
        break;
    case FORM_NEW:
        print_new(pr, node, op);
        break;
    case FORM_PACK_SIZE:
        put(pr, op->spelling);
        if (node->left->kind == NODE_TEMPLATE_PARAM) {
            print_pack(pr, node->left);
        } else {
            put_char(pr, ' ');
            print_parenthesized(pr, node->left);
        }
        break;
    }
}

/* Literals, initializers and requirements: the expressions that both spellings write much alike. */
#include "printer.h"

#include <float.h>
#include <stdio.h>

/* The suffix that gives a literal the built-in type with this code, or NULL if it needs a cast. */
static const char *integer_suffix(uint8_t code)
{
    switch (code) {
    case 'i':
        return "";
    case 'j':
        return "u";
    case 'l':
        return "l";
    case 'm':
        return "ul";
    case 'x':
        return "ll";
    case 'y':
        return "ull";
    default:
        return NULL;
    }
}

/* LLVM writes a float's bits as a hexadecimal literal. False if this machine lacks the type. */
static __attribute__((noinline)) bool print_hex_float(struct printer *pr, uint8_t code,
                                                      const struct node *digits)
{
    size_t size = code == 'f'           ? 4
                  : code == 'd'         ? 8
                  : LDBL_MANT_DIG == 64 ? 10
                                        : sizeof(long double);
    if (code == 'g' || digits->number != 2 * size)
        return false;
    union {
        uint8_t bytes[sizeof(long double)];
        float as_float;
        double as_double;
        long double as_long_double;
    } value = {0};
    for (size_t i = 0; i < size; i++) {
        int high = hex_digit_value(digits->text[2 * i]);
        int low = hex_digit_value(digits->text[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        value.bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? i : size - 1 - i] =
            (uint8_t)(high << 4 | low);
    }
    char text[64];
    if (code == 'f')
        snprintf(text, sizeof text, "%af", (double)value.as_float);
    else if (code == 'd')
        snprintf(text, sizeof text, "%a", value.as_double);
    else
        snprintf(text, sizeof text, "%LaL", value.as_long_double);
    put(pr, text);
    return true;
}

/* A string, a closure or nullptr, whose type is all that the symbol holds. */
static void print_valueless(struct printer *pr, struct node *type)
{
    if (type->kind == NODE_ARRAY) {
        put_char(pr, '"');
        print_between(pr, '<', type, '>');
        put_char(pr, '"');
    } else if (type->kind == NODE_LAMBDA) {
        put(pr, "[]");
        print_parenthesized(pr, type->right);
        put(pr, "{...}");
    } else {
        print_node(pr, type);
    }
}

static void print_value(struct printer *pr, const struct node *literal)
{
    struct node *digits = literal->right;
    if (digits->number == 0) {
        print_valueless(pr, literal->left);
        return;
    }
    uint8_t code = literal->left->kind == NODE_BUILTIN ? literal->left->code : 0;
    if (code == 'b' && !literal->code && digits->number == 1 &&
        (digits->text[0] == '0' || digits->text[0] == '1')) {
        put(pr, digits->text[0] == '1' ? "true" : "false");
        return;
    }
    bool is_float = code >= 'd' && code <= 'g';
    if (is_float && pr->llvm && !literal->code && print_hex_float(pr, code, digits))
        return;
    const char *suffix = integer_suffix(code);
    if (!suffix)
        print_parenthesized(pr, literal->left);
    if (literal->code)
        put_char(pr, '-');
    if (is_float)
        print_between(pr, '[', digits, ']');
    else
        print_node(pr, digits);
    if (suffix)
        put(pr, suffix);
}

static void print_designated(struct printer *pr, const struct node *node)
{
    put_char(pr, node->code == 'i' ? '.' : '[');
    print_node(pr, node->left);
    if (node->third) {
        put(pr, " ... ");
        print_node(pr, node->third);
    }
    if (node->code != 'i')
        put_char(pr, ']');
    bool is_last = node->right->kind != NODE_DESIGNATED;
    if (is_last)
        put(pr, pr->llvm ? " = " : "=");
    (is_last && !pr->llvm ? itanium_print_gnu_operand : print_node)(pr, node->right);
}

static void print_requirement(struct printer *pr, const struct node *node)
{
    put(pr, node->code == 'T' ? " typename " : node->code == 'Q' ? " requires " : " ");
    if (node->number || node->right)
        print_between(pr, '{', node->left, '}');
    else
        print_node(pr, node->left);
    if (node->number)
        put(pr, " noexcept");
    if (node->right) {
        put(pr, " -> ");
        print_node(pr, node->right);
    }
    put_char(pr, ';');
}

static void print_requires(struct printer *pr, const struct node *node)
{
    put(pr, "requires ");
    if (node->left) {
        print_parenthesized(pr, node->left);
        put_char(pr, ' ');
    }
    bool was_in_angle_brackets = pr->in_angle_brackets;
    pr->in_angle_brackets = false;
    put_char(pr, '{');
    for (uint32_t i = 0; i < node->right->number && pr->steps_left; i++)
        print_requirement(pr, node->right->items[i]);
    put(pr, " }");
    pr->in_angle_brackets = was_in_angle_brackets;
}

void itanium_print_literal(struct printer *pr, const struct node *node)
{
    switch (node->kind) {
    case NODE_LITERAL:
        print_value(pr, node);
        break;
    case NODE_FUNCTION_PARAM:
        if (pr->llvm) {
            put(pr, "fp");
            put_mangled_index(pr, node->number);
        } else {
            put(pr, "{parm#");
            put_number(pr, node->number + 1);
            put_char(pr, '}');
        }
        break;
    case NODE_BRACED:
        if (node->left)
            print_node(pr, node->left);
        put_char(pr, '{');
        itanium_print_list(pr, node->right);
        put_char(pr, '}');
        break;
    case NODE_DESIGNATED:
        print_designated(pr, node);
        break;
    case NODE_SUBOBJECT:
        print_node(pr, node->right);
        put(pr, ".<");
        print_node(pr, node->left);
        put(pr, " at offset ");
        print_node(pr, node->third);
        put_char(pr, '>');
        break;
    case NODE_REQUIRES:
        print_requires(pr, node);
        break;
    default:
        stop(pr, OUTCOME_REFUSED);
    }
}

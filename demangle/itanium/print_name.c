/* Prints any node: names and lists here, and the other kinds through their own files. */
#include "operators.h"
#include "printer.h"

struct abbreviation {
    char letter;
    char name[10];          /* the typedef, as in std::string */
    char template_name[15]; /* and what it stands for: a template, */
    char arguments[52];     /* with these arguments */
};

static const struct abbreviation *find_abbreviation(const struct node *node)
{
    static const struct abbreviation abbreviations[] = {
        {'a', "", "allocator", ""},
        {'b', "", "basic_string", ""},
        {'s', "string", "basic_string", "<char, std::char_traits<char>, std::allocator<char>"},
        {'i', "istream", "basic_istream", "<char, std::char_traits<char>"},
        {'o', "ostream", "basic_ostream", "<char, std::char_traits<char>"},
        {'d', "iostream", "basic_iostream", "<char, std::char_traits<char>"},
    };
    const struct abbreviation *found = abbreviations;
    while (found->letter != (char)node->code)
        found++;
    return found;
}

static void print_abbreviation(struct printer *pr, const struct node *node, bool in_full)
{
    const struct abbreviation *abbreviation = find_abbreviation(node);
    put(pr, "std::");
    if (!in_full && abbreviation->name[0]) {
        put(pr, abbreviation->name);
        return;
    }
    put(pr, abbreviation->template_name);
    if (abbreviation->arguments[0] && !pr->brief) {
        put(pr, abbreviation->arguments);
        put(pr, pr->llvm ? ">" : " >");
    }
}

/* The identifier of a class, or NULL if it has none. */
static struct node *class_identifier(struct printer *pr, struct node *name)
{
    while (step(pr)) {
        if (name->kind == NODE_IDENTIFIER || name->kind == NODE_STANDARD)
            return name;
        if (name->kind == NODE_NESTED || name->kind == NODE_LOCAL)
            name = name->right;
        else if (name->kind == NODE_TEMPLATE || name->kind == NODE_ABI_TAG ||
                 name->kind == NODE_ATTACHED)
            name = name->left;
        else
            break;
    }
    return NULL;
}

/* GNU names it after the last identifier in the symbol, so that even a lambda's has a name. */
static void print_structor(struct printer *pr, const struct node *node)
{
    if (node->code == 'D')
        put_char(pr, '~');
    struct node *name = pr->llvm || pr->brief ? class_identifier(pr, node->left) : node->right;
    if (name && name->kind == NODE_STANDARD)
        put(pr, find_abbreviation(name)->template_name);
    else if (name)
        print_node(pr, name);
    else if (pr->brief)
        print_node(pr, node->left->kind == NODE_NESTED ? node->left->right : node->left);
}

static void print_nested(struct printer *pr, struct node *node)
{
    /* A typedef has no constructor of its own name. */
    if (node->left->kind == NODE_STANDARD && node->right->kind == NODE_STRUCTOR)
        print_abbreviation(pr, node->left, true);
    else
        print_node(pr, node->left);
    put(pr, "::");
    print_node(pr, node->right);
}

/*
 * Most of a long name is substitutions. A node that used no template parameter reads the same
 * everywhere, so its text is copied. That also makes a name that doubles at every step reach the
 * limit within a few dozen copies.
 */
static ALWAYS_INLINE void print_or_copy(struct printer *pr, struct node *node,
                                        void (*print)(struct printer *, struct node *))
{
    size_t start = pr->length;
    if (node->printed.length) {
        if (start < pr->capacity)
            memcpy(pr->out + start, pr->out + node->printed.start,
                   min_u64(node->printed.length, pr->capacity - start));
        pr->length += node->printed.length;
        pr->last = node->last_printed;
        return;
    }
    size_t parameter_uses = pr->parameter_uses;
    print(pr, node);
    if (pr->parameter_uses == parameter_uses) {
        node->printed.start = (uint32_t)start;
        node->printed.length = (uint32_t)(pr->length - start);
        node->last_printed = pr->last;
    }
}

static void print_operator_name(struct printer *pr, const struct node *node)
{
    const char *spelling = itanium_operators[node->number].spelling;
    put(pr, "operator");
    if (spelling[0] >= 'a' && spelling[0] <= 'z')
        put_char(pr, ' ');
    put(pr, spelling);
}

/* In `operator T<int>`, the T stands for an argument of the template around it. */
static void print_conversion(struct printer *pr, const struct node *node)
{
    struct node *scope = pr->scope;
    open_scope(pr, pr->current_template);
    put(pr, "operator ");
    print_node(pr, node->left);
    pr->scope = scope;
}

static void print_unnamed(struct printer *pr, const struct node *node)
{
    if (pr->llvm) {
        put(pr, "'unnamed");
        put_mangled_index(pr, node->number);
        put_char(pr, '\'');
    } else {
        put(pr, "{unnamed type#");
        put_number(pr, node->number + 1);
        put_char(pr, '}');
    }
}

/* GNU makes each word a clone, with the numbers after it: [clone .isra.0] [clone .cold]. */
static void print_clones(struct printer *pr, const char *text, size_t length)
{
    if (pr->llvm) {
        put(pr, " (");
        put_bytes(pr, text, length);
        put_char(pr, ')');
        return;
    }
    put(pr, " [clone .");
    for (size_t i = 1; i < length; i++) {
        if (text[i] == '.' && (text[i + 1] < '0' || text[i + 1] > '9'))
            put(pr, "] [clone ");
        put_char(pr, text[i]);
    }
    put_char(pr, ']');
}

/* A clone is its function, but a stub such as $got is not, so even a short name keeps that. */
static void print_suffix(struct printer *pr, const struct node *suffix)
{
    const char *stub = memchr(suffix->text, '$', suffix->number);
    size_t clones = stub ? (size_t)(stub - suffix->text) : suffix->number;
    if (clones && !pr->brief)
        print_clones(pr, suffix->text, clones);
    put_bytes(pr, suffix->text + clones, suffix->number - clones);
}

void itanium_print_constraint(struct printer *pr, struct node *constraint)
{
    if (!constraint)
        return;
    bool was_in_constraint = pr->in_constraint;
    pr->in_constraint = true;
    put(pr, " requires ");
    print_node(pr, constraint);
    pr->in_constraint = was_in_constraint;
}

/*
 * An empty pack prints nothing. LLVM takes back the comma before it; GNU does so only at the end
 * of the list, and then spaces what follows as if the comma were still there.
 */
void itanium_print_list(struct printer *pr, const struct node *list)
{
    size_t start = pr->length;
    size_t kept = start;
    for (uint32_t i = 0; i < list->number && pr->steps_left; i++) {
        if (pr->llvm ? kept > start : i > 0)
            put(pr, ", ");
        size_t item_start = pr->length;
        if (pr->llvm)
            itanium_print_llvm_item(pr, list->items[i]);
        else
            print_node(pr, list->items[i]);
        if (pr->length > item_start)
            kept = pr->length;
        else if (pr->llvm)
            pr->length = kept;
    }
    pr->length = kept;
}

/* Prints `left`, `between` and `right`. */
static ALWAYS_INLINE void print_pair(struct printer *pr, const struct node *node,
                                     const char *between)
{
    print_node(pr, node->left);
    put(pr, between);
    print_node(pr, node->right);
}

/* The kinds that few symbols have, kept out of the way of the rest. */
static __attribute__((noinline)) void print_uncommon(struct printer *pr, struct node *node)
{
    switch (node->kind) {
    case NODE_UNNAMED:
        print_unnamed(pr, node);
        break;
    case NODE_INVENTED:
        itanium_print_invented(pr, node);
        break;
    case NODE_DEFAULT_ARGUMENT:
        if (!pr->llvm) {
            put(pr, "{default arg#");
            put_number(pr, node->number + 1);
            put(pr, "}::");
        }
        print_node(pr, node->left);
        break;
    case NODE_ABI_TAG:
        print_node(pr, node->left);
        for (uint32_t i = 0; i < node->right->number && !pr->brief && pr->steps_left; i++) {
            put(pr, "[abi:");
            print_node(pr, node->right->items[i]);
            put_char(pr, ']');
        }
        break;
    case NODE_MODULE:
        if (node->left)
            print_node(pr, node->left);
        if (node->left || node->code == ':')
            put_char(pr, (char)node->code);
        print_node(pr, node->right);
        break;
    case NODE_ATTACHED:
        print_pair(pr, node, "@");
        break;
    case NODE_FRIEND:
        put(pr, pr->llvm ? "friend " : "");
        print_node(pr, node->left);
        put(pr, pr->llvm ? "" : "[friend]");
        break;
    case NODE_CONVERSION:
        print_conversion(pr, node);
        break;
    case NODE_BINDING:
        print_between(pr, '[', node->left, ']');
        break;
    case NODE_VTABLE_IN:
        put(pr, "construction vtable for ");
        print_pair(pr, node, "-in-");
        break;
    case NODE_TEMPORARY:
        put(pr, "reference temporary ");
        if (!pr->llvm) {
            put_char(pr, '#');
            put_number(pr, node->number);
            put_char(pr, ' ');
        }
        put(pr, "for ");
        print_node(pr, node->left);
        break;
    case NODE_DECLTYPE:
        put(pr, pr->llvm ? "decltype" : "decltype ");
        print_parenthesized(pr, node->left);
        break;
    case NODE_VECTOR:
        print_node(pr, node->left);
        put(pr, pr->llvm ? " vector[" : " __vector(");
        if (node->right)
            print_node(pr, node->right);
        put_char(pr, pr->llvm ? ']' : ')');
        break;
    case NODE_ENCLOSED:
        print_pair(pr, node, "");
        print_node(pr, node->third);
        break;
    case NODE_OPERATION:
    case NODE_FOLD:
        (pr->llvm ? itanium_print_llvm_expression : itanium_print_gnu_expression)(pr, node);
        break;
    default:
        itanium_print_literal(pr, node);
    }
}

void itanium_print_branch(struct printer *pr, struct node *node)
{
    if (!enter(pr))
        return;
    switch (node->kind) {
    case NODE_NESTED:
        print_or_copy(pr, node, print_nested);
        break;
    case NODE_TEMPLATE:
        print_or_copy(pr, node, itanium_print_template);
        break;
    case NODE_TEMPLATE_PARAM:
    case NODE_QUALIFIED ... NODE_FUNCTION:
        itanium_print_type(pr, node);
        break;
    case NODE_LIST:
    case NODE_PACK:
        itanium_print_list(pr, node);
        break;
    case NODE_ENCODING:
        itanium_print_encoding(pr, node);
        break;
    case NODE_STANDARD:
        print_abbreviation(pr, node, pr->verbose);
        break;
    case NODE_OPERATOR:
        print_operator_name(pr, node);
        break;
    case NODE_STRUCTOR:
        print_structor(pr, node);
        break;
    case NODE_LOCAL:
        print_pair(pr, node, "::");
        break;
    case NODE_PREFIXED:
        print_pair(pr, node, "");
        break;
    case NODE_LAMBDA:
        itanium_print_lambda(pr, node);
        break;
    case NODE_EXPANSION:
        itanium_print_expansion(pr, node->left);
        break;
    case NODE_SUFFIXED:
        print_node(pr, node->left);
        print_suffix(pr, node->right);
        break;
    default:
        print_uncommon(pr, node);
    }
    leave(pr);
}

/*
 * Templates, packs and lambdas: what a template parameter stands for where it is printed.
 *
 * A substitution can carry a parameter out of the function that it first stood in. GNU looks the
 * parameter up in the function being printed, which is what compilers mean. LLVM keeps what it was
 * bound to when parsed. Each spelling follows its own tool, and the other where that finds nothing.
 */
#include "printer.h"

static struct node *look_up(struct printer *pr, const struct node *param)
{
    pr->parameter_uses++;
    bool prefers_bound = pr->llvm || pr->in_constraint || param->code > 0;
    struct node *scope = pr->scope;
    if (!(prefers_bound && param->bound) && scope && param->number < scope->number) {
        pr->scope = scope->outer_scope;
        return scope->items[param->number];
    }
    return param->bound;
}

struct node *itanium_resolve(struct printer *pr, struct node *node)
{
    while (node->kind == NODE_TEMPLATE_PARAM && !pr->lambda) {
        node = step(pr) ? look_up(pr, node) : NULL;
        if (!node) {
            stop(pr, OUTCOME_REFUSED);
            return &pr->nothing;
        }
        if (node->kind == NODE_PACK && pr->pack_index != WHOLE_PACK)
            node = pr->pack_index < node->number ? node->items[pr->pack_index] : &pr->nothing;
    }
    return node;
}

static const struct node *find_pack_below(struct printer *pr, struct node *node)
{
    const struct node *pack = NULL;
    switch (node->kind) {
    case NODE_TEMPLATE_PARAM: {
        struct node *scope = pr->scope;
        pack = look_up(pr, node);
        pr->scope = scope;
        return pack && pack->kind == NODE_PACK && !pr->lambda ? pack : NULL;
    }
    case NODE_LIST:
    case NODE_PACK:
        for (uint32_t i = 0; i < node->number && !pack && pr->steps_left; i++)
            pack = itanium_find_pack(pr, node->items[i]);
        return pack;
    case NODE_IDENTIFIER ... NODE_FUNCTION_PARAM:
    case NODE_EXPANSION:
    case NODE_LAMBDA:
    case NODE_STRUCTOR:
        return NULL;
    default:
        pack = itanium_find_pack(pr, node->left);
        if (!pack)
            pack = itanium_find_pack(pr, node->right);
        if (!pack && node->kind != NODE_NESTED && node->kind != NODE_TEMPLATE)
            pack = itanium_find_pack(pr, node->third);
        return pack;
    }
}

const struct node *itanium_find_pack(struct printer *pr, struct node *pattern)
{
    if (!pattern || !enter(pr))
        return NULL;
    const struct node *pack = find_pack_below(pr, pattern);
    leave(pr);
    return pack;
}

void itanium_print_expansion(struct printer *pr, struct node *pattern)
{
    const struct node *pack = itanium_find_pack(pr, pattern);
    if (!pack) {
        (pr->llvm ? print_node : itanium_print_gnu_operand)(pr, pattern);
        put(pr, "...");
        return;
    }
    uint32_t outer_index = pr->pack_index;
    for (uint32_t i = 0; i < pack->number && pr->steps_left; i++) {
        if (i > 0)
            put(pr, ", ");
        pr->pack_index = i;
        print_node(pr, pattern);
    }
    pr->pack_index = outer_index;
}

void itanium_print_template(struct printer *pr, struct node *node)
{
    struct node *outer_template = pr->current_template;
    pr->current_template = node;
    print_node(pr, node->left);
    pr->current_template = outer_template;
    if (pr->brief)
        return;

    bool was_in_angle_brackets = pr->in_angle_brackets;
    pr->in_angle_brackets = true;
    if (pr->last == '<' && !pr->llvm)
        put_char(pr, ' ');
    put_char(pr, '<');
    itanium_print_list(pr, node->right);
    if (pr->last == '>' && !pr->llvm)
        put_char(pr, ' ');
    put_char(pr, '>');
    pr->in_angle_brackets = was_in_angle_brackets;
}

static void put_invented_prefix(struct printer *pr, const struct node *name)
{
    put(pr, name->code == 'y' ? "$T" : name->code == 'n' ? "$N" : "$TT");
}

/* LLVM counts the parameters of each kind. */
void itanium_print_invented(struct printer *pr, const struct node *name)
{
    put_invented_prefix(pr, name);
    put_mangled_index(pr, name->number);
}

/* GNU numbers a parameter by its place, and calls those past the declared ones `auto`. */
void itanium_print_lambda_param(struct printer *pr, const struct node *param)
{
    pr->parameter_uses++;
    const struct node *head = pr->lambda->left;
    if (head && param->number < head->number) {
        put_invented_prefix(pr, head->items[param->number]->right);
        put_number(pr, param->number);
    } else {
        put(pr, "auto:");
        put_number(pr, param->number + 1);
    }
}

static void print_template_head(struct printer *pr, const struct node *head, bool named);

/* All of a declaration but its name: `typename...` in GNU's spelling, `typename ...` in LLVM's. */
static void print_parameter_kind(struct printer *pr, const struct node *declaration)
{
    if (!enter(pr))
        return;
    if (declaration->code == 'p') {
        print_parameter_kind(pr, declaration->left);
        put(pr, "...");
    } else {
        if (declaration->code == 't') {
            put(pr, "template");
            print_template_head(pr, declaration->left, pr->llvm);
            put(pr, pr->llvm ? " typename" : " class");
        } else if (declaration->left) {
            print_node(pr, declaration->left);
        } else {
            put(pr, "typename");
        }
        if (pr->llvm)
            put_char(pr, ' ');
    }
    leave(pr);
}

static void print_template_head(struct printer *pr, const struct node *head, bool named)
{
    put_char(pr, '<');
    for (uint32_t i = 0; i < head->number && pr->steps_left; i++) {
        const struct node *declaration = head->items[i];
        if (i > 0)
            put(pr, ", ");
        print_parameter_kind(pr, declaration);
        if (pr->llvm) {
            itanium_print_invented(pr, declaration->right);
        } else if (named) {
            put_char(pr, ' ');
            put_invented_prefix(pr, declaration->right);
            put_number(pr, i);
        }
    }
    put_char(pr, '>');
}

static void print_lambda_signature(struct printer *pr, const struct node *lambda)
{
    if (lambda->left) {
        print_template_head(pr, lambda->left, true);
        itanium_print_constraint(pr, lambda->left->third);
        if (lambda->left->third)
            put_char(pr, ' ');
    }
    print_parenthesized(pr, lambda->right);
    itanium_print_constraint(pr, lambda->third);
}

void itanium_print_lambda(struct printer *pr, struct node *lambda)
{
    if (pr->llvm) {
        put(pr, "'lambda");
        put_mangled_index(pr, lambda->number);
        put_char(pr, '\'');
        if (!pr->brief)
            print_lambda_signature(pr, lambda);
        return;
    }
    put(pr, "{lambda");
    if (!pr->brief) {
        /* Inside, parameters print by name, so the text is the same in every scope. */
        const struct node *outer = pr->lambda;
        size_t parameter_uses = pr->parameter_uses;
        pr->lambda = lambda;
        print_lambda_signature(pr, lambda);
        pr->lambda = outer;
        pr->parameter_uses = parameter_uses;
    }
    put_char(pr, '#');
    put_number(pr, lambda->number + 1);
    put_char(pr, '}');
}

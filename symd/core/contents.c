/* Listing a module's segments and functions. */
#include "symd/core/answer.h"

#include <symd/module.h>

static bool has_code(const struct layout *layout, const struct segment *segment)
{
    vector_each(region, &layout->regions)
        if (region->is_code && region->end > segment->address &&
            region->start < add_saturating(segment->address, segment->size))
            return true;
    return false;
}

bool symd_module_each_segment(struct symd_module *module,
                              bool (*visit)(void *context, const struct symd_segment *segment),
                              void *context, struct symd_error *error)
{
    struct answerer answerer;
    if (!module_answerer(module, &answerer, error))
        return false;
    vector_each(segment, &answerer.layout->segments)
        if (!visit(context, &(struct symd_segment){segment->offset, segment->size, segment->address,
                                                   has_code(answerer.layout, segment)}))
            break;
    return true;
}

/* One past the last alias of the symbol at `first`. */
static uint32_t end_of_group(const struct symbol_view *view, uint32_t first)
{
    struct symbol symbol = view->get(view->source, first);
    uint32_t end = first + 1;
    while (end < view->count && view->address_of(view->source, end) == symbol.address &&
           view->get(view->source, end).size == symbol.size)
        end++;
    return end;
}

bool symd_module_each_function(struct symd_module *module, enum symd_names names,
                               bool (*visit)(void *context, const struct symd_function *function),
                               void *context, struct symd_error *error)
{
    struct question question = question_new(module, (struct symd_lookup_options){.names = names});
    if (!module_checked_answerer(module, &question.answerer, error))
        return false;
    struct symbol_view view = answerer_symbols(&question.answerer);
    if (!module_tell_trouble(module, &question.answerer, error))
        return false;
    AUTO_TEXT struct text scratch = {0};
    for (uint32_t first = 0, end; first < view.count; first = end) {
        end = end_of_group(&view, first);
        /* Backwards, since the preferred name is the last. */
        for (uint32_t i = end; i-- > first;) {
            struct symbol symbol = view.get(view.source, i);
            if (!symbol.size || !layout_is_code(question.answerer.layout, symbol.address))
                break;
            struct symd_function function = {
                readable_name(&question, symbol.name, NULL, &scratch).text, symbol.name,
                symbol.address, symbol.size, i + 1 < end};
            if (!function.name)
                return fail_memory(error);
            if (!visit(context, &function))
                return true;
        }
    }
    return true;
}

#include "symd/decoder/symbol_view.h"

static uint32_t count_at_or_before(const struct symbol_view *view, uint64_t address)
{
    if (view->count == 0)
        return 0;
    uint32_t first = 0;
    for (uint32_t count = view->count; count > 1; count -= count / 2)
        first += view->address_of(view->source, first + count / 2) <= address ? count / 2 : 0;
    return first + (view->address_of(view->source, first) <= address);
}

bool symbol_view_find(const struct symbol_view *view, uint64_t address, struct symbol_group *group,
                      uint64_t *end)
{
    uint32_t passed = count_at_or_before(view, address);
    if (passed < view->count)
        *end = min_u64(*end, view->address_of(view->source, passed));
    for (uint32_t index = passed - 1; index < passed; index = group->symbol.enclosing) {
        group->symbol = view->get(view->source, index);
        passed = index; /* links must lead backwards */
        if (address - group->symbol.address >= group->symbol.size)
            continue;
        group->first = group->last = index;
        while (group->first &&
               view->address_of(view->source, group->first - 1) == group->symbol.address &&
               view->get(view->source, group->first - 1).size == group->symbol.size)
            group->first--;
        *end = min_u64(*end, group->symbol.address + group->symbol.size);
        return true;
    }
    return false;
}

uint32_t symbol_view_pick(const struct symbol_view *view, const struct symbol_group *group,
                          const char *name)
{
    uint32_t best = group->last;
    if (!name || group->first == group->last)
        return best;
    for (uint32_t index = group->first; index <= group->last; index++) {
        const char *candidate = view->get(view->source, index).name;
        if (strcmp(candidate, name) == 0)
            return index;
        if (strstr(candidate, name))
            best = index;
    }
    return best;
}

#include "symd/core/symbol_names.h"

#include "symd/base/demangled.h"
#include "symd/base/map.h"

struct named_symbol {
    uint32_t index;
    struct named_symbol *namesake;
    UT_hash_handle hh;
};

static const unsigned demangle_flags[SPELLING_COUNT] = {
    [SPELLING_WITH_HASH] = SYMD_DEMANGLE_HASH,
    [SPELLING_SHORT] = SYMD_DEMANGLE_SHORT,
};

/* Readable spellings leave out a symbol version, as in memcpy@@GLIBC_2.14, but not @plt. */
static const char *spell(struct arena *arena, struct text *buffer, const char *raw,
                         enum symbol_spelling spelling)
{
    if (spelling == SPELLING_RAW)
        return raw;
    size_t raw_length = strcspn(raw, "@");
    if (strcmp(raw + raw_length, "@plt") == 0)
        raw_length = strlen(raw);
    buffer->length = 0;
    text_demangled(buffer, raw, raw_length, demangle_flags[spelling]);
    return buffer->failed ? NULL : arena_join(arena, (const char *[]){buffer->data, NULL});
}

static bool build_map(struct symbol_names *names, const struct symbol_view *view,
                      enum symbol_spelling spelling)
{
    AUTO_TEXT struct text buffer = {0};
    for (uint32_t i = 0; i < view->count; i++) {
        const char *raw = view->get(view->source, i).name;
        if (spelling == SPELLING_SHORT && strstr(raw, ".cold"))
            continue; /* it would rival the function that it is a part of */
        const char *key = spell(&names->arena, &buffer, raw, spelling);
        struct named_symbol *entry = key ? arena_allocate(&names->arena, sizeof *entry) : NULL;
        if (!entry)
            return false;
        *entry = (struct named_symbol){.index = i};
        struct named_symbol *first;
        unsigned length = (unsigned)strlen(key);
        HASH_FIND(hh, names->maps[spelling], key, length, first);
        if (first) {
            entry->namesake = first->namesake;
            first->namesake = entry;
            continue;
        }
        HASH_ADD_KEYPTR(hh, names->maps[spelling], key, length, entry);
        if (!HASH_WAS_ADDED(entry))
            return false;
    }
    return true;
}

static enum symd_status choose(const struct named_symbol *entry, const struct symbol_view *view,
                               uint64_t size, struct symbol *chosen)
{
    enum symd_status status = SYMD_ERROR_NOT_FOUND;
    for (; entry; entry = entry->namesake) {
        struct symbol symbol = view->get(view->source, entry->index);
        /* The kernel's sizes run to the next symbol, so they include a function's padding. */
        uint64_t next =
            entry->index + 1 < view->count ? view->address_of(view->source, entry->index + 1) : 0;
        if (size && size != symbol.size && size != next - symbol.address)
            continue;
        if (status == SYMD_OK && chosen->address != symbol.address)
            return SYMD_ERROR_AMBIGUOUS;
        *chosen = symbol;
        status = SYMD_OK;
    }
    return status;
}

enum symd_status symbol_names_find(struct symbol_names *names, const struct symbol_view *view,
                                   const char *name, uint64_t size, struct symbol *symbol)
{
    HOLD_LOCK(&names->lock);
    for (enum symbol_spelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
        if (spelling == names->built_count) {
            if (!build_map(names, view, spelling))
                return SYMD_ERROR_MEMORY;
            names->built_count++;
        }
        struct named_symbol *entry;
        HASH_FIND(hh, names->maps[spelling], name, (unsigned)strlen(name), entry);
        if (entry)
            return choose(entry, view, size, symbol);
    }
    return SYMD_ERROR_NOT_FOUND;
}

void symbol_names_free(struct symbol_names *names)
{
    for (size_t i = 0; i < SPELLING_COUNT; i++)
        HASH_CLEAR(hh, names->maps[i]);
    arena_free(&names->arena);
}

#include "symd/dwarf/decode.h"

#include "symd/dwarf/decoding.h"

/* Frees the array, and gives a copy of just its size. The next unit reuses the warm memory. */
static void *settle(struct decoding *decoding, struct pool *pool, void *items, size_t size)
{
    void *copy = size && !decoding->problem ? pool_allocate(pool, size) : NULL;
    if (size && decoding_check_memory(decoding, copy != NULL) && copy)
        memcpy(copy, items, size);
    free(items);
    return copy;
}

#define SETTLE(items, count) \
    ((items) = settle(decoding, pool, (void *)(items), (count) * sizeof *(items)))

static void settle_all(struct decoding *decoding, struct pool *pool)
{
    struct unit_code *code = decoding->code;
    SETTLE(code->functions.items, code->functions.count);
    SETTLE(code->scopes.items, code->scopes.count);
    SETTLE(code->innermost_scopes.starts, code->innermost_scopes.count);
    SETTLE(code->innermost_scopes.values, code->innermost_scopes.count);
    SETTLE(code->rows.items, code->rows.count);
    SETTLE(code->sequences.items, code->sequences.count);
    SETTLE(code->sequences_by_address.starts, code->sequences_by_address.count);
    SETTLE(code->sequences_by_address.values, code->sequences_by_address.count);
    SETTLE(code->variables.items, code->variables.count);
    SETTLE(code->paths.items, code->paths.count);
}

/* Each name is a cache miss. In one loop they wait together. */
static void check_names(struct decoding *decoding)
{
    bool is_wiped = false;
    vector_each(function, &decoding->code->functions)
        is_wiped |= function->linkage_name && !*function->linkage_name;
    decoding_check(decoding, is_wiped ? "a function's name has been wiped" : NULL);
}

static void decode_parts(struct decoding *decoding, struct split_files *split_files)
{
    const struct unit *unit = decoding->own.unit;
    if (!decoding_check(decoding, unit->problem) ||
        !decoding_check(decoding, line_header_read(&decoding->line_header, unit)))
        return;

    /* Without its split unit, a skeleton still has lines, and sometimes the inlined calls. */
    struct unit split;
    if (unit->split_name) {
        struct catalog *catalog = split_files_find(split_files, unit, &split);
        if (catalog)
            decoding->own = (struct open_unit){.catalog = catalog, .unit = &split};
        decoding->code->lacks_file = !catalog;
    }
    decoding->own.abbreviations =
        catalog_abbreviations(decoding->own.catalog, decoding->own.unit,
                              &decoding->private_abbreviations, &decoding->problem);
    bool is_sketch = decoding->code->spots != NULL;
    if (decoding->own.abbreviations)
        (is_sketch ? sketch_scopes : decode_scopes)(decoding);
    decoding->own.unit = unit;
    check_names(decoding);
    if (!decoding->problem)
        (is_sketch ? sketch_lines : decode_lines)(decoding);
}

void unit_decode(struct unit_code *code, const struct dwarf_host *host, struct catalog *catalog,
                 struct split_files *split_files, const struct unit *unit, struct pool *pool)
{
    struct decoding decoding = {
        .host = host, .code = code, .own = {.catalog = catalog, .unit = unit}};
    decode_parts(&decoding, split_files);
    settle_all(&decoding, pool);
    abbreviations_free(&decoding.private_abbreviations);
    line_header_free(&decoding.line_header);
    id_map_free(&decoding.functions_by_origin);
    outline_free(&decoding.outline);
    vector_free(&decoding.function_ends);

    /* Half of a damaged unit could put a right line under a wrong function. */
    if (decoding.problem) {
        unit_code_free(code);
        *code = (struct unit_code){.problem = decoding.problem};
    }
}

void unit_code_free(struct unit_code *code)
{
    arena_free(&code->arena);
}

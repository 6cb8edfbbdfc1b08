#include "symd/dwarf/decode.h"

#include "symd/dwarf/decoding.h"

static void keep_results(struct decoding *decoding)
{
    struct unit_code *code = decoding->code;
    if (!decoding_check_memory(decoding,
                               vector_reserve(&code->paths, decoding->line_header.files.count)))
        return;
    vector_each(file, &decoding->line_header.files)
        code->paths.items[code->paths.count++] = file->path;
    vector_shrink(&code->functions);
    vector_shrink(&code->scopes);
    vector_shrink(&code->rows);
    vector_shrink(&code->sequences);
    vector_shrink(&code->variables);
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
        catalog_abbreviations(decoding->own.catalog, decoding->own.unit, &decoding->problem);
    if (decoding->own.abbreviations)
        decode_scopes(decoding);
    decoding->own.unit = unit;
    if (!decoding->problem)
        decode_lines(decoding);
    keep_results(decoding);
}

void unit_decode(struct unit_code *code, const struct dwarf_host *host, struct catalog *catalog,
                 struct split_files *split_files, const struct unit *unit)
{
    struct decoding decoding = {
        .host = host, .code = code, .own = {.catalog = catalog, .unit = unit}};
    decode_parts(&decoding, split_files);
    line_header_free(&decoding.line_header);
    id_map_free(&decoding.functions_by_origin);
    vector_free(&decoding.function_ends);

    /* Half of a damaged unit could put a right line under a wrong function. */
    if (decoding.problem) {
        unit_code_free(code);
        *code = (struct unit_code){.problem = decoding.problem};
    }
}

void unit_code_free(struct unit_code *code)
{
    vector_free(&code->functions);
    vector_free(&code->scopes);
    span_map_free(&code->innermost_scopes);
    vector_free(&code->rows);
    vector_free(&code->sequences);
    span_map_free(&code->sequences_by_address);
    vector_free(&code->variables);
    vector_free(&code->paths);
    arena_free(&code->arena);
}

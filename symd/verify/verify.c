#include "symd/verify/verify.h"

#include "symd/verify/reference.h"

static bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *skip_slashes(const char *path)
{
    return path + strspn(path, "/");
}

/* Readers differ in whether they double the slash after a folder that ends with one. */
static bool same_path(const char *a, const char *b)
{
    while (*a && *a == *b) {
        bool is_slash = *a == '/';
        a = is_slash ? skip_slashes(a) : a + 1;
        b = is_slash ? skip_slashes(b) : b + 1;
    }
    return *a == *b;
}

/* libdw leaves the unit's folder off relative paths, and writes "???" for file 0 of DWARF 4. */
static bool same_file(const char *ours, const char *theirs, const char *directory)
{
    if (!ours || !theirs)
        return !ours && (!theirs || strcmp(theirs, "???") == 0);
    return same_path(ours, theirs) || (directory && starts_with(ours, directory) &&
                                       same_path(skip_slashes(ours + strlen(directory)), theirs));
}

static bool same_position(const struct symd_frame *frame, const struct reference_position *position,
                          const char *directory)
{
    return frame->line == position->line && frame->column == position->column &&
           frame->discriminator == position->discriminator &&
           same_file(frame->file, position->file, directory);
}

static bool same_function(const struct symd_result *result, const struct symd_frame *frame,
                          const struct reference_scope *scope)
{
    if (frame->declaration_line != scope->declaration_line)
        return false;
    if (scope->linkage_name)
        return same_string(frame->linkage_name, scope->linkage_name);
    /* We complete an outermost name from the symbol table. */
    return same_string(frame->function, scope->name) ||
           (!frame->inlined && same_string(frame->function, result->symbol));
}

static bool same_chain(const struct symd_result *result, const struct reference_unit *unit,
                       const struct reference_row *row)
{
    const struct reference_position *position = &row->position;
    uint32_t next = row->scope;
    for (size_t depth = 0;; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        if (!frame || !same_position(frame, position, unit->directory))
            return false;
        if (next == NO_ID)
            return !frame->inlined;
        const struct reference_scope *scope = &unit->scopes.items[next];
        if (!same_function(result, frame, scope))
            return false;
        if (scope->caller == NO_ID)
            return !frame->inlined;
        position = &scope->call;
        next = scope->caller;
    }
}

static void describe_frame(struct text *out, const char *reader, const char *name,
                           uint32_t declaration_line, const struct reference_position *position)
{
    text_format(out, "  %-6s ", reader);
    text_printable(out, name ? name : "??");
    text_format(out, " (declared on line %u) at ", declaration_line);
    text_printable(out, position->file ? position->file : "??");
    text_format(out, ":%u:%u (discriminator %u)\n", position->line, position->column,
                position->discriminator);
}

static void describe(struct text *out, const struct symd_result *result,
                     const struct reference_unit *unit, const struct reference_row *row)
{
    text_hex(out, row->address, 0);
    text_char(out, '\n');
    if (result->frame_count == 0)
        text_format(out, "  symd   unknown (%s)\n", symd_reason_text(result->reason));
    for (size_t depth = 0; depth < result->frame_count; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        describe_frame(out, "symd", frame->function, frame->declaration_line,
                       &(struct reference_position){frame->file, frame->line, frame->column,
                                                    frame->discriminator});
    }
    const struct reference_position *position = &row->position;
    if (row->scope == NO_ID)
        describe_frame(out, "libdw", NULL, 0, position);
    for (uint32_t next = row->scope; next != NO_ID;) {
        const struct reference_scope *scope = &unit->scopes.items[next];
        describe_frame(out, "libdw", scope->linkage_name ? scope->linkage_name : scope->name,
                       scope->declaration_line, position);
        position = &scope->call;
        next = scope->caller;
    }
}

/* `first` to `last` are the rows at one address. */
static void compare_address(struct verification *verification, const struct symd_result *result,
                            const struct reference_unit *unit, const struct reference_row *first,
                            const struct reference_row *last)
{
    verification->compared++;
    bool has_rivals = last->is_uncertain || result->alias_count;
    for (const struct reference_row *row = last->is_at_seam || has_rivals ? first : last;
         row <= last; row++)
        if (same_chain(result, unit, row))
            return;
    if (has_rivals) {
        verification->undecided++;
    } else {
        verification->different++;
        describe(&verification->report, result, unit, last);
    }
}

static bool compare_unit(struct verification *verification, struct symd_module *module,
                         struct symd_results *results, const struct reference_unit *unit,
                         struct symd_error *error)
{
    AUTO_VECTOR VECTOR(uint64_t) addresses = {0};
    vector_each(row, &unit->rows)
        if (!vector_push(&addresses, row->address))
            return fail_memory(error);
    struct symd_lookup_options options = {sizeof options, SYMD_LOOKUP_SYMBOLS | SYMD_LOOKUP_CLASSIC,
                                          SYMD_NAMES_RAW};
    if (!symd_lookup(module, addresses.items, addresses.count, &options, results, error))
        return false;
    for (size_t first = 0, i = 0; i < addresses.count; i++) {
        if (i + 1 < addresses.count && addresses.items[i + 1] == addresses.items[i])
            continue;
        compare_address(verification, symd_results_get(results, i), unit, &unit->rows.items[first],
                        &unit->rows.items[i]);
        first = i + 1;
    }
    return true;
}

bool verify_module(struct symd_module *module, const char *path, struct verification *verification,
                   struct symd_error *error)
{
    struct reference *reference = reference_open(path, error);
    if (!reference)
        return false;
    struct symd_results *results = symd_results_new();
    bool ok = results || fail_memory(error);
    for (const struct reference_unit *unit; ok && (unit = reference_next(reference, error));)
        ok = compare_unit(verification, module, results, unit, error);
    symd_results_free(results);
    reference_close(reference);
    return ok && error->status == SYMD_OK;
}

/*
 * An entry for code or data seldom describes itself: it refers to an abstract instance, which may
 * refer to a declaration, in any unit or in the supplementary file. This follows such chains.
 */
#include "symd/dwarf/decoding.h"

#include <dwarf.h>
#include <stdio.h>

/* Real chains have three links at most; this ends circular ones. */
enum {
    LONGEST_CHAIN = 16
};

enum {
    MOST_SCOPES = 32
};

static const char dangling[] = "an entry refers to one that does not exist";

struct link {
    struct open_unit owner;
    const struct entry *entry;
    struct entry storage;
    unsigned length;
};

static bool open_foreign(struct decoding *decoding, struct catalog *catalog, uint64_t offset,
                         struct open_unit *owner)
{
    const struct open_unit *recent[] = {&decoding->own, &decoding->foreign};
    for (size_t i = 0; i < COUNT_OF(recent); i++) {
        if (recent[i]->catalog == catalog && offset >= recent[i]->unit->root_offset &&
            offset < recent[i]->unit->end) {
            *owner = *recent[i];
            return true;
        }
    }
    const struct unit *unit = catalog_unit_containing(catalog, offset);
    const char *problem = catalog->out_of_memory ? elf_out_of_memory : dangling;
    *owner = (struct open_unit){catalog, unit,
                                unit ? catalog_abbreviations(catalog, unit, NULL, &problem) : NULL};
    if (owner->abbreviations)
        decoding->foreign = *owner;
    else
        decoding_check(decoding, problem);
    return owner->abbreviations != NULL;
}

/* Reads the entry at an offset in the link's unit. NULL if there is none. */
static ALWAYS_INLINE const struct abbreviation *move_to(struct link *link, uint64_t offset)
{
    link->entry = &link->storage;
    return entry_read_at(&link->storage, link->owner.unit, link->owner.abbreviations, offset);
}

/* Moves to the entry that this one refers to. False at the end of the chain. */
static bool follow(struct decoding *decoding, struct link *link)
{
    struct value origin = entry_value(link->entry, FIELD_ORIGIN);
    struct catalog *catalog = link->owner.catalog;
    uint64_t offset = origin.number;
    if (origin.kind == VALUE_UNIT_REFERENCE) {
        offset = add_saturating(offset, link->owner.unit->offset);
    } else if (origin.kind == VALUE_SUPPLEMENT_REFERENCE) {
        if (!catalog->supplement ||
            !open_foreign(decoding, catalog->supplement, offset, &link->owner))
            return false;
    } else if (origin.kind != VALUE_FILE_REFERENCE ||
               catalog->sections.bytes[SECTION_PACKAGE_INDEX].size ||
               !open_foreign(decoding, catalog, offset, &link->owner)) {
        return false; /* a package does not keep the offsets between its units */
    }
    const char *problem = move_to(link, offset) ? NULL : dangling;
    if (++link->length > LONGEST_CHAIN)
        problem = "the way to a name is circular, or past the limit of 16 references";
    decoding_check(decoding, problem);
    return !problem;
}

static void start_chain(struct link *link, const struct decoding *decoding,
                        const struct entry *entry)
{
    link->owner = decoding->own;
    link->entry = entry;
    link->length = 0;
}

/* In these languages a function's name is its symbol, so DWARF gives no linkage name. */
static bool is_unmangled(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C_17 || language == DW_LANG_Go ||
           language == DW_LANG_Mips_Assembler;
}

static void take_string(struct decoding *decoding, const struct link *link, enum field field,
                        const char **string)
{
    if (!*string && !unit_string(link->owner.unit, entry_value(link->entry, field), string))
        decoding_check(decoding, "a name lies outside the string section");
}

/* Gathers names along the chain. If there is no linkage name, it leaves the link at the end. */
static struct function read_names(struct decoding *decoding, struct link *link, uint64_t *language)
{
    struct function function = {0};
    do {
        take_string(decoding, link, FIELD_LINKAGE_NAME, &function.linkage_name);
        take_string(decoding, link, FIELD_NAME, &function.source_name);
        if (!function.declaration_line)
            function.declaration_line =
                (uint32_t)entry_constant(link->entry, FIELD_DECLARATION_LINE, 0);
        /* After link-time optimization, only the origin's unit knows the language. */
        *language = link->owner.unit->language ? link->owner.unit->language : *language;
    } while (!(function.linkage_name && function.source_name && function.declaration_line) &&
             follow(decoding, link));
    return function;
}

/* DWARF does not number lambdas as a symbol does, so their line tells them apart. */
static const char *name_of_scope(struct decoding *decoding, enum role role, struct function scope,
                                 const char *member)
{
    const char *name = scope.linkage_name ? scope.linkage_name : scope.source_name;
    if (name && !(role == ROLE_RECORD && starts_with(name, "<lambda")))
        return name;
    if (role == ROLE_NAMESPACE)
        return "(anonymous namespace)";
    bool is_lambda = starts_with(member, "operator()") || strstr(member, "<lambda");
    char label[32];
    snprintf(label, sizeof label, "{%s:%u}", is_lambda ? "lambda" : "unnamed",
             scope.declaration_line);
    name = arena_join(&decoding->code->arena, (const char *[]){label, NULL});
    return decoding_check_memory(decoding, name != NULL) ? name : "";
}

/* Puts before a name those of the scopes around the entry at the link; see SCOPE_MARK. */
static const char *add_scopes_to_name(struct decoding *decoding, struct link *link,
                                      const char *name)
{
    const char *parts[2 * MOST_SCOPES + 2];
    const char **first = parts + COUNT_OF(parts);
    *--first = NULL;
    *--first = name;
    for (bool is_whole = false; !is_whole && first > parts && !decoding->problem;) {
        uint64_t parent = outline_scope_around(&decoding->outline, link->owner.unit,
                                               link->owner.abbreviations, link->entry->offset);
        const struct abbreviation *kind = parent == NO_OFFSET ? NULL : move_to(link, parent);
        if (!kind)
            break;
        link->length = 0;
        struct function scope = read_names(decoding, link, &(uint64_t){0});
        is_whole = scope.linkage_name != NULL;
        const char *part = name_of_scope(decoding, kind->role, scope, *first);
        *--first = SCOPE_MARK;
        *--first = part;
    }
    name = first[1] ? arena_join(&decoding->code->arena, first) : name;
    decoding_check_memory(decoding, name && !decoding->outline.out_of_memory);
    return name;
}

static bool is_cxx(uint64_t language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20;
}

static struct function read_function(struct decoding *decoding, const struct entry *entry)
{
    uint64_t language = 0;
    struct link link;
    start_chain(&link, decoding, entry);
    struct function function = read_names(decoding, &link, &language);

    /* In Rust, a function that is not inlined and has no linkage name is meant to go by its own. */
    if (!function.linkage_name && function.source_name &&
        (is_cxx(language) || (language == DW_LANG_Rust && link.length)))
        function.source_name = add_scopes_to_name(decoding, &link, function.source_name);
    if (!function.linkage_name && is_unmangled(language))
        function.linkage_name = function.source_name;
    if (function.linkage_name && language != DW_LANG_Rust)
        function.source_name = NULL;
    return function;
}

static uint32_t decode_function(struct decoding *decoding, const struct entry *entry)
{
    /* A function is inlined many times, by entries that say nothing of it but its origin. */
    const uint32_t own_words =
        1U << FIELD_NAME | 1U << FIELD_LINKAGE_NAME | 1U << FIELD_DECLARATION_LINE;
    struct value origin = entry_value(entry, FIELD_ORIGIN);
    uint32_t unshared = NO_ID;
    uint32_t *id = &unshared;
    if (origin.kind >= VALUE_UNIT_REFERENCE && origin.number >> 56 == 0 &&
        !(entry->fields & own_words))
        id = id_map_slot(&decoding->functions_by_origin, origin.number << 8 | origin.kind);
    if (!id) {
        decoding_check(decoding, elf_out_of_memory);
        return NO_ID;
    }
    if (*id == NO_ID) {
        *id = (uint32_t)decoding->code->functions.count;
        decoding_check_memory(
            decoding, vector_push(&decoding->code->functions, read_function(decoding, entry)));
    }
    return *id;
}

uint32_t decode_scope(struct decoding *decoding, const struct entry *entry, uint32_t caller)
{
    struct scope scope = {.function = decode_function(decoding, entry), .caller = caller};
    if (caller != NO_ID) {
        uint64_t file = entry_constant(entry, FIELD_CALL_FILE, NO_OFFSET);
        scope.call = (struct position){
            .file = file == NO_OFFSET ? NO_ID : decoding_use_file(decoding, file),
            .line = (uint32_t)entry_constant(entry, FIELD_CALL_LINE, 0),
            .column = (uint32_t)entry_constant(entry, FIELD_CALL_COLUMN, 0),
            .discriminator = (uint32_t)entry_constant(entry, FIELD_DISCRIMINATOR, 0),
        };
    }
    struct unit_code *code = decoding->code;
    bool had_room = code->scopes.count < NO_ID - 1 && vector_push(&code->scopes, scope);
    return decoding_check_memory(decoding, had_room) ? (uint32_t)code->scopes.count - 1 : NO_ID;
}

/* File numbers belong to the unit of the entry that has them. */
static const char *declaration_path(struct decoding *decoding, const struct link *link,
                                    uint64_t file)
{
    const char *path = NULL;
    struct arena *arena = &decoding->code->arena;
    if (link->owner.unit == decoding->own.unit) {
        decoding_check(decoding, line_header_path(&decoding->line_header, file, arena, &path));
        return path;
    }
    CLEANUP(line_header_free) struct line_header header;
    if (decoding_check(decoding, line_header_read(&header, link->owner.unit))) {
        if (!header.working_directory) /* dwz leaves it to the importing unit */
            header.working_directory = decoding->line_header.working_directory;
        decoding_check(decoding, line_header_path(&header, file, arena, &path));
    }
    return path;
}

void decode_variable(struct decoding *decoding, const struct entry *entry, uint64_t address)
{
    struct variable variable = {.address = address};
    struct link link;
    start_chain(&link, decoding, entry);
    do {
        uint64_t file = entry_constant(link.entry, FIELD_DECLARATION_FILE, NO_OFFSET);
        if (!variable.file && file != NO_OFFSET)
            variable.file = declaration_path(decoding, &link, file);
        if (!variable.line)
            variable.line = (uint32_t)entry_constant(link.entry, FIELD_DECLARATION_LINE, 0);
    } while (!(variable.file && variable.line) && follow(decoding, &link));
    if (variable.file)
        decoding_check_memory(decoding, vector_push(&decoding->code->variables, variable));
}

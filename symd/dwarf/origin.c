/*
 * An entry for code or data seldom describes itself: it refers to an abstract instance, which may
 * refer to a declaration, in any unit or in the supplementary file. This follows such chains.
 */
#include "symd/dwarf/decoding.h"

#include <dwarf.h>

/* Real chains have three links at most; this ends circular ones. */
enum {
    LONGEST_CHAIN = 16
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
    const struct unit *unit = link->owner.unit;
    struct cursor cursor = unit_cursor(unit, offset);
    const struct abbreviation *abbreviation =
        abbreviations_find(link->owner.abbreviations, cursor_uleb(&cursor));
    if (abbreviation)
        entry_read(&link->storage, &cursor, link->owner.abbreviations, abbreviation, unit->format);
    link->entry = &link->storage;
    const char *problem = !abbreviation || cursor.overrun ? dangling : NULL;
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
    const uint64_t c17 = 0x2c; /* newer than some dwarf.h */
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == c17 || language == DW_LANG_Go ||
           language == DW_LANG_Mips_Assembler;
}

static void take_string(struct decoding *decoding, const struct link *link, enum field field,
                        const char **string)
{
    if (!*string && !unit_string(link->owner.unit, entry_value(link->entry, field), string))
        decoding_check(decoding, "a name lies outside the string section");
}

static struct function read_function(struct decoding *decoding, const struct entry *entry)
{
    struct function function = {0};
    uint64_t language = 0;
    struct link link;
    start_chain(&link, decoding, entry);
    do {
        take_string(decoding, &link, FIELD_LINKAGE_NAME, &function.linkage_name);
        take_string(decoding, &link, FIELD_NAME, &function.source_name);
        if (!function.declaration_line)
            function.declaration_line =
                (uint32_t)entry_constant(link.entry, FIELD_DECLARATION_LINE, 0);
        /* After link-time optimization, only the origin's unit knows the language. */
        language = link.owner.unit->language ? link.owner.unit->language : language;
    } while (!(function.linkage_name && function.source_name && function.declaration_line) &&
             follow(decoding, &link));

    if (!function.linkage_name && is_unmangled(language))
        function.linkage_name = function.source_name;
    if (function.linkage_name && !*function.linkage_name)
        decoding_check(decoding, "a function's name has been wiped");
    if (function.linkage_name && language != DW_LANG_Rust)
        function.source_name = NULL;
    return function;
}

uint32_t decode_function(struct decoding *decoding, const struct entry *entry)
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

#include "symd/dwarf/line_header.h"

#include "symd/base/ascii.h"

#include <dwarf.h>

static const char damaged[] = "the header of its line program is damaged";

/* Before DWARF 5: two lists of strings, each numbered from 1. */
static const char *read_lists(struct line_header *header, struct cursor *cursor)
{
    bool ok = vector_push(&header->directories, header->working_directory) &&
              vector_push(&header->files, (struct source_file){0});
    for (const char *name; ok && *(name = cursor_string(cursor));)
        ok = vector_push(&header->directories, name);
    for (const char *name; ok && *(name = cursor_string(cursor));) {
        ok = vector_push(&header->files,
                         (struct source_file){.name = name, .directory = cursor_uleb(cursor)});
        cursor_uleb(cursor); /* the time */
        cursor_uleb(cursor); /* the size */
    }
    return ok ? NULL : elf_out_of_memory;
}

static bool is_wiped(const struct unit *unit, struct value name)
{
    return name.kind == VALUE_LINE_STRING_OFFSET &&
           section_is_wiped_at(sections_cursor(unit->sections, SECTION_LINE_STRINGS, name.number));
}

/* DWARF 5: a table that describes its own columns, numbered from 0. */
static const char *read_table(struct line_header *header, struct cursor *cursor,
                              const struct unit *unit, struct unit_format format, bool of_files)
{
    struct {
        uint64_t content;
        struct form form;
    } columns[UINT8_MAX];
    unsigned column_count = cursor_u8(cursor);
    for (unsigned i = 0; i < column_count; i++) {
        columns[i].content = cursor_uleb(cursor);
        columns[i].form = form_describe(cursor_uleb(cursor), format);
    }
    uint64_t row_count = cursor_uleb(cursor);
    if (row_count > cursor_left(cursor))
        return damaged;
    if (of_files ? !vector_reserve(&header->files, row_count)
                 : !vector_reserve(&header->directories, row_count))
        return elf_out_of_memory;
    while (row_count--) {
        struct source_file row = {0};
        for (unsigned i = 0; i < column_count; i++) {
            struct value value = form_read(cursor, columns[i].form, format, 0);
            if (columns[i].content == DW_LNCT_path &&
                (!unit_string(unit, value, &row.name) || is_wiped(unit, value)))
                return damaged;
            if (columns[i].content == DW_LNCT_directory_index)
                row.directory = value.number;
        }
        if (of_files)
            header->files.items[header->files.count++] = row;
        else
            header->directories.items[header->directories.count++] = row.name;
    }
    return NULL;
}

/* Returns the header's own fields, and leaves in `program` what follows them. */
static struct cursor split_header(const struct unit *unit, struct unit_format *format,
                                  struct cursor *program)
{
    struct cursor section =
        sections_contribution(unit->sections, SECTION_LINE, unit->line_program_offset);
    *program = read_initial_length(&section, &format->offset_size);
    format->version = cursor_u16(program);
    if (format->version >= 5)
        cursor_skip(program, 2); /* the sizes of addresses and segment selectors */
    return cursor_split(program, cursor_uint(program, format->offset_size));
}

bool line_program_has_rows(const struct unit *unit)
{
    const size_t end_of_sequence_size = 3;
    struct cursor program;
    split_header(unit, &(struct unit_format){0}, &program);
    return cursor_left(&program) > end_of_sequence_size;
}

const char *line_header_read(struct line_header *header, const struct unit *unit)
{
    *header = (struct line_header){.working_directory = unit->directory};
    header->program = cursor_at((struct bytes){0}, 0, false);
    if (unit->line_program_offset == NO_OFFSET)
        return NULL;
    struct unit_format format = unit->format;
    struct cursor cursor = split_header(unit, &format, &header->program);
    header->instruction_size = cursor_u8(&cursor);
    unsigned operations_per_instruction = format.version >= 4 ? cursor_u8(&cursor) : 1;
    cursor_u8(&cursor); /* default_is_stmt, which only breakpoints need */
    header->line_base = (int8_t)cursor_u8(&cursor);
    header->line_range = cursor_u8(&cursor);
    header->first_special_opcode = cursor_u8(&cursor);
    header->operand_counts = cursor_bytes(&cursor, header->first_special_opcode - UINT64_C(1));
    if (cursor.overrun || format.version < 2 || format.version > 5 || !header->line_range ||
        !header->instruction_size)
        return damaged;
    if (operations_per_instruction > 1) /* addresses would advance by other rules (6.2.5.1) */
        return "its line program is for a VLIW processor, which symd does not follow";

    const char *problem = format.version < 5 ? read_lists(header, &cursor)
                                             : read_table(header, &cursor, unit, format, false);
    if (!problem && format.version == 5)
        problem = read_table(header, &cursor, unit, format, true);
    if (!header->working_directory && header->directories.count)
        header->working_directory = header->directories.items[0];
    return !problem && cursor.overrun ? damaged : problem;
}

void line_header_free(struct line_header *header)
{
    vector_free(&header->directories);
    vector_free(&header->files);
}

/*
 * Prefix maps make the working directory relative, and with it every path that was under it. Such a
 * path must not get the directory again. "." is exempt, as "./src" says nothing either way.
 */
static bool is_under(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strcmp(directory, ".") != 0 && strncmp(path, directory, length) == 0 &&
           (path[length] == '/' || !path[length]);
}

/* Paths are those of the machine that compiled, and cross compilers run on Windows too. */
static bool is_absolute(const char *path)
{
    bool has_drive = (is_lower(*path) || is_upper(*path)) && path[1] == ':';
    return *path == '/' || starts_with(path, "\\\\") ||
           (has_drive && (path[2] == '/' || path[2] == '\\'));
}

static const char *separator_after(const char *directory)
{
    return *directory && directory[strlen(directory) - 1] != '/' ? "/" : "";
}

const char *line_header_join_path(struct line_header *header, uint64_t file, struct arena *arena,
                                  const char **path)
{
    *path = NULL;
    if (header->files.count == 0)
        return NULL;
    if (file >= header->files.count ||
        header->files.items[file].directory >= max_u64(header->directories.count, 1))
        return "it names a source file that it does not list";
    struct source_file *source = &header->files.items[file];
    if (!source->name || is_absolute(source->name)) {
        *path = source->path = source->name;
        return NULL;
    }
    const char *working = header->working_directory ? header->working_directory : "";
    const char *directory = source->directory ? header->directories.items[source->directory] : NULL;
    directory = directory ? directory : "";
    if (is_absolute(directory) || is_under(directory, working) ||
        (!*directory && is_under(source->name, working)))
        working = "";
    const char *parts[] = {working,      separator_after(working),
                           directory,    separator_after(directory),
                           source->name, NULL};
    *path = source->path = arena_join(arena, parts);
    return *path ? NULL : elf_out_of_memory;
}

/* The header of a line program (DWARF 5, 6.2.4): how to run it, and the paths of its files. */
#ifndef DWARF_LINE_HEADER_H
#define DWARF_LINE_HEADER_H

#include "symd/base/arena.h"
#include "symd/dwarf/unit.h"

struct source_file {
    const char *name; /* NULL for file 0 before DWARF 5, which means no file */
    uint64_t directory;
    const char *path; /* joined on first use, since most files only declare types */
    uint32_t use;     /* one more than its place among the decoded unit's paths, or 0 */
};

/* A zeroed header has no files and an empty program. */
struct line_header {
    struct cursor program;
    struct bytes operand_counts; /* of standard opcodes, from 1 */
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t first_special_opcode;

    const char *working_directory;
    VECTOR(const char *) directories;
    VECTOR(struct source_file) files;
};

/* Returns NULL, or what is wrong. A unit need not have a line program. */
const char *line_header_read(struct line_header *header, const struct unit *unit);
void line_header_free(struct line_header *header);

/* Quicker than reading the header. */
bool line_program_has_rows(const struct unit *unit);

const char *line_header_join_path(struct line_header *header, uint64_t file, struct arena *arena,
                                  const char **path);

/* Gives a file's whole path, kept in `arena`, or NULL for no file. Returns NULL, or what is wrong.
 */
static inline const char *line_header_path(struct line_header *header, uint64_t file,
                                           struct arena *arena, const char **path)
{
    if (file >= header->files.count || !header->files.items[file].path)
        return line_header_join_path(header, file, arena, path);
    *path = header->files.items[file].path;
    return NULL;
}

#endif

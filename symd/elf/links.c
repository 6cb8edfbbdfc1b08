#include "symd/elf/links.h"

#include "symd/elf/section.h"

#include <zlib.h>

static void skip_padding(struct cursor *cursor, const uint8_t *start, uint64_t alignment)
{
    uint64_t padding = -(uint64_t)(cursor->at - start) & (alignment - 1);
    cursor_skip(cursor, min_u64(padding, cursor_left(cursor)));
}

static struct build_id find_in_notes(const struct elf_file *file, struct bytes notes,
                                     uint64_t alignment)
{
    alignment = alignment == 8 ? 8 : 4;
    struct cursor cursor = elf_file_cursor(file, notes);
    while (cursor_left(&cursor)) {
        uint32_t name_size = cursor_u32(&cursor);
        uint32_t value_size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        struct bytes name = cursor_bytes(&cursor, name_size);
        skip_padding(&cursor, notes.data, alignment);
        struct bytes value = cursor_bytes(&cursor, value_size);
        skip_padding(&cursor, notes.data, alignment);
        if (type == NT_GNU_BUILD_ID && name.size == sizeof "GNU" &&
            memcmp(name.data, "GNU", name.size) == 0)
            return build_id_from_bytes(value);
    }
    return (struct build_id){0};
}

static struct cursor section_cursor(struct elf_file *file, const char *name)
{
    struct bytes contents;
    elf_section_load(file, elf_file_section(file, name), &contents);
    return elf_file_cursor(file, contents);
}

/* .debug_sup (DWARF 5, 7.3.6), if this file is on the given side of the link. */
static const char *read_debug_sup(struct elf_file *file, bool is_supplement, struct build_id *id)
{
    struct cursor cursor = section_cursor(file, ".debug_sup");
    cursor_u16(&cursor); /* version */
    bool side_matches = cursor_u8(&cursor) == is_supplement;
    const char *path = cursor_string(&cursor);
    struct bytes checksum = cursor_bytes(&cursor, cursor_uleb(&cursor));
    if (!side_matches || cursor.overrun)
        return NULL;
    *id = build_id_from_bytes(checksum);
    return path;
}

struct build_id elf_read_build_id(struct elf_file *file)
{
    struct build_id id = {0};
    vector_each(section, &file->sections)
        if (!id.size && section->header.sh_type == SHT_NOTE)
            id = find_in_notes(file, elf_file_stored_bytes(file, section),
                               section->header.sh_addralign);
    vector_each(segment, &file->program_headers) {
        if (id.size || segment->p_type != PT_NOTE || file->sections.count)
            continue;
        struct cursor cursor = cursor_at(file->image, segment->p_offset, false);
        id = find_in_notes(file, cursor_bytes(&cursor, segment->p_filesz), segment->p_align);
    }
    if (!id.size)
        read_debug_sup(file, true, &id);
    return id;
}

const char *elf_read_debug_link(struct elf_file *file, uint32_t *crc)
{
    struct cursor cursor = section_cursor(file, ".gnu_debuglink");
    const uint8_t *start = cursor.at;
    const char *name = cursor_string(&cursor);
    skip_padding(&cursor, start, 4);
    *crc = cursor_u32(&cursor);
    return cursor.overrun || !*name ? NULL : name;
}

uint32_t elf_debug_link_crc(const struct elf_file *file)
{
    return (uint32_t)crc32_z(0, file->image.data, file->image.size);
}

const char *elf_read_supplement_link(struct elf_file *file, struct build_id *id)
{
    struct cursor cursor = section_cursor(file, ".gnu_debugaltlink");
    const char *path = cursor_string(&cursor);
    if (cursor.overrun)
        return read_debug_sup(file, false, id);
    *id = build_id_from_bytes(cursor_bytes(&cursor, cursor_left(&cursor)));
    return path;
}

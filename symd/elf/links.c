#include "symd/elf/links.h"

#include "symd/elf/section.h"

#include <zlib.h>

static void skip_padding(struct cursor *cursor, const uint8_t *start, uint64_t alignment)
{
    uint64_t padding = -(uint64_t)(cursor->at - start) & (alignment - 1);
    cursor_skip(cursor, min_u64(padding, cursor_left(cursor)));
}

struct note_kind {
    const char *owner;
    uint32_t type;
};

static struct bytes find_in_notes(const struct elf_file *file, struct bytes notes,
                                  uint64_t alignment, struct note_kind wanted)
{
    alignment = alignment == 8 ? 8 : 4;
    struct cursor cursor = elf_file_cursor(file, notes);
    while (cursor_left(&cursor)) {
        uint32_t name_size = cursor_u32(&cursor);
        uint32_t value_size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        struct cursor owner = cursor_split(&cursor, name_size);
        skip_padding(&cursor, notes.data, alignment);
        struct bytes value = cursor_bytes(&cursor, value_size);
        skip_padding(&cursor, notes.data, alignment);
        if (type == wanted.type && strcmp(cursor_string(&owner), wanted.owner) == 0)
            return value;
    }
    return (struct bytes){0};
}

static struct bytes find_note(const struct elf_file *file, struct note_kind wanted)
{
    struct bytes value = {0};
    vector_each(section, &file->sections)
        if (!value.size && section->header.sh_type == SHT_NOTE)
            value = find_in_notes(file, elf_file_stored_bytes(file, section),
                                  section->header.sh_addralign, wanted);
    vector_each(segment, &file->program_headers) {
        if (value.size || segment->p_type != PT_NOTE || file->sections.count)
            continue;
        struct cursor cursor = cursor_at(file->image, segment->p_offset, false);
        value =
            find_in_notes(file, cursor_bytes(&cursor, segment->p_filesz), segment->p_align, wanted);
    }
    return value;
}

/*
 * The go command writes four hashes in base64, between slashes, and the last is of the file's
 * contents. Any other text was set by hand, and proves nothing: Bazel's is always "redacted".
 */
static struct build_id decode_go_build_id(struct bytes text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    const size_t hash_length = 20, hash_count = 4;
    struct cursor cursor = cursor_at(text, (hash_count - 1) * (hash_length + 1) - 1, false);
    if (cursor_u8(&cursor) != '/' || cursor_left(&cursor) != hash_length)
        return (struct build_id){0};
    struct build_id id = {0};
    for (uint32_t bits = 0, count = 0; cursor_left(&cursor);) {
        const char *digit = memchr(digits, cursor_u8(&cursor), sizeof digits - 1);
        if (!digit)
            return (struct build_id){0};
        bits = bits << 6 | (uint32_t)(digit - digits);
        if ((count += 6) >= 8)
            id.bytes[id.size++] = (uint8_t)(bits >> (count -= 8));
    }
    return id;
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

struct build_id elf_read_gnu_build_id(const struct elf_file *file)
{
    return build_id_from_bytes(find_note(file, (struct note_kind){"GNU", NT_GNU_BUILD_ID}));
}

struct build_id elf_read_build_id(struct elf_file *file)
{
    const struct note_kind go_build_id = {"Go", 4};
    struct build_id id = elf_read_gnu_build_id(file);
    if (!id.size)
        id = decode_go_build_id(find_note(file, go_build_id));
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

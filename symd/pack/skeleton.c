#include "symd/pack/skeleton.h"

#include "symd/elf/segments.h"

enum {
    ALIGNMENT = 8,
    MOST_PIECES = 4096, /* of code; each is a section, and a reader searches them in turn */
};

static const char heading[16] = "symd unwind 1\n";

/* Only 64-bit files in this machine's byte order are unwound, so structs go out as they are. */
struct builder {
    struct text *out;
    size_t start; /* of the ELF header */
    struct text headers;
    struct text names;
};

static uint64_t append_aligned(struct builder *builder, const void *data, size_t size)
{
    text_append(builder->out, &(uint64_t){0}, (builder->start - builder->out->length) % ALIGNMENT);
    uint64_t offset = builder->out->length - builder->start;
    text_append(builder->out, data, size);
    return offset;
}

static void add_section(struct builder *builder, const char *name, Elf64_Shdr header,
                        struct bytes contents)
{
    header.sh_name = (uint32_t)builder->names.length;
    header.sh_link = header.sh_info = 0;
    text_append(&builder->names, name, strlen(name) + 1);
    header.sh_offset = append_aligned(builder, contents.data, contents.size);
    text_append(&builder->headers, &header, sizeof header);
}

static void copy_as(struct builder *builder, const char *name, const struct elf_file *file,
                    const struct elf_section *section)
{
    if (section && section->header.sh_size)
        add_section(builder, name, section->header, elf_file_stored_bytes(file, section));
}

static void copy_section(struct builder *builder, const struct elf_file *file, const char *name)
{
    copy_as(builder, name, file, file ? elf_file_section(file, name) : NULL);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return compare_u64(a->start, b->start);
}

static void join_ranges(range_list *ranges, uint64_t distance)
{
    size_t kept = 0;
    vector_each(range, ranges) {
        struct address_range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && range->start <= add_saturating(last->end, distance))
            last->end = max_u64(last->end, range->end);
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

static void add_pieces_of(struct builder *builder, struct bytes bytes, uint64_t base, bool is_code,
                          const range_list *wanted)
{
    vector_each(range, wanted) {
        uint64_t start = max_u64(range->start, base);
        uint64_t end = min_u64(range->end, add_saturating(base, bytes.size));
        if (start >= end)
            continue;
        Elf64_Shdr header = {.sh_type = SHT_PROGBITS,
                             .sh_flags = SHF_ALLOC | (is_code ? SHF_EXECINSTR : 0),
                             .sh_addr = start,
                             .sh_size = end - start};
        add_section(builder, "", header, (struct bytes){bytes.data + (start - base), end - start});
    }
}

static void add_pieces(struct builder *builder, const struct elf_file *file, range_list *wanted)
{
    vector_sort(wanted, compare_ranges);
    join_ranges(wanted, 0);
    for (uint64_t distance = 64; wanted->count > MOST_PIECES; distance *= 2)
        join_ranges(wanted, distance);
    vector_each(section, &file->sections)
        if (section->header.sh_flags & SHF_ALLOC)
            add_pieces_of(builder, elf_file_stored_bytes(file, section), section->header.sh_addr,
                          section->header.sh_flags & SHF_EXECINSTR, wanted);
    vector_each(segment, &file->program_headers)
        if (file->sections.count == 0 && segment->p_type == PT_LOAD)
            add_pieces_of(builder, elf_bytes_at(file, segment->p_vaddr), segment->p_vaddr,
                          segment->p_flags & PF_X, wanted);
}

void skeleton_write(struct text *out, const struct unwind_table *table, range_list *wanted)
{
    static const char *const whole[] = {".note.gnu.build-id", ".got", ".rela.dyn"};
    const struct elf_file *file = table->file;
    text_append(out, heading, sizeof heading);
    struct builder builder = {.out = out, .start = out->length};
    Elf64_Ehdr header;
    struct cursor original = elf_file_cursor(file, file->image);
    cursor_copy(&original, &header, sizeof header);
    append_aligned(&builder, &header, sizeof header);
    header.e_phnum = (uint16_t)min_u64(file->program_headers.count, PN_XNUM - 1);
    header.e_phoff =
        append_aligned(&builder, file->program_headers.items, header.e_phnum * sizeof(Elf64_Phdr));

    add_section(&builder, "", (Elf64_Shdr){0}, (struct bytes){0});
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        copy_section(&builder, file, whole[i]);
    copy_as(&builder, ".eh_frame", file, &table->eh_frame);
    copy_as(&builder, ".eh_frame_hdr", file, &table->eh_frame_index);
    copy_section(&builder, table->debug_frame, ".debug_frame");
    add_pieces(&builder, file, wanted);

    Elf64_Shdr names = {.sh_type = SHT_STRTAB, .sh_size = builder.names.length};
    names.sh_offset = append_aligned(&builder, builder.names.data, builder.names.length);
    header.e_shstrndx = (uint16_t)(builder.headers.length / sizeof names);
    header.e_shnum = header.e_shstrndx + 1;
    text_append(&builder.headers, &names, sizeof names);
    header.e_shoff = append_aligned(&builder, builder.headers.data, builder.headers.length);
    out->failed |= builder.headers.failed || builder.names.failed;
    if (!out->failed)
        memcpy(out->data + builder.start, &header, sizeof header);
    text_free(&builder.headers);
    text_free(&builder.names);
}

struct elf_file *skeleton_open(const char *name, struct bytes skeleton)
{
    if (skeleton.size <= sizeof heading || memcmp(skeleton.data, heading, sizeof heading) != 0)
        return NULL;
    size_t size = skeleton.size - sizeof heading;
    void *image = malloc(size);
    return image ? elf_file_adopt(name, memcpy(image, skeleton.data + sizeof heading, size), size,
                                  NULL)
                 : NULL;
}

#include "symd/elf/file.h"

#include "symd/elf/inflate.h"

#include <sys/mman.h>
#include <unistd.h>

struct bytes elf_file_stored_bytes(const struct elf_file *file, const struct elf_section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (struct bytes){0};
    struct cursor cursor = cursor_at(file->image, section->header.sh_offset, false);
    return cursor_bytes(&cursor, section->header.sh_size);
}

void elf_file_release_pages(const struct elf_file *file, struct bytes bytes)
{
    size_t offset = (uintptr_t)bytes.data - (uintptr_t)file->image.data;
    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    if (!file->owned_image && offset < file->image.size)
        madvise((void *)(bytes.data - lead), lead + bytes.size, MADV_DONTNEED);
}

struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    /* An object has one .debug_info per type unit, in groups or before that of its code. */
    struct elf_section *found = NULL;
    vector_each(section, &file->sections) {
        bool matches =
            strcmp(section->name, name) == 0 ||
            (starts_with(section->name, ".zdebug") && strcmp(section->name + 2, name + 1) == 0);
        if (matches && elf_section_has_contents(section) &&
            !(found && (section->header.sh_flags & SHF_GROUP)))
            found = section;
    }
    return found;
}

const struct elf_section *elf_file_section_header(const struct elf_file *file, const char *name)
{
    vector_each(section, &file->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    vector_each(section, &file->sections)
        if (section->header.sh_type == type && section->header.sh_size)
            return section;
    return NULL;
}

uint64_t elf_symbol_table_size(const struct elf_file *file)
{
    const struct elf_section *symbols = file ? elf_file_section_of_type(file, SHT_SYMTAB) : NULL;
    return symbols ? symbols->header.sh_size : 0;
}

uint64_t elf_file_memory(const struct elf_file *file)
{
    if (!file)
        return 0;
    uint64_t size = file->image.size + vector_bytes(&file->sections);
    vector_each(section, &file->sections)
        if (once_is_done(&section->loaded) && section->owned)
            size += section->contents.size;
    return size;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    vector_each(section, &file->sections) {
        inflation_close(section->inflation);
        free(section->owned);
    }
    vector_free(&file->sections);
    vector_free(&file->program_headers);
    elf_end(file->handle);
    free(file->owned_image);
    free(file->path);
    free(file);
}

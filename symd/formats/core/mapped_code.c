#include "symd/formats/core/mapped_code.h"

#include "symd/elf/note.h"
#include "symd/formats/core/headers.h"

enum {
    SMALLEST_PAGE = 4096
};

static struct bytes page_at(const struct core_file *core, uint64_t address)
{
    return bytes_within(core_memory_at(core, address), 0, SMALLEST_PAGE);
}

/* Leaves `file` as it was unless a program or a library starts at this address. */
static bool read_loaded_file(const struct core_file *core, uint64_t address,
                             struct loaded_file *file)
{
    struct bytes page = page_at(core, address);
    struct elf_headers headers;
    if (!elf_headers_open(&headers, page) || (headers.type != ET_EXEC && headers.type != ET_DYN))
        return false;
    *file = (struct loaded_file){.header = page};
    struct elf_headers again = headers;
    for (Elf64_Phdr segment; elf_headers_next(&headers, &segment);) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (!file->end)
            file->slide = address + segment.p_offset - segment.p_vaddr;
        file->end = max_u64(file->end, file->slide + segment.p_vaddr + segment.p_memsz);
    }
    for (Elf64_Phdr segment; !file->build_id.size && elf_headers_next(&again, &segment);) {
        struct bytes notes =
            bytes_within(page_at(core, file->slide + segment.p_vaddr), 0, segment.p_filesz);
        if (segment.p_type == PT_NOTE)
            file->build_id = elf_notes_build_id(cursor_at(notes, 0, false));
    }
    return true;
}

static const char *keep_path(struct mapped_code_list *list, const char *path)
{
    static const char deleted[] = " (deleted)";
    char *copy = arena_join(&list->paths, (const char *[]){path, NULL});
    size_t length = strlen(path);
    if (copy && length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0)
        copy[length - strlen(deleted)] = '\0';
    return copy;
}

static bool add_listed_files(struct mapped_code_list *list, const struct core_file *core)
{
    struct loaded_file file = {0};
    const char *path_of_file = "";
    vector_each(mapping, &core->mappings) {
        /* Several segments of a small file may start in its first page. */
        bool is_part = mapping->start < file.end && strcmp(mapping->path, path_of_file) == 0;
        if (!is_part && !mapping->offset &&
            (is_part = read_loaded_file(core, mapping->start, &file)))
            path_of_file = mapping->path;
        /* gcore lists no segment for what it leaves out. */
        const struct core_segment *segment = core_segment_at(core, mapping->start);
        if (segment && !segment->is_executable)
            continue;
        struct mapped_code code = {mapping->start, mapping->end, mapping->offset,
                                   .path = keep_path(list, mapping->path)};
        if (is_part)
            code.file = file;
        if (!code.path || !vector_push(&list->ranges, code))
            return false;
    }
    return true;
}

static const char *name_unlisted_file(struct mapped_code_list *list, const struct core_file *core,
                                      uint64_t address, const struct loaded_file *file)
{
    const char *program = string_at(string_table(page_at(core, core->program_path)), 0);
    if (address == core->vdso)
        return "[vdso]";
    if (program && core->entry >= address && core->entry < file->end)
        return keep_path(list, program);
    return keep_path(list,
                     file->build_id.size ? build_id_format(&file->build_id).hex : "[unnamed]");
}

static bool add_unlisted_file(struct mapped_code_list *list, const struct core_file *core,
                              uint64_t address, const struct loaded_file *file)
{
    const char *path = name_unlisted_file(list, core, address, file);
    struct elf_headers headers;
    if (!path || !elf_headers_open(&headers, file->header))
        return false;
    for (Elf64_Phdr segment; elf_headers_next(&headers, &segment);) {
        uint64_t start = file->slide + segment.p_vaddr, end = start + segment.p_filesz;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && start < end &&
            !vector_push(&list->ranges, {start, end, segment.p_offset, path, *file}))
            return false;
    }
    return true;
}

bool list_mapped_code(struct mapped_code_list *list, const struct core_file *core)
{
    vector_each(segment, &core->segments) {
        uint64_t end = segment->address + segment->size;
        if (segment->is_executable && segment->address < end &&
            !vector_push(&list->ranges, {.start = segment->address, .end = end}))
            return false;
    }
    /* The kernel lists no file for the vdso, and an emulator none at all. */
    struct loaded_file file = {0};
    vector_each(segment, &core->segments)
        if ((!core->mappings.count || segment->address == core->vdso) &&
            segment->address >= file.end && read_loaded_file(core, segment->address, &file) &&
            !add_unlisted_file(list, core, segment->address, &file))
            return false;
    return add_listed_files(list, core);
}

void mapped_code_list_free(struct mapped_code_list *list)
{
    vector_free(&list->ranges);
    arena_free(&list->paths);
}

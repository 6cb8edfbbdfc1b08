/* Opening an ELF file: its headers are checked and read, and all else waits until it is needed. */
#include "symd/base/file.h"
#include "symd/elf/links.h"

#include <errno.h>

/* Far from any offset that someone might mean, and within reach of 32-bit relocations. */
enum {
    OBJECT_SECTIONS_BASE = 0x40000000
};

static bool fail_damaged(const char *path, const char *cause, struct symd_error *error)
{
    if (errno == ENOMEM) /* libelf's own codes are private */
        return fail_memory(error);
    return fail(error, SYMD_ERROR_DAMAGED,
                "%s: damaged or truncated ELF file: %s; copy or build it again", path, cause);
}

static bool read_sections(struct elf_file *file, const GElf_Ehdr *header, struct symd_error *error)
{
    size_t count;
    size_t names_index;
    /* libelf quietly reports no sections when their table is cut off. */
    if (elf_getshdrnum(file->handle, &count) != 0 || (count == 0 && header->e_shoff != 0))
        return fail_damaged(file->path, "its section table lies past its end", error);
    if (count == 0)
        return true;
    if (!vector_reserve(&file->sections, count))
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct elf_section *section = &file->sections.items[file->sections.count++];
        *section = (struct elf_section){0};
        if (!gelf_getshdr(elf_getscn(file->handle, i), &section->header))
            return fail_damaged(file->path, "a section header cannot be read", error);
        if (i && elf_section_has_contents(section) && !elf_file_stored_bytes(file, section).size)
            return fail_damaged(file->path, "a section lies past its end", error);
    }
    if (elf_getshdrstrndx(file->handle, &names_index) != 0)
        return fail_damaged(file->path, "its section names cannot be found", error);
    struct bytes names =
        string_table(elf_file_stored_bytes(file, elf_file_section_at(file, names_index)));
    vector_each(section, &file->sections) {
        section->name = names_index ? string_at(names, section->header.sh_name) : "";
        if (!section->name)
            return fail_damaged(file->path, "a section name cannot be read", error);
        const char *next = string_at(names, section->header.sh_name + UINT64_C(1));
        bool needs_name = section->header.sh_name && !(section->header.sh_flags & SHF_ALLOC);
        if (needs_name && !*section->name && next && !*next)
            return fail_damaged(file->path, "its section names have been wiped", error);
    }
    return true;
}

static bool read_program_headers(struct elf_file *file, struct symd_error *error)
{
    size_t count;
    if (elf_getphdrnum(file->handle, &count) != 0)
        return fail_damaged(file->path, "its program headers lie past its end", error);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(file->handle, (int)i, &header))
            return fail_damaged(file->path, "a program header cannot be read", error);
        if (!vector_push(&file->program_headers, header))
            return fail_memory(error);
    }
    return true;
}

/*
 * In a relocatable object every section starts at 0, so we place them as a linker would. The first
 * with code stays at 0, which is what an address without a section means to other tools.
 */
static void place_object_sections(struct elf_file *file)
{
    bool zero_is_taken = false;
    uint64_t next = OBJECT_SECTIONS_BASE;
    vector_each(section, &file->sections) {
        GElf_Shdr *header = &section->header;
        header->sh_addr = 0;
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        if (!zero_is_taken && header->sh_size && (header->sh_flags & SHF_EXECINSTR)) {
            zero_is_taken = true;
        } else {
            header->sh_addr = next;
            next = add_saturating(next, add_saturating(header->sh_size, 32)) & ~(uint64_t)15;
        }
    }
}

static unsigned survey_holdings(const struct elf_file *file)
{
    unsigned holdings = 0;
    vector_each(segment, &file->program_headers)
        if (file->sections.count == 0)
            holdings |= ELF_HOLDS_CODE | (segment->p_type == PT_DYNAMIC ? ELF_HOLDS_DYNSYM : 0);
    vector_each(section, &file->sections)
        if (elf_section_has_contents(section) && (section->header.sh_flags & SHF_EXECINSTR))
            holdings |= ELF_HOLDS_CODE;
    if (elf_file_section_of_type(file, SHT_DYNSYM))
        holdings |= ELF_HOLDS_DYNSYM;
    if (elf_file_section(file, ".gnu_debugdata"))
        holdings |= ELF_HOLDS_MINI_DEBUG_INFO;
    if (elf_file_section_of_type(file, SHT_SYMTAB))
        holdings |= ELF_HOLDS_SYMTAB;
    if (elf_file_section(file, ".debug_info"))
        holdings |= ELF_HOLDS_DWARF;
    if ((holdings & ELF_HOLDS_CODE) &&
        (elf_file_section(file, ".gopclntab") || elf_file_section(file, ".go.buildinfo")))
        holdings |= ELF_HOLDS_GO_TABLES;
    return holdings;
}

static bool fail_header(const char *path, struct bytes image, struct symd_error *error)
{
    static const struct {
        const char *magic;
        const char *advice;
    } kinds[] = {
        {"#!", "it is a script; name the program that it starts"},
        {"!<arch>", "it is a static library or a package; name a linked program"},
        {"PERFILE2", "it is a perf recording; name the program that was recorded"},
        {"MZ", "it is a Windows program or a compressed kernel, which symd cannot read"},
        {"\xcf\xfa\xed\xfe", "it is a macOS program, which symd cannot read"},
    };
    if (bytes_start_with(image, ELFMAG))
        return fail_damaged(path, "its header cannot be read", error);
    const char *advice = image.size ? "name a program, a library or a debug file" : "it is empty";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (bytes_start_with(image, kinds[i].magic))
            advice = kinds[i].advice;
    return fail(error, SYMD_ERROR_FORMAT, "%s: not an ELF file: %s", path, advice);
}

static bool read_headers(struct elf_file *file, struct symd_error *error)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->handle, &header))
        return fail_header(file->path, file->image, error);
    file->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    file->address_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    file->type = header.e_type;
    file->machine = header.e_machine;
    if (file->type == ET_CORE)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: is a core dump, not a program; 'symd symbolize' prints its stacks",
                    file->path);
    if (!read_sections(file, &header, error) || !read_program_headers(file, error))
        return false;
    if (file->type == ET_REL)
        place_object_sections(file);
    file->holdings = survey_holdings(file);
    file->build_id = elf_read_build_id(file);
    return true;
}

/* Takes over `handle` and `owned_image`. */
static struct elf_file *file_new(const char *path, Elf *handle, struct bytes image,
                                 void *owned_image, struct symd_error *error)
{
    struct elf_file *file = calloc(1, sizeof *file);
    if (!file) {
        elf_end(handle);
        free(owned_image);
        (void)fail_memory(error);
        return NULL;
    }
    file->handle = handle;
    file->image = image;
    file->owned_image = owned_image;
    file->path = strdup(path);
    if (file->path ? read_headers(file, error) : fail_memory(error))
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_open(const char *path, struct symd_error *error)
{
    AUTO_CLOSE int descriptor = file_open_regular(path, error);
    if (descriptor < 0)
        return NULL;
    struct file_stamp stamp = file_stamp_of_descriptor(descriptor);
    struct elf_file *file = elf_file_read(path, descriptor, error);
    if (file)
        file->stamp = stamp;
    return file;
}

struct elf_file *elf_file_read(const char *name, int descriptor, struct symd_error *error)
{
    elf_version(EV_CURRENT);
    errno = 0;
    Elf *handle = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    /* With a descriptor, libelf would read what it cannot map, and pages could not be released. */
    elf_cntl(handle, ELF_C_FDDONE);
    struct bytes image = {0};
    image.data = handle ? (const uint8_t *)elf_rawfile(handle, &image.size) : NULL;
    if (image.data)
        return file_new(name, handle, image, NULL, error);

    /* libelf keeps the cause to itself. Mapping the file again shows it, or its first bytes do. */
    elf_end(handle);
    if (!file_map_descriptor(descriptor, name, &image, error))
        return NULL;
    (void)fail_header(name, image, error);
    file_unmap(&image);
    return NULL;
}

struct elf_file *elf_file_adopt(const char *name, void *image, size_t size,
                                struct symd_error *error)
{
    elf_version(EV_CURRENT);
    errno = 0;
    return file_new(name, elf_memory(image, size), (struct bytes){image, size}, image, error);
}

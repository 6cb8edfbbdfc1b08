#include "symd/locate/keep.h"

#include "symd/base/file.h"
#include "symd/elf/layout.h"

#include <sys/xattr.h>

enum {
    HOLDINGS_SHIFT = 48,
    FEWEST_BLANKED = 16, /* bytes; fewer may be a constant that was changed */
};

static uint64_t worth_of_holdings(const struct elf_file *file, unsigned that_count)
{
    return (uint64_t)(file->holdings & that_count) << HOLDINGS_SHIFT | elf_symbol_table_size(file);
}

uint64_t file_worth(const struct elf_file *file)
{
    return worth_of_holdings(file, ~(unsigned)ELF_HOLDS_GO_TABLES);
}

static uint64_t worth_as(enum store_kind kind, const struct elf_file *file)
{
    return kind == STORE_EXECUTABLE ? file_worth(file)
                                    : worth_of_holdings(file, ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB);
}

bool is_same_build(const struct elf_file *a, const struct elf_file *b)
{
    CLEANUP(layout_free) struct layout first = {0};
    CLEANUP(layout_free) struct layout second = {0};
    /* Without a section table, a file's code is known too roughly to compare. */
    if (!a->sections.count || !b->sections.count)
        return a->machine == b->machine;
    return layout_add_regions(&first, a) && layout_add_regions(&second, b) &&
           layout_same_code(&first, &second);
}

bool is_blanked_copy(struct bytes copy, struct bytes original)
{
    if (copy.size != original.size || bytes_equal(copy, original))
        return false;
    size_t lost = 0;
    for (size_t i = 0; i < copy.size; i++) {
        if (copy.data[i] && copy.data[i] != original.data[i])
            return false;
        lost += copy.data[i] != original.data[i];
    }
    return lost >= FEWEST_BLANKED;
}

static bool has_same_instructions(const struct elf_file *a, const struct elf_file *b)
{
    vector_each(section, &a->sections) {
        size_t index = (size_t)(section - a->sections.items);
        const struct elf_section *other = elf_file_section_at(b, index);
        if (!other || strcmp(other->name, section->name) != 0)
            other = elf_file_section(b, section->name);
        if (!other || !(section->header.sh_flags & SHF_EXECINSTR))
            continue;
        struct bytes first = elf_file_stored_bytes(a, section);
        struct bytes second = elf_file_stored_bytes(b, other);
        if (first.size && second.size && !bytes_equal(first, second))
            return false;
    }
    return true;
}

bool is_same_code(const struct elf_file *a, const struct elf_file *b)
{
    return is_same_build(a, b) && has_same_instructions(a, b);
}

/* An attribute of the entry's folder: the stamp of the file that was last added to it. */
#define ORIGIN "user.symd.origin.1"

bool store_has_twin(const struct store *store, const struct elf_file *file)
{
    if (!file || !(file->holdings & ELF_HOLDS_CODE))
        return false;
    struct file_stamp origin = {0};
    AUTO_FREE char *entry = store_file_path(store, &file->build_id, "");
    if (!entry || (getxattr(entry, ORIGIN, &origin, sizeof origin) == sizeof origin &&
                   origin.inode && memcmp(&origin, &file->stamp, sizeof origin) == 0))
        return false;
    AUTO_FREE char *path = store_path(store, &file->build_id, STORE_EXECUTABLE);
    AUTO_ELF struct elf_file *stored = path ? elf_file_open(path, NULL) : NULL;
    if (!stored || !is_same_build(stored, file))
        return false;
    if (!has_same_instructions(stored, file))
        return !is_blanked_copy(stored->image, file->image) &&
               !is_blanked_copy(file->image, stored->image);
    /*
     * A stamp also changes with a new hard link, and perf record makes one. Copies must not take
     * turns at being the origin, since each change to the entry has a server open it again.
     */
    if (origin.device == file->stamp.device && origin.inode == file->stamp.inode && origin.inode)
        store_note_origin(store, file);
    return false;
}

void store_note_origin(const struct store *store, const struct elf_file *file)
{
    bool has_code = file && (file->holdings & ELF_HOLDS_CODE);
    AUTO_FREE char *entry = has_code ? store_file_path(store, &file->build_id, "") : NULL;
    if (entry)
        setxattr(entry, ORIGIN, &file->stamp, sizeof file->stamp, 0);
}

bool is_worth_keeping(const struct draft *draft, enum store_kind kind, const struct elf_file *file,
                      enum standing standing)
{
    if (!file || !build_id_equal(&file->build_id, &draft->id))
        return false;
    AUTO_FREE char *path = store_path(draft->workspace->store, &draft->id, kind);
    AUTO_ELF struct elf_file *stored = path ? elf_file_open(path, NULL) : NULL;
    if (!stored || !build_id_equal(&stored->build_id, &draft->id))
        return true;
    bool is_stored_file =
        file->stamp.inode && memcmp(&file->stamp, &stored->stamp, sizeof file->stamp) == 0;
    if (is_stored_file || is_blanked_copy(file->image, stored->image))
        return false;
    if (is_blanked_copy(stored->image, file->image))
        return true;
    if (!is_same_build(stored, file))
        return false;
    if (standing == STANDING_FLAWED && (stored->holdings & ELF_HOLDS_DWARF))
        return false;
    if (worth_as(kind, file) != worth_as(kind, stored))
        return worth_as(kind, file) > worth_as(kind, stored);
    return standing == STANDING_PROVEN && !bytes_equal(stored->image, file->image);
}

/* Returns the copy's path, to be freed. */
static char *draft_copy(struct draft *draft, enum store_kind kind, const struct elf_file *file,
                        const char *source, struct symd_error *error)
{
    char *path = draft_file(draft, store_kind_name(kind), file->image, source, error);
    if (!path)
        return NULL;
    AUTO_ELF struct elf_file *copy = elf_file_open(path, NULL);
    if (copy && build_id_equal(&copy->build_id, &draft->id) && copy->image.size == file->image.size)
        return path;
    free(path);
    error_set(error, SYMD_ERROR_IO, "%s: changed while it was being copied; add it again",
              file->path);
    return NULL;
}

bool keep_files(struct draft *draft, const struct elf_file *debuginfo,
                const struct elf_file *executable, struct symd_error *error)
{
    AUTO_FREE char *first =
        debuginfo ? draft_copy(draft, STORE_DEBUGINFO, debuginfo, debuginfo->path, error) : NULL;
    if (debuginfo && !first)
        return false;
    if (!executable)
        return true;
    AUTO_FREE char *second = draft_copy(draft, STORE_EXECUTABLE, executable,
                                        executable == debuginfo ? first : executable->path, error);
    return second != NULL;
}

bool keep_name(struct draft *draft, const char *name, bool replace, struct symd_error *error)
{
    AUTO_FREE char *path = store_path(draft->workspace->store, &draft->id, STORE_NAME);
    struct file_stamp present = path ? file_stamp_of_path(path) : (struct file_stamp){0};
    name = name ? name : ""; /* the file also records the last use */
    if (*name ? !replace && present.size : present.inode)
        return true;
    return draft_put(draft, store_kind_name(STORE_NAME),
                     (struct bytes){(const uint8_t *)name, strlen(name)}, NULL, error);
}

bool keep_single_file(struct workspace *workspace, enum store_kind kind,
                      const struct elf_file *file, const char *name, struct symd_error *error)
{
    AUTO_DRAFT struct draft draft = {0};
    if (!draft_begin(&draft, workspace, &file->build_id, error))
        return false;
    if (is_worth_keeping(&draft, kind, file, STANDING_UNKNOWN) &&
        !(keep_files(&draft, kind == STORE_DEBUGINFO ? file : NULL,
                     kind == STORE_EXECUTABLE ? file : NULL, error) &&
          keep_name(&draft, name, false, error)))
        return false;
    return draft_commit(&draft, error);
}

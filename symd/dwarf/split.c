#include "symd/dwarf/split.h"

#include <dwarf.h>

static void split_file_close(struct split_file *file)
{
    catalog_free(&file->catalog);
    if (!file->is_in_main_file)
        elf_file_close(file->catalog.sections.elf);
    free(file);
}

static struct split_file *split_file_new(struct elf_file *elf, unsigned threads)
{
    struct split_file *file = elf ? calloc(1, sizeof *file) : NULL;
    if (file) {
        catalog_init(&file->catalog, elf, true, (struct section_wishes){.threads = threads});
        file->is_package = file->catalog.sections.bytes[SECTION_PACKAGE_INDEX].size != 0;
    }
    return file;
}

static struct split_file *split_file_open(const char *path, unsigned threads)
{
    struct elf_file *elf = elf_file_open(path, NULL);
    struct split_file *file = split_file_new(elf, threads);
    if (!file)
        elf_file_close(elf);
    return file;
}

/* The row, from 1, that the package's hash table gives for an id; or 0 (7.3.5.3). */
static uint32_t find_row(const struct sections *sections, uint64_t table, uint64_t slot_count,
                         uint64_t id)
{
    uint64_t mask = slot_count - 1;
    uint64_t slot = id & mask;
    for (uint64_t probes = 0; probes < slot_count; probes++) {
        uint64_t signature;
        uint64_t row;
        if (!read_table_item(sections, SECTION_PACKAGE_INDEX, table, slot, 8, &signature) ||
            !read_table_item(sections, SECTION_PACKAGE_INDEX, table + slot_count * 8, slot, 4,
                             &row) ||
            row == 0)
            return 0;
        if (signature == id)
            return (uint32_t)row;
        slot = (slot + ((id >> 32 & mask) | 1)) & mask;
    }
    return 0;
}

static bool find_contributions(const struct sections *sections, uint64_t id,
                               struct contributions *shares)
{
    const uint64_t header_size = 16;
    struct cursor cursor = sections_cursor(sections, SECTION_PACKAGE_INDEX, 0);
    bool is_gnu =
        cursor_u32(&cursor) == 2; /* DWARF 5 has two bytes of version, and two of padding */
    uint64_t column_count = cursor_u32(&cursor);
    cursor_u32(&cursor); /* units */
    uint64_t slot_count = cursor_u32(&cursor);
    uint64_t row = find_row(sections, header_size, slot_count, id);
    uint64_t columns = header_size + slot_count * 12;
    *shares = (struct contributions){.info = NO_OFFSET};
    for (uint64_t column = 0; row && column < column_count; column++) {
        uint64_t kind;
        uint64_t offset;
        if (!read_table_item(sections, SECTION_PACKAGE_INDEX, columns, column, 4, &kind) ||
            !read_table_item(sections, SECTION_PACKAGE_INDEX, columns, row * column_count + column,
                             4, &offset))
            return false;
        if (kind == DW_SECT_INFO)
            shares->info = offset;
        else if (kind == DW_SECT_ABBREV)
            shares->abbreviations = offset;
        else if (kind == DW_SECT_STR_OFFSETS)
            shares->string_offsets = offset;
        else if (kind == DW_SECT_RNGLISTS && !is_gnu)
            shares->range_lists = offset;
    }
    return shares->info != NO_OFFSET;
}

static bool is_wanted(const struct unit *unit, uint64_t id)
{
    return !unit->problem && !unit->is_type_unit && unit->split_id == id;
}

static bool read_split_unit(struct split_file *file, const struct unit *skeleton,
                            struct unit *split)
{
    struct catalog *catalog = &file->catalog;
    struct contributions shares;
    bool found = false;
    if (!file->is_package) {
        catalog_list(catalog);
        for (size_t i = 0; !found && i < catalog->units.count; i++) {
            *split = *catalog->units.items[i].unit;
            found = is_wanted(split, skeleton->split_id);
        }
    } else if (find_contributions(&catalog->sections, skeleton->split_id, &shares) &&
               unit_read_header(split, &catalog->sections, shares.info)) {
        CLEANUP(root_memo_free) struct root_memo memo = {0};
        unit_read_root(split, &shares, &memo);
        found = is_wanted(split, skeleton->split_id);
    }
    if (!found)
        return false;
    split->skeleton = skeleton;
    split->base_address = skeleton->base_address;
    atomic_store(&file->is_used, true);
    return true;
}

static void keep_package(struct split_files *files, struct split_file *file)
{
    if (file && !(file->is_package && vector_push(&files->packages, file)))
        split_file_close(file);
}

static void open_packages(struct split_files *files)
{
    const struct dwarf_sources *sources = &files->host->sources;
    /* objcopy can put a package's sections into the debug file, so that one file has all. */
    struct split_file *inside = split_file_new(sources->main, files->host->threads);
    if (inside)
        inside->is_in_main_file = true;
    keep_package(files, inside);
    for (unsigned attempt = 0; sources->package_path; attempt++) {
        AUTO_FREE char *path = sources->package_path(sources->context, attempt);
        if (!path)
            return;
        keep_package(files, split_file_open(path, files->host->threads));
    }
}

static bool keep_single(struct split_files *files, struct split_file *file)
{
    HOLD_LOCK(&files->lock);
    if (!vector_push(&files->singles, file))
        return false;
    uint32_t *place = file->id ? id_map_slot(&files->singles_by_id, file->id) : NULL;
    if (place)
        *place = (uint32_t)files->singles.count - 1;
    return true;
}

/* A unit is asked for again when its sketch is not enough. */
static struct split_file *find_single(struct split_files *files, uint64_t id)
{
    HOLD_LOCK(&files->lock);
    uint32_t place = id ? id_map_find(&files->singles_by_id, id) : NO_ID;
    return place == NO_ID ? NULL : files->singles.items[place];
}

struct catalog *split_files_find(struct split_files *files, const struct unit *skeleton,
                                 struct unit *split)
{
    if (once_begin(&files->packages_opened)) {
        open_packages(files);
        once_end(&files->packages_opened);
    }
    vector_each(package, &files->packages)
        if (read_split_unit(*package, skeleton, split))
            return &(*package)->catalog;

    struct split_file *known = find_single(files, skeleton->split_id);
    if (known && read_split_unit(known, skeleton, split))
        return &known->catalog;

    const struct dwarf_sources *sources = &files->host->sources;
    struct split_request request = {skeleton->directory, skeleton->split_name, skeleton->split_id};
    for (unsigned attempt = 0; sources->split_path; attempt++) {
        AUTO_FREE char *path = sources->split_path(sources->context, &request, attempt);
        if (!path)
            break;
        struct split_file *file = split_file_open(path, 1);
        if (!file)
            continue;
        file->id = skeleton->split_id;
        if (read_split_unit(file, skeleton, split) && keep_single(files, file))
            return &file->catalog;
        split_file_close(file);
    }
    return NULL;
}

uint64_t split_files_memory(struct split_files *files)
{
    uint64_t size = 0;
    if (once_is_done(&files->packages_opened))
        vector_each(package, &files->packages)
            size +=
                (*package)->is_in_main_file ? 0 : elf_file_memory((*package)->catalog.sections.elf);
    HOLD_LOCK(&files->lock);
    vector_each(single, &files->singles)
        size += elf_file_memory((*single)->catalog.sections.elf);
    return size;
}

void split_files_free(struct split_files *files)
{
    vector_each(package, &files->packages)
        split_file_close(*package);
    vector_each(single, &files->singles)
        split_file_close(*single);
    vector_free(&files->packages);
    vector_free(&files->singles);
    id_map_free(&files->singles_by_id);
}

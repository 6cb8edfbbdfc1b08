#include "symd/formats/maps/maps.h"

#include "symd/base/intervals.h"
#include "symd/base/scan.h"

static bool scan_permissions(struct cursor *line, bool *is_executable)
{
    struct bytes flags = scan_until(line, " \t");
    *is_executable = flags.size == 4 && flags.data[2] == 'x';
    return flags.size == 4;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE */
static bool scan_numbers(struct cursor *line, struct maps_entry *entry)
{
    uint64_t major = 0, minor = 0;
    scan_literal(line, "\xef\xbb\xbf");
    scan_blanks(line);
    bool ok = scan_number(line, 16, &entry->start) && scan_char(line, '-') &&
              scan_number(line, 16, &entry->end) && scan_blanks(line) &&
              scan_permissions(line, &entry->is_executable) && scan_blanks(line) &&
              scan_number(line, 16, &entry->offset) && scan_blanks(line) &&
              scan_number(line, 16, &major) && scan_char(line, ':') &&
              scan_number(line, 16, &minor) && scan_blanks(line) &&
              scan_number(line, 10, &entry->inode);
    entry->device_major = (uint32_t)major;
    entry->device_minor = (uint32_t)minor;
    return ok && entry->start < entry->end && (scan_blanks(line) || !cursor_left(line));
}

static bool keep_path(struct maps *maps, struct cursor line, struct maps_entry *entry)
{
    static const char deleted[] = " (deleted)";
    char *path = arena_allocate(&maps->paths, cursor_left(&line) + 1);
    if (!path)
        return false;
    size_t length = 0;
    /* A line feed is the only byte that the kernel escapes. */
    while (cursor_left(&line))
        path[length++] = (char)(scan_literal(&line, "\\012") ? '\n' : cursor_u8(&line));
    while (length && path[length - 1] == ' ')
        length--;
    path[length] = '\0';
    entry->is_deleted =
        length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0;
    if (entry->is_deleted)
        path[length - strlen(deleted)] = '\0';
    entry->path = path;
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    return compare_u64(((const struct maps_entry *)a)->start,
                       ((const struct maps_entry *)b)->start);
}

bool maps_parse(struct maps *maps, struct bytes text)
{
    for (struct cursor rest = cursor_at(text, 0, false); cursor_left(&rest);) {
        struct cursor line = scan_line(&rest);
        struct maps_entry entry = {0};
        if (scan_numbers(&line, &entry) &&
            !(keep_path(maps, line, &entry) && vector_push(&maps->entries, entry)))
            return false;
    }
    vector_sort(&maps->entries, compare_starts);
    return true;
}

const struct maps_entry *maps_find(const struct maps *maps, uint64_t address)
{
    const struct maps_entry *entries = maps->entries.items;
    size_t passed = count_up_to(entries, maps->entries.count, sizeof *entries, address);
    return passed && address < entries[passed - 1].end ? &entries[passed - 1] : NULL;
}

bool maps_base(const struct maps *maps, const struct maps_entry *entry, uint64_t *base)
{
    /* Several segments may start in the first page, and holes may lie between them. */
    const struct maps_entry *first = entry;
    for (size_t i = (size_t)(entry - maps->entries.items); i-- > 0;) {
        const struct maps_entry *before = &maps->entries.items[i];
        if (strcmp(before->path, entry->path) == 0 && before->offset <= first->offset)
            first = before;
        else if (*before->path)
            break;
    }
    *base = first->start;
    return first->offset == 0;
}

void maps_free(struct maps *maps)
{
    vector_free(&maps->entries);
    arena_free(&maps->paths);
}

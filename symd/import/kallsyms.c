/* Storing perf's copy of a kernel's symbol list. */
#include "symd/base/file.h"
#include "symd/import/import.h"
#include "symd/locate/keep.h"

#include <unistd.h>

/* Whoever may not see kernel addresses reads a list in which they are all zero. */
static bool shows_addresses(const char *path)
{
    CLEANUP(file_unmap) struct bytes text = {0};
    if (!path || !file_map(path, &text, NULL))
        return false;
    bool in_address = true;
    for (struct cursor cursor = cursor_at(text, 0, false); cursor_left(&cursor);) {
        char c = (char)cursor_u8(&cursor);
        if (in_address && hex_digit_value(c) > 0)
            return true;
        in_address = c == '\n' || (in_address && c == '0');
    }
    return false;
}

/* Addresses differ from boot to boot, and the newest list is the one that is about to be used. */
static bool store_kallsyms(struct import *import, const struct arrival *arrival, bool *changed,
                           struct symd_error *error)
{
    const char *name = store_kind_name(STORE_KALLSYMS);
    struct workspace *workspace = import_workspace(import, error);
    CLEANUP(file_unmap) struct bytes text = {0};
    AUTO_DRAFT struct draft draft = {0};
    if (!workspace || !file_map(arrival->path, &text, error) ||
        !draft_begin(&draft, workspace, &arrival->id, error))
        return false;
    AUTO_FREE char *stored = store_path(workspace->store, &arrival->id, STORE_KALLSYMS);
    *changed = !draft_entry_has(&draft, name, text) &&
               (shows_addresses(arrival->path) || !shows_addresses(stored));
    if (*changed && !(draft_put(&draft, name, text, arrival->path, error) &&
                      keep_name(&draft, arrival->name, false, error)))
        return false;
    /* The archive that the old list came from must be able to bring it back. */
    if (*changed && stored && access(stored, F_OK) == 0)
        store_clear_receipts(workspace->store);
    return draft_commit(&draft, error);
}

void import_kallsyms(struct import *import, const struct arrival *arrival)
{
    struct build_id_text id = build_id_format(&arrival->id);
    struct symd_cache_addition addition = {id.hex, arrival->name, "kallsyms", false};
    struct symd_error error;
    if (store_kallsyms(import, arrival, &addition.changed, &error))
        import_report(import, &addition);
    else
        import_fail(import, &error);
}

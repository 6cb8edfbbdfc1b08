#include "cache/draft.h"

#include "cache/inventory.h"
#include "cache/notes.h"
#include "symd/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_write(const struct draft *draft, struct symd_error *error)
{
    return fail_errno(error, "write to the cache", draft->workspace->store->directory);
}

bool draft_begin(struct draft *draft, struct workspace *workspace, const struct build_id *id,
                 struct symd_error *error)
{
    *draft = (struct draft){.workspace = workspace, .id = *id};
    draft->lock = store_lock_entry(workspace->store, id, true, error);
    if (draft->lock < 0)
        return false;
    draft->folder = workspace_new_path(workspace);
    if (draft->folder)
        return true;
    close(draft->lock);
    return fail_memory(error);
}

void draft_end(struct draft *draft)
{
    if (!draft->folder)
        return;
    remove_tree(draft->folder);
    close(draft->lock);
    free(draft->folder);
    vector_free(&draft->names);
    draft->folder = NULL;
}

/* Only our own files are safe to hard-link: a linker may rewrite any other in place. */
static bool is_ours(const struct draft *draft, const char *path)
{
    const struct workspace *workspace = draft->workspace;
    if (starts_with(path, workspace->folder))
        return true;
    size_t length = strlen(workspace->store->directory);
    if (strncmp(path, workspace->store->directory, length) != 0 || path[length] != '/')
        return false;
    const char *entry = path + length + 1;
    return strcmp(entry + strspn(entry, "0123456789abcdef"), "/debuginfo") == 0;
}

static bool copy_range(int from, int to, off_t start, off_t end)
{
    /* Offsets of its own, so that a failed copy leaves the descriptor at its start. */
    for (off_t out = start; start < end;)
        if (copy_file_range(from, &start, to, &out, (size_t)(end - start), 0) <= 0)
            return false;
    return true;
}

static bool write_range(int to, struct bytes contents, off_t start, off_t end)
{
    return lseek(to, start, SEEK_SET) == start &&
           file_write_all(to, contents.data + start, (size_t)(end - start));
}

/*
 * By a reflink, or else within the kernel: neither brings a large file into our own memory. Holes
 * stay holes.
 */
static bool copy_from(int descriptor, const char *source, struct bytes contents)
{
    const off_t size = (off_t)contents.size;
    AUTO_CLOSE int original = source ? file_open_regular(source, NULL) : -1;
    if (original < 0 || file_stamp_of_descriptor(original).size != contents.size)
        return write_range(descriptor, contents, 0, size);
    if (ioctl(descriptor, FICLONE, original) == 0)
        return true;
    for (off_t start = 0, end; start < size; start = end) {
        off_t data = lseek(original, start, SEEK_DATA);
        if (data >= size || (data < 0 && errno == ENXIO))
            break;
        start = data < 0 ? start : data;
        end = lseek(original, start, SEEK_HOLE);
        end = end <= start || end > size ? size : end;
        if (!copy_range(original, descriptor, start, end) &&
            !write_range(descriptor, contents, start, end))
            return false;
    }
    return ftruncate(descriptor, size) == 0;
}

static bool create(const struct draft *draft, const char *path, struct bytes contents,
                   const char *source)
{
    if (source && is_ours(draft, source) && link(source, path) == 0)
        return true;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    if (copy_from(descriptor, source, contents))
        return close(descriptor) == 0; /* where a network file system reports a full disk */
    close_descriptor(&descriptor);
    return false;
}

char *draft_file(struct draft *draft, const char *name, struct bytes contents, const char *source,
                 struct symd_error *error)
{
    struct store_name listed;
    snprintf(listed.text, sizeof listed.text, "%s", name);
    char *path = string_format("%s/%s", draft->folder, name);
    if (path && (draft->names.count || mkdir(draft->folder, 0777) == 0) &&
        create(draft, path, contents, source) && vector_push(&draft->names, listed))
        return path;
    (void)fail_write(draft, error);
    free(path);
    return NULL;
}

bool draft_put(struct draft *draft, const char *name, struct bytes contents, const char *source,
               struct symd_error *error)
{
    AUTO_FREE char *path = draft_file(draft, name, contents, source, error);
    return path != NULL;
}

bool draft_has(const struct draft *draft, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", draft->folder, name);
    return path && access(path, F_OK) == 0;
}

bool draft_entry_has(const struct draft *draft, const char *name, struct bytes contents)
{
    AUTO_FREE char *path = store_file_path(draft->workspace->store, &draft->id, name);
    CLEANUP(file_unmap) struct bytes stored = {0};
    return path && file_map(path, &stored, NULL) && bytes_equal(stored, contents);
}

void draft_delete(struct draft *draft, enum store_kind kind)
{
    AUTO_FREE char *path = store_path(draft->workspace->store, &draft->id, kind);
    if (path)
        unlink(path);
}

bool draft_commit(struct draft *draft, struct symd_error *error)
{
    const struct store *store = draft->workspace->store;
    AUTO_FREE char *entry = store_file_path(store, &draft->id, "");
    if (!entry)
        return fail_memory(error);
    store_touch(store, &draft->id);
    if (draft->names.count == 0 || rename(draft->folder, entry) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return fail_write(draft, error);
    vector_each(name, &draft->names) {
        AUTO_FREE char *from = string_format("%s/%s", draft->folder, name->text);
        AUTO_FREE char *to = store_file_path(store, &draft->id, name->text);
        if (!from || !to || rename(from, to) != 0)
            return fail_write(draft, error);
    }
    return true;
}

static bool sync_path(const char *folder, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    AUTO_CLOSE int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return descriptor >= 0 && fsync(descriptor) == 0;
}

static bool sync_file(void *folder, const char *name)
{
    return sync_path(folder, name);
}

bool draft_commit_durably(struct draft *draft, struct symd_error *error)
{
    const struct store *store = draft->workspace->store;
    /* First, since a file may take the place of one that has been promised to somebody. */
    vector_each(name, &draft->names)
        if (!sync_path(draft->folder, name->text))
            return fail_write(draft, error);
    if (!draft_commit(draft, error))
        return false;
    AUTO_FREE char *entry = store_file_path(store, &draft->id, "");
    return (entry && store_each_file(store, &draft->id, sync_file, entry) && sync_path(entry, "") &&
            sync_path(store->directory, "") && sync_path(store->directory, "..")) ||
           fail_write(draft, error);
}

#include "cache/draft.h"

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

/* By a reflink, or else within the kernel: neither brings a large file into our own memory. */
static bool copy_from(int descriptor, const char *source, size_t size)
{
    AUTO_CLOSE int original = source ? file_open_regular(source, NULL) : -1;
    if (original < 0 || file_stamp_of_descriptor(original).size != size)
        return false;
    if (ioctl(descriptor, FICLONE, original) == 0)
        return true;
    off_t in = 0, out = 0; /* so that a failed copy leaves the descriptor at its start */
    while ((size_t)out < size &&
           copy_file_range(original, &in, descriptor, &out, size - (size_t)out, 0) > 0)
        continue;
    return (size_t)out == size;
}

static bool create(const struct draft *draft, const char *path, struct bytes contents,
                   const char *source)
{
    if (source && is_ours(draft, source) && link(source, path) == 0)
        return true;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    if (copy_from(descriptor, source, contents.size) ||
        file_write_all(descriptor, contents.data, contents.size))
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
    AUTO_FREE char *label = store_path(store, &draft->id, STORE_NAME);
    if (!entry || !label)
        return fail_memory(error);
    utimensat(AT_FDCWD, label, NULL, 0);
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

#include "cache/notes.h"

#include "symd/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool store_mark(const struct store *store, const struct build_id *id, enum store_kind mark,
                bool is_set, struct symd_error *error)
{
    AUTO_FREE char *path = store_path(store, id, mark);
    if (!path)
        return fail_memory(error);
    if (!is_set)
        return unlink(path) == 0 || errno == ENOENT || fail_errno(error, "remove", path);
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_errno(error, "write to the cache", store->directory);
    return mark != STORE_PINNED || store_mark(store, id, STORE_AUTOMATIC, false, error);
}

void store_touch(const struct store *store, const struct build_id *id)
{
    AUTO_FREE char *name = store_path(store, id, STORE_NAME);
    if (name)
        utimensat(AT_FDCWD, name, NULL, 0);
}

void store_read_set(const struct store *store, const struct build_id *id, enum store_kind kind,
                    struct text *set)
{
    AUTO_FREE char *path = store_path(store, id, kind);
    CLEANUP(file_unmap) struct bytes contents = {0};
    if (path && file_map(path, &contents, NULL))
        text_append(set, contents.data, contents.size);
}

const char *set_next(const struct text *set, size_t *position, int *length)
{
    if (*position >= set->length)
        return NULL;
    const char *start = set->data + *position;
    const char *end = memchr(start, '\n', set->length - *position);
    size_t size = end ? (size_t)(end - start) : set->length - *position;
    *position += size + 1;
    *length = (int)min_u64(size, INT32_MAX);
    return start;
}

static bool has_member(const struct text *set, const char *word, size_t size)
{
    size_t position = 0;
    int length;
    for (const char *member; (member = set_next(set, &position, &length));)
        if ((size_t)length == size && memcmp(member, word, size) == 0)
            return true;
    return false;
}

bool set_has(const struct text *set, const char *word)
{
    return has_member(set, word, strlen(word));
}

bool set_merge(struct text *set, const struct text *more)
{
    size_t before = set->length, position = 0;
    int length;
    for (const char *member; (member = set_next(more, &position, &length));) {
        if (length && !has_member(set, member, (size_t)length)) {
            text_append(set, member, (size_t)length);
            text_char(set, '\n');
        }
    }
    set->failed |= more->failed;
    return set->length > before || set->failed;
}

bool check_label(const char *label, struct symd_error *error)
{
    size_t length = 0;
    while ((uint8_t)label[length] >= ' ' && label[length] != 0x7f)
        length++;
    return (length && length <= LONGEST_LABEL && !label[length]) ||
           fail(error, SYMD_ERROR_ARGUMENT,
                "a label takes 1 to %d bytes on one line, such as v1.4.2", LONGEST_LABEL);
}

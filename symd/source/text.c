#include "symd/source/text.h"

#include "symd/base/file.h"

#include <sys/stat.h>

enum {
    LONGEST_LINE = 400
};

void source_texts_free(struct source_texts *texts)
{
    vector_each(file, &texts->files) {
        free(file->path);
        file_unmap(&file->contents);
        vector_free(&file->starts);
    }
    vector_free(&texts->files);
    text_free(&texts->line);
}

static bool split_lines(struct source_file *file)
{
    const char *text = (const char *)file->contents.data;
    size_t size = file->contents.size;
    for (size_t at = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; at < size;) {
        if (!vector_push(&file->starts, at))
            return false;
        const char *end = memchr(text + at, '\n', size - at);
        at = end ? (size_t)(end - text) + 1 : size;
    }
    return vector_push(&file->starts, size);
}

static bool load(const struct source_texts *texts, struct source_file *file)
{
    AUTO_FREE char *found = source_find(texts->places, file->path);
    struct symd_error error;
    struct stat status;
    file->is_found = found && file_map(found, &file->contents, &error);
    file->is_missed = found && !file->is_found;
    if (file->is_missed)
        notify_warning(texts->notifier, "%s", error.message);
    /* A copy elsewhere has the time of its checkout, which says nothing. */
    else if (found && strcmp(found, file->path) == 0 && texts->recorded_at &&
             stat(found, &status) == 0 && status.st_mtime > texts->recorded_at)
        notify_warning(texts->notifier, "%s: changed after the recording; its lines may have moved",
                       found);
    return split_lines(file);
}

const struct source_file *source_open(struct source_texts *texts, const char *path, bool is_needed)
{
    struct source_file *file = NULL;
    vector_each(known, &texts->files)
        if (known->path && strcmp(known->path, path) == 0)
            file = known;
    if (!file && vector_push(&texts->files, {0})) {
        file = vector_last(&texts->files);
        file->path = strdup(path);
        texts->failed |= !file->path || !load(texts, file);
    }
    texts->failed |= !file;
    if (!file || texts->failed)
        return NULL;
    if (is_needed && !file->is_found && !file->is_missed) {
        notify_warning(texts->notifier, "%s: the source was not found; %s", path,
                       source_advice(path));
        file->is_missed = true;
    }
    return file;
}

const char *source_line(struct source_texts *texts, const struct source_file *file, size_t number)
{
    struct text *text = &texts->line;
    text->length = 0;
    if (number && number <= source_line_count(file)) {
        const uint8_t *at = file->contents.data + file->starts.items[number - 1];
        const uint8_t *end = file->contents.data + file->starts.items[number];
        while (end > at && end[-1] <= ' ')
            end--;
        for (; at < end && text->length < LONGEST_LINE; at++) {
            bool is_c1 = at + 1 < end && starts_c1_control(at);
            if (*at == '\t')
                text_format(text, "%*s", (int)(4 - text->length % 4), "");
            else
                text_char(text, (char)(is_c1 || *at < ' ' || *at == 0x7f ? '?' : *at));
            at += is_c1;
        }
        text_string(text, at < end ? "..." : "");
    }
    texts->failed |= !text_terminated(text);
    return text->failed ? "" : text->data;
}

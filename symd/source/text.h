/* The text of source files, each found and read once. It owns the files, and borrows the rest. */
#ifndef SOURCE_TEXT_H
#define SOURCE_TEXT_H

#include "symd/base/cursor.h"
#include "symd/base/notify.h"
#include "symd/base/text.h"
#include "symd/source/find.h"

struct source_file {
    char *path; /* as the debug information has it */
    bool is_found;
    bool is_missed; /* the user has been told that it was not found */
    struct bytes contents;
    VECTOR(size_t) starts; /* of each line, and then the end */
};

/* Set the first three members, and zero the rest. */
struct source_texts {
    const struct source_places *places;
    int64_t recorded_at; /* seconds since 1970, to notice later edits; 0 if unknown */
    const struct notifier *notifier;

    VECTOR(struct source_file) files;
    struct text line;
    bool failed; /* out of memory */
};

/* NULL only if memory ran out; valid until the next call. Warns of its absence if `is_needed`. */
const struct source_file *source_open(struct source_texts *texts, const char *path, bool is_needed);

/* With tabs expanded and nothing that a terminal would act on; valid until the next call. */
const char *source_line(struct source_texts *texts, const struct source_file *file, size_t number);

static inline size_t source_line_count(const struct source_file *file)
{
    return file->starts.count - 1;
}

void source_texts_free(struct source_texts *texts);

#endif

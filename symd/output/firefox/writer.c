/* The Firefox Profiler's encoder as one of the writers. */
#include "symd/output/writer.h"

#include "symd/catalog/profile.h"
#include "symd/output/firefox/encoder.h"
#include "symd/source/text.h"

struct embedder {
    struct source_texts *texts;
    struct text copy; /* with a terminator, which a mapped file lacks */
};

static const char *read_source(void *context, const char *path, enum symd_origin origin)
{
    struct embedder *embedder = context;
    const struct source_file *file = source_open(embedder->texts, path, origin == SYMD_ORIGIN_OWN);
    if (!file || !file->is_found)
        return NULL;
    size_t start = file->starts.items[0];
    embedder->copy.length = 0;
    if (start < file->contents.size)
        text_append(&embedder->copy, file->contents.data + start, file->contents.size - start);
    return text_terminated(&embedder->copy);
}

bool write_firefox(const struct profile *profile, const struct view *view, struct sink *sink)
{
    CLEANUP(public_profile_free) struct symd_profile catalog;
    struct embedder embedder = {.texts = view->sources};
    struct firefox_options options = {
        view->weigh_by_period, {view->sources ? read_source : NULL, &embedder}, view->threads};
    bool had_memory = public_profile_make(&catalog, profile) &&
                      firefox_encode(&catalog, options, sink) && !embedder.copy.failed &&
                      !(view->sources && view->sources->failed);
    text_free(&embedder.copy);
    return had_memory;
}

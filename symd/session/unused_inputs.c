#include "symd/session/unused_inputs.h"

#include "symd/resolve/evidence.h"

/* What is known of one input, which may hold many files and be in several sessions. */
struct fate {
    bool is_used;
    bool was_mapped;
    const char *objection;
};

static void add_file(struct fate *fate, const struct session *session,
                     const struct named_input *file)
{
    const struct profile *profile = &session->profile;
    fate->is_used |= file->is_used;
    fate->objection = fate->objection ?: file->objection;
    vector_each(image, &session->resolver.images.all) {
        const struct build_id *id = &image->identity.build_id;
        bool is_build = id->size && !image->is_ambiguous && is_recorded_build_id(id, &file->id);
        fate->is_used |= is_build && image_is_in_use(image);
        fate->was_mapped |= image->served_by == NO_ID &&
                            (id->size ? is_build : named_input_is_called(file, image->path));
    }
    /* Its list of symbols may have served the kernel's modules alone. */
    vector_each(recording, &profile->recordings)
        fate->is_used |= file->id.size && !file->name &&
                         is_recorded_build_id(&recording->kernel.build_id, &file->id);
}

static const char *reason_of(struct fate fate, const struct named_input *file)
{
    if (fate.objection)
        return fate.objection;
    if (fate.was_mapped)
        return "no sample fell in its code";
    if (file->name)
        return "no sampled module has its build-id or its name";
    return file->id.size ? "no sampled module has a build-id that it holds"
                         : "no sampled process has its number or its addresses";
}

/* Returns the first file of this input in any of the sessions. */
static const struct named_input *find_fate(const struct session *const *sessions, size_t count,
                                           const char *input, struct fate *fate)
{
    const struct named_input *first = NULL;
    for (size_t i = 0; i < count; i++) {
        vector_each(file, &sessions[i]->resolver.named) {
            if (!fate->is_used && strcmp(file->input, input) == 0) {
                first = first ?: file;
                add_file(fate, sessions[i], file);
            }
        }
    }
    return first;
}

void warn_of_unused_inputs(const struct session *const *sessions, size_t count,
                           const struct notifier *notifier)
{
    for (size_t i = 0; i < count; i++) {
        const named_inputs *list = &sessions[i]->resolver.named;
        vector_each(file, list) {
            struct fate fate = {0};
            bool is_next_input = file == list->items || strcmp(file[-1].input, file->input) != 0;
            if (is_next_input && find_fate(sessions, count, file->input, &fate) == file &&
                !fate.is_used)
                notify_warning(notifier, "%s: not used: %s", file->input, reason_of(fate, file));
        }
    }
}

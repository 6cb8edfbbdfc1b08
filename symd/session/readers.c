#include "symd/session/readers.h"

#include "symd/base/clock.h"
#include "symd/base/file.h"
#include "symd/formats/heap/reader.h"
#include "symd/formats/perf/reader.h"
#include "symd/formats/pprof/reader.h"

static const struct input_format *const formats[] = {
    &perf_format, &dump_format, &pprof_format, /* last, as it has no magic number */
};

const struct input_format *format_of(struct bytes start)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->recognizes(start))
            return formats[i];
    return NULL;
}

bool read_profile(struct session *session, const struct input_files *files,
                  struct symd_error *error)
{
    struct profile *profile = &session->profile;
    const struct input_format *format = format_of(input_files_start(files));
    if (!format)
        return fail(error, SYMD_ERROR_FORMAT,
                    "%s: holds a profile of a kind that this symd cannot read; use a newer symd",
                    files->name);
    if (!vector_push(&profile->recordings, {.name = profile_add_string(profile, files->name),
                                            .pack = files->pack,
                                            .first_moment = timeline_length(&session->timeline)}))
        return fail_memory(error);
    struct recording *recording = vector_last(&profile->recordings);
    if (!format->read(&session->load, files, recording, error) ||
        !timeline_check(&session->timeline, error))
        return false;
    recording->written = files->written ?: clock_now(CLOCK_REALTIME);
    const struct observer *observer = &session->options.resolver.observer;
    if (observer->recording)
        observer->recording(observer->context, files, recording);
    return true;
}

void note_kernel_list(struct session *session, const char *path)
{
    if (path && file_stamp_of_path(path).size)
        vector_last(&session->profile.recordings)->kernel.list =
            profile_add_string(&session->profile, path);
}

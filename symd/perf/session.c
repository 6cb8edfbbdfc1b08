#include "symd/perf/session.h"

#include "symd/base/scratch.h"
#include "symd/perf/dumps.h"
#include "symd/perf/pack.h"
#include "symd/unwind/table.h"

#include <stdarg.h>
#include <unistd.h>

bool session_init(struct session *session, const struct session_options *options,
                  struct symd_error *error)
{
    *session = (struct session){.options = *options};
    if (!profile_init(&session->profile) ||
        !vector_push(&session->modules, {.cause = CAUSE_NO_MAPPING}))
        return fail_memory(error);
    if (!options->wants_timeline)
        return true;
    int descriptor = scratch_file_open(error);
    if (descriptor < 0)
        return false;
    session->profile.timeline = fdopen(descriptor, "w+");
    if (!session->profile.timeline)
        close(descriptor);
    return session->profile.timeline || fail_memory(error);
}

void session_free(struct session *session)
{
    perf_forget_dumps(session);
    read_ahead_free(&session->kallsyms);
    vector_each(module, &session->modules) {
        for (size_t i = 0; i < COUNT_OF(module->locations); i++)
            id_map_free(&module->locations[i]);
        symd_module_close(module->file);
        unwind_table_close(module->table);
    }
    if (session->own_vdso)
        close(session->own_vdso - 1);
    vector_each(map, &session->maps) {
        free(map->name);
        text_free(&map->contents);
    }
    vector_free(&session->modules);
    vector_free(&session->recordings);
    vector_free(&session->maps);
    vector_each(pack, &session->packs)
        pack_free(*pack);
    vector_free(&session->packs);
    interner_free(&session->module_keys);
    profile_free(&session->profile);
}

void session_warn(const struct session *session, const char *format, ...)
{
    char message[sizeof(struct symd_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    session->options.warn(&session->options, message);
}

#include "symd/session/session.h"

#include "symd/core/symbolizer.h"
#include "symd/resolve/allocator_frames.h"
#include "symd/resolve/kernel_provider.h"
#include "symd/resolve/link_register.h"
#include "symd/resolve/precise.h"
#include "symd/resolve/repair.h"

bool session_init(struct session *session, const struct session_options *options,
                  struct symd_error *error)
{
    const struct provider providers[] = {
        {&pack_provider_calls, &session->packs},      {&file_provider_calls, &session->files},
        {&kernel_provider_calls, &session->kallsyms}, {&jitdump_provider_calls, &session->jitdumps},
        {&map_provider_calls, &session->maps},
    };
    session->options = *options;
    session->jitdumps.resolver = &session->resolver;
    session->files.kallsyms = &session->kallsyms;
    session->kallsyms.unstored = &session->unstored.kallsyms;
    session->symbolizer = symd_symbolizer_new(&options->resolver.symbolizer->options, error);
    session->options.resolver.symbolizer = session->symbolizer;
    if (!session->symbolizer || !profile_init(&session->profile) ||
        !resolver_init(&session->resolver, &session->profile, &session->options.resolver, providers,
                       COUNT_OF(providers)))
        return fail_memory(error);
    session->profile.timeline = options->wants_timeline ? &session->timeline : NULL;
    session->load = (struct load){
        .profile = &session->profile,
        .images = &session->resolver.images,
        .jitdumps = &session->jitdumps,
        .trusts_paths = options->resolver.trust_paths,
        .filter = &session->options.filter,
        .notifier = options->resolver.notifier,
        .progress = session->resolver.options.progress,
        .threads = session->symbolizer->options.threads,
        .busy_threads = &session->resolver.busy_threads,
        .waits = options->waits,
    };
    return true;
}

static void forget_dumps(struct session *session)
{
    vector_each(dumps, &session->load.dumps)
        dumps_free(dumps);
    vector_free(&session->load.dumps);
}

void session_free(struct session *session)
{
    forget_dumps(session);
    resolver_free(&session->resolver);
    symd_symbolizer_free(session->symbolizer);
    unstored_files_free(&session->unstored);
    timeline_free(&session->timeline);
    profile_free(&session->profile);
}

bool session_end_reading(struct session *session, struct symd_error *error)
{
    unstored_files_offer(&session->unstored, &session->symbolizer->search);
    resolver_prepare(&session->resolver);
    vector_each(dumps, &session->load.dumps)
        if (!dumps_unwind(dumps, &session->resolver, error))
            return false;
    forget_dumps(session);
    return timeline_check(&session->timeline, error);
}

bool session_resolve(struct session *session, struct symd_error *error)
{
    if (!session->options.resolver.no_repair)
        repair_stacks(&session->resolver);
    images_settle(&session->resolver.images);
    if (!resolver_name_new(&session->resolver, error))
        return false;
    drop_spare_link_registers(&session->resolver);
    join_exact_addresses(&session->resolver);
    trim_allocator_frames(&session->profile);
    profile_classify_waits(&session->profile);
    enum wait_mode waits = session->options.waits;
    return (!session->profile.failed || fail_memory(error)) &&
           (waits < WAITS_ALONE ||
            profile_select_waits(&session->profile, waits, session->options.wants_idle, error));
}

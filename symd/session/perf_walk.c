/* symd_perf_walk(): a session's profile, replayed sample by sample for a caller outside. */
#include "symd/core/symbolizer.h"
#include "symd/profile/events.h"
#include "symd/session/coverage.h"
#include "symd/session/inputs.h"

#include <symd/perf.h>

struct walk {
    const struct profile *profile;
    VECTOR(struct symd_stack_frame) frames; /* beside the profile's `chains` */
    VECTOR(const struct symd_stack_frame *) stack;
};

struct stored_sample {
    struct symd_sample sample; /* first, so that a pointer to it finds the rest */
    const struct walk *walk;
};

const struct symd_stack_frame *symd_sample_frame(const struct symd_sample *sample, size_t depth)
{
    const struct walk *walk = ((const struct stored_sample *)sample)->walk;
    return depth < sample->frame_count ? walk->stack.items[depth] : NULL;
}

static const char *known_string(const struct profile *profile, uint32_t id)
{
    return id ? profile_string(profile, id) : NULL;
}

static struct symd_stack_frame describe(const struct profile *profile,
                                        const struct profile_location *location, uint32_t id)
{
    const struct profile_frame *frame = profile_frame(profile, id);
    const struct profile_module *module = &profile->modules.items[location->module];
    return (struct symd_stack_frame){
        .function = frame->flags & FRAME_UNRESOLVED ? NULL : known_string(profile, frame->name),
        .linkage_name = known_string(profile, frame->linkage_name),
        .file = known_string(profile, frame->file),
        .module = location->module ? known_string(profile, module->path) : NULL,
        .build_id = known_string(profile, module->build_id),
        .offset = location->offset,
        .line = frame->line,
        .inlined = frame->flags & FRAME_INLINED,
        .in_kernel = frame->flags & FRAME_KERNEL,
    };
}

static bool describe_frames(struct walk *walk)
{
    const struct profile *profile = walk->profile;
    if (!vector_reserve(&walk->frames, profile->chains.count))
        return false;
    vector_each(location, &profile->locations)
        for (uint32_t i = location->first_frame; i < location->first_frame + location->frame_count;
             i++)
            walk->frames.items[i] = describe(profile, location, profile->chains.items[i]);
    return true;
}

static bool list_stack(struct walk *walk, uint32_t id)
{
    struct id_list stack = profile_stack(walk->profile, id);
    walk->stack.count = 0;
    for (uint32_t i = 0; i < stack.count; i++) {
        const struct profile_location *location = &walk->profile->locations.items[stack.ids[i]];
        for (uint32_t depth = 0; depth < location->frame_count; depth++)
            if (!vector_push(&walk->stack, &walk->frames.items[location->first_frame + depth]))
                return false;
    }
    return true;
}

static void walk_free(struct walk *walk)
{
    vector_free(&walk->frames);
    vector_free(&walk->stack);
}

static bool replay(const struct profile *profile, symd_sample_visitor *visit, void *context,
                   struct symd_error *error)
{
    CLEANUP(walk_free) struct walk walk = {.profile = profile};
    if (!describe_frames(&walk))
        return fail_memory(error);
    struct timeline_walk moments = {.timeline = profile->timeline};
    for (const struct moment *moment; (moment = timeline_next(&moments));) {
        const struct profile_sample *sample = &profile->samples.items[moment->sample];
        if (!profile_is_selected(profile, sample))
            continue;
        if (!list_stack(&walk, sample->stack))
            return fail_memory(error);
        const struct profile_thread *thread = profile_thread(profile, sample->thread);
        struct symd_sample shown = {
            .event = profile_string(profile, profile->events.items[sample->event].name),
            .command = profile_string(profile, thread->name),
            .time = moment->time,
            .period = moment->period,
            .pid = thread->pid,
            .tid = thread->tid,
            .cpu = moment->cpu,
            .frame_count = (uint32_t)walk.stack.count,
        };
        if (!visit(context, &(struct stored_sample){shown, &walk}.sample))
            break;
    }
    return !moments.error ||
           fail(error, SYMD_ERROR_IO, "cannot use a temporary file; free some space in $TMPDIR");
}

bool symd_perf_walk(struct symd_symbolizer *symbolizer, const char *const *inputs, size_t count,
                    const struct symd_perf_options *options, symd_sample_visitor *visit,
                    void *context, struct symd_error *error)
{
    struct symd_error ignored;
    if (!error)
        error = &ignored;
    if (count == 0)
        return fail(error, SYMD_ERROR_ARGUMENT, "no recording was named");
    struct symd_perf_options chosen;
    copy_options(&chosen, sizeof chosen, options);
    struct session_options settings = {
        .resolver = {symbolizer, chosen.names, chosen.trust_paths,
                     .notifier = NOTIFIER_OF(&symbolizer->options)},
        .wants_timeline = true,
    };
    CLEANUP(session_free) struct session session = {0};
    return session_init(&session, &settings, error) &&
           session_read_inputs(&session, inputs, count, error) &&
           profile_select_events(&session.profile, chosen.event, error) &&
           session_resolve(&session, error) &&
           (session_warn_of_causes(&session) || fail_memory(error)) &&
           replay(&session.profile, visit, context, error);
}

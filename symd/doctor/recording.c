#include "symd/doctor/recording.h"

#include "symd/doctor/binary.h"
#include "symd/profile/shares.h"
#include "symd/profile/waits.h"
#include "symd/resolve/allocator_frames.h"
#include "symd/resolve/tables.h"
#include "symd/view/view.h"

#include "symd/base/file.h"
#include <inttypes.h>

/* Every profile has a few stray samples, and a doctor who always finds something goes unheard. */
enum {
    FEWEST_CHAINS = 50,
    MOST_SAMPLED_FUNCTIONS = 200,
};

static const double notable_percent = 1;
static const double notable_system_percent = 5;
static const double notable_broken_percent = 5;
static const double serious_cut_percent = 20;

static bool is_unnamed(const struct profile *profile, uint32_t location)
{
    struct id_list chain = profile_chain(profile, location);
    return chain.count && (profile_frame(profile, chain.ids[0])->flags & FRAME_UNRESOLVED);
}

/* The counts of unnamed frames mean something only once the session is resolved. */
static void weigh_modules(struct examiner *examiner)
{
    const struct profile *profile = &examiner->session->profile;
    AUTO_FREE const struct profile_sample *(*last_seen)[2] =
        allocate_zeroed(profile->modules.count, sizeof *last_seen);
    AUTO_FREE bool *lacks_name = allocate_zeroed(profile->locations.count, sizeof *lacks_name);
    for (uint32_t id = 0; id < profile->locations.count; id++)
        lacks_name[id] = is_unnamed(profile, id);
    free(examiner->weights);
    examiner->weights = allocate_zeroed(profile->modules.count, sizeof *examiner->weights);
    if (!examiner->lacks_build_ids)
        examiner->lacks_build_ids = allocate_zeroed(profile->recordings.count, sizeof(bool));
    examiner->samples = 0;
    vector_each(sample, &profile->samples) {
        if (!profile_is_selected(profile, sample))
            continue;
        examiner->samples += sample->count;
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 0; i < stack.count; i++) {
            uint32_t id = profile->locations.items[stack.ids[i]].module;
            struct module_weight *weight = &examiner->weights[id];
            weight->self += i ? 0 : sample->count;
            weight->total += last_seen[id][0] == sample ? 0 : sample->count;
            last_seen[id][0] = sample;
            if (!lacks_name[stack.ids[i]])
                continue;
            weight->unnamed_self += i ? 0 : sample->count;
            weight->unnamed_total += last_seen[id][1] == sample ? 0 : sample->count;
            last_seen[id][1] = sample;
        }
    }
}

/* Even a plain recording lists no build-id for a file that is only ever a caller. */
static void note_lack_of_build_id(struct examiner *examiner, const struct image *served)
{
    const struct images *images = &examiner->session->resolver.images;
    bool is_notable =
        percent_of(examiner->weights[served->module].self, examiner->samples) >= notable_percent;
    vector_each(image, &images->all) {
        if (image->served_by != served->served_by)
            continue;
        const struct recording *recording = image_recording(images, image);
        examiner->lacks_build_ids[image->identity.recording] |=
            recording->is_pipe || recording->is_compressed || is_notable;
    }
}

/* Fills in what follows from the samples. False if it has too few to matter. */
static bool weigh_binary(struct binary *binary, const struct examiner *examiner,
                         const struct image *image)
{
    /* The C library is at the root of every stack, so only the time spent in it counts. */
    const struct module_weight *weight = &examiner->weights[image->module];
    bool is_system = is_system_path(image->path);
    const struct recording *recording = image_recording(&examiner->session->resolver.images, image);
    binary->has_build_id |= recording->pack != 0; /* which needs none */
    binary->severity =
        is_system && weight->self * 2 < examiner->samples ? SEVERITY_NOTE : SEVERITY_PROBLEM;
    /* Few distributions have them, and what that costs shows in the chains. */
    binary->needs_frame_pointers =
        !is_system && examiner->samples >= FEWEST_CHAINS && recording->has_frame_pointer_chains;
    return is_system ? percent_of(weight->self, examiner->samples) >= notable_system_percent &&
                           examiner->samples >= FEWEST_SAMPLES
                     : percent_of(weight->total, examiner->samples) >= notable_percent;
}

static void on_file(void *context, const struct naming *naming, struct symd_module *module,
                    struct placement placement)
{
    (void)placement;
    struct examiner *examiner = context;
    /* Each stack of a heap starts in the allocator, whose frames are trimmed only later. */
    if (naming->image->identity.kind != IMAGE_FILE || image_is_injected(naming->image) ||
        (image_recording(&naming->resolver->images, naming->image)->is_summed &&
         is_allocator_library(naming->image->path)))
        return;
    if (!examiner->weights)
        weigh_modules(examiner);
    struct binary binary = binary_of_module(naming->image->path, module);
    if (weigh_binary(&binary, examiner, naming->image)) {
        binary.table = table_of_image(naming->resolver, naming->image);
        examine_binary(examiner->findings, &binary, module);
    }
}

static void list_sampled(seen_functions *sampled, struct resolver *resolver,
                         const struct binary *binary, uint32_t module)
{
    const struct profile *profile = resolver->profile;
    CLEANUP(id_map_free) struct id_map seen = {0};
    for (uint32_t id = 1; id < profile->locations.count && sampled->count < MOST_SAMPLED_FUNCTIONS;
         id++) {
        struct id_list chain = profile_chain(profile, id);
        if (profile->locations.items[id].module != module || !chain.count)
            continue;
        const struct profile_frame *outer = profile_frame(profile, chain.ids[chain.count - 1]);
        uint32_t *place = id_map_slot(&seen, (outer->linkage_name ?: outer->name) + UINT64_C(1));
        if (*place != NO_ID || (outer->flags & (FRAME_STANDARD | FRAME_INFERRED)))
            continue;
        *place = (uint32_t)sampled->count;
        uint64_t address;
        const struct address_range *code =
            binary->table && table_at(resolver, profile->locations.items[id], &address)
                ? unwind_table_function(binary->table, address)
                : NULL;
        vector_push(sampled,
                    {outer->flags & FRAME_UNRESOLVED ? "" : profile_string(profile, outer->name),
                     profile_string(profile, outer->linkage_name),
                     profile_string(profile, outer->file),
                     code ? *code : (struct address_range){0}});
    }
}

/* Even after a thorough look, for most of a program may be sound while the code that ran is not. */
static void judge_file(struct examiner *examiner, uint32_t module)
{
    struct resolver *resolver = &examiner->session->resolver;
    struct image *image = image_of_module(&resolver->images, module);
    if (image->identity.kind != IMAGE_FILE || !image->is_named_by_file || image_is_injected(image))
        return;
    struct binary binary = {image->path, image->holdings,
                            .has_build_id = resolver->profile->modules.items[module].build_id};
    if (!image->identity.build_id.size && binary.has_build_id &&
        !(binary.holdings & ELF_HOLDS_GO_TABLES))
        note_lack_of_build_id(examiner, image);
    if (!weigh_binary(&binary, examiner, image))
        return;
    binary.table = binary.needs_frame_pointers ? table_of_image(resolver, image) : NULL;
    AUTO_VECTOR seen_functions sampled = {0};
    list_sampled(&sampled, resolver, &binary, module);
    examine_sampled(examiner->findings, &binary, &sampled);
}

void examiner_start(struct examiner *examiner, struct findings *findings, struct session *session)
{
    *examiner = (struct examiner){
        .observer = {.file = on_file, .context = examiner},
        .findings = findings,
        .session = session,
    };
}

static void judge_length(const struct examiner *examiner, const char *name,
                         const struct recording *recording)
{
    const struct chain_survey *chains = &examiner->chains;
    const double millisecond = 1e6;
    double span = (double)(recording->last_time - recording->first_time) / millisecond;
    if (!recording->samples) {
        findings_add(examiner->findings, SEVERITY_PROBLEM, "no_samples", name,
                     "record for longer; in a virtual machine, add '-e cpu-clock' to 'perf record'",
                     "no samples: the run was too short, or the event never fired");
        return;
    }
    bool is_only_start = examiner->session->profile.recordings.count == 1 &&
                         chains->before_main * 2 > examiner->samples;
    struct finding *finding;
    if (is_only_start)
        finding = findings_add(
            examiner->findings, SEVERITY_PROBLEM, "too_short", name,
            "give it a second or more of work; if the optimizer removed a loop whose result "
            "is unused, print the result or pass it to std::hint::black_box",
            "the run is too short to mean anything: %" PRIu64 " samples in %.1f ms, %" PRIu64
            " of them in the loader and the kernel, starting and ending the program",
            recording->samples, span, chains->before_main);
    else
        finding = findings_add(
            examiner->findings, SEVERITY_PROBLEM, "too_short", name,
            "give it a second or more of work, or sample faster with 'perf record -F 4000'",
            "the run is too short to mean anything: %" PRIu64
            " samples in %.1f ms, where it takes 100 to know a share within 10 points",
            recording->samples, span);
    /* Several short recordings may add up to enough. Waits are measured, not sampled. */
    if (examiner->samples < FEWEST_SAMPLES && !profile_selected_waits(&examiner->session->profile))
        finding_sum_up(finding, HARM_MEANINGLESS, "the run is too short to mean anything; %s",
                       is_only_start ? "if the optimizer removed the work, use its result"
                                     : "record a second or more of work");
}

static void judge_recording(const struct examiner *examiner, size_t index)
{
    struct findings *findings = examiner->findings;
    const struct recording *recording = &examiner->session->profile.recordings.items[index];
    const char *name = profile_string(&examiner->session->profile, recording->name);
    struct finding *finding;
    if (recording->is_incomplete) {
        finding = findings_add(
            findings, SEVERITY_PROBLEM, "incomplete", name,
            "copy it again; or record again, and stop perf with Ctrl-C rather than SIGKILL",
            "the recording is truncated, unfinished or damaged, so samples and build-ids "
            "may be missing");
        finding_sum_up(finding, HARM_SAMPLES, "%s is cut short or damaged; copy or record it again",
                       path_base_name(name));
    }
    if (recording->is_summed) /* the rest is advice on perf */
        return;
    if (recording->samples < FEWEST_SAMPLES)
        judge_length(examiner, name, recording);
    double lost = percent_of(recording->lost_samples,
                             add_saturating(recording->lost_samples, recording->samples));
    if (recording->lost_samples) {
        finding = findings_add(
            findings, lost >= notable_percent ? SEVERITY_PROBLEM : SEVERITY_NOTE, "lost_samples",
            name,
            "give perf a larger buffer with 'perf record -m 16M', or sample less often with "
            "'-F 999'",
            "perf lost %" PRIu64 " samples (%.1f%%), so the busiest moments count too little",
            recording->lost_samples, lost);
        finding_sum_up(finding, HARM_SAMPLES,
                       "perf lost %.0f%% of the samples; record with '-m 16M'", lost);
    }
    if (examiner->lacks_build_ids[index] && !recording->pack && !recording->has_ids_in_mappings) {
        finding = findings_add(
            findings, SEVERITY_PROBLEM, "recording_without_build_ids", name,
            "record with 'perf record --buildid-mmap'; to keep this one, run 'symd pack' "
            "on the machine that made it, before you rebuild",
            "this %srecording has no build-ids, so its names are lost after a rebuild or on "
            "another machine",
            recording->is_compressed ? "compressed "
            : recording->is_pipe     ? "piped "
                                     : "");
        finding_sum_up(finding, HARM_LATER,
                       "the recording has no build-ids, so a rebuild loses these names; run 'symd "
                       "pack' first");
    }
    if (recording->samples && !recording->has_call_chains) {
        finding = findings_add(
            findings, SEVERITY_PROBLEM, "no_call_chains", name, "record with 'perf record -g'",
            "it has no call chains, so there will be no callers, and no total times");
        finding_sum_up(finding, HARM_DETAIL,
                       "there are no call chains, so totals lack callees; record with -g");
    }
}

static void judge_cause(struct examiner *examiner, uint32_t id)
{
    const struct image *image = image_of_module(&examiner->session->resolver.images, id);
    const struct module_weight *weight = &examiner->weights[id];
    const char *path = image->path;
    enum cause cause = image->cause;
    if (cause == CAUSE_NO_ID_MISSING || cause == CAUSE_NO_ID_CHANGED ||
        cause == CAUSE_NO_ID_OTHER_MACHINE || cause == CAUSE_KERNEL_NO_ID)
        note_lack_of_build_id(examiner, image);

    bool is_library = image->identity.kind <= IMAGE_VDSO && is_system_path(path);
    bool is_minor = cause == CAUSE_NO_SYMBOL || cause == CAUSE_VDSO_STRIPPED ||
                    (cause == CAUSE_STRIPPED && is_library);
    double share = percent_of(weight->unnamed_total, examiner->samples);
    bool is_notable = share >= notable_percent || (share > 0 && cause == CAUSE_KERNEL_HIDDEN);
    if (is_minor || is_library)
        is_notable = examiner->samples >= FEWEST_SAMPLES &&
                     percent_of(weight->unnamed_self, examiner->samples) >= notable_system_percent;
    /* The chains of a program that is starting or ending break whatever its flags. */
    if (!cause || !is_notable || (cause == CAUSE_NO_MAPPING && examiner->samples < FEWEST_SAMPLES))
        return;
    struct finding *finding = findings_add(
        examiner->findings, is_minor ? SEVERITY_NOTE : SEVERITY_PROBLEM, cause_text(cause)->code,
        path, cause_text(cause)->fix, "%s, so %.1f%% of samples have frames without names",
        cause_text(cause)->cause, share);
    finding_sum_up(finding, share >= notable_system_percent ? HARM_NAMES : HARM_DETAIL,
                   "%.1f%% of samples have unnamed frames in %s; 'symd doctor' has the fix", share,
                   path_base_name(path));
}

#define DUMP_STACKS "record with 'perf record --call-graph dwarf'"

static void judge_chains(const struct examiner *examiner)
{
    const struct chain_survey *chains = &examiner->chains;
    const struct profile *profile = &examiner->session->profile;
    bool has_frame_pointers = false;
    vector_each(recording, &profile->recordings) {
        if (!recording->has_call_chains || recording->is_summed)
            return;
        has_frame_pointers |= recording->has_frame_pointer_chains;
    }
    double share = percent_of(chains->broken, chains->judged);
    if (share < notable_broken_percent || chains->judged < FEWEST_CHAINS)
        return;
    const struct profile_frame *worst = profile_frame(profile, chains->worst_frame);
    const char *path = profile_module_path(profile, worst->module);
    const char *fix = "build with frame pointers ('-C force-frame-pointers=yes', "
                      "-fno-omit-frame-pointer); for code that you do not build, " DUMP_STACKS;
    const char *brief = "record with '--call-graph dwarf'";
    if (!has_frame_pointers) {
        fix = "copy more of each stack with 'perf record --call-graph dwarf,65528', or build with "
              "frame pointers and record with -g";
        brief = "try '--call-graph dwarf,65528'";
    } else if (chains->at_limit * 2 > chains->broken) {
        fix = "allow deeper chains with 'sysctl kernel.perf_event_max_stack=1024'";
        brief = "raise kernel.perf_event_max_stack";
    } else if (is_system_path(path)) {
        fix = DUMP_STACKS ", which needs no frame pointers in that library";
    }
    /* A dump that is too short loses only the outermost callers. */
    bool is_serious = has_frame_pointers || share >= serious_cut_percent;
    struct finding *finding = findings_add(
        examiner->findings, is_serious ? SEVERITY_PROBLEM : SEVERITY_NOTE, "broken_chains",
        profile_string(profile, profile->recordings.items[0].name), fix,
        "%.1f%% of call chains are broken before they reach main or the start of a thread, most "
        "often in %.100s, at %.100s, so callers get too little total time",
        share, path_base_name(path), profile_string(profile, worst->name));
    finding_sum_up(finding, HARM_CALLERS,
                   "%.0f%% of call chains break%s in %s, so totals are low; %s", share,
                   chains->in_worst_module * 10 < chains->broken * 9 ? ", most" : "",
                   path_base_name(path), brief);
}

void examiner_survey(struct examiner *examiner)
{
    examiner->chains = survey_chains(&examiner->session->profile);
    weigh_modules(examiner);
}

void examiner_finish(struct examiner *examiner)
{
    for (uint32_t id = 1; id < examiner->session->profile.modules.count; id++)
        judge_file(examiner, id);
    for (uint32_t id = 1; id < examiner->session->profile.modules.count; id++)
        judge_cause(examiner, id);
    for (size_t i = 0; i < examiner->session->profile.recordings.count; i++)
        judge_recording(examiner, i);
    judge_chains(examiner);
}

void examiner_free(struct examiner *examiner)
{
    free(examiner->lacks_build_ids);
    free(examiner->weights);
}

#include "symd/resolve/jitdump_provider.h"

#include "symd/base/clock.h"
#include "symd/base/file.h"
#include "symd/base/sort.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"

#include <fnmatch.h>

bool is_jitdump_name(const char *path)
{
    const char *name = path_base_name(path);
    return starts_with(name, "jit-") && fnmatch("jit-[0-9]*.dump*", name, 0) == 0;
}

bool jitdumps_add(struct jitdumps *jitdumps, const char *name, struct text *contents,
                  uint32_t named, uint32_t pack)
{
    if (contents->failed ||
        !vector_push(&jitdumps->dumps, {.dump.contents = *contents, .named = named, .pack = pack}))
        return false;
    *contents = (struct text){0};
    struct known_dump *known = vector_last(&jitdumps->dumps);
    known->name = strdup(name);
    return known->name && jitdump_parse(&known->dump);
}

static const struct recording *recording_of(const struct jitdumps *jitdumps,
                                            const struct dump_claim *claim)
{
    return &jitdumps->resolver->profile->recordings.items[claim->recording];
}

static bool shares_clock(const struct dump_claim *claim, const struct jitdump *dump)
{
    return claim->has_monotonic_clock && !dump->has_own_clock;
}

/* In containers every run has the same pid. The end of the recording is 0 while it is read. */
static bool is_of_other_run(const struct jitdumps *jitdumps, const struct dump_claim *claim,
                            const struct jitdump *dump)
{
    uint64_t end = recording_of(jitdumps, claim)->last_time;
    return shares_clock(claim, dump) && dump->loads.count &&
           (add_saturating(vector_last(&dump->loads)->time, SECOND) < claim->time ||
            (end && dump->loads.items[0].time > end));
}

static void object_to_run(struct jitdumps *jitdumps, const struct known_dump *known)
{
    named_inputs_object(&jitdumps->resolver->named, known->named,
                        "its times are those of another run than the recorded one");
}

static uint64_t time_apart(const struct dump_claim *claim, const struct jitdump *dump)
{
    uint64_t first = dump->loads.count ? dump->loads.items[0].time : 0;
    return max_u64(first, claim->time) - min_u64(first, claim->time);
}

/* A file may have been renamed, but its header still has the pid that was in its name. */
static bool is_called_for(const struct known_dump *known, const struct dump_claim *claim,
                          const char *name)
{
    long pid = *name ? strtol(name + strlen("jit-"), NULL, 10) : claim->pid;
    return strcmp(known->name, name) == 0 ||
           (known->dump.pid == pid && (!*name || !is_jitdump_name(known->name)));
}

static uint32_t find_given(struct jitdumps *jitdumps, const struct dump_claim *claim)
{
    const char *name = path_base_name(profile_string(jitdumps->resolver->profile, claim->path));
    const struct known_dump *best = NULL;
    vector_each(known, &jitdumps->dumps) {
        if (known->source || (known->pack && known->pack != recording_of(jitdumps, claim)->pack) ||
            !is_called_for(known, claim, name))
            continue;
        if (is_of_other_run(jitdumps, claim, &known->dump))
            object_to_run(jitdumps, known);
        else if (!best || time_apart(claim, &known->dump) < time_apart(claim, &best->dump))
            best = known;
    }
    return best ? (uint32_t)(best - jitdumps->dumps.items) : NO_ID;
}

static uint32_t load_found(struct jitdumps *jitdumps, const struct dump_claim *claim,
                           const char *path)
{
    struct resolver *resolver = jitdumps->resolver;
    AUTO_TEXT struct text contents = {0};
    if (!path || !load_symbol_text(resolver, &contents, path))
        return NO_ID;
    if (!jitdumps_add(jitdumps, path_base_name(path), &contents, NO_ID, 0) ||
        !(vector_last(&jitdumps->dumps)->source = strdup(path))) {
        resolver->profile->failed = true;
        return NO_ID;
    }
    return is_of_other_run(jitdumps, claim, &vector_last(&jitdumps->dumps)->dump)
               ? NO_ID
               : (uint32_t)jitdumps->dumps.count - 1;
}

/* Under its process's own root, where it was written, or where the recording has been moved. */
static uint32_t find_on_disk(struct jitdumps *jitdumps, const struct dump_claim *claim)
{
    const struct profile *profile = jitdumps->resolver->profile;
    const char *path = profile_string(profile, claim->path);
    const char *recording = profile_string(profile, recording_of(jitdumps, claim)->name);
    AUTO_FREE char *own = string_format("/proc/%d/root%s", claim->pid, path);
    AUTO_FREE char *written = string_format("%s%s", trusted_root(jitdumps->resolver), path);
    AUTO_FREE char *beside = string_format("%.*s%s", (int)(path_base_name(recording) - recording),
                                           recording, path_base_name(path));
    /* The path through the process ends with it, and the dump may have to be read again. */
    bool is_own = own && written && claim->inode && file_stamp_of_path(own).inode == claim->inode &&
                  file_stamp_of_path(written).inode != claim->inode;
    uint32_t dump = load_found(jitdumps, claim, is_own ? own : written);
    return dump != NO_ID ? dump : load_found(jitdumps, claim, beside);
}

uint32_t jitdumps_claim(struct jitdumps *jitdumps, struct dump_claim claim)
{
    claim.image = NO_ID;
    claim.dump = find_given(jitdumps, &claim);
    if (claim.dump == NO_ID && claim.path && !recording_of(jitdumps, &claim)->pack)
        claim.dump = find_on_disk(jitdumps, &claim);
    if (claim.dump == NO_ID && !claim.path)
        return NO_ID;
    if (vector_push(&jitdumps->claims, claim))
        return (uint32_t)jitdumps->claims.count - 1;
    jitdumps->resolver->profile->failed = true;
    return NO_ID;
}

static struct dump_claim *claim_of(struct jitdumps *jitdumps, const struct image *image)
{
    struct dump_claim *found = NULL;
    vector_each(claim, &jitdumps->claims) {
        if (claim->image == image->served_by)
            return claim;
        if (claim->recording == image->identity.recording && claim->pid == image->pid)
            found = claim;
    }
    return found;
}

/* With no clock in common, only the file itself can tell whose a dump is. */
static bool is_vouched_for(const struct jitdumps *jitdumps, const struct dump_claim *claim,
                           const struct known_dump *known)
{
    return !known->source || shares_clock(claim, &known->dump) ||
           jitdumps->resolver->options.trust_paths ||
           ((!claim->inode || file_stamp_of_path(known->source).inode == claim->inode) &&
            !judge_jit_file(recording_of(jitdumps, claim), known->source, claim->time));
}

/* Only now are all inputs read, and has the runtime of a piped recording written everything. */
static void settle_claim(struct jitdumps *jitdumps, struct dump_claim *claim)
{
    struct resolver *resolver = jitdumps->resolver;
    if (claim->dump == NO_ID && (claim->dump = find_given(jitdumps, claim)) == NO_ID)
        return;
    struct known_dump *known = &jitdumps->dumps.items[claim->dump];
    if (claim->image == NO_ID && known->source &&
        file_stamp_of_path(known->source).size > known->dump.contents.length) {
        known->dump.contents.length = 0;
        load_symbol_text(resolver, &known->dump.contents, known->source);
        resolver->profile->failed |= !jitdump_parse(&known->dump);
    }
    if (is_of_other_run(jitdumps, claim, &known->dump) || !is_vouched_for(jitdumps, claim, known)) {
        object_to_run(jitdumps, known);
        claim->dump = NO_ID;
        return;
    }
    named_inputs_use(&resolver->named, known->named);
    const struct observer *observer = &resolver->options.observer;
    if (observer->jitdump)
        observer->jitdump(observer->context, known->name, &known->dump.contents);
}

static void prepare(void *state, struct resolver *resolver)
{
    struct jitdumps *jitdumps = state;
    vector_each(image, &resolver->images.all)
        if (jitdumps->dumps.count && image->identity.kind == IMAGE_JIT &&
            image->served_by != NO_ID && !claim_of(jitdumps, image))
            jitdumps_claim(jitdumps, (struct dump_claim){.recording = image->identity.recording,
                                                         .pid = image->pid});
    vector_each(claim, &jitdumps->claims)
        settle_claim(jitdumps, claim);
}

static void name_at(struct naming *naming, uint32_t id, const struct jitdump *dump, uint64_t offset,
                    bool wants_line)
{
    const struct jit_function *function = jitdump_function_at(dump, offset);
    if (!function || !*function->name)
        return;
    uint64_t distance = offset - function->offset;
    struct jit_line line =
        wants_line ? jitdump_line(dump, function, distance) : (struct jit_line){0};
    bool is_return_address = naming->resolver->profile->locations.items[id].is_return_address;
    name_location(naming, id, function->name, distance + is_return_address, line.file, line.line);
}

/* What an address has held over the whole run. */
struct tenancy {
    const struct jit_function *function;
    uint64_t offset;
    bool has_several_bodies;
    bool has_several_names;
};

static void name_without_times(struct naming *naming, struct dump_claim *claim,
                               const struct jitdump *dump)
{
    struct profile *profile = naming->resolver->profile;
    AUTO_VECTOR keyed_list places = {0};
    vector_each(id, &naming->unnamed)
        profile->failed |= !vector_push(&places, {offset_to_name(naming, *id), *id});
    AUTO_FREE struct tenancy *all = allocate_zeroed(places.count, sizeof *all);
    profile->failed |= !all || !keyed_sort(&places);
    if (profile->failed)
        return;
    vector_each(load, &dump->loads) {
        const struct jit_function *function = &dump->functions.items[load->function];
        for (size_t i =
                 count_up_to(places.items, places.count, sizeof *places.items, load->address - 1);
             i < places.count && places.items[i].key - load->address < function->size; i++) {
            all[i].has_several_bodies = all[i].function != NULL;
            all[i].has_several_names |=
                all[i].function && strcmp(all[i].function->name, function->name) != 0;
            all[i].function = function;
            all[i].offset = function->offset + places.items[i].key - load->address;
        }
    }
    for (size_t i = 0; i < places.count; i++) {
        claim->has_reused_addresses |= all[i].has_several_names;
        if (all[i].function && !all[i].has_several_names)
            name_at(naming, (uint32_t)places.items[i].value, dump, all[i].offset,
                    !all[i].has_several_bodies);
    }
}

static bool name(void *state, struct naming *naming)
{
    struct jitdumps *jitdumps = state;
    const struct image *image = naming->image;
    struct dump_claim *claim = image->identity.kind == IMAGE_JIT ? claim_of(jitdumps, image) : NULL;
    if (!claim || claim->dump == NO_ID)
        return false;
    const struct jitdump *dump = &jitdumps->dumps.items[claim->dump].dump;
    if (claim->image == NO_ID)
        name_without_times(naming, claim, dump);
    else if (claim->image == image->served_by)
        vector_each(id, &naming->unnamed)
            name_at(naming, *id, dump, offset_to_name(naming, *id), true);
    forget_named(naming);
    if (!naming->unnamed.count)
        return true;
    /* A perf map has only the last name of each address, and knows nothing of the dump's image. */
    naming->image->cause = claim->has_reused_addresses ? CAUSE_JIT_REUSED : CAUSE_JIT_NOT_IN_MAP;
    return claim->has_reused_addresses || claim->image == image->served_by;
}

static void explain(void *state, struct resolver *resolver, struct image *image)
{
    (void)resolver;
    const struct dump_claim *claim =
        image->cause == CAUSE_JIT_NO_MAP ? claim_of(state, image) : NULL;
    if (claim)
        image->cause = claim->dump == NO_ID ? CAUSE_JIT_NO_DUMP : CAUSE_JIT_NOT_IN_MAP;
}

static void free_state(void *state)
{
    struct jitdumps *jitdumps = state;
    vector_each(known, &jitdumps->dumps) {
        jitdump_free(&known->dump);
        free(known->name);
        free(known->source);
    }
    vector_free(&jitdumps->dumps);
    vector_free(&jitdumps->claims);
}

const struct provider_calls jitdump_provider_calls = {
    .prepare = prepare, .name = name, .explain = explain, .free = free_state};

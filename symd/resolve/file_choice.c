#include "symd/resolve/file_choice.h"

#include "symd/core/cleanup.h"
#include "symd/core/provenance.h"
#include "symd/resolve/call_site_evidence.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/file_fit.h"
#include "symd/resolve/named_programs.h"
#include "symd/resolve/opening.h"

#include <inttypes.h>

static const struct recording *recording_of(const struct resolver *resolver,
                                            const struct image *image)
{
    return image_recording(&resolver->images, image);
}

void unite_files(struct resolver *resolver)
{
    struct images *images = &resolver->images;
    CLEANUP(id_map_free) struct id_map first_by_path = {0};
    for (uint32_t id = 1; id < images->all.count && resolver->profile->recordings.count > 1; id++) {
        const struct image *image = &images->all.items[id];
        const struct recording *recording = recording_of(resolver, image);
        if (image->identity.kind != IMAGE_FILE || image->identity.build_id.size ||
            image->is_ambiguous || recording->pack ||
            (!resolver->options.trust_paths && judge_file(recording, image, image->path, NULL)))
            continue;
        uint32_t *first = id_map_slot(&first_by_path, image->identity.path + 1ULL);
        resolver->profile->failed |= !first;
        if (first && *first == NO_ID)
            *first = id;
        else if (first)
            images_unite(images, *first, id);
    }
}

/* If only its ctime speaks against a file, a new link may be all that has happened to it. */
static bool was_only_linked(struct resolver *resolver, const struct image *image,
                            struct symd_module *file)
{
    const struct symd_module_info *info = symd_module_info(file);
    enum link_evidence link = judge_links(info->name, image->path, info->build_id);
    struct file_fit fit = fit_file(resolver, image, file);
    return !fit_has_wrong_calls(fit) && fit.shape <= SHAPE_INSIDE &&
           (link == LINK_BY_PERF || (link == LINK_BY_OTHERS && fit.calls && !fit.misses));
}

static struct symd_module *open_if_unchanged(struct resolver *resolver, const struct image *image,
                                             const char *path, enum cause *cause)
{
    bool is_touched = false;
    *cause = judge_file(recording_of(resolver, image), image, path, &is_touched);
    struct symd_module *file = *cause && !is_touched ? NULL : open_path(resolver, "", path, NULL);
    if (file && *cause && !was_only_linked(resolver, image, file)) {
        symd_module_close(file);
        return NULL;
    }
    *cause = file ? CAUSE_NONE : *cause ?: CAUSE_UNREADABLE;
    return file;
}

/* The kernel still leads to the file of a process that runs, even to one that was deleted. */
static struct symd_module *open_through_process(struct resolver *resolver, struct image *image)
{
    const struct recording *recording = recording_of(resolver, image);
    if (image->last_mapping == NO_ID || recording->is_summed || !may_be_of_this_host(recording))
        return NULL;
    const struct profile_mapping *last = &resolver->profile->mappings.items[image->last_mapping];
    AUTO_FREE char *first_root = string_format("/proc/%d/root%s", image->pid, image->path);
    AUTO_FREE char *last_root = string_format("/proc/%d/root%s", last->pid, image->path);
    AUTO_FREE char *program = string_format("/proc/%d/exe", last->pid);
    AUTO_FREE char *mapped =
        string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, last->pid, last->start, last->end);
    const char *const paths[] = {first_root, last_root, program, mapped};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct symd_module *file = NULL;
        if (paths[i] && !image->is_ambiguous && has_build_id(paths[i], &image->identity.build_id))
            file = open_path(resolver, "", paths[i], NULL);
        else if (paths[i] && image->identity.inode)
            file = open_if_unchanged(resolver, image, paths[i], &(enum cause){0});
        if (file)
            return file;
    }
    return NULL;
}

/* Of two files with the same code, the one with more names. Closes the other. */
static struct symd_module *prefer_richer(struct resolver *resolver, struct image *image,
                                         struct symd_module *proven)
{
    AUTO_MODULE struct symd_module *named =
        module_holdings(proven) & ELF_HOLDS_DWARF ? NULL : open_named_program(resolver, image);
    const char *id = symd_module_info(proven)->build_id;
    if (!named || module_holdings(named) <= module_holdings(proven) ||
        (id && symd_module_info(named)->build_id)) {
        image->named = NULL;
        return proven;
    }
    symd_module_close(proven);
    struct symd_module *richer = named;
    named = NULL;
    return richer;
}

static struct symd_module *open_unidentified(struct resolver *resolver, struct image *image)
{
    if (resolver->options.trust_paths)
        return open_named_program(resolver, image) ?: open_at_path(resolver, image);
    if (recording_of(resolver, image)->is_summed)
        return open_named_program(resolver, image)
                   ?: open_by_call_sites(&resolver->images, image, resolver->options.symbolizer,
                                         &resolver->options.notifier);
    struct symd_module *file = open_if_unchanged(resolver, image, image->path, &image->cause)
                                   ?: open_through_process(resolver, image);
    if (file)
        return prefer_richer(resolver, image, file);
    if (image->is_ambiguous)
        image->cause = CAUSE_AMBIGUOUS;
    else if (image->cause == CAUSE_NO_ID_MISSING && is_memory_file(image->path))
        image->cause = CAUSE_MEMORY_FILE;
    return open_named_program(resolver, image);
}

/*
 * perf reads the build-ids that it lists by path, when it stops. By then the path may lead to a new
 * build, or to the host's file in place of a container's.
 */
static bool has_id_of_other_file(struct resolver *resolver, const struct image *image,
                                 struct symd_module *file)
{
    const struct recording *recording = recording_of(resolver, image);
    if (!image->identity.inode || resolver->options.trust_paths || recording->is_summed ||
        is_mapped_file(recording, image, image->path))
        return false;
    if (was_bystander(recording, image, image->path) &&
        has_build_id(image->path, &image->identity.build_id))
        return true;
    struct file_fit fit = fit_file(resolver, image, file);
    return fit.shape == SHAPE_EXACT ? fit.misses > max_u64(fit.calls, 1) : fit_has_wrong_calls(fit);
}

static struct symd_module *open_identified(struct resolver *resolver, struct image *image)
{
    const char *twin = named_twin_of(resolver, image);
    struct symd_module *file =
        open_build(resolver, image, (const char *[]){twin ?: image->path, NULL});
    if (!file)
        return open_through_process(resolver, image) ?: open_named_program(resolver, image);
    if (!has_id_of_other_file(resolver, image, file))
        return file;
    symd_module_close(file);
    image->is_ambiguous = true;
    return NULL;
}

struct symd_module *open_file_that_ran(struct resolver *resolver, struct image *image)
{
    bool has_id = image->identity.build_id.size;
    struct symd_module *file =
        has_id && !image->is_ambiguous ? open_identified(resolver, image) : NULL;
    return file || (has_id && !image->is_ambiguous) ? file : open_unidentified(resolver, image);
}

#include "symd/resolve/call_site_evidence.h"

#include "symd/base/clock.h"
#include "symd/core/symbolizer.h"
#include "symd/slide/search.h"

#include <sys/stat.h>

struct inquiry {
    const struct images *images;
    const struct notifier *notifier;
    struct image *image;
    VECTOR(struct stack_frame) frames;
    struct builds *builds;
    struct build *at_path;
    struct file_stamp stamp; /* of the file there */
};

static void inquiry_free(struct inquiry *inquiry)
{
    vector_free(&inquiry->frames);
}

static bool list_frames(struct inquiry *inquiry)
{
    vector_each(location, &inquiry->images->profile->locations)
        if (location->module == inquiry->image->module && !location->frame_count &&
            !vector_push(
                &inquiry->frames,
                {location->offset, .role = location->is_return_address ? ROLE_RETURN : ROLE_EXACT}))
            return false;
    return true;
}

static bool is_older_than_profile(const struct inquiry *inquiry)
{
    const uint64_t rounding = 2 * SECOND; /* of an archive's times */
    int64_t written = image_recording(inquiry->images, inquiry->image)->written;
    return inquiry->stamp.modified <= (uint64_t)written + (written % SECOND ? 0 : rounding);
}

/*
 * Inodes are reused and a copied profile gets a new date, so the code must agree too. Where a
 * signal stopped the threads, a few frames may follow no call.
 */
static bool is_still_in_place(struct inquiry *inquiry)
{
    const struct identity *identity = &inquiry->image->identity;
    if (!inquiry->at_path || !identity->inode || identity->inode != inquiry->stamp.inode ||
        !is_older_than_profile(inquiry))
        return false;
    size_t misses = 0, stopped = 0;
    vector_each(frame, &inquiry->frames) {
        uint64_t address;
        const struct code *code = &inquiry->at_path->code;
        if (!build_address_of_offset(inquiry->at_path, frame->address, &address))
            return false;
        stopped += frame->role == ROLE_EXACT;
        misses += code->file && frame->role == ROLE_RETURN && !code_follows_call(code, address) &&
                  !code_returns_from_signal(code, address);
    }
    return misses <= (stopped ? (inquiry->frames.count - stopped) / 16 : 0);
}

static void gather_builds(struct inquiry *inquiry)
{
    const char *path = inquiry->image->path;
    const char *sysroot = inquiry->builds->symbolizer->options.sysroot;
    AUTO_FREE char *copied = sysroot ? string_format("%s%s", sysroot, path) : NULL;
    if (copied)
        builds_find_path(inquiry->builds, copied);
    inquiry->at_path = builds_find_path(inquiry->builds, path);
    inquiry->stamp = file_stamp_of_path(path);
}

static struct build *search(struct inquiry *inquiry)
{
    struct image *image = inquiry->image;
    struct slide_query query = {
        .stack = {inquiry->frames.items, inquiry->frames.count, .is_one_module = true},
        .addressing = image->identity.has_elf_addresses ? ADDRESSING_ELF : ADDRESSING_FILE_OFFSET,
        .module = image->path,
        .tries_cache = true,
    };
    struct slide_finding finding;
    struct symd_error error;
    if (!builds_list_cache(inquiry->builds, &error))
        notify_warning(inquiry->notifier, "%s", error.message);
    inquiry->images->profile->failed |= !slide_search(inquiry->builds, &query, &finding, &error);
    image->cause = finding.verdict == VERDICT_AMBIGUOUS ? CAUSE_SEVERAL_BUILDS_FIT
                   : finding.verdict == VERDICT_TOO_FEW ? CAUSE_TOO_FEW_CALLS
                                                        : CAUSE_NO_BUILD_FITS;
    if (finding.verdict == VERDICT_AMBIGUOUS)
        notify_warning(inquiry->notifier, "%s: both %s and %s fit, and give different names",
                       image->path, build_label(finding.best.build).text,
                       build_label(finding.rival.build).text);
    if (finding.verdict != VERDICT_FOUND)
        return NULL;
    struct build *build = finding.best.build;
    bool is_expected = build->origin == BUILD_CHOSEN ||
                       (build == inquiry->at_path && is_older_than_profile(inquiry));
    if (!is_expected)
        notify_warning(inquiry->notifier,
                       "%s: taken to be %s, in which all %u return addresses follow calls",
                       image->path, build_label(build).text, finding.best.fit.calls);
    return build;
}

struct build *find_by_call_sites(const struct images *images, struct image *image,
                                 struct builds *builds, const struct notifier *notifier)
{
    CLEANUP(inquiry_free) struct inquiry inquiry = {images, notifier, image, .builds = builds};
    if (!list_frames(&inquiry)) {
        images->profile->failed = true;
        return NULL;
    }
    gather_builds(&inquiry);
    return is_still_in_place(&inquiry) ? inquiry.at_path : search(&inquiry);
}

struct symd_module *open_by_call_sites(const struct images *images, struct image *image,
                                       struct symd_symbolizer *symbolizer,
                                       const struct notifier *notifier)
{
    CLEANUP(builds_free) struct builds builds = {.symbolizer = symbolizer};
    struct build *build = find_by_call_sites(images, image, &builds, notifier);
    if (!build)
        return NULL;
    struct symd_module *module = build_module(build);
    build->module = NULL;
    image->cause = module ? CAUSE_NONE : CAUSE_UNREADABLE;
    return module;
}

#include "symd/resolve/file_provider.h"

#include "symd/base/file.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"
#include "symd/resolve/tables.h"

#include "symd/resolve/call_site_evidence.h"
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* Whether the file at its path is the one that ran, where no build-id can tell. */
static enum cause judge_path(const struct resolver *resolver, const struct image *image)
{
    return resolver->options.trust_paths
               ? CAUSE_NONE
               : judge_file(image_recording(&resolver->images, image), image);
}

/* Recordings without build-ids that each vouch for the file at one path have run the same code. */
static void unite_files(void *state, struct resolver *resolver)
{
    (void)state;
    struct images *images = &resolver->images;
    CLEANUP(id_map_free) struct id_map first_by_path = {0};
    for (uint32_t id = 1; id < images->all.count && resolver->profile->recordings.count > 1; id++) {
        const struct image *image = &images->all.items[id];
        if (image->identity.kind != IMAGE_FILE || image->identity.build_id.size ||
            image->is_ambiguous || image_recording(images, image)->pack ||
            judge_path(resolver, image))
            continue;
        uint32_t *first = id_map_slot(&first_by_path, image->identity.path + 1ULL);
        resolver->profile->failed |= !first;
        if (first && *first == NO_ID)
            *first = id;
        else if (first)
            images_unite(images, *first, id);
    }
}

static struct symd_module *open_unidentified(struct resolver *resolver, struct image *image)
{
    if (image_recording(&resolver->images, image)->is_summed && !resolver->options.trust_paths)
        return open_by_call_sites(&resolver->images, image, resolver->options.symbolizer,
                                  &resolver->options.notifier);
    image->cause = judge_path(resolver, image);
    struct symd_module *file = image->cause ? NULL : open_at_path(resolver, image);
    if (!file && image->is_ambiguous)
        image->cause = CAUSE_AMBIGUOUS;
    return file;
}

static struct symd_module *open_file(struct resolver *resolver, struct image *image)
{
    struct symd_module *file =
        image->identity.build_id.size && !image->is_ambiguous
            ? open_build(resolver, image, (const char *[]){image->path, NULL})
            : open_unidentified(resolver, image);
    bool is_at_path = file && strcmp(symd_module_info(file)->name, image->path) == 0;
    if (!is_at_path || resolver->options.trust_paths ||
        !was_replaced_while_recording(image_recording(&resolver->images, image), image))
        return file;
    image->cause = CAUSE_AMBIGUOUS;
    symd_module_close(file);
    return NULL;
}

/* A file with the vdso that the running kernel gave this process; -1 if there is none. */
static int copy_own_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number */
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    int descriptor = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (descriptor >= 0)
        file_write_all(descriptor, image,
                       image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
    return descriptor;
}

static struct symd_module *open_vdso(struct file_provider *provider, struct resolver *resolver,
                                     struct image *image)
{
    if (!provider->own_vdso)
        provider->own_vdso = copy_own_vdso() + 1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", provider->own_vdso - 1);
    struct symd_module *file = NULL;
    struct symd_error error;
    image->cause = CAUSE_KERNEL_NO_ID;
    if (image->identity.build_id.size)
        file = open_build(resolver, image, (const char *[]){path, NULL});
    else if (strcmp(image->path, "[vdso]") == 0 &&
             is_running_kernel(provider->kallsyms, resolver,
                               image_recording(&resolver->images, image)))
        file = symd_module_open(resolver->options.symbolizer, path, &error);
    if (image->cause == CAUSE_OTHER_BUILD)
        image->cause = CAUSE_NOT_FOUND;
    return file;
}

/* False if the image is of another kind. */
static bool seek_file(struct file_provider *provider, struct resolver *resolver,
                      struct image *image)
{
    enum image_kind kind = image->identity.kind;
    if (kind != IMAGE_FILE && kind != IMAGE_VDSO)
        return false;
    if (!image->has_sought_file)
        image->file =
            kind == IMAGE_VDSO ? open_vdso(provider, resolver, image) : open_file(resolver, image);
    return image->has_sought_file = true;
}

static bool open_table(void *state, struct resolver *resolver, struct image *image)
{
    if (!seek_file(state, resolver, image))
        return false;
    if (image->file)
        image->table = unwind_table_open(open_executable(resolver, image->file));
    return true;
}

static bool name(void *state, struct naming *naming)
{
    struct image *image = naming->image;
    if (!seek_file(state, naming->resolver, image))
        return false;
    if (!image->file)
        return true;
    name_from_file(naming, image->file,
                   (struct placement){.is_file_offset = !image->identity.has_elf_addresses});
    if (image->identity.kind == IMAGE_VDSO && naming->unnamed.count)
        image->cause = CAUSE_VDSO_STRIPPED;
    return true;
}

static void free_state(void *state)
{
    const struct file_provider *provider = state;
    if (provider->own_vdso)
        close(provider->own_vdso - 1);
}

const struct provider_calls file_provider_calls = {
    .prepare = unite_files, .open_table = open_table, .name = name, .free = free_state};

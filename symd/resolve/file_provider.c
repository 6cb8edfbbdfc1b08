#include "symd/resolve/file_provider.h"

#include "symd/base/file.h"
#include "symd/resolve/file_choice.h"
#include "symd/resolve/file_fit.h"
#include "symd/resolve/named_programs.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"
#include "symd/resolve/tables.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static void prepare(void *state, struct resolver *resolver)
{
    (void)state;
    unite_files(resolver);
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
    image->cause = CAUSE_VDSO_NO_ID;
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
        image->file = kind == IMAGE_VDSO ? open_vdso(provider, resolver, image)
                                         : open_file_that_ran(resolver, image);
    return image->has_sought_file = true;
}

static bool open_table(void *state, struct resolver *resolver, struct image *image)
{
    if (!seek_file(state, resolver, image))
        return false;
    if (!image->file)
        return true;
    struct placement placement = fit_mapping(image, image->file).placement;
    rehearse_naming(resolver, image, placement);
    image->table = unwind_table_open(open_executable(resolver, image->file));
    if (image->table)
        image->table->offset_bias = placement.bias;
    return true;
}

static bool name(void *state, struct naming *naming)
{
    struct image *image = naming->image;
    if (!seek_file(state, naming->resolver, image))
        return false;
    if (!image->file || (image->named && !confirm_named_program(naming->resolver, image)))
        return true;
    name_from_file(naming, image->file, fit_mapping(image, image->file).placement);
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
    .prepare = prepare, .open_table = open_table, .name = name, .free = free_state};

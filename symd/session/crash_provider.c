#include "symd/session/crash_provider.h"

#include "symd/core/symbolizer.h"
#include "symd/resolve/call_site_evidence.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"
#include "symd/resolve/tables.h"

#include "symd/formats/core/headers.h"
#include <symd/module.h>
#include <sys/mman.h>

static struct crash_image *state_of(struct crash_provider *provider,
                                    const struct resolver *resolver, const struct image *image)
{
    return &provider->images.items[image - resolver->images.all.items];
}

/* The core has all of it, and the kernel that gave it out may be another than ours. */
static void open_vdso(const struct crash_provider *provider, struct resolver *resolver,
                      struct image *image)
{
    struct bytes bytes = core_memory_at(provider->core, provider->core->vdso);
    AUTO_CLOSE int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    struct symd_error error;
    image->cause = CAUSE_UNREADABLE;
    if (descriptor < 0 || !file_write_all(descriptor, bytes.data, bytes.size))
        return;
    image->file =
        symd_module_open_descriptor(resolver->options.symbolizer, descriptor, image->path, &error);
    image->table = unwind_table_open(elf_file_read(image->path, descriptor, &error));
}

static bool starts_alike(const struct build *build, struct bytes header)
{
    return build->file && bytes_equal(header, bytes_within(build->file->image, 0, header.size));
}

static struct build *find_chosen(const struct crash_provider *provider,
                                 const struct mapped_code *code)
{
    const struct loaded_file *file = &code->file;
    vector_each(build, &provider->builds->all) {
        bool is_it = file->build_id.size ? build_id_equal(&file->build_id, &(*build)->id)
                     : file->header.size ? starts_alike(*build, file->header)
                                         : build_is_called(*build, code->path);
        if ((*build)->origin == BUILD_CHOSEN && is_it)
            return *build;
    }
    return NULL;
}

static struct build *find_on_trial(struct crash_provider *provider, const struct mapped_code *code)
{
    const char *sysroot = provider->builds->symbolizer->options.sysroot;
    AUTO_FREE char *copied = sysroot ? string_format("%s%s", sysroot, code->path) : NULL;
    const char *const paths[] = {copied, code->path};
    for (size_t i = !copied; i < COUNT_OF(paths); i++) {
        struct build *build = builds_find_path(provider->builds, paths[i]);
        if (build && starts_alike(build, code->file.header))
            return build;
    }
    return NULL;
}

static bool open_table(void *state, struct resolver *resolver, struct image *image)
{
    struct crash_provider *provider = state;
    struct crash_image *known = state_of(provider, resolver, image);
    if (image->identity.kind == IMAGE_VDSO)
        open_vdso(provider, resolver, image);
    if (image->identity.kind != IMAGE_FILE)
        return true;
    if ((known->build = find_chosen(provider, known->code)))
        known->build->is_used = true;
    else if (!image->identity.build_id.size)
        known->build = find_on_trial(provider, known->code);
    struct symd_error error;
    if (known->build && known->build->file)
        image->table = unwind_table_open(elf_file_open(known->build->file->path, &error));
    else if (image->identity.build_id.size &&
             (image->file = open_build(resolver, image, (const char *[]){image->path, NULL})))
        image->table = unwind_table_open(open_executable(resolver, image->file));
    return true;
}

static struct symd_module *confirmed_module(struct crash_provider *provider,
                                            struct resolver *resolver, struct image *image)
{
    struct crash_image *known = state_of(provider, resolver, image);
    bool is_proven = image->identity.build_id.size || image->identity.kind == IMAGE_VDSO ||
                     (known->build && known->build->origin == BUILD_CHOSEN);
    if (is_proven)
        return known->build ? build_module(known->build) : image->file;
    struct build *found =
        find_by_call_sites(&resolver->images, image, provider->builds, &resolver->options.notifier);
    known->is_refuted = !found || (known->build && found != known->build);
    return found ? build_module(found) : NULL;
}

static bool name(void *state, struct naming *naming)
{
    struct image *image = naming->image;
    if (image->identity.kind == IMAGE_JIT)
        return true;
    table_of_image(naming->resolver, image);
    const struct loaded_file *file = &state_of(state, naming->resolver, image)->code->file;
    struct symd_module *module = confirmed_module(state, naming->resolver, image);
    /* With the slide, a debug file is enough. */
    if (module)
        name_from_file(
            naming, module,
            (struct placement){.is_file_offset = !file->header.size,
                               .bias = file->header.size ? image->base - file->slide : 0});
    return true;
}

static void free_state(void *state)
{
    struct crash_provider *provider = state;
    vector_free(&provider->images);
}

const struct provider_calls crash_provider_calls = {
    .open_table = open_table, .name = name, .free = free_state};

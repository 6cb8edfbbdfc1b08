#include "symd/resolve/kernel_provider.h"

#include "symd/base/file.h"
#include "symd/core/cleanup.h"
#include "symd/core/symbolizer.h"
#include "symd/resolve/named_programs.h"
#include "symd/resolve/naming.h"
#include "symd/resolve/opening.h"
#include "symd/resolve/sorted_lines.h"

#include <stdio.h>

static void expect(void *state, struct resolver *resolver, const struct image *image)
{
    const struct recording *recording = image_recording(&resolver->images, image);
    /* A pipe may still be recording, and modules may be loaded until it ends. */
    if (image->identity.kind == IMAGE_KERNEL && !recording->is_pipe && !recording->pack &&
        resolver->options.symbolizer->options.threads > 1)
        kallsyms_expect(state, resolver, &image->identity.build_id);
}

static void prepare(void *state, struct resolver *resolver)
{
    (void)resolver;
    read_ahead_start(&((struct kallsyms *)state)->ahead);
}

static void name_from_vmlinux(struct naming *naming, const char *release)
{
    AUTO_FREE char *debian = string_format("/usr/lib/debug/boot/vmlinux-%s", release);
    AUTO_FREE char *fedora = string_format("/usr/lib/debug/lib/modules/%s/vmlinux", release);
    AUTO_FREE char *built = string_format("/lib/modules/%s/build/vmlinux", release);
    AUTO_FREE char *booted = string_format("/boot/vmlinux-%s", release);
    AUTO_MODULE struct symd_module *file =
        open_build(naming->resolver, naming->image,
                   (const char *[]){"./vmlinux", debian, fedora, built, booted, NULL});
    const char *symbol = profile_string(naming->resolver->profile, naming->image->identity.symbol);
    uint64_t address, size = 0;
    struct symd_error error;
    if (file && symd_module_find_symbol(file, symbol, &address, &size, &error))
        name_from_file(naming, file, (struct placement){.bias = address});
}

/* 0 if the file has no such section. */
static uint64_t end_of_section(struct symd_module *file, const char *name)
{
    uint64_t start, size;
    return symd_module_find_section(file, name, &start, &size, NULL) ? start + size : 0;
}

/* Without a build-id, the size of its code is all that tells one vmlinux from another. */
static void name_from_named_vmlinux(struct naming *naming, struct named_input *input)
{
    const struct image *image = naming->image;
    AUTO_MODULE struct symd_module *file = open_named(naming->resolver, input);
    const char *symbol = profile_string(naming->resolver->profile, image->identity.symbol);
    uint64_t start, size = 0;
    struct symd_error error;
    if (!file || !symd_module_find_symbol(file, symbol, &start, &size, &error))
        return;
    /* perf maps it up to one of these. A label just past its section may not be listed. */
    uint64_t text_end = end_of_section(file, ".text"), data_end = end_of_section(file, ".data");
    symd_module_find_symbol(file, "_etext", &text_end, &(uint64_t){0}, &error);
    symd_module_find_symbol(file, "_edata", &data_end, &(uint64_t){0}, &error);
    bool is_trusted = naming->resolver->options.trust_paths;
    if (start + image->extent != text_end && start + image->extent != data_end && !is_trusted) {
        named_input_object(input,
                           "the recorded kernel had another size; --trust-paths overrides this");
        return;
    }
    if (!is_trusted)
        resolver_warn(
            naming->resolver,
            "%s: taken to be the kernel that ran by its name and size, as no build-id tells",
            input->input);
    name_from_file(naming, file, (struct placement){.bias = start});
}

/* Makes a list of just the lines that the addresses need. They come in order, or nearly. */
static void name_from_sorted_lines(struct naming *naming, struct bytes lines, uint64_t bias)
{
    AUTO_SYMBOL_LIST struct symbol_list excerpt = {0};
    uint64_t start = 0, end = 0;
    vector_each(id, &naming->unnamed) {
        uint64_t address = offset_to_name(naming, *id) + bias;
        if (address >= start && address < end)
            continue;
        struct bytes found = sorted_lines_at(lines, start = address, &end);
        text_append(&excerpt.text, found.data, found.size);
    }
    if (excerpt.text.failed || !symbol_list_parse_kallsyms(&excerpt))
        naming->resolver->profile->failed = true;
    else
        name_from_list(naming, &excerpt, bias, "");
}

static void name_kernel(struct kallsyms *kallsyms, struct naming *naming)
{
    struct image *image = naming->image;
    const struct recording *recording = image_recording(&naming->resolver->images, image);
    size_t wanted = naming->unnamed.count;
    if (image->identity.build_id.size && image->identity.base)
        name_from_vmlinux(naming, recording->machine.release);
    vector_each(input, &naming->resolver->named)
        if (!image->identity.build_id.size && image->identity.base &&
            naming->unnamed.count == wanted && input->name && starts_with(input->name, "vmlinux"))
            name_from_named_vmlinux(naming, input);
    if (!naming->unnamed.count)
        return;
    enum cause cause = kallsyms_load(kallsyms, naming->resolver, recording);
    uint64_t bias = image->identity.base + kallsyms->slide;
    if (!cause && kallsyms->list.sorted.size)
        name_from_sorted_lines(naming, kallsyms->list.sorted, bias);
    else if (!cause)
        name_from_list(naming, &kallsyms->list, bias, "");
    else if (naming->unnamed.count == wanted)
        image->cause = cause;
}

/* The loader puts a module's code sections first, in the order of the file. */
static void name_from_object(struct naming *naming, struct symd_module *file)
{
    static const char *const rivals[] = {".plt", ".noinstr.text", ".text.unlikely", ".text.hot"};
    uint64_t text, text_size, other, other_size;
    struct symd_error error;
    if (!file || !symd_module_find_section(file, ".text", &text, &text_size, &error) || !text_size)
        return;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (symd_module_find_section(file, rivals[i], &other, &other_size, &error) && other < text)
            return;
    name_from_file(naming, file, (struct placement){.bias = text, .limit = text_size});
}

/* /lib/modules/.../snd-pcm.ko.xz and [snd_pcm] are both snd_pcm. */
static void module_name(const char *path, char *name, size_t capacity)
{
    const char *base = path_base_name(path);
    base += *base == '[';
    snprintf(name, capacity, "%.*s", (int)strcspn(base, ".]"), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
}

/* A list describes a module only if it has the module where the recording does. */
static bool is_loaded_alike(const struct symbol_list *list, const char *name, uint64_t base)
{
    const uint64_t page_size = 4096;
    uint64_t lowest = UINT64_MAX;
    vector_each(symbol, &list->symbols)
        if (strcmp(symbol->module, name) == 0 && listed_symbol_is_code(symbol))
            lowest = min_u64(lowest, symbol->address);
    return lowest - base < page_size;
}

static void name_from_named_object(struct naming *naming, struct named_input *input,
                                   const char *name)
{
    char own[64];
    module_name(input->name, own, sizeof own);
    AUTO_MODULE struct symd_module *file =
        strcmp(own, name) == 0 ? open_named(naming->resolver, input) : NULL;
    if (!file)
        return;
    name_from_object(naming, file);
    if (input->is_used && !naming->resolver->options.trust_paths)
        resolver_warn(naming->resolver, BY_NAME_ALONE, input->input, name);
}

static void name_kernel_module(struct kallsyms *kallsyms, struct naming *naming)
{
    struct resolver *resolver = naming->resolver;
    struct image *image = naming->image;
    uint64_t base = image->identity.base;
    size_t wanted = naming->unnamed.count;
    bool has_id = image->identity.build_id.size && !image->is_ambiguous;
    const char *const paths[] = {*image->path == '/' ? image->path : NULL, NULL};
    AUTO_MODULE struct symd_module *file = has_id ? open_build(resolver, image, paths) : NULL;
    name_from_object(naming, file);
    char name[64];
    module_name(image->path, name, sizeof name);
    vector_each(input, &resolver->named)
        if (!has_id && input->name && strstr(input->name, ".ko") && naming->unnamed.count == wanted)
            name_from_named_object(naming, input, name);
    if (!naming->unnamed.count)
        return;
    enum cause cause = kallsyms_load(kallsyms, resolver, image_recording(&resolver->images, image));
    /* perf stores a kernel's list only once, and modules lie elsewhere after each boot. */
    if (kallsyms->may_be_stale && !is_loaded_alike(&kallsyms->list, name, base))
        kallsyms_refresh(kallsyms, resolver);
    if (!cause && (!*name || !is_loaded_alike(&kallsyms->list, name, base)))
        cause = CAUSE_KERNEL_MODULE_MOVED;
    if (!cause)
        name_from_list(naming, &kallsyms->list, base, name);
    else if (naming->unnamed.count == wanted)
        image->cause = cause;
}

static bool name(void *state, struct naming *naming)
{
    enum image_kind kind = naming->image->identity.kind;
    if (kind == IMAGE_KERNEL)
        name_kernel(state, naming);
    else if (kind == IMAGE_KERNEL_MODULE)
        name_kernel_module(state, naming);
    else if (kind == IMAGE_KERNEL_SYMBOL)
        name_from_identity(naming);
    else if (kind == IMAGE_GUEST)
        naming->image->cause = CAUSE_GUEST;
    else
        return false;
    return true;
}

static void free_state(void *state)
{
    kallsyms_free(state);
}

const struct provider_calls kernel_provider_calls = {
    .expect = expect, .prepare = prepare, .name = name, .free = free_state};

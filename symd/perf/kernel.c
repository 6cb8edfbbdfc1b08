#include "symd/perf/kernel.h"

#include "symd/base/file.h"
#include "symd/core/symbolizer.h"
#include "symd/perf/evidence.h"

#include <symd/cache.h>

static const char *string_of(const struct target *target, uint32_t id)
{
    return profile_string(&target->session->profile, id);
}

/*
 * The kernel is loaded at a random address (KASLR). The recording has the address of one symbol,
 * and so does each list, which gives the distance between them.
 */
static enum cause load_list(struct target *target, struct kallsyms *kallsyms, const char *path)
{
    symbol_list_free(&kallsyms->list);
    if (!read_ahead_take(&target->session->kallsyms, path, &kallsyms->list)) {
        if (!target_load_list(target, &kallsyms->list.text, path))
            return CAUSE_KERNEL_NOT_FOUND;
        target->session->profile.failed |= !symbol_list_parse_kallsyms(&kallsyms->list);
    }
    uint64_t listed =
        symbol_list_find(&kallsyms->list, string_of(target, kallsyms->kernel->symbol));
    kallsyms->slide = listed - kallsyms->kernel->base;
    return listed ? CAUSE_NONE : CAUSE_KERNEL_HIDDEN;
}

/* Without a build-id: the same host and release, and the same boot or the same size of code. */
static enum cause load_unidentified(struct target *target, struct kallsyms *kallsyms)
{
    const struct recording *recording = target->recording;
    enum agreement agreement = compare_kernel(recording);
    bool is_trusted = target->session->options.trust_paths;
    if (agreement == AGREEMENT_DIFFERENT && !is_trusted)
        return CAUSE_KERNEL_NO_ID;
    enum cause cause = load_list(target, kallsyms, "/proc/kallsyms");
    if (cause || is_trusted)
        return cause;
    uint64_t end = kallsyms->kernel->base + recording->kernel_size + kallsyms->slide;
    bool is_same_size = end == symbol_list_find(&kallsyms->list, "_etext") ||
                        end == symbol_list_find(&kallsyms->list, "_edata");
    bool is_same_boot = kallsyms->slide == 0 && is_of_this_boot(recording);
    bool is_same =
        agreement == AGREEMENT_SAME ? is_same_size || is_same_boot : is_same_size && is_same_boot;
    return is_same ? CAUSE_NONE : CAUSE_KERNEL_NO_ID;
}

static bool is_running_build(const struct build_id *id)
{
    struct build_id running = running_kernel_build_id();
    return id->size && is_recorded_build_id(id, &running);
}

static char *find_stored(const struct session *session, const struct build_id *id)
{
    struct symd_error error;
    return symd_cache_find(session->options.symbolizer, build_id_format(id).hex, SYMD_FILE_KALLSYMS,
                           &error);
}

void expect_kernel(struct session *session, const struct build_id *id)
{
    if (session->options.symbolizer->options.threads == 1 || session->packs.count)
        return;
    AUTO_FREE char *stored = id->size ? find_stored(session, id) : NULL;
    if (stored || !id->size || is_running_build(id))
        read_ahead_start(&session->kallsyms, stored ? stored : "/proc/kallsyms");
}

/* A stored copy comes first, since the kernel takes a tenth of a second to print its own. */
static enum cause load_identified(struct target *target, struct kallsyms *kallsyms)
{
    const struct build_id *id = &kallsyms->kernel->build_id;
    AUTO_FREE char *stored = find_stored(target->session, id);
    enum cause cause = stored ? load_list(target, kallsyms, stored) : CAUSE_KERNEL_NOT_FOUND;
    kallsyms->may_be_stale = !cause && is_running_build(id);
    return cause && is_running_build(id) ? load_list(target, kallsyms, "/proc/kallsyms") : cause;
}

/* perf stores a kernel's list only once, and modules lie elsewhere after each boot. */
static void refresh(struct target *target, struct kallsyms *kallsyms)
{
    struct kallsyms fresh = {.kernel = kallsyms->kernel};
    kallsyms->may_be_stale = false;
    bool is_loaded = load_list(target, &fresh, "/proc/kallsyms") == CAUSE_NONE;
    symbol_list_free(is_loaded ? &kallsyms->list : &fresh.list);
    if (is_loaded)
        *kallsyms = fresh;
}

static bool is_same_kernel(const struct image *a, const struct image *b)
{
    return a == b || (a->build_id.size && build_id_equal(&a->build_id, &b->build_id) &&
                      a->base == b->base && a->symbol == b->symbol);
}

static enum cause load_kallsyms(struct target *target, struct kallsyms *kallsyms)
{
    const struct image *kernel = &target->recording->kernel;
    if (kallsyms->kernel && is_same_kernel(kallsyms->kernel, kernel))
        return kallsyms->cause;
    kallsyms->kernel = kernel;
    kallsyms->may_be_stale = false;
    if (!kernel->base || !kernel->symbol)
        return kallsyms->cause = CAUSE_KERNEL_HIDDEN;
    return kallsyms->cause = kernel->build_id.size ? load_identified(target, kallsyms)
                                                   : load_unidentified(target, kallsyms);
}

bool is_running_kernel(struct target *target, struct kallsyms *kallsyms)
{
    const struct build_id *id = &target->recording->kernel.build_id;
    if (id->size)
        return is_running_build(id);
    return target->session->options.trust_paths ||
           (compare_kernel(target->recording) == AGREEMENT_SAME &&
            is_of_this_boot(target->recording)) ||
           load_kallsyms(target, kallsyms) == CAUSE_NONE;
}

static void name_from_vmlinux(struct target *target)
{
    const char *release = target->recording->machine.release;
    AUTO_FREE char *debian = string_format("/usr/lib/debug/boot/vmlinux-%s", release);
    AUTO_FREE char *fedora = string_format("/usr/lib/debug/lib/modules/%s/vmlinux", release);
    AUTO_FREE char *built = string_format("/lib/modules/%s/build/vmlinux", release);
    AUTO_FREE char *booted = string_format("/boot/vmlinux-%s", release);
    AUTO_MODULE struct symd_module *file = target_open_build(
        target, (const char *[]){"./vmlinux", debian, fedora, built, booted, NULL});
    uint64_t address, size = 0;
    struct symd_error error;
    if (file && symd_module_find_symbol(file, string_of(target, target->module->image.symbol),
                                        &address, &size, &error))
        target_name_from_file(target, file, (struct placement){.bias = address});
}

void resolve_kernel(struct target *target, struct kallsyms *kallsyms)
{
    const struct image *image = &target->module->image;
    size_t wanted = target->unnamed.count;
    if (image->build_id.size && image->base)
        name_from_vmlinux(target);
    if (!target->unnamed.count)
        return;
    enum cause cause = load_kallsyms(target, kallsyms);
    if (!cause)
        target_name_from_list(target, &kallsyms->list, image->base + kallsyms->slide, "");
    else if (target->unnamed.count == wanted)
        target->module->cause = cause;
}

/* The loader puts a module's code sections first, in the order of the file. */
static void name_from_object(struct target *target)
{
    static const char *const rivals[] = {".plt", ".noinstr.text", ".text.unlikely", ".text.hot"};
    AUTO_MODULE struct symd_module *file = target_open_build(
        target, (const char *[]){*target->path == '/' ? target->path : NULL, NULL});
    uint64_t text, text_size, other, other_size;
    struct symd_error error;
    if (!file || !symd_module_find_section(file, ".text", &text, &text_size, &error) || !text_size)
        return;
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (symd_module_find_section(file, rivals[i], &other, &other_size, &error) && other < text)
            return;
    target_name_from_file(target, file, (struct placement){.bias = text, .limit = text_size});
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
        if (symbol->is_code && strcmp(symbol->module, name) == 0)
            lowest = min_u64(lowest, symbol->address);
    return lowest - base < page_size;
}

void resolve_kernel_module(struct target *target, struct kallsyms *kallsyms)
{
    const struct image *image = &target->module->image;
    size_t wanted = target->unnamed.count;
    if (image->build_id.size && !target->module->is_ambiguous)
        name_from_object(target);
    if (!target->unnamed.count)
        return;
    char name[64];
    module_name(target->path, name, sizeof name);
    enum cause cause = load_kallsyms(target, kallsyms);
    if (kallsyms->may_be_stale && !is_loaded_alike(&kallsyms->list, name, image->base))
        refresh(target, kallsyms);
    if (!cause && (!*name || !is_loaded_alike(&kallsyms->list, name, image->base)))
        cause = CAUSE_KERNEL_MODULE_MOVED;
    if (!cause)
        target_name_from_list(target, &kallsyms->list, image->base, name);
    else if (target->unnamed.count == wanted)
        target->module->cause = cause;
}

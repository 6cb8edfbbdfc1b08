/* Deciding, for each module that has locations, which symbols may be used for it. */
#include "symd/perf/evidence.h"
#include "symd/perf/kernel.h"

#include <base/file.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static const struct placement by_file_offset = {.is_file_offset = true};

static struct symd_module *open_unidentified(struct target *target)
{
    enum gap gap = GAP_NONE;
    if (!target->session->options.trust_paths)
        gap = judge_file(target->recording, target->module, target->path);
    struct symd_module *file = gap ? NULL : target_open_trusted(target, target->path);
    if (gap)
        target->module->gap = gap;
    if (!file && target->module->is_ambiguous)
        target->module->gap = GAP_AMBIGUOUS;
    return file;
}

static void resolve_file(struct target *target)
{
    const struct module *module = target->module;
    AUTO_MODULE struct symd_module *file =
        module->image.build_id.size && !module->is_ambiguous
            ? target_open_build(target, (const char *[]){target->path, NULL})
            : open_unidentified(target);
    if (!file)
        return;
    bool is_at_path = strcmp(symd_module_info(file)->name, target->path) == 0;
    if (is_at_path && !target->session->options.trust_paths &&
        was_replaced_while_recording(target->recording, module, target->path))
        target->module->gap = GAP_AMBIGUOUS;
    else
        target_name_from_file(target, file, by_file_offset);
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

static void resolve_vdso(struct target *target, struct kallsyms *kallsyms)
{
    AUTO_CLOSE int own = copy_own_vdso();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", own);
    AUTO_MODULE struct symd_module *file = NULL;
    struct symd_error error;
    target->module->gap = GAP_KERNEL_NO_ID;
    if (target->module->image.build_id.size)
        file = target_open_build(target, (const char *[]){path, NULL});
    else if (strcmp(target->path, "[vdso]") == 0 && is_running_kernel(target, kallsyms))
        file = symd_module_open(target->session->options.symbolizer, path, &error);
    if (file)
        target_name_from_file(target, file, by_file_offset);
    if (target->module->gap == GAP_OTHER_BUILD)
        target->module->gap = GAP_NOT_FOUND;
    else if (file && target->unnamed.count)
        target->module->gap = GAP_VDSO_STRIPPED;
}

static enum gap load_perf_map(struct target *target, struct text *text)
{
    const struct perf_options *options = &target->session->options;
    vector_each(map, &target->session->maps) {
        if (strcmp(map->name, path_base_name(target->path)) == 0) {
            text_append(text, map->contents.data, map->contents.length);
            return GAP_NONE;
        }
    }
    enum gap gap = options->trust_paths
                       ? GAP_NONE
                       : judge_perf_map(target->recording, target->module, target->path);
    const char *root = options->trust_paths && options->sysroot ? options->sysroot : "";
    AUTO_FREE char *path = path_format("%s%s", root, target->path);
    struct symd_error error;
    return gap || (path && symbol_text_load(text, path, &error)) ? gap : GAP_JIT_NO_MAP;
}

static void resolve_generated_code(struct target *target)
{
    AUTO_SYMBOL_LIST struct symbol_list list = {0};
    target->module->gap = load_perf_map(target, &list.text);
    if (target->module->gap)
        return;
    target->session->profile.failed |= list.text.failed || !symbol_list_parse_perf_map(&list);
    target_name_from_list(target, &list, 0, "");
    if (target->unnamed.count)
        target->module->gap = GAP_JIT_NOT_IN_MAP;
}

static void resolve_target(struct target *target, struct kallsyms *kallsyms)
{
    const struct image *image = &target->module->image;
    struct profile *profile = &target->session->profile;
    switch ((enum image_kind)image->kind) {
    case IMAGE_FILE:
        return resolve_file(target);
    case IMAGE_VDSO:
        return resolve_vdso(target, kallsyms);
    case IMAGE_JIT:
        return resolve_generated_code(target);
    case IMAGE_KERNEL:
        return resolve_kernel(target, kallsyms);
    case IMAGE_KERNEL_MODULE:
        return resolve_kernel_module(target, kallsyms);
    case IMAGE_KERNEL_SYMBOL: {
        AUTO_FREE char *name = path_format("%s", profile_string(profile, image->symbol));
        profile->failed |= !name;
        return target_name_all(target, name ? name : "");
    }
    case IMAGE_GUEST:
    case IMAGE_NONE:
        target->module->gap = GAP_GUEST;
    }
}

static bool list_locations(struct target *target)
{
    const struct id_map *maps = target->module->locations;
    for (size_t i = 0; i < COUNT_OF(target->module->locations); i++)
        for (size_t slot = 0; slot < maps[i].capacity; slot++)
            if (maps[i].slots[slot].key && !vector_push(&target->unnamed, maps[i].slots[slot].id))
                return false;
    return true;
}

bool perf_resolve(struct perf_session *session, struct symd_error *error)
{
    struct profile *profile = &session->profile;
    struct kallsyms kallsyms = {0};
    for (size_t id = 1; id < session->modules.count && !profile->failed; id++) {
        struct module *module = &session->modules.items[id];
        /* A copy, since the profile's strings move as names are added. */
        AUTO_FREE char *path = path_format("%s", profile_string(profile, module->image.path));
        struct target target = {
            .session = session,
            .module = module,
            .recording = &session->recordings.items[module->image.recording],
            .path = path,
        };
        profile->failed |= !path || !list_locations(&target);
        if (!profile->failed) {
            char stage[64];
            snprintf(stage, sizeof stage, "resolving module %zu of %zu", id,
                     session->modules.count - 1);
            session->options.progress(stage, 0, 0);
            resolve_target(&target, &kallsyms);
        }
        vector_free(&target.unnamed);
    }
    symbol_list_free(&kallsyms.list);
    profile_name_unresolved(profile);
    return !profile->failed || fail_memory(error);
}

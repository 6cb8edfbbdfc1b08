/* Deciding, for each module that has locations, which symbols may be used for it. */
#include "symd/base/file.h"
#include "symd/perf/evidence.h"
#include "symd/perf/kernel.h"
#include "symd/perf/pack_names.h"
#include "symd/perf/repair.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static const struct placement by_file_offset = {.is_file_offset = true};

static struct symd_module *open_unidentified(struct target *target)
{
    enum cause cause = CAUSE_NONE;
    if (!target->session->options.trust_paths)
        cause = judge_file(target->recording, target->module, target->path);
    struct symd_module *file = cause ? NULL : target_open_trusted(target, target->path);
    if (cause)
        target->module->cause = cause;
    if (!file && target->module->is_ambiguous)
        target->module->cause = CAUSE_AMBIGUOUS;
    return file;
}

static struct symd_module *open_file(struct target *target)
{
    const struct module *module = target->module;
    struct symd_module *file = module->image.build_id.size && !module->is_ambiguous
                                   ? target_open_build(target, (const char *[]){target->path, NULL})
                                   : open_unidentified(target);
    bool is_at_path = file && strcmp(symd_module_info(file)->name, target->path) == 0;
    if (!is_at_path || target->session->options.trust_paths ||
        !was_replaced_while_recording(target->recording, module, target->path))
        return file;
    target->module->cause = CAUSE_AMBIGUOUS;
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

static struct symd_module *open_vdso(struct target *target)
{
    struct session *session = target->session;
    if (!session->own_vdso)
        session->own_vdso = copy_own_vdso() + 1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", session->own_vdso - 1);
    struct symd_module *file = NULL;
    struct kallsyms kallsyms = {0};
    struct symd_error error;
    target->module->cause = CAUSE_KERNEL_NO_ID;
    if (target->module->image.build_id.size)
        file = target_open_build(target, (const char *[]){path, NULL});
    else if (strcmp(target->path, "[vdso]") == 0 && is_running_kernel(target, &kallsyms))
        file = symd_module_open(session->options.symbolizer, path, &error);
    symbol_list_free(&kallsyms.list);
    if (target->module->cause == CAUSE_OTHER_BUILD)
        target->module->cause = CAUSE_NOT_FOUND;
    return file;
}

static struct symd_module *open_once(struct target *target)
{
    struct module *module = target->module;
    if (!module->has_sought_file)
        module->file = module->image.kind == IMAGE_VDSO ? open_vdso(target) : open_file(target);
    module->has_sought_file = true;
    return module->file;
}

struct symd_module *perf_open_module(struct session *session, uint32_t id)
{
    struct module *module = &session->modules.items[id];
    if (module->image.kind != IMAGE_FILE && module->image.kind != IMAGE_VDSO)
        return NULL;
    AUTO_FREE char *path = strdup(profile_string(&session->profile, module->image.path));
    session->profile.failed |= !path;
    struct target target = {.session = session,
                            .module = module,
                            .recording = &session->recordings.items[module->image.recording],
                            .path = path};
    return path ? open_once(&target) : NULL;
}

static void resolve_file(struct target *target)
{
    AUTO_MODULE struct symd_module *file = open_once(target);
    target->module->file = NULL;
    target->module->has_sought_file = false;
    if (!file)
        return;
    target_name_from_file(target, file, by_file_offset);
    if (target->module->image.kind == IMAGE_VDSO && target->unnamed.count)
        target->module->cause = CAUSE_VDSO_STRIPPED;
}

static enum cause load_perf_map(struct target *target, struct text *text)
{
    const struct session_options *options = &target->session->options;
    vector_each(map, &target->session->maps) {
        if (strcmp(map->name, path_base_name(target->path)) == 0) {
            text_append(text, map->contents.data, map->contents.length);
            return CAUSE_NONE;
        }
    }
    enum cause cause = options->trust_paths
                           ? CAUSE_NONE
                           : judge_perf_map(target->recording, target->module, target->path);
    const char *root = options->trust_paths && options->sysroot ? options->sysroot : "";
    AUTO_FREE char *path = string_format("%s%s", root, target->path);
    return cause || (path && target_load_list(target, text, path)) ? cause : CAUSE_JIT_NO_MAP;
}

static void resolve_generated_code(struct target *target)
{
    AUTO_SYMBOL_LIST struct symbol_list list = {0};
    target->module->cause = load_perf_map(target, &list.text);
    if (target->module->cause)
        return;
    target->session->profile.failed |= list.text.failed || !symbol_list_parse_perf_map(&list);
    target_name_from_list(target, &list, 0, "");
    if (target->unnamed.count)
        target->module->cause = CAUSE_JIT_NOT_IN_MAP;
}

static void resolve_target(struct target *target, struct kallsyms *kallsyms)
{
    const struct image *image = &target->module->image;
    struct profile *profile = &target->session->profile;
    switch ((enum image_kind)image->kind) {
    case IMAGE_FILE:
    case IMAGE_VDSO:
        return resolve_file(target);
    case IMAGE_JIT:
        return resolve_generated_code(target);
    case IMAGE_KERNEL:
        return resolve_kernel(target, kallsyms);
    case IMAGE_KERNEL_MODULE:
        return resolve_kernel_module(target, kallsyms);
    case IMAGE_KERNEL_SYMBOL: {
        AUTO_FREE char *name = strdup(profile_string(profile, image->symbol));
        profile->failed |= !name;
        return target_name_all(target, name ? name : "");
    }
    case IMAGE_GUEST:
    case IMAGE_NONE:
        target->module->cause = CAUSE_GUEST;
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

static void resolve_module(struct session *session, struct module *module,
                           struct kallsyms *kallsyms)
{
    struct profile *profile = &session->profile;
    /* A copy, since the profile's strings move as names are added. */
    AUTO_FREE char *path = strdup(profile_string(profile, module->image.path));
    struct target target = {
        .session = session,
        .module = module,
        .recording = &session->recordings.items[module->image.recording],
        .path = path,
    };
    profile->failed |= !path || !list_locations(&target);
    if (!profile->failed) {
        struct packed_module packed = pack_find_module(session, &module->image);
        if (!name_from_pack(&target, packed))
            resolve_target(&target, kallsyms);
        explain_from_pack(&target, packed);
    }
    vector_free(&target.unnamed);
}

bool session_resolve(struct session *session, struct symd_error *error)
{
    struct profile *profile = &session->profile;
    struct kallsyms kallsyms = {0};
    if (!session->options.no_repair)
        perf_repair_stacks(session);
    size_t started = 0;
    /* The kernel comes last, since another thread may still be reading its symbols. */
    for (int is_kernel = false; is_kernel <= true; is_kernel++) {
        for (size_t id = 1; id < session->modules.count && !profile->failed; id++) {
            if (profile->modules.items[id].is_kernel != is_kernel)
                continue;
            char stage[64];
            snprintf(stage, sizeof stage, "resolving module %zu of %zu", ++started,
                     session->modules.count - 1);
            session->options.progress(stage, 0, 0);
            resolve_module(session, &session->modules.items[id], &kallsyms);
        }
    }
    symbol_list_free(&kallsyms.list);
    profile_name_unresolved(profile);
    return !profile->failed || fail_memory(error);
}

#include "symd/cli/profile/code_files.h"

#include "symd/core/provenance.h"

static const struct elf_file *executable_of(struct symd_module *module)
{
    const struct debug_files *files = module ? module_files(module) : NULL;
    return files ? files->executable : NULL;
}

static void note_file(void *context, const struct naming *naming, struct symd_module *file,
                      struct placement placement)
{
    struct code_files *files = context;
    const struct elf_file *executable = executable_of(file);
    vector_push(&files->noted,
                {naming->image->module, executable ? strdup(executable->path) : NULL, placement});
}

struct observer code_files_observer(struct code_files *files)
{
    return (struct observer){.file = note_file, .context = files};
}

/* Closes a module unless it has the code of this build, of which "" knows nothing. */
static struct symd_module *keep_if_build(struct symd_module *module, const char *build_id)
{
    if (executable_of(module) && starts_with(symd_module_info(module)->build_id ?: "", build_id))
        return module;
    symd_module_close(module);
    return NULL;
}

static bool open_code(void *context, uint32_t id, struct module_code *opened,
                      struct symd_error *error)
{
    const struct code_files *files = context;
    const struct profile_module *module = &files->profile->modules.items[id];
    const char *path = profile_string(files->profile, module->path);
    const char *build_id = profile_string(files->profile, module->build_id);
    const struct noted_file *noted = NULL;
    vector_each(candidate, &files->noted)
        if (candidate->module == id)
            noted = candidate;
    if (!noted && module->is_kernel)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: kallsyms has names but no code; add this kernel's vmlinux, or the "
                    "module's .ko, to the inputs",
                    path);

    struct symd_error ignored;
    struct symd_symbolizer *symbolizer = files->symbolizer;
    struct symd_module *found = NULL;
    if (noted && noted->path)
        found = keep_if_build(symd_module_open(symbolizer, noted->path, &ignored), build_id);
    if (!found && *build_id)
        found = keep_if_build(symd_module_open_build_id(symbolizer, build_id, &ignored), build_id);
    if (!found && *build_id)
        found = keep_if_build(symd_module_open(symbolizer, path, &ignored), build_id);
    *opened =
        noted ? (struct module_code){found, noted->placement.is_file_offset, noted->placement.bias}
              : (struct module_code){found, .is_file_offset = true};
    if (found)
        return true;
    if (!noted && !*build_id)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "%s: no input has this code; if it was generated, record with a jitdump file "
                    "and run 'perf inject --jit', and otherwise add the program to the inputs",
                    path);
    return fail(error, SYMD_ERROR_NOT_FOUND,
                "%s: packs, indexes and debug files hold no code; add the program or library "
                "itself%s%s, or the tarball from 'perf archive', to the inputs",
                path, *build_id ? ", with build-id " : "", build_id);
}

struct code_source code_files_source(struct code_files *files, enum symd_names names)
{
    return (struct code_source){open_code, files, names};
}

void code_files_free(struct code_files *files)
{
    vector_each(noted, &files->noted)
        free(noted->path);
    vector_free(&files->noted);
}

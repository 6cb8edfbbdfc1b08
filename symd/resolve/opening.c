#include "symd/resolve/opening.h"

#include "symd/base/file.h"
#include "symd/core/symbolizer.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/symbol_list.h"

struct symd_module *open_path(struct resolver *resolver, const char *root, const char *path,
                              enum symd_status *status)
{
    struct symd_error error = {.status = SYMD_ERROR_MEMORY};
    AUTO_FREE char *whole = string_format("%s%s", root, path);
    struct symd_module *file =
        whole ? symd_module_open(resolver->options.symbolizer, whole, &error) : NULL;
    if (status)
        *status = file ? SYMD_OK : error.status;
    resolver->profile->failed |= !file && error.status == SYMD_ERROR_MEMORY;
    return file;
}

static struct symd_module *open_if_same(struct resolver *resolver, struct image *image,
                                        const char *root, const char *path)
{
    enum symd_status status;
    struct symd_module *file = open_path(resolver, root, path, &status);
    if (!file) {
        if (status != SYMD_ERROR_NOT_FOUND)
            image->cause = CAUSE_UNREADABLE;
        return NULL;
    }
    struct build_id id = build_id_parse(symd_module_info(file)->build_id ?: "");
    if (is_recorded_build_id(&image->identity.build_id, &id))
        return file;
    image->cause = CAUSE_OTHER_BUILD;
    symd_module_close(file);
    return NULL;
}

struct symd_module *open_build(struct resolver *resolver, struct image *image,
                               const char *const *paths)
{
    struct symd_symbolizer *symbolizer = resolver->options.symbolizer;
    struct symd_module *file = NULL;
    image->cause = CAUSE_NOT_FOUND;
    /* By path first, since only a path leads to the split DWARF and debug links beside a file. */
    for (; *paths && !file; paths++) {
        if (symbolizer->options.sysroot)
            file = open_if_same(resolver, image, symbolizer->options.sysroot, *paths);
        if (!file)
            file = open_if_same(resolver, image, "", *paths);
    }
    struct symd_error error;
    struct build_id_text id = build_id_format(&image->identity.build_id);
    if (!file && !(file = symd_module_open_build_id(symbolizer, id.hex, &error)))
        resolver->profile->failed |= error.status == SYMD_ERROR_MEMORY;
    return file;
}

struct symd_module *open_named(struct resolver *resolver, const struct named_input *input)
{
    return input->is_on_disk ? open_path(resolver, "", input->input, NULL)
                             : symd_module_open_build_id(resolver->options.symbolizer,
                                                         build_id_format(&input->id).hex, NULL);
}

const char *trusted_root(const struct resolver *resolver)
{
    const char *sysroot = resolver->options.symbolizer->options.sysroot;
    return resolver->options.trust_paths && sysroot ? sysroot : "";
}

struct symd_module *open_at_path(struct resolver *resolver, struct image *image)
{
    enum symd_status status;
    struct symd_module *file = open_path(resolver, trusted_root(resolver), image->path, &status);
    if (!file)
        image->cause = status == SYMD_ERROR_NOT_FOUND ? CAUSE_NO_ID_MISSING : CAUSE_UNREADABLE;
    return file;
}

bool pass_over_list(struct resolver *resolver, const struct symd_error *error)
{
    resolver->profile->failed |= error->status == SYMD_ERROR_MEMORY;
    if (error->status == SYMD_ERROR_LIMIT)
        resolver_warn(resolver, "%s", error->message);
    return false;
}

bool load_symbol_text(struct resolver *resolver, struct text *text, const char *path)
{
    struct symd_error error;
    return symbol_text_load(text, path, &error) || pass_over_list(resolver, &error);
}

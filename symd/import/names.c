#include "symd/import/names.h"

#include <base/file.h>

/* Cuts the last part off `path`, and returns it. */
static const char *pop_part(char **path)
{
    char *slash = strrchr(*path, '/');
    const char *part = slash ? slash + 1 : *path;
    if (slash)
        *slash = '\0';
    else
        *path += strlen(*path);
    return part;
}

struct build_id kallsyms_build_id(const char *path)
{
    AUTO_FREE char *copy = strstr(path, "kernel.kallsyms]/") ? strdup(path) : NULL;
    char *rest = copy;
    if (!copy)
        return (struct build_id){0};
    /* Old releases name the file itself by the build-id. */
    const char *part = pop_part(&rest);
    if (strcmp(part, "kallsyms") == 0)
        part = pop_part(&rest);
    return strstr(pop_part(&rest), "kernel.kallsyms]") ? build_id_parse(part)
                                                       : (struct build_id){0};
}

char *familiar_name(const char *path, const struct build_id *id)
{
    AUTO_FREE char *copy = strdup(path);
    char *rest = copy;
    struct build_id_text text = build_id_format(id);
    for (int level = 0; copy && id->size && level < 2; level++)
        if (starts_with(pop_part(&rest), text.hex) && *rest)
            return strdup(pop_part(&rest));
    return strdup(path_base_name(path));
}

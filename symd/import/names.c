#include "symd/import/names.h"

#include <limits.h>
#include <stdio.h>

/* The last three parts of a path, from the end; "" where it has fewer. */
struct path_end {
    const char *parts[3];
    char text[PATH_MAX];
};

static void split_end(struct path_end *end, const char *path)
{
    size_t length = strlen(path);
    snprintf(end->text, sizeof end->text, "%s",
             path + length - min_u64(length, sizeof end->text - 1));
    char *rest = end->text;
    for (size_t i = 0; i < COUNT_OF(end->parts); i++) {
        char *slash = rest ? strrchr(rest, '/') : NULL;
        if (slash) {
            *slash = '\0';
            end->parts[i] = slash + 1;
        } else {
            end->parts[i] = rest ? rest : "";
            rest = NULL;
        }
    }
}

struct build_id kallsyms_build_id(const char *path)
{
    struct path_end end;
    split_end(&end, path);
    /* Old releases name the file itself by the build-id. */
    size_t id = strcmp(end.parts[0], "kallsyms") == 0;
    return strstr(end.parts[id + 1], "kernel.kallsyms]") ? build_id_parse(end.parts[id])
                                                         : (struct build_id){0};
}

char *familiar_name(const char *path, const struct build_id *id)
{
    struct path_end end;
    split_end(&end, path);
    struct build_id_text text = build_id_format(id);
    bool is_debuginfods =
        strcmp(end.parts[0], "debuginfo") == 0 || strcmp(end.parts[0], "executable") == 0;
    for (size_t i = 0; id->size && i + 1 < COUNT_OF(end.parts); i++)
        if (strcmp(end.parts[i], text.hex) == 0)
            return strdup(is_debuginfods ? "" : end.parts[i + 1]);
    return strdup(end.parts[0]);
}

#include "symd/source/find.h"

#include "symd/base/file.h"
#include "symd/source/origin.h"

#include <dirent.h>
#include <sys/stat.h>

enum {
    SHORT_COMMIT = 9 /* digits, as in "1.95.0 (59807616e 2026-04-14)" */
};

/* Takes over `path`, which may be NULL. */
static char *if_file(char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

static char *find_mapped(const struct source_mapping *mapping, const char *recorded)
{
    size_t length = strlen(mapping->from);
    while (length && mapping->from[length - 1] == '/')
        length--;
    const char *rest = recorded + min_u64(length, strlen(recorded));
    if (strncmp(recorded, mapping->from, length) != 0 || (length && *rest && *rest != '/'))
        return NULL;
    if (!*rest)
        return if_file(strdup(mapping->to));
    return if_file(string_format("%s/%s", *mapping->to ? mapping->to : ".", rest + (*rest == '/')));
}

/* Whether rustup's record of a toolchain names this commit. Another's lines would be wrong. */
static bool is_toolchain_of(const char *toolchain, const char *commit)
{
    AUTO_FREE char *path =
        string_format("%s/lib/rustlib/multirust-channel-manifest.toml", toolchain);
    CLEANUP(file_unmap) struct bytes manifest = {0};
    struct symd_error error;
    return path && file_map(path, &manifest, &error) && manifest.size &&
           memmem(manifest.data, manifest.size, commit, SHORT_COMMIT);
}

/* Looks for `rest` in each folder of HOME/PARENT; with a commit, only in that one's toolchain. */
static char *find_below(const char *home, const char *parent, const char *rest, const char *commit)
{
    AUTO_FREE char *path = home && rest ? string_format("%s/%s", home, parent) : NULL;
    DIR *folder = path ? opendir(path) : NULL;
    char *found = NULL;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        AUTO_FREE char *child = string_format("%s/%s", path, entry->d_name);
        if (child && *entry->d_name != '.' && (!commit || is_toolchain_of(child, commit)))
            found = if_file(string_format("%s/%s", child, rest));
    }
    if (folder)
        closedir(folder);
    return found;
}

static char *find_installed(const struct source_places *places, const char *recorded)
{
    struct origin origin = origin_of_path(recorded);
    const char *const prefix = "/rustc/";
    if (origin.kind == ORIGIN_RUST && starts_with(recorded, prefix)) {
        const char *commit = recorded + strlen(prefix);
        AUTO_FREE char *rest = string_format("lib/rustlib/src/rust/library/%s", origin.package);
        return strcspn(commit, "/") < SHORT_COMMIT
                   ? NULL
                   : find_below(places->rustup_home, "toolchains", rest, commit);
    }
    if (origin.kind == ORIGIN_GIT && places->cargo_home)
        return if_file(string_format("%s/git/checkouts/%s", places->cargo_home, origin.package));
    if (origin.kind != ORIGIN_REGISTRY || !origin.version_length)
        return NULL;
    AUTO_FREE char *vendored =
        string_format("lib/rustlib/src/rust/library/vendor/%s", origin.package);
    return find_below(places->cargo_home, "registry/src", origin.package, NULL)
           ?: find_below(places->rustup_home, "toolchains", vendored, NULL)
           ?: if_file(string_format("/usr/share/cargo/registry/%s", origin.package));
}

char *source_find(const struct source_places *places, const char *recorded)
{
    vector_each(mapping, &places->mappings) {
        char *found = find_mapped(mapping, recorded);
        if (found)
            return found;
    }
    return if_file(strdup(recorded)) ?: find_installed(places, recorded);
}

const char *source_advice(const char *recorded)
{
    switch (origin_of_path(recorded).kind) {
    case ORIGIN_RUST:
        return "run 'rustup component add rust-src' for the toolchain that built the program, or "
               "pass --source-map OLD=NEW";
    case ORIGIN_REGISTRY:
    case ORIGIN_GIT:
        return "run 'cargo fetch' in the project, or pass --source-map OLD=NEW";
    case ORIGIN_LOCAL:
        break;
    }
    return "pass --source-map OLD=NEW to say where its folder is now";
}

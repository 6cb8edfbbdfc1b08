#include "symd/source/origin.h"

#include "symd/base/file.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text[0] == (*prefixes)[0] && starts_with(text, *prefixes))
            return true;
    return false;
}

bool origin_is_standard(const char *module, const char *file, const char *function)
{
    static const char *const libraries[] = {
        "libc.so", "libc-2.",   "libm.so", "libm-2.",  "libpthread", "ld-linux", "ld-2.",
        "ld-musl", "libstdc++", "libc++",  "libgcc_s", "libstd-",    NULL};
    static const char *const folders[] = {
        "/rustc/",        "/rust/deps/", "/usr/src/rustc-", "library/core/", "library/std/",
        "library/alloc/", NULL};
    static const char *const namespaces[] = {"std::", "core::", "alloc::", "__gnu_cxx::", NULL};

    if (starts_with_any(path_base_name(module), libraries))
        return true;
    /* A name is weaker evidence than a path: anyone can implement a trait for a standard type. */
    if (!*file)
        return starts_with_any(function + (*function == '<'), namespaces);
    return starts_with_any(file, folders) || strstr(file, "/lib/rustlib/src/") ||
           strstr(file, "/include/c++/");
}

bool origin_is_system(const char *module, const char *file)
{
    static const char *const libraries[] = {"/lib", "/usr/lib", "/usr/local/lib", "/nix/", NULL};
    static const char *const headers[] = {"/usr/include/", "/usr/lib/", "/usr/local/include/",
                                          NULL};
    return *module == '[' || starts_with_any(file, headers) || strstr(file, "../sysdeps/") ||
           (starts_with_any(module, libraries) && strstr(path_base_name(module), ".so"));
}

/* What follows the first `marker` in `path`, or NULL, as also for a NULL path. */
static const char *after(const char *path, const char *marker)
{
    const char *found = path ? strstr(path, marker) : NULL;
    return found ? found + strlen(marker) : NULL;
}

static bool is_version(const char *text)
{
    for (int part = 0; part < 3; part++) {
        size_t digits = strspn(text, "0123456789");
        if (!digits || (part < 2 && text[digits] != '.'))
            return false;
        text += digits + 1;
    }
    return true;
}

/* Takes a folder NAME or NAME-VERSION. Both parts may hold dashes, as in sha-1-0.10.0-rc1. */
static struct origin package_at(enum origin_kind kind, const char *folder)
{
    const char *end = folder ? strchr(folder, '/') : NULL;
    if (!end || end == folder)
        return (struct origin){.kind = ORIGIN_LOCAL};
    const char *dash = folder + 1;
    while (dash < end && !(*dash == '-' && is_version(dash + 1)))
        dash++;
    const char *version = dash + (dash < end);
    return (struct origin){kind, folder, (int)(dash - folder), version, (int)(end - version), end};
}

/* Takes NAME-HASH/REVISION. */
static struct origin checkout_at(const char *folder)
{
    const char *revision = after(folder, "/"), *end = revision ? strchr(revision, '/') : NULL;
    const char *dash = end ? memrchr(folder, '-', (size_t)(revision - folder)) : NULL;
    if (!dash)
        return (struct origin){.kind = ORIGIN_LOCAL};
    return (struct origin){
        ORIGIN_GIT, folder, (int)(dash - folder), revision, (int)(end - revision), end};
}

struct origin origin_of_path(const char *path)
{
    if (origin_is_standard("", path, "")) {
        const char *vendored = after(path, "/vendor/") ?: after(path, "/rust/deps/");
        return vendored ? package_at(ORIGIN_REGISTRY, vendored)
                        : package_at(ORIGIN_RUST, after(path, "library/"));
    }
    if (strstr(path, "/git/checkouts/"))
        return checkout_at(after(path, "/git/checkouts/"));
    /* Cargo has a folder for each registry; distributions have just the one. */
    const char *folder = after(after(path, "registry/src/"), "/") ?: after(path, "cargo/registry/");
    struct origin origin = package_at(ORIGIN_REGISTRY, folder);
    if (origin.version_length)
        return origin;
    origin = package_at(ORIGIN_REGISTRY, after(path, "/vendor/"));
    return origin.kind && starts_with(origin.rest, "/src/") ? origin
                                                            : (struct origin){.kind = ORIGIN_LOCAL};
}

void origin_short_path(struct text *text, const char *path)
{
    struct origin origin = origin_of_path(path);
    if (origin.kind == ORIGIN_LOCAL)
        text_string(text, path);
    else if (origin.kind == ORIGIN_RUST)
        text_format(text, "%s%s", starts_with(origin.package, "std/") ? "" : "std/",
                    origin.package);
    else
        text_format(text, "%.*s%s%.*s%s", origin.name_length, origin.package,
                    origin.version_length ? "@" : "", origin.version_length, origin.version,
                    origin.rest);
}

#include "symd/source/origin.h"

#include "symd/base/affix.h"
#include "symd/base/file.h"

static bool is_rust_file(const char *path)
{
    return ends_with(path, path + strlen(path), ".rs");
}

/* What follows the first `marker` in `path`, or NULL, as also for a NULL path. */
static const char *after(const char *path, const char *marker)
{
    const char *found = path ? strstr(path, marker) : NULL;
    return found ? found + strlen(marker) : NULL;
}

/*
 * The folder that a crate of the standard library has in the compiler's source, or NULL. That lies
 * in /rustc/HASH, or wherever a distribution unpacked it, which is always called after it.
 */
static const char *find_rust_library(const char *path)
{
    static const char *const crates[] = {"core/", "std/", "alloc/", NULL};
    const char *library = after(path, "/library/");
    if (starts_with(path, "library/"))
        library = path + strlen("library/");
    if (!library)
        return after(path, "-rust-lib-src/"); /* Nix's copy of that folder */
    size_t length = (size_t)(library - path);
    if (memmem(path, length, "rustc", strlen("rustc")) || starts_with(path, "/rust/") ||
        memmem(path, length, "/rustlib/", strlen("/rustlib/")))
        return library;
    bool is_likely = library == path + strlen("library/") || starts_with(path, "/usr/src/") ||
                     starts_with(path, "./library/");
    return is_likely && starts_with_any(library, crates) ? library : NULL;
}

bool origin_is_standard(const char *module, const char *file, const char *function)
{
    static const char *const libraries[] = {
        "libc.so", "libc-2.",   "libm.so", "libm-2.",  "libpthread", "ld-linux", "ld-2.",
        "ld-musl", "libstdc++", "libc++",  "libgcc_s", "libstd-",    NULL};
    static const char *const folders[] = {"/rustc/", "/rust/deps/", "/usr/src/rustc-", NULL};
    static const char *const namespaces[] = {"std::", "core::", "alloc::", "__gnu_cxx::", NULL};

    if (starts_with_any(path_base_name(module), libraries))
        return true;
    /* A name is weaker evidence than a path: anyone can implement a trait for a standard type. */
    if (!*file)
        return starts_with_any(function + (*function == '<'), namespaces);
    if (starts_with_any(file, folders))
        return true;
    if (!is_rust_file(file))
        return strstr(file, "/include/c++/") != NULL;
    return find_rust_library(file) || after(after(file, "/rustc-1."), "/vendor/");
}

bool origin_is_system(const char *module, const char *file)
{
    static const char *const libraries[] = {"/lib", "/usr/lib", "/usr/local/lib", "/nix/", NULL};
    static const char *const headers[] = {"/usr/include/", "/usr/lib/", "/usr/local/include/",
                                          NULL};
    return *module == '[' || starts_with_any(file, headers) || strstr(file, "../sysdeps/") ||
           (starts_with(file, "/nix/store/") && strstr(file, "-dev/include/")) ||
           (starts_with_any(module, libraries) && strstr(path_base_name(module), ".so"));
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

static bool is_hash(const char *start, const char *end, size_t length)
{
    return (size_t)(end - start) == length && strspn(start, "0123456789abcdef") >= length;
}

/* Takes NAME-HASH/REVISION, or HASH/REVISION. */
static struct origin checkout_at(const char *folder)
{
    const char *revision = after(folder, "/"), *end = revision ? strchr(revision, '/') : NULL;
    if (!end)
        return (struct origin){.kind = ORIGIN_LOCAL};
    const char *dash = memrchr(folder, '-', (size_t)(revision - folder)) ?: folder;
    return (struct origin){
        ORIGIN_GIT, folder, (int)(dash - folder), revision, (int)(end - revision), end};
}

/* Cargo's two hashes give a checkout away, whatever its home has been turned into. */
static struct origin find_checkout(const char *path)
{
    const size_t hash_length = 16, revision_length = 7;
    if (strstr(path, "/git/checkouts/"))
        return checkout_at(after(path, "/git/checkouts/"));
    for (const char *folder = path; folder; folder = after(folder, "/")) {
        struct origin origin = checkout_at(folder);
        if (origin.kind && is_hash(origin.version, origin.rest, revision_length) &&
            is_hash(folder + origin.name_length + (origin.name_length > 0), origin.version - 1,
                    hash_length))
            return origin;
    }
    return (struct origin){.kind = ORIGIN_LOCAL};
}

size_t origin_package_length(const char *path)
{
    const char *end = strrchr(path, '/') ?: path;
    for (const char *at = path; (at = strstr(at, "/src/")); at++)
        end = at;
    return (size_t)(end - path);
}

static const char *folder_before(const char *path, const char *end)
{
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

/* A Rust package that was published has its version in its name, or lies with the vendored. */
static struct origin find_package(const char *path)
{
    const size_t store_hash = 33; /* with its dash */
    const char *end = path + origin_package_length(path), *folder = folder_before(path, end);
    const char *parent = folder > path ? folder_before(path, folder - 1) : path;
    bool is_vendored = ends_with(parent, folder, "-vendor/") ||
                       ends_with(parent, folder, "-vendor.tar.gz/") ||
                       ends_with(parent, folder, "-vendor-dir/");
    if (ends_with(path, folder, "/nix/store/") && (size_t)(end - folder) > store_hash)
        folder += store_hash;
    const char *bazel = memmem(folder, (size_t)(end - folder), "__", strlen("__"));
    struct origin origin = package_at(ORIGIN_REGISTRY, bazel ? bazel + strlen("__") : folder);
    return origin.version_length || is_vendored ? origin : (struct origin){.kind = ORIGIN_LOCAL};
}

struct origin origin_of_path(const char *path)
{
    if (origin_is_standard("", path, "")) {
        const char *vendored = after(path, "/vendor/") ?: after(path, "/rust/deps/");
        return vendored ? package_at(ORIGIN_REGISTRY, vendored)
                        : package_at(ORIGIN_RUST, find_rust_library(path));
    }
    /* Cargo has a folder for each registry; distributions have just the one. */
    const char *registry = after(path, "cargo/registry/");
    const char *folders[] = {after(after(path, "registry/src/"), "/"), registry,
                             after(registry, "/")};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct origin origin = package_at(ORIGIN_REGISTRY, folders[i]);
        if (origin.version_length)
            return origin;
    }
    struct origin origin = find_checkout(path);
    if (origin.kind)
        return origin;
    origin = package_at(ORIGIN_REGISTRY, after(path, "/vendor/"));
    if (origin.kind && (origin.version_length || starts_with(origin.rest, "/src/")))
        return origin;
    return is_rust_file(path) ? find_package(path) : (struct origin){.kind = ORIGIN_LOCAL};
}

/* Appends a path without "." and "..", except for those that climb out of a relative one. */
static void put_resolved(struct text *text, const char *path)
{
    if (*path == '/')
        text_char(text, *path++);
    size_t floor = text->length;
    for (size_t length; *path && !text->failed; path += length) {
        length = strcspn(path, "/");
        bool is_folder = path[length] == '/', is_parent = starts_with(path, "../");
        length += is_folder;
        if (is_parent && text->length > floor) {
            text->length =
                (size_t)(folder_before(text->data + floor, text->data + text->length - 1) -
                         text->data);
        } else if (*path != '/' && !starts_with(path, "./")) {
            text_append(text, path, length);
            floor = is_parent ? text->length : floor;
        }
    }
}

void origin_short_path(struct text *text, const char *path, const char *workspace)
{
    struct origin origin = origin_of_path(path);
    size_t inside = workspace && starts_with(path, workspace) ? strlen(workspace) : 0;
    if (origin.kind == ORIGIN_LOCAL || (inside && origin.rest < path + inside)) {
        put_resolved(text, path + inside);
    } else if (origin.kind == ORIGIN_RUST) {
        AUTO_TEXT struct text resolved = {0};
        put_resolved(&resolved, origin.package);
        const char *within = text_terminated(&resolved) ?: origin.package;
        text_format(text, "%s%s", starts_with(within, "std/") ? "" : "std/", within);
    } else {
        text_format(text, "%.*s%s%.*s", origin.name_length, origin.package,
                    !origin.name_length     ? "git@"
                    : origin.version_length ? "@"
                                            : "",
                    origin.version_length, origin.version);
        put_resolved(text, origin.rest);
    }
}

bool origin_is_loader(const char *path)
{
    const char *module = path_base_name(path);
    return starts_with(module, "ld-linux") || starts_with(module, "ld-2.") ||
           starts_with(module, "ld64.so");
}

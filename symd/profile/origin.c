#include "symd/profile/origin.h"

#include <base/file.h>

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

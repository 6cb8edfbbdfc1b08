#include "symd/core/options.h"

enum {
    LARGEST_OPTIONS = 4096 /* beyond this, `size` was never set */
};

static size_t stated_size(const void *options)
{
    size_t size;
    memcpy(&size, options, sizeof size);
    return size;
}

void copy_options(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (theirs)
        memcpy(ours, theirs, min_u64(our_size, stated_size(theirs)));
}

bool take_options(void *ours, size_t our_size, size_t least_size, const void *theirs,
                  const char *type_name, struct symd_error *error)
{
    size_t size = theirs ? stated_size(theirs) : least_size;
    if (size < least_size || size > LARGEST_OPTIONS)
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "%s has a size of %zu; zero the struct and set `size` to its sizeof", type_name,
                    size);
    for (size_t at = our_size; theirs && at < size; at++)
        if (((const uint8_t *)theirs)[at])
            return fail(error, SYMD_ERROR_ARGUMENT,
                        "%s sets a field at byte %zu, which libsymd " SYMD_VERSION
                        " does not know; leave it zero, or use a newer libsymd",
                        type_name, at);
    copy_options(ours, our_size, theirs);
    return true;
}

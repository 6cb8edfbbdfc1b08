#include "demangle/suffix.h"

#include "demangle/rust/scan.h"

#include <symd/demangle.h>

/* ThinLTO's .llvm.HASH, which rustc-demangle drops where nothing follows it. */
static size_t length_without_lto_hash(struct bytes suffix)
{
    const uint8_t *mark = memmem(suffix.data, suffix.size, ".llvm.", strlen(".llvm."));
    if (!mark)
        return suffix.size;
    for (const uint8_t *at = mark + strlen(".llvm."); at < suffix.data + suffix.size; at++)
        if (!is_digit(*at) && !(*at >= 'A' && *at <= 'F') && *at != '@')
            return suffix.size;
    return (size_t)(mark - suffix.data);
}

bool symd_is_suffix(struct bytes text)
{
    if (text.size && text.data[0] != '.' && text.data[0] != '$' && text.data[0] != '@')
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ' ' || text.data[i] > '~')
            return false;
    return true;
}

void symd_print_rust_suffix(struct bytes suffix, unsigned flags, struct output *out)
{
    if (!suffix.size)
        return;
    suffix.size = length_without_lto_hash(suffix);
    /* A clone is its function; a stub for it is not. */
    size_t dropped = flags & SYMD_DEMANGLE_SHORT
                         ? min_u64(length_before(suffix, '$'), length_before(suffix, '@'))
                         : 0;
    symd_output_bytes(out, suffix.data + dropped, suffix.size - dropped);
}

/* The length of `name` without its last clone mark. Other dots stay, as Go's names have many. */
static size_t length_without_clone(struct bytes name)
{
    static const struct {
        const char *mark;
        bool needs_number;
    } clones[] = {
        {".cold", false},  {".warm", false},       {".localalias", false}, {".isra", true},
        {".part", true},   {".constprop", true},   {".lto_priv", true},    {".llvm", true},
        {".__uniq", true}, {".specialized", true}, {".clone", true},       {"._omp_fn", true},
    };
    size_t end = name.size;
    while (end && is_digit(name.data[end - 1]))
        end--;
    bool has_number = end && end < name.size && name.data[end - 1] == '.';
    end = has_number ? end - 1 : name.size;
    for (size_t i = 0; i < COUNT_OF(clones); i++) {
        size_t length = strlen(clones[i].mark);
        if ((has_number || !clones[i].needs_number) && end > length &&
            memcmp(name.data + end - length, clones[i].mark, length) == 0)
            return end - length;
    }
    return name.size;
}

void symd_print_without_clones(struct bytes name, struct output *out)
{
    size_t version = length_before(name, '@');
    struct bytes function = {name.data, version};
    if (length_before(function, '.') < function.size)
        for (size_t shorter; (shorter = length_without_clone(function)) < function.size;)
            function.size = shorter;
    symd_output_bytes(out, function.data, function.size);
    symd_output_bytes(out, name.data + version, name.size - version);
}

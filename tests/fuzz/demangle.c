/* One mangling, chosen by PREFIX. An input is a byte of flags, and a symbol without its prefix. */
#include "tests/fuzz/fuzz.h"

#include <symd/demangle.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    unsigned flags = data[0] % (2 * SYMD_DEMANGLE_TYPES);
    bool is_bare_type = (flags & SYMD_DEMANGLE_TYPES) && strcmp(PREFIX, "_Z") == 0;
    const char *prefix = is_bare_type ? "" : PREFIX;
    size_t length = strlen(prefix) + size - 1;
    AUTO_FREE char *symbol = malloc(max_u64(length, 1)); /* no NUL, so that an overrun shows */
    memcpy(mempcpy(symbol, prefix, strlen(prefix)), data + 1, size - 1);

    size_t capacity = size / 2 + 1;
    AUTO_FREE char *start = malloc(capacity);
    enum symd_mangling mangling;
    size_t needed = symd_demangle(symbol, length, flags, start, capacity, &mangling);
    REQUIRE(needed <= (1 << 20) + 33 * length);
    if (mangling == SYMD_MANGLING_NONE && !(flags & SYMD_DEMANGLE_SHORT))
        REQUIRE(needed == length && memcmp(start, symbol, min_u64(length, capacity - 1)) == 0);

    AUTO_FREE char *whole = malloc(needed + 1);
    REQUIRE(symd_demangle(symbol, length, flags, whole, needed + 1, NULL) == needed);
    size_t shared = min_u64(needed, capacity - 1);
    REQUIRE(!whole[needed] && !start[shared] && memcmp(start, whole, shared) == 0);
    return 0;
}

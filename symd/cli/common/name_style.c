#include "symd/cli/common/name_style.h"

#include "symd/cli/common/console.h"

bool name_style_parse(const char *command, const char *value, enum symd_names *style)
{
    static const char *const spellings[] = {
        [SYMD_NAMES_FULL] = "full",
        [SYMD_NAMES_SHORT] = "short",
        [SYMD_NAMES_RAW] = "raw",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(value, spellings[i]) == 0) {
            *style = (enum symd_names)i;
            return true;
        }
    }
    console_usage_error(command, "--names takes full, short or raw, not '%s'", value);
    return false;
}

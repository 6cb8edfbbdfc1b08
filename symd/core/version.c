#include <symd/version.h>

const char *symd_version(void)
{
    return SYMD_VERSION;
}

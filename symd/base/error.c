#include "symd/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(struct symd_error *error, enum symd_status status, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

static const char *fix_for(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
        return "; check the path";
    case EACCES:
    case EROFS:
        return "; check its permissions";
    case ENOSPC:
    case EDQUOT:
        return "; free some space";
    default:
        return "";
    }
}

void error_set_from_errno(struct symd_error *error, const char *action, const char *path)
{
    int number = errno;
    enum symd_status status = SYMD_ERROR_IO;
    if (number == ENOENT || number == ENOTDIR)
        status = SYMD_ERROR_NOT_FOUND;
    else if (number == ENOMEM)
        status = SYMD_ERROR_MEMORY;
    char buffer[128];
    error_set(error, status, "%s: cannot %s: %s%s", path, action,
              strerror_r(number, buffer, sizeof buffer), fix_for(number));
}

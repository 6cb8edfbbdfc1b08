#include "symd/base/notify.h"

#include <stdarg.h>
#include <stdio.h>

void notify(const struct notifier *notifier, enum symd_notice kind, const char *format, ...)
{
    if (!notifier->receive)
        return;
    char message[2 * sizeof(struct symd_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    notifier->receive(notifier->context, kind, message);
}

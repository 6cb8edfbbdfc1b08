#include "symd/locate/search.h"

#include <stdarg.h>
#include <stdio.h>

void search_notify(const struct search *search, enum symd_notice kind, const char *format, ...)
{
    const struct symd_options *options = search->options;
    if (!options->notify)
        return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    options->notify(options->notify_context, kind, message);
}

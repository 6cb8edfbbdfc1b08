/* How the library tells its caller of what is no failure. A zeroed notifier tells nobody. */
#ifndef BASE_NOTIFY_H
#define BASE_NOTIFY_H

#include <symd/symd.h>

struct notifier {
    void (*receive)(void *context, enum symd_notice kind, const char *message);
    void *context;
};

#define NOTIFIER_OF(options) ((struct notifier){(options)->notify, (options)->notify_context})

__attribute__((format(printf, 3, 4))) void notify(const struct notifier *notifier,
                                                  enum symd_notice kind, const char *format, ...);

#define notify_warning(notifier, ...) notify(notifier, SYMD_NOTICE_WARNING, __VA_ARGS__)

#endif

/* How a text is to be symbolized. Everything here is borrowed. */
#ifndef BACKTRACE_OPTIONS_H
#define BACKTRACE_OPTIONS_H

#include "symd/base/notify.h"
#include "symd/formats/maps/maps.h"
#include "symd/slide/builds.h"

struct backtrace_options {
    /* Those that the user chose; if there are none, the cache's are searched. */
    struct builds *builds;
    /* Open the files that the text names. A server must not: then builds come by id or by fit. */
    bool trusts_paths;

    bool has_base;
    uint64_t base;           /* where the program's first byte was */
    const struct maps *maps; /* of the process, or NULL */

    enum symd_names names;
    bool writes_json; /* one object per trace, in place of the text */
    bool takes_only_markup;
    struct notifier notifier; /* hears what was inferred, and why a trace was left alone */
};

#endif

/*
 * Copying a pprof file, with functions and lines for the locations that have none. Everything else
 * keeps its bytes and its order, unknown fields included; new strings and functions come last.
 */
#ifndef SYMD_FORMATS_PPROF_FILL_H
#define SYMD_FORMATS_PPROF_FILL_H

#include "symd/base/notify.h"
#include "symd/base/sink.h"
#include "symd/formats/pprof/tables.h"

/* The caller decides which files may answer: a server, for one, must not heed a mapping's path. */
struct pprof_fill_options {
    /* NULL, with the cause and the fix in `error`, if the build is not at hand or has no id. */
    struct symd_module *(*open)(void *context, const struct pprof_mapping *mapping,
                                struct symd_error *error);
    void (*close)(void *context, struct symd_module *module); /* before the next is opened */
    void *context;

    enum symd_names names;
    bool leaves_uncompressed;
    struct notifier notifier; /* gets one warning for each module that keeps bare addresses */
};

/*
 * `input` may be compressed with gzip. Nothing is written unless it is sound. A sink without a
 * descriptor (-1) keeps it all. A module that is missing is no failure, but any other than
 * SYMD_ERROR_NOT_FOUND, _FORMAT or _DAMAGED from `open` is.
 */
bool pprof_fill(const char *name, struct bytes input, const struct pprof_fill_options *options,
                struct sink *sink, struct symd_error *error);

#endif

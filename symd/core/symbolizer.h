/* The settings that all of a symbolizer's modules share. */
#ifndef CORE_SYMBOLIZER_H
#define CORE_SYMBOLIZER_H

#include "symd/base/arena.h"
#include "symd/core/options.h"
#include "symd/locate/locate.h"

struct symd_symbolizer {
    struct symd_options options; /* whole, with a real thread count, and with strings of our own */
    struct arena strings;
    struct store store;
    struct search search;
};

__attribute__((format(printf, 3, 4))) void
symbolizer_notify(const struct symd_symbolizer *symbolizer, enum symd_notice kind,
                  const char *format, ...);

#endif

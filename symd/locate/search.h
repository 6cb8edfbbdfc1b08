/* The settings that every search for debug files shares, and how it reports its steps. */
#ifndef LOCATE_SEARCH_H
#define LOCATE_SEARCH_H

#include "cache/store.h"

#include <symd/symd.h>

/* Where to look. It borrows everything, and must outlive the debug_files made with it. */
struct search {
    const struct store *store;
    const struct symd_options *options;
    /* More .dwp and .dwo files to try, which came with an import; NULL, or a list that ends so. */
    const char *const *split_files;
};

__attribute__((format(printf, 3, 4))) void
search_notify(const struct search *search, enum symd_notice kind, const char *format, ...);

#endif

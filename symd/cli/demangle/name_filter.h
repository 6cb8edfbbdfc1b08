/* Finding mangled names within any text, and replacing them. Every other byte is kept. */
#ifndef CLI_NAME_FILTER_H
#define CLI_NAME_FILTER_H

#include "symd/base/text.h"

enum name_search {
    SEARCH_NOTHING,
    SEARCH_EVERYWHERE, /* also within words such as .text._ZN..., and half-demangled names */
    SEARCH_WORDS,      /* whole words, as c++filt does */
};

struct name_filter {
    enum name_search search;
    unsigned flags;         /* for symd_demangle() */
    bool strips_underscore; /* SEARCH_WORDS: c++filt -_ */
};

/* Appends `text` to `out`, with its names replaced. */
void name_filter_text(const struct name_filter *filter, const char *text, size_t length,
                      struct text *out);

/* Prints a line for each command-line argument. */
void name_filter_arguments(const struct name_filter *filter, char *const *arguments, int count);

/* Whether text may be cut after this byte without cutting a name. */
bool name_filter_may_cut_after(char byte);

#endif

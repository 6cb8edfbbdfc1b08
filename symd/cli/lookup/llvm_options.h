/* The command line of llvm-symbolizer and llvm-addr2line. */
#ifndef CLI_LLVM_OPTIONS_H
#define CLI_LLVM_OPTIONS_H

#include "symd/cli/common/response_files.h"
#include "symd/cli/common/search_options.h"
#include "symd/cli/lookup/llvm_format.h"

/* Set `is_addr2line`, and zero the rest. */
struct llvm_options {
    bool is_addr2line;

    struct llvm_style style;
    bool demangle;
    bool short_names;
    bool is_relative; /* addresses count from the image base */
    bool untags;
    bool skips_line_zero;
    bool filters_markup;
    uint64_t adjustment;
    const char *module; /* for lines that name none; may be NULL */
    bool module_is_build_id;
    struct search_options search;

    struct arguments arguments;
    size_t first_request; /* in `arguments` */
};

/* False if the program should end now, with `*status`. */
bool llvm_options_parse(struct llvm_options *options, int argc, char **argv, int *status);
void llvm_options_free(struct llvm_options *options);

#endif

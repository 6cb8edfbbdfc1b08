/* llvm-symbolizer --filter-markup: the rewriter, held to markup, with LLVM's summary of modules. */
#ifndef CLI_LLVM_MARKUP_H
#define CLI_LLVM_MARKUP_H

#include "symd/cli/lookup/llvm_options.h"

/* From standard input to standard output. False after a message. */
bool filter_markup(struct llvm_options *options);

#endif

/* One answer in each of llvm-symbolizer's three styles. */
#ifndef CLI_LLVM_FORMAT_H
#define CLI_LLVM_FORMAT_H

#include "symd/base/text.h"
#include "symd/cli/lookup/llvm_request.h"

#include <symd/symd.h>

enum llvm_output {
    OUTPUT_LLVM,
    OUTPUT_GNU,
    OUTPUT_JSON,
};

struct llvm_style {
    enum llvm_output output;
    bool addresses;
    bool functions;
    bool inlines;
    bool pretty;
    bool base_names;
    bool verbose;
    uint64_t context_lines;
};

struct llvm_answer {
    enum llvm_question question;
    const char *module;
    uint64_t address;                 /* as it was asked */
    uint64_t adjustment;              /* from the file's addresses to those of the asker */
    const struct symd_result *result; /* NULL if the module could not be read */
    const char *problem;              /* then, why */
    /* If not NULL, its place stands in for the innermost frame's, which has no line. */
    const struct symd_frame *approximation;
};

/* A JSON answer has no newline after it, since it may be an item of a list. */
void format_llvm(struct text *out, const struct llvm_style *style,
                 const struct llvm_answer *answer);

/* The answer to a line that is no request: text styles echo it, which clients use as a marker. */
void format_llvm_rubbish(struct text *out, const struct llvm_style *style, const char *line);

#endif

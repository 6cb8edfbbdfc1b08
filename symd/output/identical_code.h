/* The report's note on functions that the compiler or the linker folded into one. */
#ifndef OUTPUT_IDENTICAL_CODE_H
#define OUTPUT_IDENTICAL_CODE_H

#include "symd/output/writer.h"

/* Appends nothing if no such code was sampled. False if out of memory. */
bool describe_identical_code(struct text *out, const struct profile *profile,
                             const struct view *view);

#endif

/* The instructions of one function, with the share of each, between their source lines. */
#ifndef OUTPUT_ASSEMBLY_H
#define OUTPUT_ASSEMBLY_H

#include "symd/output/annotate.h"
#include "symd/view/copies.h"

/* Fails as write_annotation() does, and if none of the function's code can be had. */
bool write_assembly(const struct profile *profile, const struct view *view,
                    const struct annotate_options *options, const struct code_source *source,
                    struct text *out, struct symd_error *error);

#endif

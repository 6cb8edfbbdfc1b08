/* The instructions of one function as JSON; docs/views.md has the fields. */
#ifndef SYMD_OUTPUT_ASSEMBLY_JSON_H
#define SYMD_OUTPUT_ASSEMBLY_JSON_H

#include "symd/view/copies.h"

/* A lack of memory shows in `out`. */
void put_assembly_json(struct text *out, const struct profile *profile, const struct view *view,
                       const char *function, const struct copies *copies);

#endif

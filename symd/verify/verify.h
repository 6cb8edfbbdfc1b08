/* Comparing a module's answers with libdw's, at every address where a line-table row starts. */
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "symd/base/text.h"

#include <symd/symd.h>

struct verification {
    size_t compared; /* addresses */
    size_t different;
    size_t undecided;   /* differences in folded code, or where discarded code overlaps real code */
    struct text report; /* both chains of each difference; the caller frees it */
};

/* `verification` starts zeroed. False if either reader fails. */
bool verify_module(struct symd_module *module, const char *path, struct verification *verification,
                   struct symd_error *error);

#endif

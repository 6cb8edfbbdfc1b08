/* Finding the list of symbols that belongs to a recording's kernel. */
#ifndef RESOLVE_KALLSYMS_H
#define RESOLVE_KALLSYMS_H

#include "symd/locate/search.h"
#include "symd/resolve/read_ahead.h"
#include "symd/resolve/resolver.h"

/* The list that was last asked for, which recordings and modules share. Set the first member, and
 * zero the rest. */
struct kallsyms {
    const arrival_list *unstored; /* lists among the inputs that the cache could not take */
    struct read_ahead ahead;
    struct symbol_list list;
    char *path;        /* that it was read from */
    uint64_t slide;    /* from a recorded address to the list's */
    bool may_be_stale; /* it is a stored copy of the running kernel's */

    const struct recorded_kernel *kernel; /* that it was last sought for, and with what outcome */
    enum cause cause;
};

/* Plans to read ahead the list that a kernel with this build-id, or none, is likely to need. */
void kallsyms_expect(struct kallsyms *kallsyms, struct resolver *resolver,
                     const struct build_id *id);

/* Makes `list` and `slide` those of the recording's kernel, or says why it cannot. */
enum cause kallsyms_load(struct kallsyms *kallsyms, struct resolver *resolver,
                         const struct recording *recording);

/* Replaces a list that may be stale with the running kernel's own, if that can be read. */
void kallsyms_refresh(struct kallsyms *kallsyms, struct resolver *resolver);

/* Whether the recording was made under the kernel that runs now, or the user says so. */
bool is_running_kernel(struct kallsyms *kallsyms, struct resolver *resolver,
                       const struct recording *recording);

void kallsyms_free(struct kallsyms *kallsyms);

#endif

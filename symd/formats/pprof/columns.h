/* The sample types of a pprof file, as events of a profile. */
#ifndef SYMD_FORMATS_PPROF_COLUMNS_H
#define SYMD_FORMATS_PPROF_COLUMNS_H

#include "symd/formats/common/load.h"
#include "symd/formats/pprof/tables.h"

struct column {
    uint32_t event;
    enum event_unit unit;
    uint64_t factor; /* from the file's unit to ours */

    /* How many samples lie behind a value is not stored: it is about `basis` over `interval`. */
    size_t basis; /* a column */
    uint64_t interval;
};

/* One for each sample type, for the caller to free; or NULL. The default becomes the first event.
 */
struct column *columns_add(struct load *load, const struct pprof *pprof);

/* `sum`, with the event and the amounts of one column of a sample's values. */
struct profile_sample column_sum(const struct column *columns, size_t index, const int64_t *values,
                                 struct profile_sample sum);

#endif

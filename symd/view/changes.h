/*
 * Where a series of histograms changes. Of all ways to cut it into runs, this finds the one whose
 * runs are purest, after a price for each cut.
 */
#ifndef SYMD_VIEW_CHANGES_H
#define SYMD_VIEW_CHANGES_H

#include "symd/base/common.h"

enum {
    HISTOGRAM_CLASSES = 12
};

struct histogram {
    float counts[HISTOGRAM_CLASSES];
};

/* Sets `starts_run[i]` where a run begins. It takes `count` squared steps. False if out of memory.
 */
bool find_changes(const struct histogram *series, size_t count, bool *starts_run);

#endif

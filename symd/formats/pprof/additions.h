/*
 * What filling in adds to a pprof file, already encoded: the lines of locations, and the functions
 * and strings that those refer to. It borrows the tables. A lack of memory shows in the texts.
 */
#ifndef SYMD_FORMATS_PPROF_ADDITIONS_H
#define SYMD_FORMATS_PPROF_ADDITIONS_H

#include "symd/formats/pprof/tables.h"

#include <symd/symd.h>

enum pprof_detail {
    DETAIL_NONE,
    DETAIL_FUNCTIONS,
    DETAIL_LINES,
};

struct pprof_additions {
    const struct pprof *pprof;
    struct text tables; /* fields of the Profile */
    struct text lines;  /* fields of its Locations */
    struct line_run {
        size_t start;
        size_t size;
    } * runs;         /* by location: its part of `lines` */
    uint8_t *details; /* by mapping: the best enum pprof_detail that it gained */

    struct id_map strings;     /* from the addresses of one module's strings, to indexes */
    struct interner functions; /* the numbers of each */
    VECTOR(uint64_t) function_ids;
    uint32_t string_count;
};

/* False if out of memory; free it in either case. */
bool pprof_additions_init(struct pprof_additions *additions, const struct pprof *pprof);
void pprof_additions_free(struct pprof_additions *additions);

/* False, and nothing is added, if the result has no name. */
bool pprof_additions_add(struct pprof_additions *additions, uint32_t location,
                         const struct symd_result *result);

/* Call it before the module that the results came from is closed. */
void pprof_additions_end_module(struct pprof_additions *additions);

#endif

/*
 * A command ends at the first allocation that fails. libarchive, libdw and libzstd crash on some
 * such failures, and a search would take one for a missing file and answer with less. So code that
 * only commands run never tests an allocation.
 */
#ifndef CLI_ALLOCATION_H
#define CLI_ALLOCATION_H

/* For a server, which must outlive a request that is too large. Call it before starting threads. */
void allocation_let_fail(void);

#endif

/*
 * A command ends at the first allocation that fails. libarchive, libdw and libzstd crash on some
 * such failures, and a search would take one for a missing file and answer with less. So code that
 * only commands run never tests an allocation.
 */
#ifndef CLI_ALLOCATION_H
#define CLI_ALLOCATION_H

/* For a server, which must outlive a request that is too large. Call it before starting threads. */
void allocation_let_fail(void);

/*
 * For any other command, at its start. Page faults and clearing fresh pages are a tenth of its
 * time, so where few threads would wait for each other, they share one heap on huge pages. Its
 * freed blocks are used again, but never given back.
 */
void allocation_use_huge_pages(void);

#endif

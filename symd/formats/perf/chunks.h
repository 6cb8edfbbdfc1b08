/*
 * Reading a stretch of a file on several threads. Each reads a chunk and finds its repeats, and the
 * chunks then go on to the queue in order.
 *
 * Nothing marks the start of a record, so each chunk waits to hear where the one before it ended.
 * That takes only a walk over the sizes.
 */
#ifndef SYMD_FORMATS_PERF_CHUNKS_H
#define SYMD_FORMATS_PERF_CHUNKS_H

#include "symd/formats/perf/abridger.h"

/*
 * Adds the records from `start` on that lie before `end`, and gives where it stopped. It stops
 * early at anything that a run cannot hold, and at any trouble, and leaves that to a stream.
 */
uint64_t add_chunks(struct abridger *abridger, int descriptor, uint64_t start, uint64_t end,
                    unsigned threads);

#endif

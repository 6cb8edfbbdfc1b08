/*
 * Copies a text, with the frames of its backtraces rewritten. Bytes go in, in pieces of any size,
 * and are appended to `out`, which the caller may empty between calls. Lines that are part of a
 * trace, or come soon after one, are held back until it has ended. For one thread at a time.
 */
#ifndef BACKTRACE_REWRITER_H
#define BACKTRACE_REWRITER_H

#include "symd/backtrace/options.h"
#include "symd/base/text.h"

struct rewriter;

#define AUTO_REWRITER CLEANUP(rewriter_free)

/* It borrows both. NULL if out of memory. */
struct rewriter *rewriter_new(const struct backtrace_options *options, struct text *out);
void rewriter_free(struct rewriter **pointer);

/* A trace that cannot be read is no failure: it is copied, and the notifier hears why. */
bool rewriter_feed(struct rewriter *rewriter, struct bytes text, struct symd_error *error);
bool rewriter_finish(struct rewriter *rewriter, struct symd_error *error);

/* For a live input: 0 if nothing is held back, else a number that grows while a trace does. */
uint64_t rewriter_progress(const struct rewriter *rewriter);

/* Writes the whole lines that are held back; if patient, not while more frames might help. */
bool rewriter_pause(struct rewriter *rewriter, bool is_patient, struct symd_error *error);

#endif

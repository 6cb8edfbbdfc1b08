/*
 * The Firefox Profiler's processed format, gzipped. It knows a profile only through the public API,
 * so whatever it does, any other converter can do.
 */
#ifndef SYMD_OUTPUT_FIREFOX_ENCODER_H
#define SYMD_OUTPUT_FIREFOX_ENCODER_H

#include "symd/output/firefox/tables.h"

struct firefox_options {
    bool weigh_by_period;
    struct source_reader sources;
    unsigned threads;
};

/* Shows the selected events as samples, and all waits as markers. False if it ran out of memory. */
bool firefox_encode(const struct symd_profile *profile, struct firefox_options options,
                    struct sink *sink);

#endif

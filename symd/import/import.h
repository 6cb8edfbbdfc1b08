/*
 * One call of symd_cache_add(). It first gathers files from all of its inputs (gather.c), so that
 * a program meets its debug files wherever they are among them, and then stores build after build
 * (build.c). Both stages run on several threads.
 */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "cache/workspace.h"
#include "symd/base/once.h"
#include "symd/base/vector.h"
#include "symd/locate/search.h"

#include <symd/cache.h>

struct import {
    struct symd_cache_add_options options;
    struct search search;
    const char *limit_advice; /* or NULL; see archive/member.h */

    struct once workspace_opened;
    struct workspace workspace;
    struct symd_error workspace_error;

    pthread_mutex_t lock; /* for what follows, and for the callbacks */
    arrival_list arrivals;
    arrival_list kallsyms;
    struct symd_error first_failure;
    const char *stage;
    uint64_t done;
    uint64_t total;
};

void arrival_free(struct arrival *arrival);
void arrival_list_free(arrival_list *list);

void import_init(struct import *import, struct symd_symbolizer *symbolizer,
                 const struct symd_cache_add_options *options);
void import_free(struct import *import);

/* Opened on first use, so that an input with nothing to store needs no cache. NULL on failure. */
struct workspace *import_workspace(struct import *import, struct symd_error *error);

void import_fail(struct import *import, const struct symd_error *error);
void import_report(struct import *import, const struct symd_cache_addition *addition);
void import_begin_stage(struct import *import, const char *stage, uint64_t total);
void import_advance(struct import *import, uint64_t bytes);

/* Makes a message that starts with an arrival's temporary path start with its origin instead. */
void name_origin_in(struct symd_error *error, const struct arrival *arrival);

/* Fills `arrivals` and `kallsyms`. An arrival with no path is a build-id that the user named. */
void import_gather(struct import *import, const char *const *names, size_t count);

/* Sorts the arrivals, and lets the search find them. No more may be added. */
void import_offer_arrivals(struct import *import);

/* Stores them. Returns false with the import's first failure. */
bool import_store(struct import *import, struct symd_error *error);

/* One build to store, from the `count` arrivals that have its build-id. */
struct build_job {
    const struct arrival *arrivals;
    size_t count;
    bool only_split_files; /* store nothing unless .dwp or .dwo files can be added */
};

/* Reports what it did, or its failure. Returns whether the store changed. */
bool import_build(struct import *import, const struct build_job *job, unsigned threads);
void import_kallsyms(struct import *import, const struct arrival *arrival);

#endif

/*
 * The modules that a service has open, shared by all its threads. Those that nobody is using are
 * closed, least recently used first, to stay within a budget. The table's lock is never held while
 * a file is opened or read, so a slow module delays only those who asked for it.
 */
#ifndef SERVE_MODULES_H
#define SERVE_MODULES_H

#include "symd/base/error.h"
#include "symd/base/map.h"
#include "symd/base/once.h"
#include "symd/serve/indexer.h"

#include <symd/symd.h>

enum {
    MOST_MODULES = 4096, /* each takes a few of the 65,530 mappings that Linux allows */
    MOST_ATTEMPTS = 4,   /* at a module whose files keep changing */
};

struct open_module {
    struct symd_module *module;
    uint64_t identity; /* the same after reopening, unless it is another build */
    uint64_t serial;   /* from 1; never the same again */
    atomic_bool was_announced;

    /* The rest is the table's. */
    struct once opened;
    struct symd_error error;
    unsigned faults_before;
    _Atomic uint64_t review_at;
    unsigned users;
    bool is_listed;
    uint64_t memory;
    struct open_module *prev, *next;
    UT_hash_handle hh;
    char key[];
};

struct module_counts {
    uint64_t open;
    uint64_t memory;
    uint64_t opened;
    uint64_t evicted;
    uint64_t replaced;
};

/* Set the first three, and zero the rest. */
struct module_table {
    struct symd_symbolizer *symbolizer;
    struct indexer *indexer;
    uint64_t max_memory;

    pthread_mutex_t lock;
    struct open_module *by_key;
    struct open_module *idle; /* oldest first */
    struct module_counts counts;
};

/*
 * The module as its files are now, to be given back. NULL on failure. At most once a second, a
 * borrower also searches for whatever the module lacks.
 */
struct open_module *module_table_borrow(struct module_table *table, struct module_name name,
                                        struct symd_error *error);
void module_table_give_back(struct module_table *table, struct open_module *entry);

/* False if a file has changed since opening. Then nothing just read from it can be trusted. */
bool open_module_is_intact(const struct open_module *entry);

/* For a caller that has met MOST_ATTEMPTS modules that were not intact. Returns false. */
bool fail_changing(struct module_name name, struct symd_error *error);

struct module_counts module_table_counts(struct module_table *table);

/* Nothing may be borrowed. */
void module_table_free(struct module_table *table);

#endif

/*
 * The server's side of one upload, which may be anything that `symd cache add` takes. It is written
 * to the cache's workspace, and nothing is stored until all of it has come and been checked.
 */
#ifndef SYMD_PUBLISH_INTAKE_H
#define SYMD_PUBLISH_INTAKE_H

#include "symd/base/json.h"
#include "symd/import/import.h"
#include "symd/publish/deposit.h"

struct intake_options {
    struct symd_symbolizer *symbolizer;
    uint64_t max_unpacked;
    const char *name; /* either may be NULL */
    const char *label;
    struct build_id expected; /* the one build that the upload is of, or none */
};

struct intake_build {
    struct deposit deposit;
    bool was_here;
    bool is_stored;
    bool is_changed;
    const char *contents;
    char name[256];
};

/* Zero it before intake_begin(), and do not move it. It borrows the options' strings. */
struct intake {
    struct intake_options options;
    struct symd_options search_options;
    struct import import;
    struct depot depot;
    char *path;
    char *sources_path;
    VECTOR(struct intake_build) builds;
    uint64_t size; /* of the files that came out of the upload */

    pthread_mutex_t lock;
    struct text warnings; /* the items of a JSON list */
};

/* Returns the descriptor that the upload is to be written to, for the caller to close; or -1. */
int intake_begin(struct intake *intake, const struct intake_options *options,
                 struct symd_error *error);

/* Unpacks the whole upload, and lists its builds. */
bool intake_examine(struct intake *intake, struct symd_error *error);

/* Stores and indexes them. If it succeeds, they are durable. */
bool intake_store(struct intake *intake, struct symd_error *error);

/* The members "builds" and "warnings". */
void intake_report(const struct intake *intake, struct json_writer *json);

void intake_free(struct intake *intake);

#endif

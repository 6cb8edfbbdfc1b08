/* The build-ids that are most asked for and not found, so that somebody can publish them. */
#ifndef SERVE_MISSING_H
#define SERVE_MISSING_H

#include "symd/base/build_id.h"
#include "symd/base/json.h"
#include "symd/base/vector.h"

#include <pthread.h>
#include <time.h>

enum {
    MOST_MISSING = 1000 /* then a new one takes the place of the least asked for */
};

/* A zeroed one is empty. Any thread may use it. */
struct missing_builds {
    pthread_mutex_t lock;
    VECTOR(struct missing_build {
        struct build_id id;
        uint64_t requests;
        time_t last_asked;
    })
    builds;
};

void missing_builds_note(struct missing_builds *missing, const char *build_id);

/* Also forgets any start of it, which is all that some clients know. */
void missing_builds_forget(struct missing_builds *missing, const char *build_id);

/* As the member "missing", most asked for first. */
void missing_builds_write(struct missing_builds *missing, struct json_writer *json);

void missing_builds_free(struct missing_builds *missing);

#endif

/* All the files of one build that a server should have, and the tar file that carries them. */
#ifndef SYMD_PUBLISH_PARCEL_H
#define SYMD_PUBLISH_PARCEL_H

#include "symd/base/notify.h"
#include "symd/base/text.h"
#include "symd/locate/locate.h"
#include "symd/publish/digest.h"

struct parcel_file {
    char *name; /* in the tar file */
    struct bytes contents;
    struct digest digest;
    bool is_wanted; /* for the caller to set */
};

/* A zeroed one is empty. */
struct parcel {
    const char *title; /* borrowed from an arrival */
    struct debug_files build;
    struct decoder *decoder; /* if one was needed; it holds the split files */
    struct text sources;
    VECTOR(struct parcel_file) files;
};

/* From the `count` arrivals that have one build-id, and whatever the search finds for them. */
bool parcel_make(struct parcel *parcel, struct search *search, const struct arrival *arrivals,
                 size_t count, bool has_sources, struct symd_error *error);

/* Writes the wanted files, compressed. */
bool parcel_write(const struct parcel *parcel, int descriptor, struct symd_error *error);

void parcel_free(struct parcel *parcel);

#endif

/*
 * The code that a recording's processes and its kernel have mapped, as images in spaces. Running
 * out of memory marks the profile as failed.
 */
#ifndef SYMD_FORMATS_PERF_MAPPINGS_H
#define SYMD_FORMATS_PERF_MAPPINGS_H

#include "symd/formats/perf/generated.h"

/* Set the first five members, and zero the rest. It borrows them. */
struct mappings {
    struct images *images;
    struct tasks *tasks;
    const struct header *header;
    struct generated_code *generated;
    bool trusts_paths;

    struct space *kernel_space; /* modules and generated code */
    uint32_t kernel_version;    /* as that of a process */
    struct identity kernel;     /* owns every other kernel address */
    uint64_t kernel_extent;
    uint32_t kernel_image;  /* 0 until it is needed */
    id_vector unidentified; /* the images that came without a build-id */
    struct id_map latest_image_by_path;
    bool has_guests;
    bool are_incomplete; /* perf gave up listing those of a running process */
};

/* Applies a record about a mapping or a kernel symbol, and ignores any other. */
void mappings_apply(struct mappings *mappings, const struct record *record, uint64_t time);

/* The location of an address, where `mode` is a PERF_RECORD_MISC_ processor mode. */
uint32_t mappings_locate(struct mappings *mappings, const struct space *space, unsigned mode,
                         uint64_t address, bool is_return_address);

/* Tells the images what only the whole recording shows, and describes its kernel. */
void mappings_finish(struct mappings *mappings, struct recorded_kernel *kernel);
void mappings_free(struct mappings *mappings);

#endif

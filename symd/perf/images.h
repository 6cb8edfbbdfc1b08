/*
 * The files and other code that a system has mapped. Each becomes a module of the session's profile
 * when an address first falls in it.
 */
#ifndef PERF_IMAGES_H
#define PERF_IMAGES_H

#include "symd/perf/system.h"

void system_name_image(struct system *system, struct image *image, enum image_kind kind,
                       const char *path, const char *symbol);

/* The image's index, which is the same for each of its mappings. NO_ID if out of memory. */
uint32_t system_add_image(struct system *system, const struct image *image, uint64_t base,
                          uint64_t extent, uint64_t time);

/* The location of an address, where `mode` is a PERF_RECORD_MISC_ processor mode. */
uint32_t system_locate(struct system *system, const struct space *space, unsigned mode,
                       uint64_t address, bool is_return_address);

/* The kernel's build-id, as far as the recording has told it. */
const struct build_id *system_kernel_id(const struct system *system);

/* Tells the session's modules what only the whole recording shows, and completes `kernel`.
 * Addresses may still be located afterwards. */
void system_finish(struct system *system);

#endif

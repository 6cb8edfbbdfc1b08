/* What the readers of inputs without times share: pprof files, and the dumps of allocators. */
#ifndef SYMD_FORMATS_COMMON_SUMS_H
#define SYMD_FORMATS_COMMON_SUMS_H

#include "symd/formats/common/load.h"

/* All the bytes of an input, mapped or read. A zeroed one is empty. */
struct whole_input {
    struct bytes bytes;
    struct bytes mapping;
    struct text copy;
};

#define AUTO_WHOLE_INPUT CLEANUP(whole_input_free)

/* Stops reading soon after `limit`, for the parser to refuse. */
bool whole_input_read(struct whole_input *input, const struct input_files *files, size_t limit,
                      struct symd_error *error);
void whole_input_free(struct whole_input *input);

/* The `is_stream` of a format that is read whole. */
bool is_always_stream(struct bytes start);

/* Fails if the filter asks for times. */
bool sums_begin(struct load *load, struct recording *recording, const char *name,
                struct symd_error *error);

uint32_t sums_add_event(struct load *load, const char *name, enum event_unit unit);

/* An empty stack belongs to nothing. */
uint32_t sums_add_stack(struct load *load, const id_vector *locations);

/* Unless it weighs nothing, or the filter leaves its thread out. */
void sums_add(struct load *load, struct profile_sample sum);

/* The kind of image that a process has mapped under this path or label; or IMAGE_NONE. */
enum image_kind image_kind_of_path(const char *path);

#endif

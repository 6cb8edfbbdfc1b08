/*
 * Which file an image was mapped from. A build-id decides, unless perf read it from the wrong file.
 * Without one it takes evidence: for the file at the recorded path, for that under the root of a
 * process that still runs, or for one that the user named.
 */
#ifndef SYMD_RESOLVE_FILE_CHOICE_H
#define SYMD_RESOLVE_FILE_CHOICE_H

#include "symd/resolve/resolver.h"

/* For the caller to close; or NULL, with the image's cause. */
struct symd_module *open_file_that_ran(struct resolver *resolver, struct image *image);

/* Lets one image serve all those without build-ids that vouch for the file at one path. */
void unite_files(struct resolver *resolver);

#endif

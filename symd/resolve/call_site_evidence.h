/*
 * Finding the file behind an image that has a path but no build-id, as in a heap dump: in the build
 * that ran, each of the image's return addresses follows a call.
 */
#ifndef SYMD_RESOLVE_CALL_SITE_EVIDENCE_H
#define SYMD_RESOLVE_CALL_SITE_EVIDENCE_H

#include "symd/base/notify.h"
#include "symd/resolve/images.h"

/* From the image's path, the inputs or the cache. On failure it sets the image's cause. */
struct symd_module *open_by_call_sites(const struct images *images, struct image *image,
                                       struct symd_symbolizer *symbolizer,
                                       const struct notifier *notifier);

#endif

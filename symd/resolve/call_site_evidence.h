/*
 * Finding the file behind an image that has a path but no build-id, as in a heap dump: in the build
 * that ran, each of the image's return addresses follows a call.
 */
#ifndef SYMD_RESOLVE_CALL_SITE_EVIDENCE_H
#define SYMD_RESOLVE_CALL_SITE_EVIDENCE_H

#include "symd/base/notify.h"
#include "symd/resolve/images.h"
#include "symd/slide/builds.h"

/* One of `builds`, to which it adds the image's path and the cache. Or NULL, with the image's
 * cause. */
struct build *find_by_call_sites(const struct images *images, struct image *image,
                                 struct builds *builds, const struct notifier *notifier);

/* The same, as a module for the caller to close. */
struct symd_module *open_by_call_sites(const struct images *images, struct image *image,
                                       struct symd_symbolizer *symbolizer,
                                       const struct notifier *notifier);

#endif

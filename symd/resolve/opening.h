/* Opening the file behind an image. On failure these set the image's cause. */
#ifndef RESOLVE_OPENING_H
#define RESOLVE_OPENING_H

#include "symd/resolve/resolver.h"

/*
 * The build that the image names: at one of `paths`, a list that ends with NULL, or wherever the
 * symbolizer finds it.
 */
struct symd_module *open_build(struct resolver *resolver, struct image *image,
                               const char *const *paths);

/* Whatever is at the image's path; under the sysroot, if paths are trusted. */
struct symd_module *open_at_path(struct resolver *resolver, struct image *image);

/* These two leave the cause alone. `status` may be NULL. */
struct symd_module *open_path(struct resolver *resolver, const char *root, const char *path,
                              enum symd_status *status);
struct symd_module *open_named(struct resolver *resolver, const struct named_input *input);

/* What to put before a recorded path that is taken on trust. */
const char *trusted_root(const struct resolver *resolver);

/* For a list of symbols that cannot be read. One that is not there is no news. Returns false. */
bool pass_over_list(struct resolver *resolver, const struct symd_error *error);

/* Reads a list, or passes over it. */
bool load_symbol_text(struct resolver *resolver, struct text *text, const char *path);

#endif

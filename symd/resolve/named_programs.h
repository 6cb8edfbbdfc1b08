/*
 * Matching the programs that the user named to an image whose build-id does not lead to a file. One
 * is taken if it has the image's name and nothing speaks against it, or if its code proves it.
 */
#ifndef SYMD_RESOLVE_NAMED_PROGRAMS_H
#define SYMD_RESOLVE_NAMED_PROGRAMS_H

#include "symd/resolve/resolver.h"

/* The format of a warning, which takes the input and the module's name. */
#define BY_NAME_ALONE                                                                            \
    "%s: taken to be the %s that ran by its name alone, as no build-id tells; if it is another " \
    "build, its names are wrong"

/* For the caller to close, or NULL. Sets the image's `named`. */
struct symd_module *open_named_program(struct resolver *resolver, struct image *image);

/* Tells the user what the match rests on. False if stacks that were unwound since refute it. */
bool confirm_named_program(struct resolver *resolver, const struct image *image);

/* The path of a named program that has the image's build-id, but other code than its path has. */
const char *named_twin_of(const struct resolver *resolver, const struct image *image);

#endif

/* Names for a profile's modules that are short, yet tell two of one name apart. */
#ifndef SYMD_VIEW_MODULE_NAMES_H
#define SYMD_VIEW_MODULE_NAMES_H

#include "symd/profile/profile.h"

/*
 * A string for each module, which is added to the profile: its base name, with as many folders as
 * set it apart, or else with the start of its build-id. The caller frees the array; NULL if out of
 * memory.
 */
uint32_t *name_modules(struct profile *profile);

#endif

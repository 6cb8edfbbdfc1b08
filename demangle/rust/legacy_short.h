/* A legacy name without its generic arguments. */
#ifndef DEMANGLE_RUST_LEGACY_SHORT_H
#define DEMANGLE_RUST_LEGACY_SHORT_H

#include "demangle/output.h"

bool symd_rust_legacy_print_short(struct bytes components, struct output *out);

#endif

/*
 * Names and unwind tables for the images of a core. A file is found by its build-id. One that has
 * none, or whose first page was lost, is unwound on trial and then has to pass the call-site test.
 */
#ifndef SYMD_SESSION_CRASH_PROVIDER_H
#define SYMD_SESSION_CRASH_PROVIDER_H

#include "symd/formats/core/mapped_code.h"
#include "symd/resolve/resolver.h"
#include "symd/slide/builds.h"

struct crash_image {
    const struct mapped_code *code;
    struct build *build; /* that it was unwound with, unless a build-id led to another file */
    bool is_refuted;     /* so its callers are not to be believed */
};

/* The provider's state. It borrows the core and the builds, among which are the user's. */
struct crash_provider {
    const struct core_file *core;
    struct builds *builds;
    VECTOR(struct crash_image) images; /* beside the resolver's */
};

extern const struct provider_calls crash_provider_calls;

#endif

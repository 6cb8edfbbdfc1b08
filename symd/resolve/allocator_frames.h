/* A heap profile's stacks start inside the profiler, which would make every hot spot the same. */
#ifndef SYMD_RESOLVE_ALLOCATOR_FRAMES_H
#define SYMD_RESOLVE_ALLOCATOR_FRAMES_H

#include "symd/profile/profile.h"

bool is_allocator_library(const char *path);

/* Makes each start at the caller of malloc or its like. It takes frames that have been named. */
void trim_allocator_frames(struct profile *profile);

#endif

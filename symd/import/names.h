/* What a file's path says about it, in the layouts that perf and debuginfod use. */
#ifndef IMPORT_NAMES_H
#define IMPORT_NAMES_H

#include "symd/base/build_id.h"

/* The kernel's build-id if this is the path of perf's copy of kallsyms, and otherwise none. */
struct build_id kallsyms_build_id(const char *path);

/*
 * What people call the file, to be freed: "libc.so.6" for perf's ".../libc.so.6/BUILD-ID/elf", and
 * "" for debuginfod's "BUILD-ID/debuginfo", which does not say.
 */
char *familiar_name(const char *path, const struct build_id *id);

#endif

/*
 * A build's own source files, as one file. Paths are absolute, and have no "." or "..".
 *
 *     symd sources 1 BUILD-ID
 *     SIZE PATH              and then that many bytes, for each file
 *     end CRC                the CRC-32C of all before this line, in hexadecimal
 */
#ifndef SYMD_PUBLISH_SOURCES_H
#define SYMD_PUBLISH_SOURCES_H

#include "symd/base/notify.h"
#include "symd/base/text.h"
#include "symd/decoder/decoder.h"

#define SOURCES_MAGIC "symd sources "

/* Leaves `bundle` empty, with a warning, if none of them is on this machine. */
bool sources_collect(struct decoder *decoder, const struct elf_file *program,
                     const struct notifier *notifier, struct text *bundle,
                     struct symd_error *error);

/* None unless the bundle is whole, and of this version. */
struct build_id sources_build_id(struct bytes bundle);

/* Whether a file is the whole bundle of a build. */
bool sources_check_file(const char *path, const struct build_id *id, struct symd_error *error);

/* `path` is as the debug information has it. `*contents` points into the bundle. */
bool sources_find(struct bytes bundle, const char *path, struct bytes *contents);

#endif

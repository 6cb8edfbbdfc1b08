/*
 * A pack among the inputs: recordings, with what their maker named each module from.
 *
 * Nothing proves that a pack's index describes the build that it claims to. So its files stay in
 * scratch space, never reach the cache, and serve its own recordings alone.
 */
#ifndef SYMD_PACK_READER_H
#define SYMD_PACK_READER_H

#include "symd/base/map.h"
#include "symd/formats/common/input_files.h"
#include "symd/pack/manifest.h"
#include "symd/resolve/images.h"

struct pack_file {
    const struct manifest_line *line;
    struct bytes contents; /* once the pack is finished */
    uint64_t offset;       /* in the spool */
    int descriptor;        /* of a recording's file, which has one to itself; otherwise -1 */
    bool has_arrived;
    UT_hash_handle hh;
};

struct pack {
    char *name;
    char *folder; /* of the manifest, within the archive */
    struct manifest manifest;
    VECTOR(struct pack_file) files;
    VECTOR(const struct manifest_line *) recordings;
    struct pack_file *files_by_name;
    struct packed_module *modules; /* by identity */
    int spool;
    struct bytes spooled;
    uint32_t first_recording; /* in the profile; for whoever reads them to set */
};

/* The pack that starts with this member, for the caller to free. NULL on failure. */
struct pack *pack_begin(struct symd_member *manifest, struct symd_error *error);
void pack_free(struct pack *pack);

/* The file that a later member is, or NULL. */
struct pack_file *pack_file_of(const struct pack *pack, const struct symd_member *member);
bool pack_take_file(struct pack *pack, struct pack_file *file, struct symd_member *member,
                    struct symd_error *error);

/* Once the archive has ended. Fails if any file is missing or damaged. */
bool pack_finish(struct pack *pack, struct symd_error *error);

/* Hands over the files of one of its `recordings`. */
bool pack_open_recording(struct pack *pack, size_t index, struct input_files *files,
                         struct symd_error *error);

/* What it says of an image of one of its recordings, or NULL. */
const struct manifest_line *pack_find_module(const struct pack *pack, struct profile *profile,
                                             const struct identity *identity);

/* The file that a key of such a line names, or NULL. */
const struct pack_file *pack_find_file(const struct pack *pack, const struct manifest_line *line,
                                       const char *key);

/* Writes the fields by which pack_find_module() knows an image. */
void pack_put_identity(struct text *line, const struct profile *profile,
                       const struct identity *identity);

#endif

/*
 * A pack among the inputs: recordings, with what their maker named each module from.
 *
 * Nothing proves that a pack's index describes the build that it claims to. So its files stay in
 * scratch space, never reach the cache, and serve its own recordings alone. The session owns it.
 */
#ifndef PERF_PACK_H
#define PERF_PACK_H

#include "symd/pack/manifest.h"
#include "symd/perf/session.h"

#include <symd/cache.h>

struct pack_file {
    const struct manifest_line *line;
    struct bytes contents;
    int descriptor; /* of a recording's file, which has one to itself; otherwise -1 */
    bool is_sound;  /* it has arrived, with the listed size and checksum */
};

struct pack {
    char *name;
    char *folder; /* of the manifest, within the archive */
    struct manifest manifest;
    VECTOR(struct pack_file) files;
    int spool;
    size_t first_recording; /* in the session */
    size_t recording_count; /* 0 until they are being read */
};

/* Adds to the session the pack that starts with this member. NULL on failure. */
struct pack *pack_begin(struct session *session, struct symd_member *manifest,
                        struct symd_error *error);

/* The file that a later member is, or NULL. */
struct pack_file *pack_file_of(const struct pack *pack, const struct symd_member *member);
bool pack_take_file(struct pack *pack, struct pack_file *file, struct symd_member *member,
                    struct symd_error *error);

/* Once the archive has ended. Fails if any file is missing or damaged. */
bool pack_read_recordings(struct session *session, struct pack *pack, struct symd_error *error);
void pack_free(struct pack *pack);

/* The pack that a recording came from, or NULL. */
const struct pack *pack_of_recording(const struct session *session, size_t recording);

/* What a pack says of a module. Both are NULL if there is nothing. */
struct packed_module {
    const struct pack *pack;
    const struct manifest_line *line;
};

struct packed_module pack_find_module(const struct session *session, const struct image *image);

/* The file that a key of its line names, or NULL. */
const struct pack_file *packed_module_file(struct packed_module module, const char *key);

/* Writes the fields by which pack_find_module() knows a module. */
void pack_put_identity(struct text *lines, const struct profile *profile,
                       const struct image *image);

#endif

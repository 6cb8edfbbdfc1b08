/*
 * Downloading a build's files into the cache. Nothing here does anything unless downloads were
 * asked for. Each call warns of any trouble, and fills in `outage` if it got nothing from a place
 * that may have the file. Otherwise it leaves `outage` as it was.
 */
#ifndef LOCATE_FETCH_H
#define LOCATE_FETCH_H

#include "symd/elf/file.h"
#include "symd/locate/search.h"

bool search_can_fetch(const struct search *search);

/* A STORE_EXECUTABLE or STORE_DEBUGINFO that has this build-id; or NULL. `title` may be NULL. */
struct elf_file *fetch_file(const struct search *search, const struct build_id *id,
                            enum store_kind kind, const char *title, struct symd_error *outage);

/* A file that only symd's servers and buckets have: an index, split DWARF, or sources. */
struct fetch_extra {
    const struct build_id *id;
    const char *name;
    const char *title;
    uint64_t unless_size;
    bool (*is_sound)(const char *path, const struct build_id *id, struct symd_error *error);
};

bool fetch_extra(const struct search *search, const struct fetch_extra *extra,
                 struct symd_error *outage);

/* An `is_sound` for split DWARF, whose reader checks each unit's id. */
bool is_elf_file(const char *path, const struct build_id *id, struct symd_error *error);

/* How much of a build-id Mozilla's debug id holds. Under that much, "id" is the whole. */
#define SHORT_ID_SIZE 16
#define WHOLE_ID_NAME "id"

/* The build-id that starts with `start`, of SHORT_ID_SIZE bytes or more; or none. */
struct build_id fetch_whole_id(const struct search *search, const struct build_id *start,
                               struct symd_error *outage);

#endif

/*
 * Making a pack. The maker watches an ordinary session, and keeps whatever that took names from.
 * So a reader gets the maker's result, even where only the maker's machine could tell which files
 * ran. Start it before the session, and write it after the session is resolved.
 */
#ifndef PERF_PACK_MAKER_H
#define PERF_PACK_MAKER_H

#include "symd/pack/tar.h"
#include "symd/perf/observer.h"

#include <limits.h>

enum member_kind {
    MEMBER_RECORDING,
    MEMBER_INDEX,
    MEMBER_UNWIND,
    MEMBER_SYMBOLS,
    MEMBER_BINARY,
};

struct pack_member {
    enum member_kind kind;
    char name[NAME_MAX + 32]; /* below the pack's folder */
    struct bytes contents;    /* mapped */
    char *origin;             /* the path that it stands for */
    uint32_t recording;       /* that it is a file of, counted from 1 */

    /* Of an index. */
    struct build_id build_id;
    unsigned holdings; /* enum elf_holding */
    char *warning;
    uint32_t unwind;
};

/* What one of the session's modules was named from. Members count from 1, and 0 is none. */
struct module_sources {
    uint32_t index;
    uint32_t symbols;
    struct placement placement;
    uint64_t symbols_bias;
};

/* It must stay where it is. */
struct pack_maker {
    struct perf_observer observer; /* for the session's options */
    bool wants_binaries;
    VECTOR(struct pack_member) members;
    VECTOR(struct module_sources) modules;
    struct text recordings; /* their lines of the manifest */
    uint32_t recording_count;
    int spool;
    struct symd_error error; /* the first failure, which pack_maker_write() reports */
};

void pack_maker_start(struct pack_maker *maker, bool wants_binaries);
bool pack_maker_write(struct pack_maker *maker, const struct session *session,
                      struct tar_writer *tar, struct symd_error *error);
void pack_maker_free(struct pack_maker *maker);

#endif

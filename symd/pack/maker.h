/*
 * Making a pack. The maker watches an ordinary resolver, and keeps whatever that took names from.
 * So a reader gets the maker's result, even where only the maker's machine could tell which files
 * ran. Start it before anything is read, and write it after all is named.
 */
#ifndef PACK_MAKER_H
#define PACK_MAKER_H

#include "symd/pack/provider.h"
#include "symd/pack/tar.h"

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
    struct bytes contents;    /* mapped; unless it is a recording, only while the pack is written */
    uint64_t offset;          /* in the spool */
    char *origin;             /* the path that it stands for */
    uint32_t recording;       /* that it is a file of, counted from 1 */

    /* Of an index. */
    unsigned holdings; /* enum elf_holding */
    char *warning;
    uint32_t unwind;
    uint32_t first_module; /* of those that it serves */
};

/* What one of the profile's modules was named from. Members count from 1, and 0 is none. */
struct module_sources {
    uint32_t index;
    uint32_t symbols;
    struct placement placement;
    uint64_t symbols_bias;
    uint32_t next_module; /* with the same index */
};

/* It must stay where it is. */
struct pack_maker {
    struct observer observer; /* for the resolver's options */
    const pack_list *inputs;
    bool wants_binaries;
    VECTOR(struct pack_member) members;
    VECTOR(struct module_sources) modules;
    struct text recordings; /* their lines of the manifest, and those of their jitdumps */
    uint32_t recording_count;
    struct id_map shared; /* the members that may be wanted again, by a hash */
    int spool;
    struct bytes spooled;
    struct symd_error error; /* the first failure, which pack_maker_write() reports */
};

void pack_maker_start(struct pack_maker *maker, const pack_list *inputs, bool wants_binaries);
bool pack_maker_write(struct pack_maker *maker, const struct resolver *resolver,
                      struct tar_writer *tar, struct symd_error *error);
void pack_maker_free(struct pack_maker *maker);

#endif

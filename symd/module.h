/*
 * A module answers from its index if the cache has one that is good enough, else from a decoder.
 * An index that turns out to be damaged is set aside, and the decoder opened then.
 */
#ifndef SYMD_MODULE_H
#define SYMD_MODULE_H

#include "symd/indexing.h"
#include "symd/names.h"
#include "symd/symbol_names.h"
#include "symd/symbolizer.h"

struct symd_module {
    struct symd_symbolizer *symbolizer;
    struct symd_module_info info;
    char *name;
    struct build_id_text build_id_text;

    char *cache_entry; /* the build's folder in the cache, there or not; NULL without a build-id */
    struct file_stamp cache_entry_stamp;
    struct index *index;
    struct debug_files files;
    struct once located;
    struct symd_error locate_error;
    struct once decoder_opened;
    struct decoder *decoder;
    struct symd_error decoder_error;

    struct name_table names[STYLE_COUNT];
    struct symbol_names symbol_names[2]; /* from the index, and from the decoder */
    atomic_uint troubles_told;           /* one bit per enum trouble_kind */
};

/* Searches for `files`, once. */
bool module_locate(struct symd_module *module, struct symd_error *error);

/* Where answers come from: exactly one of the first two. */
struct source {
    struct index *index;
    struct decoder *decoder;
    const struct layout *layout;
};

/* False if the index is damaged and the files that it was made from are gone. */
bool module_source(struct symd_module *module, struct source *source, struct symd_error *error);

static inline struct symbol_view source_symbols(const struct source *source)
{
    return source->index ? index_symbols(source->index) : decoder_symbols(source->decoder);
}

/* Whether what was just read from the source must be read again, from the next one. */
static inline bool source_went_bad(const struct source *source)
{
    return source->index && index_is_damaged(source->index);
}

/* Tells of each kind of trouble once. False if the source ran out of memory. */
bool module_tell_trouble(struct symd_module *module, const struct source *source,
                         struct symd_error *error);

#endif

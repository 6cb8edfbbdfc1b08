/*
 * A module answers from its index if the cache has one that is good enough, else from a decoder.
 * An index that turns out to be damaged is set aside, and the decoder opened then.
 */
#ifndef CORE_MODULE_H
#define CORE_MODULE_H

#include "symd/core/indexing.h"
#include "symd/core/names.h"
#include "symd/core/symbol_names.h"
#include "symd/core/symbolizer.h"

/* Answers that are made from these cannot be bettered, so nothing need be searched for. */
enum {
    EVERYTHING = ELF_HOLDS_DWARF | ELF_HOLDS_SYMTAB | ELF_HOLDS_CODE
};

typedef _Atomic(const struct shown_routine *) shown_routine_place;

/* Each style or raw names, and each of those classic or not. */
enum {
    MANNER_COUNT = 2 * (STYLE_COUNT + 1)
};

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
    _Atomic(shown_routine_place *) routines[MANNER_COUNT]; /* see indexed_answers.h */
    struct pool shown_routines;
    atomic_uint kept_manner; /* one more than that of the names which decoded functions keep */
    struct symbol_names symbol_names[2]; /* from the index, and from the decoder */
    atomic_uint troubles_told;           /* one bit per enum trouble_kind */
};

/* A module that answers from these bytes alone, which it borrows. It never looks at the cache. */
struct symd_module *module_of_index(struct symd_symbolizer *symbolizer, const char *name,
                                    struct bytes image, struct symd_error *error);

/* Searches for `files`, once. */
bool module_locate(struct symd_module *module, struct symd_error *error);

/* Where answers come from: exactly one of the first two. */
struct answerer {
    struct index *index;
    struct decoder *decoder;
    const struct layout *layout;
};

static inline struct answerer answerer_of_index(struct index *index)
{
    return (struct answerer){.index = index, .layout = &index->layout};
}

/* False if the index is damaged and the files that it was made from are gone. */
bool module_answerer(struct symd_module *module, struct answerer *answerer,
                     struct symd_error *error);

/* For reading much of it: an index is tested whole, so that it cannot go bad on the way. */
bool module_checked_answerer(struct symd_module *module, struct answerer *answerer,
                             struct symd_error *error);

/* What the answers are made from, as enum elf_holding. */
static inline unsigned answerer_holdings(const struct answerer *answerer)
{
    return answerer->index ? answerer->index->holdings
                           : decoder_inputs_holdings(&answerer->decoder->inputs);
}

static inline struct symbol_view answerer_symbols(const struct answerer *answerer)
{
    return answerer->index ? index_symbols(answerer->index) : decoder_symbols(answerer->decoder);
}

/* Whether what was just read from the answerer must be read again, from the next one. */
static inline bool answerer_went_bad(const struct answerer *answerer)
{
    return answerer->index && index_is_damaged(answerer->index);
}

/* Tells of each kind of trouble once. False if the answerer ran out of memory. */
bool module_tell_trouble(struct symd_module *module, const struct answerer *answerer,
                         struct symd_error *error);

#endif

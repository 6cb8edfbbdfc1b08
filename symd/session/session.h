/*
 * From a list of inputs to one resolved profile: read, then resolve. Nothing is resolved until all
 * is read, so profiles and the archives that explain them may come in any order.
 *
 * A session owns its profile, and borrows what its options point to. It must stay where it is.
 */
#ifndef SYMD_SESSION_SESSION_H
#define SYMD_SESSION_SESSION_H

#include "symd/formats/common/load.h"
#include "symd/import/unstored.h"
#include "symd/pack/provider.h"
#include "symd/resolve/file_provider.h"
#include "symd/resolve/map_provider.h"

struct session_options {
    struct resolver_options resolver;
    struct sample_filter filter;
    enum wait_mode waits;
    bool wants_idle;     /* among the waits that are selected */
    bool shares_symbols; /* with another session: its owner calls warn_of_unused_inputs() */
    bool wants_timeline; /* keep the time of each sample */
};

struct session {
    struct session_options options;
    struct profile profile;
    struct timeline timeline;
    struct resolver resolver;
    struct load load;

    /* The providers, in the order in which they are asked. */
    pack_list packs;
    struct file_provider files;
    struct kallsyms kallsyms;
    struct jitdumps jitdumps;
    given_maps maps;

    /* The caller's, but it also finds the inputs that the cache could not take. */
    struct symd_symbolizer *symbolizer;
    struct unstored_files unstored;
};

/* Zero it first, and free it whatever the outcome. */
bool session_init(struct session *session, const struct session_options *options,
                  struct symd_error *error);
void session_free(struct session *session);

/* Call it after the last input. It completes the stacks that had to wait for files. */
bool session_end_reading(struct session *session, struct symd_error *error);

/* Gives every location its frames, and every image its cause. Selects the waits, if wanted. */
bool session_resolve(struct session *session, struct symd_error *error);

#define session_warn(session, ...) resolver_warn(&(session)->resolver, __VA_ARGS__)

#endif

/*
 * From images and offsets to names. The resolver asks its providers in order, and the first that
 * has evidence for an image answers for it; otherwise the image is left with a cause.
 *
 * It owns the images and the files opened for them, and borrows the profile, the providers and
 * everything in its options. Running out of memory marks the profile as failed.
 */
#ifndef RESOLVE_RESOLVER_H
#define RESOLVE_RESOLVER_H

#include "symd/base/notify.h"
#include "symd/base/text.h"
#include "symd/core/rehearsal.h"
#include "symd/resolve/images.h"
#include "symd/resolve/named_inputs.h"

#include <symd/symd.h>

struct input_files;
struct resolver;
struct symbol_list;

/* How offsets in an image become what a file is asked about. */
struct placement {
    bool is_file_offset;
    uint64_t bias;  /* added to each offset */
    uint64_t limit; /* offsets from here on are left alone; 0 for no limit */
};

/* One image while it is being named. */
struct naming {
    struct resolver *resolver;
    struct image *image;
    id_vector unnamed; /* its locations that have no frames yet */
    bool is_early;     /* see resolver_name_early() */
};

/* A source of names. Each call gets the provider's own state, and may be NULL. */
struct provider_calls {
    /* An image has its first location. A chance to start early on another thread. */
    void (*expect)(void *state, struct resolver *resolver, const struct image *image);
    /* All inputs are read. */
    void (*prepare)(void *state, struct resolver *resolver);
    /* These two return false to leave the image to the next provider. */
    bool (*open_table)(void *state, struct resolver *resolver, struct image *image);
    bool (*name)(void *state, struct naming *naming);
    /* An image was named as far as it can be. A chance to give a better cause for the rest. */
    void (*explain)(void *state, struct resolver *resolver, struct image *image);
    void (*free)(void *state);
};

struct provider {
    const struct provider_calls *calls;
    void *state;
};

/* A look at what names are taken from, while that is still open. Any call may be NULL. */
struct observer {
    /* After a recording was read. With this set, even a pipe is first copied to a file. */
    void (*recording)(void *context, const struct input_files *files,
                      const struct recording *recording);
    /* These come just before the image is named. */
    void (*file)(void *context, const struct naming *naming, struct symd_module *file,
                 struct placement placement);
    void (*list)(void *context, const struct naming *naming, const struct symbol_list *list,
                 uint64_t bias, const char *kernel_module);
    /* Once all inputs are read, for each dump that serves a process. */
    void (*jitdump)(void *context, const char *name, const struct text *contents);
    void *context;
};

/* The counts are bytes, or 0 where they are unknown. */
typedef void progress_report(const char *stage, uint64_t done, uint64_t total);

struct resolver_options {
    struct symd_symbolizer *symbolizer;
    enum symd_names names;
    bool trust_paths;
    bool no_repair;            /* leave out the callers that functions without a frame hide */
    bool wants_identical_code; /* note the other names of code that several functions share */
    bool wants_symbol_offsets; /* note how far into its function each location is */
    bool wants_columns;        /* which make several frames of one line */
    bool keeps_files;          /* open, since more locations will come */
    struct observer observer;
    struct notifier notifier;
    progress_report *progress; /* may be NULL */
};

struct resolver {
    struct resolver_options options;
    struct profile *profile;
    struct images images;
    VECTOR(struct provider) providers;
    named_inputs named;
    struct rehearsal rehearsal;
    uint32_t named_count;     /* of locations */
    atomic_uint busy_threads; /* with long work that a provider has started early */
};

/* It must stay where it is. False if out of memory; free it in either case. */
bool resolver_init(struct resolver *resolver, struct profile *profile,
                   const struct resolver_options *options, const struct provider *providers,
                   size_t count);
void resolver_free(struct resolver *resolver);

/*
 * For work whose threads wait for each other. One that had to share its processor would hold up the
 * rest, so those that are busy are left out.
 */
unsigned resolver_threads_at_hand(const struct resolver *resolver);

/* Call it once all inputs are read, before anything is unwound or named. */
void resolver_prepare(struct resolver *resolver);

/*
 * Names the locations so far in those open files that an index answers for, since asking them again
 * costs little. Another thread may meanwhile use the unwind tables, but nothing else. The first
 * call says whether there are enough to be worth that.
 */
bool resolver_has_early_work(const struct resolver *resolver);
void resolver_name_early(struct resolver *resolver);

/* Gives the locations that are new their frames, and their images a cause. Settle those first. */
bool resolver_name_new(struct resolver *resolver, struct symd_error *error);

#define resolver_warn(resolver, ...) notify_warning(&(resolver)->options.notifier, __VA_ARGS__)

#endif

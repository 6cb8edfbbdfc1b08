#include "symd/resolve/kallsyms.h"

#include "symd/resolve/evidence.h"
#include "symd/resolve/opening.h"

#include "symd/core/symbolizer.h"
#include <symd/cache.h>

static const struct store *store_of(const struct resolver *resolver)
{
    return &resolver->options.symbolizer->store;
}

static bool read_list(struct kallsyms *kallsyms, struct resolver *resolver, const char *path,
                      struct symbol_list *list)
{
    struct symd_error error;
    return read_ahead_take(&kallsyms->ahead, path, list) ||
           kallsyms_read(list, path, store_of(resolver), &error) ||
           pass_over_list(resolver, &error);
}

/*
 * The kernel is loaded at a random address (KASLR). The recording has the address of one symbol,
 * and so does each list, which gives the distance between them. A failure changes nothing.
 */
static enum cause load_list(struct kallsyms *kallsyms, struct resolver *resolver, const char *path)
{
    AUTO_SYMBOL_LIST struct symbol_list other = {0};
    bool is_loaded = kallsyms->path && strcmp(kallsyms->path, path) == 0;
    if (!is_loaded && !read_list(kallsyms, resolver, path, &other))
        return CAUSE_KERNEL_NOT_FOUND;
    uint64_t listed = symbol_list_find(is_loaded ? &kallsyms->list : &other,
                                       profile_string(resolver->profile, kallsyms->kernel->symbol));
    if (!listed)
        return CAUSE_KERNEL_HIDDEN;
    kallsyms->slide = listed - kallsyms->kernel->base;
    if (!is_loaded) {
        struct symbol_list replaced = kallsyms->list;
        kallsyms->list = other;
        other = replaced;
        free(kallsyms->path);
        kallsyms->path = strdup(path);
    }
    return CAUSE_NONE;
}

static enum cause load_own(struct kallsyms *kallsyms, struct resolver *resolver)
{
    /* By now the thread that reads the original may have made the copy. */
    bool is_at_hand = strcmp(kallsyms->ahead.path ?: kallsyms->path ?: "", OWN_KALLSYMS) == 0;
    AUTO_FREE char *path = is_at_hand ? NULL : own_kallsyms_path(store_of(resolver));
    kallsyms->may_be_stale =
        path && strcmp(path, OWN_KALLSYMS) != 0 && !load_list(kallsyms, resolver, path);
    return kallsyms->may_be_stale ? CAUSE_NONE : load_list(kallsyms, resolver, OWN_KALLSYMS);
}

/* Without a build-id: the same host and release, and the same boot or the same size of code. */
static enum cause load_unidentified(struct kallsyms *kallsyms, struct resolver *resolver,
                                    const struct recording *recording)
{
    enum agreement agreement = compare_kernel(recording);
    bool is_trusted = resolver->options.trust_paths;
    if (agreement == AGREEMENT_DIFFERENT && !is_trusted)
        return CAUSE_KERNEL_NO_ID;
    enum cause cause = load_own(kallsyms, resolver);
    if (cause || is_trusted)
        return cause;
    uint64_t end = recording->kernel.base + recording->kernel.size + kallsyms->slide;
    bool is_same_size = end == symbol_list_find(&kallsyms->list, "_etext") ||
                        end == symbol_list_find(&kallsyms->list, "_edata");
    bool is_same_boot = kallsyms->slide == 0 && is_of_this_boot(recording);
    bool is_same =
        agreement == AGREEMENT_SAME ? is_same_size || is_same_boot : is_same_size && is_same_boot;
    return is_same ? CAUSE_NONE : CAUSE_KERNEL_NO_ID;
}

static bool is_running_build(const struct build_id *id)
{
    struct build_id running = running_kernel_build_id();
    return id->size && is_recorded_build_id(id, &running);
}

static char *find_stored(const struct kallsyms *kallsyms, const struct resolver *resolver,
                         const struct build_id *id)
{
    vector_each(list, kallsyms->unstored)
        if (build_id_equal(&list->id, id))
            return strdup(list->path);
    struct symd_error error;
    return symd_cache_find(resolver->options.symbolizer, build_id_format(id).hex,
                           SYMD_FILE_KALLSYMS, &error);
}

void kallsyms_expect(struct kallsyms *kallsyms, struct resolver *resolver,
                     const struct build_id *id)
{
    AUTO_FREE char *stored = id->size ? find_stored(kallsyms, resolver, id) : NULL;
    bool may_be_own = !stored && (!id->size || is_running_build(id));
    AUTO_FREE char *own = may_be_own ? own_kallsyms_path(store_of(resolver)) : NULL;
    read_ahead_plan(&kallsyms->ahead, stored ?: own, store_of(resolver), &resolver->busy_threads);
}

/* A stored copy comes first, since the kernel takes a tenth of a second to print its own. */
static enum cause load_identified(struct kallsyms *kallsyms, struct resolver *resolver)
{
    const struct build_id *id = &kallsyms->kernel->build_id;
    AUTO_FREE char *stored = find_stored(kallsyms, resolver, id);
    enum cause cause = stored ? load_list(kallsyms, resolver, stored) : CAUSE_KERNEL_NOT_FOUND;
    kallsyms->may_be_stale = !cause && is_running_build(id);
    return cause && is_running_build(id) ? load_own(kallsyms, resolver) : cause;
}

static bool is_same_kernel(const struct recorded_kernel *a, const struct recorded_kernel *b)
{
    return a == b || (a->build_id.size && build_id_equal(&a->build_id, &b->build_id) &&
                      a->base == b->base && a->symbol == b->symbol && a->list == b->list);
}

enum cause kallsyms_load(struct kallsyms *kallsyms, struct resolver *resolver,
                         const struct recording *recording)
{
    const struct recorded_kernel *kernel = &recording->kernel;
    if (kallsyms->kernel && is_same_kernel(kallsyms->kernel, kernel))
        return kallsyms->cause;
    kallsyms->kernel = kernel;
    kallsyms->may_be_stale = false;
    if (!kernel->base || !kernel->symbol)
        return kallsyms->cause = CAUSE_KERNEL_HIDDEN;
    if (kernel->list &&
        !load_list(kallsyms, resolver, profile_string(resolver->profile, kernel->list)))
        return kallsyms->cause = CAUSE_NONE;
    return kallsyms->cause = kernel->build_id.size
                                 ? load_identified(kallsyms, resolver)
                                 : load_unidentified(kallsyms, resolver, recording);
}

void kallsyms_refresh(struct kallsyms *kallsyms, struct resolver *resolver)
{
    kallsyms->may_be_stale = false;
    load_list(kallsyms, resolver, OWN_KALLSYMS);
}

bool is_running_kernel(struct kallsyms *kallsyms, struct resolver *resolver,
                       const struct recording *recording)
{
    if (recording->kernel.build_id.size)
        return is_running_build(&recording->kernel.build_id);
    return resolver->options.trust_paths ||
           (compare_kernel(recording) == AGREEMENT_SAME && is_of_this_boot(recording)) ||
           kallsyms_load(kallsyms, resolver, recording) == CAUSE_NONE;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
    read_ahead_free(&kallsyms->ahead);
    symbol_list_free(&kallsyms->list);
    free(kallsyms->path);
}

#include "symd/import/haul.h"

void haul_begin(struct haul *haul, struct symd_symbolizer *symbolizer, const char *path,
                uint64_t size, const struct symd_cache_add_options *options,
                const struct unpacking *unpacking, struct unstored_files *unstored)
{
    *haul = (struct haul){
        .input = {.name = path},
        .file = {&haul->input, (char *)path, size, .is_named = true},
        .reading = {&haul->import, &haul->file, unpacking, .unstored = unstored},
    };
    import_init(&haul->import, symbolizer, options);
    import_begin_stage(&haul->import, "reading", size);
}

static bool hand_over(arrival_list *from, arrival_list *to)
{
    for (; from->count; from->count--)
        if (!vector_push(to, *vector_last(from)))
            return false;
    return true;
}

/* Members that were unpacked into the cache's workspace go when that does. */
static bool can_stay_unstored(struct haul *haul)
{
    struct import *import = &haul->import;
    struct symd_error error;
    bool is_plain_file = !haul->reading.unpacking->visited;
    return (import->arrivals.count || import->kallsyms.count) &&
           (!import_workspace(import, &error) ||
            (is_plain_file && import->first_failure.status == SYMD_ERROR_IO));
}

bool haul_store(struct haul *haul, struct symd_error *failure, struct symd_error *error)
{
    struct import *import = &haul->import;
    struct unstored_files *unstored = haul->reading.unstored;
    reading_end(&haul->reading, failure);
    import_conclude_input(import, &haul->input);
    if (import_store(import, error))
        return true;
    if (can_stay_unstored(haul) && !(hand_over(&import->arrivals, &unstored->arrivals) &&
                                     hand_over(&import->kallsyms, &unstored->kallsyms)))
        return fail_memory(error);
    return false;
}

void haul_free(struct haul *haul)
{
    import_free(&haul->import);
}

#include "symd/core/results.h"

static const struct {
    const char *code;
    const char *text;
} reasons[] = {
    [SYMD_REASON_NONE] = {"none", "nothing is missing"},
    [SYMD_REASON_OUTSIDE] =
        {"outside", "not in this module; a run-time address needs its load address subtracted"},
    [SYMD_REASON_NOT_CODE] = {"not_code", "not code, and no symbol covers it"},
    [SYMD_REASON_NO_FUNCTION] = {"no_function", "in no function; probably padding"},
    [SYMD_REASON_STRIPPED] = {"stripped",
                              "the module is stripped; add its debug file with 'symd cache add'"},
    [SYMD_REASON_NO_DEBUG_INFO] = {"no_debug_info", "no debug information"},
    [SYMD_REASON_DAMAGED] = {"damaged", "its debug information is damaged"},
    [SYMD_REASON_FILE_MISSING] = {"file_missing", "a split DWARF or dwz file is missing"},
    [SYMD_REASON_NOT_LOADED] = {"not_loaded", "the file offset is in no load segment"},
    [SYMD_REASON_NO_EXECUTABLE] = {"no_executable",
                                   "file offsets need the program itself, not only its debug file"},
};

const char *symd_reason_code(enum symd_reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) ? reasons[reason].code : "unknown";
}

const char *symd_reason_text(enum symd_reason reason)
{
    return (size_t)reason < COUNT_OF(reasons) ? reasons[reason].text : "unknown";
}

struct symd_results *symd_results_new(void)
{
    return calloc(1, sizeof(struct symd_results));
}

void worker_memory_free(struct worker_memory *memory)
{
    arena_free(&memory->arena);
    chain_free(&memory->chain);
    text_free(&memory->scratch);
    vector_free(&memory->nameless);
    struct group_memory *group = memory->group;
    if (!group)
        return;
    index_chains_free(&group->chains);
    vector_free(&group->routines);
    vector_free(&group->new_links);
    vector_free(&group->new_routines);
    text_free(&group->drafts);
    free(group);
}

void symd_results_free(struct symd_results *results)
{
    if (!results)
        return;
    vector_free(&results->results);
    found_batch_free(&results->found);
    for (size_t i = 0; i < COUNT_OF(results->memories); i++)
        worker_memory_free(&results->memories[i]);
    free(results);
}

const struct symd_result *symd_results_get(const struct symd_results *results, size_t index)
{
    return index < results->results.count ? &results->results.items[index].result : NULL;
}

const struct symd_frame *symd_result_frame(const struct symd_result *result, size_t depth)
{
    const struct stored_result *stored = (const struct stored_result *)result;
    return depth < result->frame_count ? &stored->frames[depth] : NULL;
}

const char *symd_result_alias(const struct symd_result *result, size_t index)
{
    const struct stored_result *stored = (const struct stored_result *)result;
    return index < result->alias_count ? stored->aliases[index] : NULL;
}

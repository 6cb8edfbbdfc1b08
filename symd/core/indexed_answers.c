#include "symd/core/indexed_answers.h"

enum {
    WORTH_AN_ARRAY = 64,
    RECENT_ROUTINES = 256,
};

/* A frame needs all of it, so it lies together. */
struct shown_routine {
    const char *function;
    const char *linkage_name;
    const char *file;
    uint32_t plain_function_length;
    uint32_t declaration_line;
    uint16_t plain_file_length;
    char name[]; /* unless `function` lies elsewhere */
};

void expect_indexed_answers(struct question *question, size_t count)
{
    __auto_type kept = &question->module->routines[manner_of(question)];
    /* For one large batch, or for many small ones. */
    bool is_worth_it = count >= WORTH_AN_ARRAY || !index_needs_checks(question->answerer.index);
    if (!atomic_load(kept) && is_worth_it) {
        shown_routine_place *none = NULL;
        shown_routine_place *made =
            calloc(index_routine_count(question->answerer.index) + 1, sizeof *made);
        if (!atomic_compare_exchange_strong(kept, &none, made))
            free(made);
    }
    question->routines = atomic_load(kept);
}

/* Finds the routine of each link, or lists the link as new. */
static bool recall_routines(const struct question *question, struct group_memory *group)
{
    const struct index_link *links = group->chains.links.items;
    size_t count = group->chains.links.count;
    group->new_links.count = 0;
    if (!vector_reserve(&group->routines, count) || !vector_reserve(&group->new_links, count))
        return false;
    const struct shown_routine **found = group->routines.items;
    shown_routine_place *known = question->routines;
    struct new_link *next = group->new_links.items;
    for (size_t i = 0; known && i < count; i++)
        __builtin_prefetch(&known[links[i].routine]);
    for (size_t i = 0; i < count; i++) {
        found[i] =
            known ? atomic_load_explicit(&known[links[i].routine], memory_order_acquire) : NULL;
        next->link = i;
        next += !found[i];
    }
    group->new_links.count = (size_t)(next - group->new_links.items);
    return true;
}

/* Neighbouring addresses have the same routines, and nearly all of those are listed only once. */
static bool list_new_routines(struct index *index, struct group_memory *group)
{
    __auto_type list = &group->new_routines;
    uint32_t recent[RECENT_ROUTINES] = {0};
    list->count = 0;
    if (!vector_reserve(list, group->new_links.count))
        return false;
    vector_each(added, &group->new_links) {
        uint32_t number = group->chains.links.items[added->link].routine;
        uint32_t *place = &recent[number % RECENT_ROUTINES];
        if (*place >= list->count || list->items[*place].number != number) {
            *place = (uint32_t)list->count;
            list->items[list->count++].number = number;
            index_prefetch_routine(index, number);
        }
        added->routine = *place;
    }
    vector_each(added, list) {
        added->raw = index_routine(index, added->number);
        prefetch_lines(added->raw.linkage_name ?: added->raw.source_name, 3);
        prefetch_lines(added->raw.file, 2);
    }
    return true;
}

/* Without the array, the drafts do not last, and the name must. */
static bool has_own_name(const struct question *question, const struct raw_frame *raw)
{
    return question->routines && question->options.names != SYMD_NAMES_RAW &&
           !is_shown_as_it_is(raw->linkage_name, question->style);
}

static bool draft_routine(const struct question *question, struct worker_memory *memory,
                          struct new_routine *added)
{
    const struct raw_frame *raw = &added->raw;
    struct text *drafts = &memory->group->drafts;
    if (!text_reserve(drafts, sizeof(struct shown_routine)))
        return false;
    added->draft = drafts->length;
    drafts->length += offsetof(struct shown_routine, name);
    bool is_named = raw->linkage_name || raw->source_name;
    added->has_own_name = is_named && has_own_name(question, raw);
    struct label name = {0};
    if (added->has_own_name)
        name = name_spell(drafts, question->style, raw->linkage_name,
                          source_name_asked(question, raw->linkage_name, raw->source_name));
    else if (is_named)
        name = readable_name(question, raw->linkage_name, raw->source_name, &memory->scratch);
    if ((is_named && !name.text) || !text_reserve(drafts, _Alignof(struct shown_routine)))
        return false;
    drafts->length = round_up(drafts->length, _Alignof(struct shown_routine));
    struct shown_routine *draft = (void *)(drafts->data + added->draft);
    draft->function = name.text;
    draft->linkage_name = raw->linkage_name;
    draft->file = raw->file;
    draft->plain_function_length = plain_function_length(name);
    draft->declaration_line = raw->declaration_line;
    draft->plain_file_length = plain_file_length(raw);
    return true;
}

/* Gives where they now lie, or NULL. If two threads keep the same routine, either will do. */
static char *keep_drafts(const struct question *question, const struct group_memory *group)
{
    char *kept = pool_allocate(&question->module->shown_routines, group->drafts.length);
    if (!kept)
        return NULL;
    memcpy(kept, group->drafts.data, group->drafts.length);
    vector_each(added, &group->new_routines) {
        struct shown_routine *routine = (void *)(kept + added->draft);
        if (added->has_own_name)
            routine->function = routine->name;
        atomic_store_explicit(&question->routines[added->number], routine, memory_order_release);
    }
    return kept;
}

/* They are drafted first, so that the pool is locked only once. */
static bool add_new_routines(const struct question *question, struct worker_memory *memory)
{
    struct group_memory *group = memory->group;
    group->drafts.length = 0;
    if (!list_new_routines(question->answerer.index, group))
        return false;
    vector_each(added, &group->new_routines)
        if (!draft_routine(question, memory, added))
            return false;
    const char *all = question->routines ? keep_drafts(question, group) : group->drafts.data;
    if (!all)
        return false;
    vector_each(added, &group->new_links)
        group->routines.items[added->link] =
            (const void *)(all + group->new_routines.items[added->routine].draft);
    return true;
}

/* One for each link, all as if inlined. */
static void put_frames(const struct group_memory *group, struct symd_frame *frames)
{
    const size_t ahead = 32;
    const struct index_link *links = group->chains.links.items;
    const struct shown_routine *const *routines = group->routines.items;
    for (size_t i = 0, count = group->chains.links.count; i < count; i++) {
        prefetch_lines(routines[min_u64(i + ahead, count - 1)], 2);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the new ones have been added */
        frames[i].function = routines[i]->function;
        frames[i].linkage_name = routines[i]->linkage_name;
        frames[i].file = routines[i]->file;
        frames[i].plain_function_length = routines[i]->plain_function_length;
        frames[i].plain_file_length = routines[i]->plain_file_length;
        frames[i].line = links[i].position.line;
        frames[i].column = links[i].position.column;
        frames[i].discriminator = links[i].position.discriminator;
        frames[i].declaration_line = routines[i]->declaration_line;
        frames[i].inlined = true;
    }
}

/* The addresses that are not in code. */
__attribute__((noinline)) static bool answer_strays(const struct question *question,
                                                    const uint64_t *addresses, size_t count,
                                                    struct worker_memory *memory,
                                                    struct stored_result *stored)
{
    struct index_memo memo = {0};
    for (size_t i = 0; i < count; i++)
        if (!memory->group->chains.items[i].is_in_code &&
            !answer_address(question, &memo, addresses[i], memory, &stored[i]))
            return false;
    return true;
}

static bool answer_addresses(const struct question *question, const uint64_t *addresses,
                             size_t count, struct worker_memory *memory,
                             struct stored_result *stored)
{
    struct group_memory *group = memory->group;
    if (!group && !(group = memory->group = calloc(1, sizeof *group)))
        return false;
    struct index_chains *chains = &group->chains;
    if (!index_find_chains(question->answerer.index, addresses, count, chains))
        return false;
    struct symd_frame *room = arena_allocate(&memory->arena, chains->links.count * sizeof *room);
    if (!room || !recall_routines(question, group) ||
        (group->new_links.count && !add_new_routines(question, memory)))
        return false;
    put_frames(group, room);
    bool has_strays = false;
    for (size_t i = 0; i < count; i++) {
        const struct index_chain *chain = &chains->items[i];
        start_result(&stored[i], addresses[i], chain->reason);
        stored[i].result.frame_count = chain->frame_count;
        stored[i].frames = room;
        room += chain->frame_count;
        if (chain->frame_count)
            room[-1].inlined = false;
        if (!complete_answer(question, memory, &stored[i]))
            return false;
        has_strays |= !chain->is_in_code;
    }
    return !has_strays || answer_strays(question, addresses, count, memory, stored);
}

bool answer_from_index(const struct question *question, const uint64_t *inputs, size_t count,
                       struct worker_memory *memory, struct stored_result *stored)
{
    uint64_t addresses[CHAINS_AT_ONCE] = {0};
    enum symd_reason reasons[CHAINS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        reasons[i] = address_of_input(question, inputs[i], &addresses[i]);
    if (!answer_addresses(question, addresses, count, memory, stored))
        return false;
    for (size_t i = 0; i < count; i++)
        if (reasons[i])
            start_result(&stored[i], addresses[i], reasons[i]);
    return true;
}

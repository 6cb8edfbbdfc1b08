#include "symd/core/survey.h"

enum {
    BYTES_PER_TASK = 64 << 10
};

static int compare_suggestions(const char *a, const char *b)
{
    int order = compare_u64(strlen(a), strlen(b));
    return order ? order : strcmp(a, b);
}

/* Keeps the same ones whichever thread comes first. */
static void suggest(struct survey *survey, const char *name)
{
    HOLD_LOCK(&survey->lock);
    char **kept = survey->suggestions;
    for (size_t i = 0; i < MOST_SUGGESTIONS; i++) {
        int order = kept[i] ? compare_suggestions(name, kept[i]) : -1;
        if (order < 0) {
            free(kept[MOST_SUGGESTIONS - 1]);
            memmove(&kept[i + 1], &kept[i], (MOST_SUGGESTIONS - 1 - i) * sizeof *kept);
            kept[i] = strdup(name);
            survey->failed |= !kept[i];
        }
        if (order <= 0)
            return;
    }
}

static enum likeness judge_frame(struct surveyor *surveyor, const struct raw_frame *frame)
{
    const char *file = surveyor->survey->sought.file;
    enum likeness likeness =
        file ? path_likeness(file, frame->file)
             : name_likeness(&surveyor->judge, frame->linkage_name, frame->source_name);
    if (likeness == LIKE_SUGGESTION)
        suggest(surveyor->survey, file ? frame->file : surveyor->judge.short_name.data);
    return likeness;
}

static void note_line(uint32_t *before, uint32_t *after, uint32_t line, uint32_t sought)
{
    if (line < sought && line > *before)
        *before = line;
    if (line > sought && (line < *after || !*after))
        *after = line;
}

static enum likeness frame_likeness(struct surveyor *surveyor, const struct raw_frame *frame)
{
    const struct symd_where_options *sought = &surveyor->survey->sought;
    uint64_t key = sought->file
                       ? (uintptr_t)frame->file
                       : (uintptr_t)frame->linkage_name ^ hash_u64((uintptr_t)frame->source_name);
    if (!key || (sought->file && !frame->line))
        return LIKE_NOTHING;
    uint32_t *known = id_map_slot(&surveyor->likenesses, key);
    if (!known) {
        surveyor->survey->failed = true;
        return LIKE_NOTHING;
    }
    if (*known == NO_ID)
        *known = judge_frame(surveyor, frame);
    if (!sought->file || *known <= LIKE_SUGGESTION || frame->line == sought->line)
        return *known;
    note_line(&surveyor->line_before, &surveyor->line_after, frame->line, sought->line);
    return LIKE_NOTHING;
}

/* DWARF knows a function by one name, and people by any: malloc is __libc_malloc there. */
static enum likeness symbol_likeness(struct surveyor *surveyor, uint64_t address, uint64_t *end)
{
    struct interval *known = &surveyor->symbol;
    if (address < known->start || address >= known->end) {
        *known = (struct interval){address, UINT64_MAX, LIKE_NOTHING, 0};
        struct symbol_view view = answerer_symbols(&surveyor->survey->answerer);
        struct symbol_group group;
        bool has_symbol = symbol_view_find(&view, address, &group, &known->end);
        for (uint32_t i = 0; has_symbol && i <= group.last - group.first; i++) {
            struct raw_frame alias = {.linkage_name = view.get(view.source, group.first + i).name};
            known->rank = (uint32_t)max_u64(known->rank, frame_likeness(surveyor, &alias));
        }
    }
    *end = min_u64(*end, known->end);
    return known->rank;
}

enum likeness survey_address(struct surveyor *surveyor, uint64_t address, uint64_t *end,
                             size_t *depth)
{
    const struct answerer *answerer = &surveyor->survey->answerer;
    const struct region *region = layout_region_at(answerer->layout, address);
    struct chain *chain = &surveyor->chain;
    if (answerer->index)
        index_lower_end(answerer->index, region, address, end);
    if (answerer->index ? !index_find(answerer->index, &surveyor->memo, region, address, chain)
                        : !decoder_find(answerer->decoder, address, chain, end))
        surveyor->survey->failed = true;
    enum likeness best = LIKE_NOTHING;
    for (size_t i = chain->frames.count; i--;) {
        enum likeness likeness = frame_likeness(surveyor, &chain->frames.items[i]);
        if (likeness > best) {
            best = likeness;
            *depth = i;
        }
    }
    if (!surveyor->survey->sought.function || !chain->frames.count)
        return best;
    enum likeness of_symbol = symbol_likeness(surveyor, address, end);
    if (of_symbol < best)
        return best;
    *depth = chain->frames.count - 1;
    return of_symbol;
}

static void survey_task(void *context, size_t task, unsigned worker)
{
    struct survey *survey = context;
    struct surveyor *surveyor = &survey->surveyors[worker];
    interval_list *finds = &surveyor->finds;
    uint64_t start = survey->region->start + (uint64_t)task * BYTES_PER_TASK;
    uint64_t end = start + min_u64(BYTES_PER_TASK, survey->region->end - start);
    for (uint64_t address = start, next; address < end && !survey->failed; address = next) {
        next = end;
        enum likeness likeness = survey_address(surveyor, address, &next, &(size_t){0});
        if (likeness <= LIKE_SUGGESTION)
            continue;
        struct interval *last = finds->count && address > start ? vector_last(finds) : NULL;
        if (last && last->end == address && last->rank == likeness)
            last->end = next;
        else if (!vector_push(finds, (struct interval){address, next, likeness, 0}))
            survey->failed = true;
    }
}

static int compare_starts(const void *a, const void *b)
{
    return compare_u64(((const struct interval *)a)->start, ((const struct interval *)b)->start);
}

static void gather(struct survey *survey, const struct surveyor *surveyor)
{
    survey->failed |= surveyor->judge.failed;
    note_line(&survey->line_before, &survey->line_after, surveyor->line_before,
              survey->sought.line);
    note_line(&survey->line_before, &survey->line_after, surveyor->line_after, survey->sought.line);
    vector_each(find, &surveyor->finds) {
        if (find->rank > survey->best) {
            survey->best = find->rank;
            survey->finds.count = 0;
        }
        if (find->rank == survey->best && !vector_push(&survey->finds, *find))
            survey->failed = true;
    }
}

bool survey_run(struct survey *survey)
{
    if (survey->answerer.decoder)
        decoder_decode_all(survey->answerer.decoder);
    for (unsigned i = 0; i < survey->threads; i++) {
        survey->surveyors[i].survey = survey;
        survey->surveyors[i].judge.typed = survey->sought.function;
    }
    vector_each(region, &survey->answerer.layout->regions) {
        survey->region = region;
        if (region->is_code)
            parallel_for(survey->threads, divide_up(region->end - region->start, BYTES_PER_TASK),
                         survey_task, survey);
    }
    for (unsigned i = 0; i < survey->threads; i++)
        gather(survey, &survey->surveyors[i]);
    vector_sort(&survey->finds, compare_starts);
    return !survey->failed;
}

void survey_free(struct survey *survey)
{
    for (unsigned i = 0; i < survey->threads; i++) {
        chain_free(&survey->surveyors[i].chain);
        name_judge_free(&survey->surveyors[i].judge);
        id_map_free(&survey->surveyors[i].likenesses);
        vector_free(&survey->surveyors[i].finds);
    }
    for (size_t i = 0; i < MOST_SUGGESTIONS; i++)
        free(survey->suggestions[i]);
    vector_free(&survey->finds);
}

/* symd_module_where(): sorts the code that a survey has found into copies, and describes them. */
#include "symd/core/answer.h"
#include "symd/core/survey.h"

/* One frame of a copy, within its callers. The record's number stands for the whole chain. */
struct level {
    uint64_t
        outside; /* the number of the caller's level; for the outermost, its symbol's address */
    const char *name;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t is_outermost;
};

struct stored_copy {
    struct symd_copy copy; /* first, so that a pointer to it finds the rest */
    VECTOR(struct symd_range) ranges;
    size_t depth; /* of its frame 0, in the chain at its first address */
    struct symd_frame *frames;
};

struct copies {
    struct interner levels;
    struct id_map by_level;
    VECTOR(struct stored_copy) list;
    struct worker_memory memory;
};

static void copies_free(struct copies *copies)
{
    interner_free(&copies->levels);
    id_map_free(&copies->by_level);
    vector_each(stored, &copies->list)
        vector_free(&stored->ranges);
    vector_free(&copies->list);
    worker_memory_free(&copies->memory);
}

/* NULL if out of memory. */
static struct stored_copy *copy_of(struct copies *copies, const struct chain *chain, size_t depth,
                                   uint64_t symbol_address)
{
    uint64_t outside = symbol_address;
    for (size_t i = chain->frames.count; i-- > depth;) {
        const struct raw_frame *frame = &chain->frames.items[i];
        struct level level = {outside,
                              frame->linkage_name ? frame->linkage_name : frame->source_name,
                              .is_outermost = frame == vector_last(&chain->frames)};
        if (i > depth) {
            level.line = frame->line;
            level.column = frame->column;
            level.discriminator = frame->discriminator;
        }
        if ((outside = intern(&copies->levels, &level, sizeof level)) == NO_ID)
            return NULL;
    }
    uint32_t *id = id_map_slot(&copies->by_level, outside + 1);
    if (id && *id == NO_ID && vector_push(&copies->list, (struct stored_copy){.depth = depth}))
        *id = (uint32_t)copies->list.count - 1;
    return id && *id != NO_ID ? &copies->list.items[*id] : NULL;
}

static bool add_range(struct stored_copy *stored, uint64_t start, uint64_t end)
{
    struct symd_range *last = stored->ranges.count ? vector_last(&stored->ranges) : NULL;
    stored->copy.size += end - start;
    if (!last || last->address + last->size != start)
        return vector_push(&stored->ranges, (struct symd_range){start, end - start});
    last->size += end - start;
    return true;
}

static bool sort_into_copies(struct copies *copies, struct survey *survey)
{
    struct surveyor *surveyor = &survey->surveyors[0];
    struct symbol_view symbols = answerer_symbols(&survey->answerer);
    vector_each(find, &survey->finds) {
        for (uint64_t address = find->start, next; address < find->end; address = next) {
            next = find->end;
            size_t depth;
            if (survey_address(surveyor, address, &next, &depth) != survey->best)
                return false;
            struct symbol_group group;
            bool has_symbol = symbol_view_find(&symbols, address, &group, &next);
            struct stored_copy *stored =
                copy_of(copies, &surveyor->chain, depth, has_symbol ? group.symbol.address : 0);
            if (!stored || !add_range(stored, address, next))
                return false;
        }
    }
    return true;
}

static bool describe(struct copies *copies, const struct question *question, uint32_t line)
{
    struct index_memo memo = {0};
    vector_each(stored, &copies->list) {
        struct stored_result answer;
        if (!answer_address(question, &memo, stored->ranges.items[0].address, &copies->memory,
                            &answer))
            return false;
        stored->copy.range_count = (uint32_t)stored->ranges.count;
        stored->copy.frame_count = answer.result.frame_count - (uint32_t)stored->depth;
        stored->copy.symbol = answer.result.symbol;
        struct symd_frame *own = stored->frames = answer.frames + stored->depth;
        own->line = line ? line : own->declaration_line;
        own->column = own->discriminator = 0;
    }
    return true;
}

static void explain_lines(struct text *out, const struct survey *survey)
{
    text_format(out, "no code comes from %s:%u; the nearest ", survey->sought.file,
                survey->sought.line);
    if (survey->line_before && survey->line_after)
        text_format(out, "lines with code are %u and %u", survey->line_before, survey->line_after);
    else
        text_format(out, "line with code is %u", survey->line_before + survey->line_after);
}

static bool fail_not_found(struct symd_module *module, const struct survey *survey,
                           struct symd_error *error)
{
    AUTO_TEXT struct text why = {0};
    const struct symd_where_options *sought = &survey->sought;
    if (survey->line_before || survey->line_after) {
        explain_lines(&why, survey);
    } else {
        text_format(&why, "no code comes from a %s called '%s'", sought->file ? "file" : "function",
                    sought->file ? sought->file : sought->function);
        for (size_t i = 0; i < MOST_SUGGESTIONS && survey->suggestions[i]; i++)
            text_format(&why, "%s%s", i ? ", " : "; these come close: ", survey->suggestions[i]);
        if (sought->function && !survey->suggestions[0] && strchr(sought->function, '.'))
            text_string(&why, "; a file needs a line, as in main.rs:42");
        if (!(answerer_holdings(&survey->answerer) & (ELF_HOLDS_DWARF | ELF_HOLDS_GO_TABLES)))
            text_string(&why, "; lines and inlined functions need debug information: build with "
                              "it, or add the debug file with 'symd cache add'");
    }
    const char *text = text_terminated(&why);
    return text ? fail(error, SYMD_ERROR_NOT_FOUND, "%s: %s", module->name, text)
                : fail_memory(error);
}

bool symd_module_where(struct symd_module *module, const struct symd_where_options *options,
                       bool (*visit)(void *context, const struct symd_copy *copy), void *context,
                       struct symd_error *error)
{
    CLEANUP(survey_free) struct survey survey = {.threads = module->symbolizer->options.threads};
    struct symd_where_options *sought = &survey.sought;
    if (!TAKE_OPTIONS(struct symd_where_options, names, sought, options, error))
        return false;
    if (sought->function ? !*sought->function || sought->file || sought->line
                         : !sought->file || !sought->line)
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "give either a function, or a file and a line from 1 up");
    struct question question = question_new(
        module, (struct symd_lookup_options){.flags = SYMD_LOOKUP_SYMBOLS, .names = sought->names});
    if (!module_checked_answerer(module, &survey.answerer, error))
        return false;
    question.answerer = survey.answerer;

    CLEANUP(copies_free) struct copies copies = {0};
    if (!survey_run(&survey) || !sort_into_copies(&copies, &survey) ||
        !describe(&copies, &question, sought->line))
        return fail_memory(error);
    if (!module_tell_trouble(module, &survey.answerer, error))
        return false;
    vector_each(stored, &copies.list)
        if (!visit(context, &stored->copy))
            break;
    return copies.list.count || fail_not_found(module, &survey, error);
}

const struct symd_range *symd_copy_range(const struct symd_copy *copy, size_t index)
{
    const struct stored_copy *stored = (const struct stored_copy *)copy;
    return index < copy->range_count ? &stored->ranges.items[index] : NULL;
}

const struct symd_frame *symd_copy_frame(const struct symd_copy *copy, size_t depth)
{
    const struct stored_copy *stored = (const struct stored_copy *)copy;
    return depth < copy->frame_count ? &stored->frames[depth] : NULL;
}

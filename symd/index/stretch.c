#include "symd/index/stretch.h"

/* One frame of the previous row. The next row mostly has the same, and then interns nothing. */
struct level {
    struct raw_routine routine;
    struct index_position call;
    uint32_t scope;
};

static uint32_t number_of(struct stretch *stretch, struct interner *table, const void *record,
                          uint32_t size)
{
    uint32_t offset = intern(table, record, size);
    stretch->failed |= offset == NO_ID;
    return offset / size;
}

static struct index_position position_of(const struct raw_frame *frame)
{
    return (struct index_position){frame->line, frame->column, frame->discriminator};
}

static bool is_same_level(const struct level *a, const struct level *b)
{
    return a->routine.linkage_name == b->routine.linkage_name &&
           a->routine.source_name == b->routine.source_name && a->routine.file == b->routine.file &&
           a->routine.declaration_line == b->routine.declaration_line &&
           a->call.line == b->call.line && a->call.column == b->call.column &&
           a->call.discriminator == b->call.discriminator;
}

static uint32_t innermost_scope(struct stretch *stretch)
{
    const struct chain *chain = &stretch->chain;
    struct stretch_scope scope = {.routine = NO_ID, .caller = NO_ID};
    if (chain->frames.count == 0)
        return number_of(stretch, &stretch->scopes, &scope, sizeof scope);
    for (size_t depth = 0; depth < chain->frames.count && !stretch->failed; depth++) {
        const struct raw_frame *frame = vector_last(&chain->frames) - depth;
        struct level level = {
            .routine = {frame->linkage_name, frame->source_name, frame->file,
                        frame->declaration_line},
            .call = depth ? position_of(frame + 1) : (struct index_position){0},
        };
        if (depth < stretch->levels.count && is_same_level(&level, &stretch->levels.items[depth])) {
            level.scope = stretch->levels.items[depth].scope;
        } else {
            scope.routine =
                number_of(stretch, &stretch->routines, &level.routine, sizeof level.routine);
            scope.call = level.call;
            level.scope = number_of(stretch, &stretch->scopes, &scope, sizeof scope);
            stretch->levels.count = depth;
            stretch->failed |= !vector_push(&stretch->levels, level);
        }
        scope.caller = level.scope;
    }
    return scope.caller;
}

void stretch_fill(struct stretch *stretch, struct decoder *decoder, uint64_t start, uint64_t end)
{
    stretch->rows.count = stretch->levels.count = 0;
    interner_clear(&stretch->scopes);
    interner_clear(&stretch->routines);
    const struct chain *chain = &stretch->chain;
    for (uint64_t address = start, next; address < end && !stretch->failed; address = next) {
        next = end;
        stretch->failed = !decoder_find(decoder, address, &stretch->chain, &next);
        struct index_row row = {.scope = innermost_scope(stretch), .reason = chain->reason};
        if (chain->frames.count)
            row.position = position_of(&chain->frames.items[0]);
        if (address == start || memcmp(&row, &vector_last(&stretch->rows)->row, sizeof row) != 0)
            stretch->failed |= !vector_push(&stretch->rows,
                                            (struct stretch_row){(uint32_t)(address - start), row});
    }
}

void stretch_free(struct stretch *stretch)
{
    vector_free(&stretch->rows);
    interner_free(&stretch->scopes);
    interner_free(&stretch->routines);
    chain_free(&stretch->chain);
    vector_free(&stretch->levels);
}

#include "symd/backtrace/placer.h"

#include "symd/backtrace/by_id.h"

enum {
    PIECE_SIZE = 256, /* frames; a longer stack is placed piece by piece */
    MOST_MODULES_TO_INFER = 16,
    MOST_KNOWN = 64,
    MOST_FAILED_SEARCHES = 256, /* for the samples of one window */
    FEWEST_FRAMES = 3,
};

/* Up to PIECE_SIZE frames of a trace, innermost first, with what is known of their modules. */
struct piece {
    struct trace *trace; /* NULL for a pool of several, which only teaches */
    const struct log_form *form;
    bool is_continuation;
    size_t count;
    struct stack_frame stack[PIECE_SIZE];
    struct member {
        struct held_frame *frame;
        const char *module;
        enum addressing addressing;
        uint64_t origin;
        bool is_open; /* still to be placed */
    } members[PIECE_SIZE];

    size_t largest_failure; /* in frames */
    const char *problem;
    enum verdict verdict;
};

static void heed_maps(const struct maps *maps, struct member *member)
{
    const struct maps_entry *entry = maps ? maps_find(maps, member->frame->log.address) : NULL;
    if (!entry || member->addressing != ADDRESSING_UNKNOWN)
        return;
    member->is_open &= entry->is_executable && entry->inode;
    member->module = entry->path;
    member->addressing = ADDRESSING_FROM_BASE;
    if (!maps_base(maps, entry, &member->origin)) {
        member->addressing = ADDRESSING_FILE_OFFSET;
        member->origin = entry->start - entry->offset;
    }
}

static void add_member(const struct placer *placer, struct piece *piece, struct held_frame *frame,
                       bool is_linked)
{
    const struct log_frame *log = &frame->log;
    uint64_t address = log->has_address ? log->address : log->offset;
    bool is_stale = log->is_complete && !log->form->has_exact_names;
    bool has_name = log->symbol.size && !log->is_complete;
    piece->stack[piece->count] = (struct stack_frame){
        .address = address,
        .role = log->role,
        .is_linked = is_linked && piece->count,
        .name = has_name ? window_string(placer->window, log->symbol) : NULL,
    };
    struct member *member = &piece->members[piece->count++];
    *member = (struct member){
        .frame = frame,
        .module = log->module.size ? window_string(placer->window, log->module) : NULL,
        .addressing = log->addressing,
        .origin = address - log->offset,
        .is_open = !is_stale && !log->id.size && !frame->build,
    };
    if (log->has_address)
        heed_maps(placer->options->maps, member);
}

static bool has_position(const struct log_frame *frame)
{
    return !frame->symbol_size && (frame->address || frame->addressing != ADDRESSING_UNKNOWN);
}

/* Takes frames from this one on, and returns the first for which there was no room. */
static struct held_frame *add_members(const struct placer *placer, struct piece *piece,
                                      struct held_frame *frame)
{
    struct held_frame *taken[PIECE_SIZE];
    size_t count = 0;
    for (; frame && piece->count + count < PIECE_SIZE;
         frame = window_frame(placer->window, frame->next))
        taken[count++] = frame;
    bool is_linked = false;
    for (size_t i = 0; i < count; i++) {
        struct held_frame *next = taken[piece->form->is_root_first ? count - 1 - i : i];
        if (has_position(&next->log))
            add_member(placer, piece, next, is_linked);
        is_linked = has_position(&next->log);
    }
    return frame;
}

static bool is_in_group(const struct member *member, const struct member *first)
{
    if (!member->is_open || !member->module != !first->module ||
        (first->module && strcmp(member->module, first->module) != 0))
        return false;
    if (member->addressing == ADDRESSING_UNKNOWN || first->addressing == ADDRESSING_UNKNOWN)
        return first->module || member->addressing == first->addressing;
    return member->addressing == first->addressing && member->origin == first->origin;
}

static bool list_cache(struct placer *placer)
{
    bool is_listed = placer->has_listed_cache;
    placer->has_listed_cache = true;
    return is_listed || builds_list_cache(placer->options->builds, placer->error);
}

static void remember(struct placer *placer, const struct slide_match *match)
{
    vector_each(known, &placer->known)
        if (known->build == match->build && known->slide == match->slide)
            return;
    if (placer->known.count == MOST_KNOWN)
        memmove(placer->known.items, placer->known.items + 1,
                --placer->known.count * sizeof *placer->known.items);
    placer->window->failed |= !vector_push(&placer->known, *match);
    placer->learnt++;
}

static void accept(struct placer *placer, struct piece *piece, const struct slide_query *query,
                   const struct slide_match *match)
{
    remember(placer, match);
    for (size_t i = 0; i < piece->count; i++) {
        if (!frame_is_in_build(&piece->stack[i], match->build, match->slide))
            continue;
        struct held_frame *frame = piece->members[i].frame;
        piece->members[i].is_open = false;
        if (!piece->trace)
            continue;
        frame->build = match->build;
        frame->address = piece->stack[i].address - match->slide;
        frame->is_return &= !frame_was_interrupted(&query->stack, i, match->build, match->slide);
    }
    bool is_inferred = query->addressing == ADDRESSING_UNKNOWN ||
                       (match->build->origin != BUILD_CHOSEN && !match->build->has_path);
    struct window *window = placer->window;
    if (piece->trace)
        window->failed |=
            !vector_push(&window->sightings,
                         {(uint32_t)(piece->trace - window->traces.items), *match, is_inferred});
}

/* The distinct frames to place; if some are plainly the program's, only those. */
static size_t count_telling_frames(const struct stack *stack)
{
    size_t all = 0, in_program = 0;
    for (size_t i = 0; i < stack->count; i++) {
        bool tells = !stack->frames[i].is_elsewhere && !frame_is_repeat(stack, i);
        all += tells;
        in_program += tells && is_where_programs_lie(stack->frames[i].address);
    }
    return in_program ? in_program : all;
}

static const char *explain(const struct placer *placer, const struct slide_query *query,
                           const struct slide_finding *finding)
{
    size_t frame_count = count_telling_frames(&query->stack);
    struct window *window = placer->window;
    const struct builds *builds = placer->options->builds;
    const char *subject = query->module ? window_format(window, "%.200s: ", query->module) : "";
    if (finding->verdict == VERDICT_AMBIGUOUS)
        return window_format(window,
                             "%s%s and %s fit equally, but give different answers; name the one "
                             "that ran, alone, with -e",
                             subject, build_label(finding->best.build).text,
                             build_label(finding->rival.build).text);
    bool is_guess = query->addressing == ADDRESSING_UNKNOWN;
    bool is_near_miss =
        finding->verdict == VERDICT_TOO_FEW && 2 * (size_t)finding->best.fit.frames >= frame_count;
    if (is_near_miss || (is_guess && frame_count < FEWEST_FRAMES && finding->builds_tried))
        return window_format(
            window, "%stoo few frames fit to be sure; %s", subject,
            !is_guess ? "name the program with -e, under the name that it ran as"
            : builds->chosen_count
                ? "give --base ADDRESS or --maps FILE"
                : "name the program with -e, and give --base ADDRESS or --maps FILE");
    const struct build *chosen = NULL;
    vector_each(build, &builds->all)
        chosen = (*build)->origin == BUILD_CHOSEN && (!chosen || !(*build)->file) ? *build : chosen;
    if (!chosen && builds->ignores_cache)
        return window_format(window,
                             "%sthe trace has no build-id, and a server needs one; give it with "
                             "-e, or as ?build_id=ID",
                             subject);
    if (!chosen)
        return window_format(window,
                             "%sno build in the cache fits (%zu tried); name the program with -e, "
                             "or add it with 'symd cache add'",
                             subject, finding->builds_tried);
    if (is_guess && !chosen->file)
        return window_format(window,
                             "%s%s cannot be fitted without its x86-64 or AArch64 code; also name "
                             "the executable with -e, or give --base ADDRESS or --maps FILE",
                             subject, build_label(chosen).text);
    return window_format(window, "%sthe frames do not fit %s%s; name the very build that ran%s",
                         subject,
                         builds->chosen_count > 1 ? "any program named" : build_label(chosen).text,
                         is_guess || query->module ? "" : " at this base",
                         is_guess || query->module || !placer->options->has_base
                             ? ""
                             : ", and as --base the start of its first mapping");
}

/* Searches for the open frames of `first`'s group. False on failure; else says if any was placed.
 */
static bool search_group(struct placer *placer, struct piece *piece, const struct member *first,
                         struct slide_query query, bool *has_placed)
{
    const struct log_form *form = piece->form;
    size_t wanting = 0;
    for (size_t i = 0; i < piece->count; i++) {
        const struct member *member = &piece->members[i];
        piece->stack[i].is_elsewhere = !is_in_group(member, first);
        wanting += !piece->stack[i].is_elsewhere && !member->frame->log.is_complete;
        if (!piece->stack[i].is_elsewhere && member->addressing != ADDRESSING_UNKNOWN) {
            query.addressing = member->addressing;
            query.origin = member->origin;
        }
    }
    *has_placed = false;
    if (!wanting)
        return true;
    query.stack = (struct stack){piece->stack, piece->count, first->module != NULL,
                                 form->may_have_gaps || (piece->trace && piece->trace->is_tangled)};
    query.module = first->module;
    query.tries_cache = !placer->options->builds->chosen_count;
    query.is_tentative = form->is_tentative && !placer->options->has_base && !first->module;
    query.has_exact_names = form->has_exact_names;
    query.known = &placer->known;
    query.is_same_process = form->is_sample || piece->is_continuation;
    query.tries_only_known = form->is_sample && placer->failed_searches >= MOST_FAILED_SEARCHES;
    if (first->module && placer->options->trusts_paths && strchr(first->module, '/'))
        builds_find_path(placer->options->builds, first->module);

    struct slide_finding finding;
    if ((query.tries_cache && !list_cache(placer)) ||
        !slide_search(placer->options->builds, &query, &finding, placer->error))
        return false;
    *has_placed = finding.verdict == VERDICT_FOUND;
    if (*has_placed) {
        accept(placer, piece, &query, &finding.best);
        return true;
    }
    placer->failed_searches += form->is_sample && wanting >= FEWEST_FRAMES;
    if (!query.tries_only_known && piece->verdict != VERDICT_AMBIGUOUS &&
        (wanting > piece->largest_failure || finding.verdict == VERDICT_AMBIGUOUS)) {
        piece->largest_failure = wanting;
        piece->verdict = finding.verdict;
        piece->problem = explain(placer, &query, &finding);
    }
    return true;
}

static bool place_piece(struct placer *placer, struct piece *piece)
{
    const struct backtrace_options *options = placer->options;
    for (size_t i = 0; i < piece->count; i++) {
        const struct member first = piece->members[i];
        if (!first.is_open)
            continue;
        bool is_unnamed = !first.module && first.addressing == ADDRESSING_UNKNOWN;
        bool has_placed = true;
        if (is_unnamed && options->has_base) {
            struct slide_query query = {.addressing =
                                            options->base ? ADDRESSING_FROM_BASE : ADDRESSING_ELF,
                                        .origin = options->base};
            if (!search_group(placer, piece, &first, query, &has_placed))
                return false;
        }
        for (size_t tries = is_unnamed ? MOST_MODULES_TO_INFER : 1; has_placed && tries--;)
            if (!search_group(placer, piece, &first, (struct slide_query){0}, &has_placed))
                return false;
        for (size_t other = i; other < piece->count; other++)
            piece->members[other].is_open &= !is_in_group(&piece->members[other], &first);
    }
    return true;
}

/* The first frame, and the one after a signal handler's return, made no call. */
static void settle_roles(const struct window *window, const struct trace *trace)
{
    bool is_stopped = false;
    trace_each_frame(frame, window, trace)
    {
        const struct log_form *form = frame->log.form;
        uint32_t innermost = form->is_root_first ? trace->last_frame : trace->first_frame;
        if (is_stopped ||
            (form->starts_exact && frame == window_frame(window, innermost) && !frame->log.number))
            frame->log.role = ROLE_EXACT;
        is_stopped = frame->log.ends_handler;
        frame->is_return = frame->log.role == ROLE_RETURN || frame->log.role == ROLE_EITHER;
        frame->build = NULL;
    }
}

static void heed_trampolines(const struct window *window, const struct trace *trace)
{
    trace_each_frame(frame, window, trace)
    {
        if (!frame->build || !frame->build->file ||
            !code_returns_from_signal(&frame->build->code, frame->address))
            continue;
        frame->is_return = false;
        if (frame->next != NO_ID && !trace->form->is_root_first)
            window->frames.items[frame->next].is_return = false;
    }
}

struct census {
    size_t complete;
    size_t placed;
    size_t named;    /* unplaced, but with a symbol */
    size_t nameless; /* unplaced */
};

static struct census census_of(const struct window *window, const struct trace *trace)
{
    struct census census = {0};
    trace_each_frame(frame, window, trace)
    {
        if (frame->log.is_complete)
            census.complete += frame->log.symbol.size > 0;
        else if (frame->build)
            census.placed++;
        else if (frame->log.symbol.size)
            census.named++;
        else
            census.nameless++;
    }
    return census;
}

/* A few frames in system libraries are left in most traces, and are not worth a word. */
static bool is_worth_a_word(const struct trace *trace, struct census census, enum verdict verdict)
{
    size_t left = census.named + census.nameless;
    if ((trace->form->is_tentative || trace->form->is_sample) && left < FEWEST_FRAMES)
        return false;
    return verdict == VERDICT_AMBIGUOUS || left > census.placed + census.complete;
}

static bool place_trace(struct placer *placer, struct trace *trace, struct piece *piece)
{
    struct window *window = placer->window;
    trace->problem = NULL;
    settle_roles(window, trace);
    /* What has its lines but for `main` and `_start` was printed by a program that knew them. */
    struct census census = census_of(window, trace);
    if (trace->form->has_exact_names && !census.nameless && census.named < census.complete &&
        census.named <= FEWEST_FRAMES)
        return true;
    if (!place_by_id(placer, trace) || !place_by_symbol(placer, trace))
        return false;
    struct held_frame *next = window_frame(window, trace->first_frame);
    piece->trace = trace;
    piece->form = trace->form;
    piece->is_continuation = next->log.number > 1;
    piece->largest_failure = 0;
    piece->problem = NULL;
    piece->verdict = VERDICT_NO_FIT;
    for (; next; piece->is_continuation = true) {
        piece->count = 0;
        next = add_members(placer, piece, next);
        if (!place_piece(placer, piece))
            return false;
    }
    heed_trampolines(window, trace);
    census = census_of(window, trace);
    if (piece->problem && is_worth_a_word(trace, census, piece->verdict))
        trace->problem = piece->problem;
    trace->may_need_more = piece->problem && !census.placed;
    return true;
}

/* A profile's stacks may each be too short to tell anything, but they share one process. */
static bool learn_from_samples(struct placer *placer, struct piece *piece)
{
    struct window *window = placer->window;
    vector_each(trace, &window->traces) {
        if (!trace->frame_count || !trace->form->is_sample || piece->count == PIECE_SIZE)
            continue;
        piece->form = trace->form;
        settle_roles(window, trace);
        add_members(placer, piece, window_frame(window, trace->first_frame));
    }
    return place_piece(placer, piece);
}

bool place_traces(struct placer *placer, struct window *window, struct symd_error *error)
{
    placer->window = window;
    placer->error = error;
    placer->missing.count = placer->failed_searches = 0;
    placer->has_listed_cache = false;
    window->sightings.count = 0;
    if (!window->frames.count)
        return true;
    AUTO_FREE struct piece *piece = allocate_zeroed(1, sizeof *piece);
    AUTO_FREE uint64_t *learnt = allocate_zeroed(window->traces.count, sizeof *learnt);
    if (!piece || !learnt)
        return fail_memory(error);
    if (!learn_from_samples(placer, piece))
        return false;
    /* A short trace may be settled by a long one of the same process that comes after it. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < window->traces.count; i++) {
            struct trace *trace = &window->traces.items[i];
            bool is_due = pass == 0 || (trace->may_need_more && learnt[i] != placer->learnt);
            if (trace->frame_count && is_due && !place_trace(placer, trace, piece))
                return false;
            learnt[i] = placer->learnt;
        }
    }
    return !window->failed || fail_memory(error);
}

void placer_free(struct placer *placer)
{
    vector_free(&placer->known);
    vector_free(&placer->missing);
}

#include "symd/slide/search.h"

#include "symd/base/parallel.h"
#include "symd/core/symbolizer.h"
#include "symd/slide/answers.h"
#include "symd/slide/landmarks.h"

enum {
    PAGE_SIZE = 4096,
    FEWEST_CALLS = 3, /* to infer a slide from */

    /* In bits of evidence. */
    MARGIN = 12,
    MARGIN_WITH_NAME = 8, /* for a build that is called as the input says */
    RIVAL_DISTANCE = 16,  /* within which a match that holds the same frames is a rival */
    NO_EVIDENCE = -1000,

    MOST_FITS_OF_A_BUILD = 16,
    BUILDS_WORTH_A_THREAD = 8,
};

/* One build's part in a search. */
struct trial {
    struct build *build;
    slide_match_list fits;
    bool failed;
};

struct search_run {
    const struct slide_query *query;
    VECTOR(struct trial) trials;
    VECTOR(uint64_t) slides; /* those to try; all if there are none */
    keyed_list addresses;    /* of the frames to place, sorted */
    bool has_names;
    slide_match_list fits;
};

static bool is_known(const struct slide_query *query, const struct slide_match *match)
{
    if (query->known)
        vector_each(known, query->known)
            if (known->build == match->build && known->slide == match->slide)
                return true;
    return false;
}

static void try_slide(const struct search_run *run, struct trial *trial, uint64_t slide,
                      bool is_guess)
{
    const struct stack *stack = &run->query->stack;
    struct slide_match match = {.build = trial->build, .slide = slide};
    unsigned inside = count_frames_inside(stack, trial->build, slide);
    if (inside < (is_guess && !run->has_names ? FEWEST_CALLS : 1))
        return;
    bool fits = trial->build->file ? fit_code(stack, trial->build, slide, &match.fit)
                                   : (!is_guess || passes_landmarks(stack, trial->build, slide) ||
                                      (run->has_names && trial->build->origin == BUILD_CHOSEN)) &&
                                         fit_symbols(stack, trial->build, slide, &match.fit);
    if (fits && !vector_push(&trial->fits, match))
        trial->failed = true;
}

/* Each slide that puts a frame in the build, once. */
static void try_every_slide(const struct search_run *run, struct trial *trial)
{
    const struct build *build = trial->build;
    uint64_t start = build->file ? build->code.start : build->start;
    uint64_t end = build->file ? build->code.end : build->end;
    uint64_t next = 1; /* in pages */
    vector_each(address, &run->addresses) {
        const struct keyed *third = address + FEWEST_CALLS - 1;
        bool has_company =
            third <= vector_last(&run->addresses) && third->key - address->key <= end - start;
        if (address->key < start || !(has_company || run->has_names))
            continue;
        next = max_u64(next, address->key > end ? (address->key - end) / PAGE_SIZE : 0);
        for (; next <= (address->key - start) / PAGE_SIZE; next++)
            try_slide(run, trial, next * PAGE_SIZE, true);
    }
}

static bool given_slide(const struct search_run *run, struct build *build, uint64_t *slide)
{
    const struct slide_query *query = run->query;
    uint64_t offset = run->addresses.items[0].key - query->origin, address = offset;
    if (query->addressing == ADDRESSING_FROM_BASE)
        address += build->start;
    else if (query->addressing == ADDRESSING_FILE_OFFSET &&
             !build_address_of_offset(build, offset, &address))
        return false;
    *slide = query->origin + offset - address;
    return true;
}

static int compare_evidence(const void *a, const void *b)
{
    const struct slide_match *first = a, *second = b;
    if (first->fit.evidence != second->fit.evidence)
        return first->fit.evidence > second->fit.evidence ? -1 : 1;
    int order = compare_u64(second->build->origin, first->build->origin);
    if (!order)
        order = memcmp(&first->build->id, &second->build->id, sizeof first->build->id);
    return order ? order : compare_u64(first->slide, second->slide);
}

static void try_build(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct search_run *run = context;
    struct trial *trial = &run->trials.items[index];
    struct build *build = trial->build;
    trial->fits.count = 0;
    build_open(build);
    uint64_t slide;
    if (!build->code_size)
        return;
    if (run->query->addressing != ADDRESSING_UNKNOWN) {
        if (given_slide(run, build, &slide))
            try_slide(run, trial, slide, false);
    } else if (run->slides.count) {
        vector_each(known, &run->slides)
            if (build->is_movable)
                try_slide(run, trial, *known, false);
    } else {
        if (!build->is_movable || build->origin == BUILD_CHOSEN)
            try_slide(run, trial, 0, false);
        if (build->is_movable)
            try_every_slide(run, trial);
    }
    /* Names are the dearest test, so they come last, and for the cache's builds only on a few. */
    vector_sort(&trial->fits, compare_evidence);
    if (build->origin != BUILD_CHOSEN || !run->has_names)
        trial->fits.count = min_u64(trial->fits.count, MOST_FITS_OF_A_BUILD);
    vector_each(fit, &trial->fits)
        if (run->has_names && (fit->fit.calls >= FEWEST_CALLS || build->origin != BUILD_CACHED) &&
            !names_agree(&run->query->stack, fit) && run->query->has_exact_names)
            fit->fit.evidence = NO_EVIDENCE;
}

static bool gather_fits(struct search_run *run, unsigned threads)
{
    bool is_quick = run->trials.count < BUILDS_WORTH_A_THREAD ||
                    (vector_last(&run->trials)->build->is_open &&
                     (run->slides.count || run->query->addressing != ADDRESSING_UNKNOWN));
    parallel_for(is_quick ? 1 : threads, run->trials.count, try_build, run);
    run->fits.count = 0;
    vector_each(trial, &run->trials) {
        vector_each(fit, &trial->fits)
            trial->failed |= fit->fit.evidence != NO_EVIDENCE && !vector_push(&run->fits, *fit);
        if (trial->failed)
            return false;
    }
    vector_sort(&run->fits, compare_evidence);
    return true;
}

static bool has_its_name(const struct slide_query *query, const struct build *build)
{
    return query->module && build_is_called(build, query->module);
}

/* The evidence that a match needs: more, the more there were that could have fitted. */
static int evidence_needed(const struct search_run *run, const struct slide_match *match)
{
    const struct slide_query *query = run->query;
    const struct build *build = match->build;
    bool is_guess = query->addressing == ADDRESSING_UNKNOWN && match->slide;
    bool is_named = has_its_name(query, build);
    if (build->origin == BUILD_CHOSEN && !is_guess && (is_named || !query->module) &&
        (!query->is_tentative || (build->file && match->fit.calls)))
        return NO_EVIDENCE;
    uint64_t tries = 0;
    vector_each(trial, &run->trials)
        if (is_named ? has_its_name(query, trial->build) : trial->build->origin >= build->origin)
            tries += is_guess && !run->slides.count && trial->build->is_movable
                         ? divide_up(trial->build->code_size, PAGE_SIZE)
                         : 1;
    return (is_named ? MARGIN_WITH_NAME : MARGIN) + 63 - __builtin_clzll(tries | 1);
}

static bool is_convincing(const struct search_run *run, const struct slide_match *match)
{
    const struct slide_query *query = run->query;
    bool is_guess = query->addressing == ADDRESSING_UNKNOWN && match->slide;
    /* A base that was drawn at random does not come up twice. */
    if (match->slide && is_known(query, match))
        return true;
    return match->fit.evidence >= evidence_needed(run, match) &&
           (!is_guess || run->has_names || match->fit.calls >= FEWEST_CALLS);
}

static bool share_a_frame(const struct stack *stack, const struct slide_match *a,
                          const struct slide_match *b)
{
    for (size_t i = 0; i < stack->count; i++)
        if (frame_is_in_build(&stack->frames[i], a->build, a->slide) &&
            frame_is_in_build(&stack->frames[i], b->build, b->slide))
            return true;
    return false;
}

static bool is_rival(const struct search_run *run, const struct slide_match *best,
                     const struct slide_match *other)
{
    const struct stack *stack = &run->query->stack;
    if (other == best || !share_a_frame(stack, best, other))
        return false;
    /* Symbols prove less than code, so the two are compared by their symbols alone. */
    struct fit own = best->fit, theirs = other->fit;
    if (!best->build->file != !other->build->file &&
        !(fit_symbols(stack, best->build, best->slide, &own) &&
          fit_symbols(stack, other->build, other->slide, &theirs)))
        return false;
    int distance = theirs.frames >= own.frames ? RIVAL_DISTANCE : RIVAL_DISTANCE / 2;
    if (theirs.evidence <= own.evidence - distance)
        return false;
    int needed = evidence_needed(run, other);
    return other->fit.evidence >= needed || needed <= evidence_needed(run, best);
}

static void decide(const struct search_run *run, struct slide_finding *finding)
{
    const struct slide_match *best = NULL;
    vector_each(fit, &run->fits)
        if (!best && is_convincing(run, fit))
            best = fit;
    finding->verdict = best ? VERDICT_FOUND : run->fits.count ? VERDICT_TOO_FEW : VERDICT_NO_FIT;
    if (run->fits.count)
        finding->best = best ? *best : run->fits.items[0];
    if (!best)
        return;
    vector_each(other, &run->fits) {
        enum answers answers = is_rival(run, best, other)
                                   ? compare_answers(&run->query->stack, &finding->best, other)
                                   : ANSWERS_AGREE;
        if (answers == ANSWERS_RICHER)
            finding->best = *other;
        if (answers == ANSWERS_DIFFER) {
            finding->verdict = other->build == best->build ? VERDICT_TOO_FEW : VERDICT_AMBIGUOUS;
            finding->rival = *other;
            return;
        }
    }
}

static bool list_addresses(struct search_run *run)
{
    const struct stack *stack = &run->query->stack;
    for (const struct stack_frame *frame = stack->frames; frame < stack->frames + stack->count;
         frame++) {
        run->has_names |= !frame->is_elsewhere && frame->name;
        if (!frame->is_elsewhere && !vector_push(&run->addresses, {frame->address, 0}))
            return false;
    }
    return keyed_sort(&run->addresses);
}

static bool list_known_slides(struct search_run *run)
{
    if (run->query->known && run->query->addressing == ADDRESSING_UNKNOWN)
        vector_each(known, run->query->known) {
            bool is_new =
                known->slide && count_frames_inside(&run->query->stack, known->build, known->slide);
            vector_each(slide, &run->slides)
                is_new &= *slide != known->slide;
            if (is_new && !vector_push(&run->slides, known->slide))
                return false;
        }
    return true;
}

static void search_run_free(struct search_run *run)
{
    vector_each(trial, &run->trials)
        vector_free(&trial->fits);
    vector_free(&run->trials);
    vector_free(&run->slides);
    vector_free(&run->addresses);
    vector_free(&run->fits);
}

/* The stacks of a profile are many, and need no second opinion. */
static bool fits_as_before(const struct search_run *run, struct slide_match *match)
{
    const struct slide_query *query = run->query;
    for (size_t i = query->known ? query->known->count : 0; i-- > 0;) {
        *match = query->known->items[i];
        struct build *build = match->build;
        uint64_t slide = match->slide;
        if ((query->addressing == ADDRESSING_UNKNOWN || given_slide(run, build, &slide)) &&
            slide == match->slide && count_frames_inside(&query->stack, build, slide) &&
            (!query->module || query->addressing == ADDRESSING_UNKNOWN || slide ||
             has_its_name(query, build)) &&
            (build->file ? fit_code : fit_symbols)(&query->stack, build, slide, &match->fit))
            return true;
    }
    return false;
}

bool slide_search(struct builds *builds, const struct slide_query *query,
                  struct slide_finding *finding, struct symd_error *error)
{
    *finding = (struct slide_finding){0};
    CLEANUP(search_run_free) struct search_run run = {.query = query};
    if (!list_addresses(&run) || !list_known_slides(&run))
        return fail_memory(error);
    if (!run.addresses.count)
        return true;
    if (query->is_same_process && fits_as_before(&run, &finding->best)) {
        finding->verdict = VERDICT_FOUND;
        return true;
    }
    if (query->tries_only_known)
        return true;
    vector_each(build, &builds->all)
        if (((*build)->origin != BUILD_CACHED || query->tries_cache) &&
            !vector_push(&run.trials, {.build = *build}))
            return fail_memory(error);
    finding->builds_tried = run.trials.count;
    for (bool is_last = !run.trials.count; !is_last && finding->verdict < VERDICT_AMBIGUOUS;
         run.slides.count = 0) {
        is_last = !run.slides.count;
        if (!gather_fits(&run, builds->symbolizer->options.threads))
            return fail_memory(error);
        decide(&run, finding);
    }
    return true;
}

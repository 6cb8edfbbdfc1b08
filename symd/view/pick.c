#include "symd/view/pick.h"

#include "symd/base/affix.h"
#include "symd/view/frames.h"

#define KERNEL_MARK " (kernel)"

enum match {
    MATCH_NONE,
    MATCH_SOMEWHERE, /* good enough to suggest */
    MATCH_WORDS,
    MATCH_LAST_PARTS,
    MATCH_WHOLE,
};

/* How well one instance of a function fits. */
struct verdict {
    enum match match;
    uint32_t name;   /* in `names` */
    bool is_closure; /* of the function that has the name */
};

struct candidate {
    uint32_t name;
    uint32_t last_sample;
    uint64_t total;
};

struct picker {
    const struct profile *profile;
    const char *wanted;
    bool allows_words, wants_kernel;
    bool *is_sampled;         /* by frame */
    struct verdict *verdicts; /* by frame */
    VECTOR(struct candidate) candidates;
    struct id_map candidate_ids;
    struct interner names;
    struct text full_name, short_name, plain_name, words;
    enum match best;
};

static void picker_free(struct picker *picker)
{
    free(picker->is_sampled);
    free(picker->verdicts);
    vector_free(&picker->candidates);
    id_map_free(&picker->candidate_ids);
    interner_free(&picker->names);
    text_free(&picker->full_name);
    text_free(&picker->short_name);
    text_free(&picker->plain_name);
    text_free(&picker->words);
}

void picked_function_free(struct picked_function *picked)
{
    text_free(&picked->name);
    free(picked->has_frame);
}

/* A single word fits C's clone no better than Config::clone; ::clone fits only the first. */
static enum match match_span(struct name_span name, const char *wanted)
{
    const char *end = name.start + name.length, *whole = wanted + strspn(wanted, ":");
    if (!ends_with(name.start, end, whole))
        return MATCH_NONE;
    const char *start = end - strlen(whole);
    if (start == name.start)
        return strchr(wanted, ':') ? MATCH_WHOLE : MATCH_LAST_PARTS;
    return whole == wanted && strchr(":./", start[-1]) ? MATCH_LAST_PARTS : MATCH_NONE;
}

static enum match improve(enum match match, const char *spelling, const char *wanted)
{
    enum match other = match_span((struct name_span){spelling, strlen(spelling)}, wanted);
    return other > match ? other : match;
}

static bool has_word(const char *text, const char *word, size_t length)
{
    for (const char *at = text; *at; at++)
        if (strncasecmp(at, word, length) == 0 && !is_name_char(at[length]) &&
            (at == text || !is_name_char(at[-1])))
            return true;
    return false;
}

/* As in config.clone, app::clone or <Config as Clone>::clone. The last word is the function's. */
static bool has_all_words(const char *full, const char *own, const char *words)
{
    const char *last = NULL;
    size_t length = 0;
    for (const char *at = words; *at; at++) {
        if (!is_name_char(*at))
            continue;
        for (last = at; is_name_char(at[1]);)
            at++;
        length = (size_t)(at - last) + 1;
        if (!starts_with(last, "as ") && !has_word(full, last, length))
            return false;
    }
    return last && strlen(own) == length && strncasecmp(own, last, length) == 0;
}

/* Cuts a last part such as ::{closure#0} or ::{async_fn#0} off a name. False if it has none. */
static bool leave_closure(char *name)
{
    char *colon = name ? strrchr(name, ':') : NULL;
    if (!colon || colon == name || colon[1] != '{')
        return false;
    const char *word = colon + 1 + strspn(colon + 1, "{");
    if (!starts_with(word, "closure") && !starts_with(word, "async_"))
        return false;
    colon[-1] = '\0';
    return true;
}

/* The name that the view shows, without arguments; for a raw one, the short name. */
static const char *spell_plainly(struct picker *picker, const struct profile_frame *frame)
{
    picker->plain_name.length = 0;
    if (frame->name == frame->linkage_name)
        text_string(&picker->plain_name, picker->short_name.data ?: "");
    else
        name_drop_arguments(&picker->plain_name, profile_string(picker->profile, frame->name));
    return text_terminated(&picker->plain_name) ?: "";
}

static struct verdict judge(struct picker *picker, const struct profile_frame *frame)
{
    const struct profile *profile = picker->profile;
    const char *wanted = picker->wanted;
    const char *full = frame_spelling(&picker->full_name, profile, frame, 0, NULL);
    const char *brief =
        frame_spelling(&picker->short_name, profile, frame, SYMD_DEMANGLE_SHORT, NULL);
    const char *plain = spell_plainly(picker, frame);
    bool is_kernel = frame->flags & FRAME_KERNEL;

    struct name_span in_c = frame_name_in_c_library(profile, frame);
    struct verdict verdict = {.match = match_span(in_c, wanted)};
    const char *const spellings[] = {profile_string(profile, frame->name),
                                     profile_string(profile, frame->linkage_name),
                                     is_kernel ? "" : name_twin(in_c) ?: ""};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        verdict.match = improve(verdict.match, spellings[i], wanted);
    /* A closure is part of its function's source, and the body of an async function is one. */
    for (;;) {
        verdict.match =
            improve(improve(improve(verdict.match, plain, wanted), brief, wanted), full, wanted);
        if (verdict.match || !leave_closure(picker->short_name.data))
            break;
        leave_closure(picker->full_name.data);
        verdict.is_closure |= leave_closure(picker->plain_name.data);
    }
    if (!verdict.match && picker->allows_words &&
        has_all_words(full, name_own_part(brief), picker->words.data))
        verdict.match = MATCH_WORDS;
    /* Rust's `main` is a stub without source, which should not hide app::main. */
    if (verdict.match && !frame->file && strcmp(brief, "main") == 0)
        verdict.match = MATCH_WORDS;
    if (!verdict.match && strcasestr(plain, wanted))
        verdict.match = MATCH_SOMEWHERE;
    if (!verdict.match || (picker->wants_kernel && !is_kernel))
        return (struct verdict){0};

    picker->plain_name.length = strlen(plain);
    text_string(&picker->plain_name, is_kernel ? KERNEL_MARK : "");
    plain = text_terminated(&picker->plain_name) ?: "";
    verdict.name = intern(&picker->names, plain, strlen(plain) + 1);
    return verdict;
}

static bool judge_frames(struct picker *picker)
{
    const struct profile *profile = picker->profile;
    CLEANUP(id_map_free) struct id_map first_frames = {0};
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        if (!picker->is_sampled[id])
            continue;
        uint32_t *first = id_map_slot(&first_frames, frame_function_key(frame));
        if (!first)
            return false;
        bool is_known = *first != NO_ID && profile_frame(profile, *first)->module == frame->module;
        struct verdict verdict = is_known ? picker->verdicts[*first] : judge(picker, frame);
        if (verdict.name == NO_ID)
            return false;
        *first = id;
        picker->verdicts[id] = verdict;
        picker->best = verdict.match > picker->best ? verdict.match : picker->best;
    }
    return !picker->full_name.failed && !picker->short_name.failed && !picker->plain_name.failed;
}

/* Cuts off what a report or a habit adds to a name: " (inlined)", "()", <T> and closures. */
static void make_plain(char *name)
{
    size_t length = strlen(name);
    for (int depth = 0; length && (depth || strchr(")> ", name[length - 1])); length--) {
        char c = name[length - 1];
        bool is_arrow = c == '>' && length > 1 && name[length - 2] == '-';
        depth += (c == ')' || (c == '>' && !is_arrow)) - (c == '(' || c == '<');
    }
    while (length && name[length - 1] == ':')
        length--;
    name[length] = '\0';
    while (leave_closure(name))
        continue;
}

static bool find_best(struct picker *picker, const char *wanted)
{
    AUTO_FREE char *plain = strdup(wanted + strspn(wanted, " "));
    picker->wanted = wanted;
    if (!plain || !judge_frames(picker))
        return false;
    make_plain(plain);
    if (picker->best > MATCH_WORDS || !*plain)
        return true;
    name_drop_arguments(&picker->words, plain);
    picker->wanted = plain;
    picker->allows_words = true;
    picker->wants_kernel = strstr(wanted, KERNEL_MARK) != NULL;
    picker->best = MATCH_NONE;
    return text_terminated(&picker->words) && judge_frames(picker);
}

/* Calls `visit` for each frame of each selected sample, until it returns false. */
static bool visit_frames(struct picker *picker,
                         bool (*visit)(struct picker *picker, uint32_t frame, uint32_t sample))
{
    const struct profile *profile = picker->profile;
    for (uint32_t index = 0; index < profile->samples.count; index++) {
        const struct profile_sample *sample = &profile->samples.items[index];
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 0; i < stack.count && profile_is_selected(profile, sample); i++) {
            struct id_list chain = profile_chain(profile, stack.ids[i]);
            for (uint32_t j = 0; j < chain.count; j++)
                if (!visit(picker, chain.ids[j], index))
                    return false;
        }
    }
    return true;
}

static bool note_frame(struct picker *picker, uint32_t frame, uint32_t sample)
{
    (void)sample;
    return picker->is_sampled[frame] = true;
}

static bool weigh_frame(struct picker *picker, uint32_t frame, uint32_t sample)
{
    const struct verdict *verdict = &picker->verdicts[frame];
    if (verdict->match != picker->best)
        return true;
    uint32_t *id = id_map_slot(&picker->candidate_ids, verdict->name + UINT64_C(1));
    if (id && *id == NO_ID && vector_push(&picker->candidates, {verdict->name, NO_ID, 0}))
        *id = (uint32_t)picker->candidates.count - 1;
    if (!id || *id == NO_ID)
        return false;
    struct candidate *candidate = &picker->candidates.items[*id];
    if (candidate->last_sample != sample)
        candidate->total += picker->profile->samples.items[sample].period;
    candidate->last_sample = sample;
    return true;
}

static int compare_heat(const void *left, const void *right, void *names)
{
    const struct candidate *a = left, *b = right;
    return compare_u64(b->total, a->total)
               ?: strcmp((const char *)names + a->name, (const char *)names + b->name);
}

static const char *name_of(const struct picker *picker, size_t candidate)
{
    return (const char *)picker->names.bytes.items + picker->candidates.items[candidate].name;
}

/* A few of the candidates from this one on, each as it must be typed. */
static const char *list_candidates(struct text *list, const struct picker *picker, size_t first,
                                   const char *wanted)
{
    const size_t most = 5, count = picker->candidates.count;
    for (size_t i = first; i < count && i < first + most; i++)
        text_format(list, "%s%s%s", i > first ? ", " : "",
                    strcmp(name_of(picker, i), wanted) == 0 && !strchr(wanted, ':') ? "::" : "",
                    name_of(picker, i));
    if (count > first + most)
        text_format(list, " and %zu more", count - first - most);
    return text_terminated(list) ?: "";
}

bool pick_function(struct picked_function *picked, const struct profile *profile,
                   const char *wanted, const struct notifier *notifier, struct symd_error *error)
{
    size_t count = profile->frames.count;
    CLEANUP(picker_free)
    struct picker picker = {.profile = profile,
                            .is_sampled = calloc(count, sizeof *picker.is_sampled),
                            .verdicts = calloc(count, sizeof *picker.verdicts)};
    picked->has_frame = calloc(count, sizeof *picked->has_frame);
    if (!picked->has_frame || !picker.is_sampled || !picker.verdicts ||
        !visit_frames(&picker, note_frame) || !find_best(&picker, wanted) ||
        (picker.best && !visit_frames(&picker, weigh_frame)))
        return fail_memory(error);
    if (!picker.candidates.count)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no sampled function is called '%s'; 'symd perf --by function' lists them",
                    wanted);
    vector_sort_with(&picker.candidates, compare_heat, picker.names.bytes.items);
    AUTO_TEXT struct text list = {0};
    if (picker.best == MATCH_SOMEWHERE)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no sampled function is called '%s'; these come close: %s", wanted,
                    list_candidates(&list, &picker, 0, wanted));
    if (picker.candidates.count > 1)
        notify_warning(notifier, "'%s' fits %zu functions; showing the hottest, %s, and not %s",
                       wanted, picker.candidates.count, name_of(&picker, 0),
                       list_candidates(&list, &picker, 1, wanted));
    const char *twin = name_twin((struct name_span){wanted, strlen(wanted)});
    if (twin && strcmp(twin, name_of(&picker, 0)) == 0)
        notify_warning(notifier, "showing %s, which in the C library is also %s", twin, wanted);
    for (uint32_t id = 0; id < count; id++) {
        const struct verdict *verdict = &picker.verdicts[id];
        picked->has_frame[id] =
            verdict->match == picker.best && verdict->name == picker.candidates.items[0].name;
        picked->has_closures |= picked->has_frame[id] && verdict->is_closure;
    }
    text_string(&picked->name, name_of(&picker, 0));
    return text_terminated(&picked->name) || fail_memory(error);
}

#include "symd/view/pick.h"

#include "symd/view/frames.h"

enum match {
    MATCH_NONE,
    MATCH_SOMEWHERE, /* good enough to suggest */
    MATCH_LAST_PARTS,
    MATCH_WHOLE,
};

struct candidate {
    uint32_t frame;
    uint32_t name; /* short; in `names` */
    enum match match;
    bool is_closure; /* of the function that has the name */
};

struct picker {
    const struct profile *profile;
    VECTOR(struct candidate) candidates;
    struct interner names;
    struct text full_name, short_name;
    enum match best;
};

static void picker_free(struct picker *picker)
{
    vector_free(&picker->candidates);
    interner_free(&picker->names);
    text_free(&picker->full_name);
    text_free(&picker->short_name);
}

void picked_function_free(struct picked_function *picked)
{
    text_free(&picked->name);
    free(picked->has_frame);
}

static enum match match_name(const char *name, const char *wanted)
{
    size_t length = strlen(name), size = strlen(wanted);
    if (length >= size && strcmp(name + length - size, wanted) == 0) {
        if (length == size)
            return MATCH_WHOLE;
        if (name[length - size - 1] == ':')
            return MATCH_LAST_PARTS;
    }
    return strcasestr(name, wanted) ? MATCH_SOMEWHERE : MATCH_NONE;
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

/* A part of any other spelling is not worth suggesting: its arguments could name anything. */
static enum match add_match(enum match match, const char *spelling, const char *wanted)
{
    enum match other = match_name(spelling, wanted);
    return other > MATCH_SOMEWHERE && other > match ? other : match;
}

static bool consider(struct picker *picker, uint32_t id, const char *wanted)
{
    const struct profile *profile = picker->profile;
    const struct profile_frame *frame = profile_frame(profile, id);
    const char *full = frame_spelling(&picker->full_name, profile, frame, 0, NULL);
    const char *name =
        frame_spelling(&picker->short_name, profile, frame, SYMD_DEMANGLE_SHORT, NULL);
    enum match match = add_match(match_name(name, wanted), full, wanted);
    match = add_match(match, profile_string(profile, frame->name), wanted);
    match = add_match(match, profile_string(profile, frame->linkage_name), wanted);
    /* Rust's `main` is a stub without source, which should not hide app::main. */
    if (match == MATCH_WHOLE && !frame->file && strcmp(name, "main") == 0)
        match = MATCH_SOMEWHERE;
    /* A closure is part of its function's source, and the body of an async function is one. */
    bool is_closure = false;
    while (match <= MATCH_SOMEWHERE && leave_closure(picker->short_name.data)) {
        leave_closure(picker->full_name.data);
        match = add_match(match_name(name, wanted), full, wanted);
        is_closure = true;
    }
    if (match == MATCH_NONE)
        return true;
    picker->best = match > picker->best ? match : picker->best;
    uint32_t name_id = intern(&picker->names, name, strlen(name) + 1);
    return name_id != NO_ID && vector_push(&picker->candidates, {id, name_id, match, is_closure});
}

static bool find_candidates(struct picker *picker, const char *wanted)
{
    const struct profile *profile = picker->profile;
    AUTO_FREE bool *is_seen = calloc(profile->frames.count, sizeof *is_seen);
    if (!is_seen)
        return false;
    vector_each(sample, &profile->samples) {
        struct id_list stack = profile_stack(profile, sample->stack);
        for (uint32_t i = 0; i < stack.count && profile_is_selected(profile, sample); i++) {
            struct id_list chain = profile_chain(profile, stack.ids[i]);
            for (uint32_t j = 0; j < chain.count; j++) {
                if (!is_seen[chain.ids[j]] && !consider(picker, chain.ids[j], wanted))
                    return false;
                is_seen[chain.ids[j]] = true;
            }
        }
    }
    return !picker->full_name.failed && !picker->short_name.failed;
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
    AUTO_FREE char *plain = strdup(wanted);
    if (!plain || !find_candidates(picker, wanted))
        return false;
    make_plain(plain);
    return picker->best > MATCH_SOMEWHERE || !*plain || strcmp(plain, wanted) == 0 ||
           find_candidates(picker, plain);
}

static int compare_names(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return compare_u64(a->name, b->name);
}

/* Lists the first few of the best names, and returns how many there are. */
static unsigned list_best(struct picker *picker, struct text *list)
{
    const unsigned most = 6;
    unsigned count = 0;
    uint32_t previous = NO_ID;
    vector_sort(&picker->candidates, compare_names);
    vector_each(candidate, &picker->candidates) {
        if (candidate->match != picker->best || candidate->name == previous)
            continue;
        previous = candidate->name;
        if (count++ < most)
            text_format(list, "%s%s", list->length ? ", " : "",
                        (const char *)picker->names.bytes.items + previous);
    }
    if (count > most)
        text_format(list, " and %u more", count - most);
    return count;
}

bool pick_function(struct picked_function *picked, const struct profile *profile,
                   const char *wanted, struct symd_error *error)
{
    CLEANUP(picker_free) struct picker picker = {.profile = profile};
    picked->has_frame = calloc(profile->frames.count, sizeof *picked->has_frame);
    if (!picked->has_frame || !find_best(&picker, wanted))
        return fail_memory(error);
    unsigned count = list_best(&picker, &picked->name);
    const char *list = text_terminated(&picked->name);
    if (!list)
        return fail_memory(error);
    if (!count)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no sampled function is called '%s'; 'symd perf --by function' lists them",
                    wanted);
    if (picker.best == MATCH_SOMEWHERE && strcmp(list, wanted) != 0)
        return fail(error, SYMD_ERROR_NOT_FOUND,
                    "no sampled function is called '%s'; these come close: %s", wanted, list);
    if (count > 1)
        return fail(error, SYMD_ERROR_AMBIGUOUS, "'%s' fits %u functions; choose from: %s", wanted,
                    count, list);
    vector_each(candidate, &picker.candidates) {
        picked->has_frame[candidate->frame] |= candidate->match == picker.best;
        picked->has_closures |= candidate->match == picker.best && candidate->is_closure;
    }
    return true;
}

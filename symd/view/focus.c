#include "symd/view/focus.h"

#include "symd/view/frames.h"

#include <regex.h>

enum mark {
    MARK_FOCUS = 1,
    MARK_IGNORE = 2
};

struct matcher {
    const struct profile *profile;
    uint8_t *marks; /* by frame */
    const char *pattern;
    const regex_t *expression; /* NULL while the pattern is taken as text */
    struct text spelling;
    bool failed;
};

static void matcher_free(struct matcher *matcher)
{
    free(matcher->marks);
    text_free(&matcher->spelling);
}

static bool matches(const struct matcher *matcher, const char *name)
{
    return matcher->expression ? regexec(matcher->expression, name, 0, NULL, 0) == 0
                               : strstr(name, matcher->pattern) != NULL;
}

static bool matches_span(struct matcher *matcher, struct name_span span)
{
    matcher->spelling.length = 0;
    text_append(&matcher->spelling, span.start, span.length);
    return matches(matcher, text_terminated(&matcher->spelling) ?: "");
}

/* Whatever the style of names, a pattern chooses the same samples. */
static bool matches_frame(struct matcher *matcher, const struct profile_frame *frame)
{
    const struct profile *profile = matcher->profile;
    struct text *spelling = &matcher->spelling;
    const char *name = profile_string(profile, frame->name);
    if (strcmp(profile_string(profile, frame->linkage_name), matcher->pattern) == 0)
        return true;
    if (strchr(matcher->pattern, '<'))
        return matches(matcher, name) ||
               matches(matcher, frame_spelling(spelling, profile, frame, 0, NULL));
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    const char *brief = frame_spelling(spelling, profile, frame, SYMD_DEMANGLE_SHORT, &mangling);
    if (!strchr(brief, '<') && matches(matcher, brief))
        return true;
    spelling->length = 0;
    name_drop_arguments(spelling, name);
    bool is_raw = mangling != SYMD_MANGLING_NONE && frame->name == frame->linkage_name;
    if (!is_raw && matches(matcher, text_terminated(spelling) ?: ""))
        return true;
    if (mangling != SYMD_MANGLING_NONE || strchr(name, '<'))
        return false;
    struct name_span plain = frame_name_in_c_library(profile, frame);
    const char *twin = frame->flags & FRAME_KERNEL ? NULL : name_twin(plain);
    return matches_span(matcher, plain) || (twin && matches(matcher, twin));
}

/* False if no frame matches. */
static bool mark_frames(struct matcher *matcher, enum mark mark)
{
    CLEANUP(id_map_free) struct id_map verdicts = {0};
    bool has_any = false;
    for (uint32_t id = 0; id < matcher->profile->frames.count && !matcher->failed; id++) {
        const struct profile_frame *frame = profile_frame(matcher->profile, id);
        uint32_t *verdict = id_map_slot(&verdicts, frame_function_key(frame));
        matcher->failed |= !verdict;
        if (verdict && *verdict == NO_ID)
            *verdict = matches_frame(matcher, frame);
        if (verdict && *verdict) {
            matcher->marks[id] |= (uint8_t)mark;
            has_any = true;
        }
    }
    return has_any;
}

static bool apply_pattern(struct matcher *matcher, const char *pattern, enum mark mark)
{
    regex_t expression;
    matcher->pattern = pattern;
    if (mark_frames(matcher, mark))
        return true;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    matcher->expression = &expression;
    bool has_any = mark_frames(matcher, mark);
    matcher->expression = NULL;
    regfree(&expression);
    return has_any;
}

/* False if no selected sample is left, or memory ran out, which sets `failed`. */
static bool set_samples_aside(struct profile *profile, const uint8_t *frame_marks, uint8_t wanted)
{
    uint32_t name = profile_add_string(profile, "[left out]");
    uint32_t aside = profile_add_event(
        profile, (struct profile_event){.name = name, .family = name, .is_dummy = true});
    AUTO_FREE uint8_t *marks = allocate_zeroed(profile->locations.count, 1);
    profile->failed |= !marks;
    if (!marks || profile->failed)
        return false;
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        struct id_list chain = profile_chain(profile, id);
        for (uint32_t i = 0; i < chain.count; i++)
            marks[id] |= frame_marks[chain.ids[i]];
    }
    bool has_any = false;
    vector_each(sample, &profile->samples) {
        struct id_list stack = profile_stack(profile, sample->stack);
        uint8_t found = 0;
        for (uint32_t i = 0; i < stack.count; i++)
            found |= marks[stack.ids[i]];
        if (found != wanted)
            sample->event = aside;
        has_any |= profile_is_selected(profile, sample);
    }
    return has_any;
}

bool focus_samples(struct derived *derived, const struct view *view,
                   const struct notifier *notifier, struct symd_error *error)
{
    struct profile *profile = &derived->profile;
    if (!view->focus.count && !view->ignore.count)
        return true;
    CLEANUP(matcher_free)
    struct matcher matcher = {profile, .marks = calloc(profile->frames.count, 1)};
    if (!matcher.marks)
        return fail_memory(error);
    vector_each(pattern, &view->focus) {
        if (apply_pattern(&matcher, *pattern, MARK_FOCUS) || matcher.failed)
            continue;
        if (view->focus.count == 1)
            return fail(error, SYMD_ERROR_NOT_FOUND,
                        "--focus '%s' matches no function; 'symd perf --by function' lists them",
                        *pattern);
        notify_warning(notifier, "--focus '%s' matches no function", *pattern);
    }
    vector_each(pattern, &view->ignore)
        if (!apply_pattern(&matcher, *pattern, MARK_IGNORE))
            notify_warning(notifier, "--ignore '%s' matches no function", *pattern);
    bool has_any = set_samples_aside(profile, matcher.marks, view->focus.count ? MARK_FOCUS : 0);
    if (matcher.failed || matcher.spelling.failed || profile->failed)
        return fail_memory(error);
    return has_any || fail(error, SYMD_ERROR_NOT_FOUND,
                           "no sample passes --focus and --ignore; try a wider pattern");
}

#include "symd/profile/events.h"

/* An event's name is [CORE/]BASE[:MODIFIERS][/MODIFIERS]. */
struct event_name {
    const char *core; /* "" for none */
    const char *base;
    size_t base_length;
    char modifiers[16];
};

static const char modifier_letters[] = "ukhpPGHSDIWebRX";

static void add_modifiers(struct event_name *name, const char *letters, size_t count)
{
    size_t used = strlen(name->modifiers);
    memcpy(name->modifiers + used, letters, min_u64(count, sizeof name->modifiers - 1 - used));
}

static struct event_name split_name(const char *text)
{
    static const char *const cores[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/"};
    struct event_name name = {.core = "", .base = text};
    for (size_t i = 0; i < COUNT_OF(cores); i++)
        if (starts_with(text, cores[i]))
            name.core = cores[i];
    name.base += strlen(name.core);
    name.base_length = *name.core ? strcspn(name.base, "/") : strlen(name.base);
    const char *end = name.base + name.base_length;

    /* Tracepoints have a colon too, as in sched:sched_switch. */
    const char *colon = memrchr(name.base, ':', name.base_length);
    if (colon && colon + 1 + strspn(colon + 1, modifier_letters) == end) {
        name.base_length = (size_t)(colon - name.base);
        add_modifiers(&name, colon + 1, (size_t)(end - colon) - 1);
    }
    end += strspn(end, "/:");
    add_modifiers(&name, end, strlen(end));
    return name;
}

void event_family(struct text *family, const char *name)
{
    struct event_name parts = split_name(name);
    if (!*parts.core) {
        text_string(family, name);
        return;
    }
    text_append(family, parts.base, parts.base_length);
    if (*parts.modifiers)
        text_format(family, ":%s", parts.modifiers);
}

bool events_count_alike(const char *one, const char *other)
{
    struct event_name a = split_name(one), b = split_name(other);
    return a.base_length == b.base_length && memcmp(a.base, b.base, a.base_length) == 0;
}

enum match {
    MATCH_NONE,
    MATCH_WITHOUT_MODIFIERS,
    MATCH_EXACT
};

static enum match match_name(const char *recorded, const char *wanted)
{
    struct event_name have = split_name(recorded), want = split_name(wanted);
    if ((*want.core && strcmp(want.core, have.core) != 0) || have.base_length != want.base_length ||
        memcmp(have.base, want.base, have.base_length) != 0)
        return MATCH_NONE;
    if (strcmp(have.modifiers, want.modifiers) == 0)
        return MATCH_EXACT;
    return *want.modifiers ? MATCH_NONE : MATCH_WITHOUT_MODIFIERS;
}

static bool fail_with_choices(const struct profile *profile, const char *wanted,
                              const char *problem, struct symd_error *error)
{
    AUTO_TEXT struct text names = {0};
    vector_each(event, &profile->events)
        if (!event->is_dummy)
            text_format(&names, "%s%s", names.length ? ", " : "",
                        profile_string(profile, event->name));
    const char *list = text_terminated(&names);
    return fail(error, SYMD_ERROR_ARGUMENT, "'%s' names %s of the recording; choose from: %s",
                wanted, problem, list ? list : "");
}

static void select_default(struct profile *profile)
{
    uint32_t family = NO_ID;
    vector_each(event, &profile->events)
        if (family == NO_ID && event->samples && !event->is_dummy && !event->activity)
            family = event->family;
    vector_each(event, &profile->events)
        event->is_selected = event->family == family;
}

bool profile_select_events(struct profile *profile, const char *wanted, struct symd_error *error)
{
    if (!wanted) {
        select_default(profile);
        return true;
    }
    enum match best = MATCH_NONE;
    vector_each(event, &profile->events) {
        enum match match = match_name(profile_string(profile, event->name), wanted);
        best = match > best ? match : best;
    }
    if (best == MATCH_NONE)
        return fail_with_choices(profile, wanted, "no event", error);

    uint32_t family = NO_ID;
    vector_each(event, &profile->events) {
        event->is_selected = match_name(profile_string(profile, event->name), wanted) == best;
        if (!event->is_selected)
            continue;
        if (family != NO_ID && family != event->family)
            return fail_with_choices(profile, wanted, "several events", error);
        family = event->family;
    }
    return true;
}

const char *profile_selection_name(const struct profile *profile)
{
    const struct profile_event *first = NULL;
    vector_each(event, &profile->events)
        if (!first && event->is_selected)
            first = event;
    if (!first)
        return "";
    vector_each(event, &profile->events)
        if (event->family == first->family && !event->is_selected)
            return profile_string(profile, first->name);
    return profile_string(profile, first->family);
}

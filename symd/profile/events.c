#include "symd/profile/events.h"

/* An event's name is [PMU/]BASE[:MODIFIERS][/MODIFIERS]. */
struct event_name {
    struct bytes pmu;
    struct bytes base;
    char modifiers[16];
};

static const char modifier_letters[] = "ukhpPGHSDIWebRX";

static void add_modifiers(struct event_name *name, const char *letters, size_t count)
{
    size_t used = strlen(name->modifiers);
    memcpy(name->modifiers + used, letters, min_u64(count, sizeof name->modifiers - 1 - used));
}

static struct bytes part_of(const char *start, size_t length)
{
    return (struct bytes){(const uint8_t *)start, length};
}

static bool part_is(struct bytes part, const char *text)
{
    return bytes_equal(part, part_of(text, strlen(text)));
}

/* In cycles/period=9/ and cpu-clock/no-inherit/ the first part is the event itself. */
static bool starts_with_pmu(const char *text)
{
    static const char *const terms[] = {"inherit",      "no-inherit", "overwrite",
                                        "no-overwrite", "percore",    "aux-output"};
    const char *slash = strchr(text, '/');
    if (!slash || starts_with(text, "cpu/") || starts_with(text, "cpu_"))
        return slash != NULL;
    struct bytes first = part_of(slash + 1, strcspn(slash + 1, "/,="));
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        if (part_is(first, terms[i]))
            return false;
    return first.size && (slash[1 + first.size] != '=' || part_is(first, "event"));
}

static struct event_name split_name(const char *text)
{
    struct event_name name = {part_of(text, starts_with_pmu(text) ? strcspn(text, "/") : 0),
                              .modifiers = ""};
    const char *base = text + name.pmu.size + (name.pmu.size != 0);
    const char *end = name.pmu.size ? base + strcspn(base, "/") : base + strlen(base);
    name.base = part_of(base, (size_t)(end - base));

    /* Tracepoints have a colon too, as in sched:sched_switch. */
    const char *colon = memrchr(base, ':', name.base.size);
    if (colon && colon + 1 + strspn(colon + 1, modifier_letters) == end) {
        name.base.size = (size_t)(colon - base);
        add_modifiers(&name, colon + 1, (size_t)(end - colon) - 1);
    }
    end += strspn(end, "/:");
    add_modifiers(&name, end, strlen(end));
    return name;
}

static void put_without_pmu(struct text *out, const struct event_name *name)
{
    text_append(out, name->base.data, name->base.size);
    if (*name->modifiers)
        text_format(out, ":%s", name->modifiers);
}

void event_family(struct text *family, const char *name)
{
    struct event_name parts = split_name(name);
    if (bytes_start_with(parts.pmu, "cpu_"))
        put_without_pmu(family, &parts);
    else
        text_string(family, name);
}

/* What is counted, without the terms that only say how to sample it, and under its usual name. */
static struct bytes subject_of(const struct event_name *name)
{
    static const char *const aliases[][2] = {
        {"cpu-cycles", "cycles"},  {"cpu_cycles", "cycles"},   {"branch-instructions", "branches"},
        {"faults", "page-faults"}, {"cs", "context-switches"}, {"migrations", "cpu-migrations"},
    };
    const char *start = (const char *)name->base.data;
    struct bytes subject = part_of(start, min_u64(strcspn(start, "/,"), name->base.size));
    if (memchr(start, '=', subject.size) ||
        (!name->pmu.size && start[subject.size] == '/' && start[subject.size + 1] == '/'))
        return name->base;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (part_is(subject, aliases[i][0]))
            return part_of(aliases[i][1], strlen(aliases[i][1]));
    return subject;
}

bool events_count_alike(const char *one, const char *other)
{
    struct event_name a = split_name(one), b = split_name(other);
    return bytes_equal(subject_of(&a), subject_of(&b));
}

/* These say how an event is sampled, and not what it counts. */
static bool differ_only_in_manner(const struct event_name *one, const struct event_name *other)
{
    for (const char *letter = "ukhGHI"; *letter; letter++)
        if (!strchr(one->modifiers, *letter) != !strchr(other->modifiers, *letter))
            return false;
    return true;
}

/* On kinds of core of one recording, or under other spellings in different recordings. */
static bool are_one_event(const struct profile *profile, const struct profile_event *one,
                          const struct profile_event *other, uint64_t recordings_of_one)
{
    struct event_name a = split_name(profile_string(profile, one->name));
    struct event_name b = split_name(profile_string(profile, other->name));
    if (!(recordings_of_one & other->recordings))
        return bytes_equal(subject_of(&a), subject_of(&b)) && differ_only_in_manner(&a, &b);
    return a.pmu.size && b.pmu.size && !bytes_equal(a.pmu, b.pmu) && bytes_equal(a.base, b.base) &&
           strcmp(a.modifiers, b.modifiers) == 0;
}

static void unite_families(struct profile *profile)
{
    const size_t most_compared = 256; /* beyond that they are tracepoints, and have no kin */
    struct profile_event *events = profile->events.items;
    for (size_t i = 1; i < min_u64(profile->events.count, most_compared); i++) {
        for (size_t first = 0; first < i && !events[i].activity; first++) {
            uint32_t old = events[first].family, own = events[i].family;
            uint64_t recordings = 0;
            if (own == old || !events_count_alike(profile_string(profile, events[first].name),
                                                  profile_string(profile, events[i].name)))
                continue;
            vector_each(event, &profile->events)
                recordings |= event->family == old ? event->recordings : 0;
            if (!are_one_event(profile, &events[first], &events[i], recordings))
                continue;
            AUTO_TEXT struct text name = {0};
            struct event_name parts = split_name(profile_string(profile, old));
            put_without_pmu(&name, &parts);
            uint32_t family = profile_add_string(profile, text_terminated(&name));
            profile->failed |= name.failed;
            vector_each(event, &profile->events)
                if (event->family == old || event->family == own)
                    event->family = family;
        }
    }
}

enum match {
    MATCH_NONE,
    MATCH_IN_OTHER_MANNER,
    MATCH_WITHOUT_MODIFIERS,
    MATCH_EXACT
};

static enum match match_name(const char *recorded, const char *wanted)
{
    struct event_name have = split_name(recorded), want = split_name(wanted);
    bool is_any_core = !want.pmu.size || part_is(want.pmu, "cpu");
    if (!(is_any_core || bytes_equal(want.pmu, have.pmu)) ||
        !bytes_equal(subject_of(&have), subject_of(&want)))
        return MATCH_NONE;
    bool has_base = bytes_equal(have.base, want.base);
    if (has_base && strcmp(have.modifiers, want.modifiers) == 0)
        return MATCH_EXACT;
    if (has_base && !*want.modifiers)
        return MATCH_WITHOUT_MODIFIERS;
    bool names_scope = strpbrk(want.modifiers, "ukhGHI");
    return !names_scope || differ_only_in_manner(&have, &want) ? MATCH_IN_OTHER_MANNER : MATCH_NONE;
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
    unite_families(profile);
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
    struct bytes pmu = split_name(wanted).pmu;
    vector_each(event, &profile->events)
        event->is_selected |= event->family == family && (!pmu.size || part_is(pmu, "cpu"));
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

#include "symd/view/readable.h"

#include "symd/view/frames.h"
#include "symd/view/name_text.h"

/* A Rust function: <OWNER as TRAIT>::METHOD. The parts are in `words`; 0 is "". */
struct function {
    uint32_t name; /* string: at first the short one */
    uint32_t owner, trait, method;
    uint32_t definition; /* NO_ID if unknown */
    bool is_legacy;
};

/* The functions that were compiled from one place in the source. */
struct definition {
    struct function first[2]; /* of v0's and of legacy's; zero if there is none */
    bool differ[2];           /* in their owners */
    bool has_compound_owner;  /* among v0's: one that is no plain number */
};

struct renamer {
    struct derived *derived;
    struct profile *profile;
    struct interner words, definition_keys;
    struct id_map function_ids, traits; /* the latter by owner and method */
    VECTOR(struct function) functions;
    VECTOR(struct definition) definitions;
    struct text text, plain;
    bool failed;
};

enum {
    SEVERAL_TRAITS = NO_ID - 1
};

static void renamer_free(struct renamer *renamer)
{
    interner_free(&renamer->words);
    interner_free(&renamer->definition_keys);
    id_map_free(&renamer->function_ids);
    id_map_free(&renamer->traits);
    vector_free(&renamer->functions);
    vector_free(&renamer->definitions);
    text_free(&renamer->text);
    text_free(&renamer->plain);
}

static const char *word(const struct renamer *renamer, uint32_t id)
{
    return (const char *)renamer->words.bytes.items + id;
}

static uint32_t add_word(struct renamer *renamer, const char *start, size_t length)
{
    renamer->text.length = 0;
    text_append(&renamer->text, start, length);
    const char *copy = text_terminated(&renamer->text);
    uint32_t id = copy ? intern(&renamer->words, copy, length + 1) : NO_ID;
    renamer->failed |= id == NO_ID;
    return id == NO_ID ? 0 : id;
}

static uint32_t add_text_as_name(struct renamer *renamer)
{
    return profile_add_string(renamer->profile, text_terminated(&renamer->text));
}

static const char *last_segment(const char *start, const char *end)
{
    while (end > start && is_name_char(end[-1]))
        end--;
    return end;
}

/* In <A as b::Trait>::f or m::<impl b::Trait for A>::f, which has lost its arguments. */
static uint32_t find_trait(struct renamer *renamer, const char *name)
{
    const char *open = strchr(name, '<'), *close = open ? name_closing_bracket(open) : NULL;
    /* What follows the method is an item within it, whose own name matters more. */
    if (!close || name_own_part(name) != close + strlen(">::"))
        return 0;
    bool is_impl = starts_with(open, "<impl ");
    const char *keyword = strstr(open, is_impl ? " for " : " as ");
    if (!keyword || keyword > close)
        return 0;
    const char *end = is_impl ? keyword : close, *start = last_segment(open, end);
    return add_word(renamer, start, (size_t)(end - start));
}

static uint32_t find_definition(struct renamer *renamer, const struct profile_frame *home,
                                const struct function *function)
{
    if (!home->line || !home->declaration_line)
        return NO_ID;
    const uint32_t key[] = {home->file, home->declaration_line, function->method};
    uint32_t offset = intern(&renamer->definition_keys, key, sizeof key);
    uint32_t id = offset / (uint32_t)sizeof key;
    if (offset == NO_ID ||
        (id == renamer->definitions.count && !vector_push(&renamer->definitions, {0}))) {
        renamer->failed = true;
        return NO_ID;
    }
    struct definition *definition = &renamer->definitions.items[id];
    struct function *first = &definition->first[function->is_legacy];
    if (!first->name)
        *first = *function;
    definition->differ[function->is_legacy] |= first->owner != function->owner;
    const char *owner = word(renamer, function->owner);
    definition->has_compound_owner |=
        !function->is_legacy && owner[strspn(owner, "iufsze0123468")] != '\0';
    return id;
}

/* Any name that is not Rust's keeps `method` 0. */
static struct function take_apart(struct renamer *renamer, const struct profile_frame *frame,
                                  const struct profile_frame *home)
{
    struct function function = {.name = frame->name, .definition = NO_ID};
    enum symd_mangling mangling = SYMD_MANGLING_NONE;
    const char *full = frame_spelling(&renamer->text, renamer->profile, frame, 0, &mangling);
    const char *name = profile_string(renamer->profile, frame->name), *own = name_own_part(name);
    function.is_legacy = mangling == SYMD_MANGLING_RUST_LEGACY;
    if ((!function.is_legacy && mangling != SYMD_MANGLING_RUST_V0) || own - name < 3)
        return function;
    renamer->plain.length = 0;
    name_drop_arguments(&renamer->plain, full);
    function.trait = find_trait(renamer, text_terminated(&renamer->plain) ?: "");
    function.owner = add_word(renamer, name, (size_t)(own - name) - strlen("::"));
    const char *body = strstr(own, "::{async_fn#");
    bool is_body = body && !strchr(body + strlen("::"), ':');
    function.method = add_word(renamer, own, is_body ? (size_t)(body - own) : strlen(own));
    function.definition = renamer->failed ? NO_ID : find_definition(renamer, home, &function);
    return function;
}

static bool has_type_parameter(const char *owner)
{
    return !strstr(owner, "::") && strpbrk(owner, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/* Whether `legacy` is the generic form of `instance`, or the default method of its trait. */
static bool is_general_form(const struct renamer *renamer, const struct function *legacy,
                            const struct function *instance)
{
    const char *owner = word(renamer, legacy->owner);
    return has_type_parameter(owner) ||
           (instance->trait && strcmp(last_segment(owner, owner + strlen(owner)),
                                      word(renamer, instance->trait)) == 0);
}

/* [T] for a slice, *const T for a pointer, and T for anything else. */
static uint32_t general_owner(struct renamer *renamer, const char *one, const char *other)
{
    static const char *const forms[] = {"[T]", "&mut T", "&T", "*const T", "*mut T"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        size_t length = strcspn(forms[i], "T");
        if (strncmp(one, forms[i], length) == 0 && strncmp(other, forms[i], length) == 0)
            return add_word(renamer, forms[i], strlen(forms[i]));
    }
    return add_word(renamer, "T", 1);
}

/* A macro also defines many functions in one place, mostly for numbers or without a trait. */
static void sum_instance(struct renamer *renamer, struct function *function)
{
    if (function->is_legacy || function->definition == NO_ID)
        return;
    const struct definition *definition = &renamer->definitions.items[function->definition];
    const struct function *legacy = &definition->first[true];
    if (legacy->name && !definition->differ[true] && is_general_form(renamer, legacy, function)) {
        *function = *legacy;
    } else if (!legacy->name && definition->differ[false] && definition->has_compound_owner) {
        uint32_t owner = general_owner(renamer, word(renamer, function->owner),
                                       word(renamer, definition->first[false].owner));
        if (function->trait || strcmp(word(renamer, owner), "T") != 0)
            function->owner = owner;
    }
}

static uint32_t *trait_slot(struct renamer *renamer, const struct function *function)
{
    uint32_t *slot =
        id_map_slot(&renamer->traits, (uint64_t)function->owner << 32 | function->method);
    renamer->failed |= !slot;
    return slot;
}

static void spell(struct renamer *renamer, struct function *function)
{
    const uint32_t *traits = trait_slot(renamer, function);
    const char *owner = word(renamer, function->owner);
    bool is_path = is_name_char(*owner) && strstr(owner, "::");
    renamer->text.length = 0;
    if (function->trait && (!is_path || (traits && *traits == SEVERAL_TRAITS)))
        text_format(&renamer->text, "<%s as %s>", owner, word(renamer, function->trait));
    else
        text_format(&renamer->text, strchr(owner, ' ') && *owner != '[' ? "<%s>" : "%s", owner);
    text_format(&renamer->text, "::%s", word(renamer, function->method));
    function->name = add_text_as_name(renamer);
}

static bool collect_functions(struct renamer *renamer)
{
    const struct profile *profile = renamer->profile;
    AUTO_FREE uint32_t *homes = find_home_frames(profile);
    add_word(renamer, "", 0);
    for (uint32_t id = 0; homes && id < profile->frames.count && !renamer->failed; id++) {
        const struct profile_frame *frame = profile_frame(profile, id);
        uint32_t *known = id_map_slot(&renamer->function_ids, frame_function_key(frame));
        if (!known)
            return false;
        if (*known != NO_ID)
            continue;
        *known = (uint32_t)renamer->functions.count;
        struct function function = take_apart(renamer, frame, profile_frame(profile, homes[id]));
        renamer->failed |= !vector_push(&renamer->functions, function);
    }
    return homes && !renamer->failed;
}

static bool rename_rust(struct renamer *renamer)
{
    if (!collect_functions(renamer))
        return false;
    vector_each(function, &renamer->functions) {
        sum_instance(renamer, function);
        uint32_t *trait = function->method ? trait_slot(renamer, function) : NULL;
        if (trait)
            *trait =
                *trait == NO_ID || *trait == function->trait ? function->trait : SEVERAL_TRAITS;
    }
    vector_each(function, &renamer->functions)
        if (function->method)
            spell(renamer, function);
    for (uint32_t id = 0; id < renamer->profile->frames.count; id++) {
        struct profile_frame *frame = derived_frame(renamer->derived, id);
        uint32_t function = id_map_find(&renamer->function_ids, frame_function_key(frame));
        frame->name = renamer->functions.items[function].name;
    }
    return true;
}

static void rename_c(struct renamer *renamer, struct profile_frame *frame)
{
    const char *name = profile_string(renamer->profile, frame->name);
    if (strstr(name, "::") || (frame->flags & (FRAME_KERNEL | FRAME_UNRESOLVED)))
        return;
    struct name_span plain = frame_name_in_c_library(renamer->profile, frame);
    if (plain.length == strlen(name))
        return;
    frame->linkage_name = frame->linkage_name ?: frame->name; /* so that it can still be typed */
    renamer->text.length = 0;
    text_append(&renamer->text, plain.start, plain.length);
    frame->name = add_text_as_name(renamer);
}

/* v0 writes f::<u8>, and DWARF f<u8>. */
static void drop_turbofish(struct renamer *renamer, struct profile_frame *frame)
{
    const char *name = profile_string(renamer->profile, frame->name), *kept = name;
    renamer->text.length = 0;
    for (const char *at = name; (at = strstr(at, "::<")); at++) {
        if (!starts_with(at, "::<impl ")) {
            text_append(&renamer->text, kept, (size_t)(at - kept));
            kept = at + strlen("::");
        }
    }
    if (kept > name) {
        text_string(&renamer->text, kept);
        frame->name = add_text_as_name(renamer);
    }
}

bool shorten_names(struct derived *derived)
{
    struct profile *profile = &derived->profile;
    AUTO_TEXT struct text name = {0};
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        struct profile_frame *frame = derived_frame(derived, id);
        enum symd_mangling mangling;
        frame_spelling(&name, profile, frame, SYMD_DEMANGLE_SHORT, &mangling);
        if (mangling == SYMD_MANGLING_NONE) {
            name.length = 0;
            name_drop_arguments(&name, profile_string(profile, frame->name));
        }
        frame->name = profile_add_string(profile, text_terminated(&name));
    }
    return !name.failed && !profile->failed;
}

bool rename_frames(struct derived *derived, enum renaming renaming)
{
    CLEANUP(renamer_free) struct renamer renamer = {derived, &derived->profile, .failed = false};
    if (renaming == RENAMING_READABLE && !rename_rust(&renamer))
        return false;
    for (uint32_t id = 0; renaming != RENAMING_NONE && id < derived->profile.frames.count; id++)
        (renaming == RENAMING_READABLE ? rename_c : drop_turbofish)(&renamer,
                                                                    derived_frame(derived, id));
    return !renamer.failed && !renamer.text.failed && !renamer.plain.failed &&
           !derived->profile.failed;
}

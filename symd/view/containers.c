#include "symd/view/containers.h"

#include "symd/base/affix.h"

#include <fnmatch.h>

#define ON(container) (1u << CONTAINER_##container)

static const struct {
    const char *name;
    unsigned parameters;
    unsigned bases;
} containers[] = {
    [CONTAINER_BUFFER] = {"Vec", 1, ON(ALLOCATOR)},
    [CONTAINER_VEC] = {"Vec", 1, ON(BUFFER)},
    [CONTAINER_DEQUE] = {"VecDeque", 1, ON(BUFFER)},
    [CONTAINER_HEAP] = {"BinaryHeap", 1, ON(VEC)},
    [CONTAINER_STRING] = {"String", 0, ON(VEC)},
    [CONTAINER_C_STRING] = {"CString", 0, ON(VEC)},
    [CONTAINER_OS_STRING] = {"OsString", 0, ON(VEC)},
    [CONTAINER_PATH] = {"PathBuf", 0, ON(OS_STRING)},
    [CONTAINER_BOX] = {"Box", 1, ON(ALLOCATOR)},
    [CONTAINER_RC] = {"Rc", 1, ON(ALLOCATOR) | ON(BOX)},
    [CONTAINER_ARC] = {"Arc", 1, ON(ALLOCATOR) | ON(BOX)},
    [CONTAINER_LIST] = {"LinkedList", 1, ON(BOX)},
    [CONTAINER_TREE_MAP] = {"BTreeMap", 2, ON(BOX)},
    [CONTAINER_TREE_SET] = {"BTreeSet", 1, ON(TREE_MAP)},
    [CONTAINER_TABLE] = {"HashTable", 1, ON(ALLOCATOR)},
    [CONTAINER_HASH_MAP] = {"HashMap", 2, ON(TABLE)},
    [CONTAINER_HASH_SET] = {"HashSet", 1, ON(HASH_MAP)},
};

/* The first that matches counts. `owners` are the types whose arguments start as the container's.
 */
static const struct source {
    const char *pattern;
    enum container container;
    const char *owners;
} sources[] = {
    {"*library/alloc/src/alloc.rs", CONTAINER_ALLOCATOR, NULL},
    {"*library/core/src/alloc/*", CONTAINER_ALLOCATOR, NULL},
    {"*/allocator-api2-*/alloc/*", CONTAINER_ALLOCATOR, NULL},
    {"*library/alloc/src/raw_vec*", CONTAINER_BUFFER, " RawVec "},
    {"*library/alloc/src/vec/mod.rs", CONTAINER_VEC, " Vec "},
    {"*library/alloc/src/vec/*", CONTAINER_VEC, NULL},
    {"*library/alloc/src/slice.rs", CONTAINER_VEC, NULL},
    {"*library/alloc/src/collections/vec_deque/mod.rs", CONTAINER_DEQUE, " VecDeque "},
    {"*library/alloc/src/collections/binary_heap*", CONTAINER_HEAP, " BinaryHeap "},
    {"*library/alloc/src/string.rs", CONTAINER_STRING, NULL},
    {"*library/alloc/src/str.rs", CONTAINER_STRING, NULL},
    {"*library/alloc/src/ffi/c_str.rs", CONTAINER_C_STRING, NULL},
    {"*library/std/src/*/os_str*", CONTAINER_OS_STRING, NULL},
    {"*library/std/src/path.rs", CONTAINER_PATH, NULL},
    {"*library/alloc/src/boxed.rs", CONTAINER_BOX, " Box "},
    {"*library/alloc/src/rc.rs", CONTAINER_RC, " Rc "},
    {"*library/alloc/src/sync.rs", CONTAINER_ARC, " Arc "},
    {"*library/alloc/src/collections/linked_list.rs", CONTAINER_LIST, " LinkedList "},
    {"*library/alloc/src/collections/btree/set.rs", CONTAINER_TREE_SET, " BTreeSet "},
    {"*library/alloc/src/collections/btree/map*", CONTAINER_TREE_MAP, " BTreeMap VacantEntry "},
    {"*library/alloc/src/collections/btree/*", CONTAINER_TREE_MAP, NULL},
    {"*library/std/src/collections/hash/map.rs", CONTAINER_HASH_MAP, " HashMap "},
    {"*library/std/src/collections/hash/set.rs", CONTAINER_HASH_SET, " HashSet "},
    {"*/hashbrown*/src/map.rs", CONTAINER_HASH_MAP, " HashMap "},
    {"*/hashbrown*/src/rustc_entry.rs", CONTAINER_HASH_MAP, " HashMap "},
    {"*/hashbrown*/src/set.rs", CONTAINER_HASH_SET, " HashSet "},
    {"*/hashbrown*/src/table.rs", CONTAINER_TABLE, " HashTable "},
    {"*/hashbrown*/src/*", CONTAINER_TABLE, NULL},
};

bool container_is_built_on(enum container outer, enum container inner)
{
    return containers[outer].bases >> inner & 1;
}

/* The first `count` in the list that opens at `open`; empty unless it has `least`. */
static struct name_span first_arguments(const char *open, unsigned count, unsigned least)
{
    const char *close = name_closing_bracket(open), *end = close;
    unsigned found = 1, depth = 0;
    for (const char *at = open + 1; close && at < close; at++) {
        depth += strchr("<([", *at) != NULL;
        depth -= strchr(">)]", *at) && at[-1] != '-';
        if (*at == ',' && !depth && found++ == count)
            end = at;
    }
    if (!close || found < least)
        return (struct name_span){0};
    return (struct name_span){open + 1, (size_t)(end - open - 1)};
}

/* In "a::Vec<T>::push" and "<a::Vec<T> as Clone>::clone", the bracket after Vec; or NULL. */
static const char *find_owner(const char *name, const char *own_part, const char *owners)
{
    const char *open = memchr(name + 1, '<', (size_t)(own_part - name - 1)), *start = open;
    while (start && start > name && is_name_char(start[-1]))
        start--;
    if (start == open)
        return NULL;
    const char *known = memmem(owners, strlen(owners), start, (size_t)(open - start));
    return known && known[-1] == ' ' && known[open - start] == ' ' ? open : NULL;
}

/* Their other methods may be for a slice of the argument, which line tables do not show. */
static bool makes_pointer(const char *own_part)
{
    struct name_span word = {own_part, strcspn(own_part, "<:")};
    if (memmem(word.start, word.length, "slice", strlen("slice")))
        return false;
    word.start += starts_with(word.start, "try_") ? strlen("try_") : 0;
    return starts_with(word.start, "new") || starts_with(word.start, "allocate_for_layout") ||
           starts_with(word.start, "clone_from_ref");
}

static struct name_span find_arguments(const struct source *source, const char *name, bool is_v0)
{
    const char *own_part = name_own_part(name);
    const char *open = own_part > name ? find_owner(name, own_part, source->owners) : NULL;
    enum container container = source->container;
    bool is_pointer =
        container == CONTAINER_BOX || container == CONTAINER_RC || container == CONTAINER_ARC;
    if ((own_part > name && !open) || (is_pointer && !makes_pointer(own_part)))
        return (struct name_span){0};
    unsigned count = containers[container].parameters;
    if (is_v0)
        return open ? first_arguments(open, count, count) : (struct name_span){0};
    /* DWARF lists them last. The untyped half of a RawVec has one alone, which is its allocator. */
    open = strchr(own_part, '<');
    return open && own_part[0] != '{'
               ? first_arguments(open, count, count + (container == CONTAINER_BUFFER))
               : (struct name_span){0};
}

static bool is_called(const char *name, const char *word)
{
    const char *own_part = name_own_part(name);
    return starts_with(own_part, word) && !is_name_char(own_part[strlen(word)]);
}

struct method method_of(const char *file, const char *name, bool is_v0)
{
    for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
        if (fnmatch(source->pattern, file, 0) != 0)
            continue;
        return (struct method){
            .container = source->container,
            .arguments =
                source->owners ? find_arguments(source, name, is_v0) : (struct name_span){0},
            .is_clone = is_called(name, "clone"),
            .is_default = is_called(name, "default"),
        };
    }
    return (struct method){.container = CONTAINER_NONE};
}

/* Those that v0 leaves out, and nobody writes. */
static size_t default_argument_length(const char *at)
{
    static const char *const defaults[] = {", alloc::alloc::Global",
                                           ", std::hash::random::RandomState"};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (starts_with(at, defaults[i]))
            return strlen(defaults[i]);
    return 0;
}

static void put_arguments(struct text *out, struct name_span arguments, bool keeps_modules)
{
    const char *end = arguments.start + arguments.length;
    for (const char *at = arguments.start, *next; at < end; at = next) {
        if ((next = at + default_argument_length(at)) > at)
            continue;
        for (next = at + 1; next < end && is_name_char(*at) && is_name_char(*next);)
            next++;
        /* A closure has no name but its function's. */
        if (!keeps_modules && is_name_char(*at) && starts_with(next, "::") && is_name_char(next[2]))
            next += strlen("::");
        else
            text_append(out, at, (size_t)(next - at));
    }
}

void container_spell(struct text *out, enum container container, struct name_span arguments,
                     bool keeps_modules)
{
    text_string(out, containers[container].name);
    if (!containers[container].parameters)
        return;
    text_char(out, '<');
    if (arguments.length)
        put_arguments(out, arguments, keeps_modules);
    else
        text_char(out, '?');
    text_char(out, '>');
}

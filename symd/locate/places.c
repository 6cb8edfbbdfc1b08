#include "symd/locate/places.h"

#include "cache/homes.h"
#include "symd/base/file.h"

#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum {
    FEW_PACKAGES = 16
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name cannot be parenthesised */
#define each_string(item, list) for (const char *const *item = list; item && *item; item++)

__attribute__((format(printf, 3, 4))) static void offer(struct walk *walk, enum clue clue,
                                                        const char *format, ...)
{
    if (walk->done)
        return;
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length > 0 && (size_t)length < sizeof path)
        walk->visit(walk, path, clue);
}

/* A file's real place, since links such as /lib -> /usr/lib are the rule. */
struct origin {
    char folder[PATH_MAX]; /* with no slash at its end */
    const char *name;      /* NULL if the place is unknown */
    const char *on_target; /* the folder as the sysroot's own machine knows it */
};

static void find_origin(struct origin *origin, const struct walk *walk, const char *path)
{
    origin->name = NULL;
    origin->on_target = origin->folder;
    if (walk->done || !path || !realpath(path, origin->folder))
        return;
    char *slash = strrchr(origin->folder, '/');
    *slash = '\0';
    origin->name = slash + 1;

    const char *sysroot = walk->search->options->sysroot;
    AUTO_FREE char *root = sysroot ? realpath(sysroot, NULL) : NULL;
    if (root && starts_with(origin->folder, root) && strchr("/", origin->folder[strlen(root)]))
        origin->on_target += strlen(root);
}

/* Those with this build-id or, if there is none, the split files with this name. */
static void offer_arrivals(struct walk *walk, const struct build_id *id, const char *name)
{
    const struct search *search = walk->search;
    for (size_t i = search_find_arrival(search, id, name); i < search->arrival_count; i++) {
        const struct arrival *arrival = &search->arrivals[i];
        if (!build_id_equal(&arrival->id, id) || (!id->size && strcmp(arrival->name, name) != 0))
            break;
        if (arrival->path)
            offer(walk, CLUE_GUESS, "%s", arrival->path);
    }
}

static void offer_stored(struct walk *walk, const struct build_id *id, const char *name)
{
    AUTO_FREE char *path = store_file_path(walk->search->store, id, name);
    if (path)
        offer(walk, CLUE_BUILD_ID, "%s", path);
}

static void offer_store_entry(struct walk *walk)
{
    offer_stored(walk, walk->id, store_kind_name(STORE_DEBUGINFO));
    offer_stored(walk, walk->id, store_kind_name(STORE_EXECUTABLE));
}

/* ROOT/FOLDER/.build-id/ab/cdef...SUFFIX */
static void offer_by_id(struct walk *walk, const char *root, const char *folder, const char *suffix)
{
    struct build_id_text id = build_id_format(walk->id);
    if (walk->id->size)
        offer(walk, CLUE_BUILD_ID, "%s%s/.build-id/%.2s/%s%s", root, folder, id.hex, id.hex + 2,
              suffix);
}

static void offer_system(struct walk *walk, const char *root)
{
    offer_by_id(walk, root, SYSTEM_DEBUG_FOLDER, ".debug");
    /* RPM-based systems link to the program itself, in one of these. */
    offer_by_id(walk, root, SYSTEM_DEBUG_FOLDER, "");
    offer_by_id(walk, root, "/usr/lib", "");
}

static void offer_debuginfod_layout(struct walk *walk, const char *folder)
{
    struct build_id_text id = build_id_format(walk->id);
    if (!folder || !walk->id->size)
        return;
    offer(walk, CLUE_BUILD_ID, "%s/%s/debuginfo", folder, id.hex);
    offer(walk, CLUE_BUILD_ID, "%s/%s/executable", folder, id.hex);
}

static void offer_perf_layout(struct walk *walk, const char *folder)
{
    if (!folder)
        return;
    offer_by_id(walk, folder, "", "/debug");
    offer_by_id(walk, folder, "", "/elf");
    offer_by_id(walk, folder, "", "/vdso");
    offer_by_id(walk, folder, "", ""); /* old releases link to the file */
}

static void offer_debug_folder_by_id(struct walk *walk, const char *folder)
{
    offer_by_id(walk, folder, "", ".debug");
    offer_debuginfod_layout(walk, folder);
    offer_perf_layout(walk, folder);
}

static void offer_other_caches(struct walk *walk)
{
    if (walk->done || !walk->id->size)
        return;
    AUTO_FREE char *perf = perf_cache_folder();
    offer_perf_layout(walk, perf);
    AUTO_FREE char *debuginfod = debuginfod_cache_folder();
    offer_debuginfod_layout(walk, debuginfod);
}

/* With only a build-id to go by, any file in the folder may be the one. */
static void offer_every_file(struct walk *walk, const char *folder)
{
    struct dirent **entries = NULL;
    int count = walk->done ? 0 : scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_type != DT_DIR)
            offer(walk, CLUE_GUESS, "%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void offer_debug_folder(struct walk *walk, const char *folder, const struct origin *origin,
                               const char *link)
{
    offer_debug_folder_by_id(walk, folder);
    if (!origin->name) {
        offer_every_file(walk, folder);
        return;
    }
    if (link) {
        offer(walk, CLUE_LINK, "%s/%s", folder, link);
        offer(walk, CLUE_LINK, "%s%s/%s", folder, origin->on_target, link);
    }
    if (walk->id->size) {
        offer(walk, CLUE_GUESS, "%s/%s.debug", folder, origin->name);
        offer(walk, CLUE_GUESS, "%s/%s", folder, origin->name);
    }
}

static void offer_sysroot(struct walk *walk, const char *root, const struct origin *origin,
                          const char *link)
{
    offer_system(walk, root);
    if (!origin->name)
        return;
    if (link) {
        offer(walk, CLUE_GUESS, "%s%s/%s", root, origin->on_target, link);
        offer(walk, CLUE_GUESS, "%s%s/.debug/%s", root, origin->on_target, link);
        offer(walk, CLUE_LINK, "%s" SYSTEM_DEBUG_FOLDER "%s/%s", root, origin->on_target, link);
    }
    if (walk->id->size)
        offer(walk, CLUE_GUESS, "%s%s/%s", root, origin->on_target, origin->name);
}

void walk_debug_files(struct walk *walk, const char *path, const char *link)
{
    const struct symd_options *options = walk->search->options;
    offer_arrivals(walk, walk->id, "");
    offer_store_entry(walk);

    struct origin origin;
    find_origin(&origin, walk, path);
    if (link && origin.name) {
        if (strcmp(link, origin.name) != 0)
            offer(walk, CLUE_LINK, "%s/%s", origin.folder, link);
        offer(walk, CLUE_LINK, "%s/.debug/%s", origin.folder, link);
        offer(walk, CLUE_LINK, SYSTEM_DEBUG_FOLDER "%s/%s", origin.folder, link);
    } else if (origin.name && walk->id->size) {
        offer(walk, CLUE_GUESS, "%s/%s.debug", origin.folder, origin.name);
    }
    offer_system(walk, "");
    each_string(folder, options->debug_dirs)
        offer_debug_folder(walk, *folder, &origin, link);
    if (options->sysroot)
        offer_sysroot(walk, options->sysroot, &origin, link);
    offer_other_caches(walk);
}

void walk_supplements(struct walk *walk, const struct build_id *owner, const char *path,
                      const char *link)
{
    const struct symd_options *options = walk->search->options;
    offer_arrivals(walk, walk->id, "");
    offer_stored(walk, owner, store_kind_name(STORE_SUPPLEMENT));
    offer_store_entry(walk);

    struct origin origin;
    find_origin(&origin, walk, path);
    if (*link == '/')
        offer(walk, CLUE_LINK, "%s", link);
    else if (origin.name)
        offer(walk, CLUE_LINK, "%s/%s", origin.folder, link);
    if (origin.name && strchr(link, '/'))
        offer(walk, CLUE_GUESS, "%s/%s", origin.folder, path_base_name(link));
    offer_system(walk, "");
    const char *shared = strstr(link, "/.dwz/");
    each_string(folder, options->debug_dirs) {
        offer_debug_folder_by_id(walk, *folder);
        if (shared)
            offer(walk, CLUE_GUESS, "%s%s", *folder, shared);
        offer(walk, CLUE_GUESS, "%s/%s", *folder, path_base_name(link));
    }
    if (options->sysroot) {
        offer_system(walk, options->sysroot);
        if (*link == '/')
            offer(walk, CLUE_LINK, "%s%s", options->sysroot, link);
    }
    offer_other_caches(walk);
}

static void offer_packages_of(struct walk *walk, const char *path)
{
    const struct symd_options *options = walk->search->options;
    offer(walk, CLUE_GUESS, "%s.dwp", path);
    struct origin origin;
    find_origin(&origin, walk, path);
    if (!origin.name)
        return;
    offer(walk, CLUE_GUESS, "%s/%s.dwp", origin.folder, origin.name);
    /* app.debug goes with app.dwp, and older Rust compilers pair libx.so with libx.dwp. */
    const char *dot = strrchr(origin.name, '.');
    if (dot)
        offer(walk, CLUE_GUESS, "%s/%.*s.dwp", origin.folder, (int)(dot - origin.name),
              origin.name);
    offer(walk, CLUE_GUESS, SYSTEM_DEBUG_FOLDER "%s/%s.dwp", origin.folder, origin.name);
    each_string(folder, options->debug_dirs)
        offer(walk, CLUE_GUESS, "%s/%s.dwp", *folder, origin.name);
    if (options->sysroot)
        offer(walk, CLUE_GUESS, "%s%s/%s.dwp", options->sysroot, origin.on_target, origin.name);
}

/* "app", "app-1f3a.dwp" and "app.debug" share theirs. */
static bool share_first_word(const char *a, const char *b)
{
    size_t length = strcspn(a, "-_.");
    return length == strcspn(b, "-_.") && strncmp(a, b, length) == 0;
}

/* A package does not say whose it is. Among many, only those with a likely name are tried. */
static void offer_arrived_packages(struct walk *walk)
{
    const struct search *search = walk->search;
    size_t own = search_find_arrival(search, walk->id, "");
    const char *name = own < search->arrival_count ? search->arrivals[own].name : "";
    size_t count = 0;
    for (size_t i = 0; i < search->arrival_count && !search->arrivals[i].id.size; i++) {
        const struct arrival *arrival = &search->arrivals[i];
        if (arrival->is_package &&
            (++count <= FEW_PACKAGES || share_first_word(arrival->name, name)))
            offer(walk, CLUE_GUESS, "%s", arrival->path);
    }
}

void walk_packages(struct walk *walk, const char *const *paths)
{
    offer_stored(walk, walk->id, store_kind_name(STORE_PACKAGE));
    each_string(path, paths)
        offer_packages_of(walk, *path);
    offer_arrived_packages(walk);
}

/* The end of a path that is .../build/PACKAGE/HASH/out/NAME, as in cargo's newer layout; or NULL.
 */
static const char *cargo_build_part(const char *path)
{
    const unsigned part_count = 5;
    const char *start = path + strlen(path);
    for (unsigned parts = 0; start > path; start--)
        if (start[-1] == '/' && ++parts == part_count)
            break;
    return starts_with(start, "build/") && strstr(start, "/out/") ? start : NULL;
}

/* A program lies in the folder of its profile, in examples/, or where it was linked. */
static void offer_cargo_folders(struct walk *walk, const char *folder, const char *recorded)
{
    static const char *const ways_up[] = {"", "../", "../../../../"};
    const char *part = cargo_build_part(recorded);
    for (size_t i = 0; part && i < COUNT_OF(ways_up); i++)
        offer(walk, CLUE_GUESS, "%s/%s%s", folder, ways_up[i], part);
    offer(walk, CLUE_GUESS, "%s/deps/%s", folder, path_base_name(recorded));
    offer(walk, CLUE_GUESS, "%s/../deps/%s", folder, path_base_name(recorded));
}

void walk_split_files(struct walk *walk, const char *const *paths,
                      const struct split_request *request)
{
    const struct symd_options *options = walk->search->options;
    offer_stored(walk, walk->id, store_split_name(request->id).text);
    /* It may also arrive under the name that another cache gave it. */
    offer_arrivals(walk, &(struct build_id){0}, store_split_name(request->id).text);
    if (!request->name)
        return;
    const char *name = path_base_name(request->name);
    bool is_relative = *request->name != '/' && request->directory;
    const char *directory = is_relative ? request->directory : "";
    const char *slash = is_relative ? "/" : "";
    offer(walk, CLUE_LINK, "%s%s%s", directory, slash, request->name);

    /* The build folder may have moved, with the program in it. */
    each_string(path, paths) {
        struct origin origin;
        find_origin(&origin, walk, *path);
        if (!origin.name)
            continue;
        if (name != request->name)
            offer(walk, CLUE_GUESS, "%s/%s", origin.folder, request->name);
        offer(walk, CLUE_GUESS, "%s/%s", origin.folder, name);
        offer_cargo_folders(walk, origin.folder, request->name);
    }
    each_string(folder, options->debug_dirs) {
        if (name != request->name)
            offer(walk, CLUE_GUESS, "%s/%s", *folder, request->name);
        offer(walk, CLUE_GUESS, "%s/%s", *folder, name);
        offer_cargo_folders(walk, *folder, request->name);
    }
    if (options->sysroot)
        offer(walk, CLUE_GUESS, "%s/%s%s%s", options->sysroot, directory, slash, request->name);
    offer_arrivals(walk, &(struct build_id){0}, name);
}

void walk_kallsyms(struct walk *walk)
{
    offer_stored(walk, walk->id, store_kind_name(STORE_KALLSYMS));
    each_string(folder, walk->search->options->debug_dirs)
        offer_by_id(walk, *folder, "", "/kallsyms");
    AUTO_FREE char *perf = perf_cache_folder();
    if (perf)
        offer_by_id(walk, perf, "", "/kallsyms");
}

#include "symd/serve/debuginfod.h"

#include "cache/notes.h"
#include "symd/base/scratch.h"
#include "symd/core/indexing.h"
#include "symd/core/scout.h"
#include "symd/import/find.h"
#include "symd/locate/fetch.h"
#include "symd/publish/sources.h"

#include <stdio.h>
#include <unistd.h>

#define SECTION_ROUTE "section/"
#define SOURCE_ROUTE "source/"

/* One request's search, which remembers the servers that passed it on. */
struct errand {
    struct service *service;
    struct build_id id;
    struct symd_options options;
    struct search search;
    struct download *download;
};

static bool open_path(struct errand *errand, const char *path, struct symd_error *error)
{
    struct download *download = errand->download;
    if (!path || (download->descriptor = file_open_regular(path, error)) < 0)
        return false;
    download->size = file_stamp_of_descriptor(download->descriptor).size;
    snprintf(download->name, sizeof download->name, "%s", path_base_name(path));
    return true;
}

static bool fail_absent(const struct errand *errand, const struct symd_error *outage,
                        const char *what, struct symd_error *error)
{
    if (outage->status != SYMD_OK)
        return fail(error, outage->status, "%s", outage->message);
    return fail(error, SYMD_ERROR_NOT_FOUND, "build-id %s has no %.300s",
                build_id_format(&errand->id).hex, what);
}

static bool open_elf(struct errand *errand, enum symd_file_kind kind, struct symd_error *error)
{
    AUTO_FREE char *path = find_elf(&errand->search, &errand->id, kind, error);
    if (!path && error->status == SYMD_ERROR_NOT_FOUND && kind == SYMD_FILE_DEBUGINFO)
        missing_builds_note(&errand->service->missing, build_id_format(&errand->id).hex);
    return open_path(errand, path, error);
}

static bool open_section(struct errand *errand, const char *name, struct symd_error *error)
{
    uint64_t size = 0;
    AUTO_FREE char *path =
        find_section(&errand->search, &errand->id, name, &errand->download->offset, &size, error);
    bool ok = open_path(errand, path, error);
    errand->download->size = size;
    return ok;
}

static bool build_index(struct service *service, struct debug_files *files,
                        struct symd_error *error)
{
    sem_wait(&service->imports);
    bool ok = indexer_build(&service->indexer, files, error);
    sem_post(&service->imports);
    return ok;
}

/* Whoever is refused downloads the debug file instead, so it is worth making an index on the spot.
 */
static bool open_index(struct errand *errand, struct symd_error *error)
{
    CLEANUP(debug_files_free) struct debug_files files;
    debug_files_init(&files, &errand->search, NULL, &errand->id);
    files.needless = ~0U;
    bool has_files = debug_files_locate(&files, error);
    AUTO_FREE char *path = store_path(errand->search.store, &errand->id, STORE_INDEX);
    struct symd_error outage = {0};
    uint64_t size;
    if (path && !files.dwarf && lacks_rich_index(path, &errand->id, &size))
        fetch_index(&errand->search, &errand->id, NULL, size, &outage);
    bool is_ready =
        path && (index_is_current(path, &files) || (has_files && outage.status == SYMD_OK &&
                                                    build_index(errand->service, &files, error)));
    errand->download->is_dense = true;
    return is_ready ? open_path(errand, path, error) : fail_absent(errand, &outage, "index", error);
}

static bool open_split_file(struct errand *errand, const char *name, struct symd_error *error)
{
    AUTO_FREE char *path = store_file_path(errand->search.store, &errand->id, name);
    struct fetch_extra extra = {&errand->id, name, .is_sound = is_elf_file};
    struct symd_error outage = {0};
    return path && (access(path, F_OK) == 0 || fetch_extra(&errand->search, &extra, &outage))
               ? open_path(errand, path, error)
               : fail_absent(errand, &outage, name, error);
}

/* `file` is the one that is wanted, or NULL for the whole bundle. */
static bool open_stored_sources(struct errand *errand, const char *path, const char *file)
{
    struct download *download = errand->download;
    CLEANUP(file_unmap) struct bytes bundle = {0};
    if (!open_path(errand, path, NULL))
        return false;
    struct bytes contents;
    if (!file)
        return true;
    if (!file_map_descriptor(download->descriptor, path, &bundle, NULL) ||
        !sources_find(bundle, file, &contents)) {
        close(download->descriptor);
        return false;
    }
    download->offset = (uint64_t)(contents.data - bundle.data);
    download->size = contents.size;
    snprintf(download->name, sizeof download->name, "%s", path_base_name(file));
    return true;
}

/* Only what was published: a path in a request never reaches the file system. */
static bool open_sources(struct errand *errand, const char *file, struct symd_error *error)
{
    AUTO_FREE char *path = store_path(errand->search.store, &errand->id, STORE_SOURCES);
    struct symd_error outage = {0};
    struct fetch_extra extra = {&errand->id, store_kind_name(STORE_SOURCES),
                                .unless_size = path ? file_stamp_of_path(path).size : 0,
                                .is_sound = sources_check_file};
    return open_stored_sources(errand, path, file) ||
           (fetch_extra(&errand->search, &extra, &outage) &&
            open_stored_sources(errand, path, file)) ||
           fail_absent(errand, &outage,
                       "such source; 'symd publish --sources' adds a program's own", error);
}

/* For a replica that has only the start of a build-id, from Mozilla's debug id. */
static bool open_whole_id(struct errand *errand, struct symd_error *error)
{
    struct build_id whole = errand->id;
    struct download *download = errand->download;
    if (!find_whole_id(errand->service->symbolizer, &errand->search, &whole, error))
        return false;
    if (whole.size == errand->id.size)
        return fail_absent(errand, &(struct symd_error){0}, "known continuation", error);
    struct build_id_text text = build_id_format(&whole);
    *download = (struct download){scratch_file_open(error), .size = strlen(text.hex),
                                  .is_dense = true, .name = WHOLE_ID_NAME};
    if (download->descriptor < 0)
        return false;
    if (file_write_all(download->descriptor, text.hex, download->size))
        return true;
    scratch_file_fail(error);
    close(download->descriptor);
    return false;
}

static bool open_named(struct errand *errand, const char *name, struct symd_error *error)
{
    enum store_kind kind = store_kind_named(name);
    if (kind == STORE_EXECUTABLE || kind == STORE_DEBUGINFO)
        return open_elf(
            errand, kind == STORE_EXECUTABLE ? SYMD_FILE_EXECUTABLE : SYMD_FILE_DEBUGINFO, error);
    if (starts_with(name, SECTION_ROUTE))
        return open_section(errand, name + strlen(SECTION_ROUTE), error);
    if (starts_with(name, SOURCE_ROUTE) || kind == STORE_SOURCES)
        return open_sources(errand, kind == STORE_SOURCES ? NULL : name + strlen(SOURCE_ROUTE),
                            error);
    if (kind == STORE_INDEX)
        return open_index(errand, error);
    if (kind == STORE_PACKAGE || store_is_split_name(name))
        return open_split_file(errand, name, error);
    if (strcmp(name, WHOLE_ID_NAME) == 0)
        return open_whole_id(errand, error);
    return fail(error, SYMD_ERROR_NOT_FOUND,
                "a build has /executable, /debuginfo, /section/NAME and /source/PATH");
}

struct build_id debuginfod_split_route(const char *route, const char **rest)
{
    struct build_id_text text = {0};
    size_t length = strcspn(route, "/");
    if (length < sizeof text.hex)
        memcpy(text.hex, route, length);
    *rest = route + length + (route[length] == '/');
    return build_id_parse(text.hex);
}

/* A request of our own that has come back is answered from what is here, which ends the loop. */
static bool has_come_back(struct service *service, const char *via)
{
    struct upstreams *upstreams = &service->symbolizer->upstreams;
    if (!via || !upstreams_prepare(upstreams) || !strstr(via, upstreams->own_name))
        return false;
    if (atomic_fetch_add(&service->tally.counters[COUNT_LOOPS], 1) == 0)
        symbolizer_notify(service->symbolizer, SYMD_NOTICE_WARNING,
                          "DEBUGINFOD_URLS leads back to this server; the loop is cut here");
    return true;
}

bool debuginfod_open(struct service *service, const char *route, const char *agent,
                     struct download *download, struct symd_error *error)
{
    const struct symd_symbolizer *symbolizer = service->symbolizer;
    const char *name;
    struct errand errand = {service, debuginfod_split_route(route, &name), symbolizer->options,
                            symbolizer->search, download};
    AUTO_FREE char *via = upstream_via_of(agent);
    errand.search.options = &errand.options;
    errand.search.via = via;
    errand.options.fetch &= !has_come_back(service, via);
    tally_add(&service->tally, COUNT_REQUESTS, 1);
    *download = (struct download){0};
    if (!errand.id.size)
        return fail(error, SYMD_ERROR_ARGUMENT,
                    "a build-id is an even number of hexadecimal digits");
    if (!open_named(&errand, name, error))
        return false;
    store_touch(&symbolizer->store, &errand.id);
    tally_add(&service->tally, COUNT_DOWNLOADS, 1);
    return true;
}

#include "symd/locate/fetch.h"

#include "cache/homes.h"
#include "symd/base/scratch.h"
#include "symd/locate/keep.h"
#include "symd/locate/upstream.h"

#include <fcntl.h>
#include <unistd.h>

/* One file on its way. Nothing is created until its first byte comes. */
struct download {
    const struct search *search;
    struct upstream_wish wish;
    bool (*is_sound)(const char *path, const struct build_id *id, struct symd_error *error);
    struct workspace workspace;
    char *path;
    int descriptor;
    struct symd_error failure; /* to write it */
};

bool search_can_fetch(const struct search *search)
{
    return search->upstreams && (search->options->fetch || search->upstreams->bucket.url);
}

static void download_free(struct download *download)
{
    close_descriptor(&download->descriptor);
    free(download->path);
    workspace_close(&download->workspace);
}

/* Without a cache that can be written, a download serves this process alone. */
static bool create_file(struct download *download)
{
    struct symd_error error;
    if (workspace_open(&download->workspace, download->search->store, &error)) {
        download->path = workspace_new_path(&download->workspace);
        if (download->path)
            download->descriptor = open(download->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    } else if ((download->descriptor = scratch_file_open(NULL)) >= 0) {
        search_notify(download->search, SYMD_NOTICE_WARNING, "a download is not kept: %s",
                      error.message);
        download->path = string_format("/proc/self/fd/%d", download->descriptor);
    }
    return download->path && download->descriptor >= 0;
}

static bool write_to_file(void *context, const void *data, size_t size)
{
    struct download *download = context;
    return ((download->descriptor >= 0 || create_file(download)) &&
            file_write_all(download->descriptor, data, size)) ||
           fail_errno(&download->failure, "store a download", download->search->store->directory);
}

static void restart_file(void *context)
{
    const struct download *download = context;
    if (download->descriptor >= 0 && ftruncate(download->descriptor, 0) == 0)
        lseek(download->descriptor, 0, SEEK_SET);
}

static struct download download_new(const struct search *search, const struct build_id *id,
                                    const char *name)
{
    return (struct download){
        .search = search,
        .wish = {id, name, search->via, .write = write_to_file, .restart = restart_file},
        .descriptor = -1,
    };
}

static enum symd_notice kind_of_steps(void)
{
    return environment_value("DEBUGINFOD_VERBOSE") || environment_value("DEBUGINFOD_PROGRESS")
               ? SYMD_NOTICE_WARNING
               : SYMD_NOTICE_SEARCH;
}

static void warn_once(const struct search *search, atomic_bool *was_warned, const char *cause)
{
    if (search->options->notify)
        search_notify(search,
                      atomic_exchange(was_warned, true) ? kind_of_steps() : SYMD_NOTICE_WARNING,
                      "answers may lack detail: %s", cause);
}

/* Other servers may answer anything on the routes that only symd has. */
static enum upstream_answer examine(struct download *download, struct symd_error *error)
{
    const struct upstream_wish *wish = &download->wish;
    enum store_kind kind = store_kind_named(wish->name);
    if (!download->is_sound ||
        (download->path && download->is_sound(download->path, wish->id, error)))
        return UPSTREAM_FOUND;
    if (kind != STORE_EXECUTABLE && kind != STORE_DEBUGINFO)
        return UPSTREAM_MISS;
    bool is_elf = download->path && error->status == SYMD_ERROR_AMBIGUOUS;
    error_set(error, SYMD_ERROR_UNAVAILABLE, "a server sent %s as the %s of %s; it was discarded",
              is_elf ? "a file with another build-id" : "something that is not a whole ELF file",
              wish->name, build_id_format(wish->id).hex);
    return UPSTREAM_UNAVAILABLE;
}

static bool ask_one(struct download *download, struct upstream *upstream, struct symd_error *outage)
{
    const struct search *search = download->search;
    const struct upstream_wish *wish = &download->wish;
    search_notify(search, kind_of_steps(), "asking %s for the %s of %s",
                  upstream->url ? upstream->public_url : search->upstreams->bucket.place,
                  wish->name, build_id_format(wish->id).hex);
    struct symd_error error;
    enum upstream_answer answer = upstream_get(search->upstreams, upstream, wish, &error);
    if (answer == UPSTREAM_FOUND)
        answer = examine(download, &error);
    if (answer == UPSTREAM_UNAVAILABLE) {
        error_set(outage, SYMD_ERROR_UNAVAILABLE, "%s",
                  download->failure.status ? download->failure.message : error.message);
        warn_once(search, &upstream->was_warned_of, outage->message);
    }
    return answer == UPSTREAM_FOUND;
}

static bool ask_each(struct download *download, struct symd_error *outage)
{
    const struct search *search = download->search;
    struct upstreams *upstreams = search->upstreams;
    if (!search_can_fetch(search) || !download->wish.id->size)
        return false;
    if (!upstreams_prepare(upstreams))
        return fail_memory(outage);
    if (!upstreams->all.count)
        warn_once(search, &upstreams->was_warned_of, "DEBUGINFOD_URLS names no server");
    struct symd_error trouble = {0};
    download->wish.context = download->wish.context ? download->wish.context : download;
    vector_each(upstream, &upstreams->all)
        if ((search->options->fetch || !upstream->url) && ask_one(download, upstream, &trouble))
            return true;
    if (trouble.status != SYMD_OK)
        *outage = trouble;
    return false;
}

bool is_elf_file(const char *path, const struct build_id *id, struct symd_error *error)
{
    (void)id;
    AUTO_ELF struct elf_file *file = elf_file_open(path, error);
    return file != NULL;
}

static bool is_of_build(const char *path, const struct build_id *id, struct symd_error *error)
{
    AUTO_ELF struct elf_file *file = elf_file_open(path, error);
    return file && (build_id_equal(&file->build_id, id) ||
                    fail(error, SYMD_ERROR_AMBIGUOUS, "%s: has another build-id", path));
}

/* The stored copy, or NULL if the cache keeps another file instead. */
static struct elf_file *keep_download(struct download *download, enum store_kind kind,
                                      const struct elf_file *file, const char *title)
{
    struct symd_error error;
    if (!download->workspace.folder)
        return NULL;
    if (!keep_single_file(&download->workspace, kind, file, title, &error))
        search_notify(download->search, SYMD_NOTICE_WARNING, "a download is not kept: %s",
                      error.message);
    unlink(download->path); /* which changes the stamp of the copy, as the two are one file */
    AUTO_FREE char *path = store_path(download->search->store, &file->build_id, kind);
    struct elf_file *stored = path ? elf_file_open(path, NULL) : NULL;
    if (stored &&
        (stored->stamp.inode == file->stamp.inode || bytes_equal(stored->image, file->image)))
        return stored;
    elf_file_close(stored);
    return NULL;
}

struct elf_file *fetch_file(const struct search *search, const struct build_id *id,
                            enum store_kind kind, const char *title, struct symd_error *outage)
{
    CLEANUP(download_free)
    struct download download = download_new(search, id, store_kind_name(kind));
    download.is_sound = is_of_build;
    struct elf_file *file =
        ask_each(&download, outage) ? elf_file_open(download.path, outage) : NULL;
    struct elf_file *stored = file ? keep_download(&download, kind, file, title) : NULL;
    if (stored) {
        elf_file_close(file);
        return stored;
    }
    if (file) /* its path is about to go, and nothing else can write to it */
        file->stamp = (struct file_stamp){0};
    return file;
}

bool fetch_extra(const struct search *search, const struct fetch_extra *extra,
                 struct symd_error *outage)
{
    CLEANUP(download_free) struct download download = download_new(search, extra->id, extra->name);
    download.is_sound = extra->is_sound;
    download.wish.unless_size = extra->unless_size;
    return ask_each(&download, outage) && download.workspace.folder &&
           workspace_place(&download.workspace, download.path, extra->id, extra->name, extra->title,
                           outage);
}

static bool write_to_id(void *context, const void *data, size_t size)
{
    char *hex = context;
    size_t length = strlen(hex);
    memcpy(hex + length, data, min_u64(size, sizeof(struct build_id_text) - 1 - length));
    return true;
}

static void restart_id(void *context)
{
    *(struct build_id_text *)context = (struct build_id_text){0};
}

struct build_id fetch_whole_id(const struct search *search, const struct build_id *start,
                               struct symd_error *outage)
{
    struct build_id key = build_id_from_bytes((struct bytes){start->bytes, SHORT_ID_SIZE});
    struct build_id_text text = {0};
    struct download download = download_new(search, &key, WHOLE_ID_NAME);
    download.wish.write = write_to_id;
    download.wish.restart = restart_id;
    download.wish.context = &text;
    struct build_id whole = build_id_parse(ask_each(&download, outage) ? text.hex : "");
    return whole.size >= start->size && memcmp(whole.bytes, start->bytes, start->size) == 0
               ? whole
               : (struct build_id){0};
}

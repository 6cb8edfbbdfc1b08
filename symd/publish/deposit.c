#include "symd/publish/deposit.h"

#include "cache/draft.h"
#include "cache/inventory.h"
#include "cache/notes.h"
#include "symd/base/clock.h"
#include "symd/locate/fetch.h"
#include "symd/locate/keep.h"

#include <stdio.h>

enum {
    LONGEST_SET = 16 << 20
};

static const struct bucket *bucket_of(const struct depot *depot)
{
    return &depot->search->upstreams->bucket;
}

bool depot_has_bucket(const struct depot *depot)
{
    return bucket_of(depot)->url != NULL;
}

void depot_close(struct depot *depot)
{
    web_close(&depot->web);
}

static struct bytes bytes_of(const struct text *text)
{
    return (struct bytes){(const uint8_t *)text->data, text->length};
}

/* An object that is absent is no failure. Its contents go to `text`, unless that is NULL. */
static bool look_at(struct depot *depot, const struct build_id *id, const char *name,
                    struct text *text, struct sighting *sighting, struct symd_error *error)
{
    struct web_request request = {
        .method = text ? NULL : "HEAD", .reply_text = text, .most_bytes = LONGEST_SET};
    struct web_reply reply;
    if (!depot->web && !(depot->web = web_open(error)))
        return false;
    sighting->exists = bucket_ask(bucket_of(depot), depot->web, id, name, request, &reply);
    sighting->size = reply.size;
    memcpy(sighting->tag, reply.tag, sizeof sighting->tag);
    return sighting->exists || web_said(&reply, 404) ||
           bucket_fail(bucket_of(depot), &reply, error);
}

/* Unless `before` is NULL, only if the object is still as it was. */
static bool put(struct depot *depot, const struct build_id *id, const char *name,
                struct bytes contents, const struct sighting *before, struct symd_error *error)
{
    char condition[sizeof before->tag + 16] = "If-None-Match: *";
    if (before && before->exists)
        snprintf(condition, sizeof condition, "If-Match: %s", before->tag);
    struct web_request request = {
        .method = "PUT", .headers = {before ? condition : NULL}, .body = contents};
    struct web_reply reply;
    if (bucket_ask(bucket_of(depot), depot->web, id, name, request, &reply))
        return true;
    if (web_said(&reply, 412) || web_said(&reply, 409))
        return fail(error, SYMD_ERROR_UNAVAILABLE,
                    "somebody else was publishing %s at the same time", build_id_format(id).hex);
    if (strstr(reply.cause, "EntityTooLarge"))
        return fail(error, SYMD_ERROR_LIMIT,
                    "the %s of %s is too large for the bucket; compress it, as with 'objcopy "
                    "--compress-debug-sections=zstd'",
                    name, build_id_format(id).hex);
    return bucket_fail(bucket_of(depot), &reply, error);
}

static bool has_files_here(const struct store *store, const struct build_id *id,
                           struct store_entry *entry)
{
    return store_read_entry(store, id, entry) &&
           (store_entry_has(entry, STORE_EXECUTABLE) || store_entry_has(entry, STORE_DEBUGINFO));
}

bool depot_read_digests(struct depot *depot, const struct build_id *id, struct text *digests,
                        struct symd_error *error)
{
    if (depot_has_bucket(depot))
        return look_at(depot, id, store_kind_name(STORE_PUBLISHED), digests, &(struct sighting){0},
                       error);
    struct store_entry entry;
    if (has_files_here(depot->search->store, id, &entry) && store_entry_has(&entry, STORE_PINNED))
        store_read_set(depot->search->store, id, STORE_PUBLISHED, digests);
    return !digests->failed || fail_memory(error);
}

static bool withdraw_file(struct depot *depot, const struct build_id *id, enum store_kind kind,
                          uint64_t size, struct symd_error *error)
{
    const struct store *store = depot->search->store;
    AUTO_FREE char *path = store_path(store, id, kind);
    if (!path)
        return fail_memory(error);
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        if (file_stamp_of_path(path).size == size)
            return true;
        error_set(error, SYMD_ERROR_UNAVAILABLE, "the bucket's %s of %s went away",
                  store_kind_name(kind), build_id_format(id).hex);
        AUTO_ELF struct elf_file *durable = fetch_file(depot->search, id, kind, NULL, error);
        AUTO_ELF struct elf_file *cached = durable ? elf_file_open(path, NULL) : NULL;
        if (!durable || (cached && is_same_code(cached, durable)))
            return durable != NULL;
        /* The cache has another build, from a publish that was never acknowledged. */
        if (!store_remove(store, id, error))
            return false;
    }
    return fail(error, SYMD_ERROR_IO, "%s: cannot be stored; check the server's disk", path);
}

bool depot_withdraw(struct depot *depot, struct deposit *deposit, struct symd_error *error)
{
    for (enum store_kind kind = 0; depot_has_bucket(depot) && kind <= STORE_DEBUGINFO; kind++) {
        struct sighting *sighting = &deposit->main_files[kind];
        if (!look_at(depot, &deposit->id, store_kind_name(kind), NULL, sighting, error) ||
            (sighting->exists && !withdraw_file(depot, &deposit->id, kind, sighting->size, error)))
            return false;
    }
    deposit->changes_start = (uint64_t)clock_now(CLOCK_REALTIME_COARSE); /* as files have it */
    return true;
}

struct sending {
    struct depot *depot;
    const struct deposit *deposit;
    struct symd_error *error;
};

static bool is_also_debuginfo(const struct sending *sending, struct bytes executable)
{
    AUTO_FREE char *path =
        store_path(sending->depot->search->store, &sending->deposit->id, STORE_DEBUGINFO);
    CLEANUP(file_unmap) struct bytes debuginfo = {0};
    return path && file_map(path, &debuginfo, NULL) && bytes_equal(debuginfo, executable);
}

/* If the entry has it, and the bucket has not. */
static bool send_file(struct sending *sending, const char *name)
{
    const struct deposit *deposit = sending->deposit;
    enum store_kind kind = store_kind_named(name);
    AUTO_FREE char *path = store_file_path(sending->depot->search->store, &deposit->id, name);
    CLEANUP(file_unmap) struct bytes contents = {0};
    if (!path)
        return fail_memory(sending->error);
    struct file_stamp stamp = file_stamp_of_path(path);
    if (!stamp.inode)
        return true;
    bool is_main = kind <= STORE_DEBUGINFO;
    struct sighting sighting = is_main ? deposit->main_files[kind] : (struct sighting){0};
    if (!file_map(path, &contents, sending->error) ||
        (!is_main && !look_at(sending->depot, &deposit->id, name, NULL, &sighting, sending->error)))
        return false;
    bool is_new = stamp.changed >= deposit->changes_start;
    if (sighting.exists ? !is_new && sighting.size == contents.size
                        : kind == STORE_EXECUTABLE && is_also_debuginfo(sending, contents))
        return true;
    return put(sending->depot, &deposit->id, name, contents, is_main ? &sighting : NULL,
               sending->error);
}

static bool send_if_split(void *sending, const char *name)
{
    return !store_is_split_name(name) || send_file(sending, name);
}

/* Each comes after those that it needs. A dwz file is a build of its own. */
static bool send_files(struct sending *sending)
{
    static const enum store_kind kinds[] = {STORE_PACKAGE, STORE_DEBUGINFO, STORE_EXECUTABLE,
                                            STORE_INDEX};
    const struct build_id *id = &sending->deposit->id;
    error_set(sending->error, SYMD_ERROR_UNAVAILABLE, "the cache's entry cannot be listed");
    if (!store_each_file(sending->depot->search->store, id, send_if_split, sending))
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!send_file(sending, store_kind_name(kinds[i])))
            return false;
    if (id->size <= SHORT_ID_SIZE)
        return true;
    struct build_id start = build_id_from_bytes((struct bytes){id->bytes, SHORT_ID_SIZE});
    struct build_id_text whole = build_id_format(id);
    return put(sending->depot, &start, WHOLE_ID_NAME,
               (struct bytes){(const uint8_t *)whole.hex, strlen(whole.hex)}, NULL, sending->error);
}

static bool add_to_set(struct draft *draft, struct depot *depot, enum store_kind kind,
                       const struct text *more, struct symd_error *error)
{
    const char *name = store_kind_name(kind);
    AUTO_TEXT struct text set = {0};
    struct sighting sighting;
    if (!depot_has_bucket(depot))
        store_read_set(depot->search->store, &draft->id, kind, &set);
    else if (!look_at(depot, &draft->id, name, &set, &sighting, error))
        return false;
    bool has_grown = set_merge(&set, more);
    if (set.failed)
        return fail_memory(error);
    if (has_grown && depot_has_bucket(depot) &&
        !put(depot, &draft->id, name, bytes_of(&set), &sighting, error))
        return false;
    return !set.length || draft_put(draft, name, bytes_of(&set), NULL, error);
}

/* The entry's lock keeps the collector away. The digests come last, since they vouch for the rest.
 */
bool depot_deposit(struct depot *depot, const struct deposit *deposit, struct symd_error *error)
{
    const struct store *store = depot->search->store;
    struct sending sending = {depot, deposit, error};
    AUTO_DRAFT struct draft draft = {0};
    struct store_entry entry;
    if (!draft_begin(&draft, depot->workspace, &deposit->id, error))
        return false;
    bool is_here = has_files_here(store, &deposit->id, &entry);
    if (deposit->has_files && !is_here)
        return fail(error, SYMD_ERROR_UNAVAILABLE, "%s was evicted while it was being stored",
                    build_id_format(&deposit->id).hex);
    if (depot_has_bucket(depot)
            ? (deposit->has_files && !send_files(&sending)) ||
                  (deposit->has_sources && !send_file(&sending, store_kind_name(STORE_SOURCES)))
            : !store_mark(store, &deposit->id, STORE_PINNED, true, error) ||
                  !draft_commit_durably(&draft, error))
        return false;
    if (!add_to_set(&draft, depot, STORE_LABELS, &deposit->labels, error) ||
        !add_to_set(&draft, depot, STORE_PUBLISHED, &deposit->digests, error))
        return false;
    return depot_has_bucket(depot) ? !is_here || draft_commit(&draft, error)
                                   : draft_commit_durably(&draft, error);
}

#include "cache/listing.h"

#include "symd/base/clock.h"
#include "symd/base/once.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>

#define CLOCK_TICK (SECOND / 50) /* file times advance in steps shorter than this */

void completion_offer(struct completion *completion, const struct build_id *id)
{
    if (!id->size)
        return;
    completion->is_ambiguous |= completion->found.size && !build_id_equal(id, &completion->found);
    completion->found = *id;
}

static int compare_ids(const void *a, const void *b)
{
    const struct build_id *first = a;
    const struct build_id *second = b;
    int order = memcmp(first->bytes, second->bytes, min_u64(first->size, second->size));
    return order ? order : compare_u64(first->size, second->size);
}

static bool is_in_the_past(uint64_t file_time)
{
    bool has_only_seconds = file_time % SECOND == 0;
    return (uint64_t)clock_now(CLOCK_REALTIME) - file_time >
           (has_only_seconds ? 2 * SECOND : CLOCK_TICK);
}

static bool read_folder(struct listing *listing, const char *path)
{
    listing->stamp = file_stamp_of_path(path);
    listing->is_settled = false;
    listing->ids.count = 0;
    bool is_settled = is_in_the_past(listing->stamp.changed);
    DIR *folder = opendir(path);
    if (!folder)
        return errno != ENOMEM;
    bool ok = true;
    for (const struct dirent *item; ok && (item = readdir(folder));) {
        struct build_id id = build_id_parse(item->d_name);
        ok = !id.size || vector_push(&listing->ids, id);
    }
    closedir(folder);
    vector_sort(&listing->ids, compare_ids);
    listing->is_settled = ok && is_settled;
    return ok;
}

static int compare_to_prefix(const struct build_id *id, const char *prefix)
{
    return strncasecmp(build_id_format(id).hex, prefix, strlen(prefix));
}

bool listing_complete(struct listing *listing, const char *folder, struct completion *completion)
{
    if (!folder)
        return true;
    HOLD_LOCK(&listing->lock);
    if (!(listing->is_settled && file_has_stamp(folder, &listing->stamp)) &&
        !read_folder(listing, folder))
        return false;
    const struct build_id *ids = listing->ids.items;
    size_t first = 0;
    for (size_t end = listing->ids.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_to_prefix(&ids[middle], completion->prefix) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < listing->ids.count && !completion->is_ambiguous &&
           compare_to_prefix(&ids[first], completion->prefix) == 0;
         first++)
        completion_offer(completion, &ids[first]);
    return true;
}

void listing_free(struct listing *listing)
{
    vector_free(&listing->ids);
}

#include "symd/serve/janitor.h"

#include "cache/collect.h"
#include "symd/base/clock.h"
#include "symd/base/size.h"
#include "symd/locate/fetch.h"

#include <poll.h>

#define ROUND (60 * SECOND)
#define LONGEST_DELAY (30 * SECOND) /* for the sake of busy jobs */

enum {
    TICK = 250, /* milliseconds */
    /* How many times as long as a look took it rests, over the budget and under it. */
    URGENT_REST = 2,
    EASY_REST = 50,
};

static uint64_t bytes_added(const struct janitor *janitor)
{
    return janitor->added + janitor->symbolizer->upstreams.bytes;
}

static bool has_room(struct janitor *janitor, uint64_t size, struct symd_error *error)
{
    uint64_t pinned = janitor->pinned_size + size;
    return pinned <= janitor->max_size ||
           fail(error, SYMD_ERROR_LIMIT,
                "published and pinned builds need %s, and the server has %s; raise --max-disk, use "
                "--store, or retire old ones with 'symd cache remove'",
                size_format(pinned).text, size_format(janitor->max_size).text);
}

static void look(struct janitor *janitor, bool may_evict, bool *has_warned)
{
    const struct symd_symbolizer *symbolizer = janitor->symbolizer;
    struct collection collection = {.max_size = may_evict ? janitor->max_size : UINT64_MAX,
                                    .max_age = UINT64_MAX,
                                    .can_fetch = search_can_fetch(&symbolizer->search)};
    struct symd_error error;
    uint64_t pinned_before = janitor->pinned_size;
    bool ok = store_collect(&symbolizer->store, &collection, &error);
    if (ok) {
        janitor->size = collection.size_after;
        janitor->pinned_size += collection.pinned_size - pinned_before;
        janitor->entries = collection.entry_count;
    }
    janitor->evicted +=
        collection.entries_removed + collection.entries_trimmed + collection.indexes_removed;
    bool is_in_order = janitor->max_size == UINT64_MAX || (ok && has_room(janitor, 0, &error));
    if (!is_in_order && !*has_warned)
        symbolizer_notify(symbolizer, SYMD_NOTICE_WARNING, "%s", error.message);
    *has_warned = !is_in_order;
}

static void *keep_watch(void *argument)
{
    struct janitor *janitor = argument;
    uint64_t seen = 0, last_look = 0, last_duration = 0, over_since = 0;
    bool has_warned = false;
    do {
        uint64_t now = clock_steady(), added = bytes_added(janitor), rest = now - last_look;
        bool is_over = janitor->size + (added - seen) > janitor->max_size &&
                       (added != seen || janitor->size > janitor->pinned_size);
        over_since = !is_over ? 0 : over_since ? over_since : now;
        bool may_evict = !janitor->busy || (is_over && now - over_since > LONGEST_DELAY);
        if (!last_look || (is_over && may_evict && rest > URGENT_REST * last_duration) ||
            ((added != seen || rest > ROUND) && rest > EASY_REST * last_duration)) {
            look(janitor, may_evict, &has_warned);
            seen = added;
            last_look = clock_steady();
            last_duration = last_look - now;
        }
    } while (poll(&(struct pollfd){janitor->stop_event, POLLIN, 0}, 1, TICK) <= 0);
    return NULL;
}

bool janitor_start(struct janitor *janitor, int stop_event, struct symd_error *error)
{
    janitor->stop_event = stop_event;
    janitor->is_running = pthread_create(&janitor->thread, NULL, keep_watch, janitor) == 0;
    return janitor->is_running || fail_memory(error);
}

void janitor_join(struct janitor *janitor)
{
    if (janitor->is_running)
        pthread_join(janitor->thread, NULL);
    janitor->is_running = false;
}

bool janitor_reserve(struct janitor *janitor, uint64_t size, struct symd_error *error)
{
    if (!size || has_room(janitor, atomic_fetch_add(&janitor->reserved, size) + size, error))
        return true;
    janitor->reserved -= size;
    return false;
}

void janitor_settle(struct janitor *janitor, uint64_t size, bool was_reserved, bool was_stored)
{
    janitor->pinned_size += was_reserved && was_stored ? size : 0;
    janitor->reserved -= was_reserved ? size : 0;
    janitor->added += size;
}

#include "symd/serve/metrics.h"

#include "symd/base/clock.h"

#include <inttypes.h>

struct figure {
    const char *name;
    uint64_t value;
    bool only_grows;
    const char *meaning;
};

static void each_figure(struct service *service, void *out,
                        void (*write)(void *out, const struct figure *figure))
{
    struct module_counts modules = module_table_counts(&service->modules);
    struct upstreams *upstreams = &service->symbolizer->upstreams;
    const struct janitor *disk = &service->janitor;
    _Atomic uint64_t *counts = service->tally.counters;
    const struct figure figures[] = {
        {"connections", counts[COUNT_CONNECTIONS], true, "Connections accepted"},
        {"connections_shed", counts[COUNT_SHED], true, "Silent connections closed to make room"},
        {"requests", counts[COUNT_REQUESTS], true, "Requests received"},
        {"errors", counts[COUNT_ERRORS], true, "Requests answered with an error"},
        {"denied", counts[COUNT_DENIED], true, "Requests refused for their token or host"},
        {"addresses", counts[COUNT_ADDRESSES], true, "Addresses looked up"},
        {"misses", counts[COUNT_MISSES], true, "Addresses that had no frames"},
        {"incomplete", counts[COUNT_INCOMPLETE], true, "Addresses whose frames lacked something"},
        {"names", counts[COUNT_NAMES], true, "Symbols given to demangle"},
        {"downloads", counts[COUNT_DOWNLOADS], true, "Files and sections served"},
        {"published", counts[COUNT_PUBLISHED], true, "Builds acknowledged to a publisher"},
        {"indexes_built", service->indexer.built, true, "Indexes built for modules in use"},
        {"modules_opened", modules.opened, true, "Modules opened"},
        {"modules_evicted", modules.evicted, true, "Modules closed to save memory"},
        {"modules_replaced", modules.replaced, true, "Modules closed because a file changed"},
        {"upstream_hits", upstreams->answers[UPSTREAM_FOUND], true, "Files downloaded"},
        {"upstream_misses", upstreams->answers[UPSTREAM_MISS], true, "Files that upstream lacked"},
        {"upstream_failures", upstreams->answers[UPSTREAM_UNAVAILABLE], true, "Failed downloads"},
        {"upstream_bytes", upstreams->bytes, true, "Bytes downloaded"},
        {"upstream_loops", counts[COUNT_LOOPS], true, "Own requests that came back"},
        {"disk_evictions", disk->evicted, true, "Entries removed or cut down for --max-disk"},
        {"clients", service->clients, false, "Connections and HTTP requests in progress"},
        {"modules", modules.open, false, "Modules open now"},
        {"memory_bytes", modules.memory, false, "Memory that the open modules map and hold"},
        {"max_memory_bytes", service->modules.max_memory, false, "The value of --max-memory"},
        {"upstreams_paused", upstreams_paused(upstreams), false, "Upstreams being left alone"},
        {"disk_entries", disk->entries, false, "Builds in the cache"},
        {"disk_bytes", disk->size, false, "The size of the cache"},
        {"disk_pinned_bytes", disk->pinned_size, false, "The part of it that cannot be evicted"},
        {"max_disk_bytes", disk->max_size == UINT64_MAX ? 0 : disk->max_size, false,
         "The value of --max-disk, or 0"},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        write(out, &figures[i]);
}

static void write_member(void *json, const struct figure *figure)
{
    json_put_number(json, figure->name, figure->value);
}

void metrics_write_stats(struct service *service, struct json_writer *json)
{
    json_begin_object(json, "stats");
    json_put_string(json, "version", SYMD_VERSION);
    each_figure(service, json, write_member);
    json_end_object(json);
}

static void introduce(struct text *out, const char *name, const char *suffix, const char *type,
                      const char *meaning)
{
    text_format(out, "# HELP symd_%s%s %s.\n", name, suffix, meaning);
    text_format(out, "# TYPE symd_%s%s %s\n", name, suffix, type);
}

static void write_metric(void *out, const struct figure *figure)
{
    const char *suffix = figure->only_grows ? "_total" : "";
    introduce(out, figure->name, suffix, figure->only_grows ? "counter" : "gauge", figure->meaning);
    text_format(out, "symd_%s%s %" PRIu64 "\n", figure->name, suffix, figure->value);
}

static void write_histogram(struct text *out, const char *kind, const struct histogram *histogram)
{
    uint64_t count = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        count += histogram->buckets[i];
        text_format(out, "symd_request_seconds_bucket{kind=\"%s\",le=\"", kind);
        if (i + 1 < LATENCY_BUCKETS)
            text_format(out, "%g", (double)latency_bound(i) / 1e6);
        else
            text_string(out, "+Inf");
        text_format(out, "\"} %" PRIu64 "\n", count);
    }
    text_format(out, "symd_request_seconds_sum{kind=\"%s\"} %.6f\n", kind,
                (double)histogram->nanoseconds / (double)SECOND);
    text_format(out, "symd_request_seconds_count{kind=\"%s\"} %" PRIu64 "\n", kind, count);
}

void metrics_write_prometheus(struct service *service, struct text *out)
{
    const struct tally *tally = &service->tally;
    each_figure(service, out, write_metric);
    introduce(out, "errors_by_code", "_total", "counter", "Errors, by their code");
    for (unsigned status = SYMD_OK + 1; status < STATUS_COUNT; status++)
        text_format(out, "symd_errors_by_code_total{code=\"%s\"} %" PRIu64 "\n", error_code(status),
                    (uint64_t)tally->errors[status]);
    introduce(out, "request_seconds", "", "histogram", "From a request to the end of its reply");
    for (enum work work = 0; work < WORK_COUNT; work++)
        write_histogram(out, work_name(work), &tally->latencies[work]);
}

#include "symd/serve/service.h"

#include "symd/protocol/result_json.h"

#include <inttypes.h>

struct figure {
    const char *name;
    uint64_t value;
    bool only_grows;
    const char *meaning;
};

static void each_figure(struct service *service, struct text *out,
                        void (*write)(struct text *out, const struct figure *figure))
{
    struct module_counts modules = module_table_counts(&service->modules);
    _Atomic uint64_t *counts = service->counters;
    const struct figure figures[] = {
        {"connections", counts[COUNT_CONNECTIONS], true, "Connections accepted"},
        {"requests", counts[COUNT_REQUESTS], true, "Requests received"},
        {"errors", counts[COUNT_ERRORS], true, "Requests answered with an error"},
        {"addresses", counts[COUNT_ADDRESSES], true, "Addresses looked up"},
        {"misses", counts[COUNT_MISSES], true, "Addresses that had no frames"},
        {"names", counts[COUNT_NAMES], true, "Symbols given to demangle"},
        {"downloads", counts[COUNT_DOWNLOADS], true, "Files and sections served"},
        {"modules_opened", modules.opened, true, "Modules opened"},
        {"modules_evicted", modules.evicted, true, "Modules closed to save memory"},
        {"modules_replaced", modules.replaced, true, "Modules closed because a file changed"},
        {"clients", service->clients, false, "Connections and HTTP requests in progress"},
        {"modules", modules.open, false, "Modules open now"},
        {"memory_bytes", modules.memory, false, "Memory that the open modules map and hold"},
        {"max_memory_bytes", service->modules.max_memory, false, "The value of --max-memory"},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        write(out, &figures[i]);
}

static void write_member(struct text *out, const struct figure *figure)
{
    text_format(out, ",\"%s\":%" PRIu64, figure->name, figure->value);
}

void service_write_stats(struct service *service, struct text *out)
{
    put_string(out, "{\"version\":", SYMD_VERSION);
    each_figure(service, out, write_member);
    text_char(out, '}');
}

static void write_metric(struct text *out, const struct figure *figure)
{
    const char *suffix = figure->only_grows ? "_total" : "";
    text_format(out, "# HELP symd_%s%s %s.\n", figure->name, suffix, figure->meaning);
    text_format(out, "# TYPE symd_%s%s %s\n", figure->name, suffix,
                figure->only_grows ? "counter" : "gauge");
    text_format(out, "symd_%s%s %" PRIu64 "\n", figure->name, suffix, figure->value);
}

void service_write_metrics(struct service *service, struct text *out)
{
    each_figure(service, out, write_metric);
}

void write_error(struct text *out, const struct symd_error *error)
{
    static const char *const codes[] = {
        [SYMD_ERROR_MEMORY] = "out_of_memory",    [SYMD_ERROR_IO] = "io",
        [SYMD_ERROR_NOT_FOUND] = "not_found",     [SYMD_ERROR_FORMAT] = "bad_format",
        [SYMD_ERROR_DAMAGED] = "damaged",         [SYMD_ERROR_LIMIT] = "limit",
        [SYMD_ERROR_AMBIGUOUS] = "ambiguous",     [SYMD_ERROR_ARGUMENT] = "bad_request",
        [SYMD_ERROR_UNAVAILABLE] = "unavailable",
    };
    put_string(out, "\"error\":{\"code\":",
               (size_t)error->status < COUNT_OF(codes) ? codes[error->status] : "unknown");
    put_string(out, ",\"message\":", error->message);
    text_char(out, '}');
}

void write_refusal(struct text *out, const struct symd_error *error)
{
    text_string(out, "{\"id\":null,");
    write_error(out, error);
    text_string(out, "}\n");
}

bool fail_too_long(struct symd_error *error)
{
    return fail(error, SYMD_ERROR_LIMIT, "a request may be %d MiB long; send several smaller ones",
                LONGEST_REQUEST >> 20);
}

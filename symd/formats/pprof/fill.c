#include "symd/formats/pprof/fill.h"

#include "symd/archive/gzip.h"
#include "symd/archive/gzip_writer.h"
#include "symd/archive/packing.h"
#include "symd/base/sort.h"
#include "symd/core/cleanup.h"
#include "symd/formats/pprof/additions.h"
#include "symd/formats/pprof/fields.h"

struct filling {
    const struct pprof_fill_options *options;
    struct pprof pprof;
    struct pprof_additions additions;
    struct symd_results *results;
};

static void filling_free(struct filling *filling)
{
    pprof_additions_free(&filling->additions);
    pprof_free(&filling->pprof);
    symd_results_free(filling->results);
}

/* The bare locations of one mapping: each a mapping's index as the key, and a location's. */
struct batch {
    const struct pprof_mapping *mapping;
    const struct keyed *locations;
    size_t count;
};

/* What to add to the mapping's addresses, and the lookup flags that say what they then are. */
static bool place_mapping(struct symd_module *module, const struct pprof_mapping *mapping,
                          uint64_t *bias, unsigned *flags, struct symd_error *error)
{
    *bias = 0;
    if (mapping->has_elf_addresses)
        return true;
    if (!mapping->kernel_symbol) {
        *bias = mapping->offset - mapping->start;
        *flags = SYMD_LOOKUP_FILE_OFFSETS;
        return true;
    }
    uint64_t size = 0;
    if (!symd_module_find_symbol(module, mapping->kernel_symbol, bias, &size, error))
        return false;
    *bias -= max_u64(mapping->start, mapping->offset);
    return true;
}

static void warn_of_bare(const struct filling *filling, struct batch batch, size_t count,
                         const char *cause)
{
    notify_warning(&filling->options->notifier, "%s: %zu of %zu addresses have no name: %s",
                   *batch.mapping->path ? batch.mapping->path : "a mapping without a name", count,
                   batch.count, cause);
}

static bool look_up(struct filling *filling, struct symd_module *module, struct batch batch,
                    struct symd_error *error)
{
    struct symd_lookup_options options = {.size = sizeof options, .names = filling->options->names};
    AUTO_FREE uint64_t *inputs = allocate_zeroed(batch.count, sizeof *inputs);
    uint64_t bias;
    if (!inputs)
        return fail_memory(error);
    if (!place_mapping(module, batch.mapping, &bias, &options.flags, error))
        return false;
    for (size_t i = 0; i < batch.count; i++)
        inputs[i] = filling->pprof.locations.items[batch.locations[i].value].address + bias;
    if (!symd_lookup(module, inputs, batch.count, &options, filling->results, error))
        return false;

    size_t bare = 0;
    enum symd_reason reason = SYMD_REASON_NONE;
    for (size_t i = 0; i < batch.count; i++) {
        const struct symd_result *result = symd_results_get(filling->results, i);
        if (!pprof_additions_add(&filling->additions, (uint32_t)batch.locations[i].value, result)) {
            bare++;
            reason = result->reason;
        }
    }
    pprof_additions_end_module(&filling->additions);
    if (bare)
        warn_of_bare(filling, batch, bare, symd_reason_text(reason));
    return true;
}

static bool fill_batch(struct filling *filling, struct batch batch, struct symd_error *error)
{
    const struct pprof_fill_options *options = filling->options;
    struct symd_module *module = options->open(options->context, batch.mapping, error);
    bool is_done = module && look_up(filling, module, batch, error);
    if (module)
        options->close(options->context, module);
    if (is_done)
        return true;
    if (error->status != SYMD_ERROR_NOT_FOUND && error->status != SYMD_ERROR_FORMAT &&
        error->status != SYMD_ERROR_DAMAGED)
        return false;
    warn_of_bare(filling, batch, batch.count, error->message);
    return true;
}

static bool find_lines(struct filling *filling, struct symd_error *error)
{
    const struct pprof *pprof = &filling->pprof;
    AUTO_VECTOR keyed_list bare = {0};
    for (size_t i = 0; i < pprof->locations.count; i++) {
        const struct pprof_location *location = &pprof->locations.items[i];
        if (!location->line_count && location->mapping != NO_ID &&
            !vector_push(&bare, {location->mapping, i}))
            return fail_memory(error);
    }
    if (!keyed_sort(&bare))
        return fail_memory(error);
    for (size_t first = 0, end = 0; first < bare.count; first = end) {
        while (end < bare.count && bare.items[end].key == bare.items[first].key)
            end++;
        struct batch batch = {&pprof->mappings.items[bare.items[first].key], &bare.items[first],
                              end - first};
        if (!fill_batch(filling, batch, error))
            return false;
    }
    return (!filling->additions.tables.failed && !filling->additions.lines.failed) ||
           fail_memory(error);
}

/* Copies a message's fields, but for those numbered from `first` to `last`. */
static void copy_except(struct text *out, const struct protobuf_field *message, unsigned first,
                        unsigned last)
{
    struct cursor fields = protobuf_content(message);
    for (struct protobuf_field field; protobuf_next(&fields, &field);)
        if (field.number < first || field.number > last)
            text_append(out, field.whole.data, field.whole.size);
}

static void put_location(struct text *out, const struct protobuf_field *location,
                         const struct pprof_additions *additions, struct line_run run)
{
    size_t start = protobuf_begin(out, LOCATION);
    copy_except(out, location, LOCATION_LINE, LOCATION_LINE);
    text_append(out, additions->lines.data + run.start, run.size);
    protobuf_end(out, start);
}

/* Without these flags, pprof would look the addresses up again. */
static void put_mapping(struct text *out, const struct protobuf_field *mapping,
                        enum pprof_detail detail)
{
    unsigned last = detail == DETAIL_LINES ? MAPPING_HAS_INLINE_FRAMES : MAPPING_HAS_FUNCTIONS;
    size_t start = protobuf_begin(out, MAPPING);
    copy_except(out, mapping, MAPPING_HAS_FUNCTIONS, last);
    for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= last; flag++)
        protobuf_put_number(out, flag, true);
    protobuf_end(out, start);
}

static bool write_filled(const struct filling *filling, struct sink *sink)
{
    const struct pprof_additions *additions = &filling->additions;
    struct gzip_writer *gzip = NULL;
    if (!filling->options->leaves_uncompressed && !(gzip = gzip_writer_new(sink, 1)))
        return false;
    AUTO_TEXT struct text uncompressed = {0};
    struct text *out = gzip ? &uncompressed : &sink->text;
    const struct line_run *run = additions->runs;
    const uint8_t *detail = additions->details;
    struct cursor cursor = cursor_at(filling->pprof.bytes, 0, false);
    for (struct protobuf_field field; protobuf_next(&cursor, &field);) {
        if (field.number == LOCATION && run->size)
            put_location(out, &field, additions, *run);
        else if (field.number == MAPPING && *detail)
            put_mapping(out, &field, *detail);
        else
            text_append(out, field.whole.data, field.whole.size);
        run += field.number == LOCATION;
        detail += field.number == MAPPING;
        if (gzip)
            gzip_writer_pump(gzip, out);
    }
    text_append(out, additions->tables.data, additions->tables.length);
    if (gzip)
        gzip_writer_finish(gzip, out);
    gzip_writer_free(gzip);
    return !sink->text.failed;
}

bool pprof_fill(const char *name, struct bytes input, const struct pprof_fill_options *options,
                struct sink *sink, struct symd_error *error)
{
    AUTO_TEXT struct text inflated = {0};
    if (packing_of(input) == PACKING_GZIP) {
        if (!gzip_inflate_all(name, input, PPROF_LARGEST, &inflated, error))
            return false;
        input = (struct bytes){(const uint8_t *)inflated.data, inflated.length};
    }
    if (!is_pprof(input))
        return fail(error, SYMD_ERROR_FORMAT, "%s: is not a pprof file", name);
    CLEANUP(filling_free) struct filling filling = {options, .results = symd_results_new()};
    if (!pprof_parse(&filling.pprof, name, input, error))
        return false;
    if (!filling.results || !pprof_additions_init(&filling.additions, &filling.pprof))
        return fail_memory(error);
    return find_lines(&filling, error) && (write_filled(&filling, sink) || fail_memory(error));
}

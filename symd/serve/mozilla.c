#include "symd/serve/mozilla.h"

#include "symd/base/file.h"
#include "symd/base/vector.h"
#include "symd/protocol/document.h"
#include "symd/protocol/result_json.h"

#include <limits.h>
#include <symd/cache.h>

#define refuse(error, ...) fail(error, SYMD_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    GUID_DIGITS = 32,
    NO_MODULE = -1,
};

/* An entry of a job's memory map. */
struct library {
    const char *name;
    const char *debug_id;
    VECTOR(size_t) frames; /* those that lie in it */
    bool was_found;
};

struct frame {
    const struct library *library; /* or NULL */
    uint64_t offset;
    size_t start, end; /* of what is known about it, in the job's `details` */
};

struct job {
    struct service *service;
    const json_t *stacks;
    VECTOR(struct library) libraries;
    VECTOR(struct frame) frames; /* of all the stacks, in order */
    struct text details;
};

/* What a request may still ask for, over all its jobs. */
struct allowance {
    size_t frames;
    size_t libraries;
};

static void job_free(struct job *job)
{
    vector_each(library, &job->libraries)
        vector_free(&library->frames);
    vector_free(&job->libraries);
    vector_free(&job->frames);
    text_free(&job->details);
}

static bool spend(size_t *left, size_t count, struct symd_error *error)
{
    if (count > *left)
        return fail(error, SYMD_ERROR_LIMIT,
                    "a request may have %d frames and %d modules; send several smaller ones",
                    MOST_ITEMS, MOST_MODULES);
    *left -= count;
    return true;
}

static bool read_memory_map(struct job *job, const json_t *map, struct symd_error *error)
{
    const json_t *entry;
    for (size_t i = 0; (entry = jansson.json_array_get(map, i)); i++) {
        struct library library = {
            .name = jansson.json_string_value(jansson.json_array_get(entry, 0)),
            .debug_id = jansson.json_string_value(jansson.json_array_get(entry, 1)),
        };
        if (!library.name || !library.debug_id || strlen(library.name) > PATH_MAX)
            return refuse(error, "memoryMap[%zu] must be [\"name\", \"debug id\"]", i);
        if (!vector_push(&job->libraries, library))
            return fail_memory(error);
    }
    return true;
}

static bool read_frame(struct job *job, const json_t *pair, struct symd_error *error)
{
    const json_t *module = jansson.json_array_get(pair, 0);
    json_int_t index = jansson.json_integer_value(module);
    struct frame frame = {0};
    if (!json_is_integer(module) || index < NO_MODULE ||
        index >= (json_int_t)job->libraries.count ||
        !read_address(jansson.json_array_get(pair, 1), &frame.offset))
        return refuse(error, "a frame must be [module, offset], with a place in memoryMap or -1");
    struct library *library = index == NO_MODULE ? NULL : &job->libraries.items[index];
    frame.library = library;
    return ((!library || vector_push(&library->frames, job->frames.count)) &&
            vector_push(&job->frames, frame)) ||
           fail_memory(error);
}

static bool read_job(struct job *job, const json_t *object, struct allowance *allowance,
                     struct symd_error *error)
{
    const json_t *map = member_of(object, "memoryMap");
    job->stacks = member_of(object, "stacks");
    if (!json_is_array(map) || !json_is_array(job->stacks))
        return refuse(error, "each of 'jobs' needs the lists 'memoryMap' and 'stacks'");
    if (!spend(&allowance->libraries, jansson.json_array_size(map), error) ||
        !read_memory_map(job, map, error))
        return false;
    const json_t *stack;
    for (size_t i = 0; (stack = jansson.json_array_get(job->stacks, i)); i++) {
        if (!json_is_array(stack))
            return refuse(error, "stacks[%zu] must be a list of frames", i);
        if (!spend(&allowance->frames, jansson.json_array_size(stack), error))
            return false;
        for (size_t j = 0; j < jansson.json_array_size(stack); j++)
            if (!read_frame(job, jansson.json_array_get(stack, j), error))
                return false;
    }
    return true;
}

/*
 * A debug id is a build-id's first 16 bytes, padded with zeros, read as a GUID whose first three
 * fields are little-endian; then an age of 0. Returns a build-id to be freed, or NULL.
 */
static char *build_id_of(struct symd_symbolizer *symbolizer, const char *debug_id)
{
    static const uint8_t byte_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    if (strlen(debug_id) != GUID_DIGITS + 1)
        return NULL;
    char prefix[GUID_DIGITS + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(byte_order); i++)
        memcpy(prefix + 2 * i, debug_id + (size_t)2 * byte_order[i], 2);
    if (strspn(prefix + GUID_DIGITS / 2, "0") == GUID_DIGITS / 2)
        prefix[GUID_DIGITS / 2] = '\0'; /* lld's build-ids have 8 bytes */
    char *id = symd_cache_complete_build_id(symbolizer, prefix, NULL);
    return id ? id : strdup(prefix);
}

static void write_place(struct text *out, const struct symd_frame *frame)
{
    if (frame->file)
        put_string(out, ",\"file\":", frame->file);
    if (frame->line)
        put_number(out, ",\"line\":", frame->line);
}

/* The frame itself is the outer function; those inlined into it follow, innermost first. */
static void write_details(struct text *out, const struct symd_result *result)
{
    if (result->frame_count == 0)
        return;
    size_t inlined = result->frame_count - 1;
    const struct symd_frame *outer = symd_result_frame(result, inlined);
    if (outer->function)
        put_string(out, ",\"function\":", outer->function);
    if (result->symbol)
        put_address(out, ",\"function_offset\":", result->address - result->symbol_address);
    if (result->symbol_size)
        put_address(out, ",\"function_size\":", result->symbol_size);
    write_place(out, outer);
    for (size_t depth = 0; depth < inlined; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        put_string(out,
                   depth ? ",{\"function\":" : ",\"inlines\":[{\"function\":", frame->function);
        write_place(out, frame);
        text_string(out, depth + 1 < inlined ? "}" : "}]");
    }
}

static bool describe_frames(struct job *job, const struct library *library,
                            struct symd_module *module, size_t *misses)
{
    struct symd_lookup_options options = {sizeof options, SYMD_LOOKUP_SYMBOLS, SYMD_NAMES_FULL};
    size_t count = library->frames.count;
    uint64_t *addresses = calloc(count, sizeof *addresses);
    struct symd_results *results = symd_results_new();
    for (size_t i = 0; addresses && i < count; i++)
        addresses[i] = add_saturating(symd_module_info(module)->image_base,
                                      job->frames.items[library->frames.items[i]].offset);
    bool ok =
        addresses && results && symd_lookup(module, addresses, count, &options, results, NULL);
    for (size_t i = 0; ok && i < count; i++) {
        struct frame *frame = &job->frames.items[library->frames.items[i]];
        frame->start = job->details.length;
        write_details(&job->details, symd_results_get(results, i));
        frame->end = job->details.length;
        *misses += frame->start == frame->end;
    }
    symd_results_free(results);
    free(addresses);
    return ok;
}

static void resolve(struct job *job, struct library *library)
{
    struct module_table *table = &job->service->modules;
    AUTO_FREE char *id = build_id_of(table->symbolizer, library->debug_id);
    size_t misses = 0;
    for (unsigned attempt = 0; id && !library->was_found && attempt < MOST_ATTEMPTS; attempt++) {
        struct symd_error error;
        struct open_module *entry =
            module_table_borrow(table, (struct module_name){.build_id = id}, &error);
        if (!entry)
            break;
        misses = 0;
        library->was_found =
            describe_frames(job, library, entry->module, &misses) && open_module_is_current(entry);
        module_table_give_back(table, entry);
    }
    service_count(job->service, COUNT_ADDRESSES, library->frames.count);
    service_count(job->service, COUNT_MISSES, library->was_found ? misses : library->frames.count);
}

static void write_stack(struct text *out, const struct job *job, size_t first, size_t count)
{
    for (size_t i = 0; i < count && first + i < job->frames.count; i++) {
        const struct frame *frame = &job->frames.items[first + i];
        put_number(out, i ? ",{\"frame\":" : "{\"frame\":", i);
        if (frame->library)
            put_string(out, ",\"module\":", frame->library->name);
        put_address(out, ",\"module_offset\":", frame->offset);
        if (frame->library && frame->library->was_found && job->details.data)
            text_append(out, job->details.data + frame->start, frame->end - frame->start);
        text_char(out, '}');
    }
}

static void write_job(struct text *out, const struct job *job)
{
    text_string(out, "{\"stacks\":[");
    for (size_t i = 0, first = 0; i < jansson.json_array_size(job->stacks); i++) {
        size_t count = jansson.json_array_size(jansson.json_array_get(job->stacks, i));
        text_string(out, i ? ",[" : "[");
        write_stack(out, job, first, count);
        text_char(out, ']');
        first += count;
    }
    text_string(out, "],\"found_modules\":{");
    vector_each(library, &job->libraries) {
        AUTO_FREE char *key = string_format("%s/%s", library->name, library->debug_id);
        out->failed |= !key;
        put_string(out, library == job->libraries.items ? "" : ",", key);
        /* null: no frame is in it, so it was not looked for. */
        text_string(out, !library->frames.count ? ":null"
                         : library->was_found   ? ":true"
                                                : ":false");
    }
    text_string(out, "}}");
}

static bool answer_job(struct service *service, const json_t *object, struct allowance *allowance,
                       struct text *out, struct symd_error *error)
{
    CLEANUP(job_free) struct job job = {.service = service};
    if (!read_job(&job, object, allowance, error))
        return false;
    vector_each(library, &job.libraries)
        if (library->frames.count)
            resolve(&job, library);
    if (job.details.failed)
        return fail_memory(error);
    write_job(out, &job);
    return true;
}

bool mozilla_symbolicate(struct service *service, const char *text, size_t length, struct text *out,
                         struct symd_error *error)
{
    service_count(service, COUNT_REQUESTS, 1);
    AUTO_DOCUMENT json_t *document = document_parse(text, length, error);
    if (!document)
        return false;
    /* A request without a list of jobs is itself one job. */
    const json_t *jobs = member_of(document, "jobs");
    bool has_list = json_is_array(jobs);
    struct allowance allowance = {MOST_ITEMS, MOST_MODULES};
    text_string(out, "{\"results\":[");
    for (size_t i = 0; i < (has_list ? jansson.json_array_size(jobs) : 1); i++) {
        if (i)
            text_char(out, ',');
        if (!answer_job(service, has_list ? jansson.json_array_get(jobs, i) : document, &allowance,
                        out, error))
            return false;
    }
    text_string(out, "]}\n");
    return true;
}

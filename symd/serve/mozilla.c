#include "symd/serve/mozilla.h"

#include "symd/import/find.h"
#include "symd/protocol/document.h"

#include <limits.h>

#define refuse(error, ...) fail(error, SYMD_ERROR_ARGUMENT, __VA_ARGS__)

enum {
    GUID_DIGITS = 32,
    NO_MODULE = -1,
    SLICE_SIZE = 256, /* frames that are described at a time; one can take tens of kilobytes */
};

/* An entry of a job's memory map. */
struct library {
    const char *name;
    const char *debug_id;
    bool has_frames;
    struct build_id id; /* none unless it was found */
};

struct frame {
    const struct library *library; /* or NULL */
    uint64_t offset;
};

struct job {
    const json_t *stacks;
    VECTOR(struct library) libraries;
    VECTOR(struct frame) frames; /* of all the stacks, in order */
};

struct mozilla {
    struct service *service;
    json_t *document;
    VECTOR(struct job) jobs;

    /* How far the reply has come. */
    struct json_writer json;
    bool has_begun;
    struct progress {
        size_t job;
        bool is_in_job;
        size_t stack;
        bool is_in_stack;
        size_t depth;
        size_t frame;
        size_t slice_start;
        size_t slice_end;
    } at;

    /* What is known about the frames of the slice, as JSON members. */
    struct text details;
    struct {
        size_t start, end;
    } spans[SLICE_SIZE];
    struct symd_results *results;
};

/* What a request may still ask for, over all its jobs. */
struct allowance {
    size_t frames;
    size_t libraries;
};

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
    if (library)
        library->has_frames = true;
    return vector_push(&job->frames, frame) || fail_memory(error);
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
 * fields are little-endian; then an age of 0.
 */
static struct build_id start_of_build_id(const char *debug_id)
{
    static const uint8_t byte_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    if (strlen(debug_id) != GUID_DIGITS + 1)
        return (struct build_id){0};
    char prefix[GUID_DIGITS + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(byte_order); i++)
        memcpy(prefix + 2 * i, debug_id + (size_t)2 * byte_order[i], 2);
    if (strspn(prefix + GUID_DIGITS / 2, "0") == GUID_DIGITS / 2)
        prefix[GUID_DIGITS / 2] = '\0'; /* lld's build-ids have 8 bytes */
    return build_id_parse(prefix);
}

static struct open_module *borrow(struct service *service, const struct build_id *id,
                                  struct symd_error *error)
{
    return service_borrow(service, (struct module_name){.build_id = build_id_format(id).hex},
                          error);
}

static bool find_library(struct service *service, struct library *library, struct symd_error *error)
{
    struct build_id id = start_of_build_id(library->debug_id);
    if (!id.size)
        return true;
    if (!find_whole_id(service->symbolizer, &service->symbolizer->search, &id, error))
        return false;
    struct open_module *entry = borrow(service, &id, error);
    if (entry)
        library->id = id;
    module_table_give_back(&service->modules, entry);
    return entry || error->status == SYMD_ERROR_NOT_FOUND;
}

static bool read_jobs(struct mozilla *mozilla, struct symd_error *error)
{
    /* A request without a list of jobs is itself one job. */
    const json_t *jobs = member_of(mozilla->document, "jobs");
    bool has_list = json_is_array(jobs);
    struct allowance allowance = {MOST_ITEMS, MOST_MODULES};
    for (size_t i = 0; i < (has_list ? jansson.json_array_size(jobs) : 1); i++) {
        if (!vector_push(&mozilla->jobs, (struct job){0}))
            return fail_memory(error);
        if (!read_job(vector_last(&mozilla->jobs),
                      has_list ? jansson.json_array_get(jobs, i) : mozilla->document, &allowance,
                      error))
            return false;
    }
    vector_each(job, &mozilla->jobs)
        vector_each(library, &job->libraries)
            if (library->has_frames && !find_library(mozilla->service, library, error))
                return false;
    return true;
}

struct mozilla *mozilla_begin(struct service *service, const char *text, size_t length,
                              struct symd_error *error)
{
    tally_add(&service->tally, COUNT_REQUESTS, 1);
    struct mozilla *mozilla = calloc(1, sizeof *mozilla);
    if (mozilla && (mozilla->results = symd_results_new())) {
        mozilla->service = service;
        if ((mozilla->document = document_parse(text, length, error)) && read_jobs(mozilla, error))
            return mozilla;
    } else {
        (void)fail_memory(error);
    }
    mozilla_free(mozilla);
    return NULL;
}

void mozilla_free(struct mozilla *mozilla)
{
    if (!mozilla)
        return;
    vector_each(job, &mozilla->jobs) {
        vector_free(&job->libraries);
        vector_free(&job->frames);
    }
    vector_free(&mozilla->jobs);
    document_free(&mozilla->document);
    text_free(&mozilla->details);
    symd_results_free(mozilla->results);
    free(mozilla);
}

static void put_place(struct json_writer *json, const struct symd_frame *frame)
{
    if (frame->file)
        json_put_string(json, "file", frame->file);
    if (frame->line)
        json_put_number(json, "line", frame->line);
}

/* The frame itself is the outer function; those inlined into it follow, innermost first. */
static void write_details(struct text *out, const struct symd_result *result)
{
    struct json_writer json = {.out = out};
    size_t inlined = result->frame_count - 1;
    const struct symd_frame *outer = symd_result_frame(result, inlined);
    if (outer->function)
        json_put_string(&json, "function", outer->function);
    if (result->symbol)
        json_put_address(&json, "function_offset", result->address - result->symbol_address);
    if (result->symbol_size)
        json_put_address(&json, "function_size", result->symbol_size);
    put_place(&json, outer);
    if (!inlined)
        return;
    json_begin_array(&json, "inlines");
    for (size_t depth = 0; depth < inlined; depth++) {
        const struct symd_frame *frame = symd_result_frame(result, depth);
        json_begin_object(&json, NULL);
        json_put_string(&json, "function", frame->function);
        put_place(&json, frame);
        json_end_object(&json);
    }
    json_end_array(&json);
}

/* `places` are those in the slice of one library's `frames`. */
static bool describe_from(struct mozilla *mozilla, struct symd_module *module,
                          const struct frame *frames, const size_t *places,
                          struct answer_counts *counts, struct symd_error *error)
{
    struct symd_lookup_options options = {sizeof options, SYMD_LOOKUP_SYMBOLS, SYMD_NAMES_FULL};
    uint64_t addresses[SLICE_SIZE];
    for (size_t i = 0; i < counts->addresses; i++)
        addresses[i] =
            add_saturating(symd_module_info(module)->image_base, frames[places[i]].offset);
    if (!symd_lookup(module, addresses, counts->addresses, &options, mozilla->results, error))
        return false;
    for (size_t i = 0; i < counts->addresses; i++) {
        const struct symd_result *result = symd_results_get(mozilla->results, i);
        mozilla->spans[places[i]].start = mozilla->details.length;
        if (result->frame_count)
            write_details(&mozilla->details, result);
        mozilla->spans[places[i]].end = mozilla->details.length;
        counts->misses += !result->frame_count;
        counts->incomplete += result->frame_count && result->reason;
    }
    return !mozilla->details.failed || fail_memory(error);
}

static bool describe_library(struct mozilla *mozilla, const struct frame *frames,
                             const size_t *places, size_t count, struct symd_error *error)
{
    struct service *service = mozilla->service;
    const struct library *library = frames[*places].library;
    if (!library->id.size) {
        tally_answers(&service->tally, &(struct answer_counts){count, count, 0});
        return true;
    }
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct open_module *entry = borrow(service, &library->id, error);
        if (!entry)
            return false;
        struct answer_counts counts = {.addresses = count};
        bool ok = describe_from(mozilla, entry->module, frames, places, &counts, error);
        bool is_intact = open_module_is_intact(entry);
        module_table_give_back(&service->modules, entry);
        if (is_intact) {
            tally_answers(&service->tally, &counts);
            return ok;
        }
    }
    return fail_changing((struct module_name){.path = library->name}, error);
}

static bool describe_slice(struct mozilla *mozilla, const struct job *job, struct symd_error *error)
{
    struct progress *at = &mozilla->at;
    const struct frame *frames = job->frames.items + at->frame;
    size_t size = min_u64(job->frames.count - at->frame, SLICE_SIZE);
    at->slice_start = at->frame;
    at->slice_end = at->frame + size;
    mozilla->details.length = 0;
    memset(mozilla->spans, 0, sizeof mozilla->spans);
    bool is_done[SLICE_SIZE] = {0};
    for (size_t first = 0; first < size; first++) {
        if (is_done[first] || !frames[first].library)
            continue;
        size_t places[SLICE_SIZE] = {first}, count = 1;
        for (size_t i = first + 1; i < size; i++)
            if (frames[i].library == frames[first].library)
                is_done[places[count++] = i] = true;
        if (!describe_library(mozilla, frames, places, count, error))
            return false;
    }
    return true;
}

static bool write_frame(struct mozilla *mozilla, const struct job *job, struct symd_error *error)
{
    struct progress *at = &mozilla->at;
    struct json_writer *json = &mozilla->json;
    if (at->frame == at->slice_end && !describe_slice(mozilla, job, error))
        return false;
    const struct frame *frame = &job->frames.items[at->frame];
    __auto_type span = mozilla->spans[at->frame++ - at->slice_start];
    json_begin_object(json, NULL);
    json_put_number(json, "frame", at->depth++);
    if (frame->library)
        json_put_string(json, "module", frame->library->name);
    json_put_address(json, "module_offset", frame->offset);
    if (span.end > span.start)
        json_put_raw(json, NULL, mozilla->details.data + span.start, span.end - span.start);
    json_end_object(json);
    return true;
}

static void put_found_modules(struct json_writer *json, const struct job *job)
{
    json_begin_object(json, "found_modules");
    vector_each(library, &job->libraries) {
        AUTO_FREE char *key = string_format("%s/%s", library->name, library->debug_id);
        json->out->failed |= !key;
        json_put_key(json, key ? key : "");
        if (library->has_frames)
            json_put_bool(json, NULL, library->id.size != 0);
        else /* it was not looked for */
            json_put_null(json, NULL);
    }
    json_end_object(json);
}

/* Writes a frame, or opens or closes what holds them. */
static bool take_step(struct mozilla *mozilla, struct symd_error *error)
{
    struct progress *at = &mozilla->at;
    struct json_writer *json = &mozilla->json;
    const struct job *job = &mozilla->jobs.items[at->job];
    const json_t *stack = jansson.json_array_get(job->stacks, at->stack);
    if (!at->is_in_job) {
        json_begin_object(json, NULL);
        json_begin_array(json, "stacks");
        at->is_in_job = true;
    } else if (!stack) {
        json_end_array(json);
        put_found_modules(json, job);
        json_end_object(json);
        *at = (struct progress){.job = at->job + 1};
    } else if (!at->is_in_stack) {
        json_begin_array(json, NULL);
        at->is_in_stack = true;
        at->depth = 0;
    } else if (at->depth < jansson.json_array_size(stack)) {
        return write_frame(mozilla, job, error);
    } else {
        json_end_array(json);
        at->is_in_stack = false;
        at->stack++;
    }
    return true;
}

bool mozilla_continue(struct mozilla *mozilla, struct text *out, struct symd_error *error)
{
    struct json_writer *json = &mozilla->json;
    json->out = out;
    if (!mozilla->has_begun) {
        json_begin_object(json, NULL);
        json_begin_array(json, "results");
        mozilla->has_begun = true;
    }
    for (size_t full = out->length + PIECE_BYTES; mozilla->at.job < mozilla->jobs.count;) {
        if (!take_step(mozilla, error))
            return false;
        error->status = SYMD_OK; /* an earlier attempt may have failed */
        if (out->length >= full)
            return true;
    }
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
    return false;
}
